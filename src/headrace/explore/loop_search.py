"""Finds the best form of one innermost loop. Each move starts from the best that the moves before it found."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from math import ceil

from msgspec.structs import replace

from headrace.analysis.induction import exact_trips
from headrace.analysis.seldom import seldom_accesses
from headrace.diagnostics import Diagnostic
from headrace.explore.moves.loops import MOVES, Attempt, fewer_stores, write_ports
from headrace.explore.nests import Nests, loop_of
from headrace.explore.objective import Cost, Guess, Objective
from headrace.explore.pricing import Pricing
from headrace.faults import optional
from headrace.ir.accesses import is_off_chip, memory_accesses
from headrace.ir.operands import SMALL_ADDERS
from headrace.ir.region import Region, exports_of
from headrace.passes.loops.regroup import may_regroup
from headrace.passes.loops.small_adders import unhurried_sums
from headrace.passes.memory.late_checks import assume_apart
from headrace.plan.choices import LoopRewrites, Misfit
from headrace.plan.model import LimitKind, Pipeline
from headrace.schedule.pipeline import plan_pipeline
from headrace.schedule.sequence import plan_sequence

_RESTART_CYCLES = 3
"""The states of a loop that only starts its inner one again."""


@dataclass
class Trial:
    attempt: Attempt
    trips: Guess
    pricing: Pricing = field(repr=False)

    @property
    def plan(self) -> Pipeline:
        return self.attempt.plan

    @cached_property
    def cost(self) -> Cost:
        is_restarted = len(self.attempt.nest.loops()) > 1
        cost = self.pricing.pipeline(self.plan, self.trips) + Cost(Guess.known(_RESTART_CYCLES * is_restarted))
        if self.attempt.rewrites.detour:
            cost += self.pricing.detours(loop_of(self.attempt.nest), self.plan, self.trips)
        return cost


@dataclass(frozen=True)
class BestLoop:
    pipeline: Trial
    recurrence: int
    """The II that a carried value, or a word passed on through memory, forces on the loop as it was written."""
    as_sequence: Cost | None
    """If that is better still."""

    @property
    def cost(self) -> Cost:
        return self.as_sequence or self.pipeline.cost

    @property
    def is_plain_pipeline(self) -> bool:
        return not self.as_sequence and self.pipeline.attempt.rewrites == LoopRewrites()


@dataclass(frozen=True)
class LoopSearch:
    nests: Nests
    pricing: Pricing
    objective: Objective
    warnings: list[Diagnostic]

    def best(self, nest: Region, trips: Guess) -> BestLoop:
        plain = self._try(nest, LoopRewrites(), trips)
        best = self._improved(nest, plain)
        if best.plan.ii > 1 and may_regroup(loop_of(nest)):
            with self._trying("reordering floating-point arithmetic"):
                best = self._regrouped(nest, best)
        if best.plan.ii > 1:
            with self._trying("letting loads pass stores"):
                best = self._checked_late(nest, best)
        if best.plan.ii > 1 and seldom_accesses(loop_of(nest)):
            with self._trying("leaving a pipeline for an access"):
                fast = self.best(self.nests.detoured(nest)[1], trips)
                detoured = self._try(nest, replace(fast.pipeline.attempt.rewrites, detour=True), trips)
                if not fast.as_sequence and self.objective.prefers(detoured.cost, best.cost):
                    return BestLoop(detoured, fast.recurrence, None)
        forced = best.plan if best.attempt.rewrites.accumulate else plain.plan
        recurrence = forced.ii if forced.limit.kind is LimitKind.RECURRENCE or forced.limit.certain else 1
        sequence = self._as_sequence(nest, best)
        return BestLoop(
            best, recurrence, sequence if sequence and self.objective.prefers(sequence, best.cost) else None
        )

    def smallest(self, nest: Region, best: Trial) -> Trial:
        """With the rewrites that only save area, which wait until it is settled that the loop stays."""
        for name, chances in (
            ("merge_operators", self.nests.exclusive_operators),
            ("pack_products", self.nests.product_pairs),
        ):
            with self._trying("sharing operators"):
                if chances(best.attempt.nest):
                    fewer = self._try(nest, replace(best.attempt.rewrites, **{name: True}), best.trips)
                    best = self.objective.best([best, fewer]) if fewer.plan.ii <= best.plan.ii else best
        return self._with_small_adders(nest, best)

    def _with_small_adders(self, nest: Region, best: Trial) -> Trial:
        """Not for a loop's one adder, if the process has another that it could take turns on."""
        timing, kinds = self.pricing.timing, Counter(node.operator.name for node in unhurried_sums(best.attempt.nest))
        has_partner = any(
            ceil(count / best.plan.ii) == 1 and timing.sites[name] > count for name, count in kinds.items()
        )
        if not kinds or has_partner or any(SMALL_ADDERS[name] not in timing.operators for name in kinds):
            return best
        with self._trying("choosing smaller adders"):
            small = self._try(nest, replace(best.attempt.rewrites, small_adders=True), best.trips)
            return self.objective.best([best, small]) if small.plan.ii == best.plan.ii else best
        return best

    def _improved(self, nest: Region, plain: Trial) -> Trial:
        start = plain
        for move in MOVES:
            with self._trying("rewriting a loop for a lower II"):
                trials = [self._try(nest, each, plain.trips) for each in move(start.attempt, self.pricing)]
                if move is write_ports:
                    trials = [each for each in trials if self._pays_for_all(each, start)]
                # Fewer stores may show their worth only once they are forwarded.
                start = self.objective.best(trials if trials and move is fewer_stores else [start, *trials])
        return plain if start is plain else self.objective.best([plain, start])

    def _pays_for_all(self, doubled: Trial, single: Trial) -> bool:
        """A second write port is the whole RAM's, so the loops of known length that use it in turn count too."""
        loop, names = loop_of(doubled.attempt.nest), set(doubled.attempt.rewrites.two_write_ports)
        others = (n for n in self.nests.beside(loop.hints.id) if names & {m.name for m in memory_accesses(n.body)})
        rest = Cost(Guess.known(sum(exact_trips(each) or 0 for each in others)))
        return self.objective.prefers(doubled.cost + rest, single.cost + rest)

    def _regrouped(self, nest: Region, exact: Trial) -> Trial:
        """Nothing but a lower II is worth other bits."""
        regrouped = self._improved(nest, self._try(nest, LoopRewrites(regroup=True), exact.trips))
        return self.objective.best([exact, regrouped]) if regrouped.plan.ii < exact.plan.ii else exact

    def _checked_late(self, nest: Region, cautious: Trial) -> Trial:
        marked = assume_apart(nest, self.nests.dependences(nest))
        if marked is None:
            return cautious
        hoped = self._improved(marked, self._try(marked, LoopRewrites(), cautious.trips))
        if cautious.attempt.rewrites.regroup:
            with suppress(Misfit):
                hoped = self._regrouped(marked, hoped)
        if not self.objective.prefers(hoped.cost, cautious.cost):  # The checks can only add to its cost.
            return cautious
        checked = self._try(nest, replace(hoped.attempt.rewrites, check_late=True), cautious.trips)
        return self.objective.best([cautious, checked])

    def _as_sequence(self, nest: Region, best: Trial) -> Cost | None:
        loop = loop_of(nest)
        if loop.asked.ii or best.plan.ii == 1 or any(map(is_off_chip, loop.body)):
            return None
        exports = exports_of(nest)
        plan = plan_sequence(loop, loop.body, exports, self.pricing.timing, self.nests.dependences(nest))
        return self.pricing.sequence(plan, best.trips)

    @contextmanager
    def _trying(self, what: str) -> Iterator[None]:
        """A rewrite that its check refuses is only one that does not help."""
        with optional(what, self.warnings), suppress(Misfit):
            yield

    def _try(self, nest: Region, rewrites: LoopRewrites, trips: Guess) -> Trial:
        nest = self.nests.with_rewrites(nest, rewrites)
        dependences = self.nests.dependences(nest)
        plan = plan_pipeline(nest.loops()[-1], self.pricing.timing, dependences.ranges)
        self.pricing.learn(plan)
        return Trial(Attempt(rewrites, nest, plan, dependences), trips, self.pricing)
