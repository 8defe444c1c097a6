"""A few of Csmith's programs, all the way to Verilog. `python -m fuzz` runs as many as one likes."""

import pytest

from fuzz.csmith import check
from fuzz.csmith_programs import generate, native_answer, shrink
from fuzz.trial import Setting, Trial


@pytest.mark.parametrize("seed", [1, 2])
def test_native_code_the_interpreter_and_verilog_agree(tmp_path, seed):
    check([(seed, generate(seed))], Trial(Setting(seed, verilog=seed == 1), tmp_path))


def test_shrinking_keeps_only_what_a_failure_needs():
    text = generate(1)
    culprit = max((line for line in text.split("\n") if line.startswith(" " * 8) and line.endswith(";")), key=len)
    small = shrink(text, lambda trial: culprit in trial)
    assert culprit in small
    assert small.count("{") == small.count("}")
    assert small.count(";") < text.count(";") / 3


def test_a_program_that_never_ends_is_left_out(tmp_path):
    path = tmp_path / "endless.c"
    path.write_text("int main(void) { for (volatile int i = 0;; i = 0); }")
    assert native_answer(path) is None
