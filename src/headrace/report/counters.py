"""The hardware's counters, as a simulation read them through the register port."""

from pathlib import Path
from typing import Any

from rich.console import RenderableType

from headrace.diagnostics import Location
from headrace.report.files import PROFILE_VERSION, read_versioned
from headrace.report.model import counted
from headrace.report.terminal import line, table

_MEANINGS = {
    "clock": "clock cycles",
    "loop_entry": "runs of the loop",
    "loop_iteration": "iterations",
    "loop_active": "cycles in the loop",
    "blocked_read": "cycles waiting to read '{}'",
    "blocked_write": "cycles waiting to write '{}'",
    "failed_read": "failed reads of '{}'",
    "failed_write": "failed writes to '{}'",
    "memory_stall": "cycles waiting for memory",
    "hazard_stall": "cycles waiting for an earlier iteration",
    "cache_access": "accesses to the cache of '{}'",
    "cache_miss": "lines fetched by the cache of '{}'",
    "cache_write": "lines written back by the cache of '{}'",
    "words": "words through '{}'",
    "load_beats": "words read from port '{}'",
    "store_beats": "words written to port '{}'",
}


def describe_counters(path: Path) -> list[RenderableType]:
    parts = []
    with read_versioned(path, PROFILE_VERSION, "run the simulation again") as profile:
        for design in profile["designs"]:
            parts.append(line(0, (design["name"], "bold"), f": {counted(design['cycles'], 'cycle')}, in {path}"))
            if rows := [_row(each) for each in design.get("counters", ()) if each["count"]]:
                parts.append(table(2, rows, ("kernel", "line", "count", "")))
            else:
                parts.append(line(2, "The hardware has no counters; -profile or -Xsprofile adds them."))
    return parts


def _row(counter: dict[str, Any]) -> tuple[str, str, str, str]:
    where = Location(counter["file"], counter["line"])
    meaning = _MEANINGS[counter["kind"]].format(counter["subject"])
    return counter["process"], where.brief if where.is_users else "", f"{counter['count']:,}", meaning
