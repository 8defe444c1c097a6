// Plain pointers on the default port. Each component is called with them apart, and then overlapping.
#include "HLS/hls.h"

#include <algorithm>
#include <cstdio>
#include <vector>

static void smooth_rows(const int *in, int *out, int n) {
  for (int r = 1; r < n - 1; r++)
    for (int c = 1; c < n - 1; c++) {
      const int at = r * n + c;
      out[at] = in[at - n] + in[at - 1] + in[at + 1] + in[at + n] - 4 * in[at];
    }
}

static void sum_pairs(const int *members, int *out, int n) {
  for (int g = 0; g < n; g++)
    for (int p = 0; p < (members[g] & 7); p++) {
      int sum = 0;
      for (int q = 0; q < (members[g] & 7); q++) sum += members[g * 8 + q] * (p + 1);
      out[g * 2 + p] = sum;
    }
}

static void count_bytes(const int *in, int *bins, int n) {
  for (int i = 0; i < n * n; i++) reinterpret_cast<unsigned char *>(bins)[in[i] & 255]++;
}

component void smooth(const int *in, int *out, int n) { smooth_rows(in, out, n); }
component void pairs(const int *in, int *out, int n) { sum_pairs(in, out, n); }
component void tally(const int *in, int *out, int n) { count_bytes(in, out, n); }

template <class Hardware, class Native>
static void compare(Hardware hardware, Native native) {
  for (int distance : {1500, 0, 3}) {
    std::vector<int> found(3000);
    std::generate(found.begin(), found.end(), [seed = 1u]() mutable { return (seed = seed * 1664525 + 1013904223) >> 20; });
    std::vector<int> expected = found;
    const int n = distance == 1500 ? 36 : 5;
    hardware(&found[1], &found[1 + distance], n);
    native(&expected[1], &expected[1 + distance], n);
    std::puts(found == expected ? "same" : "different");
  }
}

int main() {
  compare([](const int *in, int *out, int n) { smooth(in, out, n); }, smooth_rows);
  compare([](const int *in, int *out, int n) { pairs(in, out, n); }, sum_pairs);
  compare([](const int *in, int *out, int n) { tally(in, out, n); }, count_bytes);
}
