"""Puts what holds a loop's II back into words, at the moment when the scheduler knows it."""

from headrace.analysis.dependence import Dependences
from headrace.ir.accesses import space_name
from headrace.ir.design import Memory
from headrace.ir.handover import must_follow
from headrace.ir.nodes import MEMORY_OPS, PIPE_OPS, WIRING_OPS, Loop, Node, Op
from headrace.plan.model import Limit, LimitKind, Step
from headrace.plan.wording import describe
from headrace.schedule.graph import Edge, Graph
from headrace.schedule.modulo import ModuloSchedule


def explain_ii(loop: Loop, found: ModuloSchedule, graph: Graph, dependences: Dependences) -> Limit:
    obstacle = found.obstacle
    if obstacle is None:
        if found.ii > 1:
            is_asked = found.ii == loop.asked.ii or loop.asked.max_concurrency
            return Limit(LimitKind.REQUEST, "the source asks for it" if is_asked else "the choices ask for it")
        return Limit(LimitKind.NONE, "nothing holds it back")
    shown = [node for node in obstacle.path if node.op not in WIRING_OPS and node.op not in (Op.NOT, Op.PARAM)]
    steps = tuple(_step(node, graph) for node in shown)
    edge = obstacle.closing
    if edge is None:
        return _too_few_ports(obstacle.path, graph.resources[obstacle.path[0]].units, steps)
    if edge.source is loop.repeat:
        summary = f"the exit test takes {found.ii} cycles, and the next iteration waits for it"
        return Limit(LimitKind.EXIT_TEST, summary, steps, "test a value that is known earlier, such as a counter")
    if must_follow(edge.source, edge.target):
        summary = f"{_located(edge.target)} waits for {_located(edge.source)}, since a word may hand memory over"
        advice = "move the access out of this loop, or into a kernel of its own"
        return Limit(LimitKind.RECURRENCE, summary, steps, advice)
    if edge.target.op in PIPE_OPS and edge.source.op in PIPE_OPS:
        pipe = edge.target.pipe.name
        summary = f"each iteration uses '{pipe}' more than once, and it passes one word a cycle"
        return Limit(LimitKind.PIPE, summary, steps, "pass the words together, as a struct or an array", pipe)
    if edge.target.op in MEMORY_OPS:
        return _memory_dependence(loop, edge, steps, dependences)
    names = (f"'{node.name}'" for node in (edge.target, *obstacle.path) if node.name)
    name = next(names, f"the result of {_located(shown[-1])}" if shown[1:] else "a value")
    summary = f"{name} takes {found.ii} cycles to compute from its value in an earlier iteration"
    return Limit(LimitKind.RECURRENCE, summary, steps, _recurrence_advice(obstacle.path))


def _step(node: Node, graph: Graph) -> Step:
    timing, operator = graph.timing[node], node.operator.name if node.op is Op.CALL else ""
    return Step(node.location, describe(node), timing.latency, timing.delay, operator)


def _too_few_ports(accesses: tuple[Node, ...], ports: int, steps: tuple[Step, ...]) -> Limit:
    first, name = accesses[0], space_name(accesses[0])
    summary = f"{len(accesses)} {first.op}s share {ports} port{'s' * (ports > 1)} of '{name}'"
    advice = "make the accesses differ in fixed address bits"
    if first.op is Op.LOAD and isinstance(space := first.access.space, Memory) and space.attributes.max_replicates:
        advice = "raise max_replicates, since each copy gives one read port"
    return Limit(LimitKind.PORT, summary, steps, advice, name)


def _memory_dependence(loop: Loop, edge: Edge, steps: tuple[Step, ...], dependences: Dependences) -> Limit:
    earlier, later = edge.source, edge.target
    found = dependences.carried(loop, earlier, later) if earlier.op in MEMORY_OPS else None
    certain = bool(found and found.certain)
    other = _located(earlier) if earlier.op in (*MEMORY_OPS, Op.FENCE) else "the address of an access"
    advice = "if they never touch the same data, say so with restrict or ivdep"
    if certain:
        advice = "they do touch the same data: shorten the path, or put the dependent iterations further apart"
    back = "one iteration earlier" if edge.distance == 1 else f"{edge.distance} iterations earlier"
    summary = f"{_located(later)} waits for {other}, {back}"
    return Limit(LimitKind.MEMORY_DEPENDENCE, summary, steps, advice, space_name(later), certain)


def _recurrence_advice(path: tuple[Node, ...]) -> str:
    """Only a plain sum or product can be regrouped."""
    calls = [node.operator for node in path if node.op is Op.CALL]
    operations = {call.name.partition("_")[0] for call in calls}
    if operations in ({"fadd"}, {"fmul"}) and not all(call.relaxed or call.fast for call in calls):
        return "allow reassociation (-ffp-reassociate)"
    return "shorten the path"


def _located(node: Node) -> str:
    return f"the {describe(node)}" + (f" at {node.location.brief}" if node.location.is_users else "")
