"""From the plain design to the fastest that a budget allows. Only the choice that a formula finds best is planned."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import prod

from msgspec import structs

from headrace.diagnostics import Diagnostic, Location
from headrace.explore.budget.account import account
from headrace.explore.budget.fold import Planning, fits, fold
from headrace.explore.budget.prices import Prices, each_of
from headrace.explore.budget.rewrites import restructure
from headrace.explore.budget.share import share, total_area
from headrace.explore.budget.sites import Site, Survey
from headrace.explore.budget.thrift import thrifty
from headrace.faults import optional
from headrace.ir.design import Design
from headrace.plan.choices import Restructuring, Widen
from headrace.plan.model import DesignPlan, Pipeline
from headrace.targets.area import Area
from headrace.targets.parts import available

_LOGIC_MARGIN = 0.9
"""Synthesis may find a tenth more logic than the estimate."""
_MOST_PLANS = 5
_NOTABLE = 0.05
"""A nest with this share of the cycles gets a reason if it is left as it is."""


def meet_budget(design: Design, plain: DesignPlan, plan_of: Planning) -> DesignPlan:
    """Raises CompileError if no design fits."""
    assert plain.target.budget
    limit, warnings = plain.target.budget.of(available(plain.target)), list[Diagnostic]()
    shared_calls = plain.choices.shared_calls
    for has_caches in (True, False):
        if not fits(plain, limit) and any(
            n.fallback or (n.caches and not has_caches) for n in plain.choices.processes.values()
        ):
            design = thrifty(design, has_caches)
            plain = plan_of(design)
    plan = plain if fits(plain, limit) else fold(design, plain, limit, plan_of)
    with optional("spending the budget", warnings):
        plan = _spent(design, plain, limit, plan_of) if plan is plain else _accounted(design, plan, plain, {})
    choices = structs.replace(plan.choices, shared_calls=shared_calls)
    return replace(plan, choices=choices, remarks=(*plan.remarks, *warnings))


def build_restructured(
    design: Design,
    chosen: Mapping[str, Sequence[Restructuring]],
    plan_of: Planning,
    plain: DesignPlan | None = None,
    refusals: Mapping[str, Mapping[Location, str]] | None = None,
) -> DesignPlan:
    changed, made = restructure(design, chosen)
    plan = plan_of(changed)
    restructured = {name: tuple(each) for name, each in chosen.items()}
    plan = replace(plan, choices=structs.replace(plan.choices, restructured=restructured))
    return replace(plan, spending=account(changed, made, plan, plain or plan, refusals or {}))


def _accounted(
    design: Design, plan: DesignPlan, plain: DesignPlan, refusals: Mapping[str, Mapping[Location, str]]
) -> DesignPlan:
    return replace(plan, spending=account(design, [], plan, plain, refusals))


def _spent(design: Design, plain: DesignPlan, limit: Area, plan_of: Planning) -> DesignPlan:
    """Where a plan takes more than its formula said, the search runs again with that much less."""
    has_versions = any(each.fallback for each in plain.choices.processes.values())
    single = plan_of(thrifty(design, has_caches=True)) if has_versions else plain
    base = single.total_area
    aim = each_of(
        max,
        plain.total_area,
        replace(limit, luts=limit.luts * _LOGIC_MARGIN, registers=limit.registers * _LOGIC_MARGIN),
    )
    room, prices = aim + base * -1, Prices(single)
    surveys = {each.name: Survey(design, each, prices, room) for each in design.processes}
    sites = [site for each in surveys.values() for site in each.sites]
    refusals = {name: each.refusals for name, each in surveys.items()}
    total = sum(each.plain_cycles for each in sites)
    for site in (each for each in sites if each.plain_cycles >= _NOTABLE * total):
        refusals[site.process].setdefault(site.location, "no form of it that fits the budget is much faster")
    plan, planned = plain, dict[str, list[Restructuring]]()
    for _ in range(_MOST_PLANS):
        options, chosen = share(sites, room), dict[str, list[Restructuring]]()
        for at, option in options.items():
            if option.choices:
                chosen.setdefault(sites[at].process, []).extend(option.choices)
        if not chosen:
            break
        if chosen != planned:
            plan, planned = build_restructured(design, chosen, plan_of, plain, refusals), chosen
        built = [(sites[at], each) for at, option in options.items() for each in option.choices]
        if useless := [site for site, each in built if _gains_nothing(site, each, plan, plain)]:
            sites = [each for each in sites if each not in useless]
            for site in useless:
                refusals[site.process][site.location] = "the ports of its arrays allow no more iterations at a time"
        elif fits(plan, each_of(lambda each: round(each[0]), aim)):
            return plan
        else:
            room = each_of(_corrected, room, total_area(options, sites), plan.total_area + base * -1, aim + base * -1)
    return _accounted(design, plain, plain, refusals)


def _gains_nothing(site: Site, choice: Restructuring, plan: DesignPlan, plain: DesignPlan) -> bool:
    """The formulas count on II 1, which the ports of an array on the chip may not allow."""

    def ii(of: DesignPlan) -> int:
        loops = (each for own in of.processes if own.process.name == site.process for _, each in own.loops())
        built = ((each.ii, each.loop) for each in loops if isinstance(each, Pipeline) and each.loop)
        fast = ((ii, loop) for ii, loop in built if not loop.hints.is_fallback)
        return max((ii for ii, loop in fast if site.location in (loop.location, *loop.hints.merged)), default=1)

    lanes = choice.lanes if isinstance(choice, Widen) else max(prod(each.values()) for each in choice.lanes)
    return ii(plan) >= max(2, lanes * ii(plain))


def _corrected(figures: tuple[float, ...]) -> float:
    room, expected, added, allowed = figures
    if round(added - allowed) <= 0:
        return room
    return max(0.0, min(0.97 * room, max(expected * allowed / added, expected - (added - allowed))))
