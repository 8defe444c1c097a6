"""The outside's one port to an exposed memory, which reaches whichever part of it holds a word."""

from functools import reduce
from operator import add, xor

from headrace.ir.design import Bank, Column, Memory, Row
from headrace.rtl.boundary import AgentPort
from headrace.rtl.netlist import HIGH, LOW, Const, Module, Signal, all_of, any_of, concat, mux

_TABLE_BITS = 6


class AgentSide:
    def __init__(self, module: Module, memory: Memory) -> None:
        self.module, self.port = module, AgentPort(memory, prefix := f"{memory.name}_agent")
        self.read, self.write = (module.input(f"{prefix}_{name}", 1) for name in ("read", "write"))
        self.source, self.target = (
            module.input(f"{prefix}_{n}address", memory.address_bits) for n in ("read", "write")
        )
        self._answer = module.output(f"{prefix}_readdata", memory.word_bits)
        self.data = module.input(f"{prefix}_writedata", memory.word_bits)
        self.lock = module.input(f"{prefix}_lock", 1)
        self._words: list[tuple[Signal, Signal]] = []

    def answer_from(self, word: Signal, is_here: Signal) -> None:
        self._words.append((is_here, word))

    def finish(self) -> None:
        if len(self._words) == 1:
            self._answer.drive(self._words[0][1])
            return
        held = ((self.module.register("agent_part", 1).write(here, self.read), word) for here, word in self._words)
        self._answer.drive(any_of(mux(here, word, Const(0, word.width)) for here, word in held))


def locate(part: Memory, address: Signal) -> tuple[Signal, Signal]:
    """Whether a part holds the word at an address of the whole, and where."""
    if not part.whole:
        return HIGH, address
    is_here, address = locate(part.whole, address)
    match part.cut:
        case Row(start, end):
            is_here &= (~address.below(start) if start else HIGH) & (
                address.below(end) if end < part.whole.depth else HIGH
            )
            address -= start
        case Column(modulus, number):
            parts, kept = _remainders(address, modulus), part.cut.kept_bits(part.whole.depth)
            total = reduce(add, parts)
            is_here &= any_of(total.equals(number + turn * modulus) for turn in range(len(parts)))
            address = address.resized(kept.stop).bits(kept.start, len(kept))
        case Bank(masks, number):
            bits = [address.bits(bit) for bit in range(address.width)]
            parities = (reduce(xor, (each for at, each in enumerate(bits) if mask >> at & 1)) for mask in masks)
            is_here &= all_of(each if number >> at & 1 else ~each for at, each in enumerate(parities))
            address = concat([bits[at] for at in part.cut.kept_bits(address.width)] or [LOW])
    return is_here, address.resized(part.address_bits)


def _remainders(address: Signal, modulus: int) -> list[Signal]:
    """Of each group of its bits, from a table. They are wide enough for their sum."""
    lows, found = range(0, address.width, _TABLE_BITS), []
    for low in lows:
        bits = range(low, min(low + _TABLE_BITS, address.width))
        table: list[Signal] = [
            Const((n << low) % modulus, (len(lows) * modulus).bit_length()) for n in range(1 << len(bits))
        ]
        for bit in bits:
            table = [mux(address.bits(bit), odd, even) for even, odd in zip(table[::2], table[1::2], strict=True)]
        found += table
    return found
