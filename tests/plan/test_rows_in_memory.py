"""Nests over matrices whose rows have a length known only at run time."""

import pytest

from fuzz import kernels
from fuzz.kernels import Kernel, Pointer
from fuzz.statements import Statement
from fuzz.trial import Setting, Trial
from headrace.plan.model import Pipeline
from headrace.report import load_report

FILTER = "for (int y = 0; y < m; y++) {{ float s = 0; for ({}) c[{}] = s = 0.9f * s + a[y * n + i]; }}"


def fast_pipelines(folder, element, text, dialect="opencl"):
    pointers = [Pointer("a", f"const {element}", 0), Pointer("c", element, 1)]
    calls = [{"n": 30, "m": 21}, {"n": 2, "m": 12}, {"n": 1, "m": 12}, {"n": 0, "m": 12}]
    trial = Trial(Setting(0, dialect, False, "Arria10"), folder)
    kernels.check([Kernel(0, pointers, calls, [Statement(text)], 8192)], trial)
    loops = (each for _, each in trial.plans[0].processes[0].loops() if isinstance(each, Pipeline))
    return [each for each in loops if not each.loop.hints.is_fallback]


@pytest.mark.parametrize(
    ("loop", "index", "has_lanes"),
    [
        ("int i = 0; i < n; i++", "y * n + i", True),
        ("int i = n - 1; i >= 1; i--", "y * n + i - 1", True),
        ("int i = 0; i < n; i++", "2 * (y * n + i)", True),
        ("int i = 0; i < n + 1; i++", "y * n + i", False),
        ("int i = 0; i < n; i++", "y * n + 2 * i", False),
        ("int i = 0; i < n; i++", "y * m + i", False),
    ],
)
def test_rows_take_turns_only_if_they_are_apart(tmp_path, loop, index, has_lanes):
    (pipeline,) = fast_pipelines(tmp_path, "float", FILTER.format(loop, index))
    assert (pipeline.ii == 1, pipeline.loop.hints.lanes > 1) == (has_lanes, has_lanes)
    assert (load_report(tmp_path / "kernels")["designs"][0]["bottleneck"]["loop"] is None) == has_lanes


@pytest.mark.parametrize(("index", "has_lanes"), [("y * n + i", True), ("(y * n + i) & 63", False)])
def test_so_do_rows_on_the_chip(tmp_path, index, has_lanes):
    rows = FILTER.format("int i = 0; i < n; i++", index).replace("c[", "held[")
    text = f"float held[640] = {{0}}; {rows} for (int i = 0; i < 640; i++) c[i] = held[i];"
    assert any(each.loop.hints.lanes > 1 for each in fast_pipelines(tmp_path, "float", text)) == has_lanes


def test_an_error_that_spreads_to_two_rows_waits_for_no_memory(tmp_path):
    text = """for (int y = 0; y < m; y++) for (int i = 1; i < n - 1; i++) {
      GLOBAL uint32_t *here = c + y * n + i; uint32_t e = *here & 255;
      *here -= e; here[1] += e * 7; here[n - 1] += e * 3; here[n] += e * 5; here[n + 1] += e; }"""
    (pipeline,) = fast_pipelines(tmp_path, "uint32_t", text)
    assert pipeline.ii <= 6


def test_a_loop_is_not_fused_with_its_own_fallback(tmp_path):
    text = "#pragma unroll 4\nfor (int i = 0; i < n; i++) c[i] = a[i] + 1;"
    (pipeline,) = fast_pipelines(tmp_path, "uint32_t", text, "hls")
    assert not pipeline.loop.hints.fused
