"""The copy of some nests that runs, as written, where a test at run time rules out a faster one."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from headrace.analysis.spaces.space import Space
from headrace.ir.nodes import Loop, LoopHints, Node
from headrace.ir.region import inner_loops, results_of
from headrace.passes.rewrite import Rewriter, noted

_WHY_SEQUENCE = "it runs only if a test at run time rules out the faster copy, so no area is spent on a pipeline"


class Fallback(Rewriter):
    """With the builder and the values of `around`. The ids of its loops end in `mark`."""

    def __init__(self, around: Rewriter, is_small: bool, mark: str) -> None:
        self.b, self.new, self.guard = around.b, dict(around.new), around.guard
        self.around, self.is_small, self.mark = around, is_small, mark

    def build(self, space: Space, roots: Sequence[Loop], is_fast: Node, fast: Mapping[Node, Node]) -> None:
        """Gives `around` the results of whichever copy ran."""
        b, results = self.b, results_of(roots[0], space.body_around(roots[0]))
        self.copy_under(b.all_of([self.guard, b.invert(is_fast)]), [*roots, *results])
        self.around.bind(results, [b.select(is_fast, fast[each], self.value(each)) for each in results])

    def open_loop(self, loop: Loop, guard: Node, hints: LoopHints) -> None:
        why = _WHY_SEQUENCE if self.is_small or inner_loops(loop) else ""
        hints = replace(hints, is_fallback=True, why_sequence=why, id=f"{hints.id}+{self.mark}")
        super().open_loop(loop, guard, noted(hints, "this copy runs if a test at run time rules out the faster one"))
