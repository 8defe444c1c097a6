#include "host.h"

#include "normal_equations.cl"

int main(int argc, char **argv) {
  auto a = noise<int>(N * N, -9, 9);
  auto x = noise<int>(N, -9, 9);
  auto y = noise<int>(N, 0, 0);

  clh::Host h(argc, argv);
  cl_mem device_y = h.buffer(y);
  h.task(h.kernel("normal", h.buffer(a), h.buffer(x), device_y));
  h.finish();

  normal(a.data(), x.data(), y.data());
  return clh::verdict(clh::same(h.read<int>(device_y, y.size()), y));
}
