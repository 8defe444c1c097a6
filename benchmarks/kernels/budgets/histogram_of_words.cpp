#include "../cl_host.h"

#include <random>

// The kernel, compiled as C++, is its own reference.
#define __kernel
#define __global
#define restrict
#include "histogram_of_words.cl"

template <class T> std::vector<T> noise(size_t count, int low, int high) {
  static std::mt19937 rng(823);
  std::vector<T> values(count);
  for (T &v : values) v = T(low + int(rng() % (high - low + 1)));
  return values;
}

int main(int argc, char **argv) {
  const int n = 65536;
  auto samples = noise<unsigned>(n, 0, 65535);
  auto result = noise<unsigned>(128, 0, 0);

  clh::Host h(argc, argv);
  cl_mem device_result = h.buffer(result);
  h.task(h.kernel("count", h.buffer(samples), device_result, n));
  h.finish();

  count(samples.data(), result.data(), n);
  return clh::verdict(clh::same(h.read<unsigned>(device_result, result.size()), result));
}
