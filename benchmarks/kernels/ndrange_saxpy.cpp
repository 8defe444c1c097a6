#include "cl_host.h"

#include <random>

int main(int argc, char **argv) {
  const cl_int n = 16300;
  const size_t items = 16384, group = 64;
  std::mt19937 rng(110);
  // Small multiples of 1/8: the result is exact whether or not the multiply and add are fused.
  const cl_float a = (9 + rng() % 50) * 0.125f;
  std::vector<cl_float> x(items), y(items);
  for (cl_float &v : x) v = (int(rng() % 8192) - 4096) * 0.125f;
  for (cl_float &v : y) v = (int(rng() % 8192) - 4096) * 0.125f;
  std::vector<cl_float> want = y;
  for (int i = 0; i < n; i++) want[i] += a * x[i];

  clh::Host h(argc, argv);
  cl_mem dy = h.buffer(y);
  h.ndrange(h.kernel("saxpy", h.buffer(x), dy, a, n), {items}, {group});
  h.finish();
  return clh::verdict(clh::same(h.read<cl_float>(dy, items), want));
}
