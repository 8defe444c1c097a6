"""Updates that only add to an element which data chooses. Their order is of no account."""

from collections import Counter
from dataclasses import dataclass

from headrace.analysis.spaces.overlaps import MOST_BINS, only_through, small_index
from headrace.analysis.spaces.space import Space, accesses_in, array_of
from headrace.ir.accesses import extent
from headrace.ir.design import Memory
from headrace.ir.nodes import Loop, Node, Op, walk


@dataclass(frozen=True)
class Tally:
    load: Node
    store: Node
    bins: int
    index: tuple[Node, int, int] | None
    """Off chip: the value that chooses the element, with its least and its greatest. None if there is only one."""


def find_tallies(space: Space, loop: Loop, root: Loop) -> list[Tally]:
    """Those of an innermost loop, to arrays that the nest uses in no other way."""
    uses = Counter(each for node in walk(space.body) for each in node.inputs)
    found = []
    for store in (node for node in loop.body if node.op is Op.STORE and node.args[1].op in (Op.ADD, Op.SUB)):
        total = store.args[1]
        for load in total.args[: 1 + (total.op is Op.ADD)]:
            is_update = load.op is Op.LOAD and load.args[0] is store.args[0] and load.guard is store.guard
            is_own = is_update and load in loop.body and array_of(load) == array_of(store)
            if is_own and uses[load] == uses[total] == 1 and (tally := _tally(space, load, store, root)):
                found.append(tally)
    updates = {node for each in found for node in (each.load, each.store)}
    used = {array_of(node) for node in accesses_in([root]) if node not in updates}
    sizes = Counter(array for array, _ in {(array_of(each.load), each.load.width) for each in found})
    return [each for each in found if array_of(each.load) not in used and sizes[array_of(each.load)] == 1]


def _tally(space: Space, load: Node, store: Node, root: Loop) -> Tally | None:
    where, size, form = load.access.space, extent(load), space.address(load)
    if size.bit_count() > 1 or min(load.access.align, store.access.align) < size:
        return None
    if isinstance(where, Memory):
        is_chosen = not space.is_affine(form, space.around[load][-1]) or not form.slope(space.around[load][-1])
        return Tally(load, store, where.depth // size, None) if is_chosen and where.depth <= MOST_BINS * size else None
    if not space.varies(load.args[0], root):
        return Tally(load, store, 1, None)
    index = small_index(space, load, root)
    if index and only_through(space, load.args[0], index[0], root):
        return Tally(load, store, index[2] - index[1] + 1, index)
    return None
