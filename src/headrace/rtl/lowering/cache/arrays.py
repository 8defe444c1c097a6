"""The RAMs of a cache. Each reader gets its own copy."""

from typing import NamedTuple

from headrace.plan.caches import Geometry
from headrace.rtl.netlist import HIGH, Const, Module, Signal, Wire, concat

_COMPARED_BITS = 12


class Place(NamedTuple):
    """A line of memory, and the slot that it goes to."""

    line: Signal
    slot: Signal


class Entry(NamedTuple):
    """A slot's line is on its way while `turn` differs from the turn of the last fill."""

    valid: Signal
    turn: Signal
    tag: Signal


class Lane(NamedTuple):
    """The write port of the bytes that are always written together."""

    data: Wire
    is_dirty: Wire
    slot: Wire
    writes: Wire


class Arrays:
    def __init__(self, module: Module, geometry: Geometry, lane_bytes: int) -> None:
        self.module, self.geometry, self.lane_bytes = module, geometry, lane_bytes
        self.name = name = f"{geometry.cache.name}_cache"
        slot_bits = geometry.slot_bits
        self.retags, self.retagged = module.wire(f"{name}_retags", 1), module.wire(f"{name}_retagged", slot_bits)
        self.new_entry = module.wire(f"{name}_new_entry", 2 + geometry.line_bits)
        self.is_filled = module.wire(f"{name}_is_filled", 1)
        self.filled = module.wire(f"{name}_filled", 1 + slot_bits)
        """The turn, and above it the slot, of the line whose last bytes come in."""
        widths = 8 * lane_bytes, 1, slot_bits, 1
        self.lanes = [
            Lane(*(module.wire(f"{name}_lane{at}_{n}", bits) for n, bits in zip(Lane._fields, widths, strict=True)))
            for at in range(geometry.line_bytes // lane_bytes)
        ]
        self.flushing = module.register(f"{name}_flushing", 1, reset=1)

    def place(self, address: Signal) -> Place:
        """Each lap of the slots starts an odd number further on, which spreads strides of a power of two.

        Where arrays share them that is a sixteenth of a lap, to part those that lie such a distance apart. Conflicts
        then depend on the distances alone, and not on where the host has put the whole.
        """
        geometry = self.geometry
        line = address.resized(geometry.port.address_bits)
        line = line.bits(geometry.offset_bits, line.width - geometry.offset_bits)
        slot, upper = line.bits(0, geometry.slot_bits), self.tag(line).resized(geometry.slot_bits)
        if geometry.cache.is_shared and (low := upper.width - 4) > 0:
            upper = concat([upper.bits(0, low), upper.bits(low, 4) + upper.bits(0, 4)])
        return Place(line, slot + upper)

    def tag(self, line: Signal) -> Signal:
        geometry = self.geometry
        return line.bits(geometry.slot_bits, geometry.tag_bits) if geometry.tag_bits else Const(0, 1)

    def entry(self, slot: Signal, enable: Signal, with_line: bool = False) -> Entry:
        """A cycle later, as are all these reads. `with_line` gives the whole line in place of its tag."""
        new, line_bits = self.new_entry, self.geometry.line_bits
        word = new if with_line else concat([new.bits(0, 2), self.tag(new.bits(2, line_bits))])
        read = self._copy("tags", (word, self.retagged, self.retags), slot, enable, is_zeroed=True)
        has_tag = with_line or self.geometry.tag_bits
        return Entry(read.bits(0), read.bits(1), read.bits(2, read.width - 2) if has_tag else Const(0, 1))

    def last_turn(self, slot: Signal, enable: Signal) -> Signal:
        """While a fill writes it either turn will do, since the line is there by the time that anyone can use it."""
        write = self.filled.bits(0), self.filled.bits(1, slot.width), self.is_filled
        return self._copy("turns", write, slot, enable, is_zeroed=True)

    def matches(self, entry: Entry, line: Signal) -> list[Signal]:
        """Whether an entry is that of a line, in parts of three levels of LUTs each."""
        bits, tag = self.geometry.tag_bits, self.tag(line)
        fields = ((low, min(_COMPARED_BITS, bits - low)) for low in range(0, bits, _COMPARED_BITS))
        first, *others = [entry.tag.bits(*each).equals(tag.bits(*each)) for each in fields] or [HIGH]
        return [entry.valid & first, *others]

    def line(self, slot: Signal, enable: Signal) -> Signal:
        return concat([self._copy("lines", (n.data, n.slot, n.writes), slot, enable) for n in self.lanes])

    def dirty_line(self, slot: Signal, enable: Signal) -> tuple[Signal, Signal]:
        """With an enable for each byte that was stored."""
        writes = ((concat([each.data, each.is_dirty]), each.slot, each.writes) for each in self.lanes)
        lanes = [self._copy("dirty_lines", write, slot, enable) for write in writes]
        bits = 8 * self.lane_bytes
        enables = [lane.bits(bits) for lane in lanes for _ in range(self.lane_bytes)]
        return concat([lane.bits(0, bits) for lane in lanes]), concat(enables)

    def _copy(
        self, what: str, write: tuple[Signal, Signal, Signal], slot: Signal, enable: Signal, is_zeroed: bool = False
    ) -> Signal:
        contents, depth = (0,) if is_zeroed else None, self.geometry.cache.lines
        ram = self.module.ram(f"{self.name}_{what}", write[0].width, depth, contents, "no_rw_check")
        ram.writes.append(write)
        return self.module.read(ram, slot, enable)
