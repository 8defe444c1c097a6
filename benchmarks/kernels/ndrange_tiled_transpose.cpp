#include "cl_host.h"

#include <random>

int main(int argc, char **argv) {
  const cl_int width = 160, height = 96;
  std::mt19937 rng(111);
  std::vector<cl_uint> in(width * height), want(width * height);
  for (cl_uint &v : in) v = rng();
  for (int y = 0; y < height; y++)
    for (int x = 0; x < width; x++) want[x * height + y] = in[y * width + x];

  clh::Host h(argc, argv);
  cl_mem out = h.buffer<cl_uint>(want.size());
  h.ndrange(h.kernel("transpose", h.buffer(in), out, width, height), {width, height}, {16, 16});
  h.finish();
  return clh::verdict(clh::same(h.read<cl_uint>(out, want.size()), want));
}
