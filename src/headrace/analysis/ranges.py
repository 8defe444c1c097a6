"""Facts about every value of a region.

Each sweep is sound by itself: a carried value starts unknown, and the second sweep sharpens it with what
the first found out about the values that are copied into it.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from functools import reduce
from weakref import WeakKeyDictionary

from headrace.analysis.facts import Facts, between, exactly, facts_of, join, unknown
from headrace.analysis.induction import counter_facts_bits, counter_tests, exact_trips, most_trips, step_of
from headrace.analysis.sums import SUMMING_OPS, alignment, below_limit, within_trips
from headrace.ir.design import Memory
from headrace.ir.nodes import PURE_OPS, Loop, LoopHints, Node, Op, mask, walk
from headrace.ir.region import Region

_MOST_COPIES = 48
_MOST_SUMMED = 1 << 20
_PASSING = SUMMING_OPS | {Op.RESULT}


class Ranges:
    """`ranges[node]` gives the facts of any node. Those of nodes outside the region come from `outer`."""

    def __init__(self, body: list[Node], outer: Ranges | None = None, constant_memories: Iterable[Memory] = ()) -> None:
        self._outer = outer._facts if outer else {}
        self._facts: dict[Node, Facts] = {}
        self._tables = {memory: _table_facts(memory) for memory in constant_memories}
        self.most_trips: dict[Loop, int] = {}
        nodes = list(walk(body))
        self.stores = Counter(node.access.space for node in nodes if node.op is Op.STORE)
        self._position = {node: index for index, node in enumerate(nodes)}
        self._sweep(nodes, None)
        changed = {node for node in _sources_first(nodes) if self._sharpen(node)}
        if changed:
            self._sweep(nodes, changed)
        loops = (node for node in nodes if isinstance(node, Loop))
        sums = [(node, loop) for loop in loops for node in loop.carried if node.args[1].op in _PASSING]
        for _ in range(2):  # One sum may start from another.
            if not (changed := {node for node, loop in sums if self._bound_sum(node, loop)}):
                break
            self._sweep(nodes, changed)

    def __getitem__(self, node: Node) -> Facts:
        if node.op is Op.CONST:
            return exactly(node.constant, node.width)
        return self._facts.get(node) or self._outer.get(node) or unknown(node.width)

    def include(self, body: list[Node]) -> None:
        """Learn the facts of nodes that have been made since."""
        self._facts |= Ranges(body, self)._facts

    def hints_of(self, loop: Loop) -> LoopHints:
        """A loop's hints, with what is known of its trip count."""
        exact = exact_trips(loop)
        return replace(loop.hints, most_trips=exact or self.most_trips.get(loop), exact_trips=bool(exact))

    def may_wrap(self, counter: Node, loop: Loop) -> bool:
        if loop not in self.most_trips:
            return True
        low, high = self[counter.args[0]].unsigned()
        travel = (step_of(counter) or 0) * (self.most_trips[loop] - 1)
        return low + travel < 0 or bool(max(0, high + travel) >> counter.width)

    def _sweep(self, nodes: list[Node], changed: set[Node] | None) -> None:
        for node in nodes:
            if isinstance(node, Loop):
                self._count(node, changed)
            elif changed is not None and changed.isdisjoint(node.args):
                continue
            elif node.op in PURE_OPS:
                self._set(node, facts_of(node, self.__getitem__), changed)
            elif node.op is Op.RESULT:
                self._set(node, self[node.args[0]], changed)
            elif node.op is Op.LOAD and node.access.space in self._tables and node.width == node.access.space.word_bits:
                self._set(node, self._tables[node.access.space], changed)

    def _set(self, node: Node, facts: Facts, changed: set[Node] | None) -> None:
        if changed is not None and facts != self[node]:
            changed.add(node)
        self._facts[node] = facts

    def _count(self, loop: Loop, changed: set[Node] | None) -> None:
        """Bound the loop's counters by its trip count."""
        tests = counter_tests(loop, lambda node: self._position.get(node, -1) < self._position[loop])
        bounds = [most_trips(test, self[test.counter.args[0]], self[test.limit]) for test in tests]
        if trips := min(filter(None, [*bounds, loop.hints.most_trips]), default=0):
            self.most_trips[loop] = trips
        for carried in loop.carried:
            if step := step_of(carried):
                start = self[carried.args[0]]
                travel = step * (trips - 1 if trips else 1 << carried.width)
                low, high = start.low + min(travel, 0), start.high + max(travel, 0)
                fixed = mask(counter_facts_bits(step, start))
                self._set(carried, between(carried.width, low, high, fixed, start.ones), changed)

    def _bound_sum(self, carried: Node, loop: Loop) -> bool:
        old, trips = self[carried], self.most_trips.get(loop, 0)
        if old.high - old.low < 2 or step_of(carried):
            return False
        found = [below_limit(carried, self.__getitem__)]
        found += [within_trips(carried, trips, self.__getitem__)] if 0 < trips <= _MOST_SUMMED else []
        new = min([old, *filter(None, found)], key=lambda facts: facts.high - facts.low)
        zeros = mask(alignment(carried, self.__getitem__))
        if new is old and not zeros & ~old.known:
            return False
        self._facts[carried] = between(carried.width, new.low, new.high, old.known | zeros, old.ones)
        return True

    def _sharpen(self, carried: Node) -> bool:
        if step_of(carried):
            return False
        facts, nothing = self._facts, unknown(carried.width)
        sources, seen, pending = set(), {carried}, list(carried.args)
        while pending:
            node = pending.pop()
            if node in seen:
                continue
            seen.add(node)
            op = node.op
            is_copy = op is Op.SELECT or op is Op.RESULT or (op is Op.CARRIED and node not in facts)
            if is_copy and len(seen) < _MOST_COPIES and node in self._position:
                pending += node.args[-2:]
            elif self[node] == nothing:
                facts.setdefault(carried, self[carried])  # The next place of a shift register need look no further.
                return False
            else:
                sources.add(self[node])
        facts[carried] = reduce(join, sorted(sources))
        return True


_KNOWN: WeakKeyDictionary[Region, Ranges] = WeakKeyDictionary()


def ranges_of(region: Region) -> Ranges:
    """Worked out once, since a pass that finds nothing to do hands the same region on."""
    if region not in _KNOWN:
        _KNOWN[region] = Ranges(region.body)
    return _KNOWN[region]


def _sources_first(nodes: list[Node]) -> Iterable[Node]:
    """The carried values, with each shift register in the order that its words move."""
    waiting = dict.fromkeys(node for node in nodes if node.op is Op.CARRIED)
    for node in list(waiting):
        chain = []
        while node in waiting:
            del waiting[node]
            chain.append(node)
            node = node.args[-1]
        yield from reversed(chain)


def _table_facts(memory: Memory) -> Facts:
    return reduce(join, (exactly(word, memory.word_bits) for word in sorted(set(memory.contents or (0,)))))
