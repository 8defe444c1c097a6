"""Recurrences that join one term to a value in each iteration, by an associative operation."""

from collections.abc import Collection
from dataclasses import dataclass
from enum import Enum, auto

from headrace.ir.conditions import literals
from headrace.ir.design import Operator
from headrace.ir.nodes import Node, Op, mask

_IDENTITIES = {Op.ADD: 0, Op.OR: 0, Op.XOR: 0, Op.AND: -1, Op.MUL: 1}
_EXTREMES = ("fmin_", "fmax_")
_INFINITIES = {16: 0x7C00, 32: 0x7F80_0000, 64: 0x7FF << 52}


class Kind(Enum):
    TOTAL = auto()  # of `op`
    GREATEST = auto()  # by `op`, which is true if its first operand is the less
    LEAST = auto()
    LATEST = auto()


@dataclass(frozen=True)
class Join:
    kind: Kind
    op: Op = Op.SELECT
    operator: Operator | None = None

    def identity(self, width: int) -> int:
        sign = 1 << (width - 1)
        if self.operator and self.operator.name.startswith(_EXTREMES):
            return mask(width - 1)  # They pass over a NaN.
        if self.kind is Kind.TOTAL:
            return sign if self.operator else _IDENTITIES[self.op]
        if self.kind is Kind.LATEST:
            return 0
        if self.operator:
            ends = sign | _INFINITIES[width], _INFINITIES[width]
        else:
            ends = (sign, sign - 1) if self.op is Op.SLT else (0, mask(width))
        return ends[self.kind is Kind.LEAST]


@dataclass(frozen=True)
class Scan:
    carried: Node
    join: Join
    nodes: frozenset[Node]
    """All of the recurrence."""


def as_scan(group: Collection[Node]) -> Scan | None:
    """The next value is then the present one, joined with what the next would be if the present were the identity."""
    inside = frozenset(group)
    carried = [node for node in group if node.op is Op.CARRIED]
    if len(carried) != 1 or carried[0].is_unset:
        return None
    joins, pending = set[Join](), [carried[0].args[1]]
    for node in pending:
        if node is not carried[0]:
            onward = [arg for arg in node.args[-2:] if arg in inside]
            is_choice = node.op is Op.SELECT and len(onward) == 2 and node.args[0] not in inside
            if not is_choice:
                if len(onward) != 1 or not (join := _join(node, onward[0], inside)):
                    return None
                joins.add(join)
            pending += [each for each in onward if each not in pending]
    return Scan(carried[0], joins.pop(), inside) if len(joins) == 1 else None


def _join(node: Node, old: Node, inside: frozenset[Node]) -> Join | None:
    if node.op in _IDENTITIES or (node.op is Op.SUB and old is node.args[0]):
        return Join(Kind.TOTAL, Op.ADD if node.op is Op.SUB else node.op)
    if node.op is Op.CALL and node.operator.relaxed and node.operator.name.startswith("fadd_"):
        return Join(Kind.TOTAL, Op.CALL, node.operator)
    if node.op is Op.CALL and node.operator.name.startswith(_EXTREMES) and old is node.args[0]:
        return Join(Kind.TOTAL, Op.CALL, node.operator)
    if node.op is not Op.SELECT:
        return None
    takes_if = old is node.args[2]
    tests = [each for each in literals(node.args[0], takes_if) if each[0] in inside]
    if not tests:
        return Join(Kind.LATEST)
    (test, holds), new = tests[0], node.args[1 if takes_if else 2]
    if len(tests) > 1 or test.args not in ((old, new), (new, old)):
        return None
    kind = Kind.GREATEST if (test.args[0] is old) == holds else Kind.LEAST
    if test.op in (Op.ULT, Op.SLT):
        return Join(kind, test.op)
    # A NaN that is never taken keeps the order of floats associative.
    is_ordered = test.op is Op.CALL and holds and test.operator.name.startswith(("flt_", "fle_"))
    return Join(kind, Op.CALL, test.operator) if is_ordered and old.width in _INFINITIES else None
