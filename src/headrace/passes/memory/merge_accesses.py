"""Fits off-chip accesses to their port: neighbours become one access, and no access is wider than a line.

Neighbours are found first and merged only where nothing between them could tell the difference.
"""

from collections.abc import Container, Iterator
from dataclasses import dataclass, field, replace
from itertools import product

from headrace.analysis.dependence import RECENT, Dependences, probably_apart
from headrace.analysis.ranges import ranges_of
from headrace.diagnostics import Diagnostic, remark
from headrace.ir.accesses import extent, has_unit, is_off_chip, line_bytes
from headrace.ir.conditions import Conditions
from headrace.ir.handover import handover_pairs, must_follow
from headrace.ir.nodes import PIPE_OPS, PURE_OPS, Loop, Node, Op
from headrace.ir.region import Region, backward_slice, inner_loops
from headrace.passes.memory.word_motion import with_words_aside
from headrace.passes.rewrite import Rewriter


@dataclass(eq=False)
class _Group:
    """Accesses in program order, each with its offset from the first."""

    members: list[tuple[Node, int]]
    loop: Loop
    between: list[Node] = field(default_factory=list)
    """The other accesses since the first member that a merge could reorder."""
    beside: set[Node] = field(default_factory=set)
    """The loads that lie in lines which the first needs anyway."""

    def span(self, *more: tuple[Node, int]) -> tuple[int, int]:
        members = [*self.members, *more]
        return min(at for _, at in members), max(at + extent(node) for node, at in members)


def merge_accesses(region: Region, remarks: list[Diagnostic]) -> Region:
    return _merge(region, [loop for loop in region.loops() if not inner_loops(loop)], remarks)


def merge_outer_accesses(nest: Region) -> Region:
    """For a nest that is to become one pipeline, where each access around the inner loops would get a unit too."""
    return _merge(nest, [loop for loop in nest.loops() if inner_loops(loop)], [])


def _merge(region: Region, loops: list[Loop], remarks: list[Diagnostic]) -> Region:
    if not (loops := [loop for loop in loops if sum(map(has_unit, loop.body)) > 1]):
        return region
    dependences = Dependences(ranges_of(region))
    found = [group for loop in loops for group in _fewest_groups(loop, dependences, remarks)]
    groups = [group for group in found if len(group.members) > 1]
    return _Merger(groups).rewrite(region) if groups else region


def _fewest_groups(loop: Loop, dependences: Dependences, remarks: list[Diagnostic]) -> list[_Group]:
    """Where words stand between neighbours and can be moved aside, the loop's body takes the new order."""
    if next(handover_pairs(loop.body), None) and not inner_loops(loop):
        written, count = loop.body, len(list(_groups(loop, dependences, [])))
        loop.body = with_words_aside(written)
        if len(list(_groups(loop, dependences, []))) >= count:
            loop.body = written
    return list(_groups(loop, dependences, remarks))


def _groups(loop: Loop, dependences: Dependences, remarks: list[Diagnostic]) -> Iterator[_Group]:
    open_groups: list[_Group] = []
    alone = _fed_by_recent_stores(loop, dependences)
    alone |= {node for node in loop.body if is_off_chip(node) and (node.access.unmerged or _is_partial(node))}
    for node in loop.body:
        if node.op in (Op.FENCE, Op.LOOP):
            open_groups = []
        if node.op in PIPE_OPS:
            open_groups = [group for group in open_groups if not _stops_at(group, node)]
        if not has_unit(node):
            continue
        home = None
        for group in open_groups if node not in alone else ():
            offset = _offset_within(group, node, loop, dependences)
            if offset is None:
                continue
            moved = [node] if node.op is Op.LOAD else [member for member, _ in group.members]
            crossed = (other for other in group.between for each in moved if dependences.may_overlap(other, each))
            if blocker := next(crossed, None):
                message = (
                    f"not merged with its neighbour: the access at {blocker.location.brief} may touch the same data"
                )
                advice = "mark the pointers restrict if they never overlap"
                remarks.append(remark(node.location, message, advice * probably_apart(blocker.access, node.access)))
                open_groups.remove(group)
            else:
                home = group
                if node.op is Op.LOAD and _is_beside(group, node, offset, dependences):
                    group.beside.add(node)
                group.members.append((node, offset))
            break
        for group in open_groups:
            if group is not home and Op.STORE in (node.op, group.members[0][0].op):
                group.between.append(node)
        if home is None and not node.access.atomic and node not in alone:
            open_groups = [*open_groups[-31:], _Group([(node, 0)], loop)]
            yield open_groups[-1]


def _stops_at(group: _Group, word: Node) -> bool:
    """A merge moves loads up and stores down, which must not take them past a word that hands their data over."""
    first = group.members[0][0]
    return must_follow(word, first) if first.op is Op.LOAD else must_follow(first, word)


def _fed_by_recent_stores(loop: Loop, dependences: Dependences) -> set[Node]:
    """A store can be forwarded only to a load of its own size."""
    loads, stores = ([node for node in loop.body if is_off_chip(node) and node.op is op] for op in (Op.LOAD, Op.STORE))
    pairs = product(stores if len(stores) <= RECENT else (), loads)
    found = ((load, dependences.carried(loop, store, load)) for store, load in pairs)
    return {load for load, each in found if each and each.certain and each.distance <= RECENT}


def _offset_within(group: _Group, node: Node, loop: Loop, dependences: Dependences) -> int | None:
    first = group.members[0][0]
    if node.op is not first.op or replace(node.access, align=1) != replace(first.access, align=1):
        return None
    offset = dependences.offset(first, node)
    if offset.terms:
        return None
    if node.op is Op.LOAD and not _is_beside(group, node, offset.constant, dependences):
        # Its guard has to say in time whether to fetch its line, which may lie in another page.
        is_late = any(each.op not in PURE_OPS for each in _work_for([node], first, loop))
        if is_late or (node.access.volatile and not dependences.conditions.implies(node.guard, first.guard)):
            return None
    stride = dependences.stride(loop, node)
    repeats = any(
        at < offset.constant + extent(node) and offset.constant < at + extent(each) for each, at in group.members
    )
    may_be_registers = not stride[0] if stride else loop.hints.calls
    if node.access.volatile and (repeats or may_be_registers):
        return None
    low, high = group.span((node, offset.constant))
    room = line_bytes(node)
    if stride and stride[0]:  # A window that slides slowly would straddle two lines for many iterations.
        room = min(room, max(abs(stride[0]), room // 4))
    return offset.constant if high - low <= room else None


def _is_beside(group: _Group, load: Node, offset: int, dependences: Dependences) -> bool:
    """Whether a load happens only with the group's first, and needs no line that is not then fetched anyway."""
    first = group.members[0][0]
    if load.guard is first.guard:
        return True
    certain = [(at, at + extent(node)) for node, at in group.members if node.guard is first.guard]
    low = min(start for start, _ in certain)
    high = max(min(first.access.align, line_bytes(first)), *(end for _, end in certain))
    return low <= offset <= high - extent(load) and dependences.conditions.implies(load.guard, first.guard)


def _is_partial(node: Node) -> bool:
    return node.op is Op.LOAD and len(node.args) > 1


def _work_for(loads: list[Node], first: Node, loop: Loop) -> list[Node]:
    """What the addresses and guards of some loads need, from `first` on."""
    later = loop.body[loop.body.index(first) :]
    needed = backward_slice([each for load in loads for each in load.inputs], set(later))
    return [node for node in later if node in needed]


class _Merger(Rewriter):
    """A merged load stands where the first member did, and a merged store where the last did."""

    def __init__(self, groups: list[_Group]) -> None:
        super().__init__()
        self.group_of = {node: group for group in groups for node, _ in group.members}
        self.loaded: dict[_Group, Node] = {}
        self.conditions = Conditions()

    def copy_effect(self, node: Node, guard: Node) -> Node | None:
        if node not in self.group_of:
            return super().copy_effect(node, guard)
        b, group = self.b, self.group_of[node]
        (first, _), (low, high) = group.members[0], group.span()
        leaders = {n: at for n, at in group.members if n is first or not self.conditions.implies(n.guard, first.guard)}
        aligns = [_alignment(member.access.align, at - low) for member, at in group.members]
        align = max(aligns) if all(member.guard is first.guard for member, _ in group.members) else min(aligns)
        if node is first and node.op is Op.LOAD:
            self.copy_all(_work_for([each for each, _ in group.members if each not in group.beside], first, group.loop))
            guard = b.any_of(map(self.guard_of, leaders))
            args = (self.address(leaders, low), *(self.needed_bytes(group, guard) if high - low > align else ()))
            self.loaded[group] = b.effect(Op.LOAD, 8 * (high - low), args, replace(first.access, align=align), guard)
        if node.op is Op.LOAD:
            return b.slice(self.loaded[group], 8 * (dict(group.members)[node] - low), node.width)
        if node is group.members[-1][0]:
            data, enables = [b.const(0, 8)] * (high - low), [b.false] * (high - low)
            for member, at in group.members:
                when = self.guard_of(member)
                for byte in range(extent(member)):
                    place, value = at - low + byte, b.slice(self.value(member.args[1]), 8 * byte, 8)
                    data[place] = value if enables[place] is b.false else b.select(when, value, data[place])
                    enables[place] = b.any_of([enables[place], when])
            mask = [b.concat(enables)] if len(set(enables)) > 1 else []
            args = (self.address(leaders, low), b.concat(data), *mask)
            b.effect(Op.STORE, 0, args, replace(node.access, align=align), b.any_of(enables))
        return None

    def needed_bytes(self, group: _Group, guard: Node) -> list[Node]:
        """The enables of a merged load, unless both its ends are needed whenever it happens."""
        b, (low, high) = self.b, group.span()
        enables = [b.false] * (high - low)
        for member, at in group.members:
            when = self.guard_of(group.members[0][0] if member in group.beside else member)
            for place in range(at - low, at - low + extent(member)):
                enables[place] = b.any_of([enables[place], b.true if when is guard else when])
        return [] if enables[0] is enables[-1] is b.true else [b.concat(enables)]

    def address(self, leaders: dict[Node, int], low: int) -> Node:
        """Some leader runs whenever a member does. The index of a lower one that does not may have wrapped below 0."""
        highest = max(leaders, key=leaders.__getitem__)
        return self.b.add(self.value(highest.args[0]), low - leaders[highest])


def _alignment(align: int, offset: int) -> int:
    return min(align, offset & -offset) if offset else align


def split_to_lines(region: Region, sequences: Container[Loop] = ()) -> Region:
    """Cut accesses to what their hardware takes: a line for a unit of a pipeline, and else an aligned word."""
    ranges = ranges_of(region)
    pieces = {}
    for loop in region.loops():
        for node in filter(is_off_chip, loop.body):
            align = max(node.access.align, 1 << min(ranges[node.args[0]].low_zeros, 12))
            size = min(align, line_bytes(node)) if loop in sequences or node.access.cache else line_bytes(node)
            if node.access.cache:  # It has whole powers of two.
                size = min(size, extent(node) & -extent(node))
            if extent(node) > size or align > node.access.align:
                pieces[node] = size, align
    return _Splitter(pieces).rewrite(region) if pieces else region


class _Splitter(Rewriter):
    def __init__(self, pieces: dict[Node, tuple[int, int]]) -> None:
        super().__init__()
        self.pieces = pieces

    def copy_effect(self, node: Node, guard: Node) -> Node | None:
        if node not in self.pieces:
            return super().copy_effect(node, guard)
        b, (size, align), (address, *rest) = self.b, self.pieces[node], self.values(node.args)
        made, units = [], (1,) if node.op is Op.LOAD else (8, 1)
        for at in range(0, extent(node), size):
            count = min(size, extent(node) - at)
            data = [b.slice(value, at * unit, count * unit) for value, unit in zip(rest, units, strict=False)]
            access, when = replace(node.access, align=_alignment(align, at)), guard
            if _is_partial(node):
                when = b.all_of([guard, b.invert(b.equals(data[0], 0))])
                data = data if count > access.align else []
            made.append(b.effect(node.op, 8 * count if node.width else 0, (b.add(address, at), *data), access, when))
        return b.concat(made) if node.width else None
