"""Memory that words hand over, and loads that the program does not make."""

import json
from pathlib import Path

import pytest
from support.commands import attempt, succeed
from support.designs import import_components
from support.opencl import aoc, run_host

from fuzz import systems
from fuzz.system_programs import generate
from fuzz.trial import Setting, Trial
from headrace.ir.nodes import MEMORY_OPS, Op, walk
from headrace.ir.parser import parse_design
from headrace.passes.memory.handover import mark_handovers
from headrace.passes.memory.merge_stores import exclusive_stores

HERE = Path(__file__).parent
SHORT = {"HEADRACE_SHORT_RUN": "1"}


def test_words_wait_for_memory_and_iterations_do_not(tmp_path, monkeypatch):
    monkeypatch.setenv("HEADRACE_SHORT_RUN", "1")
    aoc(tmp_path, "-march=simulator", HERE / "handover.cl", "-o", "handover.aocx")
    for chain in ("words", "rows", "lanes"):
        run_host(tmp_path, HERE / "handover.py", chain, HEADRACE_PROFILE="profile.json")
        assert json.loads((tmp_path / "profile.json").read_text())["cycles"] < 2400, chain
        run_host(tmp_path, HERE / "handover.py", chain, HEADRACE_STALL_SEED="1")


def test_only_accesses_that_another_party_can_meet_are_ordered(tmp_path):
    designs = import_components(
        """
        #include <HLS/hls.h>
        using namespace ihc;
        template <int Space> using Far = mm_host<int, aspace<Space>>;
        stream<int> words;
        void sender(Far<1> &stored, Far<2> &loaded, Far<3> &own) {
          for (int i = 0; i < 99; i++) stored[i] = i, own[i] = i, words.write(loaded[i]);
        }
        component int receiver(Far<1> &stored, Far<2> &loaded, Far<3> &own) {
          launch<sender>(stored, loaded, own);
          int sum = 0;
          for (int i = 0; i < 99; i++) sum += words.read(), sum += stored[i] * loaded[i];
          collect<sender>();
          return sum;
        }
        component int again(const int *__restrict box, stream_in<int> &in) {
          const int before = *box;
          in.read();
          return *box - before;
        }
        """,
        tmp_path,
    )
    own = [node.access for node in walk(designs["receiver"].kernels[0].process.body) if node.op in MEMORY_OPS]
    assert {access.port.space: access.follows for access in own} == {1: ("words",), 2: ()}
    loads = [node.access for node in walk(designs["again"].processes[0].body) if node.op is Op.LOAD]
    assert [access.follows for access in loads] == [(), ("in",)]


def test_a_store_to_an_agent_memory_is_not_merged_past_its_word():
    design = parse_design("""
        pipe @in width=8 role=input
        pipe @out width=8 role=output
        memory @shared word_bits=8 depth=256 exposed=true
        process @fill {
          loop calls=true {
            %word = read @in
            %odd:1 = slice %word
            %even = not %odd
            store @shared, %word, %word if %odd
            write @out, %word if %odd
            store @shared, 0, %word if %even
          } while 1
        }
    """)
    (loop,) = design.processes[0].body
    assert exclusive_stores(loop)
    mark_handovers(design)
    assert not exclusive_stores(loop)


def test_loads_keep_to_the_pages_that_the_program_reads(tmp_path):
    succeed(tmp_path, "i++", "-march=CycloneV", HERE / "pages.cpp", "-o", "pages", **SHORT)
    succeed(tmp_path, "./pages")
    runaway = attempt(tmp_path, "./pages", "for a key that is not there")
    assert runaway.returncode == 1
    assert "pages.cpp:14: error: this load from" in runaway.stderr


@pytest.mark.parametrize(("dialect", "first"), [("hls", 316), ("opencl", 4), ("sycl", 22)])
def test_generated_systems(dialect, first, tmp_path):
    trial = Trial(Setting(first, dialect, device="Arria10"), tmp_path)
    systems.check([generate(seed, dialect) for seed in range(first, first + 4)], trial)
