#include "cl_host.h"

#include <random>

int main(int argc, char **argv) {
  const cl_int n = 40000, short_n = 6000, first = 9000;
  std::mt19937 rng(112);
  std::vector<cl_uint> data(n);
  for (cl_uint &v : data) v = rng() & ~1u;
  const cl_uint key = rng() | 1u;  // odd, so it occurs only where it is planted
  data[first] = data[first + 2] = data[n - 1] = key;

  clh::Host h(argc, argv);
  cl_mem in = h.buffer(data), hit = h.buffer<cl_int>(1), miss = h.buffer<cl_int>(1);
  h.task(h.kernel("find_first", in, n, key, hit));
  h.task(h.kernel("find_first", in, short_n, key, miss));
  h.finish();
  return clh::verdict(clh::same(h.read<cl_int>(hit, 1), {first}) && clh::same(h.read<cl_int>(miss, 1), {-1}));
}
