// Loops whose accesses may collide, each against the same loop run natively, over seeded overlaps and indices.
#include "HLS/hls.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

using Memory = ihc::mm_host<uint32_t, ihc::dwidth<128>, ihc::latency<0>, ihc::waitrequest<true>>;
constexpr int kWords = 256, kKinds = 10;

static uint32_t work(int kind, uint32_t *x, uint32_t *y, uint32_t *z, int n) {
  uint32_t cells[16], digest = 0;
  for (int i = 0; i < 16; i++) cells[i] = i;
  switch (kind) {
    case 0: for (int i = 0; i < n; i++) z[i] = x[i] + y[i]; break;
    case 1: for (int i = n; i-- > 0;) z[i] = x[i] * 3; break;
    case 2: for (int i = 0; i < n; i++) z[i] = x[y[i] % 64] + 1; break;
    case 3: for (int i = 0; i < n; i++) z[i] = i, digest = digest * 3 + x[i], y[i] ^= digest; break;
    case 4: for (int i = 0; i < n; i++) reinterpret_cast<uint8_t *>(z)[3 * i] = x[i] >> 5; break;
    case 5: for (int i = 0; i < n; i++) cells[x[i] % 16] += y[i]; break;
    case 6: for (int i = 0; i < n; i++) cells[x[i] % 16] = cells[y[i] % 16] * cells[y[i] % 16] * x[i] + 1; break;
    case 7: for (int i = 3; i < n; i++) if (y[i] & 3) z[i] = z[i - 3] + x[i]; break;
    case 8: for (int i = 0; i < n; i++) z[i * i * 5 % 23] = x[i * 7 % 19] + i; break;
    case 9: for (int i = 0; i < n; i++) memcpy(&z[i + 1], &(digest = digest / 2 + z[i]), 2); break;
  }
  for (uint32_t cell : cells) digest = digest * 31 + cell;
  return digest;
}

component uint32_t guarded(int kind, Memory &memory, int x, int y, int z, int n) {
  return work(kind, &memory[x], &memory[y], &memory[z], n);
}

int main() {
  alignas(64) static uint32_t model[kWords], real[kWords];
  srand(1);
  for (int round = 0; round < 40 * kKinds; round++) {
    for (int i = 0; i < kWords; i++) model[i] = real[i] = rand();
    const int spread = round % 2 ? 8 : 150, x = rand() % spread, y = rand() % spread, z = rand() % spread;
    const int kind = round % kKinds, n = rand() % 30;
    Memory memory(real, sizeof real);
    if (guarded(kind, memory, x, y, z, n) != work(kind, model + x, model + y, model + z, n) ||
        memcmp(model, real, sizeof real) != 0) {
      printf("kind %d differs with x=%d y=%d z=%d n=%d\n", kind, x, y, z, n);
      return 1;
    }
  }
  puts("PASSED");
}
