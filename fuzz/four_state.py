"""Has builds simulate under Icarus Verilog, since Verilator has no X. See `four_state.hpp`."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest import mock

from headrace.rtl.interfaces import Top
from headrace.rtl.interfaces.description import Pin
from headrace.rtl.interfaces.templates import c_string
from headrace.toolchain import verilator
from headrace.toolchain.simulation_sources import harness_cpp, numbered_pins, wrapper_verilog


@contextmanager
def under_icarus(folder: Path) -> Iterator[None]:
    """For builds in this process. Their programs need what it leaves in the folder."""
    build = verilator._Verilator.build

    def build_both(self: Any, model: verilator.Model, wrapper: str, *others: Any) -> list[Path]:
        (bench := folder / f"V{wrapper}.v").write_text(_bench(model.top, wrapper))
        sources = [path for path in (*model.sources, *model.libraries) if path.suffix == ".v"]
        subprocess.run(
            ["iverilog", "-g2005", "-s", "bench", "-o", bench.with_suffix(".vvp"), bench, *sources], check=True
        )
        return build(self, model, wrapper, *others)

    def harness(top: Top, model: str, *others: Any) -> str:
        ports = (f'{{{at}, {pin.bits}, {pin.is_input:d}, "{pin.name}"}}' for pin, at in _ports(top).items())
        plain, header = f"new Harness<{model}>(design, locate)", '#include "harness.hpp"\n'
        both = f"new FourState({plain}, {c_string(folder.absolute() / f'{model}.vvp')}, {{{', '.join(ports)}}})"
        text = harness_cpp(top, model, *others)
        assert plain in text and header in text
        return text.replace(plain, both).replace(header, header + Path(__file__).with_suffix(".hpp").read_text())

    with (
        mock.patch.object(verilator._Verilator, "build", build_both),
        mock.patch.object(verilator, "harness_cpp", harness),
    ):
        yield


def _ports(top: Top) -> dict[Pin, int]:
    return {Pin("reset", 1, True): 0} | numbered_pins(top)


def _bench(top: Top, wrapper: str) -> str:
    """For each line of input bits, it makes a clock edge and prints a line of output bits."""
    ports = _ports(top)
    inputs, outputs = (
        ", ".join(f"p{at}" for pin, at in ports.items() if pin.is_input is side) for side in (True, False)
    )
    nets = "".join(f"  {'reg' if pin.is_input else 'wire'} [{pin.bits - 1}:0] p{at};\n" for pin, at in ports.items())
    return f"""{wrapper_verilog(top, wrapper)}
module bench;
  reg clock = 0;
  reg [{sum(pin.bits for pin in ports if pin.is_input) - 1}:0] line;
{nets}  {wrapper} wrapper (.clock(clock), {", ".join(f".p{at}(p{at})" for at in ports.values())});
  initial begin
    p0 = 1;
    #1 while ($fscanf(32'h8000_0000, "%b", line) == 1) begin
      {{{inputs}}} = line;
      #1 clock = 1;
      #1 $display("%b", {{{outputs}}});
      $fflush;
      clock = 0;
    end
  end
endmodule
"""
