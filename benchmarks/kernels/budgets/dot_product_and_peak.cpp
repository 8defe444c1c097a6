#include "host.h"

#include "dot_product_and_peak.cl"

int main(int argc, char **argv) {
  const int n = 50003;
  auto a = noise<short>(n, -3000, 3000);
  auto b = noise<short>(n, -99, 99);
  auto result = noise<int>(2, 0, 0);

  clh::Host h(argc, argv);
  cl_mem device_result = h.buffer(result);
  h.task(h.kernel("correlate", h.buffer(a), h.buffer(b), device_result, n));
  h.finish();

  correlate(a.data(), b.data(), result.data(), n);
  return clh::verdict(clh::same(h.read<int>(device_result, result.size()), result));
}
