"""One cache of a process, with the sites that its loops have asked for."""

from collections.abc import Sequence
from typing import TypeVar

from headrace.ir.nodes import Node
from headrace.plan.caches import Geometry, lane_bytes
from headrace.rtl.lowering.cache.arrays import Arrays
from headrace.rtl.lowering.cache.control import Control
from headrace.rtl.lowering.cache.sites import LoadSite, PrefetchSite, StoreSite
from headrace.rtl.lowering.cache.write_port import Fill, Store, write_lanes
from headrace.rtl.lowering.links import Link
from headrace.rtl.netlist import HIGH, LOW, Module, Signal, any_of

_Site = TypeVar("_Site", LoadSite, StoreSite, PrefetchSite)


class CacheHardware:
    def __init__(self, module: Module, accesses: Sequence[Node], reader: Link, writer: Link | None) -> None:
        self.module, self.reader, self.writer, self.location = module, reader, writer, accesses[0].location
        self.arrays = Arrays(module, Geometry.of(accesses[0]), lane_bytes(accesses))
        self.loads: list[LoadSite] = []
        self.stores: list[StoreSite] = []
        self.prefetches: list[PrefetchSite] = []
        self._writes: list[Store] = []
        self._flushes: list[Signal] = []
        self._flushed = module.wire(f"{self.arrays.name}_flushed", 1)
        self.name = self.arrays.geometry.cache.name
        self.load_is_missing = module.wire(f"{self.arrays.name}_load_is_missing", 1)
        """Of the sequences."""

    def load_site(self, number: int) -> LoadSite:
        return self._site(self.loads, LoadSite, number)

    def store_site(self, number: int) -> StoreSite:
        return self._site(self.stores, StoreSite, number)

    def prefetch_site(self, number: int) -> PrefetchSite:
        return self._site(self.prefetches, PrefetchSite, number)

    def _site(self, sites: list[_Site], kind: type[_Site], number: int) -> _Site:
        if number == len(sites):
            sites.append(kind(self.arrays))
        return sites[number]

    def write(self, site: StoreSite, chosen: Signal, writes: Signal, value: Signal, *enables: Signal) -> None:
        lanes = site.lanes(value.width // 8, enables[0] if enables else None)
        self._writes.append(Store(site, chosen, writes, lanes, value))

    def flush(self, wants: Signal, leaves: Signal) -> Signal:
        """Returns whether to wait. A cache that holds no stores forgets its lines while the process goes on."""
        asked = self.module.register(f"{self.arrays.name}_asked_to_flush", 1, reset=0)
        # A flush that is under way lets no new line in, so it serves this one too.
        self._flushes.append(wants & ~asked)
        if not self.writer:
            asked.write(HIGH, wants).write(LOW, leaves)
            return LOW
        asked.write(HIGH, wants & self._flushed).write(LOW, leaves)
        return wants & ~asked

    def finish(self) -> Control:
        arrays = self.arrays
        sites = [*self.stores, *self.loads]
        control = Control(arrays, sites, self.prefetches, self.reader, self.writer, any_of(self._flushes))
        self._flushed.drive(control.flushed)
        self.load_is_missing.drive(any_of(each.missing for each in self.loads[:1]))
        for site in (*sites, *self.prefetches):
            site.finish()
        arrives, line = (self.reader.inputs[name] for name in ("readdatavalid", "readdata"))
        control.is_filling.drive(write_lanes(arrays, Fill(arrives, control.arriving, line), self._writes))
        return control
