"""Notes on each off-chip access how much of its port it needs, while its loops still show that."""

from dataclasses import replace
from math import ceil

from headrace.analysis.dependence import Dependences
from headrace.analysis.ranges import ranges_of
from headrace.analysis.traffic import walks
from headrace.ir.accesses import is_off_chip
from headrace.ir.design import Demand
from headrace.ir.nodes import walk
from headrace.ir.region import Region, inner_loops


def note_demands(region: Region) -> Region:
    """In place, since it changes no meaning."""
    if any(map(is_off_chip, walk(region.body))):
        for each in (each for each in walks(region.body, Dependences(ranges_of(region))) if each.loops):
            strides = (each.words(level) for level in range(len(each.loops) - 1))
            may_repeat = each.is_scattered or each.words(-1) < 1 or any(words < 1 for words in strides)
            alone, in_lanes = ceil(100 * each.words_alone), ceil(100 * each.words_in_lanes)
            demand = Demand(alone, in_lanes, not inner_loops(each.loops[-1]), each.steps_far, may_repeat)
            each.node.attr = replace(each.node.access, demand=demand)
    return region
