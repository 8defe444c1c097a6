"""Each pass on a small design: `cases/NAME.ir` holds the IR that goes in and, after `# becomes`, what comes out.

Both must behave alike on the interpreter. With HEADRACE_REWRITE_CASES=1 the second halves are written anew, for review.
"""

import os
import random
from functools import partial
from pathlib import Path

import pytest

from headrace import passes
from headrace.analysis.cache_groups import cache_groups
from headrace.analysis.dependence import Dependences
from headrace.analysis.exclusive import is_wide_shift
from headrace.analysis.lanes import find_spacing
from headrace.analysis.ranges import Ranges
from headrace.analysis.stages import find_halves, find_stages
from headrace.ir.accesses import memory_accesses
from headrace.ir.interpreter import Interpreter
from headrace.ir.nodes import MEMORY_OPS, Loop, Op
from headrace.ir.parser import parse_design
from headrace.ir.printer import print_design
from headrace.ir.region import Region
from headrace.ir.verifier import verify
from headrace.passes.logic import (
    arithmetic,
    balance,
    constant_calls,
    exclusive_operators,
    like_multipliers,
    multiply_add,
    narrow,
    packed_products,
    slow_logic,
)
from headrace.passes.loops import (
    accumulate,
    claims,
    countdown,
    detour,
    fields,
    fission,
    flatten,
    fuse,
    interleave,
    look_ahead,
    partial_sums,
    pause,
    regroup,
    run_ahead,
    small_adders,
    speculate,
    stages,
    stagger,
    unroll,
)
from headrace.passes.memory import (
    atomics,
    banks,
    caches,
    columns,
    delay_lines,
    demands,
    forward,
    handover,
    hoist_loads,
    join_words,
    late_checks,
    merge_accesses,
    merge_arrays,
    merge_stores,
    narrow_memories,
    own_pipes,
    promises,
    registers,
    reset,
    rows,
    same_word,
    sink_stores,
    steady_loads,
    versions,
    wide_pipes,
    word_motion,
    words,
    write_ports,
)
from headrace.passes.ndrange import lower_work_items
from headrace.passes.rewrite import simplified
from headrace.passes.tidy import tidy
from headrace.targets.timing import DELAYS

CASES = Path(__file__).parent / "cases"
MARK = "# becomes\n"
ECP5 = DELAYS["ECP5"]


def on_process(rewrite):
    """`rewrite` takes the region, and the design."""

    def apply(design):
        (process,) = design.processes
        process.body = rewrite(Region(process.body), design).body

    return apply


def on_nest(rewrite):
    """`rewrite` takes the loops within the loop over the calls, with their results; their dependences; the design."""

    def apply(design):
        (calls,) = design.processes[0].body
        nodes = [node for node in calls.body if isinstance(node, Loop) or node.op is Op.RESULT]
        nest = Region(nodes, [node for node in nodes if node.width])
        new = rewrite(nest, Dependences(Ranges([calls])), design)
        successors, at = dict(zip(nest.outputs, new.outputs, strict=True)), calls.body.index(nodes[0])
        calls.body[at : at + len(nodes)] = new.body
        for node in calls.body:
            node.args = tuple(successors.get(arg, arg) for arg in node.args)
        design.processes[0].body = tidy(Region([calls])).body

    return apply


def every_array(region, value):
    return dict.fromkeys(memory_accesses(region.body), value)


def expand(region, design):
    divided = tidy(arithmetic.expand_division(region, design.functions))
    return tidy(arithmetic.expand_multiplication(divided, design.functions, ECP5, 9.0))


def forward_all(nest, *_, iterations):
    return forward.forward_stores(nest, [[node for node in nest.loops()[0].body if node.op in MEMORY_OPS]], iterations)


def fetch_ahead(nest, dependences, design):
    helper = run_ahead.run_ahead(nest, nest.loops()[0], "helper", dependences)
    design.processes.append(helper.process)
    design.pipes += helper.pipes
    return helper.nest


def take_turns(nest, dependences, _):
    return stagger.stagger(nest, 2, find_spacing(nest, nest.loops()[0], 2, dependences))


def overlap_stages(nest, dependences, _):
    return stages.overlap_stages(nest, find_stages(nest.loops()[0], (), dependences))


def check_late(nest, dependences, _):
    marked = late_checks.assume_apart(nest, dependences)
    return late_checks.check_late(marked, Dependences(Ranges(marked.body)))


def merge_exclusive(region, _):
    groups = exclusive_operators.groups_in(region, region.loops(), lambda n: n.op is Op.MUL or is_wide_shift(n))
    return tidy(exclusive_operators.merge_exclusive(region, groups))


def pack_products(region, _):
    (loop,) = region.loops()
    return tidy(packed_products.pack_products(region, loop, packed_products.product_pairs(loop, (), 25, 18)))


def add_caches(region, _):
    return caches.add_caches(region, [(group, 8) for group in cache_groups(region, Ranges(region.body))])


def add_version(region, _, scouted=False):
    plain = simplified(region)
    return tidy(versions.add_version(plain, versions.testable_footprints(plain, scouted), pipelines_fallback=True))


def number_work_items(design):
    lower_work_items(design)
    on_process(lambda region, _: tidy(region))(design)


def move_words(design):
    (calls,) = design.processes[0].body
    calls.body = word_motion.with_words_aside(calls.body)


PASSES = {
    "arithmetic": on_process(expand),
    "balance": on_process(lambda region, _: tidy(balance.balance(region))),
    "constant_calls": on_process(lambda region, design: constant_calls.fold_constant_calls(region, design.functions)),
    "exclusive_operators": on_process(merge_exclusive),
    "multiply_add": on_process(lambda region, _: tidy(multiply_add.fuse_multiply_adds(region))),
    "narrow": on_process(lambda region, _: tidy(narrow.narrow(region, Ranges(region.body)))),
    "packed_products": on_process(pack_products),
    "slow_logic": on_process(lambda region, _: slow_logic.split_slow_logic(region, ECP5, 3.0)),
    "accumulate": on_nest(lambda nest, *_: accumulate.accumulate(nest)),
    "small_adders": on_process(lambda region, _: small_adders.use_small_adders(region)),
    "countdown": on_process(lambda region, _: tidy(countdown.count_down(region))),
    "fields": on_process(lambda region, _: tidy(fields.split_fields(region))),
    "detour": on_nest(lambda nest, *_: detour.take_detours(nest)),
    "stagger": on_nest(take_turns),
    "stages": on_nest(overlap_stages),
    "look_ahead": on_nest(
        lambda nest, *_: look_ahead.look_ahead(nest, *next(iter(look_ahead.late_tests(nest.loops()[0]).items())))
    ),
    "claims": on_nest(lambda nest, *_: claims.take_claims(nest, claims.claimed_word(nest), 2, 0)),
    "pause": on_nest(lambda nest, *_: pause.pause(nest, 2)),
    "fission": on_nest(lambda nest, dependences, _: fission.split_nest(nest, find_halves(nest, dependences))),
    "flatten": on_nest(lambda nest, *_: flatten.flatten(nest)),
    "fuse": on_nest(lambda nest, *_: fuse.fuse(nest)),
    "interleave": on_nest(lambda nest, *_: interleave.interleave(nest, 2)),
    "partial_sums": on_nest(
        lambda nest, *_: partial_sums.rotate_partial_sums(nest, partial_sums.reductions(nest, nest.loops()[0]), 2)
    ),
    "regroup": on_nest(lambda nest, dependences, _: regroup.regroup(nest, dependences)),
    "run_ahead": on_nest(fetch_ahead),
    "speculate": on_nest(lambda nest, *_: speculate.speculate(nest)),
    "unroll": on_process(lambda region, _: unroll.unroll(region, {})),
    "ndrange": number_work_items,
    "banks": on_process(lambda region, _: banks.split_into_banks(region, every_array(region, [0]))),
    "parities": on_process(lambda region, _: tidy(banks.split_by_parity(region, every_array(region, [0, 1])))),
    "columns": on_process(lambda region, _: tidy(columns.split_by_remainder(region, every_array(region, 3)))),
    "atomics": atomics.share_atomics,
    "caches": on_process(add_caches),
    "demands": on_process(lambda region, _: demands.note_demands(simplified(region))),
    "steady_loads": on_process(
        lambda region, _: tidy(steady_loads.watch_bounds(steady_loads.hoist_steady_loads(region)))
    ),
    "scout": on_process(partial(add_version, scouted=True)),
    "versions": on_process(add_version),
    "hoist_loads": on_process(lambda region, _: hoist_loads.hoist_loads(region)),
    "same_word": on_process(lambda region, _: tidy(same_word.merge_same_word(region))),
    "sink_stores": on_process(lambda region, _: tidy(sink_stores.sink_stores(region))),
    "write_ports": on_process(lambda region, _: write_ports.double_write_ports(region, every_array(region, None))),
    "delay_lines": on_process(lambda region, _: tidy(delay_lines.delay_lines_to_ram(region))),
    "forward": on_nest(partial(forward_all, iterations=1)),
    "forward_twice": on_nest(partial(forward_all, iterations=2)),
    "handover": handover.mark_handovers,
    "join_words": on_process(lambda region, _: tidy(join_words.join_words(region))),
    "late_checks": on_nest(check_late),
    "merge_accesses": on_process(lambda region, _: tidy(merge_accesses.merge_accesses(region, []))),
    "like_multipliers": lambda design: like_multipliers.make_alike(design.processes[0].body[-1]),
    "merge_arrays": on_process(lambda region, _: tidy(merge_arrays.merge_arrays(region))),
    "merge_stores": on_nest(
        lambda nest, *_: merge_stores.merge_stores(nest, merge_stores.exclusive_stores(nest.loops()[0]))
    ),
    "narrow_memories": on_process(lambda region, _: tidy(narrow_memories.narrow_memories(region))),
    "own_pipes": lambda design: own_pipes.deepen_own_pipes(design.processes[0], design),
    "promises": lambda design: promises.mark_private_arrays(Region(design.processes[0].body)),
    "registers": on_process(lambda region, _: registers.promote_to_registers(region, every_array(region, None))),
    "reset": on_process(lambda region, _: reset.restore_on_reset(region)),
    "rows": on_process(lambda region, _: rows.split_into_rows(region, every_array(region, [3]))),
    "wide_pipes": wide_pipes.widen_pipes,
    "word_motion": move_words,
    "words": on_process(lambda region, _: tidy(words.widen_words(region))),
}


def behaviour(design):
    machine, rng = Interpreter(design), random.Random(1)
    for port in design.ports:
        machine.port(port).write(0, rng.randbytes(512))
    machine.feed("in", [rng.getrandbits(design.pipes[0].width) for _ in range(60)])
    machine.run()
    return machine.drain("out"), [machine.port(port) for port in design.ports]


@pytest.mark.parametrize("name", PASSES)
def test_a_pass_gives_the_expected_ir(name):
    path = CASES / f"{name}.ir"
    before, _, expected = path.read_text().partition(MARK)
    design = parse_design(before)
    PASSES[name](design)
    verify(design)
    printed = "".join(print_design(design).splitlines(keepends=True)[2:])
    if os.environ.get("HEADRACE_REWRITE_CASES"):
        path.write_text(before + MARK + (expected := printed))
    assert printed == expected
    if name not in ("own_pipes", "ndrange"):  # which cannot run without their passes
        assert behaviour(design) == behaviour(parse_design(before)) != ([], [])


def test_every_pass_has_a_case():
    folder = Path(passes.__file__).parent
    modules = {path.stem for kind in ("logic", "loops", "memory") for path in (folder / kind).glob("[!_]*.py")}
    assert modules <= set(PASSES)
