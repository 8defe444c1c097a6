"""Splits on-chip arrays into any number of banks, by the remainders of their addresses: a matrix by its columns."""

from collections.abc import Mapping
from math import gcd
from typing import NamedTuple

from headrace.analysis.affine import AffineForms, sum_bounds
from headrace.analysis.guarded import GuardedRanges
from headrace.analysis.induction import step_of
from headrace.analysis.ranges import Ranges, ranges_of
from headrace.ir.design import Column, Memory
from headrace.ir.nodes import Loop, LoopHints, Node, Op
from headrace.ir.parts import part_of
from headrace.ir.region import Region
from headrace.passes.splitter import Splitter


class Strides(NamedTuple):
    """An address as an exact sum. A counter stands in it for the number of its iteration."""

    constant: int
    values: dict[Node, int]
    counters: dict[Node, int]
    wraps_by: int = 0
    """If the sum is exact only modulo the address's width, a number by whose multiples it is off."""

    @property
    def factors(self) -> list[int]:
        return [*self.values.values(), *self.counters.values(), self.wraps_by]


def strides_of(access: Node, forms: AffineForms, guarded: GuardedRanges) -> Strides | None:
    """None if the sum might wrap round into another column."""
    form, width = forms.of(access.args[0]), access.args[0].width
    constant, values, counters, terms = form.constant, {}, {}, []
    for node, signed_factor in form.terms.items():
        facts = guarded.value(node, access.guard)
        is_rising = (
            signed_factor > 0 or (signed_factor + (1 << form.bits)) * facts.unsigned()[1] < access.access.memory.depth
        )
        factor = signed_factor % (1 << form.bits) if is_rising else signed_factor
        terms.append((facts, factor))
        if step := _steady_step(node, forms.ranges):
            constant, counters[node] = constant + factor * node.args[0].constant, factor * step
        else:
            values[node] = factor
    low, high = sum_bounds(form.constant, terms)
    is_exact = form.bits >= width and low >> width == high >> width
    if is_exact:
        return Strides(constant - (low >> width << width), values, counters)
    column, word_bytes = access.access.column, access.access.memory.word_bits // 8
    if not column or column.modulus % word_bytes or form.bits < width:
        return None
    period = column.modulus // word_bytes
    first = _congruent(constant, column.number // word_bytes, period, width)
    return None if first is None else Strides(first, values, counters, period)


def _congruent(value: int, remainder: int, modulus: int, width: int) -> int | None:
    """A number with the same low bits that leaves this remainder."""
    common = gcd(modulus, 1 << width)
    turns, rest = divmod(remainder - value, common)
    return None if rest else value + (turns * pow((1 << width) // common, -1, modulus // common) % modulus << width)


def _steady_step(node: Node, ranges: Ranges) -> int:
    """Of a counter that goes up by more than 1 from a constant, and never wraps."""
    step = step_of(node) if node.op is Op.CARRIED and node.args[0].op is Op.CONST else None
    loops = (loop for loop in ranges.most_trips if node in loop.carried)
    return step if step and step > 1 and any(not ranges.may_wrap(node, loop) for loop in loops) else 0


def split_by_remainder(region: Region, moduli: Mapping[Memory, int]) -> Region:
    return _Divider(moduli, ranges_of(region)).rewrite(region) if moduli else region


def _part(memory: Memory, column: Column) -> Memory:
    """Only a host needs rows that follow from an address with no arithmetic. Others lie in order, with no gaps."""
    addresses = column.addresses(memory.depth) if memory.exposed else range(column.number, memory.depth, column.modulus)
    return part_of(memory, f"column{column.number}", addresses, column)


class _Divider(Splitter):
    def __init__(self, moduli: Mapping[Memory, int], ranges: Ranges) -> None:
        super().__init__(moduli, ranges)
        self.guarded = GuardedRanges(ranges)
        self.banks = {
            memory: [_part(memory, Column(modulus, at)) for at in range(modulus)] for memory, modulus in moduli.items()
        }
        self.iterations: dict[Node, Node] = {}
        """For each counter, the number of its loop's iteration."""

    def open_loop(self, loop: Loop, guard: Node, hints: LoopHints) -> None:
        super().open_loop(loop, guard, hints)
        for counter in (each for each in loop.carried if _steady_step(each, self.ranges)):
            number = self.iterations[counter] = self.b.carried(self.b.const(0, counter.width), counter.name)
            self.b.carry(number, self.b.add(number, 1))

    def fixed_bank(self, access: Node) -> Strides | None:
        strides, modulus = (
            strides_of(access, self.dependences.forms, self.guarded),
            len(self.banks[access.access.memory]),
        )
        return strides if strides and not any(factor % modulus for factor in strides.factors) else None

    def hides_order(self, access: Node) -> bool:
        return access.access.memory.exposed or not self.fixed_bank(access)

    def split(self, access: Node, guard: Node) -> Node:
        b, banks, address = self.b, self.banks[access.access.memory], self.value(access.args[0])
        memory, kept = access.access.memory, Column(len(banks), 0).kept_bits(access.access.memory.depth)
        for_host = b.shift_right(address, kept.start) if memory.exposed else None
        if strides := self.fixed_bank(access):
            terms = [(self.value(node), factor) for node, factor in strides.values.items()]
            terms += [(self.iterations[node], factor) for node, factor in strides.counters.items()]
            row = b.const(strides.constant // len(banks), address.width)
            for term, factor in terms:
                row = b.add(b.binary(Op.MUL, b.resize(term, row.width), b.const(factor // len(banks), row.width)), row)
            return self.access(access, banks[strides.constant % len(banks)], for_host or row, guard)
        address = b.resize(address, address.width + 1)
        row, remainder = (b.binary(op, address, b.const(len(banks), address.width)) for op in (Op.UDIV, Op.UREM))
        which = b.slice(remainder, 0, (len(banks) - 1).bit_length())
        words = [
            self.access(access, bank, for_host or row, b.all_of([guard, b.equals(which, at)]))
            for at, bank in enumerate(banks)
        ]
        return b.choose(which, words)
