// Loops that are slow, each for one reason. The tests find lines by their comments.
#include <HLS/hls.h>

constexpr int kCount = 512;

#ifndef ONLY_STALLS
component float float_sum(ihc::stream_in<float> &in) {
  float sum = 0;
  for (int i = 0; i < kCount; i++) {  // sum loop
    sum += in.read();                 // sum step
  }
  return sum;
}

component int dependence(ihc::stream_in<int> &in, int seed, int wanted) {
  int chain[kCount + 2];
  chain[0] = chain[1] = seed;
  for (int i = 0; i < kCount; i++) {  // dependence loop
    int last = chain[i];              // dependence load
    chain[i + 2] = last / in.read();  // dependence store
  }
  return chain[wanted];
}

component int ports(ihc::stream_in<unsigned> &in) {
  hls_max_replicates(1) int table[256];  // ports table
  for (int i = 0; i < 256; i++) table[i] = i * i;
  int total = 0;
  for (int i = 0; i < kCount; i++) {  // ports loop
    unsigned word = in.read();
    total += table[word & 255] + table[word >> 8 & 255] + table[word >> 16 & 255];  // ports loads
  }
  return total;
}

component unsigned exit_test(ihc::stream_in<unsigned> &in, float key) {
  unsigned count = 0;
  while (in.read() / key < 0.5f) {  // exit loop
    count++;
  }
  return count;
}
#endif

component int bandwidth(ihc::mm_host<int, ihc::dwidth<32>, ihc::latency<4>> &data) {
  int total = 0;
  for (int i = 0; i < kCount; i++) {                             // bandwidth loop
    total += data[i] ^ data[i + kCount] ^ data[i + 2 * kCount];  // bandwidth loads
  }
  return total;
}

ihc::stream<int, ihc::buffer<2>> bursts;  // shallow pipe

void produce(int seed) {
  for (int block = 0; block < 16; block++) {
#pragma nofusion
    for (int i = 0; i < 32; i++) seed = seed * 5 + 1;
    for (int i = 0; i < 32; i++) bursts.write(seed + i);
  }
}

component int shallow(int seed) {
  ihc::launch<produce>(seed);
  int total = 0;
#pragma ii 2
  for (int i = 0; i < kCount; i++) {
    total += bursts.read();
  }
  ihc::collect<produce>();
  return total;
}

int main() {
  static int data[3 * kCount] = {1};
  ihc::mm_host<int, ihc::dwidth<32>, ihc::latency<4>> memory(data, sizeof data);
  bool right = bandwidth(memory) == 1 && shallow(1) != 0;
#ifndef ONLY_STALLS
  ihc::stream_in<float> floats;
  ihc::stream_in<int> numbers;
  ihc::stream_in<unsigned> words, keys;
  for (int i = 0; i < kCount; i++) {
    floats.write(1);
    numbers.write(1);
    words.write(0x010203);
    keys.write(i + 1 < kCount ? 1 : 7);
  }
  right = right && float_sum(floats) == kCount && dependence(numbers, 1, 9) == 1;
  right = right && ports(words) == 14 * kCount && exit_test(keys, 11) == kCount - 1;
#endif
  return !right;
}
