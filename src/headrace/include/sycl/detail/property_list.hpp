// Properties that are known at run time: SYCL 2020 section 4.5.4.
#pragma once

#include <cstdint>
#include <type_traits>

#include "exception.hpp"
#include "headrace/runtime.h"

namespace sycl {
namespace detail {
enum class property_key {
  enable_profiling,
  in_order,
  no_init,
  use_host_ptr,
  mem_channel,
  buffer_location,
  initialize_to_identity,
  count,
};

struct runtime_property {};

template <property_key Key>
struct keyed_property : runtime_property {
  static constexpr property_key key = Key;
  uint64_t value = 0;
};
}  // namespace detail

namespace property {
namespace queue {
struct enable_profiling : detail::keyed_property<detail::property_key::enable_profiling> {};
struct in_order : detail::keyed_property<detail::property_key::in_order> {};
}  // namespace queue

namespace buffer {
struct use_host_ptr : detail::keyed_property<detail::property_key::use_host_ptr> {};

// It counts only on a board whose banks are not interleaved.
struct mem_channel : detail::keyed_property<detail::property_key::mem_channel> {
  mem_channel(uint32_t channel = 0) { value = channel; }
  uint32_t get_channel() const { return static_cast<uint32_t>(value); }
};
}  // namespace buffer

namespace reduction {
struct initialize_to_identity : detail::keyed_property<detail::property_key::initialize_to_identity> {};
}

struct no_init : detail::keyed_property<detail::property_key::no_init> {};
}  // namespace property

inline constexpr property::no_init no_init, noinit;

template <class T>
struct is_property : std::is_base_of<detail::runtime_property, T> {};
template <class T>
inline constexpr bool is_property_v = is_property<T>::value;

class property_list {
 public:
  template <class... Properties, std::enable_if_t<(is_property_v<Properties> && ...), int> = 0>
  property_list(Properties... properties) {
    ((slots_[int(Properties::key)] = {true, properties.value}), ...);
  }

  template <class Property>
  bool has_property() const noexcept { return slots_[int(Property::key)].present; }

  template <class Property>
  Property get_property() const {
    detail::require(has_property<Property>(), errc::invalid, "the object does not have this property");
    Property property;
    property.value = slots_[int(Property::key)].value;
    return property;
  }

 private:
  struct {
    bool present;
    uint64_t value;
  } slots_[int(detail::property_key::count)] = {};
};
}  // namespace sycl
