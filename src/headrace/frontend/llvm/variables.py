"""Records each variable's attributes, and the arrays inside it, which may become memories of their own.

A subscript stays inside its array, but LLVM's passes forget which array that was. So each variable subscript
of a member adds `headrace.member(array, bytes)` to its address. The importer reads that as zero, and it
vanishes if unrolling makes the subscript a constant.
"""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator

from headrace.frontend.llvm.annotations import read_annotation
from headrace.frontend.llvm.debug import is_users
from headrace.frontend.llvm.layout import Type
from headrace.frontend.llvm.metadata import MetadataWriter
from headrace.frontend.llvm.model import Instruction, Value
from headrace.frontend.llvm.module import Module
from headrace.frontend.llvm.parser import NAME, Tokens
from headrace.frontend.llvm.program import Symbol
from headrace.frontend.llvm.tables import Declaration, Member, Tables
from headrace.ir.directive_kinds import Directive
from headrace.ir.directives import NO_ATTRIBUTES, Attributes

MEMBER_MARKER = "headrace.member"
MARKER_DECLARATION = (
    f"declare i64 @{MEMBER_MARKER}(ptr captures(none) readnone, i64) nounwind willreturn speculatable memory(none)"
)

_FIELD = re.compile(rf"^  %([\w.]+) = getelementptr [a-z ]*(%{NAME}), ptr [^,]+, i32 0, i32 (\d+)", re.MULTILINE)
_SUBSCRIPT = re.compile(
    r"^  (%[\w.]+) = (getelementptr [a-z ]*(\[.*\]), ptr )(.+?)(, i64 0, (i64 %[\w.]+))", re.MULTILINE
)


class Variables:
    def __init__(self, metadata: MetadataWriter, tables: Tables) -> None:
        self._metadata = metadata
        self._tables = tables
        self._fields: dict[str, tuple[Type, int]] = {}
        self._names: dict[tuple[Type, int], str] = {}
        self._attributes: dict[tuple[Type, int], Attributes] = defaultdict(Attributes)
        self._annotated: dict[Directive, tuple[Type, int] | None] = {}
        self._placed: set[tuple[Type, int] | None] = set()
        self._member_sizes: set[int] = set()

    def read_fields(self, module: Module, function: str) -> None:
        """Clang names a member's address after the member, with a number if the name is taken."""
        self._fields = {}
        for name, owner, index in _FIELD.findall(function):
            field = self._fields[f"%{name}"] = module.type(owner), int(index)
            self._names[field] = min(self._names.get(field, name), name, key=len)

    def annotate_field(self, module: Module, call: Instruction) -> None:
        """`call` is an `llvm.ptr.annotation` in the function that was read last."""
        pointer = call.operands[0]
        attributes = read_annotation(module, *call.operands[1:5]).without_zeros()
        field = self._fields.get(pointer.name) if pointer.kind == "local" else _field_of_global(module, pointer)
        if field:
            self._fields[call.name] = field
            self._attributes[field] |= attributes
        for each in attributes.stated:
            self._annotated[each] = self._annotated.get(each) or field

    def declare(self, module: Module, variable: int, kind: Type, attributes: Attributes) -> Attributes:
        """Returns all its attributes. Every function must have been read, since any may show a member's."""
        attributes = self._inherited(kind) | attributes
        self._tables.variables[module, variable] = kind, attributes
        if is_users(module.debug.variable(variable).location):
            self._metadata.aggregates.add((module, variable))
        members = tuple(each for each in self._members(kind, 0, "", NO_ATTRIBUTES) if each.end - each.start < kind.size)
        self._member_sizes |= {each.end - each.start for each in members}
        if attributes or members:
            self._metadata.tags[module, variable] = len(self._tables.declarations)
            self._tables.declarations.append(
                Declaration(module.debug.variable(variable), kind.size, attributes, members)
            )
        return attributes

    def declare_global(self, symbol: Symbol, attributes: Attributes) -> None:
        if not attributes and " global " not in symbol.text[: len(symbol.name) + 100]:
            return
        debug, variable = symbol.module.debug, symbol.module.variable(symbol.name)
        if variable.debug is not None:
            if debug.is_const(variable.debug):
                self._tables.constructed.add(symbol.name)
            node = debug.link(variable.debug, "var") or variable.debug
            if self.declare(symbol.module, node, variable.type, attributes).host_access:
                self._tables.exposed.add(symbol.name)

    def member_directives(self) -> dict[Directive, tuple[str, bool]]:
        return {
            directive: (self._names.get(field, "") if field else "", field in self._placed)
            for directive, field in self._annotated.items()
        }

    def with_subscripts_marked(self, module: Module, function: str) -> str:
        """Every variable must have been declared."""

        def marked(found: re.Match[str]) -> str:
            name, start, kind, array, rest, index = found.groups()
            size = Tokens(kind, module.type).type().size
            if not size or all(each % size for each in self._member_sizes):
                return found[0]
            return (
                f"  {name}.marker = call i64 @{MEMBER_MARKER}(ptr {array}, i64 {size})\n"
                f"  {name}.constant = call i1 @llvm.is.constant.i64({index})\n"
                f"  {name}.zero = select i1 {name}.constant, i64 0, i64 {name}.marker\n"
                f"  {name}.array = getelementptr inbounds i8, ptr {array}, i64 {name}.zero\n"
                f"  {name} = {start}{name}.array{rest}"
            )

        return _SUBSCRIPT.sub(marked, function) if self._member_sizes else function

    def _inherited(self, kind: Type) -> Attributes:
        """The attributes of a member that is all of a variable, or all of each of its elements."""
        attributes = NO_ATTRIBUTES
        while kind.members and (kind.kind == "array" or kind.members[0].size == kind.size):
            attributes = self._attributes[kind, 0] | attributes
            self._placed.add((kind, 0))
            kind = kind.members[0]
        return attributes

    def _members(self, kind: Type, start: int, name: str, attributes: Attributes) -> Iterator[Member]:
        if kind.kind == "array" and kind.count > 1:
            yield Member(start, start + kind.size, name, self._inherited(kind) | attributes)
        elif kind.kind == "struct" and kind.name:
            for index, (member, offset) in enumerate(zip(kind.members, kind.offsets, strict=True)):
                field = kind, index
                self._placed.add(field)
                own = self._names.get(field, "")
                path = f"{name}_{own}" if own and member.size < kind.size else name
                yield from self._members(member, start + offset, path, self._attributes[field] | attributes)


def _field_of_global(module: Module, pointer: Value) -> tuple[Type, int] | None:
    """The innermost field that starts at a constant address."""
    offset, field = 0, None
    while pointer.expression and pointer.expression.opcode == "getelementptr":
        offset, pointer = offset + pointer.expression.address_terms()[0], pointer.expression.operands[0]
    kind = module.variable(pointer.name).type if pointer.name in module.global_texts else None
    while kind and kind.kind == "struct" and kind.members:
        index = bisect_right(kind.offsets, offset) - 1
        field, offset, kind = (kind, index), offset - kind.offsets[index], kind.members[index]
    return None if offset else field
