#include "../cl_host.h"

#include <random>

// The kernel, compiled as C++, is its own reference.
#define __kernel
#define __global
#define restrict
#include "convolution_layer.cl"

template <class T> std::vector<T> noise(size_t count, int low, int high) {
  static std::mt19937 rng(789);
  std::vector<T> values(count);
  for (T &v : values) v = T(low + int(rng() % (high - low + 1)));
  return values;
}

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
