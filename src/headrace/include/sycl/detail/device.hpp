// Platforms, devices and contexts: SYCL 2020 section 4.6. There is one of each, and the link step decides whether
// the device is the emulator or the simulator.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "exception.hpp"
#include "headrace/runtime.h"
#include "property_list.hpp"
#include "range.hpp"

// The size of the on-chip memory behind each local_accessor.
#ifndef HEADRACE_LOCAL_ACCESSOR_BYTES
#define HEADRACE_LOCAL_ACCESSOR_BYTES 16384
#endif

namespace sycl {
class device;
class platform;

enum class backend { opencl };

enum class aspect {
  cpu,
  gpu,
  accelerator,
  custom,
  emulated,
  host_debuggable,
  fp16,
  fp64,
  atomic64,
  image,
  online_compiler,
  online_linker,
  queue_profiling,
  usm_device_allocations,
  usm_host_allocations,
  usm_atomic_host_allocations,
  usm_shared_allocations,
  usm_atomic_shared_allocations,
  usm_system_allocations,
};

namespace info {
enum class device_type { cpu, gpu, accelerator, custom, automatic, host, all };
enum class local_mem_type { none, local, global };

// Each descriptor carries its own answer.
#define HEADRACE_INFO(name, type, ...)              \
  struct name {                                     \
    using return_type = type;                       \
    static type answer() { return __VA_ARGS__; }    \
  };
namespace platform {
HEADRACE_INFO(name, std::string, "Headrace")
HEADRACE_INFO(vendor, std::string, "Headrace")
HEADRACE_INFO(version, std::string, "SYCL 2020")
HEADRACE_INFO(profile, std::string, "EMBEDDED_PROFILE")
}  // namespace platform

namespace device {
using platform::profile, platform::vendor, platform::version;
HEADRACE_INFO(name, std::string,
              hr_board_name() ? std::string("Headrace FPGA board ") + hr_board_name()
                              : hr_simulating() ? "Headrace RTL simulator" : "Headrace FPGA emulator")
HEADRACE_INFO(driver_version, std::string, version::answer())
HEADRACE_INFO(device_type, info::device_type, info::device_type::accelerator)
HEADRACE_INFO(vendor_id, uint32_t, 0)
HEADRACE_INFO(is_available, bool, true)
HEADRACE_INFO(address_bits, uint32_t, 64)
HEADRACE_INFO(max_compute_units, uint32_t, 1)
HEADRACE_INFO(max_work_item_dimensions, uint32_t, 3)
HEADRACE_INFO(max_work_group_size, size_t, 1024)  // with a barrier; without, a kernel has no limit
HEADRACE_INFO(max_num_sub_groups, uint32_t, 1024)
HEADRACE_INFO(sub_group_sizes, std::vector<size_t>, std::vector<size_t>(1, 1))
HEADRACE_INFO(local_mem_type, info::local_mem_type, info::local_mem_type::local)
HEADRACE_INFO(global_mem_cache_size, uint64_t, 0)
HEADRACE_INFO(image_support, bool, false)
HEADRACE_INFO(is_endian_little, bool, true)
HEADRACE_INFO(host_unified_memory, bool, false)
HEADRACE_INFO(global_mem_size, uint64_t, uint64_t(1) << 32)
HEADRACE_INFO(max_mem_alloc_size, uint64_t, global_mem_size::answer())
HEADRACE_INFO(global_mem_cache_line_size, uint32_t, 64)
HEADRACE_INFO(local_mem_size, uint64_t, HEADRACE_LOCAL_ACCESSOR_BYTES)
HEADRACE_INFO(mem_base_addr_align, uint32_t, 8 * 1024)
HEADRACE_INFO(profiling_timer_resolution, size_t, 1)
HEADRACE_INFO(usm_device_allocations, bool, true)
HEADRACE_INFO(usm_host_allocations, bool, true)
HEADRACE_INFO(usm_shared_allocations, bool, true)
HEADRACE_INFO(usm_system_allocations, bool, false)
template <int Dims = 3>
HEADRACE_INFO(max_work_item_sizes, range<Dims>,
              range<Dims>::generate([](int) { return max_work_group_size::answer(); }))
}  // namespace device
#undef HEADRACE_INFO
}  // namespace info

namespace detail {
template <class Selector>
using if_selector = std::enable_if_t<std::is_invocable_r_v<int, const Selector &, const device &>, int>;

// A handle to the only object of its kind.
template <class Self>
struct singleton {
  friend bool operator==(const Self &, const Self &) { return true; }
  friend bool operator!=(const Self &, const Self &) { return false; }
  backend get_backend() const noexcept { return backend::opencl; }
  bool is_host() const { return false; }
  template <class Descriptor>
  typename Descriptor::return_type get_info() const { return Descriptor::answer(); }
};
}  // namespace detail

class device : public detail::singleton<device> {
 public:
  device() = default;
  template <class Selector, detail::if_selector<Selector> = 0>
  explicit device(const Selector &selector) {
    detail::require(selector(*this) >= 0, errc::runtime, "no device of the requested type: the only one is an FPGA");
  }

  bool is_cpu() const { return false; }
  bool is_gpu() const { return false; }
  bool is_accelerator() const { return true; }
  platform get_platform() const;

  bool has(aspect wanted) const {
    switch (wanted) {
      case aspect::accelerator:
      case aspect::fp16:
      case aspect::fp64:
      case aspect::atomic64:
      case aspect::queue_profiling:
      case aspect::usm_device_allocations:
      case aspect::usm_host_allocations:
      case aspect::usm_shared_allocations: return true;
      case aspect::emulated: return !hr_simulating();
      default: return false;
    }
  }

  static std::vector<device> get_devices(info::device_type type = info::device_type::all) {
    using kind = info::device_type;
    return std::vector<device>(type == kind::all || type == kind::accelerator || type == kind::automatic);
  }
};

class platform : public detail::singleton<platform> {
 public:
  platform() = default;
  template <class Selector, detail::if_selector<Selector> = 0>
  explicit platform(const Selector &selector) : platform(device(selector).get_platform()) {}

  bool has(aspect wanted) const { return device().has(wanted); }
  std::vector<device> get_devices(info::device_type type = info::device_type::all) const {
    return device::get_devices(type);
  }
  static std::vector<platform> get_platforms() { return {platform()}; }
};

inline platform device::get_platform() const { return {}; }

class context : public detail::singleton<context> {
 public:
  context() = default;
  explicit context(async_handler handler, const property_list & = {}) : handler_(std::move(handler)) {}
  explicit context(const device &, const property_list & = {}) {}
  explicit context(const std::vector<device> &, const property_list & = {}) {}
  context(const device &, async_handler handler, const property_list & = {}) : context(std::move(handler)) {}
  context(const std::vector<device> &, async_handler handler, const property_list & = {})
      : context(std::move(handler)) {}

  platform get_platform() const { return {}; }
  std::vector<device> get_devices() const { return device::get_devices(); }

 private:
  friend class queue;
  async_handler handler_;
};

inline int default_selector_v(const device &) { return 1; }
inline int accelerator_selector_v(const device &) { return 1; }
inline int cpu_selector_v(const device &) { return -1; }
inline int gpu_selector_v(const device &) { return -1; }

inline auto aspect_selector(const std::vector<aspect> &wanted, const std::vector<aspect> &denied = {}) {
  return [=](const device &candidate) {
    const auto has = [&](aspect each) { return candidate.has(each); };
    return std::all_of(wanted.begin(), wanted.end(), has) && std::none_of(denied.begin(), denied.end(), has) ? 1 : -1;
  };
}
template <aspect... Wanted, class... More, std::enable_if_t<(std::is_same_v<More, aspect> && ...), int> = 0>
auto aspect_selector(More... more) { return aspect_selector(std::vector<aspect>{Wanted..., more...}); }

// The selectors of SYCL 1.2.1 are classes.
class device_selector {
 public:
  virtual ~device_selector() = default;
  virtual int operator()(const device &candidate) const = 0;
  device select_device() const { return device(*this); }
};

namespace detail {
template <int (&Score)(const device &)>
struct selector_class : device_selector {
  int operator()(const device &candidate) const override { return Score(candidate); }
};
}  // namespace detail

using default_selector = detail::selector_class<default_selector_v>;
using accelerator_selector = detail::selector_class<accelerator_selector_v>;
using cpu_selector = detail::selector_class<cpu_selector_v>;
using gpu_selector = detail::selector_class<gpu_selector_v>;
}  // namespace sycl
