"""The report as plain data: what `reports/report.json` holds and every view shows. See docs/reports.md.

A `measured` entry is None in the file. Loading fills it in from the profile of the last simulation.
"""

from pathlib import PurePath
from typing import Literal, NotRequired, TypedDict

VERSION = 1
PORT_TITLES = {"avm_mem_gmem0_0_port_0_0_rw": "global memory"}
"""The default port of SYCL and OpenCL has a name that nobody wrote."""


class Place(TypedDict):
    """Always in one of the user's files."""

    file: str
    line: int


class Step(TypedDict):
    what: str
    place: Place | None
    cycles: int
    nanoseconds: float
    operator: str
    """The function that it calls, such as `fadd_f32`, if any."""


class Limit(TypedDict):
    kind: str
    summary: str
    steps: list[Step]
    advice: str
    subject: str
    """The array or pipe that is at issue, if there is one."""
    certain: bool
    """Whether a dependence through memory is known to be real."""


class Aliasing(TypedDict):
    space: str
    method: str
    summary: str
    places: list[Place]


class Stall(TypedDict):
    """Cycles that a loop lost. `place` and `summary` name the cause, and `waiting` the operation that waited."""

    kind: str
    subject: str
    cycles: int
    place: Place | None
    waiting: Place | None
    summary: str
    advice: str


class LoopRun(TypedDict):
    entries: int
    iterations: int
    cycles: int
    ii: float | None
    """Cycles for each iteration, leaving out those in which a pipeline fills."""
    lost: int
    stalls: list[Stall]
    timeline: list[int]
    """The iterations that started in each of the design's `timeline_step` cycles."""


class Loop(TypedDict):
    label: str
    place: Place | None
    depth: int
    style: Literal["pipelined", "sequential", "merged"]
    """A merged loop shares the pipeline, and so the label and figures, of the pipelined one before it."""
    ii: int | None
    latency: int | None
    """None if it depends on the loops inside."""
    trips: int | None
    spans_calls: bool
    """Whether the pipeline goes on from one call into the next."""
    is_fallback: NotRequired[bool]
    """Whether it runs only where a test at run time rules out a faster copy."""
    limit: Limit
    history: list[str]
    aliasing: list[Aliasing]
    measured: LoopRun | None


class Spread(TypedDict):
    min: int
    max: int
    mean: float


class KernelRun(TypedDict):
    calls: int
    cycles: int
    latency: Spread | None
    interval: Spread | None


class Site(TypedDict):
    kind: str
    place: Place | None
    loop: str


class Memory(TypedDict):
    name: str
    place: Place | None
    word_bits: int
    words: int
    banks: int
    read_ports: int
    write_ports: int
    """Of each bank. A bank is copied for each read port."""
    summary: str
    sites: list[Site]


class Unrolled(TypedDict):
    """A loop of the source that is no loop in the hardware."""

    place: Place | None
    depth: int
    """How many loops of its own function are around it."""
    after: int
    """How many of the kernel's `loops` are listed before it."""
    summary: str


class Registers(TypedDict):
    """An array of the source that needs no RAM."""

    name: str
    place: Place | None
    bits: int
    summary: str


class Unit(TypedDict):
    """A load or store unit."""

    kind: str
    pointer: str
    port: str
    place: Place | None
    loop: str
    bits: int
    style: str
    summary: str
    array: str


class ArrayRun(TypedDict):
    words_read: int
    words_written: int
    share: float
    """Of all the words that its port passed."""
    hits: int | None
    misses: int | None
    """Lines that its cache fetched, ahead of time or not."""


class Array(TypedDict):
    """The way between a port and one pointer, or several that share a cache."""

    name: str
    port: str
    place: Place | None
    cache_bytes: int
    summary: str
    measured: ArrayRun | None


class Kernel(TypedDict):
    """A process: a kernel, a task, or one that the compiler adds."""

    name: str
    place: Place | None
    role: Literal["kernel", "autorun", "task"]
    calls: Loop
    """How one call follows another."""
    loops: list[Loop]
    unrolled: list[Unrolled]
    memories: list[Memory]
    registers: list[Registers]
    units: list[Unit]
    arrays: list[Array]
    measured: KernelRun | None


class PipeRun(TypedDict):
    words: int
    max_fill: int
    mean_fill: float
    full_cycles: int


class Pipe(TypedDict):
    name: str
    place: Place | None
    role: str
    bits: int
    depth: int
    writer: str | None
    reader: str | None
    """None outside the design."""
    measured: PipeRun | None


class PortRun(TypedDict):
    beats: int
    bursts: int
    busy: float
    """The share of the run's cycles in which it passed a word."""


class Port(TypedDict):
    name: str
    bits: int
    latency: int
    max_burst: int
    measured: PortRun | None


class Resources(TypedDict):
    luts: int
    registers: int
    dsps: int
    block_rams: int


class AreaPart(TypedDict):
    kernel: str
    kind: str
    place: Place | None
    uses: Resources


class Area(TypedDict):
    lut_name: str
    block_ram_name: str
    total: Resources
    parts: list[AreaPart]
    advice: NotRequired[str]


class Bottleneck(TypedDict):
    summary: str
    loop: str | None
    """The label of the loop that holds the design back, if one does."""


class Remark(TypedDict):
    place: Place | None
    message: str


class Directive(TypedDict):
    """One pragma, attribute or property of the source."""

    name: str
    """The same in every dialect."""
    text: str
    place: Place | None
    on: str
    subject: str
    met: bool
    cause: str
    summary: str
    """Both empty if it is met."""


class Outcome(TypedDict):
    """What a budget made of a loop or a nest."""

    place: Place | None
    chosen: str
    limit: str
    directives: str


class Forecast(TypedDict):
    """As in `plan/spending.py`."""

    label: str
    pace: float
    latency: float
    runs: int | None
    iterations: int | None
    steps: float
    dsps: float
    beats: float
    is_fallback: bool


class Roofline(TypedDict):
    """Of one call: the source's innermost iterations, and cycles."""

    steps: int
    port_cycles: int
    dsp_cycles: int
    predicted: int
    measured: int | None


class KernelBudget(TypedDict):
    name: str
    outcomes: list[Outcome]
    loops: list[Forecast]
    roofline: Roofline | None
    """None while a trip count is not known."""


class Budget(TypedDict):
    text: str
    limit: Resources | None
    kernels: list[KernelBudget]


class Design(TypedDict):
    name: str
    family: str
    part: str
    bottleneck: Bottleneck
    target_mhz: float
    estimated_mhz: float
    critical: Place | None
    cycles: int | None
    timeline_step: int | None
    area: Area
    synthesis: dict[str, dict[str, float]]
    """What `headrace synth` counted, by device."""
    kernels: list[Kernel]
    pipes: list[Pipe]
    ports: list[Port]
    directives: list[Directive]
    remarks: list[Remark]
    budget: NotRequired[Budget]


class Report(TypedDict):
    version: int
    designs: list[Design]


class Operation(TypedDict):
    what: str
    place: Place | None
    start: int
    ready: int
    copies: int
    path: str
    """`ii` if it sets the II, `clock` if it is on the longest path of a cycle, and otherwise empty."""


class Schedule(TypedDict):
    length: int
    operations: list[Operation]
    omitted: int


class Details(TypedDict):
    """`reports/details.json`. Schedules are by design and then by loop."""

    version: int
    sources: dict[str, str]
    schedules: dict[str, dict[str, Schedule]]
    columns: dict[str, list[list[str]]]


def brief(place: Place | None) -> str:
    return f"{PurePath(place['file']).name}:{place['line']}" if place else ""


def at(place: Place | None) -> str:
    return f" at {brief(place)}" if place else ""


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def port_title(name: str) -> str:
    return PORT_TITLES.get(name, f"port '{name}'")


def built_loops(kernel: Kernel) -> list[Loop]:
    """Those with hardware of their own, starting with the one over calls."""
    return [kernel["calls"], *(loop for loop in kernel["loops"] if loop["style"] != "merged")]
