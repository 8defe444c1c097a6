"""RTL library modules of each kind keep every result while their caller stalls."""

import json
import sys

import pytest
from support import ipp
from support.verilog_tools import run, write_files

CALLS = 500

VERILOG = """
module delayed #(parameter LATENCY = 0) (
  input clock, resetn, ivalid, iready, output ovalid, oready, input [26:0] x, output [26:0] y);
  reg [26:0] line [0:LATENCY];
  always @(posedge clock) for (int i = 0; i <= LATENCY; i++) line[i] <= i ? line[i - 1] : x + 1;
  assign {ovalid, oready, y} = {2'b11, LATENCY ? line[LATENCY - 1] : x + 27'd1};
endmodule

// Takes as many cycles as its argument's low bits say, which is longer than the simulator waits for a quiet design.
module dawdler (input clock, resetn, ivalid, iready, output ovalid, oready, input [26:0] x, output reg [26:0] y);
  reg busy;
  reg [8:0] left;
  assign {ovalid, oready} = {busy && left == 0, !busy};
  always @(posedge clock or negedge resetn)
    if (!resetn) busy <= 0;
    else if (!busy) {busy, left, y} <= {ivalid, x[8:0], x + 27'd1};
    else if (left != 0) left <= left - 1;
    else if (iready) busy <= 0;
endmodule
"""

SOURCE = f"""
#include "HLS/hls.h"
extern "C" unsigned instant(unsigned), lengthy(unsigned), varying(unsigned);

component void chain(ihc::stream_in<unsigned> &in, ihc::stream_out<unsigned> &out, bool dawdle) {{
  for (int i = 0; i < {CALLS}; i++) {{
    unsigned value = lengthy(instant(in.read()));
    out.write(dawdle ? varying(value) : value);
  }}
}}

component unsigned fan(unsigned x, bool dawdle) {{
  unsigned sum = 0;
#pragma unroll
  for (int i = 0; i < 8; i++) sum += lengthy(x + i) * (i + 1);
  if (dawdle) sum += varying(x) - varying(x + 7);
  return sum;
}}

int main(int count, char **) {{
  unsigned sums[20];
  for (unsigned x = 0; x < 20; x++) ihc_hls_enqueue(&sums[x], fan, x, count > 1 && x % 3);
  ihc_hls_component_run_all(fan);
  for (unsigned x = 0; x < 20; x++) if (sums[x] != 36 * x + 204 - 7 * (count > 1 && x % 3)) return 3;

  ihc::stream_in<unsigned> in;
  ihc::stream_out<unsigned> out;
  for (unsigned i = 0; i < {CALLS}; i++) in.write(i * 1001);
  chain(in, out, count > 1);
  for (unsigned i = 0; i < {CALLS}; i++) if (out.read() != i * 1001 + 2 + (count > 1)) return 2;
}}
"""


def function(name, module, latency, stall_free):
    fixed, effects = ("yes" if each else "no" for each in (stall_free, name == "instant"))
    parameter = f'<PARAMETER name="LATENCY" value="{latency}"/>' if stall_free else ""
    signals = "".join(
        f'<AVALON port="{port}" type="{port}"/>' for port in ["clock", "resetn", "ivalid", "iready", "ovalid", "oready"]
    )
    return f"""<FUNCTION name="{name}" module="{module}">
      <ATTRIBUTES><IS_STALL_FREE value="{fixed}"/><IS_FIXED_LATENCY value="{fixed}"/>
        <EXPECTED_LATENCY value="{latency}"/><CAPACITY value="1"/>
        <HAS_SIDE_EFFECTS value="{effects}"/><ALLOW_MERGING value="no"/>{parameter}</ATTRIBUTES>
      <INTERFACE>{signals}<INPUT port="x" width="27"/><OUTPUT port="y" width="27"/></INTERFACE>
      <REQUIREMENTS><FILE name="modules.sv"/></REQUIREMENTS></FUNCTION>"""


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("libraries")
    functions = [("instant", "delayed", 0, True), ("lengthy", "delayed", 30, True), ("varying", "dawdler", 4, False)]
    files = {
        "spec.xml": f"<RTL_SPEC>{''.join(function(*each) for each in functions)}</RTL_SPEC>",
        "model.cpp": "".join(f'extern "C" unsigned {name}(unsigned x) {{ return x + 1; }}\n' for name, *_ in functions),
    }
    write_files(folder, files | {"modules.sv": VERILOG, "main.cpp": SOURCE})
    for command in (
        "fpga_crossgen --target hls spec.xml --emulation_model model.cpp -o library.o",
        "fpga_libtool --target hls --create library.a library.o",
        "i++ -march=Arria10 main.cpp library.a -o chain",
    ):
        run(sys.executable, "-m", "headrace", *command.split(), cwd=folder)
    return folder / "chain"


def cycles(program):
    profile = json.loads((program.parent / "chain.prj/reports/profile.json").read_text())
    return {design["name"]: design["cycles"] for design in profile["designs"]}


@pytest.mark.parametrize("seed", [None, 1, 2])
@pytest.mark.parametrize("arguments", [[], ["dawdle"]], ids=["stall-free", "stallable"])
def test_results(program, arguments, seed):
    assert ipp.run(program, *arguments, stall_seed=seed).returncode == 0


def test_stall_free_modules_take_a_call_in_every_cycle(program):
    ipp.run(program)
    assert cycles(program)["chain"] < CALLS + 60


def test_calls_with_no_side_effects_run_side_by_side(program):
    ipp.run(program)
    assert cycles(program)["fan"] < 20 + 40
