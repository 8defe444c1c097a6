"""Which off-chip arrays get a cache and how large, and whether a call tests its pointers to get more of them."""

from collections import Counter
from collections.abc import Iterator
from itertools import product

from headrace.analysis.cache_groups import CacheGroup, cache_groups
from headrace.analysis.dependence import RECENT, Dependences, probably_apart
from headrace.analysis.induction import exact_trips
from headrace.analysis.ranges import ranges_of
from headrace.analysis.recurrences import recurrences
from headrace.analysis.seldom import is_mark, seldom_accesses
from headrace.analysis.traffic import Walk, walks
from headrace.ir.accesses import extent, is_off_chip, line_bytes
from headrace.ir.nodes import Loop, Node, Op, power_of_two, walk
from headrace.ir.region import Region, backward_slice, defined_in, inner_loops, sources_of
from headrace.passes.memory.caches import cache_for
from headrace.passes.memory.merge_stores import exclusive_stores
from headrace.passes.memory.versions import testable_footprints
from headrace.plan.caches import Geometry
from headrace.plan.choices import MOST_CACHE_LINES, Fallback
from headrace.resources.caches import cache_area
from headrace.resources.lsus import load_latency
from headrace.targets.area import Resources

_USUAL_BYTES, _USUAL_LINES = 8 << 10, 512
"""Where the size of the data is not known, the greater of the two. Block RAMs are about that deep."""
_MOST_BYTES, _FEWEST_LINES = 32 << 10, 16
_LINES_OF_LANES, _SPARE_LINES = 256, 32
_MANY_TRIPS = 1000
_MOST_LOADS, _WIDEST_ACCESS = 16, 16
_LONG_WAIT = 24
_BUSY_PORT = 1.05
"""Words for each iteration, above which reuse is worth a cache."""
_FAR = 512
"""Iterations from a store to a load, beyond which a guard seldom stalls."""


def chosen_fallback(region: Region) -> Fallback | None:
    """A fallback that no sensible call reaches may be small and slow."""
    if not (found := testable_footprints(region)):
        return None
    traffic = _Traffic(region, set(walk(found.work)))
    loops = {each.loops[-1] for each in traffic.walks.values() if each.loops}
    gains = any((loop.asked.unroll or 1) > 1 for loop in loops) or traffic.wanted()
    if not gains and not any(map(traffic.has_slow_sum, loops)):
        return None
    is_nest = any(map(inner_loops, Region(found.work).loops()))
    return Fallback.SEQUENCES if found.is_tight and is_nest and not traffic.invites_overlap() else Fallback.PIPELINES


def cache_lines(region: Region, resources: Resources, block_rams: float) -> dict[str, int]:
    """The largest are halved until all fit so many blocks. With no loop, calls are better off overlapping."""
    if not any(map(is_off_chip, walk(region.body))) or all(loop.hints.calls for loop in region.loops()):
        return {}
    traffic = _Traffic(region)
    groups, lines = {group.name: group for group in traffic.groups}, traffic.wanted()

    def blocks(name: str) -> float:
        group = groups[name]
        geometry = Geometry(cache_for(group, lines[name]), group.port)
        return cache_area(geometry, group.accesses, traffic.lookups(group), resources).block_rams

    while sum(map(blocks, lines)) > block_rams:
        largest = max(lines, key=blocks)
        lines[largest] //= 2
        if lines[largest] < _FEWEST_LINES:
            del lines[largest]
    return lines


class _Traffic:
    def __init__(self, region: Region, tested: set[Node] | None = None) -> None:
        """With `tested`, it is as it would be once those had their pointers tested."""
        self.dependences = Dependences(ranges_of(region))
        found = walks(region.body, self.dependences)
        self.walks = {
            each.node: each for each in found if (each.node in tested if tested else not each.node.access.untested)
        }
        self.groups = cache_groups(region, self.dependences.ranges, tested)
        self._recurring: dict[Loop, set[Node]] = {}

    def wanted(self) -> dict[str, int]:
        asked = {group.name: lines for group in self.groups if (lines := self._asked_lines(group))}
        fitting = [group for group in self.groups if group.name not in asked and self._suits(group)]
        chosen = asked | {group.name: self._lines(group) for group in fitting if self._is_needed(group)}
        for loop in dict.fromkeys(each.loops[-1] for each in self.walks.values() if each.loops):
            if not inner_loops(loop):
                self._relieve_port(loop, fitting, chosen)
        return chosen

    def lookups(self, group: CacheGroup) -> Counter[str]:
        most = Counter[str]()
        for loops in {self.walks[node].loops for node in group.accesses}:
            own = [node for node in group.accesses if self.walks[node].loops == loops]
            most |= Counter([*(node.op.value for node in own), *["prefetch"] * len({node.args[0] for node in own})])
        return most

    def invites_overlap(self) -> bool:
        """Whether a caller might work in place, or pass blocks of one matrix, whose rows lie between each other."""
        every = [each for each in self.walks.values() if each.loops]
        stores = [each.node for each in every if each.node.op is Op.STORE]
        pairs = ((a, b.node) for a, b in product(stores, every) if probably_apart(a.access, b.node.access))
        offsets = (self.dependences.offset(*pair) for pair in pairs)
        in_place = any(not each.constant and sorted(each.terms.values()) == [-1, 1] for each in offsets)
        return in_place or any(each.words_alone > each.words(-1) for each in every)

    def has_slow_sum(self, loop: Loop) -> bool:
        """Whether the iterations of the loop around it are likely to take turns in it."""
        own = [each for each in self.walks.values() if each.loops[-1:] == (loop,) and len(each.loops) > 1]
        is_updated = any(each.node.op is Op.STORE and each.strides[-1] == 0 for each in own)
        return bool(own) and (is_updated or any(node.op is Op.CALL for node in self._recurring_in(loop)))

    def _recurring_in(self, loop: Loop) -> set[Node]:
        if loop not in self._recurring:
            self._recurring[loop] = {node for each in recurrences(loop) for node in each}
        return self._recurring[loop]

    def _asked_lines(self, group: CacheGroup) -> int:
        """A size that a flag gives is for the loads that could gain, and none gains by running along once."""
        own = [self.walks[node] for node in group.accesses if node.access.cache_bytes or node.access.style == "cached"]
        may_gain = any(each.loops and (each.is_scattered or self._repeats(each)) for each in own)
        if not any(each.node.access.style for each in own) and not (may_gain and self._suits(group)):
            return 0
        size = max(each.node.access.cache_bytes or _USUAL_BYTES for each in own)
        return min(MOST_CACHE_LINES, power_of_two(max(2, size // line_bytes(own[0].node))))

    def _suits(self, group: CacheGroup) -> bool:
        """A cache takes one store in a cycle, and a unit a whole line of neighbours."""
        scatters = any(self._scatters_often(node) for node in group.accesses)
        if len(group.pointers) != 1 and not scatters and load_latency(group.port) < _LONG_WAIT:
            return False  # Guards seldom stall these, and the port is about as near as a cache.
        for loop in {self.walks[node].loops[-1] for node in group.accesses if self.walks[node].loops}:
            own = [self.walks[node] for node in group.accesses if node in loop.body and not inner_loops(loop)]
            spared = {store for each in exclusive_stores(loop) for store in each[1:]} if len(own) > 1 else set()
            stores = [each for each in own if each.node.op is Op.STORE and each.node not in spared]
            cycles = max(1, sum(each.words(-1) for each in self._apart(stores)), self._wait_in_units(loop, own) / 2)
            if len(own) - len(stores) > _MOST_LOADS or len(stores) > cycles:
                return False
        return all(extent(node) <= min(_WIDEST_ACCESS, 2 * node.access.align) for node in group.accesses)

    def _wait_in_units(self, loop: Loop, accesses: list[Walk]) -> float:
        """The II where a load needs a recent store, and may also meet another, which forwarding would not cover."""
        loads, stores = ([each.node for each in accesses if each.node.op is op] for op in (Op.LOAD, Op.STORE))
        found = [each for pair in product(stores, loads) if (each := self.dependences.carried(loop, *pair))]
        distance = min((each.distance for each in found if each.certain), default=None)
        return load_latency(loads[0].access.port) / distance if distance and not all(n.certain for n in found) else 0

    def _scatters_often(self, access: Node) -> bool:
        own = self.walks[access]
        if access.op is not Op.STORE or not own.is_scattered or is_mark(access, own.loops[-1]):
            return False
        seldom = None if inner_loops(own.loops[-1]) else seldom_accesses(own.loops[-1])
        return not seldom or access not in seldom.accesses

    def _is_needed(self, group: CacheGroup) -> bool:
        own = [self.walks[node] for node in group.accesses if self.walks[node].loops]
        loads, stores = ([each for each in own if each.node.op is op] for op in (Op.LOAD, Op.STORE))
        if any(each.node.access.atomic for each in own):
            return True
        is_awaited = (self._is_chased(each, group) or (stores and self._is_bound(each)) for each in loads)
        if load_latency(group.port) >= _LONG_WAIT and any(is_awaited):
            return True
        return any(self._is_read_again(store, load) for store, load in product(stores, loads))

    def _is_chased(self, load: Walk, group: CacheGroup) -> bool:
        """Whether its own value leads to its next address, other than by stepping on as in a merge."""
        carried = (each for each in self.dependences.forms.of(load.node.args[0]).terms if each.op is Op.CARRIED)
        steps_on = any(each in sources_of(each.args[1], load.sources, past_effects=False) for each in carried)
        return load.node in load.sources and (self._fits(group) or not steps_on)

    @staticmethod
    def _is_bound(load: Walk) -> bool:
        """Of a loop inside its own. A helper can fetch that ahead only if no store may change it."""
        loop = load.loops[-1]
        return load.node in backward_slice([each.repeat for each in inner_loops(loop)], defined_in(loop))

    def _is_read_again(self, store: Walk, load: Walk) -> bool:
        if store.loops[0] is not load.loops[0] or probably_apart(store.node.access, load.node.access):
            return False
        if store.node.args[0] is load.node.args[0]:
            return load.is_scattered or self._repeats(load)
        if len(store.loops) == len(load.loops) == 1:
            found = self.dependences.carried(store.loops[0], store.node, load.node)
            return bool(found and (RECENT < found.distance < _FAR if found.certain else not found.promised))
        # Loops that run in turn need no guard, and a near port fills their pipelines sooner than a cache does.
        are_nested = all(a is b for a, b in zip(store.loops, load.loops, strict=False))
        return are_nested or load_latency(load.node.access.port) >= _LONG_WAIT

    def _repeats(self, access: Walk) -> bool:
        """Whether some loop, or some dimension of the work-items, comes back to its addresses."""
        return any(self._comes_back(access, level) for level in range(len(access.loops)))

    def _comes_back(self, access: Walk, level: int) -> bool:
        loop = access.loops[level]
        if not loop.hints.work_items:
            return access.strides[level] == 0 and not set(loop.carried) & access.sources
        others = (each.sources for each in self.walks.values() if loop in each.loops)
        return bool(set(loop.carried).intersection(frozenset().union(*others)) - access.sources)

    def _relieve_port(self, loop: Loop, groups: list[CacheGroup], chosen: dict[str, int]) -> None:
        own = [each for each in self.walks.values() if each.loops[-1:] == (loop,)]
        around = [each for each in self.walks.values() if each.loops == own[0].loops[:-1]]
        for port in dict.fromkeys(each.node.access.port for each in own):
            apart = self._apart([each for each in own if each.node.access.port is port])
            cached = {node for group in self.groups if group.name in chosen for node in group.accesses}
            direct = [each for each in apart if each.node not in cached]
            words = sum(map(self._words, direct)) + len(around) / (exact_trips(loop) or _MANY_TRIPS)
            offers = [(*self._offer(group, apart), group.name) for group in groups]
            for saved, lines, name in sorted(offers, key=lambda offer: (-round(offer[0], 1), offer[1])):
                if name in chosen and saved > 0:
                    chosen[name] = max(chosen[name], lines)
                elif words > _BUSY_PORT * (loop.asked.ii or 1) and saved >= 0.1:
                    chosen[name], words = lines, words - saved

    def _apart(self, accesses: list[Walk]) -> list[Walk]:
        """Less those that would merge with a neighbour."""
        kept: list[Walk] = []
        for each in accesses:
            reach = max(abs(each.strides[-1] or 0), line_bytes(each.node) // 4)
            near = (offset for other, offset in self._offsets(each, kept) if other.node.op is each.node.op)
            if not any(abs(offset) + extent(each.node) <= min(reach, line_bytes(each.node)) for offset in near):
                kept.append(each)
        return kept

    def _offsets(self, access: Walk, others: list[Walk]) -> Iterator[tuple[Walk, int]]:
        found = ((other, self.dependences.offset(other.node, access.node)) for other in others)
        return ((other, offset.constant) for other, offset in found if not offset.terms)

    def _words(self, access: Walk) -> float:
        """Of the port, in each iteration."""
        return access.words_in_lanes if self.has_slow_sum(access.loops[-1]) else access.words_alone

    def _offer(self, group: CacheGroup, accesses: list[Walk]) -> tuple[float, int]:
        """The words that a cache would save a loop in each iteration, and its size."""
        own = [each for each in accesses if each.node in group.accesses and each.node.op is Op.LOAD]
        line = line_bytes(group.accesses[0])
        steps_far = any(each.words(-1) == 1 and each.strides[-1] != line for each in own)
        if not own or (steps_far and load_latency(group.port) >= _LONG_WAIT and not self._fits(group)):
            return 0.0, 0  # Prefetches that are far ahead would take each other's slots.
        runs_once = all(0 < abs(each.strides[-1] or 0) <= line and not self._repeats(each) for each in own)
        if runs_once and len({each.node.access.pointers for each in own}) == len(own) > 1:
            return 0.0, 0  # Streams of different arrays have no lines in common.
        words, usual = sum(map(self._words, own)), self._lines(group)
        if all(self._repeats(each) or each.is_scattered for each in own):
            spans = [self._reused_bytes(each) for each in own]
            if None in spans or self._fits(group):
                return words, usual
            reused = sum(filter(None, spans))
            return (words, power_of_two(reused // line + _SPARE_LINES)) if reused <= _MOST_BYTES // 2 else (0.0, 0)
        once = max(min(each.words(level, len(own)) for level in range(len(each.loops))) for each in own)
        rows = [offset for _, offset in self._offsets(own[0], own)]
        if len(rows) < len(own) or not all(each.strides[-1] and each.words(-1, len(own)) == once for each in own):
            return words - once, self._lines_of_window(own) or usual
        window = (max(rows) - min(rows)) // line + (_LINES_OF_LANES if len(own) == 1 else _SPARE_LINES)
        return (words - once, power_of_two(window)) if window * line <= _MOST_BYTES else (0.0, 0)

    def _reused_bytes(self, access: Walk) -> int | None:
        """How far it ranges before it first comes back, if the loops that it does that in have constant counts."""
        span = extent(access.node)
        for level in reversed(range(len(access.loops))):
            trips, stride = exact_trips(access.loops[level]), access.strides[level]
            if self._comes_back(access, level):
                return span
            if not trips or stride is None:
                break
            span += abs(stride) * (trips - 1)
        return None

    @staticmethod
    def _lines_of_window(accesses: list[Walk]) -> int | None:
        """For one load whose loops all have constant counts, as that of a filter that slides over an image."""
        first, (outer, *inner) = accesses[0], zip(accesses[0].strides, map(exact_trips, accesses[0].loops), strict=True)
        if len(accesses) > 1 or outer[0] is None or not all(trips and stride is not None for stride, trips in inner):
            return None
        span = sum(abs(stride or 0) * ((trips or 1) - 1) for stride, trips in inner)
        return power_of_two(min(span, _MOST_BYTES // 2) // line_bytes(first.node) + _SPARE_LINES)

    @staticmethod
    def _fits(group: CacheGroup) -> bool:
        return group.span is not None and group.span <= _MOST_BYTES // 2

    def _lines(self, group: CacheGroup) -> int:
        """A matrix whose rows have a known length is taken to be square."""
        line = line_bytes(group.accesses[0])
        if self._fits(group):
            return (1 << group.reach_bits) // line
        rows = (n * n // extent(node) for node in group.accesses for n in filter(None, self.walks[node].strides))
        square = max((each for each in rows if each <= _MOST_BYTES), default=0)
        return max(power_of_two(max(square, _USUAL_BYTES) // line), _USUAL_LINES)
