"""From the plain design to the fastest that a budget allows. Only the choice that a formula finds best is planned."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple, replace
from typing import Protocol

from msgspec import structs

from headrace.diagnostics import Diagnostic
from headrace.explore.budget.prices import Prices, share_of
from headrace.explore.budget.rewrites import restructure
from headrace.explore.budget.share import share, total_area
from headrace.explore.budget.sites import Survey
from headrace.faults import optional
from headrace.ir.design import Design
from headrace.plan.choices import Choices, Restructuring
from headrace.plan.model import DesignPlan
from headrace.targets.area import Area
from headrace.targets.parts import available
from headrace.targets.target import Target

_LOGIC_MARGIN = 0.9
"""Synthesis may find a tenth more logic than the estimate."""
_MOST_PLANS = 5


class Planning(Protocol):
    def __call__(self, design: Design, choices: Choices | None = None) -> DesignPlan: ...


def build_restructured(design: Design, chosen: Mapping[str, Sequence[Restructuring]], plan_of: Planning) -> DesignPlan:
    changed, _ = restructure(design, chosen)
    plan = plan_of(changed)
    restructured = {name: tuple(each) for name, each in chosen.items()}
    return replace(plan, choices=structs.replace(plan.choices, restructured=restructured))


def meet_budget(design: Design, plain: DesignPlan, target: Target, plan_of: Planning) -> DesignPlan:
    assert target.budget
    limit, plan, warnings = target.budget.of(available(target)), plain, list[Diagnostic]()
    with optional("spending the budget", warnings):
        plan = _spent(design, plain, limit, plan_of)
    choices = structs.replace(plan.choices, shared_calls=plain.choices.shared_calls)
    return replace(plan, choices=choices, remarks=(*plan.remarks, *warnings))


def _spent(design: Design, plain: DesignPlan, limit: Area, plan_of: Planning) -> DesignPlan:
    """Where a plan takes more than its formula said, the search runs again with that much less."""
    aim = Area(limit.luts * _LOGIC_MARGIN, limit.registers * _LOGIC_MARGIN, limit.dsps, limit.block_rams)
    room, prices = Area(*(max(0, each) for each in astuple(aim + plain.total_area * -1))), Prices(plain)
    sites = [site for each in design.processes for site in Survey(design, each, prices, room).sites]
    for _ in range(_MOST_PLANS):
        options, chosen = share(sites, room), dict[str, list[Restructuring]]()
        for at, option in options.items():
            if option.choices:
                chosen.setdefault(sites[at].process, []).extend(option.choices)
        if not chosen:
            break
        plan = build_restructured(design, chosen, plan_of)
        if share_of(plan.total_area, aim) <= 1 + 1e-9:
            return plan
        figures = zip(
            *map(astuple, (room, total_area(options, sites), plan.total_area, plain.total_area, aim)), strict=True
        )
        room = Area(
            *(
                min(left, max(0, said) * 0.99 * max(0, most - base) / max(used - base, 1e-9))
                if used > most + 1e-9
                else left
                for left, said, used, base, most in figures
            )
        )
    return plain
