"""The shape of a cache, as it follows from its size, its port and its accesses."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from headrace.ir.accesses import extent, is_cached, line_bytes
from headrace.ir.design import HOST_ADDRESS_BITS, Cache, Port
from headrace.ir.nodes import Node, Op

_MISS_CYCLES = 11
"""From a prefetch to the port, and from the port's answer to a look-up that finds it."""
_EVICTION_CYCLES = 5


@dataclass(frozen=True)
class Geometry:
    """How a cache cuts an address: the offset in a line, the slot, and the tag."""

    cache: Cache
    port: Port

    @staticmethod
    def of(access: Node) -> "Geometry":
        assert access.access.cache
        return Geometry(access.access.cache, access.access.port)

    @property
    def line_bytes(self) -> int:
        return max(1, self.port.data_bits // 8)

    @property
    def offset_bits(self) -> int:
        return self.line_bytes.bit_length() - 1

    @property
    def slot_bits(self) -> int:
        return self.cache.lines.bit_length() - 1

    @property
    def line_bits(self) -> int:
        """Of the number of a line."""
        return min(self.port.address_bits, HOST_ADDRESS_BITS) - self.offset_bits

    @property
    def tag_bits(self) -> int:
        """Those that tell apart the lines of one slot. There are none if all that a call can reach fits."""
        return max(0, min(self.cache.reach_bits - self.offset_bits, self.line_bits) - self.slot_bits)

    @property
    def miss_cycles(self) -> int:
        port = self.port
        interconnect = 4 if port.max_burst > 1 else int(port.waitrequest or not port.fixed_latency)
        return port.latency + port.slack + interconnect + _MISS_CYCLES + _EVICTION_CYCLES * self.cache.is_written

    @property
    def most_fetches(self) -> int:
        """In flight. A slot has at most one."""
        return min(self.cache.lines, 1 << (self.miss_cycles - _MISS_CYCLES + 2).bit_length())


def lane_bytes(accesses: Iterable[Node]) -> int:
    """The bytes that are written together, and share a dirty bit."""
    listed = list(accesses)
    stores = (1 if len(node.args) > 2 else extent(node) for node in listed if node.op is Op.STORE)
    return min(stores, default=line_bytes(listed[0]))


def cached_accesses(nodes: Iterable[Node]) -> dict[Cache, list[Node]]:
    found: dict[Cache, list[Node]] = defaultdict(list)
    for node in filter(is_cached, nodes):
        assert node.access.cache
        found[node.access.cache].append(node)
    return found
