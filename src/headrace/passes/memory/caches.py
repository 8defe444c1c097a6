"""Sends groups of off-chip accesses through caches, which a fence at the end of each call writes back."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import islice

from headrace.analysis.cache_groups import CacheGroup
from headrace.ir.accesses import is_off_chip, line_bytes
from headrace.ir.design import Cache, Design
from headrace.ir.nodes import EFFECT_OPS, Loop, Node, Op, walk
from headrace.ir.region import Region
from headrace.passes.rewrite import Rewriter
from headrace.targets.caches import CacheSizes


def cache_for(group: CacheGroup, lines: int) -> Cache:
    """It has no more lines than a call can reach."""
    most = (1 << group.reach_bits) // line_bytes(group.accesses[0])
    return Cache(group.name, min(lines, most), group.reach_bits, group.is_written, len(group.pointers) != 1)


def add_caches(region: Region, chosen: Iterable[tuple[CacheGroup, int]]) -> Region:
    """`chosen` has the number of lines for each group."""
    caches = {node: cache_for(group, lines) for group, lines in chosen for node in group.accesses}
    return _Cacher(caches).rewrite(region) if caches else region


def request_caches(design: Design, sizes: CacheSizes) -> None:
    kernels = {kernel.process: kernel for kernel in design.kernels}
    for process in design.processes:
        accesses = [node for node in walk(process.body) if is_off_chip(node) and node.access.cache_bytes is None]
        constant = {each.name for each in kernels[process].arguments if each.is_constant} if process in kernels else ()
        written = {each for node in accesses if node.op is Op.STORE for each in node.access.pointers}
        for node in accesses:
            pointers, size = node.access.pointers, None if sizes.are_allowed else 0
            if pointers and all(each.name in constant for each in pointers):
                size = sizes.constant
            elif pointers and all(each.restrict and each not in written for each in pointers):
                size = size if sizes.read_only is None else sizes.read_only
            node.attr = replace(node.access, cache_bytes=size)


class _Cacher(Rewriter):
    def __init__(self, caches: dict[Node, Cache]) -> None:
        super().__init__()
        self.caches = caches

    def copy_loop(self, loop: Loop, guard: Node) -> Node:
        if not loop.hints.calls:
            return super().copy_loop(loop, guard)
        end = 1 + max(at for at, node in enumerate(loop.body) if not self.caches.keys().isdisjoint(walk([node])))
        self.open_loop(loop, guard, loop.hints)
        self.copy_all(loop.body[:end])
        # What comes next may be the other copy of the work, and then its fence.
        later = (n for n in loop.body[end:] if n.op in EFFECT_OPS and not (is_off_chip(n) and n.access.untested))
        if not any(node.op is Op.FENCE and not node.guard for node in islice(later, 1)):
            self.b.effect(Op.FENCE, 0, (), None)
        self.copy_all(loop.body[end:])
        return self.close_loop(loop, self.value(loop.repeat))

    def copy_effect(self, node: Node, guard: Node) -> Node | None:
        if node not in self.caches:
            return super().copy_effect(node, guard)
        access = replace(node.access, cache=self.caches[node])
        return self.b.effect(node.op, node.width, self.values(node.args), access, guard)
