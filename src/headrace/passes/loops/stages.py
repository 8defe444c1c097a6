"""Runs the loops inside an outer loop side by side, each one outer iteration behind the one before it.

So one block is copied in while the last is worked on and the one before that is copied out.
"""

from dataclasses import replace

from headrace.analysis.stages import Stages
from headrace.ir.design import Memory
from headrace.ir.nodes import EFFECT_OPS, MEMORY_OPS, Loop, LoopHints, Node, Op, walk
from headrace.ir.region import Region, backward_slice, exports_of, inner_loops, results_of
from headrace.passes.loops.flatten import flatten
from headrace.passes.loops.fuse import Fuser
from headrace.passes.rewrite import Rewriter, noted, substitute


def overlap_stages(nest: Region, stages: Stages) -> Region:
    """Leaves an outer loop with one loop inside it."""
    return _Overlapper(nest, stages).rewrite(nest)


def join_later_stages(nest: Region) -> Region:
    """Makes one loop of all that follows the first inner loop."""
    outer = nest.loops()[0]
    rest = outer.body[outer.body.index(inner_loops(outer)[1]) :]
    if all(node.op not in EFFECT_OPS and node.op is not Op.LOOP for node in rest[1:]):
        return nest
    wrapped = _Wrapper(rest, exports_of(nest)).rewrite(nest)
    once = inner_loops(wrapped.loops()[0])[-1]
    results = results_of(once, wrapped.loops()[0].body)
    old = Region([once, *results], results)
    return substitute(wrapped, old, flatten(old))


class _Wrapper(Rewriter):
    """Puts a loop of one iteration around the end of a body."""

    def __init__(self, rest: list[Node], exports: list[Node]) -> None:
        super().__init__()
        self.rest, self.exports = rest, exports

    def copy_loop(self, loop: Loop, guard: Node) -> Node:
        if self.rest[0] not in loop.body:
            return super().copy_loop(loop, guard)
        b, first = self.b, next(node for node in self.rest if isinstance(node, Loop))
        self.open_loop(loop, guard, loop.hints)
        self.copy_all(loop.body[: -len(self.rest)])
        b.location = first.location
        b.open_loop(LoopHints(id=first.hints.id, most_trips=1))
        self.copy_all(self.rest)
        once = b.close_loop(b.false)
        for value in dict.fromkeys([loop.repeat, *(each.args[1] for each in loop.carried), *self.exports]):
            if value in self.rest:
                self.new[value] = b.result(once, self.value(value))
        return self.close_loop(loop, self.value(loop.repeat))


class _Overlapper(Fuser):
    def __init__(self, nest: Region, stages: Stages) -> None:
        super().__init__()
        self.stage_of, self.stage, self.polled = stages.of, 0, stages.polled
        self.exports = exports_of(nest)
        self.views: list[dict[Node, Node]] = []
        """The values of each stage's own iteration."""
        self.copies = {
            memory: [replace(memory, name=f"{memory.name}_copy{at}", origin=memory.array) for at in range(count)]
            for memory, count in stages.copies.items()
        }
        self.turns: dict[int, Node] = {}
        """For each number of copies, which of them the first stage has."""

    def turn_to(self, loop: Loop) -> None:
        self.work_in(self.stage_of[loop])

    def work_in(self, stage: int) -> None:
        self.stage, self.new = stage, self.views[stage]

    def copy_step(self, loop: Loop, running: dict[Loop, Node]) -> Node:
        """The word that a polled read waits for may answer one that the other stage has yet to send."""
        b, read = self.b, self.polled
        if read is None or read not in loop.body:
            return super().copy_step(loop, running)
        deciding = backward_slice(filter(None, [read.guard]), set(loop.body))
        self.copy_all(node for node in loop.body if node in deciding)
        b.location = read.location
        wanted = b.all_of([running[loop], self.guard_of(read)])
        is_busy = b.any_of(flag for other, flag in running.items() if other is not loop)
        polls, waits = (b.all_of([wanted, each]) for each in (is_busy, b.invert(is_busy)))
        polled = b.effect(Op.TRY_READ, read.width + 1, (), read.pipe, polls)
        awaited = b.effect(Op.READ, read.width, (), read.pipe, waits)
        self.new[read] = b.select(is_busy, b.slice(polled, 0, read.width), awaited)
        is_held = b.all_of([polls, b.invert(b.sign(polled))])
        self.copy_under(b.all_of([running[loop], b.invert(is_held)]), [node for node in loop.body if node is not read])
        return is_held

    def copy_loop(self, loop: Loop, guard: Node) -> Node:
        b, inner = self.b, inner_loops(loop)
        self.views = [dict(self.new) for _ in inner]
        b.open_loop(self.hints(loop), guard)
        active = [b.carried(b.const(not stage, 1), "active") for stage in range(len(inner))]
        for count in dict.fromkeys(map(len, self.copies.values())):
            turn = self.turns[count] = b.carried(b.const(0, (count - 1).bit_length()), "copy")
            b.carry(turn, b.select(b.equals(turn, count - 1), b.const(0, turn.width), b.add(turn, 1)))
        for each in loop.carried:
            self.views[self.stage_of[each]][each] = b.carried(self.value(each.args[0]), each.name)
        handed_on = self.handed_on(loop)
        for value, stage in handed_on:
            self.views[stage][value] = b.unset(value.width, value.name)

        after = self.after_the_loops(loop)
        self.copy_each([node for node in loop.body if node not in after], active)
        guards = {}
        for child in inner:
            self.turn_to(child)
            guards[child] = b.all_of([active[self.stage], self.guard_of(child)])
        self.copy_together(guards, loop.body)
        if self.polled:  # Failed polls are iterations too.
            fused = next(node for node in reversed(b.open_loops[-1].body) if isinstance(node, Loop))
            fused.attr = replace(fused.hints, most_trips=None, nest_trips=None)
        self.copy_each([node for node in loop.body if node in after and node.op not in (Op.LOOP, Op.RESULT)], active)

        b.location = loop.location
        for value, stage in handed_on:
            b.carry(self.views[stage][value], self.views[stage - 1][value])
        for each in loop.carried:
            self.work_in(self.stage_of[each])
            b.carry(self.new[each], b.select(active[self.stage], self.value(each.args[1]), self.new[each]))
        self.work_in(0)
        following = [b.all_of([active[0], self.value(loop.repeat)]), *active[:-1]]
        for flag, value in zip(active, following, strict=True):
            b.carry(flag, value)
        self.work_in(-1)
        return b.close_loop(b.any_of(following))

    def hints(self, loop: Loop) -> LoopHints:
        hints, more = loop.hints, len(self.views) - 1
        hints = replace(hints, asked=replace(hints.asked, ivdep=()), work_items=False)
        hints = replace(hints, most_trips=hints.most_trips and hints.most_trips + more)
        names = ", ".join(dict.fromkeys(f"'{memory.array}'" for memory in self.copies))
        return noted(
            hints, f"{more + 1} of its iterations overlap" + f", each with its own copy of {names}" * bool(names)
        )

    def handed_on(self, loop: Loop) -> list[tuple[Node, int]]:
        """Each value with each later stage that must keep it."""
        last = dict.fromkeys(self.exports, len(self.views) - 1)
        for node in [*loop.carried, *loop.body]:
            for value in (value for each in walk([node]) for value in each.inputs):
                last[value] = max(last.get(value, 0), self.stage_of[node])
        own = (value for value in last if value in self.stage_of)
        return [(value, stage + 1) for value in own for stage in range(self.stage_of[value], last[value])]

    def after_the_loops(self, loop: Loop) -> set[Node]:
        """The inner loops, and what has to wait for that of its own stage."""
        found: set[Node] = set()
        ended = set[int]()
        for node in loop.body:
            stage = self.stage_of[node]
            waits = any(each in found and self.stage_of[each] == stage for each in node.inputs)
            if waits or node.op in (Op.LOOP, Op.RESULT) or (node.op in EFFECT_OPS and stage in ended):
                found.add(node)
            if node.op is Op.LOOP:
                ended.add(stage)
        return found

    def copy_each(self, nodes: list[Node], active: list[Node]) -> None:
        for node in nodes:
            self.work_in(self.stage_of[node])
            self.copy_under(active[self.stage], [node])

    def copy_effect(self, node: Node, guard: Node) -> Node | None:
        space = node.access.space if node.op in MEMORY_OPS else None
        if not isinstance(space, Memory) or space not in self.copies:
            return super().copy_effect(node, guard)
        b, copies, words = self.b, self.copies[space], []
        turn = self.turns[len(copies)]
        for at in range(len(copies)):
            access = replace(node.access, space=copies[(at - self.stage) % len(copies)])
            here = b.all_of([guard, b.equals(turn, at)])
            words.append(b.effect(node.op, node.width, self.values(node.args), access, here))
        return b.choose(turn, words) if node.op is Op.LOAD else None
