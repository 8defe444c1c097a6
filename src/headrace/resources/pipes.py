"""The depths that pipes need so that pipelines which they join along several ways can all keep their II.

Each pipeline gets a time at which it starts. A word that is written earlier than it can be used must wait in its pipe.
This is the balancing of delays in a dataflow graph (Gao, 1989).
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import permutations
from math import ceil
from typing import NamedTuple

import rustworkx

from headrace.ir.design import Pipe, PipeRole
from headrace.ir.nodes import PIPE_OPS, Op
from headrace.plan.model import Pipeline, ProcessPlan
from headrace.targets.area import SHALLOW_FIFO_WORDS

_PLAIN_WORDS = 2
"""Any pipe between processes has this many, which let it pass a word in each cycle."""


class _Link(NamedTuple):
    pipe: Pipe
    writer: int
    reader: int
    """The numbers of two pipelines."""
    delay: int
    """The least that the reader starts after the writer."""
    ii: int


def needed_depths(processes: Iterable[ProcessPlan]) -> dict[str, int]:
    """By name, for the pipes with no stated depth that need more than the usual."""
    pipelines = [body for each in processes for body in each.top.bodies() if isinstance(body, Pipeline)]
    links = _on_parallel_ways(list(_links(pipelines)), len(pipelines))
    starts, depths = _starts(links, len(pipelines)), {}
    for link in links:
        wait = starts[link.reader] - starts[link.writer] - link.delay
        if wait and link.pipe.depth <= 1 and not link.pipe.task:
            words = _PLAIN_WORDS + ceil(wait / link.ii)
            depths[link.pipe.name] = words + (words > SHALLOW_FIFO_WORDS)  # A block RAM takes a cycle longer.
    return depths


def _links(pipelines: list[Pipeline]) -> Iterator[_Link]:
    """For each pipe that joins just two."""
    stages: dict[Pipe, tuple[dict[int, int], dict[int, int]]] = defaultdict(lambda: ({}, {}))
    for number, plan in enumerate(pipelines):
        for node in (each for each in plan.nodes if each.op in PIPE_OPS and each.pipe.role is PipeRole.INTERNAL):
            stages[node.pipe][node.op in (Op.READ, Op.TRY_READ)].setdefault(number, plan.schedule.start[node])
    for pipe, (writes, reads) in stages.items():
        if len(writes) == len(reads) == 1:
            ((writer, written),), ((reader, read),) = writes.items(), reads.items()
            latency = 1 + (pipe.depth > SHALLOW_FIFO_WORDS)
            yield _Link(pipe, writer, reader, written + latency - read, max(pipelines[writer].ii, pipelines[reader].ii))


def _on_parallel_ways(links: list[_Link], count: int) -> list[_Link]:
    """Less those in rings, which set their own pace, and those whose writers can simply start later."""
    directed: rustworkx.PyDiGraph[int, None] = rustworkx.PyDiGraph()
    directed.add_nodes_from(range(count))
    directed.add_edges_from_no_data([(each.writer, each.reader) for each in links])
    ring = {node: at for at, group in enumerate(rustworkx.strongly_connected_components(directed)) for node in group}
    links = [each for each in links if ring[each.writer] != ring[each.reader]]
    ways = Counter((each.writer, each.reader) for each in links)
    plain: rustworkx.PyGraph[int, None] = rustworkx.PyGraph()
    plain.add_nodes_from(range(count))
    plain.add_edges_from_no_data(list(ways))
    bridges = {pair for edge in rustworkx.bridges(plain) for pair in permutations(edge) if ways[pair[0], pair[1]] == 1}
    return [each for each in links if (each.writer, each.reader) not in bridges]


def _starts(links: list[_Link], count: int) -> list[int]:
    """As early as the ways in allow, and then later for a pipeline that has more bits going out than coming in."""
    graph: rustworkx.PyDiGraph[int, _Link] = rustworkx.PyDiGraph()
    graph.add_nodes_from(range(count))
    graph.add_edges_from([(each.writer, each.reader, each) for each in links])
    order, starts = list(rustworkx.topological_sort(graph)), [0] * count
    for node in order:
        starts[node] = max((starts[source] + link.delay for source, _, link in graph.in_edges(node)), default=0)
    for node in reversed(order):
        inward, outward = ([link for *_, link in edges] for edges in (graph.in_edges(node), graph.out_edges(node)))
        if sum(each.pipe.width for each in outward) > sum(each.pipe.width for each in inward):
            starts[node] = min(starts[each.reader] - each.delay for each in outward)
    return starts
