"""What the analysis says of two accesses in a loop holds when every pair of iterations is tried."""

from itertools import product

from headrace.analysis.dependence import Dependences
from headrace.analysis.ranges import Ranges
from headrace.ir.builder import Builder
from headrace.ir.design import Access, Memory
from headrace.ir.nodes import LoopHints, Op

TRIPS, BITS = 4, 6
SITES = list(product([0, 1, 2, -1], [8, 9, 11, 12], [1, 2]))
"""Each is a stride, an offset and a number of words."""


def words(site, iteration):
    stride, offset, size = site
    return {stride * iteration + offset + at for at in range(size)}


def test_no_meeting_is_missed():
    for first, second in product(SITES, repeat=2):
        b, access, made = Builder(), Access(Memory("cells", 8, 1 << BITS)), []
        b.open_loop(LoopHints())
        counter = b.carried(b.const(0, BITS))
        for stride, offset, size in (first, second):
            address = b.binary(Op.ADD, b.binary(Op.MUL, counter, b.const(stride, BITS)), b.const(offset, BITS))
            made.append(b.effect(Op.STORE, 0, (address, b.const(0, 8 * size)), access))
        b.carry(counter, following := b.binary(Op.ADD, counter, b.const(1, BITS)))
        loop = b.close_loop(b.binary(Op.ULT, following, b.const(TRIPS, BITS)))
        dependences = Dependences(Ranges(b.body))
        gaps = {j - i for i, j in product(range(TRIPS), repeat=2) if words(first, i) & words(second, j)}
        assert 0 not in gaps or dependences.may_overlap(*made), (first, second)
        if later := [gap for gap in gaps if gap > 0]:
            found = dependences.carried(loop, *made)
            assert found and found.distance <= min(later), (first, second)


def test_an_or_is_a_sum_only_where_no_bit_is_shared():
    b = Builder()
    b.open_loop(LoopHints())
    counter = b.carried(b.const(0, BITS))
    apart, sharing = (b.binary(Op.OR, counter, b.const(row, BITS)) for row in (8, 9))
    b.carry(counter, following := b.binary(Op.ADD, counter, b.const(1, BITS)))
    b.close_loop(b.binary(Op.ULT, following, b.const(TRIPS, BITS)))
    forms = Dependences(Ranges(b.body)).forms
    assert (forms.of(apart).terms, forms.of(apart).constant) == ({counter: 1}, 8)
    assert forms.of(sharing).terms == {sharing: 1}
