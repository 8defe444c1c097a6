"""LLVM's integer intrinsics, in the IR's own operations."""

from collections.abc import Sequence

from headrace.frontend.llvm.logic import balanced, equals, select, sign_of, split
from headrace.ir.builder import Builder
from headrace.ir.nodes import Node, Op, mask

_OPERATIONS = {"add": Op.ADD, "sub": Op.SUB, "mul": Op.MUL}
_PREDICATES = {  # the comparison, whether its operands swap, and whether it is inverted
    "eq": (Op.EQ, False, False),
    "ne": (Op.EQ, False, True),
    **{
        prefix + suffix: (op, swap, invert)
        for prefix, op in (("u", Op.ULT), ("s", Op.SLT))
        for suffix, swap, invert in (("lt", False, False), ("gt", True, False), ("ge", False, True), ("le", True, True))
    },
}


def compare(builder: Builder, flags: frozenset[str], a: Node, b: Node) -> Node:
    op, swap, invert = next(_PREDICATES[flag] for flag in flags if flag in _PREDICATES)
    result = builder.binary(op, b, a) if swap else builder.binary(op, a, b)
    return builder.invert(result) if invert else result


def intrinsic(builder: Builder, name: str, args: Sequence[Node], width: int) -> Node | None:
    """`name` is as in `llvm.<name>.i32`, and `width` is the result's. None if it is not an integer intrinsic."""
    a, b = args[0], args[min(1, len(args) - 1)]
    less = Op.SLT if name[0] == "s" else Op.ULT
    match name:
        case "smin" | "umin":
            return builder.select(builder.binary(less, a, b), a, b)
        case "smax" | "umax":
            return builder.select(builder.binary(less, a, b), b, a)
        case "scmp" | "ucmp":
            unequal = builder.invert(builder.binary(Op.EQ, a, b))
            return builder.resize(builder.concat([unequal, builder.binary(less, a, b)]), width, signed=True)
        case "abs":
            return builder.select(sign_of(builder, a), builder.binary(Op.SUB, builder.const(0, width), a), a)
        case "bswap" | "bitreverse":
            return builder.concat(split(builder, a, 8 if name == "bswap" else 1)[::-1])
        case "ctpop":
            return builder.resize(balanced(split(builder, a, 1), lambda x, y: _sum(builder, x, y)), width)
        case "ctlz" | "cttz":
            bits = split(builder, a, 1)
            return builder.resize(_zeros_before_a_one(builder, bits[::-1] if name == "ctlz" else bits), width)
        case "fshl" | "fshr":
            return _funnel_shift(builder, name == "fshl", builder.concat([b, a]), args[2])
        case "sadd.sat" | "ssub.sat" | "uadd.sat" | "usub.sat":
            return _saturating(builder, name[:4], a, b)
    return None


def combine(builder: Builder, name: str, a: Node, b: Node) -> Node | None:
    """An operation of a reduction or of an atomic, by its name there."""
    if name in ("add", "sub", "mul", "and", "or", "xor"):
        return builder.binary(Op(name), a, b)
    if name == "nand":
        return builder.invert(builder.binary(Op.AND, a, b))
    return intrinsic(builder, f"s{name}" if name in ("min", "max") else name, (a, b), a.width)


def reduce(builder: Builder, name: str, lanes: Sequence[Node | None]) -> Node | None:
    return balanced(lanes, lambda a, b: a and b and combine(builder, name, a, b))


def with_overflow(builder: Builder, name: str, a: Node, b: Node) -> tuple[Node, Node]:
    """The wrapped result of `sadd`, `umul` and the like, and whether it wrapped."""
    is_signed, op = name[0] == "s", _OPERATIONS[name[1:]]
    width = 2 * a.width if op is Op.MUL else a.width + 1
    exact = builder.binary(op, builder.resize(a, width, is_signed), builder.resize(b, width, is_signed))
    wrapped = builder.slice(exact, 0, a.width)
    above = builder.slice(exact, a.width, width - a.width)
    expected = builder.resize(sign_of(builder, wrapped) if is_signed else builder.false, above.width, signed=True)
    return wrapped, builder.invert(builder.binary(Op.EQ, above, expected))


def _saturating(builder: Builder, name: str, a: Node, b: Node) -> Node:
    if name == "usub" and b.op is Op.CONST:  # As in `x > 0 ? x - 1 : 0`, which analyses can then read as a clamp.
        return builder.select(builder.binary(Op.ULT, a, b), builder.const(0, a.width), builder.binary(Op.SUB, a, b))
    wrapped, overflows = with_overflow(builder, name, a, b)
    if name[0] == "s":
        least, most = builder.const(1 << a.width - 1, a.width), builder.const(mask(a.width - 1), a.width)
        return select(builder, overflows, builder.select(sign_of(builder, a), least, most), wrapped)
    return select(builder, overflows, builder.const(-1 if name == "uadd" else 0, a.width), wrapped)


def _sum(builder: Builder, a: Node, b: Node) -> Node:
    width = max(a.width, b.width) + 1
    return builder.binary(Op.ADD, builder.resize(a, width), builder.resize(b, width))


def _zeros_before_a_one(builder: Builder, bits: list[Node]) -> Node:
    """A tree in which each level adds one bit to the count. Ones are appended, so that there always is one."""
    padded = bits + [builder.true] * ((1 << len(bits).bit_length()) - len(bits))

    def join(first: tuple[Node, list[Node]], second: tuple[Node, list[Node]]) -> tuple[Node, list[Node]]:
        count = [select(builder, first[0], x, y) for x, y in zip(first[1], second[1], strict=True)]
        return builder.any_of((first[0], second[0])), [*count, equals(builder, first[0], 0)]

    leaves: list[tuple[Node, list[Node]]] = [(bit, []) for bit in padded]
    return builder.concat(balanced(leaves, join)[1])


def _funnel_shift(builder: Builder, left: bool, joined: Node, amount: Node) -> Node:
    width = amount.width
    if amount.op is Op.CONST:
        return builder.slice(joined, width - amount.constant % width if left else amount.constant % width, width)
    if width & (width - 1) or width == 1:
        amount = builder.binary(Op.UREM, amount, builder.const(width, width))
    else:
        amount = builder.slice(amount, 0, width.bit_length() - 1)
    return builder.slice(builder.binary(Op.SHL if left else Op.LSHR, joined, amount), width if left else 0, width)
