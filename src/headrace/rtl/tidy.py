"""Reduces a module to what is worth printing, in linear time and without changing the module.

Equal logic becomes one node, constants fold through wires, and what nothing observes is left out. Shifts, products
and signed comparisons take the forms that simulators and synthesis handle best.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from headrace.ir.nodes import SHIFTS, Op, mask, signed
from headrace.rtl.netlist import (
    LOW,
    Const,
    Logic,
    Module,
    Net,
    Ram,
    Register,
    Signal,
    Wire,
    binary,
    is_const,
    logic,
    mux,
)

_AMOUNT_BITS = 31
"""Simulators mistreat wider shift amounts."""
_LUT_BITS = 6
_SIGNED_PRODUCT_BITS = 512
"""Verilator refuses wider signed products."""


class Product(Logic):
    """A MUL whose operands are narrower than its result."""

    __slots__ = ()


class SignedProduct(Product):
    __slots__ = ()


class TidyModule:
    """The live part of a module. Every signal in it has been through `value`."""

    def __init__(self, module: Module) -> None:
        self.drivers: dict[Wire, Signal] = {}
        self.order: list[Logic | Wire] = []
        """Each comes after what it reads, unless wires form a cycle."""
        self.registers: dict[Register, tuple[Signal, Signal]] = {}
        """(data, enable)"""
        self.rams: dict[Ram, Ram] = {}
        """A copy of each live RAM, with only its live ports."""
        self.uses: Counter[Signal] = Counter()
        self.readers: dict[Signal, Signal | None] = {}
        """For each live signal, one signal that reads it, if any does."""
        self._values: dict[Signal, Signal] = {}
        self._known: dict[tuple[object, ...], Signal] = {}
        self._read_ports = {data: (ram, address, enable) for ram in module.rams for data, address, enable in ram.reads}
        self._roots: list[tuple[Signal, Signal | None]] = []

        for wire in (*module.outputs.values(), *module.probes):
            self.value(wire)
            self._roots.append((wire, None))
        for instance in module.instances:
            self._observe(instance.inputs.values(), None)
        # Reaching a register or a RAM lengthens the list.
        for root, reader in self._roots:
            self._mark(root, reader)

    def value(self, signal: Signal) -> Signal:
        """The one signal that stands for all that are equal to `signal`."""
        pending = [(signal, False)]
        while pending:
            each, expanded = pending.pop()
            if expanded:
                self._values[each] = self._rebuild(each)
            elif each not in self._values:
                pending.append((each, True))
                if isinstance(each, Logic):
                    pending += [(arg, False) for arg in each.args]
                elif isinstance(each, Wire):
                    if not hasattr(each, "driver"):
                        raise ValueError(f"wire {each.name} is read but has no driver")
                    self._values[each] = each
                    pending.append((each.driver, False))
        return self._values[signal]

    def _observe(self, signals: Iterable[Signal], reader: Signal | None) -> list[Signal]:
        values = [self.value(signal) for signal in signals]
        self._roots += [(value, reader) for value in values]
        return values

    def _mark(self, root: Signal, root_reader: Signal | None) -> None:
        pending: list[tuple[Signal, Signal | None, bool]] = [(root, root_reader, False)]
        while pending:
            signal, reader, expanded = pending.pop()
            if expanded:
                assert isinstance(signal, Logic | Wire)
                self.order.append(signal)
                continue
            self.uses[signal] += 1
            if signal in self.readers:
                continue
            self.readers[signal] = reader
            if isinstance(signal, Logic | Wire):
                inputs = signal.args if isinstance(signal, Logic) else (self.drivers[signal],)
                pending.append((signal, None, True))
                pending += [(each, signal, False) for each in reversed(inputs)]
            elif isinstance(signal, Register):
                data, enable = self._observe((signal.data, signal.enable), signal)
                self.registers[signal] = data, enable
                if isinstance(signal.resetn, Wire):
                    self._observe([signal.resetn], signal)
            elif isinstance(signal, Net) and signal in self._read_ports:
                self._mark_read(signal, *self._read_ports[signal])

    def _mark_read(self, data: Net, ram: Ram, address: Signal, enable: Signal) -> None:
        if ram not in self.rams:
            self.rams[ram] = replace(ram, reads=[], writes=[])
            for word, place, writing in ram.writes:
                if not is_const(self.value(writing), 0):
                    word, place, writing = self._observe((word, self._address(ram, place), writing), data)
                    self.rams[ram].writes.append((word, place, writing))
        address, enable = self._observe((self._address(ram, address), enable), data)
        self.rams[ram].reads.append((data, address, enable))

    def _address(self, ram: Ram, address: Signal) -> Signal:
        address = address.resized(max(1, (ram.depth - 1).bit_length()))
        known = self.value(address)
        return Const(known.value % ram.depth, known.width) if isinstance(known, Const) else address

    def _rebuild(self, signal: Signal) -> Signal:
        if isinstance(signal, Wire):
            driver = self.drivers[signal] = self._values[signal.driver]
            return driver if isinstance(driver, Const) else signal
        if isinstance(signal, Register) and is_const(signal.enable, 0):
            return self._share(Const(signal.reset or 0, signal.width))
        if not isinstance(signal, Logic):
            return self._share(signal)
        value = self._make(signal.op, signal.width, [self._values[arg] for arg in signal.args], signal.low)
        if isinstance(value, Logic):
            value.hint, value.comment = value.hint or signal.hint, value.comment or signal.comment
        return value

    def _share(self, signal: Signal) -> Signal:
        if isinstance(signal, Const):
            return self._known.setdefault((signal.value, signal.width), signal)
        if isinstance(signal, Logic):
            return self._known.setdefault((type(signal), signal.op, signal.width, signal.args, signal.low), signal)
        return signal

    def _make(self, op: Op, width: int, args: Sequence[Signal], low: int = 0) -> Signal:
        first, last = args[0], args[-1]
        if op in (Op.SLICE, Op.ZEXT, Op.SEXT, Op.CONCAT) and first.width == width:
            return first
        if all(isinstance(arg, Const) for arg in args):
            return self._share(logic(op, width, tuple(args), low))
        # Lint objects to a comparison that can go only one way.
        if op is Op.ULT and (first is last or is_const(last, 0) or is_const(first, -1)):
            return self._share(LOW)
        if op in (Op.SUB, Op.XOR) and first is last:
            return self._zero(width)
        if op in SHIFTS:
            return self._shift(op, first, last)
        match op:
            case Op.MUL:
                return self._product(first, last)
            case Op.SLT if is_const(first, 0) and last.width > 1:  # As before most loops. It needs no carry chain.
                is_zero = self._make(Op.EQ, 1, [self._slice(last, 0, last.width - 1), self._zero(last.width - 1)])
                return self._make(Op.NOT, 1, [self._make(Op.OR, 1, [self._slice(last, last.width - 1, 1), is_zero])])
            case Op.ULT | Op.SLT if isinstance(first, Const) and first.width > _LUT_BITS and not _is_most(first, op):
                return self._make(
                    Op.NOT, 1, [self._make(op, 1, [last, self._share(Const(first.value + 1, first.width))])]
                )
            case Op.SLT if isinstance(last, Const) and last.width > _LUT_BITS:
                sign, rest = self._slice(first, first.width - 1, 1), [self._slice(n, 0, n.width - 1) for n in args]
                join = Op.AND if last.value >> (last.width - 1) else Op.OR
                return self._make(join, 1, [sign, self._make(Op.ULT, 1, rest)])
            case Op.ULT if isinstance(last, Const) and last.width > _LUT_BITS:
                return self._below(first, last.value)
            case Op.SLT:
                return self._make(Op.ULT, 1, [self._biased(first), self._biased(last)])
            case Op.SELECT:
                return self._share(mux(*args))
            case Op.SLICE:
                return self._share(first.bits(low, width))
            case Op.AND | Op.OR | Op.XOR | Op.ADD | Op.SUB:
                return self._share(binary(op, first, last))
        return self._share(Logic(op, width, tuple(args), low))

    def _zero(self, width: int) -> Signal:
        return self._share(Const(0, width))

    def _slice(self, value: Signal, low: int, width: int) -> Signal:
        return self._make(Op.SLICE, width, [value], low)

    def _below(self, value: Signal, limit: int) -> Signal:
        """Only the bits between the runs at the two ends of a constant limit need a carry chain."""
        low = (limit & -limit).bit_length() - 1
        is_high = bool(limit >> (value.width - 1))
        end = max(low + 1, (~limit & mask(value.width) if is_high else limit).bit_length())
        end = end if value.width - end >= _LUT_BITS // 2 else value.width
        middle = self._slice(value, low, end - low), self._share(Const(limit >> low, end - low))
        is_below = self._share(Logic(Op.ULT, 1, middle, 0))
        if end == value.width:
            return is_below
        top = self._slice(value, end, value.width - end), self._share(Const(limit >> end, value.width - end))
        is_level = self._make(Op.EQ, 1, top)
        return (
            self._make(Op.OR, 1, [self._make(Op.NOT, 1, [is_level]), is_below])
            if is_high
            else self._make(Op.AND, 1, [is_level, is_below])
        )

    def _biased(self, value: Signal) -> Signal:
        """With its sign flipped, to compare as unsigned. Yosys cuts the carry chain of a signed comparison in two."""
        sign = self._make(Op.NOT, 1, [self._slice(value, value.width - 1, 1)])
        low = [self._slice(value, 0, value.width - 1)] if value.width > 1 else []
        return self._make(Op.CONCAT, value.width, [*low, sign])

    def _shift(self, op: Op, value: Signal, amount: Signal) -> Signal:
        width = value.width
        if is_const(value, 0) or is_const(amount, 0):
            return value
        if isinstance(amount, Const):
            kept = max(width - amount.value, 1 if op is Op.ASHR else 0)
            if not kept:
                return self._zero(width)
            if op is Op.SHL:
                return self._make(Op.CONCAT, width, [self._zero(width - kept), self._slice(value, 0, kept)])
            return self._make(Op.SEXT if op is Op.ASHR else Op.ZEXT, width, [self._slice(value, width - kept, kept)])
        if amount.width > _AMOUNT_BITS:
            bits = max(1, (width - 1).bit_length())
            top = self._slice(amount, bits, amount.width - bits)
            beyond = self._make(Op.NOT, 1, [self._make(Op.EQ, 1, [top, self._zero(top.width)])])
            amount = self._make(Op.CONCAT, bits + 1, [self._slice(amount, 0, bits), beyond])
        return self._share(Logic(op, width, (value, amount), 0))

    def _product(self, a: Signal, b: Signal) -> Signal:
        width = a.width
        if is_const(a, 0) or is_const(b, 0):
            return self._zero(width)
        operands = [self._unextended(a), self._unextended(b)]
        is_signed = any(sign for _, sign in operands)
        if all(core.width == width for core, _ in operands) or (is_signed and width > _SIGNED_PRODUCT_BITS):
            return self._share(Logic(Op.MUL, width, (a, b), 0))
        cores = tuple(
            self._make(Op.ZEXT, min(width, core.width + (is_signed and not sign)), [core]) for core, sign in operands
        )
        return self._share((SignedProduct if is_signed else Product)(Op.MUL, width, cores, 0))

    def _unextended(self, value: Signal) -> tuple[Signal, bool]:
        """The narrowest signal in sight that extends to `value`, and whether it does so by its sign."""
        if isinstance(value, Const):
            number = signed(value.value, value.width)
            bits = number.bit_length() if number > 0 else (~number).bit_length() + 1
            return self._share(Const(number, bits)), number < 0
        core, sign, zero_extended = value, False, False
        wires: set[Wire] = set()
        while True:
            while isinstance(value, Wire) and value in self.drivers and value not in wires:
                wires.add(value)
                value = self.drivers[value]
            if not isinstance(value, Logic):
                return core, sign
            if value.op is Op.SEXT and not zero_extended:
                core, sign = value.args[0], True
            elif value.op is Op.ZEXT:
                core, sign, zero_extended = value.args[0], False, True
            elif value.op is Op.CONCAT and is_const(value.args[-1], 0):
                core = self._make(Op.CONCAT, value.width - value.args[-1].width, value.args[:-1])
                sign, zero_extended = False, True
            else:
                return core, sign
            value = core


def _is_most(limit: Const, comparison: Op) -> bool:
    return limit.value == mask(limit.width - (comparison is Op.SLT))
