"""`headrace sweep`."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path

from headrace.cli.flags import Flag, Form, parse, split_command
from headrace.cli.report import find_project
from headrace.cli.request import read_request
from headrace.diagnostics import NOWHERE, CompileError, remark
from headrace.driver.log import Log
from headrace.driver.rebuild import Rebuild
from headrace.driver.recipe import read_recipe
from headrace.driver.sweep.measure import Variant
from headrace.driver.sweep.parcel import pack
from headrace.driver.sweep.run import sweep
from headrace.driver.workers import Workers
from headrace.report import load_report
from headrace.report.files import refresh_page
from headrace.report.sweep import table
from headrace.scratch import scratch_folder
from headrace.targets.budget import parse_budget
from headrace.targets.devices import parse_clock

_MOST_POINTS = 1000


@dataclass
class _Request:
    projects: list[str] = field(default_factory=list)
    budgets: list[str] = field(default_factory=list)
    clocks: list[str] = field(default_factory=list)
    seeds: list[str] = field(default_factory=list)
    route: bool = False
    simulate: bool = True
    run: list[str] = field(default_factory=list)
    send: list[Path] = field(default_factory=list)
    again: bool = False
    scheduler: str = ""
    jobs: int = 0


def _number(text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,9}", text):
        raise CompileError(NOWHERE, f"'{text}' is not a whole number of up to nine digits")
    return int(text)


def _listing(name: str, check: Callable[[str], object]) -> Callable[[_Request, str, str], None]:
    def add(request: _Request, _: str, value: str) -> None:
        for item in value.split(","):
            check(item := item.strip().replace("+", ","))
            getattr(request, name).append(item)

    return add


def _set_jobs(request: _Request, _: str, value: str) -> None:
    request.jobs = _number(value.removeprefix("="))


_FLAGS: list[Flag[_Request]] = [
    Flag("--budgets", Form.VALUE, _listing("budgets", parse_budget), "such as none,5%,25%,dsps=64+rams=40"),
    Flag("--clocks", Form.VALUE, _listing("clocks", parse_clock), "such as 100MHz,150MHz"),
    Flag("--route", Form.SWITCH, lambda r, *_: setattr(r, "route", True), "measure area and clock rate on ECP5"),
    Flag("--seeds", Form.VALUE, _listing("seeds", _number), "the placer's, such as 1,2,3; implies --route"),
    Flag(
        "--run",
        Form.VALUE,
        lambda request, flag, value: setattr(request, "run", split_command(flag, value)),
        "the test bench's command, from the folder of the build: './host 100'",
    ),
    Flag("--send", Form.VALUE, lambda r, _, value: r.send.append(Path(value)), "a file or folder that it reads"),
    Flag("--no-simulation", Form.SWITCH, lambda r, *_: setattr(r, "simulate", False), "only predict the cycles"),
    Flag("--again", Form.SWITCH, lambda r, *_: setattr(r, "again", True), "measure points that are known, too"),
    Flag("-j --jobs", Form.JOINED, _set_jobs, "how many points run here at once"),
    Flag("--scheduler", Form.VALUE, lambda r, _, value: setattr(r, "scheduler", value), "a Dask cluster's address"),
]


def main(words: Sequence[str]) -> None:
    request = parse("sweep [FLAG...] PROJECT", words, _FLAGS, _Request(), lambda r, word: r.projects.append(word))
    project, log = find_project(request.projects), Log()
    variants = _variants(request, load_report(project)["designs"][0]["family"])
    with scratch_folder() as scratch, log.step("compiling the sources"):
        rebuild = Rebuild(read_recipe(project), read_request, scratch)
        parcel = pack(rebuild, scratch, request.simulate, request.run, request.send)
    if request.simulate and not parcel.command:
        cause = "name the host with --run" if rebuild.interface == "opencl" else "the program has no main"
        log.say([remark(NOWHERE, f"nothing is simulated, so any cycles are predicted: {cause}")])
    if request.scheduler:
        sizes = [len(data) for data in (*parcel.linked.values(), *(data for data, _ in parcel.files.values())) if data]
        log.say([f"headrace: workers get {len(sizes):,} files of {sum(sizes) / 1e6:,.1f} MB in all"])
    points, failed = sweep(project, parcel, variants, Workers(request.scheduler, request.jobs), log, request.again)
    html = refresh_page(project, load_report(project))
    print(*table(points), sep="\n")
    print("\n* No other point is as fast and as small." * any(point["best"] for point in points))
    print(f"The plot is in {html}, and the figures in {html.with_name('sweep.json')}")
    if failed or all(point["error"] for point in points):
        raise CompileError(NOWHERE, f"{failed or len(points)} of {len(points)} points failed")


def _variants(request: _Request, family: str) -> list[Variant]:
    routes = request.route or bool(request.seeds)
    if not (request.budgets or request.clocks or routes):
        raise CompileError(NOWHERE, "there is nothing to sweep", "give --budgets, --clocks or --seeds")
    if routes and family != "ECP5":
        raise CompileError(NOWHERE, f"only ECP5 is routed, and this project is for {family}", "build it for ECP5")
    seeds: list[int | None] = [*map(int, request.seeds or ["1"])] if routes else [None]
    budgets, clocks = dict.fromkeys(request.budgets or [""]), dict.fromkeys(request.clocks or [""])
    if (count := len(budgets) * len(clocks) * len(set(seeds))) > _MOST_POINTS:
        raise CompileError(NOWHERE, f"that makes {count:,} points, and a sweep takes {_MOST_POINTS:,}")
    return [Variant(*each) for each in product(budgets, clocks, dict.fromkeys(seeds))]
