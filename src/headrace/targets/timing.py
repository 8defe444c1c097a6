"""How long logic takes on each family, in nanoseconds and with typical routing. docs/synthesis.md has the sources."""

from __future__ import annotations

from dataclasses import dataclass, replace
from math import ceil, log

_SHALLOW_LUTS = 4.92


@dataclass(frozen=True)
class Delays:
    register: float
    """Clock to output, set-up and skew: what every cycle loses."""
    lut: float
    lut_inputs: int
    carry_entry: float
    carry_bit: float
    ram_read: float
    dsp: float
    dsp_bits: int
    operator_share: float = 1.0
    """How much of a long cycle an operator may fill. Its dense logic maps to more levels than its parts add up to."""
    block_wire: float = 0.0
    """What the way to or from a RAM or DSP block takes beyond a usual wire, in a large design."""

    @property
    def gate(self) -> float:
        """One two-input gate. Several share a LUT."""
        return self.lut / log(self.lut_inputs, 2) * 0.9

    @property
    def handshake(self) -> float:
        """From a stall's cause to the enables of a pipeline."""
        return 3 * self.lut

    def operator_budget(self, budget: float) -> float:
        """The first few levels keep to the table."""
        return min(budget, budget * self.operator_share + _SHALLOW_LUTS * self.lut * (1 - self.operator_share))

    def mux(self, bits: int) -> float:
        """A two-way choice, whose condition fans out to every bit."""
        return self.lut * (0.5 if self.lut_inputs >= 6 else 0.8) * (1 + 0.06 * log(bits, 2))

    def reduction(self, bits: int) -> float:
        """The AND of many bits."""
        return self.lut * max(0.4, log(bits, self.lut_inputs))

    def adder(self, bits: int) -> float:
        return min(self.carry_entry + self.carry_bit * bits, self.lut * ceil(2 * bits / self.lut_inputs))

    def shifter(self, levels: int, bits: int) -> float:
        return levels * self.mux(bits)

    def multiplier(self, a_bits: int, b_bits: int) -> float:
        if min(a_bits, b_bits) <= 3:
            return self.lut + (min(a_bits, b_bits) - 1) * self.adder(a_bits + b_bits)
        blocks = ceil(a_bits / self.dsp_bits) * ceil(b_bits / self.dsp_bits)
        return self.dsp + ceil(log(blocks, 2)) * self.adder(a_bits + b_bits)

    def scaled(self, factor: float) -> Delays:
        names = ("register", "lut", "carry_entry", "carry_bit", "ram_read", "dsp")
        return replace(self, **{name: getattr(self, name) * factor for name in names})


_CYCLONE_V = Delays(0.8, 0.65, 6, 0.9, 0.024, 2.0, 3.2, 27)

DELAYS = {
    "ECP5": Delays(1.0, 0.92, 4, 1.2, 0.035, 5.0, 5.2, 18, 0.6, 0.9),
    "MAX10": Delays(1.0, 0.8, 4, 1.0, 0.06, 2.8, 4.2, 18),
    "CycloneV": _CYCLONE_V,
    "Cyclone10GX": _CYCLONE_V.scaled(0.7),
    "Arria10": _CYCLONE_V.scaled(0.65),
    "Stratix10": _CYCLONE_V.scaled(0.5),
    "Agilex5": _CYCLONE_V.scaled(0.5),
    "Agilex7": _CYCLONE_V.scaled(0.4),
}
