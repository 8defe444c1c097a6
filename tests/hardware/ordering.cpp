// Corners in which an optimisation must keep an order, or an address, that is easy to lose.
#include "HLS/hls.h"

#include <initializer_list>
#include <stdio.h>

#define CHECK(condition) ((condition) ? 0 : (printf("line %d fails\n", __LINE__), 1))

using Far = ihc::mm_host<int, ihc::aspace<1>, ihc::dwidth<128>, ihc::latency<12>>;
using Words = ihc::stream_in<int>;

void doubler(Far &p) { p[1] = 2 * p[0]; }

component int corners(int which, Far &p, Words &a, Words &b, unsigned n) {
  int total = 0;
  if (which == 0) {  // A task sees its caller's stores, and the caller the task's.
    for (unsigned i = 0; i < n; i++) {
      p[0] = i;
      ihc::launch<doubler>(p);
      ihc::collect<doubler>();
      total += p[1];
    }
  } else if (which == 1) {  // The first store's index wraps when it does not happen.
    for (unsigned i = 0; i < n; i++) {
      const unsigned j = a.read();
      if (j > 0) p[j - 1] = 7;
      p[j] = i;
    }
  } else if (which == 2) {  // ivdep is true of the source, in which each iteration has its own array.
#pragma ivdep
    for (unsigned i = 0; i < n; i++) {
      hls_memory int own[16];
      const int word = a.read();
      own[word & 15] = word * word * word;
      own[(word + 1) & 15] = 1;
      total += own[(word + (word >> 8)) & 15];
    }
  } else {  // A merge, whose next reads depend on these.
    int x = 0, y = 0;
    bool need_x = true, need_y = true;
#pragma ii 1
    for (unsigned i = 0; i < n; i++) {
      if (need_x) x = a.read();
      if (need_y) y = b.read();
      need_x = x < y;
      need_y = !need_x;
      total = total * 2 + (need_x ? x : y);
    }
  }
  return total;
}

// The wait for memory lies between two writes to one stream, so the next iteration can come to the first too soon.
component void around_a_load(Far &p, Words &in, ihc::stream_out<int> &out, int n) {
  for (int i = 0; i < n; i++) {
    if (i % 4 == 0) out.write(-1);
    out.write(i);
    out.write(p[in.read()]);
  }
}

// A stall after the wait for memory must hold back the next iteration's first read, and its use of `at`.
component void between_reads(Far &p, Words &in, ihc::stream_out<int> &out, int n) {
  for (int i = 0; i < n; i++)
    if (p[in.read() & 15] & 1) out.write(in.read());
}

component int chase(Far &p, Words &in, int n) {
  int at = 0;
  for (int i = 0; i < n; i++) at = (p[at] ^ (p[at] & 1 ? in.read() : i)) & 15;
  return at;
}

// A task with no loop is a pipeline over its calls. Each is done only once the port has taken its stores.
using Slow = ihc::mm_host<int, ihc::aspace<1>, ihc::latency<0>, ihc::waitrequest<true>>;
void poke(Slow &p, int value) { p[0] = p[4] = p[8] = p[12] = value; }

component int after_pokes(Slow &p, int n) {
  int total = 0;
  for (int i = 0; i < n; i++) {
    ihc::launch<poke>(p, i);
    ihc::collect<poke>();
    total += p[i % 4 * 4];
  }
  return total;
}

// Half a word cannot be forwarded, so each load waits until the busy port has taken the store before it.
component void pass_on_halves(Slow &p, int n) {
  for (int i = 0; i < (n & 63); i++) {
    const int word = p[i];
    ((short *)&p[i + 1])[0] = word * (n - 59) + 1;
#pragma unroll
    for (int k = 2; k < 14; k++) p[k * 64 + i] = word;
  }
}

// A call returns only once the port has taken its stores.
component void spread(Slow &p, int value) {
#pragma unroll
  for (int k = 0; k < 16; k++) p[k * 8] = value;
}

component void step(const int *__restrict from, int *__restrict to) { *to = *from + 1; }

int main() {
  alignas(64) int words[16] = {};
  Far p(words, sizeof words);
  Words a, b;
  int failures = CHECK(corners(0, p, a, b, 10) == 90);

  for (int j : {0, 3}) a.write(j);
  corners(1, p, a, b, 2);
  failures += CHECK(words[0] == 0 && words[2] == 7 && words[3] == 1);

  for (int word : {2, 3, 2, 1, 4, 3}) a.write(word);
  failures += CHECK(corners(2, p, a, b, 6) == 8 + 27 + 8 + 1 + 64 + 27);

  for (int word : {1, 4, 5, 9}) a.write(word);
  for (int word : {2, 3, 8}) b.write(word);
  failures += CHECK(corners(3, p, a, b, 6) == 32 * 1 + 16 * 2 + 8 * 3 + 4 * 4 + 2 * 5 + 8);

  ihc::stream_out<int> out;
  for (int i = 0; i < 16; i++) words[i] = 100 + i;
  for (int i = 0; i < 64; i++) a.write(i * 5 % 16);
  around_a_load(p, a, out, 64);
  int wrong = 0;
  for (int i = 0; i < 64; i++) {
    if (i % 4 == 0) wrong += out.read() != -1;
    wrong += out.read() != i;
    wrong += out.read() != 100 + i * 5 % 16;
  }
  failures += CHECK(wrong == 0);

  for (int i = 0; i < 64; i++) a.write(i * 2 + 1), a.write(i * 2);
  a.setStallCycles(30, 30);
  between_reads(p, a, out, 64);
  for (int i = 0; i < 64; i++) wrong += out.read() != i * 2;
  failures += CHECK(wrong == 0);

  int at = 0;
  for (int i = 0; i < 40; i++) {
    if (words[at] & 1) b.write(i * 7);
    at = (words[at] ^ (words[at] & 1 ? i * 7 : i)) & 15;
  }
  b.setStallCycles(30, 10);
  failures += CHECK(chase(p, b, 40) == at);

  Slow slow(words, sizeof words);
  failures += CHECK(after_pokes(slow, 40) == 40 * 39 / 2);

  alignas(64) int more[1024] = {};
  Slow large(more, sizeof more);
  pass_on_halves(large, 60);
  failures += CHECK(more[60] == 60);
  for (int value = 1; value < 5; value++) {
    spread(large, value);
    for (int k = 0; k < 16; k++) failures += CHECK(more[k * 8] == value);
  }

  // restrict holds within each of these calls, but not between them.
  int pair[2] = {};
  for (int i = 0; i < 8; i++) ihc_hls_enqueue_noret(&step, &pair[i % 2], &pair[1 - i % 2]);
  ihc_hls_component_run_all(step);
  failures += CHECK(pair[0] == 8);
  return failures;
}
