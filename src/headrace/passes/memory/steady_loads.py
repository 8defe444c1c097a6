"""Keeps off-chip words at fixed addresses in registers while a loop runs.

A word that no store of the loop can meet is loaded once. So is a bound that stores through other pointers might change:
each iteration compares their addresses with its own, and loads it again in the `seldom` case that they match.
"""

from collections import defaultdict
from dataclasses import replace

from headrace.analysis.dependence import Dependences, probably_apart
from headrace.analysis.ranges import ranges_of
from headrace.ir.accesses import extent, is_off_chip, talks_to_outside
from headrace.ir.nodes import EFFECT_OPS, Loop, Node, Op, walk
from headrace.ir.region import Region, backward_slice, defined_in, inner_loops
from headrace.passes.rewrite import Rewriter, noted

_MOST_WORDS, _MOST_PAIRS = 32, 16
_WATCHED_BITS = 32
"""A match of this many low bits costs a load, whether or not the others agree."""


def hoist_steady_loads(region: Region) -> Region:
    """Each round takes a load out of one more loop."""
    while found := {loop: loads for loop, loads, stores in _steady_loads(region) if loads and not stores}:
        region = _Keeper(found, {}).rewrite(region)
    return region


def watch_bounds(region: Region) -> Region:
    bounds, rivals = {}, {}
    for loop, loads, stores in _steady_loads(region, may_meet=True):
        controls = [loop.repeat, *inner_loops(loop)]
        deciding = backward_slice(controls, defined_in(loop))
        places = [at for at, node in enumerate(loop.body) if not set(stores).isdisjoint(walk([node]))]
        kept = [n for n in loads if n in deciding and places and not places[0] < loop.body.index(n) < places[-1]]
        is_plain = all(extent(node) <= node.access.align for node in (*kept, *stores))
        is_unlikely = all(probably_apart(load.access, store.access) for load in kept for store in stores)
        if kept and is_plain and is_unlikely and len(kept) * len(stores) <= _MOST_PAIRS:
            bounds[loop], rivals[loop] = kept, stores
    return _Keeper(bounds, rivals).rewrite(region) if bounds else region


def _steady_loads(region: Region, may_meet: bool = False) -> list[tuple[Loop, list[Node], list[Node]]]:
    """For each loop, the loads that could start before it, and the stores that they may meet."""
    found = []
    for loop in (each for each in region.loops() if not each.hints.calls and any(map(is_off_chip, each.body))):
        inside, nodes = defined_in(loop), list(walk(loop.body))
        loads = [n for n in loop.body if n.op is Op.LOAD and is_off_chip(n) and inside.isdisjoint(n.inputs)]
        loads = [node for node in loads if not node.access.style]
        if not loads or len(loads) > _MOST_WORDS or any(map(_may_synchronise, nodes)):
            continue
        dependences = Dependences(ranges_of(region))
        stores = {n: [s for s in nodes if s.op is Op.STORE and not dependences.never_meet(n, s)] for n in loads}
        loads = [node for node in loads if bool(stores[node]) == may_meet]
        found.append((loop, loads, list(dict.fromkeys(store for node in loads for store in stores[node]))))
    return found


def _may_synchronise(node: Node) -> bool:
    return talks_to_outside(node) or (is_off_chip(node) and node.access.atomic)


class _Keeper(Rewriter):
    def __init__(self, loads: dict[Loop, list[Node]], stores: dict[Loop, list[Node]]) -> None:
        super().__init__()
        self.loads, self.stores = loads, stores
        self.words: dict[Node, Node] = {}
        self.matched: dict[Loop, Node] = {}
        """For each loop that watches: whether a store of this iteration has matched so far."""
        self.watchers: dict[Node, list[Loop]] = defaultdict(list)
        for loop, own in stores.items():
            for store in own:
                self.watchers[store].append(loop)

    def copy_loop(self, loop: Loop, guard: Node) -> Node:
        b, loads = self.b, self.loads.get(loop, [])
        first = [self._load_before(load, guard) for load in loads]
        around = [each for each in self.matched if not set(self.stores[each]).isdisjoint(walk(loop.body))]
        if loop not in self.stores and not around:
            self.words.update(zip(loads, first, strict=True))
            return super().copy_loop(loop, guard)
        what = "its bounds stay in registers, and are loaded again if a store touches them"
        b.location = loop.location
        self.open_loop(loop, guard, noted(loop.hints, what) if loop in self.stores else loop.hints)
        before, flags = dict(self.matched), {each: b.carried(b.false, "touched") for each in around}
        self.matched |= flags
        if loop in self.stores:
            self._copy_watching(loop, first)
        else:
            self.words.update(zip(loads, first, strict=True))
            self.copy_under(b.true, loop.body)
        for each, flag in flags.items():
            b.carry(flag, self.matched[each])
        made = self.close_loop(loop, self.value(loop.repeat))
        for each in around:
            self.matched[each] = b.any_of([before[each], b.all_of([guard, b.result(made, self.matched[each])])])
        return made

    def _copy_watching(self, loop: Loop, first: list[Node]) -> None:
        b, loads, stores = self.b, self.loads[loop], set(self.stores[loop])
        end = 1 + max(at for at, node in enumerate(loop.body) if not stores.isdisjoint(walk([node])))
        registers = [b.carried(word, load.name or "bound") for load, word in zip(loads, first, strict=True)]
        self.words.update(zip(loads, registers, strict=True))
        self.matched[loop] = b.false
        self.copy_under(b.true, loop.body[:end])
        matched = self.matched.pop(loop)
        for load, register in zip(loads, registers, strict=True):
            b.location, access = load.location, replace(load.access, seldom=True)
            again = b.all_of([matched, load.guard and self.value(load.guard)])
            fresh = b.effect(Op.LOAD, load.width, self.values(load.args), access, again)
            self.words[load] = b.select(again, fresh, register)
            b.carry(register, self.words[load])
        self.copy_under(b.true, loop.body[end:])

    def _load_before(self, load: Node, guard: Node) -> Node:
        """The program has often just read the word, to see whether to enter the loop."""
        b, args = self.b, self.values(load.args)
        for earlier in reversed(b.open_loops[-1].body if b.open_loops else b.body):
            if earlier.op is Op.LOAD and (earlier.args, earlier.width, earlier.access) == (
                args,
                load.width,
                load.access,
            ):
                if earlier.guard is None:
                    return earlier
            elif earlier.op in EFFECT_OPS - {Op.LOAD} or earlier.op is Op.LOOP:
                break
        b.location = load.location
        return b.effect(
            Op.LOAD, load.width, args, load.access, b.all_of([guard, load.guard and self.value(load.guard)])
        )

    def copy_effect(self, node: Node, guard: Node) -> Node | None:
        if node in self.words:
            return self.words[node]
        for loop in self.watchers.get(node, ()):
            matches = self.b.any_of(self._matches(node, load) for load in self.loads[loop])
            self.matched[loop] = self.b.any_of([self.matched[loop], self.b.all_of([guard, matches])])
        return super().copy_effect(node, guard)

    def _matches(self, store: Node, load: Node) -> Node:
        if store.access.space is not load.access.space:
            return self.b.false
        low = (max(extent(store), extent(load)) - 1).bit_length()
        bits = max(1, min(_WATCHED_BITS, load.access.port.address_bits) - low)
        first, second = (self.b.slice(self.value(each.args[0]), low, bits) for each in (store, load))
        return self.b.equals(first, second)
