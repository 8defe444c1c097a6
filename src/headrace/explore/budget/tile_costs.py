"""The cycles and the area of a layout, by formula."""

from collections.abc import Iterable, Iterator, Mapping
from math import ceil, prod
from typing import NamedTuple

from headrace.analysis.spaces.addends import addends
from headrace.analysis.spaces.contractions import Contraction
from headrace.analysis.spaces.dimensions import Dimension
from headrace.analysis.spaces.statements import Statement
from headrace.explore.budget.prices import Prices
from headrace.ir.accesses import is_off_chip
from headrace.ir.nodes import Node, Op
from headrace.passes.budget.layout import Layout, Role, Shape, Stage
from headrace.passes.budget.rounds import PAUSE
from headrace.resources.lsus import load_latency
from headrace.targets.area import Area

_ACCESS_CYCLES = 3
"""To load a state from its RAM, choose it, and store it again."""
_FEW_BLOCKS = 4


class _Block(NamedTuple):
    """It stands for `weight` like it."""

    weight: float
    bases: dict[Dimension, int]
    sizes: dict[Dimension, int]
    opens: frozenset[Dimension]
    closes: frozenset[Dimension]


def length(dimension: Dimension, parent_at: int | None = None) -> int:
    """With its parent at some place, or else the longest."""
    count, parent = dimension.count, dimension.parent
    if parent and count.last and count.last.atoms <= set(parent.loops) and parent_at is not None:
        return max(0, count.last.offset + parent_at * sum(count.last.slope(each).offset for each in parent.loops)) + 1
    return dimension.expected


def mean_length(dimension: Dimension) -> float:
    parent = dimension.parent
    return (length(dimension, 0) + length(dimension, length(parent) - 1)) / 2 if parent else length(dimension)


def is_exact(contraction: Contraction) -> bool:
    def is_known(each: Dimension) -> bool:
        last = each.count.last
        return bool(each.count.exact or (each.parent and last and last.atoms <= set(each.parent.loops)))

    return all(map(is_known, contraction.dimensions))


class TileCosts:
    def __init__(self, contraction: Contraction, prices: Prices) -> None:
        self.contraction, self.prices = contraction, prices
        self._work = {each: self._priced(each.step) for each in contraction.statements}
        self._chains = {each: self._chain(each) for each in contraction.statements}

    def spacing(self, statement: Statement, lanes: Mapping[Dimension, int]) -> int:
        """The cycles for which a state is under way. A chain of integer sums becomes a tree."""
        chained = prod(lanes.get(each, 1) for each in statement.summed)
        cycles, is_tree = self._chains[statement]
        return _ACCESS_CYCLES + ceil(cycles * (1 if is_tree else chained)) if statement.summed else 1

    def lane_size(self, statement: Statement) -> int:
        """The operations that each lane has to itself, with those of its state."""
        return 4 + sum(set(dimensions) >= set(statement.dimensions) for *_, dimensions in self._work[statement])

    def step_area(self, statement: Statement, lanes: Mapping[Dimension, int]) -> tuple[Area, Area]:
        """Its logic, and its operators."""
        logic, operators = self._copies(self._work[statement], lanes)
        chained = prod(lanes.get(each, 1) for each in statement.summed)
        bits = prod(lanes.get(each, 1) for each in statement.kept) * sum(s.final.width for s in statement.states)
        waiting = 0 if self._chains[statement][1] else (chained - 1) * min(16, self.spacing(statement, lanes) / 2)
        return logic + Area(bits * (0.5 + (chained > 1) * chained), bits * (2 + waiting)), operators

    def dsp_cycles(self) -> float:
        """Were each operation done once for each point that it depends on."""
        work = (each for own in self._work.values() for each in own)
        return sum(area.dsps * prod(map(mean_length, dimensions)) for area, _, dimensions in work)

    def area(self, layout: Layout) -> tuple[Area, Area]:
        contraction, prices = self.contraction, self.prices
        logic = Area(400, 300) * (len(contraction.tests.apart) + len(layout.stages)) + prices.resources.fifo(128, 150)
        operators = Area()
        for stage in layout.stages:
            lanes = {axis.unit: count for axis, count in stage.lanes.items()}
            if stage.role is Role.STEP:
                own = self.step_area(stage.statement, lanes)
            else:
                initials = [each.initial for each in stage.statement.states if each.initial]
                values = {Role.START: initials, Role.FINISH: contraction.finishing(stage.statement)}.get(stage.role, [])
                own = self._copies(self._priced(contraction.reached(values, stage.accesses)), lanes)
            logic, operators = logic + own[0], operators + own[1]
            for node in filter(is_off_chip, stage.accesses):
                logic += prices.unit(node, layout.vector_bytes(stage, node))
                pitches = sum(contraction.slope(node, each).constant is None for each in stage.dimensions)
                logic += prices.resources.multiplier(32, 32) * (0.75 * pitches)
        return logic + sum(map(self._buffer, layout.shapes.values()), Area()), operators

    def cycles(self, layout: Layout, most_blocks: int = _FEW_BLOCKS) -> float:
        return sum(weight * max(each) for weight, *each in self.rounds(layout, most_blocks)) + self.wait(layout)

    def wait(self, layout: Layout) -> int:
        loads = (n for stage in layout.stages for n in stage.accesses if n.op is Op.LOAD and is_off_chip(n))
        return max((load_latency(each.access.port) for each in loads), default=0) + 4 * PAUSE

    def rounds(self, layout: Layout, most_blocks: int) -> Iterator[tuple[float, float, float]]:
        """For each kind of round: how many there are, and how long the port and the other stages take in it.

        A stall for the port holds up every stage. Stores reach the port late, and may meet the next round's loads.
        """
        blocks, stages, late = list(self._blocks(layout, most_blocks)), layout.stages, self.wait(layout) - 3 * PAUSE
        roles = {stage: (layout.renewed_by(stage), stage.uses_port, stage.role is Role.FINISH) for stage in stages}
        known: dict[object, tuple[float, float]] = {}

        def round_of(work: Iterable[tuple[Stage, _Block]]) -> tuple[float, float]:
            port = others = stalls = stores = 0.0
            for stage, block in work:
                renewals, uses_port, finishes = roles[stage]
                if (block.closes if finishes else block.opens).issuperset(renewals):
                    if (key := (stage, *block.sizes.values())) not in known:
                        known[key] = self._stage_cycles(layout, stage, block.sizes)
                    cycles, stalled = known[key]
                    port, others = (port + cycles, others) if uses_port else (port, max(others, cycles))
                    stalls, stores = stalls + stalled, stores + cycles * (uses_port and finishes)
            meeting = max(0.0, min(stores, port - stores, port + late - others - PAUSE))
            return port + PAUSE, others + stalls + meeting + PAUSE - 1

        for at in range(len(blocks) + max(each.lag for each in stages)):
            yield 1, *round_of((each, blocks[at - each.lag]) for each in stages if 0 <= at - each.lag < len(blocks))
        for block in (each for each in blocks if each.weight > 1):
            yield block.weight - 1, *round_of((each, block) for each in stages)

    def _blocks(self, layout: Layout, most: int) -> Iterator[_Block]:
        order = [*(each for each in layout.sizes if each not in layout.blocks and not each.parent), *layout.blocks]
        order += [each for each in layout.sizes if each not in order]

        def expand(block: _Block, at: int) -> Iterator[_Block]:
            if at == len(order):
                yield block
                return
            each, parent = order[at], order[at].parent
            total = length(each, block.bases[parent] + (block.sizes[parent] - 1) * each.widens if parent else None)
            size = layout.blocks.get(each, total)
            count = ceil(total / size)
            is_parent = any(other.parent is each for other in order)
            for number, weight in _samples(count, most * 2 if is_parent else most):
                sizes = block.sizes | {each: min(size, total - number * size)}
                opens = block.opens if number else block.opens | {each}
                closes = block.closes | {each} if number == count - 1 else block.closes
                bases = block.bases | {each: number * size}
                yield from expand(_Block(block.weight * weight, bases, sizes, opens, closes), at + 1)

        return expand(_Block(1, {}, {}, frozenset(), frozenset()), 0)

    @staticmethod
    def _stage_cycles(layout: Layout, stage: Stage, sizes: Mapping[Dimension, int]) -> tuple[float, float]:
        """With those of them in which it stalls."""
        steps = [ceil(axis.span(sizes) / stage.lanes[axis]) for axis in stage.axes]
        if stage.role is Role.STEP:
            summed = len(stage.statement.summed)
            return prod(steps[:summed]) * max(prod(steps[summed:]), stage.spacing), 0
        if not stage.axes:
            return 1, 0
        rows, row = prod(steps[:-1]), steps[-1] + stage.rests
        stalls = max(0.0, layout.row_lines(stage, sizes) - row)
        return rows * (row + stalls), rows * stalls

    def _buffer(self, shape: Shape) -> Area:
        resources = self.prices.resources
        total = resources.ram(shape.depth, shape.bits * shape.word_lanes) * (shape.rams * len(shape.readers))
        for reader in shape.readers:
            elements = prod(shape.banks.values())
            for axis in sorted(shape.axes, key=lambda each: reader.span(each) / shape.banks[each]):
                banks, span = shape.banks[axis], reader.span(axis)
                choices = banks - span if shape.is_whole(reader, axis) else span * (banks.bit_length() - 2) + banks
                total += Area(resources.rates.shifter * shape.bits * choices * elements / banks)
                elements = elements // banks * span
            total += Area(registers=shape.bits * elements)
        return total + Area(4, 4) * shape.rams

    def _priced(self, nodes: list[Node]) -> list[tuple[Area, bool, list[Dimension]]]:
        contraction = self.contraction
        return [
            (area, node.op in (Op.CALL, Op.MUL), contraction.dimensions_of([node]))
            for node in nodes
            if node not in contraction.same and (area := self.prices.operation(node, contraction.space)) != Area()
        ]

    @staticmethod
    def _copies(work: list[tuple[Area, bool, list[Dimension]]], lanes: Mapping[Dimension, int]) -> tuple[Area, Area]:
        totals = [Area(), Area()]
        for area, is_operator, dimensions in work:
            totals[is_operator] += area * prod(lanes.get(each, 1) for each in dimensions)
        return totals[0], totals[1]

    def _chain(self, statement: Statement) -> tuple[float, bool]:
        """The cycles from a state to its next value, and whether that way has only integer sums."""
        times, same = dict.fromkeys((each.present for each in statement.states), 0.0), self.contraction.same
        for node in statement.step:
            if before := [times[each] for each in ([same[node]] if node in same else node.args) if each in times]:
                times[node] = max(before) + (0 if node in same else self.prices.cycles(node))
        sums = (addends(self.contraction, statement, each) for each in statement.states if each.initial)
        return max(times.values()) + 0.5, None not in sums


def _samples(count: int, most: int) -> list[tuple[int, float]]:
    """Block numbers with their weights: the first and the last, and a few for those between."""
    if count <= most:
        return [(number, 1) for number in range(count)]
    between = most - 2
    return [
        (0, 1),
        *((1 + int((at + 0.5) * (count - 2) / between), (count - 2) / between) for at in range(between)),
        (count - 1, 1),
    ]
