"""Accounts for the loops and arrays of the source that have no loop or RAM of their own in the hardware."""

from collections.abc import Iterator

from headrace.ir.accesses import space_name
from headrace.ir.design import Memory
from headrace.ir.nodes import MEMORY_OPS, Loop, walk
from headrace.ir.outline import Outline, SourceArray, SourceLoop, is_named_after
from headrace.plan.model import DesignPlan
from headrace.report import model
from headrace.report.places import place


class Dissolved:
    """What any process of the design builds counts as built, since passes move work to helper processes."""

    def __init__(self, plan: DesignPlan) -> None:
        nodes = [node for each in plan.processes for node in walk(each.process.body)]
        loops = [node for node in nodes if isinstance(node, Loop)]
        starts = [each.location for each in loops if not each.hints.calls]
        starts += [location for each in loops for location in each.hints.merged]
        self._loops = {(each.user.file, each.user.line) for each in starts}
        self._lines = {(f.file, f.line) for each in {node.location for node in nodes} for f in each.frames()}
        self._memories = {
            (space_name(node), node.access.space.location.user)
            for node in nodes
            if node.op in MEMORY_OPS and isinstance(node.access.space, Memory)
        }
        self._merged = {name for each in plan.processes for memory in each.rams for name in memory.members}

    def loops(self, outline: Outline, own: list[model.Loop]) -> Iterator[model.Unrolled]:
        """Each follows the last of the process's `own` loops that starts above it in its file."""
        built = [(where, count) for count, loop in enumerate(own, 1) if (where := loop["place"])]
        lines = {(each.location.file, each.location.line): each for each in outline.loops}
        around: list[SourceLoop] = []
        for (file, line), loop in sorted(lines.items()):
            around = [each for each in around if each.location.file == file and each.last_line >= line]
            if (file, line) not in self._loops:
                above = [(at["line"], count) for at, count in built if at["file"] == file and at["line"] <= line]
                _, after = max(above, default=(0, 0))
                yield model.Unrolled(
                    place=place(loop.location), depth=len(around), after=after, summary=self._fate(loop)
                )
            around.append(loop)

    def arrays(self, outline: Outline, own: list[model.Memory]) -> Iterator[model.Registers]:
        """`own` are the process's RAMs. A constant table among them is placed at its use, not its declaration."""
        for array in sorted(outline.arrays, key=lambda each: (each.location.file, each.location.line)):
            names = [name for name, location in self._memories if location == array.location] + [*self._merged]
            if not any(is_named_after(name, array.name) for name in names) and all(
                memory["name"] != array.name for memory in own
            ):
                yield model.Registers(
                    name=array.name, place=place(array.location), bits=array.bits, summary=_why_registers(array)
                )

    def _fate(self, loop: SourceLoop) -> str:
        if loop.asks_unroll:
            return "fully unrolled, as the source asks"
        if loop.shared_callee:
            return f"a part of the loop over the calls of '{loop.shared_callee}'"
        if not loop.imported:
            return "removed, since it never repeats or its outcome is known without it"
        lines = range(loop.location.line, loop.last_line + 1)
        if any((loop.location.file, line) in self._lines for line in lines):
            return "fully unrolled, since it is short"
        return "removed, since it only moves values or nothing uses them"


def _why_registers(array: SourceArray) -> str:
    if array.asks_registers:
        return "as the source asks"
    return "since it is small or its indices are constant" if array.imported else "since every index is constant"
