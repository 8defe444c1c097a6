"""Where loads, stores and prefetches meet a cache. The loops of a process take turns on them."""

from headrace.rtl.lowering.cache.arrays import Arrays, Place
from headrace.rtl.netlist import HIGH, LOW, Block, Const, Signal, all_of, any_of, concat, mux, one_hot


class Site:
    """Reads the tag of an address, and has it for the stage after."""

    def __init__(self, arrays: Arrays, kind: str) -> None:
        self.arrays, self.module, self.name = arrays, arrays.module, f"{arrays.name}_{kind}"
        self._lookups: list[tuple[Signal, Signal, Signal]] = []
        self.starts = self.module.wire(f"{self.name}_starts", 1)
        self._address = self.module.wire(f"{self.name}_address", arrays.geometry.port.address_bits)
        self._new = arrays.place(self._address)
        self.looked_up = self._kept("looked_up", self._new, self.starts)
        self.entry = arrays.entry(self._new.slot, self.starts)
        self.asks = self.module.wire(f"{self.name}_asks", 1)
        """Whether the line that is `wanted` should be brought in."""
        self.granted = self.module.wire(f"{self.name}_granted", 1)
        self.wanted = self.looked_up

    def look_up(self, chosen: Signal, starts: Signal, address: Signal) -> None:
        """`chosen` is known earlier than `starts`, and tells this user from the others."""
        self._lookups.append((chosen, starts, address.resized(self._address.width)))

    def finish(self) -> None:
        self.starts.drive(any_of(starts for _, starts, _ in self._lookups))
        self._address.drive(one_hot([(chosen, address) for chosen, _, address in self._lookups]))

    def _kept(self, what: str, place: Place, enable: Signal) -> Place:
        line, slot = (
            self.module.register(f"{self.name}_{what}_{part}", signal.width).write(signal, enable)
            for part, signal in zip(place._fields, place, strict=True)
        )
        return Place(line, slot)


class _Access(Site):
    """A stage after its look-up, it goes on to a third in which it can wait for its line."""

    def __init__(self, arrays: Arrays, kind: str) -> None:
        super().__init__(arrays, kind)
        module, slot = self.module, self.looked_up.slot
        self._steps: list[Signal] = []
        self._asks: list[Signal] = []
        self.steps = module.wire(f"{self.name}_steps", 1)
        self.wanted = self._kept("wanted", self.looked_up, self.steps)
        offset = self._address.bits(0, max(1, arrays.geometry.offset_bits))
        self.next_offset = module.register(f"{self.name}_looked_up_offset", offset.width).write(offset, self.starts)
        self.offset = module.register(f"{self.name}_offset", offset.width).write(self.next_offset, self.steps)
        retagged = module.register(f"{arrays.name}_retagged_before", slot.width).write(arrays.retagged)
        did_retag = module.register(f"{arrays.name}_did_retag", 1, reset=0).write(arrays.retags)
        was_stale = module.register(f"{self.name}_stale", 1)
        is_stale = was_stale | (did_retag & retagged.equals(slot)) | arrays.flushing
        was_stale.write(is_stale & ~self.starts)
        has_arrived = self.entry.turn.equals(arrays.last_turn(self._new.slot, self.starts))
        self.hits = arrays.matches(self.entry, self.looked_up.line)
        """All must hold. Each gets a register of its own, since a RAM's word comes too late to compare it whole."""
        self.hits[0] &= has_arrived & ~is_stale

    def finish(self) -> None:
        super().finish()
        self.steps.drive(any_of(self._steps))
        self.asks.drive(any_of(self._asks))


class LoadSite(_Access):
    """It reads its line in the second stage, and again if that was a miss. From then on nothing can take it away."""

    def __init__(self, arrays: Arrays) -> None:
        super().__init__(arrays, "load")
        self._misses = [self.module.register(f"{self.name}_missed", 1, reset=0) for _ in self.hits]
        self.missing = self.module.named(f"{self.name}_missing", any_of(self._misses))
        for each in self._misses:
            each.write(LOW, self.granted)
        slot = mux(self.missing, self.wanted.slot, self.looked_up.slot)
        self._line = arrays.line(slot, self.steps | self.granted)

    def read(self, steps: Signal, happens: Signal, may_ask: Signal, dropped: Signal = LOW) -> None:
        """`may_ask` is high only while this user waits. A load that is `dropped` gets any value."""
        self._steps.append(steps)
        self._asks.append(self.missing & may_ask & ~dropped)
        for register, hits in zip(self._misses, self.hits, strict=True):
            register.write(LOW, dropped).write(happens & ~hits, steps)

    def part(self, bits: int) -> Signal:
        """The aligned part of its line that holds the word."""
        return pick(self._line, self.offset, bits)


class StoreSite(_Access):
    """It may write in its third stage while it `has_line`."""

    def __init__(self, arrays: Arrays) -> None:
        super().__init__(arrays, "store")
        first, *others = parts = [self.module.register(f"{self.name}_hit", 1) for _ in self.hits]
        self.has_line = self.module.named(f"{self.name}_has_line", all_of(parts))
        is_losing, is_late = (arrays.retags & arrays.retagged.equals(n.slot) for n in (self.wanted, self.looked_up))
        first.write(mux(self.steps, self.hits[0] & ~is_late, (first | self.granted) & ~is_losing))
        for register, hits in zip(others, self.hits[1:], strict=True):
            register.write(mux(self.steps, hits, register | self.granted))
        self.has_port = self.module.wire(f"{self.name}_has_port", 1)
        self.is_ready = self.has_line & self.has_port

    def wait(self, steps: Signal, wants: Signal) -> None:
        """Once `wants` is high, it stays so until the store is done."""
        self._steps.append(steps)
        self._asks.append(wants & ~self.has_line)

    def lanes(self, size: int, enables: Signal | None) -> Signal:
        """Which lanes of the line a store of so many bytes writes."""
        lane, offset_bits = self.arrays.lane_bytes, self.arrays.geometry.offset_bits
        low, own = size.bit_length() - 1, enables or Const(-1, size // lane)
        word = self.offset.bits(low, offset_bits - low) if offset_bits > low else LOW
        return concat(
            [word.equals(at * lane // size) & own.bits(at % own.width) for at in range(len(self.arrays.lanes))]
        )


class PrefetchSite(Site):
    """Queues each line that is new to it and not in the cache. A wrong guess here costs only time."""

    def __init__(self, arrays: Arrays) -> None:
        super().__init__(arrays, "prefetch")
        module, name = self.module, self.name
        self.may_start = module.wire(f"{name}_may_start", 1)
        self.paused = module.wire(f"{name}_paused", 1)
        self._trailing: list[Signal] = []
        self._trails = module.wire(f"{name}_trails", 1)
        has_room = module.wire(f"{name}_has_room", 1)
        looking = module.register(f"{name}_looking", 1, reset=0).write(self.starts, has_room)
        last = self._kept("last", self.looked_up, has_room & looking)
        has_last = module.register(f"{name}_has_last", 1, reset=0).write(HIGH, has_room & looking)
        has_last.write(LOW, arrays.flushing)
        bits = arrays.geometry.slot_bits + arrays.geometry.tag_bits
        line, before = self.looked_up.line.bits(0, bits), last.line.bits(0, bits)
        is_known = has_last & (line.equals(before) | (self._trails & line.equals(before + 1)))
        missed = any_of(
            module.register(f"{name}_missed", 1, reset=0).write(looking & ~is_known & ~each, has_room)
            for each in arrays.matches(self.entry, self.looked_up.line)
        )
        word = concat(last)
        queue = module.instance(
            Block("fifo"),
            f"u_{name}",
            {**module.clocking, "in_valid": missed, "in_data": word, "out_ready": self.granted},
            {"in_ready": 1, "out_valid": 1, "out_data": word.width, "empty": 1},
            {"WIDTH": word.width, "DEPTH": 2},
        )
        has_room.drive(queue["in_ready"])
        self.asks.drive(queue["out_valid"])
        out = queue["out_data"]
        self.wanted = Place(out.bits(0, last.line.width), out.bits(last.line.width, last.slot.width))
        self.may_start.drive(has_room & ~self.paused & ~arrays.flushing)
        self.is_idle = ~looking & ~missed & queue["empty"]

    def trail_while(self, condition: Signal) -> None:
        self._trailing.append(condition)

    def finish(self) -> None:
        super().finish()
        self._trails.drive(any_of(self._trailing))


def pick(whole: Signal, offset: Signal, bits: int) -> Signal:
    """The aligned part of some bytes in which an offset lies. The longest shift comes first."""
    while whole.width > bits:
        half = whole.width // 2
        whole = mux(offset.bits(half.bit_length() - 4), whole.bits(half, half), whole.bits(0, half))
    return whole
