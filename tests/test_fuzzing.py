"""The fuzzing command finds a fault that is put in its way, shrinks it, and resumes."""

from pathlib import Path

import pytest

from fuzz import kernels
from fuzz.__main__ import main
from fuzz.blocks import Block, check_block
from fuzz.generators import GENERATORS
from fuzz.kernels import Kernel, Pointer, kernel_generator
from fuzz.statements import Statement
from fuzz.trial import Failure, Setting, Trial
from headrace.driver import hardware
from headrace.ir.nodes import Op
from headrace.passes.simplify import Simplifier


def small_kernel(seed):
    lines = ["a[0] += n;", f"a[1] {'-' if seed == 1 else '^'}= a[2] * a[3];", "a[4] *= 3;"]
    return Kernel(seed, [Pointer("a", "uint32_t", 0)], [{"n": 5}], list(map(Statement, lines)), 64)


def test_a_wrong_rule_is_found_and_shrunk(monkeypatch):
    monkeypatch.setitem(GENERATORS, "small", kernel_generator(small_kernel, dialects=["opencl"], budgets=[""]))
    monkeypatch.setattr(Simplifier, "_difference", lambda self, a, b: self.add(a, b) if b.op is Op.MUL else None)
    outcome = check_block(Block("small", 0, 3, verilog=False))
    (finding,) = outcome.findings
    assert (outcome.passed, finding.seeds) == (2, [1])
    assert finding.message.startswith("the plan is wrong\nkernel1({'n': 5}): array 0, byte 4")
    assert "{\n  a[1] -= a[2] * a[3];\n}" in finding.files["kernels.cl"]


def test_a_second_run_does_only_what_is_left(tmp_path, capsys):
    words = ["--only=nests", "--verilog=0", "--seeds=30:31", f"--folder={tmp_path}"]
    assert main(words) == 0
    assert "[1/1] nests 30:31 on the interpreter: 1 passed" in capsys.readouterr().out
    with Path(tmp_path, "journal.jsonl").open("a") as journal:
        journal.write('\n{"compiler": "cut sho')
    assert main(words) == 0
    said = capsys.readouterr().out
    assert "passed" not in said
    assert "Claim" in said.partition("Never reached:")[2]


def test_an_x_that_verilator_hides_is_a_wrong_result_under_icarus(tmp_path, monkeypatch):
    setting = Setting(0, four_states=True)
    kernels.check([small_kernel(0)], Trial(setting, tmp_path))
    print_modules = hardware.print_modules

    def with_an_x(*arguments):
        files = print_modules(*arguments)
        (name,) = (name for name in files if name.endswith("_process.v"))
        files[name] = files[name].replace(");\n", ");\nreg unset;\n", 1).replace(" ^ ", " ^ unset ^ unset ^ ")
        return files

    monkeypatch.setattr(hardware, "print_modules", with_an_x)
    with pytest.raises(Failure):
        kernels.check([small_kernel(0)], Trial(setting, tmp_path))
