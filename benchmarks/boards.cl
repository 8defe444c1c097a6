// Streams of whole words of the board's memory. WORD is a vector of uint as wide as that.
#ifdef SUM
__kernel void sum(__global const WORD *restrict a, __global WORD *restrict b, __global WORD *restrict c, int n) {
  WORD total = 0;
  for (int i = 0; i < n; i++) total += a[i];
  *c = total;
}
#endif

#ifdef COPY
__kernel void copy(__global const WORD *restrict a, __global WORD *restrict b, __global WORD *restrict c, int n) {
  for (int i = 0; i < n; i++) c[i] = a[i];
}
#endif

#ifdef ADD
__kernel void add(__global const WORD *restrict a, __global const WORD *restrict b, __global WORD *restrict c, int n) {
  for (int i = 0; i < n; i++) c[i] = a[i] + b[i];
}
#endif
