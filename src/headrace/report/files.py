"""A project's `reports` folder. Reading it imports nothing of the compiler, and so is quick."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from headrace.diagnostics import CompileError, Location
from headrace.report.intel import intel_files
from headrace.report.measure import add_measurements
from headrace.report.model import VERSION, Design, Details, Report
from headrace.report.page import page
from headrace.report.remarks import optimisation_records
from headrace.report.sweep import SWEEP_VERSION, Sweep

if TYPE_CHECKING:
    from headrace.plan.model import DesignPlan

PROFILE_VERSION = _SYNTHESIS_VERSION = 1
_SYNTHESISED = {"cyclonev": "Cyclone V", "ecp5": "ECP5", "xc7": "7-series"}
_REBUILD = "build the project again"


def write_report(project: Path, plans: Sequence[DesignPlan], designs: list[Design]) -> None:
    from headrace.report.details import gather_details

    report = Report(version=VERSION, designs=designs)
    details = gather_details(plans, designs)
    files = {
        "reports/report.json": json.dumps(report) + "\n",
        "reports/details.json": json.dumps(details) + "\n",
        "reports/report.html": page(report, details),
        "reports/remarks.yaml": optimisation_records(report),
        **intel_files(report, plans[0].design.interface),
    }
    for name, text in files.items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text(text, encoding="utf-8")


def load_report(project: Path) -> Report:
    """With what the last simulation measured, if there was one."""
    folder = project / "reports"
    with read_versioned(folder / "report.json", VERSION, _REBUILD) as data:
        report = msgspec.convert(_completed(data), Report)
    designs = {design["name"]: design for design in report["designs"]}
    if (folder / "profile.json").exists():
        with read_versioned(folder / "profile.json", PROFILE_VERSION, "run the simulation again") as profile:
            for run in profile["designs"]:
                add_measurements(designs[run["name"]], run)
            msgspec.convert(report, Report)  # Some of the profile's values are copied as they are.
    if (folder / "synthesis.json").exists():
        with read_versioned(folder / "synthesis.json", _SYNTHESIS_VERSION, "delete it, and synthesise again") as found:
            for counts in found["designs"]:
                designs[counts["name"]]["synthesis"] = {
                    family: {name: value for name, value in counts[key].items() if name != "critical_path"}
                    for key, family in _SYNTHESISED.items()
                    if key in counts
                }
    return report


def load_details(project: Path) -> Details:
    with read_versioned(project / "reports" / "details.json", VERSION, _REBUILD) as data:
        return msgspec.convert(data, Details)


def load_sweep(project: Path) -> Sweep | None:
    if not (path := project / "reports" / "sweep.json").exists():
        return None
    with read_versioned(path, SWEEP_VERSION, "delete it, or sweep again") as data:
        return msgspec.convert(data, Sweep)


def refresh_page(project: Path, report: Report) -> Path:
    if os.access(html := project / "reports" / "report.html", os.W_OK):
        html.write_text(page(report, load_details(project), load_sweep(project)), encoding="utf-8")
    return html


def print_report(project: Path, as_json: bool) -> None:
    """Also brings the page up to date with any simulation, synthesis and sweep since the build."""
    report = load_report(project)
    html = refresh_page(project, report)
    if as_json:
        print(json.dumps(report, indent=1))
        return
    from headrace.report import terminal

    closing = (
        "II is the number of cycles from one iteration, or call, to the next. The best is 1.",
        f"More is in {html}",
    )
    terminal.show([*terminal.render(report), "", *(terminal.line(0, (text, "dim")) for text in closing)])


@contextmanager
def read_versioned(path: Path, version: int, advice: str) -> Iterator[Any]:
    """The JSON in a file. If the block finds that it has the wrong shape, that is reported as damage."""
    whole = Location(str(path), 0)
    try:
        data = json.loads(path.read_text(encoding="utf-8-sig", errors="replace"))
        if data["version"] != version:
            age = "a newer" if data["version"] > version else "an older"
            message = f"{age} Headrace wrote this: its version is {data['version']}, and this one reads {version}"
            raise CompileError(whole, message, advice)
        yield data
    except FileNotFoundError as error:
        raise CompileError(whole, "this file is missing", advice) from error
    except json.JSONDecodeError as error:
        raise CompileError(whole, f"this file is cut short or damaged at line {error.lineno}", advice) from error
    except (LookupError, TypeError, ValueError, AttributeError, RecursionError, msgspec.ValidationError) as error:
        raise CompileError(whole, "this file is damaged, or belongs to another build", advice) from error


def _completed(report: Any) -> Any:
    """A version may gain keys. Those that an earlier Headrace did not write are empty."""
    for design in report["designs"]:
        design.setdefault("directives", [])
        for kernel in design["kernels"]:
            kernel.setdefault("arrays", [])
            for unit in kernel["units"]:
                unit.setdefault("array", unit["pointer"])
        for loop in (loop for kernel in design["kernels"] for loop in (kernel["calls"], *kernel["loops"])):
            for step in loop["limit"]["steps"]:
                step.setdefault("operator", "")
    return report
