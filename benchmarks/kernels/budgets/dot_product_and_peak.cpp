#include "../cl_host.h"

#include <random>

// The kernel, compiled as C++, is its own reference.
#define __kernel
#define __global
#define restrict
#include "dot_product_and_peak.cl"

template <class T> std::vector<T> noise(size_t count, int low, int high) {
  static std::mt19937 rng(942);
  std::vector<T> values(count);
  for (T &v : values) v = T(low + int(rng() % (high - low + 1)));
  return values;
}

int main(int argc, char **argv) {
  const int n = 50003;
  auto a = noise<short>(n, -3000, 3000);
  auto b = noise<short>(n, -99, 99);
  auto result = noise<int>(2, 0, 0);

  clh::Host h(argc, argv);
  cl_mem device_result = h.buffer(result);
  h.task(h.kernel("correlate", h.buffer(a), h.buffer(b), device_result, n));
  h.finish();

  correlate(a.data(), b.data(), result.data(), n);
  return clh::verdict(clh::same(h.read<int>(device_result, result.size()), result));
}
