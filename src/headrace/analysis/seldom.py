"""The accesses that an innermost loop is expected to make in few of its iterations."""

from itertools import dropwhile, groupby, takewhile
from typing import NamedTuple

from headrace.ir.accesses import has_unit, is_cached
from headrace.ir.conditions import literals
from headrace.ir.nodes import EFFECT_OPS, MEMORY_OPS, Loop, Node, Op
from headrace.ir.region import backward_slice, defined_in


class Seldom(NamedTuple):
    accesses: list[Node]
    """With no other effect between them."""
    guards: list[Node]
    """One holds whenever any of them happens, and all are known before the first."""


def seldom_accesses(loop: Loop) -> Seldom | None:
    effects = [node for node in loop.body if node.op in EFFECT_OPS]
    return _reloads(loop, effects) or _marks(loop, effects)


def is_mark(store: Node, loop: Loop) -> bool:
    """A store that its word's old value must allow, as where a search marks a node, soon becomes rare."""
    deciding = backward_slice(filter(None, [store.guard]), defined_in(loop))
    return any(node.op is Op.LOAD and node.args[0] is store.args[0] for node in deciding)


def _reloads(loop: Loop, effects: list[Node]) -> Seldom | None:
    """Of bounds that a store may have changed."""
    found = list(takewhile(_is_reload, dropwhile(lambda node: not _is_reload(node), effects)))
    needed = backward_slice([each for load in found for each in load.inputs], set(loop.body))
    found = found if needed.isdisjoint(found) else found[:1]
    return Seldom(found, [each.guard for each in found if each.guard]) if found else None


def _is_reload(node: Node) -> bool:
    return node.op is Op.LOAD and node.access.seldom and node.guard is not None


def _marks(loop: Loop, effects: list[Node]) -> Seldom | None:
    """A mark and all that comes with it, if that leaves the other iterations nothing to store.

    A cache would prefetch nothing for iterations that may not be reached.
    """
    stores = [node for node in effects if node.op is Op.STORE]
    mark = next((each for each in stores if has_unit(each) and _is_indirect(each, loop) and is_mark(each, loop)), None)
    is_plain = all(node.op in MEMORY_OPS and not is_cached(node) for node in effects)
    if not mark or not mark.guard or not is_plain or loop.hints.calls or loop.asked.ii:
        return None
    when = set(literals(mark.guard))
    runs = (list(run) for is_rare, run in groupby(effects, lambda node: when <= set(literals(node.guard))) if is_rare)
    return next((Seldom(run, [mark.guard]) for run in runs if set(stores) <= set(run)), None)


def _is_indirect(access: Node, loop: Loop) -> bool:
    """A loop that runs along its words finds each of them new."""
    return any(node.op is Op.LOAD for node in backward_slice(access.args[:1], defined_in(loop)))
