"""The boards that LiteX and open tools build for. `open_boards.toml` has the facts."""

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from headrace.targets.area import Area

LONGEST_BURST = 16
LANES = 4
"""A port of LiteDRAM drains whenever it changes banks. So where several accesses share the design's port, their
requests are sorted by the low bits of their bank, each to a port of its own."""


@dataclass(frozen=True)
class Dram:
    data_bits: int
    megabytes: int
    latency: int
    page_bytes: int

    @property
    def address_bits(self) -> int:
        return (self.megabytes << 20).bit_length() - 1


@dataclass(frozen=True)
class OpenBoard:
    name: str
    target: str
    options: dict[str, Any]
    part: str
    clock_mhz: float
    memory: Dram
    shell: Area
    loader: str
    usb_name: str = ""
    ethernet: dict[str, Any] | None = None


def _read(table: dict[str, Any]) -> dict[str, OpenBoard]:
    boards = {}
    for name, own in table.items():
        facts = table.get(own.get("like"), {}) | {key: value for key, value in own.items() if key != "like"}
        boards[name] = OpenBoard(name, **facts | {"memory": Dram(**facts["memory"]), "shell": Area(**facts["shell"])})
    return boards


OPEN_BOARDS = _read(tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8")))


def open_board(name: str) -> OpenBoard | None:
    """As users spell it: `ULX3S-85F`, or `ECPIX-5`."""
    return next((board for known, board in OPEN_BOARDS.items() if _letters(known) == _letters(name)), None)


def _letters(name: str) -> str:
    return re.sub(r"[-_]", "", name.lower())
