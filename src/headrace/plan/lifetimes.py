"""Which values a plan keeps from one cycle to a later one, and so how many register bits it needs."""

from collections import defaultdict
from collections.abc import Container, Iterator
from itertools import chain, pairwise

from headrace.ir.accesses import has_unit, is_cached, lookup_lead
from headrace.ir.float_blocks import wired_args
from headrace.ir.nodes import Loop, Node, Op, mask, walk
from headrace.ir.region import backward_slice
from headrace.plan.model import Branch, Pipeline, Sequence, Update

NEVER_STORED = frozenset({Op.CONCAT, Op.ZEXT, Op.SEXT, Op.NOT})
"""A pipeline rebuilds these in each stage that uses them."""
_FEWEST_WAITING, _FEWEST_WAITING_BITS = 16, 512


def stages_of_use(plan: Pipeline, result: Node | None = None) -> dict[Node, set[int]]:
    """The stages that need each value that a pipeline makes. `result` leaves from the very last."""
    done, end = plan.schedule, plan.latency - 1
    uses = [(arg, done.start[node]) for node in plan.nodes if _reads_in_place(node) for arg in _wired(node)]
    uses += [(node.guard, done.ready[node]) for node in plan.nodes if node.guard and has_unit(node)]
    uses += [(node.args[0], done.start[node] - lookup_lead(node)) for node in filter(is_cached, plan.nodes)]
    for node, lsu in plan.lsus.items():
        uses += [(each, lsu.prefetch.stage) for each in (node.args[0], node.guard) if each and lsu.prefetch]
    if plan.loop:
        uses += [(node.args[1], done.start[node]) for node in plan.loop.carried if node not in plan.taps]
        uses += [(plan.loop.repeat, end)] * (not plan.loop.hints.overrun)
    uses += [(result, end)] if result else []
    stages: dict[Node, set[int]] = defaultdict(set)
    while uses:
        node, stage = uses.pop()
        if (node in done.ready or node.op is Op.PARAM) and stage not in stages[node]:
            stages[node].add(stage)
            uses += [(arg, stage) for arg in node.args if node.op in NEVER_STORED]
    return {node: each for node, each in stages.items() if node.op not in NEVER_STORED}


def long_waits(plan: Pipeline) -> dict[Node, dict[int, int]]:
    """The values that pass through a RAM and not a row of registers: the stages that store each, and where it is back.

    An operator has none, since it cannot tell a token from a bubble.
    """
    if not plan.loop or plan.ii > 1 or all(each.last - each.first < _FEWEST_WAITING for each in plan.segments):
        return {}
    found: dict[Node, dict[int, int]] = {}
    for node, stages in stages_of_use(plan).items():
        made, last = plan.schedule.ready[node], max(stages)
        ends = (end for segment in plan.segments for end in (segment.first, segment.last))
        for before, after in pairwise(sorted(each for each in {made, *stages, *ends} if made <= each <= last)):
            is_long = after - before >= max(_FEWEST_WAITING, _FEWEST_WAITING_BITS / node.width)
            if is_long and plan.segment_of(before) is plan.segment_of(after):
                # A register on each side keeps the RAM, which may lie far off, away from the logic.
                found.setdefault(node, {})[before + 1] = after - 1
    return found


def pointer_bits(stored: int, back: int) -> int:
    """Enough to give a word of its own to each token between those stages."""
    return (back - stored - 1).bit_length()


def _wired(node: Node) -> tuple[Node, ...]:
    return wired_args(node) if node.op is Op.CALL else node.inputs


def _reads_in_place(node: Node) -> bool:
    return node.op not in NEVER_STORED and node.op is not Op.CARRIED


def loaded_early(plan: Sequence) -> dict[Node, int]:
    """The inner loops' carried values whose first values go straight from a state to their registers, by its cycle."""
    done, found = plan.schedule, {}
    wires = {node for node in plan.floating if node.op not in (Op.AND, Op.OR)}
    inner = (each for node in plan.nodes if isinstance(node, Loop) for each in node.carried)
    for carried in (each for each in inner if not each.is_unset and each not in plan.registers.owners):
        wiring = backward_slice([carried.args[0]], wires)
        sources = [n for n in (carried.args[0], *(arg for each in wiring for arg in each.args)) if n not in wiring]
        made = [node for node in sources if node in done.ready]
        # The loops of a cycle come before its state. Guard logic may leave a part unmade, if another settles it.
        last = max(made, key=lambda node: (done.ready[node], node.op is not Op.RESULT), default=None)
        if last and last.op is not Op.RESULT and plan.floating.isdisjoint(made):
            found[carried] = done.ready[last]
    return found


def spared_selects(plan: Sequence) -> set[Node]:
    """Those that a register's contents or its enable stand in for."""
    operands = {arg for node in plan.nodes for arg in node.inputs}.union(plan.exports)
    enables = (node.args[1] for node, update in plan.registers.updates.items() if _has_one_value(update))
    return {*plan.registers.held, *(node for node in enables if node not in operands)}


def _has_one_value(update: Update) -> bool:
    return isinstance(update, Branch) and None in update[1:]


def _read_by(update: Update) -> list[Node]:
    if isinstance(update, Branch):
        return [update.condition, *_read_by(update.if_true), *_read_by(update.if_false)]
    return [update] if update else []


def kept_bits(plan: Sequence) -> dict[Node, int]:
    """How many bits of each value are used after the state that makes it."""
    done, early, spared = plan.schedule, loaded_early(plan), spared_selects(plan)
    uses: list[tuple[Node, int | None]] = [(node, None) for node in plan.exports]
    for node in plan.nodes:
        if node.op is Op.LOOP:
            uses += [(arg, early.get(inner)) for inner in walk([node]) for arg in inner.inputs if arg in done.ready]
        elif node not in plan.floating and node not in spared and node.op not in (Op.CARRIED, Op.RESULT):
            uses += [(arg, done.start[node]) for arg in node.inputs]
    if plan.loop:
        updates = (plan.registers.updates.get(each, each.args[1]) for each in plan.loop.carried)
        uses += [(node, done.length - 1) for node in (plan.loop.repeat, *chain(*map(_read_by, updates)))]
    kept: dict[Node, int] = {}
    for node, cycle, bits in _stored_sources(uses, plan.floating):
        if done.ready.get(node, cycle) != cycle and node not in spared and node.op not in (Op.CARRIED, Op.RESULT):
            kept[node] = kept.get(node, 0) | bits
    return {node: bits.bit_count() for node, bits in kept.items()}


def _stored_sources(
    uses: list[tuple[Node, int | None]], floating: Container[Node]
) -> Iterator[tuple[Node, int | None, int]]:
    """Follows each use through floating nodes, with a mask of the bits that it reads."""
    pending = [(node, cycle, mask(node.width)) for node, cycle in uses]
    seen = set()
    while pending:
        node, cycle, bits = use = pending.pop()
        if use in seen:
            continue
        seen.add(use)
        if node not in floating:
            yield use
        elif node.op is Op.SLICE:
            pending.append((node.args[0], cycle, bits << node.low))
        else:
            pending += [(arg, cycle, mask(arg.width)) for arg in node.args]
