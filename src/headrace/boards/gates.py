"""Puts Yosys's netlist for the ECP5 in place of a bundle's `kernel_system`."""

from dataclasses import replace
from importlib.metadata import distribution
from pathlib import Path

from jinja2 import Template

from headrace.boards.bitstream import BLOCKS, TOP, verilog_sources
from headrace.boards.bundle import Bundle
from headrace.rtl.interfaces.kernel_system import NAME
from headrace.scratch import scratch_folder
from headrace.toolchain import synthesis
from headrace.toolchain.cache import cached
from headrace.toolchain.synthesis import FLOWS, YOSYS

_MODELS = Path(__file__).with_name("ecp5_cells.v.j2")


def with_netlist(bundle: Bundle) -> Bundle:
    around = {
        name: text for name, text in bundle.verilog.items() if name in (f"{TOP}.v", *(path.name for path in BLOCKS))
    }
    inside = {name: text for name, text in bundle.verilog.items() if name not in around}

    def build(into: Path) -> None:
        with scratch_folder() as scratch:
            for name, text in inside.items():
                (scratch / name).write_text(text, encoding="utf-8", errors="surrogateescape")
            synthesis.map_to_cells(verilog_sources(NAME, scratch, inside), FLOWS["ecp5"], into / NAME)
        (into / f"{NAME}.json").unlink()

    key = [synthesis.tool_version(YOSYS), *inside.values()]
    netlist = cached("netlist", [*key, Path(synthesis.__file__)], build) / f"{NAME}.v"
    return replace(bundle, verilog=around | cell_models() | {netlist.name: netlist.read_text()})


def cell_models() -> dict[str, str]:
    shipped = Path(str(distribution(YOSYS).locate_file("pyosys/share/ecp5"))).glob("*.vh")
    ours = Template(_MODELS.read_text(), trim_blocks=True, lstrip_blocks=True).render()
    return {path.name: path.read_text() for path in sorted(shipped)} | {_MODELS.stem: ours}
