"""A planned design as a board holds it: the Verilog of `kernel_system`, and what the host must know to drive it."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from headrace.boards.autodiscovery import argument_offsets, autodiscovery
from headrace.diagnostics import NOWHERE, CompileError
from headrace.frontend.opencl.kernels import Kernel as Signature
from headrace.ir.design import Design, PipeRole
from headrace.plan.model import DesignPlan
from headrace.rtl.boundary import ProcessModule
from headrace.rtl.interfaces import Top, assemble
from headrace.rtl.interfaces.description import Interface
from headrace.rtl.interfaces.hosting import Hosting
from headrace.rtl.interfaces.kernel_system import NAME, wrap
from headrace.rtl.lowering import lower_design
from headrace.rtl.verilog import print_modules
from headrace.targets.board_model import Board, GlobalMemory
from headrace.targets.open_boards import LANES


@dataclass(frozen=True)
class System:
    board: Board
    plan: DesignPlan
    top: Top
    hosting: Hosting
    files: dict[str, str]
    interfaces: list[Interface]
    """Those of `kernel_system`."""
    memories: list[GlobalMemory]
    """As its ports show them."""
    id: str
    autodiscovery: str


def build_system(
    plan: DesignPlan, board: Board, counters: bool, libraries: Mapping[str, str], signatures: Mapping[str, Signature]
) -> System:
    """`libraries` has the Verilog of RTL libraries. `signatures` has the kernels of an OpenCL program, by symbol."""
    design, processes = plan.design, lower_design(plan)
    ports = [port.name for port in design.ports if any(n.port is port for each in processes for n in each.links)]
    memories = _assign_ports(design, board, ports, _lanes(processes, ports))
    edge = {pipe.name: pipe for pipe in design.pipes if pipe.role in (PipeRole.INPUT, PipeRole.OUTPUT)}
    channels = board.channels or ()
    for channel in (each for each in channels if each.name in edge):
        pipe = edge[channel.name]
        if (pipe.role is PipeRole.INPUT, pipe.width) != (channel.is_input, channel.bits):
            shape = f"an {'input' if channel.is_input else 'output'} of {channel.bits} bits"
            raise CompileError(pipe.location, f"the board's I/O channel '{channel.name}' is {shape}", "declare it so")
    hosting = Hosting(frozenset(each.name for each in channels), argument_offsets(design, signatures))
    top = assemble(design, processes, counters, hosting=hosting)
    files = print_modules(top.module, design.name) | dict(libraries)

    identity = repr((board, plan.target.clock_mhz, sorted(files.items())))
    design_id = hashlib.sha1(identity.encode(errors="surrogateescape"), usedforsecurity=False).hexdigest()
    text = autodiscovery(design_id, board, top, signatures)
    shell = wrap(top, board, memories, [link for each in processes for link in each.links], text.encode())
    if clash := set(files) & set(wrapper := print_modules(shell.module, NAME)):
        raise CompileError(NOWHERE, f"a board has a module of its own in {min(clash)}", "give the design another name")
    return System(
        board, plan, top, hosting, files | wrapper, shell.interfaces, [each for each, _ in memories], design_id, text
    )


def _lanes(processes: Sequence[ProcessModule], ports: list[str]) -> int:
    streams = sum(link.streams for each in processes for link in each.links)
    return LANES if len(ports) == 1 and streams > 1 else 1


def _assign_ports(design: Design, board: Board, ports: list[str], lanes: int) -> list[tuple[GlobalMemory, str]]:
    default, *others = board.memories
    if board.open:  # LiteDRAM has as many ports as are wanted
        return [(default.in_lanes(number * lanes, lanes), port) for number, port in enumerate(ports)]
    if any(board.memory_of(port.space) is not default for port in design.ports if port.name in ports):
        raise CompileError(NOWHERE, f"only the default memory, '{default.name}', is driven", "remove buffer_location")
    if len(ports) > 1:
        raise CompileError(NOWHERE, f"two ports lead to the memory '{default.name}'", "remove buffer_location")
    if not default.is_regular:
        raise CompileError(NOWHERE, f"the banks of '{default.name}' differ, or are no power of two in number or size")
    return [(default, "".join(ports)), *((memory, "") for memory in others)]
