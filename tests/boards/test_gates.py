"""Our models of the ECP5's block RAM and multiplier, under Yosys's netlist, against the Verilog that it came from."""

from pathlib import Path

from support.verilog_tools import run, write_files

from headrace.boards.bundle import Bundle, Manifest
from headrace.boards.gates import with_netlist
from headrace.toolchain import linker
from headrace.toolchain.verilator import verilated_objects

BENCH = """module bench (input wire clock, input wire [63:0] noise, output wire agree);
  wire [99:0] of_source, of_gates;
  source written (.clock(clock), .noise(noise), .seen(of_source));
  kernel_system mapped (.clock(clock), .noise(noise), .seen(of_gates));
  assign agree = of_source == of_gates;
endmodule
"""
CLOCK = """#include <random>
#include "Vbench.h"
int main() {
  Vbench top;
  std::mt19937_64 random;
  int agreed = 0;
  for (int cycle = 0; cycle < 50000; cycle++, agreed += top.agree)
    for (top.noise = random(), top.clock = 0, top.eval(); !top.clock; top.eval()) top.clock = 1;
  printf("%d", agreed);
}
"""


def test_a_netlist_with_block_rams_and_multipliers_does_what_its_source_does(tmp_path):
    source = Path(__file__).with_name("blocks.v").read_text()
    gates = with_netlist(Bundle(Manifest("", "", ""), {"kernel_system.v": source})).verilog
    assert [gates["kernel_system.v"].count(cell) for cell in ("DP16KD", "MULT18X18D")] == [4, 1]
    files = write_files(tmp_path, gates | {"source.v": source.replace("kernel_system", "source"), "bench.v": BENCH})
    linker.link([*verilated_objects("bench", {"clock.cpp": CLOCK}, files), "-pthread"], tmp_path / "bench")
    assert run(tmp_path / "bench") == "50000"
