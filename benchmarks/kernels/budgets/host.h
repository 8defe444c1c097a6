// A kernel that is included after this file compiles as C++, and so is its own reference.
#include "../cl_host.h"

#include <algorithm>
#include <random>

template <class T> std::vector<T> noise(size_t count, int low, int high) {
  static std::mt19937 rng(591);
  std::vector<T> values(count);
  for (T &v : values) v = T(low + int(rng() % (high - low + 1)));
  return values;
}

#define __kernel
#define __global
#define restrict
using std::clamp;
