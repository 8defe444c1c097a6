// Output from kernels: printf, and sycl::stream on top of it.
#pragma once

#include <cstddef>
#include <type_traits>

#include "exception.hpp"

namespace sycl {
class handler;

namespace ext::oneapi::experimental {
// `Character` may carry the constant address space.
template <class Character, class... Values>
int printf(const Character *format, Values... values) {
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wformat-security"
  return __builtin_printf((const char *)format, values...);
#pragma clang diagnostic pop
}
}  // namespace ext::oneapi::experimental

enum class stream_manipulator { endl, flush };
inline constexpr auto endl = stream_manipulator::endl, flush = stream_manipulator::flush;

class stream {
 public:
  stream(size_t /* total_bytes */, size_t /* work_item_bytes */, handler &) {}

  template <class T>
  const stream &operator<<(const T &value) const {
    if constexpr (std::is_same_v<T, stream_manipulator>) value == endl && __builtin_printf("\n");
    else if constexpr (std::is_convertible_v<T, const char *>) __builtin_printf("%s", value);
    else if constexpr (std::is_same_v<T, char>) __builtin_printf("%c", value);
    else if constexpr (std::is_floating_point_v<T>) __builtin_printf("%g", double(value));
    else if constexpr (std::is_signed_v<T>) __builtin_printf("%lld", static_cast<long long>(value));
    else if constexpr (std::is_unsigned_v<T>) __builtin_printf("%llu", static_cast<unsigned long long>(value));
    else static_assert(detail::never<T>, "sycl::stream prints strings, characters and numbers: convert this value");
    return *this;
  }
};
}  // namespace sycl
