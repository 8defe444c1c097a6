"""What a board's name and its files mean for a build."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from headrace.boards import bitstream
from headrace.cli import aoc, icpx
from headrace.diagnostics import CompileError
from headrace.driver import boards
from headrace.targets.parts import available, capacity

PACKAGE = Path(__file__).with_name("packages")
FOUR_BANKS = f"-board-package={PACKAGE}", "-board=four_banks", "k.cl"


@pytest.mark.parametrize("name", ["ulx3s_45f", "ULX3S-45F"])
def test_both_drivers_plan_for_an_open_boards_part_clock_and_room(name):
    target = aoc.read_options([f"-board={name}", "k.cl"]).target
    assert target == icpx.read_options(["-Xshardware", f"-Xstarget={name}", "k.cpp"]).target
    assert (target.part, target.clock_mhz, target.clock_requested) == ("LFE5U-45F-6BG381C", 50, True)
    assert available(target).luts < capacity(target).luts


@pytest.mark.parametrize(
    ("demand_bits", "shape"),
    [(32, (512, 16)), (512, (512, 16)), (513, (1024, 8)), (1536, (2048, 4)), (9999, (2048, 4))],
)
def test_a_port_is_as_wide_as_the_banks_that_it_can_use(demand_bits, shape):
    assert aoc.read_options(FOUR_BANKS).dialect.board.memories[0].port_shape(demand_bits) == shape


def test_a_burst_stays_within_a_page_and_odd_banks_are_not_spread():
    memory = aoc.read_options(FOUR_BANKS).dialect.board.memories[0]
    assert replace(memory, page_bytes=128).port_shape(2048) == (1024, 1)
    assert not replace(memory, banks=memory.banks[:3]).is_regular and not replace(memory, page_bytes=96).is_regular


def test_no_interleaving_is_honoured_or_gets_a_remark():
    options = aoc.read_options([*FOUR_BANKS, "-no-interleaving=default"])
    assert (options.dialect.board.memories[0].interleaved_bytes, options.remarks) == (0, [])
    (remark,) = aoc.read_options([*FOUR_BANKS, "-no-interleaving=HBM"]).remarks
    assert "no memory 'HBM'" in remark.message


def test_streams_that_fill_a_narrow_port_get_no_cache(tmp_path):
    loop = "for (int i = 0; i < n; i++) z[i] = x[i] + y[i];"
    (tmp_path / "k.cl").write_text(
        f"__kernel void k(__global int *x, __global int *y, __global int *z, int n) {{{loop}}}"
    )
    aoc.main(["-board=ulx3s", "-rtl", str(tmp_path / "k.cl"), "-o", str(tmp_path / "k.aocr")])
    assert "x+y+z" not in (tmp_path / "k/reports/choices.json").read_text()


def test_a_malformed_address_is_located(tmp_path):
    spec = shutil.copytree(PACKAGE, tmp_path / "package") / "hardware/one_bank/board_spec.xml"
    spec.write_text(spec.read_text().replace('size="0x40000000"', 'size="1G"'))
    with pytest.raises(CompileError, match=r"board_spec.xml:10:5: error: size of <interface> must be a whole number"):
        aoc.read_options([f"-board-package={tmp_path / 'package'}", "k.cl"])


def test_without_the_extra_an_open_board_is_simulated_as_before(monkeypatch):
    monkeypatch.setattr(bitstream, "_PACKAGES", ("litex", "a-package-that-is-not-installed"))
    options = aoc.read_options(["-board=ulx3s", "k.cl"])
    assert "pip install 'headrace[board]'" in str(boards._obstacle(options.dialect.board, options))
