"""One kernel's part of a register map, and what a driver must know to call the kernel through it."""

from dataclasses import dataclass, field
from enum import Enum, auto

from headrace.ir.design import Sort

WORD_BYTES = 8
"""Of Intel's maps."""
NARROW_WORD_BYTES = 4
KERNEL_ARGUMENTS = 0x80


class Layout(Enum):
    COMPONENT = auto()  # each value starts a word
    KERNEL = auto()  # small values share a word
    NARROW = auto()  # words of 32 bits, and a spare one after each value


@dataclass(frozen=True)
class Entry:
    name: str
    offset: int
    """From the start of the window."""
    bits: int = 0
    """Of the data in it; 0 for a control register."""


@dataclass(frozen=True)
class Value:
    """An argument or a result. Here and below, an offset is from the start of the whole map."""

    name: str
    offset: int
    bits: int
    sort: Sort


@dataclass(frozen=True)
class Handshake:
    start: int
    """Takes a 1."""
    status: int
    done_mask: int
    error_mask: int = 0
    interrupt_enables: tuple[int, ...] = ()
    """Each takes a 1."""
    interrupt_status: int | None = None
    """Takes a 1 if its bit 0 is set. Without it, reading `status` ends the interrupt."""


@dataclass(frozen=True)
class Region:
    """An agent memory among the registers."""

    name: str
    offset: int
    elements: int
    element_bytes: int
    stride: int


@dataclass
class Window:
    kernel: str
    base: int
    layout: Layout
    end: int = 0
    entries: list[Entry] = field(default_factory=list)
    handshake: Handshake | None = None
    arguments: list[Value] = field(default_factory=list)
    result: Value | None = None
    sizes: dict[str, int] = field(default_factory=dict)
    """The offset of each field of an NDRange."""
    required_sizes: dict[str, int] = field(default_factory=dict)
    most_group_items: int = 0

    def control(self, name: str, offset: int) -> int:
        self.entries.append(Entry(name, offset))
        self.end = max(self.end, offset + (NARROW_WORD_BYTES if self.layout is Layout.NARROW else WORD_BYTES))
        return self.base + offset

    def allocate(self, name: str, bits: int, own_word: bool = False, at: int | None = None) -> int:
        """`at` counts from a kernel's first argument."""
        size = -(-bits // 8)
        if self.layout is Layout.NARROW:
            offset, self.end = self.end, self.end + round_up(size, NARROW_WORD_BYTES) + NARROW_WORD_BYTES
            self.entries.append(Entry(name, offset, bits))
            return self.base + offset
        is_packed = self.layout is Layout.KERNEL and not own_word
        align = min(1 << (size - 1).bit_length(), WORD_BYTES) if is_packed else WORD_BYTES
        offset = round_up(self.end, align) if at is None else KERNEL_ARGUMENTS + at
        self.end = offset + round_up(size, align)
        word_bits = 8 * WORD_BYTES
        for word, low in enumerate(range(0, bits, word_bits)):
            part = f"{name}_{word}" if bits > word_bits else name
            self.entries.append(Entry(part, offset + low // 8, min(word_bits, bits - low)))
        return self.base + offset

    def argument_register(self, name: str) -> str:
        return f"arg_arg_{name}" if self.layout is Layout.KERNEL else f"arg_{name}"

    def pipe_register(self, pipe: str, role: str, bits: int) -> int:
        name = f"pipe_{pipe}_{role}" if self.layout is Layout.NARROW else f"acl_c_{pipe}_pipe_channel_{role}"
        return self.allocate(name, bits, own_word=True)


def round_up(value: int, multiple: int) -> int:
    return -(-value // multiple) * multiple
