"""`-reuse-exe` and `--x86-only`: when only the host code has changed, the last build's hardware is linked again."""

import hashlib
import json
import os
from collections.abc import Sequence
from pathlib import Path

from headrace.driver.options import Options
from headrace.ir.design import Design
from headrace.ir.printer import print_design
from headrace.plan.choices import read_choices
from headrace.toolchain.cache import is_whole

_RECORD = "verification/simulation.json"
_VERSION = 1
_PACKAGE = Path(__file__).parent.parent


def fingerprint(designs: Sequence[Design], options: Options) -> str:
    """Of all that the project and the simulation depend on, this compiler included."""
    files = sorted(path for path in _PACKAGE.rglob("*.*") if path.suffix != ".pyc")
    compiler = [(path.name, path.stat().st_mtime_ns) for path in files]
    settings = [options.target, options.mode, options.waveforms, options.seed, options.project.absolute()]
    settings += [options.counters, options.bus, options.choices and read_choices(options.choices)]
    settings += [options.makes_bitstream, options.dialect.board]
    printed = [(print_design(design, locations=True), design.library_functions) for design in designs]
    return hashlib.sha256(os.fsencode(repr((compiler, settings, printed)))).hexdigest()


def remember(folder: Path, fingerprint: str, simulation: list[str]) -> None:
    (folder / _RECORD).write_text(json.dumps({"version": _VERSION, "fingerprint": fingerprint, "link": simulation}))


def recall(project: Path, fingerprint: str) -> list[str]:
    """The linker's arguments for the project's simulation; none if it is out of date, or not whole in the cache."""
    try:
        record = json.loads((project / _RECORD).read_text())
        simulation: list[str] = record["link"]
        current = (record["version"], record["fingerprint"]) == (_VERSION, fingerprint)
    except (OSError, ValueError, KeyError, TypeError):
        return []
    entries = (Path(word).parent for word in simulation if not word.startswith("-"))
    return simulation if current and all(map(is_whole, entries)) else []
