"""Load-store units: how an access reaches a port. `rtl/blocks/` has their Verilog."""

from headrace.ir.accesses import extent, line_bytes
from headrace.ir.design import Port
from headrace.ir.nodes import Node, Op
from headrace.plan.model import LsuPlan, LsuStyle, Timing
from headrace.resources.clocking import WIDE_LINE_BYTES, Clocking
from headrace.targets.area import SHALLOW_FIFO_WORDS, Area, Resources

STORE_UNIT_CYCLES = 3
"""From a request to a store unit until it is idle again, if it sends the line at once."""
BLOCKING = LsuPlan(LsuStyle.BLOCKING, lines=1)
"""An access of a sequence, which goes straight to the port."""

_LINE_HIT_CYCLES = 2
"""From a request to a load unit to its answer, if it has the line."""
_EARLY_RANKS = 3
_UNIT_WIRES = 3
_MOST_RIVALS = 3
_SPARE_REQUESTS = 4
_GATHERED_LINES = 512
"""Block RAMs of that width are no smaller with fewer."""


def load_latency(port: Port) -> int:
    """Cycles from a request to a load unit to its answer, on an idle port."""
    interconnect = 4 if port.max_burst > 1 else int(port.waitrequest or not port.fixed_latency)
    return port.latency + port.slack + _LINE_HIT_CYCLES + interconnect


def access_timing(node: Node, clocking: Clocking) -> Timing:
    delays = clocking.delays
    if node.op is Op.STORE:
        return Timing(0, delays.reduction(64))
    picking = delays.lut if _has_answer_queue(node) else delays.ram_read + delays.lut
    return Timing(load_latency(node.access.port) + _has_answer_queue(node), delays.reduction(128), picking)


def pipelined_timing(node: Node, rivals: int, expects_hit: bool, clocking: Clocking) -> Timing:
    """A unit lies spread among its block RAMs, so an address has far to go.

    A load may lose the port to each other unit on it, and a pipeline that expects that does not stall.
    """
    latency, setup, delay, _ = access_timing(node, clocking)
    if expects_hit:  # It keeps few lines, and so has no late ranks.
        latency = _LINE_HIT_CYCLES + _has_answer_queue(node)
    elif node.op is Op.LOAD:
        latency += min(rivals, _MOST_RIVALS)
        delay += clocking.delays.shifter(_most_late_ranks(node), node.width)
        if line_bytes(node) >= WIDE_LINE_BYTES and not _has_answer_queue(node):
            delay += clocking.delays.shifter(_ranks(node), node.width)
    if node.access.speculative and not expects_hit:  # Its page is looked up in time to stall.
        setup += clocking.delays.handshake
    elif node.op is Op.LOAD:  # Whether its line is new decides what the unit does next.
        setup = clocking.with_allowance(setup, clocking.delays.handshake)
    return Timing(latency, clocking.with_block_wires(setup, _UNIT_WIRES), delay)


def load_unit(load: Node, style: LsuStyle, requests: int, lines: int, is_scattered: bool = False) -> LsuPlan:
    late_ranks = _most_late_ranks(load) if lines > SHALLOW_FIFO_WORDS else 0
    return LsuPlan(style, requests, lines, _has_answer_queue(load), late_ranks, is_scattered)


def sparse_unit(plain: LsuPlan) -> LsuPlan:
    return LsuPlan(
        LsuStyle.SPARSE, plain.requests + _SPARE_REQUESTS, plain.requests + _SPARE_REQUESTS, is_scattered=True
    )


def gathering_unit(load: Node, plain: LsuPlan) -> LsuPlan:
    lines = max(_GATHERED_LINES, 1 << (plain.requests + 64).bit_length())
    return load_unit(load, LsuStyle.GATHERING, plain.requests, lines, is_scattered=True)


def _has_answer_queue(load: Node) -> bool:
    """Picking a few bytes from a wide line takes a cycle of its own, and so does picking many from anywhere."""
    return line_bytes(load) >= WIDE_LINE_BYTES and (line_bytes(load) >= 4 * extent(load) or _ranks(load) > _EARLY_RANKS)


def _ranks(load: Node) -> int:
    """Of the multiplexers that pick its bytes."""
    return (line_bytes(load) // min(load.access.align, line_bytes(load)) - 1).bit_length()


def _most_late_ranks(load: Node) -> int:
    """The ranks of multiplexers that come after that queue, since only a few fit between a block RAM and it."""
    return max(0, _ranks(load) - _EARLY_RANKS) if _has_answer_queue(load) else 0


def lsu_area(node: Node, lsu: LsuPlan, resources: Resources) -> Area:
    if lsu.style is LsuStyle.BLOCKING:
        return _blocking_area(node, resources)
    line, size = line_bytes(node), extent(node)
    step = min(node.access.align, line)
    line_address, spans = line_address_bits(node.access.port), size > step
    rates, position_bits = resources.rates, (line // step - 1).bit_length()
    follows = Area(line_address * (2 * rates.equality + spans * (rates.adder + 2 * rates.equality)), line_address)
    if node.op is Op.STORE:
        waiting = resources.fifo(2, 3 + line_address + position_bits + 8 * size)
        open_line = Area(20 + 2.5 * line // step, 8 + line_address + 8 * line + line // step)
        spill = Area(8 * size * (rates.mux + rates.shifter * (size // step).bit_length()), 8 * size)
        return follows + waiting + open_line + spill * spans
    if lsu.style is LsuStyle.SPARSE:
        shapes = [
            (lsu.requests, 0),
            (lsu.requests, position_bits),
            (lsu.requests, 8 * size),
            (2, line_address + 8 * size),
        ]
        return sum((resources.fifo(*each) for each in shapes), Area(rates.shifter * 8 * (line - size), 8 * line))
    if lsu.style is LsuStyle.GATHERING:
        follows = follows * 3 + resources.ram(lsu.lines, line_address + 21) + Area(150, 80)
    asking = Area(20, 8 + position_bits + line_address) + resources.one_hot(line_address, 2 + spans)
    queues = resources.fifo(lsu.requests, position_bits + 2)
    queues += resources.fifo(lsu.lines, 0)
    queues += resources.fifo(lsu.lines, 8 * line)
    queues += resources.fifo(2, position_bits + 2) * (lsu.requests > SHALLOW_FIFO_WORDS)
    answers = resources.fifo(4, 8 * (size + (step << lsu.late_ranks) - step)) * lsu.has_answer_queue
    picking = Area(rates.shifter * 8 * (line - step + position_bits * (size - step)), 8 * (size - step) * spans)
    return follows + asking + queues + answers + picking


def _blocking_area(node: Node, resources: Resources) -> Area:
    line, size = line_bytes(node), extent(node)
    if node.op is Op.STORE:
        return Area(line / size)
    return Area(3 + resources.rates.shifter * 8 * max(0, line - size), 8 * size + (line // size).bit_length())


def line_address_bits(port: Port) -> int:
    return max(1, port.address_bits - (port.data_bits // 8 - 1).bit_length())
