"""Bounds on carried values that are no plain counters, as the span of a butterfly or the ends of a binary search.

Each is guessed to stay within some bits, and the guess is doubled until an iteration keeps to it.
"""

from collections.abc import Mapping

from headrace.analysis.facts import Facts, between, facts_of, join
from headrace.analysis.ranges import Ranges
from headrace.ir.conditions import literals
from headrace.ir.nodes import PURE_OPS, Loop, Node, Op

_MOST_BITS, _MOST_VISITS, _MOST_DEPTH = 17, 4000, 60


class Settled:
    def __init__(self, loop_of: Mapping[Node, Loop], ranges: Ranges) -> None:
        self.loop_of, self.ranges = loop_of, ranges
        self._visits = 0

    def facts(self, node: Node) -> Facts:
        return self._facts(node, {}, {}, 0)

    def _facts(self, node: Node, known: dict[Node, Facts], limits: Mapping[Node, int], depth: int) -> Facts:
        """`known` has the guesses, and what follows from them. A value in `limits` is known to be below that."""
        self._visits += 1
        if node not in known:
            found = self.ranges[node]
            if found.unsigned_bits > _MOST_BITS and self._visits < _MOST_VISITS and depth < _MOST_DEPTH:
                if node.op in PURE_OPS:
                    found = facts_of(node, lambda each: self._facts(each, known, limits, depth + 1))
                elif node in self.loop_of:
                    found = self._guess(node, known, depth + 1) or found
            known[node] = found
        low, high = known[node].signed()
        is_cut = node in limits and 0 <= low < limits[node] <= high
        return between(node.width, low, limits[node] - 1) if is_cut else known[node]

    def _guess(self, carried: Node, known: dict[Node, Facts], depth: int) -> Facts | None:
        limits = {
            test.args[0]: test.args[1].constant
            for test, holds in literals(self.loop_of[carried].repeat)
            if holds and test.op in (Op.SLT, Op.ULT) and test.args[1].op is Op.CONST
        }
        guesses = {node: facts for node, facts in known.items() if node.op is Op.CARRIED}
        found = self._facts(carried.args[0], dict(guesses), {}, depth)
        while (bits := found.unsigned_bits) <= min(_MOST_BITS, carried.width - 2):
            guess = between(carried.width, 0, (1 << bits) - 1)
            found = join(guess, self._facts(carried.args[1], {**guesses, carried: guess}, limits, depth))
            if found.unsigned_bits == bits:
                return guess
        return None
