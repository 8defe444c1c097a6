"""Decides which processes get a scout. It is a second pass over the indices, so only a whole plan shows if it pays."""

from collections.abc import Callable, Container
from contextlib import suppress

from headrace.diagnostics import CompileError
from headrace.explore.objective import Cost, Guess, Objective
from headrace.ir.accesses import has_unit, port_words
from headrace.ir.design import Design, Process
from headrace.ir.region import Region
from headrace.passes.memory.versions import testable_footprints
from headrace.passes.rewrite import simplified
from headrace.plan.model import DesignPlan, LimitKind, Pipeline

_LEAST_II = 3
"""The scout and the work take a cycle each."""
_HIDDEN = LimitKind.RECURRENCE, LimitKind.EXIT_TEST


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
    """Whether it waits for something that lanes or a helper might hide, if its pointers were `restrict`."""
    is_held = any(each.ii >= _LEAST_II and each.limit.kind in _HIDDEN for each in _pipelines(plan, process))
    if not is_held or process.has_one_version:
        return False
    return bool(testable_footprints(simplified(Region(process.body)), scouted=True))


def _cost(plan: DesignPlan, process: Process) -> Cost:
    """Any loop may be the busiest, so the slowest counts."""
    paces = {False: 0.0, True: 0.0}
    for each in _pipelines(plan, process):
        if (loop := each.loop) and not loop.hints.is_fallback:
            inner = (node for node in each.lsus if (demand := node.access.demand) and demand.is_innermost)
            words = sum(port_words(node, loop) for node in inner if has_unit(node))
            paces[loop.hints.is_scout] = max(paces[loop.hints.is_scout], each.ii, words)
    return Cost(Guess.known(sum(paces.values())), 1000 / plan.clock_mhz, plan.total_area)


def _pipelines(plan: DesignPlan, process: Process) -> list[Pipeline]:
    own = next(each for each in plan.processes if each.process.name == process.name)
    return [each for _, each in own.loops() if isinstance(each, Pipeline)]
