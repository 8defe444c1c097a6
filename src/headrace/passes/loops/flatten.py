"""Merges a loop with the loops directly inside it, so that the pipeline never drains between them.

Each iteration of the new loop is one iteration of one inner loop. The code before the first inner loop runs
with its first iteration, and the code after any inner loop with that loop's last. An inner loop that is
skipped costs one iteration.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from headrace.analysis.dependence import probably_apart, promised_apart
from headrace.ir.nodes import MEMORY_OPS, POINTERS_APART, PURE_OPS, Ivdep, Loop, LoopHints, Node, Op, walk
from headrace.ir.region import Region, backward_slice, count_uses, defined_in, inner_loops
from headrace.passes.rewrite import Rewriter

_MOST_STARTS = 3


def flatten(nest: Region) -> Region:
    """`nest` is one loop whose inner loops are all innermost, and its results."""
    return _Flattener(nest).rewrite(nest)


def merged_hints(outer: Loop) -> LoopHints:
    inner = inner_loops(outer)
    # Promises say nothing of the code around an inner loop, nor of another inner loop, in one outer iteration.
    around, within = ([node for node in body if node.op in MEMORY_OPS] for body in (outer.body, inner[0].body))
    tested = POINTERS_APART in outer.asked.ivdep
    may_meet = any(
        Op.STORE in (a.op, b.op) and a.access.space is b.access.space and not promised_apart(a.access, b.access)
        for a, b in product(around, within + around)
        if a is not b and not (tested and probably_apart(a.access, b.access))
    )
    holds = len(inner) == 1 and not may_meet
    lasting = (each for each in outer.asked.ivdep if not each.safelen)
    promises = tuple(each for each in lasting if (holds and each in inner[0].asked.ivdep) or _is_kept(each, outer))
    every, places = [outer, *inner], (place for each in inner for place in (each.location, *each.hints.merged))
    asked = replace(
        outer.asked,
        ii=max((each.asked.ii for each in inner if each.asked.ii), default=None),
        ivdep=promises,
        speculated_iterations=0 if any(each.asked.speculated_iterations == 0 for each in every) else None,
        max_concurrency=min(filter(None, (each.asked.max_concurrency for each in inner)), default=None),
    )
    return replace(
        outer.hints,
        own_rows=(),
        asked=asked,
        most_trips=None,
        nest_trips=nest_trips(outer),
        flattened=(outer.location, *(place for each in inner for place in each.hints.flattened)),
        fused=tuple(place for each in every for place in each.hints.fused),
        exact_trips=False,
        lanes=min(each.hints.lanes for each in inner),
        work_items=holds and all(each.hints.work_items for each in every),
        private=tuple(dict.fromkeys(name for each in every for name in each.hints.private)),
        history=tuple(dict.fromkeys(line for each in every for line in each.hints.history)),
        merged=(*outer.hints.merged, *(place for place in places if place != outer.location)),
    )


def nest_trips(outer: Loop) -> int | None:
    """A bound on the iterations of the flattened nest, in one run or in one call."""
    inner = [each.hints.nest_trips or each.hints.most_trips or 0 for each in inner_loops(outer)]
    rounds = 1 if outer.hints.calls else outer.hints.most_trips
    return rounds * sum(inner) if rounds and all(inner) else None


def _is_kept(promise: Ivdep, outer: Loop) -> bool:
    """Whether only one inner loop reaches the pointer that a promise names, and promises as much."""
    users = [
        node
        for node in outer.body
        if any(n.op in MEMORY_OPS and promise.pointer in (p.name for p in n.access.pointers) for n in walk([node]))
    ]
    if len(users) != 1 or not isinstance(users[0], Loop):
        return False
    return users[0].hints.work_items or promise in users[0].asked.ivdep


def _rings(loop: Loop) -> Iterator[list[Node]]:
    """The shift registers whose later places feed their first, as rotating partial sums do."""
    inside, following = defined_in(loop), {each.args[1]: each for each in loop.carried if not each.is_unset}
    for head in (each for each in following.values() if each.args[1].op is not Op.CARRIED and each in following):
        ring = [head]
        while ring[-1] in following:
            ring.append(following[ring[-1]])
        starts = {each.args[0] for each in ring}
        if len(starts) <= _MOST_STARTS and not backward_slice([head.args[1]], inside).isdisjoint(ring[1:]):
            yield ring


class _Flattener(Rewriter):
    def __init__(self, nest: Region) -> None:
        super().__init__()
        self.uses = count_uses(nest)

    def copy_loop(self, loop: Loop, guard: Node) -> Node:
        b, inner = self.b, inner_loops(loop)
        b.open_loop(merged_hints(loop), guard)
        self.bind(loop.carried, [b.carried(self.value(each.args[0]), each.name) for each in loop.carried])
        first = b.carried(b.true, "first")
        young = [first]
        """For each count, whether the inner loop that is running has had no more iterations before this one."""
        phase = b.carried(b.const(0, (len(inner) - 1).bit_length()), "phase") if len(inner) > 1 else b.false
        threaded = self.threaded(loop) if len(inner) == 1 else {}
        cuts = [-1, *(at for at, node in enumerate(loop.body) if isinstance(node, Loop)), len(loop.body)]
        fleeting: set[Node] = set()
        """Old values whose copies are right only in the iteration that makes them."""
        moment, endings, following = b.all_of([b.equals(phase, 0), first]), [], {}
        for number in range(len(inner) + 1):
            segment = loop.body[cuts[number] + 1 : cuts[number + 1]]
            self.copy_under(moment, segment)
            if number == len(inner):
                break
            child = inner[number]
            b.location = child.location
            starts = [self.value(each.args[0]) for each in child.carried]
            for node in segment:
                if node.width and (node.op not in PURE_OPS or not fleeting.isdisjoint(node.args)):
                    fleeting.add(node)
                    self.hold(node, moment, also_now=number == 0)
            here = b.equals(phase, number)
            running = b.all_of([here, self.value(child.guard) if child.guard else None])
            rings = self.enter_rings(child, young, threaded)
            registers = [
                rings.get(each) or self.enter(each, start, first if number == 0 else None, threaded)
                for each, start in zip(child.carried, starts, strict=True)
            ]
            self.copy_under(running, child.body)
            b.location = child.location
            staying = b.all_of([running, self.value(child.repeat)])
            for each, start, register in zip(child.carried, starts, registers, strict=True):
                value = self.value(each.args[1])
                if each in rings:
                    b.carry(register, rings.get(each.args[1], value))
                elif each in threaded:
                    following[threaded[each]] = b.select(running, value, register)
                else:
                    b.carry(
                        register,
                        value if each.is_unset or self.new[each] is not register else b.select(staying, value, start),
                    )
            self.new[child] = b.true
            moment = b.all_of([here, b.invert(staying)])
            endings.append(moment)
        b.location = loop.location
        for each in loop.carried:
            register = self.new[each]
            b.carry(register, following.get(each) or b.select(moment, self.value(each.args[1]), register))
        for flag, younger in zip(young, [b.false, *young], strict=False):
            b.carry(flag, b.any_of([*endings, younger]))
        if len(inner) > 1:
            onward = b.select(b.any_of(endings), b.add(phase, 1), phase)
            b.carry(phase, b.select(moment, b.const(0, phase.width), onward))
        return b.close_loop(b.any_of([b.invert(moment), self.value(loop.repeat)]))

    def enter(self, carried: Node, start: Node, first: Node | None, threaded: dict[Node, Node]) -> Node:
        """Make the register for an inner loop's carried value. It waits with `start` in it where it can."""
        b = self.b
        if carried in threaded:
            register = value = start
        elif b.depth(start) < len(b.open_loops):
            register = value = self.copy_carried(carried, start)
        else:
            register = b.unset(carried.width, carried.name)
            value = b.select(first, start, register) if first else register
        self.new[carried] = value
        return register

    def enter_rings(self, child: Loop, young: list[Node], threaded: dict[Node, Node]) -> dict[Node, Node]:
        """A ring shifts on from run to run, with its stale words masked, so that its recurrence stays long."""
        b, registers = self.b, {}
        for ring in (each for each in _rings(child) if threaded.keys().isdisjoint(each)):
            young += [b.carried(b.true, "young") for _ in ring[len(young) :]]
            for place, each in enumerate(ring):
                value = registers[each] = b.unset(each.width, each.name)
                starts = [self.value(earlier.args[0]) for earlier in ring[: place + 1]]
                for at, start in enumerate(starts):
                    if not at or start is not starts[at - 1]:
                        value = b.select(young[place - at], start, value)
                self.new[each] = value
        return registers

    def hold(self, node: Node, moment: Node, also_now: bool) -> None:
        b = self.b
        register = b.unset(node.width, node.name)
        updated = b.select(moment, self.value(node), register)
        b.carry(register, updated)
        self.new[node] = updated if also_now else register

    def threaded(self, loop: Loop) -> dict[Node, Node]:
        """Inner carried values that only pass through an outer one between invocations, and so can be that one."""
        (child,) = inner_loops(loop)
        found = {}
        for each in child.carried:
            outer = each.args[0]
            if outer.op is Op.CARRIED and outer in loop.carried:
                back, expected_uses = outer.args[1], 1
                if child.guard and back.op is Op.SELECT and (back.args[0], back.args[2]) == (child.guard, outer):
                    back, expected_uses = back.args[1], 2
                complete = expected_uses == 2 or not child.guard
                if (
                    complete
                    and back.op is Op.RESULT
                    and back.args[0] is each.args[1]
                    and self.uses[outer] == expected_uses
                ):
                    found[each] = outer
        return found
