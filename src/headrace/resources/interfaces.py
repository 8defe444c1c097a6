"""The area of what lies around the processes: the FIFOs between them, memory ports and register maps."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from headrace.diagnostics import NOWHERE
from headrace.ir.accesses import fills_lines, has_unit
from headrace.ir.design import Design, Kernel, Memory, Pipe, PipeRole, Port
from headrace.ir.invocation import is_in_registers, starts_by_register
from headrace.ir.nodes import Node, Op
from headrace.plan.caches import Geometry, cached_accesses
from headrace.plan.model import AreaItem, AreaKind, ProcessPlan
from headrace.resources.lsus import line_address_bits
from headrace.targets.area import Area, Resources
from headrace.targets.buses import Bus

_BURST_QUEUE = 16
_CONTROL_WORD, _RESPONSES, _READS_AFTER_WRITES = Area(50, 50), Area(50, 25), Area(250, 300)


def surrounding_area(
    design: Design, processes: Iterable[ProcessPlan], depths: Mapping[str, int], resources: Resources
) -> Iterator[AreaItem]:
    for pipe in design.pipes:
        if pipe.depth or pipe.role is PipeRole.INTERNAL:
            yield AreaItem(
                AreaKind.FIFO, pipe.name, pipe.location, pipe_area(pipe, resources, depths.get(pipe.name, 0))
            )
    links: dict[Port, list[tuple[Node, int]]] = defaultdict(list)
    for process in processes:
        units = {node: lsu for body in process.top.bodies() for node, lsu in body.lsus.items()}
        for node in filter(has_unit, units):
            links[node.access.port].append((node, units[node].lines))
        for accesses in cached_accesses(units).values():
            for node in {node.op: node for node in accesses}.values():
                links[node.access.port].append((node, Geometry.of(node).most_fetches))
    for port, own in links.items():
        yield AreaItem(AreaKind.INTERFACE, port.name, NOWHERE, _port_area(port, own, design.bus, resources))
    for kernel in design.kernels:
        if (area := _register_map_area(kernel, design, resources)) != Area():
            yield AreaItem(AreaKind.INTERFACE, f"{kernel.name} register map", kernel.process.location, area)


def pipe_area(pipe: Pipe, resources: Resources, least_depth: int = 0) -> Area:
    return resources.fifo(max(pipe.depth, least_depth, 2), pipe.width)


def _port_area(port: Port, links: Sequence[tuple[Node, int]], bus: Bus, resources: Resources) -> Area:
    """`links` are its accesses, each with the reads that it may have in flight."""
    in_flight = [lines for node, lines in links if node.op is Op.LOAD]
    writers, address = len(links) - len(in_flight), line_address_bits(port)
    payload = port.data_bits * 9 // 8 if writers else 0
    area = Area(4, 1) * (len(links) - 1) + resources.one_hot(address, len(links))
    area += resources.one_hot(payload, writers)
    is_fixed = port.fixed_latency and bus is Bus.AVALON
    may_burst = bus is Bus.AXI or (bus is Bus.AVALON and port.max_burst > 1 and not is_fixed)
    if bus is not Bus.AVALON:
        area += _RESPONSES + Area(port.data_bits // 8, 0) * bool(writers)
        area += _READS_AFTER_WRITES * bool(bus is Bus.AXI and writers and in_flight)
    if len(in_flight) > 1 and not is_fixed:
        area += resources.fifo(sum(in_flight), (len(in_flight) - 1).bit_length())
    if may_burst and any(fills_lines(node) for node, _ in links):
        area += Area(30 + 2 * address * resources.rates.equality, 10 + address)
        area += resources.fifo(_BURST_QUEUE, address + 5)
        area += (resources.fifo(_BURST_QUEUE, payload) + Area(100, 60 + payload)) * bool(writers)
    elif port.waitrequest or not is_fixed:
        area += Area(4, 2 + address + payload)
    return area


def _register_map_area(kernel: Kernel, design: Design, resources: Resources) -> Area:
    """The registers that start a kernel and hold its arguments, if it has any."""
    values = (each for each in kernel.arguments if not isinstance(each.binds, Pipe | Memory))
    if design.bus is not Bus.AVALON:
        bits = kernel.result_bits + sum(each.bits for each in values)
        return Area(bits * resources.rates.mux, bits) + _CONTROL_WORD * bool(kernel.call)
    interface = design.interface
    bits = sum(each.bits for each in values if is_in_registers(interface, kernel, each))
    return Area(bits * resources.rates.mux, bits) + Area(25, 10) * starts_by_register(interface, kernel)
