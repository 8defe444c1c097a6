#include "host.h"

#include "blur_3x3.cl"

int main(int argc, char **argv) {
  const int height = 256;
  auto in = noise<unsigned char>(height * WIDTH, 0, 255);
  auto out = noise<unsigned char>(height * WIDTH, 0, 255);

  clh::Host h(argc, argv);
  cl_mem device_out = h.buffer(out);
  h.task(h.kernel("blur", h.buffer(in), device_out, height));
  h.finish();

  blur(in.data(), out.data(), height);
  return clh::verdict(clh::same(h.read<unsigned char>(device_out, out.size()), out));
}
