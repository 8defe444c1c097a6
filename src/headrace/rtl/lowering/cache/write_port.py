"""Shares the write port of a cache's lines between stores and the lines that arrive, which cannot wait long.

A line that meets a store leaves that store's part for the next cycle, unless another line is right behind it.
So a loop that stores to one word after another loses no cycle to its fills.
"""

from collections.abc import Sequence
from typing import NamedTuple

from headrace.rtl.lowering.cache.arrays import Arrays
from headrace.rtl.lowering.cache.sites import StoreSite
from headrace.rtl.netlist import HIGH, LOW, Signal, any_of, concat, mux, one_hot


class Store(NamedTuple):
    site: StoreSite
    chosen: Signal
    """High as it `writes`, and perhaps before."""
    writes: Signal
    lanes: Signal
    value: Signal


class Fill(NamedTuple):
    valid: Signal
    place: Signal
    """Its turn, and above that its slot."""
    line: Signal


def write_lanes(arrays: Arrays, arriving: Fill, stores: Sequence[Store]) -> Signal:
    """Returns whether a line is still on its way in."""
    module, bits, line_bits = arrays.module, 8 * arrays.lane_bytes, arriving.line.width
    part_bits = max((each.value.width for each in stores), default=line_bits)
    parts, low = line_bits // part_bits, part_bits.bit_length() - 4

    def part_of(offset: Signal) -> Signal:
        return offset.bits(low, parts.bit_length() - 1) if parts > 1 else LOW

    chosen = any_of(each.chosen for each in stores)
    stored_part = one_hot([(each.chosen, part_of(each.site.offset)) for each in stores] or [(LOW, LOW)])
    behind = _registered(arrays, "arrived", arriving, HIGH) if parts > 1 else arriving
    may_defer = ~behind.valid if parts > 1 else LOW
    defers = module.wire(f"{arrays.name}_fill_defers", 1)
    is_late = module.register(f"{arrays.name}_fill_is_late", 1, reset=0).write(defers)
    left_part = module.register(f"{arrays.name}_fill_left", stored_part.width).write(stored_part)
    fill = _registered(arrays, "fill", behind, ~defers)
    defers.drive(fill.valid & ~is_late & may_defer & chosen)
    for site in dict.fromkeys(each.site for each in stores):
        # Compared a cycle ahead, since the stall of a whole pipeline waits for it.
        if_steps, if_stays = (~part_of(each).equals(stored_part) for each in (site.next_offset, site.offset))
        is_clear = module.register(f"{site.name}_is_clear", 1).write(mux(site.steps, if_steps, if_stays))
        site.has_port.drive(~fill.valid | mux(is_late, is_clear, may_defer))
    arrays.is_filled.drive(fill.valid & ~defers)
    arrays.filled.drive(fill.place)

    filled = fill.place.bits(1, fill.place.width - 1)
    slot = one_hot([(each.chosen, each.site.wanted.slot) for each in stores] or [(LOW, filled)])
    values = [(each.chosen, concat([each.value] * (part_bits // each.value.width))) for each in stores]
    value = one_hot(values or [(LOW, fill.line)])
    for at, lane in enumerate(arrays.lanes):
        part = at * bits // part_bits
        fills = fill.valid & mux(is_late, left_part.equals(part), ~(defers & stored_part.equals(part)))
        lane.data.drive(mux(fills, fill.line.bits(at * bits, bits), value.bits(at * bits % part_bits, bits)))
        lane.is_dirty.drive(~fills)
        lane.slot.drive(mux(fills, filled, slot))
        lane.writes.drive(fills | any_of(each.writes & each.lanes.bits(at) for each in stores))
    return fill.valid | behind.valid


def _registered(arrays: Arrays, what: str, fill: Fill, enable: Signal) -> Fill:
    resets = (0, None, None)
    return Fill(
        *(
            arrays.module.register(f"{arrays.name}_{what}_{field}", signal.width, reset).write(signal, enable)
            for field, signal, reset in zip(Fill._fields, fill, resets, strict=True)
        )
    )
