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
  void open(uint64_t bytes) {
    constexpr int kFlags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE;
    for (uintptr_t base = kBoardAlignment; !base_ && base < uintptr_t{1} << 47; base += kBoardAlignment) {
      void *wanted = reinterpret_cast<void *>(base);
      if (mmap(wanted, bytes, PROT_READ | PROT_WRITE, kFlags, -1, 0) == wanted) holes_[base_ = base] = bytes;
    }
  }

  // The lowest room from `offset` on, or 0. `alignment` is a power of two.
  uintptr_t take(size_t bytes, size_t alignment, uint64_t offset = 0) {
    for (const auto [first, size] : holes_) {
      const uintptr_t start = (std::max(first, base_ + offset) + alignment - 1) & -alignment,
                      end = start + padded(bytes);
      if (end > first + size) continue;
      holes_.erase(first);
      if (start > first) holes_[first] = start - first;
      if (end < first + size) holes_[end] = first + size - end;
      return start;
    }
    return 0;
  }

  void give_back(uintptr_t start, size_t bytes) {
    const auto hole = holes_.emplace(start, padded(bytes)).first;
    join(hole);
    if (hole != holes_.begin()) join(std::prev(hole));
  }

  static constexpr size_t kGrain = 1024;
  static size_t padded(size_t bytes) { return (bytes ? bytes + kGrain - 1 : kGrain) / kGrain * kGrain; }

 private:
  void join(std::map<uintptr_t, size_t>::iterator hole) {
    const auto next = holes_.find(hole->first + hole->second);
    if (next == holes_.end()) return;
    hole->second += next->second;
    holes_.erase(next);
  }

  uintptr_t base_ = 0;
  std::map<uintptr_t, size_t> holes_;
};

}  // namespace headrace
