"""Which rows and columns keep the accesses of one iteration apart."""

from collections import Counter
from collections.abc import Iterator
from math import gcd

from headrace.analysis.affine import AffineForms
from headrace.analysis.guarded import GuardedRanges
from headrace.analysis.ranges import Ranges, ranges_of
from headrace.ir.accesses import memory_accesses
from headrace.ir.design import Memory
from headrace.ir.nodes import MEMORY_OPS, Loop, Node, Op
from headrace.ir.region import Region, inner_loops
from headrace.passes.memory.banks import required_bits, run_time_bits
from headrace.passes.memory.columns import strides_of
from headrace.plan.choices import MOST_COLUMNS
from headrace.resources.rams import read_ports_asked

_SHORTEST_ROW = 8
_FEW_LOADS, _MANY_LOADS = 4, 16
_MANY_ACCESSES, _MANY_STORES = 8, 3


def iterations(region: Region) -> Iterator[tuple[Loop, Memory, list[Node]]]:
    """The accesses to each array that might share a cycle. Around inner loops they count if they are many."""
    for loop in (each for each in region.loops() if each.asked.pipeline):
        is_outer = bool(inner_loops(loop))
        own = [node for node in loop.body if node.op in MEMORY_OPS and not (is_outer and loop.hints.calls)]
        for memory, accesses in memory_accesses(own).items():
            are_many = len(accesses) >= _MANY_ACCESSES or sum(node.op is Op.STORE for node in accesses) >= _MANY_STORES
            if len(accesses) > 1 and not memory.delay and (are_many or not is_outer or read_ports_asked(memory)):
                yield loop, memory, accesses


def copies_suffice(accesses: list[Node]) -> bool:
    stores = sum(node.op is Op.STORE for node in accesses)
    return stores <= 1 and len(accesses) - stores <= (read_ports_asked(accesses[0].access.memory) or _FEW_LOADS)


def row_starts(region: Region) -> dict[Memory, tuple[int, ...]]:
    """Cuts where one loop's accesses each stay within their own piece, as on the rows of a line buffer."""
    ranges = GuardedRanges(ranges_of(region))
    cuts: dict[Memory, tuple[int, ...]] = {}
    for _, memory, accesses in iterations(region):
        if len(accesses) > 3 or not copies_suffice(accesses):
            depth, loads = memory.depth >> memory.copy_bits, [node for node in accesses if node.op is Op.LOAD]
            found = _gaps(sorted(map(ranges.within_copy, accesses)), depth)
            if not found and len(loads) >= _MANY_LOADS >= 8 * (len(accesses) - len(loads)):
                # A few stores may go to any row. Where rows are a power of two long, address bits tell them apart.
                found = _gaps(sorted(map(ranges.within_copy, loads)), depth)
                found = found if found and found[0].bit_count() > 1 else []
            cuts[memory] = max(cuts.get(memory, ()), tuple(found), key=len)
    return {memory: starts for memory, starts in cuts.items() if starts}


def _gaps(spans: list[tuple[int, int]], depth: int) -> list[int]:
    """The starts of the spans that lie wholly above all earlier ones."""
    found, reach = [], spans[0][1]
    for low, high in spans:
        if reach < low < depth and high - low >= _SHORTEST_ROW:
            found.append(low)
        reach = max(reach, high)
    return found


def column_counts(region: Region) -> dict[Memory, int]:
    """Moduli other than powers of two under which each access of a loop has a bank of its own, always the same."""
    ranges = ranges_of(region)
    forms, guarded = AffineForms(ranges), GuardedRanges(ranges)
    counts: dict[Memory, int] = {}
    for _, memory, accesses in iterations(region):
        if copies_suffice(accesses) or not _may_have_columns(memory, accesses, ranges):
            continue
        sums = [strides for node in accesses if (strides := strides_of(node, forms, guarded))]
        common = gcd(*(factor for each in sums for factor in each.factors)) if len(sums) == len(accesses) else 0
        for count in (each for each in range(2, min(common, MOST_COLUMNS, memory.depth) + 1) if not common % each):
            banks = Counter((node.op, each.constant % count) for node, each in zip(accesses, sums, strict=True))
            if max(banks.values()) == 1:
                counts.setdefault(memory, count)
                break
    return {memory: count for memory, count in counts.items() if count.bit_count() > 1}


def _may_have_columns(memory: Memory, accesses: list[Node], ranges: Ranges) -> bool:
    """`numbanks` must be a power of two, so a row of 12 words in 16 banks starts in another bank each time."""
    bits, asked = required_bits(memory), memory.attributes
    has_one_word_banks = len(bits) == ((asked.numbanks or 1) - 1).bit_length() and not asked.bankbits
    return not bits or (has_one_word_banks and any(run_time_bits(node, bits, ranges) for node in accesses))
