// Each kernel takes the same arguments, so that the host can point them at one buffer or at three.
#define KERNEL(name, promise) \
  __kernel void name(__global uint *promise a, __global uint *promise b, __global uint *promise c, int n)

KERNEL(product, ) {
  for (int i = 0; i < n; i++)
    for (int k = 0; k < n; k++)
      for (int j = 0; j < n; j++) c[i * n + j] += a[i * n + k] * b[k * n + j];
}

// With n of 20, more lines than its cache holds.
KERNEL(scatter, restrict) {
  for (int i = 0; i < 100 * n; i++) c[a[i] % (n * n * n * 2)] += i;
}

KERNEL(look_up, restrict) {
  for (int i = 0; i < 100 * n; i++) c[i] = b[a[i] % n * 16] + b[a[i] / 7 % n * 16] + b[a[i] / 61 % n * 16];
}

KERNEL(count, restrict) { atomic_add(&c[a[get_global_id(0)] & 63], n); }

KERNEL(count_too, restrict) { b[get_global_id(0)] = atomic_inc(&c[0]) * 0 + 1; }
