__kernel void blur(__global const unsigned char *restrict in, __global unsigned char *restrict out, int width,
                   int height) {
  for (int y = 0; y < height; y++)
    for (int x = 0; x < width; x++) {
      int sum = 0;
      for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++) sum += in[clamp(y + dy, 0, height - 1) * width + clamp(x + dx, 0, width - 1)];
      out[y * width + x] = sum / 9;
    }
}
