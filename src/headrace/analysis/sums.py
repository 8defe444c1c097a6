"""Bounds on carried values that are no plain counters, but that iterations only keep, set or add to."""

from collections.abc import Callable, Iterator
from functools import reduce

from headrace.analysis.facts import Facts, between, join
from headrace.analysis.induction import split_offset
from headrace.ir.conditions import Conditions, Literal
from headrace.ir.nodes import Node, Op, mask
from headrace.ir.spans import Spans, common

SUMMING_OPS = frozenset({Op.SELECT, Op.ADD, Op.SUB})
_DEEPEST = 8
_MOST_CASES, _MOST_PASSED = 16, 48


def within_trips(carried: Node, trips: int, known: Callable[[Node], Facts]) -> Facts | None:
    """What changes by a little in each iteration goes only so far in that many."""
    sources, drifts = {known(carried.args[0])}, dict[Node, tuple[int, int] | None]({carried: (0, 0)})

    def drift(node: Node, depth: int) -> tuple[int, int] | None:
        """How far it can lie from the carried value or from one of the sources. None if it comes from neither."""
        if node not in drifts and node.op in SUMMING_OPS and depth:
            (a, first), (b, second) = ((arg, drift(arg, depth - 1)) for arg in node.args[-2:])
            if node.op is Op.SELECT and (first or second):
                sources.update(known(arm) for arm, own in ((a, first), (b, second)) if not own)
                ends = [*(first or (0,)), *(second or (0,))]
                drifts[node] = min(ends), max(ends)
            elif (base := first or second) and not (second and (first or node.op is Op.SUB)):
                step = known(b if first else a)
                low, high = step.bounds(step.fit[1])
                low, high = (-high, -low) if node.op is Op.SUB else (low, high)
                drifts[node] = base[0] + low, base[1] + high
        return drifts.setdefault(node, None)

    if not (found := drift(carried.args[1], _DEEPEST)):
        return None
    start = reduce(join, sorted(sources))
    return between(carried.width, start.low + trips * min(found[0], 0), start.high + trips * max(found[1], 0))


def below_limit(carried: Node, known: Callable[[Node], Facts]) -> Facts | None:
    """Of a count that starts again at a constant, as in `if (++x == 48) x = 0`, by induction over the iterations."""
    cases = [case for case, _ in zip(_cases(carried.args[1], ()), range(_MOST_CASES + 1), strict=False)]
    rises = [(step, when) for value, when in cases for base, step in [split_offset(value)] if base is carried and step]
    if len(cases) > _MOST_CASES or not rises or any(step < 0 for step, _ in rises):
        return None
    before = [(step, _spans(carried, when)) for step, when in rises]
    limit = max(spans[0][1] + step if spans else 0 for step, spans in before)
    others = [carried.args[0], *(value for value, _ in cases if split_offset(value)[0] is not carried)]
    highest = [high + step for step, spans in before for _, high in common(spans, ((0, limit),))]
    highest += [known(each).unsigned()[1] for each in others]
    return between(carried.width, 0, limit) if max(highest) <= limit <= mask(carried.width) else None


def _cases(value: Node, when: tuple[Literal, ...]) -> Iterator[tuple[Node, tuple[Literal, ...]]]:
    if value.op is not Op.SELECT or len(when) == _DEEPEST:
        yield value, when
        return
    yield from _cases(value.args[1], (*when, (value.args[0], True)))
    yield from _cases(value.args[2], (*when, (value.args[0], False)))


def _spans(value: Node, when: tuple[Literal, ...]) -> Spans:
    conditions, everything = Conditions(), ((0, mask(value.width)),)
    return reduce(
        common, (conditions.implied(*each).get((value, value.width), everything) for each in when), everything
    )


def alignment(carried: Node, known: Callable[[Node], Facts]) -> int:
    """How many low bits stay zero, as in a pointer that loops and branches only pass on or move by whole words."""
    zeros, seen, pending = carried.width, {carried}, list(carried.args)
    while pending and zeros:
        if (node := pending.pop()) in seen:
            continue
        seen.add(node)
        is_passed = node.op in SUMMING_OPS or node.op is Op.RESULT or (node.op is Op.CARRIED and not node.is_unset)
        if is_passed and len(seen) < _MOST_PASSED and known(node).low_zeros < zeros:
            pending += node.args[-2:]
        else:
            zeros = min(zeros, known(node).low_zeros)
    return zeros
