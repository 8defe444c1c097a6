"""Plans a body for one token: a list schedule of all its paths at once, whose states are skipped when unneeded.

Work is speculated into whatever states exist. Each state then learns the conditions under which anything in
it is needed, so that only the path taken costs cycles.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from itertools import count, groupby
from math import ceil, log, prod

from headrace.analysis.dependence import Dependences
from headrace.analysis.need import needed_when, outside_values
from headrace.ir.accesses import is_cached, is_off_chip, is_ram_load
from headrace.ir.conditions import Literal
from headrace.ir.design import Memory, Port
from headrace.ir.handover import handover_pairs
from headrace.ir.nodes import MEMORY_OPS, PIPE_OPS, WIRING_OPS, Loop, Node, Op, walk
from headrace.ir.operands import operator_kind
from headrace.plan.model import LOOKAHEAD_GROUP, LoopPlan, Schedule, Sequence, State, Timing
from headrace.resources.caches import CACHED, SEQUENCE_WAIT, lookup_timing
from headrace.resources.dividers import folding_of
from headrace.resources.lsus import BLOCKING
from headrace.resources.rams import most_ports
from headrace.resources.timing import TimingModel
from headrace.schedule.graph import Edge, Graph, Resource
from headrace.schedule.placer import Placer
from headrace.schedule.sharing import has_partner, take_turns

_CHOOSING_LUTS = 2
"""From a condition to the next state, where the choice is among few."""
_MOST_PORTS = 2
_MULTIPLIERS = _DIVIDERS = 4
_MOST_REORDERED = 48
"""How many accesses to one memory are compared with each other before they are simply kept in order."""
_MOST_NEEDS = 6
_PLANNED_WAIT = 6
"""States between an off-chip request and its answer, in which other requests can go out."""
_ORDERED_AFTER = -(1 << 30)


def _no_inner_loops(loop: Loop) -> LoopPlan:
    raise AssertionError(f"{loop} is inside an innermost loop")


def plan_sequence(
    loop: Loop | None,
    body: list[Node],
    exports: list[Node],
    model: TimingModel,
    dependences: Dependences,
    plan_inner: Callable[[Loop], LoopPlan] = _no_inner_loops,
) -> Sequence:
    """`exports` are the values wanted once the body is through, besides the loop's own."""
    graph = Graph(body, model, dependences.conditions)
    used_by = {node: outside_values(node) for node in body if isinstance(node, Loop)}
    floating = _floating(body, loop)
    _set_timing(graph, floating, used_by, loop)
    folded = _fold_dividers(graph)
    _order_effects(body, graph, dependences)
    wanted = [*exports, *([loop.repeat, *(each.args[1] for each in loop.carried)] if loop else ())]

    def attempt() -> tuple[Schedule, list[Node], list[State | Loop], float]:
        schedule = _list_schedule(graph)
        need = needed_when(body, [*wanted, *_port_choosers(body, schedule)], used_by)
        live = [node for node in body if node in need]
        return schedule, live, *_elements(live, schedule, floating, need)

    schedule, live, elements, expected = attempt()
    if _leave_time_to_skip(graph, elements):
        schedule, live, elements, expected = attempt()
    planned = tuple(each if isinstance(each, State) else plan_inner(each) for each in elements)
    lsus = {node: CACHED if is_cached(node) else BLOCKING for node in filter(is_off_chip, live)}
    return Sequence(
        loop, tuple(live), schedule, planned, frozenset(floating), tuple(exports), expected, lsus, folded=folded
    )


def _fold_dividers(graph: Graph) -> dict[Node, int]:
    """Many divisions of one kind are better off one behind the other in a whole divider."""
    model, folded = graph.model, {}
    calls = [node for node in graph.timing if node.op is Op.CALL]
    counts = Counter(map(operator_kind, calls))
    for node in calls:
        kind = operator_kind(node)
        if counts[kind] <= 2 * _DIVIDERS and (folding := folding_of(node, model.sites[kind], model)):
            folded[node], graph.timing[node] = folding
            graph.resources[node] = Resource(kind, _DIVIDERS, folding.timing.latency)
    return folded


def _leave_time_to_skip(graph: Graph, elements: list[State | Loop]) -> bool:
    """Each level of lookahead over a run of elements delays its conditions. Returns whether any run is that long."""
    is_long = False
    for is_optional, group in groupby(elements, lambda each: bool(_conditions(each))):
        run = list(group)
        if is_optional and (levels := ceil(log(len(run), LOOKAHEAD_GROUP))) > _CHOOSING_LUTS:
            is_long = True
            for condition in (node for each in run for node in _conditions(each)):
                graph.leave_margin(condition, levels * graph.model.delays.lut)
    return is_long


def _conditions(element: State | Loop) -> list[Node]:
    if isinstance(element, Loop):
        return [element.guard] if element.guard else []
    return [node for term in element.needs for node, _ in term]


def _floating(body: list[Node], loop: Loop | None) -> set[Node]:
    found = {node for node in body if node.op in WIRING_OPS or node.op is Op.NOT}
    conditions = {loop.repeat} if loop else set()
    for node in reversed(body):
        conditions.update(filter(None, [node.guard, node.args[0] if node.op is Op.SELECT else None]))
        if node in conditions and node.op in (Op.AND, Op.OR, Op.NOT):
            found.add(node)
            conditions.update(node.args)
    return found


def _set_timing(graph: Graph, floating: set[Node], used_by: dict[Loop, list[Node]], loop: Loop | None) -> None:
    model, delays = graph.model, graph.model.delays
    for node, timing in graph.timing.items():
        if node in floating:
            graph.timing[node] = Timing(chained=True)
        elif is_off_chip(node):
            wait = min(node.access.port.latency + 1, _PLANNED_WAIT)
            if is_cached(node):
                wait, timing = SEQUENCE_WAIT, timing._replace(setup=lookup_timing(node, model).setup + delays.lut)
            graph.timing[node] = timing._replace(latency=wait * (node.op is Op.LOAD))
            graph.resources[node] = Resource(Port, 1)
        elif node.op in MEMORY_OPS:
            ports = min(_MOST_PORTS, most_ports(node))
            graph.resources[node] = Resource((node.access.space, node.op), ports)
            if node.guard:
                graph.add(Edge(node.guard, node, _ORDERED_AFTER))
        elif has_partner(node, model):
            take_turns(graph, node, 1 if timing.latency else _MULTIPLIERS)
        elif timing.chained and not timing.delay:
            graph.timing[node] = timing._replace(delay=delays.gate / 8)  # Unlike wiring, it needs a state.
    for node in graph.timing:
        if node.op is Op.RESULT:
            graph.add(Edge(node.loop, node, 0))
        for condition in (node.guard, node.args[0] if node.op is Op.SELECT else None):
            if condition:
                graph.leave_margin(condition, _CHOOSING_LUTS * delays.lut)
    for inner, values in used_by.items():
        for value in values:
            graph.add(Edge(value, inner))
    for carried in [*(loop.carried if loop else ()), *(each for inner in used_by for each in inner.carried)]:
        for value in carried.args:
            graph.leave_margin(value, delays.lut)
    if loop:
        graph.leave_margin(loop.repeat, 2 * delays.lut)


def _order_effects(body: list[Node], graph: Graph, dependences: Dependences) -> None:
    def follow(earlier: Node, later: Node) -> None:
        if isinstance(earlier, Loop) or (is_ram_load(earlier) and later.op is Op.STORE):
            cycles = 0
        else:
            cycles = 1 + (graph.timing[earlier].latency if isinstance(later, Loop) or later.op is Op.FENCE else 0)
        graph.add(Edge(earlier, later, cycles))

    graph.keep_pipe_order(body)
    place = {node: at for at, node in enumerate(body)}
    for access, word in handover_pairs(body):
        if is_off_chip(access) and place[access] < place[word]:  # A word waits for a load's answer too.
            graph.add(Edge(access, word, graph.timing[access].latency))
    since_barrier: dict[Memory | Port, list[Node]] = {}
    barrier: dict[Memory | Port, Node] = {}
    visible: list[Node] = []
    """What the outside could notice, since the last loop or pipe operation."""
    milestones: list[Node] = []
    for node in body:
        touched = _spaces(node)
        is_milestone = isinstance(node, Loop) or _is_signal(node) or (is_off_chip(node) and node.access.atomic)
        if is_milestone or any(isinstance(space, Port) or space.exposed for space in touched):
            earlier = [each for each in milestones if not (_is_signal(each) and _is_signal(node))]
            for other in earlier + visible * is_milestone:
                follow(other, node)
            if not is_milestone:
                visible.append(node)
            elif isinstance(node, Loop) or not node.guard:
                milestones, visible = [node], []
            else:
                milestones.append(node)
        for space, writes in touched.items():
            recent = since_barrier.setdefault(space, [])
            is_barrier = len(recent) >= _MOST_REORDERED or (isinstance(node, Loop) and writes)
            for other in recent:
                if is_barrier or _conflict(other, node, space, dependences):
                    follow(other, node)
            if space in barrier:
                follow(barrier[space], node)
            if is_barrier:
                barrier[space], since_barrier[space] = node, []
            else:
                recent.append(node)


def _is_signal(node: Node) -> bool:
    """Whether `keep_pipe_order` orders it among its like."""
    return (node.op in PIPE_OPS and not node.pipe.is_unordered) or node.op is Op.FENCE


def _spaces(node: Node) -> dict[Memory | Port, bool]:
    """The memories that an access or a whole loop reaches, and whether it writes them."""
    found: dict[Memory | Port, bool] = {}
    for each in walk([node]):
        if each.op in MEMORY_OPS:
            found[each.access.space] = found.get(each.access.space, False) or each.op is Op.STORE
    return found


def _conflict(earlier: Node, later: Node, space: Memory | Port, dependences: Dependences) -> bool:
    if isinstance(earlier, Loop) or isinstance(later, Loop):
        return Op.STORE in (earlier.op, later.op)
    if isinstance(space, Port) and any(node.access.atomic or node.access.volatile for node in (earlier, later)):
        return True
    return Op.STORE in (earlier.op, later.op) and dependences.may_overlap(earlier, later)


def _list_schedule(graph: Graph) -> Schedule:
    """Longest path first. A loop stands between two cycles, where no operation is under way."""
    budget, height = graph.model.budget, dict[Node, float]()
    for node in reversed(graph.in_order()):
        timing = graph.timing[node]
        onward = (height[edge.target] + max(edge.cycles or 0, 0) * budget for edge in graph.out_of[node])
        own = 64 * budget if isinstance(node, Loop) else timing.latency * budget + timing.delay
        height[node] = own + max(onward, default=0.0)
    placer = Placer(graph, None)
    done, loops_before, spanned = placer.schedule, set[int](), set[int]()
    for node in graph.in_order(lambda node: -height[node]):
        latency, first = graph.timing[node].latency, placer.earliest(node, budget)
        if isinstance(node, Loop):
            operands = [edge.source for edge in graph.into[node] if edge.cycles is None]
            first = max([first, *(done.ready[each] + (done.arrival[each] > 0) for each in operands)])
            placer.set_time(node, next(cycle for cycle in count(first) if cycle not in spanned))
            loops_before.add(done.start[node])
            continue
        for cycle in count(first):
            if loops_before.isdisjoint(range(cycle + 1, cycle + latency + 1)) and placer.try_place(node, cycle):
                spanned.update(range(cycle + 1, cycle + latency + 1))
                break
    return placer.finish()


def _port_choosers(body: list[Node], schedule: Schedule) -> list[Node]:
    """The guards that decide which of several loads has a read port."""
    ports: dict[Hashable, list[Node]] = {}
    for node in filter(is_ram_load, body):
        ports.setdefault((node.access.space, schedule.binding[node], schedule.start[node]), []).append(node)
    return [node.guard for users in ports.values() if len(users) > 1 for node in users if node.guard]


def _elements(
    body: list[Node], schedule: Schedule, floating: set[Node], need: dict[Node, frozenset[Literal]]
) -> tuple[list[State | Loop], float]:
    loops: dict[int, list[Loop]] = {}
    work: dict[int, set[frozenset[Literal]]] = {schedule.length - 1: {frozenset()}}
    for node in body:
        if isinstance(node, Loop):
            loops.setdefault(schedule.start[node], []).append(node)
        elif node not in floating and node.op is not Op.RESULT:
            start, ready = schedule.start[node], schedule.ready[node]
            for cycle in (start, ready) if is_off_chip(node) else range(start, ready + 1):
                work.setdefault(cycle, set()).add(need[node])
    position = {node: at for at, node in enumerate(need)}
    elements: list[State | Loop] = []
    expected = 0.0
    for cycle in sorted({*loops, *work}):
        elements += loops.get(cycle, ())
        if cycle in work:
            terms = _fewest({_known_before(term, cycle, schedule, need) for term in work[cycle]}, need)
            elements.append(State(cycle, _in_program_order(terms, position)))
            expected += min(1.0, sum(prod(0.3 if n.op is Op.EQ and holds else 0.6 for n, holds in t) for t in terms))
    return elements, expected


def _known_before(
    term: frozenset[Literal], cycle: int, schedule: Schedule, need: dict[Node, frozenset[Literal]]
) -> frozenset[Literal]:
    known = (each for each in term if (schedule.ready.get(each[0], -1), schedule.arrival.get(each[0], 0)) <= (cycle, 0))
    return _self_contained(frozenset(known), need)


def _self_contained(term: frozenset[Literal], need: dict[Node, frozenset[Literal]]) -> frozenset[Literal]:
    """Drop each literal that comes without the conditions under which it is computed at all."""
    while stale := {literal for literal in term if not need.get(literal[0], frozenset()) <= term}:
        term -= stale
    return term


def _fewest(terms: set[frozenset[Literal]], need: dict[Node, frozenset[Literal]]) -> list[frozenset[Literal]]:
    kept: list[frozenset[Literal]] = []
    for term in sorted(terms, key=len):
        if not any(shorter <= term for shorter in kept):
            kept.append(term)
    if len(kept) > _MOST_NEEDS:
        return [_self_contained(frozenset.intersection(*kept), need)]
    return kept


def _in_program_order(
    terms: Iterable[frozenset[Literal]], position: dict[Node, int]
) -> tuple[tuple[Literal, ...], ...]:
    def rank(literal: Literal) -> tuple[int, bool]:
        return position[literal[0]], literal[1]

    ordered = (tuple(sorted(term, key=rank)) for term in terms)
    return tuple(sorted(ordered, key=lambda term: list(map(rank, term))))
