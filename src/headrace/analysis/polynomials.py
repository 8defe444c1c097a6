"""Polynomials with whole coefficients, in atoms of any kind."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Mapping
from typing import Generic, TypeAlias, TypeVar

from headrace.ir.nodes import mask, signed

Atom = TypeVar("Atom", bound=Hashable)
Monomial: TypeAlias = frozenset[tuple[Atom, int]]
"""Atoms with their powers."""


class Polynomial(Generic[Atom]):
    __slots__ = ("terms",)

    def __init__(self, terms: Mapping[Monomial[Atom], int]) -> None:
        self.terms = {monomial: factor for monomial, factor in terms.items() if factor}

    @classmethod
    def number(cls, value: int) -> Polynomial[Atom]:
        return cls({frozenset(): value})

    @classmethod
    def of(cls, atom: Atom) -> Polynomial[Atom]:
        return cls({frozenset({(atom, 1)}): 1})

    def __add__(self, other: Polynomial[Atom] | int) -> Polynomial[Atom]:
        terms = dict(self.terms)
        for monomial, factor in (self.number(other) if isinstance(other, int) else other).terms.items():
            terms[monomial] = terms.get(monomial, 0) + factor
        return Polynomial(terms)

    def __neg__(self) -> Polynomial[Atom]:
        return self * -1

    def __sub__(self, other: Polynomial[Atom] | int) -> Polynomial[Atom]:
        return self + -other

    def __mul__(self, other: Polynomial[Atom] | int) -> Polynomial[Atom]:
        if isinstance(other, int):
            return Polynomial({monomial: factor * other for monomial, factor in self.terms.items()})
        terms = Counter[Monomial[Atom]]()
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
        return self.terms.get(frozenset(), 0)

    @property
    def constant(self) -> int | None:
        return None if any(self.terms) else self.offset

    @property
    def atoms(self) -> set[Atom]:
        return {atom for monomial in self.terms for atom, _ in monomial}

    @property
    def degree(self) -> int:
        return max((sum(power for _, power in monomial) for monomial in self.terms), default=0)

    @property
    def is_never_negative(self) -> bool:
        """If no atom is."""
        return all(factor > 0 for factor in self.terms.values())

    @property
    def is_negative(self) -> bool:
        """If no atom is."""
        return self.offset < 0 and (-self).is_never_negative

    def slope(self, atom: Atom) -> Polynomial[Atom]:
        """The factor of an atom's first power."""
        return Polynomial({each - {(atom, 1)}: factor for each, factor in self.terms.items() if (atom, 1) in each})

    def without(self, atom: Atom) -> Polynomial[Atom]:
        """Where that atom is 0."""
        return Polynomial({each: factor for each, factor in self.terms.items() if atom not in dict(each)})

    def divided(self, divisor: int) -> Polynomial[Atom] | None:
        """None unless that leaves every coefficient whole."""
        if any(factor % divisor for factor in self.terms.values()):
            return None
        return Polynomial({monomial: factor // divisor for monomial, factor in self.terms.items()})

    def over(self, divisor: Polynomial[Atom]) -> int | None:
        """The quotient, if it is a whole number."""
        for monomial, factor in divisor.terms.items():
            quotient = self.terms.get(monomial, 0) // factor
            return quotient if divisor * quotient == self else None
        return None

    def renamed(self, names: Mapping[Atom, Atom]) -> Polynomial[Atom]:
        """No two atoms of one term may get the same name."""
        terms = Counter[Monomial[Atom]]()
        for monomial, factor in self.terms.items():
            terms[frozenset((names.get(atom, atom), power) for atom, power in monomial)] += factor
        return Polynomial(terms)

    def reduced(self, width: int) -> Polynomial[Atom]:
        return Polynomial({monomial: signed(factor & mask(width), width) for monomial, factor in self.terms.items()})
