"""Joins a design's processes to each other, and to the outside under Intel's port names."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from headrace.ir.design import Design, Kernel, Memory, Pipe, PipeRole, Port, Process
from headrace.ir.nodes import MEMORY_OPS, walk
from headrace.rtl.boundary import ProcessModule
from headrace.rtl.interfaces import streams
from headrace.rtl.interfaces.agent_memories import connect_agent_memory
from headrace.rtl.interfaces.agents import register_file_name
from headrace.rtl.interfaces.axi import streams as axi_streams
from headrace.rtl.interfaces.axi.packaging import port_attributes
from headrace.rtl.interfaces.calls import Invocation, is_tied_off
from headrace.rtl.interfaces.counters import HEADER, add_counters, events, export_probes
from headrace.rtl.interfaces.description import (
    ABSENT,
    Binding,
    Interface,
    InterfaceKind,
    KernelTable,
    PipeTable,
    ProbeTable,
    Top,
    clocking_names,
    reset_name,
)
from headrace.rtl.interfaces.hosting import Call, Hosting, add_signs, add_timers, receive_from_mailbox, send_to_mailbox
from headrace.rtl.interfaces.hosts import Host
from headrace.rtl.interfaces.library import call_library
from headrace.rtl.interfaces.memory_ports import connect_ports
from headrace.rtl.interfaces.port_use import PortUse
from headrace.rtl.interfaces.processes import Processes
from headrace.rtl.interfaces.register_map import RegisterMap
from headrace.rtl.interfaces.shell import Flow, Shell, place
from headrace.rtl.interfaces.templates import render
from headrace.rtl.interfaces.windows import Window
from headrace.rtl.netlist import HIGH, LOW, Const, Module, Signal, any_of, is_const
from headrace.targets.buses import Bus

_EDGE_ROLES = (PipeRole.INPUT, PipeRole.OUTPUT, PipeRole.PRINT)
_HANDSHAKE = ("call", "return")
_LIBRARY_RESET_CYCLES = 16
"""A user's module may need its pipeline flushed."""


def assemble(
    design: Design,
    processes: Sequence[ProcessModule],
    counters: bool = False,
    bus: Bus = Bus.AVALON,
    hosting: Hosting | None = None,
) -> Top:
    """`counters` asks for those of `-profile`. `hosting` asks for the top level of a board, and is filled in."""
    if counters or hosting:
        for process in processes:
            export_probes(process)
    always_runs = any(is_tied_off(design.interface, kernel) for kernel in design.kernels)
    name = design.name if bus is Bus.AVALON else f"{design.name}_{bus}"
    core = Module(f"{name}_core" if always_runs else name, f"The interfaces of {design.name}.", clocking_names(bus))
    shell = Shell(core, design.interface, bus)
    if bus is not Bus.AVALON and any(process.links for process in processes):
        shell.faults.expect(_LIBRARY_RESET_CYCLES if design.library_calls else 1)
    assembly = _Assembly(shell, design, processes, hosting)
    files = assembly.build(name, counters)
    module, interfaces = _tie_off(name, shell) if always_runs else (core, shell.interfaces)
    if bus is Bus.AXI:
        module.port_attributes = port_attributes(interfaces)
    if bus is Bus.AVALON:
        files[f"{name}_inst.v"] = render("inst.v", name=name, interfaces=interfaces, reset=reset_name(design.interface))
    if bus is Bus.AVALON and design.interface == "hls":
        files["interface_structs.v"] = "// For scripts that name this file. A struct is one port, laid out as in C++.\n"
    outside = module, design.interface, interfaces, files, shell.remarks
    return Top(design.name, bus, *outside, core, shell.description, assembly.registers.listing())


class _Assembly:
    def __init__(self, shell: Shell, design: Design, modules: Sequence[ProcessModule], hosting: Hosting | None) -> None:
        self.shell, self.design, self.modules, self.hosting = shell, design, modules, hosting
        self.calls: list[Call] = []
        self.processes = Processes(shell, design, modules)
        self.registers = RegisterMap(shell)
        self.pipe_index = {pipe: index for index, pipe in enumerate(design.pipes)}
        self.ports = [port for port in design.ports if self.processes.links[port]]
        self.hosts: list[Host] = []
        self.interrupts: list[Signal] = []
        bound = [a.binds for kernel in design.kernels for a in kernel.arguments if isinstance(a.binds, Memory)]
        self.memories = {each: self.processes.memories.get(each) for each in (*bound, *self.processes.memories)}
        self.exposed = [memory for memory, ram in self.memories.items() if ram]

    def build(self, top: str, counters: bool) -> dict[str, str]:
        """Returns the register map's headers and drivers."""
        shell, is_avalon = self.shell, self.shell.bus is Bus.AVALON
        self.hosts = connect_ports(shell, self.processes, [self._use_of(port) for port in self.ports])
        shell.faults.finish()
        has_agents = is_avalon and not self.hosting
        for memory, ram in self.memories.items() if has_agents else ():
            connect_agent_memory(shell, memory, ram)
        self._internal_pipes()
        mapped: dict[Process | None, list[Pipe]] = {}
        posted: list[Pipe] = []
        for pipe in self.design.pipes:
            if pipe.role in _EDGE_ROLES and self.hosting and pipe.name not in self.hosting.pinned:
                posted.append(pipe)
            elif pipe.role in _EDGE_ROLES and streams.PipeFlag.REGISTER_MAP in streams.flags(pipe):
                mapped.setdefault(self._owner(pipe), []).append(pipe)
            elif pipe.role in _EDGE_ROLES:
                self._stream(pipe)
        for kernel in self.design.kernels:
            window = self.registers.open_window(kernel.name)
            if kernel.call and kernel.returns:
                self._invocation(kernel, kernel.call, kernel.returns, window)
            self._mapped_pipes(mapped.pop(kernel.process, []), window)
        if mapped:
            self._mapped_pipes([pipe for pipes in mapped.values() for pipe in pipes], window)
        self._interrupt()
        if is_avalon:
            self._idle_ports()
        if self.hosting:
            self._serve_host(self.hosting, posted)
        self._describe_pipes_and_probes()
        headers = {}
        if counters:
            counted = list(events(self.processes, self.modules))
            with shell.faults.lasting():
                headers[HEADER] = add_counters(shell, self.registers, self.design.name, counted)
        for memory, ram in () if has_agents else self.memories.items():
            self.registers.add_memory(memory, ram)
        return headers | self.registers.finish(self.design.name, top)

    def _serve_host(self, hosting: Hosting, pipes: list[Pipe]) -> None:
        shell, file = self.shell, self.registers.file
        file.reserve(self.registers.next_base())
        for pipe in pipes:
            if pipe.role is PipeRole.INPUT:
                self.processes.feed(pipe, receive_from_mailbox(shell, file, hosting, pipe))
            else:
                send_to_mailbox(shell, file, hosting, pipe, self._outward(pipe))
        add_timers(shell, file, hosting, self.calls)
        add_signs(shell, file, hosting, self.processes, self.modules)

    def _use_of(self, port: Port) -> PortUse:
        links = self.processes.links[port]
        users = {end.process for _, end in links}
        kernels = {kernel.process for kernel in self.design.kernels if kernel.call}
        has_one_caller = len(users) == 1 and users <= kernels - self.processes.overlapping
        number = sorted(self.ports, key=lambda each: -1 if each.space is None else each.space).index(port)
        return PortUse(self.design, port, number, links, has_one_caller)

    def _stream(self, pipe: Pipe) -> None:
        shell, index, is_axi = self.shell, self.pipe_index[pipe], self.shell.bus is Bus.AXI
        if pipe.role is PipeRole.INPUT:
            with shell.faults.lasting():
                flow = (axi_streams.receive if is_axi else streams.receive)(shell, pipe, index)
            self.processes.feed(pipe, flow, from_pins=not streams.is_buffered(pipe))
        else:
            flow = self._outward(pipe)
            with shell.faults.lasting():
                (axi_streams.send if is_axi else streams.send)(shell, pipe, index, flow)

    def _owner(self, pipe: Pipe) -> Process | None:
        end = self.processes.readers.get(pipe) or self.processes.writers.get(pipe)
        return end.process if end else None

    @cached_property
    def _needed_depths(self) -> dict[Pipe, int]:
        return {end.pipe: end.depth for module in self.modules for end in module.pipe_ends}

    def _depth(self, pipe: Pipe) -> int:
        words = max(pipe.depth, self._needed_depths.get(pipe, 0), streams.MINIMUM_DEPTH)
        return words if pipe.depth or pipe.role is PipeRole.INTERNAL else 0

    def _internal_pipes(self) -> None:
        for call in self.design.library_calls:
            function = self.design.library_functions[call.function]
            answers = call_library(self.shell, call, function, self.processes.written(call.request))
            self.processes.feed(call.answer, answers)
        of_libraries = {pipe for call in self.design.library_calls for pipe in (call.request, call.answer)}
        for pipe in self.design.pipes:
            if pipe.role is PipeRole.INTERNAL and pipe not in of_libraries and self._owner(pipe):
                flow, _ = self.shell.fifo(f"{pipe.name}_fifo", self.processes.written(pipe), self._depth(pipe))
                self.processes.feed(pipe, flow)

    def _outward(self, pipe: Pipe) -> Flow:
        """What the process writes, once every store that it could know of is done."""
        flow, owner = self.processes.written(pipe), self._owner(pipe)
        if owner and pipe.role is not PipeRole.PRINT:
            informing = self.processes.informing(owner)
            for host in self.hosts:
                if any(link.writes and end.process in informing for link, end in host.use.links):
                    is_rare = pipe.role is PipeRole.RETURN and owner not in self.processes.overlapping
                    flow = host.after_writes(f"{pipe.name}_after_stores", flow, is_rare)
        if not is_const(halted := self.shell.faults.halted, 0):
            flow = self.shell.gate(f"{pipe.name}_unless_halted", flow, ~halted)
        return flow

    def _invocation(self, kernel: Kernel, call: Pipe, returns: Pipe, window: Window) -> None:
        shell, result = self.shell, self._outward(returns)
        memories = [m for m in self.exposed if self.processes.memories[m].process is kernel.process]
        table = self._kernel_table(kernel, memories)
        overlaps = kernel.process in self.processes.overlapping
        invocation = Invocation(shell, self.registers, window, kernel, result, table, overlaps, self.hosting)
        calls = invocation.build()
        self.processes.feed(call, calls, from_pins=not invocation.by_register)
        self.calls.append(Call(kernel.name, calls.moves, result.moves))
        if invocation.by_register:
            self.interrupts.append(invocation.interrupt)
        called, returned = (
            shell.watch(f"{kernel.name}_called", calls.moves),
            shell.watch(f"{kernel.name}_returned", result.moves),
        )
        shell.description.kernels.append(replace(invocation.table, call_watch=called, return_watch=returned))

    def _kernel_table(self, kernel: Kernel, memories: list[Memory]) -> KernelTable:
        def bindings(targets: Sequence[Pipe | Port | Memory]) -> list[Binding]:
            return [
                Binding(argument.offset, targets.index(argument.binds), argument.name, argument.sized, argument.align)
                for argument in kernel.arguments
                if argument.binds is not None and argument.binds in targets
            ]

        exposed = self.exposed
        of_globals = [
            Binding(0, exposed.index(memory), memory.name, symbol=memory.symbol) for memory in memories if memory.symbol
        ]
        return KernelTable(
            kernel.name,
            kernel.symbol,
            place(kernel.process.location),
            call_watch=ABSENT,
            return_watch=ABSENT,
            argument_pins=(),
            argument_registers=(),
            streams=tuple(bindings(self.design.pipes)),
            pointers=tuple(bindings(self.ports)),
            memories=tuple(bindings(exposed) + of_globals),
        )

    def _mapped_pipes(self, pipes: list[Pipe], window: Window) -> None:
        for pipe in pipes:
            index = self.pipe_index[pipe]
            if pipe.role is PipeRole.INPUT:
                self.processes.feed(
                    pipe, streams.receive_from_registers(self.shell, self.registers, window, pipe, index)
                )
            else:
                streams.send_to_registers(self.shell, self.registers, window, pipe, index, self._outward(pipe))

    def _interrupt(self) -> None:
        shell = self.shell
        if not self.interrupts:
            return
        name, pin = ("irq", "done_irq") if shell.style == "hls" else ("kernel_irqs", "kernel_irqs")
        if shell.bus is not Bus.AVALON:
            name = pin = "interrupt"
        pins = shell.interface(name, InterfaceKind.INTERRUPT, associatedAddressablePoint=register_file_name(shell))
        pins.output("irq", any_of(self.interrupts), name=pin)
        shell.description.interrupt = pins["irq"]

    def _idle_ports(self) -> None:
        """Systems built for Intel's cores connect these, though they do nothing."""
        shell, is_hls = self.shell, self.shell.style == "hls"
        accesses = (
            node.access for process in self.design.processes for node in walk(process.body) if node.op in MEMORY_OPS
        )
        if any(isinstance(each.space, Memory) and each.space.attributes.doublepump for each in accesses):
            shell.interface("clock2x", InterfaceKind.CLOCK).input("clk", name="clock2x")
        if not is_hls:
            shell.interface("freeze", InterfaceKind.CONDUIT).input("freeze", name="freeze")
            exceptions = shell.interface("device_exception_bus", InterfaceKind.CONDUIT)
            exceptions.output("data", Const(0, 64), name="device_exception_bus")

    def _describe_pipes_and_probes(self) -> None:
        shell, processes = self.shell, self.processes
        for pipe in self.design.pipes:
            writer, reader = (
                ends[pipe].process.name if pipe in ends else "" for ends in (processes.writers, processes.readers)
            )
            push, pop = (
                shell.watch(f"{pipe.name}_{event}", moves[pipe])
                if pipe in moves and pipe.role not in (PipeRole.CALL, PipeRole.RETURN)
                else ABSENT
                for event, moves in (("pushed", processes.pushes), ("popped", processes.pops))
            )
            name, role = pipe.task or pipe.name, pipe.task_end or pipe.role.value
            table = PipeTable(name, role, pipe.role in _EDGE_ROLES, self._depth(pipe), writer, reader, push, pop)
            shell.description.pipes.append(table)
        by_name = {pipe.name: index for pipe, index in self.pipe_index.items()}
        for module in self.modules:
            for probe in module.probes:
                watch = shell.watch_path(f"{processes.instance_names[module.process]}.{probe.wire}")
                where, pipe_index = place(probe.location), by_name.get(probe.subject, ABSENT)
                shell.description.probes.append(
                    ProbeTable(watch, probe.kind, module.process.name, where, probe.subject, probe.loop, pipe_index)
                )


def _tie_off(name: str, core: Shell) -> tuple[Module, list[Interface]]:
    """A module that calls the core for ever and has its other ports."""
    module = Module(name, f"Starts {core.module.name} in every cycle.", clocking_names(core.bus))
    kept = [interface for interface in core.interfaces if interface.name not in _HANDSHAKE]
    pins = [pin for interface in kept for pin in interface.pins.values()]
    for pin in (pin for pin in pins if pin.is_input):
        module.input(pin.name, pin.bits)
    outputs = {pin.name: module.output(pin.name, pin.bits) for pin in pins if not pin.is_input}
    tied = {port: level for port, level in (("start", HIGH), ("stall", LOW)) if port in core.module.inputs}
    widths = {port: wire.width for port, wire in core.module.outputs.items()}
    nets = module.instance(core.module, "u_core", {**module.inputs, **tied}, widths)
    for port, wire in outputs.items():
        wire.drive(nets[port])
    return module, kept
