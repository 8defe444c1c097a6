"""Whether the loops inside an outer loop can each work on a different one of its iterations, and at what price."""

from collections import defaultdict
from collections.abc import Container
from dataclasses import dataclass
from itertools import combinations, product

from headrace.analysis.dependence import Dependence, Dependences
from headrace.analysis.traces import trace
from headrace.ir.accesses import Apart, is_delayed, is_off_chip, memory_accesses, talks_to_outside
from headrace.ir.design import Memory
from headrace.ir.handover import must_follow
from headrace.ir.nodes import EFFECT_OPS, MEMORY_OPS, PIPE_OPS, PURE_OPS, Loop, Node, Op, walk
from headrace.ir.region import Region, backward_slice, defined_in, inner_loops

BLOCK = 32
"""How many iterations one half of a nest runs ahead of the other."""
_MOST_PAIRS, _MOST_PASSED_BITS = 20_000, 256


@dataclass(frozen=True)
class Stages:
    """A stage is an inner loop with the effects before it. The last also has those after it."""

    of: dict[Node, int]
    """The stage that makes each value of the outer loop's own."""
    copies: dict[Memory, int]
    """The arrays that stages hand on to each other, which need a copy for each iteration that is using them."""
    polled: Node | None = None
    """The first stage's read of a pipe, if that must not wait while the second has work."""


@dataclass(frozen=True)
class Halves:
    """The first stage, and the others. Both work out what only `counters` decide."""

    first: list[Node]
    second: list[Node]
    counters: set[Node]
    passed: list[Node]
    """The other values of the first that the second needs."""


def used_outside(loop: Loop, process: list[Node]) -> set[Memory]:
    inside = memory_accesses(loop.body)
    return {memory for memory, nodes in memory_accesses(process).items() if len(nodes) > len(inside.get(memory, ()))}


def pollable_read(loop: Loop) -> Node | None:
    """The first stage's only use of a pipe, if it is a read that its loop could begin with, and that might block."""
    first = inner_loops(loop)[0]
    at = loop.body.index(first) + 1
    early, late = ([n for n in walk(part) if n.op in PIPE_OPS] for part in (loop.body[:at], loop.body[at:]))
    if len(early) != 1 or (read := early[0]).op is not Op.READ or read not in first.body or read.pipe.request:
        return None
    deciding = backward_slice(filter(None, [read.guard]), set(first.body))
    is_needed = bool(late) or loop.repeat.op is Op.CONST
    is_free = all(node.op in PURE_OPS for node in deciding) and all(node.pipe is not read.pipe for node in late)
    return read if is_needed and is_free else None


def find_stages(
    loop: Loop, shared_with: Container[Memory], dependences: Dependences, polls: bool = False
) -> Stages | None:
    """`shared_with` are the arrays that others use too. One that `polls` ends with its second inner loop."""
    stage_of = _assign(loop)
    if stage_of is None:
        return None
    effects: dict[int, list[Node]] = defaultdict(list)
    for node in loop.body:
        effects[stage_of[node]] += [each for each in walk([node]) if each.op in EFFECT_OPS]
    # A word that comes in may be the answer to one that a later stage has yet to send.
    with_pipes = [at for at, nodes in effects.items() if any(node.op in PIPE_OPS for node in nodes)]
    # And in an endless loop the last word to come would leave its iteration unfinished.
    may_block = len(with_pipes) > 1 or (loop.repeat.op is Op.CONST and with_pipes not in ([], [max(effects)]))
    polled = pollable_read(loop) if polls and len(effects) == 2 else None
    if (may_block or polls) and not polled:
        return None
    pairs = list(combinations(sorted(effects), 2))
    if sum(len(effects[a]) * len(effects[b]) for a, b in pairs) > _MOST_PAIRS:
        return None
    shared: dict[Memory, None] = {}
    within = _within_inner_loops(loop)
    for early, late in (pair for a, b in pairs for pair in product(effects[a], effects[b])):
        if Op.FENCE in (early.op, late.op) or must_follow(early, late) or must_follow(late, early):
            return None
        if (
            early.op in MEMORY_OPS
            and late.op in MEMORY_OPS
            and not _may_pass(loop, within, early, late, dependences, len(effects))
        ):
            if is_off_chip(early) or early.access.space is not late.access.space:
                return None
            shared[early.access.memory] = None
    inside, copies = memory_accesses(loop.body), {}
    for memory in shared:
        users = [at for at, nodes in effects.items() if not set(nodes).isdisjoint(inside[memory])]
        copies[memory] = max(users) - min(users) + 1
        is_confined = not (memory in shared_with or memory.exposed or memory.delay)
        if not is_confined or copies[memory] > (memory.attributes.private_copies or copies[memory]):
            return None
        if loop.location not in memory.renewed_in and not _is_overwritten_first(loop, inside[memory]):
            return None
    return Stages(stage_of, copies, polled)


def find_halves(nest: Region, dependences: Dependences) -> Halves | None:
    """None unless the first inner loop may run a block of iterations ahead of the others."""
    loop = nest.loops()[0]
    stage_of, inside = _assign(loop), defined_in(loop)
    counters = backward_slice(
        [loop.repeat, *(each for each in loop.carried if stage_of and not stage_of[each])], inside
    )
    if stage_of is None or not all(node.op in PURE_OPS or node in loop.carried for node in counters):
        return None
    first = [node for node in loop.body if not stage_of[node]]
    made = {node for node in first if node.op not in PURE_OPS}
    for node in first:
        if not made.isdisjoint(node.args):
            made.add(node)
    second = [node for node in loop.body if node not in made]
    effects = [[node for node in walk(half) if node.op in EFFECT_OPS] for half in (first, second)]
    if any(map(talks_to_outside, effects[0] + effects[1])) or len(effects[0]) * len(effects[1]) > _MOST_PAIRS:
        return None
    within = _within_inner_loops(loop)
    if not all(_may_pass(loop, within, early, late, dependences, BLOCK) for early, late in product(*effects)):
        return None
    needed = {value for node in [*loop.carried, *walk(second), *nest.outputs] for value in node.inputs}
    passed = [node for node in first if node in made and node in needed]
    return Halves(first, second, counters, passed) if sum(node.width for node in passed) <= _MOST_PASSED_BITS else None


def _assign(loop: Loop) -> dict[Node, int] | None:
    """None if a stage needs what a later one made in the iteration before."""
    last, stage_of, at = len(inner_loops(loop)) - 1, dict.fromkeys(loop.carried, 0), 0
    for node in loop.body:
        stage_of[node] = min(at, last) if node.op in EFFECT_OPS or node.op is Op.LOOP else 0
        at += node.op is Op.LOOP
    is_settled = False
    while not is_settled:
        is_settled = True
        for node in [*loop.body, *loop.carried]:
            inputs = [node.loop] if node.op is Op.RESULT else [each for n in walk([node]) for each in n.inputs]
            needed = max((stage_of.get(each, 0) for each in inputs), default=0)
            if needed > stage_of[node]:
                if node.op in EFFECT_OPS or node.op is Op.LOOP:
                    return None
                stage_of[node], is_settled = needed, False
    return None if stage_of.get(loop.repeat) else stage_of


def _within_inner_loops(loop: Loop) -> set[Node]:
    return set().union(*map(defined_in, inner_loops(loop)))


def _may_pass(loop: Loop, within: set[Node], early: Node, late: Node, dependences: Dependences, reach: int) -> bool:
    """Whether an access may come before that of a later stage fewer than `reach` iterations back."""
    if (early.access.volatile and late.access.volatile) or early.access.atomic or late.access.atomic:
        return False
    if early.op is late.op is Op.LOAD or dependences.never_meet(early, late):
        return True
    is_steady = all(within.isdisjoint(dependences.forms.of(each.args[0]).terms) for each in (early, late))
    found = dependences.relation(loop, late, early) if is_steady and not is_delayed(early) else None
    return found is Apart.PROVED or (isinstance(found, Dependence) and found.distance >= reach)


def _is_overwritten_first(loop: Loop, accesses: list[Node]) -> bool:
    """Whether the first inner loop to use an array stores to all its words, and loads none."""
    child = next((each for each in inner_loops(loop) if accesses[0] in each.body), None)
    own = [node for node in accesses if child and node in child.body]
    if not child or child.guard or any(node.op is Op.LOAD for node in own):
        return False
    written: set[int] = set()
    for store in own:
        found = trace([child], child, store.inputs[:1] + store.inputs[2:], exact=True) or ()
        written.update(address for address, *happens in found if all(happens))
    return written.issuperset(range(own[0].access.memory.depth))
