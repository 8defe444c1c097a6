// Command groups: SYCL 2020 section 4.9.4.
#pragma once

#include <cstring>
#include <functional>
#include <memory>
#include <tuple>
#include <vector>

#include "buffer.hpp"
#include "event.hpp"
#include "hierarchical.hpp"
#include "kernel.hpp"
#include "kernel_bundle.hpp"
#include "reducer.hpp"
#include "specialization.hpp"
#include "work_groups.hpp"

namespace sycl {
namespace detail {
template <class T>
using if_accessor = std::enable_if_t<T::is_accessor, int>;
template <class T, class = int>
inline constexpr bool is_accessor = false;
template <class T>
inline constexpr bool is_accessor<T, if_accessor<T>> = true;
template <class T>
using if_device_global = std::enable_if_t<T::is_device_global, int>;
}  // namespace detail

class handler {
 public:
  handler(const handler &) = delete;

  void depends_on(const event &earlier) { after_.add(earlier.command_); }
  void depends_on(const std::vector<event> &earlier) {
    for (const event &each : earlier) depends_on(each);
  }
  template <class Accessor>
  void require(const Accessor &accessor) {
    detail::require(accessor.state(), errc::invalid, "the accessor has no buffer");
    uses_.push_back({accessor.state()->shared_from_this(), Accessor::writes});
  }

  template <class Name = void, class Functor>
  void single_task(const Functor &functor) {
    detail::require(local_memory_.empty(), errc::kernel_argument, "a local_accessor needs a kernel over an nd_range");
    if constexpr (takes_constants<Functor>) launch<named<Name, Functor>>(with_constants(functor));
    else launch<Name>(functor);
  }
  template <class Name = void, class Settings, class Functor>
  void single_task(ext::oneapi::experimental::properties<Settings> properties, const Functor &functor) {
    single_task<Name>(detail::kernel_with_properties<Functor, decltype(properties)>{functor});
  }

  // The last argument is the kernel. Reductions, or else an offset, may come before it.
  template <class Name = void, class... Rest>
  void parallel_for(range<1> extent, const Rest &...rest) { kernel_first<Name>(extent, rest...); }
  template <class Name = void, class... Rest>
  void parallel_for(range<2> extent, const Rest &...rest) { kernel_first<Name>(extent, rest...); }
  template <class Name = void, class... Rest>
  void parallel_for(range<3> extent, const Rest &...rest) { kernel_first<Name>(extent, rest...); }
  template <class Name = void, int Dims, class... Rest>
  void parallel_for(nd_range<Dims> space, const Rest &...rest) { kernel_first<Name>(space, rest...); }

  template <class Name = void, int Dims, class Functor>
  void parallel_for_work_group(range<Dims> groups, range<Dims> size, const Functor &functor) {
    detail::require(size.size() && size.size() <= detail::most_group_items, errc::nd_range,
                    "a work-group of a hierarchical kernel has from 1 to 1024 work-items");
    const auto body = with_constants<group<Dims>>(functor);
    launch<named<Name, Functor>>(detail::hierarchical_kernel<std::decay_t<decltype(body)>, Dims>{body, groups, size});
  }
  template <class Name = void, int Dims, class Functor>
  void parallel_for_work_group(range<Dims> groups, const Functor &functor) {
    parallel_for_work_group<Name>(groups, range<Dims>() + 1, functor);
  }

  void use_kernel_bundle(const kernel_bundle<bundle_state::executable> &bundle) { constants_ = *bundle.constants_; }
  template <auto &Id>
  void set_specialization_constant(const detail::specialization_type<Id> &value) { constants_.set<Id>(value); }
  template <auto &Id>
  auto get_specialization_constant() const { return constants_.get_specialization_constant<Id>(); }

  template <class Task>
  void host_task(Task task) {
    run_on_host(hr_host_task, [task, errors = errors_]() mutable {
      try {
        task();
      } catch (...) {
        errors->add(std::current_exception());
      }
    });
  }

  void memcpy(void *to, const void *from, size_t bytes) {
    detail::require(!bytes || (to && from), errc::invalid, "a copy was given a null pointer");
    run_on_host(hr_host_action, [=] {
      hr_touch(from, bytes), hr_touch(to, bytes);
      if (bytes) std::memmove(to, from, bytes);
    });
  }
  template <class T>
  void copy(const T *from, T *to, size_t count) { memcpy(to, from, count * sizeof(T)); }
  void memset(void *to, int value, size_t bytes) { fill(to, static_cast<unsigned char>(value), bytes); }
  template <class T>
  void fill(void *to, const T &pattern, size_t count) {
    detail::require(!count || to, errc::invalid, "a fill was given a null pointer");
    run_on_host(hr_host_action, [=] {
      hr_touch(to, count * sizeof(T));
      std::uninitialized_fill_n(static_cast<T *>(to), count, pattern);
    });
  }
  void prefetch(const void *, size_t) {}
  void mem_advise(const void *, size_t, int) {}

  template <class Accessor, detail::if_accessor<Accessor> = 0>
  void copy(Accessor from, void *to) {
    require(from);
    run_on_host(hr_host_action, [=] { gather(from, to); });
  }
  template <class Accessor, detail::if_accessor<Accessor> = 0>
  void copy(const void *from, Accessor to) {
    require(to);
    run_on_host(hr_host_action, [=] { scatter(from, to, to.byte_size()); });
  }
  template <class Accessor, class T, detail::if_accessor<Accessor> = 0>
  void copy(Accessor from, std::shared_ptr<T> to) {
    require(from);
    run_on_host(hr_host_action, [=] { gather(from, to.get()); });
  }
  template <class T, class Accessor, detail::if_accessor<Accessor> = 0>
  void copy(std::shared_ptr<T> from, Accessor to) {
    require(to);
    run_on_host(hr_host_action, [=] { scatter(from.get(), to, to.byte_size()); });
  }
  template <class From, class To, detail::if_accessor<From> = 0, detail::if_accessor<To> = 0>
  void copy(From from, To to) {
    detail::require(from.byte_size() <= to.byte_size(), errc::invalid, "the destination of a copy is too small");
    require(from);
    require(to);
    run_on_host(hr_host_action, [=] {
      std::vector<char> bytes(from.byte_size());
      gather(from, bytes.data());
      scatter(bytes.data(), to, bytes.size());
    });
  }
  template <class Accessor, detail::if_accessor<Accessor> = 0>
  void fill(Accessor to, const typename Accessor::value_type &pattern) {
    require(to);
    run_on_host(hr_host_action, [=] { to.for_each_row([&](auto *row, size_t n) { std::fill_n(row, n, pattern); }); });
  }
  template <class Accessor>
  void update_host(Accessor accessor) {
    require(accessor);
    if (!accessor.state()->memory->host) return;  // the destructor of such a buffer would not wait for the copy
    run_on_host(hr_host_action, [memory = accessor.state()->memory.get(), place = accessor.state()->place] {
      memory->update_host(place);
    });
  }

  template <class Global, detail::if_device_global<Global> = 0>
  void memcpy(Global &to, const void *from, size_t bytes = sizeof(Global), size_t offset = 0) {
    memcpy(to.host_bytes(offset, bytes), from, bytes);
  }
  template <class Global, detail::if_device_global<Global> = 0>
  void memcpy(void *to, const Global &from, size_t bytes = sizeof(Global), size_t offset = 0) {
    memcpy(to, const_cast<Global &>(from).host_bytes(offset, bytes), bytes);
  }
  template <class T, class Global, detail::if_device_global<Global> = 0>
  void copy(const T *from, Global &to, size_t count = sizeof(Global) / sizeof(T), size_t first = 0) {
    memcpy(to, from, count * sizeof(T), first * sizeof(T));
  }
  template <class Global, class T, detail::if_device_global<Global> = 0>
  void copy(const Global &from, T *to, size_t count = sizeof(Global) / sizeof(T), size_t first = 0) {
    memcpy(to, from, count * sizeof(T), first * sizeof(T));
  }

 private:
  friend class queue;
  template <class, int>
  friend class local_accessor;
  using action = std::function<hr_event *(hr_event *const *after, size_t count)>;
  template <class Name, class Functor>
  using named = std::conditional_t<std::is_void_v<Name>, Functor, Name>;

  struct buffer_use {
    std::shared_ptr<detail::buffer_state> buffer;
    bool writes;
  };

  explicit handler(std::shared_ptr<detail::async_errors> errors) : errors_(std::move(errors)) {}

  template <class Functor, class... Arguments>
  static constexpr bool takes_constants = std::is_invocable_v<const Functor &, Arguments..., kernel_handler>;

  // Every wrapper starts with the functor, so the constants stay where they are in this one.
  template <class... Arguments, class Functor>
  auto with_constants(const Functor &functor) {
    if constexpr (takes_constants<Functor, Arguments...>) {
      const detail::kernel_with_constants<Functor> made{functor, {}};
      constants_at_ = reinterpret_cast<const char *>(&made.constants) - reinterpret_cast<const char *>(&made);
      return made;
    } else {
      return functor;
    }
  }

  template <class Name, class Space, class... Rest>
  void kernel_first(Space space, const Rest &...rest) {
    reordered<Name>(std::make_index_sequence<sizeof...(Rest) - 1>(), space, std::tie(rest...));
  }
  template <class Name, size_t... Index, class Space, class Arguments>
  void reordered(std::index_sequence<Index...>, Space space, const Arguments &arguments) {
    const auto &functor = std::get<sizeof...(Index)>(arguments);
    run_over<named<Name, std::decay_t<decltype(functor)>>>(space, functor, std::get<Index>(arguments)...);
  }

  template <class Name, int Dims, class Functor, class... Reductions,
            std::enable_if_t<(detail::is_reduction<Reductions> && ...), int> = 0>
  void run_over(range<Dims> extent, const Functor &functor, const Reductions &...reductions) {
    detail::require(local_memory_.empty(), errc::kernel_argument, "a local_accessor needs a kernel over an nd_range");
    const auto body = with_constants<item<Dims>, typename Reductions::reducer_type &...>(functor);
    const detail::range_kernel<std::decay_t<decltype(body)>, Dims> loops{body, extent};
    launch<Name>(detail::around_loops(loops, reductions...));
  }
  template <class Name, int Dims, class Functor>
  void run_over(range<Dims> extent, const Functor &functor, const id<Dims> &offset) {
    run_over<Name>(extent, detail::offset_kernel<Functor, Dims>{functor, offset});
  }
  template <class Name, int Dims, class Functor, class... Reductions>
  void run_over(nd_range<Dims> space, const Functor &functor, const Reductions &...reductions) {
    if (!space.get_global_range().size())
      return run_on_host(hr_host_action, [=] {
        ((hr_promise_touches(reductions.result, false), reductions.begin(reductions.result)), ...);
      });
    const auto body = detail::around_work_item<Name>(
        with_constants<nd_item<Dims>, typename Reductions::reducer_type &...>(functor), reductions...);
    using kernel = detail::nd_range_kernel<std::decay_t<decltype(body)>, Dims>;
    launch<Name>(kernel{body, detail::measure(space, hr_work_groups_of(&detail::entry<kernel, Name>))});
  }

  template <class Name, class Functor>
  void launch(const Functor &functor) {
    static_assert(std::is_trivially_destructible_v<Functor> || is_device_copyable_v<Functor>,
                  "a kernel's captures are copied to the device as bytes: capture pointers, accessors and plain "
                  "values, not containers, buffers or queues");
    static_cast<void>(detail::is_listed<Functor, Name>);
    const hr_kernel *kernel = hr_kernel_by_entry(&detail::entry<Functor, Name>);
    detail::require(kernel, errc::kernel_not_supported, "the kernel was not compiled and linked by headrace icpx");
    const char *bytes = reinterpret_cast<const char *>(std::addressof(functor));
    std::vector<char> block(bytes, bytes + sizeof functor);
    set_action([this, kernel, block = std::move(block)](hr_event *const *after, size_t count) mutable {
      check_placeholders(block);
      if (constants_at_) std::memcpy(&block[constants_at_], &constants_, sizeof constants_);
      return hr_launch(kernel, block.data(), nullptr, after, count);
    });
  }

  // Needs submission_mutex.
  void check_placeholders(const std::vector<char> &captures) const {
    const auto &marked = detail::buffer_state::with_placeholders();
    for (size_t at = 0; !marked.empty() && at + sizeof(uintptr_t) <= captures.size(); at += sizeof(uintptr_t)) {
      uintptr_t word;
      std::memcpy(&word, &captures[at], sizeof word);
      const auto found = marked.find(word);
      const auto is_it = [&](const buffer_use &use) { return use.buffer.get() == found->second; };
      detail::require(found == marked.end() || std::any_of(uses_.begin(), uses_.end(), is_it), errc::kernel_argument,
                      "the kernel has a placeholder accessor that was not given to handler::require");
    }
  }

  // For the emulator, whose work-groups take turns with it. It lasts until the command is complete.
  void *local_memory(size_t bytes) {
    local_memory_.emplace_back(hr_allocate(bytes, 1, detail::buffer_memory::allocation_kind), hr_free);
    detail::require(bool(local_memory_.back()), errc::memory_allocation, "there is no room for the local memory");
    return local_memory_.back().get();
  }

  void set_action(action start) {
    detail::require(!start_, errc::invalid, "a command group holds only one kernel or copy");
    start_ = std::move(start);
  }

  void run_on_host(decltype(hr_host_task) *schedule, std::function<void()> work) {
    using closure = std::function<void()>;
    set_action([this, schedule, work = std::move(work)](hr_event *const *after, size_t count) mutable {
      std::vector<std::pair<char *, size_t>> parts;
      for (const buffer_use &use : uses_)
        parts.push_back({use.buffer->data(), use.buffer->place.second - use.buffer->place.first});
      closure whole = [parts, work = std::move(work)] {
        for (const auto &[first, bytes] : parts) hr_touch(first, bytes);
        work();
      };
      auto run = [](void *owned) { (*std::unique_ptr<closure>(static_cast<closure *>(owned)))(); };
      return schedule(run, new closure(std::move(whole)), after, count);
    });
  }

  template <class Accessor>
  static void gather(const Accessor &from, void *to) {
    char *next = static_cast<char *>(to);
    from.for_each_row([&](auto *row, size_t n) {
      next = std::copy_n(reinterpret_cast<const char *>(row), n * sizeof *row, next);
    });
  }
  template <class Accessor>
  static void scatter(const void *from, const Accessor &to, size_t bytes) {
    size_t done = 0;
    to.for_each_row([&](auto *row, size_t n) {
      const size_t part = std::min(n * sizeof *row, bytes - done);
      std::copy_n(static_cast<const char *>(from) + done, part, reinterpret_cast<char *>(row));
      done += part;
    });
  }

  // Needs submission_mutex.
  detail::command_ptr start() {
    for (const buffer_use &use : uses_) use.buffer->add_dependences(use.writes, after_);
    const std::vector<hr_event *> after = after_.handles();
    auto started = std::make_shared<detail::command>(
        start_ ? start_(after.data(), after.size()) : hr_host_action(nullptr, nullptr, after.data(), after.size()));
    started->errors = errors_;
    for (const buffer_use &use : uses_) use.buffer->record(use.writes, started);
    for (auto &memory : local_memory_) {
      detail::command_set user;
      user.add(started);
      user.then_free(memory.release());
    }
    return started;
  }

  std::shared_ptr<detail::async_errors> errors_;
  detail::command_set after_;
  std::vector<buffer_use> uses_;
  std::vector<std::unique_ptr<void, decltype(&hr_free)>> local_memory_;
  action start_;
  kernel_handler constants_;
  size_t constants_at_ = 0;  // among the kernel's arguments, if it takes them
};
}  // namespace sycl
