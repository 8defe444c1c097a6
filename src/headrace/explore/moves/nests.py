"""The rewrites that might speed up a nest, and the nests that are not worth a try."""

from collections import Counter
from collections.abc import Iterator

from headrace.analysis.lanes import Spacing
from headrace.explore.pricing import is_counted
from headrace.explore.styles import calls_may_overlap
from headrace.ir.accesses import has_unit, is_off_chip
from headrace.ir.nodes import EFFECT_OPS, Loop, Op, walk
from headrace.ir.region import backward_slice, defined_in, inner_loops
from headrace.passes.loops.flatten import nest_trips
from headrace.passes.memory.merge_stores import exclusive_stores
from headrace.plan.choices import MOST_LANES, Interleave, Stagger

_MOST_MERGED_OPERATIONS = 20_000
_MOST_STORES = 64
_SHORT_CALL = 64


def lane_counts(loop: Loop, recurrence: int) -> list[int]:
    """`recurrence` is the II that a carried value forces on the inner loop."""
    most = min(
        inner_loops(loop)[0].asked.max_interleaving or MOST_LANES, MOST_LANES, loop.hints.most_trips or MOST_LANES
    )
    return [
        lanes
        for lanes in dict.fromkeys(min(recurrence + extra, most) for extra in (0, 1, 2))
        if min(lanes, recurrence) > 1
    ]


def turn_takings(loop: Loop, lanes: int, spacing: Spacing) -> Iterator[Interleave | Stagger]:
    if spacing.allows_lockstep and not spacing.meets:
        yield Interleave(loop.hints.id, lanes)
    # One step more than the order needs gives a store the time to land.
    skew = spacing.skew + spacing.meets
    if skew or not spacing.allows_lockstep:
        waits = any(node.op is Op.LOAD and has_unit(node) for node in loop.body)
        yield Stagger(loop.hints.id, lanes, skew, fetch_ahead=waits and not spacing.is_even)


def may_be_skipped(child: Loop, loop: Loop) -> bool:
    """Whether loaded or received data decides if an inner loop runs, other than by giving it no iterations."""
    inside = defined_in(loop)
    deciding = backward_slice(filter(None, [child.guard]), inside)
    counting = {child.repeat} if is_counted(child) else set()
    pending = list(counting)
    while pending:  # Not through guards, which the test that skips the loop puts on the loads of its bounds.
        new = inside.intersection(pending.pop().args) - counting
        counting |= new
        pending += new
    return any(node.op in EFFECT_OPS for node in deciding - counting)


def asks_to_merge(loop: Loop) -> bool:
    asks_overlap = loop.hints.calls and (loop.asked.ii or loop.asked.max_concurrency)
    return loop.asked.flatten_levels is not None or bool(asks_overlap)


def why_not_pipeline(loop: Loop) -> str | None:
    """Where stores alone make II so high that a search for a pipeline would be long and gain little."""
    stores = Counter(node.access.memory for node in loop.body if node.op is Op.STORE and not is_off_chip(node))
    if loop.asked.ii or max(stores.values(), default=0) <= _MOST_STORES or any(map(is_off_chip, loop.body)):
        return None
    stores.subtract(store.access.memory for group in exclusive_stores(loop) for store in group[1:])
    crowded = next((memory for memory, count in stores.items() if count > _MOST_STORES), None)
    return f"too many stores share the port of '{crowded.name}' for iterations to overlap" if crowded else None


def why_not_merge(loop: Loop) -> str | None:
    if loop.hints.calls and not _calls_should_overlap(loop):
        return "each call runs its loops to the end before the next call starts"
    if sum(1 for _ in walk(loop.body)) > _MOST_MERGED_OPERATIONS:
        return "it is too large to merge with the loops inside it"
    return None


def _calls_should_overlap(calls: Loop) -> bool:
    """Only a call of one short loop is likely to come again before it ends, unless the source says so."""
    inner = inner_loops(calls)
    if not calls_may_overlap(calls):
        return False
    if calls.asked.ii:
        return 0 < (nest_trips(calls) or 0) <= calls.asked.ii
    is_short = len(inner) == 1 and 0 < (inner[0].hints.most_trips or 0) <= _SHORT_CALL
    return is_short or bool(calls.asked.max_concurrency)
