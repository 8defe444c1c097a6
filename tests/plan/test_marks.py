"""Loops that store only where they find a word unmarked, as a search of a graph does."""

import pytest

from fuzz import kernels, memory
from fuzz.kernels import Kernel, Pointer
from fuzz.statements import Statement
from fuzz.trial import Setting, Trial
from headrace.plan.model import Pipeline

POINTERS = [Pointer("edges", "uint32_t", 0), Pointer("seen", "uint32_t", 1), Pointer("z", "uint32_t", 0)]
SEARCH = """GLOBAL uint32_t *counts = z + distance; uint32_t found = 0;
for (int e = 0; e < n; e++) {{
  uint32_t to = edges[e] % 61;
  if ((seen[to] & 3) == 0) {{ uint32_t depth = seen[n] | 1; seen[to] = depth; counts[depth % n]++; found += to; }}
  {}
}}
seen[70] = found;"""
CALLS = [{"n": 60, "distance": each} for each in (100, 0, 1)] + [{"n": 1, "distance": 0}]


def searched(folder, rest="", verilog=False):
    trial = Trial(Setting(0, "hls", verilog, "CycloneV", "100MHz"), folder)
    kernels.check([Kernel(0, POINTERS, CALLS, [Statement(SEARCH.format(rest))])], trial)
    return trial.plans[0]


@pytest.mark.parametrize("verilog", [False, True])
def test_the_loop_leaves_its_pipeline_for_each_mark(tmp_path, verilog):
    plan = searched(tmp_path, verilog=verilog)
    assert not plan.choices.processes["kernel0"].caches
    assert {each.ii for _, each in plan.processes[0].loops() if isinstance(each, Pipeline)} == {1}


def test_but_not_if_every_iteration_stores(tmp_path):
    plan = searched(tmp_path, "edges[e + 64] = to;")
    assert not any(each.detour for each in plan.choices.processes["kernel0"].rewrites.values())


def test_generated_searches(tmp_path):
    trial = Trial(Setting(0, verilog=False, clock="100MHz"), tmp_path)
    kernels.check([memory.draw(8 * at + 3) for at in range(4)], trial)
    chosen = (each for plan in trial.plans for each in plan.choices.processes.values())
    assert any(loop.detour for each in chosen for loop in each.rewrites.values())
