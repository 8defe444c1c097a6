"""Kernels as the source side of the front end hands them to the importer."""

from dataclasses import dataclass
from enum import StrEnum

from headrace.diagnostics import Location
from headrace.ir.design import Sort
from headrace.ir.directives import NO_ATTRIBUTES, Attributes
from headrace.ir.ndrange import NDRange


class ArgumentKind(StrEnum):
    VALUE = "value"  # scalars and structs; a pointer inside one points to the default port
    POINTER = "pointer"  # to the default port, unless hr_port says otherwise; or an agent memory
    PIPE = "pipe"  # the address of an hr_pipe


@dataclass(frozen=True)
class ArgumentSource:
    name: str
    kind: ArgumentKind
    offset: int
    """In bytes, within the argument block."""
    bits: int
    attributes: Attributes = NO_ATTRIBUTES
    element_bytes: int = 1
    """Of what a pointer points to, or of a pipe's words."""
    restrict: bool = False
    sized: bool = False
    """Whether the size of its buffer follows it in the block, as in an mm_host."""
    is_output: bool = False
    """Whether it is a stream that leaves the kernel."""
    sort: Sort = Sort.BYTES
    """Of a VALUE."""
    is_constant: bool = False
    """Whether it points to OpenCL's `__constant` memory."""


@dataclass(frozen=True)
class KernelSource:
    """A kernel of any dialect, reduced to one function `void entry(ptr arguments, ptr result)`."""

    name: str
    """A Verilog identifier."""
    symbol: str
    """What the host launches it by; distinct across the program."""
    entry: str
    """The LLVM name of the entry function."""
    location: Location
    arguments: tuple[ArgumentSource, ...]
    argument_bytes: int
    result_bytes: int = 0
    result_bits: int = 0
    attributes: Attributes = NO_ATTRIBUTES
    ndrange: NDRange | None = None
    local_statics: bool = False
    result_sort: Sort = Sort.BYTES
