"""Lets atomics go through a cache, where no other process can tell.

A process that has a port's atomics to itself needs nothing more. Where several have some, they take turns: one whose
call is sure to end by itself keeps its turn for the whole call, and any other takes a turn for each operation.
"""

from dataclasses import replace

from headrace.ir.accesses import is_off_chip
from headrace.ir.builder import Builder
from headrace.ir.design import Design, Pipe, Process
from headrace.ir.nodes import PIPE_OPS, Loop, LoopHints, Node, Op, walk
from headrace.ir.region import Region, backward_slice, inner_loops


def share_atomics(design: Design) -> None:
    """Needs the whole design, so it comes before processes are planned apart."""
    watching = {
        process: [n for n in walk(process.body) if is_off_chip(n) and (n.access.atomic or n.access.volatile)]
        for process in design.processes
    }
    contended: dict[Process, list[Node]] = {}
    for process, own in watching.items():
        watched = {node.access.space for other, nodes in watching.items() if other is not process for node in nodes}
        if found := [node for node in own if node.access.atomic and node.access.space in watched]:
            contended[process] = found
    # A volatile store takes no turn, and a volatile load may wait for what a turn holds back.
    takes_turns = not any(node.access.volatile for nodes in watching.values() for node in nodes)
    launched = {kernel.process for kernel in design.kernels}
    keepers = [each for each in contended if takes_turns and _may_keep_turn(each, contended[each], each in launched)]
    for node in (node for process, nodes in contended.items() if process not in keepers for node in nodes):
        node.attr = replace(node.access, contended=True)
    if keepers:
        ends = [_ask_for_turns(process, nodes, process in keepers) for process, nodes in contended.items()]
        design.pipes += (pipe for each in ends for pipe in each)
        taken = {process.name for process in design.processes}
        name = next(each for count in range(len(taken) + 1) if (each := "atomic_turns" + "_" * count) not in taken)
        design.processes.append(Process(name, _arbiter(ends), keepers[0].location))


def _may_keep_turn(process: Process, atomics: list[Node], is_kernel: bool) -> bool:
    """The compute units of one kernel do run together, which is worth giving up only for their innermost loops."""
    calls, *loops = Region(process.body).loops()
    words = [node for node in walk([calls]) if node.op in PIPE_OPS]
    if [node.op for node in words] != [Op.READ, Op.WRITE] or not set(words) <= set(calls.body):
        return False
    if any(loop.repeat.op is Op.CONST for loop in loops) or _may_wait_for(atomics, calls):
        return False
    return any(not set(loop.body).isdisjoint(atomics) for loop in (loops if is_kernel else _deepest(calls)))


def _may_wait_for(atomics: list[Node], calls: Loop) -> bool:
    """Whether what an atomic reads could keep a loop going, even by way of memory."""
    nodes = set(walk(calls.body))
    deciding = backward_slice(Region(calls.body).loops(), nodes)
    if any(node.op is Op.LOAD for node in deciding):
        deciding |= backward_slice((n for n in nodes if n.op is Op.STORE and n not in atomics), nodes)
    return not deciding.isdisjoint(atomics)


def _deepest(calls: Loop) -> list[Loop]:
    level = [calls]
    while below := [inner for loop in level for inner in inner_loops(loop)]:
        level = below
    return level


def _ask_for_turns(process: Process, atomics: list[Node], keeps_turn: bool) -> tuple[Pipe, Pipe]:
    """It writes a word to ask, reads one as its turn starts, and writes another as it ends."""
    asking, granting = (
        Pipe(f"{process.name}_{end}", 1, location=process.location) for end in ("asks_turn", "has_turn")
    )

    def word(op: Op, beside: Node) -> Node:
        guard = None if keeps_turn else beside.guard
        if op is Op.READ:
            return Node(op, 1, (), granting, guard, beside.location)
        return Node(op, 0, (Node(Op.CONST, 1, attr=0),), asking, guard, beside.location)

    for loop in Region(process.body).loops():
        body: list[Node] = []
        for node in loop.body:
            starts = node.op is Op.READ if keeps_turn else node in atomics and node.op is Op.LOAD
            ends = node.op is Op.WRITE if keeps_turn else node in atomics and node.op is Op.STORE
            added = [word(Op.WRITE, node), word(Op.READ, node)] if starts else [word(Op.WRITE, node)] if ends else []
            body += [node, *added] if starts == keeps_turn else [*added, node]
        loop.body = body
    return asking, granting


def _arbiter(ends: list[tuple[Pipe, Pipe]]) -> list[Node]:
    b = Builder()
    b.location = ends[0][0].location
    b.open_loop(LoopHints(calls=True, why_sequence="it gives the kernels their turns at atomics"))
    for asking, granting in ends:
        asks = b.slice(b.effect(Op.TRY_READ, 2, (), asking), 1, 1)
        b.effect(Op.WRITE, 0, (b.false,), granting, asks)
        b.effect(Op.READ, 1, (), asking, asks)
    b.close_loop(b.true)
    return b.body
