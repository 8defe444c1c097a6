// FPGA selectors, load-store units and other controls over the hardware.
#pragma once

#include <type_traits>

#include "device.hpp"
#include "headrace/device.h"
#include "headrace/register.h"
#include "kernel.hpp"
#include "multi_ptr.hpp"
#include "properties.hpp"

namespace sycl::ext::intel {
// The link step has already chosen between the emulator and the simulator.
inline int fpga_selector_v(const device &candidate) { return accelerator_selector_v(candidate); }
inline int fpga_emulator_selector_v(const device &candidate) { return accelerator_selector_v(candidate); }
inline int fpga_simulator_selector_v(const device &candidate) { return accelerator_selector_v(candidate); }
using fpga_selector = sycl::detail::selector_class<fpga_selector_v>;
using fpga_emulator_selector = sycl::detail::selector_class<fpga_emulator_selector_v>;
using fpga_simulator_selector = sycl::detail::selector_class<fpga_simulator_selector_v>;

template <bool Enabled>
using burst_coalesce = sycl::detail::setting<sycl::detail::key::burst_coalesce, Enabled>;
template <bool Enabled>
using statically_coalesce = sycl::detail::setting<sycl::detail::key::statically_coalesce, Enabled>;
template <bool Enabled>
using prefetch = sycl::detail::setting<sycl::detail::key::prefetch, Enabled>;
template <int Bytes>
using cache = sycl::detail::setting<sycl::detail::key::cache, Bytes>;

template <class... Options>
class lsu {
  using key = sycl::detail::key;
  using options = sycl::detail::settings<Options...>;
  static constexpr int style = options::get(key::cache)            ? HR_LSU_CACHED
                               : options::get(key::prefetch)       ? HR_LSU_PREFETCHING
                               : options::get(key::burst_coalesce) ? HR_LSU_BURST_COALESCED
                                                                   : HR_LSU_PIPELINED;
  static constexpr int cache_bytes = options::get(key::cache) < 1 << 24 ? options::get(key::cache) : 1 << 24;
  static constexpr int unit =
      style + (options::get(key::statically_coalesce, true) ? 0 : HR_LSU_UNMERGED) + cache_bytes * HR_LSU_CACHE_BYTE;
  template <class Pointer>
  using element = std::remove_reference_t<decltype(*std::declval<Pointer>())>;

  template <class Pointer, class Timing>
  static element<Pointer> &through_unit(Pointer address, Timing timing) {
    sycl::detail::control_latency(timing);
    return *static_cast<element<Pointer> *>(hr_lsu(__builtin_addressof(*address), unit));
  }

 public:
  template <class Pointer, class Timing = sycl::detail::no_properties>
  static std::remove_cv_t<element<Pointer>> load(Pointer address, Timing timing = {}) {
    return through_unit(address, timing);
  }
  template <class Pointer, class Timing = sycl::detail::no_properties>
  static void store(Pointer address, const element<Pointer> &value, Timing timing = {}) {
    static_assert(style != HR_LSU_CACHED && style != HR_LSU_PREFETCHING, "only loads can be cached or prefetched");
    through_unit(address, timing) = value;
  }
};

template <class T>
HEADRACE_ATTRIBUTE("fpga_reg") T fpga_reg(T value) { return headrace::through_register(value); }

template <int Depth = 1, class Body>
HEADRACE_ATTRIBUTE("fpga_loop_fuse", Depth) void fpga_loop_fuse(Body body) { body(); }
template <int Depth = 1, class Body>
HEADRACE_ATTRIBUTE("fpga_loop_fuse_independent", Depth) void fpga_loop_fuse_independent(Body body) { body(); }

enum class Preference { DSP, Softlogic, Compiler_default };
enum class Propagate { On, Off };

// The compiler finds these names among the callers of an operation.
namespace dsp_scope {
template <class Body> void in_dsp_blocks(Body &body) { body(); }
template <class Body> void in_dsp_blocks_here(Body &body) { body(); }
template <class Body> void in_soft_logic(Body &body) { body(); }
template <class Body> void in_soft_logic_here(Body &body) { body(); }
template <class Body> void in_either(Body &body) { body(); }
template <class Body> void in_either_here(Body &body) { body(); }
}  // namespace dsp_scope

template <Preference Where = Preference::DSP, Propagate IntoCalls = Propagate::On, class Body>
HEADRACE_ATTRIBUTE("math_dsp_control") void math_dsp_control(Body body) {
  using namespace dsp_scope;
  constexpr bool deep = IntoCalls == Propagate::On;
  if constexpr (Where == Preference::DSP) deep ? in_dsp_blocks(body) : in_dsp_blocks_here(body);
  else if constexpr (Where == Preference::Softlogic) deep ? in_soft_logic(body) : in_soft_logic_here(body);
  else deep ? in_either(body) : in_either_here(body);
}

namespace experimental {
using intel::burst_coalesce, intel::cache, intel::lsu, intel::prefetch, intel::statically_coalesce;
}
}  // namespace sycl::ext::intel
