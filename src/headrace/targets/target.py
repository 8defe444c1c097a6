"""What a design is built for."""

from dataclasses import dataclass, field

from headrace.targets.area import Area
from headrace.targets.budget import Budget
from headrace.targets.dsp import DspMode


@dataclass(frozen=True)
class Target:
    family: str
    """As `parts.toml` names it."""
    part: str
    clock_mhz: float
    clock_requested: bool = False
    """A requested clock is kept at the cost of II. A default one gives way to a short recurrence."""
    reserved: Area = field(default_factory=Area)
    """What the board's own logic takes of the part."""
    stands_in_for: str = ""
    """The board that the user named, if only its family is known."""
    dsp_mode: DspMode = DspMode.DEFAULT
    budget: Budget | None = None
    """With one, the design is the fastest that fits it. With none, nothing is widened."""

    @property
    def period_ns(self) -> float:
        return 1000 / self.clock_mhz
