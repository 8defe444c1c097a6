"""Makes a design that is over its budget fit: first by a higher II with shared operators, then by sequences."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator
from dataclasses import replace
from math import ceil
from typing import Protocol

from msgspec import structs

from headrace.diagnostics import CompileError, Location, note
from headrace.explore.budget.prices import share_of, shares_of
from headrace.explore.pricing import trips_of
from headrace.ir.accesses import is_ram_load
from headrace.ir.copying import copy_design
from headrace.ir.design import Design
from headrace.ir.nodes import Loop, Op, walk
from headrace.passes.logic.like_multipliers import products_in
from headrace.plan.choices import Choices, LoopRewrites, Misfit, Sharing
from headrace.plan.model import DesignPlan, Pipeline, Sequence
from headrace.resources.operators import is_operator, logic_area
from headrace.resources.rams import copy_area
from headrace.targets.area import RESOURCES, Area
from headrace.targets.budget import KINDS

WHY_SEQUENCE = "the budget has no room for its pipeline"
_MOST_BUILDS, _MOST_RETRIES = 5, 6
_NOTHING = Area()


class Planning(Protocol):
    def __call__(self, design: Design, choices: Choices | None = None) -> DesignPlan: ...


def fits(plan: DesignPlan, limit: Area) -> bool:
    return all(
        round(used) <= most for used, most in zip(*(vars(n).values() for n in (plan.total_area, limit)), strict=True)
    )


def fold(design: Design, plain: DesignPlan, limit: Area, plan_of: Planning) -> DesignPlan:
    """Raises CompileError if nothing fits. The error quotes a plan that is tried whatever the limit."""
    extremes = [plain]
    for start, replan in _starts(design, plain, limit, plan_of):
        for aim in (limit, _NOTHING):
            plan = start
            for _ in range(_MOST_BUILDS):
                if fits(plan, limit) or not (slower := _slower(plan, aim, replan)):
                    break
                plan = slower
            if fits(plan, limit):
                return plan
        extremes += [start, plan] * (start is plain or not any(_foldable(start)))
    raise _too_small(min(extremes, key=lambda each: (share_of(each.total_area, limit), each.total_area.weight)), limit)


def _starts(
    design: Design, plain: DesignPlan, limit: Area, plan_of: Planning
) -> Iterator[tuple[DesignPlan, Callable[[Choices], DesignPlan]]]:
    """The plain design, and then with ever more of its pipelines as sequences, the least missed first."""

    def replan(choices: Choices) -> DesignPlan:
        return plan_of(design, choices)

    yield plain, replan
    weights = defaultdict[Location, Area](Area)
    for item in plain.area:
        weights[item.location] += item.area

    def worth(each: Pipeline) -> float:
        area = sum((weights[place] for place in {node.location for node in each.nodes}), Area())
        return _cycles(each, each.latency) / (share_of(area, limit) + 0.01)

    pipelines, count = sorted((each for _, each in _foldable(plain)), key=worth), 1
    while pipelines:
        chosen = [each.loop for each in pipelines[:count] if each.loop]
        places = {place for loop in chosen for place in (loop.location, *loop.hints.merged)}
        is_all = count >= len(pipelines)
        yield _with_sequences(design, lambda loop: is_all or loop.location in places, plan_of), replan  # noqa: B023
        if is_all:
            return
        count *= 3


def _with_sequences(design: Design, is_chosen: Callable[[Loop], bool], plan_of: Planning) -> DesignPlan:
    design = copy_design(design)
    for process in (each for each in design.processes if not each.attributes.ii):
        for loop in (node for node in walk(process.body) if isinstance(node, Loop) and is_chosen(node)):
            if not any(isinstance(node, Loop) and node.asked.ii for node in walk([loop])):
                loop.attr = replace(loop.hints, why_sequence=WHY_SEQUENCE)
    plan = plan_of(design)
    processes = dict(plan.choices.processes)
    for each in plan.processes:  # As choices, they hold without the hints.
        loops = (body.loop for _, body in each.loops() if isinstance(body, Sequence) and body.loop)
        added, own = {n.hints.id: WHY_SEQUENCE for n in loops if n.hints.why_sequence}, processes[each.process.name]
        processes[each.process.name] = structs.replace(own, sequences=own.sequences | added)
    return replace(plan, choices=structs.replace(plan.choices, processes=processes))


def _pipelines(plan: DesignPlan) -> Iterator[tuple[str, Pipeline]]:
    for process in plan.processes:
        yield from ((process.process.name, each) for _, each in process.loops() if isinstance(each, Pipeline))


def _foldable(plan: DesignPlan) -> Iterator[tuple[str, Pipeline]]:
    return ((name, each) for name, each in _pipelines(plan) if each.loop and not each.loop.asked.ii)


def _cycles(pipeline: Pipeline, ii: int) -> float:
    assert pipeline.loop
    return trips_of(pipeline.loop).typical * ii


class _Units:
    """What a pipeline has several of that could take turns."""

    def __init__(self, plan: DesignPlan, process: str, pipeline: Pipeline) -> None:
        assert pipeline.loop
        self.process, self.pipeline, self.loop, resources = (
            process,
            pipeline,
            pipeline.loop,
            RESOURCES[plan.target.family],
        )
        self.uses, self.areas, built = (
            Counter[Hashable](),
            dict[Hashable, Area](),
            defaultdict[Hashable, set[object]](set),
        )
        rams = next(each.rams for each in plan.processes if each.process.name == process)
        products = set(products_in(pipeline.loop))
        for node in pipeline.nodes:
            kind: Hashable
            if node in products:
                kind, area = Op.MUL, logic_area(node, resources)
            elif is_operator(node) and node.op is Op.CALL:
                kind, area = node.operator.name, plan.operators[node.operator.name].area
            elif is_ram_load(node):
                kind, area = node.access.memory, copy_area(node.access.memory, rams[node.access.memory].kind, resources)
            else:
                continue
            self.uses[kind] += 1
            self.areas[kind] = max(area, self.areas.get(kind, area), key=lambda each: each.weight)
            built[kind].add(pipeline.schedule.binding.get(node, node))
        self.built = {kind: len(each) for kind, each in built.items()}

    def saved(self, ii: int) -> Area:
        spare = ((kind, self.built[kind] - ceil(count / ii)) for kind, count in self.uses.items())
        return sum((self.areas[kind] * max(0, count) for kind, count in spare), Area())

    def higher(self, ii: int) -> list[int]:
        """The IIs above this at which some kind needs a unit less. The source's own request holds."""
        steps = {ceil(count / units) for count in self.uses.values() for units in range(1, count)} | {self.pipeline.ii}
        return sorted(each for each in steps if each > ii and self.pipeline.ii <= each <= (self.loop.asked.ii or each))


def _slower(plan: DesignPlan, limit: Area, replan: Callable[[Choices], DesignPlan]) -> DesignPlan | None:
    """With the IIs that should make it fit at the least cost in cycles. None if no II saves anything."""
    every = [_Units(plan, *each) for each in _pipelines(plan)]
    chosen: dict[_Units, int] = {}

    def excess(iis: dict[_Units, int]) -> float:
        area = sum((units.saved(ii) * -1 for units, ii in iis.items()), plan.total_area)
        return sum(max(0.0, each - 1) for each in shares_of(area, limit))

    while (before := excess(chosen)) > 1e-9:
        steps = []
        for at, units in enumerate(every):
            now = chosen.get(units, 0)
            gains = ((before - excess(chosen | {units: ii}), ii) for ii in units.higher(now))
            if gain := next((each for each in gains if each[0] > 1e-9), None):
                cost = _cycles(units.pipeline, gain[1] - max(now, units.pipeline.ii))
                steps.append((gain[0] / (cost + 1e-6), at, gain[1]))
        if not steps:
            break
        _, at, ii = max(steps)
        chosen[every[at]] = ii
    return _built(plan, chosen, replan)


def _built(plan: DesignPlan, iis: dict[_Units, int], replan: Callable[[Choices], DesignPlan]) -> DesignPlan | None:
    """A loop that has no such schedule shares less, or else gets a higher II."""
    sharing = dict.fromkeys(iis, Sharing.ALL)
    for _ in range(_MOST_RETRIES if iis else 0):
        processes = dict(plan.choices.processes)
        for units, ii in iis.items():
            own, name = processes[units.process], units.loop.hints.id
            pipeline = structs.replace(
                own.pipelines[name], ii=ii, shared_operators=sharing[units], fewer_read_ports=True
            )
            alike = structs.replace(own.rewrites.get(name, LoopRewrites()), like_multipliers=True)
            rewrites = own.rewrites | {name: alike} if units.uses[Op.MUL] > 1 else own.rewrites
            processes[units.process] = structs.replace(
                own, pipelines=own.pipelines | {name: pipeline}, rewrites=rewrites
            )
        if processes == plan.choices.processes:
            break
        try:
            return replan(structs.replace(plan.choices, processes=processes))
        except Misfit as misfit:
            for units in [each for each in iis if f"'{each.loop.hints.id}'" in misfit.diagnostic.message] or list(iis):
                if sharing[units] is Sharing.ALL:
                    sharing[units] = Sharing.OFF_RECURRENCES
                elif units.loop.asked.ii:
                    del iis[units]
                else:
                    sharing[units], iis[units] = Sharing.ALL, iis[units] + max(1, iis[units] // 2)
    return None


def _too_small(smallest: DesignPlan, limit: Area) -> CompileError:
    assert smallest.target.budget
    needs = {name: round(getattr(smallest.total_area, kind)) for name, kind in KINDS.items()}
    short = [name for name, kind in KINDS.items() if needs[name] > getattr(limit, kind)]
    lines = Counter[Location]()
    for item in (each for each in smallest.area if each.location.user.line):
        lines[Location(item.location.user.file, item.location.user.line)] += getattr(item.area, KINDS[short[0]])
    costliest = [(line, round(cost)) for line, cost in lines.most_common(3) if round(cost)]
    lacks = " and ".join(f"{needs[name]:,} {name}, and it allows {getattr(limit, KINDS[name]):,.0f}" for name in short)
    text = smallest.target.budget.text
    message = f"no design of '{smallest.design.name}' fits the budget {text}: the smallest needs {lacks}"
    kept = (each for each in text.split(",") if each.partition("=")[0] not in short)
    advice = f"the least that would fit is --budget={','.join([*kept, *(f'{name}={needs[name]}' for name in short)])}"
    notes = tuple(note(line, f"{cost:,} {short[0]} are here") for line, cost in costliest)
    return CompileError(smallest.design.processes[0].location, message, advice, notes)
