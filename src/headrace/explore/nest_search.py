"""Chooses, from the inside out, which nests become one pipeline and which loops run one token at a time."""

from dataclasses import replace
from functools import reduce

from headrace.analysis.stages import BLOCK
from headrace.explore.chooser import LoopShapes
from headrace.explore.loop_search import BestLoop, LoopSearch
from headrace.explore.merges import SHORT_WAIT, Merge, Merges, side_by_side
from headrace.explore.moves.nests import (
    asks_to_merge,
    may_be_skipped,
    why_not_merge,
    why_not_pipeline,
)
from headrace.explore.nests import loop_of, nest_of
from headrace.explore.objective import Cost, Guess
from headrace.explore.pricing import SELDOM, is_counted, longest_wait, trips_of
from headrace.explore.styles import why_never_pipelined
from headrace.faults import optional
from headrace.ir.identity import LoopId
from headrace.ir.nodes import Loop
from headrace.ir.region import Region, exports_of, inner_loops
from headrace.plan.choices import (
    Detour,
    FetchAhead,
    Fuse,
    LoopRewrites,
    Overlap,
    Split,
)
from headrace.schedule.sequence import plan_sequence

_INNER_SEQUENCE = "a loop inside it runs one iteration at a time"
_LEAST_GAIN = 0.02
"""A rewrite that cannot save this share of the cycles is not tried."""
_SELDOM_STEPS = Guess.known(2)
"""The length of a search that is seldom entered."""


class NestSearch:
    def __init__(self, loops: LoopSearch) -> None:
        self.loops, self.nests, self.pricing, self.objective = loops, loops.nests, loops.pricing, loops.objective
        self.merges = Merges(loops)
        self.best: dict[Loop, BestLoop] = {}
        self.refusals: dict[Loop, str] = {}

    def run(self) -> LoopShapes:
        self._visit(None)
        rewrites, sequences = {}, {}
        for loop in Region(self.nests.process.body).loops():
            name, best = loop.hints.id, self.best.get(loop)
            if loop in self.refusals:
                sequences[name] = self.refusals[loop]
            elif best and best.as_sequence:
                plan = best.pipeline.plan
                sequences[name] = f"as a pipeline it would be no faster, at II {plan.ii}: {plan.limit.summary}"
            elif best:
                chosen = self.loops.smallest(self.nests.nest(name), best.pipeline).attempt.rewrites
                if chosen != LoopRewrites():
                    rewrites[name] = chosen
        return LoopShapes(rewrites, sequences)

    def _visit(self, outer: LoopId | None) -> None:
        for name in self.nests.within(outer):
            self._visit(name)
            loop = self.nests[name]
            if why_never_pipelined(loop):
                continue
            if why := why_not_pipeline(loop):
                self.refusals[loop] = why
            elif inner_loops(loop):
                self._shape_nest(loop)
            else:
                self.best[loop] = self.loops.best(self.nests.nest(name), trips_of(loop))
        names = self.nests.within(outer)
        for at in range(1, len(names)):
            with optional("fusing loops", self.loops.warnings):
                if self._fuse(self.nests[names[at - 1]], self.nests[names[at]]):
                    names[at] = names[at - 1]

    def _shape_nest(self, loop: Loop) -> None:
        merge: Merge | str = "an internal error kept it from being merged with the loops inside it"
        with optional("merging a nest", self.loops.warnings):
            merge = self._merged(loop)
            if self._detour(loop, merge) or self._split(loop, merge):
                return
        if isinstance(merge, Merge):
            self._commit(merge)
            return
        self.refusals[loop] = merge
        with optional("fetching ahead", self.loops.warnings):
            self._fetch_ahead(loop)

    def _merged(self, loop: Loop) -> Merge | str:
        """The nest as one pipeline, or why it is better apart."""
        if why := why_not_merge(loop):
            return why
        if any(each not in self.best for each in inner_loops(loop)):
            return _INNER_SEQUENCE
        inner, trips = [self.best[each] for each in inner_loops(loop)], trips_of(loop)
        runs = sum((each.pipeline.trips for each in inner), Guess.known(0))
        merges = list(self.merges.taking_turns(loop, inner[0].recurrence, trips, runs))
        if len(inner) > 1:
            longest = reduce(side_by_side, (each.pipeline.trips for each in inner))
            merges += self.merges.tried(Overlap(loop.hints.id), (trips + (len(inner) - 1)) * longest)
        if len(inner) > 1 and not any(each.asked.ivdep for each in inner_loops(loop)):  # It would lose the promise.
            later = sum((each.pipeline.trips for each in inner[1:]), Guess.known(0))
            halves = side_by_side(inner[0].pipeline.trips, later)
            merges += self.merges.tried(Overlap(loop.hints.id, polls=True), (trips + 1) * halves)
        has_sequence = any(each.as_sequence for each in inner)
        if has_sequence and not merges:
            return _INNER_SEQUENCE
        apart = self._apart(loop, trips, inner)
        if not has_sequence and (len(inner) > 1 or all(merge.best.pipeline.plan.ii > 1 for merge in merges)):
            busy = sum((each.pipeline.trips * each.pipeline.plan.ii for each in inner), Guess.known(0)) * trips
            if not merges and not asks_to_merge(loop) and busy.short >= (1 - _LEAST_GAIN) * apart.cycles.short:
                return "the loops inside it are long, so draining them costs under 2%"
            merges += self.merges.flattened(loop, trips, runs, inner)
        if merges and len(inner) == 1:
            merges += self.merges.taking_slow_turns(loop, self.objective.best(merges), trips, runs)
        if not merges:
            return "it has nothing to overlap"
        merge = self.objective.best(merges)
        collides = merge.loses_promise or self._stalls(merge.best) > max(map(self._stalls, inner))
        if asks_to_merge(loop) and not collides:
            apart = replace(apart, unmet=apart.unmet + 1)
        if not merge.best.as_sequence and self.objective.prefers(merge.cost, apart):
            return merge
        return _INNER_SEQUENCE if has_sequence else _why_apart(merge, inner, collides)

    def _apart(self, loop: Loop, trips: Guess, inner: list[BestLoop]) -> Cost:
        nest = self.nests.nest(loop.hints.id)
        exports = exports_of(nest)
        dependences, timing = self.nests.dependences(nest), self.pricing.timing
        plan = plan_sequence(loop, loop.body, exports, timing, dependences, lambda each: self.best[each].pipeline.plan)
        return self.pricing.sequence(plan, trips, (each.cost for each in inner))

    def _detour(self, loop: Loop, merge: Merge | str) -> bool:
        """Where data decides whether an inner loop runs, and the nest has no II 1, it is taken to run seldom."""
        child, trips = inner_loops(loop)[0], trips_of(loop)
        is_fast = isinstance(merge, Merge) and merge.best.pipeline.plan.ii == 1
        if is_fast or child not in self.best or not may_be_skipped(child, loop) or why_not_merge(loop):
            return False
        if not (done := self.merges.if_allowed(Detour(loop.hints.id))) or len(done.new.loops()) != 3:
            return False
        restart, fast, _ = done.new.loops()
        inner, best = self.best[child], self.loops.best(nest_of(fast, restart.body), trips)
        steps = inner.pipeline.trips if is_counted(child) else _SELDOM_STEPS
        run = self.pricing.pipeline(inner.pipeline.plan, steps)
        around = self._apart(loop, Guess.known(1), [])
        if isinstance(merge, Merge):
            old = self.pricing.pipeline(merge.best.pipeline.plan, trips * (steps * SELDOM + (1 - SELDOM)))
        else:
            old = replace(around + run, cycles=trips * (around.cycles + run.cycles * SELDOM))
        detours = trips * (around.cycles + run.cycles + best.pipeline.plan.latency) * SELDOM
        if best.as_sequence or not self.objective.prefers(best.cost + replace(around + run, cycles=detours), old):
            return False
        self.nests.commit(done)
        self._visit(restart.hints.id)
        return True

    def _split(self, loop: Loop, merge: Merge | str) -> bool:
        """Where an inner loop has a slow recurrence, which lanes could hide if it were the only one."""
        inner = [self.best[each] for each in inner_loops(loop) if each in self.best]
        is_fast = isinstance(merge, Merge) and merge.best.pipeline.plan.ii == 1
        if (
            is_fast
            or len(inner) < 2
            or why_not_merge(loop)
            or not (done := self.merges.if_allowed(Split(loop.hints.id)))
        ):
            return False
        blocks, trips = loop_of(done.new), trips_of(loop)
        halves = inner_loops(blocks)
        if len(halves) != 2:
            return False
        runs, gained = (inner[:1], inner[1:]), Guess.known(0)
        for half, own in zip(halves, runs, strict=True):
            slow = [each for each in own if each.recurrence > 1 and each.pipeline.plan.ii > 1]
            if slow and (len(own) > 1 or self.nests.spacing(nest_of(half, blocks.body), slow[0].recurrence + 1)):
                gained += slow[0].pipeline.trips * trips * (slow[0].pipeline.plan.ii - 1)
        apart = self._apart(loop, trips, inner)
        old = merge.cost if isinstance(merge, Merge) else apart
        area = apart.area + self.pricing.resources.ram(BLOCK, 32) * 2  # One for what is passed, one for the lanes.
        if not self.objective.prefers(replace(apart, cycles=apart.cycles + gained * -1, area=area), old):
            return False
        self.nests.commit(done)
        self._visit(blocks.hints.id)
        return True

    def _fuse(self, first: Loop, second: Loop) -> bool:
        is_asked = bool(first.asked.fuse and second.asked.fuse)
        apart = [self.best[loop] for loop in (first, second) if loop in self.best]
        if len(apart) < 2 or not (is_asked or all(each.is_plain_pipeline for each in apart)):
            return False
        trips = side_by_side(*(each.pipeline.trips for each in apart))
        for merge in self.merges.tried(Fuse(first.hints.id, second.hints.id), trips):
            between = Cost(Guess.known(1), unmet=int(is_asked))
            if self.objective.prefers(merge.cost, apart[0].cost + between + apart[1].cost):
                self._commit(merge)
                return True
        return False

    def _fetch_ahead(self, loop: Loop) -> None:
        """Take a sequence's loads off its path, where the wait for them would show."""
        if longest_wait(loop) < SHORT_WAIT:
            return
        inner = (self.best[each].cost if each in self.best else Cost(trips_of(each)) for each in inner_loops(loop))
        busy = sum(inner, Cost(Guess.known(1)))
        if (fed := self.merges.if_allowed(FetchAhead(loop.hints.id))) and fed.helper:
            ahead = busy + self.pricing.blocking_loads(loop_of(fed.new)) + self.pricing.helper(fed.helper)
            if self.objective.prefers(ahead, busy + self.pricing.blocking_loads(loop)):
                self.nests.commit(fed)
                self.refusals[loop_of(fed.new)] = self.refusals[loop]
                self._visit(loop.hints.id)

    def _commit(self, merge: Merge) -> None:
        self.best[loop_of(merge.rewritten.new)] = merge.best
        self.nests.commit(merge.rewritten)

    def _stalls(self, best: BestLoop) -> float:
        return self.pricing.stalls(best.pipeline.plan)


def _why_apart(merge: Merge, inner: list[BestLoop], collides: bool) -> str:
    plan = merge.best.pipeline.plan
    if merge.loses_promise:
        return "ivdep covers one run of the loop inside it, so each run ends before the next starts"
    if collides:
        return "merged with the loops inside it, its memory accesses would keep colliding"
    if plan.ii > min(each.pipeline.plan.ii for each in inner) or merge.best.as_sequence:
        return f"merged with the loops inside it, its II would be {plan.ii}: {plan.limit.summary}"
    return "merging it with the loops inside it would save too few cycles for the area and the clock that it takes"
