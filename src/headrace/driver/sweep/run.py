"""Hands out the points that have not been measured yet, and saves the results after each."""

import hashlib
import json
from collections.abc import Sequence
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

from headrace.diagnostics import CompileError
from headrace.driver.log import Log
from headrace.driver.outputs import install_file, workspace
from headrace.driver.sweep.measure import NO_FIGURES, Measured, Variant, measure
from headrace.driver.sweep.parcel import Parcel
from headrace.driver.workers import Lost, Workers, run_jobs
from headrace.report.files import load_details, load_sweep
from headrace.report.sweep import SWEEP_VERSION, Point, Sweep, mark_best, sources_digest, title

_MOST_EARLIER_POINTS = 1000


def sweep(
    project: Path, parcel: Parcel, variants: Sequence[Variant], workers: Workers, log: Log, again: bool
) -> tuple[list[Point], int]:
    """The points, in the order of `variants`, and how many of them failed though the compiler built them."""
    stored, keys = _stored(project), {variant: _key(parcel, variant) for variant in variants}
    points = {each: stored[key] for each, key in keys.items() if not again and _holds(stored.get(key), parcel)}
    if points:
        log.say([f"headrace: {len(points)} of {len(variants)} points are known from an earlier run"])
    sources, failed = sources_digest(load_details(project)), 0

    def save() -> list[Point]:
        ordered = [points[each] for each in variants if each in points]
        mark_best(ordered)
        shown = {point["key"] for point in ordered}
        earlier = [point for key, point in stored.items() if key not in shown][:_MOST_EARLIER_POINTS]
        _write(project, Sweep(version=SWEEP_VERSION, sources=sources, points=ordered, earlier=earlier))
        return ordered

    pending = [each for each in variants if each not in points]
    with log.step("sweeping"), closing(run_jobs(partial(measure, parcel), pending, workers, log)) as answers:
        for variant, answer in answers:
            measured = Measured(NO_FIGURES, error=answer.reason) if isinstance(answer, Lost) else answer
            point = points[variant] = _point(parcel, variant, measured)
            failed += bool(measured.error) and not measured.is_refused
            save()
            outcome = point["error"] or (f"{point['cycles']:,} cycles" if point["cycles"] else "built")
            log.say([f"[{len(points)}/{len(variants)}] {title(point)}: {outcome}"])
    return save(), failed


def _key(parcel: Parcel, variant: Variant) -> str:
    return hashlib.sha256(ascii((parcel.digest, variant)).encode()).hexdigest()


def _holds(point: Point | None, parcel: Parcel) -> bool:
    return point is not None and all(parcel.digest_of(name) == digest for name, digest in point["read"].items())


def _point(parcel: Parcel, variant: Variant, measured: Measured) -> Point:
    return {
        "budget": variant.budget,
        "clock": variant.clock,
        "seed": variant.seed,
        **measured.figures,
        "best": False,
        "error": measured.error,
        "key": _key(parcel, variant),
        "read": {name: parcel.digest_of(name) for name in measured.read},
    }


def _stored(project: Path) -> dict[str, Point]:
    """The points that were measured, by their keys, latest first."""
    with suppress(CompileError):  # A damaged file is what the user is about to replace.
        if found := load_sweep(project):
            return {point["key"]: point for point in (*found["points"], *found["earlier"]) if not point["error"]}
    return {}


def _write(project: Path, results: Sweep) -> None:
    output = project / "reports" / "sweep.json"
    with workspace(output) as scratch:
        (scratch / output.name).write_text(json.dumps(results, indent=1) + "\n")
        install_file(scratch / output.name, output)
