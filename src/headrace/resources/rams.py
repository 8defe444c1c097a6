"""On-chip memories. A RAM has a copy for each read port. With two write ports it has two sets of them."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from math import ceil

from headrace.ir.accesses import is_off_chip
from headrace.ir.design import Memory
from headrace.ir.nodes import MEMORY_OPS, Node, Op
from headrace.ir.parts import unreached_parts
from headrace.plan.model import LoopPlan, RamKind, RamPlan, Timing
from headrace.resources.clocking import Clocking
from headrace.targets.area import RESOURCES, Area, Resources

_MOST_READ_PORTS = 64
_REPLICATED_BITS = 1 << 21
"""An array is copied for more read ports until the copies hold this much."""


def most_ports(access: Node, needed: int = 0) -> int:
    """How many loads, or stores, can have its memory in one cycle."""
    memory = access.access.memory
    if access.op is Op.STORE:
        return 1 + access.access.two_write_ports
    affordable = min(_MOST_READ_PORTS, max(2, _REPLICATED_BITS // (memory.depth * memory.word_bits)))
    return max(read_ports_asked(memory) or affordable, min(needed, _MOST_READ_PORTS))


def read_ports_asked(memory: Memory) -> int | None:
    """A copy that is double-pumped would serve two loads, and so two copies stand for it."""
    asked = memory.attributes
    copies = asked.max_replicates and asked.max_replicates * (1 + asked.doublepump)
    return min(filter(None, (copies, asked.numreadports, *asked.numports_readonly_writeonly[:1])), default=None)


def access_timing(node: Node, ways: int, kind: RamKind, clocking: Clocking) -> Timing:
    """`ways` accesses may take turns on its port."""
    setup, delays = clocking.choosing(ways) + clocking.delays.block_wire, clocking.delays
    is_doubled = node.access.two_write_ports
    if is_doubled:  # The address is compared with those of the stores that have yet to land.
        setup = max(setup, clocking.choosing(ways) + delays.reduction(2 * node.args[0].width))
    if node.op is Op.STORE:
        return Timing(0, setup)
    early = _read_before_register(node.access.memory, kind, clocking)
    return Timing(1, setup + early, delays.ram_read - early + is_doubled * delays.lut)


def _read_before_register(memory: Memory, kind: RamKind, clocking: Clocking) -> float:
    """A memory of LUTs may be read in the cycle of its address."""
    resources, delays = RESOURCES[clocking.target.family], clocking.delays
    if not (small := resources.lut_ram) or not small.has_no_register or copy_area(memory, kind, resources).block_rams:
        return 0.0
    return delays.lut + delays.reduction(ceil(memory.depth / small.words))


def plan_rams(bodies: Iterable[LoopPlan]) -> dict[Memory, RamPlan]:
    """The RAMs that the schedules of one process, or of one operator, need."""
    users: dict[Memory, dict[Op, Counter[int]]] = defaultdict(lambda: {Op.LOAD: Counter(), Op.STORE: Counter()})
    for body in bodies:
        for node in body.nodes:
            if node.op in MEMORY_OPS and not is_off_chip(node):
                users[node.access.memory][node.op][body.schedule.binding[node]] += 1
    return {memory: _plan_ram(memory, ports[Op.LOAD], ports[Op.STORE]) for memory, ports in users.items()}


def plan_outside_rams(reached: Iterable[Memory]) -> dict[Memory, RamPlan]:
    return {part: _plan_ram(part, Counter(), Counter()) for part in unreached_parts(reached)}


def _plan_ram(memory: Memory, loads: Counter[int], stores: Counter[int]) -> RamPlan:
    if memory.exposed:
        stores = stores + Counter({0: 1})
    kind = RamKind.RAM if stores else RamKind.ROM
    return RamPlan(kind, dict(sorted(loads.items())), dict(sorted(stores.items())), memory.attributes.memory == "MLAB")


def copy_area(memory: Memory, kind: RamKind, resources: Resources) -> Area:
    shape = memory.depth, memory.word_bits
    return resources.ram(*shape) if kind is RamKind.RAM else resources.rom(*shape)


def ram_area(memory: Memory, ram: RamPlan, resources: Resources) -> Area:
    """With the multiplexers of the accesses that take turns on its ports."""
    reads = len(ram.read_ports) + memory.exposed
    area = copy_area(memory, ram.kind, resources) * reads
    if len(ram.write_ports) > 1:
        bypass = Area(luts=2 * memory.word_bits + memory.address_bits, registers=memory.word_bits)
        area += copy_area(memory, ram.kind, resources) * (reads + 2) + bypass * (reads + 2)
    for users in ram.read_ports.values():
        area += resources.one_hot(memory.address_bits, users)
    for users in ram.write_ports.values():
        area += resources.one_hot(memory.address_bits + memory.word_bits, users)
    return area
