import random
from functools import cache

from headrace.ir.nodes import Op
from headrace.rtl.lowering.lookahead import Lookahead
from headrace.rtl.netlist import LOW, Logic, Net

TRIALS = 256
"""Each signal's values in all trials are the bits of one number."""


def test_a_long_run_is_a_ripple_chain_of_little_depth():
    rng, values = random.Random(1), {LOW: 0}

    def noise(chance):
        net = Net("noise", 1)
        values[net] = sum((rng.random() < chance) << trial for trial in range(TRIALS))
        return net

    @cache
    def value_and_depth(signal):
        if not isinstance(signal, Logic):
            return values[signal], 0
        (a, b), depths = zip(*map(value_and_depth, signal.args), strict=True)
        return a & b if signal.op is Op.AND else a | b, 1 + max(depths)

    lookahead = Lookahead(noise(0.5))
    ripple = values[lookahead.reach]
    for position in range(300):
        leaves, skipped = noise(0.01), LOW if position in (5, 40) else noise(0.99)
        lookahead.add(leaves, skipped)
        ripple = values[leaves] | ripple & values[skipped]
        value, depth = value_and_depth(lookahead.reach)
        assert value == ripple
        assert depth <= 48
