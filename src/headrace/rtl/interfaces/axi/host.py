"""A memory port as an AXI4 manager.

All transactions have one id, so reads keep their order and so do writes. `ordering.py` orders one kind with the other.
A burst lies within an aligned block of at most 16 beats, so it crosses no 4 KiB boundary and suits AXI3 too.
"""

from headrace.diagnostics import CompileError
from headrace.rtl.interfaces.axi.ordering import REMEMBERED_WRITES, ReadAddress, after_earlier_writes, open_loads
from headrace.rtl.interfaces.description import InterfaceKind
from headrace.rtl.interfaces.hosts import AnsweredHost, Answers, zero_unwritten_bytes
from headrace.rtl.interfaces.issue import LONGEST_BURST, Issue, Request
from headrace.rtl.interfaces.port_use import Link, Order, PortUse
from headrace.rtl.interfaces.shell import Shell, scatter
from headrace.rtl.netlist import HIGH, LOW, Const, Signal, is_const, mux

_WIDEST_BITS = 1024
_INCREMENTING = Const(1, 2)
_BUFFERABLE_MODIFIABLE = Const(0b0011, 4)
MOST_WRITES = 32


class AxiHost(AnsweredHost):
    def __init__(self, shell: Shell, use: PortUse) -> None:
        port = use.port
        if port.data_bits > _WIDEST_BITS:
            message = f"this access goes through a port of {port.data_bits} bits, and AXI has at most {_WIDEST_BITS}"
            raise CompileError(use.links[0][0].location, message, "lower its dwidth")
        pins = shell.interface(f"m_axi_gmem{use.number}", InterfaceKind.AXI_HOST)
        super().__init__(shell, use, pins, MOST_WRITES if use.order is Order.FREE else REMEMBERED_WRITES)
        self.longest_burst = port.max_burst if port.max_burst > 1 else LONGEST_BURST
        self._open_loads = open_loads(shell, use)
        self._read_waits = shell.module.wire(f"{port.name}_holds_writes", 1)

    def admits(self, link: Link) -> Signal:
        waits = self._open_loads.get(link[1].process, LOW) | self._read_waits if link[0].writes else LOW
        return super().admits(link) & ~waits

    def shape_payload(self, payload: Signal) -> Signal:
        return zero_unwritten_bytes(payload)

    def connect(self, issue: Issue, granted: Request) -> Answers:
        shell, pins, port, request = self.shell, self.pins, self.use.port, issue.request
        ready = {channel: pins.input(f"{channel}ready") for channel in ("aw", "w", "ar")}
        responds, answers = pins.input("bvalid"), pins.input("rvalid")
        has_written = shell.module.wire(f"{port.name}_has_written", 1)

        shown = ReadAddress(request.read, request.line, issue.more_beats)
        if self.use.order is Order.FREE:
            read_goes: Signal = ready["ar"]
            self._read_waits.drive(LOW)
        else:
            shown, read_goes, waits = after_earlier_writes(
                shell, self.use, issue, shown, ready["ar"], has_written, responds
            )
            self._read_waits.drive(waits)
        self._address_channel("ar", shown.valid, shown.line, shown.more_beats)
        beat_goes = self._write_channels(issue, ready["aw"], ready["w"])
        has_written.drive(request.write & beat_goes & issue.is_last_beat)
        self.waitrequest.drive(~mux(request.write, beat_goes, read_goes))

        for channel in ("b", "r"):
            pins.input(f"{channel}id")
            pins.output(f"{channel}ready", HIGH)
        read_fails, write_fails = answers & pins.input("rresp", 2).bits(1), responds & pins.input("bresp", 2).bits(1)
        self.count(issue, granted, answers & pins.input("rlast"), responds, (read_fails, write_fails))
        return Answers(pins.input("rdata", port.data_bits), answers & ~read_fails & ~shell.faults.halted)

    def _write_channels(self, issue: Issue, address_ready: Signal, data_ready: Signal) -> Signal:
        """Returns whether a beat is through. Its address and its data may be taken in either order."""
        shell, pins, port, request = self.shell, self.pins, self.use.port, issue.request
        writes = request.write
        address_sent, data_sent = (shell.module.register(f"{port.name}_{part}_sent", 1, 0) for part in ("aw", "w"))
        goes = shell.module.named(f"{port.name}_beat_goes", (address_sent | address_ready) & (data_sent | data_ready))
        address_sent.write((address_sent | address_ready) & ~(goes & issue.is_last_beat), writes)
        data_sent.write((data_sent | data_ready) & ~goes, writes)
        self._address_channel("aw", writes & ~address_sent, request.line, issue.more_beats)
        pins.output("wvalid", writes & ~data_sent)
        pins.output("wdata", request.payload.bits(0, port.data_bits))
        pins.output("wstrb", request.payload.bits(port.data_bits, port.data_bits // 8))
        pins.output("wlast", writes & issue.is_last_beat)
        return goes

    def _address_channel(self, channel: str, valid: Signal, line: Signal, more_beats: Signal) -> None:
        port, is_used = self.use.port, not is_const(valid, 0)
        fields = {
            "valid": valid,
            "addr": scatter([(port.address_bits - line.width, line)] * is_used, port.address_bits),
            "id": LOW,
            "len": more_beats.resized(8) if is_used else Const(0, 8),
            "size": Const((port.data_bits // 8).bit_length() - 1, 3),
            "burst": _INCREMENTING,
            "lock": LOW,
            "cache": _BUFFERABLE_MODIFIABLE,
            "prot": Const(0, 3),
            "qos": Const(0, 4),
        }
        for role, signal in fields.items():
            self.pins.output(channel + role, signal)
