"""What we say of a device is true of the part that the user named."""

from dataclasses import replace

import pytest
from support.designs import import_components

from headrace.cli import aoc
from headrace.driver.hardware import synthesise
from headrace.explore.operators import Operators
from headrace.explore.search import explore
from headrace.frontend.operator_library import Variant, load_operators
from headrace.frontend.operators import Flush
from headrace.ir.builder import Builder
from headrace.ir.copying import copy_design
from headrace.ir.design import Operator
from headrace.ir.nodes import Op
from headrace.passes.memory.caches import request_caches
from headrace.report.fit import part_warnings
from headrace.resources.clock import estimate_clock
from headrace.resources.clocking import Clocking
from headrace.targets.area import Area
from headrace.targets.boards import board_names
from headrace.targets.caches import CacheSizes
from headrace.targets.devices import find_target
from headrace.targets.parts import BOARD_PARTS, FAMILIES, available, capacity, delays_of, speed_grade
from headrace.toolchain.cache import cached
from headrace.toolchain.quartus import project_files

SOURCE = """\
#include <HLS/hls.h>
component int huge(int at, int x) {
  static int small[4096];
  static int table[1 << 18];
  return (table[at & 0x3ffff] += x) + small[at & 4095]++;
}
component unsigned chain(unsigned a, unsigned b, int n) {
#pragma ii 1
  for (int i = 0; i < n; i++) {
    a = (a + b) << (a & 31);
    a += a >> (a & 31);
  }
  return a;
}
component void sparse(const int *at, int *words, int n) {
  for (int i = 0; i < n; i++)
    if (at[i] & 1) words[at[i] >> 1] += i;
}
int main() { return huge(1, 2) + chain(1, 2, 3) + (sparse(nullptr, nullptr, 0), 0); }
"""


@pytest.fixture(scope="module")
def designs(tmp_path_factory):
    return import_components(SOURCE, tmp_path_factory.mktemp("parts"))


def warnings(design, target):
    return [each for each in synthesise(explore(design, target)).remarks if each.severity == "warning"]


@pytest.mark.parametrize(
    ("name", "part", "grade", "size"),
    [
        ("DE10-Nano", "5CSEBA6U23I7", "-7", Area(83_820, 167_640, 112, 553)),
        ("de1soc_sharedonly", "5CSEMA5F31C6", "-6", Area(64_140, 128_280, 87, 397)),
        ("DE0-Nano", "EP4CE22F17C6", "-6", Area(22_320, 22_320, 66, 66)),
        ("DE0-Nano-SoC", "5CSEMA4U23C6", "-6", Area(31_760, 63_520, 84, 270)),
        ("/opt/asp:ofs_d5005_usm", "1SX280HN2F43E2VG", "-2", Area(1_866_240, 3_732_480, 5_760, 11_721)),
        ("XC7Z020-1CLG484C", "xc7z020-1clg484c", "-1", Area(53_200, 106_400, 220, 280)),
        ("LFE5UM5G-25F-8BG381", "LFE5UM5G-25F-8BG381", "-8", Area(24_288, 24_288, 28, 56)),
    ],
)
def test_names_give_real_parts(name, part, grade, size):
    target = find_target(name)
    assert (target.part, speed_grade(target), capacity(target)) == (part, grade, size)


def test_every_name_that_we_offer_is_known_whole():
    names = [*FAMILIES, *BOARD_PARTS, *board_names(None)]
    assert [name for name in names if any(part_warnings(find_target(name)))] == []


@pytest.mark.parametrize(
    ("name", "words"),
    [("my_a10_card", "built for 10AX115U1F45I1SG"), ("10AX999U1F45I1SG", "size of"), ("5CSEMA5F31", "slowest")],
)
def test_what_is_guessed_is_said(name, words):
    (warning,) = part_warnings(find_target(name))
    assert words in warning.message


def test_a_slower_grade_is_slower():
    parts = ["5CSEMA5F31C6", "5CSEMA5F31C7", "5CSEMA5F31C8"]
    fast, middle, slow = (delays_of(find_target(part)).lut for part in parts)
    assert fast < middle < slow == delays_of(find_target("5CSEMA5F31")).lut


def test_a_design_too_large_names_the_resource_and_the_lines(designs):
    assert warnings(designs["huge"], find_target("CycloneV")) == []
    (warning,) = warnings(designs["huge"], find_target("DE10-Nano"))
    assert warning.message == "'huge' will not fit: it needs about 910 M10K blocks, and 5CSEBA6U23I7 has 553"
    assert [(note.location.line, note.message) for note in warning.notes] == [
        (4, "896 M10K blocks are here"),
        (3, "14 M10K blocks are here"),
    ]
    (warning,) = warnings(designs["huge"], replace(find_target("CycloneV"), reserved=Area(block_rams=320)))
    assert warning.message.endswith("on this board leaves 900")


def test_a_boards_own_logic_counts(tmp_path):
    (tmp_path / "hardware/card").mkdir(parents=True)
    (tmp_path / "board_env.xml").write_text('<board_env><hardware dir="hardware" default="card"/></board_env>')
    (tmp_path / "hardware/card/board_spec.xml").write_text(
        '<board><device device_model="5csema5f31c6_dm.xml"><used_resources><alms num="70"/><rams num="97"/>'
        '</used_resources></device><global_mem><interface width="256"/></global_mem></board>'
    )
    target = aoc.read_options([f"-board-package={tmp_path}", "k.cl"]).target
    assert available(target) == Area(64_000, 128_280, 87, 300)


def test_a_missed_clock_names_the_lines_on_its_path(designs):
    (warning,) = warnings(designs["chain"], find_target("CycloneV", "100MHz"))
    assert "not the 100 MHz asked for" in warning.message and "ii" in warning.advice
    assert {note.location.line for note in warning.notes} == {10, 11}


def test_a_guard_that_comes_from_a_register_costs_no_time(designs):
    target = find_target("CycloneV", "100MHz")
    assert explore(designs["sparse"], target).estimated_mhz >= 100
    uncached = copy_design(designs["sparse"])
    request_caches(uncached, CacheSizes(are_allowed=False))  # A cache would leave no access to guard.
    plan = explore(uncached, target)
    assert any(
        hazard.compared and hazard.later.guard
        for _, each in plan.processes[0].loops()
        for hazard in getattr(each, "hazards", ())
    )
    assert plan.estimated_mhz >= 100


@pytest.mark.parametrize(
    ("part", "has_eram"), [("10M50DAF484C7G", True), ("10M08SCE144C8G", False), ("Arria10", False)]
)
def test_a_max_10_may_initialise_its_rams(part, has_eram):
    files = project_files({"top": ["top.v"]}, find_target(part), 1)
    assert ("WITH ERAM" in files["quartus_compile.qsf"]) == has_eram
    assert "set_input_delay" in files["quartus_compile.sdc"] and "set_output_delay" in files["quartus_compile.sdc"]


@pytest.mark.parametrize("part", ["5AGXFB3H4F35C5", "5CSEMA5F31C6", "CycloneV", "10M50DAF484C6GES", "EP4CE22F17C6"])
@pytest.mark.parametrize(
    ("name", "cycles", "megahertz"),
    [("fadd_f32", 9, 233), ("fadd_f64", 12, 252), ("fdiv_f32", 18, 249), ("fdiv_f64", 35, 185), ("exp_f32", 14, 218)],
)
def test_no_operator_beats_intels_own_on_arria_v(part, name, cycles, megahertz):
    """The figures are from section 16.5 of Intel's document 683750, whose operators flush subnormals."""
    clocking = Clocking.of(find_target(part, f"{megahertz}MHz"))
    functions, builder = load_operators([name], Variant(Flush.ALL), cached), Builder()
    operands = tuple(builder.param(at, each.width, "x") for at, each in enumerate(functions[name].params))
    builder.pure(Op.CALL, functions[name].result.width, operands, Operator(name))
    plan = Operators(functions, clocking, []).timing_for(builder.body).operators[name]
    assert plan.latency / estimate_clock([plan.pipeline], clocking) >= cycles / megahertz
