"""Fills the idle cycles of a slow inner loop with other iterations of the loop around it.

Several outer iterations, the lanes, go through the inner loop in step, one lane a cycle. What belongs to one
lane travels round a shift register, so each recurrence has as many cycles as there are lanes.
"""

from dataclasses import replace
from itertools import pairwise

from headrace.analysis.need import outside_values
from headrace.ir.nodes import Loop, Node, walk
from headrace.ir.region import Region, around_inner_loop, backward_slice, defined_in, inner_loops
from headrace.passes.loops.flatten import merged_hints
from headrace.passes.rewrite import Rewriter, noted


def interleave(nest: Region, lanes: int) -> Region:
    """`analysis/lanes.py` must allow lockstep."""
    return _Interleaver(lanes).rewrite(nest)


class LaneRewriter(Rewriter):
    """The parts of a loop in which lanes take turns."""

    def __init__(self, lanes: int) -> None:
        super().__init__()
        self.lanes = lanes

    def open_lanes(self, loop: Loop, guard: Node, what: str) -> None:
        hints = merged_hints(loop)
        hints = replace(hints, asked=replace(hints.asked, ivdep=()), work_items=False, nest_trips=None, independent=())
        self.b.open_loop(noted(replace(hints, lanes=self.lanes * hints.lanes), what), guard)

    def take_iteration(self, loop: Loop, takes: Node, happens: Node) -> Node:
        """Runs what stands before the inner loop, and moves the outer loop on. Returns whether that repeats."""
        before, after = around_inner_loop(loop)
        onward = backward_slice([loop.repeat, *loop.carried], defined_in(loop))
        return self.move_on(loop, takes, happens, [*before, *(node for node in after if node in onward)])

    def move_on(self, loop: Loop, takes: Node, happens: Node, nodes: list[Node]) -> Node:
        """Copies nodes that include all that the outer loop carries. Returns whether that repeats."""
        b = self.b
        outer = [b.carried(self.value(each.args[0]), each.name) for each in loop.carried]
        self.bind(loop.carried, outer)
        self.copy_under(happens, nodes)
        for each, register in zip(loop.carried, outer, strict=True):
            b.carry(register, b.select(takes, self.value(each.args[1]), register))
        return self.value(loop.repeat)

    def keep_for_lanes(self, loop: Loop, is_fresh: Node) -> None:
        """Gives each lane its own copy of the outer values that it needs later."""
        before, after = around_inner_loop(loop)
        later = {*outside_values(inner_loops(loop)[0]), *(each for node in walk(after) for each in node.inputs)}
        for node in [*loop.carried, *before]:
            if node in later:
                self.new[node] = self.per_lane(is_fresh, self.value(node), node.name)

    def ring(self, width: int, name: str, initial: Node | None = None) -> list[Node]:
        """A shift register with a place for each lane. The caller feeds the first."""
        places = [self.b.carried(initial, name) if initial else self.b.unset(width, name) for _ in range(self.lanes)]
        for earlier, later in pairwise(places):
            self.b.carry(later, earlier)
        return places

    def set_after(self, flag: Node, event: Node, turns: int, name: str) -> None:
        """Clears a flag at an event, and sets it once so many turns have had none."""
        b = self.b
        count = b.carried(b.const(0, turns.bit_length()), name)
        b.carry(count, b.select(event, b.const(0, count.width), b.add(count, 1)))
        b.carry(flag, b.all_of([b.invert(event), b.any_of([flag, b.equals(count, turns - 1)])]))

    def per_lane(self, is_fresh: Node, fresh: Node, name: str) -> Node:
        places = self.ring(fresh.width, name)
        value = self.b.select(is_fresh, fresh, places[-1])
        self.b.carry(places[0], value)
        return value


class _Interleaver(LaneRewriter):
    def copy_loop(self, loop: Loop, guard: Node) -> Node:
        b, (child,) = self.b, inner_loops(loop)
        self.open_lanes(loop, guard, f"{self.lanes} outer iterations take turns in the inner loop")
        lane = b.carried(b.const(0, (self.lanes - 1).bit_length()), "lane")
        last_lane = b.equals(lane, self.lanes - 1)
        b.carry(lane, b.select(last_lane, b.const(0, lane.width), b.add(lane, 1)))
        first, more = b.carried(b.true, "first"), b.carried(b.true, "more")

        # Each lane takes the next outer iteration during its first turn.
        repeats = self.take_iteration(loop, first, b.all_of([first, more]))
        still_more = b.select(first, b.all_of([more, repeats]), more)
        b.carry(more, still_more)
        starts = [self.value(each.args[0]) for each in child.carried]
        alive = self.per_lane(first, more, "alive")
        self.keep_for_lanes(loop, first)

        b.location = child.location
        control = backward_slice([child.repeat], defined_in(child))
        heads = []
        for each, start in zip(child.carried, starts, strict=True):
            ring = [b.carried(start, each.name)] if each in control else self.ring(each.width, each.name)
            self.new[each] = ring[0] if each in control else b.select(first, start, ring[-1])
            heads.append(ring[0])
        runs = self.value(child.guard) if child.guard else b.true
        self.copy_under(b.all_of([runs, alive]), child.body)
        staying = b.all_of([runs, self.value(child.repeat)])
        for each, start, head in zip(child.carried, starts, heads, strict=True):
            following = self.value(each.args[1])
            b.carry(
                head, b.select(last_lane, b.select(staying, following, start), head) if each in control else following
            )
        b.carry(first, b.select(last_lane, b.invert(staying), first))
        self.new[child] = b.true
        self.copy_under(b.all_of([b.invert(staying), alive]), around_inner_loop(loop)[1])
        return b.close_loop(b.any_of([staying, b.invert(last_lane), still_more]))
