"""What a top level looks like from outside, as plain data.

`Interface` groups ports for those who integrate the design. The tables after it tell the simulator how to drive
them, and match the structs of runtime/simulation/tables.hpp field for field.
"""

from dataclasses import dataclass, field
from enum import StrEnum

from headrace.diagnostics import Diagnostic
from headrace.rtl.netlist import Module
from headrace.targets.buses import Bus

ABSENT = -1
"""In place of a register's offset, or of an index into a table."""


@dataclass(frozen=True)
class Pin:
    """A port of the top-level module."""

    name: str
    bits: int
    is_input: bool


class InterfaceKind(StrEnum):
    """Platform Designer's type of interface, and which end of it this is."""

    CLOCK = "clock end"
    RESET = "reset end"
    CONDUIT = "conduit end"
    INTERRUPT = "interrupt end"
    SINK = "avalon_streaming sink"
    SOURCE = "avalon_streaming source"
    HOST = "avalon start"
    AGENT = "avalon end"
    AXI_CONTROL = "axi4lite end"
    AXI_HOST = "axi4 start"
    AXI_SINK = "axi4stream end"
    AXI_SOURCE = "axi4stream start"
    WISHBONE_AGENT = "wishbone end"
    WISHBONE_HOST = "wishbone start"


@dataclass
class Interface:
    name: str
    kind: InterfaceKind
    properties: dict[str, int | str] = field(default_factory=dict)
    """Under Platform Designer's names."""
    pins: dict[str, Pin] = field(default_factory=dict)
    """By role, such as `valid`."""


def clocking_names(bus: Bus) -> tuple[str, str]:
    return ("ap_clk", "ap_rst_n") if bus is Bus.AXI else ("clock", "resetn")


def reset_name(style: str) -> str:
    """Of the interface that holds the port `resetn`."""
    return "reset" if style == "hls" else "resetn"


@dataclass(frozen=True)
class Place:
    file: str
    line: int


@dataclass(frozen=True)
class ProbeTable:
    """A process's probe. Here and below, a watch is an index into `Description.watches`."""

    watch: int
    kind: str
    process: str
    place: Place
    subject: str
    loop: str
    pipe: int


@dataclass(frozen=True)
class PipeTable:
    name: str
    role: str
    """A PipeRole, or `launch` or `collect` for the pipes of a task."""
    at_edge: bool
    depth: int
    writer: str
    reader: str
    push_watch: int
    pop_watch: int


@dataclass(frozen=True)
class PinField:
    """A pin that carries part of a word, or of an argument block."""

    pin: Pin
    low_bit: int


@dataclass(frozen=True)
class RegisterField:
    """Registers that carry part of a word, or of an argument block."""

    offset: int
    bytes: int
    low_byte: int


@dataclass(frozen=True)
class BusTable:
    """One memory-mapped interface."""

    bus: Bus
    name: str
    pins: tuple[tuple[str, Pin], ...]
    """Each with its role."""


@dataclass(frozen=True)
class FramingTable:
    """How AXI4-Stream carries the marks that follow `data_bytes` in a word of a packet."""

    last: Pin | None
    keep: Pin | None
    data_bytes: int
    symbol_bytes: int
    """0 if no symbol is ever empty."""
    is_reversed: bool


@dataclass(frozen=True)
class StreamTable:
    """A pipe to or from the host, on pins or in the register map."""

    pipe: int
    is_input: bool
    word_bytes: int
    symbol: str
    fields: tuple[PinField, ...] = ()
    valid: Pin | None = None
    ready: Pin | None = None
    ready_latency: int = 0
    data_register: int = ABSENT
    register_bytes: int = 0
    valid_register: int = ABSENT
    ready_register: int = ABSENT
    formats: tuple[str, ...] = ()
    """Not empty if the words are printf's."""
    is_steady: bool = False
    """Whether an offer must stand until it is taken."""
    framing: FramingTable | None = None


@dataclass(frozen=True)
class LinkTable:
    watch: int
    place: Place
    writes: bool
    speculative: bool
    is_cache: bool


@dataclass(frozen=True)
class PortTable:
    name: str
    data_bytes: int
    latency: int
    align: int
    address_bits: int
    host: BusTable
    links: tuple[LinkTable, ...]


@dataclass(frozen=True)
class MemoryTable:
    """An agent memory. With no agent of its own, it lies among the registers from `base`."""

    agent: BusTable | None
    base: int
    elements: int
    element_bytes: int
    stride: int


@dataclass(frozen=True)
class Binding:
    """The argument at `offset` in the block is the host's address of something behind entry `index` of a table."""

    offset: int
    index: int
    name: str
    sized: bool = False
    """Whether its size in bytes follows it."""
    align: int = 1
    symbol: str = ""
    """If not empty, the address is that of this global, and not an argument."""


@dataclass(frozen=True)
class KernelTable:
    name: str
    symbol: str
    place: Place
    call_watch: int
    return_watch: int
    argument_pins: tuple[PinField, ...]
    argument_registers: tuple[RegisterField, ...]
    streams: tuple[Binding, ...]
    pointers: tuple[Binding, ...]
    memories: tuple[Binding, ...]
    start: Pin | None = None
    busy: Pin | None = None
    ready_out: Pin | None = None
    done: Pin | None = None
    stall: Pin | None = None
    ready_in: Pin | None = None
    returndata: Pin | None = None
    start_register: int = ABSENT
    settings: tuple[tuple[int, int], ...] = ()
    """The offset and the value of each byte to write before the first call."""
    interrupt_status_register: int = ABSENT
    finish_counter_register: int = ABSENT
    result_register: int = ABSENT
    result_bytes: int = 0
    most_calls: int = 1
    """That may be started through registers before the first is collected."""
    always: Pin | None = None
    """It starts calls as the registers do, and is held low."""


@dataclass(frozen=True)
class CounterTable:
    """A counter in the register map."""

    offset: int
    kind: str
    process: str
    place: Place
    subject: str
    loop: str


@dataclass
class Description:
    watches: list[str] = field(default_factory=list)
    """One-bit wires, by their path from the top. The simulator watches them and never drives them."""
    probes: list[ProbeTable] = field(default_factory=list)
    pipes: list[PipeTable] = field(default_factory=list)
    streams: list[StreamTable] = field(default_factory=list)
    ports: list[PortTable] = field(default_factory=list)
    memories: list[MemoryTable] = field(default_factory=list)
    kernels: list[KernelTable] = field(default_factory=list)
    register_map: BusTable | None = None
    interrupt: Pin | None = None
    counters: list[CounterTable] = field(default_factory=list)
    pause_register: int = ABSENT


@dataclass(frozen=True)
class Register:
    """A field of the register map, as a system's tools list it."""

    name: str
    offset: int
    bits: int


@dataclass
class Top:
    name: str
    """The design's."""
    bus: Bus
    module: Module
    style: str
    """As `Design.interface`."""
    interfaces: list[Interface]
    files: dict[str, str]
    """What goes beside the Verilog, by relative path."""
    remarks: list[Diagnostic]
    simulated: Module
    """`module`, or the core inside it if that has a call handshake which `module` ties off."""
    description: Description
    """Of `simulated`."""
    registers: list[Register]
