"""`--budget` as users give it, folding, and the record of choices."""

import json
import re

import pytest
from support.commands import attempt, succeed

import headrace
from headrace.diagnostics import CompileError
from headrace.targets.area import Area
from headrace.targets.budget import parse_budget

SCALE = """__kernel void scale(__global const int *a, __global int *b, int n) {
  for (int i = 0; i < n; i++) b[i] = a[i] + 3;
}
__kernel void product(__global const short *restrict a, __global const short *restrict b, __global int *restrict c) {
  for (int i = 0; i < 24; i++)
    for (int j = 0; j < 24; j++) {
      int sum = 0;
      for (int k = 0; k < 24; k++) sum += a[i * 24 + k] * b[k * 24 + j];
      c[i * 24 + j] = sum;
    }
}
"""
FILTER = """#include "HLS/hls.h"
#define TAP(i) (short)((i) * (i) * 937 - 9001 * ((i) & 3) + 347)
component int filter(short x) {
  static short line[32];
  int sum = 0;
#pragma unroll
  for (int i = 31; i > 0; i--) line[i] = line[i - 1];
  line[0] = x;
#pragma unroll
  for (int i = 0; i < 32; i++) sum += line[i] * TAP(i);
  return sum;
}
int main() {
  short line[32] = {};
  for (int n = 0; n < 80; n++) {
    unsigned sum = 0;
    for (int i = 31; i > 0; i--) line[i] = line[i - 1];
    line[0] = n * 7919;
    for (int i = 0; i < 32; i++) sum += line[i] * TAP(i);
    if (filter(line[0]) != (int)sum) return 1;
  }
}
"""


def build(folder, name="k", **settings):
    (folder / "k.cl").write_text(SCALE)
    return headrace.synthesise([folder / "k.cl"], folder / f"{name}.aocr", tool="aoc", **settings)


def verilog(result):
    return [path.read_text().replace(result.project.name, "") for path in sorted(result.project.glob("*.v"))]


def restructured(result):
    (choices,) = json.loads((result.project / "reports" / "choices.json").read_text())["designs"].values()
    return choices.get("restructured", {})


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ("25%", Area(250, 500, 25, 10)),
        (" DSPs=8, rams=400", Area(1000, 2000, 8, 40)),
        ("2.5%,luts=300", Area(300, 50, 2, 1)),
    ],
)
def test_a_budget_is_a_share_or_counts_and_never_more_than_the_part(text, limit):
    assert parse_budget(text).of(Area(1000, 2000, 100, 40)) == limit


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("25", "'25' is neither a share nor a count"),
        ("0%", "a share is above 0% and at most 100%"),
        ("5%,6%", "it has two shares"),
        ("dsp=3", "'dsp' is not one of luts, registers, dsps, rams"),
        ("dsps=-1", "dsps takes a whole number below a billion"),
        ("dsps=1,dsps=2", "it names dsps twice"),
        ("dsps=1,", "a part of it is empty"),
    ],
)
def test_a_bad_budget_is_refused_with_its_cause(text, why):
    with pytest.raises(CompileError, match=re.escape(f"'{text}' is not a budget: {why}")):
        parse_budget(text)


def test_the_environment_gives_a_budget_unless_a_flag_does(tmp_path, monkeypatch):
    monkeypatch.setenv("HEADRACE_BUDGET", "dsps=4")
    assert restructured(build(tmp_path))["scale"] == [{"do": "widen", "loop": "scale/i", "lanes": 8}]
    assert "--budget=dsps=4" in (tmp_path / "k" / "reports" / "commands.json").read_text()
    plain = build(tmp_path, budget="none")
    assert not restructured(plain) and "budget" not in plain.report["designs"][0]
    monkeypatch.setenv("HEADRACE_BUDGET", "lots")
    with pytest.raises(CompileError, match="HEADRACE_BUDGET: error: 'lots' is not a budget"):
        build(tmp_path)


def test_the_choices_of_a_budget_build_the_same_verilog_and_are_checked(tmp_path):
    first = build(tmp_path, "first", budget="dsps=8")
    assert first.report["designs"][0]["area"]["total"]["dsps"] <= 8
    assert [each["do"] for own in restructured(first).values() for each in own] == ["widen", "tile"]
    saved, text = verilog(first), (first.project / "reports" / "choices.json").read_text()
    (tmp_path / "c.json").write_text(text)
    assert verilog(build(tmp_path, "first", flags=[f"--choices={tmp_path / 'c.json'}"])) == saved

    def refusal(kernel, **changes):
        choices = json.loads(text)
        choices["designs"]["first_di"]["restructured"][kernel][0] |= changes
        (tmp_path / "c.json").write_text(json.dumps(choices))
        with pytest.raises(CompileError) as caught:
            build(tmp_path, "first", flags=[f"--choices={tmp_path / 'c.json'}"])
        return caught.value.diagnostic.message.removeprefix("the choices do not fit the source: ")

    assert refusal("scale", lanes=6).startswith("the loop 'scale/i' cannot be widened: its lanes must be one of 2, 4")
    assert refusal("scale", loop="scale/j") == "there is no loop 'scale/j'"
    interrupted = refusal("product", blocks={"product/i/j/k": 8, "product/i": 8})
    assert interrupted == "the loop 'product/i' cannot be tiled so: a sum would be interrupted"


def test_a_filter_folds_onto_eight_multipliers(tmp_path):
    (tmp_path / "filter.cpp").write_text(FILTER)
    succeed(tmp_path, "i++", "-march=ECP5", "--budget=dsps=8", "-c", "filter.cpp")
    succeed(tmp_path, "i++", "filter.o", "-o", "filter", HEADRACE_SHORT_RUN="1")
    succeed(tmp_path, "./filter", HEADRACE_STALL_SEED="3")
    (design,) = json.loads(succeed(tmp_path, "report", "--json", "filter.prj").stdout)["designs"]
    assert (design["kernels"][0]["calls"]["ii"], design["area"]["total"]["dsps"]) == (4, 8)
    assert design["budget"]["kernels"][0]["outcomes"][0]["directives"] == "#pragma ii 4"


def test_a_budget_that_nothing_fits_names_the_least_that_would(tmp_path):
    (tmp_path / "filter.cpp").write_text(FILTER)
    words = "i++", "-march=ECP5", "--simulator=none", "filter.cpp", "-o", "filter"
    done = attempt(tmp_path, *words, "--budget=dsps=0")
    assert done.returncode == 1 and not (tmp_path / "filter.prj").exists()
    assert "filter.cpp:3: error: no design of 'filter' fits the budget dsps=0: the smallest needs 1 dsps" in done.stderr
    succeed(tmp_path, *words, re.search(r"the least that would fit is (\S+)", done.stderr)[1])


def test_pipelines_become_sequences_where_their_units_do_not_fit(tmp_path):
    with pytest.raises(CompileError) as caught:
        build(tmp_path, budget="luts=10")
    least = re.search(r"--budget=(luts=(\d+))", str(caught.value))
    small = build(tmp_path, budget=least[1])
    assert small.report["designs"][0]["area"]["total"]["luts"] <= int(least[2])
    assert all(loop["ii"] is None for kernel in small.report["designs"][0]["kernels"] for loop in kernel["loops"])
    saved = verilog(small)
    (tmp_path / "c.json").write_text((small.project / "reports" / "choices.json").read_text())
    assert verilog(build(tmp_path, flags=[f"--choices={tmp_path / 'c.json'}"])) == saved


def test_advise_says_what_a_budget_would_buy(tmp_path):
    (tmp_path / "k.cl").write_text(SCALE.partition("__kernel void product")[0])
    headrace.synthesise([tmp_path / "k.cl"], tmp_path / "k.aocr", tool="aoc")
    advice = succeed(tmp_path, "advise", "--no-simulation", "k").stdout
    assert "--budget=25%: faster" in advice and "8 iterations at a time" in advice
