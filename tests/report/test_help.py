"""The report offers a directive only if it helps, and then the source with that directive does as it says."""

import re

import pytest

import headrace
from headrace.report.bottleneck import bottleneck

SOURCE = """#include "HLS/hls.h"
using Words = ihc::mm_host<int, ihc::latency<8>>;
component void ports(ihc::stream_in<unsigned> &in, ihc::stream_out<int> &out) {
  COPIES int table[1024];
  for (int i = 0; i < 1024; i++) table[i] = i * i;
  for (int i = 0; i < 512; i++) {
    unsigned w = in.read();
    out.write(table[w & 1023] + table[w >> 10 & 1023] + table[w >> 20 & 1023]);
  }
}
component void bounded(int *RESTRICT in, int *RESTRICT out, int *RESTRICT count, int by) {
  for (int i = 0; i < count[i & 1]; i++) out[i] = in[i] / by;
}
component void prefix(Words &data, int n, int by) {
  for (int i = 1; i < n; i++) data[i] = data[i - 1] / by;
}
component void shifted(Words &data, int n, int by) {
  for (int i = 2; i < n; i++) data[i] = data[i - 2] / by;
}
component float horner(ihc::stream_in<float> &in, float x, int n) {
  float value = 0;
  for (int i = 0; i < n; i++) value = value * x + in.read();
  return value;
}
"""


def limits(folder, *flags, copies="hls_max_replicates(1)", restrict=""):
    (folder / "a.cpp").write_text(SOURCE.replace("COPIES", copies).replace("RESTRICT", restrict))
    report = headrace.synthesise([folder / "a.cpp"], folder / "a", clock="240MHz", flags=flags).report
    slowest = {
        each["name"]: max(each["kernels"][0]["loops"], key=lambda loop: loop["ii"] or 0) for each in report["designs"]
    }
    return {name: (loop["ii"], loop["limit"]["advice"]) for name, loop in slowest.items()}


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return limits(tmp_path_factory.mktemp("help"))


def test_what_is_offered_gives_the_ii_that_it_names(plain, tmp_path):
    offers = {name: re.match(r"add `(.*)` .* for II (\d+)", plain[name][1]) for name in ("ports", "bounded")}
    after = limits(tmp_path, copies=offers["ports"][1], restrict=offers["bounded"][1])
    for name, offer in offers.items():
        assert plain[name][0] > int(offer[2]) == after[name][0]


@pytest.mark.parametrize("name", ["prefix", "shifted", "horner"])
def test_nothing_is_offered_against_a_true_recurrence(plain, name):
    ii, advice = plain[name]
    assert ii > 1 and not re.search("restrict|ivdep|reassoc|clock", advice)


def measured(line, ii, iterations):
    run = {"entries": 1, "iterations": iterations, "cycles": ii * iterations, "lost": 0, "stalls": []}
    limit = {"kind": "recurrence", "summary": "it is slow"}
    place = {"file": "a.cpp", "line": line}
    loop = {"label": f"L{line}", "place": place, "depth": 0, "style": "pipelined", "ii": ii, "latency": ii}
    return loop | {"spans_calls": False, "limit": limit, "measured": run}


@pytest.mark.parametrize(
    ("iterations", "summary"),
    [
        (90, "The loop at a.cpp:2 has II 30: it is slow."),
        (2, "The loop at a.cpp:2 has II 30, which costs 58 cycles."),
        (0, "Nothing holds it back: the busiest loop, at a.cpp:1, runs one iteration a cycle."),
    ],
)
def test_a_slow_loop_is_named_though_another_is_busier(iterations, summary):
    calls = measured(0, 1, 0)
    loops = [measured(1, 1, 3000), measured(2, 30, iterations)]
    kernels = [{"name": "k", "role": "task", "calls": calls, "loops": [each], "measured": None} for each in loops]
    design = {"cycles": 3000, "kernels": kernels, "estimated_mhz": 240, "target_mhz": 240}
    assert bottleneck(design)["summary"].endswith(summary)
