// Memory of the host's whose addresses, less their high bits, are also those of a board's memory.
// A pointer into it therefore means the same to the host and to a kernel, wherever it is stored.
#pragma once

#include <sys/mman.h>

#include <algorithm>
#include <iterator>
#include <map>

#include "device.hpp"

namespace headrace {

class Arena {
 public:
  // Only the first call counts. If it fails, nothing is ever taken.
  void open(uint64_t bytes, uint64_t page_bytes) {
    if (!base_) page_bytes_ = page_bytes;
    constexpr int kFlags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE;
    for (uintptr_t base = kBoardAlignment; !base_ && base < uintptr_t{1} << 47; base += kBoardAlignment) {
      void *wanted = reinterpret_cast<void *>(base);
      if (mmap(wanted, bytes, PROT_READ | PROT_WRITE, kFlags, -1, 0) == wanted) holes_[base_ = base] = bytes;
    }
  }

  // The lowest room from `offset` on, or 0. `alignment` is a power of two.
  // Large arrays start in the memory's banks by turns, so that a loop over several finds each in another bank.
  uintptr_t take(size_t bytes, size_t alignment, uint64_t offset = 0) {
    const bool takes_turn =
        alignment <= page_bytes_ && !(page_bytes_ & (page_bytes_ - 1)) && bytes / kBanks >= page_bytes_;
    const uintptr_t start = takes_turn ? find(bytes, kBanks * page_bytes_, turn_++ % kBanks * page_bytes_, offset) : 0;
    return start ? start : find(bytes, alignment, 0, offset);
  }

  void give_back(uintptr_t start, size_t bytes) {
    const auto hole = holes_.emplace(start, padded(bytes)).first;
    join(hole);
    if (hole != holes_.begin()) join(std::prev(hole));
  }

  static constexpr size_t kGrain = 1024;
  // By a byte at least, so that a pointer to the end of one array is not also one to the start of the next.
  static size_t padded(size_t bytes) { return (bytes / kGrain + 1) * kGrain; }

 private:
  static constexpr unsigned kBanks = 4;

  // Takes the lowest room that starts at `phase` past a multiple of `period`.
  uintptr_t find(size_t bytes, size_t period, size_t phase, uint64_t offset) {
    for (const auto [first, size] : holes_) {
      const uintptr_t start = ((std::max(first, base_ + offset) - phase + period - 1) & -period) + phase,
                      end = start + padded(bytes);
      if (end > first + size) continue;
      holes_.erase(first);
      if (start > first) holes_[first] = start - first;
      if (end < first + size) holes_[end] = first + size - end;
      return start;
    }
    return 0;
  }

  void join(std::map<uintptr_t, size_t>::iterator hole) {
    const auto next = holes_.find(hole->first + hole->second);
    if (next == holes_.end()) return;
    hole->second += next->second;
    holes_.erase(next);
  }

  uintptr_t base_ = 0;
  uint64_t page_bytes_ = 0;
  unsigned turn_ = 0;
  std::map<uintptr_t, size_t> holes_;
};

}  // namespace headrace
