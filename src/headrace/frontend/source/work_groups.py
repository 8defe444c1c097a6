"""What makes a SYCL kernel over an `nd_range` an NDRange kernel, as `ir/ndrange.py` describes one."""

import re
from dataclasses import replace
from math import prod

from headrace.diagnostics import CompileError
from headrace.frontend.kernels import KernelSource
from headrace.frontend.llvm.support import is_provided
from headrace.frontend.source.module_text import ModuleText
from headrace.ir.design import Attributes
from headrace.ir.ndrange import BARRIER_FUNCTION, MOST_GROUP_ITEMS

_ATOMIC = re.compile(r"= (?:atomicrmw|cmpxchg|load atomic) |  store atomic ")
_OF_THE_LIBRARY = re.compile(r"__|_ZN?K?St|hr_")


def with_work_groups(module: ModuleText, kernel: KernelSource, geometry: int) -> KernelSource:
    """`geometry` is the offset of the launch's sizes in the block of arguments."""
    (entry,) = module.mentions([kernel.entry]).keys() & module.marked("work_item")
    mentions = module.mentions([entry])
    called = set().union(*mentions.values()) & module.declaration_texts.keys()
    # A function of another file may do anything.
    unseen = any(not is_provided(name) and not _OF_THE_LIBRARY.match(name) for name in called)
    barriers = unseen or BARRIER_FUNCTION in called

    attributes = kernel.attributes | _sizes(kernel)
    stated = attributes.get("reqd_work_group_size") or attributes.get("max_work_group_size")
    attributes["ndrange"] = (geometry, prod(map(int, stated)) if stated else MOST_GROUP_ITEMS * barriers, 1)
    attributes["uses_global_work_offset"] = (0,)
    if barriers:
        attributes["barriers"] = ()
    if unseen or any(_ATOMIC.search(module.function_texts[name]) for name in mentions):
        attributes["atomics"] = ()
    return replace(kernel, entry=entry, attributes=attributes)


def without_work_groups(kernel: KernelSource) -> KernelSource:
    """Leaves out what only work-groups honour, so that the importer remarks on it."""
    unused = ("reqd_work_group_size", "num_simd_work_items")
    return replace(kernel, attributes={name: each for name, each in kernel.attributes.items() if name not in unused})


def work_group_limits(kernel: KernelSource) -> list[int]:
    """The fields of an hr_work_groups of runtime.h."""
    required = kernel.attributes.get("reqd_work_group_size", (0, 0, 0))
    return [*map(int, required), int(kernel.attributes["ndrange"][1]), int("barriers" in kernel.attributes)]


def _sizes(kernel: KernelSource) -> Attributes:
    """The stated sizes of a group in the hardware's order. In SYCL the last dimension varies fastest."""
    sizes: Attributes = {}
    for name in ("reqd_work_group_size", "max_work_group_size"):
        if (values := kernel.attributes.get(name)) is not None:
            if not 1 <= len(values) <= 3 or not all(isinstance(each, int) and each > 0 for each in values):
                raise CompileError(kernel.location, f"'{name}' takes one to three positive integers")
            sizes[name] = (*reversed(values), 1, 1)[:3]
    lanes = int(kernel.attributes.get("num_simd_work_items", (1,))[0])
    if lanes < 1 or lanes & (lanes - 1) or int(sizes.get("reqd_work_group_size", (1,))[0]) % lanes:
        raise CompileError(
            kernel.location,
            "'num_simd_work_items' must be a power of two that divides the size of every work-group",
            "add 'reqd_work_group_size' with a last size that is a multiple of it",
        )
    return sizes
