"""The top level of a SYCL program, built for hardware and with waveforms and counters."""

import json
import sys
from pathlib import Path

import pytest
from support import ipp
from support.commands import HEADRACE, attempt
from support.verilog_tools import assert_lint_clean, run

NOTICE = "headrace: note: no board is driven; this run simulates the RTL\n"


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    folder, source = tmp_path_factory.mktemp("kernels"), Path(__file__).with_name("kernels.cpp")
    run(
        sys.executable,
        "-m",
        "headrace",
        "icpx",
        "-fintelfpga",
        "-O0",
        "-Xshardware",
        "-Xsghdl",
        "-Xsprofile",
        source,
        "-o",
        "k",
        cwd=folder,
    )
    return folder / "k"


@pytest.mark.parametrize("seed", [None, 1, 2, 3])
@pytest.mark.parametrize("part", ["register_pipes", "news_follows_stores", "contended_atomics"])
def test_results(program, part, seed):
    done = ipp.run(program, part, stall_seed=seed)
    assert (done.stdout, done.stderr) == ("PASSED\n", NOTICE)


def test_printf(program):
    assert ipp.run(program, "printing").stdout == "-27    27|1b  |b text 100%\n-231928233984     27 21\nPASSED\n"


def listed(records, *keys):
    return sorted(tuple(record[key] for key in keys) for record in records)


@pytest.mark.parametrize("seed", ["", "5"])
@pytest.mark.parametrize("part", ["register_pipes", "news_follows_stores", "contended_atomics"])
def test_the_counters_agree_with_the_simulator(program, tmp_path, part, seed):
    """In the second part, kernels are still running when the counters are read."""
    words = ["aocl", "profile", "-output-dir", "kept", program, part]
    done = attempt(tmp_path, *HEADRACE, *words, HEADRACE_STALL_SEED=seed)
    assert (done.returncode, done.stdout) == (0, "PASSED\n")
    (run,) = json.loads((tmp_path / "kept/profile.json").read_text())["designs"]

    def counters(*kinds):
        return [each for each in run["counters"] if each["kind"] in kinds]

    probes = [each for each in run["probes"] if each["kind"] != "progress"]
    keys = ("process", "kind", "line", "subject", "loop", "count")
    assert listed(counters(*(each["kind"] for each in probes)), *keys) == listed(probes, *keys)
    assert listed(counters("clock"), "count") == [(run["clock_cycles"],)]
    assert set(listed(run["pipes"], "name", "words")) <= set(listed(counters("words"), "subject", "count"))
    links = [link for port in run["ports"] for link in port["links"]]
    assert listed(counters("load_beats", "store_beats"), "line", "count") == listed(links, "line", "beats")
    busiest = max(counters("loop_iteration"), key=lambda each: each["count"])
    assert busiest["count"] >= 20
    assert f"{busiest['count']:,} iterations" in " ".join(done.stderr.split())


def test_aocl_profile_passes_on_the_hosts_flags_and_status(tmp_path):
    failed = attempt(tmp_path, *HEADRACE, "aocl", "profile", "-x", "k.aocx", "sh", "-c", "exit 3")
    assert (failed.returncode, failed.stderr) == (3, "")
    assert "'true' ran no simulation" in attempt(tmp_path, *HEADRACE, "aocl", "profile", "true").stderr


def test_the_waveform_has_the_ports(program):
    ipp.run(program, "printing")
    declarations, _, changes = (program.parent / "k.prj/verification/k_di.vcd").read_text().partition("$enddefinitions")
    assert "csr_ring_root_avs_writedata" in declarations
    assert changes.count("\n#") > 20


def test_lint_is_silent(program):
    assert_lint_clean([path for path in program.parent.glob("k.prj/*.v") if path.name != "k_di_inst.v"], "k_di")


def test_the_register_map_header_is_c(program):
    source = program.parent / "driver.c"
    source.write_text(
        '#include "register_map_offsets.h"\n'
        '#include "profile_counters.h"\n'
        "#define ROW(offset, kind, kernel, subject, line) {offset, kind kernel subject line},\n"
        "const struct { int offset; const char *text; } counters[] = {PROFILE_COUNTERS(ROW)};\n"
        '_Static_assert(sizeof counters > 20 * sizeof *counters, "");\n'
        '_Static_assert(PROFILE_PAUSE_REG > FILLER_REGISTER_MAP_OFFSET, "");\n'
        "#define AT(name) (MIXER_REGISTER_MAP_##name##_REG - MIXER_REGISTER_MAP_OFFSET)\n"
        '_Static_assert(AT(STATUS) == 0 && AT(START) == 8 && AT(FINISHCOUNTER) == 0x30, "");\n'
        '_Static_assert(AT(ACL_C_SUMSID_PIPE_CHANNEL_READY) > 0x80 && AT(ARG_ARG_BIAS) == 0x80, "");\n'
        '_Static_assert(KERNEL_REGISTER_MAP_RUNNING_MASK == 0x8000, "");\n'
        '_Static_assert(MIXER_REGISTER_MAP_OFFSET != FILLER_REGISTER_MAP_OFFSET, "");\n'
    )
    assert run("gcc", "-fsyntax-only", "-Wall", "-Ik.prj/include", source, cwd=program.parent) == ""
