"""The hardware that is proved: library blocks as shipped, and parts of the top level as the compiler builds them."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from importlib.resources import files
from types import SimpleNamespace
from typing import Any
from unittest import mock

from headrace.diagnostics import NOWHERE
from headrace.ir.design import Design, Port, Process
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
from headrace.rtl.netlist import Module, concat
from headrace.rtl.verilog import print_modules
from headrace.targets.buses import Bus
from proofs.model_checker import Proof

_ADDRESS_BITS = 3
_SHORT_QUEUES = (
    (issue, "_DEEPEST_QUEUE", 2),
    (wishbone, "_ROUND_TRIP", 0),
    (host, "REMEMBERED_WRITES", 2),
    (ordering, "REMEMBERED_WRITES", 2),
)
"""So that a proof sees them full."""


def block(name: str, depth: int = 0, **macros: int) -> Proof:
    shipped = {f"{each}.v": (files("headrace.rtl") / "blocks" / f"{each}.v").read_text() for each in (name, "fifo")}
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
    "store unit across lines": partial(block, "store_unit", 10, BYTES=2),
}
