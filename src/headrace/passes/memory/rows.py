"""Cuts on-chip arrays into pieces of consecutive words, each a RAM of its own."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

from headrace.analysis.guarded import GuardedRanges
from headrace.analysis.ranges import Ranges, ranges_of
from headrace.ir.design import Memory, Row
from headrace.ir.nodes import Node, Op
from headrace.ir.parts import part_of
from headrace.ir.region import Region
from headrace.passes.splitter import Splitter


def split_into_rows(region: Region, starts: Mapping[Memory, Sequence[int]]) -> Region:
    """`starts` are the addresses, above 0 and ascending, at which a new piece begins in each copy."""
    return _Cutter(starts, ranges_of(region)).rewrite(region) if starts else region


class _Cutter(Splitter):
    def __init__(self, cuts: Mapping[Memory, Sequence[int]], ranges: Ranges) -> None:
        super().__init__(cuts, ranges)
        self.guarded = GuardedRanges(ranges)
        self.rows = {
            memory: [Row(*ends) for ends in pairwise([0, *places, memory.depth >> memory.copy_bits])]
            for memory, places in cuts.items()
        }
        self.parts = {
            (memory, row): _part(memory, at, row) for memory, rows in self.rows.items() for at, row in enumerate(rows)
        }

    def split(self, access: Node, guard: Node) -> Node:
        b, memory, (low, high) = self.b, access.access.memory, self.guarded.within_copy(access)
        whole = self.value(access.args[0])
        address = b.slice(whole, 0, whole.width - memory.copy_bits)
        copy = [b.slice(whole, address.width, memory.copy_bits)] if memory.copy_bits else []
        word, lower = b.const(0, access.width or 1), b.true
        for row in reversed([each for each in self.rows[memory] if low < each.end and each.start <= high]):
            start = b.const(row.start, address.width)
            above = b.invert(b.binary(Op.ULT, address, start)) if row.start > low else b.true
            place = b.concat([*copy, b.add(address, -row.start)])
            made = self.access(access, self.parts[memory, row], place, b.all_of([guard, lower, above]))
            word, lower = b.select(lower, made, word), b.invert(above)
        return word


def _part(memory: Memory, number: int, row: Row) -> Memory:
    """The copies of a word lie side by side in it."""
    copies = range(0, memory.depth, memory.depth >> memory.copy_bits)
    addresses = [first + each for each in row.addresses(memory.depth) for first in copies]
    return replace(part_of(memory, f"row{number}", addresses, row), copy_bits=0)
