"""Builds a bundle's board in Verilator: a program at the end of a link, or an MMD library."""

from dataclasses import fields
from pathlib import Path

from headrace.boards.bundle import Bundle, Manifest
from headrace.rtl.interfaces.banks import Replies, Requests
from headrace.rtl.netlist import identifier
from headrace.scratch import scratch_folder
from headrace.toolchain import linker
from headrace.toolchain.cache import cached
from headrace.toolchain.runtime import RUNTIME_DIR
from headrace.toolchain.simulation_sources import initialiser
from headrace.toolchain.verilator import verilated_objects

_HARNESSES = RUNTIME_DIR / "board" / "simulated"
_MMD_HEADERS = _HARNESSES / "bank.hpp", _HARNESSES.parent / "mmd.hpp", RUNTIME_DIR / "dram_timing.hpp"
_BANK_ROLES = [each.name for kind in (Requests, Replies) for each in fields(kind)]


def simulated_board(bundle: Bundle) -> Path:
    """For an open board, a program that takes the number of an open file as its link."""
    manifest = bundle.manifest
    if manifest.loader:
        flags, name, top = [], "board", "system"
        texts = {"board.cpp": (_HARNESSES / "litex_board.cpp").read_text()}
        texts["ethernet.hpp"] = (_HARNESSES / "ethernet.hpp").read_text()
    else:
        flags, name, top = ["-shared"], "libheadrace_mmd.so", "kernel_system"
        texts = {"board.cpp": (_HARNESSES / "mmd_board.cpp").read_text(), "pins.hpp": _pins(manifest)}
        texts |= {path.name: path.read_text() for path in _MMD_HEADERS}
    with scratch_folder() as scratch:
        for file, text in bundle.verilog.items():
            (scratch / file).write_text(text, encoding="utf-8", errors="surrogateescape")
        objects = verilated_objects(top, texts, [scratch / file for file in bundle.verilog])

    def link(into: Path) -> None:
        linker.link([*flags, *objects, "-pthread", "-latomic"], into / name)

    return cached("board", [*flags, *objects], link) / name


def _pins(manifest: Manifest) -> str:
    """What mmd_board.cpp knows of the board. The banks of its other memories never get a request."""
    memory, banks = manifest.memories[0], []
    for bank in memory.banks:
        pins = [f"pin(top.{bank.port}_{role})" for role in _BANK_ROLES]
        pins.append(f"pin(top.{bank.port}_writeack)" if bank.has_write_ack else "{}")
        shape = memory.data_bits // 8, memory.max_burst, memory.latency, bank.allowance, bank.size
        banks.append(f"  banks.emplace_back(BankPins{{{', '.join(pins)}}}, BankShape{initialiser(shape)});")
    ties = [
        f"  top.{identifier(each.port)}_{'valid = 0' if each.is_input else 'ready = 1'};" for each in manifest.channels
    ]
    facts = manifest.board, memory.address, memory.page_bytes, memory.config_address
    lines = [f"constexpr BoardShape kBoard = {initialiser(facts)};"]
    return "\n".join([*lines, "void connect(Vkernel_system &top, std::deque<Bank> &banks) {", *banks, *ties, "}\n"])
