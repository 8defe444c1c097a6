"""Replaces division, and multiplication that is cheap or too slow for one cycle, by logic that can be pipelined.

Division by a constant follows Granlund and Montgomery (PLDI 1994). Other dividers are restoring arrays.
"""

from collections.abc import Callable
from math import inf

from headrace.analysis.ranges import Ranges, ranges_of
from headrace.ir.design import Function, Operator
from headrace.ir.nodes import DIVISIONS, Node, Op, signed, walk
from headrace.ir.operands import divider_name, operand_bits, operand_core
from headrace.ir.region import Region
from headrace.passes.rewrite import Rewriter
from headrace.passes.simplify import Simplifier
from headrace.targets.dsp import DspMode, dsp_mode_at
from headrace.targets.timing import LOGIC_FACTOR_BITS, Delays

_MOST_ADDENDS = {DspMode.DSP: 1, DspMode.DEFAULT: 2, DspMode.LOGIC: inf}
"""A constant factor with more non-zero signed digits than this goes to a DSP block."""


def expand_division(region: Region, functions: dict[str, Function]) -> Region:
    if not any(node.op in DIVISIONS for node in walk(region.body)):
        return region
    return _Divisions(ranges_of(region), functions).rewrite(region)


def expand_multiplication(
    region: Region, functions: dict[str, Function], delays: Delays, budget: float, mode: DspMode = DspMode.DEFAULT
) -> Region:
    if not any(node.op is Op.MUL for node in walk(region.body)):
        return region
    return _Multiplications(functions, delays, budget, mode).rewrite(region)


class _Expander(Rewriter):
    def __init__(self, functions: dict[str, Function]) -> None:
        super().__init__()
        self.functions = functions

    def call(self, name: str, args: tuple[Node, ...], build: Callable[[Simplifier, Node, Node], Node]) -> Node:
        if name not in self.functions:
            b = Simplifier()
            params = [b.param(at, arg.width, "ab"[at]) for at, arg in enumerate(args)]
            result = build(b, *params)
            self.functions[name] = Function(name, params, b.body, result)
        return self.b.pure(Op.CALL, self.functions[name].result.width, args, Operator(name))


class _Divisions(_Expander):
    def __init__(self, ranges: Ranges, functions: dict[str, Function]) -> None:
        super().__init__(functions)
        self.ranges = ranges

    def copy_pure(self, node: Node) -> Node:
        if node.op not in DIVISIONS:
            return super().copy_pure(node)
        b, is_signed = self.b, node.op in (Op.SDIV, Op.SREM)
        (dividend, dividend_sign), (divisor, divisor_sign) = (self.magnitude(arg, is_signed) for arg in node.args)
        if is_signed and divisor.op is Op.CONST and divisor.constant.bit_count() == 1 and divisor_sign is b.false:
            value = self.value(node.args[0])
            bias = b.select(dividend_sign, b.const(divisor.constant - 1, node.width), b.const(0, node.width))
            shift = divisor.constant.bit_length() - 1
            quotient = b.shift_right(b.add(value, bias), shift, signed=True)
            return quotient if node.op is Op.SDIV else b.binary(Op.SUB, value, b.shift_left(quotient, shift))
        quotient, remainder = self.divide(dividend, divisor)
        if node.op in (Op.UDIV, Op.SDIV):
            return self.negated_if(b.binary(Op.XOR, dividend_sign, divisor_sign), b.resize(quotient, node.width))
        return self.negated_if(dividend_sign, b.resize(remainder, node.width))

    def magnitude(self, old: Node, is_signed: bool) -> tuple[Node, Node]:
        low, high = self.ranges[old].bounds(is_signed)
        value = self.value(old)
        sign = self.b.sign(value) if low < 0 else self.b.false
        return self.b.slice(self.negated_if(sign, value), 0, max(-low, high, 1).bit_length()), sign

    def negated_if(self, condition: Node, value: Node) -> Node:
        return self.b.select(condition, self.b.negate(value), value)

    def divide(self, dividend: Node, divisor: Node) -> tuple[Node, Node]:
        b, bits = self.b, dividend.width
        if divisor.op is not Op.CONST:
            both = self.call(divider_name(bits, divisor.width), (dividend, divisor), _restoring_divider)
            return b.slice(both, 0, bits), b.slice(both, bits, divisor.width)
        constant = divisor.constant or 1
        # The least shift at which the rounded-up reciprocal errs by too little to change any quotient.
        shift = next(s for s in range(2 * bits + divisor.width + 1) if (-(1 << s) % constant) << bits <= 1 << s)
        reciprocal = -(-(1 << shift) // constant)
        wide = bits + max(shift, reciprocal.bit_length())
        quotient = b.slice(b.binary(Op.MUL, b.resize(dividend, wide), b.const(reciprocal, wide)), shift, bits)
        low = [b.resize(each, divisor.width) for each in (dividend, quotient)]
        return quotient, b.binary(Op.SUB, low[0], b.binary(Op.MUL, low[1], divisor))


def _restoring_divider(b: Simplifier, dividend: Node, divisor: Node) -> Node:
    """The quotient, with the remainder above it. Each step is only as wide as the remainder can be by then."""
    remainder: list[Node] = []
    digits = []
    for position in reversed(range(dividend.width)):
        partial = b.concat([b.slice(dividend, position, 1), *remainder])
        width = partial.width
        difference = b.binary(Op.SUB, b.resize(partial, width + 1), b.resize(b.resize(divisor, width), width + 1))
        fits = b.invert(b.sign(difference))
        if width < divisor.width:
            fits = b.all_of([b.equals(b.slice(divisor, width, divisor.width - width), 0), fits])
        kept = min(width, divisor.width)
        remainder = [b.select(fits, b.slice(difference, 0, kept), b.slice(partial, 0, kept))]
        digits.append(fits)
    return b.concat([*reversed(digits), b.resize(remainder[0], divisor.width)])


class _Multiplications(_Expander):
    def __init__(self, functions: dict[str, Function], delays: Delays, budget: float, mode: DspMode) -> None:
        super().__init__(functions)
        self.delays, self.budget, self.mode = delays, budget, mode

    def copy_pure(self, node: Node) -> Node:
        if node.op is not Op.MUL:
            return super().copy_pure(node)
        b, (x, y), width, limb = self.b, self.values(node.args), node.width, self.delays.dsp_bits
        if y.op is Op.CONST:
            digits = signed_digits(y.constant, width)
            if len(digits) <= _MOST_ADDENDS[dsp_mode_at(node.location, self.mode)]:
                added, taken = ([b.shift_left(x, at) for at, digit in digits if digit == sign] for sign in (1, -1))
                return b.binary(Op.SUB, _sum_tree(b, added, width), _sum_tree(b, taken, width))
        sizes = operand_bits(x), operand_bits(y)
        if min(sizes) <= LOGIC_FACTOR_BITS and y.op is not Op.CONST:
            return _shifted_copies(b, *((x, y) if sizes[0] >= sizes[1] else (y, x)))
        if self.delays.dsp_blocks(*sizes) == 1 or self.delays.multiplier(*sizes) <= self.budget:
            return super().copy_pure(node)
        if y.op is Op.CONST:
            negative = signed(y.constant, width) < 0
            return _tiled_product(
                b, operand_core(x), (b.resize(y, min(width, sizes[1] + negative)), negative), width, limb
            )
        cores = operand_core(x), operand_core(y)
        name = "multiply_" + "_by_".join(f"{'us'[is_signed]}{core.width}" for core, is_signed in cores) + f"_to_{width}"
        return self.call(
            name,
            (cores[0][0], cores[1][0]),
            lambda inner, p, q: _tiled_product(inner, (p, cores[0][1]), (q, cores[1][1]), width, limb),
        )


def _sum_tree(b: Simplifier, terms: list[Node], width: int) -> Node:
    if half := len(terms) // 2:
        return b.add(_sum_tree(b, terms[:half], width), _sum_tree(b, terms[half:], width))
    return terms[0] if terms else b.const(0, width)


def _shifted_copies(b: Simplifier, value: Node, factor: Node) -> Node:
    """Synthesis would spend DSP blocks on the product, and take longer."""
    (core, is_signed), zero = operand_core(factor), b.const(0, value.width)
    copies = [b.shift_left(b.select(b.slice(core, at, 1), value, zero), at) for at in range(core.width)]
    taken = copies.pop() if is_signed else zero
    return b.binary(Op.SUB, _sum_tree(b, copies, value.width), taken)


def signed_digits(value: int, width: int) -> list[tuple[int, int]]:
    """(shift, sign) of each digit of the non-adjacent form."""
    digits = []
    for shift in range(width):
        if value >> shift & 1:
            sign = -1 if value >> shift & 2 else 1
            digits.append((shift, sign))
            value -= sign << shift
    return digits


def _tiled_product(b: Simplifier, x: tuple[Node, bool], y: tuple[Node, bool], width: int, limb: int) -> Node:
    """A product as a tree of sums of products that each fit one DSP block."""

    def limbs(value: Node, is_signed: bool) -> list[tuple[int, Node, bool]]:
        step = limb - (x[1] or y[1])  # An unsigned limb needs a sign bit of its own in a signed multiplier.
        return [
            (low, b.slice(value, low, min(step, value.width - low)), is_signed and low + step >= value.width)
            for low in range(0, value.width, step)
        ]

    terms = [
        (i + j, b.binary(Op.MUL, b.resize(p, width - i - j, p_signed), b.resize(q, width - i - j, q_signed)))
        for i, p, p_signed in limbs(*x)
        for j, q, q_signed in limbs(*y)
        if i + j < width
    ]
    terms.sort(key=lambda term: term[0])
    while len(terms) > 1:
        paired = []
        for (low, first), (high, second) in zip(terms[::2], terms[1::2], strict=False):
            upper = b.add(b.slice(first, high - low, width - high), second)
            paired.append((low, b.concat([b.slice(first, 0, high - low), upper]) if high > low else upper))
        terms = paired + terms[2 * len(paired) :]
    return terms[0][1]
