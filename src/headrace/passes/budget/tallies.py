"""Gives each lane its own counts, which start at zero and are added to the array after the nest."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from headrace.analysis.spaces.histograms import Tally
from headrace.ir.accesses import extent, space_name
from headrace.ir.design import Access, Memory
from headrace.ir.nodes import LoopHints, Node, Op
from headrace.passes.budget.points import Point
from headrace.passes.simplify import Simplifier


class Counts:
    def __init__(self, b: Simplifier, tally: Tally, lanes: int, name: Callable[[str], str]) -> None:
        self.b, self.tally, load = b, tally, tally.load
        array = name(f"{space_name(load)}_counts")
        self.copies = [
            Memory(name(array), load.width, tally.bins, None, load.location, origin=array) for _ in range(lanes)
        ]

    def clear(self, guard: Node) -> None:
        b = self.b
        at = self._open(guard, "clears the lanes' counts")
        for copy in self.copies:
            b.effect(Op.STORE, 0, (at, b.const(0, copy.word_bits)), Access(copy))
        self._close(at)

    def count(self, lanes: Sequence[Point], active: Sequence[Node]) -> None:
        b, load, total = self.b, self.tally.load, self.tally.store.args[1]
        for copy, lane, when in zip(self.copies, lanes, active, strict=True):
            at, guard = b.resize(self._bin(lane), copy.address_bits), b.all_of([when, lane.guard(load)])
            b.location = load.location
            lane.known[load] = b.effect(Op.LOAD, load.width, (at,), Access(copy), guard)
            b.effect(Op.STORE, 0, (at, lane[total]), Access(copy), guard)

    def add_up(self, start: Point, guard: Node, is_alone: bool) -> None:
        """An element with nothing to add is left alone, and need not even exist."""
        b, load, store = self.b, self.tally.load, self.tally.store
        at = self._open(guard, "adds up the lanes' counts")
        counts = [b.effect(Op.LOAD, load.width, (at,), Access(copy)) for copy in self.copies]
        while len(counts) > 1:
            counts = [b.add(*pair) for pair in zip(counts[::2], counts[1::2], strict=True)]
        address, changes = self._address(start, at), b.invert(b.equals(counts[0], 0))
        b.location = load.location
        loads, stores = (replace(n.access, site="", atomic=n.access.atomic and not is_alone) for n in (load, store))
        old = b.effect(Op.LOAD, load.width, (address,), loads, changes)
        b.effect(Op.STORE, 0, (address, b.add(old, counts[0])), stores, changes)
        self._close(at)

    def _bin(self, lane: Point) -> Node:
        b, load, index = self.b, self.tally.load, self.tally.index
        if isinstance(load.access.space, Memory):
            return b.shift_right(lane[load.args[0]], extent(load).bit_length() - 1)
        return b.add(lane[index[0]], -index[1]) if index else b.false

    def _address(self, start: Point, at: Node) -> Node:
        b, load, index, point = self.b, self.tally.load, self.tally.index, start.moved({})
        if isinstance(load.access.space, Memory):
            return b.shift_left(b.resize(at, load.args[0].width), extent(load).bit_length() - 1)
        if index:
            point.known[index[0]] = b.add(b.resize(at, index[0].width), index[1])
        return point[load.args[0]]

    def _open(self, guard: Node, what: str) -> Node:
        b = self.b
        b.location = self.tally.load.location
        b.open_loop(LoopHints(history=(f"it {what}",)), guard)
        at = b.carried(b.const(0, self.copies[0].address_bits), "bin")
        b.carry(at, b.add(at, 1))
        return at

    def _close(self, at: Node) -> None:
        self.b.close_loop(self.b.invert(self.b.equals(at, self.tally.bins - 1)))
