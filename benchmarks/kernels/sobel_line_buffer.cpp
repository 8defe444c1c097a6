#include "cl_host.h"

#include <algorithm>
#include <cstdlib>
#include <random>

int main(int argc, char **argv) {
  const cl_int width = 100, height = 90;
  std::mt19937 rng(109);
  std::vector<cl_uchar> image(width * height), want;
  for (cl_uchar &v : image) v = rng() % 256;

  for (int y = 1; y < height - 1; y++)
    for (int x = 1; x < width - 1; x++) {
      int gx = 0, gy = 0;
      for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++) {
          const int p = image[(y + dy) * width + x + dx];
          gx += p * dx * (dy == 0 ? 2 : 1);
          gy += p * dy * (dx == 0 ? 2 : 1);
        }
      want.push_back(std::min((std::abs(gx) + std::abs(gy)) / 4, 255));
    }

  clh::Host h(argc, argv);
  cl_mem out = h.buffer<cl_uchar>(want.size());
  h.task(h.kernel("sobel", h.buffer(image), out, width, height));
  h.finish();
  return clh::verdict(clh::same(h.read<cl_uchar>(out, want.size()), want));
}
