"""Searches for the lanes and the blocks of a contraction: lanes by a rough bound, then blocks one size at a time."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from itertools import islice, product
from math import ceil, gcd, inf, log, prod
from typing import NamedTuple, TypeAlias

from headrace.analysis.spaces.contractions import Contraction
from headrace.analysis.spaces.dimensions import Dimension
from headrace.analysis.spaces.space import Refusal
from headrace.analysis.spaces.statements import Statement
from headrace.explore.budget.prices import Option, Prices, each_of, share_of, shares_of
from headrace.explore.budget.tile_costs import TileCosts, length, mean_length
from headrace.ir.accesses import extent, is_off_chip, line_bytes
from headrace.ir.nodes import Node
from headrace.passes.budget.layout import Layout
from headrace.plan.choices import Tile
from headrace.targets.area import Area

_Sizes: TypeAlias = tuple[tuple[Dimension, int], ...]

_MOST_OPERATIONS = 6000
"""Of the steps of all lanes. More take too long to plan."""
_MOST_ALONG, _MOST_DIMENSIONS_WITH_LANES, _MOST_OF_A_THIRD = 64, 3, 3
_SHAPES_TRIED, _SHAPES_REFINED, _MOST_ROUNDS, _MOST_SEARCHES = 20, 3, 4, 5
_TRANSFER_LANES = (64, 8, 4, 2, 1)
_FIRST_SUMMED_BLOCK = 64
_MULTIPLES = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 64, 128, 256, 1024)
_AREA_WEIGHT = 0.04
"""All of the budget is worth this share of the cycles."""


class _Point(NamedTuple):
    lanes: tuple[_Sizes, ...]
    blocks: _Sizes
    transfer_lanes: int = _TRANSFER_LANES[0]


def least_beats(contraction: Contraction) -> float:
    """With each array through the port once."""
    total, seen = 0.0, set[object]()
    for node in filter(is_off_chip, contraction.conditions):
        if node not in contraction.same and (key := (node.op, node.access.pointers)) not in seen:
            seen.add(key)
            total += _bytes_reached(contraction, node) / line_bytes(node)
    return total


def _bytes_reached(contraction: Contraction, access: Node) -> float:
    """Dimensions whose steps are multiples of one size, as those of a sliding window are, may cover the same ground."""
    alike: dict[object, dict[Dimension, int]] = {}
    for each in contraction.dimensions:
        if terms := contraction.slope(access, each).terms:
            alike.setdefault(frozenset(terms), {})[each] = gcd(*terms.values())
    total = float(extent(access))
    for steps in alike.values():
        span = sum(step * (length(each) - 1) for each, step in steps.items()) / gcd(*steps.values())
        total *= min(prod(map(mean_length, steps)), 1 + span)
    return total


class Tilings:
    def __init__(self, contraction: Contraction, prices: Prices) -> None:
        self.contraction, self.costs, statements = contraction, TileCosts(contraction, prices), contraction.statements
        self.floor = least_beats(contraction)
        self.summed = [each for statement in statements for each in statement.summed]
        self.cuttable = [each for each in contraction.dimensions if all(each in s.dimensions for s in statements)]
        self.cuttable.sort(key=lambda each: (each in self.summed, each.parent is not None))
        self._shapes = cache(lambda statement: list(self._all_lanes(statement)))
        self._priced = cache(self._price)

    def best_within(self, room: Area) -> Option | None:
        """If the buffers leave no room at first, fewer lanes are tried."""

        def rank(point: _Point) -> float:
            if not (option := self._priced(point)):
                return inf
            shares = shares_of(option.total, room)
            return option.cycles * (1 + _AREA_WEIGHT * sum(shares) + sum(2 * n - 1.85 for n in shares if n > 1))

        for_steps = room
        for _ in range(_MOST_SEARCHES):
            ranked = self._promising(for_steps)
            shapes = product(*(each[: max(2, round(_SHAPES_TRIED ** (1 / len(ranked))))] for each in ranked))
            starts = sorted((min(self._guesses(each), key=rank) for each in islice(shapes, _SHAPES_TRIED)), key=rank)
            refined = (self._refined(each, ranked, rank) for each in starts[:_SHAPES_REFINED] if rank(each) < inf)
            options = [option for each in sorted(refined, key=rank) if (option := self._priced(each))]
            if not options or share_of(options[0].total, room) <= 1:
                break
            excess = share_of(options[0].total, room)
            for_steps = each_of(_less, for_steps, options[0].total, room) * (0.6 if excess > 1.3 else 1)
        return next((each for each in options if share_of(each.total, room) <= 1), None)

    def _all_lanes(self, statement: Statement) -> Iterator[tuple[_Sizes, float, Area]]:
        """Each with the cycles of its steps, and their area with that of the choices among their operands."""
        dimensions, most = (
            [*statement.kept, *statement.summed[-1:]],
            _MOST_OPERATIONS // self.costs.lane_size(statement),
        )
        counts = [_lane_counts(each) for each in dimensions]

        def expand(lanes: dict[Dimension, int], at: int) -> Iterator[dict[Dimension, int]]:
            yield lanes
            for later in range(at, len(dimensions) if len(lanes) < _MOST_DIMENSIONS_WITH_LANES else 0):
                for count in (n for n in counts[later] if n * prod(lanes.values()) <= most):
                    if len(lanes) < 2 or min(count, *lanes.values()) <= _MOST_OF_A_THIRD:
                        yield from expand(lanes | {dimensions[later]: count}, later + 1)

        def steps(each: Dimension, lanes: Mapping[Dimension, int]) -> float:
            count = lanes.get(each, 1)
            slack = (lanes.get(each.parent, 1) + count) / 2 - 1 if each.parent else 0
            return (mean_length(each) + slack) / count if each.parent else ceil(length(each) / count)

        for lanes in expand({}, 0):
            kept = max(prod(steps(each, lanes) for each in statement.kept), self.costs.spacing(statement, lanes))
            read = sum(
                prod(lanes.get(n, 1) for n in each.dimensions) * each.nodes[0].width for each in statement.operands
            )
            area = sum(self.costs.step_area(statement, lanes), Area(4 * read, read))
            yield tuple(lanes.items()), kept * prod(steps(each, lanes) for each in statement.summed), area

    def _promising(self, room: Area) -> list[list[_Sizes]]:
        """For each statement, the best first. They share the room in proportion to their work."""
        works = {s: prod(map(mean_length, s.dimensions)) * max(1, len(s.step)) for s in self.contraction.statements}
        ranked = []
        for statement, work in works.items():
            own, scored = room * (0.9 * work / sum(works.values()) + 0.1 / len(works)), []
            for lanes, cycles, area in self._shapes(statement):
                if (share := share_of(area, own)) <= 1:
                    bound = max(cycles, self.floor) + min(cycles, self.floor) / 8  # Some of the work cannot hide.
                    scored.append((bound * (1 + 2 * _AREA_WEIGHT * share), lanes))
            ranked.append(_varied([lanes for _, lanes in sorted(scored, key=lambda each: each[0])]))
        return ranked

    def _guesses(self, lanes: tuple[_Sizes, ...]) -> Iterator[_Point]:
        """With the first dimension cut, with the kept ones cut, and with all."""
        kept = [each for each in self.cuttable if each not in self.summed]
        for cut, multiple in (*((self.cuttable[:1], n) for n in (2, 16, 128)), (kept, 4), (self.cuttable, 4)):
            blocks = {}
            for each in (n for n in self.cuttable if n in cut or n.count.most != length(n)):
                is_long = each in self.summed and len(lanes) == 1
                wanted = _FIRST_SUMMED_BLOCK if is_long else _unit(each, lanes) * multiple
                blocks[each] = _nearest(_block_sizes(each, lanes), wanted, length(each))[0]
            inner = [at for at, each in enumerate(self.summed) if blocks.get(each) and len(lanes) == 1]
            blocks |= dict.fromkeys(self.summed[: max(inner, default=0)], 1)
            yield _Point(lanes, tuple((each, blocks[each]) for each in self.cuttable if blocks.get(each)))

    def _refined(self, best: _Point, ranked: list[list[_Sizes]], rank: Callable[[_Point], float]) -> _Point:
        for _ in range(_MOST_ROUNDS):
            start = best
            for each in self.cuttable:
                best = min([best, *self._resized(best, each)], key=rank)
            best = min([best, *(best._replace(transfer_lanes=each) for each in _TRANSFER_LANES)], key=rank)
            best = min([best, *(best._replace(blocks=each) for each in _swapped(best.blocks))], key=rank)
            for at, shapes in enumerate(ranked):
                others = ((*best.lanes[:at], each, *best.lanes[at + 1 :]) for each in shapes[:_SHAPES_TRIED])
                best = min([best, *(best._replace(lanes=each) for each in others)], key=rank)
            if best == start:
                break
        return best

    def _resized(self, point: _Point, dimension: Dimension) -> Iterator[_Point]:
        blocks, whole = dict(point.blocks), length(dimension)
        order, sizes = list(blocks) if dimension in blocks else self.cuttable, _block_sizes(dimension, point.lanes)
        for size in dict.fromkeys([*_nearest(sizes, blocks.get(dimension, whole), whole)[:7], sizes[-1]]):
            changed = blocks | {dimension: size}
            yield point._replace(blocks=tuple((each, changed[each]) for each in order if changed.get(each)))

    def _price(self, point: _Point) -> Option | None:
        contraction, costs, lanes = self.contraction, self.costs, [dict(each) for each in point.lanes]
        spacings = tuple(map(costs.spacing, contraction.statements, lanes))
        try:
            layout = Layout(contraction, dict(point.blocks), lanes, spacings, point.transfer_lanes)
        except Refusal:
            return None
        roots, names = contraction.roots, tuple(map(_named, point.lanes))
        choice = Tile(roots[0].hints.id, _named(point.blocks), names, spacings, len(roots), point.transfer_lanes)
        return Option((choice,), costs.cycles(layout), *costs.area(layout))


def _less(figures: tuple[float, ...]) -> float:
    """The room that is left for steps, once a whole tile has taken too much."""
    for_steps, taken, room = figures
    return for_steps if taken <= room else max(0.3 * for_steps, min(0.97 * for_steps, for_steps - (taken - room)))


def _lane_counts(dimension: Dimension) -> list[int]:
    """Those that waste the least of a last step, and round ones."""
    n = length(dimension)
    even = {ceil(n / ceil(n / count)) for count in range(2, _MOST_ALONG + 1)} if dimension.count.most else set()
    plain = {count for count in (2, 4, 8, 12, 16, 24, 32, 48, 64) if count < 2 * n}
    return sorted(count for count in even | plain if count > 1 and (count <= 20 or count % 4 == 0))


def _unit(dimension: Dimension, lanes: tuple[_Sizes, ...]) -> int:
    return max(dict(each).get(dimension, 1) for each in lanes)


def _block_sizes(dimension: Dimension, lanes: tuple[_Sizes, ...]) -> list[int]:
    """0 leaves it whole."""
    unit, n = _unit(dimension, lanes), length(dimension)
    sizes = {unit * each for each in _MULTIPLES} | {unit * ceil(n / unit / parts) for parts in (1, 2, 3, 4, 6, 8)}
    if dimension.count.most == n:
        return [*sorted(each for each in sizes if each < n), 0]
    return sorted(each for each in sizes if each <= max(n, unit))


def _nearest(sizes: list[int], wanted: int, whole: int) -> list[int]:
    return sorted(sizes, key=lambda size: abs(log((size or whole) / wanted)))


def _swapped(sizes: _Sizes) -> Iterator[_Sizes]:
    return ((*sizes[:at], sizes[at + 1], sizes[at], *sizes[at + 2 :]) for at in range(len(sizes) - 1))


def _named(sizes: _Sizes) -> dict[str, int]:
    return {each.name: size for each, size in sizes}


def _varied(ranked: list[_Sizes]) -> list[_Sizes]:
    """The rough bound knows nothing of buffers, so the best of each set of dimensions come early."""
    turns, keyed = Counter[object](), []
    for at, lanes in enumerate(ranked[:400]):
        dimensions = tuple(each for each, _ in lanes)
        keyed.append((at / 40 + turns[dimensions] * (1 if len(lanes) < 3 else 3), at, lanes))
        turns[dimensions] += 1
    return [lanes for *_, lanes in sorted(keyed, key=lambda each: each[:2])]
