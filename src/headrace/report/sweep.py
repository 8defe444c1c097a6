"""`reports/sweep.json`: what `headrace sweep` measured. See docs/sweep.md."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from typing import TypedDict

from headrace.report.model import Details

SWEEP_VERSION = 1
_COSTS = ("microseconds", "luts", "dsps", "rams")


class Figures(TypedDict):
    """Of all the project's designs together. None where it was not measured."""

    cycles: int | None
    predicted: bool
    """Whether the cycles are not from a simulation, but the forecast of one call of each kernel."""
    luts: int | None
    registers: int | None
    dsps: int | None
    rams: int | None
    mhz: float | None
    microseconds: float | None


class Point(Figures):
    budget: str
    clock: str
    """Both as they were asked for; empty for the project's own."""
    seed: int | None
    """The placer's, if it was routed."""
    best: bool
    error: str
    key: str
    """A digest of all that the figures depend on, but for `read`."""
    read: dict[str, str]
    """The files that the test bench read, with their digests."""


class Sweep(TypedDict):
    version: int
    sources: str
    """Tells whether the project has been built from other sources since."""
    points: list[Point]
    earlier: list[Point]
    """From other sweeps, so that none is measured twice."""


def sources_digest(details: Details) -> str:
    return hashlib.sha256(json.dumps(sorted(details["sources"].values())).encode()).hexdigest()


def mark_best(points: Sequence[Point]) -> None:
    """Those that no other beats in time, LUTs, DSPs or RAM blocks without losing in another. Of equals, the first."""
    costs = {at: cost for at, point in enumerate(points) if (cost := _cost(point))}
    for at, point in enumerate(points):
        rivals = (cost for other, cost in costs.items() if cost != costs[at] or other < at)
        point["best"] = at in costs and not any(all(map(float.__le__, cost, costs[at])) for cost in rivals)


def title(point: Point) -> str:
    seed = f"seed {point['seed']}" if point["seed"] is not None else ""
    return ", ".join(filter(None, [point["budget"], point["clock"], seed])) or "as built"


def table(points: Sequence[Point]) -> Iterator[str]:
    titles = {"cycles": "cycles", "mhz": "MHz", "microseconds": "µs", "luts": "LUTs", "dsps": "DSPs", "rams": "RAMs"}
    width = max(len(title(point)) for point in points) + 2
    yield " " * (width + 2) + "".join(f"{name:>12}" for name in titles.values())
    for point in points:
        figures = "".join(f"{'-' if point.get(name) is None else format(point.get(name), ','):>12}" for name in titles)
        error = point["error"].partition("\n")[0]
        yield f"{'*' if point['best'] else ' '} {title(point):<{width}}{error or figures}"


def _cost(point: Point) -> tuple[float, ...]:
    values = [value for name in _COSTS if isinstance(value := point.get(name), int | float)]
    return tuple(map(float, values)) if len(values) == len(_COSTS) else ()
