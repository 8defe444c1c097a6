"""Which costly operations of a body never matter together, as on the two sides of an `if`."""

from collections.abc import Callable, Hashable, Iterable
from typing import NamedTuple

from headrace.analysis.need import needed_when, outside_values
from headrace.analysis.order import prerequisites
from headrace.ir.accesses import is_ram_load
from headrace.ir.conditions import Conditions, Literal
from headrace.ir.nodes import SHIFTS, Loop, Node, Op
from headrace.ir.operands import operator_kind

_MOST_CANDIDATES = 256
_SHIFTER_GRAIN = 16
"""Shifters whose widths round up to the same multiple of this are alike."""


class Case(NamedTuple):
    """`when` all hold if the operation matters, and do not if an earlier one of its group does."""

    node: Node
    when: tuple[Literal, ...]


def is_wide_shift(node: Node) -> bool:
    return (
        node.op in SHIFTS and node.width > _SHIFTER_GRAIN and node.args[0].op is not Op.CONST and node.args[1].width > 3
    )


def exclusive_groups(loop: Loop, exports: Iterable[Node], is_costly: Callable[[Node], bool]) -> list[list[Case]]:
    """Each group could be one operation on chosen operands, and all of them at once leave the body without a cycle."""
    candidates = list(filter(is_costly, loop.body))[:_MOST_CANDIDATES]
    if len(set(map(_kind, candidates))) == len(candidates):
        return []
    # The guard of a load from a RAM may decide whether another has the port.
    choosers = [node.guard for node in loop.body if node.guard and is_ram_load(node)]
    wanted = [loop.repeat, *(each.args[1] for each in loop.carried), *exports, *choosers]
    need = needed_when(loop.body, wanted, {node: outside_values(node) for node in loop.body if isinstance(node, Loop)})
    grouper = _Grouper(loop.body, [node for node in candidates if need.get(node)], need)
    return [group for group in grouper.groups if len(group) > 1]


def _kind(node: Node) -> Hashable:
    if node.op in SHIFTS:
        return node.op, -(-node.width // _SHIFTER_GRAIN)
    return node.operator if node.op is Op.CALL else operator_kind(node)


class _Grouper:
    """Sets of candidates are masks, with a bit for each."""

    def __init__(self, body: list[Node], candidates: list[Node], need: dict[Node, frozenset[Literal]]) -> None:
        self.need, self.conditions = need, Conditions()
        self.order = {node: at for at, node in enumerate(need)}
        self.bit = {node: 1 << at for at, node in enumerate(candidates)}
        self.before: dict[Node, int] = {}
        for node, earlier in prerequisites(body).items():
            self.before[node] = self._with_sources(earlier)
        self.groups: list[list[Case]] = []
        self.waits = {self.bit[node]: self.before[node] for node in candidates}
        """For each group, by the mask of its members: the candidates that it waits for."""
        for node in candidates:
            if not any(_kind(group[0].node) == _kind(node) and self._joins(node, group) for group in self.groups):
                self.groups.append([Case(node, ())])

    def _with_sources(self, nodes: Iterable[Node]) -> int:
        found = 0
        for node in nodes:
            found |= self.before.get(node, 0) | self.bit.get(node, 0)
        return found

    def _joins(self, node: Node, group: list[Case]) -> bool:
        found = [self._telling(node, each.node) for each in group]
        when = tuple(dict.fromkeys(filter(None, found)))
        if None in found:
            return False
        old = sum(self.bit[each.node] for each in group)
        waits = self.waits[old] | self.before[node] | self._with_sources(test for test, _ in when)
        reached, previous = waits, 0
        while reached != previous:
            previous = reached
            for members, earlier in self.waits.items():
                reached |= members | earlier if members & reached else 0
        if reached & (old | self.bit[node]):
            return False
        del self.waits[old], self.waits[self.bit[node]]
        self.waits[old | self.bit[node]] = waits
        group.append(Case(node, when))
        return True

    def _telling(self, node: Node, other: Node) -> Literal | None:
        """A literal that holds when `node` matters, fails when `other` does, and is itself right in both cases."""
        own, others = self.need[node], self.need[other]
        for test, holds in sorted(own - others, key=lambda each: (self.order[each[0]], each[1])):
            is_right = not self._with_sources([test]) or self.need[test] <= own & others
            rivals = (each for each, value in others if value and holds)
            if is_right and ((test, not holds) in others or any(self.conditions.exclusive(test, n) for n in rivals)):
                return test, holds
        return None
