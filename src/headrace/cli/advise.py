"""`headrace advise`."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from rich.console import Console, RenderableType

from headrace.cli.flags import Flag, Form, parse, split_command
from headrace.cli.report import find_project
from headrace.cli.request import read_request
from headrace.driver.advice.budgets import Offer
from headrace.driver.advice.trials import Advice, Trial, advise, baseline
from headrace.driver.advice.workshop import Workshop
from headrace.driver.recipe import read_recipe
from headrace.report.terminal import line, show
from headrace.scratch import scratch_folder


@dataclass
class _Request:
    projects: list[str] = field(default_factory=list)
    simulate: bool = True
    run: list[str] = field(default_factory=list)


def _set_command(request: _Request, spelling: str, value: str) -> None:
    request.run = split_command(spelling, value)


_FLAGS: list[Flag[_Request]] = [
    Flag("--run", Form.VALUE, _set_command, "the test bench's command, from the folder of the build: './host 100'"),
    Flag("--no-simulation", Form.SWITCH, lambda request, *_: setattr(request, "simulate", False), "compare schedules"),
]


def main(words: Sequence[str]) -> None:
    request = parse("advise [flags] PROJECT", words, _FLAGS, _Request(), lambda r, word: r.projects.append(word))
    project = find_project(request.projects)
    commands = read_recipe(project)
    with scratch_folder() as scratch:
        workshop = Workshop(commands, read_request, scratch, request.run)
        with Console(stderr=True, quiet=not sys.stderr.isatty()).status("building the project as it is") as status:
            start, refusal = baseline(workshop, request.simulate)
            advice = list(advise(workshop, start, lambda words: status.update(line(0, words.title))))
    basis = "Cycles are simulated; the rest is estimated."
    if start.output is None:
        basis = f"Nothing was simulated{refusal and ': '}{refusal}. Speed-ups are the loop's own, from its schedule."
    show([*(part for each in advice for part in _render(each)), line(0, (basis, "dim"))])


def _render(advice: Advice) -> Iterator[RenderableType]:
    yield line(0, (advice.design["name"], "bold"), ": ", advice.design["bottleneck"]["summary"])
    for rank, trial in enumerate(advice.helped, 1):
        words = trial.wording
        yield line(2, (f"{rank}. {words.title}", "bold"), ": ", (f"{trial.speed_up:.2f} times as fast", "green"))
        yield line(5, _effect(trial))
        yield line(5, (words.instruction, "green"))
        if words.promise:
            yield line(5, ("you would promise that ", "yellow"), words.promise)
        if trial.output_differs:
            yield line(5, ("the test bench still passes, but prints something else", "yellow"))
    for offer in advice.budgets:
        yield from _offer(offer)
    if not advice.helped and not advice.budgets:
        yield line(2, "No change was found that helps.")
    for trial in advice.others:
        yield line(2, ("no gain: ", "dim"), f"{trial.wording.title}: {trial.failure or _effect(trial)}")
    yield ""


def _offer(offer: Offer) -> Iterator[RenderableType]:
    (old, new), gain = offer.area, "faster" if "%" in offer.budget else "less area"
    if offer.cycles and gain == "faster":
        gain = f"{offer.cycles[0] / offer.cycles[1]:.2f} times as fast"
    pairs = {"cycles": offer.cycles, "LUTs": (old["luts"], new["luts"]), "DSP blocks": (old["dsps"], new["dsps"])}
    pairs["RAM blocks"] = old["block_rams"], new["block_rams"]
    yield line(2, (f"--budget={offer.budget}", "bold"), ": ", (gain, "green"))
    yield line(5, ", ".join(f"{name} {n[0]:,} -> {n[1]:,}" for name, n in pairs.items() if n and n[0] != n[1]))
    yield line(5, "; ".join(dict.fromkeys(offer.changes)))


def _effect(trial: Trial) -> str:
    before, after = trial.before, trial.after
    assert after
    pairs = {
        "II": (before.ii, after.ii),
        "cycles": (before.cycles, after.cycles),
        "MHz": (round(before.megahertz), round(after.megahertz)),
        "LUTs": (before.luts, after.luts),
        "RAM blocks": (before.block_rams, after.block_rams),
    }
    changed = [
        f"{name} {old:,} -> {new:,}" for name, (old, new) in pairs.items() if None not in (old, new) and old != new
    ]
    return ", ".join(changed) or "nothing changes"
