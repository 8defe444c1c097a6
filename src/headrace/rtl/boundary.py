"""The edge of a process's module: all that the top level and the simulator need to know of it.

Every connection follows docs/handshake.md.
"""

from dataclasses import dataclass, field
from enum import StrEnum

from headrace.diagnostics import Location
from headrace.ir.design import Memory, Pipe, Port, Process
from headrace.rtl.netlist import Module


@dataclass(frozen=True)
class PipeEnd:
    """Ports `<prefix>_data`, `_valid` and `_ready`.

    A reader's `ready` may depend on `valid`. A writer's `valid` never depends on this pipe's `ready`, but it
    may be withdrawn. Either may depend on the process's other pipes in the same cycle.
    """

    pipe: Pipe
    prefix: str
    writes: bool
    depth: int = 0
    """What the schedules need of the pipe, if that is more than the source asks."""


@dataclass(frozen=True)
class MemoryLink:
    """One load or store unit's way to a Port. Requests take effect in the order in which they are accepted.

    Out: `<prefix>_valid`; `_address`, `port.address_bits` of a byte address, aligned to the port's width.
    In: `_ready`, which may depend on `_valid`. A request that is not accepted may be withdrawn.
    If it writes, out: `_writedata`, `_byteenable`. If it reads, in: `_readdata` with `_readdatavalid`, once
    for each read, in order, never in the cycle of the request, and never stalled.

    A later write may overtake a read that has no answer yet, unless that link has only one read `outstanding`.
    """

    port: Port
    prefix: str
    writes: bool
    location: Location
    outstanding: int = 0
    """The most reads that it has in flight."""
    speculative: bool = False
    """Whether it may read addresses that the program never would."""
    streams: bool = True
    """Whether it can use up a word of the port in about every cycle, and so feed a burst."""
    is_cache: bool = False


@dataclass(frozen=True)
class AgentPort:
    """The outside's port to an exposed Memory.

    In: `<prefix>_read`, `_readaddress`, `_write`, `_writeaddress`, `_writedata`; addresses are in words.
    The process's own loads and stores wait while `_lock` is high, as it must be with `_write`.
    Out: `_readdata`, one cycle later.
    """

    memory: Memory
    prefix: str


class ProbeKind(StrEnum):
    PROGRESS = "progress"  # some token moved in this cycle
    BLOCKED_READ = "blocked_read"  # `subject` is the pipe that it waits on
    BLOCKED_WRITE = "blocked_write"
    FAILED_READ = "failed_read"  # a non-blocking operation on `subject` passed no word
    FAILED_WRITE = "failed_write"
    MEMORY_STALL = "memory_stall"  # waits for a load's data, or for a unit to take a request
    HAZARD_STALL = "hazard_stall"  # waits for an earlier iteration
    CACHE_ACCESS = "cache_access"  # `subject` is the cache
    CACHE_MISS = "cache_miss"  # it fetches a line
    CACHE_WRITE = "cache_write"  # it writes a line back
    LOOP_ENTRY = "loop_entry"
    LOOP_ITERATION = "loop_iteration"
    LOOP_ACTIVE = "loop_active"


@dataclass(frozen=True)
class Probe:
    """A one-bit wire inside the module. The profile counts the cycles in which it is high."""

    kind: ProbeKind
    wire: str
    location: Location
    subject: str = ""
    loop: str = ""
    """The label of the innermost loop around it, as the report has it."""


@dataclass
class ProcessModule:
    """A process as hardware. Besides what is listed, its module has only `clock` and `resetn`, and `locks`.

    By the time that it writes to any pipe other than a library's, its earlier stores outside pipelined loops
    have been accepted, and so have all stores by the time that it returns.
    """

    process: Process
    module: Module
    pipe_ends: list[PipeEnd] = field(default_factory=list)
    links: list[MemoryLink] = field(default_factory=list)
    agent_ports: list[AgentPort] = field(default_factory=list)
    locks: dict[Port, str] = field(default_factory=dict)
    """Outputs that are high from the cycle after an atomic load is accepted until its store is.
    Meanwhile the port serves no other process."""
    probes: list[Probe] = field(default_factory=list)
    overlaps_calls: bool = False
