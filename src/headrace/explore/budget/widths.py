"""The cycles and the area of a loop at each width."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from math import ceil, prod

from headrace.analysis.spaces.scans import Scan
from headrace.analysis.spaces.streams import Stream
from headrace.analysis.spaces.widening import Widening
from headrace.explore.budget.prices import Option, Prices
from headrace.explore.budget.rewrites import lane_counts
from headrace.ir.accesses import extent, is_off_chip, line_bytes
from headrace.ir.design import Memory
from headrace.ir.nodes import MEMORY_OPS, Node, Op
from headrace.ir.region import backward_slice, defined_in
from headrace.passes.budget.widen import row_steps
from headrace.plan.choices import Widen
from headrace.resources.lsus import load_latency
from headrace.resources.rams import most_ports
from headrace.targets.area import Area

_MOST_OPERATIONS = 40_000
"""More take too long to plan."""
_MOST_ON_CHIP_LANES = 64
_PAGE_BYTES = 4096
_UNEVEN_CYCLES = 2
"""Where the lanes only just keep up with the port, neither makes up for the other's stall at a row's start."""
_PACKED_LINES = 2
"""A packed vector starts anywhere, and so mostly lies in two."""
_WORTH = 0.95
"""Twice the lanes must take no more than this share of the cycles."""


def row_beats(wide: Widening, stream: Stream, length: int) -> float:
    """The lines that a stream needs for one run of the loop. Pointers are taken to be aligned."""
    line, size = line_bytes(stream.first), abs(stream.stride) * (length + stream.lead)
    return size / line + 1 if _is_ragged(wide, stream) else ceil(size / line)


def row_cycles(wide: Widening, lanes: int, length: int) -> float:
    """For one run of the loop, once its pipeline is full."""
    steps, beats = ceil((length + wide.lead) / lanes), defaultdict[object, float](float)
    for stream in wide.streams:
        is_split = abs(stream.stride) * lanes > line_bytes(stream.first)
        beats[stream.first.access.space] += row_beats(wide, stream, length) * (2 if is_split else 1)
    for store in wide.packed:
        beats[store.access.space] += _PACKED_LINES * steps
    ports = Counter(node.access.space for node in wide.loop.body if node.op is Op.LOAD and not is_off_chip(node))
    looked_up = (node for node in wide.loop.body if node.op is Op.LOAD and _is_looked_up(wide, node))
    turns = max((ceil(ports[node.access.space] * lanes / most_ports(node)) for node in looked_up), default=1)
    waits = (length * each.stride / _PAGE_BYTES * load_latency(each.first.access.port) for each in wide.aligned)
    ragged = sum(_is_ragged(wide, each) for each in wide.streams)
    work, port = steps * turns + ragged, max(beats.values(), default=0)
    uneven = ragged * _UNEVEN_CYCLES * (min(work, port) / max(work, port)) ** 2
    return max(work, port) + uneven + max(waits, default=0)


def _is_ragged(wide: Widening, stream: Stream) -> bool:
    """Whether its rows may start anywhere in a line."""
    pitch = wide.space.address(stream.first).slope(wide.space.around[wide.loop][-1]).constant
    return bool(stream.stride) and (pitch is None or pitch % line_bytes(stream.first) != 0)


def wait(wide: Widening) -> int:
    return max((load_latency(each.first.access.port) for each in wide.streams if each.first.op is Op.LOAD), default=0)


def widths(wide: Widening, prices: Prices) -> Iterator[Option]:
    """The narrowest first, for as long as more lanes pay."""
    space, loop = wide.space, wide.loop
    length, around = space.expected_trips(loop), [each for each in space.around[loop] if not each.hints.calls]
    rows = prod(space.expected_trips(each) + wide.lead_rows * (each is wide.rows) for each in around)
    nests = prod(space.expected_trips(each) for each in around if not space.varies(each, wide.root))
    lane, operators = _lane_area(wide, prices)
    before = float("inf")
    for lanes in lane_counts(wide):
        cycles = rows * row_cycles(wide, lanes, length)
        has_ram = any(node.op in MEMORY_OPS and not is_off_chip(node) for node in loop.body)
        if (
            cycles > _WORTH * before
            or lanes * len(loop.body) > _MOST_OPERATIONS
            or (has_ram and lanes > _MOST_ON_CHIP_LANES)
        ):
            return
        before = cycles
        cycles += nests * (wait(wide) + sum(2 * each.bins for each in wide.tallies))
        cycles += nests * lanes * sum(count * extent(load) / line_bytes(load) for load, count in wide.tables.items())
        area = lane * lanes + _memory_area(wide, lanes, prices) + Area(400, 300) * len(wide.tests.apart)
        yield Option((Widen(loop.hints.id, lanes),), cycles, area, operators * lanes)


def work(wide: Widening) -> list[Node]:
    """What each lane works out for itself, less the addresses that a wide access makes needless."""
    loop, space = wide.loop, wide.space
    accesses = [node for node in loop.body if node.op in MEMORY_OPS]
    wanted = [n for node in accesses for n in (*node.args[1:], node.guard) if n]
    wanted += [node.args[0] for node in accesses if not space.is_affine(space.address(node), loop)]
    wanted += [
        *(each.args[1] for each in loop.carried if not space.is_counter(each)),
        *(n for n, _ in wide.count.exits),
    ]
    needed = backward_slice(wanted, defined_in(loop) - set(accesses), across_iterations=False)
    return [node for node in loop.body if node in needed]


def _is_looked_up(wide: Widening, load: Node) -> bool:
    is_tallied = any(load is each.load for each in wide.tallies)
    return not (is_off_chip(load) or is_tallied or wide.space.is_affine(wide.space.address(load), wide.loop))


def _lane_area(wide: Widening, prices: Prices) -> tuple[Area, Area]:
    logic, operators = Area(8, 8), Area()
    scanned = {node for each in wide.order if isinstance(each, Scan) for node in each.nodes}
    for node in work(wide):
        area = prices.operation(node, wide.space) * (1.5 if node in scanned else 1)
        logic, operators = (logic, operators + area) if node.op in (Op.CALL, Op.MUL) else (logic + area, operators)
    for node in wide.loop.body:
        if node.op is Op.LOAD and isinstance(memory := node.access.space, Memory) and _is_looked_up(wide, node):
            logic += prices.resources.ram(ceil(memory.depth / extent(node)), node.width)
    for load in wide.tables:
        logic += prices.gathering_unit(load)
    for tally in wide.tallies:
        logic += prices.resources.ram(tally.bins, tally.load.width) + Area(3, 3) * tally.load.width
    return logic, operators


def _memory_area(wide: Widening, lanes: int, prices: Prices) -> Area:
    total, resources = Area(300, 300), prices.resources
    for stream in wide.streams:
        size = abs(stream.stride) * lanes
        total += prices.unit(stream.first, size) if size else Area(100, stream.first.width + 100)
        total += Area(registers=8 * abs(stream.stride) * stream.lead * (stream.lead_rows + 1))
        if stream.lead_rows:
            total += resources.ram(row_steps(wide, lanes), 8 * size * stream.lead_rows)
    for store in wide.packed:
        total += prices.unit(store, extent(store) * lanes) + Area(8, 4) * (extent(store) * lanes * lanes.bit_length())
    return total + resources.fifo(128, 32 + lanes) * bool(wait(wide) > 16)
