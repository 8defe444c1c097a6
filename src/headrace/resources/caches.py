"""Caches: when their accesses look up their tags, and what they take. `rtl/lowering/cache/` builds them."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from headrace.ir.accesses import extent, line_bytes
from headrace.ir.design import Cache
from headrace.ir.nodes import Node, Op
from headrace.plan.caches import Geometry, lane_bytes
from headrace.plan.model import LoopPlan, LsuPlan, LsuStyle, Pipeline, Timing
from headrace.resources.clocking import Clocking
from headrace.targets.area import Area, Resources

CACHED = LsuPlan(LsuStyle.CACHED)
SEQUENCE_WAIT = 2
"""From a cached load of a sequence to its value, if it hits."""


def lookup_timing(access: Node, clocking: Clocking) -> Timing:
    geometry, delays = Geometry.of(access), clocking.delays
    spreading = delays.adder(10) + delays.lut * geometry.cache.is_shared if geometry.tag_bits else 0.0
    return Timing(0, delays.lut + spreading + delays.block_wire)


def picking_ranks(load: Node) -> int:
    return (line_bytes(load) // extent(load)).bit_length() - 1


def early_ranks(load: Node, clocking: Clocking) -> int:
    """How many ranks of the multiplexers that pick a word from its line fit in the cycle of the RAM's word."""
    delays = clocking.delays
    room = clocking.budget - delays.ram_read - delays.block_wire
    return min(picking_ranks(load), max(0, int(room / delays.mux(8 * extent(load)))))


def access_timing(node: Node, clocking: Clocking) -> Timing:
    delays = clocking.delays
    if node.op is Op.STORE:
        return Timing(0, 2 * delays.lut + delays.block_wire)
    ranks, early = picking_ranks(node), early_ranks(node, clocking)
    if early < ranks:
        return Timing(2, delays.lut, delays.shifter(ranks - early, node.width))
    return Timing(1, delays.lut, delays.ram_read + delays.shifter(ranks, node.width))


def lookups(bodies: Iterable[LoopPlan]) -> dict[Cache, Counter[str]]:
    """How many loads, stores and prefetches each cache serves at once. Loops take turns, as a sequence's states do."""
    most: dict[Cache, Counter[str]] = defaultdict(Counter)
    for body in bodies:
        own: dict[Cache, Counter[str]] = defaultdict(Counter)
        for node, lsu in body.lsus.items():
            if cache := node.access.cache:
                own[cache].update([node.op.value, *["prefetch"] * bool(lsu.prefetch)])
        for cache, counts in own.items():
            most[cache] |= counts if isinstance(body, Pipeline) else Counter(set(counts))
    return most


def cache_area(geometry: Geometry, accesses: list[Node], counts: Counter[str], resources: Resources) -> Area:
    lines, line_bits, rates = geometry.cache.lines, 8 * geometry.line_bytes, resources.rates
    lane = 8 * lane_bytes(accesses)
    copy = resources.ram(lines, lane) * (line_bits // lane)
    key = geometry.line_bits + geometry.slot_bits
    tags = resources.ram(lines, geometry.tag_bits + 2) + Area(8 + 2 * geometry.tag_bits * rates.equality, key)
    filled = resources.ram(lines, 1) + Area(3 * geometry.slot_bits * rates.equality, key + 4)
    narrowest = min((node.width for node in accesses if node.op is Op.LOAD), default=line_bits)
    picking = Area(rates.shifter * (line_bits - narrowest) * 0.7)
    area = (tags + filled + copy + picking) * counts["load"] + (tags + filled) * counts["store"]
    area += (tags + Area(0, key) + resources.fifo(2, key)) * counts["prefetch"]
    area += resources.one_hot(key, counts.total()) + Area(80 + key * rates.equality, 4 * key + line_bits)
    area += resources.ram(lines, geometry.line_bits + 2) + resources.ram(lines, geometry.slot_bits + 1)
    area += resources.fifo(2, geometry.line_bits) + resources.fifo(geometry.most_fetches, geometry.slot_bits + 1)
    if geometry.cache.is_written:
        dirty = resources.ram(lines, lane + 1) * (line_bits // lane)
        port = (line_bits + line_bits // lane * (geometry.slot_bits + 2)) * rates.mux
        area += dirty + Area(port, 6 * key + 2 * line_bits) + resources.one_hot(lane, counts["store"] or 1)
    return area
