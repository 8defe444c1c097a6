"""Lets loads run ahead of stores whose addresses come from loaded data, as in a scatter or a filter.

The loop takes different pointers to be different arrays, and checks that afterwards. An iteration whose load fell
among the addresses stored so far does nothing and ends the loop, which then starts again from that iteration.
"""

from dataclasses import replace

from headrace.analysis.dependence import Dependences, probably_apart
from headrace.ir.accesses import extent, is_off_chip
from headrace.ir.conditions import literals
from headrace.ir.design import HOST_ADDRESS_BITS
from headrace.ir.nodes import EFFECT_OPS, MEMORY_OPS, Loop, LoopHints, Node, Op
from headrace.ir.region import Region, backward_slice
from headrace.passes.loops.speculate import speculate
from headrace.passes.rewrite import Rewriter

_MOST_PAIRS = 24


def assume_apart(nest: Region, dependences: Dependences) -> Region | None:
    """Marks the loads of one innermost loop. The result is wrong until it has been through `check_late`."""
    (loop,) = nest.loops()
    effects = [node for node in loop.body if node.op in EFFECT_OPS]
    can_redo = all(node.op in MEMORY_OPS and not (node.access.volatile or node.access.atomic) for node in effects)
    if not can_redo or loop.hints.calls or loop.asked.speculated_iterations == 0:
        return None
    stores = [node for node in effects if node.op is Op.STORE]
    # An iteration must know whether to do nothing before it does anything.
    early = effects[: effects.index(stores[0])] if stores else []
    loads = {load for load in early for store in stores if _may_meet(store, load, loop, dependences)}
    return _Marker(loads).rewrite(nest) if loads and len(loads) * len(stores) <= _MOST_PAIRS else None


def check_late(nest: Region, dependences: Dependences) -> Region:
    """The marked loop with its checks, inside a loop that restarts it."""
    checker = _Checker(nest, dependences)
    checked = checker.rewrite(nest)
    checked.outputs += [checker.b.result(checked.loops()[0], each) for each in (checker.missed, *checker.state)]
    return _Restarter(len(nest.outputs), len(checker.state)).wrap(speculate(checked, checker.goes_on))


def _may_meet(store: Node, load: Node, loop: Loop, dependences: Dependences) -> bool:
    return probably_apart(store.access, load.access) and dependences.carried(loop, store, load) is not None


class _Marker(Rewriter):
    def __init__(self, loads: set[Node]) -> None:
        super().__init__()
        self.loads = loads

    def copy_effect(self, node: Node, guard: Node) -> Node | None:
        access = replace(node.access, checked_late=node in self.loads)
        return self.b.effect(node.op, node.width, self.values(node.args), access, guard)


class _Checker(Rewriter):
    def __init__(self, nest: Region, dependences: Dependences) -> None:
        super().__init__()
        accesses = list(filter(is_off_chip, nest.loops()[0].body))
        self.pairs = [
            (store, load)
            for store in accesses
            for load in accesses
            if store.op is Op.STORE and load.access.checked_late and probably_apart(store.access, load.access)
            if not dependences.never_meet(store, load)
        ]
        self.grain = min((node.access.align for pair in self.pairs for node in pair), default=1)
        self.windows: dict[Node, tuple[Node, Node]] = {}
        """The lowest and highest grain that each store has touched since the loop started."""
        self.missed = self.goes_on = self.b.false
        self.body = set(nest.loops()[0].body)
        self.state: list[Node] = []

    def copy_loop(self, loop: Loop, guard: Node) -> Node:
        b = self.b
        self.open_loop(loop, guard, replace(loop.hints, exact_trips=False))
        self.state = list(b.open_loops[-1].carried)
        for store in dict.fromkeys(store for store, _ in self.pairs):
            bits = self.grain_bits(store)
            self.windows[store] = b.carried(b.const(-1, bits), "lowest"), b.carried(b.const(0, bits), "highest")
        self.copy_under(b.true, loop.body)
        self.goes_on = self.value(loop.repeat)
        return self.close_loop(loop, b.all_of([self.goes_on, b.invert(self.missed)]))

    def copy_effect(self, node: Node, guard: Node) -> Node | None:
        b = self.b
        if node.op is Op.LOAD and is_off_chip(node) and self.rests_on_guess(node):
            guard = b.all_of([guard, b.invert(self.missed)])
        for low, high in (self.windows[store] for store, load in self.pairs if load is node):
            first, last = self.reach(node)
            outside = b.any_of([b.binary(Op.ULT, last, low), b.binary(Op.ULT, high, first)])
            self.missed = b.any_of([self.missed, b.all_of([guard, b.invert(outside)])])
        if node in self.windows:
            (low, high), (first, last) = self.windows[node], self.reach(node)
            may_store = self.early_part(node)
            b.carry(low, b.select(b.all_of([may_store, b.binary(Op.ULT, first, low)]), first, low))
            b.carry(high, b.select(b.all_of([may_store, b.binary(Op.ULT, high, last)]), last, high))
        return super().copy_effect(node, b.all_of([guard, b.invert(self.missed)]) if node.op is Op.STORE else guard)

    def early_part(self, store: Node) -> Node:
        """Of its guard. A window that waited for a load which waits for the window would slow every iteration."""
        b, loads = self.b, (node for node in self.body if node.op is Op.LOAD and is_off_chip(node))
        late = {load for load in loads if self.rests_on_guess(load)} - backward_slice([store.args[0]], self.body)
        early = [each for each in literals(store.guard) if late.isdisjoint(backward_slice([each[0]], self.body, False))]
        return b.all_of(self.value(node) if holds else b.invert(self.value(node)) for node, holds in early)

    def rests_on_guess(self, load: Node) -> bool:
        """Whether a stale word of its own iteration could send a load anywhere."""
        sources = backward_slice(list(load.inputs), self.body)
        return any(node.op is Op.LOAD and node.access.checked_late for node in sources)

    def grain_bits(self, access: Node) -> int:
        return min(access.args[0].width, HOST_ADDRESS_BITS) - (self.grain.bit_length() - 1)

    def reach(self, access: Node) -> tuple[Node, Node]:
        first = self.b.slice(self.value(access.args[0]), self.grain.bit_length() - 1, self.grain_bits(access))
        return first, self.b.add(first, (extent(access) - 1) // self.grain)


class _Restarter(Rewriter):
    """The nest's outputs are its results, then whether it missed, then its first carried values at that point."""

    def __init__(self, results: int, carried: int) -> None:
        super().__init__()
        self.results, self.carried = results, carried
        self.resumed: dict[Node, Node] = {}

    def wrap(self, nest: Region) -> Region:
        b, (loop,) = self.b, nest.loops()
        at = nest.body.index(loop)
        self.copy_all(nest.body[:at])
        b.location = loop.location
        b.open_loop(LoopHints(restarts=True), self.guard_of(loop))
        self.resumed = {each: b.carried(self.value(each.args[0]), each.name) for each in loop.carried[: self.carried]}
        self.new[loop] = self.copy_loop(loop, b.true)
        self.copy_all(nest.body[at + 1 :])
        outputs = self.values(nest.outputs)
        for register, value in zip(self.resumed.values(), outputs[self.results + 1 :], strict=True):
            b.carry(register, value)
        outer = b.close_loop(outputs[self.results])
        return Region(b.body, [b.result(outer, each) for each in outputs[: self.results]])

    def copy_carried(self, old: Node, initial: Node) -> Node:
        return (
            self.b.carried(self.resumed[old], old.name) if old in self.resumed else super().copy_carried(old, initial)
        )
