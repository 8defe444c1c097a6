"""One build of generated programs: what was drawn for it, and the steps that every generator takes with it."""

import os
import random
import shlex
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import chdir, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Generic, TypeVar
from unittest import mock

from fuzz.choices import random_plan
from fuzz.four_state import under_icarus
from headrace.cli.env import install_tree
from headrace.cli.request import read_request
from headrace.diagnostics import CompileError
from headrace.driver import projects
from headrace.driver.log import Log
from headrace.driver.options import Options
from headrace.driver.outputs import write_files
from headrace.driver.rebuild import build
from headrace.driver.request import Request
from headrace.ir.design import Design
from headrace.plan.choices import encode_choices
from headrace.plan.model import DesignPlan
from headrace.targets.parts import FAMILIES

Program = TypeVar("Program")

DIALECTS = ("hls", "opencl", "sycl")
_CLOCKS = ("", "", "50MHz", "100MHz", "240MHz", "400MHz")
_BUSES = ("avalon", "avalon", "avalon", "axi", "wishbone")
BUDGETS = ("dsps=4", "dsps=16", "dsps=64", "10%", "30%")
_SECONDS = 1800
"""After which a program counts as hung, if it has not used up its cycles before."""
_ENVIRONMENT = {"HEADRACE_STRICT": "1", "HEADRACE_SHORT_RUN": "1", "HEADRACE_MAX_CYCLES": "20000000"}
_EMULATION = {"hls": "i++ -march=x86-64", "opencl": "aoc -march=emulator", "sycl": "icpx -fintelfpga -fp-model=precise"}
_HARDWARE = {
    "hls": "i++ -march={}",
    "opencl": "aoc -march=simulator -march={}",
    "sycl": "icpx -fintelfpga -fp-model=precise -Xssimulation -Xstarget={}",
}
_CLOCK = {"hls": "--clock={}", "opencl": "-clock={}", "sycl": "-Xsclock={}"}
_RTL_ONLY = {"hls": "--simulator=none", "opencl": "-rtl", "sycl": "-fsycl-link=early"}


class Failure(Exception):
    def __init__(self, kind: str, detail: str = "") -> None:
        """Shrinking keeps to one `kind`, so that holds nothing particular to the program."""
        super().__init__(f"{kind}\n{detail}".strip())
        self.kind = kind


class LeftOut(Exception):
    """The program is no fair test, as one that never ends is not."""


@dataclass(frozen=True)
class Setting:
    seed: int
    """For the stalls, and for whatever else a generator draws for a whole build."""
    dialect: str = "hls"
    verilog: bool = True
    """Otherwise the planned design runs on the interpreter."""
    device: str = "CycloneV"
    clock: str = ""
    bus: str = "avalon"
    budget: str = ""
    random_choices: bool = False
    four_states: bool = False
    """Whether Icarus runs the Verilog."""


@dataclass
class Trial:
    setting: Setting
    folder: Path
    files: dict[str, str] = field(default_factory=dict)
    """What it takes to repeat it by hand."""
    plans: list[DesignPlan] = field(default_factory=list)

    def write(self, files: Mapping[str, str]) -> None:
        self.files |= files
        write_files(self.folder, files)

    def emulate(self, *words: str) -> None:
        self._build([*_EMULATION[self.setting.dialect].split(), *words])

    def build(self, *words: str) -> list[DesignPlan]:
        """With the flags that the setting asks for, but for a budget that nothing fits or choices that miss an `ii`."""
        setting = self.setting
        flags = _HARDWARE[setting.dialect].format(setting.device).split()
        flags += [_CLOCK[setting.dialect].format(setting.clock)] if setting.clock else []
        flags += [f"--bus={setting.bus}"] if setting.verilog else [_RTL_ONLY[setting.dialect]]
        try:
            self._build([*flags, f"--budget={setting.budget or 'none'}", *words])
        except CompileError as error:
            if setting.budget and "budget" in error.diagnostic.message:
                self.setting = replace(setting, budget="")
            elif setting.random_choices and "asks for II" in error.diagnostic.message:
                self.setting = replace(setting, random_choices=False)
            else:
                raise
            return self.build(*words)
        return self.plans

    def run(self, *command: str, stalls: bool = False, given: bytes = b"") -> bytes:
        """What the command prints."""
        own = {"HEADRACE_STALL_SEED": str(self.setting.seed + 1) if stalls else ""}
        self._note([*(f"{name}={value}" for name, value in own.items()), *command])
        if self.setting.dialect == "opencl":
            path = os.pathsep.join([*filter(None, [os.environ.get("PYTHONPATH")]), str(Path(__file__).parent.parent)])
            own |= {"OCL_ICD_VENDORS": str(install_tree() / "icd"), "PYOPENCL_NO_CACHE": "1", "PYTHONPATH": path}
        environment = os.environ | _ENVIRONMENT | own
        try:
            done = subprocess.run(
                command, cwd=self.folder, env=environment, input=given, capture_output=True, timeout=_SECONDS
            )
        except subprocess.TimeoutExpired:
            raise Failure("the program hangs") from None
        if done.returncode:
            said = (done.stderr or done.stdout)[-2000:].decode(errors="replace")
            raise Failure(f"the program fails with status {done.returncode}", f"stalls: {stalls}\n{said}")
        return done.stdout

    def stall_runs(self) -> tuple[bool, ...]:
        """Whether each run has stalls. Runs are dear, so only some builds get one without."""
        return (False, True) if random.Random(self.setting.seed).random() < 0.3 else (True,)

    def compare_with_emulation(self, words: Sequence[str], command: Sequence[str]) -> None:
        """For a program that prints its results."""
        self.emulate(*words)
        expected = self.run(*command).splitlines()
        if not expected:
            raise Failure("emulation prints nothing")
        self.build(*words)
        for stalls in (False, True):
            if (found := self.run(*command, stalls=stalls).splitlines()) != expected:
                lines = [line.decode(errors="replace") for line in expected if line not in found]
                raise Failure("the Verilog differs from emulation", "\n".join([f"stalls: {stalls}", *lines[:20]]))

    def _build(self, words: list[str]) -> None:
        self._note(["headrace", *words])
        self.plans = []
        with chdir(self.folder), mock.patch.dict(os.environ, _ENVIRONMENT):
            options = read_request(Request(tuple(words)))
            simulator = under_icarus(self.folder) if self.setting.four_states else nullcontext()
            with mock.patch.object(projects, "plan_designs", self._recording(projects.plan_designs)), simulator:
                build(options, Log(echo=False))

    def _recording(self, search: Callable[..., Iterator[DesignPlan]]) -> Callable[..., Iterator[DesignPlan]]:
        def plan(designs: Sequence[Design], options: Options, *others: Any) -> Iterator[DesignPlan]:
            drawn = (random_plan(each, options.target, self.setting.seed + at) for at, each in enumerate(designs))
            for each in drawn if self.setting.random_choices else search(designs, options, *others):
                self.plans.append(each)
                self.files["choices.json"] = encode_choices({p.design.name: p.choices for p in self.plans}).decode()
                yield each

        return plan

    def _note(self, command: Sequence[str]) -> None:
        words = ["python" if word == sys.executable else word for word in command]
        self.files["commands.txt"] = self.files.get("commands.txt", "") + shlex.join(words) + "\n"


@dataclass(frozen=True)
class Generator(Generic[Program]):
    draw: Callable[[int, Setting], Program]
    """The program of a seed."""
    check: Callable[[Sequence[Program], Trial], None]
    """Builds and runs several at once. It raises Failure, LeftOut, or whatever the compiler did."""
    shrink: Callable[[Program, Callable[[Program], bool]], Program] = lambda program, still_fails: program
    weight: float = 1.0
    """Its share of the seeds."""
    dialects: Sequence[str] = DIALECTS
    """One that is named twice is drawn twice as often."""
    interprets: bool = True
    """Whether `check` can do without Verilog."""
    batch: int = 10
    """How many programs share a build."""
    simulated_batch: int = 10
    """No more than this share a simulation, where an idle one costs as much time as the busy one."""
    budgets: Sequence[str] = ("",) * 15 + BUDGETS

    def setting(self, seed: int, verilog: bool) -> Setting:
        rng = random.Random(f"setting {seed}")
        dialect, device = rng.choice(self.dialects), rng.choice(sorted(FAMILIES))
        clock, bus, budget = rng.choice(_CLOCKS), rng.choice(_BUSES), rng.choice(self.budgets)
        return Setting(seed, dialect, verilog, device, clock, bus, budget, not budget and rng.random() < 0.4)
