"""What logic and storage take of each family's resources. docs/synthesis.md has the sources."""

from __future__ import annotations

from dataclasses import dataclass, replace
from math import ceil

from headrace.targets.timing import DELAYS, Delays

SHALLOW_FIFO_WORDS = 16
"""`rtl/blocks/fifo.v` keeps more words than this in block RAM."""


@dataclass(frozen=True)
class Area:
    """Fractions stand for logic that shares a LUT or a DSP block with its neighbours."""

    luts: float = 0
    registers: float = 0
    dsps: float = 0
    block_rams: float = 0

    def __add__(self, other: Area) -> Area:
        return Area(
            self.luts + other.luts,
            self.registers + other.registers,
            self.dsps + other.dsps,
            self.block_rams + other.block_rams,
        )

    @property
    def weight(self) -> float:
        """In LUTs. A block counts as about half the LUTs that a device has for each."""
        return self.luts + self.registers / 2 + 200 * (self.dsps + self.block_rams)

    def __mul__(self, copies: float) -> Area:
        return Area(self.luts * copies, self.registers * copies, self.dsps * copies, self.block_rams * copies)


@dataclass(frozen=True)
class Rates:
    """LUTs for each bit."""

    gate: float
    mux: float
    adder: float
    comparison: float
    equality: float
    """For each bit that is not a constant, on either side."""
    shifter: float
    """For each level."""


@dataclass(frozen=True)
class LutRam:
    words: int
    bits: int
    luts: int
    per_block: int
    """Synthesis takes up to this many before it takes one block RAM."""
    has_no_register: bool = False
    """Synthesis then puts one after its word."""


@dataclass(frozen=True)
class Resources:
    lut_name: str
    rates: Rates
    delays: Delays
    """They have the size of a DSP block."""
    dsp_shares: tuple[tuple[int, float], ...]
    """The part of a DSP block that a product takes, if its operands have at most so many bits."""
    block_ram_name: str
    block_shapes: tuple[tuple[int, int], ...]
    """The words and bits that one block can hold."""
    lut_ram: LutRam | None

    def one_hot(self, bits: int, ways: int) -> Area:
        return Area(self.rates.mux * bits * (ways - 1))

    def multiplier(self, a_bits: int, b_bits: int) -> Area:
        narrow, wide = sorted((a_bits, b_bits))
        if narrow == 1 or narrow + wide <= 6:
            return Area(narrow * wide * self.rates.adder)
        blocks = self.delays.dsp_blocks(narrow, wide)
        share = next((share for bits, share in self.dsp_shares if wide <= bits), 1)
        return Area((blocks - 1) * self.delays.dsp_bits * self.rates.adder, dsps=blocks * share)

    def ram(self, words: int, bits: int, read_at_once: bool = False) -> Area:
        """One write port and one read port, whose word comes a cycle later unless it is `read_at_once`."""
        blocks = min(ceil(words / depth) * ceil(bits / width) for depth, width in self.block_shapes)
        if small := self.lut_ram:
            rows = ceil(words / small.words)
            cells = rows * ceil(bits / small.bits)
            if read_at_once or cells <= blocks * small.per_block:
                return Area(cells * small.luts, 0 if read_at_once else bits) + self.one_hot(bits, rows) * 0.7
        elif read_at_once:
            return Area(words, words * bits) + self.one_hot(bits, words) * 0.7
        return Area(block_rams=blocks)

    def rom(self, words: int, bits: int) -> Area:
        in_logic = Area(bits * ceil(words / 16) * self.rates.mux, bits)
        return in_logic if words * bits <= 2048 else self.ram(words, bits)

    def fifo(self, words: int, bits: int) -> Area:
        if words <= 2:
            return Area(4, 2 + words * bits) + self.one_hot(bits, words)
        index_bits = (words - 1).bit_length()
        return Area(8 + 5 * index_bits, 2 + 3 * index_bits) + self.ram(
            1 << index_bits, bits, words <= SHALLOW_FIFO_WORDS
        )


def _shapes(words: int, bits: int, narrower: int) -> tuple[tuple[int, int], ...]:
    return tuple((words << step, bits >> step) for step in range(narrower + 1))


_FOUR_INPUTS = Rates(gate=0.32, mux=1.0, adder=1.0, comparison=1.03, equality=0.46, shifter=1.1)
_SIX_INPUTS = Rates(gate=0.32, mux=1.0, adder=1.0, comparison=1.07, equality=0.35, shifter=0.64)

_CYCLONE_V = Resources(
    "ALUT",
    _SIX_INPUTS,
    DELAYS["CycloneV"],
    ((9, 1 / 3), (18, 1 / 2)),
    "M10K",
    _shapes(256, 40, 5),
    LutRam(32, 20, 20, 2),
)
_WITH_M20K = replace(_CYCLONE_V, dsp_shares=((18, 1 / 2),), block_ram_name="M20K", block_shapes=_shapes(512, 40, 5))
_WITH_WIDE_M20K = replace(_WITH_M20K, block_shapes=_shapes(512, 40, 2))
_WITH_M9K = Resources("LE", _FOUR_INPUTS, DELAYS["MAX10"], ((9, 1 / 2),), "M9K", _shapes(256, 36, 5), None)
_SERIES_7 = Resources(
    "LUT", _SIX_INPUTS, DELAYS["Artix7"], (), "RAMB18", _shapes(512, 36, 5), LutRam(32, 6, 4, 16, True)
)

RESOURCES = {
    "ECP5": Resources("LUT4", _FOUR_INPUTS, DELAYS["ECP5"], (), "EBR", _shapes(512, 36, 5), LutRam(16, 4, 6, 31, True)),
    **dict.fromkeys(("MAX10", "CycloneIV", "Cyclone10LP"), _WITH_M9K),
    **dict.fromkeys(("CycloneV", "ArriaV"), _CYCLONE_V),
    "StratixV": replace(_WITH_M20K, dsp_shares=_CYCLONE_V.dsp_shares),
    **dict.fromkeys(("Cyclone10GX", "Arria10"), _WITH_M20K),
    **dict.fromkeys(("Stratix10", "Agilex5", "Agilex7"), _WITH_WIDE_M20K),
    **dict.fromkeys(("Spartan7", "Artix7", "Kintex7", "Virtex7", "Zynq7000"), _SERIES_7),
}
