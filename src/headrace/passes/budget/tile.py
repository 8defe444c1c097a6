"""Builds a contraction as one loop, in which the stages of its layout work side by side, each on its own block."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from itertools import product
from math import prod

from headrace.analysis.spaces.addends import Addend, addends
from headrace.analysis.spaces.contractions import Contraction
from headrace.analysis.spaces.dimensions import Dimension
from headrace.analysis.spaces.statements import Operand, State
from headrace.ir.accesses import extent, is_off_chip, space_name
from headrace.ir.nodes import POINTERS_APART, Ivdep, LoopHints, LoopRequests, Node, Op
from headrace.passes.budget.buffers import Box, Buffer, Place
from headrace.passes.budget.layout import Axis, Layout, Role, Shape, Stage
from headrace.passes.budget.points import Point, number, times
from headrace.passes.budget.rounds import PAUSE, Digit, Odometer, Rounds, settled
from headrace.passes.budget.vectors import alignment, load_vector, store_vector
from headrace.passes.simplify import Simplifier

_ROWS_PER_REGISTER = 4
"""An operand passes from each so many rows of lanes to the next through a register."""
_STATE_NAMES = {Role.START: "first", Role.STEP: "so_far", Role.FINISH: "last"}

_Lane = tuple[int, ...]
"""A place on each axis of a stage."""


def first_point(b: Simplifier, contraction: Contraction, outside: Callable[[Node], Node]) -> Point:
    return Point(b, contraction.space, contraction.is_inside, outside, {}, contraction.same)


def tile(start: Point, layout: Layout, guard: Node, name: Callable[[str], str]) -> None:
    b, roots = start.b, layout.contraction.roots
    b.location = roots[0].location
    loop = b.open_loop(LoopHints(), guard)
    rounds = Rounds(start, layout)
    buffers = {key: Buffer(b, shape, _stem(key), name, roots[0].location) for key, shape in layout.shapes.items()}
    slots = {key: _slots(rounds, shape) for key, shape in layout.shapes.items()}
    odometers, port_is_free = [], rounds.go
    for stage in layout.stages:
        builder = _StageBuilder(rounds, stage, buffers, slots)
        builder.build()
        b.location = roots[0].location
        builder.odometer.drive(port_is_free if stage.uses_port else rounds.go)
        port_is_free = builder.odometer.done if stage.uses_port else port_is_free
        odometers.append(builder.odometer)
    b.close_loop(rounds.close(b.any_of(each.active for each in odometers)))
    loop.attr = _hints(layout, buffers)


def _stem(key: object) -> str:
    if isinstance(key, Operand):
        return f"{key.nodes[0].name or 'results' if key.producer else space_name(key.nodes[0])}_tile"
    assert isinstance(key, tuple)
    state, role = key
    return f"{state.final.name or 'sum'}_{_STATE_NAMES[role]}"


def _slots(rounds: Rounds, shape: Shape) -> dict[Stage, Node]:
    if shape.slots == 1:
        return {}
    owner = shape.readers[0] if shape.writer.role is Role.STEP else shape.writer
    newest = rounds.slot(shape.slots, rounds.layout.renewed_by(owner))
    return {each: newest(each.lag) for each in (shape.writer, *shape.readers)}


def _hints(layout: Layout, buffers: Mapping[object, Buffer]) -> LoopHints:
    contraction = layout.contraction
    promises = [POINTERS_APART]
    for buffer in buffers.values():
        writer = buffer.shape.writer
        distance = writer.spacing if buffer.shape.readers == [writer] else PAUSE
        promises.append(Ivdep(distance, array=buffer.name, proved=True))
    for node in (node for stage in layout.stages for node in stage.accesses):
        promises += [] if is_off_chip(node) else [Ivdep(array=node.access.memory.array, proved=True)]
    lanes = " and ".join(str(prod(each.values())) for each in layout.lanes.values())
    root, *others = contraction.dimension
    return replace(
        root.hints,
        asked=LoopRequests(ivdep=tuple(dict.fromkeys(promises))),
        work_items=False,
        most_trips=None,
        exact_trips=False,
        history=(*root.hints.history, f"tiled, with {lanes} steps at a time"),
        merged=tuple(each.location for each in others),
        flattened=tuple(each.location for each in contraction.dimension if any(n.op is Op.LOOP for n in each.body)),
    )


class _StageBuilder:
    def __init__(
        self,
        rounds: Rounds,
        stage: Stage,
        buffers: Mapping[object, Buffer],
        slots: Mapping[object, Mapping[Stage, Node]],
    ) -> None:
        b, layout, statement = rounds.b, rounds.layout, stage.statement
        self.b, self.rounds, self.stage, self.buffers, self.slots = b, rounds, stage, buffers, slots
        self.layout, self.contraction = layout, layout.contraction
        self.digits = {
            each: Digit(b, self._last(each), stage.lanes[each], each.span(layout.sizes)) for each in stage.axes
        }
        end = "closes" if stage.role is Role.FINISH else "opens"
        enabled = b.all_of([rounds.is_valid(stage.lag), rounds.is_at(end, layout.renewed_by(stage), stage.lag)])
        inner = len(statement.summed)
        fewest = prod(-(-self._shortest(each.unit) // stage.lanes[each]) for each in stage.axes[inner:])
        spacing = stage.spacing if statement.summed and fewest < stage.spacing else 1
        self.odometer = Odometer(b, list(self.digits.values()), enabled, inner, spacing, stage.rests)
        self.lanes = {lane: self._point(lane) for lane in product(*(range(stage.lanes[each]) for each in stage.axes))}

    def build(self) -> None:
        stage, statement = self.stage, self.stage.statement
        if stage.role is Role.STEP:
            self._step()
            return
        for state in statement.states if stage.role is Role.FINISH else ():
            self._bind((state, Role.FINISH), [state.final])
        for load in (node for node in stage.accesses if node.op is Op.LOAD):
            self._load(load)
        if stage.operand:
            self._write(stage.operand, stage.accesses[0])
        for state in statement.states if stage.role is Role.START else ():
            if state.initial:
                self._write((state, Role.START), state.initial)
        if stage.role is Role.FINISH:
            for store, value in statement.stores:
                self._store(store, value)
            for operand in (each for each in self.contraction.operands if each.producer is statement):
                self._write(operand, operand.nodes[0])

    def _shortest(self, dimension: Dimension) -> int:
        size, exact = self.layout.sizes[dimension], dimension.count.exact
        return (exact - 1) % size + 1 if exact else 1

    def _last(self, axis: Axis) -> Node:
        b, bits = self.b, axis.span(self.layout.sizes).bit_length()
        total = b.const(0, bits)
        for each, factor in axis.terms:
            total = b.add(total, times(b, b.resize(self.rounds.last(each, self.stage.lag), bits), abs(factor)))
        return total if len(axis.terms) == 1 else settled(b, total)

    def _point(self, lane: _Lane) -> Point:
        """An axis moves its first dimension alone. The others stand where its index is least."""
        b, rounds, lag, at = self.b, self.rounds, self.stage.lag, dict[Dimension, Node]()
        for each in (each for each in self.stage.dimensions if each.parent):
            assert each.parent
            at[each.parent] = rounds.widest(each, rounds.base(each.parent, lag), rounds.last(each.parent, lag))
        for axis, place in zip(self.stage.axes, lane, strict=True):
            for each, factor in axis.terms:
                base = rounds.base(each, lag)
                further = (
                    self.digits[axis].offset if each is axis.unit else rounds.last(each, lag) if factor < 0 else b.false
                )
                width = max(base.width, further.width) + 1
                total = b.add(b.resize(base, width), b.resize(further, width))
                at[each] = number(b, total, place if each is axis.unit else 0)
        return rounds.start.moved({loop: value for each, value in at.items() for loop in each.loops})

    def _within(self, lane: _Lane, axes: list[Axis]) -> Node:
        b, point, found = self.b, self.lanes[lane], []
        for axis, place in zip(self.stage.axes, lane, strict=True):
            if axis in axes:
                found.append(self.digits[axis].has(place))
                if axis.unit.parent in self.stage.dimensions:
                    last, own = number(b, point.last(axis.unit.loop)), point.at[axis.unit.loop]
                    last, own = (b.resize(each, max(last.width, own.width), signed=True) for each in (last, own))
                    found.append(b.invert(b.binary(Op.SLT, last, own)))
        return b.all_of(found)

    def _places(self, shape: Shape) -> dict[Axis, Place]:
        b, places = self.b, {}
        for axis in shape.axes:
            span, banks, is_whole = self.stage.span(axis), shape.banks[axis], shape.is_whole(self.stage, axis)
            if is_whole and axis in self.digits:
                places[axis] = Place(*self.digits[axis].split(banks // span), span, True)
                continue
            bits, low = (shape.rows[axis] * banks).bit_length() + 1, span.bit_length() - 1 if is_whole else 0
            index = b.const(0, bits)
            for each, factor in axis.terms:
                digit = self.digits[Axis.of(each)]
                offset = b.resize(digit.offset, bits)
                if factor < 0:
                    offset = b.binary(Op.SUB, b.resize(digit.last, bits), b.add(offset, digit.step - 1))
                index = b.add(index, times(b, offset, abs(factor)))
            high = banks.bit_length() - 1
            bank = b.slice(index, low, high - low) if high > low else b.false
            places[axis] = Place(b.shift_right(index, high), bank, span, is_whole)
        return places

    def _key(self, shape: Shape, lane: _Lane) -> tuple[int, ...]:
        """Of a lane's element in the box that its stage reads or writes."""
        own = dict(zip(self.stage.axes, lane, strict=True))

        def place(each: Dimension, factor: int) -> int:
            at = own[Axis.of(each)]
            return abs(factor) * (at if factor > 0 else self.stage.lanes[Axis.of(each)] - 1 - at)

        return tuple(own[axis] if axis in own else sum(place(*term) for term in axis.terms) for axis in shape.axes)

    def _read(self, key: object) -> dict[_Lane, Node]:
        buffer = self.buffers[key]
        box = buffer.read(self._places(buffer.shape), self.slots[key].get(self.stage))
        return {lane: box[self._key(buffer.shape, lane)] for lane in self.lanes}

    def _put(self, key: object, values: Mapping[_Lane, Node]) -> None:
        buffer = self.buffers[key]
        box: Box = {self._key(buffer.shape, lane): value for lane, value in values.items()}
        buffer.write(self._places(buffer.shape), self.slots[key].get(self.stage), box, self.odometer.works)

    def _bind(self, key: object, nodes: list[Node]) -> None:
        for lane, value in self._read(key).items():
            self.lanes[lane].known |= dict.fromkeys(nodes, self._handed_down(key, lane, value))

    def _handed_down(self, key: object, lane: _Lane, value: Node) -> Node:
        """Each row of lanes has RAMs of its own, and so may be a few cycles behind the row before."""
        if isinstance(key, Operand):
            word = self.layout.shapes[self.stage.statement.states[0], Role.FINISH].word
            rows = (
                at
                for axis, at in zip(self.stage.axes, lane, strict=True)
                if axis != word and axis.unit in self.stage.statement.kept and axis.unit not in key.dimensions
            )
            for _ in range(sum(rows) // _ROWS_PER_REGISTER):
                value = self.b.pure(Op.REGISTER, value.width, (value,))
        return value

    def _write(self, key: object, value: Node) -> None:
        self._put(key, {lane: point[value] for lane, point in self.lanes.items()})

    def _step(self) -> None:
        """The lanes of a summed dimension form a chain, in the order of the source."""
        b, statement, axes = self.b, self.stage.statement, self.stage.axes
        summed = axes[: len(statement.summed)]
        for operand in statement.operands:
            self._bind(operand, operand.nodes)
        values = {state: self._present(state, summed) for state in statement.states if state.initial}
        sums = {state: addends(self.contraction, statement, state) for state in values}
        ends: dict[State, dict[_Lane, Node]] = {state: {} for state in statement.states}
        for lane, point in self.lanes.items():
            own = (*[0] * len(summed), *lane[len(summed) :])
            point.known |= {state.present: present[own] for state, present in values.items()}
            happens = b.all_of([self._within(lane, summed), point.holds(statement.conditions)])
            for state in statement.states:
                if state in values:
                    ends[state][own] = values[state][own] = self._next(state, sums[state], point, happens)
                else:
                    ends[state][own] = point[state.following]
        for state, last in ends.items():
            for role in (Role.STEP, Role.FINISH) if state in values else (Role.FINISH,):
                self._put((state, role), last)

    def _next(self, state: State, terms: list[Addend] | None, point: Point, happens: Node) -> Node:
        """A sum takes a zero where it is to stay, so that the chain has only adders and can become a tree."""
        b, total = self.b, point[state.present]
        if terms is None:
            return b.select(happens, point[state.following], total)
        for op, term, conditions in terms:
            counts = b.all_of([happens, point.holds(conditions)])
            total = b.binary(op, total, b.select(counts, point[term], b.const(0, total.width)))
        return total

    def _present(self, state: State, summed: list[Axis]) -> dict[_Lane, Node]:
        b, key = self.b, (state, Role.START)
        assert state.initial
        opens = self.rounds.is_at("opens", self.stage.statement.summed, self.stage.lag)
        is_first = b.all_of([opens, *(b.equals(self.digits[each].offset, 0) for each in summed)])
        first = self._read(key) if key in self.buffers else {n: point[state.initial] for n, point in self.lanes.items()}
        return {lane: b.select(is_first, first[lane], value) for lane, value in self._read((state, Role.STEP)).items()}

    def _enables(self, access: Node) -> list[Node]:
        b, conditions = self.b, self.contraction.conditions[access]
        return [
            b.all_of([self.odometer.works, self._within(lane, self.stage.axes), point.holds(conditions)])
            for lane, point in self.lanes.items()
        ]

    def _vector(self, access: Node) -> tuple[Node, int, list[int]]:
        """Its address and alignment, and where in it each lane's element starts."""
        points = list(self.lanes.values())
        stride = self.contraction.slope(access, self.stage.axes[-1].unit).offset if len(points) > 1 else 0
        places = [abs(stride) * (at if stride > 0 else len(points) - 1 - at) for at in range(len(points))]
        address = self.b.add(points[0].address(access), -places[0])
        return address, alignment(access.access.align, stride), places

    def _bytes(self, access: Node, places: list[int]) -> list[Node]:
        enables = [self.b.false] * (max(places) + extent(access))
        for place, when in zip(places, self._enables(access), strict=True):
            enables[place : place + extent(access)] = [self.b.any_of([enables[place], when])] * extent(access)
        return enables

    def _load(self, load: Node) -> None:
        b = self.b
        if is_off_chip(load):
            address, align, places = self._vector(load)
            vector = load_vector(b, load, address, align, self._bytes(load, places))
            for point, place in zip(self.lanes.values(), places, strict=True):
                point.known[load] = b.slice(vector, 8 * place, load.width)
            return
        for point, address in zip(self.lanes.values(), self._words(load), strict=True):
            point.known[load] = b.effect(Op.LOAD, load.width, (address,), load.attr)

    def _store(self, store: Node, value: Node) -> None:
        b, values = self.b, [point[value] for point in self.lanes.values()]
        if is_off_chip(store):
            address, align, places = self._vector(store)
            data = [b.const(0, 8)] * (max(places) + extent(store))
            for place, each in zip(places, values, strict=True):
                data[place : place + extent(store)] = [b.slice(each, 8 * at, 8) for at in range(extent(store))]
            store_vector(b, store, address, align, b.concat(data), self._bytes(store, places))
            return
        for address, each, when in zip(self._words(store), values, self._enables(store), strict=True):
            if when is not b.false:
                b.effect(Op.STORE, 0, (address, each), store.attr, when)

    def _words(self, access: Node) -> Iterator[Node]:
        """On the chip, the lanes have one whole group of neighbours. Their addresses show that, for banking."""
        b, count = self.b, len(self.lanes)
        first = next(iter(self.lanes.values()))[access.args[0]]
        is_spread = count > 1 and self.contraction.slope(access, self.stage.axes[-1].unit)
        bits = min(first.width, (count * extent(access)).bit_length() - 1) if is_spread else 0
        for lane in range(count):
            high = [b.slice(first, bits, first.width - bits)] if bits < first.width else []
            yield b.concat([b.const(lane * extent(access), bits), *high]) if bits else first
