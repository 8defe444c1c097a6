// One bank of a board's memory, as an Avalon-MM agent. It moves a beat a cycle, and charges as DRAM does.
#pragma once

#include <sys/mman.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <random>
#include <vector>

#include "dram_timing.hpp"

struct Pin {
  uint8_t *bytes = nullptr;
  size_t size = 0;

  uint64_t get() const {
    uint64_t value = 0;
    std::memcpy(&value, bytes, size);
    return value;
  }
  void set(bool level) const {
    if (bytes) *bytes = level;
  }
};

template <class T>
Pin pin(T &signal) {
  return {reinterpret_cast<uint8_t *>(&signal), sizeof signal};
}

struct BankPins {
  Pin read, write, address, burstcount, writedata, byteenable, waitrequest, readdata, readdatavalid, writeack;
};

struct BankShape {
  unsigned word_bytes, most_beats, latency, allowance;
  uint64_t bytes;
};

class Bank {
 public:
  Bank(BankPins pins, BankShape shape) : shape(shape), pins_(pins) {
    const char *seed = std::getenv("HEADRACE_STALL_SEED");
    stalls_ = seed && *seed;
    random_.seed(stalls_ ? std::strtoul(seed, nullptr, 10) + reinterpret_cast<uintptr_t>(pins.read.bytes) % 64 : 0);
    data = static_cast<uint8_t *>(
        mmap(nullptr, shape.bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
    require(data != MAP_FAILED, "there is no room for its contents");
  }

  // Before the design's outputs settle.
  void drive(uint64_t cycle) {
    is_waiting_ = free_from_ > cycle + kBacklog || (stalls_ && random_() % 4 == 0);
    pins_.waitrequest.set(is_waiting_);
    cycles_waited_ = is_waiting_ ? cycles_waited_ + 1 : 0;
    const bool answers = !reads_.empty() && reads_.front().due <= cycle && !(stalls_ && random_() % 4 == 0);
    const bool acknowledges = !writes_.empty() && writes_.front().due <= cycle;
    pins_.readdatavalid.set(answers);
    pins_.writeack.set(acknowledges);
    if (acknowledges) commit(writes_.front()), writes_.pop_front();
    if (!answers) return;
    const Beat &beat = reads_.front();
    std::memcpy(pins_.readdata.bytes, beat.word.empty() ? data + beat.address : beat.word.data(), shape.word_bytes);
    reads_.pop_front();
  }

  void sample(uint64_t cycle) {
    const bool reads = pins_.read.get(), writes = pins_.write.get();
    if (!(reads || writes) || (is_waiting_ && !shape.allowance)) return;
    require(cycles_waited_ <= shape.allowance, "a request came after the allowance for waitrequest");
    require(!reads || !(writes || beats_left_), "a read came during a write");
    if (!beats_left_) {
      beats_left_ = pins_.burstcount.get(), address_ = pins_.address.get();
      require(beats_left_ && beats_left_ <= shape.most_beats && address_ % shape.word_bytes == 0,
              "a burst is empty, long or misaligned");
      overtaken_ = !overtaken_;
    }
    do take_beat(cycle, writes);
    while (--beats_left_ && reads);
  }

  void reset() { reads_.clear(), writes_.clear(), beats_left_ = 0; }

  const BankShape shape;
  uint8_t *data;

 private:
  struct Beat {
    uint64_t due, address;
    std::vector<uint8_t> word, enables;
  };
  static constexpr unsigned kBacklog = 32;  // cycles of work that the controller has room for

  static void require(bool condition, const char *breach) {
    if (condition) return;
    std::fprintf(stderr, "headrace: error: a bank of the simulated board stops: %s\n", breach);
    std::_Exit(1);
  }

  // A bank that acknowledges writes keeps no order between them and reads. So a write takes effect only with its
  // acknowledgement, and every other read only with its data.
  void take_beat(uint64_t cycle, bool writes) {
    const uint64_t address = address_ % shape.bytes;
    free_from_ = std::max(free_from_, cycle) + 1 + timing_.penalty(address, writes);
    address_ += shape.word_bytes;
    const uint8_t *word = writes ? pins_.writedata.bytes : data + address, *enables = pins_.byteenable.bytes;
    Beat beat = {
        free_from_ - 1 + (writes ? shape.latency / 2 : shape.latency), address, {word, word + shape.word_bytes}, {}};
    if (writes) beat.enables.assign(enables, enables + pins_.byteenable.size);
    if (!writes && pins_.writeack.bytes && overtaken_) beat.word.clear();
    if (writes && !pins_.writeack.bytes) return commit(beat);
    (writes ? writes_ : reads_).push_back(std::move(beat));
  }

  void commit(const Beat &beat) {
    for (unsigned at = 0; at < shape.word_bytes; at++)
      if (beat.enables[at / 8] >> at % 8 & 1) data[beat.address + at] = beat.word[at];
  }

  const BankPins pins_;
  headrace::DramTiming timing_;
  std::deque<Beat> reads_, writes_;
  std::minstd_rand random_;
  uint64_t free_from_ = 0, address_ = 0;
  unsigned beats_left_ = 0, cycles_waited_ = 0;
  bool stalls_, is_waiting_ = false, overtaken_ = false;
};
