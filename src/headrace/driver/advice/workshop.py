"""Builds a project again under a supposition, and runs its test bench, all in a scratch folder."""

import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from headrace.diagnostics import NOWHERE, CompileError
from headrace.driver.advice.suppositions import Clock, Supposition, suppose
from headrace.driver.options import Options
from headrace.driver.rebuild import ReadOptions, Rebuild, build_in, run_test_bench
from headrace.driver.recipe import Command
from headrace.ir.design import Design
from headrace.report import load_report
from headrace.report.model import Report

_LIMITS = {"HEADRACE_MAX_CYCLES": "10000000"}


@dataclass(frozen=True)
class Outcome:
    report: Report
    output: bytes | None = None
    """What the test bench printed, if it ran."""


class _Pointless(Exception):
    """Ends a build whose supposition changes nothing."""


class Workshop:
    def __init__(
        self, commands: Sequence[Command], read_options: ReadOptions, scratch: Path, run: Sequence[str]
    ) -> None:
        """`run` is the command that runs the test bench, if that is more than the program's name."""
        self.rebuild, self.scratch, self.run = Rebuild(commands, read_options, scratch), scratch, run
        self.interface, self.program = self.rebuild.interface, self.rebuild.program
        self.copy = scratch / "copy"
        self._outcomes: dict[str, tuple[Outcome, set[str]]] = {}

    def as_it_is(self, simulate: bool) -> Outcome:
        """Raises CompileError if the build or the test bench fails."""
        return self._attempt(lambda design: None, None, simulate)

    def supposing(self, supposition: Supposition, name: str, simulate: bool) -> Outcome | None:
        """None if it does not change the design of that name."""
        changed = set[str]()

        def change(design: Design) -> None:
            if suppose(supposition, design):
                changed.add(design.name)
            elif design.name == name and name not in changed:
                raise _Pointless

        if (key := repr((supposition, simulate))) not in self._outcomes:
            clock = f"{supposition.megahertz:g}MHz" if isinstance(supposition, Clock) else None
            try:
                self._outcomes[key] = self._attempt(change, clock, simulate), changed
            except _Pointless:
                return None
        outcome, designs = self._outcomes[key]
        return outcome if name in designs else None

    def within(self, budget: str, simulate: bool) -> Outcome:
        if (key := repr((budget, simulate))) not in self._outcomes:
            self._outcomes[key] = self._attempt(lambda design: None, None, simulate, budget), set()
        return self._outcomes[key][0]

    def _attempt(
        self, change: Callable[[Design], None], clock: str | None, simulate: bool, budget: str = ""
    ) -> Outcome:
        if simulate and self.interface == "opencl" and not self.run:
            raise CompileError(NOWHERE, "its host is a separate program; name that with --run")
        if simulate and not self.copy.exists():
            self._copy_folder()
        options = self._link_options(simulate)
        options.supposing, options.clock = change, clock or options.clock
        options.budget = budget or options.budget
        build_in(self.rebuild.folder, options)
        command = self.run or [str(options.program)]
        output = run_test_bench(command, self.copy, _LIMITS) if simulate else None
        return Outcome(load_report(options.project), output)

    def _link_options(self, simulate: bool) -> Options:
        options, folder = self.rebuild.link_options(simulate), self.rebuild.folder
        options.output = self.scratch / self.program.name
        if simulate and self.program.is_relative_to(folder):
            options.output = self.copy / self.program.relative_to(folder)
        options.output.parent.mkdir(parents=True, exist_ok=True)
        return options

    def _copy_folder(self) -> None:
        """What the test bench writes stays in the copy."""
        self.copy.mkdir()
        for path in self.rebuild.nearby_files():
            place = self.copy / path.relative_to(self.rebuild.folder)
            if path.is_dir():
                place.mkdir()
            else:
                shutil.copy(path, place)
