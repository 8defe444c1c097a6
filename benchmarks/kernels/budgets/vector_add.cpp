#include "host.h"

#include "vector_add.cl"

int main(int argc, char **argv) {
  const int n = 20001;
  auto a = noise<int>(n, -9999, 9999);
  auto b = noise<int>(n, -9999, 9999);
  auto c = noise<int>(n + 9, 0, 9);

  clh::Host h(argc, argv);
  cl_mem device_c = h.buffer(c);
  h.task(h.kernel("vector_add", h.buffer(a), h.buffer(b), device_c, n));
  h.finish();

  vector_add(a.data(), b.data(), c.data(), n);
  return clh::verdict(clh::same(h.read<int>(device_c, c.size()), c));
}
