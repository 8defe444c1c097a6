"""Lets outer iterations take turns where each updates one word of a RAM that the others may read, as a triangular
solver's rows do.

A lane *claims* its word, keeps it in a register, and stores it when it ends. Lanes end in order. A step that would load
the claim of an older lane has no effect, and is taken again in the lane's next turn. So nothing need be proved.
"""

from headrace.ir.accesses import extent, has_unit, is_delayed, is_ram_load, talks_to_outside, telling_bits
from headrace.ir.nodes import EFFECT_OPS, PURE_OPS, Loop, Node, Op, walk
from headrace.ir.region import Region, around_inner_loop, backward_slice, defined_in, inner_loops
from headrace.passes.loops.interleave import LaneRewriter

_MOST_LOADS = 6


def claimed_word(nest: Region) -> Node | None:
    """A store to the one word that each iteration of the nest writes, if its lanes could work that way."""
    loop = nest.loops()[0]
    effects = [node for node in walk(loop.body) if node.op in EFFECT_OPS]
    stores = [node for node in effects if node.op is Op.STORE]
    if nest.outputs or len(inner_loops(loop)) != 1 or len({(n.access.space, n.args[0]) for n in stores}) != 1:
        return None
    store = stores[0]
    if has_unit(store) or is_delayed(store) or any(talks_to_outside(n) or n.access.atomic for n in effects):
        return None
    known_early = backward_slice([loop.repeat, *loop.carried, store.args[0]], defined_in(loop))
    is_counted = all(node.op in PURE_OPS or node in loop.carried for node in known_early)
    rivals = [node for node in effects if _may_meet(node, store)]
    are_words = all(extent(node) == extent(store) and len(node.args) == 1 + (not node.width) for node in rivals)
    return store if is_counted and are_words and len(rivals) - len(stores) <= _MOST_LOADS else None


def _may_meet(access: Node, store: Node) -> bool:
    return access.access.space is store.access.space and access.access.cache == store.access.cache


def take_claims(nest: Region, store: Node, lanes: int, patience: int) -> Region:
    """The last word to be stored stays claimed for `patience` turns, so that no load of it stalls all lanes."""
    return _Claimer(store, lanes, patience).rewrite(nest)


class _Claimer(LaneRewriter):
    def __init__(self, store: Node, lanes: int, patience: int) -> None:
        super().__init__(lanes)
        self.store, self.patience = store, patience
        self.claim = self.word = self.is_dirty = self.was_dirty = self.is_new = self.new_word = self.b.false
        """The lane's word, and whether it is unstored, now and as the step began; and what this step alone did."""
        self.waits = self.must_flush = self.b.false
        self.others: list[tuple[Node, Node]] = []
        """Whether each other claim counts, and its address."""
        self.rings: list[tuple[Node, Node]] = []
        """For each of a lane's registers: the head of its ring, and its value as the step begins."""

    def copy_loop(self, loop: Loop, guard: Node) -> Node:
        b, (child,), (before, after) = self.b, inner_loops(loop), around_inner_loop(loop)
        self.open_lanes(loop, guard, f"{self.lanes} outer iterations take turns, and wait for the words of older ones")
        busy = self.ring(1, "busy", b.false)
        is_free, more, drained = b.invert(busy[-1]), b.carried(b.true, "more"), b.carried(b.true, "drained")
        starting = b.all_of([is_free, more])
        alive = b.any_of([busy[-1], more])
        self.set_after(drained, alive, self.lanes, "quiet")
        b.carry(more, b.select(starting, self.take_counters(loop, starting), more))
        for each in loop.carried:
            self.new[each] = self.per_lane(is_free, self.new[each], each.name)
        is_oldest = self.make_claim(loop, busy, starting)
        landing, landing_at = b.carried(b.false, "landing"), b.unset(self.claim.width, "landing_at")
        self.others += [(landing, landing_at)] * bool(self.patience)

        first = self.state(b.true, is_free, "first")
        word, self.was_dirty = (
            self.state(None, is_free, "word", self.store.args[1].width),
            self.state(b.false, is_free, "dirty"),
        )
        self.word, self.new_word, self.is_dirty = word, word, self.was_dirty
        following = [b.false, word, word]
        for node in before:
            self.copy_under(b.all_of([alive, first]), [node])
            if node.op is Op.LOAD:
                self.new[node] = b.select(first, self.new[node], self.state(None, is_free, node.name, node.width))
                following.append(self.new[node])
        b.location = child.location
        for each in child.carried:
            self.new[each] = b.select(first, self.value(each.args[0]), self.state(None, is_free, each.name, each.width))
        running = b.all_of([alive, self.value(child.guard) if child.guard else None])
        self.copy_under(running, child.body)
        ending = b.all_of([alive, b.invert(b.all_of([running, self.value(child.repeat)]))])
        self.waits = b.any_of([self.waits, b.all_of([ending, b.invert(is_oldest)])])
        following[1:3] = self.word, self.is_dirty  # What comes after the inner loop never goes round again.
        following += [self.value(each.args[1]) for each in child.carried]
        self.new[child] = b.true
        self.copy_under(ending, after)

        b.location = self.store.location
        ends, flushes = b.all_of([ending, b.invert(self.waits)]), b.all_of([self.must_flush, is_oldest])
        kept = [b.select(self.waits, old, new) for (_, old), new in zip(self.rings, following, strict=True)]
        stores = b.any_of([flushes, b.all_of([ends, self.is_dirty])])
        address = self.value(self.store.args[0])
        b.effect(Op.STORE, 0, (address, b.select(self.waits, word, self.word)), self.store.access, stores)
        kept[2] = b.all_of([kept[2], b.invert(flushes)])
        for (head, _), value in zip(self.rings, kept, strict=True):
            b.carry(head, value)
        b.carry(busy[0], b.all_of([alive, b.invert(ends)]))
        self.keep_claimed(landing, landing_at, ends)
        return b.close_loop(b.any_of([more, b.invert(drained)]))

    def take_counters(self, loop: Loop, starting: Node) -> Node:
        onward = backward_slice([loop.repeat, *loop.carried], defined_in(loop))
        return self.move_on(loop, starting, self.guard, [node for node in loop.body if node in onward])

    def make_claim(self, loop: Loop, busy: list[Node], starting: Node) -> Node:
        """Returns whether this lane is the oldest."""
        b, needed = self.b, backward_slice([self.store.args[0]], set(loop.body))
        self.copy_all(node for node in loop.body if node in needed)
        self.claim = b.slice(self.value(self.store.args[0]), 0, telling_bits(self.store))
        issued = b.carried(b.const(0, (self.lanes - 1).bit_length() + 1), "ticket")
        b.carry(issued, b.select(starting, b.add(issued, 1), issued))
        tickets, claims = self.ring(issued.width, "ticket"), self.ring(self.claim.width, "claim")
        ticket = b.select(busy[-1], tickets[-1], issued)
        b.carry(tickets[0], ticket)
        b.carry(claims[0], self.claim)
        for is_busy, other, claim in list(zip(busy, tickets, claims, strict=True))[:-1]:
            self.others.append((b.all_of([is_busy, b.sign(b.binary(Op.SUB, other, ticket))]), claim))
        return b.invert(b.any_of(is_older for is_older, _ in self.others))

    def keep_claimed(self, landing: Node, address: Node, ends: Node) -> None:
        b = self.b
        left = b.carried(b.const(0, self.patience.bit_length() + 1), "landing_for")
        b.carry(left, b.select(ends, b.const(self.patience, left.width), b.add(left, -1)))
        b.carry(landing, b.any_of([ends, b.all_of([landing, b.invert(b.equals(left, 1))])]))
        b.carry(address, b.select(ends, self.claim, address))

    def state(self, initial: Node | None, is_free: Node, name: str, width: int = 1) -> Node:
        places = self.ring(width, name)
        self.rings.append((places[0], self.b.select(is_free, initial, places[-1]) if initial else places[-1]))
        return self.rings[-1][1]

    def copy_effect(self, node: Node, guard: Node) -> Node | None:
        b = self.b
        if node.op is Op.STORE:
            value = self.value(node.args[1])
            self.word, self.is_dirty = b.select(guard, value, self.word), b.any_of([self.is_dirty, guard])
            self.new_word = value if self.is_new is b.false else b.select(guard, value, self.new_word)
            self.is_new = b.any_of([self.is_new, guard])
            return None
        if not _may_meet(node, self.store):
            return super().copy_effect(node, guard if is_ram_load(node) else b.all_of([guard, b.invert(self.waits)]))
        whole, is_own = self.value(node.args[0]), node.args[0] is self.store.args[0]
        address = b.slice(whole, 0, self.claim.width)
        is_taken = b.any_of(b.all_of([counts, b.equals(address, claim)]) for counts, claim in self.others)
        is_stale = b.false if is_own else b.all_of([guard, self.was_dirty, b.equals(address, self.claim)])
        self.must_flush = b.any_of([self.must_flush, is_stale])
        self.waits = b.any_of([self.waits, is_stale, b.all_of([guard, is_taken])])
        loaded = b.effect(Op.LOAD, node.width, (whole,), node.access, b.all_of([guard, b.invert(self.waits)]))
        if is_own:
            return b.select(self.is_dirty, self.word, loaded)
        return b.select(b.all_of([self.is_new, b.equals(address, self.claim)]), self.new_word, loaded)
