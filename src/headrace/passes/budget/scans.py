"""Gives each lane its value of a scan, through a prefix network (Sklansky, 1960) that lies off the recurrence."""

from collections.abc import Callable, Sequence
from typing import TypeAlias, TypeVar

from headrace.analysis.spaces.scans import Join, Kind, Scan
from headrace.ir.nodes import Node, Op
from headrace.passes.budget.points import Point
from headrace.passes.simplify import Simplifier

_T = TypeVar("_T")
_Term: TypeAlias = tuple[Node, Node]
"""Whether there is one, which only LATEST needs to know, and its value."""


def scan_lanes(scan: Scan, present: Node, lanes: Sequence[Point], active: Sequence[Node]) -> list[Node]:
    """The value before each lane, and after the last. What nothing reads of the network is dropped later."""
    b = lanes[0].b
    terms = [_term(scan, lane, when) for lane, when in zip(lanes, active, strict=True)]
    b.location = scan.carried.args[1].location
    totals = prefixes(terms, lambda old, new: _joined(b, scan.join, old, new))
    return [present, *(_joined(b, scan.join, (b.true, present), each)[1] for each in totals)]


def _term(scan: Scan, lane: Point, active: Node) -> _Term:
    b, carried = lane.b, scan.carried
    identity, trial = b.const(scan.join.identity(carried.width), carried.width), lane.moved({})
    trial.known = {arg: lane[arg] for node in _in_order(scan, lane) for arg in node.args if arg not in scan.nodes}
    if scan.join.kind is not Kind.LATEST:
        trial.known[carried] = identity
        for node in _in_order(scan, lane):
            trial.known[node] = _without_identity(b, scan.join, identity, node, trial)
        return b.true, b.select(active, trial[carried.args[1]], identity)
    terms = {carried: (b.false, identity)}
    for node in _in_order(scan, lane):
        (a, x), (c, y) = (terms.get(arg) or (b.true, lane[arg]) for arg in node.args[1:])
        test = lane[node.args[0]]
        terms[node] = b.select(test, a, c), y if a is b.false else x if c is b.false else b.select(test, x, y)
    assigns, value = terms[carried.args[1]]
    return b.all_of([active, assigns]), value


def _in_order(scan: Scan, lane: Point) -> list[Node]:
    return sorted(scan.nodes - {scan.carried}, key=lane.space.position.__getitem__)


def _without_identity(b: Simplifier, join: Join, identity: Node, node: Node, trial: Point) -> Node:
    """The simplifier knows the identities of integers' totals, but not those of comparisons or of floats."""
    values = [trial[arg] for arg in node.args[-2:]]
    is_sum = node.op is Op.CALL and join.kind is Kind.TOTAL
    is_test = node.op is Op.SELECT and not join.operator and node.args[0].args in (node.args[1:], node.args[:0:-1])
    if (is_sum or is_test) and identity in values:
        return values[values[0] is identity]
    return trial[node]


def _joined(b: Simplifier, join: Join, old: _Term, new: _Term) -> _Term:
    if join.kind is Kind.LATEST:
        return b.any_of([old[0], new[0]]), b.select(new[0], new[1], old[1])
    pair = (new[1], old[1]) if join.kind is Kind.LEAST else (old[1], new[1])
    if join.kind is Kind.TOTAL:
        return b.true, b.pure(join.op, old[1].width, pair, join.operator)
    return b.true, b.select(b.pure(join.op, 1, pair, join.operator), new[1], old[1])


def prefixes(terms: list[_T], join: Callable[[_T, _T], _T]) -> list[_T]:
    if len(terms) == 1:
        return terms
    low, high = prefixes(terms[: len(terms) // 2], join), prefixes(terms[len(terms) // 2 :], join)
    return [*low, *(join(low[-1], each) for each in high)]
