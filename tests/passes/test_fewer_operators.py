"""Products that are packed, operators that are merged and shifts that become masks give the same values."""

import itertools
import random

import pytest

from headrace.analysis.exclusive import is_wide_shift
from headrace.ir.interpreter import Interpreter
from headrace.ir.nodes import SHIFTS, Op, walk
from headrace.ir.parser import parse_design
from headrace.ir.region import Region
from headrace.ir.verifier import verify
from headrace.passes.logic.balance import balance
from headrace.passes.logic.exclusive_operators import groups_in, merge_exclusive
from headrace.passes.logic.packed_products import pack_products, product_pairs
from headrace.passes.tidy import tidy


def design_of(lines):
    body = "\n".join(lines)
    pipes = "pipe @in width=32 role=input\npipe @out width=32 role=output"
    return parse_design(f"{pipes}\nprocess @p {{\nloop calls=true {{\n%x = read @in\n{body}\n}} while 1\n}}\n")


def outputs(design, words):
    machine = Interpreter(design)
    machine.feed("in", words)
    machine.run()
    return machine.drain("out")


def after(rewrite, lines, words):
    """The nodes that a pass leaves, once it has shown that it changes no output."""
    design = design_of(lines)
    (process,) = design.processes
    process.body = tidy(rewrite(Region(process.body))).body
    verify(design)
    assert outputs(design, words) == outputs(design_of(lines), words) != []
    return list(walk(process.body))


def pack(region):
    (loop,) = region.loops()
    return pack_products(region, loop, product_pairs(loop, (), 18, 18))


def merge(region):
    groups = groups_in(region, region.loops(), lambda node: node.op is Op.MUL or is_wide_shift(node))
    return tidy(merge_exclusive(region, groups))


@pytest.mark.parametrize("extensions", list(itertools.product(("zext", "sext"), repeat=3)))
def test_a_packed_pair_is_right_for_every_operand(extensions):
    lines = [f"%{n}:4 = slice %x low={4 * at}" for at, n in enumerate("abc")]
    lines += [f"%w{n}:32 = {how} %{n}" for n, how in zip("abc", extensions, strict=True)]
    lines += ["%p = mul %wa, %wc", "write @out, %p", "%q = mul %wc, %wb", "write @out, %q"]
    assert sum(node.op is Op.MUL for node in after(pack, lines, list(range(1 << 12)))) == 1


def test_random_branches_share_their_multipliers_and_shifters():
    saved = 0
    for seed in range(150):
        rng, lines = random.Random(seed), ["%y = read @in", "%kind:2 = slice %x"]
        lines += [f"%t{kind} = eq %kind, {kind}" for kind in range(3)]
        values, tests = ["%x", "%y"], ["%t0", "%t1", "%t2"]
        for at in range(24):
            a, b, test = rng.choice(values[-4:]), rng.choice(values), rng.choice(tests)
            line, pool = rng.choice(
                [(f"{op} {a}, {b}", values) for op in ("mul", "mul", "xor")]
                + [(f"select {test}, {a}, {b}", values)] * 3
                + [(f"ult {a}, {b}", tests), (f"and {test}, {rng.choice(tests)}", tests), (f"not {test}", tests)]
                + [(f"{rng.choice(sorted(SHIFTS))} {a}, %s{at}", values)]
            )
            lines += [f"%s{at}:6 = slice {b}", f"%v{at} = {line}"] + [f"write @out, {a} if {test}"] * (at % 8 == 7)
            pool.append(f"%v{at}")
        lines += [f"%last = select {rng.choice(tests)}, {values[-1]}, {values[-2]}", "write @out, %last"]
        words = [rng.getrandbits(32) for _ in range(80)]
        counts = (sum(n.op in (Op.MUL, *SHIFTS) for n in after(each, lines, words)) for each in (tidy, merge))
        saved += next(counts) - next(counts)
    assert saved >= 10


@pytest.mark.parametrize("shift", ["shl", "lshr"])
def test_a_sticky_bit_needs_no_shifter(shift):
    lines = ["%n:6 = slice %x", "%y = read @in", f"%left = {shift} %y, %n", "%none = eq %left, 0"]
    lines += ["%word:32 = zext %none", "write @out, %word"]
    nodes = after(balance, lines, [word for n in range(40) for bit in range(32) for word in (n, 1 << bit)])
    assert all(node.args[0].op is Op.CONST for node in nodes if node.op in SHIFTS)
