"""Cuts a pointer into the chip to the few bits that tell its addresses apart, where no range analysis could.

That is where it comes round a loop or out of a variable.
"""

from headrace.frontend.llvm.expressions import Expressions
from headrace.frontend.llvm.integers import compare
from headrace.frontend.llvm.logic import plus
from headrace.frontend.llvm.model import Instruction
from headrace.frontend.llvm.points_to import PointsTo, pointer_bits
from headrace.frontend.llvm.storage import Storage
from headrace.ir.nodes import Node, Op

_SIGNED = {"ult": "slt", "ule": "sle", "ugt": "sgt", "uge": "sge"}


class ShortPointers:
    def __init__(self, values: Expressions, points_to: PointsTo) -> None:
        self._values, self._builder, self._points_to = values, values.builder, points_to
        self._short = self._true_pointers()

    def cut(self, name: str, node: Node) -> Node:
        """The bits of a value that its sign extends from: all, unless it is such a pointer."""
        bits = pointer_bits(self._points_to.of_local(name)) if name in self._short else node.width
        return node.args[0] if node.op is Op.SEXT and node.args[0].width == bits else self._builder.slice(node, 0, bits)

    def stepped(self, step: Instruction) -> Node | None:
        """A short pointer that moves by a constant stays short, so that it can still be seen to be a counter."""
        base, (offset, terms) = self._values.value(step.operands[0]), step.address_terms()
        if terms or base.op is not Op.SEXT or self.cut(step.name, base) is not base.args[0]:
            return None
        return self._builder.resize(plus(self._builder, base.args[0], offset), base.width, signed=True)

    def compared(self, test: Instruction) -> Node | None:
        """Addresses on the chip are ordered with their sign, since a bound far past an array's end crosses zero."""
        if not all(
            each.type.kind == "pointer" and pointer_bits(self._points_to.of(each)) < 64 for each in test.operands
        ):
            return None
        flags = frozenset(_SIGNED.get(flag, flag) for flag in test.flags)
        return compare(self._builder, flags, *map(self._values.value, test.operands))

    def _true_pointers(self) -> set[str]:
        """Not all that have the type are, since LLVM may pass the number in a union along as a pointer."""
        pointers = [each for each in self._points_to.definitions.values() if each.type.kind == "pointer"]
        copies: dict[str, list[str]] = {}
        pending = []
        for each in pointers:
            if each.opcode in ("phi", "select", "freeze", "bitcast"):
                for operand in each.operands:
                    copies.setdefault(operand.name, []).append(each.name)
            elif each.opcode not in ("getelementptr", "alloca") and not self._loads_pointer_variable(each):
                pending.append(each.name)
        found = set(pending)
        while pending:
            new = [name for name in copies.get(pending.pop(), ()) if name not in found]
            found.update(new)
            pending += new
        return {each.name for each in pointers} - found

    def _loads_pointer_variable(self, load: Instruction) -> bool:
        return load.opcode == "load" and all(
            isinstance(source, Storage) and source.variable and source.variable.type.kind == "pointer"
            for source in self._points_to.of(load.operands[-1])
        )
