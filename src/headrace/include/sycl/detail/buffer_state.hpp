// The memory behind buffers, and the order of the commands that use it: SYCL 2020 sections 3.7.1 and 4.7.2.
#pragma once

#include <algorithm>
#include <cstring>
#include <functional>
#include <map>
#include <memory>

#include "event.hpp"

namespace sycl::detail {
// The first byte of a part of a buffer, and the one after its last.
using byte_range = std::pair<size_t, size_t>;

// The device's copy of a buffer. Commands wait for each other only where their parts of it overlap.
class buffer_memory {
 public:
  static constexpr int allocation_kind = -1;  // no kind of USM

  // With `in_place`, the host's memory is the device's copy.
  buffer_memory(size_t bytes, const void *initial, bool in_place)
      : data(static_cast<char *>(in_place ? const_cast<void *>(initial)
                                          : hr_allocate(std::max<size_t>(bytes, 1), 1, allocation_kind))),
        bytes_(bytes),
        initial_(in_place ? nullptr : initial),
        in_place_(in_place) {
    require(data, errc::memory_allocation, "there is no room for the buffer");
    in_place ? hr_expose(data, bytes, allocation_kind) : hr_promise_touches(data, true);
  }
  buffer_memory(const buffer_memory &) = delete;
  ~buffer_memory() { in_place_ ? hr_conceal(data) : users({0, bytes_}, true).then_free(data); }

  void update_host(byte_range part) const {
    if (host && host != data) std::memcpy(host + part.first, data + part.first, part.second - part.first);
  }

  // The rest needs submission_mutex. Host data is read at the first use, so a program may fill it until then.
  void load() {
    if (initial_) std::memcpy(data, std::exchange(initial_, nullptr), bytes_);
  }

  command_set users(byte_range wanted, bool readers_too) const {
    command_set found;
    for (const auto &[place, part] : parts_) {
      if (place != wanted && (place.second <= wanted.first || wanted.second <= place.first)) continue;
      found.add(part.writer);
      if (readers_too) found.add(part.readers);
    }
    return found;
  }

  void record(byte_range place, bool writes, const command_ptr &user) {
    for (auto each = parts_.begin(); each != parts_.end();) {
      const bool superseded = writes && place.first <= each->first.first && each->first.second <= place.second;
      const bool idle = each->first != place && each->second.writer.is_complete() && each->second.readers.is_complete();
      each = superseded || idle ? parts_.erase(each) : std::next(each);
    }
    (writes ? parts_[place].writer : parts_[place].readers).add(user);
    write_count += writes;
  }

  char *const data;
  char *host = nullptr;  // the program's own memory, if it may be written
  std::shared_ptr<const void> shared_host_data;
  uint64_t write_count = 0;

 private:
  struct part_users {
    command_set writer, readers;
  };

  const size_t bytes_;
  const void *initial_;
  const bool in_place_;
  std::map<byte_range, part_users> parts_;
};

// What the copies of one buffer or sub-buffer share.
class buffer_state : public std::enable_shared_from_this<buffer_state> {
 public:
  buffer_state(size_t bytes, const void *initial, bool in_place, call_site where)
      : memory(std::make_shared<buffer_memory>(bytes, initial, in_place)),
        place(0, bytes),
        site(where),
        has_host_data_(initial) {}
  buffer_state(std::shared_ptr<buffer_state> whole, byte_range part, call_site where)
      : parent(std::move(whole)), memory(parent->memory), place(part), site(where) {}
  buffer_state(const buffer_state &) = delete;

  ~buffer_state() {
    std::unique_lock lock(submission_mutex);
    with_placeholders().erase(placeholder_mark());
    const command_set users = memory->users(place, true);
    const bool written = memory->write_count;
    lock.unlock();
    // With no host memory involved there is no need to wait, and a kernel may be waiting for one yet to be submitted.
    if (has_host_data_ || final_data) users.wait_quietly(site);
    else if (!parent) users.settle();
    const bool writes_back = written && write_back_enabled && final_data;
    if (writes_back) touch();
    if (written && hr_device_fault() && !fault_was_thrown) hr_fatal("a buffer's destructor has no results to give");
    if (writes_back) final_data(data());
  }

  char *data() const { return memory->data + place.first; }
  void touch() const { hr_touch(data(), place.second - place.first); }

  // The next three need submission_mutex.
  void add_dependences(bool writes, command_set &after) {
    memory->load();
    after.add(memory->users(place, writes));
  }
  void record(bool writes, const command_ptr &user) { memory->record(place, writes, user); }
  // Records a host accessor, and returns whether a command has written since the last.
  bool lend(bool writes, const command_ptr &user) {
    const bool stale = writes_seen_ != memory->write_count;
    record(writes, user);
    writes_seen_ = memory->write_count;
    return stale;
  }

  // What a placeholder accessor holds, by which a launch finds it among the bytes of a kernel's captures.
  uintptr_t placeholder_mark() const { return reinterpret_cast<uintptr_t>(this) + 1; }
  static std::map<uintptr_t, const buffer_state *> &with_placeholders() {
    static auto &marked = *new std::map<uintptr_t, const buffer_state *>;  // a global buffer may die last
    return marked;
  }

  const std::shared_ptr<buffer_state> parent;  // of a sub-buffer
  const std::shared_ptr<buffer_memory> memory;
  const byte_range place;
  const call_site site;  // where the buffer was made
  std::function<void(const void *)> final_data;
  bool write_back_enabled = true;

 private:
  const bool has_host_data_ = false;
  uint64_t writes_seen_ = 0;
};
}  // namespace sycl::detail
