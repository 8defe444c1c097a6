"""Within one body, a word is loaded at most once and stored at most once, unless an alias comes between."""

from collections import Counter
from dataclasses import dataclass, field
from operator import eq

from headrace.analysis.dependence import Dependences
from headrace.analysis.ranges import ranges_of
from headrace.analysis.traces import traced_addresses
from headrace.ir.accesses import extent, is_off_chip, memory_accesses, talks_to_outside
from headrace.ir.design import Memory, Port
from headrace.ir.nodes import MEMORY_OPS, Loop, Node, Op, walk
from headrace.ir.region import Region, inner_loops
from headrace.passes.rewrite import Rewriter

_MOST_WORDS = 32
"""Of one memory, that are followed at a time."""


@dataclass
class _Word:
    accesses: list[Node] = field(default_factory=list)
    """Since anything else may have changed it."""
    unseen: Node | None = None
    """Its last store, while no access by another address may have met that."""


def merge_same_word(region: Region) -> Region:
    """Every access to a RAM must be one word wide."""
    repeated = {loop: words for loop in region.loops() if (words := _repeated_words(loop.body))}
    if not repeated:
        return region
    merger = _Merger(region)
    for loop, words in repeated.items():
        merger.follow(loop, words)
    return merger.rewrite(region) if merger.sources or merger.overwrites else region


def _repeated_words(body: list[Node]) -> set[tuple[Memory | Port, Node]]:
    words = Counter((node.access.space, node.args[0]) for node in body if node.op in MEMORY_OPS)
    return {word for word, count in words.items() if count > 1}


def _is_plain(node: Node) -> bool:
    access = node.access
    if is_off_chip(node):
        return not (
            access.volatile or access.atomic or access.style or access.seldom or len(node.args) > 2 - bool(node.width)
        )
    return not (access.volatile or access.memory.delay)


class _Merger(Rewriter):
    def __init__(self, region: Region) -> None:
        super().__init__()
        self.region, self.dependences = region, Dependences(ranges_of(region))
        self.stores: dict[Memory, list[Node]] = {}
        self.traced: dict[Memory | Port, dict[Node, list[int]]] = {}
        self.sources: dict[Node, list[Node]] = {}
        """The accesses that may have a load's word already, oldest first."""
        self.overwrites: dict[Node, Node] = {}
        """The earlier store that each takes over."""
        self.postponed: dict[Node, tuple[Node, Node] | None] = {}
        """The guard and the value of each store that is taken over."""

    def follow(self, loop: Loop, repeated: set[tuple[Memory | Port, Node]]) -> None:
        known: dict[Memory | Port, dict[Node, _Word]] = {}
        own = memory_accesses(node for node in loop.body if node.op in MEMORY_OPS)
        self.stores = {m: [node for node in nodes if node.op is Op.STORE] for m, nodes in own.items()}
        crowded = (m for m in own if len(self.stores[m]) > 2 and not inner_loops(loop) and m in dict(repeated))
        self.traced = {memory: traced_addresses(self.region, loop, own[memory]) for memory in crowded}
        for node in loop.body:
            if isinstance(node, Loop) or (talks_to_outside(node) and (node.op not in MEMORY_OPS or is_off_chip(node))):
                self._forget(known, node)
            elif node.op in MEMORY_OPS:
                space, address = node.access.space, node.args[0]
                words = known.setdefault(space, {})
                self._disturb(words, node)
                if not _is_plain(node):
                    words.clear()
                elif address in words or ((space, address) in repeated and len(words) < _MOST_WORDS):
                    self._join(words.setdefault(address, _Word()), node)

    def _forget(self, known: dict[Memory | Port, dict[Node, _Word]], passed: Node) -> None:
        """What a loop, or another party, may change or read."""
        nodes = list(walk([passed]))
        touched, is_seen = memory_accesses([passed]), any(map(talks_to_outside, nodes))
        for space, words in list(known.items()):
            if space in touched or (is_seen and (isinstance(space, Port) or space.exposed)):
                del known[space]
            elif isinstance(space, Port):
                never_meet, others = self.dependences.never_meet, list(filter(is_off_chip, nodes))
                known[space] = {
                    address: word
                    for address, word in words.items()
                    if all(never_meet(word.accesses[0], each) for each in others)
                }

    def _disturb(self, words: dict[Node, _Word], node: Node) -> None:
        for address, word in list(words.items()):
            if address is node.args[0]:
                first = word.accesses[0]
                if is_off_chip(node) and (extent(node), node.access.untested) != (extent(first), first.access.untested):
                    del words[address]
            elif node.op is Op.STORE and any(self._may_overlap(each, node) for each in word.accesses):
                del words[address]
            elif word.unseen and any(self._may_overlap(each, node) for each in word.accesses):
                word.unseen = None

    def _may_overlap(self, a: Node, b: Node) -> bool:
        traced = self.traced.get(a.access.space)
        may_be_equal = not traced or any(map(eq, traced[a.args[0]], traced[b.args[0]]))
        return may_be_equal and self.dependences.may_overlap(a, b)

    def _may_share_port(self, first: Node, second: Node) -> bool:
        """Whether two stores exclude each other and all those to some other word. Joined guards would hide that."""
        if is_off_chip(first):
            return False
        exclusive, stores = self.dependences.conditions.exclusive, self.stores[first.access.memory]
        if not exclusive(first.guard, second.guard):
            return False
        rivals = (n for n in stores if not (exclusive(n.guard, first.guard) and exclusive(n.guard, second.guard)))
        return {node.args[0] for node in rivals} != {node.args[0] for node in stores}

    def _join(self, word: _Word, node: Node) -> None:
        conditions = self.dependences.conditions
        if node.op is Op.STORE:
            if word.unseen and not self._may_share_port(word.unseen, node):
                self.overwrites[node], self.postponed[word.unseen] = word.unseen, None
            word.unseen = node
        elif useful := [
            each
            for each in word.accesses
            if conditions.implies(node.guard, each.guard)
            or (each.op is Op.STORE and not conditions.exclusive(node.guard, each.guard))
        ]:
            self.sources[node] = useful
        word.accesses.append(node)

    def copy(self, node: Node) -> Node | None:
        if node in self.sources:
            return self._load(node, self.sources[node])
        if node not in self.overwrites and node not in self.postponed:
            return super().copy(node)
        b, guard, value = self.b, self.guard_of(node), self.value(node.args[1])
        if earlier := node in self.overwrites and self.postponed[self.overwrites[node]]:
            guard, value = b.any_of([earlier[0], guard]), b.select(guard, value, earlier[1])
        if node in self.postponed:
            self.postponed[node] = guard, value
        elif guard is not b.false:
            b.effect(Op.STORE, 0, (self.value(node.args[0]), value), node.access, guard)
        return None

    def _load(self, load: Node, sources: list[Node]) -> Node:
        b, implies = self.b, self.dependences.conditions.implies
        certain = [at for at, each in enumerate(sources) if implies(load.guard, each.guard)]
        if certain:
            first, *stores = sources[certain[-1] :]
            value = self.value(first.args[1] if first.op is Op.STORE else first)
        else:
            stores = sources
            guard = b.all_of([self.guard_of(load), *(b.invert(self.guard_of(each)) for each in stores)])
            value = b.effect(Op.LOAD, load.width, self.values(load.args), load.access, guard)
        for store in stores:
            value = b.select(self.guard_of(store), self.value(store.args[1]), value)
        return value
