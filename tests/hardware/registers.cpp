// Values that several loops write in turn, and divisions between loops, against the same code run natively.
#include <HLS/hls.h>
#include <stdio.h>

struct Answer {
  unsigned sum, rest;
};

static inline Answer work(unsigned (&words)[4], unsigned seed, unsigned divisor, int n) {
  unsigned sum = 0, rest = 0;
#pragma disable_loop_pipelining
  for (int round = 0; round < 6; round++) {
    unsigned pick = seed >> (3 * round), old = words[1];
    if (pick & 1)
      for (int i = 0; i < n; i++) words[(pick + i) & 3] ^= seed + i;
    else if (pick & 2)
      for (int i = 0; i < n; i++) words[i & 3] = words[(i + 1) & 3] + 1;
    for (int i = 0; i < (int)(pick & 3); i++) sum += words[i];
    if (pick & 4) sum = sum / divisor + seed % (divisor + 1) + old;
#pragma disable_loop_pipelining
    for (int i = 0; i < (n & 3); i++) {
      rest = sum;
      for (int j = 0; j < i; j++) sum ^= words[j] >> i;
      if (sum & 8) words[i] = rest;
    }
  }
  return {sum ^ words[0] ^ words[3], rest};
}

hls_scheduler_target_fmax_mhz(80) component Answer registers(unsigned seed, unsigned divisor, int n) {
  static unsigned words[4] = {1, 2, 3, 4};
  return work(words, seed, divisor, n);
}

int main() {
  unsigned words[4] = {1, 2, 3, 4}, seed = 1;
  for (int call = 0; call < 200; call++) {
    seed = seed * 1664525 + 1013904223;
    unsigned divisor = (seed >> 1 >> call % 31) | 1;
    Answer got = registers(seed, divisor, call % 7), wanted = work(words, seed, divisor, call % 7);
    if (got.sum != wanted.sum || got.rest != wanted.rest) return printf("call %d differs\n", call), 1;
  }
  puts("PASSED");
}
