"""Values as sums of multiples of other values, modulo a power of two."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from headrace.analysis.facts import Facts
from headrace.analysis.ranges import Ranges
from headrace.ir.nodes import Node, Op, mask, signed

INDEX_BITS = 31
"""An index this wide is followed through its extension, and then known only modulo its own width."""
_MOST_DEPTH = 24
_MOST_TERMS = 12


@dataclass(frozen=True)
class Affine:
    """`constant + sum(factor * unsigned value of node)`, which equals the value modulo 2**bits."""

    terms: dict[Node, int]
    constant: int
    bits: int

    def plus(self, other: Affine, factor: int = 1) -> Affine:
        terms = dict(self.terms)
        for node, each in other.terms.items():
            terms[node] = terms.get(node, 0) + factor * each
        return _reduced(terms, self.constant + factor * other.constant, min(self.bits, other.bits))

    def times(self, factor: int, bits: int) -> Affine:
        return _reduced({node: each * factor for node, each in self.terms.items()}, self.constant * factor, bits)


class AffineForms:
    def __init__(self, ranges: Ranges) -> None:
        self.ranges = ranges
        self._forms: dict[Node, Affine] = {}

    def of(self, node: Node, depth: int = 0) -> Affine:
        if node not in self._forms:
            form = self._expand(node, depth + 1) if depth < _MOST_DEPTH else None
            self._forms[node] = form if form and len(form.terms) <= _MOST_TERMS else Affine({node: 1}, 0, node.width)
        return self._forms[node]

    def _expand(self, node: Node, depth: int) -> Affine | None:
        args = node.args
        match node.op:
            case Op.CONST:
                return _reduced({}, node.constant, node.width)
            case Op.ADD | Op.SUB:
                return self.of(args[0], depth).plus(self.of(args[1], depth), 1 if node.op is Op.ADD else -1)
            case Op.OR if not self.ranges[args[0]].possible & self.ranges[args[1]].possible:
                return self.of(args[0], depth).plus(self.of(args[1], depth))
            case Op.REGISTER:
                return self.of(args[0], depth)
            case Op.NOT:
                return Affine({}, -1, node.width).plus(self.of(args[0], depth), -1)
            case Op.MUL if args[1].op is Op.CONST:
                form = self.of(args[0], depth)
                return form.times(signed(args[1].constant, node.width), form.bits)
            case Op.SLICE if node.low == 0:
                form = self.of(args[0], depth)
                return form.times(1, min(form.bits, node.width))
            case Op.ZEXT | Op.SEXT:
                return self._extended(args[0], node.width, node.op is Op.SEXT, depth)
            case Op.CONCAT:
                total, offset = Affine({}, 0, node.width), 0
                for part in args:
                    room = node.width - offset
                    found = self.of(part, depth) if part.width == room else self._extended(part, room, False, depth)
                    form = found or Affine({part: 1}, 0, room)
                    total = total.plus(form.times(1 << offset, form.bits + offset))
                    offset += part.width
                return total
        return None

    def _extended(self, node: Node, width: int, is_signed: bool, depth: int) -> Affine | None:
        form = self.of(node, depth)
        low, high = sum_bounds(form.constant, ((self.ranges[term], by) for term, by in form.terms.items()))
        least = -(1 << (node.width - 1)) if is_signed else 0
        turn = (low - least) >> node.width
        if form.bits == node.width and turn == (high - least) >> node.width:
            return Affine(form.terms, form.constant - (turn << node.width), width)
        if form.bits >= INDEX_BITS:
            return form
        return None if is_signed else Affine({node: 1}, 0, width)


def sum_bounds(constant: int, terms: Iterable[tuple[Facts, int]]) -> tuple[int, int]:
    """The least and the most of a constant plus multiples of unsigned values, with no wrapping."""
    low = high = constant
    for facts, factor in terms:
        ends = [factor * bound for bound in facts.unsigned()]
        low, high = low + min(ends), high + max(ends)
    return low, high


def _reduced(terms: dict[Node, int], constant: int, bits: int) -> Affine:
    def small(value: int) -> int:
        value &= mask(bits)
        return value if value == 1 else signed(value, bits)

    return Affine({node: small(each) for node, each in terms.items() if each & mask(bits)}, small(constant), bits)
