"""What a top level has in place of pins when a host on a board drives it: all is in the register map.

The tables match the structs of runtime/board/tables.hpp field for field.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from headrace.ir.design import Pipe, PipeRole
from headrace.rtl.boundary import ProbeKind, ProcessModule
from headrace.rtl.interfaces.description import Place
from headrace.rtl.interfaces.processes import Processes
from headrace.rtl.interfaces.register_file import RegisterFile
from headrace.rtl.interfaces.shell import Flow, Shell, place
from headrace.rtl.interfaces.streams import PipeFlag, flags
from headrace.rtl.interfaces.windows import WORD_BYTES
from headrace.rtl.netlist import HIGH, Const, Signal, any_of, concat, mux

_DEEP_MAILBOX, _SHALLOW_MAILBOX = 256, 16
_WIDEST_DEEP_WORD = 72
"""Two block RAMs. Each visit to a mailbox costs the link's round trip, so depth is speed."""
_TIMER_BITS = 48
_STILL_BIT, _BARREN_BIT = 16, 24
"""The logarithms of the cycles after which nothing has moved, and no word has passed."""
_SHOWN = (
    *(ProbeKind.PROGRESS, ProbeKind.LOOP_ACTIVE, ProbeKind.BLOCKED_READ, ProbeKind.BLOCKED_WRITE),
    *(ProbeKind.FAILED_READ, ProbeKind.FAILED_WRITE),
)


@dataclass(frozen=True)
class MailboxTable:
    """A FIFO between the host and a pipe. A write to `level_register` pushes or pops the word at `data_register`."""

    is_input: bool
    word_bytes: int
    depth: int
    level_register: int
    data_register: int
    symbol: str
    formats: tuple[str, ...]


@dataclass(frozen=True)
class SignTable:
    """One bit of `Hosting.signs_register`: whether a probe has held since a word last passed on a pipe or a port."""

    kind: str
    process: str
    place: Place
    subject: str


@dataclass
class Hosting:
    pinned: frozenset[str] = frozenset()
    """The pipes that keep their pins, since the board has a use for them."""
    argument_offsets: Mapping[tuple[str, str], int] = field(default_factory=dict)
    """By kernel and argument: from the first argument's register, if another runtime dictates that."""
    mailboxes: list[MailboxTable] = field(default_factory=list)
    signs: list[SignTable] = field(default_factory=list)
    timer_registers: dict[str, int] = field(default_factory=dict)
    """By kernel: the cycles of its latest call."""
    cycles_register: int = 0
    """The cycles in which some kernel ran."""
    stillness_register: int = 0
    """Bit 0: nothing has moved for long. Bit 1: no word has passed for much longer."""
    signs_register: int = 0


@dataclass(frozen=True)
class Call:
    kernel: str
    begins: Signal
    ends: Signal


def receive_from_mailbox(shell: Shell, file: RegisterFile, hosting: Hosting, pipe: Pipe) -> Flow:
    table = _mailbox(file, hosting, pipe)
    word = file.store(f"{pipe.name}_word", table.data_register, pipe.width)
    flow = _queue(shell, file, table, pipe, shell.flow(f"{pipe.name}_in", word, file.writes(table.level_register)))
    if PipeFlag.NO_VALID | PipeFlag.REGISTER_MAP not in flags(pipe):
        return flow
    flow.ready.drive(HIGH)
    latest = shell.module.register(f"{pipe.name}_latest", pipe.width, reset=0).write(flow.data, flow.valid)
    return shell.flow(f"{pipe.name}_standing", latest, HIGH)


def send_to_mailbox(shell: Shell, file: RegisterFile, hosting: Hosting, pipe: Pipe, flow: Flow) -> None:
    table = _mailbox(file, hosting, pipe)
    if PipeFlag.NO_READY | PipeFlag.REGISTER_MAP in flags(pipe):  # a word that finds no room replaces the one before
        flow.ready.drive(HIGH)
        latest = shell.module.register(f"{pipe.name}_latest", pipe.width).write(flow.data, flow.valid)
        has_room = shell.module.wire(f"{pipe.name}_has_room", 1)
        flow = Flow(latest, shell.flag(f"{pipe.name}_is_new", flow.valid, has_room), has_room)
    oldest = _queue(shell, file, table, pipe, flow)
    oldest.ready.drive(file.writes(table.level_register))
    file.show(table.data_register, oldest.data)


def _mailbox(file: RegisterFile, hosting: Hosting, pipe: Pipe) -> MailboxTable:
    depth = max(pipe.depth, _DEEP_MAILBOX if pipe.width <= _WIDEST_DEEP_WORD else _SHALLOW_MAILBOX)
    registers = file.end, file.end + WORD_BYTES
    is_input = pipe.role is PipeRole.INPUT
    hosting.mailboxes.append(MailboxTable(is_input, -(-pipe.width // 8), depth, *registers, pipe.symbol, pipe.formats))
    return hosting.mailboxes[-1]


def _queue(shell: Shell, file: RegisterFile, table: MailboxTable, pipe: Pipe, entering: Flow) -> Flow:
    leaving, _ = shell.fifo(f"{pipe.name}_mailbox", entering, table.depth)
    file.show(table.level_register, shell.count(f"{pipe.name}_level", table.depth, entering.moves, leaving.moves))
    return leaving


def add_timers(shell: Shell, file: RegisterFile, hosting: Hosting, calls: Sequence[Call]) -> None:
    """The host starts a kernel only when its last call has ended."""
    module, running = shell.module, []
    for call in calls:
        begun, ended = shell.delay(f"{call.kernel}_begun", call.begins, 1), call.ends
        running.append(shell.flag(f"{call.kernel}_is_timed", call.begins & ~ended, ended))
        timer = module.register(f"{call.kernel}_timer", _TIMER_BITS)
        timer.write(mux(begun, Const(1, _TIMER_BITS), timer + 1), begun | running[-1])
        hosting.timer_registers[call.kernel] = file.end
        file.show(file.end, timer)
    cycles = module.register("cycles_run", _TIMER_BITS, reset=0)
    hosting.cycles_register = file.end
    file.show(file.end, cycles.write(cycles + 1, any_of(running)))


def add_signs(
    shell: Shell, file: RegisterFile, hosting: Hosting, processes: Processes, modules: Sequence[ProcessModule]
) -> None:
    """What the host needs in order to tell a deadlock from a long run, and to say where each kernel is."""
    probes = [
        (module.process, probe, shell.delay(f"{probe.wire}_held", outputs[f"{probe.wire}_out"], 1))
        for module in modules
        for outputs in [processes.outputs[module.process]]
        for probe in module.probes
    ]
    words = [*processes.pushes.values(), *processes.pops.values(), file.is_written]
    words += (end.input("ready") for links in processes.links.values() for _, end in links)
    passed = any_of(shell.delay("word_passed", each, 1) for each in words)
    moved = any_of(held for _, probe, held in probes if probe.kind in (ProbeKind.PROGRESS, ProbeKind.MEMORY_STALL))
    lulls = [_lull(shell, "still", passed | moved, _STILL_BIT), _lull(shell, "barren", passed, _BARREN_BIT)]
    hosting.stillness_register = file.end
    file.show(file.end, concat(lulls))

    signs = []
    for process, probe, held in (each for each in probes if each[1].kind in _SHOWN):
        is_state = probe.kind is ProbeKind.LOOP_ACTIVE
        signs.append(held if is_state else shell.flag(f"{probe.wire}_sign", held & ~passed, passed))
        hosting.signs.append(SignTable(probe.kind, process.name, place(probe.location), probe.subject))
    hosting.signs_register = file.end
    file.show(file.end, concat(signs))


def _lull(shell: Shell, name: str, event: Signal, bit: int) -> Signal:
    count = shell.module.register(f"{name}_cycles", bit + 1, reset=0)
    return count.write(mux(event, Const(0, count.width), count + 1), event | ~count.bits(bit)).bits(bit)
