"""Lets a value that passes through several loops stay in one register.

A loop's carried value takes over the register that already holds its first value, if nothing reads the old contents
once the loop has run. This is the coalescing of copies (Chaitin, 1982), with liveness under conditions.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeAlias

from headrace.analysis.need import needed_when, outside_values
from headrace.ir.accesses import is_ram_load
from headrace.ir.conditions import Literal, literals
from headrace.ir.nodes import Loop, Node, Op, walk
from headrace.plan.model import Branch, LoopPlan, Registers, Sequence, State, Update
from headrace.resources.clocking import Clocking

_Known: TypeAlias = frozenset[Literal]
_MOST_CASES = 6
_MOST_BRANCHES = 3
"""So many selects of earlier states may move into the last."""
_WRITERS = 4
"""A write leaves time for a choice among this many, or else it is hurried. A register has at most one such."""


def share_registers(top: Sequence, clocking: Clocking) -> Sequence:
    return _Allocation(top, clocking).plan


class _Step(NamedTuple):
    position: int
    loop: Loop
    carried: Node


@dataclass(eq=False)
class _Chain:
    """One register. `contents[k]` are values that it is known to hold after k of the loops that write it."""

    owner: Node
    contents: list[set[Node]]
    is_hurried: bool = False
    steps: list[_Step] = field(default_factory=list)

    def holds(self, value: Node, known: _Known, steps: int | None = None, cases: int = _MOST_CASES) -> bool:
        steps = len(self.steps) if steps is None else steps
        while value not in self.contents[steps] and value.op is Op.SELECT:
            if (truth := _truth(value.args[0], known)) is None:
                break
            value = value.args[2 - truth]
        if value in self.contents[steps]:
            return True
        if not steps or not cases:
            return False
        _, loop, carried = self.steps[steps - 1]
        runs = _truth(loop.guard, known)
        if runs is False:
            return self.holds(value, known, steps - 1, cases - 1)
        if condition := loop.guard if runs is None else value.args[0] if value.op is Op.SELECT else None:
            return all(self.holds(value, _given(known, condition, each), steps, cases - 1) for each in (True, False))
        return value.op is Op.RESULT and value.loop is loop and value.args[0] is carried.args[1]


class _Allocation:
    """For one sequence, after those inside it. Positions count its elements."""

    plan: Sequence

    def __init__(self, plan: Sequence, clocking: Clocking) -> None:
        self.clocking = clocking
        self.inner = {each.loop: _Allocation(each, clocking) for each in plan.elements if isinstance(each, Sequence)}
        elements = tuple(self.inner[each.loop].plan if isinstance(each, Sequence) else each for each in plan.elements)
        self.plan = plan = replace(plan, elements=elements)
        self.carried = plan.loop.carried if plan.loop else []
        self.position = {each.cycle: at for at, each in enumerate(elements) if isinstance(each, State)}
        self.selects: dict[int, list[Node]] = defaultdict(list)
        for node in plan.nodes:
            if node.op is Op.SELECT:
                self.selects[plan.schedule.start[node]].append(node)
        self.takers: dict[tuple[Node, Node], list[Node]] = defaultdict(list)
        """For each inner loop and each of its values, the carried values that take it next."""
        loops = [node for node in plan.nodes if isinstance(node, Loop)]
        for loop in loops:
            for node in loop.carried:
                self.takers[loop, node.args[1]].append(node)
        self.own = {*self.carried, *plan.nodes, *(node for loop in loops for node in loop.carried)}
        self.wanted = [plan.loop.repeat, *(node.args[1] for node in self.carried)] if plan.loop else []
        choosers = [node.guard for node in plan.nodes if node.guard and is_ram_load(node)]
        used_by = {loop: outside_values(loop) for loop in loops}
        self.need = needed_when(list(plan.nodes), [*self.wanted, *plan.exports, *choosers], used_by)

        refused: set[Node] = set()
        self._form_chains(refused)
        while clashes := set(self._clashes()):
            refused |= clashes
            self._form_chains(refused)
        self.plan = replace(plan, registers=self._registers())

    def _form_chains(self, refused: set[Node]) -> None:
        self.chain_of = {node: _Chain(node, [{node}], self._is_late(node.args[1], self.plan)) for node in self.carried}
        """For each carried value, and each select that a register holds."""
        self.age = dict.fromkeys(self.carried, 0)
        """After how many of its chain's steps each of those is there."""
        for position, element in enumerate(self.plan.elements):
            if isinstance(element, State):
                for node in self.selects[element.cycle]:
                    if chain := next((each for each in self._near(node) if each.holds(node, frozenset())), None):
                        chain.contents[-1].add(node)
                        self.chain_of[node], self.age[node] = chain, len(chain.steps)
                continue
            assert element.loop
            loop, sequence = element.loop, self.inner.get(element.loop)
            exported, runs = sequence.plan.registers.exported if sequence else (), frozenset(literals(loop.guard))
            for node in (each for each in loop.carried if not each.is_unset and each not in exported):
                is_hurried = sequence.chain_of[node].is_hurried if sequence else self._is_late(node.args[1], element)
                chains = (
                    each
                    for each in self._near(node.args[0])
                    if node not in refused and not (is_hurried and each.is_hurried)
                    if not (each.steps and each.steps[-1].loop is loop) and each.holds(node.args[0], runs)
                )
                chain = next(chains, None) or _Chain(node, [{node.args[0]}])
                chain.steps.append(_Step(position, loop, node))
                chain.contents.append(set())
                chain.is_hurried |= is_hurried
                self.chain_of[node], self.age[node] = chain, len(chain.steps)

    def _is_late(self, value: Node, plan: LoopPlan) -> bool:
        delays, done = self.clocking.delays, plan.schedule
        is_stored = isinstance(plan, Sequence) and done.ready.get(value) != done.length - 1
        time = done.arrival.get(value, 0.0) + delays.lut + self.clocking.choosing(_WRITERS)
        return not is_stored and time > self.clocking.budget

    def _near(self, value: Node) -> Iterator[_Chain]:
        """The registers that a value might be in."""
        level = [value]
        for _ in range(_MOST_BRANCHES):
            for node in level:
                keys = self.takers[node.loop, node.args[0]] if node.op is Op.RESULT else [node]
                yield from (self.chain_of[key] for key in keys if key in self.chain_of)
            level = [arm for node in level if node.op is Op.SELECT for arm in node.args[1:]]

    def _is_borrower(self, carried: Node) -> bool:
        return carried in self.chain_of and self.chain_of[carried].owner is not carried

    def _sources(self, values: Iterable[Node]) -> set[Node]:
        """The stored values that these are wired from. A carried value of an inner loop stands for its register."""
        found: set[Node] = set()
        pending = list(values)
        while pending:
            if (node := pending.pop()) in found:
                continue
            found.add(node)
            if node in self.plan.floating:
                pending += node.args
            elif node.op is Op.RESULT and node in self.plan.schedule.start:
                inner = self.inner.get(node.loop)
                for source in inner._sources(node.args) if inner else node.args:
                    found.update(self.takers[node.loop, source])
                    if inner and source not in inner.own:
                        pending.append(source)
        return found

    def _reads(self) -> Iterator[tuple[Iterable[Node], float, _Known]]:
        """Which values are read at each position, and what is known whenever they matter."""
        plan, always = self.plan, frozenset[Literal]()
        for position, element in enumerate(plan.elements):
            if isinstance(element, State):
                yield (node for term in element.needs for node, _ in term), position, always
                continue
            assert element.loop
            loop, runs = element.loop, frozenset(literals(element.loop.guard))
            yield filter(None, [loop.guard]), position - 0.5, always
            yield (each.args[0] for each in loop.carried if not self._is_borrower(each)), position - 0.5, always
            inside = [*loop.args, *(each.args[1] for each in loop.carried)]
            inside += [arg for node in walk(loop.body) for arg in node.inputs]
            yield self.own.intersection(inside).difference(loop.carried), position, runs
        for node in plan.nodes:
            if node in plan.floating or node.op in (Op.LOOP, Op.RESULT) or node in self.chain_of:
                continue
            position, known = self.position[plan.schedule.ready[node]], self.need.get(node, always)
            yield filter(None, [node.guard]), position, always
            if node.op is Op.SELECT:
                yield node.args[:1], position, known
                yield from (([node.args[2 - arm]], position, _given(known, node.args[0], arm)) for arm in (True, False))
            else:
                yield node.args, position, known
        yield [*self.wanted, *plan.exports], len(plan.elements), always

    def _clashes(self) -> Iterator[Node]:
        """The carried values that would overwrite what is still to be read."""
        if not any(node.op is Op.CARRIED and self._is_borrower(node) for node in self.chain_of):
            return
        for values, position, known in self._reads():
            for source in self._sources(values):
                if step := self._overwriter(source, position, known):
                    yield step.carried

    def _overwriter(self, source: Node, position: float, known: _Known) -> _Step | None:
        later = self.chain_of[source].steps[self.age[source] :] if source in self.chain_of else []
        return next((n for n in later if n.position <= position and _truth(n.loop.guard, known) is not False), None)

    def _registers(self) -> Registers:
        owners = {node: chain.owner for node, chain in self.chain_of.items() if chain.owner is not node}
        exported = {
            owner
            for value in self.plan.exports
            for owner in (self.chain_of[node].owner for node in self._sources([value]) if node in self.chain_of)
            if owner.args[1] is not value
        }
        uses = Counter(arg for node in self.plan.nodes for arg in node.args)
        return Registers(
            {node: owner for node, owner in owners.items() if node.op is Op.CARRIED},
            {node: owner for node, owner in owners.items() if node.op is Op.SELECT},
            {node: self._update(self.chain_of[node], node.args[1], frozenset(), uses) for node in self.carried},
            frozenset(exported.intersection(self.carried)),
        )

    def _update(self, chain: _Chain, value: Node, known: _Known, uses: Counter[Node], depth: int = 0) -> Update:
        """A select that may keep the register's contents becomes its enable."""
        if chain.holds(value, known):
            return None
        is_own = value.op is Op.SELECT and value in self.plan.schedule.start and value not in self.chain_of
        if not is_own or depth == _MOST_BRANCHES:
            return value
        condition, cases = value.args[0], [_given(known, value.args[0], arm) for arm in (True, False)]
        arms = [self._update(chain, value.args[1 + at], case, uses, depth + 1) for at, case in enumerate(cases)]
        if all(isinstance(arm, Node) for arm in arms) or (None not in arms and uses[value] > bool(depth)):
            return value
        read = [([condition], known), *(([a], c) for a, c in zip(arms, cases, strict=True) if isinstance(a, Node))]
        end = len(self.plan.elements)
        is_lost = any(self._overwriter(each, end, case) for values, case in read for each in self._sources(values))
        return value if is_lost else Branch(condition, *arms)


def _given(known: _Known, condition: Node, holds: bool) -> _Known:
    return known.union(literals(condition, holds))


def _truth(condition: Node | None, known: _Known) -> bool | None:
    if condition is None:
        return True
    for value in (True, False):
        needed = literals(condition, value)
        if known.issuperset(needed):
            return value
        if any((node, not holds) in known for node, holds in needed):
            return not value
    return None
