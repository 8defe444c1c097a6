"""The quick part of `python -m proofs`, and that a proof fails when its subject is broken."""

from dataclasses import replace

import pytest

from headrace.ir.nodes import Op
from headrace.passes.simplify import Simplifier
from proofs import blocks, rules
from proofs.model_checker import Violated, prove


def test_a_sample_of_the_rules_instances():
    assert rules.prove_simplifier(1) > 5000
    assert rules.prove_simplifier(3, share=0.05) > 1000
    assert rules.prove_narrower(4, share=0.02) > 1000
    assert rules.prove_narrower(3, only=Op.SDIV) > 1000  # Few instances overflow it.


def test_a_wrong_rule_is_refuted(monkeypatch):
    monkeypatch.setattr(Simplifier, "_order", lambda self, op, a, b: self.true if a is b else None)
    with pytest.raises(rules.Refuted, match=r"slt:1\(x2, x2\) became 1:1"):
        rules.prove_simplifier(2)


@pytest.mark.parametrize("name", blocks.QUICK)
def test_blocks(name):
    prove(blocks.QUICK[name]())


def test_a_queue_that_overwrites_a_word_is_refuted():
    proof = blocks.fifo(2)
    broken = proof.verilog["fifo.v"].replace("if (in_ready) spare <=", "spare <=")
    with pytest.raises(Violated, match=r"fifo_bench\.sv:\d+.* fails in cycle"):
        prove(replace(proof, verilog={"fifo.v": broken}))
