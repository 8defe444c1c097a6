"""Moves an outer loop's loads, and the making of its inner loops' bounds, into a process that runs ahead of the nest.

A flattened nest must know in each cycle whether the inner loop ends, and a sequence waits out each of its loads.
What they need from memory, or would take long to compute, then waits in a pipe instead of holding up every run.
"""

from dataclasses import dataclass, replace

from headrace.analysis.dependence import Dependences
from headrace.ir.accesses import is_off_chip
from headrace.ir.design import Pipe, Process
from headrace.ir.handover import must_follow
from headrace.ir.nodes import PURE_OPS, Loop, LoopHints, Node, Op, walk
from headrace.ir.region import Region, backward_slice, defined_in, inner_loops
from headrace.passes.rewrite import Rewriter, noted

_BOUNDS_AHEAD = 8


@dataclass(frozen=True)
class RunAhead:
    nest: Region
    process: Process
    pipes: tuple[Pipe, Pipe]


def run_ahead(nest: Region, loop: Loop, name: str, dependences: Dependences) -> RunAhead | None:
    """None if there is nothing to work out, or it all depends on what the nest does."""
    own, inside = [*loop.carried, *loop.body], defined_in(loop)

    def is_early(root: Node) -> bool:
        return all(_can_run_early(node, loop, dependences) for node in backward_slice([root], inside))

    controls = {node for node in loop.body if node.op is Op.LOAD}
    for child in inner_loops(loop):
        deciding = backward_slice([child.repeat], defined_in(child))
        controls.update(filter(None, [child.guard, child.repeat]), (each for node in deciding for each in node.inputs))
    early = [node for node in own if node in controls and is_early(node)]
    if not early or not is_early(loop.repeat):
        return None
    work = backward_slice([*early, loop.repeat], inside)
    loaded: set[Node] = set()
    for node in own:
        if node in work and (node.op is Op.LOAD or not loaded.isdisjoint(node.args)):
            loaded.add(node)
    used_elsewhere = {each for node in walk(nest.body) if node not in work for each in node.inputs}
    fed = [node for node in own if node in early or node is loop.repeat or (node in loaded and node in used_elsewhere)]
    operands = [loop.repeat, *(each for node in own if node in work for each in node.inputs)]
    given = [each for each in dict.fromkeys(operands) if each not in work and each.op is not Op.CONST]
    start = Pipe(f"{name}_start", sum(each.width for each in given) or 1, depth=1, location=loop.location)
    feed = Pipe(f"{name}_bounds", sum(each.width for each in fed), depth=_BOUNDS_AHEAD, location=loop.location)
    # The two pipes take the place of the loads in the order of the process that they leave.
    loads = [node.access for node in own if node in work and node.op is Op.LOAD]
    start.follows = tuple(dict.fromkeys(name for load in loads for name in load.follows))
    feed.precedes = tuple(dict.fromkeys(name for load in loads for name in load.precedes))
    process = Process(name, _Feeder().build(loop, work, given, fed, start, feed), loop.location)
    return RunAhead(_Consumer(given, fed, start, feed, bool(loaded)).rewrite(nest), process, (start, feed))


def _can_run_early(node: Node, loop: Loop, dependences: Dependences) -> bool:
    if node.op is not Op.LOAD:
        return node.op in PURE_OPS or node.op is Op.CARRIED
    writers = (other for other in walk(loop.body) if other.op in (Op.STORE, Op.FENCE))
    untouched = all(other.op is Op.STORE and dependences.never_meet(node, other) for other in writers)
    is_handed_over = any(must_follow(other, node) for other in walk(loop.body))
    may_be_dirty = node.access.volatile or bool(node.access.cache and node.access.cache.is_written)
    return is_off_chip(node) and not may_be_dirty and untouched and not is_handed_over


class _Unpacker(Rewriter):
    def receive(self, pipe: Pipe, values: list[Node]) -> None:
        word, low = self.b.effect(Op.READ, pipe.width, (), pipe), 0
        for value in values:
            self.new[value] = self.b.slice(word, low, value.width)
            low += value.width

    def send(self, pipe: Pipe, values: list[Node], guard: Node | None = None) -> None:
        self.b.effect(Op.WRITE, 0, (self.b.concat(self.values(values) or [self.b.false]),), pipe, guard)


class _Feeder(_Unpacker):
    def build(
        self, loop: Loop, work: set[Node], given: list[Node], fed: list[Node], start: Pipe, feed: Pipe
    ) -> list[Node]:
        b = self.b
        b.location = loop.location
        b.open_loop(LoopHints(calls=True))
        self.receive(start, given)
        b.open_loop(noted(LoopHints(), "runs ahead to fetch what the loops inside it need"))
        carried = [each for each in loop.carried if each in work]
        self.bind(carried, [b.carried(self.value(each.args[0]), each.name) for each in carried])
        self.copy_all(node for node in loop.body if node in work)
        b.location = loop.location
        self.send(feed, fed)
        for each in carried:
            b.carry(self.new[each], self.value(each.args[1]))
        b.close_loop(self.value(loop.repeat))
        b.close_loop(b.true)
        return b.body

    def copy_effect(self, node: Node, guard: Node) -> Node | None:
        return self.b.effect(node.op, node.width, self.values(node.args), replace(node.access, cache=None), guard)


class _Consumer(_Unpacker):
    def __init__(self, given: list[Node], fed: list[Node], start: Pipe, feed: Pipe, loads: bool) -> None:
        super().__init__()
        self.loads = loads
        self.given, self.fed, self.start, self.feed = given, fed, start, feed
        self.is_outermost = True

    def copy_loop(self, loop: Loop, guard: Node) -> Node:
        if not self.is_outermost:
            return super().copy_loop(loop, guard)
        self.is_outermost = False
        if self.loads:
            self.b.effect(Op.FENCE, 0, (), None, guard)
        self.send(self.start, self.given, guard)
        self.open_loop(loop, guard, loop.hints)
        self.receive(self.feed, self.fed)
        self.copy_all(node for node in loop.body if node not in self.fed)
        return self.close_loop(loop, self.value(loop.repeat))
