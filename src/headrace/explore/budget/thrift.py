"""Keeps the planner from spending area on pointers, where a budget has none to spare or has spent it better."""

from collections.abc import Iterable

from headrace.ir.accesses import is_off_chip, space_name
from headrace.ir.copying import copy_design
from headrace.ir.design import Design, Process
from headrace.ir.nodes import Node, walk


def forgo(process: Process, uncached: Iterable[Node]) -> None:
    """It gets no second copy of its loops, and no cache for what some nodes access."""
    names = (name for node in walk(uncached) if is_off_chip(node) for name in space_name(node).split("/"))
    process.has_one_version, process.uncached = True, tuple(dict.fromkeys([*process.uncached, *names]))


def thrifty(design: Design, has_caches: bool) -> Design:
    design = copy_design(design)
    for process in design.processes:
        forgo(process, [] if has_caches else process.body)
    return design
