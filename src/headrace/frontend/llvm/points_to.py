"""What each value of one function may point to: Andersen's analysis, with no regard to the order of code.

Integers are followed as pointers are, through arithmetic and memory. The offset into each target is known
as a congruence, which tells the fields of a struct apart and proves alignment.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from math import gcd
from typing import NamedTuple, TypeAlias

from headrace.frontend.llvm.expressions import intrinsic_name
from headrace.frontend.llvm.model import Function, Instruction, Value
from headrace.frontend.llvm.repeats import REPEAT, Repeat
from headrace.frontend.llvm.storage import Storage, Storages
from headrace.frontend.llvm.variables import MEMBER_MARKER
from headrace.ir.design import Pointer
from headrace.ir.nodes import signed

LSU_STYLES = ("pipelined", "burst_coalesced", "prefetching", "cached")
COPIES = frozenset({"memcpy", "memcpy.inline", "memmove"})

_MOST_CELLS = 64
_LEAST_HOST_ADDRESS = 4096
_KEEP_OFFSETS = frozenset(
    "phi select freeze bitcast ptrtoint inttoptr trunc zext sext extractvalue insertvalue extractelement".split()  # noqa: SIM905
) | {"insertelement", "shufflevector"}
_MIX_BITS = frozenset({"add", "sub", "and", "or", "xor", "shl", "lshr", "ashr", "mul", "udiv", "sdiv", "call"})


@dataclass(frozen=True)
class Host:
    """Memory outside the design. `port` is the symbol of an hr_port_type, or empty for the default port."""

    pointer: Pointer | None = None
    port: str = ""
    style: str = ""
    unmerged: bool = False
    cache_bytes: int | None = None


class Offsets(NamedTuple):
    """`first + k * stride` for any integer k, and within `bounds` if they are known."""

    first: int = 0
    stride: int = 0
    bounds: tuple[int, int] | None = None
    """The start and the end of the array that a subscript is in."""

    def moved(self, by: int, stride: int = 0) -> Offsets:
        stride = gcd(self.stride, stride)
        return Offsets((self.first + by) % stride if stride else self.first + by, stride, self.bounds)

    def joined(self, other: Offsets) -> Offsets:
        first, stride, _ = self.moved(0, gcd(other.stride, self.first - other.first))
        a, b = self.bounds, other.bounds
        return Offsets(first, stride, (min(a[0], b[0]), max(a[1], b[1])) if a and b else None)

    def extent(self, size: int, whole: int) -> tuple[int, int]:
        """The bytes that an access of `size` may touch, in a variable of size `whole`."""
        return (self.bounds or (0, whole)) if self.stride else (self.first, self.first + size)

    def overlaps(self, size: int, other: Offsets, other_size: int) -> bool:
        gap, stride = other.first - self.first, gcd(self.stride, other.stride)
        return gap % stride < size or -gap % stride < other_size if stride else -other_size < gap < size


ANYWHERE = Offsets(0, 1)
Targets: TypeAlias = dict[Storage | Host, Offsets]
Cells: TypeAlias = dict[tuple[Offsets, int], Targets]
"""What the bytes of one storage may point to, by their offsets and their number."""

UNKNOWN: Targets = {Host(): ANYWHERE}


def merge(into: Targets, more: Targets) -> bool:
    """Returns whether anything was new."""
    changed = False
    for target, offsets in more.items():
        before = into.get(target)
        after = offsets if before is None or before == offsets else before.joined(offsets)
        if after != before:
            into[target], changed = after, True
    return changed


def pointer_bits(targets: Targets) -> int:
    """The signed bits that hold a pointer to any of them."""
    return max((64 if isinstance(each, Host) else min(each.pointer_bits, 64) for each in targets), default=64)


class PointsTo:
    """`arguments` is the storage that the function's parameter points to, with what it holds."""

    def __init__(self, storages: Storages, function: Function, arguments: tuple[Storage, Cells] | None) -> None:
        self._storages = storages
        self._values: dict[str, Targets] = defaultdict(dict)
        self._cells: dict[Storage | None, Cells] = {None: {(ANYWHERE, 1): dict(UNKNOWN)}}
        self._readers: dict[Storage | None, dict[Instruction, None]] = defaultdict(dict)
        self._users: dict[str, list[Instruction]] = defaultdict(list)
        self._has_host_pieces = False
        self.allocas: dict[str, Storage] = {}
        if arguments:
            self._values[function.parameters[0].name] = {arguments[0]: Offsets()}
            self._cells[arguments[0]] = arguments[1]
        instructions = []
        for block in function.blocks:
            instructions += [Instruction("phi", phi.type, list(phi.incoming.values()), phi.name) for phi in block.phis]
            instructions += block.instructions
        self.definitions = {each.name: each for each in instructions}
        for each in instructions:
            for operand in each.operands:
                if operand.kind == "local":
                    self._users[operand.name].append(each)
                    if (marker := self.definitions.get(operand.name)) and marker.callee == MEMBER_MARKER:
                        self._users[marker.operands[0].name].append(each)
            if each.opcode == "alloca":
                size = each.subject.size * (each.operands[0].number if each.operands else 1)
                self.allocas[each.name] = storages.new("temporary", size, function.variables.get(each.name))
                self._values[each.name] = {self.allocas[each.name]: Offsets()}
        self._pending = dict.fromkeys(instructions)
        self._solve()
        # A pointer that was put together from smaller pieces has come from the host.
        sources = ("inttoptr", "load") if self._has_host_pieces or self._readers[None] else ("inttoptr",)
        for each in instructions:
            if each.opcode in sources and each.type.kind == "pointer" and not self._values[each.name]:
                self._add(each, UNKNOWN)
        self._solve()

    def of(self, value: Value) -> Targets:
        if value.kind == "local":
            return self._values[value.name]
        if value.kind == "global":
            return {self._storages.of(value.name): Offsets()}
        if value.expression:
            found = self._transfer(value.expression)
            return found or (UNKNOWN if value.expression.opcode == "inttoptr" else {})
        return self._union(value.parts)

    def of_local(self, name: str) -> Targets:
        return self._values[name]

    def ports(self) -> dict[str, str]:
        """The symbol of the port's descriptor, if there is one, for each argument that the function uses."""
        hosts = [each for targets in self._values.values() for each in targets if isinstance(each, Host)]
        return {each.pointer.name: each.port for each in sorted(hosts, key=lambda host: host.port) if each.pointer}

    def _solve(self) -> None:
        while self._pending:
            batch, self._pending = self._pending, {}
            for instruction in batch:
                self._pending.pop(instruction, None)
                self._add(instruction, self._transfer(instruction))

    def _add(self, instruction: Instruction, targets: Targets) -> None:
        if targets and merge(self._values[instruction.name], targets):
            self._pending |= dict.fromkeys(self._users[instruction.name])

    def _union(self, values: Iterable[Value]) -> Targets:
        found: Targets = {}
        for value in values:
            if value.kind != "number":
                merge(found, self.of(value))
        return found

    def _transfer(self, instruction: Instruction) -> Targets:
        opcode, operands = instruction.opcode, instruction.operands
        if opcode == "getelementptr":
            offset, terms = instruction.address_terms()
            marker = self.definitions.get(operands[1].name) if len(operands) == 2 else None
            if marker and marker.callee == MEMBER_MARKER:
                return self._in_member(operands[0], marker)
            stride = gcd(*(step * self._factor(index) for index, step in terms))
            if operands[0].kind == "number":
                return dict.fromkeys(self._union(operands[1:]), ANYWHERE)
            return {target: offsets.moved(offset, stride) for target, offsets in self.of(operands[0]).items()}
        if opcode == "store":
            self._store(operands[1], operands[0])
        elif opcode in ("load", "atomicrmw", "cmpxchg"):
            if opcode != "load":
                self._store(operands[0], operands[-1])
            return self._load(instruction, operands[0], instruction.type.stored_bytes)
        elif opcode == "call" and not instruction.callee.startswith("llvm."):
            return self._call(instruction)
        elif opcode == "call" and intrinsic_name(instruction.callee) in COPIES:
            self._copy(instruction)
        elif opcode == "call" and intrinsic_name(instruction.callee) == "annotation":
            return self.of(operands[0])
        elif opcode == "trunc" and instruction.type.bits < 64:
            return self._piece_of(operands[0]) if instruction.type.bits > 1 else {}
        elif instruction.type.bits > 1 and opcode in _KEEP_OFFSETS:
            return self._union(operands[1:] if opcode == "select" else operands)
        elif instruction.type.bits > 1 and opcode in _MIX_BITS:
            return self._arithmetic(opcode, operands[:-1] if opcode == "call" else operands)
        return {}

    def _in_member(self, base: Value, marker: Instruction) -> Targets:
        """The subscript of an array, unless it is inside one that is subscripted already."""
        base_targets, (array, size, _) = self.of(base), marker.operands
        found = dict(base_targets)
        for target, start in self.of(array).items():
            if target in base_targets:
                offsets = base_targets[target]
                if isinstance(target, Storage) and not offsets.bounds and not start.stride:
                    low, high = start.first, start.first + size.number
                    around = (
                        (each.start, each.end) for each in target.members if each.start <= low <= high <= each.end
                    )
                    found[target] = offsets._replace(bounds=next(around, None))
        return found

    def _arithmetic(self, opcode: str, operands: list[Value]) -> Targets:
        if opcode == "add" and operands[1].kind == "number" and operands[1].type.bits == 64:
            by = signed(operands[1].number, 64)
            return {target: offsets.moved(by) for target, offsets in self.of(operands[0]).items()}
        if opcode == "and" and operands[1].kind == "number" and operands[1].number < _LEAST_HOST_ADDRESS:
            return self._piece_of(operands[0])
        addresses = [each for each in operands if self._is_address(each)]
        if opcode == "sub" and len(addresses) == 2:
            return {}
        found = self._union(operands)
        if addresses and opcode in ("add", "sub"):  # the other operand is an offset, though it came from the host
            own = self._union(addresses)
            found = {
                target: offsets for target, offsets in found.items() if target in own or not isinstance(target, Host)
            }
        return dict.fromkeys(found, ANYWHERE)

    def _piece_of(self, value: Value) -> Targets:
        """A few bits of a number from the host are taken to be a number."""
        whole = self.of(value)
        piece: Targets = {target: ANYWHERE for target in whole if isinstance(target, Storage)}
        self._has_host_pieces |= len(piece) < len(whole)
        return piece

    def _is_address(self, value: Value) -> bool:
        made = self.definitions.get(value.name) if value.kind == "local" else value.expression
        return made is not None and made.opcode == "ptrtoint"

    def _factor(self, index: Value) -> int:
        """A number that divides an index."""
        made = self.definitions.get(index.name)
        if not made or made.opcode not in ("mul", "shl") or made.operands[1].kind != "number":
            return 1
        number = made.operands[1].number
        return (
            1 << min(number, 32) if made.opcode == "shl" else number if "nsw" in made.flags and number < 1 << 32 else 1
        )

    def _call(self, call: Instruction) -> Targets:
        if call.callee == REPEAT:
            self._spread(call)
        if call.callee in (MEMBER_MARKER, REPEAT):
            return {}
        if call.callee not in ("hr_port", "hr_lsu"):
            return UNKNOWN if call.type.bits >= 64 and call.type.kind != "float" else {}
        pointer, detail = call.operands[:2]
        found: Targets = {}
        for target, offsets in self.of(pointer).items():
            if isinstance(target, Host) and call.callee == "hr_lsu":
                flags, style = divmod(detail.number, len(LSU_STYLES))
                unit = replace(
                    target, style=LSU_STYLES[style], unmerged=bool(flags & 1), cache_bytes=flags >> 1 or None
                )
                found[unit] = offsets
            elif isinstance(target, Host):
                ports = [each.symbol for each in self.of(detail) if isinstance(each, Storage)]
                found |= {replace(target, port=port): offsets for port in ports}
            else:
                found[target] = offsets
        return found

    def _cells_of(self, target: Storage | Host, reader: Instruction | None = None) -> Cells:
        key = target if isinstance(target, Storage) else None
        if reader:
            self._readers[key][reader] = None
        if key not in self._cells:
            self._cells[key] = {}
            if key and key.variable and key.variable.initializer:
                self._initialise(key, key.variable.initializer)
        return self._cells[key]

    def _initialise(self, storage: Storage, initializer: Value) -> None:
        values = [(0, initializer)]
        for offset, value in values:
            values += ((offset + value.type.member(i)[1] // 8, part) for i, part in enumerate(value.parts))
            if value.kind in ("global", "expression"):
                self._put(storage, Offsets(offset), value.type.size, self.of(value))

    def _put(self, target: Storage | Host, offsets: Offsets, size: int, value: Targets) -> None:
        cells = self._cells_of(target)
        if isinstance(target, Host):
            offsets, size = ANYWHERE, 1
        elif (offsets, size) not in cells and len(cells) >= _MOST_CELLS:
            offsets = offsets.moved(0, size)
        if merge(cells.setdefault((offsets, size), {}), value):
            self._pending |= self._readers[target if isinstance(target, Storage) else None]

    def _store(self, pointer: Value, value: Value) -> None:
        if stored := self.of(value):
            for target, offsets in list(self.of(pointer).items()):
                self._put(target, offsets, value.type.stored_bytes, stored)

    def _load(self, reader: Instruction, pointer: Value, size: int) -> Targets:
        found: Targets = {}
        for target, offsets in self.of(pointer).items():
            cells = self._cells_of(target, reader)
            if isinstance(target, Storage) or size >= 8:
                for (place, length), value in cells.items():
                    if offsets.overlaps(size, place, length):
                        merge(found, value)
        return found

    def _copy(self, call: Instruction) -> None:
        destination, source, length = call.operands[:3]
        size = length.number if length.kind == "number" else 1 << 32
        for origin, start in list(self.of(source).items()):
            for (place, count), value in list(self._cells_of(origin, call).items()):
                if start.overlaps(size, place, count):
                    for target, offsets in list(self.of(destination).items()):
                        moved = offsets.moved(place.first - start.first, gcd(place.stride, start.stride))
                        self._put(target, moved, count, dict(value))

    def _spread(self, marker: Instruction) -> None:
        """What one element of a shift or a fill holds, any may."""
        repeat = Repeat.of(marker)
        for target, start in list(self.of(marker.operands[0]).items()):
            for (place, count), value in list(self._cells_of(target, marker).items()):
                if start.moved(0, repeat.stride).overlaps(repeat.size, place, count):
                    self._put(target, place.moved(0, repeat.stride), count, dict(value))

    def alternatives(self, pointer: Value) -> list[tuple[Storage | Host, Offsets]]:
        """The targets of each value that a pointer is chosen from, with no offset lost in joining them."""
        found: list[tuple[Storage | Host, Offsets]] = []
        values, seen = [pointer], {pointer.name}
        for value in values:
            made = self.definitions.get(value.name) if value.kind == "local" else None
            if made and made.opcode in ("phi", "select"):
                options = [each for each in made.operands[made.opcode == "select" :] if each.name not in seen]
                seen |= {each.name for each in options if each.kind == "local"}
                values += options
            else:
                found += self.of(value).items()
        return found


def pointers_of(targets: Iterable[Host]) -> tuple[Pointer, ...]:
    """The arguments that an address may come from; none if it may come from elsewhere too."""
    pointers = [host.pointer for host in targets]
    return tuple(sorted({each for each in pointers if each}, key=lambda each: each.name)) if all(pointers) else ()
