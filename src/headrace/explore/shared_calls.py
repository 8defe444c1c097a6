"""Chooses the functions that get one copy for all their calls. That is done as the design is imported."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from math import ceil, inf
from typing import NamedTuple

from msgspec import structs

from headrace.diagnostics import CompileError, Diagnostic, Location
from headrace.explore.call_names import Calls, call_names
from headrace.explore.moves.functions import knows_as_much, much_of, starts_of, worth_sharing
from headrace.explore.objective import Cost, Guess, Objective
from headrace.faults import optional
from headrace.ir.accesses import is_off_chip
from headrace.ir.design import Design
from headrace.ir.nodes import Loop, Op, walk
from headrace.plan.model import DesignPlan, Pipeline, Sequence, State

_MOST_TRIALS = 3
_CALL_OVERHEAD = 1.0125
"""A shared call takes a few cycles longer."""
_CYCLES_PER_CALL = 1


class _Pace(NamedTuple):
    """Each figure is one that the loop's time may be in proportion to. The defaults are for a loop around others."""

    cycles: float = inf
    interlocks: float = inf
    off_chip_accesses: float = inf
    share_of_pipeline: float = inf


def share_functions(
    inlined: Design, source: Callable[[Calls], Design], plan_of: Callable[[Design], DesignPlan]
) -> DesignPlan:
    """`source` imports the design again, with one copy of each function for some calls."""
    warnings: list[Diagnostic] = []
    shared, first = Calls(), None
    with optional("sharing a function", warnings), suppress(CompileError):
        shared, first = _shared_outright(inlined, source, plan_of)
    best = first = first or plan_of(inlined)
    objective, tried = Objective(first.target.period_ns), set[Calls]()
    while len(tried) < _MOST_TRIALS and (calls := next((c for c in worth_sharing(best) if c not in tried), None)):
        tried.add(calls)
        with optional("sharing a function", warnings), suppress(CompileError):
            if _sharing_loops(design := source(shared | calls)) > _sharing_loops(best.design):
                trial = plan_of(design)
                overhead = Guess.known(_CALL_OVERHEAD)
                cost = _cost(trial, first, shared | calls)
                if objective.prefers(replace(cost, cycles=cost.cycles * overhead), _cost(best, first, shared)):
                    best, shared = trial, shared | calls
    names = call_names(inlined) if shared else {}
    choices = structs.replace(best.choices, shared_calls=tuple(sorted(names[call] for call in shared)))
    return replace(best, remarks=(*best.remarks, *warnings), choices=choices)


def _shared_outright(
    inlined: Design, source: Callable[[Calls], Design], plan_of: Callable[[Design], DesignPlan]
) -> tuple[Calls, DesignPlan | None]:
    """The copies of a function need no plan if one copy knows as much, and no pipeline could reach across a call."""
    if (
        (calls := much_of(inlined))
        and _sharing_loops(design := source(calls))
        and knows_as_much(design, inlined, calls)
    ):
        plan = plan_of(design)
        bodies = (body for process in plan.processes for _, body in process.loops() if isinstance(body, Sequence))
        starts = (start for body in bodies if body.loop and not body.loop.hints.callees for start in starts_of(body))
        if any(call.alone in calls for start in starts for call in start.calls()):
            return calls, plan
    return Calls(), None


def _sharing_loops(design: Design) -> int:
    """The front end may refuse to share."""
    loops = (node for process in design.processes for node in walk(process.body) if isinstance(node, Loop))
    return sum(len(loop.hints.callees) for loop in loops)


def _cost(plan: DesignPlan, first: DesignPlan, shared: Calls) -> Cost:
    """One copy may lose what a caller knew. Any loop may be the busiest, so the one that is slowed most counts."""
    before, after, outer = _paces(first), _paces(plan), {_Pace()}
    cut = _cut_loops(first, shared)
    slowdown = max(cut.values(), default=1.0)
    for place in (before.keys() | after.keys()) - cut.keys():
        figures = (zip(*each.get(place, outer), strict=True) for each in (before, after))
        for old, new in zip(*figures, strict=True):
            slowdown = max(slowdown, _ratio(min(new), min(old)), _ratio(max(new), max(old)))
        if place not in before and after[place] != outer:  # It was unrolled.
            slowdown = inf
    unmet = len(_operators(plan) - _operators(first)) + len(_warnings(plan) - _warnings(first))
    return Cost(Guess.known(slowdown), 1000 / plan.clock_mhz, plan.total_area, unmet)


def _operators(plan: DesignPlan) -> set[str]:
    return {node.operator.name for each in plan.design.processes for node in walk(each.body) if node.op is Op.CALL}


def _cut_loops(inlined: DesignPlan, shared: Calls) -> dict[Location, float]:
    """How much slower each innermost loop gets that has some of the calls in it."""
    slowdowns = {}
    for body in (body for process in inlined.processes for _, body in process.loops()):
        if isinstance(body, Pipeline) or all(isinstance(element, State) for element in body.elements):
            around = set(starts_of(body)[0].calls())
            calls = {call for node in body.nodes for call in node.location.calls() if call.alone in shared} - around
            old, alone = (body.ii, body.latency) if isinstance(body, Pipeline) else (body.expected_cycles,) * 2
            if calls:
                slowdowns[starts_of(body)[0].alone] = (alone + _CYCLES_PER_CALL * len(calls)) / old
    return slowdowns


def _ratio(new: float, old: float) -> float:
    return new / old if new > old else 1.0


def _warnings(plan: DesignPlan) -> set[tuple[Location, str]]:
    remarks = (*plan.design.remarks, *plan.remarks)
    return {(each.location.alone, each.message) for each in remarks if each.severity == "warning"}


def _paces(plan: DesignPlan) -> dict[Location, set[_Pace]]:
    """Those of the copies of each loop of the source."""
    paces: dict[Location, set[_Pace]] = defaultdict(set)
    for body in (body for process in plan.processes for _, body in process.loops()):
        if body.loop and body.loop.hints.callees:
            continue
        accesses, starts, pace = 1 + sum(map(is_off_chip, body.nodes)), starts_of(body), _Pace()
        if isinstance(body, Pipeline):
            pace = _Pace(body.ii, 1 + len(body.hazards), accesses, 1 / len(set(starts)))
        elif all(isinstance(element, State) for element in body.elements):
            pace = _Pace(ceil(body.expected_cycles), 1, accesses, 1)
        for start in starts:
            paces[start.alone].add(pace)
    return paces
