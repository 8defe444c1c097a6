"""On-chip buffers that give or take a box of neighbouring elements in each iteration."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import product
from typing import NamedTuple, TypeAlias

from headrace.diagnostics import Location
from headrace.ir.design import Access, Memory
from headrace.ir.directive_kinds import Directive
from headrace.ir.directives import Attributes
from headrace.ir.nodes import Node, Op, power_of_two
from headrace.passes.budget.layout import Axis, Shape
from headrace.passes.budget.points import at_least
from headrace.passes.simplify import Simplifier

Box: TypeAlias = dict[tuple[int, ...], Node]
"""By the place on each axis."""


class Place(NamedTuple):
    """Where `span` elements start on one axis: in a row, at a group of that many banks, or else at any bank."""

    row: Node
    bank: Node
    span: int
    is_whole: bool


class Buffer:
    def __init__(self, b: Simplifier, shape: Shape, stem: str, name: Callable[[str], str], location: Location) -> None:
        self.b, self.shape = b, shape
        self._lanes = [shape.word_lanes if each is shape.word else 1 for each in shape.axes]
        counts = [shape.banks[axis] // lanes for axis, lanes in zip(shape.axes, self._lanes, strict=True)]
        in_ram, self.name = Attributes((Directive(Attributes.memory.name),)), name(stem)
        ram = Memory("", shape.bits * shape.word_lanes, shape.depth, None, location, in_ram, origin=self.name)
        self.rams = {key: replace(ram, name=name(self.name)) for key in product(*map(range, counts))}

    def read(self, places: Mapping[Axis, Place], slot: Node | None) -> Box:
        b, shape, box = self.b, self.shape, Box()
        for key, ram in self.rams.items():
            word = b.effect(Op.LOAD, ram.word_bits, (self._address(ram, key, places, slot),), Access(ram))
            box |= {bank: b.slice(word, at * shape.bits, shape.bits) for at, bank in enumerate(self._banks(key))}
        order = sorted(enumerate(shape.axes), key=lambda each: places[each[1]].span / shape.banks[each[1]])
        for at, axis in order:  # The axis that leaves the fewest comes first.
            lines = dict.fromkeys((key[:at], key[at + 1 :]) for key in box)
            old, box = box, {}
            for before, after in lines:
                picked = self._picked([old[*before, n, *after] for n in range(shape.banks[axis])], places[axis])
                box |= {(*before, n, *after): value for n, value in enumerate(picked)}
        return box

    def write(self, places: Mapping[Axis, Place], slot: Node | None, box: Box, guard: Node) -> None:
        """Every place is whole."""
        b, axes = self.b, self.shape.axes
        for key, ram in self.rams.items():
            banks = self._banks(key)
            groups = (
                (places[axis], n)
                for axis, n in zip(axes, banks[0], strict=True)
                if self.shape.banks[axis] > places[axis].span
            )
            chosen = b.all_of([guard, *(b.equals(place.bank, n // place.span) for place, n in groups)])
            word = b.concat(
                [box[tuple(n % places[axis].span for axis, n in zip(axes, bank, strict=True))] for bank in banks]
            )
            if chosen is not b.false:
                b.effect(Op.STORE, 0, (self._address(ram, key, places, slot), word), Access(ram), chosen)

    def _banks(self, key: tuple[int, ...]) -> list[tuple[int, ...]]:
        """Those in the words of one RAM."""
        return list(product(*(range(n * lanes, (n + 1) * lanes) for n, lanes in zip(key, self._lanes, strict=True))))

    def _address(self, ram: Memory, key: tuple[int, ...], places: Mapping[Axis, Place], slot: Node | None) -> Node:
        b, shape, fields = self.b, self.shape, [slot] if slot else []
        for at, axis in sorted(enumerate(shape.axes), key=lambda each: each[1] is shape.top):
            place = places[axis]
            if bits := power_of_two(shape.rows[axis]).bit_length() - 1:
                row = b.resize(place.row, bits)
                fields.append(
                    row if place.is_whole else b.select(at_least(b, place.bank, key[at] + 1), b.add(row, 1), row)
                )
        return b.resize(b.concat(fields) if fields else b.false, ram.address_bits)

    def _picked(self, line: list[Node], place: Place) -> list[Node]:
        b = self.b
        if place.is_whole:
            return [b.choose(place.bank, line[n :: place.span]) for n in range(place.span)]
        for bit in reversed(range(place.bank.width)):
            turns, needed = b.slice(place.bank, bit, 1), min(len(line), place.span + (1 << bit) - 1)
            line = [
                b.select(turns, line[(n + (1 << bit)) % len(line)], line[n]) if n < needed else line[n]
                for n in range(len(line))
            ]
        return line[: place.span]
