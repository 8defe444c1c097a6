"""Headrace: high-level synthesis of i++, OpenCL and SYCL sources to portable Verilog."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike, environ
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from headrace.diagnostics import CompileError

if TYPE_CHECKING:
    from concurrent.futures import Executor
    from subprocess import CompletedProcess

    from headrace.report.model import Report

__all__ = ["CompileError", "Result", "synthesise"]


@dataclass(frozen=True)
class Result:
    project: Path
    """The folder with the RTL and the report."""
    program: Path | None
    """The executable that simulates the RTL, if one was asked for. From `aoc`, the image that a host loads."""
    messages: tuple[str, ...]
    """Warnings and remarks."""

    @property
    def report(self) -> Report:
        """What `headrace report --json` prints. After the program has run, it holds the measurements too."""
        from headrace.report import load_report

        return load_report(self.project)

    def simulate(
        self, *arguments: str, host: str | PathLike[str] | None = None, stall_seed: int | None = None
    ) -> CompletedProcess[str]:
        """Runs the test bench, and returns its status and output. An OpenCL image needs the `host` that loads it."""
        import subprocess

        if self.program is None:
            raise ValueError("there is nothing to run; build with simulation=True")
        if self.program.suffix == ".aocx" and host is None:
            raise ValueError("an OpenCL image is run by its host; name that with host=")
        stalls = {} if stall_seed is None else {"HEADRACE_STALL_SEED": str(stall_seed)}
        command = [str(Path(host or self.program).absolute()), *arguments]
        return subprocess.run(command, env=environ | stalls, capture_output=True, errors="replace", check=False)


def synthesise(
    sources: Sequence[str | PathLike[str]],
    output: str | PathLike[str],
    *,
    tool: Literal["i++", "icpx", "aoc"] = "i++",
    device: str = "",
    clock: str | None = None,
    budget: str = "",
    simulation: bool = False,
    flags: Sequence[str] = (),
    executor: Executor | None = None,
) -> Result:
    """Builds the project that `headrace TOOL FLAGS SOURCES -o OUTPUT` would, and prints nothing.

    `device`, `clock` and `budget` are spelt as on a command line. Large kernels are planned on the `executor`, if there
    is one. Raises CompileError for a fault in the input.
    """
    from headrace.cli.request import read_request
    from headrace.driver.log import Log
    from headrace.driver.rebuild import build
    from headrace.driver.request import Request, Settings

    words = tool, *flags, *(str(Path(source)) for source in sources)
    options = read_request(Request(words, Settings(str(Path(output)), simulation, device, clock, budget)))
    options.executor = executor
    log = Log(echo=False)
    build(options, log)
    return Result(options.project, options.program if simulation else None, tuple(log.messages))
