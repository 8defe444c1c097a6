"""Builds, simulates and routes one point of a sweep. It runs on a worker, in a folder of its own."""

import json
import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from headrace.diagnostics import NOWHERE, CompileError
from headrace.driver.rebuild import build_in, run_test_bench
from headrace.driver.sweep.parcel import Parcel
from headrace.report import load_report
from headrace.report.sweep import Figures

NO_FIGURES = Figures(
    cycles=None, predicted=False, luts=None, registers=None, dsps=None, rams=None, mhz=None, microseconds=None
)
_HEADRACE = (sys.executable, "-P", "-m", "headrace")
_WITH_OUR_PLATFORM = ("sh", "-c", 'eval "$("$0" -P -m headrace env)" && exec "$@"', sys.executable)


@dataclass(frozen=True)
class Variant:
    budget: str
    clock: str
    """Empty leaves either as the project has it."""
    seed: int | None
    """With one, it is routed."""


@dataclass(frozen=True)
class Measured:
    figures: Figures
    read: tuple[str, ...] = ()
    error: str = ""
    is_refused: bool = False
    """Whether the error is the compiler's answer, as that nothing fits the budget."""


def measure(parcel: Parcel, variant: Variant) -> Measured:
    os.environ.update(parcel.environment)
    folder, options = parcel.unpack(Path.cwd())
    options.budget, options.clock = variant.budget or options.budget, variant.clock or options.clock
    os.chdir(folder)
    try:
        build_in(folder, options)
    except CompileError as error:
        return Measured(NO_FIGURES, error=_brief(error), is_refused=True)
    try:
        cycles, read = (
            _simulate(parcel, options.program, options.project) if parcel.command else (_predicted(options.project), ())
        )
        figures = _estimated(options.project) if variant.seed is None else _routed(options.project, variant.seed)
    except CompileError as error:
        return Measured(NO_FIGURES, error=_brief(error))
    figures["cycles"], figures["predicted"] = cycles, bool(cycles) and not parcel.command
    figures["microseconds"] = round(cycles / figures["mhz"], 3) if cycles and figures["mhz"] else None
    return Measured(figures, read)


def _simulate(parcel: Parcel, program: Path, project: Path) -> tuple[int, tuple[str, ...]]:
    """The cycles, and the files that the test bench may have read."""
    files = [name for name, (contents, _) in parcel.files.items() if contents is not None]
    for name in (*files, str(program)):
        os.utime(name, (0, 0))
    start = _WITH_OUR_PLATFORM if parcel.options.dialect.interface == "opencl" else ()
    try:
        run_test_bench([*start, *parcel.command], Path.cwd(), {})
    except OSError as error:
        raise CompileError(NOWHERE, f"cannot run '{parcel.command[0]}': {error.strerror}") from error
    if not (profile := project / "reports" / "profile.json").exists():
        raise CompileError(NOWHERE, f"the test bench did not run the design in {program}")
    notes_reads = _was_read(program)  # Not every file system does.
    read = tuple(filter(_was_read, files) if notes_reads else files)
    return json.loads(profile.read_bytes())["cycles"], read


def _predicted(project: Path) -> int | None:
    """Only a budget makes a forecast, and only where the source gives every trip count."""
    budgets = [design.get("budget") for design in load_report(project)["designs"]]
    rooflines = [kernel["roofline"] for budget in budgets if budget for kernel in budget["kernels"]]
    return sum(each["predicted"] for each in rooflines if each) if rooflines and all([*budgets, *rooflines]) else None


def _was_read(file: str | Path) -> bool:
    with suppress(OSError):
        return Path(file).stat().st_atime > 0
    return True


def _estimated(project: Path) -> Figures:
    designs = load_report(project)["designs"]
    megahertz = min(min(design["target_mhz"], design["estimated_mhz"]) for design in designs)
    return _total([design["area"]["total"] for design in designs], "luts", megahertz)


def _routed(project: Path, seed: int) -> Figures:
    command = [*_HEADRACE, "synth", "--only=ecp5", f"--seed={seed}", "--json", str(project.absolute())]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    designs = [] if done.returncode else [each["ecp5"] for each in json.loads(done.stdout)["designs"]]
    if not designs or not all("fmax_mhz" in each for each in designs):
        raise CompileError(NOWHERE, f"it was not routed: {done.stderr.strip() or 'no path joins two registers'}")
    return _total(designs, "lut4s", min(each["fmax_mhz"] for each in designs))


def _total(areas: Sequence[Mapping[str, Any]], lut_name: str, megahertz: float) -> Figures:
    names = lut_name, "registers", "dsps", "block_rams"
    luts, registers, dsps, rams = (sum(area[name] for area in areas) for name in names)
    mhz = round(megahertz, 1)
    return Figures(
        cycles=None, predicted=False, luts=luts, registers=registers, dsps=dsps, rams=rams, mhz=mhz, microseconds=None
    )


def _brief(error: CompileError) -> str:
    return error.diagnostic.message[:2000]
