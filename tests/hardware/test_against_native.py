"""The emitted Verilog against native execution, under random stalls."""

import json
import re
from pathlib import Path

import pytest
from support.commands import succeed

from benchmarks.suite import KERNELS
from fuzz import loops
from fuzz.loop_programs import generate
from fuzz.trial import Setting, Trial
from headrace.report import load_report


def run_under_stalls(folder, name):
    """What a program beside this file prints with no stalls, and with two seeds of them."""
    succeed(folder, "i++", "-march=CycloneV", Path(__file__).with_name(f"{name}.cpp"), "-o", name)
    stalls = ({}, {"HEADRACE_STALL_SEED": "1"}, {"HEADRACE_STALL_SEED": "2"})
    return [succeed(folder, f"./{name}", **each).stdout for each in stalls]


def test_a_write_that_may_fail_can_choose_the_next_word_of_a_ram_in_each_cycle(tmp_path):
    assert run_under_stalls(tmp_path, "polls") == ["256\n"] * 3


def test_agent_memories_keep_every_word_whatever_their_shape(tmp_path):
    assert run_under_stalls(tmp_path, "rams") == ["same\n" * 3] * 3
    choices = (tmp_path / "rams.prj" / "reports" / "choices.json").read_text()
    assert all(f'"{each}"' in choices for each in ("rows", "columns", "banks", "parities", "two_write_ports"))


def test_guards_keep_colliding_accesses_in_order(tmp_path):
    assert run_under_stalls(tmp_path, "guards") == ["PASSED\n"] * 3


def test_corners_of_ordering(tmp_path):
    run_under_stalls(tmp_path, "ordering")


def test_operators_and_read_ports_are_shared_where_ii_allows(tmp_path):
    run_under_stalls(tmp_path, "sharing")
    verilog = (tmp_path / "sharing.prj/components/sharing/sharing_sharing_process.v").read_text()
    assert len(re.findall(r"^  sharing_divide_\w+ u_", verilog, re.MULTILINE)) == 1
    assert verilog.count(" * ") == 1
    assert verilog.count("<= table_[") == 1


def test_loops_write_one_register_in_turn_and_a_sequence_folds_its_divider(tmp_path):
    assert run_under_stalls(tmp_path, "registers") == ["PASSED\n"] * 3
    verilog = (tmp_path / "registers.prj/components/registers/registers_registers_process.v").read_text()
    assert len(re.findall(r"^  reg \[31:0\] \w*words_2\w*;", verilog, re.MULTILINE)) == 1
    assert "_divide_" not in verilog


def test_stages_with_pipes_overlap_and_pipes_get_the_depth_that_their_schedules_need(tmp_path):
    assert run_under_stalls(tmp_path, "streams") == ["PASSED\n"] * 3
    assert '"polls": true' in (tmp_path / "streams.prj/reports/choices.json").read_text()
    cycles = {}
    for name in ("blocks", "diamond"):
        succeed(tmp_path, "./streams", name, HEADRACE_PROFILE="profile.json")
        cycles[name] = json.loads((tmp_path / "profile.json").read_text())["cycles"]
    assert cycles["blocks"] <= 2 * 32 * 21 + 40
    assert cycles["diamond"] <= 640 + 80


def test_calls_take_turns_on_one_copy_of_a_function(tmp_path):
    run_under_stalls(tmp_path, "functions")
    (kernel,) = load_report(tmp_path / "functions.prj")["designs"][0]["kernels"]
    assert "the 3 calls of 'scramble' take turns on one copy" in [loop["limit"]["summary"] for loop in kernel["loops"]]
    assert [loop["ii"] for loop in kernel["loops"] if loop["ii"]] == [1, 1]
    assert [memory["name"] for memory in kernel["memories"]] == ["words"]


def test_long_delays_lie_in_ram_and_keep_ii_1(tmp_path):
    run_under_stalls(tmp_path, "delays")
    (kernel,) = load_report(tmp_path / "delays.prj")["designs"][0]["kernels"]
    banks = {each["name"]: each["banks"] for each in kernel["memories"]}
    assert banks == {"rows": 2, "echo": 1, "line": 1, "plane": 2, "ring": 1}
    assert [loop["ii"] for loop in kernel["loops"] if loop["style"] == "pipelined"] == [1] * 5 + [2, 1]
    verilog = (tmp_path / "delays.prj/components/delays/delays_delays_process.v").read_text()
    assert re.search(r"reg \[31:0\] waiting_s\d+_to_s\d+ \[0:", verilog)


@pytest.mark.parametrize("march", ["x86-64", "CycloneV"])
def test_values_that_were_never_set_do_no_harm(march, tmp_path):
    succeed(tmp_path, "i++", f"-march={march}", "-w", Path(__file__).with_name("unset.cpp"), "-o", "unset")
    succeed(tmp_path, "./unset")


def test_a_long_wait_between_iterations_is_no_deadlock(tmp_path):
    (tmp_path / "slow.cpp").write_text("""
        #include <HLS/hls.h>
        component int slow(int x, int n) {
        #pragma ii 600
          for (int i = 0; i < n; i++) x = x * 3 + i;
          return x;
        }
        int main() { return slow(1, 3) != 32; }
    """)
    succeed(tmp_path, "i++", "-march=CycloneV", "slow.cpp", "-o", "slow")
    succeed(tmp_path, "./slow")


@pytest.mark.parametrize("first", [10])
def test_generated_loop_nests(first, tmp_path):
    loops.check([generate(seed) for seed in range(first, first + 4)], Trial(Setting(first), tmp_path))


@pytest.mark.parametrize(
    ("name", "ratio"),
    [
        ("edit_distance", 1.01),
        ("indirect_update", 1.05),
        ("dot_product_reassociated", 1.01),
        ("sparse_matrix_vector", 1.05),
    ],
)
def test_cycles_stay_near_the_ideal(name, ratio, tmp_path):
    kernel = KERNELS[name]
    kernel.build(tmp_path)
    assert kernel.ideal <= kernel.run(tmp_path) <= ratio * kernel.ideal
    assert kernel.run(tmp_path, "colliding", HEADRACE_STALL_SEED="3") > kernel.ideal
