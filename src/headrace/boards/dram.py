"""LiteDRAM in a board's system: its PHY, the model that stands for that, and the ports for kernels."""

import copy
from types import SimpleNamespace
from typing import Any, NamedTuple

from litedram.phy import dfi
from litedram.phy.model import SDRAMPHYModel
from litex.soc.interconnect import stream
from litex.soc.interconnect.csr import CSR, CSRStatus, CSRStorage
from migen import DIR_M_TO_S, Cat, Constant, If, Module, Mux, Replicate, Signal

from headrace.targets.open_boards import LONGEST_BURST

_SIMULATED_ADDRESS_BITS = 26


class Lane(NamedTuple):
    """It has one page in each `among` of the memory."""

    number: int
    among: int
    page_bytes: int


def behind_registers(soc: Any, phy: Any) -> Any:
    """A PHY for SDRAM at twice the system's rate has half a cycle for what it gets and gives. No other needs this."""
    if phy.settings.memtype != "SDR" or phy.settings.nphases == 1:
        return phy
    first, settings = phy.dfi.phases[0], copy.copy(phy.settings)
    near = dfi.Interface(len(first.address), len(first.bank), settings.nranks, settings.dfi_databits, settings.nphases)
    for ours, theirs in zip(near.phases, phy.dfi.phases, strict=True):
        for name, _, direction in ours.layout:
            source, target = (ours, theirs) if direction == DIR_M_TO_S else (theirs, ours)
            soc.sync += getattr(target, name).eq(getattr(source, name))
    settings.read_latency += 2
    return SimpleNamespace(dfi=near, settings=settings)


def add_model(soc: Any, phy: Any, chip: Any, address_bits: int) -> None:
    """In place of a board's PHY and its chip, of which a large one loses rows."""
    chip = SimpleNamespace(geom_settings=copy.copy(chip.geom_settings), timing_settings=chip.timing_settings)
    chip.geom_settings.rowbits -= max(0, address_bits - _SIMULATED_ADDRESS_BITS)
    soc.model = SDRAMPHYModel(chip, phy.settings)
    soc.add_sdram("sdram", phy=behind_registers(soc, soc.model), module=chip, l2_cache_size=0)
    if phy.settings.read_leveling:
        _add_read_window(soc, phy.settings)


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


def avalon_port(soc: Any, name: str, lane: Lane, halted: Any, yields: Any) -> tuple[dict[str, Any], dict[str, Any]]:
    """An Avalon-MM agent on a port of LiteDRAM: a command a cycle, with any number of reads in flight.

    Returns what the host gets and what it gives, by role. No burst crosses an aligned block of the longest.
    """
    port = soc.sdram.crossbar.get_port()
    low_bits, burst_bits = (port.data_width // 8).bit_length() - 1, LONGEST_BURST.bit_length()
    lane_bits, page_bits = lane.among.bit_length() - 1, lane.page_bytes.bit_length() - 1 - low_bits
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
    return answers, vars(host)
