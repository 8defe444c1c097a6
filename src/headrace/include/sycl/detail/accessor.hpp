// Accessors: SYCL 2020 section 4.7.6.
#pragma once

#include <cstdint>
#include <memory>

#include "buffer.hpp"
#include "device.hpp"
#include "handler.hpp"
#include "multi_ptr.hpp"
#include "properties.hpp"
#include "window.hpp"

namespace sycl {
template <access_mode Mode, target Target = target::device>
struct mode_tag_t {};
inline constexpr mode_tag_t<access_mode::read> read_only;
inline constexpr mode_tag_t<access_mode::write> write_only;
inline constexpr mode_tag_t<access_mode::read_write> read_write;
inline constexpr mode_tag_t<access_mode::read, target::host_task> read_only_host_task;
inline constexpr mode_tag_t<access_mode::write, target::host_task> write_only_host_task;
inline constexpr mode_tag_t<access_mode::read_write, target::host_task> read_write_host_task;

namespace ext::oneapi {
inline constexpr sycl::detail::setting<sycl::detail::key::no_alias> no_alias;
inline constexpr sycl::detail::setting<sycl::detail::key::no_offset> no_offset;

template <class... Properties>
struct accessor_property_list {
  constexpr accessor_property_list() = default;
  template <class First, class... Rest>
  constexpr accessor_property_list(First, Rest...) {}
};
template <class... Properties>
accessor_property_list(Properties...) -> accessor_property_list<Properties...>;
}  // namespace ext::oneapi

namespace detail {
template <class T>
inline constexpr access_mode default_mode = std::is_const_v<T> ? access_mode::read : access_mode::read_write;

// What the types of a constructor's arguments say about the accessor's own.
template <class T, class... Options>
struct deduced {
  static constexpr access_mode mode = default_mode<T>;
  static constexpr target place = target::device;
  using properties = ext::oneapi::accessor_property_list<>;
};
template <class T, class Other, class... Rest>
struct deduced<T, Other, Rest...> : deduced<T, Rest...> {};
template <class T, access_mode Mode, target Target, class... Rest>
struct deduced<T, mode_tag_t<Mode, Target>, Rest...> : deduced<T, Rest...> {
  static constexpr access_mode mode = Mode;
  static constexpr target place = Target;
};
template <class T, class... Properties>
struct deduced<T, ext::oneapi::accessor_property_list<Properties...>> : deduced<T> {
  using properties = ext::oneapi::accessor_property_list<Properties...>;
};

template <class List>
inline constexpr bool promises_no_alias = false;
template <class... Properties>
inline constexpr bool promises_no_alias<ext::oneapi::accessor_property_list<Properties...>> =
    (std::is_same_v<Properties, setting<key::no_alias>> || ...);

template <int Dims>
inline constexpr int buffer_dimensions = Dims ? Dims : 1;

// An accessor converts to one of the same elements that only reads.
template <class T, access_mode Mode, class Source, access_mode SourceMode>
using if_read_only_form = std::enable_if_t<Mode == access_mode::read && std::is_same_v<const T, const Source> &&
                                               (SourceMode == Mode || SourceMode == access_mode::read_write),
                                           int>;

// Holds back the commands that conflict with a host accessor for as long as it lives.
class host_lease {
 public:
  host_lease(std::shared_ptr<buffer_state> buffer, bool writes)
      : buffer_(std::move(buffer)), held_(std::make_shared<command>(hr_user_event())) {
    command_set after;
    bool stale;
    {
      std::lock_guard lock(submission_mutex);
      buffer_->add_dependences(writes, after);
      stale = buffer_->lend(writes, held_);
    }
    after.wait_quietly(buffer_->site);
    buffer_->touch();
    if (hr_device_fault()) hr_event_complete(held_->handle), require_device();
    // As oneAPI does: programs make an accessor and then read their own array.
    if (stale) buffer_->memory->update_host(buffer_->place);
  }
  host_lease(const host_lease &) = delete;
  ~host_lease() { hr_event_complete(held_->handle); }

 private:
  std::shared_ptr<buffer_state> buffer_;
  command_ptr held_;
};
}  // namespace detail

template <class T, int Dims = 1, access_mode Mode = detail::default_mode<T>, target Target = target::device,
          access::placeholder = access::placeholder::false_t, class Properties = ext::oneapi::accessor_property_list<>>
class accessor : public detail::window<T, Dims, Mode, detail::promises_no_alias<Properties>> {
  using window = detail::window<T, Dims, Mode, detail::promises_no_alias<Properties>>;

 public:
  static constexpr bool is_accessor = true;
  template <access::decorated Decorated>
  using accessor_ptr = global_ptr<typename window::value_type, Decorated>;

  using window::operator=;
  accessor() = default;

  // A placeholder, which a handler must require.
  template <class Element, class Allocator, class... Options>
  accessor(buffer<Element, detail::buffer_dimensions<Dims>, Allocator> &source, const Options &...options)
      : window(source, options...), state_(state_of(source)->placeholder_mark()) {
    std::lock_guard lock(detail::submission_mutex);
    detail::buffer_state::with_placeholders()[state_] = state();
  }
  template <class Element, class Allocator, class... Options>
  accessor(buffer<Element, detail::buffer_dimensions<Dims>, Allocator> &source, handler &group,
           const Options &...options)
      : window(source, options...), state_(reinterpret_cast<uintptr_t>(state_of(source))) {
    group.require(*this);
  }
  template <class Source, access_mode SourceMode, access::placeholder Placeholder,
            detail::if_read_only_form<T, Mode, Source, SourceMode> = 0>
  accessor(const accessor<Source, Dims, SourceMode, Target, Placeholder, Properties> &other)
      : window(static_cast<const typename std::decay_t<decltype(other)>::window &>(other)), state_(other.state_) {}

  bool is_placeholder() const { return state_ & 1; }
  void swap(accessor &other) { std::swap(*this, other); }
  template <access::decorated Decorated>
  accessor_ptr<Decorated> get_multi_ptr() const noexcept { return this->buffer_start(); }
  accessor_ptr<access::decorated::legacy> get_pointer() const noexcept { return this->buffer_start(); }

 private:
  friend class handler;
  template <class, int, access_mode, target, access::placeholder, class>
  friend class accessor;

  template <class Buffer>
  static detail::buffer_state *state_of(const Buffer &source) {
    static_assert(std::is_same_v<const typename Buffer::value_type, const T>,
                  "the accessor and its buffer have different element types");
    return detail::buffer_internals::state(source).get();
  }
  detail::buffer_state *state() const { return reinterpret_cast<detail::buffer_state *>(state_ - is_placeholder()); }

  uintptr_t state_ = 0;  // not a pointer, which a kernel would take for one into global memory
};

template <class T, int Dims = 1, access_mode Mode = detail::default_mode<T>>
class host_accessor : public detail::window<T, Dims, Mode> {
 public:
  using detail::window<T, Dims, Mode>::operator=;
  host_accessor() = default;
  template <class Element, class Allocator, class... Options>
  host_accessor(buffer<Element, detail::buffer_dimensions<Dims>, Allocator> &source, const Options &...options)
      : detail::window<T, Dims, Mode>(source, options...),
        lease_(std::make_shared<detail::host_lease>(detail::buffer_internals::state(source), this->writes)) {
    static_assert(std::is_same_v<const Element, const T>, "the accessor and its buffer have different element types");
  }
  template <class Source, access_mode SourceMode, detail::if_read_only_form<T, Mode, Source, SourceMode> = 0>
  host_accessor(const host_accessor<Source, Dims, SourceMode> &other)
      : detail::window<T, Dims, Mode>(static_cast<const detail::window<Source, Dims, SourceMode> &>(other)),
        lease_(other.lease_) {}

  auto *get_pointer() const noexcept { return this->buffer_start(); }
  void swap(host_accessor &other) { std::swap(*this, other); }

 private:
  template <class, int, access_mode>
  friend class host_accessor;

  std::shared_ptr<detail::host_lease> lease_;
};

template <class T, int Dims, access_mode Mode, access::placeholder Placeholder, class Properties>
class accessor<T, Dims, Mode, target::host_buffer, Placeholder, Properties> : public host_accessor<T, Dims, Mode> {
 public:
  using host_accessor<T, Dims, Mode>::host_accessor;
  using host_accessor<T, Dims, Mode>::operator=;
};

// In hardware, each is a memory of its own, whose size is fixed before the host says how much it needs.
template <class T, int Dims = 1>
class local_accessor : public detail::window<T, Dims, access_mode::read_write, false, HEADRACE_LOCAL_ACCESSOR_BYTES> {
  using window = detail::window<T, Dims, access_mode::read_write, false, HEADRACE_LOCAL_ACCESSOR_BYTES>;
  using extent_type = range<detail::buffer_dimensions<Dims>>;

 public:
  template <access::decorated Decorated>
  using accessor_ptr = local_ptr<T, Decorated>;

  using window::operator=;
  local_accessor() = default;
  local_accessor(extent_type extent, handler &group, const property_list & = {})
      : window(group.local_memory(checked_bytes(extent)), extent) {}
  template <int D = Dims, std::enable_if_t<D == 0, int> = 0>
  local_accessor(handler &group, const property_list & = {}) : local_accessor(1, group) {}

  template <access::decorated Decorated>
  accessor_ptr<Decorated> get_multi_ptr() const noexcept { return this->buffer_start(); }
  local_ptr<T> get_pointer() const noexcept { return this->buffer_start(); }

 private:
  static size_t checked_bytes(extent_type extent) {
    detail::require(extent.size() <= HEADRACE_LOCAL_ACCESSOR_BYTES / sizeof(T), errc::memory_allocation,
                    "the local_accessor is larger than its hardware: compile with -DHEADRACE_LOCAL_ACCESSOR_BYTES=N");
    return extent.size() * sizeof(T);
  }
};

template <class T, int Dims, access_mode Mode, access::placeholder Placeholder, class Properties>
class accessor<T, Dims, Mode, target::local, Placeholder, Properties> : public local_accessor<T, Dims> {
 public:
  using local_accessor<T, Dims>::local_accessor;
  using local_accessor<T, Dims>::operator=;
};

template <class T, int Dims, class Allocator, class... Options>
accessor(buffer<T, Dims, Allocator> &, const Options &...)
    -> accessor<T, Dims, detail::deduced<T, Options...>::mode, detail::deduced<T, Options...>::place,
                access::placeholder::false_t, typename detail::deduced<T, Options...>::properties>;
template <class T, int Dims, class Allocator, class... Options>
host_accessor(buffer<T, Dims, Allocator> &, const Options &...)
    -> host_accessor<T, Dims, detail::deduced<T, Options...>::mode>;

template <class T, int Dims, class Allocator>
template <access_mode Mode, target Target, class... Window>
auto buffer<T, Dims, Allocator>::get_access(handler &group, Window... window) {
  return accessor<T, Dims, Mode, Target>(*this, group, window...);
}

template <class T, int Dims, class Allocator>
template <access_mode Mode, class... Window, std::enable_if_t<(!std::is_same_v<Window, handler> && ...), int>>
auto buffer<T, Dims, Allocator>::get_access(const Window &...window) {
  return accessor<T, Dims, Mode, target::host_buffer>(*this, window...);
}

template <class T, int Dims, class Allocator>
template <class... Options>
auto buffer<T, Dims, Allocator>::get_host_access(Options... options) {
  return host_accessor(*this, options...);
}
}  // namespace sycl
