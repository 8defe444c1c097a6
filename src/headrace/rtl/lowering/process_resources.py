"""What all the loops of one process share: its RAMs, its ends of pipes, and its links to memory ports."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from itertools import count

from headrace.diagnostics import Location
from headrace.ir.accesses import has_unit, is_off_chip
from headrace.ir.design import Memory, Pipe, Port
from headrace.ir.nodes import MEMORY_OPS, PIPE_OPS, Node, Op
from headrace.ir.parts import whole_of
from headrace.plan.caches import Geometry, cached_accesses
from headrace.plan.model import RamPlan
from headrace.rtl.boundary import AgentPort, MemoryLink, PipeEnd, Probe, ProbeKind
from headrace.rtl.lowering.agent_ports import AgentSide, locate
from headrace.rtl.lowering.cache.hardware import CacheHardware
from headrace.rtl.lowering.float_blocks import BlockCall
from headrace.rtl.lowering.links import Link, add_link
from headrace.rtl.lowering.ports import SharedPort, Use, by_destination
from headrace.rtl.lowering.rams import Read, Write, build_ram
from headrace.rtl.lowering.stage import Stage
from headrace.rtl.netlist import HIGH, LOW, Block, Module, Net, Signal, Wire, any_of, concat, mux

OperatorModules = Callable[[str], Module | Block]


class ProcessResources:
    def __init__(
        self, module: Module, nodes: Sequence[Node], rams: Mapping[Memory, RamPlan], operator_modules: OperatorModules
    ) -> None:
        self.module, self.rams, self.operator_modules = module, rams, operator_modules
        self.pipe_ends: list[PipeEnd] = []
        self.links: list[MemoryLink] = []
        self.agent_ports: list[AgentPort] = []
        self.probes: list[Probe] = []
        self.fires: list[Signal] = []
        self._ends: dict[tuple[Pipe, bool], tuple[dict[str, Net], SharedPort]] = {}
        self._block_calls: list[BlockCall] = []
        self._links: dict[Node, Link] = {}
        self._link_prefixes: list[str] = []
        self._reads: dict[Memory, dict[int, tuple[Wire, SharedPort]]] = {}
        self._writes: dict[Memory, dict[int, SharedPort]] = {}
        self._agents: dict[Memory, AgentSide] = {}
        # Ports come first, so that no variable of the user's takes their names.
        for node in nodes:
            if node.op in PIPE_OPS and (node.pipe, _writes(node)) not in self._ends:
                self._add_pipe_end(node.pipe, _writes(node))
            elif has_unit(node):
                self._links[node] = self._add_link(node.access.port, node.op)
            elif node.op in MEMORY_OPS and not is_off_chip(node) and node.access.space not in self._reads:
                self._add_memory(node.access.memory)
        cached = [(cache, each, self._cache_links(each)) for cache, each in cached_accesses(nodes).items()]
        self.caches = {cache: CacheHardware(module, each, *links) for cache, each, links in cached}
        for memory in [each for each in rams if each not in self._reads]:
            self._add_memory(memory)

    def probe(self, kind: ProbeKind, signal: Signal, location: Location, loop: str, subject: str = "") -> None:
        wire = self.module.probe(f"probe_{kind}", signal)
        self.probes.append(Probe(kind, wire.name, location, subject, loop))

    def pipe_operation(self, node: Node, stage: Stage, guard: Signal, word: Signal | None, loop: str) -> Signal:
        """Returns the operation's value."""
        ports, shared = self._ends[node.pipe, _writes(node)]
        answer = ports["ready" if word else "valid"]
        # A library's pipes answer from registers, so any number of them can hold a stage and then move together.
        joins = node.pipe.is_unordered
        turn = ~any_of(stage.refusals) if node.op is Op.READ and not joins else HIGH
        enable = (stage.fire if joins else stage.willing) & guard & turn
        shared.uses.append(Use(stage.valid & guard, enable, (word,) if word else ()))
        if node.op in (Op.READ, Op.WRITE):
            (stage.stalls if joins else stage.refusals).append(blocked := guard & ~answer)
            kind = ProbeKind.BLOCKED_WRITE if word else ProbeKind.BLOCKED_READ
            self.probe(kind, stage.valid & turn & blocked, node.location, loop, node.pipe.name)
        else:
            kind = ProbeKind.FAILED_WRITE if word else ProbeKind.FAILED_READ
            self.probe(kind, stage.fire & guard & ~answer, node.location, loop, node.pipe.name)
        if word:
            return answer
        return ports["data"] if node.op is Op.READ else concat([ports["data"], answer])

    def early_read(self, node: Node, stage: Stage, guard: Signal, loop: str) -> Signal:
        """A read that another follows in its stage. It takes its word as soon as it can, and keeps it."""
        taken = self.module.register(f"{node.pipe.name}_taken", 1, reset=0)
        word = self.pipe_operation(node, stage, guard & ~taken, None, loop)
        taken.write(HIGH, stage.willing & ~any_of(stage.refusals)).write(LOW, stage.fire)
        return mux(taken, self.module.register(f"{node.pipe.name}_held", word.width).write(word, ~taken), word)

    def read(self, memory: Memory, port: int, address: Signal, chosen: Signal, enable: Signal) -> Signal:
        """The word comes in the cycle after `enable`, and stays until the port's next read."""
        ports = self._reads[memory]
        if port not in ports:
            ports[port] = self.module.wire(f"{memory.name}_word", memory.word_bits), SharedPort()
        ports[port][1].uses.append(Use(chosen, enable, (address,)))
        return ports[port][0]

    def withheld(self, memory: Memory) -> Signal:
        """Whether loads and stores must wait, because the outside is writing to the memory."""
        return self._agents[whole_of(memory)].lock if memory.exposed else LOW

    def write(self, memory: Memory, port: int, address: Signal, value: Signal, chosen: Signal, enable: Signal) -> None:
        chosen &= ~self.withheld(memory)
        self._writes[memory].setdefault(port, SharedPort()).uses.append(Use(chosen, enable, (address, value)))

    def link(self, access: Node, outstanding: int, streams: bool = False) -> Link:
        link, writes, how = self._links[access], access.op is Op.STORE, access.access
        self.links.append(
            MemoryLink(how.port, link.prefix, writes, access.location, outstanding, how.speculative, streams)
        )
        return link

    def cache_of(self, access: Node) -> CacheHardware:
        assert access.access.cache
        return self.caches[access.access.cache]

    def call(self, name: str, operands: Iterable[Signal], enable: Signal | None) -> Signal:
        """A copy of an operator. `enable` has a bit for each of its rows of registers."""
        module = self.operator_modules(name)
        if isinstance(module, Block):
            assert enable
            self._block_calls.append(BlockCall(module, list(operands), enable, self.module.wire(name, 32)))
            return self._block_calls[-1].result
        ports = [port for port in module.inputs if port not in ("clock", "resetn", "enable")]
        inputs = {**self.module.clocking, **({"enable": enable} if enable else {})}
        inputs.update(zip(ports, operands, strict=True))
        return self.module.instance(module, f"u_{name}", inputs, {"result": module.outputs["result"].width})["result"]

    def finish(self) -> None:
        for cache in self.caches.values():
            control = cache.finish()
            self.fires.append(control.is_working)
            self.probe(ProbeKind.CACHE_MISS, control.fetches, cache.location, "", cache.name)
            if cache.writer:
                self.probe(ProbeKind.CACHE_WRITE, cache.writer.inputs["ready"], cache.location, "", cache.name)
        for call in self._block_calls:
            call.place(self.module)
        for (_, writes), (ports, shared) in self._ends.items():
            for name, driver in (
                {"valid": shared.enable, "data": shared.value(0)} if writes else {"ready": shared.enable}
            ).items():
                port = ports[name]
                assert isinstance(port, Wire)
                port.drive(driver)
        readers = (shared for reads in self._reads.values() for _, shared in reads.values())
        groups = by_destination([*readers, *(shared for each in self._writes.values() for shared in each.values())])
        for memory, ports_by_number in self._reads.items():
            style = self.rams[memory].style if memory in self.rams else ""
            reads = [Read(shared.value(0, groups), shared.enable) for _, shared in ports_by_number.values()]
            stores = [Write(n.value(1, groups), n.value(0, groups), n.enable) for n in self._writes[memory].values()]
            words = build_ram(self.module, memory, style, reads, stores)
            for (wire, _), word in zip(ports_by_number.values(), words, strict=True):
                wire.drive(word)
        for agent in self._agents.values():
            agent.finish()

    def _add_pipe_end(self, pipe: Pipe, writes: bool) -> None:
        taken = {end.prefix for end in self.pipe_ends} | set(self._link_prefixes)
        prefix = next(name for n in count() if (name := pipe.name + "_out" * n) not in taken)
        ports: dict[str, Net] = {}
        for name, width in (("data", pipe.width), ("valid", 1), ("ready", 1)):
            make = self.module.output if writes != (name == "ready") else self.module.input
            ports[name] = make(f"{prefix}_{name}", width)
        self._ends[pipe, writes] = ports, SharedPort()
        self.pipe_ends.append(PipeEnd(pipe, prefix, writes))

    def _add_link(self, port: Port, op: Op) -> Link:
        self._link_prefixes.append(f"{port.name}_{op}{len(self._link_prefixes)}")
        return add_link(self.module, self._link_prefixes[-1], port, op is Op.STORE)

    def _cache_links(self, accesses: list[Node]) -> tuple[Link, Link | None]:
        geometry, stores = Geometry.of(accesses[0]), [node for node in accesses if node.op is Op.STORE]
        port, reader = geometry.port, self._add_link(geometry.port, Op.LOAD)
        link = partial(MemoryLink, port, streams=False, is_cache=True)
        self.links.append(link(reader.prefix, False, accesses[0].location, geometry.most_fetches))
        if not stores:
            return reader, None
        writer = self._add_link(port, Op.STORE)
        self.links.append(link(writer.prefix, True, stores[0].location))
        return reader, writer

    def _add_memory(self, memory: Memory) -> None:
        self._reads[memory], self._writes[memory] = {}, {}
        if not memory.exposed:
            return
        if (whole := whole_of(memory)) not in self._agents:
            self._agents[whole] = AgentSide(self.module, whole)
            self.agent_ports.append(self._agents[whole].port)
        agent = self._agents[whole]
        (reads_here, source), (writes_here, target) = (locate(memory, each) for each in (agent.source, agent.target))
        agent.answer_from(self.read(memory, -1, source, agent.read, agent.read), reads_here)
        self._writes[memory][0] = SharedPort([Use(agent.write, agent.write & writes_here, (target, agent.data))])


def _writes(node: Node) -> bool:
    return node.op in (Op.WRITE, Op.TRY_WRITE)
