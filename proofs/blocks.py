"""The hardware that is proved: library blocks as shipped, and parts of the top level as the compiler builds them."""

import re
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from importlib.resources import files
from types import SimpleNamespace
from typing import Any
from unittest import mock

from headrace.diagnostics import NOWHERE
from headrace.ir.design import Access, Cache, Design, Port, Process
from headrace.ir.nodes import Node, Op
from headrace.rtl.boundary import MemoryLink
from headrace.rtl.interfaces import issue, wishbone
from headrace.rtl.interfaces.agents import RegisterAgent
from headrace.rtl.interfaces.arbiter import round_robin
from headrace.rtl.interfaces.axi import host, ordering
from headrace.rtl.interfaces.axi.control import AxiRegisters
from headrace.rtl.interfaces.memory_ports import connect_ports
from headrace.rtl.interfaces.port_use import Link, Order, PortUse
from headrace.rtl.interfaces.processes import Bundle
from headrace.rtl.interfaces.shell import Shell
from headrace.rtl.interfaces.wishbone import WishboneRegisters
from headrace.rtl.lowering.cache.hardware import CacheHardware
from headrace.rtl.lowering.links import add_link
from headrace.rtl.netlist import HIGH, Module, concat
from headrace.rtl.verilog import print_modules
from headrace.targets.buses import Bus
from proofs.model_checker import Proof

_ADDRESS_BITS = 3
_BLOCKS = ("fifo.v", "picker.v", "load_unit.v", "word_unit.v", "gather_unit.v", "store_unit.v")
_SHORT_QUEUES = (
    (issue, "_DEEPEST_QUEUE", 2),
    (wishbone, "_ROUND_TRIP", 0),
    (host, "REMEMBERED_WRITES", 2),
    (ordering, "REMEMBERED_WRITES", 2),
)
"""So that a proof sees them full."""


def block(name: str, depth: int = 0, **macros: int) -> Proof:
    shipped = {each: (files("headrace.rtl") / "blocks" / each).read_text() for each in _BLOCKS}
    return Proof(f"{name}_bench", shipped, macros, depth)


def fifo(words: int, in_ram: bool = False) -> Proof:
    """A queue that is deep enough for block RAM is too deep to prove, so `in_ram` moves that threshold."""
    proof = block("fifo", DEPTH=words, IN_RAM=int(in_ram))
    before, after = proof.verilog["fifo.v"].split("if (DEPTH <= 16)")
    return replace(proof, verilog={"fifo.v": f"{before}if (0){after}"}) if in_ram else proof


def arbiter(requesters: int) -> Proof:
    module = Module("subject")
    requests, taken, stay = module.input("requests", requesters), module.input("taken", 1), module.input("stay", 1)
    grants = round_robin(module, "port", [requests.bits(at) for at in range(requesters)], taken, stay)
    module.output("grants", requesters).drive(concat(grants))
    return Proof("arbiter_bench", print_modules(module, "subject"), {"N": requesters})


def registers(bus: Bus, agent: Callable[[Shell], RegisterAgent], holds: bool) -> Proof:
    """The agent before a register of one bit, at word 1 of four."""
    shell = Shell(Module("subject"), "hls", bus)
    pins, module = agent(shell), shell.module
    access, is_ours = pins.access, pins.address(2).bits(0, 2).equals(1)
    kept = module.register("kept", 1, reset=0)
    kept.write(access.writedata.bits(0), access.write & is_ours & access.byteenable.bits(0))
    word = module.register("word", 32)
    word.write(module.input("junk", 32), ~access.read) if not holds else None
    pins.answer(word.write((kept & is_ours).resized(32), access.read), holds)
    return Proof(f"{bus}_registers_bench", print_modules(module, "subject"))


def memory_port(bus: Bus, max_burst: int, depth: int = 0) -> Proof:
    """The arbiter, the queues and the host of a port that two loads and a store share, with their links as pins."""
    shell, process = Shell(Module("subject"), "hls", bus), Process("kernel", [])
    port = Port("mem", 8, _ADDRESS_BITS, latency=1, max_burst=max_burst)
    if bus is not Bus.AVALON:
        shell.faults.expect(1)

    def link(name: str, outstanding: int) -> Link:
        shown = {"valid": 1, "address": _ADDRESS_BITS} | ({} if outstanding else {"writedata": 8, "byteenable": 1})
        given = {"ready": 1} | ({"readdata": 8, "readdatavalid": 1} if outstanding else {})
        inputs = {f"{name}_{role}": shell.module.output(f"{name}_{role}", bits) for role, bits in given.items()}
        outputs = {f"{name}_{role}": shell.module.input(f"{name}_{role}", bits) for role, bits in shown.items()}
        made = MemoryLink(port, name, not outstanding, NOWHERE, outstanding, streams=max_burst > 1)
        return made, Bundle(process, name, inputs, outputs)

    use = PortUse(Design("subject", "hls"), port, 0, [link("single", 1), link("stream", 2), link("store", 0)], False)
    vars(use)["order"] = Order.BY_ADDRESS
    processes: Any = SimpleNamespace(locks={port: {}})
    with ExitStack() as patches:
        for module, name, words in _SHORT_QUEUES:
            patches.enter_context(mock.patch.object(module, name, words))
        connect_ports(shell, processes, [use])
    shell.faults.finish()
    return Proof(
        "memory_port_bench",
        print_modules(shell.module, "subject"),
        {bus.name: 1, "BURST": max_burst},
        depth,
    )


def cache(depth: int) -> Proof:
    """With the sites of one load, one store and one prefetch as pins."""
    module, port = Module("subject"), Port("mem", 8, 2, latency=1)
    access = Access(port, cache=Cache("mem", lines=2, reach_bits=2, is_written=True))
    links = add_link(module, "reader", port, writes=False), add_link(module, "writer", port, writes=True)
    hardware = CacheHardware(module, [Node(Op.LOAD, 8, (), access)], *links)
    load, store, prefetch = hardware.load_site(0), hardware.store_site(0), hardware.prefetch_site(0)
    for name, site in (("load", load), ("store", store), ("prefetch", prefetch)):
        site.look_up(HIGH, module.input(f"{name}_starts", 1), module.input(f"{name}_address", 2))
    load.read(module.input("load_steps", 1), HIGH, module.input("load_waits", 1))
    store.wait(module.input("store_steps", 1), waits := module.input("store_waits", 1))
    hardware.write(store, waits, module.input("store_fires", 1), module.input("store_data", 8))
    flushing, flush_waits = module.input("flushing", 1), module.output("flush_waits", 1)
    flush_waits.drive(hardware.flush(flushing, flushing & ~flush_waits))
    shown = {"load_missing": load.missing, "load_data": load.part(8), "store_is_ready": store.is_ready}
    for name, signal in (shown | {"prefetch_may_start": prefetch.may_start}).items():
        module.output(name, signal.width).drive(signal)
    hardware.finish()
    # As a simulator sees them, RAMs start at zero, and give a wrong word to a read that meets a write.
    texts = print_modules(module, "subject")
    return Proof(
        "cache_bench",
        {name: re.sub("// synthesis translate_.*", "", texts[name]) for name in texts},
        {},
        depth,
    )


QUICK: dict[str, Callable[[], Proof]] = {
    **{f"fifo of {depth}": partial(fifo, depth) for depth in (1, 2, 3)},
    "fifo of 3 in block RAM": partial(fifo, 3, True),
    "arbiter of 3": partial(arbiter, 3),
    "AXI4-Lite registers": partial(registers, Bus.AXI, AxiRegisters, False),
    "Wishbone registers": partial(registers, Bus.WISHBONE, WishboneRegisters, False),
    "Avalon port": partial(memory_port, Bus.AVALON, 1),
    "Avalon port's first burst": partial(memory_port, Bus.AVALON, 2, 8),
    "store unit": partial(block, "store_unit", BYTES=1),
}
SLOW: dict[str, Callable[[], Proof]] = {
    **{f"fifo of {depth}": partial(fifo, depth) for depth in (4, 5, 8)},
    **{f"fifo of {depth} in block RAM": partial(fifo, depth, True) for depth in (4, 5, 8)},
    **{f"arbiter of {requesters}": partial(arbiter, requesters) for requesters in (2, 4, 5, 8)},
    "AXI4-Lite registers that hold their answer": partial(registers, Bus.AXI, AxiRegisters, True),
    "Avalon port with bursts": partial(memory_port, Bus.AVALON, 2, 10),
    "Wishbone port": partial(memory_port, Bus.WISHBONE, 1),
    "AXI port": partial(memory_port, Bus.AXI, 1, 10),
    "AXI port with bursts": partial(memory_port, Bus.AXI, 2, 10),
    "load unit": partial(block, "load_unit", BYTES=1, BUFFERED=0),
    "load unit across lines": partial(block, "load_unit", 10, BYTES=2, BUFFERED=1),
    "word unit": partial(block, "load_unit", BYTES=1, WORD_UNIT=1),
    "gather unit": partial(block, "load_unit", 12, BYTES=1, GATHER_UNIT=1),
    "cache": partial(cache, 21),
    "store unit across lines": partial(block, "store_unit", 10, BYTES=2),
}
