"""If-conversion of one region: the guard of each member, and the selects that stand for each phi.

A member's condition is kept relative to its immediate dominator. Its guard is the dominator's guard and
that condition, so members that always run together share one guard, and a phi needs only what was decided
since the dominator of its join.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence

from headrace.frontend.llvm.control_flow import Edge, Region, edges_from
from headrace.frontend.llvm.logic import any_of, choose
from headrace.ir.builder import Builder
from headrace.ir.nodes import Node

_DEEPEST_CHOICE = 32
"""Nested choices are made from the inside out, so each holds its value until all that lie deeper are made."""


class Predicates:
    """Members are known by their place in the region, and are entered in that order.

    After them comes one more, `repeat`, to which the edges back to the header lead.
    """

    def __init__(self, builder: Builder, region: Region) -> None:
        self._builder = builder
        self.repeat = len(region.members)
        self.taken: dict[Edge, Node] = {}
        """Whether control leaves a member by an edge, given that the member runs. The caller fills it."""
        self._place = {member: place for place, member in enumerate(region.members)}
        self._region = region
        self._fan_out = [len(edges_from(member)) for member in region.members]
        self._incoming: list[dict[int, list[Edge]]] = [defaultdict(list) for _ in range(self.repeat + 1)]
        end = self.repeat + 1
        successors: list[set[int]] = [set() for _ in range(end)]
        for source, member in enumerate(region.members):
            for edge in edges_from(member):
                inside = edge[1] in region.member_of
                target = (self._place[region.member_of[edge[1]]] or self.repeat) if inside else end
                successors[source].add(target)
                if inside:
                    self._incoming[target][source].append(edge)
        self._dominator = _dominators([list(sources) for sources in self._incoming])
        backwards = _dominators([[], *([end - each for each in targets] or [0] for targets in reversed(successors))])
        self._postdominator = [end - backwards[end - place] for place in range(end)]
        self._relative = {0: builder.true}
        self._reached: dict[tuple[int, int], Node] = {}

    def enter(self, place: int) -> Node:
        """A member's guard. Every earlier member's edges must be in `taken`."""
        dominator = self._dominator[place]
        if place and self._postdominator[dominator] != place:
            ways = [
                self._builder.all_of((self._reaches(dominator, source), self._leaves(source, edges)))
                for source, edges in self._incoming[place].items()
            ]
            self._relative[place] = any_of(self._builder, ways)
        return self._reaches(0, place)

    def exit_condition(self, edge: Edge) -> Node:
        source = self._place[self._region.member_of[edge[0]]]
        return self._builder.all_of((self._reaches(0, source), self.taken[edge]))

    def merge(self, place: int, value_on: Callable[[Edge], Node | None]) -> Node | None:
        """The value on whichever edge led to a member. None stands for a value that does not matter."""
        root = self._dominator[place]
        children: dict[int, list[tuple[Node, Node]]] = {root: []}
        for source in self._incoming[place]:
            while source not in children:
                children[source] = []
                source = self._dominator[source]
        depths = {root: 0}
        for member in sorted(children)[1:]:
            depths[member] = depths[self._dominator[member]] + 1
        if max(depths.values()) > _DEEPEST_CHOICE:
            return self._merge_in_order(place, value_on)
        value = None
        for member in sorted(children, reverse=True):
            own = [(self.taken[e], v) for e in self._incoming[place].get(member, ()) if (v := value_on(e))]
            # Of the children that ran, the last is the one from which control came.
            options = own + children[member][::-1]
            value = choose(self._builder, options) if options else None
            if value and member != root:
                children[self._dominator[member]].append((self._relative.get(member, self._builder.true), value))
        return value

    def _merge_in_order(self, place: int, value_on: Callable[[Edge], Node | None]) -> Node | None:
        options = [
            (self._builder.all_of((self._reaches(self._dominator[place], source), self.taken[edge])), value)
            for source, edges in self._incoming[place].items()
            for edge in edges
            if (value := value_on(edge))
        ]
        return choose(self._builder, options) if options else None

    def _leaves(self, source: int, edges: list[Edge]) -> Node:
        if len(edges) == self._fan_out[source]:
            return self._builder.true
        return any_of(self._builder, [self.taken[edge] for edge in edges])

    def _reaches(self, dominator: int, place: int) -> Node:
        """Whether a member runs, given that one of its dominators does."""
        chain = []
        while place != dominator and (dominator, place) not in self._reached:
            chain.append(place)
            place = self._dominator[place]
        condition = self._reached.get((dominator, place), self._builder.true)
        for place in reversed(chain):
            condition = self._reached[dominator, place] = self._builder.all_of((condition, self._relative.get(place)))
        return condition


def _dominators(predecessors: Sequence[list[int]]) -> list[int]:
    """Immediate dominators in an acyclic graph that is numbered in topological order (Cooper, Harvey, Kennedy)."""
    dominator = [0] * len(predecessors)
    for place, sources in enumerate(predecessors):
        common, *others = sorted(sources, reverse=True) or [0]
        for other in others:
            while common != other:
                common, other = (dominator[common], other) if common > other else (common, dominator[other])
        dominator[place] = common
    return dominator
