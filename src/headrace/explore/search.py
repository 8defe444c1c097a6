"""Searches for the best choices, one question of the build at a time."""

from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from msgspec import structs

from headrace.diagnostics import Diagnostic
from headrace.explore.array_search import ArraySearch
from headrace.explore.build import build_with
from headrace.explore.chooser import LoopShapes
from headrace.explore.loop_search import LoopSearch
from headrace.explore.moves.schedules import MOVES
from headrace.explore.nest_search import NestSearch
from headrace.explore.nests import Nests
from headrace.explore.objective import Cost
from headrace.explore.pricing import Pricing, trips_of
from headrace.explore.requests import requested_target
from headrace.explore.schedules import Schedules
from headrace.explore.scouts import try_scouts
from headrace.ir.design import Design, Process
from headrace.ir.identity import ArrayId, LoopId
from headrace.ir.region import Region
from headrace.plan.choices import Fallback, PipelineChoice, Sharing
from headrace.plan.model import DesignPlan, Pipeline
from headrace.schedule.sharing import shareable_in
from headrace.targets.target import Target


def explore(design: Design, target: Target) -> DesignPlan:
    """The plan of the best choices that were found. It holds them."""
    target = requested_target(design, target)

    def plan(scouts: Container[str]) -> DesignPlan:
        return build_with(design, target, lambda each, warnings: _Search(each, target, warnings, each.name in scouts))

    return try_scouts(design, plan)


@dataclass
class _Scheduled:
    choice: PipelineChoice
    plan: Pipeline
    pricing: Pricing

    @cached_property
    def cost(self) -> Cost:
        assert self.plan.loop
        return self.pricing.pipeline(self.plan, trips_of(self.plan.loop), is_final=True)


class _Search(ArraySearch):
    def __init__(self, process: Process, target: Target, warnings: list[Diagnostic], scouts: bool) -> None:
        super().__init__(process.name, target)
        self.process, self.warnings, self.scouts = process, warnings, scouts

    def fallback(self, region: Region) -> Fallback | None:
        if self.scouts:
            return Fallback.SCOUTED
        return None if self.process.has_one_version else super().fallback(region)

    def caches(self, region: Region) -> Mapping[ArrayId, int]:
        barred, chosen = set(self.process.uncached), super().caches(region)
        return {name: n for name, n in chosen.items() if barred.isdisjoint(name.partition("/")[2].split("+"))}

    def loops(self, nests: Nests) -> LoopShapes:
        objective = replace(self.objective, port_bits=sum(port.data_bits for port in nests.design.ports))
        return NestSearch(LoopSearch(nests, Pricing(nests.timing), objective, self.warnings)).run()

    def pipeline(self, schedules: Schedules) -> PipelineChoice:
        pricing = Pricing(schedules.timing)
        best = _Scheduled(PipelineChoice(schedules.fastest.ii), schedules.fastest, pricing)
        for move in MOVES:
            plans = {choice: schedules.at(choice) for choice in move(best.choice, schedules)}
            best = self.objective.best([best, *(_Scheduled(c, plan, pricing) for c, plan in plans.items() if plan)])
        if schedules.loop.hints.shares_operators and shareable_in(schedules.fastest, schedules.timing):
            ways = (structs.replace(best.choice, shared_operators=n) for n in (Sharing.ALL, Sharing.OFF_RECURRENCES))
            return next((each for each in ways if schedules.at(each)), best.choice)
        return best.choice

    def pipeline_names(self) -> Iterable[LoopId]:
        return ()
