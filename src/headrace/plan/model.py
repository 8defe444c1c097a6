"""The plan: what was built from the choices, as frozen data. The RTL and the report only read it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple, TypeAlias

from headrace.diagnostics import Diagnostic, Location
from headrace.ir.accesses import Apart, is_off_chip
from headrace.ir.conditions import Literal
from headrace.ir.design import Design, Function, Memory, Process
from headrace.ir.nodes import Loop, Node, Op
from headrace.plan.choices import Choices
from headrace.plan.spending import Spending
from headrace.targets.area import Area
from headrace.targets.dsp import FloatBlock
from headrace.targets.target import Target

LOOKAHEAD_GROUP = 4
"""How many spans of states one level of a sequence's lookahead joins."""


class Timing(NamedTuple):
    """Operands must be there `setup` before the cycle ends. The value comes `latency` cycles on, after `delay`.

    For logic, which is `chained`, the delay counts from the last operand. For the rest it counts from the clock.
    """

    latency: int = 0
    setup: float = 0.0
    delay: float = 0.0
    chained: bool = False


@dataclass(frozen=True)
class Schedule:
    start: Mapping[Node, int]
    ready: Mapping[Node, int]
    """The cycle in which the value appears."""
    arrival: Mapping[Node, float]
    """How far into that cycle."""
    binding: Mapping[Node, int]
    """Which port or operator, among those of its kind."""
    bypassed: frozenset[Node]
    """Carried values that are used in the very cycle in which the iteration before makes them."""
    length: int
    longest_path: float
    critical: Node | None
    """The operation at the end of the longest path."""


class Kept(StrEnum):
    """How two accesses that may meet keep their order."""

    FORWARDED = "forwarded"
    COMPARED = "compared"
    ORDERED = "ordered"
    SCHEDULED = "scheduled"  # the later one is so far down the pipeline that it cannot pass


class Ordering(NamedTuple):
    """Why an access is safe from one of an earlier iteration. A plan has one for each pair that could conflict."""

    earlier: Node
    later: Node
    how: Apart | Kept


@dataclass(frozen=True)
class Hazard:
    """`later` must not get ahead of `earlier` from `distance` or more iterations before.

    If it is `compared`, it waits only when their addresses meet. Distance 0 includes its own iteration.
    """

    earlier: Node
    later: Node
    distance: int
    compared: bool = False


class Handover(NamedTuple):
    """`later` waits until `earlier` is through in all former iterations, and perhaps in its own. One is on a pipe."""

    earlier: Node
    later: Node
    same_iteration: bool


class LimitKind(StrEnum):
    NONE = "none"
    REQUEST = "request"
    RECURRENCE = "recurrence"
    EXIT_TEST = "exit_test"
    MEMORY_DEPENDENCE = "memory_dependence"
    PORT = "port"
    PIPE = "pipe"
    SEQUENTIAL = "sequential"


@dataclass(frozen=True)
class Step:
    """One operation on a path."""

    location: Location
    what: str
    cycles: int = 0
    nanoseconds: float = 0.0
    operator: str = ""
    """The function that it calls, if any."""


@dataclass(frozen=True)
class Limit:
    """Why a loop starts its iterations no more often than it does."""

    kind: LimitKind
    summary: str
    steps: tuple[Step, ...] = ()
    advice: str = ""
    subject: str = ""
    """The array or pipe that is at issue, if there is one."""
    certain: bool = False
    """Whether a dependence through memory is known to be real."""


@dataclass(frozen=True)
class Segment:
    """Stages that move together. Tokens wait in a FIFO of `queue` words before the first."""

    first: int
    last: int
    queue: int = 0


@dataclass(frozen=True)
class Tap:
    """A carried value that is `depth` places down a shift register fed by `source`."""

    source: Node
    depth: int


class LsuStyle(StrEnum):
    BLOCKING = "blocking"  # one request at a time, in a sequence
    PIPELINED = "pipelined"  # a request for each access
    COALESCING = "coalescing"  # neighbours share a line
    SPARSE = "sparse"  # a request for each access, and only its own word is kept
    GATHERING = "gathering"  # it shares any line that is still in its buffer
    CACHED = "cached"


class Prefetch(NamedTuple):
    """An earlier stage in which a cached access asks for its line."""

    stage: int
    trails: bool = False
    """Whether another access is just ahead of it, so that it need not ask when it steps on to the next line."""


@dataclass(frozen=True)
class LsuPlan:
    """The unit of one off-chip access. The figures are for a load."""

    style: LsuStyle
    requests: int = 0
    """How many tokens fit between its request and its answer."""
    lines: int = 0
    """How many lines it may have in flight."""
    has_answer_queue: bool = False
    late_ranks: int = 0
    """The ranks of multiplexers that come after that queue."""
    is_scattered: bool = False
    """Whether its addresses have no constant stride."""
    prefetch: Prefetch | None = None


class RamKind(StrEnum):
    RAM = "RAM"
    ROM = "ROM"


@dataclass(frozen=True)
class RamPlan:
    """One bank of an array. It has a copy for each read port."""

    kind: RamKind
    read_ports: Mapping[int, int]
    write_ports: Mapping[int, int]
    """By the number that the schedules bind to, how many accesses take turns on each."""
    in_luts: bool = False
    gives_old_word: bool = True
    """Whether any load counts on that, in the cycle of a store to its word."""

    @property
    def style(self) -> str:
        """As Quartus's `ramstyle`."""
        is_unchecked = self.kind is RamKind.RAM and not self.gives_old_word
        return ", ".join(["MLAB"] * self.in_luts + ["no_rw_check"] * is_unchecked)


class AreaKind(StrEnum):
    LOGIC = "logic"
    REGISTERS = "registers"
    CONTROL = "control"
    OPERATOR = "operator"
    RAM = "ram"
    FIFO = "fifo"
    LOAD_STORE = "load_store"
    INTERFACE = "interface"


class AreaItem(NamedTuple):
    kind: AreaKind
    name: str
    location: Location
    area: Area
    process: str = ""


@dataclass(frozen=True)
class Pipeline:
    """An innermost loop, or an operator, with many tokens in flight. A stage is a cycle of the schedule."""

    loop: Loop | None
    nodes: tuple[Node, ...]
    schedule: Schedule
    ii: int
    segments: tuple[Segment, ...]
    limit: Limit
    orderings: tuple[Ordering, ...] = ()
    hazards: tuple[Hazard, ...] = ()
    """Only those that the schedule alone does not settle."""
    early_guards: frozenset[Node] = frozenset()
    """The accesses whose guards come early enough in their own cycle to spare them an interlock."""
    handovers: tuple[Handover, ...] = ()
    known_distances: Mapping[Node, int] = field(default_factory=dict)
    """The loads that are certain to need what one of the last few iterations stored, and how many back."""
    taps: Mapping[Node, Tap] = field(default_factory=dict)
    lsus: Mapping[Node, LsuPlan] = field(default_factory=dict)
    label: str = ""

    @property
    def latency(self) -> int:
        return self.schedule.length

    def segment_of(self, stage: int) -> Segment:
        return next(segment for segment in self.segments if stage <= segment.last)

    def last_stage_at_risk(self, earlier: Node, later: Node) -> int:
        """The last stage in which an effect has yet to happen, as far as a later token's can tell."""
        start, ready = self.schedule.start[earlier], self.schedule.ready[earlier]
        if earlier.op is not Op.LOAD:
            return start
        if not is_off_chip(earlier):  # A RAM gives the old word to a load that meets a store.
            return start - 1
        # A load is through only once it answers. The wait for that holds up the rest of its segment.
        return ready - (self.segment_of(ready) is self.segment_of(self.schedule.start[later]))

    def may_hold(self, after: int, last: int, tokens: int = 1) -> bool:
        """Whether that many tokens can be in the stages past `after`, up to `last`, while one is at `after`."""
        return last > after and (
            self.segment_of(after) is not self.segment_of(last) or last - after >= tokens * self.ii
        )


@dataclass(frozen=True, eq=False)
class State:
    """One cycle of a sequence. It is skipped unless all the literals of one of its `needs` hold."""

    cycle: int
    needs: tuple[tuple[Literal, ...], ...]

    @property
    def always(self) -> bool:
        return () in self.needs


class Branch(NamedTuple):
    """What a register takes if a condition holds, and if not."""

    condition: Node
    if_true: Update
    if_false: Update


Update: TypeAlias = Node | Branch | None
"""None leaves the register as it is."""


@dataclass(frozen=True)
class Registers:
    """Where a sequence keeps its carried values, and those of the loops directly inside it."""

    owners: Mapping[Node, Node] = field(default_factory=dict)
    """The inner loops' carried values that go on in the register of another, which already holds their first value."""
    held: Mapping[Node, Node] = field(default_factory=dict)
    """The selects that need no logic, since the register of that carried value has made the choice."""
    updates: Mapping[Node, Update] = field(default_factory=dict)
    """What the last state does to the register of each of the sequence's own."""
    exported: frozenset[Node] = frozenset()
    """Those of its own whose registers hold a result, so that the last iteration must leave them alone."""


@dataclass(frozen=True)
class Sequence:
    """A body that one token runs through: states, and inner loops between them. The last state repeats it."""

    loop: Loop | None
    nodes: tuple[Node, ...]
    schedule: Schedule
    elements: tuple[State | LoopPlan, ...]
    floating: frozenset[Node]
    """Wiring and guard logic, which is rebuilt wherever it is used and never stored."""
    exports: tuple[Node, ...]
    """The values that are wanted after the loop."""
    expected_cycles: float
    lsus: Mapping[Node, LsuPlan]
    label: str = ""
    why: str = ""
    """Why its loop is no pipeline."""
    folded: Mapping[Node, int] = field(default_factory=dict)
    """The divisions that keep a small divider to themselves until they end, with the bits that each cycle finds."""
    registers: Registers = field(default_factory=Registers)

    def loops(self) -> list[tuple[int, LoopPlan]]:
        """Each loop within it with its depth, in program order. One that only restarts another adds no depth."""
        found: list[tuple[int, LoopPlan]] = []
        pending: list[tuple[int, State | LoopPlan]] = [(0, each) for each in reversed(self.elements)]
        while pending:
            depth, element = pending.pop()
            if not isinstance(element, State):
                found.append((depth, element))
            if isinstance(element, Sequence):
                within = depth + (not (element.loop and element.loop.hints.restarts))
                pending += [(within, each) for each in reversed(element.elements)]
        return found

    def bodies(self) -> list[LoopPlan]:
        return [self, *(plan for _, plan in self.loops())]


LoopPlan: TypeAlias = Pipeline | Sequence


@dataclass(frozen=True)
class ProcessPlan:
    process: Process
    top: Sequence
    rams: Mapping[Memory, RamPlan]
    area: tuple[AreaItem, ...]

    def loops(self) -> list[tuple[int, LoopPlan]]:
        return self.top.loops()


@dataclass(frozen=True)
class OperatorPlan:
    function: Function
    pipeline: Pipeline
    rams: Mapping[Memory, RamPlan]
    timing: Timing
    """As its callers see it."""
    area: Area
    is_large: bool
    """Whether it has much more logic than a multiplexer for its operands would."""
    block: FloatBlock | None = None
    """The DSP block that it is, in place of its pipeline."""

    @property
    def latency(self) -> int:
        return self.timing.latency


@dataclass(frozen=True)
class DesignPlan:
    design: Design
    target: Target
    choices: Choices
    processes: tuple[ProcessPlan, ...]
    operators: Mapping[str, OperatorPlan]
    surroundings: tuple[AreaItem, ...]
    """The area of what lies between and around the processes."""
    clock_mhz: float
    """What the longest path allows by the delay table, at most the target's clock."""
    critical: Location
    estimated_mhz: float
    """What routing should reach, which may be above the target."""
    remarks: tuple[Diagnostic, ...]
    spending: Spending | None = None
    """If there is a budget, or the choices hold what one paid for."""
    depths: Mapping[str, int] = field(default_factory=dict)
    """By name, the pipes that are deeper than the source asks, since the schedules need that."""

    @property
    def area(self) -> list[AreaItem]:
        """RTL libraries are left out, since nothing is known of their insides."""
        return [*(item for process in self.processes for item in process.area), *self.surroundings]

    @property
    def total_area(self) -> Area:
        return sum((item.area for item in self.area), Area())
