"""Rebuilds chains of one associative operation as trees, in which the values that come last pass the least logic.

Loop invariants are combined first, so that they leave the loop, and the values on a recurrence last, be that
through a register or a RAM.
"""

import heapq
from collections.abc import Callable
from typing import TypeAlias

from headrace.analysis.induction import step_of
from headrace.analysis.recurrences import recurrences
from headrace.ir.accesses import is_off_chip
from headrace.ir.design import Port
from headrace.ir.nodes import WIRING_OPS, Node, Op, mask, signed, walk
from headrace.ir.region import Region, count_uses, inner_loops
from headrace.passes.rewrite import Rewriter

_LEVELS = {Op.MUL: 6, Op.CALL: 12, Op.LOAD: 6, Op.ADD: 3, Op.SUB: 3, Op.ULT: 3, Op.SLT: 3}
_LEVELS_OFF_CHIP = 100
_SHORT_SUM = 2
_OPPOSITE = {Op.SHL: Op.LSHR, Op.LSHR: Op.SHL}

_Term: TypeAlias = tuple[Node, bool]
"""A value, and whether it counts negatively."""


def balance(region: Region) -> Region:
    return Balancer(region).rewrite(region)


def is_relaxed(node: Node, operation: str) -> bool:
    """Whether a node is a floating-point `fadd` or `fmul` that may be reassociated."""
    return node.op is Op.CALL and node.operator.relaxed and node.operator.name.startswith(f"{operation}_")


class Balancer(Rewriter):
    def __init__(self, region: Region) -> None:
        super().__init__()
        uses = count_uses(region)
        self.interior: set[Node] = set()
        self.lateness: dict[Node, tuple[bool, int]] = {}
        for node in walk(region.body):
            if family := self.family(node):
                self.interior.update(arg for arg in node.args if uses[arg] == 1 and self.family(arg) == family)
        self.interior &= set(walk(region.body))
        self.single_use = {node for node, count in uses.items() if count == 1}
        self.recurring: set[Node] = set()
        for loop in region.loops():
            groups = [loop.carried] if inner_loops(loop) else (g for g in recurrences(loop) if any(map(self.family, g)))
            self.recurring.update(
                each for group in groups for each in group if each.op is Op.CARRIED and not step_of(each)
            )
        stores = (node for node in walk(region.body) if node.op is Op.STORE and not is_off_chip(node))
        self.stored = {(node.access.space, *node.args) for node in stores}

    def family(self, node: Node) -> object:
        """Nodes of one family may be regrouped among themselves. One-bit logic keeps its order, for guards' sake."""
        if node.op in (Op.ADD, Op.SUB):
            return Op.ADD
        if node.op is Op.XOR or (node.op in (Op.AND, Op.OR) and node.width > 1):
            return node.op
        return node.operator if is_relaxed(node, "fadd") or is_relaxed(node, "fmul") else None

    def is_recurrent(self, old: Node) -> bool:
        """Whether a carried value or a load may come from its own value in an earlier iteration."""
        return old in self.recurring

    def join(self, root: Node, x: Node, y: Node) -> Node:
        return self.b.pure(root.op, root.width, (x, y), root.attr)

    def masked(self, node: Node) -> Node | None:
        """Whether a shift leaves anything, as for a sticky bit, is a matter of a mask, which needs no shifter."""
        shift = node.args[0] if node.op is Op.EQ and node.args[1].op is Op.CONST and not node.args[1].constant else node
        if shift is node or shift.op not in _OPPOSITE or shift not in self.single_use or shift.args[0].op is Op.CONST:
            return None
        b, (value, amount) = self.b, self.values(shift.args)
        return b.equals(b.binary(Op.AND, value, b.binary(_OPPOSITE[shift.op], b.const(-1, value.width), amount)), 0)

    def copy(self, node: Node) -> Node | None:
        if node in self.interior:
            return None
        made = self.tree(node) if self.family(node) else self.masked(node) or super().copy(node)
        if made:
            _, level = self.time(made)
            if node.op is Op.LOAD and self.is_recurrent(node):
                self.lateness[made] = (True, level)
        return made

    def value(self, old: Node) -> Node:
        made = super().value(old)
        if made.op is Op.CARRIED and old.op is Op.CARRIED:
            self.lateness[made] = (self.is_recurrent(old), 0)
        return made

    def time(self, node: Node) -> tuple[bool, int]:
        """Whether a new node hangs on a recurrence, and how many levels of logic lead to it."""
        if node not in self.lateness:
            recurrent, level = max((self.lateness.get(arg, (False, 0)) for arg in node.args), default=(False, 0))
            off_chip = node.op is Op.LOAD and isinstance(node.access.space, Port)
            cost = _LEVELS_OFF_CHIP if off_chip else 0 if node.op in WIRING_OPS else _LEVELS.get(node.op, 1)
            self.lateness[node] = (recurrent, level + cost)
        return self.lateness[node]

    def tree(self, root: Node) -> Node:
        leaves, pending = [], [(root, 1)]
        while pending:
            node, sign = pending.pop()
            if node is root or node in self.interior:
                pending += [(node.args[1], -sign if node.op is Op.SUB else sign), (node.args[0], sign)]
            else:
                leaves.append((node, sign))
        if self.family(root) is Op.ADD:
            old = next((each for each in leaves if each[1] > 0 and self.is_old_word(each[0], root)), None)
            if not old or len(leaves) <= _SHORT_SUM:
                return self.sum(leaves, root.width)
            leaves.remove(old)
            return self.b.add(self.value(old[0]), self.sum(leaves, root.width))
        terms = [(self.value(leaf), False) for leaf, _ in leaves]
        return self.combine(terms, lambda x, y: (self.join(root, x[0], y[0]), False))[0]

    def is_old_word(self, leaf: Node, total: Node) -> bool:
        """Whether a term is what the RAM held where the total goes. The next update of that word waits for it."""
        loads = (node for node in (leaf, *leaf.args[1:]) if node.op is Op.LOAD)
        return any((node.access.space, node.args[0], total) in self.stored for node in loads)

    def sum(self, leaves: list[tuple[Node, int]], width: int) -> Node:
        """Terms with one constant factor are added before they are multiplied."""
        b, constant = self.b, 0
        by_factor: dict[int, list[Node]] = {}
        for leaf, sign in leaves:
            if leaf.op is Op.CONST:
                constant += sign * leaf.constant
            elif leaf.op is Op.MUL and leaf.args[1].op is Op.CONST and leaf in self.single_use:
                factor = signed(sign * leaf.args[1].constant & mask(width), width)
                by_factor.setdefault(factor, []).append(self.value(leaf.args[0]))
            else:
                by_factor.setdefault(sign, []).append(self.value(leaf))
        terms = [(value, sign < 0) for sign in (1, -1) for value in by_factor.pop(sign, ())]
        for factor, values in by_factor.items():
            total, _ = self.combine([(value, False) for value in values], self.signed_sum)
            terms.append((b.binary(Op.MUL, total, b.const(abs(factor), width)), factor < 0))
        total, negated = self.combine(terms or [(b.const(0, width), False)], self.signed_sum)
        return b.binary(Op.SUB, b.const(constant, width), total) if negated else b.add(total, constant)

    def signed_sum(self, x: _Term, y: _Term) -> _Term:
        if x[1] == y[1]:
            return self.b.add(x[0], y[0]), x[1]
        return self.b.binary(Op.SUB, *((y[0], x[0]) if x[1] else (x[0], y[0]))), False

    def combine(self, terms: list[_Term], join: Callable[[_Term, _Term], _Term]) -> _Term:
        heap = [(self.b.depth(term[0]), self.time(term[0]), order, term) for order, term in enumerate(terms)]
        heapq.heapify(heap)
        for order in range(len(terms), 2 * len(terms) - 1):
            made = join(heapq.heappop(heap)[3], heapq.heappop(heap)[3])
            heapq.heappush(heap, (self.b.depth(made[0]), self.time(made[0]), order, made))
        return heap[0][3]
