// Buffers: SYCL 2020 section 4.7.2.
#pragma once

#include <algorithm>
#include <cstring>
#include <iterator>
#include <memory>
#include <vector>

#include "buffer_state.hpp"
#include "property_list.hpp"
#include "range.hpp"

namespace sycl {
class handler;

enum class access_mode { read, write, read_write, discard_write, discard_read_write, atomic };
enum class target { device, host_task, constant_buffer, local, host_buffer, global_buffer = device };

namespace access {
using mode = access_mode;
using sycl::target;
enum class placeholder { false_t, true_t };
}  // namespace access

template <class T>
using buffer_allocator = std::allocator<T>;

namespace detail {
// What accessors need of a buffer.
struct buffer_internals {
  template <class Buffer>
  static const std::shared_ptr<buffer_state> &state(const Buffer &of) { return of.state_; }
};

template <class Container>
using container_element = std::remove_pointer_t<decltype(std::data(std::declval<Container &>()))>;
}  // namespace detail

template <class T, int Dims = 1, class Allocator = buffer_allocator<std::remove_const_t<T>>>
class buffer {
  using element = std::remove_const_t<T>;
  using site = detail::call_site;
  template <class Host>
  using if_host_data = std::enable_if_t<std::is_same_v<std::remove_const_t<Host>, element>, int>;

 public:
  using value_type = T;
  using reference = T &;
  using const_reference = const T &;
  using allocator_type = Allocator;

  buffer(const range<Dims> &extent, const property_list &properties = {}, site where = site())
      : buffer(static_cast<const element *>(nullptr), extent, properties, where) {}

  buffer(const element *host, const range<Dims> &extent, const property_list &properties = {}, site where = site())
      : buffer(host, std::is_const_v<T>, extent, properties, where) {}

  template <class Host, if_host_data<Host> = 0, std::enable_if_t<!std::is_const_v<Host>, int> = 0>
  buffer(Host *host, const range<Dims> &extent, const property_list &properties = {}, site where = site())
      : buffer(host, true, extent, properties, where) {
    state_->memory->host = reinterpret_cast<char *>(host);
    set_final_data(host);
  }

  template <class Host, if_host_data<std::remove_extent_t<Host>> = 0>
  buffer(const std::shared_ptr<Host> &host, const range<Dims> &extent, const property_list &properties = {},
         site where = site())
      : buffer(host.get(), extent, properties, where) {
    state_->memory->shared_host_data = host;
  }
  template <class Host, class Deleter>
  buffer(std::unique_ptr<Host, Deleter> &&host, const range<Dims> &extent, const property_list &properties = {},
         site where = site())
      : buffer(std::shared_ptr<Host>(std::move(host)), extent, properties, where) {}

  // The device's copy never comes from an allocator.
  buffer(const range<Dims> &extent, Allocator, const property_list &properties = {}, site where = site())
      : buffer(extent, properties, where) {}
  template <class Source>
  buffer(Source &&host, const range<Dims> &extent, Allocator, const property_list &properties = {}, site where = site())
      : buffer(std::forward<Source>(host), extent, properties, where) {}

  template <class Container, if_host_data<detail::container_element<Container>> = 0>
  buffer(Container &host, const property_list &properties = {}, site where = site())
      : buffer(std::data(host), range<1>(std::size(host)), properties, where) {}

  template <class Iterator, class = typename std::iterator_traits<Iterator>::iterator_category>
  buffer(Iterator first, Iterator last, const property_list &properties = {}, site where = site())
      : buffer(std::vector<element>(first, last), properties, where, 0) {}

  // A sub-buffer.
  buffer(buffer &parent, const id<Dims> &base, const range<Dims> &extent, site where = site())
      : extent_(extent), properties_(parent.properties_) {
    const size_t start = detail::linear_index(base, parent.extent_);
    const id<Dims> last = base + id<Dims>(extent) - 1;
    detail::require(!parent.is_sub_buffer() && (last >= id<Dims>(parent.extent_)) == id<Dims>(), errc::invalid,
                    "a sub-buffer must lie within a buffer that is not itself a sub-buffer");
    detail::require(detail::linear_index(last, parent.extent_) - start + 1 == size(), errc::invalid,
                    "a sub-buffer must be contiguous");
    const detail::byte_range part(start * sizeof(T), (start + size()) * sizeof(T));
    state_ = std::make_shared<detail::buffer_state>(parent.state_, part, where);
  }

  range<Dims> get_range() const { return extent_; }
  size_t size() const noexcept { return extent_.size(); }
  size_t byte_size() const noexcept { return size() * sizeof(T); }
  size_t get_count() const { return size(); }
  size_t get_size() const { return byte_size(); }
  bool is_sub_buffer() const { return bool(state_->parent); }
  Allocator get_allocator() const { return {}; }
  template <class Property>
  bool has_property() const noexcept { return properties_.has_property<Property>(); }
  template <class Property>
  Property get_property() const { return properties_.get_property<Property>(); }

  // Defined with the accessors.
  template <access_mode Mode = access_mode::read_write, target Target = target::device, class... Window>
  auto get_access(handler &group, Window... window);
  template <access_mode Mode, class... Window, std::enable_if_t<(!std::is_same_v<Window, handler> && ...), int> = 0>
  auto get_access(const Window &...window);
  template <class... Options>
  auto get_host_access(Options... options);

  void set_final_data(std::nullptr_t = nullptr) { state_->final_data = nullptr; }
  template <class Host>
  void set_final_data(std::weak_ptr<Host> destination) {
    state_->final_data = [destination, count = size()](const void *data) {
      if (auto alive = destination.lock()) std::copy_n(static_cast<const T *>(data), count, alive.get());
    };
  }
  template <class Host>
  void set_final_data(const std::shared_ptr<Host> &destination) { set_final_data(std::weak_ptr<Host>(destination)); }
  template <class Iterator>
  void set_final_data(Iterator destination) {
    state_->final_data = [destination, count = size()](const void *data) {
      if constexpr (!std::is_same_v<Iterator, element *>) std::copy_n(static_cast<const T *>(data), count, destination);
      else if (destination) std::memmove(static_cast<void *>(destination), data, count * sizeof(T));
    };
  }
  void set_write_back(bool enabled = true) { state_->write_back_enabled = enabled; }

  template <class Other, int OtherDims = Dims>
  buffer<Other, OtherDims> reinterpret(range<OtherDims> extent) const {
    detail::require(extent.size() * sizeof(Other) == byte_size(), errc::invalid,
                    "a reinterpreted buffer must have the same size in bytes");
    return {state_, extent, properties_, 0};
  }
  template <class Other, int OtherDims = Dims>
  buffer<Other, OtherDims> reinterpret() const {
    if constexpr (OtherDims == 1) return reinterpret<Other, 1>(byte_size() / sizeof(Other));
    else return reinterpret<Other, OtherDims>(extent_);
  }

  friend bool operator==(const buffer &a, const buffer &b) {
    return a.state_ == b.state_ && a.extent_ == b.extent_;
  }
  friend bool operator!=(const buffer &a, const buffer &b) { return !(a == b); }

 private:
  template <class, int, class>
  friend class buffer;
  friend struct detail::buffer_internals;

  buffer(const void *host, bool may_share, range<Dims> extent, const property_list &properties, site where)
      : extent_(extent), properties_(properties) {
    const bool in_place = host && may_share && has_property<property::buffer::use_host_ptr>();
    state_ = std::make_shared<detail::buffer_state>(byte_size(), host, in_place, where);
    if (has_property<property::buffer::mem_channel>())
      hr_prefer_bank(state_->data(), properties.get_property<property::buffer::mem_channel>().get_channel());
  }

  // An input iterator can be read only once, so its elements are collected before they are counted.
  buffer(const std::vector<element> &values, const property_list &properties, site where, int)
      : buffer(range<1>(values.size()), properties, where) {
    std::uninitialized_copy(values.begin(), values.end(), reinterpret_cast<element *>(state_->data()));
  }

  buffer(std::shared_ptr<detail::buffer_state> state, range<Dims> extent, const property_list &properties, int)
      : state_(std::move(state)), extent_(extent), properties_(properties) {}

  std::shared_ptr<detail::buffer_state> state_;
  range<Dims> extent_;
  property_list properties_;
};

template <class T, int Dims>
buffer(const T *, const range<Dims> &, const property_list & = {}) -> buffer<T, Dims>;
template <class T>
buffer(const T *, size_t, const property_list & = {}) -> buffer<T, 1>;
template <class Container>
buffer(Container &, const property_list & = {})
    -> buffer<std::remove_const_t<detail::container_element<Container>>, 1>;
template <class Iterator>
buffer(Iterator, Iterator, const property_list & = {})
    -> buffer<typename std::iterator_traits<Iterator>::value_type, 1>;
}  // namespace sycl
