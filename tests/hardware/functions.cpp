// One large function, called in a loop, under a condition and at the end, with values that live across the calls.
#include "HLS/hls.h"

#include <stdlib.h>

struct Key {
  unsigned parts[6];
};

template <class In, class Out> static Key scramble(In &in, Out &out, Key key, int count) {
  hls_memory unsigned words[64];
  for (int i = 0; i < count; i++) {
    unsigned word = in.read();
#pragma unroll
    for (int round = 0; round < 6; round++) word = (word << (word & 7) ^ word >> 5) + key.parts[round];
    words[i] = word;
  }
  for (int i = count - 1; i >= 0; i--) {
    out.write(words[i]);
    key.parts[0] += words[i];
  }
  return key;
}

template <class In, class Out> static unsigned work(In &in, Out &out, unsigned n) {
  Key key = {{n, 3 * n, 5, 7, n ^ 11, 13}};
  const unsigned first = in.read();
  unsigned sum = 0;
  for (unsigned block = 0; block < n; block++) {
    const unsigned count = in.read() & 63;
    key = scramble(in, out, key, count);
    if (key.parts[0] & 4) sum += scramble(in, out, key, count / 2).parts[0];
    key.parts[1] ^= count;
  }
  return first + sum + scramble(in, out, key, sum & 15).parts[0] + key.parts[0];
}

component unsigned functions(ihc::stream_in<unsigned> &in, ihc::stream_out<unsigned> &out, unsigned n) {
  return work(in, out, n);
}

struct Tape {
  unsigned words[2000], count;
  unsigned read() { return words[count++] = rand(); }
  void write(unsigned word) { words[count++] = word; }
};

int main() {
  int wrong = 0;
  for (unsigned n : {0, 1, 12}) {
    Tape taken = {}, given = {};
    const unsigned expected = work(taken, given, n);
    ihc::stream_in<unsigned> in;
    ihc::stream_out<unsigned> out;
    for (unsigned i = 0; i < taken.count; i++) in.write(taken.words[i]);
    wrong += functions(in, out, n) != expected;
    for (unsigned i = 0; i < given.count; i++) wrong += out.read() != given.words[i];
  }
  return wrong != 0;
}
