#include "../cl_host.h"

#include <random>

// The kernel, compiled as C++, is its own reference.
#define __kernel
#define __global
#define restrict
#include "blur_3x3.cl"

template <class T> std::vector<T> noise(size_t count, int low, int high) {
  static std::mt19937 rng(591);
  std::vector<T> values(count);
  for (T &v : values) v = T(low + int(rng() % (high - low + 1)));
  return values;
}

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
