"""Polynomials with whole coefficients, in numbered variables that are never negative."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeAlias

Monomial: TypeAlias = tuple[int, ...]
"""Its variables in order, each as often as its power."""


@dataclass(frozen=True, order=True)
class Polynomial:
    terms: tuple[tuple[Monomial, int], ...]

    @staticmethod
    def of(terms: Iterable[tuple[Monomial, int]]) -> Polynomial:
        sums = Counter[Monomial]()
        for monomial, factor in terms:
            sums[monomial] += factor
        return Polynomial(tuple(sorted(each for each in sums.items() if each[1])))

    @staticmethod
    def constant(value: int) -> Polynomial:
        return Polynomial.of([((), value)])

    @staticmethod
    def variable(number: int) -> Polynomial:
        return Polynomial.of([((number,), 1)])

    def __add__(self, other: Polynomial | int) -> Polynomial:
        return Polynomial.of([*self.terms, *_lifted(other).terms])

    def __mul__(self, other: Polynomial | int) -> Polynomial:
        return Polynomial.of((tuple(sorted(a + b)), x * y) for a, x in self.terms for b, y in _lifted(other).terms)

    def __neg__(self) -> Polynomial:
        return self * -1

    def __sub__(self, other: Polynomial | int) -> Polynomial:
        return self + _lifted(other) * -1

    def divided(self, divisor: int) -> Polynomial | None:
        """None unless that leaves every coefficient whole."""
        if any(factor % divisor for _, factor in self.terms):
            return None
        return Polynomial.of((monomial, factor // divisor) for monomial, factor in self.terms)

    @property
    def offset(self) -> int:
        return dict(self.terms).get((), 0)

    @property
    def is_constant(self) -> bool:
        return not any(monomial for monomial, _ in self.terms)

    @property
    def is_never_negative(self) -> bool:
        return all(factor > 0 for _, factor in self.terms)

    @property
    def is_negative(self) -> bool:
        return self.offset < 0 and all(factor < 0 for _, factor in self.terms)

    def is_within(self, terms: int, degree: int) -> bool:
        return len(self.terms) <= terms and all(len(monomial) <= degree for monomial, _ in self.terms)


def _lifted(value: Polynomial | int) -> Polynomial:
    return Polynomial.constant(value) if isinstance(value, int) else value
