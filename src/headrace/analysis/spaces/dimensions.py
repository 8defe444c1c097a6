"""Neighbouring nests of counted loops with linear addresses, and which of their loops are the same dimension."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from headrace.analysis.spaces.forms import Form
from headrace.analysis.spaces.overlaps import is_bounded, widest_end
from headrace.analysis.spaces.space import Count, Refusal, Space, accesses_in, array_of
from headrace.analysis.spaces.widening import check_directives
from headrace.ir.accesses import space_name, talks_to_outside
from headrace.ir.nodes import EFFECT_OPS, Loop, Node, Op, walk
from headrace.ir.region import results_of

_MOST_DIMENSIONS, _MOST_ACCESSES, _MOST_OPERATIONS = 9, 48, 4000


@dataclass(eq=False)
class Dimension:
    """Loops with one trip count that step through the same elements."""

    loops: list[Loop]
    count: Count
    expected: int
    """Its trip count, or a guess at that."""
    parent: Dimension | None = None
    """The one on which its trip count depends."""
    widens: bool = False
    """Whether that count rises with the parent's counter."""

    @property
    def loop(self) -> Loop:
        return self.loops[0]

    @property
    def name(self) -> str:
        return self.loop.hints.id


class Nests:
    """Raises Refusal if the nests are not of that kind."""

    def __init__(self, space: Space, roots: Sequence[Loop]) -> None:
        self.space, self.roots, self._sites = space, list(roots), accesses_in(roots)
        self.dimension: dict[Loop, Dimension] = {}
        self._origin: dict[Node, Node] = {}
        self.address, self.slope = cache(self._address), cache(self._slope)
        self._check_shape()
        for root in roots:
            self._name_dimensions(root)
        self.dimensions = list(dict.fromkeys(self.dimension.values()))
        self._names: dict[Node, Node] = {loop: each.loop for loop, each in self.dimension.items()}

    def origin(self, node: Node) -> Node:
        """The node of the source that this is, or is a copy of."""
        return self._origin.get(node, node)

    def root_of(self, node: Node) -> Loop | None:
        node = self.origin(node)
        return next((root for root in self.roots if root in self.space.around.get(node, ())), None)

    def _address(self, access: Node) -> Form:
        return self.space.address(access).renamed(self._names)

    def _slope(self, access: Node, dimension: Dimension) -> Form:
        return self.address(access).slope(dimension.loop)

    def _around(self, node: Node) -> tuple[Loop, ...]:
        root = self.root_of(node)
        assert root
        return self.space.within(self._origin.get(node, node), root)

    def _check_shape(self) -> None:
        space, nodes = self.space, list(walk(self.roots))
        body = space.body_around(self.roots[0])
        between = body[body.index(self.roots[0]) : body.index(self.roots[-1])] if self.roots[-1] in body else None
        if between is None or any(n not in self.roots and (n.op in EFFECT_OPS or n.op is Op.LOOP) for n in between):
            raise Refusal("other work lies between its nests")
        if any(results_of(root, body) for root in self.roots):
            raise Refusal("its outer loop passes a value on")
        if any(map(talks_to_outside, nodes)) or any(node.access.atomic for node in self._sites):
            raise Refusal("its pipes, fences or atomic operations take one word at a time")
        if len(self._sites) > _MOST_ACCESSES or len(nodes) > _MOST_OPERATIONS:
            raise Refusal(f"it has more than {_MOST_ACCESSES} accesses, or {_MOST_OPERATIONS} operations")
        for root in self.roots:
            for loop in (node for node in walk([root]) if isinstance(node, Loop)):
                check_directives(loop)
                if not space.count(loop).is_counted or not is_bounded(space, loop, root):
                    raise Refusal("the trip count of one of its loops is not known before it starts")
            for node in accesses_in([root]):
                is_known = space.is_affine(space.address(node), root) and space.is_foreseeable(node.args[:1], root)
                if not is_known or len(node.args) > 1 + (node.op is Op.STORE):
                    raise Refusal(f"the addresses in '{space_name(node)}' do not follow from its counters")

    def _name_dimensions(self, root: Loop) -> None:
        space = self.space
        for loop in (node for node in walk([root]) if isinstance(node, Loop)):
            count, widest = space.count(loop), widest_end(space, loop, root)
            taken = {self.dimension[each] for each in space.within(loop, root)}
            same = (each for each in self.dimension.values() if each not in taken and self._is_same(loop, each))
            parent = self.dimension[widest[0]] if widest else None
            self.dimension[loop] = next(same, None) or Dimension(
                [], count, space.expected_trips(loop), parent, bool(widest and widest[1])
            )
            self.dimension[loop].loops.append(loop)
        if len(set(self.dimension.values())) > _MOST_DIMENSIONS:
            raise Refusal(f"it has more than {_MOST_DIMENSIONS} dimensions")

    def _is_same(self, loop: Loop, dimension: Dimension) -> bool:
        space, names = self.space, dict[Node, Node]((each, own.loop) for each, own in self.dimension.items())
        first, second = space.count(loop), dimension.count
        tests = ({each.is_signed for each in count.bounds} for count in (first, second))
        if first.last is None or second.last is None or first.last.renamed(names) != second.last.renamed(names):
            return False
        if not first.exact and next(tests) != next(tests):
            return False
        steps = [
            {(array_of(node), space.address(node).slope(each)) for each in loops for node in accesses_in([each])}
            for loops in ([loop], dimension.loops)
        ]
        return any(slope for _, slope in steps[0] & steps[1])
