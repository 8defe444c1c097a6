#include "host.h"

#include "histogram_of_words.cl"

int main(int argc, char **argv) {
  const int n = 65536;
  auto samples = noise<unsigned>(n, 0, 65535);
  auto result = noise<unsigned>(128, 0, 0);

  clh::Host h(argc, argv);
  cl_mem device_result = h.buffer(result);
  h.task(h.kernel("count", h.buffer(samples), device_result, n));
  h.finish();

  count(samples.data(), result.data(), n);
  return clh::verdict(clh::same(h.read<unsigned>(device_result, result.size()), result));
}
