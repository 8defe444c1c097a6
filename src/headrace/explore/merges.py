"""Builds and prices the ways in which a nest could become one pipeline."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from math import ceil

from msgspec import structs

from headrace.explore.loop_search import BestLoop, LoopSearch
from headrace.explore.moves.nests import (
    lane_counts,
    turn_takings,
)
from headrace.explore.nests import Rewritten, loop_of, nest_of
from headrace.explore.objective import Cost, Guess
from headrace.explore.pricing import store_delay
from headrace.ir.accesses import has_unit, is_off_chip
from headrace.ir.nodes import Loop
from headrace.ir.region import Region, inner_loops
from headrace.plan.choices import (
    MOST_LANES,
    Claim,
    Flatten,
    Interleave,
    Misfit,
    NestRewrite,
    Stagger,
)
from headrace.plan.model import LimitKind, Pipeline

SHORT_WAIT = 12
"""A helper process takes about this long to start."""


@dataclass(frozen=True)
class Merge:
    rewritten: Rewritten
    best: BestLoop
    cost: Cost
    loses_promise: bool = False


class Merges:
    """`runs` are the iterations of the inner loops in one of the outer loop, which has `trips`."""

    def __init__(self, loops: LoopSearch) -> None:
        self.loops, self.nests, self.pricing, self.objective = loops, loops.nests, loops.pricing, loops.objective

    def taking_turns(self, loop: Loop, recurrence: int, trips: Guess, runs: Guess) -> Iterator[Merge]:
        for lanes in lane_counts(loop, recurrence):
            if not (spacing := self.nests.spacing(self.nests.nest(loop.hints.id), lanes)):
                yield from self._claiming(loop, lanes, trips, runs)
                return
            for rewrite in turn_takings(loop, lanes, spacing):
                yield from self.tried(rewrite, _turns(rewrite, trips, runs))

    def _claiming(self, loop: Loop, least: int, trips: Guess, runs: Guess) -> Iterator[Merge]:
        """Each iteration is taken to need the word of the one before, in its last step."""
        for lanes in (each for each in (least + 1, least + 2, least + 4) if each <= MOST_LANES):
            for merge in self.tried(Claim(loop.hints.id, lanes, 1), trips * runs):
                if merge.best.pipeline.plan.ii == 1:
                    wait = store_delay(merge.best.pipeline.plan)
                    steps = Guess(max(runs.short, wait + lanes), max(runs.long, wait + lanes))
                    yield from self.tried(Claim(loop.hints.id, lanes, wait), trips * steps + runs * lanes)
                    return

    def taking_slow_turns(self, loop: Loop, best: Merge, trips: Guess, runs: Guess) -> Iterator[Merge]:
        """More lanes also hide the time from an outer iteration's start to the first test of its inner loop."""
        plan = best.best.pipeline.plan
        if plan.ii == 1 or plan.limit.kind is not LimitKind.EXIT_TEST:
            return
        most = inner_loops(loop)[0].asked.max_interleaving or MOST_LANES
        for lanes in sorted({min(each, most) for each in (plan.ii + 2, plan.ii + 4, plan.latency + 2)}):
            spacing = self.nests.spacing(self.nests.nest(loop.hints.id), lanes)
            for rewrite in turn_takings(loop, lanes, spacing) if spacing and lanes > 1 else ():
                for merge in self.tried(rewrite, _turns(rewrite, trips, runs)):
                    yield merge
                    if merge.best.pipeline.plan.ii == 1:
                        return

    def flattened(self, loop: Loop, trips: Guess, runs: Guess, inner: list[BestLoop]) -> Iterator[Merge]:
        name, sums = loop.hints.id, inner[0].pipeline.attempt.rewrites
        ways = [Flatten(name)]
        if len(inner) == 1 and sums.partial_sums > 1:
            # Starting the sum afresh adds a choice to its recurrence.
            ways += [Flatten(name, regroup=sums.regroup, partial_sums=sums.partial_sums + more) for more in (0, 1)]
        for way in ways:
            for merge in self.tried(way, trips * runs):
                yield merge
                plan = merge.best.pipeline.plan
                if plan.ii > 1 or merge.cost.period_ns > self.objective.period_ns:
                    yield from self.tried(structs.replace(way, fetch_ahead=True), trips * runs)
                if plan.limit.kind is LimitKind.EXIT_TEST or merge.best.pipeline.attempt.rewrites.speculate:
                    yield from self._pausing(way, plan.ii, trips, runs) if 1 < plan.ii < SHORT_WAIT else ()

    def _pausing(self, way: Flatten, ii: int, trips: Guess, runs: Guess) -> Iterator[Merge]:
        """A bound in global memory may need a cycle or two more, for the guard before its load."""
        is_guarded = any(map(is_off_chip, self.nests[way.loop].body))
        for more in range(max(1, ii - 1), ii + 1 + 2 * is_guarded):
            for merge in self.tried(structs.replace(way, pause=more), trips * (runs + (more + 1))):
                yield merge
                if merge.best.pipeline.plan.ii == 1 and not merge.best.pipeline.attempt.rewrites.check_late:
                    return

    def tried(self, rewrite: NestRewrite, trips: Guess) -> Iterator[Merge]:
        merged = self.if_allowed(rewrite)
        if merged and len(merged.new.loops()) == 1:
            best = self.loops.best(nest_of(loop_of(merged.new), merged.new.body), trips)
            plan = best.pipeline.plan
            # What a promise covered is likely to lie in its guard's window, so that each iteration drains the last.
            loses_promise = _loses_promise(merged.old, plan)
            cost = self.pricing.pipeline(plan, trips, stalls=plan.latency) if loses_promise else best.cost
            if merged.helper:
                cost += self.pricing.helper(merged.helper)
            yield Merge(merged, best, cost, loses_promise)

    def if_allowed(self, rewrite: NestRewrite) -> Rewritten | None:
        with suppress(Misfit):
            return self.nests.rewritten(rewrite)
        return None


def _turns(rewrite: Interleave | Stagger, trips: Guess, runs: Guess) -> Guess:
    """With those in which a lane has nothing to do."""
    lanes, cases = rewrite.lanes, ((trips.short, runs.short), (trips.long, runs.long))
    if isinstance(rewrite, Interleave):
        return Guess(*(lanes * ceil(count / lanes) * steps for count, steps in cases))
    pace = rewrite.skew * lanes + 1
    last_start = (max((count - 1) * pace, (ceil(count / lanes) - 1) * lanes * steps) for count, steps in cases)
    return Guess(*last_start) + (runs + 1) * lanes


def side_by_side(first: Guess, second: Guess) -> Guess:
    """Two trip counts that are not known are seldom equal."""
    excess = 0.0 if first.short == first.long and second.short == second.long else 0.5
    pairs = (first.short, second.short), (first.long, second.long)
    return Guess(*(max(pair) + excess * min(pair) for pair in pairs))


def _loses_promise(nest: Region, merged: Pipeline) -> bool:
    """Whether the pipeline guards accesses to global memory that an inner loop's `ivdep` had kept apart."""
    promised = [
        {node.access.site for node in loop.body if has_unit(node)}
        for loop in inner_loops(loop_of(nest))
        if loop.asked.ivdep or loop.hints.work_items
    ]
    guarded = (each for each in merged.hazards if has_unit(each.earlier) and has_unit(each.later))
    return any({each.earlier.access.site, each.later.access.site} <= sites for each in guarded for sites in promised)
