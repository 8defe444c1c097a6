"""A design's registers: the file behind the bus's agent, a window in it for each kernel, and any agent memories."""

from collections.abc import Callable
from functools import partial

from headrace.ir.design import Memory
from headrace.rtl.interfaces import agent_memories
from headrace.rtl.interfaces.agents import AvalonRegisters, RegisterAgent
from headrace.rtl.interfaces.axi.control import AxiRegisters
from headrace.rtl.interfaces.description import MemoryTable, Register
from headrace.rtl.interfaces.drivers import driver_files
from headrace.rtl.interfaces.headers import register_headers
from headrace.rtl.interfaces.processes import Bundle
from headrace.rtl.interfaces.register_file import RegisterFile
from headrace.rtl.interfaces.shell import Shell
from headrace.rtl.interfaces.windows import KERNEL_ARGUMENTS, Layout, Region, Window, round_up
from headrace.rtl.interfaces.wishbone import WishboneRegisters
from headrace.targets.buses import Bus

_WINDOW_BYTES = 0x100
_AGENTS: dict[Bus, Callable[[Shell], RegisterAgent]] = {
    Bus.AVALON: AvalonRegisters,
    Bus.AXI: AxiRegisters,
    Bus.WISHBONE: WishboneRegisters,
}


class RegisterMap:
    """The register file appears with the first register. Kernels take their windows one after another."""

    def __init__(self, shell: Shell) -> None:
        self._shell = shell
        self._file: RegisterFile | None = None
        self._windows: list[Window] = []
        self._regions: list[Region] = []

    @property
    def file(self) -> RegisterFile:
        if self._file is None:
            with self._shell.faults.lasting():
                self._file = RegisterFile(self._shell, _AGENTS[self._shell.bus](self._shell))
        return self._file

    def open_window(self, kernel: str) -> Window:
        if self._shell.bus is not Bus.AVALON:
            layout, start = Layout.NARROW, 0
        else:
            layout, start = (Layout.COMPONENT, 0) if self._shell.style == "hls" else (Layout.KERNEL, KERNEL_ARGUMENTS)
        self._windows.append(Window(kernel, self.next_base(), layout, start))
        return self._windows[-1]

    def next_base(self) -> int:
        """The first offset that is past every window and register."""
        end = max((window.base + window.end for window in self._windows if window.entries), default=0)
        return round_up(max(end, self._file.end if self._file else 0), _WINDOW_BYTES)

    def add_memory(self, memory: Memory, ram: Bundle | None) -> None:
        """This comes after every register."""
        serve = partial(agent_memories.serve_memory, self._shell, memory, ram)
        offset = self.file.add_region(agent_memories.address_bits(memory, self.file.word_bytes), serve)
        shape = memory.depth, agent_memories.element_bytes(memory), agent_memories.stride(memory, self.file.word_bytes)
        self._regions.append(Region(memory.name, offset, *shape))
        if ram:
            self._shell.description.memories.append(MemoryTable(None, offset, *shape))

    def listing(self) -> list[Register]:
        """Names say whose they are only if there are several kernels."""
        windows = [window for window in self._windows if window.entries]
        return [
            Register(f"{window.kernel}_" * (len(windows) > 1) + entry.name, window.base + entry.offset, entry.bits)
            for window in windows
            for entry in window.entries
        ]

    def finish(self, name: str, top: str) -> dict[str, str]:
        """Completes the hardware. Returns the headers and the drivers by path."""
        if self._file is None:
            return {}
        with self._shell.faults.lasting():
            self._file.finish()
        headers = register_headers(name, top, self._windows, self._regions)
        return headers | driver_files(name, self._windows, self._regions)
