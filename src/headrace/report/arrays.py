"""How a process reaches global memory: the unit of each access, and the path of each array."""

from collections import defaultdict
from collections.abc import Iterator

from headrace.diagnostics import Location
from headrace.ir.accesses import line_bytes, space_name
from headrace.ir.nodes import Node, Op
from headrace.plan.model import LoopPlan, LsuPlan, LsuStyle, ProcessPlan
from headrace.report import model
from headrace.report.model import counted
from headrace.report.places import place


def describe_unit(node: Node, plan: LoopPlan, around: Location) -> model.Unit:
    lsu = plan.lsus[node]
    return model.Unit(
        kind=node.op.value,
        pointer=space_name(node),
        port=node.access.space.name,
        place=place(node.location, plan.loop.location if plan.loop else around, around),
        loop=plan.label,
        bits=node.width or node.args[1].width,
        style=lsu.style.value,
        summary=_how(node, lsu),
        array=_array_name(node),
    )


def describe_arrays(process: ProcessPlan) -> Iterator[model.Array]:
    arrays: dict[tuple[str, str], dict[Node, LsuPlan]] = defaultdict(dict)
    for node, lsu in (each for _, plan in process.loops() for each in plan.lsus.items()):
        arrays[node.access.space.name, _array_name(node)][node] = lsu
    for (port, name), units in arrays.items():
        cached = next((node for node in units if node.access.cache), None)
        size = cached.access.cache.lines * line_bytes(cached) if cached and cached.access.cache else 0
        where = place(*(node.location for node in units), process.process.location)
        yield model.Array(
            name=name, port=port, place=where, cache_bytes=size, summary=_path(units, size), measured=None
        )


def _array_name(node: Node) -> str:
    return node.access.cache.name if node.access.cache else space_name(node)


def _how(node: Node, lsu: LsuPlan) -> str:
    match lsu.style:
        case LsuStyle.CACHED:
            return "its line is asked for ahead" if lsu.prefetch else "a miss holds it up until its line is there"
        case LsuStyle.BLOCKING:
            return "outside a pipeline, so one request at a time"
        case LsuStyle.SPARSE:
            return "one request for each access, since neighbours seldom share a word of the port"
        case LsuStyle.GATHERING:
            return f"it looks for each word of the port among the last {lsu.lines - lsu.requests} or so that it fetched"
        case LsuStyle.PIPELINED:
            return "one request for each access, to keep its order"
    if node.op is Op.LOAD:
        return f"neighbours share a word of the port; up to {counted(lsu.lines, 'word')} in flight"
    return "neighbours are merged into one word of the port"


def _path(units: dict[Node, LsuPlan], cache_bytes: int) -> str:
    if cache_bytes:
        is_written = any(node.op is Op.STORE and node.access.cache for node in units)
        path = f"through a {'write-back ' * is_written}cache of {cache_bytes:,} bytes"
        return path + ", with prefetch" * any(each.prefetch for each in units.values())
    pipelined = sum(each.style is not LsuStyle.BLOCKING for each in units.values())
    return f"streamed by {counted(pipelined, 'unit')}" if pipelined else "one word at a time"
