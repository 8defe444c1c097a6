"""Whether neighbouring iterations of an innermost loop can run side by side, and what that takes.

They then do each operation together, in `order`. That keeps the meaning if every recurrence is a scan or a tally, and
no iteration needs what another stores.
"""

from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from typing import TypeAlias

import rustworkx

from headrace.analysis.spaces.histograms import Tally, find_tallies
from headrace.analysis.spaces.meetings import carries
from headrace.analysis.spaces.overlaps import (
    Apart,
    Tests,
    conflicts,
    is_steady,
    may_spread,
    output_counter,
    small_index,
    stretches,
)
from headrace.analysis.spaces.scans import Scan, as_scan
from headrace.analysis.spaces.space import Refusal, Space, accesses_in, array_of
from headrace.analysis.spaces.streams import Stream, find_streams, stride_of
from headrace.ir.accesses import extent, is_off_chip, space_name, talks_to_outside
from headrace.ir.conditions import literals
from headrace.ir.nodes import EFFECT_OPS, MEMORY_OPS, Ivdep, Loop, Node, Op
from headrace.ir.region import backward_slice, inner_loops, results_of

Step: TypeAlias = Node | Stream | Scan | Tally
_MOST_ACCESSES = 256


def check_directives(loop: Loop) -> None:
    asked = loop.asked
    if loop.hints.calls or loop.hints.callees:
        raise Refusal("its iterations are calls")
    if (asked.ii or 1) > 1 or not asked.pipeline or asked.max_concurrency or asked.unroll:
        raise Refusal("the source says how to build it")


def find_widening(space: Space, loop: Loop) -> "Widening":
    """With the tests made as far out in its nest as they can be."""
    check_directives(loop)
    if inner_loops(loop):
        raise Refusal("it has a loop inside it")
    if any(map(talks_to_outside, loop.body)):
        raise Refusal("its pipes, fences or volatile accesses take one word at a time")
    if len(accesses_in([loop])) > _MOST_ACCESSES:
        raise Refusal(f"it has more than {_MOST_ACCESSES} accesses")
    roots = [loop]
    for outer in reversed(space.around[loop]):
        is_quiet = not any(map(talks_to_outside, outer.body)) and outer.asked.pipeline
        if outer.hints.calls or outer.hints.callees or len(inner_loops(outer)) > 1 or not is_quiet:
            break
        roots.append(outer)
    for root in reversed(roots[1:]):
        with suppress(Refusal):
            return Widening(space, loop, root)
    return Widening(space, loop, loop)


class Widening:
    """`root` is the nest that has a slow copy, if there are `tests`, and around which tallies are kept apart."""

    def __init__(self, space: Space, loop: Loop, root: Loop) -> None:
        self.space, self.loop, self.root, self.count = space, loop, root, space.count(loop)
        self.tests = Tests()
        self.tallies = find_tallies(space, loop, root) if not self.count.exits else []
        self._tallied = {node for each in self.tallies for node in (each.load, each.store)}
        self._ordered: list[tuple[Node, Node]] = []
        self._has_shift = False
        accesses = [node for node in loop.body if node.op in MEMORY_OPS and node not in self._tallied]
        if any(node.access.atomic for node in accesses):
            raise Refusal("its atomic operations take one word at a time")
        if any(len(node.args) > 1 + (node.op is Op.STORE) for node in accesses):
            raise Refusal("it has an access to a part of a word")
        self.packed = [node for node in accesses if is_off_chip(node) and output_counter(space, node, loop)]
        """The stores of filters."""
        loads = (node for node in accesses if node.op is Op.LOAD and is_off_chip(node))
        self.tables = {node: index[2] - index[1] + 1 for node in loads if (index := small_index(space, node, loop))}
        """The loads that each lane makes for itself, with the number of elements that they can reach."""
        off_chip = [node for node in accesses if is_off_chip(node) and node not in (*self.packed, *self.tables)]
        self._strides = {node: stride_of(space, node, loop) for node in off_chip}
        unsure = [pair for pair in conflicts(accesses) if not self._settle(*pair)]
        self._check_own_stores(accesses)
        self.rows = self._row_loop()
        self.streams = find_streams(space, loop, off_chip, self._ordered, self.rows)
        self.lead = max((each.lead for each in self.streams), default=0)
        self.lead_rows = max((each.lead_rows for each in self.streams), default=0)
        self.rows = self.rows if self.lead_rows else None
        self._test_overlaps(unsure)
        self.deciding = backward_slice((node for node, _ in self.count.exits), {*loop.carried, *loop.body})
        self.order = self._sorted()
        self.aligned = list(self._check_exits())
        """The streams that decide an exit. A vector of each must stay within a line that is read for certain."""
        self.independent = list(self._independent())

    def _is_promised(self, loop: Loop) -> bool:
        return loop.hints.work_items or Ivdep() in loop.asked.ivdep

    def _settle(self, first: Node, second: Node) -> bool:
        """False if only a test at run time can tell."""
        space, loop = self.space, self.loop
        if first in self.packed or second in self.packed:
            if array_of(first) == array_of(second):
                raise Refusal(f"it both packs elements into '{space_name(first)}' and uses others")
            return False
        distance = (space.address(second) - space.address(first)).constant
        is_same = array_of(first) == array_of(second) and (len(first.access.pointers) == 1 or distance is not None)
        is_same |= not is_off_chip(first)
        if (self._is_promised(loop) and is_off_chip(first)) or (is_same and not carries(space, loop, first, second)):
            if distance is None or not is_off_chip(first) or -extent(second) < distance < extent(first):
                self._ordered.append((first, second))
            return True
        stride = self._strides.get(first, 0)
        is_alike = stride == self._strides.get(second) and extent(first) == extent(second) <= abs(stride)
        if first.op is Op.LOAD and is_alike and (distance or 0) * stride < 0:  # It reads ahead of the store.
            self._ordered.append((first, second))
            self._has_shift = True
            return True
        if is_same and (distance is not None or not is_off_chip(first)):
            raise Refusal(f"an iteration may need what an earlier one stores in '{space_name(first)}'")
        return False

    def _check_own_stores(self, accesses: list[Node]) -> None:
        for node in accesses:
            if node.op is Op.STORE and not is_off_chip(node) and carries(self.space, self.loop, node, node):
                raise Refusal(f"two iterations may store to one word of '{space_name(node)}'")

    def _row_loop(self) -> Loop | None:
        """The loop around this one, if it does nothing else and can start a few rows early."""
        space, loop = self.space, self.loop
        outer = space.around[loop][-1] if self.root is not loop else None
        if not outer or not (space.count(outer).is_counted and self.count.is_counted and is_steady(space, loop, outer)):
            return None
        if any(node.op in EFFECT_OPS for node in outer.body) or (loop.guard and space.varies(loop.guard, outer)):
            return None
        passed = {each.args[1] for each in outer.carried if self._passes_through(each)}
        is_plain = all(space.is_counter(each) or each.args[1] in passed for each in outer.carried)
        results = (node.args[0] for node in results_of(outer, space.body_around(outer)))
        return outer if is_plain and all(each in passed for each in results) else None

    def _passes_through(self, carried: Node) -> bool:
        """Whether only the inner loop changes a value of the outer one, which a row with no work then leaves alone."""
        following = carried.args[1]
        if following.op is Op.SELECT and following.args[0] is self.loop.guard and following.args[2] is carried:
            following = following.args[1]
        inner = (each for each in self.loop.carried if each.args[0] is carried and not self.space.is_counter(each))
        return following.op is Op.RESULT and any(each.args[1] is following.args[0] for each in inner)

    def _test_overlaps(self, unsure: list[tuple[Node, Node]]) -> None:
        space, root = self.space, self.root
        if root is not self.loop and any(array_of(first) == array_of(second) for first, second in unsure):
            raise Refusal("two parts of one array may overlap")
        is_free = all(map(self._is_promised, (*space.within(self.loop, root), self.loop)))
        everything = [node for node in accesses_in([root]) if is_off_chip(node)]
        others = [pair for pair in conflicts(everything) if array_of(pair[0]) != array_of(pair[1]) and not is_free]
        pairs = list(dict.fromkeys([*unsure, *others]))
        reach = stretches(space, dict.fromkeys(node for pair in pairs for node in pair), root)
        if reach is None or (pairs and not (self.count.bounds or self.count.exact)):
            one, other = map(space_name, pairs[0])
            raise Refusal(f"'{one}' and '{other}' may overlap, and their lengths are not known beforehand")
        alone = {each.first for each in self.streams if len(each.members) == 1 and each.stride and not each.lead}
        tested: dict[tuple[object, object], Apart] = {}
        for first, second in pairs:
            a, b = reach[first], reach[second]
            if a is b:
                raise Refusal(f"an iteration may need what an earlier one stores in '{space_name(first)}'")
            distance = space.address(second) - space.address(first)
            is_alike = a.high - a.low == b.high - b.low == extent(first) == extent(second) and {first, second} <= alone
            is_alike = is_alike and not any(space.varies(atom, root) for atom in distance.atoms) and not self.rows
            key = (b, a) if (b, a) in tested else (a, b)
            tested[key] = Apart(a, b, is_alike and (key not in tested or tested[key].may_be_same))
            self._ordered += [(first, second)] * is_alike
        self.tests.apart += tested.values()

    def _sorted(self) -> list[Step]:
        loop, space = self.loop, self.space
        nodes = [*loop.carried, *loop.body]
        home: dict[Node, Step] = {node: node for node in nodes}
        home |= {member.node: each for each in self.streams for member in each.members}
        home |= {node: each for each in self.tallies for node in (each.load, each.store.args[1], each.store)}
        links = [(value, node) for node in nodes if not space.is_counter(node) for value in node.inputs]
        links = [(a, b) for a, b in [*links, *self._ordered] if a in home]
        graph, steps = _graph(home, links)
        for cycle in (each for each in rustworkx.strongly_connected_components(graph) if len(each) > 1):
            group = [steps[at] for at in sorted(cycle)]
            values = [each for each in group if isinstance(each, Node) and each.op not in EFFECT_OPS]
            if len(values) < len(group) or not (scan := as_scan(values)):
                names = (each.name for each in values if each.op is Op.CARRIED and each.name)
                name = next((f"'{each}'" for each in names), "a value")
                if any(each.op is Op.CALL for each in values):
                    raise Refusal(f"the floating-point operations on {name} keep their order")
                raise Refusal(f"each iteration needs {name} from the one before")
            home |= dict.fromkeys(values, scan)
        graph, steps = _graph(home, links)
        early = {home[node] for node in self.deciding}
        rank = {at: f"{step not in early:d}{at:09}" for at, step in enumerate(steps)}
        order = [steps[at] for at in rustworkx.lexicographical_topological_sort(graph, key=rank.__getitem__)]
        if set(order[: len(early)]) != early:
            raise Refusal("its exit may depend on what it stores")
        return order

    def _check_exits(self) -> Iterator[Stream]:
        if not self.count.exits:
            return
        if self.lead:
            raise Refusal("it has both a window and an early exit")
        if table := next((node for node in self.tables if node in self.deciding), None):
            raise Refusal(f"to read '{space_name(table)}' ahead of its exit test would not be safe")
        deciding = [each for each in self.streams if any(member.node in self.deciding for member in each.members)]
        for stream in deciding:
            is_certain = all(set(literals(each.node.guard)) <= set(self.count.exits) for each in stream.members)
            is_dense = stream.stride in (0, extent(stream.first)) and extent(stream.first) <= stream.first.access.align
            if not is_certain or not is_dense or len(stream.members) > 1:
                raise Refusal(f"to read '{space_name(stream.first)}' ahead of its exit test would not be safe")
        moving = [each for each in deciding if each.stride]
        if len(moving) > 1 and self.root is not self.loop:
            raise Refusal("its arrays may not be aligned alike")
        if any(array_of(a.first) == array_of(b.first) for a, b in product(moving, moving) if a is not b):
            raise Refusal("its exit test reads one array at two places")
        yield from moving

    def _independent(self) -> Iterator[Loop]:
        """The loops through whose pointers, once the tests have passed, no iteration depends on another."""
        space = self.space
        for loop in reversed((*space.within(self.loop, self.root), self.loop)):
            sites = [node for node in accesses_in([loop]) if is_off_chip(node) and node not in self._tallied]
            own = [pair for pair in conflicts(sites) if array_of(pair[0]) == array_of(pair[1])]
            unproved = [pair for pair in own if loop is not self.loop and carries(space, loop, *pair)]
            if self._has_shift or self._is_promised(loop) or not all(node.access.pointers for node in sites):
                return
            for first, second in unproved:
                loops = space.within(first, self.root)
                is_own = space.address(first) == space.address(second) and extent(first) == extent(second)
                if not (is_own and may_spread(space, first, loops) and stretches(space, [first], self.root)):
                    return
                self.tests.spread.append((first, self.root, loops))
            yield loop


def _graph(
    home: dict[Node, Step], links: list[tuple[Node, Node]]
) -> tuple["rustworkx.PyDiGraph[int, None]", list[Step]]:
    steps = list(dict.fromkeys(home.values()))
    index = {step: at for at, step in enumerate(steps)}
    graph: rustworkx.PyDiGraph[int, None] = rustworkx.PyDiGraph()
    graph.add_nodes_from(range(len(steps)))
    graph.add_edges_from_no_data([(index[home[a]], index[home[b]]) for a, b in links if home[a] is not home[b]])
    return graph, steps
