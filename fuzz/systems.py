"""Generated systems of kernels, tasks and a host do the same on the Verilog as in emulation."""

import sys
from collections.abc import Sequence

from fuzz import system_dialects
from fuzz.system_programs import System, generate
from fuzz.trial import Generator, Trial

_WRITERS = {"hls": system_dialects.hls, "opencl": system_dialects.opencl, "sycl": system_dialects.sycl}


def check(systems: Sequence[System], trial: Trial) -> None:
    trial.write(_WRITERS[trial.setting.dialect](systems, trial.setting.seed))
    if trial.setting.dialect == "opencl":
        host = [sys.executable, "-m", "fuzz.system_host", "systems.aocx", "systems.json"]
        trial.compare_with_emulation(["-w", "systems.cl", "-o", "systems.aocx"], host)
    else:
        trial.compare_with_emulation(["-O0", "-w", "systems.cpp", "-o", "systems"], ["./systems"])


SYSTEMS = Generator(lambda seed, setting: generate(seed, setting.dialect), check, interprets=False)
"""They are not shrunk, since a party without one of its statements would race or wait for ever."""
