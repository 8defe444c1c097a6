"""What a scout runs: the part of some loops that works out their loaded indices, with none of their stores."""

from headrace.analysis.footprints import Footprints
from headrace.ir.accesses import is_off_chip
from headrace.ir.nodes import Node, Op, walk
from headrace.ir.region import backward_slice


def scout_slice(found: Footprints) -> set[Node] | None:
    """None unless a test with no scouted range shows that the scout loads only what the loops themselves will."""
    inside = set(walk(found.work))
    roots = (node for each in found.sightings for node in (each.index, each.access.guard, *each.loops) if node)
    needed = backward_slice(roots, inside)
    loads = [node for node in needed if node.op is Op.LOAD]
    stores = [node for node in inside if node.op is Op.STORE]
    if any(node.op is Op.FENCE for node in inside) or any(_may_change(a, b) for a in stores for b in loads):
        return None
    steering = backward_slice(
        (each for node in needed if node.op in (Op.LOAD, Op.LOOP) for each in node.inputs), needed
    )
    tested_first = [*stores, *steering.intersection(loads)]
    scouted = found.of.keys() - found.unscouted().of.keys()
    return needed if all(scouted.isdisjoint(node.access.pointers) for node in tested_first) else None


def _may_change(store: Node, load: Node) -> bool:
    """Even though all pointers lie apart."""
    if store.access.space is not load.access.space:
        return False
    return not is_off_chip(load) or not set(store.access.pointers).isdisjoint(load.access.pointers)
