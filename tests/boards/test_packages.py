"""Boards of Intel's kind: `kernel_system`, the package's flow, and hosts that go through an MMD library."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

import pytest
from support.commands import HEADRACE, attempt, succeed
from support.opencl import aoc, environment
from support.verilog_tools import assert_lint_clean

HERE = Path(__file__).parent
PACKAGE = HERE / "packages"
COPY = """__kernel void copy(char unused, __global const ulong16 *restrict in, __global ulong16 *restrict out, int n) {
  for (int i = 0; i < n; i += 2) out[i] = in[i], out[i + 1] = in[i + 1];
}
"""
COPIER = """import sys, numpy as np
from support.opencl import Host
host = Host()
words = np.random.default_rng(1).integers(0, 1 << 32, 1 << 19, np.uint32)
source, target = host.buffer(words), host.buffer(np.zeros_like(words))
host.load(sys.argv[1]).copy(host.queue, (1,), None, np.int8(0), source, target, np.int32(words.nbytes // 128))
assert (host.read(target) == words).all()
"""


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sycl")
    flags = "-Xshardware", f"-Xstarget={PACKAGE}:four_banks", "-Xsno-bitstream"
    succeed(folder, "icpx", "-fintelfpga", *flags, HERE / "kernels.cpp", "-o", "host")
    return folder / "host"


@pytest.mark.parametrize("seed", ["", "1"])
def test_a_sycl_host_runs_through_the_mmd(program, seed):
    done = succeed(program.parent, program, "works", HEADRACE_BOARD="simulated", HEADRACE_STALL_SEED=seed)
    assert (done.stdout, done.stderr) == ("done\n", "")


def test_a_reset_restores_a_global_in_ram_for_the_next_host(program):
    assert "restores 'seen' after a reset" in (program.parent / "host.prj/reports/report.json").read_text()


def test_a_missing_board_is_an_exception_or_else_ends_the_program(program):
    caught = succeed(program.parent, program, "catches", HEADRACE_BOARD="acl0").stdout
    assert "caught: no four_banks board was found" in caught and "libtest_mmd.so" in caught
    ignored = attempt(program.parent, program, "ignores", HEADRACE_BOARD="acl0")
    assert ignored.returncode == 1 and "done" not in ignored.stdout and "HEADRACE_BOARD=simulated" in ignored.stderr


def test_diagnose_tests_the_memory_through_the_mmd(program):
    said = succeed(program.parent, *HEADRACE, "aocl", "diagnose", program, HEADRACE_BOARD="simulated").stdout
    assert all(each in said for each in ("Board: four_banks", "Finder", "16384 MiB", "DIAGNOSTIC_PASSED"))


def test_kernel_system_has_the_ports_of_the_board(program):
    files = list((program.parent / "host.prj/board/rtl").iterdir())
    assert_lint_clean(files, "kernel_system")
    text = (program.parent / "host.prj/board/rtl/kernel_system.v").read_text()
    ports = {
        name: int(top or 0) + 1
        for top, name in re.findall(r"^  (?:in|out)put +wire (?:\[(\d+):0\] )?(\w+)", text, re.M)
    }
    bank = {"read": 1, "write": 1, "address": 32, "burstcount": 5, "writedata": 512, "byteenable": 64, "readdata": 512}
    bank |= {"readdatavalid": 1, "waitrequest": 1}
    window = bank | {"address": 30, "burstcount": 1, "writedata": 64, "byteenable": 8, "readdata": 64, "debugaccess": 1}
    assert ports == {
        **dict.fromkeys(["clock_reset_clk", "clock_reset2x_clk", "clock_reset_reset_reset_n", "kernel_irq_irq"], 1),
        **{f"kernel_ddr{n}_{role}": bits for n in range(4) for role, bits in (bank | {"writeack": 1}).items()},
        **{f"kernel_cra_{role}": bits for role, bits in window.items()},
        **{"udp_out_data": 64, "udp_out_valid": 1, "udp_out_ready": 1},
    }


@pytest.fixture
def quartus(tmp_path):
    """Programs of Quartus's names that say how they were called. The last makes a bitstream of that."""
    (tmp_path / "bin").mkdir()
    for name in ("qsys-script", "qsys-generate", "quartus_sh"):
        (tmp_path / "bin" / name).write_text(f'#!/bin/sh\necho {name} "$@" >> calls\ncp calls fpga.bin\n')
        (tmp_path / "bin" / name).chmod(0o755)
    return {"PATH": f"{tmp_path / 'bin'}:{os.environ['PATH']}"}


def test_a_copy_uses_all_four_banks_through_the_packages_own_library(tmp_path, quartus):
    package = shutil.copytree(PACKAGE, tmp_path / "my package")
    (package / "hardware/four_banks/top.qsf").write_text("")
    (tmp_path / "copy.cl").write_text(COPY)
    succeed(tmp_path, *HEADRACE, "aoc", f"-board-package={package}", "-board=four_banks", "copy.cl", **quartus)
    assert (tmp_path / "copy.quartus/calls").read_text() == "quartus_sh -t flow.tcl\n"
    assert "QIP_FILE kernel_system.qip" in (tmp_path / "copy.quartus/top.qsf").read_text()

    (package / "linux64/lib").mkdir(parents=True)
    library = succeed(tmp_path, *HEADRACE, "aocl", "simulate", "copy.aocx").stdout.strip()
    shutil.copyfile(library, package / "linux64/lib/libtest_mmd.so")
    assert "Program succeed" in succeed(tmp_path, *HEADRACE, "aocl", "program", "acl0", "copy.aocx").stdout
    succeed(tmp_path, sys.executable, "-c", COPIER, "copy.aocx", **environment(), HEADRACE_PROFILE="profile.json")
    beats = 2 * (2 << 20) // 64
    assert beats / 4 / json.loads((tmp_path / "profile.json").read_text())["cycles"] > 0.85
    succeed(tmp_path, sys.executable, "-c", COPIER, "copy.aocx", **environment(), HEADRACE_STALL_SEED="1")

    text = succeed(
        tmp_path, *HEADRACE, "aocl", "binedit", "copy/board/copy_di.aocx", "print", ".acl.autodiscovery"
    ).stdout
    banks = " ".join(f"{n << 32} {n + 1 << 32}" for n in range(4))
    arguments = "4 6 0 0 1 1024 0 0 6 2 1 8 1024 0 0 6 2 1 8 1024 0 0 6 0 0 4 1024 0 0"
    kernel = f"copy 0 256 0 0 0 0 0 1 0 {arguments} 0 2 0 2 0 0 0 1 1 0 0"
    assert re.fullmatch(rf"23 25 \w{{40}} four_banks 0 1 14 DDR 2 4 24 1 2 {banks} 0 5 0 0 7 1 1 50 {kernel}", text)


def test_an_older_package_gets_kernel_system_as_a_component(tmp_path, quartus):
    (tmp_path / "k.cl").write_text("__kernel void k(__global int *a) { *a = 1; }")
    succeed(tmp_path, *HEADRACE, "aoc", f"-board-package={PACKAGE}", "k.cl", **quartus)
    calls = ["qsys-script --script=system.tcl --system-file=system.qsys", "qsys-generate system.qsys"]
    assert (tmp_path / "k.quartus/calls").read_text().splitlines() == [*calls, "quartus_sh --flow compile top"]
    script = (tmp_path / "k.quartus/system.tcl").read_text()
    assert "add_connection kernel_system.kernel_mem0 board.kernel_mem0" in script
    assert "add_connection board.kernel_cra kernel_system.kernel_cra" in script
    assert (
        "add_interface_port kernel_mem0 kernel_mem0_readdata readdata input 256"
        in (tmp_path / "k.quartus/kernel_system_hw.tcl").read_text()
    )

    (tmp_path / "bin/quartus_sh").write_text("#!/bin/sh\nexit 3\n")
    failed = attempt(tmp_path, *HEADRACE, "aoc", f"-board-package={PACKAGE}", "k.cl", **quartus)
    assert failed.returncode == 1 and "`quartus_sh --flow compile top` failed" in failed.stderr


def test_an_io_channel_must_match_the_boards(tmp_path):
    source = 'channel int out __attribute__((io("network_out")));\n__kernel void k() { write_channel_intel(out, 1); }'
    (tmp_path / "k.cl").write_text(
        f"#pragma OPENCL EXTENSION cl_intel_channels : enable\n{source.replace('int out', 'long out')}"
    )
    aoc(tmp_path, f"-board-package={PACKAGE}", "-board=four_banks", "-no-bitstream", "k.cl")
    assert re.search(
        r"assign udp_out_valid = u_design_network_out_valid", (tmp_path / "k/board/rtl/kernel_system.v").read_text()
    )
