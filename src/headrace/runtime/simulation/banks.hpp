// When the banks of a board's memory would have served each word of a port. They work side by side, from queues.
#pragma once

#include <algorithm>
#include <map>

#include "bench.hpp"
#include "dram_timing.hpp"

namespace headrace::simulation {

class Banks {
 public:
  Banks(Bench &bench, const PortTable &port) : bench_(bench), shape_(bench.design.banks), port_(port) {
    for (const char *name : shape_.ports)
      if (std::string_view(name) == port.name) banks_.resize(shape_.count);
  }

  // The cycle in which the word's last beat passes.
  uint64_t serve(uint64_t address, bool writes) {
    if (banks_.empty()) return bench_.cycle;
    const uint64_t placed = place(address), page = placed / shape_.page_bytes;
    Bank &bank = banks_[page % banks_.size()];
    const uint64_t within = page / banks_.size() * shape_.page_bytes + placed % shape_.page_bytes;
    const unsigned beats = std::max(port_.data_bytes / shape_.word_bytes, 1u);
    bank.free_from = std::max(bank.free_from, bench_.cycle) + bank.timing.penalty(within, writes) + beats;
    room_from_ = std::max(room_from_, bank.free_from - std::min(bank.free_from, kWordsQueued * beats));
    return bank.free_from - 1;
  }

  bool has_room() const { return bench_.cycle >= room_from_; }

 private:
  struct Bank {
    DramTiming timing;
    uint64_t free_from = 0;
  };
  static constexpr uint64_t kWordsQueued = 48;

  // The host's own addresses differ from run to run. So allocations follow each other as they are first used, each
  // starting in the next bank, as on the board.
  uint64_t place(uint64_t address) {
    hr_allocation found;
    if (!bench_.host.find_allocation(address + port_.data_bytes - 1, found) && !bench_.host.find_allocation(address, found))
      return 0;
    const auto [known, is_new] = places_.try_emplace({found.base, found.bytes}, end_);
    const uint64_t round = shape_.page_bytes * banks_.size();
    if (is_new) end_ += (found.bytes + round - 1) / round * round + shape_.page_bytes;
    return known->second + address - std::min(address, reinterpret_cast<uint64_t>(found.base));
  }

  Bench &bench_;
  const BankShape &shape_;
  const PortTable &port_;
  std::vector<Bank> banks_;  // none for a port to an ideal memory
  std::map<std::pair<void *, size_t>, uint64_t> places_;
  uint64_t end_ = 0, room_from_ = 0;
};

}  // namespace headrace::simulation
