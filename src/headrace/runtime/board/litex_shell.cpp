// A LiteX system at the end of a Link. It has no CPU, so the host starts its DRAM.
#include <algorithm>
#include <array>
#include <cstring>

#include "link.hpp"

namespace headrace::board {
namespace {

// As boards/facts.py writes them.
struct Facts {
  static constexpr uint32_t kBase = 0x10000000, kMagic = 0x43415248, kVersion = 1, kPause = ~0u, kMostSteps = 55;
  struct Step {
    uint32_t address, value;
  };

  uint32_t magic, version, hertz, memory_base, memory_bytes, kernels_base, kernels_reset;
  uint32_t lanes, slips, delays;  // no lanes, if reads need no levelling
  uint32_t select, reset_delay, add_delay, reset_slip, add_slip, clear_bursts, bursts_seen;
  uint32_t step_count;
  Step steps[kMostSteps];
};

class LitexShell final : public Shell {
 public:
  LitexShell(const std::string &link, double patience) : link_(link, patience) {
    name = link;
    fetch(Facts::kBase, &facts_, sizeof facts_);
    flush();
    if (facts_.magic != Facts::kMagic || facts_.version != Facts::kVersion || facts_.step_count > Facts::kMostSteps)
      throw Fault{"the board on " + name + " was built by another version of Headrace", "load it with `aocl program`"};
    memory_bytes = facts_.memory_bytes;
  }

  void write(Space space, uint64_t address, const void *data, size_t bytes) override {
    const auto *from = static_cast<const uint8_t *>(data);
    for (uint32_t at = base(space) + address; bytes;) {
      const size_t done = at % 4 || bytes < 4 ? write_part(at, from, bytes) : write_words(at, from, bytes / 4);
      at += done, from += done, bytes -= done;
    }
  }

  void read(Space space, uint64_t address, void *into, size_t bytes) override {
    fetch(base(space) + address, into, bytes);
  }

  void flush() override {
    if (request_.empty()) return;
    const Words reply = link_.exchange(request_, reply_words_);
    for (const Answer &answer : answers_)
      std::memcpy(answer.into, reinterpret_cast<const char *>(reply.data()) + answer.offset, answer.bytes);
    request_.clear();
    answers_.clear();
    reply_words_ = accesses_ = 0;
  }

  void reset_kernels() override {
    poke(facts_.kernels_reset, 1);
    flush();
  }

  void bring_up() override {
    reset_kernels();
    description(1);  // is answered once the reset is over, and the memory is therefore idle
    for (uint32_t index = 0; index < facts_.step_count; index++) {
      const auto [address, value] = facts_.steps[index];
      if (address != Facts::kPause) poke(address, value);
      if (address == Facts::kPause) flush(), pause_for(1e-6 * value);
    }
    if (facts_.lanes) level_reads();
    if (wrong_lanes(1)) throw memory_fault("does not keep what is written");
  }

 private:
  enum Operation : uint32_t { kRead, kWrite, kFill };
  struct Answer {
    void *into;
    size_t offset, bytes;
  };
  // The first bounds the time that a request takes. A run of equal words is worth a command from the second.
  static constexpr size_t kMostAccesses = 2048, kShortestFill = 8;

  uint32_t base(Space space) const { return space == Space::kMemory ? facts_.memory_base : facts_.kernels_base; }

  // Makes room for a command, and returns how many more words the request can take.
  size_t room() {
    if (request_.size() + 3 > Link::kMostWords || reply_words_ == Link::kMostWords || accesses_ >= kMostAccesses)
      flush();
    return Link::kMostWords - request_.size() - 2;
  }

  void command(Operation operation, uint32_t address, uint32_t count, uint32_t enables = 0xF) {
    request_.insert(request_.end(), {count << 16 | enables << 4 | operation, address});
    accesses_ += count;
  }

  void fetch(uint32_t address, void *into, size_t bytes) {
    for (auto *to = static_cast<uint8_t *>(into); bytes;) {
      room();
      const size_t skipped = address % 4, words = std::min((skipped + bytes + 3) / 4, Link::kMostWords - reply_words_);
      const size_t count = std::min(bytes, 4 * words - skipped);
      command(kRead, address, words);
      answers_.push_back({to, 4 * reply_words_ + skipped, count});
      reply_words_ += words;
      address += count, to += count, bytes -= count;
    }
  }

  // These return how many bytes they took.
  size_t write_part(uint32_t address, const uint8_t *from, size_t bytes) {
    const size_t count = std::min<size_t>(bytes, 4 - address % 4);
    room();
    command(kWrite, address, 1, ((1 << count) - 1) << address % 4);
    std::memcpy(reinterpret_cast<char *>(&request_.emplace_back()) + address % 4, from, count);
    return count;
  }

  size_t write_words(uint32_t address, const uint8_t *from, size_t words) {
    auto run_at = [&](size_t first, size_t most) {
      size_t length = 1;
      while (length < std::min(most, words - first) && !std::memcmp(from + 4 * first, from + 4 * (first + length), 4))
        length++;
      return length;
    };
    const size_t most = std::min(room(), words), run = run_at(0, kMostAccesses);
    size_t listed = 1;
    while (run < kShortestFill && listed < most && run_at(listed, kShortestFill) < kShortestFill) listed++;
    const size_t count = run < kShortestFill ? listed : run;
    command(run < kShortestFill ? kWrite : kFill, address, count);
    request_.resize(request_.size() + listed);
    std::memcpy(&*(request_.end() - listed), from, 4 * listed);
    return 4 * count;
  }

  void poke(uint32_t address, uint32_t value) { write_words(address, reinterpret_cast<uint8_t *>(&value), 1); }

  // A bit for each byte lane that reads a pattern back wrongly.
  uint32_t wrong_lanes(uint32_t lanes) {
    std::array<uint8_t, 128> written, found;
    for (uint8_t &byte : written) byte = (pattern_ = 1664525 * pattern_ + 1013904223) >> 24;
    write(Space::kMemory, 0, written.data(), written.size());
    read(Space::kMemory, 0, found.data(), found.size());
    flush();
    uint32_t wrong = 0;
    for (size_t at = 0; at < written.size(); at++) wrong |= (written[at] != found[at]) << at % lanes;
    return wrong;
  }

  void tune(uint32_t lanes, uint32_t slip, uint32_t delay) {
    poke(facts_.select, lanes);
    poke(facts_.reset_slip, 1);
    poke(facts_.reset_delay, 1);
    while (slip--) poke(facts_.add_slip, 1);
    while (delay--) poke(facts_.add_delay, 1);
    for (const uint32_t paused : {0u, ~0u, 0u}) poke(facts_.select, paused);  // puts the lanes' strobes in step
  }

  // Gives each lane the middle of its widest range of delays that work.
  void level_reads() {
    struct Range {
      uint32_t slip = 0, last = 0, width = 0;
    };
    std::vector<Range> widest(facts_.lanes);
    for (uint32_t slip = 0; slip < facts_.slips; slip++) {
      std::vector<uint32_t> widths(facts_.lanes);
      for (uint32_t delay = 0; delay < facts_.delays; delay++) {
        tune(~0u, slip, delay);
        poke(facts_.clear_bursts, 1);
        uint32_t wrong = wrong_lanes(facts_.lanes), seen;
        fetch(facts_.bursts_seen, &seen, sizeof seen);
        flush();
        for (uint32_t lane = 0; lane < facts_.lanes; lane++) {
          widths[lane] = (seen & ~wrong) >> lane & 1 ? widths[lane] + 1 : 0;
          if (widths[lane] > widest[lane].width) widest[lane] = {slip, delay, widths[lane]};
        }
      }
    }
    for (uint32_t lane = 0; lane < facts_.lanes; lane++) {
      if (!widest[lane].width) throw memory_fault("cannot be read on byte lane " + std::to_string(lane));
      tune(1 << lane, widest[lane].slip, widest[lane].last - widest[lane].width / 2);
    }
  }

  Fault memory_fault(const std::string &reason) const {
    return {"the memory of the board on " + name + " " + reason, "build for the right board, at its default clock"};
  }

  Link link_;
  Facts facts_ = {};
  Words request_;
  std::vector<Answer> answers_;
  size_t reply_words_ = 0, accesses_ = 0;
  uint32_t pattern_ = static_cast<uint32_t>(static_cast<uint64_t>(1e6 * now()));  // so that none is left from before
};

}  // namespace

std::unique_ptr<Shell> open_litex(const std::string &link, double patience) {
  return std::make_unique<LitexShell>(link, patience);
}

}  // namespace headrace::board
