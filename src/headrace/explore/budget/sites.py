"""Finds the nests of a process on which a budget could be spent, and the ways to spend it on each."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain, pairwise
from math import prod

from msgspec import structs

from headrace.analysis.spaces.contractions import Contraction
from headrace.analysis.spaces.space import Refusal, Space, accesses_in, array_of
from headrace.analysis.spaces.widening import find_widening
from headrace.diagnostics import Location
from headrace.explore.budget.prices import Option, Prices, share_of
from headrace.explore.budget.rewrites import (
    MOST_UNROLLED,
    outcome_of_tests,
    ready_to_widen,
    space_of,
    unrolled_size,
)
from headrace.explore.budget.tilings import Tilings
from headrace.explore.budget.widths import widths
from headrace.ir.accesses import extent, is_off_chip, line_bytes
from headrace.ir.design import Design, Process
from headrace.ir.nodes import MEMORY_OPS, Loop, Node, Op, walk
from headrace.ir.region import inner_loops
from headrace.resources.lsus import load_latency
from headrace.targets.area import Area

_WORTH = 0.8
"""A rewrite must leave no more than this share of the cycles."""
_SIMPLER = 0.9
"""A rewrite of a whole nest must leave no more than this share of what those of its parts leave."""
_AFFORDABLE_FALLBACK = 0.12
_FEW_TRIPS = 8
_NEGLIGIBLE = 1e-4
"""No tiling is searched for a nest with less than this share of its process's cycles."""
_MOST_FUSED, _MOST_NODES = 3, 20_000


@dataclass(eq=False)
class Site:
    process: str
    location: Location
    plain_cycles: float
    options_within: Callable[[Area], list[Option]]
    """The smallest first."""
    least_cycles: float = 0

    def best_within(self, room: Area, slack: float = 0) -> Option:
        """The smallest of those that are at most `slack` cycles slower than the fastest."""
        fitting = (each for each in self.options_within(room) if share_of(each.total, room) <= 1)
        options = [Option((), self.plain_cycles), *(n for n in fitting if n.cycles <= _WORTH * self.plain_cycles)]
        fastest = min(each.cycles for each in options)
        return next(each for each in options if each.cycles <= fastest + slack)


class Survey:
    """`room` is what the budget leaves beside the plain design."""

    def __init__(self, design: Design, process: Process, prices: Prices, room: Area) -> None:
        self.process, self.prices, self.room = process.name, prices, room
        self.refusals: dict[Location, str] = {}
        """For the loops that cannot be widened, if those inside them are too short for that."""
        self.sites: list[Site] = []
        if sum(1 for _ in walk(process.body)) <= _MOST_NODES:
            self.space: Space = space_of(design, process)
            self._total = sum(self._plain([each]) for each in self.space.loops if len(self.space.around[each]) == 1)
            self.sites = [site for calls in self.space.body if isinstance(calls, Loop) for site in self._within(calls)]

    def _within(self, outer: Loop) -> list[Site]:
        loops = inner_loops(outer)
        apart, found, at = [self._of(each) for each in loops], list[Site](), 0
        while at < len(loops):
            runs = range(min(_MOST_FUSED, len(loops) - at), 1, -1)
            fused = ((n, self._tiled(loops[at : at + n])) for n in runs if _share_data(loops[at : at + n]))
            gaining = ((n, site) for n, site in fused if site and self._beats(site, chain(*apart[at : at + n])))
            count, site = next(gaining, (1, None))
            found += [site] if site else apart[at]
            at += count
        return found

    def _of(self, loop: Loop) -> list[Site]:
        """The nest as a whole, or else its parts. Each innermost loop is in one of them."""
        wide = self._widened(loop)
        if not inner_loops(loop):
            return [wide or Site(self.process, loop.location, self._plain([loop]), lambda _: [])]
        best = self._within(loop)
        for whole in (wide, self._tiled([loop])):
            best = [whole] if whole and self._beats(whole, best) else best
        return best

    def _beats(self, whole: Site, parts: Iterable[Site]) -> bool:
        wanted = _SIMPLER * sum(each.best_within(self.room).cycles for each in parts)
        return (
            whole.least_cycles < wanted
            and bool((best := whole.best_within(self.room)).choices)
            and best.cycles < wanted
        )

    def _runs(self, loop: Loop) -> int:
        return prod(self.space.expected_trips(each) for each in self.space.around[loop] if not each.hints.calls)

    def _plain(self, roots: list[Loop]) -> float:
        """An iteration a cycle, unless the port is slower."""
        space, total = self.space, 0.0
        for loop in (node for node in walk(roots) if isinstance(node, Loop) and not inner_loops(node)):
            beats = sum(self._lines(node, loop) for node in loop.body if is_off_chip(node))
            total += self._runs(loop) * space.expected_trips(loop) * max(1.0, beats)
        waits = (load_latency(n.access.port) for n in accesses_in(roots) if is_off_chip(n) and n.op is Op.LOAD)
        return total + len(roots) * max(waits, default=0)

    def _lines(self, access: Node, loop: Loop) -> float:
        form = self.space.address(access)
        stride = form.slope(loop).constant if self.space.is_affine(form, loop) else None
        return 1.0 if stride is None else min(1.0, max(abs(stride), extent(access) / 2) / line_bytes(access))

    def _widened(self, loop: Loop) -> Site | None:
        is_large = inner_loops(loop) and unrolled_size(self.space, loop) > MOST_UNROLLED
        if is_large or self.space.expected_trips(loop) <= _FEW_TRIPS:
            return None
        try:
            space = ready_to_widen(self.space, [loop])
            wide = find_widening(space, next(each for each in space.loops if each.hints.id == loop.hints.id))
        except Refusal as refusal:
            if all(self.space.expected_trips(each) <= _FEW_TRIPS for each in inner_loops(loop)):
                self.refusals[loop.location] = str(refusal)
            return None
        if (outcome := outcome_of_tests(wide)) is False:
            return None
        has_fallback = outcome is None
        options = [self._net(each, [loop], has_fallback) for each in widths(wide, self.prices)]
        return Site(self.process, loop.location, self._plain([loop]), lambda _: options)

    def _tiled(self, roots: list[Loop]) -> Site | None:
        if self._plain(roots) < _NEGLIGIBLE * self._total:
            return None
        with suppress(Refusal):
            contraction = Contraction(self.space, roots)
            if (outcome := outcome_of_tests(contraction)) is False:
                return None
            tilings, runs, tests = Tilings(contraction, self.prices), self._runs(roots[0]), contraction.tests
            is_rare = not tests.apart and not tests.spread
            credit = self._net(Option((), 0), roots, outcome is None, is_rare).area

            @cache
            def options(room: Area) -> list[Option]:
                best = tilings.best_within(room + credit * -1)
                return (
                    [self._net(replace(best, cycles=best.cycles * runs), roots, outcome is None, is_rare)]
                    if best
                    else []
                )

            return Site(self.process, roots[0].location, self._plain(roots), options, runs * tilings.floor)
        return None

    def _net(self, option: Option, roots: list[Loop], has_fallback: bool, is_rare: bool = False) -> Option:
        """Less what the plain loops no longer take. A fallback keeps their operators, and may keep all."""
        plain = self.prices.of_plain(self.process, roots)
        if not has_fallback:
            return replace(option, area=option.area + plain * -1)
        if not is_rare and share_of(plain, self.room + plain) <= _AFFORDABLE_FALLBACK:
            return option
        choices = tuple(structs.replace(each, small_fallback=True) for each in option.choices)
        return replace(
            option,
            choices=choices,
            area=option.area + Area(0.4 * plain.luts, 0.4 * plain.registers, 0, plain.block_rams) * -1,
        )


def _share_data(roots: list[Loop]) -> bool:
    """Whether each touches an array of the one before."""
    arrays = [{array_of(node) for node in walk([each]) if node.op in MEMORY_OPS} for each in roots]
    return all(a & b for a, b in pairwise(arrays))
