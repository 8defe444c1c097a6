"""Splits on-chip arrays into banks: by some bits of their addresses, or by the XOR of several."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import partial, reduce

from headrace.analysis.ranges import Ranges, ranges_of
from headrace.analysis.traces import traced_addresses
from headrace.ir.accesses import memory_accesses
from headrace.ir.design import Bank, Column, Memory
from headrace.ir.nodes import Node, Op
from headrace.ir.parts import part_of
from headrace.ir.region import Region, inner_loops
from headrace.passes.splitter import Splitter

MOST_ROTATING_BITS = 4
"""Banks chosen at run time need a crossbar, which grows with the square of their number."""


def split_into_banks(region: Region, chosen: Mapping[Memory, Iterable[int]]) -> Region:
    """The chosen address bits come on top of those that each array requires."""
    bank_bits = {}
    for memory in memory_accesses(region.body):
        bits = [bit for bit in {*required_bits(memory), *chosen.get(memory, ())} if 1 << bit < memory.depth]
        if bits and not memory.delay:
            bank_bits[memory] = sorted(bits)
    return _Banker(bank_bits, ranges_of(region)).rewrite(region) if bank_bits else region


def split_by_parity(region: Region, chosen: Mapping[Memory, Iterable[int]]) -> Region:
    """Into two banks, by the XOR of the given address bits."""
    masks = {memory: sum(1 << bit for bit in bits) for memory, bits in chosen.items()}
    return _ParityBanker(region, masks).rewrite(region) if masks else region


def run_time_bits(access: Node, bits: Iterable[int], ranges: Ranges) -> list[int]:
    """Those bits of its address that are known only at run time."""
    known = ranges[access.args[0]].known
    return [bit for bit in bits if not known >> bit & 1]


def required_bits(memory: Memory) -> set[int]:
    """The address bits that the source's attributes, or accesses wider than a word, ask to bank by."""
    asked = memory.attributes
    if isinstance(memory.cut, Column):  # Columns stand in for the banks.
        return set()
    words = max((asked.bankwidth or 1) * 8 // memory.word_bits, min(memory.words_at_once, 1 << MOST_ROTATING_BITS))
    within = (words - 1).bit_length()
    across = asked.bankbits or range(((asked.numbanks or 1) - 1).bit_length())
    return {*range(within), *(within + bit for bit in across)}


class _Banker(Splitter):
    def __init__(self, bank_bits: dict[Memory, list[int]], ranges: Ranges) -> None:
        super().__init__(bank_bits, ranges)
        self.bank_bits = bank_bits
        self.banks = {memory: _banks_of(memory, [1 << bit for bit in bits]) for memory, bits in bank_bits.items()}

    def hides_order(self, access: Node) -> bool:
        return bool(run_time_bits(access, self.bank_bits[access.access.memory], self.ranges))

    def split(self, access: Node, guard: Node) -> Node:
        b, memory, address = self.b, access.access.memory, self.value(access.args[0])
        bits, ones = self.bank_bits[memory], self.ranges[access.args[0]].ones
        open_bits = run_time_bits(access, bits, self.ranges)
        kept = Bank(tuple(1 << bit for bit in bits), 0).kept_bits(address.width)
        row = b.concat([b.slice(address, bit, 1) for bit in kept] or [b.false])
        which, words = self.selector(access.args[0], open_bits), []
        for choice in range(1 << len(open_bits)):
            example = ones | sum((choice >> at & 1) << bit for at, bit in enumerate(open_bits))
            bank = self.banks[memory].get(sum((example >> bit & 1) << at for at, bit in enumerate(bits)))
            words.append(self.access(access, bank, row, b.all_of([guard, b.equals(which, choice)])))
        return b.choose(which, words)

    def selector(self, address: Node, bits: list[int]) -> Node:
        """The given bits of an old address. Low ones stay a sum, which shows that neighbours differ in them."""
        b, form, width = self.b, self.dependences.forms.of(address), len(bits)
        if not bits or bits[-1] != width - 1 or form.bits < width:
            return b.concat([b.slice(self.value(address), bit, 1) for bit in bits] or [b.false])
        terms = (b.binary(Op.MUL, b.resize(self.value(n), width), b.const(by, width)) for n, by in form.terms.items())
        return b.add(reduce(b.add, terms, b.const(0, width)), form.constant)


class _ParityBanker(Splitter):
    def __init__(self, region: Region, masks: dict[Memory, int]) -> None:
        super().__init__(masks, ranges_of(region))
        self.masks = masks
        self.banks = {memory: _banks_of(memory, [mask]) for memory, mask in masks.items()}
        self.leaders = {
            access: leader
            for loop in region.loops()
            if not inner_loops(loop)
            for memory, accesses in memory_accesses(loop.body).items()
            if memory in masks
            for access, leader in _leaders(accesses, traced_addresses(region, loop, accesses), masks[memory])
        }

    def hides_order(self, access: Node) -> bool:
        return True

    def split(self, access: Node, guard: Node) -> Node:
        b, mask, address = self.b, self.masks[access.access.memory], self.value(access.args[0])
        leader, differs = self.leaders.get(access, (access.args[0], 0))
        bits = [b.slice(self.value(leader), bit, 1) for bit in range(address.width) if mask >> bit & 1]
        is_odd = reduce(partial(b.binary, Op.XOR), [*bits, b.const(differs, 1)])
        row = b.concat([b.slice(address, bit, 1) for bit in Bank((mask,), 0).kept_bits(address.width)] or [b.false])
        even, odd = (
            self.access(access, self.banks[access.access.memory].get(number), row, b.all_of([guard, here]))
            for number, here in enumerate((b.invert(is_odd), is_odd))
        )
        return b.select(is_odd, odd, even)


def _leaders(accesses: list[Node], traced: dict[Node, list[int]], mask: int) -> Iterator[tuple[Node, tuple[Node, int]]]:
    """For each access, the first address whose bank tells its own, and whether that is the other one."""
    first: dict[tuple[int, ...], tuple[Node, int]] = {}
    found = {}
    for address, values in traced.items():
        parities = [(value & mask).bit_count() & 1 for value in values]
        leader, parity = first.setdefault(tuple(each ^ parities[0] for each in parities), (address, parities[0]))
        found[address] = leader, parity ^ parities[0]
    return ((node, found[node.args[0]]) for node in accesses if found)


def _banks_of(memory: Memory, masks: list[int]) -> dict[int, Memory]:
    """By number. A bank that would be empty is left out."""
    selector, banks, words = sum(masks), dict[int, Bank](), defaultdict(list)
    for address in range(memory.depth):
        if (bits := address & selector) not in banks:
            banks[bits] = Bank.of(bits, tuple(masks))
        words[banks[bits].number].append(address)
    return {
        number: part_of(memory, f"bank{index}", addresses, Bank(tuple(masks), number))
        for index, (number, addresses) in enumerate(words.items())
    }
