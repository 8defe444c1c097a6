"""The choices that keep a stencil's indices inside an image, as in `a[clamp(x - 1, 0, w - 1)]`."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

from headrace.analysis.affine import INDEX_BITS
from headrace.analysis.spaces.forms import Form
from headrace.analysis.spaces.overlaps import is_steady
from headrace.analysis.spaces.space import Space
from headrace.ir.accesses import is_off_chip
from headrace.ir.conditions import literals
from headrace.ir.nodes import COMPARISONS, Loop, Node, Op, mask
from headrace.ir.region import backward_slice

_MOST_REACH = 8


@dataclass(frozen=True, eq=False)
class Clamp:
    """While its *room*, `high - low + bias`, is not negative, `select` is `arm`.

    Otherwise it is `arm` moved in `direction` by as much as the room is short. That holds for at most `reach`, which
    is a guess that must be tested. The room moves in `direction` with each iteration of `loop`.
    """

    select: Node
    arm: Node
    direction: int
    loop: Loop
    low: Node
    high: Node
    bias: int
    is_signed: bool
    reach: int


class Clamps:
    """Those in the addresses of an innermost loop's loads from global memory. With none, `root` is the loop."""

    def __init__(self, space: Space, loop: Loop) -> None:
        self.space, self.loop = space, loop
        self.of: dict[Node, Clamp] = {}
        first_store = next((at for at, node in enumerate(loop.body) if node.op is Op.STORE), None)
        loads = (node for node in loop.body[:first_store] if node.op is Op.LOAD and is_off_chip(node))
        self.loads = [node for node in loads if len(node.args) == 1 and space.is_foreseeable(node.inputs, loop)]
        """No store comes before these, so they may be made in any order."""
        sources = backward_slice((each.args[0] for each in self.loads), set(space.position), across_iterations=False)
        for node in sorted(filter(_arms, sources), key=space.position.__getitem__):
            if clamp := next(self._readings(node), None):
                self.of[node] = clamp
        self.of = {each.select: each for load in self.loads for each in self.within(space.address(load))}
        self.root = min((each.loop for each in self.of.values()), key=space.position.__getitem__, default=loop)
        if not all(map(self._is_testable, self.of.values())):
            self.of, self.root = {}, loop

    def within(self, form: Form) -> list[Clamp]:
        """Each before those inside it."""
        own = [self.of[atom] for atom in sorted(form.atoms & self.of.keys(), key=self.space.position.__getitem__)]
        return list(dict.fromkeys(n for each in own for n in (each, *self.within(self.space.forms[each.arm]))))

    def moved(self, form: Form, moves: dict[Clamp, int]) -> Form:
        """What a form is where each clamp moves its arm by so much, or else not at all."""
        for clamp in self.within(form):
            value = self.moved(self.space.forms[clamp.arm], moves) + clamp.direction * moves.get(clamp, 0)
            form += form.slope(clamp.select) * (value - Form.of(clamp.select))
        return form

    def room(self, clamp: Clamp) -> Form:
        return self.moved(self.space.forms[clamp.high] - self.space.forms[clamp.low], {}) + clamp.bias

    def _is_testable(self, clamp: Clamp) -> bool:
        """Whether the ends of its loop bound its room, and at most one of some nested clamps ever acts."""
        space, root, rest = self.space, self.root, self.room(clamp) - Form.of(clamp.loop) * clamp.direction
        inside = self.within(space.forms[clamp.high] - space.forms[clamp.low])
        return (
            not any(space.varies(atom, root) for atom in rest.atoms)
            and space.is_foreseeable([clamp.select], root)
            and is_steady(space, clamp.loop, root)
            and sum(bool(each.reach) for each in {*inside, *self.within(Form.of(clamp.select))}) <= 1
        )

    def _readings(self, select: Node) -> Iterator[Clamp]:
        forms = self.space.forms
        for holds, direction in product((True, False), (1, -1)):
            arm, other = _arms(select)[:: 1 if holds else -1]
            shift = (forms[other] - forms[arm]) * direction
            for low, high, bias, test in _orders(select.args[0], holds):
                room = forms[high] - forms[low] + bias
                slack = (-shift - room).constant
                # Where the shift is no match for the room, they must agree at least where that is one short.
                is_exact = test is not Op.EQ and slack in (0, 1)
                if not is_exact and slack != 0 and shift.constant != 1:
                    continue
                bias += slack if is_exact and slack else 0
                room = self.moved(forms[high] - forms[low], {}) + bias
                loops = [each for each in self.space.around[select] if room.slope(each)]
                if loops and room.slope(loops[-1]).constant == direction:
                    reach = self._reach(room, loops[-1], direction)
                    if reach is not None and reach <= (_MOST_REACH if is_exact else 1):
                        yield Clamp(select, arm, direction, loops[-1], low, high, bias, test is not Op.ULT, reach)

    def _reach(self, room: Form, loop: Loop, direction: int) -> int | None:
        """Sizes that the source does not relate, such as an image's and an NDRange's, are taken to be equal."""
        start = room - Form.of(loop) * direction
        ends = [start] if direction > 0 else [start - last for last in self.space.lasts(loop)]
        return max(0, -min(ends, key=lambda each: len(each.atoms)).offset) if ends else None


def _arms(node: Node) -> tuple[Node, ...]:
    """Of a select, or of a condition that counts as a number, as in `x + (x < last)`."""
    if node.op in (Op.ZEXT, Op.SEXT) and node.args[0].width == 1:
        return tuple(Node(Op.CONST, node.width, attr=n) for n in (1 if node.op is Op.ZEXT else mask(node.width), 0))
    return node.args[1:] if node.op is Op.SELECT else ()


def _orders(condition: Node, holds: bool) -> Iterator[tuple[Node, Node, int, Op]]:
    """Each `low, high, bias` for which `high - low + bias >= 0` may be the condition, with its operation."""
    (test, value), *others = literals(condition, holds) or [(condition, holds)]
    if others or test.op not in COMPARISONS or test.args[0].width < INDEX_BITS:
        return
    first, second = test.args
    if test.op is not Op.EQ:
        yield (first, second, -1, test.op) if value else (second, first, 0, test.op)
    elif not value:
        yield from ((first, second, -1, test.op), (second, first, -1, test.op))
