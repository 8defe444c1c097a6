"""Gives the products of a loop one size, so that they can take turns on fewer multipliers. Constant factors too."""

from headrace.ir.nodes import Loop, Node, Op, mask, signed
from headrace.ir.operands import operand_bits, operand_core

_NARROWEST = 5
"""Synthesis builds a product with a narrower factor from logic."""


def products_in(loop: Loop) -> list[Node]:
    found = (node for node in loop.body if node.op is Op.MUL)
    return [node for node in found if node.args[1].op is Op.CONST or min(map(operand_bits, node.args)) >= _NARROWEST]


def make_alike(loop: Loop) -> None:
    """In place, and last of all: the simplifier would undo it."""
    products = {
        node: sorted(node.args, key=lambda arg: (arg.op is Op.CONST, -_size(arg, True))) for node in products_in(loop)
    }
    if not products:
        return
    is_signed = any(_is_signed(arg) for args in products.values() for arg in args)
    sizes = [max(_size(args[side], is_signed) for args in products.values()) for side in (0, 1)]
    width, body = max(*(each + 1 for each in sizes), *(node.width for node in products)), []

    def add(op: Op, bits: int, *args: Node) -> Node:
        body.append(Node(op, bits, args, 0 if op is Op.SLICE else None, location=node.location))
        return body[-1]

    def factor(arg: Node, bits: int) -> Node:
        core, by_sign = operand_core(arg)
        if arg.op is Op.CONST:
            core = Node(Op.CONST, bits, attr=signed(arg.constant, arg.width) & mask(bits))
        elif core.width < bits:
            core = add(Op.SEXT if by_sign or (core is arg and is_signed) else Op.ZEXT, bits, core)
        return add(Op.SEXT if is_signed else Op.ZEXT, width, core)

    for node in loop.body:
        if node in products:
            args = tuple(map(factor, products[node], sizes))
            if node.width < width:
                node.op, node.args, node.attr = Op.SLICE, (add(Op.MUL, width, *args),), 0
            else:
                node.args = args
        body.append(node)
    loop.body = body


def _is_signed(arg: Node) -> bool:
    return signed(arg.constant, arg.width) < 0 if arg.op is Op.CONST else arg.op is Op.SEXT


def _size(arg: Node, is_signed: bool) -> int:
    """An operand as wide as its product may be extended either way."""
    return operand_bits(arg) + (is_signed and arg.op in (Op.CONST, Op.ZEXT))
