"""The work-items of a kernel with no barrier as an ordinary nest of loops, which a budget may then widen or tile.

A test such as `if (i < n)` around all the work becomes a bound of its loop.
"""

from headrace.analysis.spaces.space import Space
from headrace.ir.conditions import Literal
from headrace.ir.design import Kernel, Memory
from headrace.ir.ndrange import GEOMETRY, GLOBAL_ID, GROUP_ID, ID_BITS, LOCAL_ID
from headrace.ir.nodes import EFFECT_OPS, MEMORY_OPS, PURE_OPS, Loop, LoopHints, Node, Op, walk
from headrace.ir.region import Region, backward_slice, defined_in
from headrace.passes.ndrange.variation import id_of, is_launch
from headrace.passes.rewrite import PlainRewriter


def as_nest(kernel: Kernel) -> list[Node] | None:
    """A body for the kernel's process. None if its work-items do more than load and store."""
    item, ndrange = next(iter(kernel.process.work_item or ()), None), kernel.ndrange
    if not isinstance(item, Loop) or not ndrange or ndrange.lanes > 1 or ndrange.compute_units > 1 or ndrange.barriers:
        return None
    effects = [node for node in walk(item.body) if node.op in EFFECT_OPS and not is_launch(node)]
    if not effects or any(node.op not in MEMORY_OPS or node.access.volatile for node in effects):
        return None
    nester = _Nester(kernel, item, effects)
    body = nester.build()
    return _Trimmer(Space(body), nester.loops).rewrite(Region(body)).body


class _Nester(PlainRewriter):
    def __init__(self, kernel: Kernel, item: Loop, effects: list[Node]) -> None:
        super().__init__()
        assert kernel.ndrange
        self.item, self.ndrange, self.ids = item, kernel.ndrange, dict[int, Node]()
        self.loops: list[Loop] = []
        self.asked = {which for node in walk(item.body) if (which := id_of(node)) is not None}
        is_reused = any(node.op is Op.STORE and isinstance(node.access.space, Memory) for node in effects)
        self.counts_all = any(node.access.atomic for node in effects) or kernel.ndrange.atomics
        self.hints = LoopHints(work_items=not (is_reused or self.counts_all), history=("the loop over work-items",))

    def build(self) -> list[Node]:
        b = self.b
        call, finish = filter(is_launch, self.item.body)
        b.location = self.item.location
        b.open_loop(self.item.hints)
        block = self.new[call] = b.effect(Op.READ, call.width, (), call.pipe)
        repeats = self._open_loops(block)
        self.copy_all(node for node in self.item.body if not is_launch(node))
        b.location = self.item.location
        for repeat in reversed(repeats):
            b.close_loop(repeat)
        self.copy_all([finish])
        b.close_loop(b.true)
        return b.body

    def copy_pure(self, node: Node) -> Node:
        which = id_of(node)
        return super().copy_pure(node) if which is None else self.ids[which]

    def _open_loops(self, block: Node) -> list[Node]:
        """Work-items that differ only in ids which they never ask for all do the same, so one stands for them."""
        b, repeats = self.b, list[Node]()

        def field(name: str, dimension: int) -> Node:
            if name == "local_size" and self.ndrange.required_size:
                return b.const(self.ndrange.required_size[dimension], ID_BITS)
            return b.slice(block, 8 * (self.ndrange.geometry + GEOMETRY[f"{name}_{dimension}"][0]), ID_BITS)

        def count(size: Node, name: str) -> Node:
            self.loops.append(b.open_loop(self.hints))
            counter = b.carried(b.const(0, ID_BITS), name)
            b.carry(counter, following := b.binary(Op.ADD, counter, b.const(1, ID_BITS)))
            repeats.append(b.binary(Op.ULT, following, size))
            return counter

        for d in (each for each in (2, 1, 0) if self.counts_all or any(which % 3 == each for which in self.asked)):
            if self.asked.isdisjoint((LOCAL_ID + d, GROUP_ID + d)):
                place = count(field("global_size", d), f"global_id_{d}")
            else:
                group = self.ids[GROUP_ID + d] = count(field("num_groups", d), f"group_id_{d}")
                local = self.ids[LOCAL_ID + d] = count(field("local_size", d), f"local_id_{d}")
                place = b.binary(Op.ADD, b.binary(Op.MUL, group, field("local_size", d)), local)
            has_offset = self.ndrange.has_offset
            self.ids[GLOBAL_ID + d] = b.binary(Op.ADD, place, field("global_offset", d)) if has_offset else place
        return repeats


class _Trimmer(PlainRewriter):
    def __init__(self, space: Space, loops: list[Loop]) -> None:
        super().__init__()
        self.space, self.loops = space, loops
        self.met: dict[Node, Node] = {}

    def copy_pure(self, node: Node) -> Node:
        if node in self.met:
            return self.met[node]
        args = self.values(node.args)
        if node.op is Op.AND and node.width == 1:
            return self.b.all_of(args)
        return self.b.select(*args) if node.op is Op.SELECT else super().copy_pure(node)

    def copy_loop(self, loop: Loop, guard: Node) -> Node:
        b, tests = self.b, self._limits(loop)
        if not tests:
            return super().copy_loop(loop, guard)
        (counter,) = loop.carried
        entered = self._tested(loop, tests, self.value(counter.args[0]))
        b.location = loop.location
        self.open_loop(loop, b.all_of([guard, entered]), loop.hints)
        self.met |= {node: b.const(holds, 1) for node, holds in tests}
        self.copy_under(b.true, loop.body)
        goes_on = self._tested(loop, tests, self.value(counter.args[1]))
        return self.close_loop(loop, b.all_of([self.value(loop.repeat), goes_on]))

    def _limits(self, loop: Loop) -> list[Literal]:
        """The bounds on its counter that every effect is under. Once one fails it fails for all later ids."""
        space = self.space
        if loop not in self.loops:
            return []
        conditions = [space.conditions(node, loop) for node in walk(loop.body) if node.op in EFFECT_OPS]
        common = [each for each in conditions[0] if all(each in others for others in conditions)]
        own = (each for each in common if space.around.get(each[0], ())[-1:] == (loop,))
        bounds = ((each, space.as_bound(each, loop)) for each in own if space.is_foreseeable([each[0]], loop))
        return [each for each, bound in bounds if bound and bound.is_signed is not None and bound.step > 0]

    def _tested(self, loop: Loop, tests: list[Literal], counter: Node) -> Node:
        b, trial = self.b, PlainRewriter()
        trial.b, trial.guard, trial.new = b, b.true, self.new | {loop.carried[0]: counter}
        needed = backward_slice((node for node, _ in tests), defined_in(loop), across_iterations=False)
        trial.copy_all(node for node in loop.body if node in needed and node.op in PURE_OPS)
        return b.all_of(trial.value(node) if holds else b.invert(trial.value(node)) for node, holds in tests)
