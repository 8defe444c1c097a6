"""The LiteX system around `kernel_system`: LiteDRAM, and the host's links as masters of its bus. It has no CPU.

The clocks and the DRAM are those of the board's own target in litex-boards. A second system, for simulation, has
LiteDRAM's model in place of the PHY and a faster serial line, and is otherwise the same.

LiteX changes the working folder and the logging, so this runs as a program: FOLDER BOARD MEGAHERTZ LANES....
"""

import copy
import importlib
import logging
import re
import sys
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

from litedram.phy.model import SDRAMPHYModel
from liteeth.phy.model import LiteEthPHYModel
from litex.build.generic_platform import Pins, Subsignal
from litex.build.io import CRG
from litex.build.sim import SimPlatform
from litex.soc.integration.soc import SoCRegion
from litex.soc.integration.soc_core import SoCCore
from litex.soc.interconnect import stream, wishbone
from litex.soc.interconnect.csr import CSR, CSRStatus, CSRStorage
from migen import Cat, ClockSignal, Constant, If, Instance, Module, Mux, Replicate, Signal

from headrace.boards import links
from headrace.boards.facts import FACTS_BASE, FACTS_BYTES, KERNELS_BASE, KERNELS_BYTES, facts
from headrace.targets.open_boards import LONGEST_BURST, OPEN_BOARDS, OpenBoard

TOP = "system"
_BARE = {
    **{"cpu_type": None, "integrated_sram_size": 0, "with_uart": False, "with_timer": False, "with_ctrl": False},
    **{"ident_version": False, "bus_timeout": None},  # a timeout would answer with wrong data
}
_RESET_CYCLES = 1024
"""The reads that are on their way when the kernels are reset arrive within this."""
_SIMULATED_BYTES = 64 << 20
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


class Lane(NamedTuple):
    """It has every `count`th page of the memory."""

    number: int
    count: int
    page_bytes: int


def real_system(board: OpenBoard, hertz: float) -> Any:
    target = importlib.import_module(f"litex_boards.targets.{board.target}")
    soc = target.BaseSoC(sys_clk_freq=hertz, with_led_chaser=False, l2_size=0, **_BARE, **board.options)
    found = soc.sdram.crossbar.controller.data_width, soc.bus.regions["main_ram"].size >> 20, soc.platform.device
    if found != (board.memory.data_bits, board.memory.megabytes, board.part):
        sys.exit(f"open_boards.toml disagrees with litex-boards, which has the bits, megabytes and part {found}")
    links.add_serial(soc, links.BAUD)
    if board.ethernet is not None:
        links.add_ethernet(soc, links.rgmii(soc, board.ethernet))
    return soc


def simulated_system(board: OpenBoard, real: Any) -> Any:
    settings = real.sdram.controller.settings
    soc = SoCCore(SimPlatform("SIM", _SIMULATED_PINS), real.sys_clk_freq, **_BARE)
    soc.crg = CRG(soc.platform.request("sys_clk"))
    chip = SimpleNamespace(geom_settings=copy.copy(settings.geom), timing_settings=settings.timing)
    chip.geom_settings.rowbits -= max(0, board.memory.address_bits - (_SIMULATED_BYTES.bit_length() - 1))
    soc.model = SDRAMPHYModel(chip, settings.phy)
    soc.add_sdram("sdram", phy=soc.model, module=chip, l2_cache_size=0)
    if settings.phy.read_leveling:
        _add_read_window(soc, settings.phy)
    links.add_serial(soc, real.sys_clk_freq / _SIMULATED_CYCLES_A_BIT)
    pins = soc.platform.request("eth")  # one harness serves every board
    if board.ethernet is not None:
        links.add_ethernet(soc, LiteEthPHYModel(pins))
    return soc


def _add_read_window(soc: Any, phy: Any) -> None:
    """The registers of the ECP5's DDR3 PHY. As on a board, each byte lane reads rightly at a few settings only."""
    lanes, window = phy.databits // 8, Module()
    chosen, seen = CSRStorage(lanes, name="dly_sel"), CSRStatus(lanes, name="burstdet_seen")
    steps = [CSR(name=f"rdly_dq_{name}") for name in ("rst", "inc", "bitslip_rst", "bitslip")]
    window.get_csrs = lambda: [chosen, *steps, CSR(name="burstdet_clr"), seen]
    for lane in range(lanes):
        delay, slip = Signal(max=phy.delays, name="delay"), Signal(max=phy.bitslips, name="slip")
        actions = [delay.eq(0), delay.eq(delay + 1), slip.eq(0), slip.eq(slip + 1)]
        window.sync += [If(chosen.storage[lane] & step.re, action) for step, action in zip(steps, actions, strict=True)]
        window.comb += seen.status[lane].eq((slip == 1 + lane % 2) & (delay >= 2 + lane % 2) & (delay <= 5))
    soc.ddrphy = window
    spoilt = Cat(*(Replicate(~seen.status[lane], 8) for lane in range(lanes)))
    for given, taken in zip(soc.model.dfi.phases, soc.sdram.dfii.master.phases, strict=True):
        soc.sdram.comb += taken.rddata.eq(given.rddata ^ Replicate(spoilt, phy.dfi_databits // phy.databits))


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
    for number, lane in enumerate(Lane(lane, count, page_bytes) for count in ports for lane in range(count)):
        pins |= _memory_port(soc, f"kernel_mem{number}", lane, halted, host_waits)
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


def _memory_port(soc: Any, name: str, lane: Lane, halted: Any, yields: Any) -> dict[str, Any]:
    """An Avalon-MM agent on a port of LiteDRAM: a command a cycle, with any number of reads in flight.

    No burst crosses an aligned block of the longest.
    """
    port = soc.sdram.crossbar.get_port()
    low_bits, burst_bits = (port.data_width // 8).bit_length() - 1, LONGEST_BURST.bit_length()
    lane_bits, page_bits = lane.count.bit_length() - 1, lane.page_bytes.bit_length() - 1 - low_bits
    word = Signal(port.address_width - lane_bits, name=f"{name}_word")
    widths = {"read": 1, "write": 1, "address": low_bits + len(word), "burstcount": burst_bits}
    widths |= {"writedata": port.data_width, "byteenable": port.data_width // 8}
    host = SimpleNamespace(**{role: Signal(bits, name=f"{name}_{role}") for role, bits in widths.items()})
    reads_left, writes_left = (Signal(burst_bits, name=f"{name}_{kind}_left") for kind in ("reads", "writes"))
    data, command = stream.SyncFIFO(port.wdata.description, LONGEST_BURST), port.cmd
    soc.submodules += data
    accepts = (~command.valid | (command.ready & (reads_left == 0))) & data.sink.ready & ~halted & ~yields
    soc.comb += [
        command.addr.eq(
            Cat(word[:page_bits], *(Constant(lane.number >> bit & 1, 1) for bit in range(lane_bits)), word[page_bits:])
        ),
        data.sink.valid.eq(host.write & accepts),
        data.sink.data.eq(host.writedata),
        data.sink.we.eq(host.byteenable),
        data.source.connect(port.wdata),
        port.rdata.ready.eq(1),
    ]
    soc.sync += [
        If(
            command.valid & command.ready,
            word[:burst_bits].eq(word[:burst_bits] + 1),
            If(reads_left == 0, command.valid.eq(0)).Else(reads_left.eq(reads_left - 1)),
        ),
        If(
            (host.read | host.write) & accepts,
            command.valid.eq(1),
            command.we.eq(host.write),
            If(writes_left == 0, word.eq(host.address[low_bits:])),
            If(host.read, reads_left.eq(host.burstcount - 1)),
            If(host.write, writes_left.eq(Mux(writes_left == 0, host.burstcount, writes_left) - 1)),
        ),
        If(halted, writes_left.eq(0)),
    ]
    answers = {"waitrequest": ~accepts, "readdata": port.rdata.data, "readdatavalid": port.rdata.valid}
    return _pins(name, answers, vars(host))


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
