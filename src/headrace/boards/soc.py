"""The LiteX system around `kernel_system`: LiteDRAM, and the host's links as masters of its bus. It has no CPU.

The clocks and the DRAM are those of the board's own target in litex-boards. A second system, for simulation, has
LiteDRAM's model in place of the PHY and a faster serial line, and is otherwise the same.

LiteX changes the working folder and the logging, so this runs as a program: FOLDER BOARD MEGAHERTZ LANES....
"""

import importlib
import logging
import re
import sys
from pathlib import Path
from typing import Any

from liteeth.phy.model import LiteEthPHYModel
from litex.build.generic_platform import Pins, Subsignal
from litex.build.io import CRG
from litex.build.sim import SimPlatform
from litex.soc.integration.soc import SoCRegion
from litex.soc.integration.soc_core import SoCCore
from litex.soc.interconnect import wishbone
from litex.soc.interconnect.csr import CSR
from migen import Cat, ClockSignal, If, Instance, Module, Mux, Replicate, Signal

from headrace.boards import dram, links
from headrace.boards.facts import FACTS_BASE, FACTS_BYTES, KERNELS_BASE, KERNELS_BYTES, facts
from headrace.targets.open_boards import OPEN_BOARDS, OpenBoard

TOP = "system"
_BARE = {
    **{"cpu_type": None, "integrated_sram_size": 0, "with_uart": False, "with_timer": False, "with_ctrl": False},
    **{"ident_version": False, "bus_timeout": None},  # a timeout would answer with wrong data
}
_RESET_CYCLES = 1024
"""The reads that are on their way when the kernels are reset arrive within this."""
_SIMULATED_CYCLES_A_BIT = 4
_SIMULATED_PINS = [
    ("sys_clk", 0, Pins(1)),
    ("serial", 0, Subsignal("tx", Pins(1)), Subsignal("rx", Pins(1))),
    (
        *("eth", 0),
        *(Subsignal(f"{end}_{role}", Pins(1)) for end in ("source", "sink") for role in ("valid", "ready")),
        *(Subsignal(f"{end}_data", Pins(8)) for end in ("source", "sink")),
    ),
]


def real_system(board: OpenBoard, hertz: float) -> Any:
    base = importlib.import_module(f"litex_boards.targets.{board.target}").BaseSoC

    def add_sdram(soc: Any, name: str, phy: Any, module: Any, **options: Any) -> None:
        soc.dram_parts = phy, module
        base.add_sdram(soc, name, dram.behind_registers(soc, phy), module, **options | {"l2_cache_size": 0})

    kind = type("System", (base,), {"add_sdram": add_sdram})
    soc = kind(sys_clk_freq=hertz, with_led_chaser=False, **_BARE, **board.options)
    found = soc.sdram.crossbar.controller.data_width, soc.bus.regions["main_ram"].size >> 20, soc.platform.device
    if found != (board.memory.data_bits, board.memory.megabytes, board.part):
        sys.exit(f"open_boards.toml disagrees with litex-boards, which has the bits, megabytes and part {found}")
    links.add_serial(soc, links.BAUD)
    if board.ethernet is not None:
        links.add_ethernet(soc, links.rgmii(soc, board.ethernet))
    return soc


def simulated_system(board: OpenBoard, real: Any) -> Any:
    soc = SoCCore(SimPlatform("SIM", _SIMULATED_PINS), real.sys_clk_freq, **_BARE)
    soc.crg = CRG(soc.platform.request("sys_clk"))
    phy, chip = real.dram_parts
    dram.add_model(soc, phy, chip, board.memory.address_bits)
    links.add_serial(soc, real.sys_clk_freq / _SIMULATED_CYCLES_A_BIT)
    pins = soc.platform.request("eth")  # one harness serves every board
    if board.ethernet is not None:
        links.add_ethernet(soc, LiteEthPHYModel(pins))
    return soc


def add_kernels(soc: Any, page_bytes: int, ports: list[int]) -> None:
    soc.kernels = kernels = Module()
    reset, left = CSR(name="reset"), Signal(max=_RESET_CYCLES, reset=_RESET_CYCLES - 1, name="reset_left")
    halted, awake = Signal(name="halted"), Signal(name="awake")
    kernels.get_csrs = lambda: [reset]
    kernels.sync += If(reset.re, left.eq(left.reset)).Elif(left != 0, left.eq(left - 1))
    kernels.sync += [halted.eq(left != 0), awake.eq(~halted)]
    pins = {"i_clock_reset_clk": ClockSignal(), "i_clock_reset2x_clk": 0, "i_clock_reset_reset_reset_n": awake}
    pins |= _register_window(soc)

    # A kernel that polls one word would otherwise keep its bank from the host for ever.
    host_waits = Signal(name="host_waits")
    kernels.sync += host_waits.eq(soc.sdram.crossbar.masters[0].cmd.valid)
    for number, lane in enumerate(dram.Lane(lane, count, page_bytes) for count in ports for lane in range(count)):
        name = f"kernel_mem{number}"
        pins |= _pins(name, *dram.avalon_port(soc, name, lane, halted, host_waits))
    kernels.specials += Instance("kernel_system", **pins)
    soc.add_rom("facts", FACTS_BASE, FACTS_BYTES)


def _register_window(soc: Any) -> dict[str, Any]:
    """Halves of the 64-bit words of `kernel_cra`."""
    bus = wishbone.Interface()
    soc.bus.add_slave("kernels", bus, SoCRegion(origin=KERNELS_BASE, size=KERNELS_BYTES, cached=False))
    asked, waits, answers = (Signal(name=f"cra_{name}") for name in ("asked", "waits", "answers"))
    answer, asks, is_high = Signal(64, name="cra_answer"), bus.cyc & bus.stb & ~asked, bus.adr[0]
    soc.sync += [
        If(bus.ack, asked.eq(0)).Elif(asks & ~waits, asked.eq(1)),
        bus.ack.eq(answers | (asks & ~waits & bus.we)),
        bus.dat_r.eq(Mux(is_high, answer[32:], answer[:32])),
    ]
    inputs = {
        **{"read": asks & ~bus.we, "write": asks & bus.we, "address": Cat(Replicate(0, 3), bus.adr[1:28])},
        **{"writedata": Replicate(bus.dat_w, 2), "burstcount": 1, "debugaccess": 0},
        "byteenable": Cat(bus.sel & Replicate(~is_high, 4), bus.sel & Replicate(is_high, 4)),
    }
    return _pins("kernel_cra", inputs, {"waitrequest": waits, "readdata": answer, "readdatavalid": answers})


def _pins(prefix: str, inputs: dict[str, Any], outputs: dict[str, Any]) -> dict[str, Any]:
    ways = (("i", inputs), ("o", outputs))
    return {f"{way}_{prefix}_{role}": signal for way, signals in ways for role, signal in signals.items()}


def simulated_verilog(soc: Any) -> Any:
    fragment = soc.get_fragment()
    soc.platform.finalize(fragment)
    return soc.platform.get_verilog(fragment, name=TOP)


def write_system(soc: Any, folder: Path) -> None:
    """Leaves Verilog that needs no other file and is the same each time, and for a real board its pins."""
    soc.finalize()
    soc.facts.mem.init = facts(soc)
    folder.mkdir()
    if isinstance(soc.platform, SimPlatform):
        output = simulated_verilog(soc)
        text, contents = output.main_source, output.data_files
    else:
        soc.platform.build(soc, build_dir=str(folder), build_name=TOP, run=False)
        text = (folder / f"{TOP}.v").read_text()
        contents = {path.name: path.read_text() for path in folder.glob("*.init")}
        for path in [path for path in folder.iterdir() if path.suffix != ".lpf"]:
            path.unlink()

    def filled(found: re.Match[str]) -> str:
        return "\n\t".join(f"{found[2]}[{at}] = 'h{word};" for at, word in enumerate(contents[found[1]].split()))

    text = re.sub(r'\$readmemh\("(.+?)", (\w+)\);', filled, text)
    (folder / f"{TOP}.v").write_text(re.sub(r"(?m)^//.*(Date|sha1|Auto-Generated).*\n", "", text))


def main(folder: str, name: str, megahertz: str, *lanes: str) -> None:
    logging.disable(logging.WARNING)
    real = real_system(OPEN_BOARDS[name], float(megahertz) * 1e6)
    for kind, soc in (("simulated", simulated_system(OPEN_BOARDS[name], real)), ("real", real)):
        add_kernels(soc, OPEN_BOARDS[name].memory.page_bytes, list(map(int, lanes)))
        write_system(soc, Path(folder, kind))


if __name__ == "__main__":
    main(*sys.argv[1:])
