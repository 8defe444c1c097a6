"""The unit that analyses and passes work on."""

from collections.abc import Container, Iterable
from dataclasses import dataclass, field

from headrace.ir.nodes import EFFECT_OPS, Loop, Node, Op, walk


@dataclass(eq=False)
class Region:
    """A body and the values wanted from it. It may use values from outside, which it leaves alone."""

    body: list[Node]
    outputs: list[Node] = field(default_factory=list)

    def loops(self) -> list[Loop]:
        return [node for node in walk(self.body) if isinstance(node, Loop)]


def inner_loops(loop: Loop) -> list[Loop]:
    return [node for node in loop.body if isinstance(node, Loop)]


def around_inner_loop(loop: Loop) -> tuple[list[Node], list[Node]]:
    """What stands before the first, and after it."""
    at = loop.body.index(inner_loops(loop)[0])
    return loop.body[:at], loop.body[at + 1 :]


def results_of(loop: Loop, parent_body: list[Node]) -> list[Node]:
    return [node for node in parent_body if node.op is Op.RESULT and node.loop is loop]


def defined_in(loop: Loop) -> set[Node]:
    return {*loop.carried, *walk(loop.body)}


def backward_slice(roots: Iterable[Node], within: Container[Node], across_iterations: bool = True) -> set[Node]:
    """The nodes of `within` that the roots are computed from, the roots included."""
    found: set[Node] = set()
    pending = list(roots)
    while pending:
        node = pending.pop()
        if node in within and node not in found:
            found.add(node)
            if node.op is Op.RESULT:
                pending.append(node.loop)
            if node.op is not Op.CARRIED or across_iterations:
                pending += node.inputs
    return found


def sources_of(value: Node, within: Container[Node] | None = None, past_effects: bool = True) -> set[Node]:
    """A value and all that it is worked out from. Guards do not count: they decide only whether there is a value."""
    found, pending = set[Node](), [value]
    while pending:
        if (node := pending.pop()) not in found and (within is None or node in within):
            found.add(node)
            pending += node.args if past_effects or node.op not in EFFECT_OPS else ()
    return found


def count_uses(region: Region) -> dict[Node, int]:
    uses: dict[Node, int] = {}
    for value in [*region.outputs, *(each for node in walk(region.body) for each in node.inputs)]:
        uses[value] = uses.get(value, 0) + 1
    return uses


def exports_of(nest: Region) -> list[Node]:
    """The values that a region reads from its loops after they end, once for each read."""
    return [node.args[0] for node in nest.body if node.op is Op.RESULT]
