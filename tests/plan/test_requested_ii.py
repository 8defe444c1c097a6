"""A loop that misses its `ii` as written makes the search try moves that it otherwise would not."""

from fuzz import kernels
from fuzz.kernels import Kernel, Pointer
from fuzz.statements import Statement
from fuzz.trial import Setting, Trial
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


def test_stores_are_not_forwarded_to_a_load_that_meets_none(tmp_path):
    pointers = [Pointer(name, "uint32_t", at, True) for at, name in enumerate("abo")]
    trial = Trial(Setting(0, "hls", False, "Cyclone10LP", "240MHz"), tmp_path)
    kernel = Kernel(0, pointers, [{"n": 9}], [Statement(TRIANGLE)])
    kernels.check([kernel], trial, ["-ffp-reassociate", "--fpc"])
    (design,) = load_report(tmp_path / "kernels.prj")["designs"]
    assert [loop["ii"] <= 3 for loop in design["kernels"][0]["loops"] if loop["style"] == "pipelined"] == [True]
    assert "forward_to" not in trial.files["choices.json"]
