// Unified shared memory: SYCL 2020 section 4.8.
#pragma once

#include <algorithm>
#include <cstdint>

#include "headrace/runtime.h"
#include "queue.hpp"

namespace sycl {
namespace usm {
enum class alloc { host, device, shared, unknown };
}

namespace detail {
inline void *allocate(size_t alignment, size_t count, size_t element_bytes, usm::alloc kind) {
  const bool possible = count && count <= SIZE_MAX / element_bytes && (alignment & (alignment - 1)) == 0;
  if (!possible || kind == usm::alloc::unknown) return nullptr;
  void *base = hr_allocate(count * element_bytes, std::max<size_t>(alignment, 1), int(kind));
  hr_promise_touches(base, kind == usm::alloc::device);
  return base;
}

template <class T>
T *allocate(size_t alignment, size_t count, usm::alloc kind) {
  using element = std::conditional_t<std::is_void_v<T>, char, T>;
  return static_cast<T *>(allocate(std::max(alignment, alignof(element)), count, sizeof(element), kind));
}

// A queue or a context: with one device, either says all there is to say.
struct owner {
  owner(const queue &) {}
  owner(const context &) {}
};
}  // namespace detail

// With no element type, `count` is in bytes.
#define HEADRACE_ALLOCATORS(suffix, kind, ...)                                                    \
  template <class T = void>                                                                       \
  T *malloc##suffix(size_t count, __VA_ARGS__, const property_list & = {}) {                      \
    return detail::allocate<T>(0, count, kind);                                                   \
  }                                                                                               \
  template <class T = void>                                                                       \
  T *aligned_alloc##suffix(size_t alignment, size_t count, __VA_ARGS__, const property_list & = {}) { \
    return detail::allocate<T>(alignment, count, kind);                                           \
  }
HEADRACE_ALLOCATORS(_host, usm::alloc::host, detail::owner)
HEADRACE_ALLOCATORS(_device, usm::alloc::device, const queue &)
HEADRACE_ALLOCATORS(_device, usm::alloc::device, const device &, const context &)
HEADRACE_ALLOCATORS(_shared, usm::alloc::shared, const queue &)
HEADRACE_ALLOCATORS(_shared, usm::alloc::shared, const device &, const context &)
HEADRACE_ALLOCATORS(, kind, const queue &, usm::alloc kind)
HEADRACE_ALLOCATORS(, kind, const device &, const context &, usm::alloc kind)
#undef HEADRACE_ALLOCATORS

inline void free(void *address, detail::owner) {
  detail::require(!address || hr_free(address), errc::invalid, "sycl::free was given a pointer that is not allocated");
}

inline usm::alloc get_pointer_type(const void *address, const context &) {
  hr_allocation found;
  const bool is_usm = hr_find_allocation(address, &found) && found.kind != detail::buffer_memory::allocation_kind;
  return is_usm ? usm::alloc(found.kind) : usm::alloc::unknown;
}

inline device get_pointer_device(const void *address, const context &within) {
  detail::require(get_pointer_type(address, within) != usm::alloc::unknown, errc::invalid, "not a USM pointer");
  return {};
}

template <class T, usm::alloc Kind, size_t Alignment = 0>
class usm_allocator {
  static_assert(Kind != usm::alloc::device, "containers need memory that the host can touch");

 public:
  using value_type = T;
  template <class Other>
  struct rebind {
    using other = usm_allocator<Other, Kind, Alignment>;
  };

  usm_allocator(const queue &, const property_list & = {}) {}
  usm_allocator(const context &, const device &, const property_list & = {}) {}
  template <class Other>
  usm_allocator(const usm_allocator<Other, Kind, Alignment> &) noexcept {}

  T *allocate(size_t count) {
    T *address = detail::allocate<T>(Alignment, count, Kind);
    detail::require(address || !count, errc::memory_allocation, "there is no room for the allocation");
    return address;
  }
  void deallocate(T *address, size_t) { free(address, context()); }

  friend bool operator==(const usm_allocator &, const usm_allocator &) { return true; }
  friend bool operator!=(const usm_allocator &, const usm_allocator &) { return false; }
};
}  // namespace sycl
