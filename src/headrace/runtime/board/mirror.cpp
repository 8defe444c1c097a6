#include "mirror.hpp"

#include <algorithm>
#include <cstring>

namespace headrace::board {
namespace {

constexpr size_t kLongestGap = 64;  // of equal bytes that cost less to send than to step over

uint64_t word_at(const uint8_t *bytes) {
  uint64_t word;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

Fault refusal(const KernelTable &kernel, const std::string &reason, const std::string &help) {
  return {std::string("in this call of '") + kernel.name + "' (" + kernel.place.file + ":" +
              std::to_string(kernel.place.line) + "), " + reason,
          help};
}

}  // namespace

template <class Transfer>
void Mirror::each_piece(size_t first, size_t end, Transfer transfer) const {
  for (size_t count; first < end; first += count) {
    const size_t within = first % layout.element_bytes;
    count = layout.stride == layout.element_bytes ? end - first : std::min(end - first, layout.element_bytes - within);
    transfer(layout.address + first / layout.element_bytes * layout.stride + within, first, count);
  }
}

void Mirror::send(Shell &shell) {
  auto write = [&](uint64_t address, size_t at, size_t count) {
    shell.write(layout.space, address, &agreed_[at], count);
  };
  if (agreed_.empty()) {
    agreed_.assign(host, host + size());
    return each_piece(0, size(), write);
  }
  const size_t gap = writers || is_behind ? 0 : kLongestGap;  // a kernel may have changed the bytes between
  for (size_t first = next_change(0), end; first < size(); first = next_change(end)) {
    end = first + 1;
    for (size_t at = end; at < size() && at <= end + gap; at++)
      if (host[at] != agreed_[at]) end = at + 1;
    std::copy(host + first, host + end, &agreed_[first]);
    each_piece(first, end, write);
  }
}

size_t Mirror::next_change(size_t first) const {
  constexpr size_t kBlock = 256;
  while (first + kBlock <= size() && !std::memcmp(host + first, &agreed_[first], kBlock)) first += kBlock;
  return std::mismatch(host + first, host + size(), agreed_.data() + first).first - host;
}

// A byte that the host has changed since, and not yet sent, is the later one.
void Mirror::fetch(Shell &shell, size_t first, size_t end) {
  Bytes found(end - first);
  each_piece(first, end, [&](uint64_t address, size_t at, size_t count) {
    shell.read(layout.space, address, &found[at - first], count);
  });
  shell.flush();
  for (size_t at = first; at < end; at++) {
    if (found[at - first] == agreed_[at]) continue;
    if (host[at] == agreed_[at]) host[at] = found[at - first];
    agreed_[at] = found[at - first];
  }
  is_behind &= end - first < size();
}

// A pointer may also stand just past an array.
bool Mirrors::find(uint64_t pointer, hr_allocation &found) {
  return pointer && (host_.find_allocation(pointer, found) || host_.find_allocation(pointer - 1, found));
}

Reach Mirrors::admit(const KernelTable &kernel, Bytes &arguments) {
  Reach reach;
  hr_allocation found;
  const Bytes given = arguments;
  auto admit_word = [&](size_t offset, bool writes) {
    const uint64_t pointer =
        word_at(&given[offset]) - reinterpret_cast<uint64_t>(found.base) + use(found, writes, kernel, reach);
    std::memcpy(&arguments[offset], &pointer, sizeof pointer);
  };
  for (const PointerTable &pointer : kernel.pointers) {
    const uint64_t value = word_at(&given[pointer.offset]);
    const std::string subject = std::string("argument '") + pointer.name + "' ";
    if (value % pointer.align)
      throw refusal(kernel,
                    subject + "is misaligned: the hardware takes it to be a multiple of " +
                        std::to_string(pointer.align) + " bytes",
                    "align the buffer, or have the kernel reach its words with memcpy or a packed struct");
    if (find(value, found)) admit_word(pointer.offset, pointer.is_written || design_.is_indirect);
    else if (value && pointer.is_used)
      throw refusal(kernel, subject + "points to no buffer and no USM allocation",
                    "a board cannot reach the host's other memory");
  }
  if (design_.is_indirect) {
    for (size_t offset = 0; offset + sizeof(uint64_t) <= given.size(); offset += sizeof(uint64_t))
      if (find(word_at(&given[offset]), found)) admit_word(offset, true);
    for (const hr_allocation &allocation : host_.allocations_at_home()) use(allocation, true, kernel, reach);
    for (const Reach::Use &each : reach.uses) check_stored_pointers(*each.mirror, kernel);
  }
  for (const VariableTable &table : kernel.variables) {
    std::shared_ptr<Mirror> &mirror = variables_[table.base];
    const Mirror::Layout layout = {Space::kRegisters, table.base, table.elements, table.element_bytes, table.stride};
    if (void *variable = host_.variable(table.symbol); variable && !mirror)
      mirror = std::make_shared<Mirror>(variable, layout);
    if (mirror) reach.uses.push_back({mirror, true});
  }
  // Each mirror once, and as written if any use is.
  auto order = [](const Reach::Use &a, const Reach::Use &b) {
    return std::pair(a.mirror, b.writes) < std::pair(b.mirror, a.writes);
  };
  auto same = [](const Reach::Use &a, const Reach::Use &b) { return a.mirror == b.mirror; };
  std::sort(reach.uses.begin(), reach.uses.end(), order);
  reach.uses.erase(std::unique(reach.uses.begin(), reach.uses.end(), same), reach.uses.end());
  return reach;
}

uint64_t Mirrors::use(const hr_allocation &allocation, bool writes, const KernelTable &kernel, Reach &reach) {
  const uint64_t pointer = host_.place_on_board(allocation, design_.site.bank_bytes),
                 address = pointer % kBoardAlignment;
  if (!pointer || address + allocation.bytes > shell_.memory_bytes)
    throw refusal(kernel,
                  "a buffer of " + std::to_string(allocation.bytes) + " bytes finds no room in the board's " +
                      std::to_string(shell_.memory_bytes >> 20) + " MiB",
                  "free the buffers that are not needed, or work on the data in parts");
  if (!allocation.bytes) return pointer;

  std::shared_ptr<Mirror> &mirror = buffers_[{reinterpret_cast<uintptr_t>(allocation.base), allocation.bytes}];
  const Mirror::Layout layout = {Space::kMemory, address, allocation.bytes, 1, 1};
  if (!mirror) mirror = std::make_shared<Mirror>(allocation.base, layout);
  reach.uses.push_back({mirror, writes});
  return pointer;
}

// Only the arguments can be rewritten.
void Mirrors::check_stored_pointers(const Mirror &mirror, const KernelTable &kernel) {
  constexpr uint64_t kLeastPointer = 1 << 22, kMostPointer = uint64_t{1} << 47;
  hr_allocation found;
  for (size_t at = 0; at + sizeof(uint64_t) <= mirror.size(); at += sizeof(uint64_t)) {
    const uint64_t word = word_at(mirror.host + at);
    if (word < kLeastPointer || word >= kMostPointer || !host_.find_allocation(word, found)) continue;
    if (host_.place_on_board(found, design_.site.bank_bytes) == reinterpret_cast<uint64_t>(found.base)) continue;
    throw refusal(kernel, "a buffer holds a pointer to memory that the board has at another address",
                  "allocate that memory as USM or SVM, after the image is loaded and within the board's size");
  }
}

void Mirrors::send(const Reach &reach) {
  for (const Reach::Use &each : reach.uses)
    if (each.mirror->host) each.mirror->send(shell_);
}

void Mirrors::fetch(const Reach &reach) {
  for (const auto &[mirror, writes] : reach.uses) {
    if (!writes || !mirror->host) continue;
    mirror->is_behind = true;
    if (!host_.announces_uses(mirror->host)) mirror->fetch(shell_, 0, mirror->size());
  }
}

void Mirrors::touch(uintptr_t first, uintptr_t end) {
  auto bring = [&](Mirror &mirror) {
    const auto base = reinterpret_cast<uintptr_t>(mirror.host);
    if ((mirror.is_behind || mirror.writers) && first < base + mirror.size() && base < end)
      mirror.fetch(shell_, std::max(first, base) - base, std::min(end - base, mirror.size()));
  };
  auto buffer = buffers_.upper_bound({first, SIZE_MAX});
  if (buffer != buffers_.begin()) --buffer;
  for (; buffer != buffers_.end() && buffer->first.first < end; ++buffer) bring(*buffer->second);
  for (const auto &[place, variable] : variables_)
    if (variable) bring(*variable);
}

void Mirrors::forget(const hr_allocation &freed) {
  if (const auto buffer = buffers_.extract({reinterpret_cast<uintptr_t>(freed.base), freed.bytes}))
    buffer.mapped()->host = nullptr;  // a running call may still list it
}

}  // namespace headrace::board
