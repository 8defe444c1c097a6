#pragma OPENCL EXTENSION cl_intel_channels : enable

channel uint passed __attribute__((depth(4)));

__kernel void scale(char bias, __global const uint *in, short factor, __global uint *out) {
  const uint id = get_global_id(0);
  out[id] = (in[id] << factor) + bias;
}

__kernel void produce(__global const uint *restrict in, int count) {
  for (int i = 0; i < count; i++) write_channel_intel(passed, in[i]);
}

__kernel void consume(__global uchar *restrict out, int count) {
  for (int i = 0; i < count; i++) {
    const uint word = read_channel_intel(passed);
    out[i] = word;
    if (i < 40) printf("word %u\n", word);
  }
}

__kernel void spin(volatile __global uint *flag) {
  while (*flag == 0) continue;
}
