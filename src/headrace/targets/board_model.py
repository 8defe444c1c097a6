"""What the compiler knows of a board."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from headrace.targets.area import Area
from headrace.targets.open_boards import OpenBoard


@dataclass(frozen=True)
class Bank:
    port: str = "kernel_mem0"
    address: int = 0
    size: int = 1 << 30
    allowance: int = 0
    """How many more requests it takes once `waitrequest` has risen."""
    has_write_ack: bool = False

    @property
    def address_bits(self) -> int:
        return max(1, (self.size - 1).bit_length())


@dataclass(frozen=True)
class GlobalMemory:
    name: str = "DDR"
    banks: tuple[Bank, ...] = (Bank(),)
    data_bits: int = 512
    max_burst: int = 16
    latency: int = 100
    page_bytes: int = 0
    """After this many, interleaved addresses go on to the next bank."""
    config_address: int = 0
    """Of the register that tells the board's own logic whether they are interleaved."""
    interleaves: bool = True

    @property
    def interleaved_bytes(self) -> int:
        """0 if each bank has one range of addresses."""
        return self.page_bytes if self.interleaves and len(self.banks) > 1 else 0

    @property
    def address(self) -> int:
        return self.banks[0].address

    @property
    def size(self) -> int:
        return sum(bank.size for bank in self.banks)

    @property
    def is_regular(self) -> bool:
        """Whether some bits of an address are its bank, and the bits below and above them its place there."""
        first, line = self.banks[0], self.data_bits // 8
        if first.size < 4096 * len(self.banks) or self.address % (1 << (self.size - 1).bit_length()):
            return False
        powers = (len(self.banks), first.size, self.interleaved_bytes or line)
        follow = all(
            (bank.address, bank.size) == (self.address + n * first.size, first.size)
            for n, bank in enumerate(self.banks)
        )
        return len(self.banks) == 1 or (
            follow and all(n.bit_count() == 1 for n in powers) and line <= powers[2] <= first.size
        )

    def port_shape(self, demand_bits: int) -> tuple[int, int]:
        """The width and the longest burst of a port that can move that much in each cycle, if the banks together can.

        A burst must lie in one bank, and be one burst there.
        """
        if len(self.banks) == 1 or not self.is_regular:
            return self.data_bits, self.max_burst
        most_beats = min(self.max_burst, 8 * (self.interleaved_bytes or self.banks[0].size) // self.data_bits)
        most_beats = 1 << most_beats.bit_length() - 1
        beats = min(1 << (max(demand_bits - 1, 0) // self.data_bits).bit_length(), len(self.banks), most_beats)
        return beats * self.data_bits, most_beats // beats

    def in_lanes(self, first: int, count: int) -> "GlobalMemory":
        """As if it had that many banks, whose ports are numbered from `first`."""
        size = self.size // count
        return replace(self, banks=tuple(Bank(f"kernel_mem{first + n}", n * size, size) for n in range(count)))


@dataclass(frozen=True)
class Channel:
    """An I/O channel."""

    name: str
    port: str
    bits: int
    is_input: bool


@dataclass(frozen=True)
class Package:
    """What a board support package of Intel's kind adds."""

    spec: Path
    libraries: tuple[str, ...]
    """The MMD, after any that it needs."""
    commands: tuple[str, ...]
    qsys_file: str
    """The system that `kernel_system` must be put into, unless the package's own Verilog names it."""
    connections: tuple[tuple[str, str], ...]
    allowance: int
    """Of `kernel_cra`."""


@dataclass(frozen=True)
class Board:
    name: str
    device: str
    """As `find_target` takes it."""
    memories: tuple[GlobalMemory, ...] = (GlobalMemory(),)
    """The default one comes first."""
    channels: tuple[Channel, ...] | None = None
    """None if no file lists them."""
    reserved: Area = field(default_factory=Area, repr=False)
    """What its own logic takes of the part."""
    open: OpenBoard | None = field(default=None, repr=False)
    package: Package | None = field(default=None, repr=False)

    def memory_of(self, space: int | None) -> GlobalMemory:
        """For a `buffer_location`."""
        return self.memories[space if space and space < len(self.memories) else 0]

    def without_interleaving(self, name: str) -> "Board":
        named = self.memories[0].name if name == "default" else name
        return replace(
            self, memories=tuple(replace(m, interleaves=False) if m.name == named else m for m in self.memories)
        )
