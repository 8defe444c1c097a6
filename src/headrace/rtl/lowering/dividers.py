"""A restoring divider that works on one division at a time, a few bits in each cycle."""

from math import ceil

from headrace.rtl.lowering.ports import SharedPort
from headrace.rtl.netlist import Const, Module, Signal, any_of, concat, mux


class FoldedDivider:
    """`result` is the quotient with the remainder above it. The dividend leaves its register as the quotient enters."""

    def __init__(self, module: Module, dividend_bits: int, divisor_bits: int, steps: int) -> None:
        self.steps, self.port = steps, SharedPort()
        self.digits = module.register("quotient", ceil(dividend_bits / steps) * steps)
        self.remainder, self.divisor = (module.register(name, divisor_bits) for name in ("remainder", "divisor"))
        self.result = concat([self.digits.resized(dividend_bits), self.remainder])

    def finish(self, moves: Signal) -> None:
        digits: Signal = self.digits
        remainder: Signal = self.remainder
        bits = remainder.width
        for _ in range(self.steps):
            partial = concat([digits.bits(digits.width - 1), remainder])
            difference = partial.resized(bits + 2) - self.divisor.resized(bits + 2)
            fits = ~difference.bits(bits + 1)
            remainder = mux(fits, difference.resized(bits), partial.resized(bits))
            digits = concat([fits, digits.resized(digits.width - 1)])
        starts = any_of(use.chosen for use in self.port.uses)
        self.digits.write(mux(starts, self.port.value(0).resized(digits.width), digits), moves)
        self.remainder.write(mux(starts, Const(0, bits), remainder), moves)
        self.divisor.write(self.port.value(1), self.port.enable)
