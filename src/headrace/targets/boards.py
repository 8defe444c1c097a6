"""Boards by name: the open ones, the common ones of Intel's kind, and any that a board support package describes."""

import os
from pathlib import Path

from headrace.diagnostics import NOWHERE, CompileError, Diagnostic, remark
from headrace.located_xml import read_xml
from headrace.targets import board_spec
from headrace.targets.board_model import Bank, Board, GlobalMemory
from headrace.targets.devices import find_target
from headrace.targets.open_boards import LONGEST_BURST, OPEN_BOARDS, OpenBoard, open_board

_FALLBACK = "Arria10"
_COMMON = (
    *("a10gx", "a10gx_hostpipe", "a10soc", "pac_a10", "p385a_sch_ax115", "a10pl4_dd4gb_gx115"),
    *("s10gx", "pac_s10", "pac_s10_dc", "pac_s10_usm", "p520_max_sg280l", "p520_hpc_sg280l"),
    *("ofs_d5005", "ofs_d5005_usm"),
    *(
        f"ofs_{board}{variant}"
        for board in ("n6001", "iseries-dk", "fseries-dk")
        for variant in ("", "_usm", "_iopipes", "_usm_iopipes")
    ),
    *("de10_agilex", "de5net_a7", "c5soc", "de1soc_sharedonly", "de10_nano_sharedonly"),
)


def find_package(folder: str) -> tuple[Path | None, list[Diagnostic]]:
    """Build files often name a vendor's package that is not installed."""
    named = folder or os.environ.get("AOCL_BOARD_PACKAGE_ROOT")
    if named and not Path(named, "board_env.xml").is_file():
        return None, [remark(NOWHERE, f"the board package '{named}' has no board_env.xml, and is not used")]
    return Path(named) if named else None, []


def board_names(package: Path | None) -> list[str]:
    """The default comes first."""
    return list(board_spec.variants(package) if package else (*_COMMON, *OPEN_BOARDS))


def find_board(name: str, package: Path | None) -> tuple[Board, list[Diagnostic]]:
    """With no name, the default board."""
    variants = board_spec.variants(package) if package else {}
    name = name or next(iter(variants or _COMMON))
    if package and name in variants:
        return _from_package(name, package, variants[name])
    if found := open_board(name):
        return _from_litex(found), []
    if name in _COMMON:
        return Board(name, name), []
    message = f"no board package describes '{name}', so it is built with one 512-bit memory"
    advice = "name its package with -board-package"
    if _is_known(name):
        return Board(name, name), [remark(NOWHERE, message, advice)]
    return Board(name, _FALLBACK), [Diagnostic("warning", NOWHERE, f"{message}, for an {_FALLBACK}", advice)]


def find_sycl_board(target: str, folder: str) -> tuple[Board | None, list[Diagnostic]]:
    """`target` may be PACKAGE:BOARD. None if it is only a family, a part or a name."""
    named, _, name = target.rpartition(":")
    if not named and Path(target or "-", "board_env.xml").is_file():
        named, name = target, ""
    package = find_package(named or folder)[0]
    is_listed = package and (name in board_spec.variants(package) or (not name and (named or folder)))
    return find_board(name, package) if is_listed or open_board(name) else (None, [])


def _is_known(device: str) -> bool:
    try:
        find_target(device)
    except CompileError:
        return False
    return True


def _from_litex(board: OpenBoard) -> Board:
    dram = board.memory
    memory = GlobalMemory(
        "DDR", (Bank(size=dram.megabytes << 20),), dram.data_bits, LONGEST_BURST, dram.latency, dram.page_bytes
    )
    return Board(board.name, board.part, (memory,), reserved=board.shell, open=board)


def _from_package(name: str, package: Path, spec: Path) -> tuple[Board, list[Diagnostic]]:
    root = read_xml(spec, {"": ["board"]})
    memories, part = board_spec.memories(root), board_spec.part_of(root)
    device = next(filter(_is_known, (part, name)), _FALLBACK)
    facts = memories, board_spec.channels(root), board_spec.used_resources(root)
    board = Board(name, device, *facts, package=board_spec.package_of(package, spec, root))
    message = f"the part '{part}' is unknown, so the design is built for {find_target(device).part}"
    return board, [Diagnostic("warning", root.location, message, "name the part with -march")] * (device != part)
