"""The constraints on one body's schedule."""

from __future__ import annotations

import heapq
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from headrace.ir.accesses import is_ram_load
from headrace.ir.conditions import Conditions
from headrace.ir.design import Pipe
from headrace.ir.float_blocks import wired_args
from headrace.ir.nodes import PIPE_OPS, Node, Op
from headrace.plan.model import Timing
from headrace.resources.timing import TimingModel

FROM_REGISTER = float("inf")
"""As an edge's `setup`: no logic may come before the value in its cycle. It adds nothing to a path."""


class Edge(NamedTuple):
    """`target`, `distance` iterations later, starts at least `cycles` after `source` does.

    With no `cycles` it waits for the source's value, and needs it `setup` earlier than its other operands.
    An `optional` edge holds only in the attempt to schedule without run-time guards.
    """

    source: Node
    target: Node
    cycles: int | None = None
    distance: int = 0
    setup: float = 0.0
    optional: bool = False


@dataclass(frozen=True)
class Resource:
    """Something of which each cycle has `units`. Operations that never both happen may share one."""

    key: Hashable
    units: int
    cycles: int = 1
    """For how long an operation keeps its unit. Only a sequence has any that keeps it longer."""


class Graph:
    """Starts with the data edges. A RAM is read whatever the guard, so its loads do not wait for that."""

    def __init__(self, nodes: Iterable[Node], model: TimingModel, conditions: Conditions) -> None:
        self.model, self.conditions = model, conditions
        self.timing: dict[Node, Timing] = {node: model.timing(node) for node in nodes}
        self.into: dict[Node, list[Edge]] = {node: [] for node in self.timing}
        self.out_of: dict[Node, list[Edge]] = {node: [] for node in self.timing}
        self.resources: dict[Node, Resource] = {}
        self.margin: dict[Node, float] = {}
        """Time that a value must leave for control logic after it, in the cycle that makes it."""
        self.pinned: set[Node] = set()
        """Values that are best had early, whoever uses them."""
        for node in self.timing:
            if node.op not in (Op.CARRIED, Op.LOOP, Op.RESULT):
                for arg in wired_args(node):
                    self.add(Edge(arg, node))
            if node.guard and not is_ram_load(node):
                self.add(Edge(node.guard, node, setup=model.delays.lut if node.op in PIPE_OPS else 0.0))

    def add_node(self, node: Node, timing: Timing) -> None:
        self.timing[node], self.into[node], self.out_of[node] = timing, [], []
        for value in node.inputs:
            self.add(Edge(value, node))

    def add(self, edge: Edge) -> None:
        if edge.source in self.timing and edge.target in self.timing:
            self.into[edge.target].append(edge)
            self.out_of[edge.source].append(edge)

    def add_unless_circular(self, edge: Edge) -> bool:
        seen, pending = {edge.target}, [edge.target]
        while pending:
            for onward in self.out_of[pending.pop()]:
                if not onward.distance and onward.target not in seen:
                    seen.add(onward.target)
                    pending.append(onward.target)
        if edge.source not in seen:
            self.add(edge)
        return edge.source not in seen

    def descendants(self, node: Node) -> set[Node]:
        """All that waits for a node, in its own iteration or a later one."""
        seen, pending = {node}, [node]
        while pending:
            new = {edge.target for edge in self.out_of[pending.pop()]} - seen
            seen |= new
            pending += new
        return seen

    def leave_margin(self, node: Node, time: float) -> None:
        pending = [node]
        while pending:
            node = pending.pop()
            if node in self.timing and self.margin.get(node, 0.0) < time:
                self.margin[node] = time
                if self.timing[node] == Timing(chained=True):
                    pending += node.args

    def keep_pipe_order(self, nodes: Iterable[Node], reads_may_meet: bool = False) -> None:
        """Pipe operations and fences happen one after another, so that none waits for a later one.

        Conditional reads that meet in one stage, as a merge needs, still do: the earlier word waits in a register.
        The call of a library function with no side effects waits only for itself.
        """
        earlier: list[Node] = []
        requests: dict[Pipe | None, Node] = {}
        last_answers: dict[Pipe | None, Node] = {}
        for node in nodes:
            if node.op not in PIPE_OPS and node.op is not Op.FENCE:
                continue
            if node.op is Op.READ and node.pipe.request in requests:
                self.add(Edge(requests[node.pipe.request], node, node.pipe.latency + 2))
                last_answers[node.pipe.request] = node
            elif node.op is Op.WRITE:
                requests[node.pipe] = node
                if node.pipe in last_answers:  # Unrolled copies of a call share its instance.
                    self.add(Edge(last_answers[node.pipe], node, 1))
            if node.op in PIPE_OPS and node.pipe.is_unordered:
                continue
            for other in reversed(earlier):
                if not self.conditions.exclusive(other.guard, node.guard):
                    reads = reads_may_meet and all(each.op is Op.READ and each.guard for each in (other, node))
                    polls = {other.op, node.op} <= {Op.TRY_READ, Op.TRY_WRITE}
                    together = (reads or polls) and other.pipe is not node.pipe
                    self.add(Edge(other, node, int(not together)))
                    if not together and other.guard in (None, node.guard):
                        break
            earlier.append(node)

    def in_order(self, priority: Callable[[Node], float] | None = None) -> list[Node]:
        """The nodes, each after all that it waits for in its own iteration."""
        index = {node: at for at, node in enumerate(self.timing)}
        waiting = {node: sum(not edge.distance for edge in edges) for node, edges in self.into.items()}
        heap = [(priority(node) if priority else 0, index[node], node) for node, count in waiting.items() if not count]
        heapq.heapify(heap)
        order = []
        while heap:
            order.append(heapq.heappop(heap)[2])
            for edge in self.out_of[order[-1]]:
                if not edge.distance:
                    waiting[edge.target] -= 1
                    if not waiting[edge.target]:
                        rank = priority(edge.target) if priority else 0
                        heapq.heappush(heap, (rank, index[edge.target], edge.target))
        assert len(order) == len(index), "the constraints of one iteration form a cycle"
        return order
