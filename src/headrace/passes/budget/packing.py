"""Moves the chosen lanes' elements together, in order, in one rank of choices for each bit of the distance."""

from collections.abc import Sequence

from headrace.ir.nodes import Node
from headrace.passes.budget.scans import prefixes
from headrace.passes.simplify import Simplifier


def packed(b: Simplifier, chosen: Sequence[Node], values: Sequence[Node]) -> tuple[list[Node], list[Node]]:
    """Which places are filled, and with what. No two elements meet if the short moves come first."""
    bits = (len(chosen) - 1).bit_length()
    gaps = [b.const(0, bits), *prefixes([b.resize(b.invert(each), bits) for each in chosen], b.add)[:-1]]
    filled, values = list(chosen), list(values)
    for bit in range(bits):
        moves = [b.all_of([each, b.slice(gap, bit, 1)]) for each, gap in zip(filled, gaps, strict=True)]
        for at in range(len(filled)):
            source = min(at + (1 << bit), len(filled) - 1)
            arrives = moves[source] if source == at + (1 << bit) else b.false
            filled[at] = b.any_of([arrives, b.all_of([filled[at], b.invert(moves[at])])])
            gaps[at], values[at] = (b.select(arrives, each[source], each[at]) for each in (gaps, values))
    return filled, values
