"""What is known of one value, and how each operation carries that knowledge.

A value is known by an interval that may wrap (Navas et al., APLAS 2012) and by the bits that never change.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from headrace.ir.nodes import Node, Op, mask


class Facts(NamedTuple):
    """The value equals some integer from `low` to `high`, modulo 2**width. `ones` gives the `known` bits."""

    width: int
    low: int
    high: int
    known: int
    ones: int

    def unsigned(self) -> tuple[int, int]:
        turn = self.low >> self.width
        if turn == self.high >> self.width:
            return self.low - (turn << self.width), self.high - (turn << self.width)
        return self.ones, self.possible

    def signed(self) -> tuple[int, int]:
        half = 1 << (self.width - 1)
        turn = (self.low + half) >> self.width
        if turn == (self.high + half) >> self.width:
            return self.low - (turn << self.width), self.high - (turn << self.width)
        return -half, half - 1

    def bounds(self, signed: bool) -> tuple[int, int]:
        return self.signed() if signed else self.unsigned()

    @property
    def possible(self) -> int:
        """The bits that may be 1."""
        return self.ones | (mask(self.width) ^ self.known)

    @property
    def unsigned_bits(self) -> int:
        return max(1, self.unsigned()[1].bit_length())

    @property
    def signed_bits(self) -> int:
        low, high = self.signed()
        return max((~low if low < 0 else low).bit_length(), (~high if high < 0 else high).bit_length()) + 1

    @property
    def fit(self) -> tuple[int, bool]:
        """The fewest bits that hold the value, and whether they extend with the sign."""
        if self.low >= 0 and self.high >> (self.width - 1) == 0:
            return self.high.bit_length() or 1, False
        if (self.high - self.low) >> (self.width - 1) and not self.known:
            return self.width, False
        unsigned, signed = self.unsigned_bits, self.signed_bits
        return (signed, True) if signed < unsigned else (unsigned, False)

    @property
    def fixed_low_bits(self) -> int:
        return trailing_zeros(~self.known, self.width)

    @property
    def low_zeros(self) -> int:
        return trailing_zeros(~self.known | self.ones, self.width)


def trailing_zeros(value: int, limit: int) -> int:
    return min(limit, (value & -value).bit_length() - 1) if value else limit


@cache
def unknown(width: int) -> Facts:
    return Facts(width, 0, mask(width), 0, 0)


@lru_cache(maxsize=4096)
def exactly(value: int, width: int) -> Facts:
    return Facts(width, value, value, mask(width), value)


def between(width: int, low: int, high: int, known: int = 0, ones: int = 0) -> Facts:
    """Facts from an interval and some bits, each sharpened by the other."""
    everything = mask(width)
    known &= everything
    ones &= known
    if high - low >= everything and not known:
        return unknown(width)
    if high - low > everything ^ known:
        low, high = ones, ones | (everything ^ known)
    if low >> width == high >> width:
        shared = everything & ~mask((low ^ high).bit_length()) & ~known
        known, ones = known | shared, ones | (low & shared)
    return Facts(width, low, high, known, ones)


def from_bits(width: int, known: int, ones: int) -> Facts:
    return between(width, 0, 1 << width, known, ones)


def join(a: Facts, b: Facts) -> Facts:
    """What holds of a value that is one or the other."""
    if a == b or unknown(a.width) in (a, b):
        return a if a == b else unknown(a.width)
    hulls = [(min(x[0], y[0]), max(x[1], y[1])) for x, y in ((a.unsigned(), b.unsigned()), (a.signed(), b.signed()))]
    low, high = min(hulls, key=lambda hull: hull[1] - hull[0])
    return between(a.width, low, high, a.known & b.known & ~(a.ones ^ b.ones), a.ones)


def transfer(node: Node, args: Sequence[Facts]) -> Facts:
    """The facts of a pure node, from those of its operands."""
    return _transfer(node.op, node.width, node.low if node.op is Op.SLICE else 0, tuple(args))


def facts_of(node: Node, known: Callable[[Node], Facts]) -> Facts:
    """As `transfer`. A select that compares one of its values, as a clamp does, takes it only on one side."""
    args = [known(arg) for arg in node.args]
    test = node.args[0]
    if node.op is Op.SELECT and test.op in (Op.ULT, Op.SLT) and test.args[0].width == node.width:
        for at in (1, 2):
            if node.args[at] in test.args:
                side = test.args.index(node.args[at])
                other, is_below = known(test.args[1 - side]), (side == 0) == (at == 1)
                args[at] = _bounded(args[at], other, is_below, test.op is Op.SLT, is_strict=at == 1)
    return transfer(node, args)


def _bounded(value: Facts, limit: Facts, is_below: bool, is_signed: bool, is_strict: bool) -> Facts:
    (low, high), (least, most) = value.bounds(is_signed), limit.bounds(is_signed)
    low, high = (low, min(high, most - is_strict)) if is_below else (max(low, least + is_strict), high)
    is_tighter = 0 <= high - low < value.high - value.low
    return between(value.width, low, high, value.known, value.ones) if is_tighter else value


@lru_cache(maxsize=1 << 14)  # Every pass asks again about nearly the same nodes.
def _transfer(op: Op, width: int, lowest: int, args: tuple[Facts, ...]) -> Facts:
    a, b = args[0], args[-1]
    match op:
        case Op.ADD | Op.SUB:
            fixed = mask(min(a.fixed_low_bits, b.fixed_low_bits))
            if op is Op.ADD:
                return between(width, a.low + b.low, a.high + b.high, fixed, a.ones + b.ones)
            return between(width, a.low - b.high, a.high - b.low, fixed, a.ones - b.ones)
        case Op.MUL:
            corners = [x * y for x in a.bounds(a.fit[1]) for y in b.bounds(b.fit[1])]
            return between(width, min(corners), max(corners), mask(a.low_zeros + b.low_zeros))
        case Op.AND | Op.OR | Op.XOR:
            return _bitwise(op, a, b)
        case Op.REGISTER:
            return a
        case Op.NOT:
            return between(width, ~a.high, ~a.low, a.known, ~a.ones)
        case Op.SHL | Op.LSHR | Op.ASHR:
            return _shifted(op, a, b)
        case Op.UDIV | Op.UREM | Op.SDIV | Op.SREM:
            return _divided(op, a, b)
        case Op.EQ | Op.ULT | Op.SLT:
            return _compared(op, a, b)
        case Op.SELECT:
            return join(args[1], b) if not a.known else args[1] if a.ones else b
        case Op.SLICE:
            return between(width, a.low >> lowest, a.high >> lowest, a.known >> lowest, a.ones >> lowest)
        case Op.CONCAT:
            low, high, known, ones = b.low, b.high, b.known, b.ones
            for part in reversed(args[:-1]):
                least, most = part.unsigned()
                low, high = (low << part.width) + least, (high << part.width) + most
                known, ones = known << part.width | part.known, ones << part.width | part.ones
            return between(width, low, high, known, ones)
        case Op.ZEXT:
            return between(width, *a.unsigned(), a.known | ~mask(a.width), a.ones)
        case Op.SEXT:
            return between(width, *a.signed(), a.known, a.ones)
    return unknown(width)


def _bitwise(op: Op, a: Facts, b: Facts) -> Facts:
    both = a.known & b.known
    if op is Op.AND:
        facts = from_bits(a.width, both | (a.known ^ a.ones) | (b.known ^ b.ones), a.ones & b.ones)
    elif op is Op.OR:
        facts = from_bits(a.width, both | a.ones | b.ones, a.ones | b.ones)
    else:
        facts = from_bits(a.width, both, a.ones ^ b.ones)
    half = 1 << (max(a.signed_bits, b.signed_bits) - 1)
    return between(a.width, -half, half - 1, facts.known, facts.ones) if 2 * half <= facts.high - facts.low else facts


def _shifted(op: Op, a: Facts, amount: Facts) -> Facts:
    least, most = (min(bound, a.width) for bound in amount.unsigned())
    if op is Op.SHL:
        corners = [x << n for x in a.bounds(a.fit[1]) for n in (least, most)]
        return between(a.width, min(corners), max(corners), mask(a.low_zeros + least))
    corners = [x >> n for x in a.bounds(op is Op.ASHR) for n in (least, most)]
    return between(a.width, min(corners), max(corners))


def _divided(op: Op, a: Facts, b: Facts) -> Facts:
    is_signed = op in (Op.SDIV, Op.SREM)
    (a_low, a_high), (b_low, b_high) = a.bounds(is_signed), b.bounds(is_signed)
    largest = max(-a_low, a_high)
    if op in (Op.UREM, Op.SREM):
        largest = min(largest, max(-b_low, b_high, 1) - 1)
        return between(a.width, -largest if a_low < 0 else 0, largest)
    largest //= max(b_low, 1)
    return between(a.width, -largest if min(a_low, b_low) < 0 else 0, largest)


def _compared(op: Op, a: Facts, b: Facts) -> Facts:
    if op is Op.EQ:
        if disjoint(a, b):
            return exactly(0, 1)
        return exactly(1, 1) if a.known == b.known == mask(a.width) else unknown(1)
    (a_low, a_high), (b_low, b_high) = a.bounds(op is Op.SLT), b.bounds(op is Op.SLT)
    if a_high < b_low or a_low >= b_high:
        return exactly(int(a_high < b_low), 1)
    return unknown(1)


def disjoint(a: Facts, b: Facts) -> bool:
    """Whether two values always differ."""
    if a.known & b.known & (a.ones ^ b.ones):
        return True
    return any(x[1] < y[0] or y[1] < x[0] for x, y in ((a.unsigned(), b.unsigned()), (a.signed(), b.signed())))
