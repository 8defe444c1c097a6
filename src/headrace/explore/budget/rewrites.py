"""Checks the restructurings that were chosen for a process, and makes them."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import combinations

from headrace.analysis.spaces.clamps import Clamps
from headrace.analysis.spaces.contractions import Contraction
from headrace.analysis.spaces.overlaps import Tests
from headrace.analysis.spaces.space import Refusal, Space
from headrace.analysis.spaces.widening import Widening, check_directives, find_widening
from headrace.explore.budget.thrift import forgo
from headrace.ir.accesses import extent, line_bytes, memory_accesses
from headrace.ir.copying import copy_body, copy_design
from headrace.ir.design import Design, Process
from headrace.ir.identity import LoopId, give_ids
from headrace.ir.nodes import Loop, Node, Op, walk
from headrace.ir.region import Region, inner_loops
from headrace.passes.budget.clamps import unclamp
from headrace.passes.budget.fallback import Fallback
from headrace.passes.budget.layout import Layout
from headrace.passes.budget.run_time_tests import passes
from headrace.passes.budget.tile import first_point, tile
from headrace.passes.budget.unrolling import unroll_all
from headrace.passes.budget.widen import Widener
from headrace.passes.ndrange.nest import as_nest
from headrace.passes.rewrite import Rewriter
from headrace.plan.choices import Misfit, Restructuring, Tile, Widen

Rewrite = Widening | Layout

MOST_UNROLLED = 3000
"""The operations in one lane of a widened loop."""
_MOST_TABLE_LOADS = 16
"""Each has a unit of its own on the port."""


def restructure(design: Design, chosen: Mapping[str, Sequence[Restructuring]]) -> tuple[Design, list["Made"]]:
    """Raises Misfit for a choice that the design does not allow."""
    design, made = copy_design(design), []
    processes = {each.name: each for each in design.processes}
    is_alone = len(processes) == 1 and design.interface == "opencl"  # Elsewhere the host may share its atomics.
    for name, choices in chosen.items():
        if name not in processes:
            raise Misfit(design.processes[0].location, f"'{design.name}' has no kernel or task '{name}'")
        process = processes[name]
        space = space_of(design, process)
        widened = [_loop_named(space, each.loop, process) for each in choices if isinstance(each, Widen)]
        try:
            space = ready_to_widen(space, widened)
        except Refusal as refusal:
            raise Misfit(process.location, f"a loop of '{name}' cannot be widened: {refusal}") from None
        own = [Made(name, each, _checked(space, each, process)) for each in choices]
        for first, second in combinations(own, 2):
            if not set(walk(first.roots)).isdisjoint(walk(second.roots)):
                raise Misfit(second.roots[0].location, f"the loop '{second.choice.loop}' is restructured twice")
        process.body = _Restructurer(space, own, is_alone).rewrite(Region(space.body)).body
        forgo(process, (root for each in own for root in each.roots))
        made += own
    return design, made


def space_of(design: Design, process: Process) -> Space:
    """With the ids that choices use."""
    kernel = next((each for each in design.kernels if each.process is process), None)
    body = (kernel and as_nest(kernel)) or copy_body(process.body)
    give_ids(process.name, body)
    return Space(body)


def unrolled_size(space: Space, loop: Loop) -> float:
    """Of one iteration, were the loops inside it unrolled."""
    inner = (unrolled_size(space, each) * (space.count(each).most or float("inf")) for each in inner_loops(loop))
    return len(loop.body) + sum(inner)


def ready_to_widen(space: Space, loops: Collection[Loop]) -> Space:
    """With the loops inside them unrolled, and the clamps out of their addresses. They keep their ids."""
    inner = {each for loop in loops for each in walk(loop.body) if isinstance(each, Loop)}
    if any(unrolled_size(space, each) > MOST_UNROLLED for each in loops if inner_loops(each)):
        raise Refusal("it has a long loop inside it")
    for loop in inner:
        if loop.asked.unroll is None:
            check_directives(loop)
    space = Space(unroll_all(space, inner)) if inner else space
    for name in (each.hints.id for each in loops):
        clamps = Clamps(space, next(each for each in space.loops if each.hints.id == name))
        space = Space(unclamp(clamps)) if clamps.of else space
    return space


def layout_of(contraction: Contraction, choice: Tile) -> Layout:
    named = {each.name: each for each in contraction.dimensions}
    if unknown := [name for sizes in (choice.blocks, *choice.lanes) for name in sizes if name not in named]:
        raise Refusal(f"it has no dimension '{unknown[0]}'")
    if not len(choice.lanes) == len(choice.spacings) == len(contraction.statements):
        raise Refusal(f"it has {len(contraction.statements)} statements")
    blocks, *lanes = ({named[name]: size for name, size in each.items()} for each in (choice.blocks, *choice.lanes))
    return Layout(contraction, blocks, lanes, choice.spacings, choice.transfer_lanes)


def outcome_of_tests(rewrite: Widening | Contraction) -> bool | None:
    """None if only a run can tell."""
    values = Rewriter()
    if isinstance(rewrite, Widening):
        widener = Widener(values, rewrite, lane_counts(rewrite)[-1], str)
        outcome = values.b.all_of([passes(rewrite.tests, widener.start), widener.fits()])
    else:
        outcome = passes(rewrite.tests, first_point(values.b, rewrite, values.value))
    return bool(outcome.constant) if outcome.op is Op.CONST else None


class Made:
    def __init__(self, process: str, choice: Restructuring, rewrite: Rewrite) -> None:
        self.process, self.choice, self.rewrite = process, choice, rewrite
        self.roots = [rewrite.root] if isinstance(rewrite, Widening) else rewrite.contraction.roots
        self.tests: Tests = rewrite.tests if isinstance(rewrite, Widening) else rewrite.contraction.tests
        self.has_fallback = False


def _loop_named(space: Space, name: LoopId, process: Process) -> Loop:
    if not (loop := next((each for each in space.loops if each.hints.id == name), None)):
        raise Misfit(process.location, f"there is no loop '{name}'")
    return loop


def _checked(space: Space, choice: Restructuring, process: Process) -> Rewrite:
    loop = _loop_named(space, choice.loop, process)
    try:
        if isinstance(choice, Widen):
            wide = find_widening(space, loop)
            if choice.lanes not in lane_counts(wide):
                raise Refusal(f"its lanes must be one of {', '.join(map(str, lane_counts(wide)))}")
            return wide
        siblings = [each for each in space.body_around(loop) if isinstance(each, Loop)]
        roots = siblings[siblings.index(loop) :][: choice.nests]
        if len(roots) < choice.nests:
            raise Refusal("it is not followed by so many nests")
        return layout_of(Contraction(space, roots), choice)
    except Refusal as refusal:
        verb = "widened" if isinstance(choice, Widen) else "tiled so"
        raise Misfit(loop.location, f"the loop '{choice.loop}' cannot be {verb}: {refusal}") from None


def lane_counts(wide: Widening) -> list[int]:
    """A vector that decides an exit, or that is packed, must fit in a line."""
    lines = (line_bytes(each) // extent(each) for each in (*(stream.first for stream in wide.aligned), *wide.packed))
    most = max(2, min([_MOST_TABLE_LOADS // len(wide.tables) if wide.tables else 256, *lines]))
    return [1 << bits for bits in range(1, most.bit_length())]


class _Restructurer(Rewriter):
    def __init__(self, space: Space, made: Sequence[Made], is_alone: bool) -> None:
        super().__init__()
        self.is_alone = is_alone
        self.space, self.made = space, {each.roots[-1]: each for each in made}
        self.replaced = {root for each in made for root in each.roots}
        self.taken, self.numbers = {each.name for each in memory_accesses(space.body)}, Counter[str]()
        self.shares = sum(any(node.op in (Op.MUL, Op.CALL) for node in walk(each.roots)) for each in made) > 1

    def copy(self, node: Node) -> Node | None:
        if node in self.made:
            self._replace(self.made[node])
        is_done = node in self.replaced or (node.op is Op.RESULT and node.loop in self.replaced)
        return None if is_done else super().copy(node)

    def name(self, stem: str) -> str:
        name = stem = "".join(each if each.isascii() and each.isalnum() else "_" for each in stem)
        while name in self.taken:
            name = f"{stem}_{self.numbers[stem]}"
            self.numbers[stem] += 1
        self.taken.add(name)
        return name

    def _replace(self, made: Made) -> None:
        b, rewrite, choice, roots = self.b, made.rewrite, made.choice, made.roots
        home = b.open_loops[-1].body
        before, fast = len(home), dict[Node, Node]()
        if isinstance(rewrite, Widening):
            assert isinstance(choice, Widen)
            widener = Widener(self, rewrite, choice.lanes, self.name)
            is_fast = b.all_of([passes(made.tests, widener.start), widener.fits()])
            widener.build(b.all_of([self.guard_of(roots[0]), is_fast]), self.is_alone)
            fast = widener.new
        else:
            assert isinstance(choice, Tile)
            start = first_point(b, rewrite.contraction, self.value)
            is_fast = passes(made.tests, start)
            tile(start, rewrite, b.all_of([self.guard, start.holds(rewrite.contraction.entered), is_fast]), self.name)
        for loop in (node for node in walk(home[before:]) if isinstance(node, Loop)):
            loop.attr = replace(loop.hints, shares_operators=self.shares)
        made.has_fallback = is_fast is not b.true
        Fallback(self, choice.small_fallback, "slow").build(self.space, roots, is_fast, fast)
