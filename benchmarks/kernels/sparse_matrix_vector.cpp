#include "cl_host.h"

#include <algorithm>
#include <random>

int main(int argc, char **argv) {
  const cl_int rows = 640, cols = 500;
  std::mt19937 rng(108);
  // Each length from 0 to 31 occurs 20 times, in random order.
  std::vector<int> length(rows);
  for (int r = 0; r < rows; r++) length[r] = r % 32;
  for (int r = rows - 1; r > 0; r--) std::swap(length[r], length[rng() % (r + 1)]);

  std::vector<cl_int> x(cols), start(1, 0), column, value, want(rows);
  for (cl_int &v : x) v = int(rng() % 2001) - 1000;
  for (int r = 0; r < rows; r++) {
    for (int e = 0; e < length[r]; e++) {
      column.push_back(rng() % cols);
      value.push_back(int(rng() % 2001) - 1000);
      want[r] += value.back() * x[column.back()];
    }
    start.push_back(column.size());
  }

  clh::Host h(argc, argv);
  cl_mem y = h.buffer(std::vector<cl_int>(rows, -1));
  h.task(h.kernel("spmv", h.buffer(start), h.buffer(column), h.buffer(value), h.buffer(x), y, rows, cols));
  h.finish();
  return clh::verdict(clh::same(h.read<cl_int>(y, rows), want));
}
