"""Systems of kernels, tasks and a host, and work-groups, do the same on the Verilog as in emulation."""

import sys
from collections.abc import Sequence

from fuzz import system_dialects
from fuzz.system_programs import System, generate
from fuzz.trial import Generator, Trial
from fuzz.work_groups import random_kernel

_WRITERS = {"hls": system_dialects.hls, "opencl": system_dialects.opencl, "sycl": system_dialects.sycl}


def check(systems: Sequence[System], trial: Trial) -> None:
    trial.write(_WRITERS[trial.setting.dialect](systems, trial.setting.seed))
    if trial.setting.dialect == "opencl":
        host = [sys.executable, "-m", "fuzz.system_host", "systems.aocx", "systems.json"]
        trial.compare_with_emulation(["-w", "systems.cl", "-o", "systems.aocx"], host)
    else:
        trial.compare_with_emulation(["-O0", "-w", "systems.cpp", "-o", "systems"], ["./systems"])


def _check_work_groups(seeds: Sequence[int], trial: Trial) -> None:
    trial.write({"groups.cl": "".join(random_kernel(seed).source for seed in seeds)})
    host = [sys.executable, "-m", "fuzz.work_groups", "groups.aocx", *map(str, seeds)]
    trial.compare_with_emulation(["-w", "groups.cl", "-o", "groups.aocx"], host)


WORK_GROUPS = Generator(lambda seed, _: seed, _check_work_groups, dialects=["opencl"], interprets=False, batch=5)
SYSTEMS = Generator(lambda seed, setting: generate(seed, setting.dialect), check, interprets=False)
"""Neither is shrunk, since a program without one of its statements would race or wait for ever."""
