#include "host.h"

#include "convolution_layer.cl"

int main(int argc, char **argv) {
  auto in = noise<float>(INPUTS * SIDE * SIDE, -3000, 3000);
  auto weight = noise<float>(OUTPUTS * INPUTS * 9, -3000, 3000);
  auto out = noise<float>(OUTPUTS * (SIDE - 2) * (SIDE - 2), 0, 0);

  clh::Host h(argc, argv);
  cl_mem device_out = h.buffer(out);
  h.task(h.kernel("layer", h.buffer(in), h.buffer(weight), device_out));
  h.finish();

  layer(in.data(), weight.data(), out.data());
  return clh::verdict(clh::same(h.read<float>(device_out, out.size()), out));
}
