#include "../cl_host.h"

#include <random>

// The kernel, compiled as C++, is its own reference.
#define __kernel
#define __global
#define restrict
#include "vector_add.cl"

template <class T> std::vector<T> noise(size_t count, int low, int high) {
  static std::mt19937 rng(888);
  std::vector<T> values(count);
  for (T &v : values) v = T(low + int(rng() % (high - low + 1)));
  return values;
}

int main(int argc, char **argv) {
  const int n = 20001;
  auto a = noise<int>(n, -9999, 9999);
  auto b = noise<int>(n, -9999, 9999);
  auto c = noise<int>(n + 9, 0, 9);

  clh::Host h(argc, argv);
  cl_mem device_c = h.buffer(c);
  h.task(h.kernel("vector_add", h.buffer(a), h.buffer(b), device_c, n));
  h.finish();

  vector_add(a.data(), b.data(), c.data(), n);
  return clh::verdict(clh::same(h.read<int>(device_c, c.size()), c));
}
