"""What a memory port asks of its bus, and what the buses that answer every write have in common."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from headrace.rtl.interfaces.issue import Issue, Request, after_counted_writes
from headrace.rtl.interfaces.port_use import Link, PortUse
from headrace.rtl.interfaces.shell import Flow, Pins, Shell
from headrace.rtl.netlist import HIGH, LOW, Const, Signal, concat, mux


@dataclass(frozen=True)
class Answers:
    data: Signal
    valid: Signal


class Host(ABC):
    may_wait = True
    fixed_latency = False
    longest_burst = 1

    def __init__(self, shell: Shell, use: PortUse, pins: Pins) -> None:
        self.shell, self.use, self.pins = shell, use, pins
        self.waitrequest = shell.module.wire(f"{use.port.name}_waits", 1)
        """Whether the request that is shown stays for another cycle."""
        self.owes_responses: Signal = LOW
        """Whether it has taken writes that are not done."""

    def admits(self, link: Link) -> Signal:
        """Whether the link may ask in this cycle."""
        return HIGH

    def shape_payload(self, payload: Signal) -> Signal:
        """It comes before the last register, where forcing a bit costs no logic."""
        return payload

    def shape_request(self, request: Request) -> Request:
        """Likewise, unless requests form bursts."""
        return request

    @abstractmethod
    def connect(self, issue: Issue, granted: Request) -> Answers | None:
        """Adds the pins, and drives `waitrequest`. `granted` is what enters the issue if that accepts it."""

    @abstractmethod
    def after_writes(self, name: str, flow: Flow, is_rare: bool) -> Flow:
        """Delays each word until the writes before it are done. If words are rare, they may wait one at a time."""


class AnsweredHost(Host):
    """A write is done when its response arrives, and any response may be an error. `most_writes` is a power of two."""

    def __init__(self, shell: Shell, use: PortUse, pins: Pins, most_writes: int) -> None:
        super().__init__(shell, use, pins)
        self._most_writes, name = most_writes, use.port.name
        if use.port.fixed_latency and use.port.space is not None:
            message = f"port '{pins.table().name}' has no fixed latency on this bus; a simulation uses the one stated"
            shell.remark(use.links[0][0].location, message)
        self._opens, self._closes = (shell.module.wire(f"{name}_write_{role}", 1) for role in ("opens", "closes"))
        self._open_writes = shell.count(f"{name}_open_writes", most_writes, self._opens, self._closes)
        self.owes_responses = ~self._open_writes.equals(0)
        self._is_full = self._open_writes.bits(most_writes.bit_length() - 1)

    def admits(self, link: Link) -> Signal:
        return ~self.shell.faults.halted & (~self._is_full if link[0].writes else HIGH)

    def count(
        self, issue: Issue, granted: Request, read_ends: Signal, write_ends: Signal, fails: tuple[Signal, Signal]
    ) -> None:
        """Follows each burst from its first request to its last response. `fails` are for a read and a write."""
        shell, use, opens = self.shell, self.use, issue.accepts & ~issue.extends
        self._opens.drive(granted.write & opens)
        self._closes.drive(write_ends)
        is_quiet = self._open_writes.equals(0) if use.writes else HIGH
        if use.reads:
            most = sum(link.outstanding for link, _ in use.links)
            is_quiet &= shell.count(f"{use.port.name}_open_reads", most, granted.read & opens, read_ends).equals(0)
        shell.faults.watch(*fails, is_quiet)

    def after_writes(self, name: str, flow: Flow, is_rare: bool) -> Flow:
        shell, count = self.shell, self._open_writes
        if not is_rare:
            return after_counted_writes(shell, name, count, self._closes, self._most_writes)(name, flow)
        return after_rare_writes(shell, name, flow, count, self._closes)


def after_rare_writes(shell: Shell, name: str, flow: Flow, open_writes: Signal, closes: Signal) -> Flow:
    """Each word waits for the writes that were open when it came. Later ones must not hold it for ever."""
    waited = shell.module.register(f"{name}_waited", 1, reset=0)
    left = shell.module.register(f"{name}_awaited", open_writes.width)
    ahead = mux(waited, left, open_writes)
    is_clear = ahead.equals(0)
    left.write(ahead - (closes & ~is_clear).resized(open_writes.width))
    waited.write(flow.valid & ~flow.ready)
    return shell.gate(name, flow, is_clear)


def zero_unwritten_bytes(payload: Signal) -> Signal:
    """They would be left over from other stores, or X."""
    lanes = payload.width // 9
    enables = payload.bits(8 * lanes, lanes)
    return concat([*(mux(enables.bits(at), payload.bits(8 * at, 8), Const(0, 8)) for at in range(lanes)), enables])


def reading_whole_words(request: Request) -> Request:
    lanes = request.payload.width // 9
    enables = mux(request.read, Const(-1, lanes), request.payload.bits(8 * lanes, lanes))
    return Request(request.read, request.write, request.line, concat([request.payload.bits(0, 8 * lanes), enables]))
