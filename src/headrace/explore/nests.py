"""The loops of one process while they are rewritten. Every rewrite is checked here, whoever chose it."""

from dataclasses import dataclass, replace

from msgspec import structs

from headrace.analysis.dependence import Dependences
from headrace.analysis.exclusive import Case, is_wide_shift
from headrace.analysis.lanes import Spacing, find_spacing
from headrace.analysis.ranges import Ranges
from headrace.analysis.recurrences import recurrences
from headrace.analysis.seldom import seldom_accesses
from headrace.analysis.stages import find_halves, find_stages, pollable_read, used_outside
from headrace.explore.styles import calls_may_overlap, why_never_pipelined
from headrace.ir.accesses import memory_accesses
from headrace.ir.design import Design, Process
from headrace.ir.identity import LoopId
from headrace.ir.nodes import Loop, Node, Op, walk
from headrace.ir.region import Region, inner_loops, results_of
from headrace.passes.logic.exclusive_operators import groups_in, merge_exclusive
from headrace.passes.logic.multiply_add import fuse_multiply_adds
from headrace.passes.logic.narrow import narrow
from headrace.passes.logic.packed_products import Pair, pack_products, product_pairs
from headrace.passes.loops.accumulate import accumulate
from headrace.passes.loops.claims import claimed_word, take_claims
from headrace.passes.loops.detour import detour_for, take_detours
from headrace.passes.loops.fission import split_nest
from headrace.passes.loops.flatten import flatten
from headrace.passes.loops.fuse import can_fuse, fuse
from headrace.passes.loops.interleave import interleave
from headrace.passes.loops.look_ahead import late_tests, look_ahead
from headrace.passes.loops.partial_sums import reductions, rotate_partial_sums
from headrace.passes.loops.pause import pause
from headrace.passes.loops.regroup import regroup
from headrace.passes.loops.run_ahead import RunAhead, run_ahead
from headrace.passes.loops.small_adders import use_small_adders
from headrace.passes.loops.speculate import speculate
from headrace.passes.loops.stages import join_later_stages, overlap_stages
from headrace.passes.loops.stagger import can_bound_runs, stagger
from headrace.passes.memory.forward import forward_stores, forwarding_group
from headrace.passes.memory.late_checks import assume_apart, check_late
from headrace.passes.memory.merge_accesses import merge_outer_accesses
from headrace.passes.memory.merge_stores import exclusive_stores, merge_stores
from headrace.passes.memory.write_ports import double_write_ports, may_have_two_write_ports
from headrace.passes.rewrite import substitute
from headrace.plan.choices import (
    Claim,
    Detour,
    FetchAhead,
    Flatten,
    Fuse,
    Interleave,
    LoopRewrites,
    Misfit,
    NestRewrite,
    Overlap,
    Split,
    Stagger,
)
from headrace.resources.operators import is_operator
from headrace.resources.timing import TimingModel


@dataclass(frozen=True)
class Rewritten:
    """What would take the place of a part of the process."""

    rewrite: NestRewrite
    old: Region
    new: Region
    helper: RunAhead | None = None


def loop_of(nest: Region) -> Loop:
    return next(node for node in nest.body if isinstance(node, Loop))


def nest_of(loop: Loop, body: list[Node]) -> Region:
    results = results_of(loop, body)
    return Region([loop, *results], results)


class Nests:
    """Only `commit` and `finish` change the process. Helper processes join the design."""

    def __init__(self, process: Process, design: Design, timing: TimingModel) -> None:
        self.process, self.design, self.timing = process, design, timing
        self.ranges = Ranges(process.body)
        self.committed: list[NestRewrite] = []
        self._helpers = 0
        self._places: dict[LoopId, tuple[Loop, Loop | None]] = {}
        self._index(process.body, None)

    def __getitem__(self, name: LoopId) -> Loop:
        if name not in self._places:
            raise Misfit(self.process.location, f"there is no loop '{name}'")
        return self._places[name][0]

    def within(self, outer: LoopId | None) -> list[LoopId]:
        """The loops directly inside one, or inside the process."""
        body = self[outer].body if outer else self.process.body
        return [node.hints.id for node in body if isinstance(node, Loop)]

    def beside(self, name: LoopId) -> list[Loop]:
        """The other loops of the body that it stands in."""
        body = self._body_around(self[name]) if name in self._places else []
        return [node for node in body if isinstance(node, Loop) and node.hints.id != name]

    def nest(self, name: LoopId) -> Region:
        return nest_of(self[name], self._body_around(self[name]))

    def tidy(self, nest: Region) -> Region:
        return narrow(nest, Ranges(nest.body, self.ranges))

    def dependences(self, nest: Region) -> Dependences:
        return Dependences(Ranges(nest.body, self.ranges))

    def rewritten(self, rewrite: NestRewrite) -> Rewritten:
        """Raises Misfit if the rewrite would not be right."""
        loop, old = self[rewrite.loop], self.nest(rewrite.loop)
        helper = None
        match rewrite:
            case FetchAhead():
                helper = self._helper(old)
                new = helper.nest
            case Flatten():
                _require(_can_merge(loop), loop, "cannot be merged with the loops inside it")
                helper = self._helper(old) if rewrite.fetch_ahead else None
                new = self.tidy(helper.nest) if helper else old
                if rewrite.regroup or rewrite.partial_sums > 1:
                    new = self._regrouped(new, LoopRewrites(regroup=rewrite.regroup, partial_sums=rewrite.partial_sums))
                if rewrite.pause:
                    _require(len(inner_loops(loop)) == 1 and not helper, loop, "cannot pause for its bounds")
                    new = pause(new, rewrite.pause + 1)
                new = flatten(self._ready_to_merge(new))
            case Claim():
                if not (store := claimed_word(old) if _may_take_turns(loop, rewrite.lanes) else None):
                    raise _misfit(loop, "does not write just one word of a RAM or a cache in each iteration")
                new = take_claims(old, store, rewrite.lanes, rewrite.patience)
            case Overlap():
                new = flatten(self._ready_to_merge(self.tidy(self._overlapped(old, rewrite.polls))))
            case Split():
                if not (halves := find_halves(old, self.dependences(old)) if _can_overlap(loop) else None):
                    raise _misfit(loop, "cannot be split")
                new = split_nest(old, halves)
            case Detour():
                _require(_can_detour(loop), loop, "has no inner loop that it could skip")
                new = take_detours(old)
            case Interleave():
                spacing = self.spacing(old, rewrite.lanes)
                _require(bool(spacing and spacing.allows_lockstep), loop, "cannot take turns in its inner loop")
                new = interleave(self._ready_to_merge(old), rewrite.lanes)
            case Stagger():
                spacing = self.spacing(old, rewrite.lanes)
                if not spacing or rewrite.skew < spacing.skew:
                    raise _misfit(loop, f"cannot take turns in its inner loop with a skew of {rewrite.skew}")
                helper = self._helper(old) if rewrite.fetch_ahead else None
                new = self._ready_to_merge(self.tidy(helper.nest) if helper else old)
                new = stagger(new, rewrite.lanes, replace(spacing, skew=rewrite.skew))
            case Fuse():
                old = self._pair(loop, self[rewrite.following])
                new = fuse(old)
        new = self.tidy(new)
        self.ranges.include(new.body)
        return Rewritten(rewrite, old, new, helper)

    def commit(self, done: Rewritten) -> None:
        self._splice(done.old, done.new)
        self.committed.append(done.rewrite)
        if done.helper:
            self._helpers += 1
            self.design.processes.append(done.helper.process)
            self.design.pipes += done.helper.pipes

    def with_rewrites(self, nest: Region, chosen: LoopRewrites) -> Region:
        """`nest` is an innermost loop and its results. Raises Misfit if a rewrite would not be right."""
        source = loop_of(nest)
        _require(not inner_loops(source), source, "is not innermost")
        if chosen.detour:
            return self._with_detour(nest, chosen)

        def tidy(rewritten: Region) -> Region:
            tidied = self.tidy(rewritten)
            _require(bool(tidied.loops()), source, "never repeats")
            return tidied

        if chosen.check_late:
            marked = assume_apart(nest, self.dependences(nest))
            if marked is None:
                raise _misfit(source, "has no loads that could pass its stores")
            nest = marked
        if chosen.regroup:
            regrouped = regroup(nest, self.dependences(nest))
            if regrouped is None:
                raise _misfit(source, "has no recurrence that -fp-model=fast lets it reorder")
            nest = tidy(regrouped)
        if chosen.merge_stores:
            groups = exclusive_stores(loop_of(nest))
            _require(bool(groups), source, "has no stores to merge")
            nest = tidy(merge_stores(nest, groups))
        if chosen.partial_sums > 1:
            steps = reductions(nest, loop_of(nest))
            _require(bool(steps), source, "has no sum that may be regrouped")
            nest = tidy(rotate_partial_sums(nest, steps, chosen.partial_sums))
        if chosen.look_ahead:
            tests = list(late_tests(loop_of(nest)).items())
            _require(chosen.look_ahead <= len(tests), source, "has no such test on a recurrence")
            nest = tidy(look_ahead(nest, *tests[chosen.look_ahead - 1]))
        if chosen.speculate:
            may_overrun = source.repeat.op is not Op.CONST and source.asked.speculated_iterations != 0
            _require(may_overrun, source, "cannot start iterations early")
            nest = tidy(speculate(nest))
        if chosen.two_write_ports:
            rams = {each.name: each for each in memory_accesses(nest.body) if may_have_two_write_ports(each)}
            for name in chosen.two_write_ports:
                _require(name in rams, source, f"has no RAM '{name}' that could have two write ports")
            nest = double_write_ports(nest, [rams[name] for name in chosen.two_write_ports])
        if chosen.forward_to:
            nest = tidy(forward_stores(nest, self._forwarding_groups(nest, chosen), chosen.forward_iterations))
        if chosen.check_late:
            nest = tidy(check_late(nest, self.dependences(nest)))
        if chosen.merge_operators:
            exclusive = self.exclusive_operators(nest)
            _require(bool(exclusive), source, "has no operators that exclude each other")
            nest = tidy(merge_exclusive(nest, exclusive))
        if chosen.pack_products:
            pairs = self.product_pairs(nest)
            _require(bool(pairs), source, "has no narrow products that could share a multiplier")
            nest = tidy(pack_products(nest, nest.loops()[-1], pairs))
        if chosen.small_adders:
            nest = use_small_adders(nest)
        in_blocks = fuse_multiply_adds(accumulate(nest) if chosen.accumulate else nest)
        return nest if in_blocks is nest else tidy(in_blocks)

    def exclusive_operators(self, nest: Region) -> dict[Loop, list[list[Case]]]:
        """Those of the innermost loop that no later iteration waits for."""
        loop, operators = nest.loops()[-1], self.timing.operators

        def is_costly(node: Node) -> bool:
            if node.op is Op.CALL:
                return is_operator(node) and bool(
                    operators[node.operator.name].latency or operators[node.operator.name].is_large
                )
            return is_operator(node) or is_wide_shift(node)

        costly = set(filter(is_costly, loop.body))
        if len(costly) > 1:
            costly.difference_update(*recurrences(loop))
        return groups_in(nest, [loop], costly.__contains__)

    def product_pairs(self, nest: Region) -> list[Pair]:
        """Likewise."""
        loop, delays = nest.loops()[-1], self.timing.delays
        if sum(node.op is Op.MUL for node in loop.body) < 2:
            return []
        return product_pairs(loop, set().union(*recurrences(loop)), delays.dsp_long_bits, delays.dsp_bits)

    def detoured(self, nest: Region) -> tuple[Region, Region]:
        """The loop that restarts an innermost one after its seldom accesses, and the loop without them."""
        if not (seldom := seldom_accesses(loop_of(nest))):
            raise _misfit(loop_of(nest), "has no access that it seldom needs")
        whole = self.tidy(detour_for(nest, seldom))
        _require(len(whole.loops()) == 2, loop_of(nest), "cannot leave its pipeline for an access")
        self.ranges.include(whole.body)
        return whole, nest_of(whole.loops()[1], loop_of(whole).body)

    def _with_detour(self, nest: Region, chosen: LoopRewrites) -> Region:
        whole, fast = self.detoured(nest)
        return substitute(whole, fast, self.with_rewrites(fast, structs.replace(chosen, detour=False)))

    def finish(self, name: LoopId, chosen: LoopRewrites) -> None:
        """No rewrite of a nest may follow, since these rely on the loop being innermost."""
        nest = self.nest(name)
        self._splice(nest, self.with_rewrites(nest, chosen))

    def _overlapped(self, nest: Region, polls: bool) -> Region:
        loop, refusal = loop_of(nest), "cannot overlap its iterations"
        _require(_can_overlap(loop) and (not polls or bool(pollable_read(loop))), loop, refusal)
        shared = used_outside(loop, self.process.body)
        nest = self.tidy(join_later_stages(nest)) if polls else nest
        if not (stages := find_stages(loop_of(nest), shared, self.dependences(nest), polls)):
            raise _misfit(loop, refusal)
        return overlap_stages(nest, stages)

    def _helper(self, nest: Region) -> RunAhead:
        loop, name = loop_of(nest), f"{self.process.name}_ahead{self._helpers + 1}"
        may_move = not (loop.hints.calls or why_never_pipelined(loop))
        helper = run_ahead(nest, loop, name, self.dependences(nest)) if may_move else None
        if helper is None:
            raise _misfit(loop, "has nothing that could be fetched ahead")
        return helper

    def spacing(self, nest: Region, lanes: int) -> Spacing | None:
        """What it takes for so many iterations of a nest to take turns in its inner loop, if they may."""
        loop = loop_of(nest)
        if not _may_take_turns(loop, lanes):
            return None
        found = find_spacing(nest, loop, lanes, self.dependences(nest))
        return None if found and found.longest_run and not can_bound_runs(inner_loops(loop)[0]) else found

    def _regrouped(self, nest: Region, chosen: LoopRewrites) -> Region:
        loop = loop_of(nest)
        _require(len(inner_loops(loop)) == 1, loop, "has several loops inside it")
        inner = nest_of(inner_loops(loop)[0], loop.body)
        return substitute(nest, inner, self.with_rewrites(inner, chosen))

    def _ready_to_merge(self, nest: Region) -> Region:
        """Merging hides which of an inner loop's stores exclude each other, and which outer accesses are neighbours."""
        groups = [group for child in inner_loops(loop_of(nest)) for group in exclusive_stores(child)]
        return merge_outer_accesses(merge_stores(nest, groups) if groups else nest)

    def _pair(self, first: Loop, second: Loop) -> Region:
        body, refusal = self._body_around(first), f"cannot run beside '{second.hints.id}'"
        later = [node for node in body[body.index(first) + 1 :] if isinstance(node, Loop)]
        _require(later[:1] == [second] and all(map(_is_plain_innermost, (first, second))), first, refusal)
        nodes = [*body[body.index(first) : body.index(second) + 1], *results_of(second, body)]
        nodes += [node for node in results_of(first, body) if node not in nodes]
        pair = Region(nodes, [node for node in nodes if node.width])
        _require(can_fuse(pair, self.dependences(pair)), first, refusal)
        return pair

    def _forwarding_groups(self, nest: Region, chosen: LoopRewrites) -> list[list[Node]]:
        """Where stages overlap, a site has a load for each copy of its array."""
        loop, dependences = loop_of(nest), self.dependences(nest)
        groups: list[list[Node]] = []
        for site in dict.fromkeys(chosen.forward_to):
            count = len(groups)
            for load in (node for node in loop.body if node.op is Op.LOAD and node.access.site == site):
                group = None if any(load in each for each in groups) else forwarding_group(loop, load, dependences)
                if group:
                    groups.append(group)
            _require(len(groups) > count, loop, f"cannot pass stores on to '{site}'")
        return groups

    def _parent(self, loop: Loop) -> Loop | None:
        return self._places[loop.hints.id][1]

    def _body_around(self, loop: Loop) -> list[Node]:
        parent = self._parent(loop)
        return parent.body if parent else self.process.body

    def _index(self, body: list[Node], parent: Loop | None) -> None:
        for node in body:
            if isinstance(node, Loop):
                self._places[node.hints.id] = node, parent
                self._index(node.body, node)

    def _splice(self, old: Region, new: Region) -> None:
        first = loop_of(old)
        body, parent = self._body_around(first), self._parent(first)
        users = [parent, *parent.carried, *results_of(parent, self._body_around(parent))] if parent else []
        at, gone = body.index(first), set(old.body)
        rest = [node for node in body[at:] if node not in gone]
        body[at:] = [*new.body, *rest]
        successors = dict(zip(old.outputs, new.outputs, strict=True))
        for node in [*walk(rest), *users] if successors else ():
            node.args = tuple(successors.get(arg, arg) for arg in node.args)
            node.guard = node.guard and successors.get(node.guard, node.guard)
        for loop in old.loops():
            del self._places[loop.hints.id]
        self._index(new.body, parent)


def _is_plain_innermost(loop: Loop) -> bool:
    return not (inner_loops(loop) or why_never_pipelined(loop))


def _can_merge(loop: Loop) -> bool:
    inner = inner_loops(loop)
    if not inner or why_never_pipelined(loop) or (loop.hints.calls and not calls_may_overlap(loop)):
        return False
    return all(map(_is_plain_innermost, inner))


def _may_take_turns(loop: Loop, lanes: int) -> bool:
    if loop.hints.calls or not _can_merge(loop):
        return False
    asked = inner_loops(loop)[0].asked
    return not asked.ii and lanes <= (asked.max_interleaving or lanes)


def _can_overlap(loop: Loop) -> bool:
    inner = inner_loops(loop)
    is_free = all(each.asked.fusion and each.asked.speculated_iterations is None for each in inner)
    is_allowed = not any(each.asked.max_concurrency for each in inner) and not loop.hints.calls
    return 1 < len(inner) <= (loop.asked.max_concurrency or len(inner)) and is_free and is_allowed and _can_merge(loop)


def _can_detour(loop: Loop) -> bool:
    inner = inner_loops(loop)
    is_free = not (loop.hints.calls or loop.asked.ii or why_never_pipelined(loop))
    return is_free and len(inner) == 1 and inner[0].guard in {*loop.carried, *loop.body}


def _misfit(loop: Loop, what: str) -> Misfit:
    return Misfit(loop.location, f"the loop '{loop.hints.id}' {what}")


def _require(holds: bool, loop: Loop, what: str) -> None:
    if not holds:
        raise _misfit(loop, what)
