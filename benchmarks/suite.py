"""The kernels that the benchmarks measure, and how each driver builds and runs one."""

import argparse
import json
import os
import shlex
import subprocess
import sys
import time
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

FOLDER = Path(__file__).resolve().parent / "kernels"
_HEADRACE = (sys.executable, "-m", "headrace")
_TO_RTL = {
    "i++": ["-march=CycloneV", "--simulator", "none"],
    "icpx": ["-fintelfpga", "-Xshardware", "-fsycl-link=early"],
    "aoc": ["-rtl"],
}
_TO_SIMULATION = {"i++": ["-march=CycloneV"], "icpx": ["-fintelfpga", "-Xssimulation"], "aoc": ["-march=simulator"]}


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    """In every process of the build, so that a busy machine gives the same figure."""
    megabytes: float
    """The peak of the largest process."""


def headrace(folder: Path, *words: str | Path, **environment: str) -> Cost:
    started = time.monotonic()
    environment = os.environ | {"HEADRACE_STRICT": "1"} | environment
    process = subprocess.Popen([*_HEADRACE, *words], cwd=folder, env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"headrace {shlex.join(map(str, words))} failed")
    return Cost(time.monotonic() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


@dataclass(frozen=True)
class Kernel:
    source: Path
    """With the test bench. For OpenCL it is only the host, and the `.cl` file beside it has the kernel."""
    tool: str
    flags: Sequence[str] = ()
    ideal: int | None = None
    why: str = ""

    def project(self, folder: Path) -> Path:
        return folder / ("design" if self.tool == "aoc" else "design.prj")

    def build(self, folder: Path, *target: str, simulation: bool = True) -> Cost:
        mode = (_TO_SIMULATION if simulation else _TO_RTL)[self.tool]
        source = self.source.with_suffix(".cl") if self.tool == "aoc" else self.source
        return headrace(folder, self.tool, *mode, *target, *self.flags, source, "-o", "design")

    def run(self, folder: Path, *arguments: str, **environment: str) -> int:
        """The cycles that the simulation takes. The test bench checks the results."""
        command = [self._build_host(folder), "design.aocx"] if self.tool == "aoc" else ["./design"]
        environment = os.environ | environment | {"HEADRACE_PROFILE": "profile.json"}
        subprocess.run([*command, *arguments], cwd=folder, env=environment, check=True, stdout=subprocess.DEVNULL)
        return int(json.loads((folder / "profile.json").read_text())["cycles"])

    def _build_host(self, folder: Path) -> Path:
        if not (host := folder / "host").exists():
            includes, libraries = (
                shlex.split(subprocess.check_output([*_HEADRACE, "aocl", what], text=True))
                for what in ("compile-config", "link-config")
            )
            subprocess.run(["g++", "-w", *includes, self.source, *libraries, "-o", host], check=True)
        return host


def _read(folder: Path) -> dict[str, Kernel]:
    entries = tomllib.loads((folder / "kernels.toml").read_text())
    return {name: Kernel(folder / f"{name}.cpp", **entry) for name, entry in entries.items()}


KERNELS, LOOPS, BUDGETED = _read(FOLDER), _read(FOLDER / "loops"), _read(FOLDER / "budgets")


def chosen(kernels: dict[str, Kernel], description: str | None) -> dict[str, Kernel]:
    """Those that the command line names."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("names", nargs="*", help=f"of {', '.join(kernels)}; all by default")
    parser.add_argument("--loops", action="store_true", help="take the kernels in kernels/loops/ instead")
    options = parser.parse_args()
    kernels = LOOPS if options.loops else kernels
    return {name: kernels[name] for name in options.names or kernels}


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)
