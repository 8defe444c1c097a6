"""How the addresses of off-chip accesses move with their loops: a guide to traffic and reuse, and no proof."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from headrace.analysis.dependence import Dependences
from headrace.analysis.induction import exact_trips, step_of
from headrace.ir.accesses import is_off_chip, line_bytes
from headrace.ir.nodes import EFFECT_OPS, Loop, Node, Op
from headrace.ir.region import defined_in, sources_of

_LANES = _SHORT_TRIPS = 4
_ROW_OF_ITEMS_BITS = 4
"""A row of work-items is taken to be 16 long, unless its counter is narrower. One bit is only the flag of its end."""


@dataclass(frozen=True, eq=False)
class Walk:
    """An access, and for each loop around it, outermost first, the bytes that its address moves in an iteration."""

    node: Node
    loops: tuple[Loop, ...]
    strides: tuple[int | None, ...]
    """None where that is no constant."""
    sources: frozenset[Node]
    """What its address is worked out from, within those loops."""

    @cached_property
    def is_scattered(self) -> bool:
        """Whether the innermost loop gets the address from data."""
        inside = defined_in(self.loops[-1]) if self.loops else set()
        return any(node.op in EFFECT_OPS and node in inside for node in self.sources)

    def words(self, level: int, most: int = 1) -> float:
        """How many words of the port an iteration of one of its loops moves on by."""
        stride = self.strides[level]
        return most if stride is None else min(most, abs(stride) / line_bytes(self.node))

    @property
    def words_alone(self) -> float:
        """For each run of the access. An inner loop may start somewhere else each time."""
        trips, stride = exact_trips(self.loops[-1]), self.strides[-1]
        counters = [each for each in self.loops[-1].carried if each in self.sources]
        if stride and any(_moves_seldom(each, defined_in(self.loops[-1])) for each in counters):
            row_bits = min([_ROW_OF_ITEMS_BITS, *(each.width for each in counters if each.width > 1)])
            return min(1, self.words(-1) + 2.0**-row_bits)
        if len(self.loops) < 2 or not stride or (self.strides[-2] == stride * trips if trips else self._has_long_runs):
            return self.words(-1)
        return min(1, self.words(-1) + 1 / (trips or _SHORT_TRIPS))

    @cached_property
    def _has_long_runs(self) -> bool:
        """Whether it goes along work-items, or along whole rows: of a matrix, a triangle or a sparse matrix."""
        loop, inside = self.loops[-1], defined_in(self.loops[-1])
        bounds = {each for each in sources_of(loop.repeat, past_effects=False) - inside if each.op is not Op.CONST}
        if loop.hints.work_items or any(node.op is Op.MUL and bounds & set(node.args) for node in self.sources):
            return True
        if any(node.op is Op.LOAD for node in bounds):
            return any(each.args[0] in bounds for each in loop.carried if each in self.sources)
        return not bounds.isdisjoint(self.loops[-2].carried)

    @property
    def steps_far(self) -> bool:
        """Whether its innermost loop is known to move it by a line or more, or by a row of some length."""
        if self.strides[-1] is not None:
            return self.words(-1) == 1
        counters = {each for each in self.loops[-1].carried if step_of(each)}
        products = (node for node in self.sources if node.op is Op.MUL and not self.is_scattered)
        return any(not counters.isdisjoint(sources_of(node, self.sources)) for node in products)

    @property
    def words_in_lanes(self) -> float:
        """Its next run is then in the next iteration of the loop around its own."""
        across = self.words(-2) if len(self.loops) > 1 else 1
        return across + (1 - across) * min(1, _LANES * self.words(-1)) / _LANES


def walks(body: list[Node], dependences: Dependences, around: tuple[Loop, ...] = ()) -> Iterator[Walk]:
    varying = [defined_in(loop) for loop in around] if any(map(is_off_chip, body)) else []
    for node in body:
        if isinstance(node, Loop):
            yield from walks(node.body, dependences, around if node.hints.calls else (*around, node))
        elif is_off_chip(node):
            strides = (_stride(node, loop, inside, dependences) for loop, inside in zip(around, varying, strict=True))
            yield Walk(node, around, tuple(strides), frozenset(sources_of(node.args[0], varying[0] if around else ())))


def _stride(access: Node, loop: Loop, inside: set[Node], dependences: Dependences) -> int | None:
    """A counter that is no plain one, as of work-items or a merged nest, mostly steps by one."""
    moving = (each for each in loop.carried if not _moves_seldom(each, inside))
    own, stride = {*moving, *(node for node in loop.body if node.op in EFFECT_OPS)}, 0
    for term, factor in dependences.forms.of(access.args[0]).terms.items():
        sources = sources_of(term, inside)
        if term in own and term.op is Op.CARRIED and (step_of(term) or not any(n.op in EFFECT_OPS for n in sources)):
            stride += factor * (step_of(term) or 1)
        elif not own.isdisjoint(_at_hand(term, inside, loop)):
            return None
    return stride


def _at_hand(term: Node, inside: set[Node], loop: Loop) -> set[Node]:
    """What a value is made from, up to the values that a loop carries."""
    between = sources_of(term, inside - set(loop.carried))
    return {term, *between, *(each for node in between for each in node.args)}


def _moves_seldom(carried: Node, inside: set[Node]) -> bool:
    """As the second index of work-items does, which stays as it is until the first wraps."""
    following = carried.args[1]
    if following.op is not Op.SELECT or carried not in following.args[1:]:
        return False
    return not any(node.op in EFFECT_OPS for node in sources_of(following.args[0], inside))
