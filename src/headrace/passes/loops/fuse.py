"""Runs two neighbouring loops that do not depend on each other as one, for as long as either has work."""

from dataclasses import replace
from functools import reduce
from itertools import product

from headrace.analysis.dependence import Dependences
from headrace.analysis.induction import exact_trips
from headrace.ir.accesses import is_off_chip
from headrace.ir.nodes import EFFECT_OPS, MEMORY_OPS, PIPE_OPS, Loop, LoopHints, Node, Op, walk
from headrace.ir.region import Region, results_of
from headrace.passes.rewrite import Rewriter, noted

_MOST_RESULT_BITS = 256
"""The loop that ends first needs a second set of registers for its results."""


def can_fuse(pair: Region, dependences: Dependences) -> bool:
    """`pair` runs from one innermost loop to the results of the next."""
    first, second = pair.loops()
    between = pair.body[1 : pair.body.index(second)]
    if any(node.op in EFFECT_OPS for node in between) or not all(map(_is_free, (first.hints, second.hints))):
        return False
    if first.hints.is_fallback != second.hints.is_fallback:  # A call runs only one of them.
        return False
    after_first = _made_from_results(between)
    if any(not after_first.isdisjoint(node.inputs) for node in walk([second])):
        return False
    effects = [[node for node in loop.body if node.op in EFFECT_OPS] for loop in (first, second)]
    return sum(node.width for node in pair.body if node.op is Op.RESULT) <= _MOST_RESULT_BITS and all(
        _commute(a, b, dependences) for a, b in product(*effects)
    )


def _made_from_results(nodes: list[Node]) -> set[Node]:
    """The loops' results among the nodes, and what is computed from them."""
    found: set[Node] = set()
    for node in nodes:
        if node.op is Op.RESULT or not found.isdisjoint(node.args):
            found.add(node)
    return found


def _is_free(hints: LoopHints) -> bool:
    return (
        hints.asked.fusion
        and hints.asked.speculated_iterations is None
        and not (hints.asked.ii or hints.asked.ivdep or hints.work_items or hints.asked.max_concurrency)
    )


def _commute(a: Node, b: Node, dependences: Dependences) -> bool:
    if a.op in MEMORY_OPS and b.op in MEMORY_OPS:
        if a.access.volatile and b.access.volatile:
            return False
        return a.op is b.op is Op.LOAD or dependences.never_meet(a, b)
    # Whoever is at the other end of a pipe may count on the order, but cannot see into this process's RAMs.
    on_chip = [
        node for node in (a, b) if node.op in MEMORY_OPS and not is_off_chip(node) and not node.access.memory.exposed
    ]
    return bool(on_chip) and (a.op in PIPE_OPS or b.op in PIPE_OPS)


def fuse(pair: Region) -> Region:
    fuser, loops = Fuser(), pair.loops()
    later = {*loops, *_made_from_results(pair.body)}
    fuser.copy_all(node for node in pair.body if node not in later)
    fuser.copy_together({loop: fuser.guard_of(loop) for loop in loops}, pair.body)
    fuser.copy_all(node for node in pair.body if node in later and node.op not in (Op.LOOP, Op.RESULT))
    return Region(fuser.b.body, list(fuser.values(pair.outputs)))


class Fuser(Rewriter):
    def turn_to(self, loop: Loop) -> None:
        """Called before anything of one of the loops is copied."""

    def copy_step(self, loop: Loop, running: dict[Loop, Node]) -> Node:
        """Copies an iteration of one of the loops. Returns whether it is held up, and must be tried again."""
        self.copy_under(running[loop], loop.body)
        return self.b.false

    def copy_together(self, guards: dict[Loop, Node], around: list[Node]) -> None:
        """Copies innermost loops as one, and their results among the nodes `around` them."""
        b, loops = self.b, list(guards)
        in_step = len({(guard, exact_trips(loop)) for loop, guard in guards.items()}) == 1 and exact_trips(loops[0])
        b.location = loops[0].location
        b.open_loop(_fused_hints(loops, bool(in_step)), b.any_of(guards.values()))
        repeats, finals = [], {}
        flags = {loop: b.true if in_step else b.carried(guard, "running") for loop, guard in guards.items()}
        for loop, running in flags.items():
            self.turn_to(loop)
            carried = [self.copy_carried(each, self.value(each.args[0])) for each in loop.carried]
            self.bind(loop.carried, carried)
            is_held = self.copy_step(loop, flags)
            b.location = loop.location
            for old, new in zip(loop.carried, carried, strict=True):
                b.carry(new, b.select(is_held, new, self.value(old.args[1])))
            repeats.append(b.all_of([running, b.any_of([is_held, self.value(loop.repeat)])]))
            if not in_step:
                b.carry(running, repeats[-1])
            for result in results_of(loop, around):
                held = b.unset(result.width, result.name)
                finals[result] = b.select(running, self.value(result.args[0]), held)
                b.carry(held, finals[result])
        fused = b.close_loop(repeats[0] if in_step else b.any_of(repeats))
        for result, value in finals.items():
            self.turn_to(result.loop)
            self.new[result] = b.result(fused, value)


def _fused_hints(loops: list[Loop], in_step: bool) -> LoopHints:
    first, *others = loops
    every = [loop.hints for loop in loops]
    bounds, trips = (
        [each.most_trips or 0 for each in every],
        [each.nest_trips or each.most_trips or 0 for each in every],
    )
    ii = max((loop.asked.ii for loop in loops if loop.asked.ii), default=None)
    hints = replace(
        first.hints,
        asked=replace(first.asked, ivdep=(), ii=ii),
        work_items=False,
        most_trips=max(bounds) if all(bounds) else None,
        exact_trips=in_step,
        independent=tuple(name for name in every[0].independent if all(name in each.independent for each in every)),
        history=tuple(dict.fromkeys(line for each in every for line in each.history)),
        merged=(*first.hints.merged, *(place for loop in others for place in (loop.location, *loop.hints.merged))),
        flattened=tuple(place for each in every for place in each.flattened),
        fused=tuple(place for loop in loops for place in (loop.location, *loop.hints.fused)),
        nest_trips=max(trips) if all(trips) and any(each.nest_trips for each in every) else None,
    )
    return reduce(noted, (f"runs side by side with the loop at {loop.location.brief}" for loop in others), hints)
