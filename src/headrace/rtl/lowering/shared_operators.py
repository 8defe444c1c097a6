"""The operators that the loops of a process take turns on."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field

from headrace.ir.nodes import Node, Op
from headrace.ir.operands import operand_core, operator_kind
from headrace.rtl.lowering.dividers import FoldedDivider
from headrace.rtl.lowering.ports import SharedPort, Use
from headrace.rtl.lowering.process_resources import ProcessResources
from headrace.rtl.lowering.stage import Stage, operation
from headrace.rtl.netlist import Signal, Wire, any_of, concat, logic


@dataclass
class _Operator:
    """Its first row of registers holds the chosen operands."""

    example: Node
    result: Wire
    port: SharedPort = field(default_factory=SharedPort)
    moves: list[Sequence[Signal]] = field(default_factory=list)
    """For each user, when each row takes a value of that user's."""


class SharedOperators:
    def __init__(self, resources: ProcessResources) -> None:
        self.resources, self.module = resources, resources.module
        self.steps: list[Signal] = []
        self.step = self.module.wire("step", 1)
        """High when any state of a sequence is left. The operators that states use move on with it."""
        self._operators: dict[tuple[Hashable, int], _Operator] = {}
        self._dividers: dict[tuple[Hashable, int], FoldedDivider] = {}

    def folded_divider(self, node: Node, unit: int, steps: int, stage: Stage, operands: Sequence[Signal]) -> Signal:
        """It takes the operands as a state is left, and moves on with each later one."""
        key = operator_kind(node), unit
        if key not in self._dividers:
            self._dividers[key] = FoldedDivider(self.module, operands[0].width, operands[1].width, steps)
        self._dividers[key].port.uses.append(Use(stage.valid, stage.fire, tuple(operands)))
        return self._dividers[key].result

    def operator(
        self, node: Node, unit: int, chosen: Signal, value: Callable[[Node], Signal], moves: Sequence[Signal]
    ) -> Signal:
        """The result comes once each of the `moves` has been high, in turn."""
        key = operator_kind(node), unit
        if key not in self._operators:
            name = "product" if node.op is Op.MUL else node.operator.name
            self._operators[key] = _Operator(node, self.module.wire(name, node.width))
        operator = self._operators[key]
        cores = tuple(value(operand_core(arg)[0] if node.op is Op.MUL else arg) for arg in node.args)
        operator.port.uses.append(Use(chosen, moves[0], cores))
        operator.moves.append(moves)
        return operator.result

    def finish(self) -> None:
        self.step.drive(any_of(self.steps))
        for divider in self._dividers.values():
            divider.finish(self.step)
        for operator in self._operators.values():
            node, (takes, *rows) = (
                operator.example,
                (any_of(dict.fromkeys(r)) for r in zip(*operator.moves, strict=True)),
            )
            chosen = (operator.port.value(at) for at in range(len(node.args)))
            operands: list[Signal] = [self.module.register("operand", v.width).write(v, takes) for v in chosen]
            if node.op is Op.CALL:
                operator.result.drive(self.resources.call(node.operator.name, operands, concat(rows) if rows else None))
            else:
                cores = zip(node.args, operands, strict=True)
                extended = [logic(a.op, a.width, (core,)) if core.width < a.width else core for a, core in cores]
                operator.result.drive(operation(node, extended))
