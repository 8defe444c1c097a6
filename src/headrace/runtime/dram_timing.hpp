// What a DRAM controller loses beyond a cycle for each beat. The figures are typical of DDR4 at a quarter of its rate.
#pragma once

#include <cstdint>
#include <utility>

namespace headrace {

class DramTiming {
 public:
  // Consecutive rows lie in different banks of the chip, so one opens while the last is in use, and costs nothing.
  unsigned penalty(uint64_t address, bool writes) {
    const uint64_t row = address / kRowBytes;
    const bool is_open = std::exchange(open_rows_[row % kBanks], row) == row;
    const bool follows = open_rows_[(row - 1) % kBanks] == row - 1;
    return (is_open || follows ? 0 : kRowCycles) + (std::exchange(wrote_, writes) == writes ? 0 : kTurnCycles);
  }

 private:
  static constexpr uint64_t kRowBytes = 8192, kBanks = 16;
  static constexpr unsigned kRowCycles = 8, kTurnCycles = 4;

  uint64_t open_rows_[kBanks] = {};
  bool wrote_ = false;
};

}  // namespace headrace
