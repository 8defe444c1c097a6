"""`kernel_system`: a design under the ports that a board support package expects, which our own boards have too.

The design's registers start at 0 of `kernel_cra`. The autodiscovery text is in a ROM that ends at the top, with its
length in the last eight bytes.
"""

from collections.abc import Mapping, Sequence
from dataclasses import fields

from headrace.rtl.boundary import MemoryLink
from headrace.rtl.interfaces.banks import Replies, Requests, connect_directly, idle_requests, spread
from headrace.rtl.interfaces.description import Interface, InterfaceKind, Top
from headrace.rtl.interfaces.shell import Shell, Stage, index_bits
from headrace.rtl.netlist import HIGH, LOW, Const, Module, Signal, mux
from headrace.targets.board_model import Board, Channel, GlobalMemory
from headrace.targets.buses import Bus

NAME = "kernel_system"
CLOCKING = "clock_reset_clk", "clock_reset_reset_reset_n"
_ADDRESS_BITS = 30
_ANSWERS, _PENDING_READS = 16, 4
"""A host may make several more requests after `waitrequest` has risen."""


def wrap(
    top: Top,
    board: Board,
    memories: Sequence[tuple[GlobalMemory, str]],
    links: Sequence[MemoryLink],
    text: bytes,
) -> Shell:
    """`memories` has each with the port that uses it, if any."""
    module = Module(NAME, f"{top.name} on a board.", CLOCKING)
    shell = Shell(module, top.style, Bus.AVALON)
    shell.interface("clock_reset2x", InterfaceKind.CLOCK).input("clk")
    design = _Design(module, top)
    stages: list[Stage] = []
    for memory, port in memories:
        for bank in () if port else memory.banks:
            connect_directly(shell, memory, bank, idle_requests(memory))
        if port:
            reads = [link.outstanding for link in links if link.port.name == port and not link.writes]
            replies, waits = spread(shell, memory, design.requests(port), reads)
            design.give(port, {each.name: getattr(replies, each.name) for each in fields(Replies)})
            stages += waits
    for channel in board.channels or ():
        _connect_channel(shell, design, channel)
    _connect_registers(shell, design, text, stages, board.package.allowance if board.package else 0)
    interrupt = top.description.interrupt
    irq = shell.interface("kernel_irq", InterfaceKind.INTERRUPT, associatedAddressablePoint="kernel_cra")
    irq.output("irq", design.outputs[interrupt.name] if interrupt else LOW)
    design.tie_off_the_rest()
    return shell


class _Design:
    def __init__(self, module: Module, top: Top) -> None:
        self._interfaces = {each.name: each for each in top.interfaces}
        inputs = {name: net for name, net in top.module.inputs.items() if name not in module.clocking}
        self._undriven = {name: module.wire(f"design_{name}", net.width) for name, net in inputs.items()}
        widths = {name: wire.width for name, wire in top.module.outputs.items()}
        self.outputs = module.instance(top.module.name, "u_design", {**module.clocking, **self._undriven}, widths)

    def interface(self, name: str) -> Interface | None:
        return self._interfaces.get(name)

    def take(self, interface: str, role: str, default: Signal = LOW) -> Signal:
        pin = self._interfaces[interface].pins.get(role)
        return self.outputs[pin.name] if pin else default

    def give(self, interface: str, signals: Mapping[str, Signal]) -> None:
        for role, pin in self._interfaces[interface].pins.items():
            if role in signals:
                self._undriven.pop(pin.name).drive(signals[role].resized(pin.bits))

    def requests(self, port: str) -> Requests:
        no_data = Const(0, 8 * self.take(port, "byteenable").width)
        return Requests(*(self.take(port, f.name, no_data if f.name == "writedata" else LOW) for f in fields(Requests)))

    def tie_off_the_rest(self) -> None:
        for wire in self._undriven.values():
            wire.drive(Const(0, wire.width))


def _connect_channel(shell: Shell, design: _Design, channel: Channel) -> None:
    pipe, bits, is_input = channel.name, channel.bits, channel.is_input
    pins = shell.interface(
        channel.port, InterfaceKind.SINK if is_input else InterfaceKind.SOURCE, dataBitsPerSymbol=bits
    )
    is_used = design.interface(pipe) is not None
    if is_input:
        given = {"data": pins.input("data", bits), "valid": pins.input("valid")}
        pins.output("ready", design.take(pipe, "ready") if is_used else LOW)
    else:
        given = {"ready": pins.input("ready")}
        for role, width in (("data", bits), ("valid", 1)):
            pins.output(role, (design.take(pipe, role) if is_used else LOW).resized(width))
    if is_used:
        design.give(pipe, given)


def _connect_registers(shell: Shell, design: _Design, text: bytes, stages: list[Stage], allowance: int) -> None:
    """An answer waits for the writes to memory before it, so whatever the host learns of has happened."""
    module, agent = shell.module, "csr_ring_root_avs"
    pins = shell.interface(
        "kernel_cra", InterfaceKind.AGENT, addressUnits="SYMBOLS", maximumPendingReadTransactions=_ANSWERS
    )
    pins.input("burstcount"), pins.input("debugaccess")
    waits = module.wire("cra_waits", 1)
    takes = HIGH if allowance else ~waits
    read, write = (shell.delay(f"cra_{role}s", pins.input(role) & takes, 1) for role in ("read", "write"))
    address, data, enables = (
        shell.delay(f"cra_{role}", pins.input(role, bits), 1, reset=None)
        for role, bits in (("address", _ADDRESS_BITS), ("writedata", 64), ("byteenable", 8))
    )
    word, is_rom = address.bits(3, _ADDRESS_BITS - 3), address.bits(_ADDRESS_BITS - 1)
    given = {"read": read & ~is_rom, "write": write & ~is_rom, "address": word, "writedata": data}
    design.give(agent, given | {"byteenable": enables})

    words = _rom_words(text)
    rom = module.read(module.ram("autodiscovery", 64, len(words), words), word.bits(0, index_bits(len(words))), read)
    answer = mux(shell.delay("cra_read_rom", is_rom, 1, reset=None), rom, design.take(agent, "readdata"))
    answers = shell.flow("cra_answer", answer, shell.delay("cra_answers", read, 1))
    is_busy: Signal = LOW
    if stages:
        answers, _ = shell.fifo("cra_waiting", answers, _ANSWERS + allowance)
        for index, stage in enumerate(stages):
            answers = stage(f"cra_after_bank{index}", answers)
        is_busy = ~shell.count("cra_pending", _ANSWERS + allowance, read, answers.moves).below(_PENDING_READS)
    answers.ready.drive(HIGH)
    waits.drive(design.take(agent, "waitrequest") | is_busy)
    pins.output("waitrequest", waits)
    pins.output("readdata", shell.delay("cra_readdata", answers.data, 1, reset=None))
    pins.output("readdatavalid", shell.delay("cra_readdatavalid", answers.valid, 1))


def _rom_words(text: bytes) -> list[int]:
    size = 1 << (len(text) + 8).bit_length()
    contents = text.ljust(size - 8, b"\0") + b"%08x" % len(text)
    return [int.from_bytes(contents[at : at + 8], "little") for at in range(0, size, 8)]
