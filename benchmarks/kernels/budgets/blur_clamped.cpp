#include "host.h"

#include "blur_clamped.cl"

int main(int argc, char **argv) {
  const int width = 1000, height = 128;
  auto in = noise<unsigned char>(height * width, 0, 255);
  auto out = noise<unsigned char>(height * width, 0, 255);

  clh::Host h(argc, argv);
  cl_mem device_out = h.buffer(out);
  h.task(h.kernel("blur", h.buffer(in), device_out, width, height));
  h.finish();

  blur(in.data(), out.data(), width, height);
  return clh::verdict(clh::same(h.read<unsigned char>(device_out, out.size()), out));
}
