"""The run-time tests under which the accesses of a nest are known not to meet."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from headrace.analysis.affine import INDEX_BITS
from headrace.analysis.dependence import promised_apart
from headrace.analysis.spaces.forms import Form
from headrace.analysis.spaces.space import Space
from headrace.ir.accesses import extent, is_off_chip, line_bytes
from headrace.ir.conditions import Literal, literals
from headrace.ir.nodes import Loop, Node, Op

MOST_BINS = 4096


@dataclass(frozen=True)
class Stretch:
    """Accesses that are a fixed way from `site`: the bytes from `low` up to `high`, counted from its address."""

    site: Node
    root: Loop
    low: int
    high: int
    is_written: bool
    is_certain: bool
    """Whether they happen in every iteration."""
    index: tuple[Node, int, int] | None = None
    """A value from data on which the address depends too, with its least and its greatest."""
    counter: Node | None = None
    """Or else the `output_counter` of a filter."""


@dataclass(frozen=True)
class Apart:
    first: Stretch
    second: Stretch
    may_be_same: bool = False
    """Whether it is enough that each iteration has one address of its own for both."""


@dataclass
class Tests:
    """What must hold for the rewritten nest to run in place of the original."""

    holding: list[Literal] = field(default_factory=list)
    apart: list[Apart] = field(default_factory=list)
    spread: list[tuple[Node, Loop, tuple[Loop, ...]]] = field(default_factory=list)
    """Accesses of a nest that must have another address in each iteration of some of its loops."""
    witnesses: list[tuple[Literal, dict[Loop, int]]] = field(default_factory=list)
    """Conditions that must hold in some iteration, which must exist."""


def may_conflict(first: Node, second: Node) -> bool:
    is_shared = first.access.space is second.access.space and not promised_apart(first.access, second.access)
    return is_shared and Op.STORE in (first.op, second.op)


def small_index(space: Space, access: Node, root: Loop) -> tuple[Node, int, int] | None:
    """The one value from data that an address depends on, if it counts elements and has few values."""
    form = space.address(access)
    moving = [atom for atom in form.atoms if space.varies(atom, root)]
    if len(moving) != 1 or isinstance(moving[0], Loop) or form.slope(moving[0]).constant != extent(access):
        return None
    low, high = space.ranges[moving[0]].signed()
    is_linear = moving[0] not in (form - Form.of(moving[0]) * extent(access)).atoms
    return (moving[0], low, high) if is_linear and high - low < MOST_BINS else None


def output_counter(space: Space, store: Node, loop: Loop) -> Node | None:
    """The value that chooses the element, if it moves on by one in just those iterations that store, as in a filter."""
    form = space.address(store)
    moving = [atom for atom in form.atoms if space.varies(atom, loop)]
    if store.op is not Op.STORE or not store.guard or len(moving) != 1 or moving[0] not in loop.carried:
        return None
    counter, following, when = moving[0], moving[0].args[1], set(literals(store.guard))
    if following.op is not Op.SELECT or counter not in following.args[1:] or counter.width < INDEX_BITS:
        return None
    holds = following.args[2] is counter
    step = space.forms[following.args[1 if holds else 2]] - Form.of(counter)
    is_linear = counter not in (form - Form.of(counter) * form.slope(counter)).atoms
    is_dense = is_linear and (form.slope(counter) * step).constant == extent(store)
    is_own = set(literals(following.args[0], holds)) == when and only_through(space, store.args[0], counter, loop)
    return counter if is_dense and is_own and 2 * extent(store) <= line_bytes(store) else None


def only_through(space: Space, value: Node, index: Node, root: Loop) -> bool:
    """Whether a value is made of an index, and of what a nest does not change."""
    if value is index or not space.varies(value, root):
        return True
    is_sum = value.op is not Op.CARRIED and not space.forms.is_atom(value)
    return is_sum and all(only_through(space, arg, index, root) for arg in value.args)


def may_spread(space: Space, access: Node, loops: Sequence[Loop]) -> bool:
    """Whether it takes run-time sizes to tell if an access has another address in each iteration of some loops."""
    slopes = [space.address(access).slope(each) for each in loops]
    lasts = [space.count(each).last for each in loops]
    is_fixed = all(last is not None and all(isinstance(atom, Loop) for atom in last.atoms) for last in lasts)
    is_open = not is_fixed or any(each.constant is None for each in slopes)
    return is_open and all(each.constant is None or each.constant > 0 for each in slopes)


def widest_end(space: Space, loop: Loop, root: Loop) -> tuple[Loop, bool] | None:
    """The loop of a nest on which another's trip count depends, and whether that is greatest in its last iteration."""
    last = space.count(loop).last
    moving = [atom for atom in last.atoms if space.varies(atom, root)] if last else []
    if last and len(moving) == 1 and isinstance(moving[0], Loop) and space.is_affine(last, root):
        slope = last.slope(moving[0]).constant
        return (moving[0], slope > 0) if slope and is_steady(space, moving[0], root) else None
    return None


def is_steady(space: Space, loop: Loop, root: Loop) -> bool:
    """Whether all the runs of a loop in a nest have one bound."""
    bounds = space.count(loop).bounds
    if space.count(loop).exact:
        return True
    starts = [space.forms[each.moving] - Form.of(loop) * each.step for each in bounds]
    if not bounds or not space.is_foreseeable((n for each in bounds for n in (each.moving, each.limit)), root):
        return False
    forms = [*starts, *(space.forms[each.limit] for each in bounds)]
    return not any(space.varies(atom, root) for form in forms for atom in form.atoms)


def is_bounded(space: Space, loop: Loop, root: Loop) -> bool:
    """Whether a bound on all the runs of a loop can be worked out before a nest starts."""
    operands = (n for each in space.count(loop).bounds for n in (each.moving, each.limit))
    return is_steady(space, loop, root) or bool(widest_end(space, loop, root) and space.is_foreseeable(operands, root))


def stretches(space: Space, accesses: Iterable[Node], root: Loop) -> dict[Node, Stretch] | None:
    """None if the reach of one cannot be worked out before the nest starts."""
    groups: dict[object, list[Node]] = {}
    for node in accesses:
        form = space.address(node)
        groups.setdefault((node.access.pointers, form - form.offset, space.around[node]), []).append(node)
    found: dict[Node, Stretch] = {}
    for nodes in groups.values():
        site, loops = nodes[0], space.within(nodes[0], root)
        form, index = space.address(site), small_index(space, site, root)
        moving = (each for each in loops if form.slope(each))
        is_known = space.is_affine(form, root) and space.is_foreseeable(site.args[:1], root)
        counter = output_counter(space, site, root) if is_off_chip(site) and space.count(root).bounds else None
        if not index and not counter and not (is_known and all(is_bounded(space, each, root) for each in moving)):
            return None
        starts = [space.address(node).offset - form.offset for node in nodes]
        end = max(start + extent(node) for start, node in zip(starts, nodes, strict=True))
        is_plain = all(space.count(each).is_counted and is_steady(space, each, root) for each in loops)
        is_certain = is_plain and not any(space.varies(each, root) for each, _ in space.conditions(site, root))
        is_written = any(node.op is Op.STORE for node in nodes)
        found |= dict.fromkeys(nodes, Stretch(site, root, min(starts), end, is_written, is_certain, index, counter))
    return found


def conflicts(accesses: Sequence[Node]) -> Iterator[tuple[Node, Node]]:
    """Each pair in program order."""
    stores: list[Node] = []
    for at, second in enumerate(accesses):
        earlier = accesses[:at] if second.op is Op.STORE else stores
        yield from ((first, second) for first in earlier if may_conflict(first, second))
        if second.op is Op.STORE:
            stores.append(second)
