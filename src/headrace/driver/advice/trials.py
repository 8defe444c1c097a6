"""Builds and measures each supposition, and ranks those that help."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from headrace.diagnostics import CompileError
from headrace.driver.advice.budgets import Offer, offers
from headrace.driver.advice.figures import Figures, figures
from headrace.driver.advice.proposals import all_for, held_back
from headrace.driver.advice.spelling import Wording, wording
from headrace.driver.advice.suppositions import Clock, Copies, Depth, Reassociate, Registers, Supposition, Unroll
from headrace.driver.advice.workshop import Outcome, Workshop
from headrace.report.model import Design, Kernel, Loop

_LEAST_SPEED_UP = 1.03
_SHOWN_BY_SCHEDULE = (Reassociate, Clock, Copies, Registers)
"""These are simulated only if they lower an II."""


@dataclass(frozen=True)
class Trial:
    wording: Wording
    before: Figures
    after: Figures | None = None
    failure: str = ""
    output_differs: bool = False

    @property
    def speed_up(self) -> float:
        return self.after.speed_up(self.before) if self.after else 0.0


@dataclass(frozen=True)
class Advice:
    """For one design."""

    design: Design
    helped: list[Trial]
    """Best first."""
    others: list[Trial]
    budgets: list[Offer]


def baseline(workshop: Workshop, simulate: bool) -> tuple[Outcome, str]:
    """The project as its sources now are, and why it could not be simulated, if so."""
    try:
        return workshop.as_it_is(simulate), ""
    except CompileError as error:
        return workshop.as_it_is(False), _first_line(error)


def advise(workshop: Workshop, start: Outcome, announce: Callable[[Wording], None]) -> Iterator[Advice]:
    for design in start.report["designs"]:
        tried: list[Supposition] = []
        families: dict[str, list[Trial]] = {}
        for kernel, loop in held_back(design):
            for supposition in (each for each in all_for(design, kernel, loop) if each not in tried):
                tried.append(supposition)
                announce(wording(supposition, workshop.interface))
                if trial := _try(workshop, start, design, kernel, loop, supposition):
                    families.setdefault(_family(supposition), []).append(trial)
        best = sorted(map(_best, families.values()), key=lambda trial: -trial.speed_up)
        helped = [trial for trial in best if trial.speed_up >= _LEAST_SPEED_UP]
        yield Advice(design, helped, best[len(helped) :], list(offers(workshop, start, design)))


def _family(supposition: Supposition) -> str:
    """Of those that differ only in degree, the best is offered."""
    match supposition:
        case Clock():
            return "clock"
        case Depth(pipe):
            return f"depth of {pipe}"
        case Unroll(place):
            return f"unrolling of {place}"
        case Copies(array, place) | Registers(array, place):
            return f"ports of {array} at {place}"
    return repr(supposition)


def _best(trials: list[Trial]) -> Trial:
    """They come mildest first, and a stronger one must earn its cost."""
    most = max(trial.speed_up for trial in trials)
    return next(trial for trial in trials if trial.speed_up * _LEAST_SPEED_UP >= most)


def _try(
    workshop: Workshop, start: Outcome, design: Design, kernel: Kernel, loop: Loop, supposition: Supposition
) -> Trial | None:
    """None if it cannot be supposed of this design."""
    words, before = wording(supposition, workshop.interface), figures(design, kernel, loop)

    def measure(simulate: bool) -> Trial | None:
        if not (outcome := workshop.supposing(supposition, design["name"], simulate)):
            return None
        changed = next(each for each in outcome.report["designs"] if each["name"] == design["name"])
        differs = simulate and outcome.output != start.output
        return Trial(words, before, figures(changed, kernel, loop), output_differs=differs)

    try:
        if start.output is None:
            return measure(False)
        if isinstance(supposition, _SHOWN_BY_SCHEDULE):
            scheduled = measure(False)
            if not scheduled or scheduled.speed_up < _LEAST_SPEED_UP:
                return scheduled
        return measure(True)
    except CompileError as error:
        return Trial(words, before, failure=_first_line(error))


def _first_line(error: CompileError) -> str:
    lines = error.diagnostic.message.splitlines()
    return next((line for line in lines if "error" in line), lines[0])
