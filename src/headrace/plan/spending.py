"""What a budget bought, and what the design should now take. The report reads this."""

from dataclasses import dataclass

from headrace.diagnostics import Location
from headrace.targets.area import Area


@dataclass(frozen=True)
class Outcome:
    """What became of one loop or nest of the source."""

    process: str
    location: Location
    chosen: str
    limit: str
    """What holds it back now."""
    directives: str = ""
    """Those that ask for the same, if any do."""


@dataclass(frozen=True)
class Forecast:
    """A loop takes `pace` cycles for each iteration, and `latency` more for each run. Counts are for one call."""

    process: str
    label: str
    pace: float
    latency: float
    runs: int | None
    iterations: int | None
    """None where the source does not say."""
    steps: float
    dsps: float
    beats: float
    """For each iteration: the source's innermost iterations, and the DSP blocks and words of a port that those need."""
    is_fallback: bool


@dataclass(frozen=True)
class Spending:
    budget: str
    limit: Area | None
    """None in a build from choices with no budget."""
    outcomes: tuple[Outcome, ...]
    forecasts: tuple[Forecast, ...]
