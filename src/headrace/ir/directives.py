"""The one table of the directives of Intel's compilers: their spellings, places, values, and what we do with each.

`Attributes.numbanks` is a row, and `memory.attributes.numbanks` is the value that the source gave it. The table in
docs/hardware.md is generated from this one, and `plan/verdicts.py` judges every use against the finished plan.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from headrace.diagnostics import CompileError, Location
from headrace.ir.directive_kinds import (
    Count,
    Counts,
    Directive,
    Flag,
    Kind,
    Merge,
    OptionalCount,
    Place,
    RamKind,
    Sizes,
    Text,
    Values,
)

_LOOP, _KERNEL, _VARIABLE = (Place.LOOP,), (Place.KERNEL,), (Place.VARIABLE,)
_ARGUMENT, _OPERATION = (Place.ARGUMENT,), (Place.OPERATION,)
_PROCESS = (Place.KERNEL, Place.TASK)
_FUNCTION = (*_PROCESS, Place.FUNCTION)


def _pragma(name: str) -> tuple[str, ...]:
    return f"#pragma {name}", f"intel::{name}"


def _attribute(name: str) -> tuple[str, ...]:
    return f"hls_{name}", name, f"intel::{name}"


@dataclass(frozen=True)
class Attributes:
    """What the source asks of one thing. Where it says the same thing twice, the last value counts."""

    stated: tuple[Directive, ...] = ()

    # Loops, and the calls of a kernel or task
    ii = Count(
        _LOOP + _PROCESS,
        *("#pragma ii", "hls_component_ii", "intel::initiation_interval", "intel::ii", "experimental::pipelined"),
        does="Iterations or calls start this many cycles apart",
    )
    disable_loop_pipelining = Flag(
        _LOOP + _PROCESS,
        *(*_pragma("disable_loop_pipelining"), "hls_disable_component_pipelining"),
        does="One iteration or call at a time",
    )
    enable_loop_pipelining = Flag(_LOOP + _PROCESS, *_pragma("enable_loop_pipelining"), does="The default")
    max_concurrency = Count(
        _LOOP + _PROCESS,
        *(*_pragma("max_concurrency"), "hls_max_concurrency"),
        does="At most this many iterations or calls in flight",
    )
    unroll = OptionalCount(
        _LOOP,
        "#pragma unroll",
        "clang::loop_unroll",
        does="Fully, or by a factor unless pointers that may overlap make that slower",
    )
    ivdep = OptionalCount(
        _LOOP, *_pragma("ivdep"), does="No guard between iterations, for one array or all, up to `safelen` or any"
    )
    loop_coalesce = OptionalCount(_LOOP, *_pragma("loop_coalesce"), does="The nest becomes one loop")
    max_interleaving = Count(
        _LOOP, *_pragma("max_interleaving"), does="At most this many runs of the loop share its pipeline"
    )
    speculated_iterations = Count(
        _LOOP, *_pragma("speculated_iterations"), does="0 forbids speculation; another count is declined"
    )
    nofusion = Flag(_LOOP, *_pragma("nofusion"), does="The loop is not fused with a neighbour")
    loop_fuse = OptionalCount(
        (*_FUNCTION, Place.BLOCK),
        *(*_pragma("loop_fuse"), "intel::loop_fuse_independent"),
        *("intel::fpga_loop_fuse", "intel::fpga_loop_fuse_independent"),
        does="Neighbouring loops in it become one, where they are provably independent",
    )
    max_reinvocation_delay = Count(
        _LOOP, *_pragma("max_reinvocation_delay"), declined="a nest is merged whenever that is faster"
    )
    loop_count = Counts(
        _LOOP,
        *(*_pragma("loop_count"), "intel::loop_count_min", "intel::loop_count_max", "intel::loop_count_avg"),
        declined="trip counts come from the loop itself",
    )

    # Kernels
    scheduler_target_fmax_mhz = Count(
        _PROCESS, *_attribute("scheduler_target_fmax_mhz"), does="The clock that it, and its tasks, are scheduled for"
    )
    use_stall_enable_clusters = Flag(
        _FUNCTION,
        *_attribute("use_stall_enable_clusters"),
        declined="each segment of a pipeline already stalls on one enable",
    )
    kernel_args_restrict = Flag(_KERNEL, "intel::kernel_args_restrict", does="No two pointer arguments overlap")
    autorun = Flag(_KERNEL, "autorun", does="Runs from reset, with no launch")
    max_global_work_dim = Count(
        _KERNEL, "max_global_work_dim", "intel::max_global_work_dim", does="0 makes the kernel a single work-item"
    )
    task = Flag(_FUNCTION, "task", does="As `max_global_work_dim(0)`")
    uses_global_work_offset = Count(_KERNEL, "uses_global_work_offset", does="0 leaves out the adders for an offset")
    no_global_work_offset = Flag(_KERNEL, "intel::no_global_work_offset", does="A SYCL kernel has no offset anyway")
    reqd_work_group_size = Sizes(
        _KERNEL, "reqd_work_group_size", "sycl::reqd_work_group_size", does="A group's size is a constant"
    )
    max_work_group_size = Sizes(
        _KERNEL, "max_work_group_size", "intel::max_work_group_size", does="Bounds what is kept for a group"
    )
    num_simd_work_items = Count(
        _KERNEL, "num_simd_work_items", "intel::num_simd_work_items", does="This many work-items a cycle"
    )
    num_compute_units = Sizes(_KERNEL, "num_compute_units", does="Copies of the kernel")
    work_group_size_hint = Sizes(_KERNEL, "sycl::work_group_size_hint", declined="only a required size shapes hardware")
    reqd_sub_group_size = Count(_KERNEL, "sycl::reqd_sub_group_size", declined="a sub-group has one work-item")

    # Interfaces
    avalon_streaming_component = Flag(_KERNEL, "hls_avalon_streaming_component", does="The default: `start` and `done`")
    avalon_agent_component = Flag(_KERNEL, "hls_avalon_agent_component", does="Started through registers")
    always_run_component = Flag(_KERNEL, "hls_always_run_component", does="No handshake for calls")
    streaming_interface = Flag(_KERNEL, "experimental::streaming_interface", does="Started through pins")
    accept_downstream_stall = Flag(
        _KERNEL, "experimental::streaming_interface_accept_downstream_stall", does="With a `ready_in` pin"
    )
    wait_for_done_write = Flag(
        _KERNEL,
        "experimental::register_map_interface_wait_for_done_write",
        declined="a kernel takes its next start whether or not the host has seen it end",
    )
    stall_free_return = Flag(_KERNEL, "hls_stall_free_return", does="No `stall` port")
    conduit = Flag(_ARGUMENT, "hls_conduit_argument", "experimental::conduit", does="The argument is a port")
    register_map = Flag(
        _ARGUMENT, "hls_avalon_agent_register_argument", "experimental::register_map", does="It is a register"
    )
    stable = Flag(
        _ARGUMENT, "hls_stable_argument", "experimental::stable", declined="each call keeps its own copy of the value"
    )
    agent_memory_bytes = Count(_ARGUMENT, "hls_avalon_agent_memory_argument", does="A RAM with a port for the host")
    readonly = Flag(_ARGUMENT, "hls_readonly", declined="an agent port can both read and write")
    writeonly = Flag(_ARGUMENT, "hls_writeonly", declined="an agent port can both read and write")
    buffer_location = Text(_ARGUMENT, "buffer_location", does="Which of the board's memories it points to")
    local_mem_size = Count(_ARGUMENT, "local_mem_size", does="The bytes behind a `__local` pointer")

    # Variables
    register = Flag(_VARIABLE, "hls_register", "register", "intel::fpga_register", does="Registers, not RAM")
    memory = RamKind(
        _VARIABLE, "hls_memory", "hls_memory_impl", "memory", "intel::fpga_memory", does="RAM, not registers"
    )
    numbanks = Count(_VARIABLE, *_attribute("numbanks"), does="This many banks, by the low bits of the index")
    bankwidth = Count(_VARIABLE, *_attribute("bankwidth"), does="This many neighbouring bytes in one cycle")
    bankbits = Counts(_VARIABLE, "hls_bankbits", "bank_bits", "intel::bank_bits", does="These bits choose the bank")
    max_replicates = Count(_VARIABLE, *_attribute("max_replicates"), does="At most this many copies for loads")
    numreadports = Count(_VARIABLE, "numreadports", "intel::numreadports", does="At most this many loads a cycle")
    numwriteports = Count(
        _VARIABLE,
        "numwriteports",
        "intel::numwriteports",
        does="At most this many stores a cycle to each bank, which can have 2",
    )
    singlepump = Flag(_VARIABLE, *_attribute("singlepump"), does="The default")
    simple_dual_port = Flag(
        _VARIABLE, "hls_simple_dual_port_memory", "simple_dual_port", "intel::simple_dual_port", does="One write port"
    )
    init_on_reset = Flag(_VARIABLE, "hls_init_on_reset", does="A reset restores the variable")
    init_on_powerup = Flag(_VARIABLE, "hls_init_on_powerup", does="A reset leaves its RAM as it is")
    doublepump = Flag(
        _VARIABLE, *_attribute("doublepump"), does="Twice the ports, out of copies; `clock2x` stays unused"
    )
    merge = Merge(_VARIABLE, *_attribute("merge"), does="Arrays share one RAM, unless that would slow a loop")
    private_copies = Count(
        _VARIABLE, *_attribute("private_copies"), does="At most this many copies, where outer iterations overlap"
    )
    force_pow2_depth = Count(
        _VARIABLE, *_attribute("force_pow2_depth"), does="1 rounds each bank's depth up to a power of two"
    )
    numports_readonly_writeonly = Counts(
        _VARIABLE, "hls_numports_readonly_writeonly", does="At most this many loads and stores a cycle to each bank"
    )

    # Operations. Our headers mark the function that stands for each.
    lsu = Text(_OPERATION, "ihc::lsu", "intel::lsu", does="The style of a load-store unit, and the size of its cache")
    fpga_reg = Flag(_OPERATION, "hls_fpga_reg", "intel::fpga_reg", does="The value passes one more register")
    math_dsp_control = Flag(_OPERATION, "intel::math_dsp_control", does="As `--dsp-mode`, for its body")
    statically_coalesce = Flag(
        _OPERATION,
        "ihc::static_coalescing",
        "intel::statically_coalesce",
        does="If false, no neighbour shares the unit",
    )
    init_mode_reset = Flag(
        _OPERATION, "experimental::init_mode_reset", declined="a reset does not restore a device_global in RAM"
    )
    implement_in_csr = Flag(
        _OPERATION, "experimental::implement_in_csr_on", declined="the host reaches a device_global as a memory"
    )
    matrix_multiply = Flag(
        _OPERATION, "ihc::matrix_multiply", declined="its block size and running-sum multiple have no effect"
    )
    latency_control = Flag(
        _OPERATION,
        *("experimental::latency_anchor_id", "experimental::latency_constraint"),
        declined="operations keep their order, but no set distance",
    )

    # Marks of our headers, which include/headrace/device.h explains
    component = Flag(_KERNEL)
    kernel = Flag(_KERNEL)
    work_item = Flag(_KERNEL)
    operator = Flag(_FUNCTION)
    restrict = Flag(_ARGUMENT)
    host_access = Flag(_VARIABLE)

    @staticmethod
    def of(*directives: Directive) -> Attributes:
        return Attributes(directives)

    def __or__(self, later: Attributes) -> Attributes:
        return Attributes(tuple(dict.fromkeys(self.stated + later.stated))) if later else self

    def __bool__(self) -> bool:
        return bool(self.stated)

    def has(self, kind: Kind[Any]) -> bool:
        return any(each.name == kind.name for each in self.stated)

    def without(self, *kinds: Kind[Any]) -> Attributes:
        return Attributes(tuple(each for each in self.stated if KINDS[each.name] not in kinds))

    def without_zeros(self) -> Attributes:
        """A template cannot leave an attribute out, so our headers give 0 to one that its properties do not name."""
        return Attributes(tuple(each for each in self.stated if each.values != (0,)))


NO_ATTRIBUTES = Attributes()
KINDS: dict[str, Kind[Any]] = {
    name: kind for kind in vars(Attributes).values() if isinstance(kind, Kind) for name in sorted(kind.names)
}
"""The row for each name in any dialect."""


def read_attribute(spelling: str, values: Values, location: Location) -> Attributes:
    """What one attribute of the source says. That is nothing if its condition is false."""
    kind, stated = KINDS[spelling], values
    if spelling == "pipelined" and values == (-1,):
        kind, stated = Attributes.enable_loop_pipelining, ()
    if not kind.accepts(stated):
        raise CompileError(location, f"'{spelling}' takes {kind.takes}")
    if isinstance(kind, Flag) and stated == (0,):
        return NO_ATTRIBUTES
    return Attributes.of(Directive(kind.name, () if isinstance(kind, Flag) else stated, location, spelling))


def joined(several: Iterable[Attributes]) -> Attributes:
    return Attributes(tuple(dict.fromkeys(each for attributes in several for each in attributes.stated)))
