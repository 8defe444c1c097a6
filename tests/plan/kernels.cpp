// One component for each decision that the planner makes.
#include "HLS/hls.h"
#include "HLS/lsu.h"

#include <stdint.h>

using In = ihc::stream_in<uint32_t>;
using Out = ihc::stream_out<uint32_t>;
template <class T, int Space> using Far = ihc::mm_host<T, ihc::aspace<Space>, ihc::dwidth<512>, ihc::latency<100>>;

component void may_alias(const int *x, const int *y, int *z, int n) {
  for (int i = 0; i < n; i++) z[i] = x[i] + y[i];
}

component void restricted(const int *__restrict x, int *__restrict z, int n) {
  for (int i = 0; i < n; i++) z[i] = x[i] + 1;
}

component void in_place(int *z, int n) {
  for (int i = 0; i < n; i++) z[i] *= 3;
}

component void four_back(Far<int, 1> &z, int n) {
  for (int i = 4; i < n; i++) z[i] += z[i - 4];
}

component void twenty_back(Far<int, 1> &z, int n) {
  for (int i = 20; i < n; i++) z[i] += z[i - 20];
}

component void twenty_back_uncached(Far<int, 1> &z, int n) {
  for (int i = 20; i < n; i++) z[i] += ihc::lsu<ihc::style<ihc::BURST_COALESCED>>::load(&z[i - 20]);
}

component uint32_t short_call(uint32_t x) {
  for (int i = 0; i < 20; i++) x = x * 5 + i;
  return x;
}

component void side_by_side(In &in, Out &out, int n, int m) {
  uint32_t a[256], b[256];
  for (int i = 0; i < n; i++) a[i] = i * 3;
  for (int i = 0; i < m; i++) b[i] = in.read();
  out.write(a[m & 255] + b[n & 255]);
}

component uint32_t either_store(In &in, int n) {
  static uint32_t table[64] hls_init_on_powerup;
  for (int i = 0; i < n; i++) {
    const uint32_t word = in.read();
    if (word & 64) table[word % 64] = word * word;
    else if (word & 128) table[i % 64] = word;
  }
  return table[n & 63];
}

component uint32_t histogram(In &in, int n) {
  static uint32_t bins[256] hls_init_on_powerup;
  for (int i = 0; i < n; i++) bins[in.read() % 256]++;
  return bins[n & 255];
}

component uint32_t slow_update(In &in, int n) {
  static uint32_t cells[256] hls_init_on_powerup;
  for (int i = 0; i < n; i++) {
    uint32_t &cell = cells[in.read() % 256];
    cell = cell * cell * cell * cell * cell + 1;
  }
  return cells[n & 255];
}

component float strict_sum(ihc::stream_in<float> &in, int n) {
  float total = 0;
  for (int i = 0; i < n; i++) total += in.read();
  return total;
}

component float relaxed_sum(ihc::stream_in<float> &in, int n) {
#pragma clang fp reassociate(on)
  float total = 0;
  for (int i = 0; i < n; i++) total += in.read();
  return total;
}

component void row_sums(Far<float, 1> &a, Far<float, 2> &y, int rows, int columns) {
  for (int r = 0; r < rows; r++) {
    float total = 0;
    for (int c = 0; c < columns; c++) total += a[r * columns + c];
    y[r] = total;
  }
}

component int search(Far<int, 1> &a, int n, int key) {
  for (int i = 0; i < n; i++)
    if (a[i] == key) return i;
  return -1;
}

component void ragged(Far<int, 1> &lengths, Out &out, int rows) {
  for (int r = 0; r < rows; r++) {
    uint32_t total = 0;
    for (int e = 0, end = lengths[r]; e < end; e++) total += total >> 3 ^ e;
    out.write(total);
  }
}

component void two_words(In &in, Out &out, int n) {
  for (int i = 0; i < n; i++) out.write(in.read() * 3 + in.read());
}

component uint32_t scattered(In &in, int n) {
  static uint32_t table[64] hls_init_on_powerup;
  for (int i = 0; i < n; i++) {
    const uint32_t word = in.read();
    table[word % 64] = i;
    table[word / 64 % 64] = word;
    table[word >> 26] = n;
  }
  return table[n & 63];
}

component void line_buffer(In &in, Out &out) {
  static uint32_t lines[3][100] hls_init_on_powerup;
  for (int x = 0; x < 100; x++) {
    out.write(lines[0][x] + lines[1][x] + lines[2][x]);
    lines[0][x] = lines[1][x];
    lines[1][x] = lines[2][x];
    lines[2][x] = in.read();
  }
}

component uint32_t neighbours(In &in, int n) {
  static uint32_t ring[256] hls_init_on_powerup;
  for (int i = 0; i < n; i++) {
    const uint32_t word = in.read();
    ring[word % 255] = i;
    ring[word % 255 + 1] = word;
  }
  return ring[n & 255];
}

component uint32_t unrolled(Far<uint32_t, 1> &a, int n) {
  uint32_t total = 0;
#pragma unroll 8
  for (int i = 0; i < n; i++) total ^= a[i];
  return total;
}

component void hands_over(Far<int, 1> &buffer, Out &go, In &ack, int n) {
  for (int i = 0; i < n; i++) {
    buffer[0] = i;
    ihc_fence();
    go.write(i);
    ack.read();
    ihc_fence();
  }
}

component int device_registers(volatile int *r, int n) {
  int total = 0;
  for (int i = 0; i < n; i++) r[0] = 1, r[0] = 0, total += r[64];
  return total;
}

component int nested_registers(volatile int *r, int n) {
  int total = 0;
  for (int t = 0; t < n; t++) {
    r[0] = t;
    for (int j = 0; j < n; j++) total += r[64];
  }
  return total;
}

component void poll(hls_avalon_agent_memory_argument(16) volatile int *flags) {
  while (!flags[0]) {
  }
}

component void promised_nest(In &in, Out &out, int n) {
  static uint32_t rows[16][16] hls_init_on_powerup;
#pragma ivdep
  for (int i = 0; i < 16; i++) {
    rows[i][n & 15] = in.read();
#pragma ivdep
    for (int j = 0; j < n; j++) out.write(rows[i][j & 15]);
  }
}

component void many_words(In &in, Out &out, int n) {
  for (int i = 0; i < n; i++)
#pragma unroll
    for (int k = 0; k < 200; k++) out.write(in.read());
}

component void around_a_load(Far<int, 1> &z, In &in, Out &out, int n) {
  for (int i = 0; i < n; i++)
    if (z[in.read()] & 1) out.write(in.read());
}

component void spaced(In &in, Out &out, int n) {
#pragma ii 3
  for (int i = 0; i < n; i++) out.write(in.read());
}

component float impossible(ihc::stream_in<float> &in, int n) {
  float total = 0;
#pragma ii 1
  for (int i = 0; i < n; i++) total += in.read();
  return total;
}

component void running_total(Far<int, 1> &z, int n) {
  for (int i = 1; i < n; i++) z[i] += z[i - 1];
}

component void scatter(Far<int, 1> &index, Far<int, 1> &z, int n) {
  for (int i = 0; i < n; i++) z[index[i]] = i;
}

component int filter(Far<int, 1> &x, Far<int, 1> &z, int n) {
  int kept = 0;
  for (int i = 0; i < n; i++)
    if (x[i] > 0) z[kept++] = x[i];
  return kept;
}

component uint8_t automaton(In &in, int n) {
  uint8_t next[1024], state = 0;
  for (int i = 0; i < 1024; i++) next[i] = in.read();
  for (int i = 0; i < n; i++) state = next[state * 4 + in.read() % 4];
  return state;
}

component uint32_t ragged_on_chip(In &in) {
  uint8_t ends[65];
  for (int i = 0; i <= 64; i++) ends[i] = in.read();
  uint32_t total = 0;
#pragma loop_coalesce
  for (int row = 0; row < 64; row++)
    for (int k = ends[row]; k < ends[row + 1]; k++) total ^= k * row;
  return total;
}

component uint32_t ragged_unasked(In &in) {
  uint8_t ends[65];
  for (int i = 0; i <= 64; i++) ends[i] = in.read();
  uint32_t total = 0;
  for (int row = 0; row < 64; row++)
    for (int k = ends[row]; k < ends[row + 1]; k++) total ^= k * row;
  return total;
}

component int merge(Far<int, 1> &x, Far<int, 2> &y, int n) {
  int i = 0, j = 0;
  while (i < n && j < n) x[i] < y[j] ? i++ : j++;
  return i;
}

component void slow_searches(Far<float, 1> &x, Far<int, 2> &steps, int n) {
  for (int i = 0; i < n; i++) {
    int count = 0;
#pragma disable_loop_pipelining
    for (float value = x[i]; value > 1; value *= 0.7f) count++;
    steps[i] = count;
  }
}

struct Weights {
  uint32_t of[16];
};

component uint32_t feistel(uint32_t x, int n) {
  static uint32_t box[256];
  for (int i = 0; i < n; i += 2) {
    x = box[box[box[x & 255] & 255] & 255] + 1;
    box[i & 254] = x;
    box[(i & 254) + 1] = ~x;
  }
  return x;
}

component int walking_pointer(int n) {
  static char text[100] = "some words", *at;
  int total = 0;
  for (int i = 0; i < n; i++) {
    if (!at || at >= text + 90) at = text;
    total += *at++;
  }
  return total;
}

component void late_address(ihc::stream_in<uint32_t> &in, ihc::stream_out<uint32_t> &out, uint32_t base, int n) {
  static float cells[4096];
  for (int i = 0; i < n; i++) {
    const uint32_t word = in.read();
    out.write(cells[(word + base) % 4096] *= 1.5f);
  }
}

component void weighted_rows(Far<Weights, 1> &weights, In &in, Out &out, int rows) {
  for (int row = 0; row < rows; row++) {
    const Weights own = weights[row];
    for (int i = 0; i < 16; i++) out.write(own.of[in.read() % 16]);
  }
}

component void volatile_pairs(const volatile int *table, In &in, Out &out, int n) {
  for (int i = 0; i < n; i++) {
    const volatile int *pair = table + 2 * in.read();
    out.write(pair[0] + pair[1]);
  }
}

component void scaled_tiles(ihc::stream_in<int> &in, ihc::stream_out<int> &out, int which) {
  hls_memory int tiles[4][64];
  int *tile = tiles[which & 3];
  for (int column = 0; column < 8; column++) {
    const int word = in.read();
#pragma unroll
    for (int row = 0; row < 8; row++) tile[8 * row + column] = word >> row;
  }
  for (int at = 0; at < 64; at++) tile[at] = tile[at] * which / 7;
  for (int at = 0; at < 64; at++) out.write(tile[at ^ 5]);
}

component void shifted_tiles(ihc::stream_in<int> &in, ihc::stream_out<int> &out, int which) {
  hls_memory int tile[64];
  for (int column = 0; column < 8; column++) {
    const int word = in.read();
#pragma unroll
    for (int row = 0; row < 8; row++) tile[8 * row + column] = word >> row;
  }
  for (int at = 2; at < 64; at++) tile[at] = tile[at - 2] * which / 7;
  for (int at = 0; at < 64; at++) out.write(tile[at ^ 5]);
}

static unsigned few_loads(unsigned *words, unsigned n) {
  for (int at = 0; at < 64; at++) words[at] = at * n;
  unsigned sum = 0;
  for (int at = 0; at < 64; at += 4) sum += words[at] ^ words[at + 1] ^ words[at + 2] ^ words[at + 3];
#pragma unroll
  for (int step = 0; step < 16; step++) sum += words[sum & 63];
  return sum;
}
component unsigned any_copies(unsigned n) {
  hls_memory unsigned words[64];
  return few_loads(words, n);
}
component unsigned no_copies(unsigned n) {
  hls_max_replicates(1) unsigned words[64];
  return few_loads(words, n);
}

hls_disable_component_pipelining component unsigned many_steps(unsigned a, unsigned b) {
  hls_memory static unsigned table[256];
#pragma unroll
  for (int step = 0; step < 23; step++) {
    if (a < b) break;
    table[b & 255] = a = table[a & 255] + b;
  }
  return a;
}

struct Phasor {
  float re, im;
};

component float spin(ihc::stream_in<float> &in, int n) {
  Phasor turned = {1, 0};
  for (int i = 0; i < n; i++) {
    float x = in.read();
    turned = Phasor{turned.re * x - turned.im, turned.im * x + turned.re};
  }
  return turned.re;
}

component float bound_behind_register(ihc::stream_in<signed char> &rows, int n) {
  hls_numbanks(16) hls_bankwidth(4) hls_max_replicates(1) hls_init_on_powerup static float a[16][12];
  float last = 0;
#pragma ivdep
  for (int i = 0; i < n; i++) {
    unsigned char row = rows.read();
    if (hls_fpga_reg(row < 16)) {
#pragma unroll
      for (int k = 0; k < 12; k++) last = a[row][k] = a[row][k] * 1.5f + 2;
    }
  }
  return last;
}

component void mark(const int *edges, char *level, int n) {
  for (int i = 0; i < n; i++)
    if (level[edges[i]] == 0) level[edges[i]] = 1;
}

component void count_edges(const int *edges, int *degree, int n) {
  for (int i = 0; i < n; i++) degree[edges[i]]++;
}
