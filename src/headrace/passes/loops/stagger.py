"""Lets outer iterations take turns in a slow inner loop, each at its own step: a free lane takes the next iteration.

So the runs of the inner loop may differ in length, and an iteration may use what the one before it has just made,
if it starts enough steps behind. That is the wavefront of a skewed nest (Lamport, CACM 1974).
"""

from headrace.analysis.induction import step_of
from headrace.analysis.lanes import Spacing
from headrace.ir.conditions import literals
from headrace.ir.nodes import Loop, Node, Op
from headrace.ir.region import Region, around_inner_loop, backward_slice, defined_in, inner_loops
from headrace.passes.loops.interleave import LaneRewriter


def stagger(nest: Region, lanes: int, spacing: Spacing) -> Region:
    return _Staggerer(lanes, spacing).rewrite(nest)


def can_bound_runs(child: Loop) -> bool:
    """Whether only counters decide when a loop ends, so that a test ahead of it can tell how long it is."""
    deciding = backward_slice([child.repeat], defined_in(child))
    is_ordered = any(node.op is not Op.EQ or node.args[0].op is Op.SLICE for node, _ in literals(child.repeat))
    return is_ordered and all(step_of(each) for each in child.carried if each in deciding)


class _Staggerer(LaneRewriter):
    def __init__(self, lanes: int, spacing: Spacing) -> None:
        super().__init__(lanes)
        self.spacing = spacing

    def copy_loop(self, loop: Loop, guard: Node) -> Node:
        b, (child,), skew = self.b, inner_loops(loop), self.spacing.skew
        is_too_long = self.outlasts(child, self.spacing.longest_run) if self.spacing.longest_run else b.false
        order = f"each {skew} steps behind the one before" if skew else "each for as long as it needs"
        self.open_lanes(loop, guard, f"{self.lanes} outer iterations take turns in the inner loop, {order}")
        busy = self.ring(1, "busy", b.false)
        is_free, more, held = b.invert(busy[-1]), b.carried(b.true, "more"), b.carried(b.false, "held")
        drained, spaced = b.carried(b.true, "drained"), b.carried(b.true, "spaced")
        starting = b.all_of([is_free, more, b.invert(held), spaced if skew else None])
        alive = b.any_of([busy[-1], starting])
        self.set_after(drained, alive, self.lanes, "quiet")
        self.set_after(spaced, starting, skew * self.lanes or 1, "since_start")
        must_drain = b.any_of([is_too_long, self.ends_window(starting)])
        if must_drain is not b.false:
            b.carry(held, b.select(starting, must_drain, b.all_of([held, b.invert(drained)])))
        b.carry(more, b.select(starting, self.take_iteration(loop, starting, starting), more))
        starts = [self.value(each.args[0]) for each in child.carried]
        running = b.any_of([busy[-1], b.all_of([starting, self.value(child.guard) if child.guard else None])])
        self.keep_for_lanes(loop, is_free)

        b.location = child.location
        rings = [self.ring(each.width, each.name) for each in child.carried]
        self.bind(
            child.carried, [b.select(is_free, start, ring[-1]) for start, ring in zip(starts, rings, strict=True)]
        )
        self.copy_under(running, child.body)
        staying = b.all_of([running, self.value(child.repeat)])
        for each, ring in zip(child.carried, rings, strict=True):
            b.carry(ring[0], self.value(each.args[1]))
        b.carry(busy[0], staying)
        self.new[child] = b.true
        self.copy_under(b.all_of([alive, b.invert(staying)]), around_inner_loop(loop)[1])
        return b.close_loop(b.any_of([more, b.invert(drained)]))

    def ends_window(self, starting: Node) -> Node:
        b, window = self.b, self.spacing.window
        if not window:
            return b.false
        started = b.carried(b.const(0, (window - 1).bit_length()), "started")
        b.carry(started, b.select(starting, b.add(started, 1), started))
        return b.equals(started, window - 1)

    def outlasts(self, child: Loop, steps: int) -> Node:
        """The inner loop's test in the last of so many steps. If that fails, the loop is no longer."""
        deciding = backward_slice([child.repeat], defined_in(child))
        for counter in (each for each in child.carried if each in deciding):
            self.new[counter] = self.b.add(self.value(counter.args[0]), (step_of(counter) or 0) * (steps - 1))
        self.copy_all(node for node in child.body if node in deciding)
        return self.value(child.repeat)
