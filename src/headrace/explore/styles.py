"""Which loops must run one iteration at a time, whatever is chosen."""

from headrace.ir.accesses import has_unit, is_cached, is_off_chip
from headrace.ir.nodes import MEMORY_OPS, Loop, walk
from headrace.ir.region import defined_in, inner_loops


def why_never_pipelined(loop: Loop) -> str | None:
    if loop.hints.restarts:
        return "it restarts the loop inside it"
    if loop.hints.callees:
        calls = " and ".join(f"the {each.calls} calls of '{each.name}'" for each in loop.hints.callees)
        return f"{calls} take turns on one copy"
    if loop.hints.why_sequence:
        return loop.hints.why_sequence
    if not loop.asked.pipeline or loop.asked.max_concurrency == 1:
        return "the source asks for one iteration at a time"
    if loop.hints.calls and any(map(is_cached, loop.body)) and not inner_loops(loop):
        return "its cache is written back and forgotten after each call"
    if any(has_unit(node) and node.access.atomic for node in loop.body):
        return "an atomic operation holds the memory port from its load to its store"
    volatile = [node for node in walk(loop.body) if is_off_chip(node) and node.access.volatile]
    if len(volatile) > 1:
        varying = set() if loop.hints.calls else defined_in(loop)
        if any(node.args[0] not in varying for node in volatile):
            return "volatile accesses to fixed addresses, as to a device's registers, keep their order"
    return None


def calls_may_overlap(calls: Loop) -> bool:
    """Whether a process's loop over its calls may be merged with the loops inside it."""
    accesses = (node for node in walk(calls.body) if node.op in MEMORY_OPS)
    return not any(is_off_chip(node) or node.access.memory.exposed for node in accesses)
