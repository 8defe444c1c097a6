"""The ids of an NDRange, as counters that wrap. None needs a multiplier or a divider."""

from collections.abc import Sequence
from dataclasses import dataclass

from headrace.ir.design import Kernel
from headrace.ir.ndrange import GEOMETRY, GLOBAL_ID, GROUP_ID, ID_BITS, LOCAL_ID
from headrace.ir.nodes import Node, Op
from headrace.passes.simplify import Simplifier

_TOTAL_BITS = 48
_DIMENSIONS = range(3)


@dataclass(frozen=True)
class Group:
    ids: tuple[Node, ...]
    origin: tuple[Node, ...]
    """The global ids of its first work-item."""
    present: Node
    """False for a group that only fills up the share of the last compute unit."""

    def item_ids(self, b: Simplifier, local_ids: Sequence[Node]) -> dict[int, Node]:
        kinds = {LOCAL_ID: local_ids, GROUP_ID: self.ids, GLOBAL_ID: [*map(b.add, self.origin, local_ids)]}
        return {kind + dimension: each for kind, ids in kinds.items() for dimension, each in enumerate(ids)}


class Counters:
    """Its methods add carried values to the innermost open loop. A work-item here is `lanes` of the source's."""

    def __init__(self, b: Simplifier, kernel: Kernel, block: Node, lanes: int, unit: int) -> None:
        self.b = b
        ndrange = kernel.ndrange
        assert ndrange
        start, self.units, self.most_items = ndrange.geometry, ndrange.compute_units, ndrange.most_items // lanes

        def field(name: str, per_lane: bool = False) -> Node:
            (offset, bits), shift = GEOMETRY[name], (lanes.bit_length() - 1) * per_lane
            bits = min(bits, _TOTAL_BITS)
            return b.resize(b.slice(block, 8 * (start + offset) + shift, bits - shift), bits)

        def fields(name: str) -> list[Node]:
            return [field(f"{name}_{d}", d == 0 and name != "num_groups") for d in _DIMENSIONS]

        self.total_items, self.total_groups = field("work_items", True), field("work_groups")
        self.group_items, self.local_size = field("group_items", True), fields("local_size")
        self.global_size, self.num_groups, self.offset = (
            fields("global_size"),
            fields("num_groups"),
            fields("global_offset"),
        )
        if required := ndrange.required_size:
            sizes = required[0] // lanes, *required[1:]
            self.group_items, self.local_size = b.const(self.most_items, ID_BITS), [b.const(n, ID_BITS) for n in sizes]
        if not ndrange.has_offset:
            self.offset = [b.const(0, ID_BITS)] * 3
        self.all_groups, number = self.num_groups[0], b.const(unit, ID_BITS)
        self.first_group = b.binary(Op.MUL, field("unit_groups"), number)
        if self.units > 1:
            self.num_groups[0] = field("unit_groups")
            self.offset[0] = b.add(self.offset[0], b.binary(Op.MUL, field("unit_items", True), number))

    @property
    def index_bits(self) -> int:
        """Enough to number the work-items of a group."""
        return max(1, (self.most_items - 1).bit_length()) if self.most_items else ID_BITS

    def trips(self, total: Node) -> tuple[Node, Node]:
        """The number of the iteration, and whether another follows."""
        b = self.b
        number = b.carried(b.const(0, total.width))
        b.carry(number, b.add(number, 1))
        return number, b.invert(b.equals(b.add(number, 1), total))

    def local_ids(self) -> tuple[list[Node], Node]:
        """They move in every iteration. Also whether this is the group's last work-item."""
        ids, steps = self._odometer(self.local_size, self.index_bits, self.b.true, "local_id")
        return ids, steps[-1]

    def global_ids(self) -> list[Node]:
        """For a kernel that knows nothing of groups."""
        ids, _ = self._odometer(self.global_size, ID_BITS, self.b.true, "global_id")
        return [self.b.add(offset, each) for offset, each in zip(self.offset, ids, strict=True)]

    def group(self, step: Node, at_once: bool = False) -> tuple[Group, Node]:
        """It moves after each iteration with `step`, or `at_once`. Also whether that leaves the last group."""
        b = self.b
        ids, steps = self._odometer(self.num_groups, ID_BITS, step, "group_id", at_once)
        origin = [b.carried(self.offset[d], f"origin_{d}") for d in _DIMENSIONS]
        for d, each in enumerate(origin):
            b.carry(
                each, b.select(steps[d + 1], self.offset[d], b.select(steps[d], b.add(each, self.local_size[d]), each))
            )
        origin = [each.args[1] for each in origin] if at_once else origin
        ids[0] = b.add(ids[0], self.first_group)
        present = b.binary(Op.ULT, ids[0], self.all_groups) if self.units > 1 else b.true
        return Group(tuple(ids), tuple(origin), present), steps[-1]

    def delayed(self, value: Node, step: Node) -> Node:
        """What a value was at the last `step`; 0 before the first."""
        held = self.b.carried(self.b.const(0, value.width), value.name)
        self.b.carry(held, self.b.select(step, value, held))
        return held

    def count(self, size: Node, bits: int, step: Node, name: str) -> tuple[Node, Node]:
        """A counter below `size`, and whether it wraps now."""
        b = self.b
        if size.op is Op.CONST:
            if size.constant == 1:
                return b.const(0, 1), step
            bits = (size.constant - 1).bit_length()
        value, only = b.carried(b.const(0, bits), name), b.equals(size, 1)
        last = b.carried(only)  # known an iteration ahead, to keep the comparison out of the next counter's path
        wraps_alone = size.op is Op.CONST and size.constant == 1 << bits
        following = b.add(value, 1) if wraps_alone else b.select(last, b.const(0, bits), b.add(value, 1))
        b.carry(value, b.select(step, following, value))
        b.carry(last, b.select(step, b.select(last, only, b.equals(value, b.add(b.resize(size, bits), -2))), last))
        return value, b.all_of([step, last])

    def _odometer(
        self, sizes: list[Node], bits: int, step: Node, name: str, at_once: bool = False
    ) -> tuple[list[Node], list[Node]]:
        ids, steps = [], [step]
        for dimension, size in enumerate(sizes):
            value, wraps = self.count(size, bits, steps[-1], f"{name}_{dimension}")
            value = value.args[1] if at_once and value.args else value
            if size.op is Op.CONST and size.constant.bit_count() > 1:  # It never gets that far, and this shows it.
                is_within = self.b.binary(Op.ULT, value, self.b.const(size.constant, value.width))
                value = self.b.select(is_within, value, self.b.const(0, value.width))
            ids.append(self.b.resize(value, ID_BITS))
            steps.append(wraps)
        return ids, steps
