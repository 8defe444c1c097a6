"""One cycle's worth of work, in a pipeline or a sequence, and the handshake that lets its token leave."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from headrace.ir.nodes import WIRING_OPS, Node, Op
from headrace.plan.model import LoopPlan, Schedule
from headrace.rtl.lowering.carried import CarriedRegister
from headrace.rtl.netlist import Const, Logic, Module, Signal, any_of, logic


class Stage:
    """The token leaves, and all of the stage's effects happen, in a cycle where `fire` is high.

    `willing` leaves out the `refusals`, which are the answers to the stage's own requests, so that a request
    never depends on its answer. The plan puts at most one request that can be refused in a stage.
    """

    def __init__(self, module: Module, name: str, valid: Signal, work: Iterable[Node] = ()) -> None:
        self.name, self.valid = name, valid
        self.stalls: list[Signal] = []
        self.refusals: list[Signal] = []
        self.willing = module.wire(f"{name}_willing", 1)
        self.fire = module.wire(f"{name}_fire", 1, _source_lines(work))

    def close(self, room: Signal) -> Signal:
        """Settle the handshake, given that a token can move on. Returns whether this stage can take one."""
        stalled, refused = any_of(self.stalls), any_of(self.refusals)
        self.willing.drive(self.valid & room & ~stalled)
        self.fire.drive(self.willing & ~refused)
        return room & ~(self.valid & (stalled | refused))


def _source_lines(nodes: Iterable[Node]) -> str:
    """As in `fir.cpp:12-15, taps.h:3`."""
    lines: dict[str, list[int]] = defaultdict(list)
    for place in {node.location: None for node in nodes if node.op not in WIRING_OPS}:
        if place.is_users:
            lines[Path(place.user.file).name].append(place.user.line)
    return ", ".join(f"{file}:{min(at)}" + f"-{max(at)}" * (max(at) > min(at)) for file, at in lines.items())


def signal_prefix(plan: LoopPlan) -> str:
    return plan.label.rpartition(".")[2].lower() or "top"


def by_stage(nodes: Iterable[Node], schedule: Schedule) -> dict[int, list[Node]]:
    found: dict[int, list[Node]] = defaultdict(list)
    for node in nodes:
        found[schedule.start[node]].append(node)
    return found


@dataclass(frozen=True)
class Entry:
    """How a token comes to a loop. It runs the loop from the next cycle on, if `guard` is high as it `arrives`."""

    arrives: Signal
    guard: Signal
    nearing: Signal
    """High as it arrives, and perhaps on its way there. It is known much earlier, so it can steer wide registers."""
    value: Callable[[Node], Signal]
    """An outer value in the cycle of arrival."""
    stable: Callable[[Node], Signal]
    """An outer value from then on."""
    early: Mapping[Node, tuple[Signal, Signal]] = field(default_factory=dict)
    """The first values that are loaded by the state that makes them: when, and with what."""

    borrowed: Mapping[Node, CarriedRegister] = field(default_factory=dict)
    """The carried values that go on in a register that already holds their first value."""

    def first(self, carried: Node) -> tuple[Signal, Signal]:
        """When to load a carried value's register, and with what. The last such cycle counts."""
        return self.early.get(carried) or (self.nearing, self.value(carried.args[0]))

    def registers(self, module: Module, carried: Iterable[Node]) -> dict[Node, CarriedRegister]:
        """A loop finishes those that it has not borrowed."""
        return {
            node: self.borrowed.get(node) or CarriedRegister(module.register(node.name or "carried", node.width))
            for node in carried
        }


def constant(node: Node) -> Signal:
    return Const(node.constant, node.width)


def operation(node: Node, operands: list[Signal]) -> Signal:
    """The logic of a pure node, under the user's name and with its source line."""
    signal = logic(node.op, node.width, tuple(operands), node.low if node.op is Op.SLICE else 0)
    if isinstance(signal, Logic) and node.op not in WIRING_OPS and (node.name or node.width > 1):
        signal.hint = node.name or node.op.value
        signal.comment = node.location.brief if node.location.line else ""
    return signal


def rebuilt(
    root: Node, floating: Container[Node], stored: Callable[[Node], Signal], made: dict[Node, Signal]
) -> Signal:
    """A value from the nearest stored ones, through the nodes that are never stored. `made` remembers."""
    pending = [root]
    while pending:
        node = pending[-1]
        missing = [arg for arg in node.args if arg not in made] if node in floating and node not in made else []
        if missing:
            pending += missing
            continue
        pending.pop()
        if node in floating and node not in made:
            made[node] = operation(node, [made[arg] for arg in node.args])
        elif node not in made:
            made[node] = constant(node) if node.op is Op.CONST else stored(node)
    return made[root]
