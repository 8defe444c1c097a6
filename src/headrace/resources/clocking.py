"""What a target's clock leaves for logic."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

from headrace.ir.design import Port
from headrace.targets.parts import delays_of
from headrace.targets.target import Target
from headrace.targets.timing import LOGIC_FACTOR_BITS, Delays

WIDE_LINE_BYTES = 32
"""The units on such a port have rows of block RAMs, which spread a design over the chip."""
_MANY_OPERATIONS = 750
"""So does a design of this size. All its paths have longer wires, and those from RAMs most."""
_FAR_FAN_OUT = 0.1


@dataclass(frozen=True)
class Clocking:
    target: Target
    delays: Delays
    budget: float
    """The time for logic in one cycle."""
    operator_budget: float

    @staticmethod
    def of(target: Target, ports: Iterable[Port] = (), operations: int = 0) -> Clocking:
        delays = delays_of(target)
        if operations >= _MANY_OPERATIONS:
            longer = delays.block_wire / 2
            delays = replace(delays, register=delays.register + longer, ram_read=delays.ram_read + longer)
            delays = replace(delays, fan_out=_FAR_FAN_OUT)
        elif all(port.data_bits < 8 * WIDE_LINE_BYTES for port in ports):
            delays = replace(delays, block_wire=0.0)
        budget = max(target.period_ns - delays.register, delays.lut)
        return Clocking(target, delays, budget, delays.operator_budget(budget))

    def choosing(self, ways: int) -> float:
        """The multiplexer before a port or an operator."""
        return max(self.delays.lut, self.delays.reduction(ways or 1))

    def with_block_wires(self, delay: float, wires: int) -> float:
        return self.with_allowance(delay, wires * self.delays.block_wire)

    def with_allowance(self, delay: float, more: float) -> float:
        """What has a cycle to itself needs none, since the placer then keeps its registers close."""
        return min(delay + more, max(delay, self.operator_budget))

    def product(self, a_bits: int, b_bits: int) -> float:
        """One that has a cycle to itself needs no allowance for wires: its registers are in its block, or close."""
        delay = self.delays.multiplier(a_bits, b_bits)
        wires = (self.delays.dsp_wire if min(a_bits, b_bits) > LOGIC_FACTOR_BITS else 0.0) + 2 * self.delays.block_wire
        return min(delay + wires, max(delay, self.target.period_ns - self.delays.register))

    def routed_in_operator(self, delay: float) -> float:
        """What an operator's logic takes, given the sum of its parts."""
        return max(delay, min(delay * self.budget / self.operator_budget, self.budget))
