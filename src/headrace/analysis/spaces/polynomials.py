"""Values as polynomials in the iteration numbers of loops and in other values, such as a row's run-time length.

A form equals its value modulo the value's width. An index of 31 bits or more is followed through its extension, as
in `analysis/affine.py`: no array is so long that an index wraps between two of its elements.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import TypeAlias

from headrace.analysis.induction import counter_tests, step_of
from headrace.analysis.ranges import Ranges
from headrace.ir.builder import Builder
from headrace.ir.nodes import PURE_OPS, Loop, Node, Op, mask, signed, walk
from headrace.ir.region import backward_slice

INDEX_BITS = 31
_MOST_TERMS, _FEW_TRIPS = 24, 4

Monomial: TypeAlias = frozenset[tuple[Node, int]]
"""Atoms with their powers. A Loop stands for the number of its iteration, from 0."""
_ONE: Monomial = frozenset()


class Polynomial:
    __slots__ = ("terms",)

    def __init__(self, terms: Mapping[Monomial, int]) -> None:
        self.terms = {monomial: factor for monomial, factor in terms.items() if factor}

    @staticmethod
    def of(value: int | Node) -> Polynomial:
        return Polynomial({_ONE: value} if isinstance(value, int) else {frozenset({(value, 1)}): 1})

    def __add__(self, other: Polynomial | int) -> Polynomial:
        terms = dict(self.terms)
        for monomial, factor in (other.terms if isinstance(other, Polynomial) else {_ONE: other}).items():
            terms[monomial] = terms.get(monomial, 0) + factor
        return Polynomial(terms)

    def __sub__(self, other: Polynomial | int) -> Polynomial:
        return self + other * -1

    def __mul__(self, other: Polynomial | int) -> Polynomial:
        if isinstance(other, int):
            return Polynomial({monomial: factor * other for monomial, factor in self.terms.items()})
        terms = Counter[Monomial]()
        for first, a in self.terms.items():
            for second, b in other.terms.items():
                terms[frozenset((Counter(dict(first)) + Counter(dict(second))).items())] += a * b
        return Polynomial(terms)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Polynomial) and self.terms == other.terms

    def __hash__(self) -> int:
        return hash(frozenset(self.terms.items()))

    def __bool__(self) -> bool:
        return bool(self.terms)

    @property
    def offset(self) -> int:
        return self.terms.get(_ONE, 0)

    @property
    def constant(self) -> int | None:
        return self.offset if self.terms.keys() <= {_ONE} else None

    @property
    def atoms(self) -> set[Node]:
        return {atom for monomial in self.terms for atom, _ in monomial}

    @property
    def degree(self) -> int:
        return max((sum(power for _, power in monomial) for monomial in self.terms), default=0)

    def slope(self, atom: Node) -> Polynomial:
        """The factor of an atom's first power."""
        return Polynomial({each - {(atom, 1)}: factor for each, factor in self.terms.items() if (atom, 1) in each})

    def over(self, divisor: Polynomial) -> int | None:
        """The quotient, if it is a whole number."""
        for monomial, factor in divisor.terms.items():
            quotient = self.terms.get(monomial, 0) // factor
            return quotient if divisor * quotient == self else None
        return None

    def renamed(self, atoms: Mapping[Loop, Loop]) -> Polynomial:
        """No two atoms of one term may get the same name."""
        terms = Counter[Monomial]()
        for monomial, factor in self.terms.items():
            terms[frozenset((atoms.get(a, a) if isinstance(a, Loop) else a, n) for a, n in monomial)] += factor
        return Polynomial(terms)

    def reduced(self, width: int) -> Polynomial:
        return Polynomial({monomial: signed(factor & mask(width), width) for monomial, factor in self.terms.items()})


class Forms:
    """`forms[node]` for any value of a body. One that is no sum or product is an atom of its own."""

    def __init__(self, body: list[Node], ranges: Ranges) -> None:
        self.ranges = ranges
        self.steps: dict[Node, tuple[Loop, list[tuple[Node, int]]]] = {}
        """For each counter: its loop, and the values that an iteration adds to it, with their signs."""
        self._highest: dict[Node, int] = {}
        self._forms: dict[Node, Polynomial] = {}
        for node in walk(body):
            if isinstance(node, Loop):
                own = set(walk([node]))
                self.steps |= {each: (node, step) for each in node.carried if (step := _step(each, own))}
                # In a loop of two iterations, LLVM replaces a counter by its first value and its second.
                twice = (each for each in node.carried if each.width > 1 and each.args[1] not in own)
                if few_trips(node) == 2:
                    self.steps |= {each: (node, [(each.args[1], 1), (each.args[0], -1)]) for each in twice}
                self._highest |= _highest(node, ranges)
            elif node.width and (form := self._expand(node)) is not None and len(form.terms) <= _MOST_TERMS:
                self._forms[node] = form.reduced(node.width) if node.width >= INDEX_BITS else form

    def __getitem__(self, node: Node) -> Polynomial:
        if node.op is Op.CONST:
            return Polynomial.of(signed(node.constant, node.width))
        return self._forms[node] if node in self._forms else Polynomial.of(node)

    def is_atom(self, node: Node) -> bool:
        return node not in self._forms

    def _expand(self, node: Node) -> Polynomial | None:
        args = node.args
        match node.op:
            case Op.CARRIED if node in self.steps:
                loop, step = self.steps[node]
                return sum((self[each] * Polynomial.of(loop) * sign for each, sign in step), self[args[0]])
            case Op.ADD | Op.SUB if node.width > 1:
                return self[args[0]] + self[args[1]] * (1 if node.op is Op.ADD else -1)
            case Op.OR if node.width > 1 and not self._possible(args[0]) & self._possible(args[1]):
                return self[args[0]] + self[args[1]]
            case Op.NOT if node.width > 1:
                return self[args[0]] * -1 - 1
            case Op.XOR if node.width > 1 and self[args[1]].constant == -1:
                return self[args[0]] * -1 - 1
            case Op.MUL if self[args[0]].degree + self[args[1]].degree <= 4:
                return self[args[0]] * self[args[1]]
            case Op.SHL if args[1].op is Op.CONST and args[1].constant < node.width:
                return self[args[0]] * (1 << args[1].constant)
            case Op.SLICE if (constant := _constant_field(node, 0, node.width)) is not None:
                return Polynomial.of(signed(constant, node.width))
            case Op.SLICE if (word := self._word_number(node)) is not None:
                return word
            case Op.SLICE if node.low == 0 and not self.is_atom(args[0]):
                return self[args[0]]
            case Op.ZEXT | Op.SEXT:
                return self[args[0]] if args[0].width >= INDEX_BITS else self._unwrapped(args[0], node.op is Op.SEXT)
        return None

    def _word_number(self, node: Node) -> Polynomial | None:
        """The bits of an aligned address above those that choose a byte."""
        whole, low = node.args[0], node.low
        if whole.op is Op.LSHR and whole.args[1].op is Op.CONST:
            whole, low = whole.args[0], low + whole.args[1].constant
        terms = self[whole].terms
        if not low or low + node.width > whole.width or any(factor & mask(low) for factor in terms.values()):
            return None
        return Polynomial({monomial: factor >> low for monomial, factor in terms.items()})

    def _possible(self, node: Node) -> int:
        bits = self._highest[node].bit_length() if node in self._highest else node.width
        return self.ranges[node].possible & mask(bits)

    def _unwrapped(self, node: Node, is_signed: bool) -> Polynomial | None:
        """A short value is followed only if it is made of bounded counters, and is known not to wrap."""
        form = self[node].reduced(node.width)
        trips = [self.ranges.most_trips.get(atom) if isinstance(atom, Loop) else None for atom in form.atoms]
        if form.degree > 1 or not all(trips):
            return None
        ends = [form.slope(atom).offset * ((most or 1) - 1) for atom, most in zip(form.atoms, trips, strict=True)]
        least = -(1 << (node.width - 1)) if is_signed else 0
        low, high = (form.offset + sum(pick(0, end) for end in ends) - least for pick in (min, max))
        turn = low >> node.width
        return form - (turn << node.width) if turn == high >> node.width else None


def _constant_field(node: Node, low: int, width: int) -> int | None:
    """The front end puts the address of an agent memory into the block of arguments."""
    while node.op in (Op.SLICE, Op.CONCAT):
        if node.op is Op.SLICE:
            node, low = node.args[0], low + node.low
            continue
        for node in node.args:  # noqa: B020
            if low < node.width:
                break
            low -= node.width
        if low + width > node.width:
            return None
    return node.constant >> low & mask(width) if node.op is Op.CONST else None


def few_trips(loop: Loop) -> int | None:
    """Found by running the exit test, if that is made of constants alone and soon fails."""
    deciding = backward_slice([loop.repeat], {*loop.carried, *loop.body})
    carried, work = ([node for node in part if node in deciding] for part in (loop.carried, loop.body))
    if any(node.op not in PURE_OPS or node.op is Op.CALL for node in work):
        return None
    b = Builder()
    values = {each: each.args[0] for each in carried}
    for trips in range(1, _FEW_TRIPS + 1):
        for node in work:
            values[node] = b.pure(node.op, node.width, tuple(values.get(arg, arg) for arg in node.args), node.attr)
        repeat = values.get(loop.repeat, loop.repeat)
        if repeat.op is not Op.CONST or not repeat.constant:
            return trips if repeat.op is Op.CONST else None
        values = {each: values.get(each.args[1], each.args[1]) for each in carried}
    return None


def _highest(loop: Loop, ranges: Ranges) -> dict[Node, int]:
    """A bound that ranges miss where a counter starts from another, as in a triangle."""
    found = {}
    for test in counter_tests(loop, lambda node: False):
        (low, high), limit = ranges[test.counter.args[0]].signed(), signed(test.limit.constant, test.width)
        if test.relation == "<" and step_of(test.counter) == 1 and min(low, limit, test.offset) >= 0:
            found[test.counter] = max(high, limit - test.offset)
    return found


def _step(carried: Node, own: set[Node]) -> list[tuple[Node, int]]:
    step, node = [], carried.args[1]
    while node is not carried:
        ways = list(_peeled(node, own)) if node in own and carried.width > 1 and not carried.is_unset else []
        if len(ways) != 1:
            return []
        node, term, sign = ways[0]
        step.append((term, sign))
    return step


def _peeled(node: Node, own: set[Node]) -> Iterator[tuple[Node, Node, int]]:
    """The value to which a sum adds something that its loop does not change, with that and its sign."""
    if node.op in (Op.ADD, Op.SUB) and node.args[1] not in own:
        yield node.args[0], node.args[1], 1 if node.op is Op.ADD else -1
    elif node.op is Op.ADD and node.args[0] not in own:
        yield node.args[1], node.args[0], 1
