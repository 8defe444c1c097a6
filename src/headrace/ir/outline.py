"""The loops and arrays of a process as the user wrote them, so that the report can account for those that vanish."""

from dataclasses import dataclass

from headrace.diagnostics import Location


@dataclass(frozen=True)
class SourceLoop:
    location: Location
    last_line: int
    asks_unroll: bool
    imported: bool
    """Whether it was still a loop when the front end was done."""
    shared_callee: str = ""
    """The function whose one copy it calls, if that made it a part of the loop over those calls."""


@dataclass(frozen=True)
class SourceArray:
    name: str
    location: Location
    bits: int
    asks_registers: bool
    imported: bool
    """Whether it was still a memory when the front end was done."""


@dataclass(frozen=True)
class Outline:
    loops: tuple[SourceLoop, ...] = ()
    arrays: tuple[SourceArray, ...] = ()


def is_named_after(built: str, name: str) -> bool:
    """A memory or pipe has its variable's name, and perhaps a suffix that tells copies and parts apart."""
    return built == name or built.startswith(f"{name}_")
