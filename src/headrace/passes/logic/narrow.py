"""Drops dead code and cuts every operation to the bits that can vary and that something uses."""

from collections.abc import Hashable

from headrace.analysis.demand import NARROWABLE, demanded_bits
from headrace.analysis.facts import trailing_zeros
from headrace.analysis.ranges import Ranges
from headrace.ir.nodes import COMPARISONS, DIVISIONS, Loop, Node, Op
from headrace.ir.region import Region
from headrace.passes.rewrite import Rewriter

_CARRYING = frozenset({Op.ADD, Op.SUB, Op.MUL, Op.SHL})
_UNSIGNED = {Op.SLT: Op.ULT, Op.SDIV: Op.UDIV, Op.SREM: Op.UREM, Op.ASHR: Op.LSHR}


def narrow(region: Region, ranges: Ranges) -> Region:
    return _Narrower(region, ranges).rewrite(region)


class _Narrower(Rewriter):
    def __init__(self, region: Region, ranges: Ranges) -> None:
        super().__init__()
        self.ranges = ranges
        self.computed = demanded_bits(region, ranges)
        self.results: dict[Node, list[Node]] = {}
        self.inner_cuts: dict[Node, Node] = {}
        for node, bits in self.computed.items():
            if node.op is Op.RESULT and bits:
                self.results.setdefault(node.loop, []).append(node)

    def copy(self, node: Node) -> Node | None:
        if self.computed.get(node):
            return super().copy(node)
        return self.b.const(self.ranges[node].ones, node.width) if node.width else None

    def copy_pure(self, node: Node) -> Node:
        if node.op in NARROWABLE:
            low, width = self.window(node)
            if width == node.width:
                return super().copy_pure(node)
            whole = {Op.SELECT: 0, Op.SHL: 1}.get(node.op)
            args = [self.value(arg) if at == whole else self.cut(arg, low, width) for at, arg in enumerate(node.args)]
            return self.widen(node, self.b.pure(node.op, width, tuple(args)))
        if node.op in COMPARISONS or node.op in DIVISIONS:
            return self.at_operand_width(node)
        if node.op in (Op.LSHR, Op.ASHR):
            size, is_signed = self.ranges[node.args[0]].fit
            if not is_signed or node.op is Op.ASHR:
                is_signed |= node.op is Op.ASHR and size == node.width
                op = Op.ASHR if is_signed else Op.LSHR
                shifted = self.b.binary(op, self.cut(node.args[0], 0, size), self.value(node.args[1]))
                return self.b.resize(shifted, node.width, is_signed)
        if node.op is Op.SEXT and self.ranges[node.args[0]].signed()[0] >= 0:
            return self.b.resize(self.value(node.args[0]), node.width)
        return super().copy_pure(node)

    def at_operand_width(self, node: Node) -> Node:
        facts = [self.ranges[arg] for arg in node.args]
        full = node.args[0].width
        op, width = node.op, max(each.unsigned_bits for each in facts)
        is_signed = width == full and (op in _UNSIGNED or op in COMPARISONS)
        if is_signed:  # A quotient needs a bit more than its operands: the most negative one over -1.
            width = min(full, max(each.signed_bits for each in facts) + (op is Op.SDIV))
        else:
            op = _UNSIGNED.get(op, op)
        made = self.b.binary(op, *(self.cut(arg, 0, width) for arg in node.args))
        return self.b.resize(made, node.width, is_signed)

    def copy_result(self, node: Node) -> Node:
        loop = self.new.get(node.loop)
        if not isinstance(loop, Loop):
            return super().copy_result(node)
        return self.widen(node, self.b.result(loop, self.inner_cuts[node]))

    def copy_loop(self, loop: Loop, guard: Node) -> Node:
        self.b.open_loop(self.ranges.hints_of(loop), guard)
        kept, twins = {}, dict[Hashable, Node]()
        for carried in loop.carried:
            if self.computed.get(carried):
                initial = self.cut(carried.args[0], *self.window(carried))
                key = initial, carried.args[1], carried.is_unset, self.window(carried)
                if key not in twins:
                    kept[carried] = twins[key] = self.copy_carried(carried, initial)
                self.new[carried] = self.widen(carried, twins[key])
            else:
                self.new[carried] = self.b.const(self.ranges[carried].ones, carried.width)
        self.copy_under(self.b.true, loop.body)
        for carried, made in kept.items():
            self.b.carry(made, self.cut(carried.args[1], *self.window(carried)))
        for result in self.results.get(loop, ()):
            self.inner_cuts[result] = self.cut(result.args[0], *self.window(result))
        return self.b.close_loop(self.value(loop.repeat))

    def window(self, node: Node) -> tuple[int, int]:
        """The lowest bit to compute, and how many."""
        bits = self.computed[node]
        low = 0 if node.op in _CARRYING else trailing_zeros(bits, node.width)
        return low, bits.bit_length() - low

    def cut(self, old: Node, low: int, width: int) -> Node:
        return self.b.slice(self.value(old), low, width)

    def widen(self, old: Node, core: Node) -> Node:
        """Put the known bits back around the computed ones."""
        if not core.name and self.b.has_made(core):
            core.name = old.name
        if core.width == old.width:
            return core
        facts, (low, width) = self.ranges[old], self.window(old)
        if low:
            core = self.b.concat([self.b.const(facts.ones, low), core])
        if facts.fit == (low + width, True) or core.width == old.width:
            return self.b.resize(core, old.width, signed=True)
        return self.b.concat([core, self.b.const(facts.ones >> core.width, old.width - core.width)])
