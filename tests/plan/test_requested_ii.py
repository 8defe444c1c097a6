"""Loops that miss their `ii` as they are written."""

import pytest

from fuzz import kernels
from fuzz.kernels import Kernel, Pointer
from fuzz.statements import Statement
from fuzz.trial import Setting, Trial
from headrace.diagnostics import CompileError
from headrace.report import load_report

TRIANGLE = """for (int i = 0; i < n; i++) {
  float sum = 0;
#pragma ii 3
  for (int j = 0; j < i + 1; j++) {
    int at = i * 12 + j;
    sum = (float)(a[at] & 63) * (float)(b[at] & 63) + sum + (float)(a[at + 1] & 63) * (float)(b[at + 1] & 63) + 1.0f;
  }
  o[i] = (uint32_t)sum;
}"""

POINTERS = [Pointer(name, "uint32_t", at, True) for at, name in enumerate("abo")]


def test_stores_are_not_forwarded_to_a_load_that_meets_none(tmp_path):
    trial = Trial(Setting(0, "hls", False, "Cyclone10LP", "240MHz"), tmp_path)
    kernel = Kernel(0, POINTERS, [{"n": 9}], [Statement(TRIANGLE)])
    kernels.check([kernel], trial, ["-ffp-reassociate", "--fpc"])
    (design,) = load_report(tmp_path / "kernels.prj")["designs"]
    assert [loop["ii"] <= 3 for loop in design["kernels"][0]["loops"] if loop["style"] == "pipelined"] == [True]
    assert "forward_to" not in trial.files["choices.json"]


def test_the_error_of_a_merged_nest_is_at_the_loop_that_asks(tmp_path):
    trial = Trial(Setting(0, "hls", False, "ECP5"), tmp_path)
    with pytest.raises(CompileError, match="asks for II 3") as refusal:
        kernels.check([Kernel(0, POINTERS, [{"n": 9}], [Statement(TRIANGLE)])], trial)
    assert "int j = 0" in trial.files["kernels.cpp"].splitlines()[refusal.value.diagnostic.location.line - 1]
