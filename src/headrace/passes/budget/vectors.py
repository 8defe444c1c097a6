"""One wide access to global memory for the neighbouring elements of several lanes."""

from collections.abc import Sequence
from dataclasses import replace

from headrace.ir.nodes import Node, Op
from headrace.passes.simplify import Simplifier


def alignment(*amounts: int) -> int:
    return min(amount & -amount for amount in amounts if amount)


def load_vector(b: Simplifier, like: Node, address: Node, align: int, enables: Sequence[Node]) -> Node:
    """There is an enable for each byte."""
    wanted, access = _any(b, enables), replace(like.access, align=align)
    b.location = like.location
    is_whole = enables[0] is enables[-1] is wanted or len(enables) <= align
    args = (address,) if is_whole else (address, b.concat(enables))
    return (
        b.const(0, 8 * len(enables)) if wanted is b.false else b.effect(Op.LOAD, 8 * len(enables), args, access, wanted)
    )


def store_vector(b: Simplifier, like: Node, address: Node, align: int, data: Node, enables: Sequence[Node]) -> None:
    wanted, access = _any(b, enables), replace(like.access, align=align)
    b.location = like.location
    if wanted is not b.false:
        b.effect(Op.STORE, 0, (address, data, *[b.concat(enables)] * (len(set(enables)) > 1)), access, wanted)


def _any(b: Simplifier, conditions: Sequence[Node]) -> Node:
    distinct = [each for each in dict.fromkeys(conditions) if each is not b.false]
    if len(distinct) <= 2 or b.true in distinct:
        return b.any_of(distinct)
    return b.invert(b.equals(b.concat(distinct), 0))


def latest(b: Simplifier, offers: Sequence[tuple[Node, Node]]) -> tuple[Node, Node]:
    """Whether any of some conditions holds, and the value beside the last that does."""
    if len(offers) == 1:
        return offers[0]
    (early, old), (late, new) = latest(b, offers[: len(offers) // 2]), latest(b, offers[len(offers) // 2 :])
    return b.any_of([early, late]), b.select(late, new, old)
