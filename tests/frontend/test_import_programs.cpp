// Each KERNEL is imported and interpreted, and must agree with itself as native code.
#include <algorithm>
#include <array>
#include <cassert>
#include <cctype>
#include <cmath>
#include <complex>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <optional>
#include <random>
#include <stdexcept>
#include <tuple>
#include <variant>

using u64 = unsigned long;
#define KERNEL(name) extern "C" u64 name(u64 a, u64 b)

// Control flow

KERNEL(breaks_and_continues) {
  u64 sum = 0;
  for (unsigned i = 0; i < a % 9; i++) {
    unsigned j = b % 7;
    while (j--) {
      if ((a >> j & 3) == 0) continue;
      if ((b >> (i + j) & 15) == 1) break;
      if ((b >> (i + j) & 15) == 2) goto next;
      if ((b >> (i + j) & 31) == 3) return sum * 5 + j;
      sum = sum * 3 + i + j;
    }
    sum ^= 99;
  next:;
  }
  return sum;
}

KERNEL(switch_with_fallthrough) {
  static u64 log[4];
  switch (a % 11) {
    case 0: b += 7; [[fallthrough]];
    case 1: log[b & 3] = a; break;
    case 2: case 5: case 7: b *= 3; [[fallthrough]];
    case 3: if (b & 4) return b / 3; log[1] += b; break;
    case 4: for (int i = 0; i < 3; i++) log[i] ^= b >> i; [[fallthrough]];
    default: b = ~b;
  }
  return b + log[a >> 4 & 3];
}

KERNEL(duffs_device) {
  int count = a % 23 + 1, n = (count + 3) / 4;
  switch (count % 4) {
    case 0: do { b = b * 3 + 1;
    case 3: b ^= b >> 7;
    case 2: b += a;
    case 1: b = b * 5 + n;
    } while (--n > 0);
  }
  return b;
}

KERNEL(irreducible_state_machine) {
  static unsigned char seen[8];
  int fuel = 20;
  switch (a & 3) {
    case 0: goto red;
    case 1: goto green;
    default: goto blue;
  }
red:
  seen[b & 7]++, b = b * 7 + 1;
  if (--fuel < 0) return b;
  switch (b >> 9 & 3) {
    case 0: goto red;
    case 1: case 2: goto green;
    default: goto blue;
  }
green:
  seen[1] += b, b ^= b >> 3;
  for (unsigned i = 0; i < (b & 3); i++) if ((a >> i & 7) == 0) goto red;
  if (--fuel < 0) return b + seen[a >> 8 & 7];
blue:
  seen[2] ^= b, b += a;
  if (--fuel < 0) return ~b;
  if (b & 16) goto red;
  goto green;
}

KERNEL(unrolled_search) {
  unsigned char bytes[8];
  memcpy(bytes, &a, 8);
#pragma unroll
  for (int i = 0; i < 8; i++) {
#pragma unroll
    for (int j = 0; j < i; j++) {
      if ((bytes[i] & 15) == (bytes[j] & b & 15)) return i * 8 + j;
    }
  }
  return b;
}

KERNEL(long_chain_of_exits) {
#pragma unroll
  for (unsigned k = 0; k < 50; k++) {
    if ((a + b) % 41 == k) return b;
    if (a >> k & 1) b = b >> 1 ^ a + k;
  }
  return 0;
}

KERNEL(paths_that_end_the_program) {
  std::array<u64, 4> values = {a, b, a ^ b, 4};
  assert(values[3] == 4 || a == b);
  try {
    return values.at(a & 3) + std::optional<u64>(b).value();
  } catch (const std::exception &) {
    return 0;
  }
}

static int forgets_to_return(u64 &x, unsigned count) { while (count--) x = x * x + 1; }

KERNEL(missing_return) { return forgets_to_return(a, b % 5), a; }

// Calls

struct Pair { u64 x, y, z; };
static Pair grow(Pair p) { return p.x += p.y, p.z ^= p.x, p; }
static Pair turn(Pair p) { return {p.y, p.z, p.x}; }

KERNEL(table_of_functions) {
  static Pair (*const steps[])(Pair) = {grow, turn};
  Pair p = {a, b, 1}, first = p;
  for (int i = 0; i < 5; i++) p = steps[a >> i & 1](p);
  return p.x + 3 * p.y + 5 * p.z + first.x;
}

constexpr int bits_for(u64 n) { return n < 2 ? 0 : 1 + bits_for(n / 2); }
constexpr int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

KERNEL(recursion_on_constants) { return (a >> bits_for(40)) + b * fibonacci(6); }

struct Shape {
  virtual ~Shape() = default;
  virtual u64 area(u64 scale) const = 0;
};
struct Square : Shape {
  unsigned side = 3;
  u64 area(u64 scale) const override { return side * side * scale; }
};
struct Doubled : Shape {
  const Shape *inner;
  u64 area(u64 scale) const override { return 2 * inner->area(scale + 1); }
};

KERNEL(virtual_calls) {
  Square small, large;
  large.side = a;
  Doubled doubled;
  doubled.inner = b & 4 ? &small : &large;
  const Shape *shapes[] = {&small, &large, &doubled};
  return shapes[a % 3]->area(b);
}

static void idle(u64 &), busy(u64 &), done(u64 &);
static void (*state)(u64 &) = idle;
static void idle(u64 &x) { if (x++ & 1) state = busy; }
static void busy(u64 &x) { if ((x *= 3) & 8) state = done; }
static void done(u64 &x) { x >>= 1, state = idle; }

KERNEL(handlers_that_choose_the_next) {
  for (unsigned i = 0; i < b % 5; i++) state(a);
  return a;
}

KERNEL(standard_library) {
  std::array<int, 6> values;
  for (auto &value : values) value = (a = a * 5 + b) >> 40 & 63;
  std::array<int, 6> copy = values;
  std::reverse(copy.begin(), copy.begin() + b % 7);
  std::copy(values.begin() + 1, values.begin() + 1 + a % 5, values.begin());
  std::variant<int, u64> either = 3;
  if (a & 32) either = b;
  std::function<u64(u64)> add = [&](u64 x) { return x + copy[x % 6]; };
  u64 visited = std::visit([](auto x) { return u64(x) + sizeof x; }, either);
  return add(visited) + (values == copy) + *std::max_element(values.begin(), values.end());
}

// Data

struct __attribute__((packed)) Header {
  unsigned char kind : 3;
  int offset : 13;
  unsigned address;
  short parts[3];
};

KERNEL(packed_fields_and_unions) {
  static union { Header headers[3]; unsigned char bytes[36]; } u;
  u.headers[a % 3].offset = b, u.headers[b % 3].address = a, u.headers[a % 2].parts[b % 3] = a >> 9;
  u.bytes[a % 36] ^= b;
  return u.headers[b % 3].offset + u.headers[a % 3].address + u.bytes[b % 36] + u.headers[1].kind;
}

KERNEL(block_moves) {
  static int words[64];
  static char text[40] = "the quick brown fox";
  words[a % 64] = b;
  memmove(words + a % 16, words + b % 16, (a >> 8) % 40 * sizeof(int));
  memmove(text + b % 5, text + a % 5, 3);
  memset(text + 20 + a % 9, 'a' + b % 26, b % 9);
  short zeros[100] = {};
  zeros[a % 100] = memchr(text, 'a' + a % 26, b % 40) ? 5 : 6;
  return words[b % 64] + words[a % 64] * 3ul + strlen(text + a % 30) + zeros[a % 99] + (strcmp(text, text + b % 2) < 0);
}

struct Filter {
  char mode = 1;
  int taps[5] = {};
  struct { short at; std::array<short, 40> early, late; } lines = {};
  u64 grid[3][7] = {};
  union { unsigned all[4]; struct { unsigned low[2], high[2]; } halves; } state = {};
};

KERNEL(members_of_objects) {
  static Filter kept;
  Filter local = kept;
  if (a % 16 == 0) memset(&local.taps, 1, sizeof local.taps + sizeof local.lines);
  Filter &either = b & 64 ? kept : local;
  int i = a % 39 + 1;
  either.lines.late[i - 1] += b, local.lines.early[i] = kept.lines.late[b % 40] + local.taps[a % 5]++;
  local.grid[1][b % 7] += a, local.grid[a % 3][6] ^= b, local.lines.at += local.mode++;
  local.state.halves.high[a & 1] += local.state.all[b & 3] + 1;
  if (b % 4) kept = local;
  return either.lines.early[b % 40] + kept.grid[b % 3][a % 7] + kept.taps[2] + local.lines.at + kept.state.all[3];
}

struct Link { Link *next; u64 value; };

KERNEL(stored_and_chosen_pointers) {
  static Link ring[3] = {{ring + 1, 1}, {ring + 2, 2}, {ring, 3}};
  Link local = {ring + a % 3, b}, *at = b & 1 ? &local : ring;
  for (unsigned i = 0; i < a % 5; i++) at = at->next, at->value += i;
  std::swap(ring[a % 3].next, ring[b % 3].next);
  return at->value + (at == &local) + (local.next < ring + 1) + (local.next - ring);
}

static unsigned char tape[40], *head;
KERNEL(pointers_that_walk_and_stray) {
  if (!head || head >= tape + 30) head = tape;
  for (unsigned char *bound = head + (a >> 24), *start = head; head < bound && head < start + 9;) *head++ = b >>= 3;
  unsigned long long sum = 0;
  for (unsigned char *p = tape + 39; p >= tape; p -= 1 + (b & 3)) sum = sum * 3 + *p;
  for (unsigned char *p = tape + (a & 7); p < tape + 40; p += 7 + (a & 0x3f0)) sum += *p;
  return sum + (head - tape);
}

KERNEL(numbers_that_share_a_pointers_place) {
  int values[2] = {5, 6};
  struct {
    bool is_pointer;
    union {
      int *pointer;
      unsigned long long number;
    };
  } cells[16], last;
  for (int i = 0; i < 16; i++)
    if ((cells[i].is_pointer = b >> i & 1)) cells[i].pointer = values + (i & 1);
    else cells[i].number = a * i;
  last = cells[0];
  for (int i = 0; i < (b >> 60); i++) last = a >> i & 1 ? cells[i] : last;
  return last.is_pointer ? last.pointer == values : last.number;
}

KERNEL(pointers_through_integers) {
  alignas(16) int first[8] = {1, 2, 3, 4, 5, 6, 7, 8}, second[8] = {};
  volatile uintptr_t tagged = reinterpret_cast<uintptr_t>(a & 1 ? first : second) | (b & 3);
  *reinterpret_cast<int *>((tagged & ~uintptr_t(3)) + 4 * (a % 8)) += tagged & 3;
  return first[b % 8] * 100 + second[b % 8];
}

struct Squares {
  unsigned of[16];
  Squares() { for (unsigned i = 0; i < 16; i++) of[i] = i * i; }
};
static u64 triple(u64 x) { return 3 * x; }
static const Squares squares;
static u64 seed = triple(14);

KERNEL(constructed_statics) {
  static thread_local u64 first = a;
  return squares.of[a & 15] + first + (seed += b);
}

static int filled[16], marked[4];
static void fill(int *table) { for (int i = 0; i < 16; i++) table[i] = i * i + 1; }
static bool is_filled = (fill(filled), true);
__attribute__((constructor)) static void mark() { marked[1] = 7; }
struct Temporary { u64 value; ~Temporary() { value = 0; } };
struct Total {
  u64 value;
  Total(const Temporary &first) : value(first.value) {}
  void add(u64 more) { value += more; }
};
static Total total{Temporary{triple(5)}};
static struct Adder { Adder() { total.add(4); } } adder;
static int *const second_mark = (triple(1), marked + 1);
static const u64 &bound_temporary = triple(6);
static bool only_on_the_host = getenv(reinterpret_cast<char *>(filled));

KERNEL(variables_that_other_code_sets_up) {
  return filled[a % 16] + 1000 * marked[b % 4] + total.value * *second_mark + bound_temporary;
}

static u64 power(u64 x, int n) { return n ? x * power(x, n - 1) : 1; }
static u64 fold(const short *values, int n) {
  return n == 1 ? *values : 3 * fold(values, n / 2) + fold(values + n / 2, n - n / 2);
}

KERNEL(recursion_to_a_constant_depth) {
  short values[7];
  for (int i = 0; i < 7; i++) values[i] = a >> 8 * i;
  std::sort(values, values + 7);
  std::minstd_rand engine(b & 0xffff);
  return power(a, 3) + fold(values, 7) + std::uniform_int_distribution<int>(0, 99)(engine);
}

KERNEL(strings) {
  char first[8] = {}, both[24];
  strcpy(first, a & 1 ? "abc" : "cabbac");
  strcat(strncpy(both, first, sizeof both), b & 1 ? "xbz" : "b");
  const char *found = strstr(both, a & 2 ? "bb" : "cx");
  u64 places = (found ? found - both : 9) + 10 * (strchr(both, 'b') - both) + 100 * (strrchr(both, 'b') - both);
  return 100 * places + 10 * strnlen(both, b % 9) + (strncmp(first, both, b % 8) < 0) + 2 * (strcmp(first, "b") > 0);
}

KERNEL(characters) {
  const int c = int(a % 257) - 1;
  u64 classes = 0;
  for (bool holds : {!isalnum(c), !isalpha(c), !isblank(c), !iscntrl(c), !isdigit(c), !isgraph(c), !islower(c),
                     !isprint(c), !ispunct(c), !isspace(c), !isupper(c), !isxdigit(c)})
    classes = 2 * classes + holds;
  return classes + (u64(toupper(b & 127)) << 16) + (u64(tolower(b & 127)) << 24) + (u64((*__ctype_b_loc())[c]) << 32);
}

KERNEL(sorting_with_a_callback) {
  const auto order = [](const void *x, const void *y) { return *(const short *)x - *(const short *)y; };
  short values[5], key = b & 7;
  for (int i = 0; i < 5; i++) values[i] = a >> 3 * i & 7;
  qsort(values, 5, sizeof(short), order);
  const div_t parts = div(int(b >> 33), values[4] + 1);
  return values[b % 5] + 8 * !bsearch(&key, values, 5, sizeof(short), order) + 16L * parts.rem + 128L * parts.quot;
}

KERNEL(line_buffer) {
  short line[600] = {};
  for (unsigned i = 0; i < 1 + a % 3; i++) {
#pragma unroll
    for (int k = 599; k >= 299; k--) line[k] = line[k - 299];
    line[0] = b >> i;
  }
  return line[0] + 3 * line[299] + 5 * line[598];
}

KERNEL(atomics) {
  static int counts[4];
  int expected = b & 1;
  u64 sum = __atomic_fetch_add(counts + a % 4, 1, __ATOMIC_RELAXED) + __atomic_fetch_nand(counts + b % 4, a, 0);
  sum += __atomic_fetch_max(counts, int(b), 0) + __atomic_exchange_n(counts + 1, a & 1, __ATOMIC_SEQ_CST);
  return sum + __atomic_compare_exchange_n(counts + 1, &expected, 9, false, 0, 0) + expected;
}

// Arithmetic

KERNEL(bit_counts) {
  unsigned _BitInt(19) odd = a;
  return __builtin_popcountl(a) + (__builtin_clzg(odd, 19) << 8) + (__builtin_ctzg(unsigned(b), 32) << 16) +
         (__builtin_bswap64(a) ^ __builtin_bitreverse16(b) ^ __builtin_rotateleft32(a, b) ^
          __builtin_rotateright64(b, a) ^ __builtin_rotateleft64(a, 5));
}

KERNEL(overflow_and_saturation) {
  int i;
  unsigned u;
  long l;
  u64 flags = __builtin_add_overflow(int(a), int(b), &i) + 2 * __builtin_sub_overflow(unsigned(a), unsigned(b), &u) +
              4 * __builtin_mul_overflow(long(a), long(b), &l) + 8 * __builtin_mul_overflow(unsigned(a), unsigned(b), &u);
  flags += 16 * u64((long(a) > long(b)) - (long(a) < long(b))) + std::abs(int(short(a)));
  return flags + i + u + l + __builtin_elementwise_add_sat(int(a), int(b)) +
         __builtin_elementwise_sub_sat(int(a), int(b)) * 3ul + __builtin_elementwise_add_sat(a, b) +
         __builtin_elementwise_sub_sat(a, b);
}

static _BitInt(70) mix(_BitInt(88) x, _BitInt(200) y) { return x * 3 + _BitInt(70)(y >> 100); }

KERNEL(wide_integers) {
  __int128 product = __int128(long(a)) * long(b);
  return u64(product / long(b | 1) + (product + 5) % 1000003 + (mix(product >> 60, _BitInt(200)(a) << 90) >> 9));
}

KERNEL(vectors) {
  using Shorts = short __attribute__((ext_vector_type(4)));
  Shorts x = __builtin_bit_cast(Shorts, a), y = __builtin_bit_cast(Shorts, b);
  x[b & 3] = y[a & 3];
  Shorts z = (x.wzyx ^ y) + (x < y) + __builtin_elementwise_max(x, y >> 2);
  return __builtin_bit_cast(u64, z) + __builtin_reduce_add(x & 15) + __builtin_reduce_max(y);
}

KERNEL(float_comparisons) {
  float x = __builtin_bit_cast(float, unsigned(a)), y = __builtin_bit_cast(float, unsigned(b));
  bool facts[] = {x < y, x <= y, x == y, x != y, !(x > y), !(x >= y), std::islessgreater(x, y), std::isunordered(x, y),
                  std::isnan(x), std::isinf(y), std::isnormal(x), std::isfinite(y), std::signbit(std::copysign(x, -y))};
  u64 bits = std::fpclassify(y);
  for (bool fact : facts) bits = 2 * bits + fact;
  return bits;
}

KERNEL(float_arithmetic) {
  int exponent;
  float whole, fraction = std::modf(short(a) / 8.0f - 0.1f, &whole);
  double mantissa = std::frexp(double(unsigned(b)) + 1, &exponent);
  return long(fraction * 1000) + int(whole) + exponent + u64(std::fabs(mantissa) * 1e6);
}

template <class T> static u64 complex_arithmetic(u64 a, u64 b) {
  std::complex<T> x(short(a), short(a >> 16)), y(short(b) | 1, short(b >> 16)), z = x * y + x / y;
  return long(z.real() * 4096) ^ long(z.imag() * 4096);
}

KERNEL(complex_numbers) { return complex_arithmetic<float>(a, b) + complex_arithmetic<double>(b, a); }
