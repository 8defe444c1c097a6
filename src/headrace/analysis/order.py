"""The orders in which the nodes of a body may stand."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise

from headrace.analysis.need import outside_values
from headrace.ir.nodes import EFFECT_OPS, Loop, Node, Op


def prerequisites(body: list[Node]) -> dict[Node, list[Node]]:
    """What each node must come after: its inputs, and for an effect or a loop the one before."""
    found = {node: list(node.inputs) for node in body}
    for node in body:
        if isinstance(node, Loop):
            found[node] = [*outside_values(node), *filter(None, [node.guard])]
        elif node.op is Op.RESULT:
            found[node] = [node.loop]
    for earlier, later in pairwise(node for node in body if node.op in EFFECT_OPS or node.op is Op.LOOP):
        found[later].append(earlier)
    return {node: [each for each in before if each in found] for node, before in found.items()}


def reordered(body: list[Node], waits: Mapping[Node, Iterable[Node]]) -> list[Node]:
    """As it stands, but that some nodes also come after the given values. Those must not depend on them."""
    before: dict[Node, Sequence[Node]] = dict(prerequisites(body))
    before |= {node: [*before[node], *filter(before.__contains__, more)] for node, more in waits.items()}
    placed: dict[Node, None] = {}
    pending = body[::-1]
    while pending:
        if missing := [each for each in before[pending[-1]] if each not in placed]:
            pending += reversed(missing)
        else:
            placed[pending.pop()] = None
    return list(placed)
