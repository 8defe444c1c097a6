"""Times and sizes the load-store units of one pipeline."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from math import ceil

from headrace.analysis.dependence import Dependences
from headrace.ir.accesses import Apart, extent, has_unit, is_unbuffered, line_bytes, port_words
from headrace.ir.design import Port
from headrace.ir.nodes import EFFECT_OPS, Loop, Node, Op
from headrace.ir.region import backward_slice
from headrace.plan.model import Kept, LsuPlan, LsuStyle, Pipeline
from headrace.resources.lsus import gathering_unit, load_unit, pipelined_timing, sparse_unit
from headrace.schedule.graph import Graph
from headrace.schedule.handover import BATCH
from headrace.targets.area import SHALLOW_FIFO_WORDS

_MOST_LOADS, _SHORT_STEP_BITS = 16, 8
_MANY_LINES = 32
_FREE_PORT, _BUSY_PORT = 1.05, 1.25
"""Words for each cycle, up to which it does not pay to share lines, and from which it pays to look for them."""
_LASTING = (Apart.RESTRICT, Apart.IVDEP, Apart.WORK_ITEMS, Apart.REDONE, Kept.COMPARED)


def time_lsus(loop: Loop, graph: Graph) -> None:
    accesses = list(filter(has_unit, loop.body))
    units, stepping = Counter(node.access.space for node in accesses), _short_step_loads(loop, graph)
    for node in accesses:
        graph.timing[node] = pipelined_timing(node, units[node.access.space] - 1, node in stepping, graph.model)


def size_lsus(plan: Pipeline, loop: Loop, dependences: Dependences) -> Iterator[tuple[Node, LsuPlan]]:
    after_stores = (each for each in plan.hazards if not each.compared and each.earlier.op is Op.STORE)
    ordered = {node for each in after_stores if has_unit(each.earlier) for node in (each.earlier, each.later)}
    for node in filter(has_unit, loop.body):
        style = LsuStyle.PIPELINED if node in ordered or is_unbuffered(node, loop) else LsuStyle.COALESCING
        if node.op is Op.STORE:
            yield node, LsuPlan(style)
        else:
            lsu = _size_load_unit(plan, loop, node, style, dependences.stride(loop, node))
            yield node, _for_single_words(plan, loop, node, lsu) if lsu.lines > _MANY_LINES else lsu


def port_demand(loop: Loop) -> dict[Port, float]:
    """The words that an iteration is expected to take, where it is one of the innermost loop as written."""
    words: dict[Port, float] = defaultdict(float)
    for node in filter(has_unit, loop.body):
        if not node.access.demand or node.access.demand.is_innermost:
            words[node.access.port] += port_words(node, loop)
    return words


def _for_single_words(plan: Pipeline, loop: Loop, load: Node, lsu: LsuPlan) -> LsuPlan:
    """A load that takes a line for each word needs either no buffer for lines, or one that it can look into."""
    size, demand, port = extent(load), load.access.demand, load.access.port
    is_word = size <= load.access.align and size.bit_count() == 1 and len(load.args) == 1
    if not is_word or 4 * size > line_bytes(load) or line_bytes(load) ** 2 > 1 << port.address_bits:
        return lsu
    if lsu.style is LsuStyle.PIPELINED:
        return sparse_unit(lsu)
    if not demand or port_words(load, loop) < 1 or load.access.speculative:
        return lsu
    pressure = port_demand(loop)[port] / plan.ii
    is_sparse = demand.steps_far or demand.alone < demand.in_lanes
    if is_sparse and (pressure <= _FREE_PORT or not demand.may_repeat):
        return sparse_unit(lsu)
    # A proof by distance, or a few forwarded stores, cover only what a unit has seen lately.
    stores = (each.how for each in plan.orderings if each.later is load)
    may_keep = all(each in _LASTING for each in stores) and all(each.later is not load for each in plan.handovers)
    return gathering_unit(load, lsu) if pressure > _BUSY_PORT and demand.may_repeat and may_keep else lsu


def _size_load_unit(plan: Pipeline, loop: Loop, load: Node, style: LsuStyle, stride: tuple[int, int] | None) -> LsuPlan:
    start, ready = plan.schedule.start[load], plan.schedule.ready[load]
    spans = [segment for segment in plan.segments if segment.last >= start and segment.first <= ready]
    stages = sum(min(segment.last, ready) - max(segment.first, start) + 1 for segment in spans)
    requests = ceil(stages / plan.ii) + sum(segment.queue for segment in spans[1:]) + 1
    per_request = 1.0
    if stride and style is LsuStyle.COALESCING:
        most = 1 if load.access.align >= extent(load) else 2
        per_request = min(most, abs(stride[0]) / line_bytes(load) + _renewals(plan, load))
    elif style is LsuStyle.COALESCING:
        per_request = min(1, port_words(load, loop) + _renewals(plan, load))
    in_flight = requests if per_request == 1 else (ready - start) * 1.5 / plan.ii
    lines = max(2, min(requests, ceil(in_flight * per_request) + 2))
    if (
        not stride and per_request < 1
    ):  # It may jump at times. A few more lines than LUT RAM holds are not worth blocks.
        lines = min(requests, SHALLOW_FIFO_WORDS) if lines <= 1.5 * SHALLOW_FIFO_WORDS else requests
    return load_unit(load, style, requests, lines, not stride)


def _short_step_loads(loop: Loop, graph: Graph) -> set[Node]:
    """A load that decides whether to step on, as in a merge, mostly stays in its line. It stalls when it does not."""
    loads = [node for node in loop.body if node.op is Op.LOAD and has_unit(node) and not is_unbuffered(node, loop)]
    return {
        load
        for load in (loads if len(loads) <= _MOST_LOADS else ())
        if load in backward_slice([load.args[0]], graph.timing) and not load.access.forwarded
        if extent(load) < line_bytes(load) and _takes_short_steps(load.args[0], graph)
    }


def _takes_short_steps(address: Node, graph: Graph) -> bool:
    """Whether data reaches an address only as a choice or as a few bits."""
    seen, pending = set[Node](), [address]
    while pending:
        node = pending.pop()
        if node in graph.timing and node not in seen and node.width > _SHORT_STEP_BITS:
            if node.op in EFFECT_OPS:
                return False
            seen.add(node)
            pending += node.args
    return True


def _renewals(plan: Pipeline, load: Node) -> float:
    """The share of a load's requests that fetch their line again, since a word may have handed it over."""
    start = plan.schedule.start
    gaps = [start[load] - start[each.earlier] for each in plan.handovers if each.later is load]
    return 1 / max(1, min(BATCH, min(gaps) // plan.ii)) if gaps else 0
