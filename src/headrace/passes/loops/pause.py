"""Gives an outer loop a few idle steps in which to work out its inner loop's bounds, before the nest is flattened.

A flattened nest must know in each cycle whether its inner loop ends. With a pause that costs a few cycles for each run,
where it would have raised the II, and the pipeline still never drains.
"""

from itertools import pairwise

from headrace.ir.accesses import is_off_chip
from headrace.ir.nodes import Loop, LoopHints, Node, walk
from headrace.ir.region import Region, around_inner_loop, backward_slice, defined_in, inner_loops, sources_of
from headrace.passes.rewrite import Rewriter, noted


def pause(nest: Region, steps: int) -> Region:
    """`nest` is a loop with one loop inside it. The pause is a loop too, of at least two steps."""
    return _Pauser(steps).rewrite(nest)


def _awaited_values(loop: Loop) -> list[Node]:
    """What is made before the inner loop, and decides when either loop ends."""
    (child,), (before, after) = inner_loops(loop), around_inner_loop(loop)
    deciding = backward_slice([child, loop.repeat], defined_in(loop))
    used = {loop.repeat, *(each for node in walk([child, *after]) if node in deciding for each in node.inputs)}
    awaited = [node for node in before if node in used]
    fetched = [node for node in awaited if any(map(is_off_chip, sources_of(node, before)))]
    return fetched or awaited  # Beside a wait for global memory, all else is there in time.


class _Pauser(Rewriter):
    def __init__(self, steps: int) -> None:
        super().__init__()
        self.steps = steps

    def copy_loop(self, loop: Loop, guard: Node) -> Node:
        if not inner_loops(loop):
            return super().copy_loop(loop, guard)
        b, (before, after), awaited = self.b, around_inner_loop(loop), _awaited_values(loop)
        self.open_loop(loop, guard, noted(loop.hints, f"each iteration takes {self.steps} cycles to find its bounds"))
        self.copy_under(b.true, before)
        b.location = loop.location
        b.open_loop(LoopHints(most_trips=self.steps, exact_trips=True))
        count = b.carried(b.const(0, (self.steps - 1).bit_length()), "pause")
        b.carry(count, b.add(count, 1))
        delayed = []
        for value in awaited:
            places = [self.value(value), *(b.unset(value.width, value.name) for _ in range(self.steps - 1))]
            for earlier, later in pairwise(places):
                b.carry(later, earlier)
            delayed.append(places[-1])
        idle = b.close_loop(b.invert(b.equals(count, self.steps - 1)))
        self.bind(awaited, [b.result(idle, each) for each in delayed])
        self.copy_under(b.true, [*inner_loops(loop), *after])
        return self.close_loop(loop, self.value(loop.repeat))
