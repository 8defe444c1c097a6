"""LLVM's types, laid out as on x86-64. To us a value of any type is a bit vector."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal

from headrace.ir.nodes import power_of_two


@dataclass(frozen=True, slots=True, eq=False)
class Type:
    kind: Literal["void", "integer", "float", "pointer", "vector", "array", "struct"]
    bits: int
    size: int
    """In bytes, with the padding that separates neighbours in an array."""
    align: int
    members: tuple[Type, ...] = ()
    """A struct's fields, or the one element type of an array or vector."""
    offsets: tuple[int, ...] = ()
    count: int = 1
    name: str = ""

    @property
    def stored_bytes(self) -> int:
        return (self.bits + 7) // 8

    @property
    def scalar(self) -> Type:
        return self.members[0] if self.kind == "vector" else self

    def member(self, index: int) -> tuple[Type, int]:
        """A member's type, and its offset in bits."""
        if self.kind == "struct":
            return self.members[index], 8 * self.offsets[index]
        element = self.members[0]
        return element, index * (element.bits if self.kind == "vector" else 8 * element.size)


@cache
def integer(bits: int) -> Type:
    align = min(power_of_two((bits + 7) // 8), 16)
    return Type("integer", bits, _round_up((bits + 7) // 8, align), align)


def vector(element: Type, count: int) -> Type:
    size = power_of_two((element.bits * count + 7) // 8)
    return Type("vector", element.bits * count, size, size, (element,), count=count)


def array(element: Type, count: int) -> Type:
    size = element.size * count
    return Type("array", 8 * size, size, element.align, (element,), count=count)


def struct(fields: Sequence[Type], packed: bool, name: str = "") -> Type:
    offsets, end = [], 0
    for each in fields:
        offsets.append(end if packed else _round_up(end, each.align))
        end = offsets[-1] + each.size
    align = 1 if packed else max((each.align for each in fields), default=1)
    size = _round_up(end, align)
    return Type("struct", 8 * size, size, align, tuple(fields), tuple(offsets), name=name)


def _round_up(value: int, multiple: int) -> int:
    return -(-value // multiple) * multiple


VOID = Type("void", 0, 0, 1)
POINTER = Type("pointer", 64, 8, 8)
PRIMITIVES = {
    "void": VOID,
    "metadata": VOID,
    "opaque": struct((), False),
    "ptr": POINTER,
    "half": Type("float", 16, 2, 2, name="f16"),
    "float": Type("float", 32, 4, 4, name="f32"),
    "double": Type("float", 64, 8, 8, name="f64"),
    "bfloat": Type("float", 16, 2, 2, name="__bf16"),
    "x86_fp80": Type("float", 80, 16, 16, name="long double"),
    "fp128": Type("float", 128, 16, 16, name="__float128"),
}
