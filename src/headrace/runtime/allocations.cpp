// The memory that kernels may touch, so that a simulation can report an access outside it.
#include <algorithm>
#include <cstdlib>
#include <utility>

#include "arena.hpp"
#include "host.hpp"

namespace headrace {
namespace {

constexpr size_t kLeastAlignment = Arena::kGrain;

struct Allocations {
  struct Owned {
    hr_allocation allocation;
    void *block;  // null if it is in the arena
  };
  std::map<uintptr_t, Owned> owned;
  std::vector<hr_allocation> exposed;  // these may overlap
  std::map<std::string, void *> variables;
  Arena arena;
  std::map<std::pair<void *, size_t>, uintptr_t> lodgings;  // in the arena, of allocations that are not at home
  std::set<const void *> announced;         // these two are by base
  std::map<const void *, unsigned> banks;
  std::vector<Keeper *> keepers;

  void leave_boards(const hr_allocation &allocation) {
    for (Keeper *keeper : keepers) keeper->forget(allocation);
    announced.erase(allocation.base);
    banks.erase(allocation.base);
    if (const auto lodging = lodgings.extract({allocation.base, allocation.bytes}))
      arena.give_back(lodging.mapped(), allocation.bytes);
  }
};

bool contains(const hr_allocation &allocation, uintptr_t address) {
  return address - reinterpret_cast<uintptr_t>(allocation.base) < std::max<size_t>(allocation.bytes, 1);
}

}  // namespace

void *Runtime::variable(const char *symbol) { return lasting<Allocations>().variables[symbol]; }

bool Runtime::find_allocation(uint64_t address, hr_allocation &found) {
  const Allocations &all = lasting<Allocations>();
  auto above = all.owned.upper_bound(address);
  if (above != all.owned.begin() && contains((--above)->second.allocation, address)) {
    found = above->second.allocation;
    return true;
  }
  const hr_allocation *largest = nullptr;
  for (const hr_allocation &exposed : all.exposed)
    if (contains(exposed, address) && (!largest || exposed.bytes > largest->bytes)) largest = &exposed;
  if (largest) found = *largest;
  return largest;
}

void Runtime::allocate_for_board(uint64_t memory_bytes, uint64_t page_bytes, Keeper &keeper) {
  lasting<Allocations>().arena.open(memory_bytes, page_bytes);
  lasting<Allocations>().keepers.push_back(&keeper);
}

bool Runtime::announces_uses(const void *base) {
  return devices_.size() == 1 && emulated_.empty() && lasting<Allocations>().announced.count(base);
}

std::vector<hr_allocation> Runtime::allocations_at_home() {
  std::vector<hr_allocation> found;
  for (const auto &[base, owned] : lasting<Allocations>().owned)
    if (!owned.block) found.push_back(owned.allocation);
  return found;
}

uint64_t Runtime::place_on_board(const hr_allocation &allocation, uint64_t bank_bytes) {
  Allocations &all = lasting<Allocations>();
  const auto owned = all.owned.find(reinterpret_cast<uintptr_t>(allocation.base));
  const auto bank = all.banks.find(allocation.base);
  const uint64_t offset = bank == all.banks.end() ? 0 : (bank->second - 1) * bank_bytes;
  if (owned != all.owned.end() && !owned->second.block && !offset) return owned->first;
  const std::pair key(allocation.base, allocation.bytes);
  if (all.lodgings.count(key)) return all.lodgings[key];
  uintptr_t lodging = all.arena.take(allocation.bytes, kLeastAlignment, offset);
  if (!lodging) lodging = all.arena.take(allocation.bytes, kLeastAlignment);  // the bank is full, or there is none
  return lodging ? all.lodgings[key] = lodging : 0;
}

}  // namespace headrace

using headrace::Allocations;

void hr_register_variable(void *address, const char *symbol) {
  headrace::Lock lock;
  headrace::lasting<Allocations>().variables[symbol] = address;
}

void *hr_allocate(size_t bytes, size_t alignment, int kind) {
  alignment = std::max(alignment, headrace::kLeastAlignment);
  if (bytes > SIZE_MAX / 4 || alignment > SIZE_MAX / 4) return nullptr;
  headrace::Lock lock;
  Allocations &all = headrace::lasting<Allocations>();
  if (const uintptr_t home = all.arena.take(bytes, alignment)) {
    all.owned[home] = {{reinterpret_cast<void *>(home), bytes, kind}, nullptr};
    return std::memset(reinterpret_cast<void *>(home), 0, headrace::Arena::padded(bytes));
  }
  void *block = std::calloc(bytes + 2 * alignment, 1);  // unlike memset, this leaves large blocks untouched
  if (!block) return nullptr;
  const uintptr_t base = (reinterpret_cast<uintptr_t>(block) + alignment - 1) / alignment * alignment;
  all.owned[base] = {{reinterpret_cast<void *>(base), bytes, kind}, block};
  return reinterpret_cast<void *>(base);
}

int hr_free(void *base) {
  headrace::Lock lock;
  Allocations &all = headrace::lasting<Allocations>();
  const auto found = all.owned.extract(reinterpret_cast<uintptr_t>(base));
  if (!found) return 0;
  const auto &[allocation, block] = found.mapped();
  all.leave_boards(allocation);
  if (!block) all.arena.give_back(found.key(), allocation.bytes);
  std::free(block);
  return 1;
}

void hr_expose(void *base, size_t bytes, int kind) {
  headrace::Lock lock;
  headrace::lasting<Allocations>().exposed.push_back({base, bytes, kind});
}

void hr_conceal(void *base) {
  headrace::Lock lock;
  auto &exposed = headrace::lasting<Allocations>().exposed;
  // Which exposure of this address ends is not known, so the largest stays.
  hr_allocation *smallest = nullptr;
  for (hr_allocation &allocation : exposed)
    if (allocation.base == base && (!smallest || allocation.bytes < smallest->bytes)) smallest = &allocation;
  if (!smallest) return;
  const hr_allocation ended = std::exchange(*smallest, exposed.back());
  exposed.pop_back();
  auto is_same = [&](const hr_allocation &other) { return other.base == base && other.bytes == ended.bytes; };
  if (std::none_of(exposed.begin(), exposed.end(), is_same)) headrace::lasting<Allocations>().leave_boards(ended);
}

const char *hr_board_name(void) {
  headrace::Lock lock;
  const auto &keepers = headrace::lasting<Allocations>().keepers;
  return keepers.empty() ? nullptr : keepers.front()->name();
}

void hr_promise_touches(const void *address, int promise) {
  headrace::Lock lock;
  hr_allocation found;
  if (!hr_find_allocation(address, &found)) return;
  auto &announced = headrace::lasting<Allocations>().announced;
  if (promise) return void(announced.insert(found.base));
  hr_touch(found.base, found.bytes);
  announced.erase(found.base);
}

void hr_touch(const void *address, size_t bytes) {
  headrace::Lock lock;
  const auto first = reinterpret_cast<uintptr_t>(address);
  for (headrace::Keeper *keeper : headrace::lasting<Allocations>().keepers) keeper->touch(first, first + bytes);
}

void hr_prefer_bank(const void *address, unsigned bank) {
  headrace::Lock lock;
  hr_allocation found;
  if (bank && hr_find_allocation(address, &found)) headrace::lasting<Allocations>().banks[found.base] = bank;
}

int hr_find_allocation(const void *address, hr_allocation *found) {
  headrace::Lock lock;
  return headrace::host().find_allocation(reinterpret_cast<uintptr_t>(address), *found);
}
