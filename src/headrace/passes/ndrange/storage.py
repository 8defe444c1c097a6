"""Where the work-items of a group keep what outlives a phase, and what their loops may promise about memory."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from headrace.diagnostics import CompileError
from headrace.ir.design import Memory, Pointer
from headrace.ir.nodes import MEMORY_OPS, Ivdep, LoopHints, LoopRequests, Op, walk
from headrace.passes.ndrange.counters import Counters
from headrace.passes.ndrange.phases import Phase, Phases

_MOST_PRIVATE_BITS = 8 << 26


@dataclass(frozen=True)
class Placement:
    """A memory with room for each work-item of a group, for each group in flight, or both."""

    banks: tuple[Memory, ...]
    per_item: bool
    copy_bits: int
    """How many bits of an address number the copy. None do if the copies are banks."""


class Storage:
    def __init__(self, plan: Phases, local: set[Memory], atomics: bool) -> None:
        self.plan, self.local, self.atomics = plan, local, atomics
        self.port_atomics = any(node.op in MEMORY_OPS and node.access.atomic for node in walk(plan.work))
        self.slots = {
            node: Memory(f"{node.name or 'value'}_of_item{number}", node.width, 1, location=node.location)
            for number, node in enumerate(plan.slots)
        }
        self.placements: dict[Memory, Placement] = {}
        self.users: dict[Memory, dict[Phase, bool]] = defaultdict(dict)
        """The phases that use each memory, and whether they write it."""
        for phase in plan.phases:
            for node in phase.effects:
                if node.op in MEMORY_OPS and isinstance(memory := node.access.space, Memory) and not memory.persistent:
                    self.users[memory][phase] = self.users[memory].get(phase, False) or node.op is Op.STORE
            for node in [*phase.nodes, *phase.exports]:
                if node in self.slots:
                    self.users[self.slots[node]][phase] = True
        for node, phases in plan.slots.items():
            for phase in phases:
                self.users[self.slots[node]].setdefault(phase, False)

    def writers(self, memory: Memory) -> list[Phase]:
        return [phase for phase, writes in self.users[memory].items() if writes]

    def place(
        self, counters: Counters, copy_bits: Callable[[Memory], int], is_banked: Callable[[Memory], bool]
    ) -> None:
        outermost = set(self.plan.steps)
        for memory, users in self.users.items():
            per_item = memory not in self.local and (len(users) > 1 or not outermost.issuperset(users))
            depth, bits = 1 << (memory.depth - 1).bit_length(), copy_bits(memory)
            if per_item:
                depth *= 1 << counters.index_bits if bits else counters.most_items
            if depth * memory.word_bits > _MOST_PRIVATE_BITS:
                message = f"'{memory.name}' lives across a barrier, and {counters.most_items} copies are too large"
                raise CompileError(memory.location, message, "state a smaller 'max_work_group_size'")
            if is_banked(memory):
                banks = (replace(memory, name=f"{memory.name}_copy{each}", depth=depth) for each in range(1 << bits))
                self.placements[memory] = Placement(tuple(banks), per_item, 0)
            elif per_item or bits:
                self.placements[memory] = Placement(
                    (replace(memory, depth=depth << bits, copy_bits=bits),), per_item, bits
                )

    def promises(self, phases: Sequence[Phase], one_group: bool, repeated: Collection[Phase] = ()) -> LoopHints:
        """For a loop over the work-items of one group or of many, in which each comes once but to `repeated` phases."""
        if any(node.op in MEMORY_OPS and node.access.atomic for phase in phases for node in phase.effects):
            return LoopHints()
        written = {memory for memory, users in self.users.items() if any(map(users.get, phases))}
        placed = self.placements.keys() - self.local
        unshared = placed | (set() if self.atomics else self.local) if one_group else set()
        reused: set[Memory | Pointer] = {*(written - unshared)}
        if self.atomics:
            stored = (node.access.space for phase in phases for node in phase.effects if node.op is Op.STORE)
            reused |= {each for each in stored if isinstance(each, Memory) and each.persistent}
        if len(phases) == 1 and not reused and not repeated:
            outside = self.local | set(self.slots.values())  # Naming them shows that they outlive the loop.
            return LoopHints(_promised(m for m in self.users if m in written & outside), work_items=True)
        users: dict[Memory | Pointer, set[Phase]] = defaultdict(set)
        for phase in phases:
            for node in (each for each in phase.effects if each.op in MEMORY_OPS):
                for each in [node.access.space] if isinstance(node.access.space, Memory) else node.access.pointers:
                    users[each].add(phase)
                    if node.op is Op.STORE and phase in repeated:
                        reused.add(each)
        return LoopHints(_promised(space for space, each in users.items() if len(each) == 1 and space not in reused))

    def promises_across_groups(self) -> LoopHints:
        """For the loop over the groups, which share nothing off chip but through atomics."""
        nodes = [] if self.port_atomics else [node for node in walk(self.plan.work) if node.op in MEMORY_OPS]
        pointers = dict.fromkeys(pointer for node in nodes for pointer in node.access.pointers)
        return LoopHints(_promised(pointers))


def _promised(spaces: Iterable[Memory | Pointer]) -> LoopRequests:
    promises = (
        Ivdep(array=each.name, of_work_items=True)
        if isinstance(each, Memory)
        else Ivdep(pointer=each.name, of_work_items=True)
        for each in spaces
    )
    return LoopRequests(ivdep=tuple(promises))
