"""The words behind a register map, in which fields are placed by their byte offset."""

from collections.abc import Callable
from dataclasses import replace

from headrace.rtl.interfaces.agents import Access, RegisterAgent
from headrace.rtl.interfaces.shell import Shell, index_bits, scatter
from headrace.rtl.netlist import Const, Signal, Wire, any_of, concat, mux

Server = Callable[[Access, Signal], Signal]
"""Takes accesses with their address in words, and returns the answer to the last cycle's read."""


class RegisterFile:
    def __init__(self, shell: Shell, agent: RegisterAgent) -> None:
        self._shell, self._agent, self._access = shell, agent, agent.access
        self._word_bytes = agent.access.byteenable.width
        self._selects: dict[int, Wire] = {}
        self._shown: dict[int, list[tuple[int, Signal]]] = {}
        self._regions: list[tuple[int, int, Server]] = []
        self._words = 0

    @property
    def word_bytes(self) -> int:
        return self._word_bytes

    @property
    def end(self) -> int:
        """The offset of the first word after all that are in use."""
        return self._words * self._word_bytes

    @property
    def is_written(self) -> Signal:
        return self._access.write

    def reserve(self, end: int) -> None:
        self._words = max(self._words, end // self._word_bytes)

    def show(self, offset: int, value: Signal) -> None:
        """Let the outside read `value`."""
        low, word_bits = 0, 8 * self._word_bytes
        while low < value.width:
            word, shift = divmod(8 * offset + low, word_bits)
            part = value.bits(low, min(word_bits - shift, value.width - low))
            self._shown.setdefault(word, []).append((shift, part))
            self._select(word * self._word_bytes)
            low += part.width

    def store(self, name: str, offset: int, bits: int, reset: int | None = None) -> Signal:
        """A value that the outside writes, a byte at a time if it likes, and may read back."""
        parts = []
        for low in range(0, bits, 8):
            at = offset + low // 8
            with self._shell.faults.lasting():
                part = self._shell.module.register(f"{name}_byte_{low // 8}", min(8, bits - low), reset)
            parts.append(part.write(self.byte(at).bits(0, part.width), self.writes(at)))
        value = self._shell.module.named(name, concat(parts))
        self.show(offset, value)
        return value

    def add_region(self, address_bits: int, serve: Server) -> int:
        """Hands over an aligned block of words after all else. Returns its offset."""
        block = -(-self._words >> address_bits)
        self._regions.append((block, address_bits, serve))
        self._words = block + 1 << address_bits
        return (block << address_bits) * self._word_bytes

    def reads(self, offset: int) -> Signal:
        return self._access.read & self._select(offset)

    def writes(self, offset: int) -> Signal:
        return self._access.write & self._select(offset) & self._access.byteenable.bits(offset % self._word_bytes)

    def byte(self, offset: int) -> Signal:
        """What the outside writes there."""
        return self._access.writedata.bits(8 * (offset % self._word_bytes), 8)

    def writes_bit(self, offset: int, value: int) -> Signal:
        """Whether the outside writes that value to bit 0."""
        bit = self.byte(offset).bits(0)
        return self.writes(offset) & (bit if value else ~bit)

    def finish(self) -> None:
        address, word_bits = self._agent.address(index_bits(self._words)), 8 * self._word_bytes
        for word, select in self._selects.items():
            select.drive(address.equals(word))
        shown = {word: scatter(fields, word_bits) for word, fields in self._shown.items()}
        # The words between fields read as zero.
        is_shown = any_of(self._selects[word] for word in sorted(shown))
        shell, access, value = self._shell, self._access, mux(is_shown, _word_at(address, shown), Const(0, word_bits))
        answer: Signal = shell.module.register("csr_answer", word_bits).write(value, access.read)
        for block, bits, serve in self._regions:
            is_chosen = address.bits(bits, address.width - bits).equals(block)
            own = replace(access, read=access.read & is_chosen, write=access.write & is_chosen)
            answer = mux(shell.delay("csr_region_read", own.read, 1), serve(own, address.bits(0, bits)), answer)
        self._agent.answer(answer, holds=not self._regions)

    def _select(self, offset: int) -> Signal:
        word = offset // self._word_bytes
        if word not in self._selects:
            self._words = max(self._words, word + 1)
            self._selects[word] = self._shell.module.wire(f"csr_at_{word * self._word_bytes:x}", 1)
        return self._selects[word]


def _word_at(address: Signal, words: dict[int, Signal]) -> Signal:
    """A tree that tests only the bits in which the addresses differ. Any other address gives any word."""
    for bit in range(address.width):
        select, pairs = address.bits(bit), words
        words = {at >> 1: mux(select, pairs.get(at | 1, word), pairs.get(at & ~1, word)) for at, word in pairs.items()}
    return words[0]
