// Accessors: SYCL 2020 section 4.7.6.
#pragma once

#include <cstdint>
#include <memory>

#include "buffer.hpp"
#include "device.hpp"
#include "handler.hpp"
#include "multi_ptr.hpp"
#include "properties.hpp"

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

// What is left of a three-dimensional subscript after its first index.
template <class T>
struct plane {
  T *first;
  size_t width;
  T *operator[](size_t row) const { return first + row * width; }
};

// A window on a buffer. In a kernel, this is all that an accessor is.
template <class T, int Dims, access_mode Mode, bool Restrict = false, size_t LocalBytes = 0>
class window {
 public:
  static constexpr bool writes = Mode != access_mode::read;
  using value_type = std::conditional_t<writes, T, const T>;
  using reference = value_type &;
  using const_reference = const T &;
  using iterator = value_type *;
  using size_type = size_t;

  window() = default;

  range<Dims> get_range() const { return range_; }
  id<Dims> get_offset() const { return offset_; }
  size_t size() const noexcept { return range_.size(); }
  size_t byte_size() const noexcept { return size() * sizeof(T); }
  size_t get_count() const { return size(); }
  size_t get_size() const { return byte_size(); }
  bool empty() const noexcept { return size() == 0; }

  reference operator[](id<Dims> index) const { return first_[linear_index(index, buffer_range_)]; }
  template <class Index, std::enable_if_t<std::is_convertible_v<Index, size_t>, int> = 0>
  decltype(auto) operator[](const Index &index) const {
    const size_t position = index;
    if constexpr (Dims == 1) return first_[position];
    else if constexpr (Dims == 2) return first_ + position * buffer_range_[1];
    else return plane<value_type>{&(*this)[id<3>(position, 0, 0)], buffer_range_[2]};
  }

  // Like the pointers of a multi_ptr, these suit only windows that are contiguous.
  iterator begin() const { return first_; }
  iterator end() const { return first_ + size(); }

  template <class Visit>
  void for_each_row(Visit visit) const {
    range<Dims> rows = range_;
    rows[Dims - 1] = 1;
    for_each_item(rows, [&](id<Dims> start) { visit(&(*this)[start], range_[Dims - 1]); });
  }

 protected:
  template <class Buffer, class... Options>
  explicit window(Buffer &source, const Options &...options)
      : range_(source.get_range()), buffer_range_(source.get_range()) {
    [[maybe_unused]] bool has_range = false;
    (apply(options, has_range), ...);
    require((offset_ + id<Dims>(range_) > id<Dims>(buffer_range_)) == id<Dims>(), errc::invalid,
            "the accessor reaches outside its buffer");
    first_ = static_cast<value_type *>(buffer_internals::data(source)) + linear_index(offset_, buffer_range_);
  }

  window(void *memory, range<Dims> extent) : range_(extent), buffer_range_(extent) {
    first_ = static_cast<value_type *>(memory);  // the compiler sees a member's attributes only where it is used
  }

  value_type *buffer_start() const { return first_ - linear_index(offset_, buffer_range_); }

 private:
  // A range comes first, then an offset; either may be written as a number.
  template <class Option>
  void apply(const Option &option, bool &has_range) {
    if constexpr (std::is_same_v<Option, id<Dims>>) {
      offset_ = option;
    } else if constexpr (std::is_convertible_v<Option, range<Dims>>) {
      if (std::exchange(has_range, true)) offset_ = range<Dims>(option);
      else range_ = option;
    }
  }

  HEADRACE_ATTRIBUTE("restrict", Restrict) HEADRACE_ATTRIBUTE("local_mem_size", LocalBytes) value_type *first_ = nullptr;
  range<Dims> range_, buffer_range_;
  id<Dims> offset_;
};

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
      buffer_->record(writes, held_);
      stale = std::exchange(buffer_->host_is_stale, false);
    }
    after.wait(buffer_->site);
    if (stale) buffer_->update_host();  // as oneAPI does: programs make an accessor and then read their own array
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

  accessor() = default;

  // A placeholder, until a handler requires it.
  template <class Element, class Allocator, class... Options>
  accessor(buffer<Element, Dims, Allocator> &source, const Options &...options)
      : window(source, options...), state_(reinterpret_cast<uintptr_t>(detail::buffer_internals::state(source).get())) {
    static_assert(std::is_same_v<const Element, const T>, "the accessor and its buffer have different element types");
  }
  template <class Element, class Allocator, class... Options>
  accessor(buffer<Element, Dims, Allocator> &source, handler &group, const Options &...options)
      : accessor(source, options...) {
    group.require(*this);
  }

  template <access::decorated Decorated>
  accessor_ptr<Decorated> get_multi_ptr() const noexcept { return this->buffer_start(); }
  accessor_ptr<access::decorated::legacy> get_pointer() const noexcept { return this->buffer_start(); }

 private:
  friend class handler;
  detail::buffer_state *state() const { return reinterpret_cast<detail::buffer_state *>(state_); }

  uintptr_t state_ = 0;  // not a pointer, which a kernel would take for one into global memory
};

template <class T, int Dims = 1, access_mode Mode = detail::default_mode<T>>
class host_accessor : public detail::window<T, Dims, Mode> {
 public:
  host_accessor() = default;
  template <class Element, class Allocator, class... Options>
  host_accessor(buffer<Element, Dims, Allocator> &source, const Options &...options)
      : detail::window<T, Dims, Mode>(source, options...),
        lease_(std::make_shared<detail::host_lease>(detail::buffer_internals::state(source), this->writes)) {}

  auto *get_pointer() const noexcept { return this->buffer_start(); }

 private:
  std::shared_ptr<detail::host_lease> lease_;
};

template <class T, int Dims, access_mode Mode, access::placeholder Placeholder, class Properties>
class accessor<T, Dims, Mode, target::host_buffer, Placeholder, Properties> : public host_accessor<T, Dims, Mode> {
  using host_accessor<T, Dims, Mode>::host_accessor;
};

// In hardware, each is a memory of its own, whose size is fixed before the host says how much it needs.
template <class T, int Dims = 1>
class local_accessor : public detail::window<T, Dims, access_mode::read_write, false, HEADRACE_LOCAL_ACCESSOR_BYTES> {
 public:
  template <access::decorated Decorated>
  using accessor_ptr = local_ptr<T, Decorated>;

  local_accessor(range<Dims> extent, handler &group, const property_list & = {})
      : local_accessor::window(group.local_memory(checked_bytes(extent)), extent) {}

  template <access::decorated Decorated>
  accessor_ptr<Decorated> get_multi_ptr() const noexcept { return this->begin(); }
  local_ptr<T> get_pointer() const noexcept { return this->begin(); }

 private:
  static size_t checked_bytes(range<Dims> extent) {
    detail::require(extent.size() <= HEADRACE_LOCAL_ACCESSOR_BYTES / sizeof(T), errc::memory_allocation,
                    "the local_accessor is larger than its hardware: compile with -DHEADRACE_LOCAL_ACCESSOR_BYTES=N");
    return extent.size() * sizeof(T);
  }
};

template <class T, int Dims, access_mode Mode, access::placeholder Placeholder, class Properties>
class accessor<T, Dims, Mode, target::local, Placeholder, Properties> : public local_accessor<T, Dims> {
  using local_accessor<T, Dims>::local_accessor;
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
