"""How a kernel is started and how it finishes: by handshake pins or through the register map."""

from dataclasses import dataclass, replace

from headrace.ir.design import Argument, Kernel, Memory, Pipe
from headrace.ir.invocation import is_in_registers, starts_by_register
from headrace.ir.ndrange import GEOMETRY_BYTES
from headrace.rtl.interfaces.control_word import BITS, REGISTERS, add_control_word
from headrace.rtl.interfaces.description import InterfaceKind, KernelTable, PinField, RegisterField
from headrace.rtl.interfaces.headers import KERNEL_MAP_VERSION
from headrace.rtl.interfaces.hosting import Hosting
from headrace.rtl.interfaces.launch_sizes import SIZES_END, WRITTEN, derive_totals
from headrace.rtl.interfaces.register_map import RegisterMap
from headrace.rtl.interfaces.shell import Flow, Shell, scatter
from headrace.rtl.interfaces.windows import Handshake, Value, Window
from headrace.rtl.netlist import HIGH, LOW, Const, Signal, Wire, mux
from headrace.targets.buses import Bus

_MOST_FINISHES = 3
_MOST_CALLS = 255
_ENABLE_AND_HOLD = 0b11


def is_tied_off(style: str, kernel: Kernel) -> bool:
    return kernel.attributes.always_run_component and not starts_by_register(style, kernel)


@dataclass
class Invocation:
    """One kernel's interface. Its methods add the hardware, and note in `table` how to drive it."""

    shell: Shell
    registers: RegisterMap
    window: Window
    kernel: Kernel
    result: Flow
    table: KernelTable
    overlaps: bool
    """Whether the process can take a call while another runs."""
    hosting: Hosting | None = None
    interrupt: Signal = LOW
    _offers: Signal = LOW

    @property
    def _has_only_registers(self) -> bool:
        return self.shell.bus is not Bus.AVALON or self.hosting is not None

    @property
    def by_register(self) -> bool:
        return self._has_only_registers or starts_by_register(self.shell.style, self.kernel)

    def build(self) -> Flow:
        """Returns the calls."""
        ready = self.shell.module.wire(f"{self.kernel.name}_call_ready", 1)
        is_hls = self.shell.style == "hls"
        if self.by_register:
            intels = self._component_registers if is_hls else self._kernel_registers
            (intels if self.shell.bus is Bus.AVALON else self._control_word)(ready)
            start = self._offers
        else:
            start = self._component_pins(ready) if is_hls else self._kernel_pins(ready)
        assert self.kernel.call
        passed = [each for each in self.kernel.arguments if each.bits and not isinstance(each.binds, Pipe | Memory)]
        sizes = [each for each in passed if self.by_register and self._is_launch_size(each)]
        values = [(8 * each.offset, self._argument(each)) for each in passed if each not in sizes]
        calls = Flow(Const(0, 1), start, ready)
        if sizes:
            derived, calls = self._launch_sizes(sizes, calls)
            values += derived
        return replace(calls, data=scatter(values, self.kernel.call.width))

    def _is_launch_size(self, argument: Argument) -> bool:
        return bool(self.kernel.ndrange and 0 <= argument.offset - self.kernel.ndrange.geometry < GEOMETRY_BYTES)

    def _launch_sizes(self, arguments: list[Argument], calls: Flow) -> tuple[list[tuple[int, Signal]], Flow]:
        """Their values by their lowest bit in the block, and the calls as they wait for the totals."""
        name, sizes = self.kernel.name, {}
        for each in (each for each in arguments if each.name in WRITTEN):
            offset = self.window.sizes[each.name] = self.window.control(*WRITTEN[each.name])
            sizes[each.name] = self._stored(f"{name}_{each.name}", offset, each)
        ndrange = self.kernel.ndrange
        assert ndrange
        required = {f"local_size_{at}": size for at, size in enumerate(ndrange.required_size)}
        required |= {f"global_offset_{at}": 0 for at in range(3) if not ndrange.has_offset}
        self.window.required_sizes, self.window.most_group_items = required, ndrange.most_items
        totals, are_ready = derive_totals(self.shell, name, sizes, ndrange.compute_units, calls.valid)
        values = [(8 * each.offset, (sizes | totals)[each.name]) for each in arguments]
        return values, self.shell.gate(f"{name}_sized", calls, are_ready)

    def _component_pins(self, ready: Wire) -> Signal:
        shell, kernel, result = self.shell, self.kernel, self.result
        call, back = (shell.interface(name, InterfaceKind.CONDUIT) for name in ("call", "return"))
        start = call.input("valid", name="start")
        call.output("stall", ~ready, name="busy")
        back.output("valid", result.valid, name="done")
        result.ready.drive(HIGH if kernel.attributes.stall_free_return else ~back.input("stall", name="stall"))
        self.table = replace(
            self.table, start=call["valid"], busy=call["stall"], done=back["valid"], stall=back.get("stall")
        )
        if kernel.result_bits:
            data = shell.interface("returndata", InterfaceKind.CONDUIT)
            data.output("data", result.data.resized(kernel.result_bits), name="returndata")
            self.table = replace(self.table, returndata=data["data"])
        return start

    def _kernel_pins(self, ready: Wire) -> Signal:
        pins = self.shell.interface(f"{self.kernel.name}_streaming", InterfaceKind.CONDUIT)
        start = pins.input("start")
        pins.output("ready_out", ready)
        pins.output("done", self.result.valid)
        may_stall = self.kernel.attributes.accept_downstream_stall
        self.result.ready.drive(pins.input("ready_in") if may_stall else HIGH)
        self.table = replace(
            self.table,
            start=pins["start"],
            ready_out=pins["ready_out"],
            done=pins["done"],
            ready_in=pins.get("ready_in"),
        )
        return start

    def _count_calls(self, ready: Wire) -> tuple[Wire, Signal, Signal]:
        """A wire for whether a start waits; whether that is taken; and whether any call runs."""
        shell, name = self.shell, self.kernel.name
        most = _MOST_CALLS if self.overlaps else 1
        waits, taken = shell.module.wire(f"{name}_start_waits", 1), shell.module.wire(f"{name}_starts", 1)
        running = shell.count(f"{name}_running", most, taken, self.result.moves)
        self._offers = waits & ~running.equals(most) & ~shell.faults.halted
        taken.drive(self._offers & ready)
        self.table = replace(self.table, most_calls=most)
        return waits, taken, ~running.equals(0)

    def _start_register(self, ready: Wire) -> tuple[Signal, Signal]:
        """Whether a start waits, and whether any call runs."""
        file, offset = self.registers.file, self.window.control("start", 0x8)
        waits, taken, running = self._count_calls(ready)
        waits.drive(self.shell.flag(f"{self.kernel.name}_pending", file.writes_bit(offset, 1), taken))
        self.table = replace(self.table, start_register=offset)
        return waits, running

    def _component_registers(self, ready: Wire) -> None:
        shell, window, file, finishes = self.shell, self.window, self.registers.file, self.result.moves
        busy = window.control("busy", 0x0)
        pending, running = self._start_register(ready)
        enable, status = window.control("interrupt_enable", 0x10), window.control("interrupt_status", 0x18)
        start = self.table.start_register
        raised = shell.flag("interrupt_status", finishes, file.writes_bit(status, 1))
        # A driver that polls `done` right after its start must not see that of the call before.
        done = shell.flag("call_done", finishes, file.writes_bit(start, 1)) & ~pending & ~running
        file.show(busy, pending | running)
        file.show(start, pending)
        file.show(status, scatter([(0, raised), (1, done)], 2))
        enables = file.store("interrupt_enable", enable, 2, reset=0)
        self.interrupt = raised & enables.bits(0)
        self.result.ready.drive(~(raised & enables.bits(1)) if self.overlaps else HIGH)
        self.table = replace(self.table, settings=((enable, _ENABLE_AND_HOLD),), interrupt_status_register=status)
        window.handshake = Handshake(start, status, 0b10, 0, (enable,), status)
        self._keep_result("returndata")

    def _kernel_registers(self, ready: Wire) -> None:
        window, file, finishes = self.window, self.registers.file, self.result.valid
        status = window.control("status", 0x0)
        pending, running = self._start_register(ready)
        offset, most = window.control("finishcounter", 0x30), max(_MOST_FINISHES, self.table.most_calls)
        finished = self.shell.module.register(f"{self.kernel.name}_finished", most.bit_length(), reset=0)
        kept = mux(file.reads(offset), Const(0, finished.width), finished)
        finished.write(kept + (finishes & ~kept.equals(most)).resized(kept.width))
        self.interrupt = ~finished.equals(0)
        self.result.ready.drive(HIGH)
        version = Const(KERNEL_MAP_VERSION, 16)
        file.show(status, scatter([(1, self.interrupt), (2, pending), (15, running), (16, version)], 32))
        file.show(offset, finished)
        self.table = replace(self.table, finish_counter_register=offset)
        window.handshake = Handshake(self.table.start_register, offset, most)

    def _control_word(self, ready: Wire) -> None:
        shell, window, kernel = self.shell, self.window, self.kernel
        control, master, enable, status = (window.control(*each) for each in REGISTERS.items())
        waits, taken, running = self._count_calls(ready)
        word = add_control_word(shell, self.registers.file, kernel.name, control, taken, running, self.result.moves)
        if kernel.attributes.streaming_interface or kernel.attributes.avalon_streaming_component:
            shell.remark(kernel.process.location, f"'{kernel.name}' is started through registers on this bus")
        always: Signal = LOW
        if is_tied_off(shell.style, kernel):
            pins = shell.interface("call", InterfaceKind.CONDUIT)
            always = pins.input("valid", name="start")
            self.table = replace(self.table, always=pins["valid"])
        waits.drive(word.starts | always)
        self.interrupt = word.interrupt
        self.result.ready.drive(~word.holds if self.overlaps else HIGH)
        settings = (master, _ENABLE_AND_HOLD), (enable, 1)
        self.table = replace(self.table, start_register=control, settings=settings, interrupt_status_register=status)
        errors = 1 << BITS["read_error"] | 1 << BITS["write_error"]
        window.handshake = Handshake(control, control, 1 << BITS["done"], errors, (master, enable), status)
        if kernel.ndrange:
            window.end = SIZES_END
        self._keep_result("return")

    def _keep_result(self, name: str) -> None:
        if bits := self.kernel.result_bits:
            offset = self.window.allocate(name, bits)
            with self.shell.faults.lasting():
                kept = self.shell.module.register("call_result", bits, self._value_at_reset)
            self.registers.file.show(offset, kept.write(self.result.data.resized(bits), self.result.moves))
            self.table = replace(self.table, result_register=offset, result_bytes=-(-bits // 8))
            self.window.result = Value("result", offset, bits, self.kernel.result_sort)

    @property
    def _value_at_reset(self) -> int | None:
        """Drivers of 32-bit systems often leave a pointer's high word unwritten."""
        return None if self.shell.bus is Bus.AVALON else 0

    def _argument(self, argument: Argument) -> Signal:
        is_hls, table = self.shell.style == "hls", self.table
        name = argument.name if is_hls else f"{self.kernel.name}_arg_{argument.name}"
        if self.shell.bus is not Bus.AVALON and argument.attributes.conduit:
            self.shell.remark(self.kernel.process.location, f"argument '{argument.name}' is a register on this bus")
        if self._has_only_registers or is_in_registers(self.shell.style, self.kernel, argument):
            dictated = self.hosting.argument_offsets.get((self.kernel.name, argument.name)) if self.hosting else None
            offset = self.window.allocate(self.window.argument_register(argument.name), argument.bits, at=dictated)
            self.window.arguments.append(Value(argument.name, offset, argument.bits, argument.sort))
            return self._stored(name, offset, argument)
        pins = self.shell.interface(name, InterfaceKind.CONDUIT, self.kernel.process.location)
        value = pins.input("data", argument.bits, name=name)
        self.table = replace(table, argument_pins=(*table.argument_pins, PinField(pins["data"], 8 * argument.offset)))
        return value

    def _stored(self, name: str, offset: int, argument: Argument) -> Signal:
        field = RegisterField(offset, -(-argument.bits // 8), argument.offset)
        self.table = replace(self.table, argument_registers=(*self.table.argument_registers, field))
        return self.registers.file.store(f"csr_{name}", offset, argument.bits, self._value_at_reset)
