// Built-in functions: SYCL 2020 section 4.17. They call the C library, which the compiler replaces inside kernels.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "headrace/math.h"
#include "vec.hpp"

namespace sycl {
namespace detail {
template <class T>
inline constexpr bool is_real = std::is_floating_point_v<T> || std::is_same_v<T, half>;
template <class T>
inline constexpr bool is_number = std::is_arithmetic_v<T> || std::is_same_v<T, half>;

template <class... T>
using if_numbers = std::enable_if_t<(is_number<T> && ...), int>;
template <class... T>
using if_integers = std::enable_if_t<(std::is_integral_v<T> && ...), int>;
template <class... T>
using if_vector = std::enable_if_t<(has_lanes<T> || ...), int>;

template <class First, class... Rest>
auto first_vector(const First &first, const Rest &...rest) {
  if constexpr (has_lanes<First>) return first;
  else return first_vector(rest...);
}

template <class Function, class... Values>
auto lanewise(Function function, const Values &...values) {
  return generate<decltype(first_vector(values...))>([&](size_t i) { return function(lane(values, i)...); });
}

// The C library has nothing for half.
template <class T>
using library_type = std::conditional_t<std::is_same_v<T, half>, float, T>;

template <class T>
using twice_as_wide = std::conditional_t<sizeof(T) < 8, std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>,
                                         std::conditional_t<std::is_signed_v<T>, __int128, unsigned __int128>>;
}  // namespace detail

// Gives a function of scalars its vector form.
#define HEADRACE_LANEWISE(name)                                                 \
  template <class... Values, detail::if_vector<Values...> = 0>                  \
  auto name(const Values &...values) {                                          \
    return detail::lanewise([](auto... lane) { return name(lane...); }, values...); \
  }

// Taking the standard library's own functions keeps a call unambiguous under `using namespace` of both.
#define HEADRACE_STANDARD(name)                                                             \
  using std::name;                                                                          \
  template <class... Rest>                                                                  \
  half name(half first, Rest... rest) {                                                     \
    return half(std::name(float(first), detail::library_type<Rest>(rest)...));              \
  }                                                                                         \
  HEADRACE_LANEWISE(name)
HEADRACE_STANDARD(acos) HEADRACE_STANDARD(acosh) HEADRACE_STANDARD(asin) HEADRACE_STANDARD(asinh)
HEADRACE_STANDARD(atan) HEADRACE_STANDARD(atan2) HEADRACE_STANDARD(atanh) HEADRACE_STANDARD(cbrt)
HEADRACE_STANDARD(ceil) HEADRACE_STANDARD(copysign) HEADRACE_STANDARD(cos) HEADRACE_STANDARD(cosh)
HEADRACE_STANDARD(erf) HEADRACE_STANDARD(erfc) HEADRACE_STANDARD(exp) HEADRACE_STANDARD(exp2)
HEADRACE_STANDARD(expm1) HEADRACE_STANDARD(fabs) HEADRACE_STANDARD(fdim) HEADRACE_STANDARD(floor)
HEADRACE_STANDARD(fma) HEADRACE_STANDARD(fmax) HEADRACE_STANDARD(fmin) HEADRACE_STANDARD(fmod)
HEADRACE_STANDARD(hypot) HEADRACE_STANDARD(ldexp) HEADRACE_STANDARD(lgamma) HEADRACE_STANDARD(log)
HEADRACE_STANDARD(log10) HEADRACE_STANDARD(log1p) HEADRACE_STANDARD(log2) HEADRACE_STANDARD(logb)
HEADRACE_STANDARD(pow) HEADRACE_STANDARD(remainder) HEADRACE_STANDARD(rint) HEADRACE_STANDARD(round)
HEADRACE_STANDARD(sin) HEADRACE_STANDARD(sinh) HEADRACE_STANDARD(sqrt) HEADRACE_STANDARD(tan)
HEADRACE_STANDARD(tanh) HEADRACE_STANDARD(tgamma) HEADRACE_STANDARD(trunc)
#undef HEADRACE_STANDARD
using std::frexp, std::ilogb, std::modf, std::nextafter;
using std::isfinite, std::isinf, std::isnan, std::isnormal, std::isunordered, std::signbit;
using std::isgreater, std::isgreaterequal, std::isless, std::islessequal, std::islessgreater;

#define HEADRACE_LIBRARY(name, function)                                        \
  template <class T, class... Rest, detail::if_numbers<T, Rest...> = 0>         \
  T name(T first, Rest... rest) {                                               \
    static_assert(detail::is_real<T>, "sycl::" #name " takes floating point");  \
    if constexpr (sizeof(T) > sizeof(float)) return function(first, rest...);   \
    else return T(function##f(first, rest...));                                 \
  }                                                                             \
  HEADRACE_LANEWISE(name)
HEADRACE_LIBRARY(acospi, hr_acospi) HEADRACE_LIBRARY(asinpi, hr_asinpi) HEADRACE_LIBRARY(atanpi, hr_atanpi)
HEADRACE_LIBRARY(atan2pi, hr_atan2pi) HEADRACE_LIBRARY(cospi, hr_cospi) HEADRACE_LIBRARY(sinpi, hr_sinpi)
HEADRACE_LIBRARY(tanpi, hr_tanpi) HEADRACE_LIBRARY(pown, hr_pown) HEADRACE_LIBRARY(powr, hr_powr)
HEADRACE_LIBRARY(rootn, hr_rootn) HEADRACE_LIBRARY(rsqrt, hr_rsqrt) HEADRACE_LIBRARY(exp10, ::exp10)
#undef HEADRACE_LIBRARY

// Defines `name` for scalars of one type, and for vectors. `T` is less specialised than the parameters of std::min
// and its kind, so those win where both are visible.
#define HEADRACE_BUILTIN(name, kind, parameters, ...)                    \
  template <class T, class Second = T, detail::kind<T, Second> = 0>      \
  constexpr auto name parameters { return __VA_ARGS__; }                 \
  HEADRACE_LANEWISE(name)
HEADRACE_BUILTIN(min, if_numbers, (T x, Second y), std::common_type_t<T, Second>(y < x ? y : x))
HEADRACE_BUILTIN(max, if_numbers, (T x, Second y), std::common_type_t<T, Second>(x < y ? y : x))
HEADRACE_BUILTIN(clamp, if_numbers, (T x, Second low, Second high), T(x < low ? low : high < x ? high : x))
HEADRACE_BUILTIN(abs, if_numbers, (T x), T(x > 0 ? x : 0 - x))
HEADRACE_BUILTIN(mad, if_numbers, (T a, T b, T c), T(a * b + c))
HEADRACE_BUILTIN(mix, if_numbers, (T x, T y, T share), T(x + (y - x) * share))
HEADRACE_BUILTIN(step, if_numbers, (T edge, T x), T(x < edge ? 0 : 1))
HEADRACE_BUILTIN(smoothstep, if_numbers, (T low, T high, T x),
                 [](T t) { return T(t * t * (3 - 2 * t)); }(sycl::clamp(T((x - low) / (high - low)), T(0), T(1))))
HEADRACE_BUILTIN(sign, if_numbers, (T x), T(x > 0 ? 1 : x < 0 ? -1 : x == 0 ? x : 0))
HEADRACE_BUILTIN(degrees, if_numbers, (T x), T(x * T(180 / M_PI)))
HEADRACE_BUILTIN(radians, if_numbers, (T x), T(x * T(M_PI / 180)))
HEADRACE_BUILTIN(abs_diff, if_integers, (T x, T y), T(x > y ? x - y : y - x))
HEADRACE_BUILTIN(hadd, if_integers, (T x, T y), T((detail::twice_as_wide<T>(x) + y) >> 1))
HEADRACE_BUILTIN(rhadd, if_integers, (T x, T y), T((detail::twice_as_wide<T>(x) + y + 1) >> 1))
HEADRACE_BUILTIN(add_sat, if_integers, (T x, T y), T(__builtin_elementwise_add_sat(x, y)))
HEADRACE_BUILTIN(sub_sat, if_integers, (T x, T y), T(__builtin_elementwise_sub_sat(x, y)))
HEADRACE_BUILTIN(mul_hi, if_integers, (T x, T y), T(detail::twice_as_wide<T>(x) * y >> 8 * sizeof(T)))
HEADRACE_BUILTIN(mad_hi, if_integers, (T x, T y, T z), T(mul_hi(x, y) + z))
HEADRACE_BUILTIN(mad_sat, if_integers, (T x, T y, T z),
                 T(std::clamp<detail::twice_as_wide<T>>(detail::twice_as_wide<T>(x) * y + z,
                                                        std::numeric_limits<T>::min(), std::numeric_limits<T>::max())))
HEADRACE_BUILTIN(bitselect, if_integers, (T x, T y, T mask), T((x & ~mask) | (y & mask)))
HEADRACE_BUILTIN(mul24, if_integers, (T x, T y), T(x * y))
HEADRACE_BUILTIN(mad24, if_integers, (T x, T y, T z), T(x * y + z))
HEADRACE_BUILTIN(popcount, if_integers, (T x), T(__builtin_popcountg(std::make_unsigned_t<T>(x))))
HEADRACE_BUILTIN(clz, if_integers, (T x), T(__builtin_clzg(std::make_unsigned_t<T>(x), int(8 * sizeof(T)))))
HEADRACE_BUILTIN(ctz, if_integers, (T x), T(__builtin_ctzg(std::make_unsigned_t<T>(x), int(8 * sizeof(T)))))
HEADRACE_BUILTIN(rotate, if_integers, (T x, T by), T(__builtin_elementwise_fshl(x, x, by)))
#undef HEADRACE_BUILTIN
#undef HEADRACE_LANEWISE

template <class T, class Pointer>
T sincos(T x, Pointer cosine) { return *cosine = cos(x), sin(x); }

template <class T, detail::if_numbers<T> = 0>
T select(T otherwise, T chosen, bool condition) { return condition ? chosen : otherwise; }

template <class T, detail::if_vector<T> = 0>
auto dot(const T &a, const T &b) {
  typename T::value_type sum = a[0] * b[0];
  detail::for_each_lane(std::make_index_sequence<T::size() - 1>(), [&](size_t i) { sum += a[i + 1] * b[i + 1]; });
  return sum;
}
template <class T, detail::if_vector<T> = 0>
auto length(const T &v) { return sqrt(dot(v, v)); }
template <class T, detail::if_vector<T> = 0>
auto distance(const T &a, const T &b) { return length(a - b); }
template <class T, detail::if_vector<T> = 0>
T normalize(const T &v) { return v / length(v); }
template <class T, detail::if_vector<T> = 0>
T cross(const T &a, const T &b) {
  return detail::generate<T>([&](size_t i) {
    return i < 3 ? a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3] : 0;
  });
}

template <class To, class From>
constexpr To bit_cast(const From &value) noexcept { return __builtin_bit_cast(To, value); }

// These may be less precise than the ordinary functions, and are not.
namespace native {
using sycl::cos, sycl::exp, sycl::exp10, sycl::exp2, sycl::log, sycl::log10, sycl::log2, sycl::powr, sycl::rsqrt;
using sycl::sin, sycl::sqrt, sycl::tan;
template <class T>
T divide(T x, T y) { return x / y; }
template <class T>
T recip(T x) { return T(1) / x; }
}  // namespace native
namespace half_precision = native;
}  // namespace sycl
