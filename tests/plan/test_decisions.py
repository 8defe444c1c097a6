"""What the planner builds for each kind of loop, and the reason that it records."""

from functools import cache
from pathlib import Path

import pytest
from support.designs import import_components

from headrace.diagnostics import CompileError
from headrace.explore.search import explore
from headrace.ir.accesses import memory_accesses
from headrace.ir.nodes import Op, walk
from headrace.plan.model import LimitKind, Pipeline
from headrace.report.aliasing import describe_aliasing
from headrace.resources.clocking import Clocking
from headrace.targets.target import Target

TARGET = Target("CycloneV", "5CSEMA5F31C6", 165)


@pytest.fixture(scope="module")
def plan(tmp_path_factory):
    designs = import_components((Path(__file__).parent / "kernels.cpp").read_text(), tmp_path_factory.mktemp("plan"))
    return cache(lambda name: explore(designs[name], TARGET))


def pipeline(plan):
    (only,) = [loop for _, loop in plan.processes[0].loops() if isinstance(loop, Pipeline)]
    return only


@pytest.mark.parametrize(
    ("name", "method"),
    [
        ("may_alias", "guard"),
        ("restricted", "promise"),
        ("in_place", "prove"),
        ("histogram", "forward"),
        ("four_back", "forward"),
        ("running_total", "forward"),
        ("slow_update", "guard"),
    ],
)
def test_possible_dependences_keep_ii_1(plan, name, method):
    loop = pipeline(plan(name))
    assert (loop.ii, [each["method"] for each in describe_aliasing(loop)]) == (1, [method])
    assert bool(loop.hazards) == (method == "guard" or name in ("four_back", "running_total"))  # for loads that go out


@pytest.mark.parametrize(
    ("name", "rewrite"),
    [
        ("relaxed_sum", "partial results"),
        ("row_sums", "take turns"),
        ("search", "before the exit test"),
        ("unrolled", "unrolled 8 times"),
        ("side_by_side", "side by side"),
    ],
)
def test_rewrites_reach_ii_1(plan, name, rewrite):
    loop = pipeline(plan(name))
    assert loop.ii == 1
    assert any(rewrite in line for line in loop.loop.hints.history)


@pytest.mark.parametrize("name", ["line_buffer", "neighbours", "either_store"])
def test_stores_fit_their_ports(plan, name):
    assert pipeline(plan(name)).ii == 1


def test_bounds_from_memory_are_fetched_ahead(plan):
    nest = pipeline(plan("ragged"))
    assert (nest.ii, len(nest.loop.hints.merged), len(plan("ragged").processes)) == (1, 1, 2)


@pytest.mark.parametrize("name", ["scatter", "filter"])
def test_loads_pass_stores_whose_addresses_come_late(plan, name):
    _, outer, inner = (loop for _, loop in plan(name).processes[0].loops())
    assert (outer.loop.hints.restarts, inner.ii) == (True, 1)
    assert "redo" in next(describe_aliasing(inner))["summary"]


@pytest.mark.parametrize("name", ["automaton", "ragged_on_chip"])
def test_a_recurrence_through_a_ram_takes_one_cycle(plan, name):
    _, loop = plan(name).processes[0].loops()[-1]
    assert (loop.ii, bool(loop.schedule.bypassed)) == (1, True)


def test_a_nest_is_not_merged_for_a_few_cycles_at_half_the_clock(plan):
    _, outer = plan("ragged_unasked").processes[0].loops()[-2]
    assert (plan("ragged_unasked").clock_mhz, "too few cycles" in outer.why) == (TARGET.clock_mhz, True)


def test_a_merge_does_not_wait_for_the_port_at_each_step(plan):
    assert pipeline(plan("merge")).ii <= 4


def test_a_sequence_has_its_loads_fetched_ahead(plan):
    kernel, helper = (
        [node.op for _, loop in each.loops() for node in loop.nodes] for each in plan("slow_searches").processes
    )
    assert (kernel.count(Op.LOAD), helper.count(Op.LOAD)) == (0, 1)


def test_calls_of_one_short_loop_overlap(plan):
    calls = pipeline(plan("short_call"))
    assert (calls.loop.hints.calls, len(calls.loop.hints.merged), calls.ii) == (True, 1, 1)


def test_unrolled_loads_become_one(plan):
    assert [node.width for node in pipeline(plan("unrolled")).nodes if node.op is Op.LOAD] == [256]


@pytest.mark.parametrize(
    ("name", "kind", "words"),
    [
        ("strict_sum", LimitKind.RECURRENCE, "'total'"),
        ("twenty_back_uncached", LimitKind.MEMORY_DEPENDENCE, "20 iterations earlier"),
        ("two_words", LimitKind.PIPE, "'in'"),
        ("scattered", LimitKind.PORT, "3 stores share 2 ports of 'table'"),
        ("spaced", LimitKind.REQUEST, "asks"),
    ],
)
def test_a_higher_ii_has_its_cause(plan, name, kind, words):
    loop = pipeline(plan(name))
    assert loop.ii > 1
    assert loop.limit.kind is kind
    assert words in loop.limit.summary


def test_a_store_waits_for_the_last_fence_of_the_iteration_before(plan):
    loop = pipeline(plan("hands_over"))
    store, last_fence = (next(n for n in reversed(loop.nodes) if n.op is op) for op in (Op.STORE, Op.FENCE))
    assert loop.schedule.start[store] + loop.ii > loop.schedule.start[last_fence]


def test_volatile_registers_keep_every_access_in_order(plan):
    _, loop = plan("device_registers").processes[0].loops()[-1]
    accesses = [node for node in loop.nodes if node.op in (Op.LOAD, Op.STORE)]
    assert "volatile" in loop.why
    assert [loop.schedule.start[node] for node in accesses] == [0, 1, 2]


def test_volatile_registers_keep_a_nest_apart(plan):
    _, outer, _ = (loop for _, loop in plan("nested_registers").processes[0].loops())
    assert "volatile" in outer.why


def test_a_loop_that_polls_an_agent_memory_stays(plan):
    assert any(node.op is Op.LOAD for _, loop in plan("poll").processes[0].loops() for node in loop.nodes)


def test_ivdep_does_not_cover_the_code_around_a_merged_loop(plan):
    nest = pipeline(plan("promised_nest"))
    assert (len(nest.loop.hints.merged), nest.loop.asked.ivdep) == (1, ())


def test_the_first_word_on_a_pipe_waits_for_the_last_of_the_iteration_before(plan):
    loop = pipeline(plan("around_a_load"))
    first, last = (node for node in loop.nodes if node.op is Op.READ)
    assert (last, first, 1) in [(each.earlier, each.later, each.distance) for each in loop.hazards]


def test_many_words_on_one_pipe_need_few_interlocks(plan):
    _, loop = plan("many_words").processes[0].loops()[-1]
    assert loop.schedule.length == 400
    assert len(getattr(loop, "hazards", ())) <= 2


def test_an_ii_out_of_reach_is_an_error_that_shows_the_path(plan):
    with pytest.raises(CompileError, match=r"(?s)asks for II 1.*'total'.*note: float add.*-ffp-reassociate"):
        plan("impossible")


@pytest.mark.parametrize("name", ["weighted_rows", "volatile_pairs"])
def test_neighbours_share_a_unit(plan, name):
    loop = pipeline(plan(name))
    assert (loop.ii, sum(node.op is Op.LOAD for node in loop.lsus)) == (1, 1)


def test_a_loop_that_waits_for_its_own_loads_gets_no_banks(plan):
    assert [memory.name for memory in memory_accesses(plan("feistel").processes[0].process.body)] == ["box"]


@pytest.mark.parametrize(("name", "is_independent"), [("scaled_tiles", True), ("shifted_tiles", False)])
def test_banks_hide_no_proof_that_iterations_are_independent(plan, name, is_independent):
    _, loop = plan(name).processes[0].loops()[2]
    assert len(memory_accesses(loop.loop.body)) == 8
    assert (getattr(loop, "ii", None) == 1 and not loop.hazards) == is_independent


@pytest.mark.parametrize(("name", "banks"), [("any_copies", 1), ("no_copies", 4)])
def test_a_few_loads_get_copies_where_banks_would_widen_many_others(plan, name, banks):
    _, loop = plan(name).processes[0].loops()[2]
    assert (loop.ii, len(memory_accesses(loop.loop.body))) == (1, banks)


def test_a_condition_leaves_time_to_skip_a_long_run_of_states(plan):
    (_, calls), clocking = plan("many_steps").processes[0].loops()[-1], Clocking.of(TARGET)
    conditions = {node for state in calls.elements for term in state.needs for node, _ in term}
    latest = max(calls.schedule.arrival[node] for node in conditions)
    assert len(calls.elements) > 64
    assert latest + 4 * clocking.delays.lut <= calls.schedule.longest_path + 1e-6


def test_a_pointer_into_the_chip_is_short(plan):
    nodes = walk(plan("walking_pointer").processes[0].process.body)
    assert max(node.width for node in nodes if node.op in (Op.CARRIED, Op.ADD, Op.SELECT)) <= 32


def test_a_guarded_address_leaves_time_for_the_stall(plan):
    _, loop = plan("late_address").processes[0].loops()[-1]
    (load,) = {hazard.later for hazard in loop.hazards if hazard.compared}
    assert (loop.ii, loop.schedule.ready[load.args[0]] < loop.schedule.start[load]) == (1, True)


def test_a_recurrence_through_a_struct_has_its_name(plan):
    assert pipeline(plan("spin")).limit.summary.startswith("'turned' takes")


def test_a_bound_that_passes_fpga_reg_still_gives_columns(plan):
    built = plan("bound_behind_register")
    assert pipeline(built).ii == 1
    assert list(built.choices.processes["bound_behind_register"].columns.values()) == [12]


@pytest.mark.parametrize(("name", "is_cached"), [("mark", False), ("count_edges", True)])
def test_pointers_share_a_cache_on_a_near_port_only_for_frequent_scatters(plan, name, is_cached):
    assert bool(plan(name).choices.processes[name].caches) == is_cached
