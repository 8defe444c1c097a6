"""Says what a budget bought, and forecasts the cycles of each loop of the plan."""

from collections.abc import Iterator, Mapping, Sequence
from math import ceil, prod

from headrace.analysis.induction import exact_trips
from headrace.analysis.spaces.dimensions import Dimension
from headrace.analysis.spaces.space import Space
from headrace.analysis.spaces.widening import Widening
from headrace.diagnostics import Location
from headrace.explore.budget.fold import WHY_SEQUENCE
from headrace.explore.budget.prices import Prices, shares_of
from headrace.explore.budget.rewrites import Made
from headrace.explore.budget.tile_costs import TileCosts, is_exact, mean_length
from headrace.explore.budget.tilings import least_beats
from headrace.explore.budget.widths import row_beats, row_cycles, work
from headrace.explore.pricing import longest_wait
from headrace.ir.accesses import extent, is_off_chip, line_bytes, space_name
from headrace.ir.copying import copy_body
from headrace.ir.design import Design
from headrace.ir.identity import give_ids
from headrace.ir.nodes import Loop, walk
from headrace.ir.region import inner_loops
from headrace.passes.budget.layout import Layout
from headrace.plan.choices import Tile, Widen
from headrace.plan.model import DesignPlan, LoopPlan, Pipeline
from headrace.plan.spending import Forecast, Outcome, Spending
from headrace.resources.lsus import STORE_UNIT_CYCLES
from headrace.targets.area import Area
from headrace.targets.parts import available

_RESOURCES = ("LUTs", "registers", "DSP blocks", "RAM blocks")
_NEARLY_SPENT, _MOST_BLOCKS, _MOST_NODES = 0.5, 24, 60_000


def account(
    design: Design,
    made: Sequence[Made],
    plan: DesignPlan,
    plain: DesignPlan,
    refusals: Mapping[str, Mapping[Location, str]],
) -> Spending:
    """`design` is what was planned."""
    budget, prices = plan.target.budget, Prices(plain)
    limit = budget.of(available(plan.target)) if budget else None
    outcomes = [_outcome(each, prices, _scarcest(plan, limit)) for each in made]
    outcomes += _folds(plan, plain)
    covered = {node.location for each in made for node in walk(each.roots) if isinstance(node, Loop)}
    for process, own in refusals.items():
        outcomes += [
            Outcome(process, place, "left as it is", why) for place, why in own.items() if place not in covered
        ]
    forecasts = []
    for built in plan.processes:
        name = built.process.name
        body = next((copy_body(each.body) for each in design.processes if each.name == name), [])
        give_ids(name, body)
        space = Space(body if sum(1 for _ in walk(body)) <= _MOST_NODES else [])
        own_made = [each for each in made if each.process == name]
        forecasts += [_forecast(name, each, space, own_made, prices) for _, each in built.loops() if each.loop]
    return Spending(budget.text if budget else "", limit, tuple(outcomes), tuple(forecasts))


def _scarcest(plan: DesignPlan, limit: Area | None) -> str:
    share, name = max(zip(shares_of(plan.total_area, limit), _RESOURCES, strict=True)) if limit else (0, "")
    return (
        f"the budget's {name}, of which {share:.0%} are used" if share >= _NEARLY_SPENT else "the number of its lanes"
    )


def _outcome(made: Made, prices: Prices, scarcest: str) -> Outcome:
    rewrite, choice = made.rewrite, made.choice
    slow = "; a slower copy runs if a test at run time fails" * made.has_fallback
    if isinstance(rewrite, Widening) and isinstance(choice, Widen):
        length = rewrite.space.expected_trips(rewrite.loop)
        is_port = row_cycles(rewrite, choice.lanes, length) > ceil((length + rewrite.lead) / choice.lanes)
        is_port |= sum(row_beats(rewrite, each, length) for each in rewrite.streams) >= 0.95 * length / choice.lanes
        limit = (
            "the wait for memory at each new page, before which it may exit" if rewrite.aligned else "the memory port"
        )
        text, directives = _widening(rewrite, choice.lanes)
        return Outcome(made.process, rewrite.loop.location, text + slow, limit if is_port else scarcest, directives)
    assert isinstance(rewrite, Layout) and isinstance(choice, Tile)
    rounds = list(TileCosts(rewrite.contraction, prices).rounds(rewrite, _MOST_BLOCKS))
    is_port = sum(weight * (port - steps) for weight, port, steps in rounds) > 0
    return Outcome(
        made.process, made.roots[0].location, _tiling(rewrite) + slow, "the memory port" if is_port else scarcest
    )


def _widening(wide: Widening, lanes: int) -> tuple[str, str]:
    extras = [f"private counts for '{space_name(each.load)}'" for each in wide.tallies]
    extras += [f"a copy of '{space_name(each)}' for each" for each in wide.tables]
    for stream in (each for each in wide.streams if each.lead or each.lead_rows):
        extras.append(
            f"a window on '{space_name(stream.first)}'"
            + f" and {stream.lead_rows} of its rows" * bool(stream.lead_rows)
        )
    directives = f"num_simd_work_items({lanes})" if wide.loop.hints.work_items else f"#pragma unroll {lanes}"
    directives += ", and restrict on the pointers" * bool(wide.tests.apart)
    text = f"{lanes} iterations at a time" + "".join(f", with {each}" for each in dict.fromkeys(extras))
    return text, "" if extras or wide.count.exits else directives


def _tiling(layout: Layout) -> str:
    def sizes(of: Mapping[Dimension, int]) -> str:
        named = (
            (each.name.rpartition("/")[2].partition("#")[0], size) for each in layout.sizes if (size := of.get(each))
        )
        return " x ".join(f"{size} of {name}" for name, size in named)

    lanes = " beside ".join(sizes(each) or "one step" for each in layout.lanes.values())
    blocks = f"in blocks of {sizes(layout.blocks)}, the next fetched meanwhile" if layout.blocks else "on the chip"
    fused = f"fused with the {len(layout.contraction.roots) - 1} after it; " * (len(layout.contraction.roots) > 1)
    return f"{fused}{lanes} at a time, {blocks}"


def _folds(plan: DesignPlan, plain: DesignPlan) -> Iterator[Outcome]:
    before = {name: choice.ii for own in plain.choices.processes.values() for name, choice in own.pipelines.items()}
    for process in plan.processes if not plan.choices.restructured else ():
        for _, each in process.loops():
            name = process.process.name
            if isinstance(each, Pipeline) and each.loop and each.ii > before.get(each.loop.hints.id, each.ii):
                chosen = f"folded to II {each.ii}, so that its operators take turns"
                yield Outcome(name, each.loop.location, chosen, "the budget", f"#pragma ii {each.ii}")
            elif (
                not isinstance(each, Pipeline) and each.loop and each.why == WHY_SEQUENCE and not inner_loops(each.loop)
            ):
                chosen = "one iteration at a time"
                yield Outcome(name, each.loop.location, chosen, "the budget", "#pragma disable_loop_pipelining")


def _forecast(process: str, built: LoopPlan, space: Space, made: Sequence[Made], prices: Prices) -> Forecast:
    loop = built.loop
    assert loop
    if isinstance(built, Pipeline):
        pace, latency = float(built.ii), built.latency - built.ii + STORE_UNIT_CYCLES * bool(built.lsus)
    else:
        pace, latency = built.expected_cycles + longest_wait(loop), 0
    places = {loop.location, *loop.hints.merged}
    first = next((each for each in space.loops if each.hints.id == loop.hints.id), None)
    own = [each for each in walk([first] if first else []) if isinstance(each, Loop) and each.location in places]
    inmost = [each for each in own if not any(inner in own for inner in inner_loops(each))]
    counts = [_iterations(space, each) for each in inmost]
    iterations = sum(filter(None, counts)) if counts and all(counts) else None
    runs = _iterations(space, space.around[first][-1]) if first and space.around[first] else 1
    nodes = [node for each in inmost if not inner_loops(each) for node in each.body]
    steps, dsps = float(bool(nodes)), sum(prices.operation(node, space).dsps for node in nodes)
    beats = sum(extent(node) / line_bytes(node) for node in nodes if is_off_chip(node))
    for each in made if not loop.hints.is_fallback else ():
        rewrite, choice = each.rewrite, each.choice
        if isinstance(rewrite, Widening) and isinstance(choice, Widen) and rewrite.loop.location in places and nodes:
            length = rewrite.space.expected_trips(rewrite.loop)
            row = ceil((length + rewrite.lead) / choice.lanes)
            pace, steps = max(pace, row_cycles(rewrite, choice.lanes, length) / row), length / row
            dsps = steps * sum(prices.operation(node, rewrite.space).dsps for node in work(rewrite))
            beats = sum(abs(n.stride) * length / line_bytes(n.first) for n in rewrite.streams) / row
        elif isinstance(rewrite, Layout) and isinstance(choice, Tile) and each.roots[0].hints.id == loop.hints.id:
            contraction, costs = rewrite.contraction, TileCosts(rewrite.contraction, prices)
            cycles = costs.cycles(rewrite, _MOST_BLOCKS) - costs.wait(rewrite)
            iterations = round(cycles) * runs if runs and is_exact(contraction) else None
            steps = sum(prod(map(mean_length, n.dimensions)) for n in contraction.statements) / cycles
            dsps, beats = costs.dsp_cycles() / cycles, least_beats(contraction) / cycles
    return Forecast(process, built.label, pace, latency, runs, iterations, steps, dsps, beats, loop.hints.is_fallback)


def _iterations(space: Space, loop: Loop) -> int | None:
    """In one call."""
    counts = [
        1 if each.hints.calls else exact_trips(each) or space.count(each).exact for each in (*space.around[loop], loop)
    ]
    return prod(filter(None, counts)) if all(counts) else None
