"""What sets i++ apart from SYCL in a build. Everything else is common to them."""

from dataclasses import dataclass

from headrace.ir.accesses import extent, is_off_chip
from headrace.ir.design import Design, Memory, Port
from headrace.ir.nodes import Loop, Op, walk
from headrace.targets.board_model import Board


@dataclass(frozen=True)
class Dialect:
    interface: str
    """As in `Design.interface`."""
    macros: tuple[str, ...]
    host_macros: tuple[str, ...]
    device_macro: str
    default_device: str
    components: bool
    """Whether each kernel is a design of its own, and may call into files that hold no kernel."""
    fast_floats: bool = False
    """Whether `-fp-model=fast` is the default."""
    board: Board | None = None

    def default_port(self) -> Port:
        if self.components:
            return Port("avmm_0_rw", 64, 64, latency=1, fixed_latency=True, waitrequest=False)
        return Port("avm_mem_gmem0_0_port_0_0_rw", 512, 64, latency=100, max_burst=16)

    def fit_ports(self, design: Design) -> None:
        """Gives each port the shape of the board's memory, whatever the source declares."""
        if not self.board:
            return
        for port in design.ports:
            memory = self.board.memory_of(port.space)
            port.data_bits, port.max_burst = memory.port_shape(_demand_bits(design, port))
            port.latency, port.fixed_latency, port.waitrequest = memory.latency, False, True
            if self.board.open:
                port.address_bits = self.board.open.memory.address_bits

    def fit_statics(self, design: Design) -> None:
        """A board keeps its design from one host to the next, and only a reset comes between."""
        if self.board and (self.board.open or self.board.package):
            nodes = (node for process in design.processes for node in walk(process.body) if node.op is Op.STORE)
            for space in (node.access.space for node in nodes):
                if isinstance(space, Memory) and space.persistent and space.contents and not space.exposed:
                    space.restored_by_reset = True


def _demand_bits(design: Design, port: Port) -> int:
    """What the loops of all processes would move in a cycle, as far as their own accesses show."""

    def in_loop(loop: Loop) -> int:
        accesses = (node for node in loop.body if is_off_chip(node) and node.access.space is port)
        return 8 * sum(map(extent, accesses)) * (loop.asked.unroll or 1)

    loops = ([node for node in walk(each.body) if isinstance(node, Loop)] for each in design.processes)
    return sum(max((in_loop(loop) for loop in own if not loop.hints.calls), default=0) for own in loops)


HLS = Dialect("hls", ("__INTELFPGA_COMPILER__=241",), ("HLS_X86",), "HLS_SYNTHESIS", "Arria10", components=True)
SYCL = Dialect(
    "sycl", ("SYCL_LANGUAGE_VERSION=202001",), (), "__SYCL_DEVICE_ONLY__", "Agilex7", components=False, fast_floats=True
)
