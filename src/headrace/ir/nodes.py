"""Operations of the program IR.

The IR is predicated SSA (Chen, Mendis and Amarasinghe, PLDI 2022): a body is a list of nodes in program
order, and the only structure is the loop. A pure node always has a value. An effect happens only if its
guard is 1, and otherwise yields an arbitrary value. Every value is a bit vector of at least one bit.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from typing import TYPE_CHECKING, TypeAlias

from headrace.diagnostics import NOWHERE, Location

if TYPE_CHECKING:
    from headrace.ir.design import Access, Operator, Pipe

Attribute: TypeAlias = "int | str | Access | Pipe | Operator | LoopHints | Loop | None"


class Op(StrEnum):
    CONST = "const"  # attr: the value, unsigned. Constants belong to no body.
    PARAM = "param"  # attr: the position. An argument of a Function.

    # Two operands as wide as the result. Dividing by zero gives an arbitrary value.
    ADD = "add"
    SUB = "sub"
    MUL = "mul"
    UDIV = "udiv"
    SDIV = "sdiv"
    UREM = "urem"
    SREM = "srem"
    AND = "and"
    OR = "or"
    XOR = "xor"
    NOT = "not"  # one operand
    REGISTER = "register"  # Its one operand, which hardware has a cycle later.

    # (value, amount). The amount has any width; shifting everything out leaves zeros, or sign bits.
    SHL = "shl"
    LSHR = "lshr"
    ASHR = "ashr"

    # Two operands of one width; one bit of result.
    EQ = "eq"
    ULT = "ult"
    SLT = "slt"

    SELECT = "select"  # (condition, if 1, if 0)
    SLICE = "slice"  # attr: the lowest bit taken
    CONCAT = "concat"  # the least significant part comes first
    ZEXT = "zext"
    SEXT = "sext"
    CALL = "call"  # attr: Operator. A pure function of its operands.

    LOAD = "load"  # (address), and on a Port perhaps one enable bit for each byte; attr: Access
    STORE = "store"  # (address, value), and on a Port perhaps one enable bit for each byte; attr: Access
    FENCE = "fence"  # Global memory is up to date, both ways, at this point.
    READ = "read"  # attr: Pipe. Waits for a word.
    WRITE = "write"  # (value); attr: Pipe. Waits for room.
    TRY_READ = "try_read"  # attr: Pipe. The word, with one more bit on top that says whether there was one.
    TRY_WRITE = "try_write"  # (value); attr: Pipe. One bit: whether there was room.

    LOOP = "loop"  # (repeat); attr: LoopHints. The body runs once, and again while `repeat` is 1.
    CARRIED = "carried"  # (initial, next). `initial` at first, then what `next` was one iteration earlier.
    # attr: True if `initial` never matters.
    RESULT = "result"  # (value); attr: the Loop. The value in the last iteration; arbitrary if it never ran.


class _QuickLookup(type):
    """Python 3.11 finds an enum's members through a hook, which makes each `Op.ADD` four times as slow."""

    def __iter__(cls) -> Iterator[Op]:
        return iter(_OPS.values())

    def __call__(cls, value: str) -> Op:
        return _OPS[value]


_OPS = {op.value: op for op in Op}
Op.__class__ = _QuickLookup  # type: ignore[assignment]

MEMORY_OPS = frozenset({Op.LOAD, Op.STORE})
PIPE_OPS = frozenset({Op.READ, Op.WRITE, Op.TRY_READ, Op.TRY_WRITE})
EFFECT_OPS = MEMORY_OPS | PIPE_OPS | {Op.FENCE}
COMPARISONS = frozenset({Op.EQ, Op.ULT, Op.SLT})
SHIFTS = frozenset({Op.SHL, Op.LSHR, Op.ASHR})
DIVISIONS = frozenset({Op.UDIV, Op.SDIV, Op.UREM, Op.SREM})
WIRING_OPS = frozenset({Op.SLICE, Op.CONCAT, Op.ZEXT, Op.SEXT})
PURE_OPS = frozenset(Op) - EFFECT_OPS - {Op.CONST, Op.PARAM, Op.LOOP, Op.CARRIED, Op.RESULT}


class Node:
    """An operation and the value that it yields. `width` is 0 where there is none.

    `guard` is a one-bit node on effects and loops; None means always. `name` is the user's name for the
    value, if it has one. `attr` is for copying; read it through the view for the operation, such as `access`.
    """

    __slots__ = ("args", "attr", "guard", "location", "name", "op", "width")

    constant: int
    low: int
    is_unset: bool
    access: Access
    pipe: Pipe
    operator: Operator
    loop: Loop

    def __init__(
        self,
        op: Op,
        width: int,
        args: tuple[Node, ...] = (),
        attr: Attribute = None,
        guard: Node | None = None,
        location: Location = NOWHERE,
        name: str = "",
    ) -> None:
        self.op = op
        self.width = width
        self.args = args
        self.attr = attr
        self.guard = guard
        self.location = location
        self.name = name

    @property
    def inputs(self) -> tuple[Node, ...]:
        return (*self.args, self.guard) if self.guard else self.args

    def __repr__(self) -> str:
        detail = self.attr if isinstance(self.attr, int) else self.name
        return f"<{self.op}:{self.width} {detail}>"


# Each view is the slot itself under another name, since a property would make every pass slower.
for _view in Node.__annotations__:
    setattr(Node, _view, vars(Node)["attr"])


@dataclass(frozen=True)
class Ivdep:
    """A promise that iterations fewer than `safelen` apart (0: any two) do not depend through memory."""

    safelen: int = 0
    array: str = ""
    pointer: str = ""
    """The whole array of a Memory, or else the Pointer, that it covers. With neither it covers all."""
    of_work_items: bool = field(default=False, compare=False)
    """Whether it follows from the rules for work-items, and is no directive of the source's."""
    proved: bool = field(default=False, compare=False)
    """Whether the rewrite that made the loop vouches for it."""


POINTERS_APART = Ivdep(pointer="*", proved=True)
"""Covers all accesses to global memory. Two through different pointers may meet only within one innermost loop."""


@dataclass(frozen=True)
class SharedCallee:
    """A function with one copy for so many calls."""

    name: str
    calls: int


@dataclass(frozen=True)
class LoopRequests:
    """What the source asks of a loop. None means that it did not ask."""

    ii: int | None = None
    unroll: int | None = None
    """A partial unroll that is still to do. Full unrolls are done before import."""
    ivdep: tuple[Ivdep, ...] = ()
    flatten_levels: int | None = None
    """0 for all."""
    max_concurrency: int | None = None
    max_interleaving: int | None = None
    speculated_iterations: int | None = None
    pipeline: bool = True
    fusion: bool = True
    fuse: bool = False
    """Whether to fuse it with a neighbour that asks the same, even if that slows either."""


@dataclass(frozen=True)
class LoopHints:
    """What is asked of a loop, what is known of it, and where it came from. What is decided is in the plan."""

    asked: LoopRequests = LoopRequests()

    calls: bool = False
    """The endless loop over a process's invocations."""
    work_items: bool = False
    """Iterations are work-items: independent through memory, except for atomic accesses."""
    private: tuple[str, ...] = ()
    """The memories that only its body uses, which `ivdep` and `work_items` do not cover."""
    most_trips: int | None = None
    """A bound on the trip count, kept because later passes hide the test that showed it."""
    exact_trips: bool = False
    """Whether the loop always runs `most_trips` times."""
    callees: tuple[SharedCallee, ...] = ()
    """It is no loop of the source's, and has an iteration for each call of these functions."""
    overrun: bool = False
    """Iterations past the last one have no effect and change no result, so they may start before it is known."""
    restarts: bool = False
    """It is no loop of the source's, and only starts its one inner loop again after a wrong guess."""
    independent: tuple[str, ...] = ()
    """The banked arrays through which no iteration depends on another. A bank's addresses no longer show it."""
    own_rows: tuple[str, ...] = ()
    """The arrays and pointers in which no two iterations meet, where it takes the source's products to show that."""
    is_fallback: bool = False
    """It runs only where a test at run time rules out the faster copy that a budget paid for."""
    is_scout: bool = False
    """It is a copy that only finds the range of some indices, for such a test."""
    shares_operators: bool = False
    """Whether its multipliers are to take turns wherever they can, since a budget counts on that."""
    why_sequence: str = ""
    """If a budget has no room for a pipeline."""

    id: str = ""
    """See `ir/identity.py`."""
    history: tuple[str, ...] = ()
    """What the passes did to this loop, in words for the report."""
    merged: tuple[Location, ...] = ()
    """The other source loops that this one now does the work of."""
    flattened: tuple[Location, ...] = ()
    fused: tuple[Location, ...] = ()
    """Of those and itself: the ones that had loops inside them, and the ones that run side by side."""
    lanes: int = 1
    """How many runs of an inner loop take turns in it."""
    nest_trips: int | None = None
    """If it is a flattened nest: a bound on its iterations in one run, or in one call."""


class Loop(Node):
    """A loop. Its body sees every earlier value; later nodes see the body only through RESULT."""

    __slots__ = ("body", "carried")

    def __init__(self, hints: LoopHints, guard: Node | None, location: Location) -> None:
        super().__init__(Op.LOOP, 0, (), hints, guard, location)
        self.carried: list[Node] = []
        self.body: list[Node] = []

    @property
    def hints(self) -> LoopHints:
        assert isinstance(self.attr, LoopHints)
        return self.attr

    @property
    def asked(self) -> LoopRequests:
        return self.hints.asked

    @property
    def repeat(self) -> Node:
        return self.args[0]


def walk(body: Iterable[Node]) -> Iterator[Node]:
    """Every node in program order: a loop, then its carried values, then its body."""
    pending = [iter(body)]
    while pending:
        for node in pending[-1]:
            yield node
            if isinstance(node, Loop):
                pending.append(iter(node.carried + node.body))
                break
        else:
            pending.pop()


def power_of_two(least: int) -> int:
    return 1 << (least - 1).bit_length()


def mask(width: int) -> int:
    return (1 << width) - 1


def signed(value: int, width: int) -> int:
    return value - (1 << width) if value >> (width - 1) else value
