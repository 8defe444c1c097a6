"""What surrounds the operations: memories, pipes, processes and the design that holds them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum, StrEnum
from typing import Literal

from headrace.diagnostics import NOWHERE, Diagnostic, Location
from headrace.ir.directives import NO_ATTRIBUTES, Attributes
from headrace.ir.library import LibraryFunction
from headrace.ir.ndrange import NDRange
from headrace.ir.nodes import Node
from headrace.ir.outline import Outline
from headrace.ir.requests import Request
from headrace.targets.buses import Bus

HOST_ADDRESS_BITS = 48
"""Addresses that agree in this many low bits are the same."""
COPY_MARK = "_for_clock"
"""In a finished plan, this and a number follow the name of an operator that is built for a further clock."""
PAGE_BITS = 12
"""Where one byte of a page of 4 KiB may be read, all of them may."""


@dataclass(frozen=True)
class Row:
    """The words of an array from one address up to another."""

    start: int
    end: int

    def addresses(self, depth: int) -> Sequence[int]:
        """In the whole, of each word of the part."""
        return range(self.start, self.end)


@dataclass(frozen=True)
class Column:
    """The words whose addresses leave the remainder `number`.

    Some low bits of an address tell those words apart, by the Chinese remainder theorem, so the host needs no divider.
    """

    modulus: int
    number: int

    def kept_bits(self, depth: int) -> range:
        low = (self.modulus & -self.modulus).bit_length() - 1
        return range(low, low + max(1, (-(-depth // self.modulus) - 1).bit_length()))

    def addresses(self, depth: int) -> Sequence[int]:
        """A place that no word has gets the first again."""
        bits = self.kept_bits(depth)
        found = {(each >> bits.start) % (1 << len(bits)): each for each in range(self.number, depth, self.modulus)}
        return [found.get(place, self.number) for place in range(1 << len(bits))]


@dataclass(frozen=True)
class Bank:
    """The words for which the XOR of the address bits under each mask is that bit of `number`.

    Within the bank, an address lacks the lowest bit of each mask.
    """

    masks: tuple[int, ...]
    number: int

    @staticmethod
    def of(address: int, masks: tuple[int, ...]) -> Bank:
        return Bank(masks, sum(((address & each).bit_count() & 1) << at for at, each in enumerate(masks)))

    def addresses(self, depth: int) -> Sequence[int]:
        return [each for each in range(depth) if Bank.of(each, self.masks) == self]

    def kept_bits(self, width: int) -> list[int]:
        return [bit for bit in range(width) if all(each & -each != 1 << bit for each in self.masks)]


@dataclass(eq=False)
class Memory:
    """An on-chip array of one process, addressed in words. The front end makes words of 8 bits.

    An address has `address_bits` bits. Out of range, a load is arbitrary and a store may hit any word.
    """

    name: str
    word_bits: int
    depth: int
    contents: tuple[int, ...] | None = None
    """The words at start-up. None leaves them arbitrary."""
    location: Location = NOWHERE
    attributes: Attributes = NO_ATTRIBUTES
    persistent: bool = False
    """Whether it keeps its words from one invocation to the next, as a static does."""
    exposed: bool = False
    """Whether the outside has a port to it too, as to an agent memory. Its words are then fixed."""
    whole: Memory | None = None
    cut: Row | Bank | Column | None = None
    """If it is a part of an exposed memory: of which, and which part. That may be a part in turn.

    Any column has its `cut`.
    """
    origin: str = ""
    """The name of the array that it is a bank or a part of."""
    members: tuple[str, ...] = ()
    """The names of the arrays that share it, if the source merges several."""
    copy_bits: int = 0
    """How many of an address's top bits choose among copies of the array, as for the work-groups in flight."""
    delay: int = 0
    """If it stands for a shift register: how many stores old each word is when a load needs it."""
    words_at_once: int = 1
    """The most neighbouring words that one access of the source touches."""
    declared_in: tuple[Location, ...] = ()
    """The loops with an `ivdep` in each of whose iterations it may be a new array."""
    renewed_in: tuple[Location, ...] = ()
    """The loops around several others, in each of whose iterations it is certain to be a new array."""
    restored_by_reset: bool = False
    symbol: str = ""
    """How the host finds it, if it is an exposed global."""

    @property
    def array(self) -> str:
        """The name of the whole array, whether this is all of it or a part."""
        return self.origin or self.name

    @property
    def address_bits(self) -> int:
        return max(1, (self.depth - 1).bit_length())


class PortMode(IntEnum):
    """As hr_port_mode."""

    READ_WRITE = 0
    READ_ONLY = 1
    WRITE_ONLY = 2


@dataclass(eq=False)
class Port:
    """A way to memory outside the design, addressed in bytes by 64-bit values. Ports never alias."""

    name: str
    data_bits: int
    address_bits: int
    latency: int
    """Cycles from a read to its data: exact if `fixed_latency`, and otherwise what to expect."""
    fixed_latency: bool = False
    max_burst: int = 1
    waitrequest: bool = True
    space: int | None = None
    """The source's number for it: an `aspace` or a `buffer_location`. None for the default port."""
    align: int = 1
    """In bytes, what the source promises of the pointers to it."""
    mode: PortMode = PortMode.READ_WRITE
    slack: int = 0
    """The cycles by which a bus may make a read later than `latency` at no cost in throughput."""


@dataclass(frozen=True)
class Pointer:
    """A kernel argument that addresses come from. A `restrict` one aliases no other."""

    name: str
    restrict: bool = False


@dataclass(frozen=True)
class Cache:
    """Words of a port that one process keeps on the chip during a call. All accesses that may meet share one."""

    name: str
    lines: int
    reach_bits: int
    """Addresses of one call that agree in this many low bits are the same."""
    is_written: bool = False
    is_shared: bool = False
    """Whether it serves several pointers."""


@dataclass(frozen=True)
class Demand:
    """The words of its port that a hundred runs of an access are expected to need. Merging its loop hides that."""

    alone: int
    in_lanes: int
    """Where the iterations of the loop around its own take turns."""
    is_innermost: bool = True
    steps_far: bool = False
    """Whether it is known to leave its line each time, if it runs alone."""
    may_repeat: bool = False
    """Whether it may well come back to a word, though not at once."""


@dataclass(frozen=True)
class Access:
    """Where a LOAD or STORE goes. A value wider than a word spans consecutive words, lowest first."""

    space: Memory | Port
    align: int = 1
    """A power of two that divides the address."""
    pointers: tuple[Pointer, ...] = ()
    """On a Port, the arguments that the address may come from; empty if unknown."""
    volatile: bool = False
    atomic: bool = False
    """On a Port, half of a read-modify-write: an atomic LOAD, then an atomic STORE under the same guard."""
    contended: bool = False
    """Whether another process may count on seeing an atomic access while this one's call lasts."""
    cache_bytes: int | None = None
    """The size that the source or a flag asks for, if it has a cache. With 0 it has none."""
    cache: Cache | None = None
    untested: bool = False
    """Whether it is no part of the loops that a test of the pointers lets run. It is never under way with them."""
    style: str = ""
    """The load-store unit that the source asked for: pipelined, burst_coalesced, prefetching or cached."""
    unmerged: bool = False
    """Whether the source forbids a neighbouring access to share that unit."""
    speculative: bool = False
    """Whether a load may belong to an iteration past the last. It then keeps to pages that earlier ones read."""
    forwarded: int = 0
    """On a load, how many earlier iterations' stores reach its users by another way, as do its own iteration's."""
    seldom: bool = False
    """On a load: its guard is expected all but never to hold."""
    checked_late: bool = False
    """On a load: it need not wait for stores through other pointers, since its iteration is redone if it met one."""
    two_write_ports: bool = False
    """Whether its RAM has them. By the time of scheduling, all the accesses to a RAM agree on this."""
    follows: tuple[str, ...] = ()
    """The pipes, by name, whose earlier reads it stays behind, since their words may hand over its data."""
    precedes: tuple[str, ...] = ()
    """The pipes whose later writes wait for it, since their words may hand its data on."""
    column: Column | None = field(default=None, compare=False)
    """On a Memory, in bytes, for rows whose length is no power of two. A narrowed address no longer shows it."""
    demand: Demand | None = field(default=None, compare=False)
    site: str = field(default="", compare=False)
    """See `ir/identity.py`."""

    @property
    def memory(self) -> Memory:
        assert isinstance(self.space, Memory)
        return self.space

    @property
    def port(self) -> Port:
        assert isinstance(self.space, Port)
        return self.space


class PipeRole(StrEnum):
    INTERNAL = "internal"  # between two processes, or a process and a library module
    INPUT = "input"  # from outside the design
    OUTPUT = "output"
    CALL = "call"  # a kernel's argument block
    RETURN = "return"  # a kernel's result block
    PRINT = "print"  # printf: see docs/ir.md for the words


@dataclass(frozen=True)
class StreamOptions:
    """How a pipe looks if it lies at the edge of the design, as in hr_pipe_type."""

    data_bytes: int = 0
    data_bits: int = 0
    flags: int = 0
    ready_latency: int = 0
    bits_per_symbol: int = 0


@dataclass(eq=False)
class Pipe:
    """A FIFO with one process at each end. An end may have any number of operations on it."""

    name: str
    width: int
    role: PipeRole = PipeRole.INTERNAL
    depth: int = 0
    location: Location = NOWHERE
    stream: StreamOptions = StreamOptions()
    symbol: str = ""
    """How the host finds its end: the symbol of a global, or empty if it comes as an argument."""
    latency: int = 0
    """On a pipe of answers, the cycles to expect after the request is written to `request`."""
    request: Pipe | None = None
    is_unordered: bool = False
    """Whether it leads to or from a library function with no side effects, whose calls keep no order."""
    formats: tuple[str, ...] = ()
    """On a PRINT pipe, the texts that its words choose among."""
    task: str = ""
    task_end: Literal["launch", "collect", ""] = ""
    """If it carries a task's arguments or results: the task's name, and which of the two."""
    follows: tuple[str, ...] = ()
    precedes: tuple[str, ...] = ()
    """As on an Access: `follows` holds for the writes to this pipe, and `precedes` for its reads."""


@dataclass(frozen=True)
class Operator:
    """What a CALL calls: an entry of `Design.functions`."""

    name: str
    relaxed: bool = False
    """Whether the source allows this operation to be reassociated."""
    fast: bool = False
    """Whether `-fp-model=fast` covers it. Its bits may then change, but only for a lower II, and the report says so."""


@dataclass(eq=False)
class Function:
    """A pure function with no loop, built as a pipelined module. It may load from constant memories."""

    name: str
    params: list[Node]
    body: list[Node]
    result: Node


@dataclass(eq=False)
class Process:
    """Hardware that runs by itself from reset: a kernel or a task.

    The body is one endless loop with `hints.calls`, whose body reads a word of arguments, does the work
    and writes a word of result. A process that always runs has neither pipe.
    """

    name: str
    body: list[Node]
    location: Location = NOWHERE
    attributes: Attributes = NO_ATTRIBUTES
    outline: Outline = field(default_factory=Outline)
    has_one_version: bool = False
    uncached: tuple[str, ...] = ()
    """Under a budget: whether its pointers get no test with a second copy of its loops, and those that get no cache."""
    work_item: list[Node] | None = None
    """In an NDRange kernel with no local memory, the body before loops were put around the work-items."""


class Sort(StrEnum):
    """What the bits of an argument or a result are to a driver."""

    BYTES = "bytes"
    UNSIGNED = "unsigned"
    SIGNED = "signed"
    FLOAT = "float"
    POINTER = "pointer"


@dataclass(frozen=True)
class Argument:
    """One of a kernel's arguments, and its place in the argument block that the host fills."""

    name: str
    offset: int
    """In bytes. The word on the CALL pipe is the block, little-endian."""
    bits: int
    attributes: Attributes = NO_ATTRIBUTES
    binds: Pipe | Memory | Port | None = None
    """For a Pipe or an exposed Memory, the block holds the host's address of it, and the hardware gets
    ports in place of a value. For a Port, the value is an address on it."""
    sized: bool = False
    """Whether the size of its buffer follows it in the block, as in an mm_host."""
    align: int = 1
    """For a Port, what the hardware takes the address to be a multiple of."""
    sort: Sort = Sort.BYTES
    is_constant: bool = False
    """Whether it points to OpenCL's `__constant` memory."""


@dataclass(eq=False)
class Kernel:
    """A process that the outside starts. With no arguments or no result, that pipe is one bit wide."""

    name: str
    symbol: str
    """What the host launches it by."""
    process: Process
    call: Pipe | None
    returns: Pipe | None
    arguments: tuple[Argument, ...] = ()
    result_bits: int = 0
    attributes: Attributes = NO_ATTRIBUTES
    ndrange: NDRange | None = None
    local_statics: bool = False
    """Whether the statics that it writes are OpenCL's `__local` variables, which a work-group shares."""
    result_sort: Sort = Sort.BYTES


@dataclass(eq=False)
class LibraryCall:
    """One instance of a function of an RTL library. A call is a WRITE of its arguments and a READ."""

    function: str
    argument_bits: tuple[int, ...]
    request: Pipe
    answer: Pipe


@dataclass(eq=False)
class Design:
    """One top-level module: an i++ component with its tasks, or all the kernels of a program.

    Names of processes, pipes and ports are distinct Verilog identifiers, as are a process's memories.
    """

    name: str
    interface: str
    """Whose port names and register map the top level has: hls, sycl or opencl."""
    kernels: list[Kernel] = field(default_factory=list)
    processes: list[Process] = field(default_factory=list)
    pipes: list[Pipe] = field(default_factory=list)
    ports: list[Port] = field(default_factory=list)
    library_calls: list[LibraryCall] = field(default_factory=list)
    library_functions: dict[str, LibraryFunction] = field(default_factory=dict)
    """What `library_calls` call, by name."""
    functions: dict[str, Function] = field(default_factory=dict)
    remarks: list[Diagnostic] = field(default_factory=list)
    requests: list[Request] = field(default_factory=list)
    """Every directive of the source."""
    bus: Bus = Bus.AVALON
