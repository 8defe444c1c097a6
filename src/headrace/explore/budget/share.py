"""Shares what a budget leaves among the nests of a design: each step goes to the one that saves most for its area."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from headrace.explore.budget.prices import Option, each_of, share_of
from headrace.explore.budget.sites import Site
from headrace.targets.area import Area

_PARTS = (0.75, 0.5, 0.3, 0.12, 0.04)
_UNNOTICED = 0.01
"""No area is spent on saving this share of a process's cycles."""
_TURN_TAKING = 1.12
"""What operators take with the multiplexers and registers through which nests share them."""


def total_area(chosen: Mapping[int, Option], sites: Sequence[Site]) -> Area:
    """No two loops of a process run together, so they share their operators."""
    total, operators = Area(), dict[str, list[Area]]()
    for at, option in chosen.items():
        total += option.area
        operators.setdefault(sites[at].process, []).extend([option.operators] * (option.operators != Area()))
    for own in filter(None, operators.values()):
        most, more = each_of(max, *own), _TURN_TAKING ** (len(own) - 1)
        total += Area(most.luts * more, most.registers * more, most.dsps, most.block_rams)
    return total


def share(sites: Sequence[Site], room: Area) -> dict[int, Option]:
    """By the place of each site."""

    def taken(chosen: Mapping[int, Option]) -> float:
        return share_of(total_area(chosen, sites), room)

    totals = defaultdict[str, float](float)
    for site in sites:
        totals[site.process] += site.best_within(room).cycles
    slack = [_UNNOTICED * totals[site.process] for site in sites]
    chosen = {at: site.best_within(room, slack[at]) for at, site in enumerate(sites)}
    if taken(chosen) <= 1:
        return chosen
    ladders = {at: [sites[at].best_within(room * part, slack[at]) for part in (1, *_PARTS)] for at in chosen}
    chosen = {at: Option((), site.plain_cycles) for at, site in enumerate(sites)}
    while True:
        before, steps = taken(chosen), []
        for at, ladder in ladders.items():
            for option in (each for each in ladder if each.cycles < chosen[at].cycles):
                if (after := taken(chosen | {at: option})) <= 1:
                    steps.append(((chosen[at].cycles - option.cycles) / (max(0, after - before) + 0.01), at, option))
        if not steps:
            return chosen
        _, at, option = max(steps, key=lambda each: each[0])
        chosen[at] = option
