"""Reads neighbouring nests as statements of one form, whatever the order in which the source has its loops:

    for each point of the kept dimensions:
        state = initial
        for each point of the summed dimensions, in order: state = following(state, operands)
        store what follows from the state

Kept points are independent, so they may run in any order and side by side. That holds if each element that is stored
has one address for all its accesses, and no operand is stored to.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, product

from headrace.analysis.spaces.dimensions import Dimension, Nests
from headrace.analysis.spaces.forms import Form
from headrace.analysis.spaces.meetings import carries
from headrace.analysis.spaces.overlaps import Apart, Tests, may_conflict, may_spread, stretches
from headrace.analysis.spaces.space import Refusal, Space, array_of
from headrace.analysis.spaces.statements import Operand, State, Statement
from headrace.ir.accesses import extent, is_off_chip, space_name
from headrace.ir.conditions import Literal, literals
from headrace.ir.nodes import PURE_OPS, Loop, Node, Op, walk
from headrace.ir.region import results_of

_WIDEST_WINDOW = 11


class Contraction(Nests):
    """Raises Refusal unless all that the nests do has that form."""

    def __init__(self, space: Space, roots: Sequence[Loop]) -> None:
        super().__init__(space, roots)
        self.tests = Tests()
        self.statements: list[Statement] = []
        self.operands: list[Operand] = []
        self.same: dict[Node, Node] = {}
        """For a load or a carried value, what stands for it."""
        self.conditions: dict[Node, list[Literal]] = {}
        """For each access that is left, what must hold beyond the bounds of its loops."""
        self._owner: dict[Node, tuple[Statement, State]] = {}
        self._loops: dict[State, Sequence[Loop]] = {}
        self._written: dict[Node, Node] = {}
        """For the first load of an element that is stored to, the last store."""
        self._assume()
        for loop in self.dimension:
            self._carried_states(loop)
        for store, value in [self._follow(accesses) for accesses in self._views()]:
            self._place(store, value)
        self._find_operands()

    def is_inside(self, node: Node) -> bool:
        return node in self._origin or node in self._owner or self.root_of(node) is not None

    def reached(self, values: Iterable[Node], stops: Iterable[Node] = ()) -> list[Node]:
        """What some values are made from inside the nests, in an order in which it can be worked out."""
        found, seen, pending, ends = list[Node](), set[Node](), [(each, False) for each in values], set(stops)
        while pending:
            node, is_ready = pending.pop()
            if is_ready:
                found.append(node)
            elif node not in seen and self.is_inside(node):
                seen.add(node)
                pending += [(node, True), *((each, False) for each in (() if node in ends else self._inputs(node)))]
        return found

    def dimensions_of(self, values: Iterable[Node]) -> list[Dimension]:
        found: set[Dimension] = set()
        for node in self.reached(values):
            if node in self._owner:
                statement, state = self._owner[node]
                found.update(statement.kept if node is state.final else statement.dimensions)
            elif self.space.is_counter(node):
                found.add(self.dimension[self.space.forms.steps[node][0]])
        return [each for each in self.dimensions if each in found]

    def guard_forms(self, load: Node) -> Iterator[Form]:
        """The sums of counters through which the conditions of a load depend on them."""
        pending = [node for node, _ in self.conditions[load] if not self.is_domain(node, load)]
        for node in pending:
            if root := self.root_of(node):
                if node.width > 1 and self.space.is_affine(self.space.forms[node], root):
                    yield self.space.forms[node].renamed(self._names)
                else:
                    pending += [each for each in node.args if each not in pending]

    def is_domain(self, test: Node, access: Node) -> bool:
        """Whether a test only says that a triangular loop around an access has iterations."""
        literal = test, test.op is not Op.EQ
        moving = (each for each in self._around(access) if self.space.address(access).slope(each))
        for loop in (each for each in moving if self.dimension[each].parent):
            if literals(loop.guard) == [literal]:
                return self.space.is_entry_test(literal, loop)
        return False

    def _inputs(self, node: Node) -> Sequence[Node]:
        if node in self.same:
            return [self.same[node]]
        if node.op is Op.LOAD:
            return [node.args[0], *(each for each, _ in self.conditions[node] if not self.is_domain(each, node))]
        if node.op in PURE_OPS or node in self._owner or self.space.is_counter(node):
            return self.space.operands(node)
        raise Refusal(f"its iterations pass on '{node.name or 'a value'}' in a way that is no running total")

    def _assume(self) -> None:
        """A loop that the nests do not decide about is taken to run. If it does not, the original does the work."""
        guards = (each for loop in self.dimension for each in literals(loop.guard) if not self.is_inside(each[0]))
        assumed = list(dict.fromkeys(guards))
        self.entered = [each for each in assumed if all(each in literals(root.guard) for root in self.roots)]
        """What must hold for any of the nests to run."""
        self.tests.holding += [each for each in assumed if each not in self.entered]
        for node in walk(self.roots):
            for holds in (True, False) if node.op is Op.SELECT else ():
                if set(literals(node.args[0], holds)) <= set(assumed):
                    self.same[node] = node.args[1 if holds else 2]
        for node in self._sites:
            found = self.space.conditions(node, self.root_of(node) or self.roots[0])
            self.conditions[node] = [each for each in found if each not in assumed]
        self._assumed = set(assumed)

    def _resolved(self, node: Node) -> Node:
        while node in self.same and node.op is Op.SELECT:
            node = self.same[node]
        return node

    def _new_state(self, loops: Sequence[Loop], around: Sequence[Loop], when: list[Literal], following: Node) -> State:
        kept = [each for each in self.dimensions if each in {self.dimension[loop] for loop in around}]
        summed = [self.dimension[loop] for loop in loops]
        alike = (s for s in self.statements if (s.kept, s.summed, s.conditions) == (kept, summed, when))
        statement = next((s for s in alike if self._loops[s.states[0]] == loops), None)
        if not statement:
            self.statements.append(statement := Statement(kept, summed, when))
        if any(each.parent and each.parent not in kept for each in statement.dimensions):
            raise Refusal("the length of one of its loops changes in the course of a sum")
        marks = (Node(Op.PARAM, following.width, location=following.location, name=following.name) for _ in range(2))
        statement.states.append(state := State(following, None, *marks))
        self._owner |= dict.fromkeys((state.present, state.final), (statement, state))
        self._loops[state] = loops
        return state

    def _carried_states(self, loop: Loop) -> None:
        """A value that an outer loop only hands to its inner one, and takes back, is one state with that one's."""
        space = self.space
        for first in (each for each in loop.carried if not space.is_counter(each) and each not in self._origin):
            chain, loops, when = [first], [loop], list[Literal]()
            while inner := self._handed_on(chain[-1]):
                chain.append(inner)
                loops.append(space.around[inner][-1])
                when += [each for each in literals(loops[-1].guard) if each not in self._assumed]
            self._origin |= {each: each for each in chain}
            state = self._new_state(loops, self._around(first)[:-1], when, chain[-1].args[1])
            state.initial, self.same[chain[-1]] = first.args[0], state.present
            for result in results_of(loop, space.body_around(loop)):
                if result.args[0] is first.args[1]:
                    self.same[result] = state.final

    def _handed_on(self, carried: Node) -> Node | None:
        following, guard = self._resolved(carried.args[1]), set[Literal]()
        if following.op is Op.SELECT and carried in following.args[1:]:
            holds = following.args[2] is carried
            following, guard = following.args[1 if holds else 2], set(literals(following.args[0], holds))
        if (
            following.op is not Op.RESULT
            or guard - self._assumed != set(literals(following.loop.guard)) - self._assumed
        ):
            return None
        inner = (each for each in following.loop.carried if each.args[0] is carried and not self.space.is_counter(each))
        return next((each for each in inner if each.args[1] is following.args[0]), None)

    def _views(self) -> list[list[Node]]:
        """The accesses with one address, for each that is stored to. No others may meet those."""
        views: dict[object, list[Node]] = {}
        for node in self._sites:
            views.setdefault((array_of(node), self.address(node), extent(node)), []).append(node)
        writers = [next((node for node in nodes if node.op is Op.STORE), nodes[0]) for nodes in views.values()]
        for first, second in (pair for pair in combinations(writers, 2) if may_conflict(*pair)):
            if array_of(first) == array_of(second) and (len(first.access.pointers) == 1 or not is_off_chip(first)):
                raise Refusal(f"it stores to '{space_name(first)}', and uses other elements of it too")
            if not self._are_work_items(first) or not self._are_work_items(second):
                sides = [stretches(self.space, [each], self.root_of(each) or self.roots[0]) for each in (first, second)]
                assert sides[0] and sides[1]
                self.tests.apart.append(Apart(sides[0][first], sides[1][second]))
        return [nodes for nodes in views.values() if any(node.op is Op.STORE for node in nodes)]

    def _are_work_items(self, node: Node) -> bool:
        """They may not touch what others store, but one of them may load what it stored through another pointer."""
        stores = [each for each in self._sites if each.op is Op.STORE]
        is_last = len(stores) == 1 and stores[0] is self._sites[-1]
        return is_last and all(loop.hints.work_items for loop in self._around(stores[0])) and is_off_chip(node)

    def _follow(self, accesses: list[Node]) -> tuple[Node, Node]:
        """Gives each load of an element the value that was last stored. Returns the last store, and the last value."""
        name, value, first = space_name(accesses[0]), None, None
        stores = [node for node in accesses if node.op is Op.STORE]
        extra = {node: [n for n in self._around(node) if not self.slope(node, self.dimension[n])] for node in accesses}
        own = {n: [each for each in self.conditions[n] if not self._repeats_in(each[0], extra[n])] for n in accesses}
        is_simple = len(stores) == 1 and stores[0] is accesses[-1] and not extra[stores[0]]
        if not is_simple and any(set(own[n]) != set(own[stores[0]]) for n in accesses):
            raise Refusal(f"it updates '{name}' only under a condition")
        updated: dict[Node, State] = {}
        for node in accesses:
            rivals = [n for n in accesses if n is not node and extra[node] and extra[node][0] in extra[n]]
            is_updated = any(n.op is Op.STORE for n in (node, *rivals)) and bool(extra[node])
            if is_updated and own[node] != self.conditions[node]:
                raise Refusal(f"it updates '{name}' only under a condition")
            if node.op is Op.LOAD and value is None:
                value = first = self._first_load(node, own[node])
            if node.op is Op.STORE:
                value = (
                    (updated.get(node) or self._state_stored(node, extra[node], rivals)).final
                    if is_updated
                    else node.args[1]
                )
            elif is_updated:
                store = rivals[0]
                if len(rivals) > 1 or accesses.index(store) < accesses.index(node) or extra[store] != extra[node]:
                    raise Refusal(f"it updates '{name}' at several places of one loop")
                around = [each for each in self._around(store) if each not in extra[store]]
                state = updated[store] = self._new_state(extra[store], around, [], store.args[1])
                state.initial, self.same[node] = value, state.present
            elif value:
                self.same[node] = value
        assert value
        if first:
            self._written[first] = stores[-1]
            if is_simple:  # It is loaded if any of the loads would be.
                loads = [set(self.conditions[node]) for node in accesses[:-1]]
                if not any(all(each <= other for other in loads) for each in loads) or any(extra.values()):
                    raise Refusal(f"it loads '{name}' under several conditions")
                self.conditions[first] = self.conditions[min(accesses[:-1], key=lambda n: len(self.conditions[n]))]
        self._check_spread(stores[-1], extra[stores[-1]])
        return stores[-1], value

    def _repeats_in(self, test: Node, loops: list[Loop]) -> bool:
        """Whether a condition may differ between the steps of a sum."""
        if not loops or not self.is_inside(test):
            return False
        is_known = self.space.is_foreseeable([test], self.root_of(test) or loops[0])
        return not is_known or not {self.dimension[each] for each in loops}.isdisjoint(self.dimensions_of([test]))

    def _first_load(self, load: Node, conditions: list[Literal]) -> Node:
        copy = Node(Op.LOAD, load.width, load.args, load.attr, None, load.location, load.name)
        self._origin[copy], self.conditions[copy] = load, conditions
        return copy

    def _state_stored(self, store: Node, extra: list[Loop], rivals: list[Node]) -> State:
        """A running total that is stored in each step, and never loaded."""
        for state, loops in self._loops.items():
            is_its_own = state.following is store.args[1] and list(loops) == extra and not rivals
            if is_its_own and not self._owner[state.final][0].conditions:
                return state
        raise Refusal(f"several of its iterations store to one element of '{space_name(store)}'")

    def _check_spread(self, store: Node, extra: list[Loop]) -> None:
        loops, root = [each for each in self._around(store) if each not in extra], self.root_of(store)
        if all(each.hints.work_items for each in loops) and is_off_chip(store):
            return
        if any(carries(self.space, each, store, store) for each in loops):
            if not root or not may_spread(self.space, store, loops):
                raise Refusal(f"several of its iterations store to one element of '{space_name(store)}'")
            self.tests.spread.append((store, root, tuple(loops)))

    def _finals(self, values: Iterable[Node]) -> list[Statement]:
        return list(dict.fromkeys(self._owner[node][0] for node in self.reached(values) if node in self._owner))

    def _place(self, store: Node, value: Node) -> None:
        """With the statement whose result it stores. Any other value is the one step of a statement of its own."""
        kept = [each for each in self.dimensions if self.slope(store, each)]
        owners = self._finals([value, *(node for node, _ in self.conditions[store])])
        if len(owners) != 1 or owners[0].kept != kept:
            state = self._new_state([], [each.loop for each in kept], [], value)
            owners, value = [self._owner[state.final][0]], state.final
        owners[0].stores.append((store, value))
        self._check_edge(owners[0], [value, *(node for node, _ in self.conditions[store])], owners[0])

    def _check_edge(self, statement: Statement, values: list[Node], finals: Statement | None) -> None:
        """What comes before the first step, or after the last, may load but knows nothing of other statements."""
        for node in self.reached(values):
            if node in self._owner and (self._owner[node][0] is not finals or node is self._owner[node][1].present):
                raise Refusal("one of its sums starts or ends with the result of another")
        if not set(self.dimensions_of(values)) <= set(statement.kept):
            raise Refusal("one of its sums starts or ends with a value from within a loop")

    def _find_operands(self) -> None:
        """Leaves the statements that matter, each after those whose results it needs."""
        order: list[Statement] = []

        def visit(statement: Statement, path: tuple[Statement, ...]) -> None:
            if statement in path:
                raise Refusal("its sums depend on each other")
            if statement not in order:
                self._split_step(statement)
                for operand in statement.operands:
                    if operand.producer:
                        visit(operand.producer, (*path, statement))
                order.append(statement)

        for statement in (each for each in self.statements if each.stores):
            visit(statement, ())
        self.statements = order
        if not order:
            raise Refusal("it stores nothing")
        for statement in order:
            initials = [state.initial for state in statement.states if state.initial]
            self._check_edge(statement, initials, None)
            values = [*initials, *(state.following for state in statement.states), *self.finishing(statement)]
            for node in self.reached([*values, *(each for each, _ in statement.conditions)]):
                if node in self._written and not self._leads_to_its_store(node, statement):
                    raise Refusal(f"it needs the old elements of '{space_name(node)}' after it has stored new ones")

    def _leads_to_its_store(self, load: Node, statement: Statement) -> bool:
        """Nothing but that flow of data keeps the store of an element behind its load."""
        for store, value in (each for each in statement.stores if each[0] is self._written[load]):
            sources = self.reached([value, *(test for test, _ in self.conditions[store])])
            states = (each for each in statement.states if each.final in sources)
            earlier = (n for each in states for n in (each.following, each.initial) if n)
            return load in sources or load in self.reached(earlier)
        return False

    def finishing(self, statement: Statement) -> list[Node]:
        """The values that are wanted after a statement's last step."""
        stored = (
            n for store, value in statement.stores for n in (value, *(test for test, _ in self.conditions[store]))
        )
        return [*stored, *(each.nodes[0] for each in self.operands if each.producer is statement)]

    def _split_step(self, statement: Statement) -> None:
        values = [*(state.following for state in statement.states), *(node for node, _ in statement.conditions)]
        pending, seen, leaves = list(values), set(values), list[Node]()
        for node in pending:
            if operand := self._as_operand(node, statement):
                leaves.append(node)
                statement.operands += [operand] * (operand not in statement.operands)
            elif self.is_inside(node):
                pending += [each for each in self._inputs(node) if each not in seen]
                seen.update(self._inputs(node))
        statement.step = [node for node in self.reached(values, leaves) if node not in leaves]
        if not set(self.dimensions_of(values)) <= set(statement.dimensions):
            raise Refusal("one of its sums needs a value from within another loop")

    def _as_operand(self, node: Node, user: Statement) -> Operand | None:
        if not self.is_inside(node) or node in self.same:
            return None
        if node.op is Op.LOAD:
            return self._loaded(node)
        marks = [each for each in self.reached([node]) if each in self._owner]
        owners = {self._owner[each][0] for each in marks}
        if node in self._owner and (owners == {user}) != (node is self._owner[node][1].present):
            raise Refusal("one of its sums needs another before that is complete")
        if len(owners) != 1 or user in owners or any(each is self._owner[each][1].present for each in marks):
            return None
        (producer,) = owners
        if self.dimensions_of([node]) != producer.kept:
            return None
        known = next((each for each in self.operands if node in each.nodes), None)
        self.operands += [] if known else [Operand([node], producer.kept, producer)]
        return known or self.operands[-1]

    def _loaded(self, load: Node) -> Operand:
        def key(node: Node) -> object:
            return array_of(node), self.address(node), node.width, frozenset(self.conditions[node])

        if not self.space.is_foreseeable(
            (each for each, _ in self.conditions[load]), self.root_of(load) or self.roots[0]
        ):
            raise Refusal(f"data decides whether it loads from '{space_name(load)}'")
        self._witness(load)
        for operand in self.operands:
            if not operand.producer and key(operand.nodes[0]) == key(load):
                operand.nodes += [load] * (load not in operand.nodes)
                return operand
        self.operands.append(Operand([load], self.dimensions_of([load])))
        return self.operands[-1]

    def _witness(self, load: Node) -> None:
        """A weight that is skipped at the edge of an image is loaded in its middle, and so may be loaded whenever."""
        own = [each for each in self.dimensions if self.slope(load, each)]
        used = {
            each: self.dimensions_of([each[0]]) for each in self.conditions[load] if not self.is_domain(each[0], load)
        }
        foreign = {literal: dimensions for literal, dimensions in used.items() if not set(dimensions) <= set(own)}
        window = {each: each.count.exact or 0 for dimensions in foreign.values() for each in dimensions if each in own}
        is_small = all(0 < trips <= _WIDEST_WINDOW for trips in window.values()) and len(window) <= 3
        if not foreign or not is_small or any(self.dimension[each].parent for each in self._around(load)):
            return
        middle = max(window.values(), default=2) // 2
        for literal, dimensions in foreign.items():
            for places in product(*(range(window[each]) if each in window else [middle] for each in dimensions)):
                at = {loop: place for each, place in zip(dimensions, places, strict=True) for loop in each.loops}
                self.tests.witnesses.append((literal, at))
        self.conditions[load] = [each for each in self.conditions[load] if each not in foreign]
