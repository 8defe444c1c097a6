"""A sequence has one token, so its dividers go over the same few steps again and again."""

from math import ceil
from typing import NamedTuple

from headrace.ir.nodes import Node, Op
from headrace.ir.operands import is_divider
from headrace.plan.model import Timing
from headrace.resources.clocking import Clocking
from headrace.targets.area import Area, Resources

_FEWEST_ROUNDS = 3


class Folding(NamedTuple):
    steps: int
    """The bits of the quotient that each cycle finds."""
    timing: Timing


def folding_of(node: Node, ways: int, clocking: Clocking) -> Folding | None:
    """`ways` divisions may take turns on it. None unless it is a division that has time for a step, and needs many."""
    if node.op is not Op.CALL or not is_divider(node.operator.name):
        return None
    (dividend, divisor), delays = (arg.width for arg in node.args), clocking.delays
    step = delays.adder(divisor + 2) + delays.mux(divisor)
    most = int(clocking.budget / step)
    if most < 1 or (rounds := ceil(dividend / most)) < _FEWEST_ROUNDS:
        return None
    return Folding(ceil(dividend / rounds), Timing(rounds + 1, clocking.choosing(ways + 1)))


def folded_area(node: Node, steps: int, resources: Resources) -> Area:
    (dividend, divisor), rates = (arg.width for arg in node.args), resources.rates
    logic = steps * (rates.adder * (divisor + 2) + rates.mux * divisor) + rates.mux * dividend
    return Area(logic, dividend + 2 * divisor)
