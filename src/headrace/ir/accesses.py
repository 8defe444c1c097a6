"""Questions about loads and stores that need no analysis."""

from collections.abc import Iterable
from enum import StrEnum

from headrace.ir.design import Memory, Port
from headrace.ir.nodes import MEMORY_OPS, PIPE_OPS, Loop, Node, Op, walk

_MOST_COMPARED_BITS = 20
"""Addresses a megabyte apart are seldom in flight together, and then only cost a stall."""


class Apart(StrEnum):
    """Why two accesses of different iterations need not wait for each other."""

    PROVED = "proved"
    RESTRICT = "restrict"
    IVDEP = "ivdep"
    WORK_ITEMS = "work_items"
    REDONE = "redone"  # an iteration that did meet the other is run again


def is_off_chip(node: Node) -> bool:
    return node.op in MEMORY_OPS and isinstance(node.access.space, Port)


def is_cached(node: Node) -> bool:
    return node.op in MEMORY_OPS and node.access.cache is not None


def has_unit(node: Node) -> bool:
    """Whether an access goes to its port by itself. To the others of its loop, a cached one is like a RAM's."""
    return is_off_chip(node) and not node.access.cache


def is_near_load(node: Node) -> bool:
    """Whether it is from a RAM or a cache."""
    return node.op is Op.LOAD and not has_unit(node)


def lookup_lead(access: Node) -> int:
    """How many stages before a cached access its tag is read."""
    return 1 if access.op is Op.LOAD else 2


def telling_bits(access: Node) -> int:
    """Its addresses, and those of all that it may meet, are the same if they agree in so many low bits."""
    return access.access.cache.reach_bits if access.access.cache else access.args[0].width


def compared_bits(access: Node) -> int:
    """How many low bits of an address an interlock looks at."""
    return min(telling_bits(access), _MOST_COMPARED_BITS) if access.access.cache else telling_bits(access)


def talks_to_outside(node: Node) -> bool:
    """Whether another party could tell from an operation how far a process has come, or the other way round."""
    return node.op in PIPE_OPS or node.op is Op.FENCE or (node.op in MEMORY_OPS and node.access.volatile)


def fills_lines(access: Node) -> bool:
    """Whether a run of such accesses needs a new line in most cycles."""
    return 2 * extent(access) > line_bytes(access)


def is_unbuffered(access: Node, loop: Loop) -> bool:
    """Whether an off-chip access of a pipeline neither reuses nor merges lines."""
    return access.access.volatile or access.access.style == "pipelined" or loop.hints.calls


def port_words(access: Node, loop: Loop) -> float:
    """How many it is expected to take each time."""
    demand = access.access.demand
    return 1.0 if demand is None else (demand.in_lanes if loop.hints.lanes > 1 else demand.alone) / 100


def line_bytes(node: Node) -> int:
    return max(1, node.access.port.data_bits // 8)


def extent(access: Node) -> int:
    """How many addresses an access covers."""
    space = access.access.space
    bits = access.width if access.op is Op.LOAD else access.args[1].width
    return bits // (space.word_bits if isinstance(space, Memory) else 8)


def is_ram_load(node: Node) -> bool:
    return node.op is Op.LOAD and isinstance(node.access.space, Memory)


def is_delayed(node: Node) -> bool:
    """Whether it goes to a delay line, whose words no promise covers, and whose accesses must keep their distance."""
    return isinstance(node.access.space, Memory) and bool(node.access.space.delay)


def memory_accesses(body: Iterable[Node]) -> dict[Memory, list[Node]]:
    accesses: dict[Memory, list[Node]] = {}
    for node in walk(body):
        if node.op in MEMORY_OPS and isinstance(node.access.space, Memory):
            accesses.setdefault(node.access.space, []).append(node)
    return accesses


def space_name(access: Node) -> str:
    """The user's name for what an access goes to."""
    space = access.access.space
    if isinstance(space, Memory):
        return space.array
    return "/".join(pointer.name for pointer in access.access.pointers) or space.name
