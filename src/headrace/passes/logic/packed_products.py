"""Makes two narrow products of one value in one multiplier: (a + (b << k)) * x has a * x in its k low bits.

A negative low product borrows 1 from the high one, which gets it back (Fu et al., Xilinx WP486, 2016).
"""

from collections import defaultdict
from collections.abc import Container
from typing import NamedTuple

from headrace.analysis.order import prerequisites, reordered
from headrace.ir.nodes import Loop, Node, Op, signed
from headrace.ir.operands import operand_core
from headrace.ir.region import Region
from headrace.passes.rewrite import Rewriter, noted

_NARROWEST_FACTOR = 4
"""Narrower products are made in logic."""


class Pair(NamedTuple):
    common: Node
    low: Node
    high: Node
    """The two products."""


class _Factor(NamedTuple):
    bits: int
    is_signed: bool

    @staticmethod
    def of(operand: Node) -> "_Factor":
        if operand.op is Op.CONST:
            value = signed(operand.constant, operand.width)
            return _Factor(value.bit_length() if value >= 0 else (~value).bit_length() + 1, value < 0)
        core, is_signed = operand_core(operand)
        return _Factor(core.width, is_signed)


def product_pairs(loop: Loop, spared: Container[Node], long_bits: int, short_bits: int) -> list[Pair]:
    """Those that fit a multiplier with such operands. Both of a pair come after equally many other products."""
    levels: dict[Node, int] = {}
    users: dict[tuple[Node, bool, int], list[tuple[Node, Node]]] = defaultdict(list)
    for node, before in prerequisites(loop.body).items():
        levels[node] = max((levels[each] + (each.op is Op.MUL) for each in before), default=0)
        if node.op is Op.MUL and node not in spared and node.args[0] is not node.args[1]:
            for operand in (each for each in node.args if each.op is not Op.CONST):
                users[*operand_core(operand), levels[node]].append((node, operand))
    pairs, taken = [], set[Node]()
    for products in sorted(users.values(), key=len, reverse=True):
        waiting = None
        for node, common in products:
            if node in taken or min(_Factor.of(each).bits for each in node.args) < _NARROWEST_FACTOR:
                continue
            if waiting and _fits(pair := Pair(common, waiting, node), long_bits, short_bits):
                pairs.append(pair)
                taken |= {waiting, node}
                waiting = None
            else:
                waiting = node
    return pairs


def _other(product: Node, common: Node) -> Node:
    return product.args[operand_core(product.args[0]) == operand_core(common)]


def _layout(pair: Pair) -> tuple[int, _Factor]:
    """The bits of the low product, and the packed factor."""
    common, low, high = map(_Factor.of, (pair.common, _other(pair.low, pair.common), _other(pair.high, pair.common)))
    shift = common.bits + low.bits
    return shift, _Factor(shift + high.bits + low.is_signed, low.is_signed or high.is_signed)


def _fits(pair: Pair, long_bits: int, short_bits: int) -> bool:
    """Beside a signed operand, an unsigned one needs a bit more."""
    common, (_, packed) = _Factor.of(pair.common), _layout(pair)
    is_signed = common.is_signed or packed.is_signed
    sizes = [each.bits + (is_signed and not each.is_signed) for each in (packed, common)]
    return sizes[0] <= long_bits and sizes[1] <= short_bits


def pack_products(nest: Region, loop: Loop, pairs: list[Pair]) -> Region:
    return _Packer(loop, pairs).rewrite(nest)


class _Packer(Rewriter):
    def __init__(self, loop: Loop, pairs: list[Pair]) -> None:
        super().__init__()
        self.loop, self.pair_of = loop, {node: pair for pair in pairs for node in (pair.low, pair.high)}

    def copy_loop(self, loop: Loop, guard: Node) -> Node:
        if loop is not self.loop:
            return super().copy_loop(loop, guard)
        waits = {node: [*pair.low.args, *pair.high.args] for node, pair in self.pair_of.items()}
        self.open_loop(
            loop, guard, noted(loop.hints, f"{len(self.pair_of)} narrow products share multipliers in pairs")
        )
        self.copy_under(self.b.true, reordered(loop.body, waits))
        return self.close_loop(loop, self.value(loop.repeat))

    def copy_pure(self, node: Node) -> Node:
        if node not in self.pair_of:
            return super().copy_pure(node)
        b, pair = self.b, self.pair_of[node]
        (shift, packed), common = _layout(pair), _Factor.of(pair.common)
        low, high = (_other(each, pair.common) for each in (pair.low, pair.high))
        borrow = b.sign(self.value(low)) if _Factor.of(low).is_signed else b.false
        upper = b.binary(Op.SUB, self._resized(high, packed.bits - shift), b.resize(borrow, packed.bits - shift))
        width = packed.bits + common.bits
        factor = b.resize(b.concat([self._resized(low, shift), upper]), width, packed.is_signed)
        product = b.binary(Op.MUL, factor, self._resized(pair.common, width))
        first, is_low_signed = b.slice(product, 0, shift), common.is_signed or _Factor.of(low).is_signed
        if node is pair.low:
            return b.resize(first, node.width, is_low_signed)
        second = b.slice(product, shift, width - shift)
        second = b.add(second, b.resize(b.sign(first), second.width)) if is_low_signed else second
        return b.resize(second, node.width, common.is_signed or packed.is_signed)

    def _resized(self, operand: Node, width: int) -> Node:
        return self.b.resize(self.value(operand), width, _Factor.of(operand).is_signed)
