"""Generated code as a tree, which shrinks by whole statements."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from copy import deepcopy
from dataclasses import dataclass
from typing import Protocol, TypeVar


@dataclass
class Statement:
    head: str
    body: list[Statement] | None = None

    def lines(self, indent: str) -> Iterator[str]:
        yield from (indent + line for line in (self.head + (" {" if self.body is not None else "")).split("\n"))
        if self.body is not None:
            for statement in self.body:
                yield from statement.lines(indent + "  ")
            yield indent + "}"


class _Program(Protocol):
    statements: list[Statement]


Program = TypeVar("Program", bound=_Program)


def text_of(statements: Iterable[Statement]) -> str:
    return "".join(f"{line}\n" for statement in statements for line in statement.lines("  "))


def shrink(program: Program, still_fails: Callable[[Program], bool]) -> Program:
    """Without each statement that the failure does not need. Outer ones are tried first."""
    program = deepcopy(program)
    blocks = [program.statements]
    for block in blocks:
        for at in reversed(range(len(block))):
            removed = block.pop(at)
            if not still_fails(program):
                block.insert(at, removed)
        blocks += (statement.body for statement in block if statement.body)
    return program
