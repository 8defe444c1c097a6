"""Loads and stores: one guarded access for each place that the pointer may point to."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, replace
from math import gcd

from headrace.diagnostics import CompileError
from headrace.frontend.llvm.alignment import Alignments
from headrace.frontend.llvm.expressions import Expressions
from headrace.frontend.llvm.logic import choose, equals, plus, sign_of, split, times
from headrace.frontend.llvm.memories import MEMORY_LIMIT, Memories
from headrace.frontend.llvm.model import Function, Value
from headrace.frontend.llvm.points_to import Host, Offsets, PointsTo, Targets, pointer_bits, pointers_of
from headrace.frontend.llvm.storage import Storage
from headrace.frontend.llvm.surroundings import Surroundings
from headrace.ir.design import Access, Column, Port
from headrace.ir.nodes import Node, Op, mask

_PORT_TAG = 56
"""Where a pointer carries the number of its port, in a process that chooses between ports at run time."""


@dataclass(frozen=True)
class Address:
    """A pointer's value, with what is known of it."""

    node: Node
    targets: Targets
    align: int
    """What the source promises, and its arithmetic bears out."""
    volatile: bool = False
    atomic: bool = False

    def alignment(self, offsets: Offsets, start: int) -> int:
        """Counted from `start`, where the memory begins within its variable."""
        known = gcd(offsets.first - start, offsets.stride, MEMORY_LIMIT)
        return max(known, gcd(self.align, start)) if offsets.stride else known


class Accesses:
    """One process's."""

    def __init__(
        self, world: Surroundings, process: str, values: Expressions, points_to: PointsTo, function: Function
    ) -> None:
        self.builder = values.builder
        self.arguments: dict[Storage, Node] = {}
        """The block of arguments, which is no memory but the word that the call brought."""
        self.memories = Memories(function, points_to, values)
        self._world = world
        self._process = process
        self._values = values
        self._points_to = points_to
        self._alignments = Alignments(function)
        pointers = (
            value for each in function.instructions() for value in each.operands if value.type.kind == "pointer"
        )
        ports = ({target.port for target in points_to.of(each) if isinstance(target, Host)} for each in pointers)
        self._tagged = any(len(each) > 1 for each in ports)

    def address(self, pointer: Value, align: int = 1, volatile: bool = False) -> Address:
        align = min(align, self._alignments.of(pointer)) if align > 1 else align
        return Address(self._values.value(pointer), self._points_to.of(pointer), align, volatile)

    def moved(self, address: Address, offset: int, index: Node | None = None, stride: int = 0) -> Address:
        node = address.node
        if index:
            node = self.builder.binary(Op.ADD, node, times(self.builder, self.builder.resize(index, 64), stride))
        targets = {target: offsets.moved(offset, stride) for target, offsets in address.targets.items()}
        align = gcd(address.align, offset, stride)
        return replace(address, node=plus(self.builder, node, offset), targets=targets, align=align)

    def through_port(self, pointer: Node, descriptor: str) -> Node:
        """The result of hr_port."""
        if not self._tagged:
            return pointer
        tag = self.builder.const(self._tag(self._world.ports.of(descriptor, self.builder.location)), 64 - _PORT_TAG)
        tagged = self.builder.concat([self.builder.slice(pointer, 0, _PORT_TAG), tag])
        return self.builder.select(sign_of(self.builder, pointer), pointer, tagged)

    def load(self, address: Address, bits: int, guard: Node) -> Node:
        width, options = -(-bits // 8) * 8, []
        for chosen, place in self._places(address, width // 8, writes=False):
            when = self.builder.all_of((guard, chosen))
            if isinstance(place, Access):
                value = self.builder.effect(Op.LOAD, width, (self._host_address(address),), place, when)
            elif place in self.arguments:
                value = self._argument(place, address, width)
            else:
                value = self._on_chip(place, address, width, None, when)
            options.append((chosen, value))
        return self.builder.slice(choose(self.builder, options), 0, bits) if options else self.builder.const(0, bits)

    def store(self, address: Address, value: Node, guard: Node) -> None:
        value = self.builder.resize(value, -(-value.width // 8) * 8)
        for chosen, place in self._places(address, value.width // 8, writes=True):
            when = self.builder.all_of((guard, chosen))
            if isinstance(place, Access):
                self.builder.effect(Op.STORE, 0, (self._host_address(address), value), place, when)
            else:
                self._on_chip(place, address, value.width, value, when)

    def _places(self, address: Address, size: int, writes: bool) -> list[tuple[Node, Access | Storage]]:
        """Where an access may go, and the condition under which it does."""
        storages, ports = [], defaultdict(list)
        for target, offsets in address.targets.items():
            if isinstance(target, Host):
                port = self._world.ports.for_access(target.port, writes, self.builder.location)
                ports[port].append(target)
                if target.pointer:
                    key, assumed = (target.pointer.name, self._alignments.inspects_addresses), self._world.alignments
                    assumed[key] = max(assumed.get(key, 1), min(address.align, port.data_bits // 8, size & -size))
            elif self._can_hold(target, offsets, size, writes):
                storages.append(target)
        builder, node, only = self.builder, address.node, len(storages) + len(ports) == 1
        places: list[tuple[Node, Access | Storage]] = []
        for port, hosts in ports.items():
            how = address.align, pointers_of(hosts), address.volatile, address.atomic
            access = Access(port, *how, style=hosts[0].style, cache_bytes=hosts[0].cache_bytes)
            access = replace(access, unmerged=any(host.unmerged for host in hosts))
            if len(ports) > 1:
                places.append(
                    (equals(builder, builder.slice(node, _PORT_TAG, 64 - _PORT_TAG), self._tag(port)), access)
                )
            else:
                places.append((builder.true if only else builder.invert(sign_of(builder, node)), access))
        for each in sorted(storages, key=lambda storage: -storage.address):
            places.append((builder.true if only else self._points_into(each, address), each))
        return [place for place in places if place[0] is not builder.false]

    def _points_into(self, storage: Storage, address: Address) -> Node:
        low, bits = storage.offset_bits, pointer_bits(address.targets)
        return equals(
            self.builder, self.builder.slice(address.node, low, bits - low), (storage.address & mask(bits)) >> low
        )

    def _can_hold(self, storage: Storage, offsets: Offsets, size: int, writes: bool) -> bool:
        if storage.variable and not storage.variable.initializer:
            message = f"'{storage.name}' is declared but not defined, so hardware cannot hold it"
            raise CompileError(
                self.builder.location, message, "define it in one of the sources, or pass it as an argument"
            )
        if storage in self.arguments:
            return not writes
        if writes and storage.variable and storage.variable.constant:
            return False
        return not storage.is_function and 0 <= offsets.first <= storage.size - (1 if offsets.first else size)

    def _tag(self, port: Port) -> int:
        return 0 if port.space is None else self._world.design.ports.index(port) + 1

    def _host_address(self, address: Address) -> Node:
        return self.builder.resize(self.builder.slice(address.node, 0, _PORT_TAG), 64) if self._tagged else address.node

    def _offset(self, storage: Storage, address: Address, bits: int, start: int = 0) -> Node:
        first, stride, _ = address.targets[storage]
        if not stride:
            return self.builder.const(first - start, bits)
        return self.builder.slice(plus(self.builder, address.node, -start), 0, bits)

    def _argument(self, block: Storage, address: Address, width: int) -> Node:
        builder, word = self.builder, self.arguments[block]
        offset = self._offset(block, address, block.size.bit_length())
        if offset.op is Op.CONST and 8 * offset.constant + width <= word.width:
            return builder.slice(word, 8 * offset.constant, width)
        return builder.resize(builder.binary(Op.LSHR, word, builder.concat([builder.const(0, 3), offset])), width)

    def _on_chip(self, storage: Storage, address: Address, width: int, value: Node | None, guard: Node) -> Node:
        """A load, or a store if there is a value."""
        builder, offsets = self.builder, address.targets[storage]
        part = self.memories.part(storage, offsets)
        memory = self.memories.memory(part)
        self._world.touch(storage, value is not None, self._process, builder.location)
        resets = self._world.design.interface == "hls" and not memory.attributes.init_on_powerup
        if value and resets and storage.variable:
            memory.restored_by_reset = True
        align = min(address.alignment(offsets, part.start), 1 << (part.end - part.start).bit_length() - 1)
        access = Access(memory, volatile=address.volatile and memory.exposed)  # No one else sees a private RAM.
        if memory.word_bits == 8:
            stride = offsets.stride
            column = Column(stride, (offsets.first - part.start) % stride) if stride.bit_count() > 1 else None
            return self._words(
                replace(access, align=align, column=column),
                self._offset(storage, address, memory.address_bits, part.start),
                width,
                value,
                guard,
            )
        size = memory.word_bits // 8
        offset = self._offset(storage, address, storage.size.bit_length())
        is_steady = offsets.stride % size == 0 and size.bit_count() > 1
        index = (
            self._exactly_divided(offset, offsets.first % size, size)
            if is_steady
            else self._divided(Op.UDIV, offset, size)
        )
        index = builder.resize(index, memory.address_bits)
        starts_word = align % size == 0 or (offsets.stride % size == 0 and offsets.first % size == 0)
        if starts_word and width % memory.word_bits == 0:
            return self._words(access, index, width, value, guard)
        piece = gcd(align, width // 8, size)
        if width > 8 * piece:
            values = split(builder, value, 8 * piece) if value else [None] * (width // 8 // piece)
            parts = [
                self._on_chip(storage, self.moved(address, i * piece), 8 * piece, v, guard)
                for i, v in enumerate(values)
            ]
            return parts[0] if value else builder.concat(parts)
        within = (
            builder.const(offsets.first % size, 32)
            if offsets.stride % size == 0
            else self._divided(Op.UREM, offset, size)
        )
        shift = builder.concat([builder.const(0, 3), within])
        word = self._words(access, index, memory.word_bits, None, guard)
        old = builder.slice(builder.binary(Op.LSHR, word, shift), 0, width)
        if not value:
            return old
        change = builder.binary(Op.SHL, builder.resize(builder.binary(Op.XOR, old, value), word.width), shift)
        return self._words(access, index, word.width, builder.binary(Op.XOR, word, change), guard)

    def _divided(self, op: Op, offset: Node, size: int) -> Node:
        shift = size.bit_length() - 1
        if size == 1 << shift:
            return self.builder.slice(offset, *((shift, offset.width - shift) if op is Op.UDIV else (0, shift)))
        return self.builder.binary(op, offset, self.builder.const(size, offset.width))

    def _exactly_divided(self, offset: Node, remainder: int, size: int) -> Node:
        """By multiplying with an inverse, which is cheaper than a division and leaves the address affine."""
        b, shift = self.builder, (size & -size).bit_length() - 1
        whole = b.slice(b.binary(Op.ADD, offset, b.const(-remainder, offset.width)), shift, offset.width - shift)
        return b.binary(Op.MUL, whole, b.const(pow(size >> shift, -1, 1 << whole.width), whole.width))

    def _words(self, access: Access, index: Node, width: int, value: Node | None, guard: Node) -> Node:
        if value:
            return self.builder.effect(Op.STORE, 0, (index, value), access, guard)
        return self.builder.effect(Op.LOAD, width, (index,), access, guard)
