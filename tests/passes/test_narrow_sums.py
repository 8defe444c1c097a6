"""Carried values that are kept, set or added to get only the bits that they need, and keep their values."""

import random

import pytest

from headrace.ir.interpreter import Interpreter
from headrace.ir.nodes import Op, walk
from headrace.ir.parser import parse_design
from headrace.ir.region import Region
from headrace.passes.tidy import tidy

DESIGN = """
pipe @in width=4 role=input
pipe @out width=16 role=output
process @p {{
  loop calls=true {{
    loop {{
      %i:8 = carried 0, %j
      %x:16 = carried {start}, %next
      %word = read @in
      %coin:1 = slice %word
      %plus:16 = zext %word
      %either:16 = sext %word
      {step}
      write @out, %x
      %j = add %i, 1
      %more = ult %j, 50
    }} while {more}
  }} while 1
}}
"""


def width_after_narrowing(step, start=0, more="%more"):
    outputs = []
    for is_narrowed in (False, True):
        design, rng = parse_design(DESIGN.format(step=step, start=start, more=more)), random.Random(1)
        (process,) = design.processes
        process.body = tidy(Region(process.body)).body if is_narrowed else process.body
        machine = Interpreter(design)
        machine.feed("in", [*(rng.getrandbits(4) for _ in range(100)), *[15] * 50, *[7] * 50, *[8] * 50])
        machine.run()
        outputs.append(machine.drain("out"))
    assert outputs[0] == outputs[1] != []
    return next((node.width for node in walk(process.body) if node.op is Op.CARRIED and node.name == "x"), 0)


@pytest.mark.parametrize(
    ("step", "more", "bits"),
    [
        ("%next = add %x, %plus", "%more", 10),
        ("%next = sub %x, %either", "%more", 10),
        ("%up = add %x, 1\n%next = select %coin, %up, %x", "%more", 6),
        ("%up = add %x, 1\n%next = select %coin, %up, %x", "1", 16),
        ("%up = add %x, 24\n%next = select %coin, %up, %x", "1", 13),
        ("%up = add %x, 1\n%end = eq %up, 12\n%next = select %end, 0, %up", "1", 4),
        ("%up = add %x, 5\n%end = eq %up, 12\n%next = select %end, 0, %up", "1", 16),
        ("%up = add %x, 1\n%end = eq %up, 12\n%next = select %end, %plus, %up", "1", 16),
    ],
)
def test_a_sum_is_as_wide_as_it_can_grow(step, more, bits):
    assert width_after_narrowing(step, more=more) == bits


def test_random_sums_keep_their_values():
    widths = set()
    for seed in range(300):
        rng, values, lines = random.Random(seed), ["%x"], []
        for at in range(rng.randint(1, 4)):
            a, b = rng.choice(values[-2:]), rng.choice([*values, "%plus", "%either", "0:16", "1:16", "3:16", "-2:16"])
            lines.append(f"%t{at} = {rng.choice(['eq', 'ult', 'slt'])} {rng.choice(values)}, {rng.randint(1, 20)}")
            test = rng.choice(["%coin", f"%t{at}", f"%t{at}"])
            ways = [f"add {a}, 1", f"add {a}, {b}", f"sub {a}, {b}", f"sub {b}, {a}"]
            lines.append(
                f"%v{at} = " + rng.choice([*ways, *[f"select {test}, {a}, {b}", f"select {test}, {b}, {a}"] * 2])
            )
            values.append(f"%v{at}")
        step = "\n".join(lines).replace(f"{values[-1]} =", "%next =")
        widths.add(width_after_narrowing(step, rng.choice([0, 0, 5, -3]), rng.choice(["%more", "1"])))
    assert len(widths) > 8
