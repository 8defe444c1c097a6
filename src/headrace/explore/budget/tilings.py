"""Searches for the lanes and the blocks of a contraction: lanes by a rough bound, then blocks one size at a time."""

from collections.abc import Iterator, Mapping
from itertools import islice, product
from math import ceil, inf, prod
from typing import NamedTuple, TypeAlias

from headrace.analysis.spaces.contractions import Contraction, Dimension, Statement
from headrace.analysis.spaces.space import Refusal
from headrace.explore.budget.prices import Option, Prices, share_of, shares_of
from headrace.explore.budget.tile_costs import TileCosts, length, mean_length
from headrace.ir.accesses import extent, is_off_chip, line_bytes
from headrace.passes.budget.layout import Layout
from headrace.plan.choices import Tile
from headrace.targets.area import Area

_Lanes: TypeAlias = dict[Dimension, int]

_MOST_OPERATIONS = 6000
"""Of the steps of all lanes. More take too long to plan."""
_MOST_ALONG, _MOST_DIMENSIONS_WITH_LANES = 64, 3
_SHAPES_TRIED, _SHAPES_REFINED = 24, 4
_MULTIPLES = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 64, 128, 256, 1024)
_AREA_WEIGHT = 0.04
"""All of the budget is worth this share of the cycles."""


class _Trial(NamedTuple):
    rank: float
    option: Option | None
    lanes: tuple[_Lanes, ...]
    blocks: dict[Dimension, int]
    transfer_lanes: int


def least_beats(contraction: Contraction) -> float:
    """With each array through the port once."""
    total, seen = 0.0, set[object]()
    for node in filter(is_off_chip, contraction.conditions):
        form, used = (
            contraction.address(node),
            [each for each in contraction.dimensions if contraction.slope(node, each)],
        )
        if node not in contraction.same and (key := (node.op, node.access.pointers)) not in seen:
            seen.add(key)
            size = extent(node) * prod(map(mean_length, used))
            if form.degree == 1:
                size = min(
                    size, extent(node) + sum(abs(form.slope(each.loop).offset) * (length(each) - 1) for each in used)
                )
            total += size / line_bytes(node)
    return total


class Tilings:
    def __init__(self, contraction: Contraction, prices: Prices) -> None:
        self.contraction, self.costs = contraction, TileCosts(contraction, prices)
        self.floor = least_beats(contraction)
        statements = contraction.statements
        self.cuttable = [each for each in contraction.dimensions if all(each in s.dimensions for s in statements)]
        self.cuttable.sort(key=lambda each: (any(each in s.summed for s in statements), each.parent is not None))
        self._shapes = {each: list(self._all_lanes(each)) for each in statements}

    def best_within(self, room: Area) -> Option | None:
        """If nothing has room at first, fewer lanes are tried."""
        for part in (1, 0.7, 0.45, 0.25, 0.12, 0.05):
            trials = [self._start(each, room) for each in self._promising(room * part)]
            trials = sorted((each for each in trials if each.option), key=lambda each: each.rank)[:_SHAPES_REFINED]
            best = min((self._refined(each, room) for each in trials), key=lambda each: each.rank, default=None)
            if best and best.option and share_of(best.option.total, room) <= 1:
                return best.option
        return None

    def _all_lanes(self, statement: Statement) -> Iterator[tuple[_Lanes, float, Area]]:
        """Each with the cycles of its steps, and their area with that of the choices among their operands."""
        dimensions, most = [*statement.kept, *statement.summed[-1:]], _MOST_OPERATIONS // (4 + len(statement.step))

        def counts(each: Dimension) -> list[int]:
            n = length(each)
            even = {ceil(n / ceil(n / count)) for count in range(2, _MOST_ALONG + 1)} if each.count.most else set()
            plain = {count for count in (2, 4, 8, 12, 16, 24, 32, 48, 64) if count < 2 * n}
            return sorted(count for count in even | plain if count > 1 and (count <= 20 or count % 4 == 0))

        def expand(lanes: _Lanes, at: int) -> Iterator[_Lanes]:
            yield lanes
            for later in range(at, len(dimensions) if len(lanes) < _MOST_DIMENSIONS_WITH_LANES else 0):
                for count in (n for n in counts(dimensions[later]) if n * prod(lanes.values()) <= most):
                    yield from expand(lanes | {dimensions[later]: count}, later + 1)

        def steps(each: Dimension, lanes: _Lanes) -> float:
            count = lanes.get(each, 1)
            slack = (lanes.get(each.parent, 1) + count) / 2 - 1 if each.parent else 0
            return (mean_length(each) + slack) / count if each.parent else ceil(length(each) / count)

        for lanes in expand({}, 0):
            kept = max(prod(steps(each, lanes) for each in statement.kept), self.costs.spacing(statement, lanes))
            read = sum(
                prod(lanes.get(n, 1) for n in each.dimensions) * each.nodes[0].width for each in statement.operands
            )
            area = sum(self.costs.step_area(statement, lanes), Area(4 * read, read))
            yield lanes, kept * prod(steps(each, lanes) for each in statement.summed), area

    def _promising(self, room: Area) -> Iterator[tuple[_Lanes, ...]]:
        """The statements share the room in proportion to their work."""
        works = [prod(map(mean_length, each.dimensions)) * max(1, len(each.step)) for each in self._shapes]
        ranked = []
        for shapes, work in zip(self._shapes.values(), works, strict=True):
            own = room * (0.9 * work / sum(works) + 0.1 / len(works))
            shares = ((lanes, cycles, share_of(area, own)) for lanes, cycles, area in shapes)
            scored = [
                (self._bound(cycles) * (1 + 2 * _AREA_WEIGHT * share), lanes)
                for lanes, cycles, share in shares
                if share <= 1
            ]
            ranked.append(_varied([lanes for _, lanes in sorted(scored, key=lambda each: each[0])]))
        each_has = max(2, round(_SHAPES_TRIED ** (1 / len(ranked))))
        return islice(product(*(each[:each_has] for each in ranked)), 2 * _SHAPES_TRIED)

    def _bound(self, cycles: float) -> float:
        """Some of the work cannot hide behind the port."""
        return max(cycles, self.floor) + min(cycles, self.floor) / 8

    def _sizes(self, dimension: Dimension, lanes: tuple[_Lanes, ...]) -> list[int]:
        """0 leaves it whole."""
        unit, n = max(each.get(dimension, 1) for each in lanes), length(dimension)
        sizes = {unit * each for each in _MULTIPLES} | {unit * ceil(n / unit / parts) for parts in (1, 2, 3, 4, 6, 8)}
        is_bounded = dimension.count.most == n
        return [
            *sorted(each for each in sizes if each < n or (not is_bounded and each <= max(n, unit))),
            *[0] * is_bounded,
        ]

    def _start(self, lanes: tuple[_Lanes, ...], room: Area) -> _Trial:
        """The best of a few guesses: with the first dimension cut, with the kept ones cut, and with all."""
        summed = [each for s in self.contraction.statements for each in s.summed]
        trials = []
        for cut, multiple in (
            (self.cuttable[:1], 2),
            (self.cuttable[:1], 16),
            ([n for n in self.cuttable if n not in summed], 4),
            (self.cuttable, 4),
        ):
            blocks = {}
            for each in (n for n in self.cuttable if n in cut or n.count.most != length(n)):
                sizes = self._sizes(each, lanes)
                wanted = (
                    max(own.get(each, 1) for own in lanes) * multiple if each not in summed or len(lanes) > 1 else 64
                )
                blocks[each] = min(sizes, key=lambda size: abs((size or length(each)) - wanted))
            inner = [each for each in blocks if blocks[each] and each in summed]
            blocks |= (
                {n: 1 for n in summed[: summed.index(inner[-1])] if n in self.cuttable}
                if inner and len(lanes) == 1
                else {}
            )
            trials.append(self._try(lanes, {n: blocks[n] for n in self.cuttable if blocks.get(n)}, 64, room))
        return min(trials, key=lambda each: each.rank)

    def _refined(self, best: _Trial, room: Area) -> _Trial:
        for _ in range(3):
            start = best
            for dimension in self.cuttable:
                order = list(best.blocks) if dimension in best.blocks else self.cuttable
                for size in self._sizes(dimension, best.lanes):
                    sizes = best.blocks | {dimension: size}
                    best = self._better(best, {n: sizes[n] for n in order if sizes.get(n)}, best.transfer_lanes, room)
            for count in (64, 8, 4, 2, 1):
                best = self._better(best, best.blocks, count, room)
            for at in range(len(best.blocks) - 1):
                items = list(best.blocks.items())
                items[at : at + 2] = items[at + 1], items[at]
                best = self._better(best, dict(items), best.transfer_lanes, room)
            if best is start:
                break
        return best

    def _better(self, best: _Trial, blocks: dict[Dimension, int], transfer_lanes: int, room: Area) -> _Trial:
        trial = self._try(best.lanes, blocks, transfer_lanes, room)
        return trial if trial.rank < best.rank else best

    def _try(self, lanes: tuple[_Lanes, ...], blocks: dict[Dimension, int], transfer_lanes: int, room: Area) -> _Trial:
        contraction, costs = self.contraction, self.costs
        try:
            layout = Layout(contraction, blocks, lanes, transfer_lanes)
        except Refusal:
            return _Trial(inf, None, lanes, blocks, transfer_lanes)
        spacing = max(costs.spacing(statement, own) for statement, own in layout.lanes.items())
        roots, lane_names = contraction.roots, tuple(map(_named, lanes))
        choice = Tile(roots[0].hints.id, _named(blocks), lane_names, len(roots), transfer_lanes, spacing)
        option = Option((choice,), costs.cycles(layout, spacing), *costs.area(layout))
        shares = shares_of(option.total, room)
        excess = sum(0.15 + 2 * (each - 1) for each in shares if each > 1)
        return _Trial(option.cycles * (1 + _AREA_WEIGHT * sum(shares) + excess), option, lanes, blocks, transfer_lanes)


def _named(sizes: Mapping[Dimension, int]) -> dict[str, int]:
    return {each.name: size for each, size in sizes.items()}


def _varied(ranked: list[_Lanes]) -> list[_Lanes]:
    """The rough bound knows nothing of buffers, so the best of each set of dimensions come early."""
    turns: dict[frozenset[Dimension], int] = {}
    keyed = []
    for at, lanes in enumerate(ranked[:400]):
        turn = turns[frozenset(lanes)] = turns.get(frozenset(lanes), -1) + 1
        keyed.append((at / 40 + turn * (1 if len(lanes) < 3 else 3), at, lanes))
    return [lanes for *_, lanes in sorted(keyed, key=lambda each: each[:2])]
