// The product of two matrices, as a textbook has it.
#define N 64

__kernel void product(__global const int *restrict a, __global const int *restrict b, __global int *restrict c) {
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) {
      int sum = 0;
      for (int k = 0; k < N; k++) sum += (short)a[i * N + k] * (short)b[k * N + j];
      c[i * N + j] = sum;
    }
}
