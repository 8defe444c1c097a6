"""The off-chip accesses of a loop, in groups that one wide access can serve."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from headrace.analysis.spaces.forms import Form
from headrace.analysis.spaces.space import Refusal, Space, array_of
from headrace.ir.accesses import extent, line_bytes, space_name
from headrace.ir.nodes import Loop, Node, Op

_MOST_WINDOW_BYTES, _MOST_ROWS = 1024, 15


class Member(NamedTuple):
    node: Node
    offset: int
    row: int = 0
    """It is so many rows, and then `offset` bytes, from the first member."""


@dataclass(eq=False)
class Stream:
    """Each iteration has a cell of `stride` bytes that ends at `high`. A window's other bytes are in earlier cells."""

    members: list[Member]
    stride: int

    @property
    def first(self) -> Node:
        return self.members[0].node

    @property
    def low(self) -> int:
        return min(each.offset for each in self.members)

    @property
    def high(self) -> int:
        return max(each.offset + extent(each.node) for each in self.members)

    @property
    def lead(self) -> int:
        """How many earlier cells an iteration needs."""
        return (self.high - self.low - 1) // abs(self.stride) if self.stride else 0

    @property
    def top_row(self) -> int:
        return max(each.row for each in self.members)

    @property
    def lead_rows(self) -> int:
        return self.top_row - min(each.row for each in self.members)


def stride_of(space: Space, access: Node, loop: Loop) -> int:
    form, name = space.address(access), space_name(access)
    if not space.is_affine(form, loop) or not space.is_foreseeable(access.args[:1], loop):
        raise Refusal(f"the addresses in '{name}' do not follow from its counter")
    stride = form.slope(loop).constant
    if stride is None or 2 * abs(stride) > line_bytes(access):
        raise Refusal(f"its elements of '{name}' are too far apart to share a line of memory")
    if 0 < abs(stride) < extent(access) and (stride < 0 or access.op is Op.STORE):
        raise Refusal(f"its elements of '{name}' overlap")
    return stride


def find_streams(
    space: Space, loop: Loop, accesses: Sequence[Node], ordered: Collection[tuple[Node, Node]], rows: Loop | None
) -> list[Stream]:
    """No group takes an access past one with which it is `ordered`. Windows may span the iterations of `rows`."""
    streams, joinable = list[Stream](), list[Stream]()
    written = {array_of(node) for node in accesses if node.op is Op.STORE}
    for node in accesses:
        stride, behind = stride_of(space, node, loop), {first for first, second in ordered if second is node}
        joinable = [each for each in joinable if each.first.op is Op.LOAD or not _ends_at(each, behind, node, stride)]
        is_foreseen = space.is_foreseeable(filter(None, [node.guard]), rows or loop)
        may_join = bool(stride) and (node.op is Op.STORE or (is_foreseen and not behind))
        pitch = space.address(node).slope(rows) if rows and array_of(node) not in written else Form({})
        is_plane = rows and space.is_affine(space.address(node), rows) and space.is_foreseeable(node.args[:1], rows)
        homes = (each for each in joinable if may_join and each.stride == stride and each.first.op is node.op)
        for stream in homes:
            if member := _as_member(space, stream, node, pitch if is_plane else Form({})):
                stream.members.append(member)
                break
        else:
            streams.append(Stream([Member(node, 0)], stride))
            joinable += streams[-1:] * may_join
    return streams


def _ends_at(stores: Stream, behind: set[Node], node: Node, stride: int) -> bool:
    """Stores happen where the last of their group does, so none may join after an access that waits for one."""
    may_join = node.op is Op.STORE and stride == stores.stride and array_of(node) == array_of(stores.first)
    return not may_join and any(each.node in behind for each in stores.members)


def _as_member(space: Space, stream: Stream, node: Node, pitch: Form) -> Member | None:
    if array_of(node) != array_of(stream.first):
        return None
    has_window = node.op is Op.LOAD and stream.stride > 0
    distance = space.address(node) - space.address(stream.first)
    for row, offset in _splits(distance, pitch if has_window else Form({})):
        grown = Stream([*stream.members, Member(node, offset, row)], stream.stride)
        widest = _MOST_WINDOW_BYTES if has_window else abs(stream.stride)
        gap = grown.high - grown.low - (stream.high - stream.low)
        if grown.high - grown.low <= widest and gap <= 2 * line_bytes(node) and grown.lead_rows <= _MOST_ROWS:
            return grown.members[-1]
    return None


def _splits(distance: Form, pitch: Form) -> Iterator[tuple[int, int]]:
    """As rows and bytes, the fewest bytes first."""
    rests = {row: (distance - pitch * row).constant for row in (range(-_MOST_ROWS, _MOST_ROWS + 1) if pitch else [0])}
    yield from sorted(((row, rest) for row, rest in rests.items() if rest is not None), key=lambda each: abs(each[1]))
