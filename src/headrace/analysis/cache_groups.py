"""The sets of off-chip accesses that could each share a cache, with no access outside one able to tell."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import rustworkx

from headrace.analysis.dependence import promised_apart
from headrace.analysis.ranges import Ranges
from headrace.ir.accesses import extent, is_off_chip, line_bytes
from headrace.ir.design import HOST_ADDRESS_BITS, Access, Pointer, Port
from headrace.ir.nodes import Loop, Node, Op, walk
from headrace.ir.region import Region


@dataclass(frozen=True)
class CacheGroup:
    accesses: list[Node]
    span: int | None
    """The most bytes from the first to the last that one call can reach, if that is known."""

    @property
    def port(self) -> Port:
        return self.accesses[0].access.port

    @cached_property
    def pointers(self) -> list[str]:
        return list(dict.fromkeys(each.name for node in self.accesses for each in node.access.pointers))

    @property
    def name(self) -> str:
        return "+".join(self.pointers) or self.port.name

    @property
    def is_written(self) -> bool:
        return any(node.op is Op.STORE for node in self.accesses)

    @property
    def reach_bits(self) -> int:
        """A span may start anywhere in a line."""
        most, line = min(self.port.address_bits, HOST_ADDRESS_BITS), line_bytes(self.accesses[0])
        return min(most, max(2 * line - 1, self.span + line - 2).bit_length()) if self.span else most


def cache_groups(region: Region, ranges: Ranges, tested: set[Node] | None = None) -> list[CacheGroup]:
    """Only those that may be cached. With `tested`, they are as a test of those accesses' pointers would leave them."""
    calls = next((node for node in region.body if isinstance(node, Loop) and node.hints.calls), None)
    accesses = [node for node in walk(region.body) if is_off_chip(node) and not node.access.untested]
    spared = {node for loop in region.loops() if loop.hints.is_fallback for node in loop.body}
    if not calls or not accesses or not spared.isdisjoint(accesses) or _may_be_watched(calls):
        return []
    steady = set(calls.body)
    sets = _meeting([node for node in accesses if tested is None or node in tested], tested is not None)
    groups = [CacheGroup(each, _span(each, steady, ranges)) for each in sets]
    return [group for group in groups if _may_be_cached(group)]


def _may_be_watched(calls: Loop) -> bool:
    """A cache is written back when a call ends, which must not be too late for another party."""
    is_endless = any(isinstance(node, Loop) and node.repeat.op is Op.CONST for node in walk(calls.body))
    return is_endless or any(
        node.access.volatile or node.access.contended for node in filter(is_off_chip, walk(calls.body))
    )


def _meeting(accesses: list[Node], assume_apart: bool) -> list[list[Node]]:
    kinds: dict[tuple[Port, tuple[Pointer, ...]], list[Node]] = {}
    for node in accesses:
        pointers = tuple(replace(each, restrict=each.restrict or assume_apart) for each in node.access.pointers)
        kinds.setdefault((node.access.port, pointers), []).append(node)
    graph: rustworkx.PyGraph[Access, None] = rustworkx.PyGraph()
    graph.add_nodes_from([Access(port, pointers=pointers) for port, pointers in kinds])
    members = list(kinds.values())
    written = [any(node.op is Op.STORE for node in each) for each in members]
    for a, b in combinations(range(len(members)), 2):
        is_named_alike = not set(graph[a].pointers).isdisjoint(graph[b].pointers)
        may_conflict = (written[a] or written[b]) and not promised_apart(graph[a], graph[b])
        if graph[a].space is graph[b].space and (is_named_alike or may_conflict):
            graph.add_edge(a, b, None)
    sets = [
        {node for at in each for node in members[at]}
        for each in sorted(map(sorted, rustworkx.connected_components(graph)))
    ]
    return [[node for node in accesses if node in each] for each in sets]


def _may_be_cached(group: CacheGroup) -> bool:
    loads = [node.access for node in group.accesses if node.op is Op.LOAD]
    stores = [node.access for node in group.accesses if node.op is Op.STORE]
    is_handed_over = any(each.follows for each in loads) or any(each.precedes for each in stores)
    is_asked = any(each.style == "cached" for each in loads)
    others = (
        each.style == "pipelined" or (not is_asked and (each.style or each.cache_bytes == 0)) for each in loads + stores
    )
    is_declined = any(others)
    has_lines = 1 << group.port.address_bits >= 4 * line_bytes(group.accesses[0])
    return bool(loads) and has_lines and not is_handed_over and not is_declined


def _span(accesses: list[Node], steady: set[Node], ranges: Ranges) -> int | None:
    """Each address is split into what stays the same all through a call, and the rest."""
    bases, ends = set(), []
    for access in accesses:
        base, low, high, pending = [], 0, 0, [access.args[0]]
        while pending:
            node = pending.pop()
            if node.op is Op.ADD and (node not in steady or node.args[1].op is Op.CONST):
                pending += node.args
            elif node in steady:
                base.append(id(node))
            else:
                least, most = ranges[node].signed()
                low, high = low + least, high + most
        bases.add(tuple(sorted(base)))
        ends += [low, high + extent(access)]
    return max(ends) - min(ends) if len(bases) == 1 else None
