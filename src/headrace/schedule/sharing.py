"""Which multiplications and calls take turns on one operator. No two loops of a process ever run together."""

from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import replace

from headrace.ir.nodes import Node, Op
from headrace.ir.operands import operator_kind
from headrace.plan.model import Pipeline
from headrace.resources.operators import is_operator, shared_timing
from headrace.resources.timing import TimingModel
from headrace.schedule.graph import Graph, Resource


def has_partner(node: Node, model: TimingModel) -> bool:
    """Whether an operation is worth sharing, and its process has another of its kind."""
    if not is_operator(node) or model.sites[operator_kind(node)] < 2:
        return False
    timing = model.timing(node)
    return node.op is Op.MUL or timing.latency > 0 or timing.delay > model.budget / 2


def shareable_in(plan: Pipeline, model: TimingModel) -> list[Node]:
    """The operations that could take turns with others of the loop, or that are large and have a partner elsewhere."""
    nodes = [node for node in plan.nodes if has_partner(node, model)]
    here = Counter(map(operator_kind, nodes))

    def pays(kind: Hashable) -> bool:
        is_large = isinstance(kind, str) and model.operators[kind].is_large
        is_large |= bool(plan.loop and plan.loop.hints.shares_operators) and model.sites[kind] >= 1.25 * here[kind]
        return (plan.ii > 1 and here[kind] > 1) or (is_large and model.sites[kind] > here[kind])

    return [node for node in nodes if pays(operator_kind(node))]


def take_turns(graph: Graph, node: Node, units: int) -> None:
    timing, kind = graph.timing[node], operator_kind(node)
    graph.timing[node] = shared_timing(timing, graph.model.sites[kind], graph.model)
    graph.resources[node] = Resource(kind, units)


def bind(plan: Pipeline, nodes: Iterable[Node]) -> Pipeline:
    """Stalls leave tokens any distance apart, but never less than II. So a unit's users start within II stages."""
    start, binding = plan.schedule.start, dict(plan.schedule.binding)
    units: dict[Hashable, list[list[int]]] = {}
    for node in sorted(nodes, key=start.__getitem__):
        stages = units.setdefault(operator_kind(node), [])
        free = (
            n for n, used in enumerate(stages) if used[-1] < start[node] and not plan.may_hold(used[0], start[node])
        )
        unit = binding[node] = next(free, len(stages))
        stages += [[]] * (unit == len(stages))
        stages[unit].append(start[node])
    return replace(plan, schedule=replace(plan.schedule, binding=binding))
