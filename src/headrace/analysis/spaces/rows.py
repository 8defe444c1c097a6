"""Whether each iteration of a loop keeps to its own row of an array, where the length of a row is an argument."""

from itertools import product

from headrace.analysis.spaces.forms import Form
from headrace.analysis.spaces.space import Space, accesses_in, array_of
from headrace.ir.accesses import extent, is_off_chip, space_name
from headrace.ir.nodes import Loop, Node, Op
from headrace.ir.region import inner_loops


def may_have_rows(loop: Loop) -> bool:
    """Whether its one inner loop stores, and it has a product or a step that is no constant."""
    inner, steps = inner_loops(loop), {each.args[1] for each in loop.carried}
    if loop.hints.calls or len(inner) != 1 or all(node.op is not Op.STORE for node in inner[0].body):
        return False
    pitches = (node for node in loop.body if node.op is Op.MUL or (node.op is Op.ADD and node in steps))
    return any(node.args[1].op is not Op.CONST for node in pitches)


def own_rows(space: Space, loop: Loop) -> tuple[str, ...]:
    """The arrays and pointers that its inner loop stores to, and in which no two of its iterations meet."""
    (child,), sites = inner_loops(loop), dict[str, list[Node]]()
    for node in accesses_in(loop.body):
        sites.setdefault(space_name(node), []).append(node)
    written = {name: nodes for name, nodes in sites.items() if any(node.op is Op.STORE for node in nodes)}
    if not space.count(child).is_counted or not space.is_entered_in_range(child):
        return ()
    return tuple(name for name, nodes in written.items() if _keep_to_rows(space, loop, child, nodes))


def _keep_to_rows(space: Space, loop: Loop, child: Loop, accesses: list[Node]) -> bool:
    last, pitch = space.count(child).last, space.address(accesses[0]).slope(loop)
    if last is None or not pitch.atoms or any(space.varies(atom, loop) for atom in last.atoms):
        return False
    spans = []
    for node in accesses:
        form = space.address(node)
        step = form.slope(child).constant
        is_alone = len(node.access.pointers) == 1 if is_off_chip(node) else not node.access.memory.attributes.merge
        is_plain = array_of(node) == array_of(accesses[0]) and space.around[node][-1] is child
        if not (is_alone and is_plain and space.is_affine(form, loop)) or step is None or form.slope(loop) != pitch:
            return False
        start = form.without(child).without(loop)
        spans.append((start + last * min(step, 0), start + last * max(step, 0) + extent(node)))

    def is_room(gap: Form) -> bool:
        """For every `last` from 0 up."""
        times = (gap - gap.offset).over(last - last.offset) or 0
        rest = (gap - last * times).constant
        return times >= 0 and rest is not None and rest >= 0

    return all(is_room(pitch + low - high) for (low, _), (_, high) in product(spans, spans))
