"""The off-chip accesses of a process's sequences, which go straight to their ports with no buffering."""

from headrace.ir.accesses import extent, line_bytes
from headrace.ir.design import Port
from headrace.ir.nodes import Node, Op
from headrace.rtl.boundary import ProbeKind
from headrace.rtl.lowering.links import Link
from headrace.rtl.lowering.process_resources import ProcessResources
from headrace.rtl.lowering.stage import Stage
from headrace.rtl.netlist import HIGH, LOW, Const, Register, Signal, concat, logic


class BlockingAccesses:
    def __init__(self, resources: ProcessResources) -> None:
        self.resources, self.module = resources, resources.module
        self.locks: dict[Port, Register] = {}

    def load(self, node: Node, asks: Stage, answered: Stage, guard: Signal, address: Signal, loop: str) -> Signal:
        """Returns the register that the value arrives in."""
        link, accepted = self._request(node, asks, guard, address, loop)
        arrives = link.inputs["readdatavalid"]
        waiting = self.module.register("awaited", 1, reset=0).write(LOW, arrives).write(HIGH, accepted)
        answered.stalls.append(waiting)
        self.resources.probe(ProbeKind.MEMORY_STALL, answered.valid & waiting, node.location, loop)
        line: Signal = link.inputs["readdata"]
        if offset := self._offset(node, address):
            held = self.module.register("offset", offset.width).write(offset, asks.valid)
            line = logic(Op.LSHR, line.width, (line, concat([Const(0, 3 + _grain_bits(node)), held])))
        return self.module.register(node.name or "loaded", node.width).write(line.bits(0, node.width), arrives)

    def store(self, node: Node, stage: Stage, guard: Signal, operands: list[Signal], loop: str) -> None:
        address, value, *mask = operands
        link, _ = self._request(node, stage, guard, address, loop)
        grain, size = 1 << _grain_bits(node), line_bytes(node)
        link.outputs["writedata"].drive(concat([value.resized(8 * grain)] * (size // grain)))
        enables = (mask[0] if mask else Const(-1, extent(node))).resized(size)
        if offset := self._offset(node, address):
            amount = concat([Const(0, _grain_bits(node)), offset]) if grain > 1 else offset
            enables = logic(Op.SHL, size, (enables, amount))
        link.outputs["byteenable"].drive(enables)

    def _request(self, node: Node, stage: Stage, guard: Signal, address: Signal, loop: str) -> tuple[Link, Signal]:
        port, link = node.access.port, self.resources.link(node, int(node.op is Op.LOAD))
        link.outputs["valid"].drive(stage.willing & guard)
        link.outputs["address"].drive(address.resized(port.address_bits) & Const(-line_bytes(node), port.address_bits))
        stage.refusals.append(guard & ~link.inputs["ready"])
        self.resources.probe(ProbeKind.MEMORY_STALL, stage.willing & stage.refusals[-1], node.location, loop)
        accepted = stage.fire & guard
        if node.access.atomic:
            if port not in self.locks:
                self.locks[port] = self.module.register(f"{port.name}_locked", 1, reset=0)
            self.locks[port].write(HIGH if node.op is Op.LOAD else LOW, accepted)
        return link, accepted

    @staticmethod
    def _offset(node: Node, address: Signal) -> Signal | None:
        """Which grain of its line an access is in."""
        bits = line_bytes(node).bit_length() - 1 - _grain_bits(node)
        return address.bits(_grain_bits(node), bits) if bits else None


def _grain_bits(node: Node) -> int:
    """An access of a sequence is aligned to the power of two that holds it."""
    return (extent(node) - 1).bit_length()
