#include "cl_host.h"

#include <random>

int main(int argc, char **argv) {
  const cl_int rows = 40, cols = 48, depth = 6;
  std::mt19937 rng(107);
  std::vector<cl_int> a(rows * depth), b(depth * cols), want(rows * cols);
  for (cl_int &v : a) v = int(rng() % 20001) - 10000;
  for (cl_int &v : b) v = int(rng() % 20001) - 10000;
  for (int k = 0; k < depth; k++)
    for (int i = 0; i < rows; i++)
      for (int j = 0; j < cols; j++) want[i * cols + j] += a[i * depth + k] * b[k * cols + j];

  clh::Host h(argc, argv);
  cl_mem c = h.buffer<cl_int>(want.size());
  h.task(h.kernel("gemm", h.buffer(a), h.buffer(b), c, rows, cols, depth));
  h.finish();
  return clh::verdict(clh::same(h.read<cl_int>(c, want.size()), want));
}
