#include "host.h"

#include "matrix_product.cl"

int main(int argc, char **argv) {
  auto a = noise<float>(N * N, -3000, 3000);
  auto b = noise<float>(N * N, -3000, 3000);
  auto c = noise<float>(N * N, 0, 0);

  clh::Host h(argc, argv);
  cl_mem device_c = h.buffer(c);
  h.task(h.kernel("product", h.buffer(a), h.buffer(b), device_c));
  h.finish();

  product(a.data(), b.data(), c.data());
  return clh::verdict(clh::same(h.read<float>(device_c, c.size()), c));
}
