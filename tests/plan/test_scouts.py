"""Nests over plain pointers whose indices come from memory."""

from dataclasses import replace

import pytest

from fuzz import kernels, memory
from fuzz.kernels import Kernel, Pointer
from fuzz.statements import Statement
from fuzz.trial import Setting, Trial
from headrace.plan.choices import Fallback
from headrace.report import load_report
from headrace.report.model import built_loops

POINTERS = [Pointer(name, "uint32_t", at) for at, name in enumerate(["starts", "indices"])]
POINTERS += [Pointer("values", "float", 2), Pointer("x", "float", 3), Pointer("z", "float", 3)]
HEAD = "GLOBAL float *y = z + distance;"
ROWS = "for (int i = 0; i < n; i++) {{ float s = 0; for ({}) {}; {} = s; }}"
EVEN, RAGGED = "int j = i * m; j < i * m + m; j++", "int j = starts[i] % n, end = j + starts[i + 1] % m; j < end; j++"
GATHER = "s += values[j] * x[indices[j] % n]"


def checked(folder, text, calls, verilog=False):
    trial = Trial(Setting(0, "hls", verilog, "CycloneV", "200MHz"), folder)
    kernels.check([Kernel(0, POINTERS, calls, [Statement(HEAD), Statement(text)])], trial)
    return trial.plans[0]


@pytest.mark.parametrize(
    ("loop", "step", "target", "has_scout"),
    [
        (EVEN, GATHER, "y[i]", True),
        (RAGGED, GATHER, "y[i]", True),
        (EVEN, "{ int at = (int)indices[j] % n; if (at >= 0) s += x[at]; }", "y[i]", True),
        (EVEN, "s = values[j] * x[indices[j] % n]", "y[i]", False),  # Nothing is slow.
        (EVEN, GATHER, "y[indices[i] % n]", False),
        (EVEN, GATHER, "indices[i]++; y[i]", False),
        (RAGGED.replace("starts", "indices"), GATHER, "y[i]", False),  # No test shows that the bounds stay.
    ],
)
def test_a_slow_sum_gets_a_scout_if_that_is_safe(tmp_path, loop, step, target, has_scout):
    calls = [{"n": 20, "m": 6, "distance": each} for each in (100, 20, 19, 1, 0)] + [{"n": 0, "m": 6, "distance": 0}]
    plan = checked(tmp_path, ROWS.format(loop, step, target), calls)
    assert (plan.choices.processes["kernel0"].fallback is Fallback.SCOUTED) == has_scout


def test_so_do_rows_that_would_wait_for_each_line_of_a_far_memory(tmp_path):
    text = ROWS.format(RAGGED, "s += indices[j] * x[indices[j] % n]", "y[i]")
    pointers = [replace(each, element="uint32_t") for each in POINTERS]
    statements = [Statement(each.replace("float", "uint32_t")) for each in (HEAD, text)]
    trial = Trial(Setting(0, "opencl", False, "Arria10"), tmp_path)
    kernels.check([Kernel(0, pointers, [{"n": 20, "m": 6, "distance": each} for each in (20, 0)], statements)], trial)
    assert trial.plans[0].choices.processes["kernel0"].fallback is Fallback.SCOUTED


def test_arrays_that_only_touch_take_three_cycles_a_product(tmp_path):
    checked(tmp_path, ROWS.format(EVEN, GATHER, "y[i]"), [{"n": 48, "m": 20, "distance": 48}], verilog=True)
    (design,) = load_report(tmp_path / "kernels.prj")["designs"]
    kernel = design["kernels"][0]
    assert [loop["measured"]["iterations"] > 0 for loop in built_loops(kernel)] == [True, True, True, False]
    assert design["cycles"] < 3 * 48 * 20


def test_generated_rows_with_random_choices(tmp_path):
    trial = Trial(Setting(2, verilog=False, random_choices=True), tmp_path)
    kernels.check([memory.draw(8 * at + 7) for at in range(6)], trial)
    assert any(each.fallback is Fallback.SCOUTED for plan in trial.plans for each in plan.choices.processes.values())
