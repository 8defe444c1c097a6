"""Estimates the cycles, clock and area of a scheduled loop, with the stalls that its schedule does not show."""

from collections.abc import Iterable

from headrace.analysis.induction import counter_tests, exact_trips
from headrace.explore.objective import Cost, Guess
from headrace.explore.schedules import late_addresses
from headrace.ir.accesses import has_unit, is_near_load, is_off_chip
from headrace.ir.identity import SiteId
from headrace.ir.nodes import EFFECT_OPS, PIPE_OPS, Loop, Node, Op, walk
from headrace.ir.region import backward_slice, defined_in, inner_loops, sources_of
from headrace.passes.loops.run_ahead import RunAhead
from headrace.plan.model import LsuStyle, Pipeline, Sequence
from headrace.resources.area import loop_area
from headrace.resources.clock import comparison_time
from headrace.resources.interfaces import pipe_area
from headrace.resources.lsus import BLOCKING, STORE_UNIT_CYCLES, load_latency, load_unit, lsu_area
from headrace.resources.timing import TimingModel
from headrace.targets.area import RESOURCES, Area

_UNKNOWN_TRIPS, _UNKNOWN_OUTER_TRIPS = Guess(4, 4096), Guess(32, 4096)
_RAGGED_TRIPS = Guess(3, 8)
"""Where a table gives each run its length, as for the rows of a sparse matrix, most are short."""
_SEARCH_TRIPS = Guess.known(16)
"""A loop that only its data can end is usually short."""
_LIKELY_COLLISION = 0.5
"""Cycles for each iteration, where a RAM's addresses come from data."""
_INTERLOCK = Area(luts=16)
"""The plan's own estimate leaves these out."""
SELDOM = 1 / 8
"""The share of its iterations in which a loop is taken to leave its pipeline, where data decides that."""
_WRONG_GUESSES = 1.75
"""A loop that is checked late loses about twice the wait that it was to save, whenever its pointers do meet."""
_UNCOUPLED_PIPES = 0.5
"""Cycles for each iteration: a sequence does no other work while one of its pipes makes it wait."""
_MISSED_II = 2
"""That ends the build, so it counts for more than a directive that is only declined."""


def trips_of(loop: Loop) -> Guess:
    if trips := exact_trips(loop):
        return Guess.known(trips)
    guess = (_UNKNOWN_OUTER_TRIPS if inner_loops(loop) else _UNKNOWN_TRIPS) if is_counted(loop) else _SEARCH_TRIPS
    guess = _RAGGED_TRIPS if guess is not _SEARCH_TRIPS and _is_ragged(loop) else guess
    most = loop.hints.most_trips or guess.long
    return Guess(min(guess.short, most), min(guess.long, most))


def _is_ragged(loop: Loop) -> bool:
    """Whether its bounds come from a table in global memory, with an entry for each run."""
    loads = [
        node for node in sources_of(loop.repeat, past_effects=False) if is_off_chip(node) and node not in loop.body
    ]
    return any(each.op is Op.CARRIED for load in loads for each in sources_of(load.args[0], past_effects=False))


def is_counted(loop: Loop) -> bool:
    if loop.hints.calls or loop.hints.merged or loop.hints.most_trips:
        return True
    inside = defined_in(loop)
    return any(counter_tests(loop, lambda node: node not in inside))


def longest_wait(loop: Loop) -> int:
    """For the slowest of the loop's own loads from global memory."""
    return max((load_latency(n.access.port) for n in loop.body if n.op is Op.LOAD and has_unit(n)), default=0)


def store_delay(plan: Pipeline) -> int:
    """The longest that a load from a RAM may have to wait for a store that is already under way."""
    start = plan.schedule.start
    return max((start[n.earlier] - start[n.later] for n in plan.hazards if is_near_load(n.later)), default=0)


def _lost_to_lanes(plan: Pipeline) -> float:
    """Lanes lie in different rows, so their neighbouring accesses no longer share the words of a port."""
    assert plan.loop
    demands = [each.access.demand for each in plan.lsus if has_unit(each) and plan.loop.hints.lanes > 1]
    inner = [each for each in demands if each and each.is_innermost]
    alone, in_lanes = sum(each.alone for each in inner) / 100, sum(each.in_lanes for each in inner) / 100
    return max(0.0, in_lanes - max(plan.ii, alone))


class Pricing:
    """For the loops of one process."""

    def __init__(self, timing: TimingModel) -> None:
        self.timing, self.resources = timing, RESOURCES[timing.target.family]
        self.distances: dict[SiteId, int] = {}
        """Loads known to need a recent store of their own loop, and how recent. Merging the loop hides that."""

    def learn(self, plan: Pipeline) -> None:
        self.distances.update((load.access.site, distance) for load, distance in plan.known_distances.items())

    def pipeline(self, plan: Pipeline, trips: Guess, stalls: float = 0.0, is_final: bool = False) -> Cost:
        """Until a plan `is_final`, a later step can still give its comparisons the time that they need."""
        assert plan.loop
        pace = plan.ii + self.stalls(plan) + stalls + _lost_to_lanes(plan)
        if any(node.op is Op.LOAD and node.access.checked_late for node in plan.nodes):
            pace *= _WRONG_GUESSES
        compared = late_addresses(plan) if is_final else []
        setups = {node: comparison_time(node, plan, self.timing) + self.timing.timing(node).setup for node in compared}
        paths = (plan.schedule.arrival[node.args[0]] + setup for node, setup in setups.items())
        period = max([plan.schedule.longest_path, *paths]) + self.timing.delays.register
        unmet = _MISSED_II if plan.ii > (plan.loop.asked.ii or plan.ii) else 0
        area = loop_area(plan, self.timing) + _INTERLOCK * len(plan.hazards)
        flush = STORE_UNIT_CYCLES * any(node.op is Op.STORE for node in filter(has_unit, plan.lsus))
        return Cost(trips * pace + (plan.latency - plan.ii + flush), period, area, unmet)

    def sequence(self, plan: Sequence, trips: Guess, inner: Iterable[Cost] = ()) -> Cost:
        assert plan.loop
        own = plan.expected_cycles + longest_wait(plan.loop)
        if any(node.op in PIPE_OPS for node in plan.nodes):
            own += _UNCOUPLED_PIPES
        period = plan.schedule.longest_path + self.timing.delays.register
        iteration = sum(inner, Cost(Guess.known(own), period, loop_area(plan, self.timing)))
        return Cost(iteration.cycles * trips, iteration.period_ns, iteration.area, iteration.unmet)

    def detours(self, restart: Loop, plan: Pipeline, trips: Guess) -> Cost:
        """Of a loop that leaves its pipeline for accesses. A bound is loaded again only where pointers do overlap."""
        loads = [node for node in restart.body if node.op is Op.LOAD]
        if any(each.access.seldom for each in loads):
            return Cost(Guess.known(0))
        return Cost(trips * (SELDOM * (plan.latency + STORE_UNIT_CYCLES + len(loads) * longest_wait(restart))))

    def helper(self, helper: RunAhead) -> Cost:
        """It works while the nest does, so it adds only area."""
        area = sum((pipe_area(pipe, self.resources) for pipe in helper.pipes), Area())
        for load in filter(is_off_chip, walk(helper.process.body)):
            unit = load_unit(load, LsuStyle.COALESCING, load_latency(load.access.port), lines=2)
            area += lsu_area(load, unit, self.resources)
        return Cost(Guess.known(0), area=area)

    def blocking_loads(self, loop: Loop) -> Cost:
        """Of one iteration of a sequence."""
        loads = (node for node in loop.body if node.op is Op.LOAD and has_unit(node))
        area = sum((lsu_area(load, BLOCKING, self.resources) for load in loads), Area())
        return Cost(Guess.known(longest_wait(loop)), area=area)

    def stalls(self, plan: Pipeline) -> float:
        """The cycles that guards are expected to add to each iteration."""
        return max(self.collisions(plan).values(), default=0.0)

    def collisions(self, plan: Pipeline) -> dict[Node, float]:
        """Guarded loads that are known to meet a store or, on chip, whose addresses come from data or never change."""
        inside, done, found = set(plan.nodes), plan.schedule, dict[Node, float]()
        lanes = plan.loop.hints.lanes if plan.loop else 1
        for hazard in plan.hazards:
            load, store = hazard.later, hazard.earlier
            if not hazard.compared or load.op is not Op.LOAD:
                continue
            if (distance := self.distances.get(load.access.site, 0)) > load.access.forwarded:
                wait = (done.start[store] + 1 - done.start[load]) / (distance * lanes) - plan.ii
                if lanes == 1 or wait > 0:
                    found[load] = max(found.get(load, _LIKELY_COLLISION), wait)
            elif not has_unit(load):
                sources = backward_slice([load.args[0], store.args[0]], inside, across_iterations=False)
                if any(node.op in EFFECT_OPS for node in sources) or load.args[0] not in inside:
                    found.setdefault(load, _LIKELY_COLLISION)
        return found
