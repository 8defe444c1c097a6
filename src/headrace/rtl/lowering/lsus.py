"""The load and store units of a pipeline."""

from headrace.ir.accesses import extent, fills_lines, line_bytes
from headrace.ir.nodes import Node, Op
from headrace.plan.model import LsuStyle
from headrace.rtl.boundary import ProbeKind
from headrace.rtl.lowering.datapath import Datapath
from headrace.rtl.netlist import HIGH, Block, Const, Net, Signal, any_of, mux

_OF_WORDS = {LsuStyle.SPARSE: "word_unit", LsuStyle.GATHERING: "gather_unit"}
_SENT_BITS = 5
_BESIDE_REQUESTS = 8
"""A load unit holds at most this many loads more than its REQUESTS."""


class Lsu:
    """One off-chip access. While any of its `syncs` is high, a load forgets its line and a store sends its own."""

    def __init__(self, node: Node, path: Datapath) -> None:
        self.node, self.path, self.plan = node, path, path.plan.lsus[node]
        is_speculative = node.access.speculative and path.plan.loop and path.plan.loop.hints.overrun
        self.dropped = path.module.register("past_the_end", 1, reset=0) if is_speculative else None
        """Once it is high, no more loads go out until the loop has ended."""
        self._stage = path.stages[path.schedule.start[node]]
        self._guard = path.value(node.guard, path.schedule.start[node]) & (~self.dropped if self.dropped else HIGH)
        self.syncs: list[Signal] = [HIGH] if self.plan.style is LsuStyle.PIPELINED else []
        self._sync = path.module.wire("invalidate" if node.op is Op.LOAD else "flush", 1)
        self.idle: Signal = HIGH
        """Whether the port has taken every store."""
        self.sent: Signal = Const(0, _SENT_BITS)
        """How many stores the port takes in this cycle, if a word waits for them."""
        if node.op is Op.LOAD:
            self._load()
        else:
            self._store()

    def finish(self) -> None:
        self._sync.drive(any_of(self.syncs))

    def _load(self) -> None:
        node, path, plan = self.node, self.path, self.path.plan
        answered = path.stages[path.schedule.ready[node]]
        expects = path.value(node.guard, path.schedule.ready[node])
        if self.dropped:
            asked = path.module.register("asked", (self.plan.requests + _BESIDE_REQUESTS).bit_length(), reset=0)
            expects &= ~asked.equals(0)
            leaves = answered.fire & expects
            asked.write(mux(leaves, asked - 1, asked + 1), leaves ^ (self._stage.fire & self._guard))
        _, *enables = path.operands(node)
        inputs, lsu = {"resp_ready": answered.fire & expects}, self.plan
        sizes = {"REQUESTS": lsu.requests}
        if lsu.style is not LsuStyle.SPARSE:
            inputs["invalidate"] = self._sync
            sizes |= {"LINES": lsu.lines, "LATE": lsu.late_ranks}
        if lsu.style not in _OF_WORDS:
            inputs["req_byteenable"] = enables[0] if enables else Const(-1, extent(node))
            sizes |= {"BUFFERED": int(lsu.has_answer_queue), **({"PARTIAL": 1} if enables else {})}
        block = _OF_WORDS.get(lsu.style, "load_unit")
        outputs = self._instance(block, inputs, {"resp_valid": 1, "resp_data": node.width}, sizes)
        answered.stalls.append(expects & ~outputs["resp_valid"])
        path.resources.probe(ProbeKind.MEMORY_STALL, answered.valid & answered.stalls[-1], node.location, plan.label)
        path.define(node, outputs["resp_data"])

    def _store(self) -> None:
        _, data, *enables = self.path.operands(self.node)
        byteenable = enables[0] if enables else Const(-1, extent(self.node))
        inputs = {"req_data": data, "req_byteenable": byteenable, "flush": self._sync}
        is_awaited = any(each.earlier is self.node for each in self.path.plan.handovers)
        sizes = {"AWAITED": 1} if is_awaited else {}
        outputs = self._instance("store_unit", inputs, {"idle": 1, "sent": _SENT_BITS}, sizes)
        self.idle, self.sent = outputs["idle"], outputs["sent"]

    def _instance(
        self, block: str, inputs: dict[str, Signal], outputs: dict[str, int], sizes: dict[str, int]
    ) -> dict[str, Net]:
        node, path, port = self.node, self.path, self.node.access.space
        stage, guard = self._stage, self._guard
        link = path.resources.link(node, self.plan.lines, fills_lines(node))
        request = {"req_valid": stage.fire & guard, "req_address": path.operands(node)[0].resized(port.address_bits)}
        shape = {"ADDRESS_BITS": port.address_bits, "LINE_BYTES": line_bytes(node), "BYTES": extent(node)}
        if self.plan.style not in _OF_WORDS:
            shape["ALIGN"] = min(node.access.align, line_bytes(node))
        nets = path.module.instance(
            Block(block),
            f"u_{link.prefix}",
            {**path.module.clocking, **request, **inputs, **{f"mem_{name}": net for name, net in link.inputs.items()}},
            {"req_ready": 1, **outputs, **{f"mem_{name}": wire.width for name, wire in link.outputs.items()}},
            shape | sizes,
        )
        for name, wire in link.outputs.items():
            wire.drive(nets[f"mem_{name}"])
        stage.stalls.append(guard & ~nets["req_ready"])
        path.resources.probe(ProbeKind.MEMORY_STALL, stage.valid & stage.stalls[-1], node.location, path.plan.label)
        return nets
