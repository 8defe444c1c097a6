"""Runs all the phases at once, in one loop, so that a work-item starts in every cycle despite the barriers.

A turn is a work-group, or one iteration of its loop if its barriers are in one. Phase k works on the turn k before the
newest, and a memory that passes from one phase to another has a copy for each turn in flight. This is software
pipelining, with turns for iterations and modulo variable expansion (Lam, 1988) for the memories.
"""

from dataclasses import dataclass, replace
from itertools import combinations

from headrace.analysis.dependence import promised_apart
from headrace.ir.design import Memory
from headrace.ir.nodes import EFFECT_OPS, MEMORY_OPS, Ivdep, Node, Op, walk
from headrace.passes.ndrange.counters import Group
from headrace.passes.ndrange.item import Item, Shared
from headrace.passes.ndrange.phases import GroupLoop
from headrace.passes.ndrange.variation import id_of, varying

_MOST_COPIED_BITS = 8 << 20


@dataclass(frozen=True)
class _Turn:
    group: Group
    real: Node
    """False while the pipeline fills and drains."""
    first: Node
    final: Node
    running: Node
    """Whether the loop has an iteration in this turn. A group that skips the loop still has one turn."""
    number: Node
    group_number: Node
    carried: dict[Node, Node]


class Overlap:
    def __init__(self, shared: Shared) -> None:
        self.shared, self.counters, self.b = shared, shared.counters, shared.counters.b
        self.storage, self.plan, self.phases = shared.storage, shared.storage.plan, shared.storage.plan.phases
        self.step = next((step for step in self.plan.steps if isinstance(step, GroupLoop)), None)
        self.looped = [phase for phase in self.phases if self.step and phase in self.step.steps]

    def is_possible(self) -> bool:
        """A memory that two phases write would need two write ports, and channels must see the groups in order."""
        storage = self.storage
        nodes = [node for phase in self.phases for node in walk(phase.nodes)]
        if len(self.phases) < 2 or storage.atomics:
            return False
        if any(node.op is Op.LOOP or node.op in EFFECT_OPS - MEMORY_OPS for node in nodes):
            return False
        size = sum(m.depth * m.word_bits << self._copy_bits(m) for m in storage.users if m in storage.local)
        if size > _MOST_COPIED_BITS or any(len(storage.writers(memory)) > 1 for memory in storage.users):
            return False
        return not self.step or (len(self.plan.group_loops) == 1 and self._iterations_can_overlap(self.step))

    def build(self, note: str) -> None:
        b, counters, phases = self.b, self.counters, self.phases
        self.storage.place(counters, self._copy_bits)
        hints = self.storage.promises(phases, one_group=False, repeated=self.looped)
        if counters.group_items.op is Op.CONST:  # a work-item's slot is next used a whole turn later
            slots = self.storage.slots.values()
            hints = replace(hints, ivdep=(*hints.ivdep, *(Ivdep(counters.most_items, each.name) for each in slots)))
        overlap = (
            f"{len(phases)} {'iterations of the loop' if self.step else 'work-groups'} overlap across the barriers"
        )
        b.open_loop(replace(hints, history=(note, overlap)))
        local_ids, last = counters.local_ids()
        index, _ = counters.count(counters.group_items, counters.index_bits, b.true, "item")
        turns = [self._newest(last)]
        for _ in phases[1:]:
            turns.append(self._delayed(turns[-1], last))
        for place, turn in enumerate(turns):
            self._run(place, turn, local_ids, index)
        b.close_loop(b.any_of([b.invert(last), *(turn.real for turn in turns[:-1])]))

    def _iterations_can_overlap(self, step: GroupLoop) -> bool:
        """Unlike groups, iterations may depend on each other."""
        loop, work = step.loop, self.plan.work
        if not loop.hints.pipeline or loop in varying(work, lambda n: n.op in MEMORY_OPS or id_of(n) is not None):
            return False
        changing = varying(work, lambda node: node.op in MEMORY_OPS or node in self.plan.loop_of)
        accesses = [(phase, node) for phase in self.looped for node in phase.effects]
        for (one, first), (other, second) in combinations(accesses, 2):
            lasting = first.attr.space is second.attr.space and first.attr.space not in self.storage.users
            stores = Op.STORE in (first.op, second.op)
            if one is not other and lasting and stores and not promised_apart(first.attr, second.attr):
                return False
        # A fresh copy will do only if each iteration writes the same words, and all reads come after that.
        for phase, node in accesses:
            if isinstance(memory := node.attr.space, Memory) and self._is_copied_for_turns(memory):
                early = self.phases.index(phase) <= self.phases.index(self.storage.writers(memory)[0])
                if early if node.op is Op.LOAD else node.args[0] in changing or node.guard in changing:
                    return False
        slots = self.storage.slots
        return not any(self._is_copied_for_turns(slots[node]) for node in loop.carried if node in slots)

    def _is_copied_for_turns(self, memory: Memory) -> bool:
        """The others with copies have one for each group."""
        users = self.storage.users.get(memory, {})
        return len(users) > 1 and any(map(users.get, self.looped))

    def _copy_bits(self, memory: Memory) -> int:
        places = [self.phases.index(phase) for phase in self.storage.users[memory]]
        return (max(places) - min(places)).bit_length()

    def _newest(self, last: Node) -> _Turn:
        b, first, running, final = self.b, self.b.true, self.b.true, self.b.true
        carried: dict[Node, Node] = {}
        if self.step:
            loop, first = self.step.loop, b.carried(b.true, "first")
            registers = {n: b.carried(b.const(0, n.width), n.name) for n in loop.carried if n not in self.plan.varying}
            # The loop's control depends on no id, so it can be worked out before the group that waits for it.
            ids = {which for node in self.plan.recomputed if (which := id_of(node)) is not None}
            control = Item(self.shared, dict.fromkeys(ids, b.const(0, 32)))
            control.new |= {
                node: b.select(first, control.fetch(node.args[0]), each) for node, each in registers.items()
            }
            running = control.fetch(loop.guard) if loop.guard else b.true
            final = b.invert(b.all_of([running, control.fetch(loop.repeat)]))
            b.carry(first, b.select(last, final, first))
        group, exhausted = self.counters.group(leaving := b.all_of([last, final]))
        if self.step:
            head = Item(self.shared, group.item_ids(b, []))
            carried = {node: b.select(first, head.fetch(node.args[0]), each) for node, each in registers.items()}
            head.new |= carried
            for node, each in registers.items():
                b.carry(each, b.select(last, head.fetch(node.args[1]), each))
        real = b.carried(b.true, "real")
        b.carry(real, b.all_of([real, b.invert(exhausted)]))
        size = b.const(1 << len(self.phases).bit_length(), 32)
        number, group_number = (self.counters.count(size, 0, step, "copy")[0] for step in (last, leaving))
        return _Turn(group, real, first, final, running, number, group_number, carried)

    def _delayed(self, turn: _Turn, last: Node) -> _Turn:
        def delayed(value: Node) -> Node:
            return self.counters.delayed(value, last)

        ids, origin = (tuple(map(delayed, part)) for part in (turn.group.ids, turn.group.origin))
        first, final, running = (
            each if each is self.b.true else delayed(each) for each in (turn.first, turn.final, turn.running)
        )
        carried = {node: delayed(value) for node, value in turn.carried.items()}
        group = Group(ids, origin, delayed(turn.group.present))
        return _Turn(
            group, delayed(turn.real), first, final, running, delayed(turn.number), delayed(turn.group_number), carried
        )

    def _run(self, place: int, turn: _Turn, local_ids: list[Node], index: Node) -> None:
        phase, shared, active = self.phases[place], self.shared, turn.running
        if self.step:
            shared = replace(shared, values=shared.values | turn.carried, first={self.step.loop: turn.first})
            if phase not in self.looped:
                before = self.plan.steps.index(phase) < self.plan.steps.index(self.step)
                active = turn.first if before else turn.final

        def copy(memory: Memory) -> Node:
            return turn.number if self._is_copied_for_turns(memory) else turn.group_number

        item = Item(
            shared,
            turn.group.item_ids(self.b, local_ids),
            self.b.all_of([turn.real, turn.group.present, active]),
            index,
            copy,
        )
        for result in self.step.results if self.step else ():
            if result not in self.plan.varying:
                item.new[result] = item.fetch(result.args[0])
        item.run(phase)
