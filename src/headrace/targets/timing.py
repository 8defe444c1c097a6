"""How long logic takes on each family, in nanoseconds and with typical routing. docs/synthesis.md has the sources."""

from __future__ import annotations

from dataclasses import dataclass, replace
from math import ceil, log

LOGIC_FACTOR_BITS = 3
"""A product with a factor this narrow is a few adders."""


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
    dsp_wire: float = 0.0
    """What a product takes beyond `dsp` when logic shares its cycle, so that the block's own registers are unused."""
    block_wire: float = 0.0
    """What the way to or from a RAM or DSP block takes beyond a usual wire, in a large design."""
    operator_share: float = 0.5
    """How much of a cycle an operator may fill. Its dense logic maps to more levels than its parts add up to."""
    shallow_luts: float = 0.0
    """How many levels of each of an operator's cycles are known to keep to the table."""
    dsp_extra_bits: int = 0
    """What one operand of a DSP block may have beyond `dsp_bits`."""
    fan_out: float = 0.06
    """What a choice takes longer for each doubling of its bits, as a share."""

    @property
    def dsp_long_bits(self) -> int:
        return self.dsp_bits + self.dsp_extra_bits

    @property
    def gate(self) -> float:
        """One two-input gate. Several share a LUT."""
        return self.lut / log(self.lut_inputs, 2) * 0.9

    @property
    def handshake(self) -> float:
        """From a stall's cause to the enables of a pipeline."""
        return 3 * self.lut

    def operator_budget(self, budget: float) -> float:
        return min(budget, budget * self.operator_share + self.shallow_luts * self.lut * (1 - self.operator_share))

    def mux(self, bits: int) -> float:
        """A two-way choice, whose condition fans out to every bit."""
        return self.lut * (0.5 if self.lut_inputs >= 6 else 0.8) * (1 + self.fan_out * log(bits, 2))

    def reduction(self, bits: int) -> float:
        """The AND of many bits."""
        return self.lut * max(0.4, log(bits, self.lut_inputs))

    def adder(self, bits: int) -> float:
        return min(self.carry_entry + self.carry_bit * bits, self.lut * ceil(2 * bits / self.lut_inputs))

    def shifter(self, levels: int, bits: int) -> float:
        return levels * self.mux(bits)

    def multiplier(self, a_bits: int, b_bits: int) -> float:
        if min(a_bits, b_bits) <= LOGIC_FACTOR_BITS:
            return self.lut + (min(a_bits, b_bits) - 1) * self.adder(a_bits + b_bits)
        return self.dsp + ceil(log(self.dsp_blocks(a_bits, b_bits), 2)) * self.adder(a_bits + b_bits)

    def dsp_blocks(self, a_bits: int, b_bits: int) -> int:
        return ceil(min(a_bits, b_bits) / self.dsp_bits) * ceil(max(a_bits, b_bits) / self.dsp_long_bits)

    def scaled(self, factor: float) -> Delays:
        names = ("register", "lut", "carry_entry", "carry_bit", "ram_read", "dsp", "dsp_wire", "block_wire")
        return replace(self, **{name: getattr(self, name) * factor for name in names})


_CYCLONE_IV = Delays(0.75, 0.68, 4, 0.8, 0.066, 3.2, 2.8, 18, 1.6, 0.3)
_CYCLONE_V = Delays(0.8, 0.75, 6, 1.2, 0.022, 2.4, 2.6, 27, 1.9, 0.3)
_STRATIX_V = Delays(0.45, 0.38, 6, 0.55, 0.012, 1.5, 1.55, 27, 0.5, 0.15)
_ARTIX_7 = Delays(0.8, 0.75, 6, 0.95, 0.029, 2.6, 3.2, 18, 1.5, 0.3, dsp_extra_bits=7)
_KINTEX_7 = Delays(0.46, 0.4, 6, 0.5, 0.014, 1.9, 2.4, 18, 0.9, 0.15, dsp_extra_bits=7)

DELAYS = {
    "ECP5": Delays(1.0, 0.92, 4, 1.2, 0.035, 5.0, 5.2, 18, 0.0, 0.9, 0.6, 4.92),
    **dict.fromkeys(("MAX10", "CycloneIV", "Cyclone10LP"), _CYCLONE_IV),
    **dict.fromkeys(("CycloneV", "ArriaV"), _CYCLONE_V),
    **dict.fromkeys(("StratixV", "Cyclone10GX", "Arria10"), _STRATIX_V),
    **dict.fromkeys(("Stratix10", "Agilex5"), _STRATIX_V.scaled(1 / 0.97)),
    "Agilex7": _STRATIX_V.scaled(1 / 1.28),
    **dict.fromkeys(("Spartan7", "Artix7", "Zynq7000"), _ARTIX_7),
    **dict.fromkeys(("Kintex7", "Virtex7"), _KINTEX_7),
}
"""At the speed grade whose factor in `parts.toml` is 1."""
