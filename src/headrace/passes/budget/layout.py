"""How a contraction is cut into blocks: the stages that each block passes through, and the buffers between them.

Time goes in rounds. In each, every stage works on one block, `lag` blocks behind the newest. So the next block is
fetched, and the last one stored, while this one is worked on.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from math import ceil, gcd, prod

from headrace.analysis.spaces.contractions import Contraction
from headrace.analysis.spaces.dimensions import Dimension
from headrace.analysis.spaces.space import Refusal
from headrace.analysis.spaces.statements import Operand, State, Statement
from headrace.ir.accesses import extent, is_off_chip, line_bytes
from headrace.ir.nodes import Node, Op, power_of_two

MOST_LANES, _MOST_BANKS, _MOST_BITS = 4096, 1024, 1 << 28
_LONGEST_LANE_STEP = 4
_EXTRA_LINES = 0.2


@dataclass(frozen=True)
class Axis:
    """An index of a buffer: a sum of the places in some dimensions, with factors. The first factor is 1."""

    terms: tuple[tuple[Dimension, int], ...]

    @staticmethod
    def of(dimension: Dimension) -> Axis:
        return Axis(((dimension, 1),))

    @property
    def unit(self) -> Dimension:
        return self.terms[0][0]

    def span(self, sizes: Mapping[Dimension, int]) -> int:
        return 1 + sum(abs(factor) * (sizes.get(each, 1) - 1) for each, factor in self.terms)


class Role(Enum):
    FETCH = auto()
    START = auto()
    STEP = auto()
    FINISH = auto()


@dataclass(eq=False)
class Stage:
    role: Role
    lag: int
    axes: list[Axis]
    """The outermost first."""
    lanes: dict[Axis, int]
    accesses: list[Node]
    statement: Statement
    operand: Operand | None = None
    spacing: int = 1
    """In a STEP, the fewest iterations from one step of a state to its next."""
    rests: bool = False
    """Whether it idles once in each row, while the port takes the extra line of a row that is not aligned."""

    @property
    def dimensions(self) -> list[Dimension]:
        return [each for axis in self.axes for each, _ in axis.terms]

    @property
    def uses_port(self) -> bool:
        return any(map(is_off_chip, self.accesses))

    def span(self, axis: Axis) -> int:
        """How many places of a buffer's axis it needs at once."""
        return self.lanes.get(axis) or axis.span({each: self.lanes.get(Axis.of(each), 1) for each, _ in axis.terms})

    def is_aligned(self, axis: Axis) -> bool:
        """Whether the first of those is always a multiple of their number."""
        size = self.span(axis)
        if axis in self.lanes or size == 1:
            return True
        return all(factor > 0 and factor * self.lanes[Axis.of(each)] % size == 0 for each, factor in axis.terms)


@dataclass(eq=False)
class Shape:
    """Of a buffer. Along each axis, neighbouring places lie in different banks."""

    bits: int
    axes: list[Axis]
    writer: Stage
    readers: list[Stage]
    slots: int
    """How many blocks it holds."""
    banks: dict[Axis, int] = field(default_factory=dict)
    rows: dict[Axis, int] = field(default_factory=dict)
    word: Axis | None = None
    """The axis along which the writer's lanes share one word of a RAM."""

    def is_whole(self, stage: Stage, axis: Axis) -> bool:
        """Whether a stage's places lie in one row, as one of the groups that fill it."""
        size = stage.span(axis)
        return stage.is_aligned(axis) and self.banks[axis] % size == 0

    @property
    def word_lanes(self) -> int:
        return self.writer.span(self.word) if self.word else 1

    @property
    def rams(self) -> int:
        return prod(self.banks.values()) // self.word_lanes

    @property
    def top(self) -> Axis | None:
        """The axis that has the high bits of an address, and so needs no power of two of rows."""
        return max(self.axes, key=lambda each: power_of_two(self.rows[each]) / self.rows[each], default=None)

    @property
    def depth(self) -> int:
        return self.slots * prod(rows if each is self.top else power_of_two(rows) for each, rows in self.rows.items())


class Layout:
    """`blocks` has the dimensions that are cut, the outermost first. Raises Refusal for sizes that do not suit."""

    def __init__(
        self,
        contraction: Contraction,
        blocks: Mapping[Dimension, int],
        lanes: Sequence[Mapping[Dimension, int]],
        spacings: Sequence[int],
        transfer_lanes: int,
    ) -> None:
        self.contraction, self.blocks, self.transfer_lanes = contraction, blocks, transfer_lanes
        self.lanes = dict(zip(contraction.statements, lanes, strict=True))
        self.sizes = {each: blocks.get(each) or each.count.most or 0 for s in self.lanes for each in s.dimensions}
        self._check()
        self.steps: dict[Statement, Stage] = {}
        self.starts: dict[Statement, Stage] = {}
        self.finishes: dict[Statement, Stage] = {}
        self.fetches: list[Stage] = []
        self.shapes: dict[object, Shape] = {}
        """By operand, or by the node that stands for a state: its first value, its present or its final one."""
        for statement, spacing in zip(contraction.statements, spacings, strict=True):
            self._add_stages(statement)
            self.steps[statement].spacing = spacing
        for operand in contraction.operands:
            self._add_buffer(operand)
        for stage in (each for each in self.stages if each.uses_port and len(each.axes) > 1):
            steps = -(-stage.axes[-1].span(self.sizes) // stage.lanes[stage.axes[-1]])
            stage.rests = steps + _EXTRA_LINES < self.row_lines(stage, self.sizes) <= steps + 1
        if sum(each.depth * each.bits * prod(each.banks.values()) for each in self.shapes.values()) > _MOST_BITS:
            raise Refusal("its blocks are larger than any chip")

    @property
    def stages(self) -> list[Stage]:
        """Loads come before stores, which then do not meet the loads of their own round on the port."""
        return [*self.fetches, *self.starts.values(), *self.steps.values(), *self.finishes.values()]

    def renewed_by(self, stage: Stage) -> list[Dimension]:
        """A stage works on a block only if that is the first, or for FINISH the last, in these dimensions."""
        own, order = {*stage.dimensions, *(each.parent for each in stage.dimensions)}, list(self.blocks)
        if stage.role is Role.STEP:
            return []
        return order[max((at + 1 for at, each in enumerate(order) if each in own), default=0) :]

    def vector_bytes(self, stage: Stage, access: Node) -> int:
        lanes = stage.lanes[stage.axes[-1]] if stage.axes else 1
        step = self.contraction.slope(access, stage.axes[-1].unit).offset if lanes > 1 else 0
        return extent(access) + (lanes - 1) * abs(step)

    def row_lines(self, stage: Stage, sizes: Mapping[Dimension, int]) -> float:
        """The words of a port that a run along a stage's last axis needs on average. Pointers are taken as aligned."""
        slope, last, total = self.contraction.slope, stage.axes[-1], 0.0
        for node in filter(is_off_chip, stage.accesses):
            line, step, length = line_bytes(node), slope(node, last.unit).constant, last.span(sizes)
            size = length * (line if step is None else abs(step))
            pitches = [slope(node, each).constant for axis in stage.axes[:-1] for each, _ in axis.terms]
            pitches += [step and step * self.blocks[last.unit]] if last.unit in self.blocks else []
            grain = gcd(line, *(extent(node) if each is None else each for each in pitches))
            if len(stage.axes) > 1 and slope(node, stage.axes[-2].unit).constant == size:
                lines = size / line
            else:
                lines = ceil(size / line) if grain == line else (size + line - grain) / line
            may_span = self.vector_bytes(stage, node) > node.access.align
            total += min(lines, ceil(length / stage.lanes[last]) * (1 + may_span))
        return total

    def _check(self) -> None:
        order = list(self.blocks)
        producers = {each.producer for each in self.contraction.operands}
        for statement, lanes in self.lanes.items():
            cut = [each for each in statement.summed if each in order]
            if not set(order) <= set(statement.dimensions) or not all(map(self.sizes.get, statement.dimensions)):
                raise Refusal("a loop with no bound must be cut into blocks, and one that is cut must be in every sum")
            if cut and (statement in producers or order[-len(cut) :] != cut):
                raise Refusal("a sum would be interrupted")
            if any(
                self.sizes[each] > 1 for each in (statement.summed[: statement.summed.index(cut[-1])] if cut else ())
            ):
                raise Refusal("a sum would change its order")
            if not set(lanes) <= {*statement.kept, *statement.summed[-1:]} or prod(lanes.values()) > MOST_LANES:
                raise Refusal("it has no such lanes")
        for at, each in enumerate(order):
            if each.parent in order[at:]:
                raise Refusal("a triangle's columns would be cut before its rows")

    def _add_stages(self, statement: Statement) -> None:
        contraction, lanes = self.contraction, self.lanes[statement]
        lag = max((self.finishes[each.producer].lag + 1 for each in statement.operands if each.producer), default=1)
        axes = [Axis.of(each) for each in (*statement.summed, *statement.kept)]
        step = Stage(Role.STEP, lag, axes, {each: lanes.get(each.unit, 1) for each in axes}, [], statement)
        initials = [each.initial for each in statement.states if each.initial]
        stores = [store for store, _ in statement.stores]
        self.steps[statement] = step
        if loads := self._loads(initials):
            start = self._transfer(Role.START, step, contraction.dimensions_of(initials), loads)
            self.starts[statement] = start
            for state in (each for each in statement.states if each.initial):
                self._shape((state, Role.START), state.present.width, start.axes, start, [step])
        loads = self._loads(contraction.finishing(statement))
        finish = self.finishes[statement] = self._transfer(Role.FINISH, step, statement.kept, [*loads, *stores])
        for state in statement.states:
            self._state_shapes(state, step, finish)

    def _loads(self, values: Iterable[Node]) -> list[Node]:
        contraction = self.contraction
        return [node for node in contraction.reached(values) if node.op is Op.LOAD and node not in contraction.same]

    def _state_shapes(self, state: State, step: Stage, finish: Stage) -> None:
        self._shape((state, Role.FINISH), state.final.width, finish.axes, step, [finish])
        if state.initial:
            self._shape((state, Role.STEP), state.final.width, finish.axes, step, [step])

    def _transfer(self, role: Role, step: Stage, dimensions: Sequence[Dimension], accesses: list[Node]) -> Stage:
        axes = [Axis.of(each) for each in dimensions]
        passes_on = role is Role.FINISH and any(each.producer is step.statement for each in self.contraction.operands)
        is_short = prod(step.lanes.values()) > prod(self.sizes[each] for each in step.statement.summed)

        def most(axis: Axis) -> int:
            """Short sums end at more than one in a cycle, and must be passed on as fast."""
            own = step.lanes[axis]
            limit = self._most_lanes(axis, accesses) if accesses else own if passes_on and is_short else 1
            fitting = (n for n in range(limit, 0, -1) if own % n == 0 or (n % own == 0 and (n // own).bit_count() == 1))
            is_free = all(map(is_off_chip, accesses)) and not passes_on
            return next(n for n in fitting if is_free or n.bit_count() == 1)

        lag = step.lag + (1 if role is Role.FINISH else -1)
        return Stage(role, lag, *self._widest(axes, {each: most(each) for each in axes}), accesses, step.statement)

    def _widest(self, axes: list[Axis], most: Mapping[Axis, int]) -> tuple[list[Axis], dict[Axis, int]]:
        """The axis that can have the most lanes has them, and goes last."""
        widest = max(reversed(axes), key=most.__getitem__, default=None)
        order = sorted(axes, key=lambda each: each is widest)
        return order, {each: most[each] if each is widest else 1 for each in order}

    def _most_lanes(self, axis: Axis, accesses: list[Node]) -> int:
        most = min(self.transfer_lanes, power_of_two(axis.span(self.sizes)))
        for node in accesses:
            step = self.contraction.slope(node, axis.unit).constant
            if step is None or 0 < abs(step) < extent(node):
                return 1
            if step and is_off_chip(node):
                most = min(most, max(1, line_bytes(node) // abs(step)))
            elif step:  # The banks of an array on the chip serve only whole groups of neighbours.
                form = self.contraction.address(node)
                factors = [factor for each, factor in form.terms.items() if each != frozenset({(axis.unit.loop, 1)})]
                factors += [step * self.blocks[axis.unit]] if axis.unit in self.blocks else []
                is_dense = step == extent(node) and step.bit_count() == 1 and len(axis.terms) == 1
                most = min([most, *(max(1, (each & -each) // step) for each in factors)]) if is_dense else 1
        is_used = any(self.contraction.slope(node, axis.unit) for node in accesses)
        return most if is_used else 1

    def _add_buffer(self, operand: Operand) -> None:
        readers = [self.steps[each] for each in self.contraction.statements if operand in each.operands]
        if operand.producer:
            writer = self.finishes[operand.producer]
        else:
            axes = self._axes(operand, readers)
            most = {each: power_of_two(self._most_lanes(each, operand.nodes[:1]) + 1) // 2 for each in axes}
            lag, load = min(each.lag for each in readers) - 1, operand.nodes[:1]
            writer = Stage(Role.FETCH, lag, *self._widest(axes, most), load, readers[0].statement, operand)
            self.fetches.append(writer)
        self._shape(operand, operand.nodes[0].width, writer.axes, writer, readers)

    def _axes(self, operand: Operand, readers: list[Stage]) -> list[Axis]:
        """Dimensions whose steps overlap or abut share an axis, so that a window fetches each element once."""
        contraction, load = self.contraction, operand.nodes[0]
        slopes = {each: contraction.slope(load, each) for each in operand.dimensions}
        guards, axes = list(contraction.guard_forms(load)), list[Axis]()
        slanted = {own for each in operand.dimensions if each.parent for own in (each, each.parent)}
        for dimension in sorted(slopes, key=lambda each: (slopes[each].degree, abs(slopes[each].offset))):
            has_lanes = any(each.lanes[Axis.of(dimension)] > 1 for each in readers)
            for at, axis in enumerate(axes):
                factor = slopes[dimension].over(slopes[axis.unit]) or 0
                dense = axis.span({each: each.count.exact or 1 for each, _ in axis.terms if each not in self.blocks})
                longest = min(dense, _LONGEST_LANE_STEP) if has_lanes else dense
                is_alike = all(each.slope(dimension.loop) == each.slope(axis.unit.loop) * factor for each in guards)
                is_free = is_off_chip(load) or abs(factor) < dense or abs(factor) == 1
                if 0 < abs(factor) <= longest and is_alike and is_free and slanted.isdisjoint((dimension, axis.unit)):
                    axes[at] = Axis((*axis.terms, (dimension, factor)))
                    break
            else:
                axes.append(Axis.of(dimension))
        return axes[::-1]

    def _shape(self, key: object, bits: int, axes: list[Axis], writer: Stage, readers: list[Stage]) -> None:
        is_renewed = any(each in self.blocks for axis in axes for own, _ in axis.terms for each in (own, own.parent))
        slots = power_of_two(max(each.lag for each in readers) - writer.lag + 1) if is_renewed else 1
        shape = self.shapes[key] = Shape(bits, axes, writer, readers, slots)
        for axis in axes:
            spans = [each.span(axis) for each in (writer, *readers)]
            is_even = len(axis.terms) == 1 and all(max(spans) % each == 0 for each in spans)
            banks = shape.banks[axis] = max(spans) if is_even else power_of_two(max(spans))
            shape.rows[axis] = -(-axis.span(self.sizes) // banks)
        if prod(shape.banks.values()) > _MOST_BANKS:
            raise Refusal("a buffer would have too many banks")
        whole = (each for each in reversed(axes) if all(shape.is_whole(user, each) for user in readers))
        shape.word = next((each for each in whole if writer.span(each) > 1), None)
