"""Spreads one in-order port over the banks of a board's memory.

Each burst lies in one bank, where it waits in a queue of its own, so the banks work side by side. A word of the port
may be several beats of a bank. Answers wait for their turn in room that was set aside when the read left.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

from headrace.rtl.interfaces.description import InterfaceKind
from headrace.rtl.interfaces.hosts import after_rare_writes
from headrace.rtl.interfaces.shell import Flow, Pins, Shell, Stage, index_bits, scatter
from headrace.rtl.netlist import HIGH, LOW, Const, Signal, any_of, concat, mux, one_hot
from headrace.targets.board_model import Bank, GlobalMemory

_PAGES_QUEUED = 3
"""A stream stays with one bank for a page, so the others work only if whole pages can wait."""
_LEAST_QUEUE, _LONGEST_QUEUE = 16, 64
_MOST_OPEN_WRITES = 4096


@dataclass(frozen=True)
class Requests:
    """What an Avalon-MM host shows. Its address and count stand through a whole burst."""

    read: Signal
    write: Signal
    address: Signal
    burstcount: Signal
    writedata: Signal
    byteenable: Signal


@dataclass(frozen=True)
class Replies:
    waitrequest: Signal
    readdata: Signal
    readdatavalid: Signal


def connect_directly(shell: Shell, memory: GlobalMemory, bank: Bank, host: Requests) -> Replies:
    pins = _bank_pins(shell, memory, bank, host)
    if bank.has_write_ack:
        pins.input("writeack")
    return Replies(pins.input("waitrequest"), pins.input("readdata", memory.data_bits), pins.input("readdatavalid"))


def _bank_pins(shell: Shell, memory: GlobalMemory, bank: Bank, shown: Requests) -> Pins:
    pins = shell.interface(bank.port, InterfaceKind.HOST, addressUnits="SYMBOLS", bitsPerSymbol=8)
    widths = {"address": bank.address_bits, "burstcount": memory.max_burst.bit_length()}
    for role, signal in vars(shown).items():
        pins.output(role, signal.resized(widths.get(role, signal.width)))
    return pins


def spread(shell: Shell, memory: GlobalMemory, host: Requests, reads: list[int]) -> tuple[Replies, list[Stage]]:
    """`reads` has how many each link can have open. The stages delay a rare word until earlier writes end."""
    module, first = shell.module, memory.banks[0]
    if len(memory.banks) == 1 and not first.allowance and not first.has_write_ack:
        return connect_directly(shell, memory, first, host), []
    number, line = _locate(memory, host)
    accepts = module.wire(f"{memory.name}_accepts", 1)
    beats_left = module.register(f"{memory.name}_beats_left", host.burstcount.width, reset=0)
    opens = beats_left.equals(0)
    beats_left.write(mux(opens, host.burstcount, beats_left) - 1, host.write & accepts)

    sizes = _Sizes.of(memory, host, reads)
    chosen = [number.equals(index) for index in range(len(memory.banks))]
    paths = []
    for bank, is_chosen in zip(memory.banks, chosen, strict=True):
        taken = accepts & is_chosen
        command = concat([host.write, host.burstcount, line])
        bursts = shell.flow(f"{bank.port}_burst", command, taken & (host.read | (host.write & opens)))
        words = shell.flow(f"{bank.port}_word", concat([host.writedata, host.byteenable]), taken & host.write)
        paths.append(_BankPath(shell, memory, bank, sizes, bursts, words))
    turns = shell.flow(f"{memory.name}_turn", concat([host.burstcount, number]), host.read & accepts)
    accepts.drive(turns.ready & any_of(each & path.has_room for each, path in zip(chosen, paths, strict=True)))
    data, valid = _answer_in_turn(shell, memory.name, turns, sizes, [path.answers for path in paths])
    return Replies(~accepts, data, valid), [path.after_writes for path in paths]


def _locate(memory: GlobalMemory, host: Requests) -> tuple[Signal, Signal]:
    """The bank, and the word of the port within it."""
    low, within = (host.byteenable.width - 1).bit_length(), memory.banks[0].address_bits
    bank_bits = (len(memory.banks) - 1).bit_length()
    address = host.address.resized(within + bank_bits)
    if not bank_bits:
        return Const(0, 1), address.bits(low, within - low)
    page = memory.interleaved_bytes.bit_length() - 1 if memory.interleaved_bytes else within
    parts = [(low, page - low), (page + bank_bits, within - page)]
    return address.bits(page, bank_bits), concat([address.bits(*part) for part in parts if part[1]])


@dataclass(frozen=True)
class _Sizes:
    beats: int
    """In a word of the port."""
    count_bits: int
    queue: int
    answers: int
    """The words of one bank that may be on their way or waiting."""
    reads_stay_ahead: bool
    """Whether some link counts on no write overtaking its read."""

    @staticmethod
    def of(memory: GlobalMemory, host: Requests, reads: list[int]) -> "_Sizes":
        beats, longest = host.writedata.width // memory.data_bits, 1 << host.burstcount.width - 1
        pages = _PAGES_QUEUED * (memory.interleaved_bytes or 4096) // host.byteenable.width
        queue = min(max(_LEAST_QUEUE, pages if beats > 1 else 0), _LONGEST_QUEUE)
        sharers = len(memory.banks) if memory.interleaved_bytes else beats
        answers = max(min(sum(reads), memory.latency // sharers + pages), longest, 2)
        return _Sizes(beats, host.burstcount.width, queue, answers, 1 in reads)


class _BankPath:
    def __init__(
        self, shell: Shell, memory: GlobalMemory, bank: Bank, sizes: _Sizes, bursts: Flow, words: Flow
    ) -> None:
        module, name = shell.module, bank.port
        self._shell, self._name, self._sizes = shell, name, sizes
        self.has_room = bursts.ready & words.ready
        burst, _ = shell.fifo(f"{name}_bursts", bursts, sizes.queue)
        word, _ = shell.fifo(f"{name}_words", words, sizes.queue)
        writes, count = burst.data.bits(0), burst.data.bits(1, sizes.count_bits)
        line = burst.data.bits(1 + count.width, burst.data.width - 1 - count.width)

        is_free, read_leaves, write_leaves = (module.wire(f"{name}_{each}", 1) for each in ("free", "reads", "writes"))
        is_answered, is_done = module.wire(f"{name}_answered", 1), module.wire(f"{name}_write_done", 1)
        reserved = module.register(f"{name}_reserved", max(sizes.answers.bit_length(), count.width) + 1, reset=0)
        wanted = reserved + count.resized(reserved.width)
        reserved.write(mux(read_leaves, wanted, reserved) - is_answered.resized(reserved.width))
        open_writes = self._open_writes(words.valid, is_done)
        may_read = wanted.below(sizes.answers + 1)
        may_write: Signal = HIGH
        is_sending = module.wire(f"{name}_is_sending", 1)
        if bank.has_write_ack:  # such a memory keeps no order between reads and writes
            unacknowledged = shell.count(f"{name}_unacknowledged", _MOST_OPEN_WRITES, write_leaves, is_done)
            may_read &= ~self._meets("written", line, count, write_leaves, unacknowledged.equals(0))
            if sizes.reads_stay_ahead:
                may_write = is_sending | ~self._meets("read", line, count, read_leaves, reserved.equals(0))
        self.has_room &= open_writes.below(_MOST_OPEN_WRITES - sizes.beats)

        read, write = burst.valid & ~writes & may_read, burst.valid & writes & word.valid & may_write
        read_leaves.drive(read & is_free)
        write_leaves.drive(write & is_free)
        beats = scatter([(sizes.beats.bit_length() - 1, count)], count.width + sizes.beats.bit_length() - 1)
        sent = module.register(f"{name}_sent", beats.width, reset=0)
        is_last = (sent + 1).equals(beats)
        sent.write(mux(is_last, Const(0, sent.width), sent + 1), write_leaves)
        is_sending.drive(~sent.equals(0))
        burst.ready.drive(read_leaves | (write_leaves & is_last))
        word.ready.drive(write_leaves & self._is_beat(sent, sizes.beats - 1))

        data, enables = self._beat(word.data, sent, memory.data_bits)
        address = scatter([((word.data.width // 9 - 1).bit_length(), line)], bank.address_bits)
        shown = Requests(read, write, address, beats, data, enables)
        # With an allowance, whatever is shown is taken, and `waitrequest` only asks for a pause.
        pins = _bank_pins(
            shell, memory, bank, replace(shown, read=read_leaves, write=write_leaves) if bank.allowance else shown
        )
        waits = pins.input("waitrequest")
        is_free.drive(~shell.delay(f"{name}_waited", waits, 1, reset=1) if bank.allowance else ~waits)
        is_done.drive(pins.input("writeack") if bank.has_write_ack else write_leaves)
        self.answers = self._gather(pins.input("readdata", memory.data_bits), pins.input("readdatavalid"))
        is_answered.drive(self.answers.moves)
        self.after_writes: Callable[[str, Flow], Flow] = lambda stage, flow: after_rare_writes(
            shell, stage, flow, open_writes, is_done
        )

    def _open_writes(self, word_enters: Signal, is_done: Signal) -> Signal:
        """In beats, from the queue to their acknowledgement."""
        count = self._shell.module.register(f"{self._name}_open_writes", _MOST_OPEN_WRITES.bit_length(), reset=0)
        return count.write(mux(word_enters, count + self._sizes.beats, count) - is_done.resized(count.width))

    def _meets(self, kind: str, line: Signal, count: Signal, leaves: Signal, is_empty: Signal) -> Signal:
        """Whether the burst at hand lies within the span of those of the other kind that are still open."""
        module, last = self._shell.module, line + (count.resized(line.width) - 1)
        lowest, highest = (module.register(f"{self._name}_{end}_{kind}", line.width) for end in ("lowest", "highest"))
        lowest.write(line, leaves & (is_empty | line.below(lowest)))
        highest.write(last, leaves & (is_empty | highest.below(last)))
        return ~(is_empty | last.below(lowest) | highest.below(line))

    def _is_beat(self, count: Signal, beat: int) -> Signal:
        return count.bits(0, index_bits(self._sizes.beats)).equals(beat) if self._sizes.beats > 1 else HIGH

    def _beat(self, word: Signal, sent: Signal, bits: int) -> tuple[Signal, Signal]:
        beats = range(self._sizes.beats)
        data, enables = (
            one_hot([(self._is_beat(sent, beat), word.bits(low + beat * width, width)) for beat in beats])
            for low, width in ((0, bits), (bits * len(beats), bits // 8))
        )
        return data, enables

    def _gather(self, data: Signal, valid: Signal) -> Flow:
        module, name, beats = self._shell.module, self._name, self._sizes.beats
        if beats > 1:
            count = module.register(f"{name}_gathered", index_bits(beats), reset=0)
            count.write(count + 1, valid)
            earlier = module.register(f"{name}_earlier", data.width * (beats - 1))
            data = concat([earlier, data])
            earlier.write(data.bits(data.width - earlier.width, earlier.width), valid)
            valid &= count.equals(beats - 1)
        return self._shell.fifo(
            f"{name}_answers", self._shell.flow(f"{name}_answer", data, valid), self._sizes.answers
        )[0]


def _answer_in_turn(shell: Shell, name: str, turns: Flow, sizes: _Sizes, banks: list[Flow]) -> tuple[Signal, Signal]:
    turn, _ = shell.fifo(f"{name}_turns", turns, len(banks) * (sizes.answers + sizes.queue))
    count, number = turn.data.bits(0, sizes.count_bits), turn.data.bits(sizes.count_bits, index_bits(len(banks)))
    for index, bank in enumerate(banks):
        bank.ready.drive(turn.valid & number.equals(index))
    valid = any_of(bank.moves for bank in banks)
    given = shell.module.register(f"{name}_given", count.width, reset=0)
    is_last = (given + 1).equals(count)
    given.write(mux(is_last, Const(0, count.width), given + 1), valid)
    turn.ready.drive(valid & is_last)
    data = one_hot([(number.equals(index), bank.data) for index, bank in enumerate(banks)])
    return shell.delay(f"{name}_readdata", data, 1, reset=None), shell.delay(f"{name}_readdatavalid", valid, 1)


def idle_requests(memory: GlobalMemory) -> Requests:
    bits = memory.data_bits
    return Requests(LOW, LOW, Const(0, 1), Const(1, 1), Const(0, bits), Const(0, bits // 8))
