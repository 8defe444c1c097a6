"""Decides which processes get a scout. It is a second pass over the indices, so only a whole plan shows if it pays."""

from collections.abc import Callable, Container
from contextlib import suppress

from headrace.diagnostics import CompileError
from headrace.explore.objective import Cost, Guess, Objective
from headrace.ir.accesses import has_unit, is_cached, port_words
from headrace.ir.design import Design, Process
from headrace.ir.region import Region
from headrace.passes.memory.versions import testable_footprints
from headrace.passes.rewrite import simplified
from headrace.plan.caches import Geometry
from headrace.plan.model import DesignPlan, Pipeline

_LEAST_PACE = 3
"""The scout and the work take a cycle each."""


def try_scouts(design: Design, plan_with: Callable[[Container[str]], DesignPlan]) -> DesignPlan:
    """`plan_with` takes the names of the processes that have one."""
    best, chosen = plan_with(()), set[str]()
    objective = Objective(best.target.period_ns)
    for process in (each for each in design.processes if _may_gain(each, best)):
        with suppress(CompileError):
            trial = plan_with({*chosen, process.name})
            if objective.prefers(_cost(trial, process), _cost(best, process)):
                best, chosen = trial, {*chosen, process.name}
    return best


def _may_gain(process: Process, plan: DesignPlan) -> bool:
    if process.has_one_version or max(map(_pace, _pipelines(plan, process)), default=0) < _LEAST_PACE:
        return False
    return bool(testable_footprints(simplified(Region(process.body)), scouted=True))


def _cost(plan: DesignPlan, process: Process) -> Cost:
    """Any loop may be the busiest, so the slowest of the scout and the slowest of the work count."""
    paces = {False: 0.0, True: 0.0}
    for each in _pipelines(plan, process):
        if each.loop and not each.loop.hints.is_fallback:
            paces[each.loop.hints.is_scout] = max(paces[each.loop.hints.is_scout], _pace(each))
    return Cost(Guess.known(sum(paces.values())), 1000 / plan.clock_mhz, plan.total_area)


def _pace(plan: Pipeline) -> float:
    """Cycles for each iteration. A cached load that streams with no prefetch waits for every line."""
    assert plan.loop
    inner = (node for node in plan.lsus if (demand := node.access.demand) and demand.is_innermost)
    words = {node: port_words(node, plan.loop) for node in inner}
    unready = (node for node in words if is_cached(node) and not plan.lsus[node].prefetch and words[node] < 1)
    waits = sum(words[node] * Geometry.of(node).miss_cycles for node in unready)
    return max(plan.ii + waits, sum(words[node] for node in filter(has_unit, words)))


def _pipelines(plan: DesignPlan, process: Process) -> list[Pipeline]:
    own = next(each for each in plan.processes if each.process.name == process.name)
    return [each for _, each in own.loops() if isinstance(each, Pipeline)]
