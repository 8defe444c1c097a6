"""Caches, tests of pointers and shared atomics: results under stalls, cycles, and what the report says."""

import json
from pathlib import Path

import pytest
from support.commands import succeed
from support.opencl import aoc, run_host
from support.verilog_tools import assert_lint_clean

from fuzz import kernels, memory
from fuzz.trial import Setting, Trial
from headrace.report import load_report

HERE = Path(__file__).parent


def paths(kernel):
    return {each["name"]: each for each in kernel["arrays"]}


def test_plain_pointers_on_the_default_port(tmp_path):
    succeed(tmp_path, "i++", "-march=Arria10", "--clock=100MHz", HERE / "memory.cpp", "-o", "memory")
    assert succeed(tmp_path, "./memory", HEADRACE_STALL_SEED="1").stdout == "same\n" * 9
    assert succeed(tmp_path, "./memory").stdout == "same\n" * 9
    built = {each["name"]: each["kernels"][0] for each in load_report(tmp_path / "memory.prj")["designs"]}
    assert paths(built["smooth"])["in"]["measured"]["misses"] <= 36 * 36 // 2 + 1
    assert paths(built["smooth"])["out"]["cache_bytes"] == 0
    assert paths(built["tally"])["out"]["measured"]["misses"] <= 33
    assert built["tally"]["measured"]["latency"]["max"] < 1.15 * 36 * 36
    assert [loop["ii"] for loop in built["pairs"]["loops"]] == [1, 1, 1]
    folder = tmp_path / "memory.prj/components/tally"
    assert_lint_clean(sorted(set(folder.glob("tally*.v")) - {folder / "tally_inst.v"}), "tally")


def test_kernels_on_global_memory(tmp_path, monkeypatch):
    monkeypatch.setenv("HEADRACE_SHORT_RUN", "1")
    aoc(tmp_path, "-march=emulator", HERE / "memory.cl", "-o", "native.aocx")
    aoc(tmp_path, "-march=simulator", HERE / "memory.cl", "-o", "memory.aocx")
    expected = run_host(tmp_path, HERE / "memory.py", "native.aocx").stdout
    assert run_host(tmp_path, HERE / "memory.py", "memory.aocx", HEADRACE_STALL_SEED="1").stdout == expected
    assert run_host(tmp_path, HERE / "memory.py", "memory.aocx").stdout == expected
    built = {each["name"]: each for each in load_report(tmp_path / "memory")["designs"][0]["kernels"]}
    latency = {name: each["measured"]["latency"] for name, each in built.items() if each["measured"]}
    assert latency["scatter"]["min"] < 400 + 300
    assert latency["scatter"]["max"] < 10 * 2000
    assert paths(built["scatter"])["a"]["measured"]["words_read"] == (400 + 2000) // 16  # Its line has a cache too.
    assert latency["look_up"]["max"] < 2000 + 350
    assert max(latency[name]["max"] for name in ("count", "count_too")) < 2 * (1024 + 350)
    assert paths(built["product"])["c"]["measured"]["hits"] > 2 * 12**3 - 20


@pytest.mark.parametrize(
    ("flags", "sizes"),
    [
        ((), {"weights": 16384, "table": 2048, "asked": 1024}),
        (("-const-cache-bytes=4096",), {"weights": 4096, "table": 2048, "asked": 1024}),
        (("-const-cache-bytes=0", "-opt-arg", "-nocaching"), {"asked": 1024}),
    ],
)
def test_requests_give_the_sizes(tmp_path, flags, sizes):
    (tmp_path / "k.cl").write_text("""
        __kernel void k(__constant int *weights, __global const int *restrict table, __global const int *restrict asked,
                        __constant int *in, __global int *restrict out, int n) {
          for (int i = 0; i < n; i++)
            out[i] = weights[in[i]] + table[in[i] & 255] + table[in[i] >> 8 & 255] +
                     __burst_coalesced_cached_load(&asked[i], 1024);
        }
    """)
    assert "not honoured" not in aoc(tmp_path, "-rtl", *flags, "k.cl").stderr
    (kernel,) = json.loads((tmp_path / "k/reports/report.json").read_text())["designs"][0]["kernels"]
    assert {name: each["cache_bytes"] for name, each in paths(kernel).items() if each["cache_bytes"]} == sizes


@pytest.mark.parametrize("seed", [2, 3])
def test_generated_loops_with_tiny_caches(seed, tmp_path):
    drawn = [memory.draw(10 * seed + at) for at in range(2)]
    trial = Trial(Setting(seed, random_choices=True), tmp_path)
    kernels.check(drawn, trial)
    assert any(each.caches for plan in trial.plans for each in plan.choices.processes.values())


def test_a_tile_that_is_read_once_has_no_cache(tmp_path):
    (tmp_path / "k.cl").write_text("""
        __attribute__((reqd_work_group_size(16, 16, 1)))
        __kernel void k(__global const int *restrict in, __global int *restrict out, int width) {
          int at = get_global_id(1) * width + get_global_id(0);
          out[at] = in[at] + 1;
        }
    """)
    aoc(tmp_path, "-rtl", "k.cl")
    (kernel,) = load_report(tmp_path / "k")["designs"][0]["kernels"]
    assert [each["cache_bytes"] for each in paths(kernel).values()] == [0, 0]


@pytest.mark.parametrize(("latency", "is_cached"), [(1, False), (100, True)])
def test_loops_that_run_in_turn_need_a_cache_only_on_a_far_port(tmp_path, latency, is_cached):
    (tmp_path / "k.cpp").write_text(f"""
        #include <HLS/hls.h>
        component void k(ihc::mm_host<int, ihc::dwidth<64>, ihc::latency<{latency}>> &a, int n, int rounds) {{
          for (int r = 0; r < rounds; r++) {{
            int held[64];
            for (int i = 0; i < n; i++) held[i] = a[r + i];
            for (int i = 0; i < n; i++) a[r + i] = held[n - 1 - i];
          }}
        }}
    """)
    succeed(tmp_path, "i++", "-march=CycloneV", "--simulator", "none", "k.cpp", "-o", "k")
    (kernel,) = load_report(tmp_path / "k.prj")["designs"][0]["kernels"]
    assert any(each["cache_bytes"] for each in paths(kernel).values()) == is_cached


def test_a_shared_cache_holds_neighbouring_arrays_wherever_they_lie(tmp_path):
    (tmp_path / "k.cpp").write_text("""
        #include <HLS/hls.h>
        component void k(const int *keys, int *counts, int rounds) {
          for (int round = 0; round < rounds; round++)
            for (int i = 0; i < 900; i++) counts[keys[i]]++;
        }
        alignas(8192) int words[8192];
        int main() {
          for (int start = 0; start < 6000; start += 700) {
            for (int i = 0; i < 900; i++) words[start + i] = i * 7 % 900;
            k(words + start, words + start + 900, 3);
          }
        }
    """)
    succeed(tmp_path, "i++", "-march=CycloneV", "k.cpp", "-o", "k", HEADRACE_SHORT_RUN="1")
    succeed(tmp_path, "./k")
    (kernel,) = load_report(tmp_path / "k.prj")["designs"][0]["kernels"]
    (shared,) = paths(kernel).values()
    assert (shared["cache_bytes"], shared["measured"]["misses"]) == (8192, 9 * 900)


def test_stores_that_take_each_others_slot_let_a_later_load_through(tmp_path):
    (tmp_path / "k.cpp").write_text("""
        #include <HLS/hls.h>
        static unsigned work(unsigned *a, int n) {
          unsigned sum = 0, at = 1;
          for (int i = 0; i < n; i++) {
            at ^= at << 13, at ^= at >> 17, at ^= at << 5;
            a[at & 12] = i;
            a[at >> 4 & 12 | 1] = 99991u / (a[at >> 8 & 12] | 1);
            sum += a[at >> 12 & 12 | 1];
          }
          return sum;
        }
        component unsigned k(unsigned *a, int n) { return work(a, n); }
        int main() {
          alignas(64) unsigned a[16] = {}, b[16] = {};
          return k(a, 2000) != work(b, 2000);
        }
    """)
    chosen = {"caches": {"k/a": 2}, "sequences": {"k": "it has a loop"}, "pipelines": {"k/i": {"ii": 2}}}
    (tmp_path / "choices.json").write_text(json.dumps({"version": 1, "designs": {"k": {"processes": {"k": chosen}}}}))
    succeed(tmp_path, "i++", "-march=CycloneV", "--choices=choices.json", "k.cpp", "-o", "k", HEADRACE_SHORT_RUN="1")
    succeed(tmp_path, "./k", HEADRACE_MAX_CYCLES="900000")


def test_a_kernel_with_no_loop_declines_a_cache(tmp_path):
    (tmp_path / "k.cl").write_text("""
        __kernel void k(__global int *restrict a, int at) { a[at] = __burst_coalesced_cached_load(&a[at], 1024) + 1; }
    """)
    assert "not honoured" in aoc(tmp_path, "-rtl", "k.cl").stderr
    (kernel,) = load_report(tmp_path / "k")["designs"][0]["kernels"]
    assert not any(each["cache_bytes"] for each in paths(kernel).values())
