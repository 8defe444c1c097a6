"""Makes one iteration of a loop do the work of several, with one wide access for each stream.

The wide loop starts a few lanes early, to fill its windows or to align its loads, and for a stencil a few rows early.
Lanes outside the bounds have no effect.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

from headrace.analysis.spaces.histograms import Tally
from headrace.analysis.spaces.scans import Scan
from headrace.analysis.spaces.space import Space
from headrace.analysis.spaces.streams import Member, Stream
from headrace.analysis.spaces.widening import Step, Widening
from headrace.ir.accesses import extent, space_name
from headrace.ir.design import Access, Memory
from headrace.ir.nodes import MEMORY_OPS, POINTERS_APART, Loop, LoopHints, Node, Op
from headrace.ir.region import results_of
from headrace.passes.budget.packing import packed
from headrace.passes.budget.points import Point, at_least, first_point
from headrace.passes.budget.scans import scan_lanes
from headrace.passes.budget.sweep import Sweep
from headrace.passes.budget.tallies import Counts
from headrace.passes.budget.vectors import alignment, latest, load_vector, store_vector
from headrace.passes.rewrite import Rewriter, noted

ROW_STEPS = 512
"""The iterations in a row that a line buffer holds, if nothing bounds them. No block RAM is shallower."""


def row_steps(wide: Widening, lanes: int) -> int:
    most = wide.count.most
    return -(-(most + wide.lead) // lanes) if most and most <= 8 * ROW_STEPS * lanes else ROW_STEPS


class Widener(Rewriter):
    """Makes the fast copy of `wide.root`, with the builder and the values of `around`."""

    def __init__(self, around: Rewriter, wide: Widening, lanes: int, name: Callable[[str], str]) -> None:
        self.b, self.new, self.guard = around.b, dict(around.new), around.guard
        self.wide, self.space, self.lanes, self.name = wide, wide.space, lanes, name
        self.start = first_point(self.b, wide.space, wide.root, self.value)
        self.counts = {each: Counts(self.b, each, lanes, name) for each in wide.tallies}
        self.row: Sweep | None = None

    def fits(self) -> Node:
        """Whether the rows fit their buffers, and the streams that decide an exit are aligned alike."""
        b, wide, steps = self.b, self.wide, row_steps(self.wide, self.lanes)
        if wide.rows and (not wide.count.most or wide.count.most + wide.lead > steps * self.lanes):
            return b.invert(at_least(b, self.start.last(wide.loop), steps * self.lanes - wide.lead))
        leads = [self._misalignment(self.start, each) for each in wide.aligned] if len(wide.aligned) > 1 else []
        return b.all_of(b.equals(leads[0], each) for each in leads[1:])

    def build(self, guard: Node, is_alone: bool) -> None:
        """If its process `is_alone` on the ports, tallies need no atomic operation."""
        root = self.wide.root
        for counts in self.counts.values():
            counts.clear(guard)
        self.b.location = root.location
        self.new[root] = self.copy_loop(root, guard)
        self.copy_all(results_of(root, self.space.body_around(root)))
        for counts in self.counts.values():
            counts.add_up(self.start, guard, is_alone)

    def copy_loop(self, loop: Loop, guard: Node) -> Node:
        wide, b = self.wide, self.b
        promises = (*loop.asked.ivdep, *[POINTERS_APART] * (loop in wide.independent))
        hints = replace(loop.hints, asked=replace(loop.asked, ivdep=promises))
        if loop is wide.loop:
            return self._wide_loop(noted(_uncounted(hints), f"widened to {self.lanes} iterations at a time"), guard)
        if loop is not wide.rows:
            self.open_loop(loop, guard, hints)
            self.copy_under(b.true, loop.body)
            return self.close_loop(loop, self.value(loop.repeat))
        start = first_point(b, self.space, loop, self.value)
        last = start.last(loop)
        b.location = loop.location
        b.open_loop(noted(_uncounted(hints), f"the last {wide.lead_rows} rows stay on the chip"), guard)
        self.row = Sweep(start, loop, 1, b.const(wide.lead_rows, wide.lead_rows.bit_length()), last)
        point, kept = start.moved({loop: self.row.number(0)}), {}
        for each in loop.carried:
            if self.space.is_counter(each):
                self.new[each] = point[each]
            else:
                self.new[each] = kept[each] = self.copy_carried(each, self.value(each.args[0]))
        self.copy_under(b.true, loop.body)
        for each, made in kept.items():
            b.carry(made, self.value(each.args[1]))
        return b.close_loop(self.row.repeat)

    def _misalignment(self, start: Point, stream: Stream) -> Node:
        return self.b.slice(start[stream.first.args[0]], stream.stride.bit_length() - 1, self.lanes.bit_length() - 1)

    def _wide_loop(self, hints: LoopHints, guard: Node) -> Node:
        b, wide, loop = self.b, self.wide, self.wide.loop
        start = first_point(b, self.space, wide.rows or loop, self.value)
        if wide.rows:
            is_inside, passed = start.is_inside, {each for each in wide.rows.carried if not self.space.is_counter(each)}
            start.is_inside = lambda node: is_inside(node) and node not in passed
        last = start.last(loop) if wide.count.bounds or wide.count.exact else None
        lead = b.const(wide.lead, max(1, wide.lead.bit_length()))
        lead = self._misalignment(start, wide.aligned[0]) if wide.aligned else lead
        b.location = loop.location
        b.open_loop(hints, guard)
        body = _Body(self, start, Sweep(start, loop, self.lanes, lead, last))
        exports = list(dict.fromkeys(node.args[0] for node in results_of(loop, self.space.body_around(loop))))
        values = body.build(exports)
        b.location = loop.location
        made = b.close_loop(b.all_of([body.sweep.repeat, body.goes_on]))
        self.bind(exports, values)
        return made


def _uncounted(hints: LoopHints) -> LoopHints:
    ivdep = tuple(each for each in hints.asked.ivdep if not each.safelen)
    return replace(hints, asked=replace(hints.asked, ivdep=ivdep), most_trips=None, exact_trips=False)


class _Body:
    def __init__(self, owner: Widener, start: Point, sweep: Sweep) -> None:
        self.owner, self.start, self.sweep, self.b, self.wide = owner, start, sweep, owner.b, owner.wide
        self.space: Space = owner.space
        self.point = cache(self._point)
        self.lanes = [self.point(lane, 0) for lane in range(owner.lanes)]
        self.within = [self.b.all_of([sweep.has(lane), self._has_row(0)]) for lane in range(owner.lanes)]
        self.active, self.goes_on = self.within, self.b.true
        self.after: dict[Node, Node] = {}
        """For each carried value, what it is after the last lane."""

    def build(self, exports: list[Node]) -> list[Node]:
        """Gives the exports as the last lane that ran left them."""
        b, wide, has_exited = self.b, self.wide, not self.wide.count.exits
        for step in wide.order:
            if not has_exited and wide.deciding.isdisjoint(_nodes(step)):
                self._exit()
                has_exited = True
            self._run(step)
        if not has_exited:
            self._exit()
        totals = {} if wide.count.exits else {each.args[1]: value for each, value in self.after.items()}
        offers = ([(when, lane[each]) for when, lane in zip(self.active, self.lanes, strict=True)] for each in exports)
        return [totals.get(each) or latest(b, own)[1] for each, own in zip(exports, offers, strict=True)]

    def _point(self, lane: int, rows_ahead: int) -> Point:
        at, row = {self.wide.loop: self.sweep.number(lane)}, self.owner.row
        return self.start.moved(at | {self.wide.rows: row.number(rows_ahead)} if row and self.wide.rows else at)

    def _has_row(self, ahead: int) -> Node:
        return self.owner.row.has(ahead) if self.owner.row else self.b.true

    def _exit(self) -> None:
        b, exits = self.b, self.wide.count.exits
        stays = [
            b.any_of([b.invert(when), lane.holds(exits)]) for when, lane in zip(self.within, self.lanes, strict=True)
        ]
        self.active = [b.all_of([when, self._all(stays[:lane])]) for lane, when in enumerate(self.within)]
        self.goes_on = self._all(stays)

    def _all(self, conditions: list[Node]) -> Node:
        return self.b.equals(self.b.concat(conditions), -1) if conditions else self.b.true

    def _run(self, step: Step) -> None:
        if isinstance(step, Stream):
            (self._load if step.first.op is Op.LOAD else self._store)(step)
        elif isinstance(step, Tally):
            self.owner.counts[step].count(self.lanes, self.active)
        elif isinstance(step, Scan):
            present = self._carried(step.carried)
            self._pass_on(step.carried, present, scan_lanes(step, present, self.lanes, self.within))
        elif step.op is Op.CARRIED and not self.space.is_counter(step):
            self._delay(step)
        elif step in self.wide.packed:
            self._pack(step)
        elif step in self.wide.tables:
            for lane, when in zip(self.lanes, self._enables(step), strict=True):
                address, enables = lane[step.args[0]], [when] * extent(step)
                lane.known[step] = load_vector(self.b, step, address, step.access.align, enables)
        elif step.op in MEMORY_OPS:
            self._on_chip(step)

    def _delay(self, carried: Node) -> None:
        """A value that only comes from the iteration before."""
        b, present = self.b, self._carried(carried)
        values = [lane[carried.args[1]] for lane in self.lanes]
        begun = [b.all_of([self.sweep.has_begun(lane), self._has_row(0)]) for lane in range(len(values) - 1)]
        before = [b.select(when, value, present) for when, value in zip(begun, values, strict=False)]
        _, after = latest(b, [(b.true, present), *zip(self.within, values, strict=True)])
        self._pass_on(carried, present, [present, *before, after])

    def _pack(self, store: Node) -> None:
        filled, values = packed(self.b, self._enables(store), [lane[store.args[1]] for lane in self.lanes])
        enables, align = (
            [each for each in filled for _ in range(extent(store))],
            alignment(store.access.align, extent(store)),
        )
        store_vector(self.b, store, self.lanes[0][store.args[0]], align, self.b.concat(values), enables)

    def _on_chip(self, access: Node) -> None:
        """A load does no harm in any lane, so lanes that need one word share it."""
        b, loaded = self.b, dict[tuple[Node, ...], Node]()
        for when, lane in zip(self.active, self.lanes, strict=True):
            args, guard = tuple(lane[arg] for arg in access.args), b.all_of([when, lane.guard(access)])
            b.location = access.location
            if access.op is Op.LOAD:
                loaded[args] = lane.known[access] = loaded.get(args) or b.effect(
                    Op.LOAD, access.width, args, access.attr
                )
            elif guard is not b.false:
                b.effect(Op.STORE, 0, args, access.attr, guard)

    def _carried(self, old: Node) -> Node:
        return self.owner.copy_carried(old, self.owner.value(old.args[0]))

    def _pass_on(self, old: Node, present: Node, values: list[Node]) -> None:
        for lane, value in zip(self.lanes, values, strict=False):
            lane.known[old] = value
        self.after[old] = values[-1]
        self.b.carry(present, values[-1])

    def _enables(self, node: Node) -> list[Node]:
        b, guards = self.b, [lane.guard(node) for lane in self.lanes]
        if node in self.wide.deciding and node.guard:  # It is certain only while its guard has held in every lane.
            held = [b.any_of([b.invert(when), guard]) for when, guard in zip(self.within, guards, strict=True)]
            guards = [self._all(held[: lane + 1]) for lane in range(len(held))]
        return [b.all_of(pair) for pair in zip(self.active, guards, strict=True)]

    def _place(self, stream: Stream, member: Member, lane: int) -> int:
        """Of a lane's bytes, from the start of this iteration's cells."""
        size = abs(stream.stride)
        return size * (lane if stream.stride > 0 else len(self.lanes) - 1 - lane) + member.offset - stream.high + size

    def _address(self, stream: Stream) -> tuple[Node, int]:
        """With its alignment."""
        leader = max((each for each in stream.members if each.row == stream.top_row), key=lambda each: each.offset)
        place = self._place(stream, leader, 0)
        align = alignment(*(each.node.access.align for each in stream.members), place, stream.stride)
        if stream in self.wide.aligned:
            align = stream.stride * len(self.lanes)
        return self.b.add(self.lanes[0].address(leader.node), -place), align

    def _load(self, stream: Stream) -> None:
        b, first = self.b, stream.first
        if not stream.stride:
            address, wanted = self.lanes[0].address(first), b.any_of(self._enables(first))
            word = load_vector(b, first, address, first.access.align, [wanted] * extent(first))
            for lane in self.lanes:
                lane.known[first] = word
            return
        size = abs(stream.stride) * len(self.lanes)
        rows = self._rows(stream, load_vector(b, first, *self._address(stream), self._wanted(stream, size)))
        behind = max(0, stream.high - stream.low - abs(stream.stride))
        if behind:
            for at, row in enumerate(rows):
                window = b.unset(8 * behind, f"{space_name(first)}_window")
                rows[at] = b.concat([window, row])
                b.carry(window, b.slice(rows[at], 8 * size, 8 * behind))
        for member in stream.members:
            row = rows[stream.top_row - member.row]
            for at, lane in enumerate(self.lanes):
                lane.known[member.node] = b.slice(
                    row, 8 * (behind + self._place(stream, member, at)), member.node.width
                )

    def _wanted(self, stream: Stream, size: int) -> list[Node]:
        """The bytes that some iteration loads, now or later, and those between two that one does."""
        b, enables = self.b, [self.b.false] * size
        if not stream.lead and not stream.lead_rows:
            for member in stream.members:
                for lane, when in enumerate(self._enables(member.node)):
                    place = self._place(stream, member, lane)
                    for at in range(place, place + extent(member.node)):
                        enables[at] = b.any_of([enables[at], when])
            return enables
        groups: dict[tuple[int, Node | None], list[Member]] = {}
        for member in stream.members:
            groups.setdefault((stream.top_row - member.row, member.node.guard), []).append(member)
        for (ahead, guard), members in groups.items():
            low = min(self._place(stream, each, 0) for each in members)
            high = max(self._place(stream, each, 0) + extent(each.node) for each in members)
            for at in range(size):
                lanes = range((at - high) // stream.stride + 1, (at - low) // stream.stride + 1)
                if guard:
                    wanted = b.any_of(b.all_of([self.sweep.has(n), self.point(n, ahead)[guard]]) for n in lanes)
                else:
                    wanted = (
                        b.all_of([self.sweep.has_begun(lanes[-1]), self.sweep.has_not_ended(lanes[0])])
                        if lanes
                        else b.false
                    )
                enables[at] = b.any_of([enables[at], b.all_of([self._has_row(ahead), wanted])])
        return enables

    def _rows(self, stream: Stream, cells: Node) -> list[Node]:
        """These cells, and those of the rows before."""
        b, count = self.b, stream.lead_rows
        if not count:
            return [cells]
        name, depth = self.owner.name(f"{space_name(stream.first)}_rows"), row_steps(self.wide, len(self.lanes))
        buffer = Memory(name, count * cells.width, depth, location=stream.first.location)
        at = b.resize(self.sweep.step, buffer.address_bits)
        rows = b.concat([cells, b.effect(Op.LOAD, buffer.word_bits, (at,), Access(buffer))])
        b.effect(Op.STORE, 0, (at, b.slice(rows, 0, buffer.word_bits)), Access(buffer))
        return [b.slice(rows, row * cells.width, cells.width) for row in range(count + 1)]

    def _store(self, stream: Stream) -> None:
        b, first = self.b, stream.first
        if not stream.stride:
            wanted, value = latest(
                b, [(when, lane[first.args[1]]) for when, lane in zip(self._enables(first), self.lanes, strict=True)]
            )
            store_vector(b, first, self.lanes[0].address(first), first.access.align, value, [wanted])
            return
        size = abs(stream.stride) * len(self.lanes)
        data, enables = [b.const(0, 8)] * size, [b.false] * size
        for member in stream.members:
            for at, (lane, when) in enumerate(zip(self.lanes, self._enables(member.node), strict=True)):
                for byte in range(extent(member.node)):
                    place, value = (
                        self._place(stream, member, at) + byte,
                        b.slice(lane[member.node.args[1]], 8 * byte, 8),
                    )
                    data[place] = value if enables[place] is b.false else b.select(when, value, data[place])
                    enables[place] = b.any_of([enables[place], when])
        store_vector(b, first, *self._address(stream), b.concat(data), enables)


def _nodes(step: Step) -> list[Node]:
    if isinstance(step, Stream):
        return [each.node for each in step.members]
    return [step.carried] if isinstance(step, Scan) else [step.load] if isinstance(step, Tally) else [step]
