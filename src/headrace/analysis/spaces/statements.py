"""What a contraction is made of. `contractions.py` says what they mean."""

from __future__ import annotations

from dataclasses import dataclass, field

from headrace.analysis.spaces.dimensions import Dimension
from headrace.ir.conditions import Literal
from headrace.ir.nodes import Node


@dataclass(eq=False)
class State:
    """`present` and `final` stand for its value in a step, and after the last. With no `initial` it has no past."""

    following: Node
    initial: Node | None
    present: Node
    final: Node


@dataclass(eq=False)
class Operand:
    """Values that a step needs, and that a buffer holds: a load, or what another statement has found."""

    nodes: list[Node]
    dimensions: list[Dimension]
    producer: Statement | None = None


@dataclass(eq=False)
class Statement:
    kept: list[Dimension]
    summed: list[Dimension]
    conditions: list[Literal] = field(default_factory=list)
    """Of a step."""
    states: list[State] = field(default_factory=list)
    stores: list[tuple[Node, Node]] = field(default_factory=list)
    """Each with the value that it stores in the end."""
    operands: list[Operand] = field(default_factory=list)
    step: list[Node] = field(default_factory=list)
    """What a step works out from its operands."""

    @property
    def dimensions(self) -> list[Dimension]:
        return [*self.kept, *self.summed]
