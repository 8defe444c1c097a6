"""Serves the misses of a cache, one in each cycle: gives the line its slot, writes the old one back, and fetches it.

A slot whose line is on its way is never given to another. Write-backs and fetches reach the port in order.
"""

from collections.abc import Sequence
from typing import NamedTuple

from headrace.rtl.lowering.cache.arrays import Arrays, Place
from headrace.rtl.lowering.cache.sites import PrefetchSite, Site
from headrace.rtl.lowering.links import Link
from headrace.rtl.netlist import HIGH, LOW, Block, Const, Net, Register, Signal, all_of, any_of, concat, mux, one_hot

_LONG_MISS = 48
"""From here on, so many tokens wait for their lines that prefetches may take those away again."""


class _Task(NamedTuple):
    """At most one of the three kinds."""

    prefetches: Signal
    demands: Signal
    clears: Signal
    line: Signal
    slot: Signal

    @property
    def exists(self) -> Signal:
        return self.prefetches | self.demands | self.clears


class _Change(NamedTuple):
    """What follows from a new tag."""

    evicts: Signal
    fetches: Signal
    old_line: Signal
    line: Signal
    slot: Signal
    turn: Signal


class Control:
    """While `asked_to_flush`, it starts to write back and forget every line."""

    def __init__(
        self,
        arrays: Arrays,
        accesses: Sequence[Site],
        prefetches: Sequence[PrefetchSite],
        reader: Link,
        writer: Link | None,
        asked_to_flush: Signal,
    ) -> None:
        self.arrays, self.module, self.name, self.geometry = arrays, arrays.module, arrays.name, arrays.geometry
        module, name, slot_bits = self.module, self.name, self.geometry.slot_bits
        self.moves = module.wire(f"{name}_moves", 1)
        self.reader, self.writer = reader, writer
        self._busy: list[Signal] = []
        self._listed = module.register(f"{name}_lines_listed", slot_bits + 1)
        self._listed.outlasts_reset = True
        self._list = module.ram(f"{name}_list", slot_bits, self.geometry.cache.lines, style="no_rw_check")
        self._discarding = module.register(f"{name}_discarding", 1, reset=1).write(LOW, ~arrays.flushing)
        self._found, self._failed = (module.register(f"{name}_{role}", 1, reset=0) for role in ("found", "not_yet"))
        is_quiet = module.wire(f"{name}_is_quiet", 1)

        demands, wanted = self._take_turns(accesses)
        clears, cleared = self._flush(asked_to_flush, is_quiet)
        first = self._choose(prefetches, demands, wanted, clears, cleared)
        change = self._decide(first, prefetches)
        self.is_filling = module.wire(f"{name}_is_filling", 1)
        self.fetches, self.arriving = self._fetch(self._write_back(change) if writer else change)
        is_quiet.drive(~any_of([*self._busy, self.is_filling]) & all_of(each.is_idle for each in prefetches))

    def _next(self, what: str, signal: Signal, is_control: bool = False) -> Register:
        register = self.module.register(f"{self.name}_{what}", signal.width, 0 if is_control else None)
        if is_control:
            self._busy.append(register)
        return register.write(signal, self.moves)

    def _take_turns(self, accesses: Sequence[Site]) -> tuple[Register, Place]:
        """One access at a time looks its line up, again and again, until it is there.

        Each has one turn in a round. Stalled stores that take each other's slot would otherwise shut out the access
        that they wait for.
        """
        module, name = self.module, self.name
        served = [module.register(f"{site.name}_served", 1, reset=0) for site in accesses]
        self._serving = any_of(served)
        had_turn = [module.register(f"{site.name}_had_turn", 1, reset=0) for site in accesses]
        waiting = [site.asks & ~each for site, each in zip(accesses, had_turn, strict=True)]
        for register, own in zip(served, had_turn, strict=True):
            own.write(LOW, ~any_of(waiting)).write(HIGH, register)
        for register, site, is_first in zip(served, accesses, _first(waiting), strict=True):
            register.write(is_first & ~self.arrays.flushing, ~self._serving).write(LOW, self._found)
            site.granted.drive(register & self._found)
        begins = ~self._serving & ~self.arrays.flushing & any_of(waiting)
        demands = module.register(f"{name}_demands", 1, reset=0).write(HIGH, begins | self._failed)
        wanted = (
            one_hot([(n, site.wanted[part]) for n, site in zip(served, accesses, strict=True)]) for part in (0, 1)
        )
        return demands, Place(*wanted)

    def _flush(self, asked: Signal, is_quiet: Signal) -> tuple[Signal, Signal]:
        """Goes through the list of the slots in use. A reset does the same, and writes nothing back."""
        module, name, flushing = self.module, self.name, self.arrays.flushing
        cursor = module.register(f"{name}_lines_cleared", self._listed.width, reset=0)
        walking = module.register(f"{name}_walking", 1, reset=0)
        is_through = cursor.equals(self._listed)
        steps = walking & ~is_through
        clears = self._next("clears", steps, is_control=True)
        ends = walking & is_through & is_quiet
        cursor.write(cursor + 1, steps & self.moves).write(Const(0, cursor.width), ends)
        self._listed.write(Const(0, cursor.width), ends)
        walking.write(HIGH, flushing & is_quiet).write(LOW, ends)
        flushing.write(HIGH, asked).write(LOW, ends)
        self.flushed = ends
        return clears, module.read(self._list, cursor.bits(0, self.geometry.slot_bits), self.moves)

    def _choose(
        self, prefetches: Sequence[PrefetchSite], demands: Register, wanted: Place, clears: Signal, cleared: Signal
    ) -> _Task:
        """Prefetches come first. They end, since their tokens queue behind the one that waits."""
        chosen = _first([each.asks for each in prefetches])
        for site, is_chosen in zip(prefetches, chosen, strict=True):
            site.granted.drive(is_chosen & self.moves)
        prefetching = any_of(each.asks for each in prefetches)
        choices = [(n, concat(site.wanted)) for n, site in zip(chosen, prefetches, strict=True)]
        place = mux(prefetching, one_hot(choices), concat(wanted)) if choices else concat(wanted)
        line, slot = place.bits(0, wanted.line.width), place.bits(wanted.line.width, wanted.slot.width)
        demanding = demands & ~prefetching
        demands.write(LOW, demanding & self.moves)
        return _Task(prefetching, demanding, clears, line, mux(clears, cleared, slot))

    def _advanced(self, task: _Task, stage: str) -> _Task:
        fields = zip(task._fields, task, strict=True)
        return _Task(*(self._next(f"{stage}_{field}", each, at < 3) for at, (field, each) in enumerate(fields)))

    def _decide(self, first: _Task, prefetches: Sequence[PrefetchSite]) -> _Change:
        """A task acts in the first cycle of its third stage. One that follows another of its slot has a stale tag."""
        arrays, module, name, line_bits = self.arrays, self.module, self.name, self.geometry.line_bits
        entry, last_turn = arrays.entry(first.slot, self.moves, True), arrays.last_turn(first.slot, self.moves)
        second = self._advanced(first, "reading")
        task = self._advanced(second, "deciding")
        had_task, had_slot = self._next("decided", task.exists, True), self._next("decided_slot", task.slot)
        is_behind = (task.exists & task.slot.equals(second.slot)) | (had_task & had_slot.equals(second.slot))
        is_stale = self._next("is_stale", is_behind)
        is_same = self._next("is_same", all_of(arrays.matches(entry._replace(tag=arrays.tag(entry.tag)), second.line)))
        is_used = self._next("is_used", entry.valid)
        old_line: Signal = self._next("old_line", entry.tag)
        is_awaited, turn = (
            self._next("is_awaited", entry.valid & (entry.turn ^ last_turn)),
            self._next("new", ~last_turn),
        )
        acts = module.register(f"{name}_acts", 1, reset=0).write(self.moves)

        allots = module.named(f"{name}_allots", (task.prefetches | task.demands) & ~is_stale & ~is_same & ~is_awaited)
        arrays.retags.drive(acts & (allots | task.clears))
        arrays.retagged.drive(task.slot)
        arrays.new_entry.drive(concat([~task.clears, turn, task.line.bits(0, line_bits)]))
        lists = acts & allots & ~is_used
        self._list.writes.append((task.slot, self._listed.bits(0, task.slot.width), lists))
        self._listed.write(self._listed + 1, lists)
        is_there = is_same & ~is_stale & ~is_awaited
        self._found.write(acts & task.demands & is_there)
        self._failed.write(acts & task.demands & ~is_there)
        is_crowded = acts & task.prefetches & ~is_stale & ~is_same & is_awaited
        self._pause(prefetches, is_crowded, acts & allots & task.demands & is_used)
        if task.line.width > line_bits:  # These bits tell no lines apart.
            high = task.line.bits(line_bits, task.line.width - line_bits)
            old_line = concat([old_line, module.register(f"{name}_high", high.width).write(high, acts & allots)])
        evicts = is_used & (allots | (task.clears & ~self._discarding))
        return _Change(evicts, allots, old_line, task.line, task.slot, turn)

    def _pause(self, prefetches: Sequence[PrefetchSite], is_crowded: Signal, is_displaced: Signal) -> None:
        """Where lines take each other's slots before they are used, the waiting tokens go first."""
        cycles = self.geometry.miss_cycles
        paused: Signal = LOW
        if cycles >= _LONG_MISS and self.geometry.tag_bits and prefetches:
            displaced = self.module.register(f"{self.name}_displaced", 1, reset=0)
            displaced.write(LOW, ~self._serving).write(HIGH, is_displaced)
            left = self.module.register(f"{self.name}_pause", cycles.bit_length() + 1, reset=0)
            paused = left.bits(left.width - 1)
            left.write(left - 1, paused).write(
                Const(cycles + (1 << left.width - 1), left.width), is_crowded | displaced
            )
        for each in prefetches:
            each.paused.drive(paused)
        self.is_working = paused | self.arrays.flushing

    def _write_back(self, change: _Change) -> _Change:
        """A store may write in the very cycle of the new tag, so the old line is read after that."""
        assert self.writer
        arrays, writer = self.arrays, self.writer
        stages = [change]
        for stage in ("checking", "emptying", "writing"):
            fields = zip(change._fields, stages[-1], strict=True)
            stages.append(_Change(*(self._next(f"{stage}_{n}", each, at < 2) for at, (n, each) in enumerate(fields))))
        data, enables = arrays.dirty_line(stages[1].slot, self.moves)
        self._writes = self._next("writes", stages[2].evicts & ~enables.equals(0), is_control=True)
        self._writes.write(LOW, writer.inputs["ready"] & self._writes & ~self.moves)
        writer.outputs["valid"].drive(self._writes)
        writer.outputs["address"].drive(self._address(stages[3].old_line))
        writer.outputs["writedata"].drive(self._next("old_data", data))
        writer.outputs["byteenable"].drive(self._next("old_enables", enables))
        return stages[3]

    def _fetch(self, change: _Change) -> tuple[Signal, Signal]:
        """Returns when a fetch starts, and the turn and slot of the line that arrives next."""
        reader, arrives = self.reader, self.reader.inputs["readdatavalid"]
        fetches = change.fetches & self.moves
        asking = self._fifo("fetches", 2, change.line, fetches, reader.inputs["ready"])
        awaited = self._fifo(
            "awaited", self.geometry.most_fetches, concat([change.turn, change.slot]), fetches, arrives
        )
        is_written = ~self._writes | self.writer.inputs["ready"] if self.writer else HIGH
        self.moves.drive(is_written & (~change.fetches | (asking["in_ready"] & awaited["in_ready"])))
        reader.outputs["valid"].drive(asking["out_valid"])
        reader.outputs["address"].drive(self._address(asking["out_data"]))
        self._busy.append(~awaited["empty"])
        return fetches, awaited["out_data"]

    def _address(self, line: Signal) -> Signal:
        low = self.geometry.offset_bits
        return concat([Const(0, low), line]) if low else line

    def _fifo(self, what: str, depth: int, word: Signal, pushes: Signal, pops: Signal) -> dict[str, Net]:
        return self.module.instance(
            Block("fifo"),
            f"u_{self.name}_{what}",
            {**self.module.clocking, "in_valid": pushes, "in_data": word, "out_ready": pops},
            {"in_ready": 1, "out_valid": 1, "out_data": word.width, "empty": 1},
            {"WIDTH": word.width, "DEPTH": depth},
        )


def _first(bits: Sequence[Signal]) -> list[Signal]:
    return [bit & ~any_of(bits[:at]) for at, bit in enumerate(bits)]
