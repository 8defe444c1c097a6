"""Estimates the clock rate that some bodies reach after routing, which may be above their target."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from headrace.diagnostics import NOWHERE, Diagnostic, Location, note
from headrace.ir.accesses import compared_bits, has_unit
from headrace.ir.nodes import Node
from headrace.plan.model import LoopPlan, Pipeline, Schedule
from headrace.resources.clocking import Clocking

_UNIT_LUTS = 6
"""From a stall's cause to the enables of a pipeline, through a load or store unit and its port's arbiter."""
_CLOSE_ENOUGH = 0.97
_COSTLIEST_LINES = 3


def estimate_clock(bodies: Sequence[LoopPlan], clocking: Clocking) -> float:
    """In MHz. The schedules give the datapath's longest path; the stall logic has paths of its own."""
    delays = clocking.delays
    control = delays.lut * _UNIT_LUTS + 2 * delays.block_wire if any(b.lsus for b in bodies) else delays.handshake
    for body in (each for each in bodies if isinstance(each, Pipeline)):
        for access in {each.later for each in body.hazards if each.compared and not has_unit(each.later)}:
            control = max(control, comparison_time(access, body, clocking) + delays.lut)
    paths = (
        clocking.routed_in_operator(body.schedule.longest_path)
        if isinstance(body, Pipeline) and not body.loop
        else body.schedule.longest_path
        for body in bodies
    )
    return 1000 / (delays.register + max(control, *paths))


def comparison_time(access: Node, plan: Pipeline, clocking: Clocking) -> float:
    """From its address to the stall that a collision causes. A level of the handshake gathers the first few matches."""
    delays, start = clocking.delays, plan.schedule.start
    rivals = (each.earlier for each in plan.hazards if each.compared and each.later is access)
    in_flight = sum(max(0, start[earlier] - start[access]) // plan.ii for earlier in rivals)
    gathering = max(0.0, delays.reduction(max(1, in_flight)) - delays.lut)
    return delays.reduction(2 * compared_bits(access)) + gathering + delays.handshake


def longest_path(bodies: Sequence[LoopPlan], clocking: Clocking) -> tuple[float, Location]:
    """The clock that it allows, if that is below the target's, and where it ends."""
    slowest = _slowest(bodies)
    clock = min(clocking.target.clock_mhz, 1000 / (slowest.longest_path + clocking.delays.register))
    return clock, slowest.critical.location if slowest.critical else NOWHERE


def clock_warnings(bodies: Sequence[LoopPlan], estimate: float, clocking: Clocking) -> Iterator[Diagnostic]:
    """A default clock gives way, so only one that was asked for can be missed."""
    allowed, critical = longest_path(bodies, clocking)
    wanted, slowest = clocking.target.clock_mhz, _slowest(bodies)
    if not clocking.target.clock_requested or estimate >= _CLOSE_ENOUGH * wanted:
        return
    if allowed >= _CLOSE_ENOUGH * wanted:
        message = f"the stall logic allows about {estimate:.0f} MHz, not the {wanted:.0f} MHz asked for"
        yield Diagnostic("warning", NOWHERE, message, "ask for a slower clock, or name a faster part")
        return
    message = f"by the delay table this path allows {allowed:.0f} MHz, not the {wanted:.0f} MHz asked for"
    has_ii = any(body.schedule is slowest and body.loop and body.loop.asked.ii for body in bodies)
    advice = "the loop's ii comes before the clock: relax one or the other" if has_ii else "ask for a slower clock"
    lines = sorted(_time_by_line(slowest).items(), key=lambda each: -each[1])[:_COSTLIEST_LINES]
    notes = tuple(note(line, f"{time:.1f} ns of it are here") for line, time in lines if time >= 0.05)
    yield Diagnostic("warning", critical, message, advice, notes if len(notes) > 1 else ())


def _slowest(bodies: Sequence[LoopPlan]) -> Schedule:
    return max((body.schedule for body in bodies), key=lambda each: each.longest_path)


def _time_by_line(schedule: Schedule) -> dict[Location, float]:
    """Follows the longest path back from its end, through the operand that comes last."""
    times: dict[Location, float] = defaultdict(float)
    node, end, seen = schedule.critical, schedule.longest_path, set()
    while node and node not in seen:
        seen.add(node)
        cycle = schedule.start[node]
        chained = (each for each in node.inputs if schedule.ready.get(each) == cycle and schedule.arrival[each] <= end)
        before = max(chained, key=schedule.arrival.__getitem__, default=None)
        start = schedule.arrival[before] if before else 0.0
        if node.location.user.line:
            times[Location(node.location.user.file, node.location.user.line)] += end - start
        node, end = before, start
    return times
