// What the top level does for SYCL kernels that it does not for components. The argument names the part to run.
#include <sycl/ext/intel/fpga_extensions.hpp>
#include <sycl/sycl.hpp>

#define CHECK(condition) ((condition) ? void() : (void)(printf("line %d: %s\n", __LINE__, #condition), exit(2)))

using namespace sycl;
namespace oneapi = ext::oneapi::experimental;
namespace fpga = ext::intel::experimental;

struct Sample {
  long low, high;
};

using Handshaken = decltype(oneapi::properties(fpga::protocol_avalon_mm_uses_ready));
using Sampled = decltype(oneapi::properties(fpga::protocol_avalon_mm, fpga::uses_valid<false>));
using Samples = fpga::pipe<class SamplesId, Sample, 0, Handshaken>;
using Sums = fpga::pipe<class SumsId, long, 0, Handshaken>;
using Gain = fpga::pipe<class GainId, short, 0, Sampled>;
using Last = fpga::pipe<class LastId, int, 0, Sampled>;

static void register_pipes(queue &q) {
  const int count = 20;
  char bias = -3;
  Gain::write(q, 5);
  for (int i = 0; i < count; i++) Samples::write(q, {i, 1L << 40});
  q.single_task<class Mixer>([=] {
    for (int i = 0; i < count; i++) {
      Sample sample = Samples::read();
      Sums::write(Gain::read() * sample.low + sample.high + bias);
    }
    Last::write(77);
  });
  for (int i = 0; i < count; i++) CHECK(Sums::read(q) == 5 * i + (1L << 40) - 3);
  CHECK(Last::read(q) == 77);
}

using Filled = ext::intel::pipe<class FilledId, int>;
using Told = fpga::pipe<class ToldId, int>;

// The kernel that tells the host is not the one that stores, and neither returns.
static void news_follows_stores(queue &q) {
  int *cells = malloc_shared<int>(20 * 64, q);
  q.single_task<class Filler>([=] {
    for (int round = 0;; round++) {
#pragma unroll 16  // whole words of the port, which wait in its queue of bursts
      for (int i = 0; i < 64; i++) cells[round % 20 * 64 + i] = 1 + round % 20;
      atomic_fence(memory_order::seq_cst, memory_scope::system);
      Filled::write(round);
    }
  });
  q.single_task<class Teller>([] {
    while (true) Told::write(Filled::read());
  });
  for (int round = 0; round < 20; round++) CHECK(Told::read(q) == round && cells[round * 64 + 63] == 1 + round);
}

template <int Step>
class Adder;

template <int Step>
static void add(queue &q, int *total) {
  q.single_task<Adder<Step>>([=] {
    for (int i = 0; i < 30; i++) atomic_ref<int, memory_order::relaxed, memory_scope::device>(*total) += Step;
  });
}

static void contended_atomics(queue &q) {
  int *total = malloc_shared<int>(1, q);
  *total = 0;
  add<1>(q, total);
  add<100>(q, total);
  q.wait();
  CHECK(*total == 3030);
}

static void printing(queue &q, int value) {
  q.single_task<class Printer>([=] {
     oneapi::printf("%d %5u|%-4x|%c %s 100%%\n", -value, unsigned(value), value, 'a' + value % 26, "text");
     oneapi::printf("%ld %*d %hhd\n", -(long(value) << 33), 6, value, 250 + value);
   }).wait();
}

// The simulator, with its waveform, must work before main.
static const int early = [] {
  queue q(ext::intel::fpga_selector_v);
  int *total = malloc_shared<int>(1, q);
  *total = 0;
  add<1>(q, total);
  q.wait();
  return *total;
}();

int main(int, char **words) {
  const std::string part = words[1];
  queue q(ext::intel::fpga_selector_v);
  CHECK(early == 30);
  if (part == "register_pipes") register_pipes(q);
  if (part == "news_follows_stores") news_follows_stores(q);
  if (part == "contended_atomics") contended_atomics(q);
  if (part == "printing") printing(q, 27);
  puts("PASSED");
}
