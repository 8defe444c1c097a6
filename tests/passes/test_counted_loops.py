"""A loop that counts down makes as many trips as it did, from every start to every limit."""

from itertools import product

import pytest

from headrace.ir.arithmetic import evaluate
from headrace.ir.builder import Builder
from headrace.ir.nodes import LoopHints, Op, mask
from headrace.ir.region import Region
from headrace.passes.loops.countdown import count_down

BITS = 8
EDGES = [0, 1, 2, 100, 126, 127, 128, 129, 200, 254, 255]


def trips(region, arguments):
    (loop,), state = region.loops(), {}

    def value(node):
        if node.op in (Op.CONST, Op.PARAM, Op.CARRIED):
            return node.constant if node.op is Op.CONST else (arguments | state)[node]
        return evaluate(node.op, node.width, [*map(value, node.args)], [arg.width for arg in node.args], node.attr)

    state = {each: value(each.args[0]) for each in loop.carried}
    for made in range(1, 2 + mask(BITS)):
        if not value(loop.repeat):
            return made
        state = {each: value(each.args[1]) for each in loop.carried}
    return None


@pytest.mark.parametrize("test", [Op.ULT, Op.SLT, Op.EQ])
@pytest.mark.parametrize("starts_at_zero", [True, False])
def test_the_trips_stay(test, starts_at_zero):
    b = Builder()
    start, limit = b.param(0, BITS), b.param(1, BITS)
    b.open_loop(LoopHints())
    counter = b.carried(b.const(0, BITS) if starts_at_zero else start)
    b.carry(counter, following := b.binary(Op.ADD, counter, b.const(1, BITS)))
    goes_on = b.binary(test, following, limit)
    b.close_loop(b.invert(goes_on) if test is Op.EQ else goes_on)
    before = Region(b.body)
    after = count_down(before)
    for values in product([0] if starts_at_zero else EDGES[::2], EDGES):
        arguments = dict(zip((start, limit), values, strict=True))
        assert trips(after, arguments) == trips(before, arguments), values
