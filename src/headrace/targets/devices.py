"""Device families, their parts and boards, and clocks, as users spell them."""

import re
from difflib import get_close_matches

from headrace.diagnostics import NOWHERE, CompileError
from headrace.targets.open_boards import open_board
from headrace.targets.parts import BOARD_PARTS, FAMILIES, Family
from headrace.targets.target import Target

_FAMILY_SPELLINGS = {name.upper(): family for name, family in FAMILIES.items()}
_FAMILY_SPELLINGS |= {"AGILEX": FAMILIES["Agilex7"], "CYCLONEIVE": FAMILIES["CycloneIV"], "ZYNQ": FAMILIES["Zynq7000"]}

_BOARDS = {re.sub(r"[-_]", "", name): part for name, part in BOARD_PARTS.items()}
_BOARD_VARIANT = re.compile(r"(?:ofs)?(.*?)(?:usm|iopipes|hostpipe|sharedonly|vga|dc|ddr4)*")

# Other boards' names nearly always hold a short form of their device's family.
_BOARD_PATTERNS = {
    "Agilex5": r"agilex.?5",
    "Agilex7": r"agilex(?!.?[0-689])|n600[01]|ofs_[if]series|[if]series-dk|f2000x|ia-?[48]\d0",
    "Stratix10": r"s10|d5005|p?520n?|de10.?pro",
    "Arria10": r"a10|p?385a|de5a",
    "CycloneV": r"c5|de[01].?(soc|nano)|de10.?(nano|standard)",
    "StratixV": r"s5|de5.?net|p?395",
    "ECP5": r"ulx3s|orangecrab",
}

_MEGAHERTZ = {"ghz": 1e3, "mhz": 1.0, "khz": 1e-3, "hz": 1e-6, "": 1.0}
_NANOSECONDS = {"s": 1e9, "ms": 1e6, "us": 1e3, "ns": 1.0, "ps": 1e-3}
_SLOWEST_MHZ, _FASTEST_MHZ = 0.001, 2000


def find_target(device: str, clock: str | None = None) -> Target:
    """The target for a family, an ordering code or a board, at the requested clock or the family's own."""
    family, part = _find_device(device)
    megahertz = family.default_clock_mhz if clock is None else parse_clock(clock)
    guessed = "" if part else device
    return Target(family.name, part or family.default_part, megahertz, clock is not None, stands_in_for=guessed)


def parse_clock(text: str) -> float:
    """The megahertz in a frequency or a period. A bare number is a frequency in megahertz."""
    match = re.fullmatch(r"\s*(\d+\.?\d*|\.\d+)\s*([a-z]*)\s*", text.lower())
    if not match or match[2] not in _MEGAHERTZ | _NANOSECONDS or not float(match[1]):
        raise CompileError(NOWHERE, f"'{text}' is not a clock", "give a frequency or a period, such as 240MHz or 4ns")
    amount, unit = float(match[1]), match[2]
    megahertz = amount * _MEGAHERTZ[unit] if unit in _MEGAHERTZ else 1000 / (amount * _NANOSECONDS[unit])
    if not _SLOWEST_MHZ <= megahertz <= _FASTEST_MHZ:
        raise CompileError(NOWHERE, f"a clock of {text} is out of range", "choose one from 1kHz to 2GHz")
    return megahertz


def family_named(name: str) -> Family | None:
    return _FAMILY_SPELLINGS.get(re.sub(r"[-_\s\"']", "", name).upper())


def _find_device(device: str) -> tuple[Family, str | None]:
    if family := family_named(device):
        return family, family.default_part
    if known := open_board(device):
        return FAMILIES["ECP5"], known.part
    board = device.lower().rpartition("/")[2]
    name = _BOARD_VARIANT.fullmatch(re.sub(r"[^a-z0-9]", "", board.rpartition(":")[2]))
    spelling = re.sub(r"[\s\"']", "", _BOARDS.get(name[1], device) if name else device).upper()
    for family in FAMILIES.values():
        if re.fullmatch(family.code + r"[A-Z0-9-]+", spelling):
            return family, spelling.lower() if family.vendor == "AMD" else spelling
    for title, pattern in _BOARD_PATTERNS.items():
        if re.search(f"(?<![a-z])(?:{pattern})", board):
            return FAMILIES[title], None
    nearest = get_close_matches(spelling, _FAMILY_SPELLINGS, n=1)
    guess = f"did you mean {_FAMILY_SPELLINGS[nearest[0]].name}? " if nearest else ""
    advice = f"{guess}Name one of {', '.join(FAMILIES)}, or a part of one"
    raise CompileError(NOWHERE, f"unknown device '{device}'", advice)
