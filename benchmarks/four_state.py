"""Runs each benchmark's test bench under Icarus Verilog, where an X that matters makes a wrong result."""

import sys
from contextlib import chdir
from pathlib import Path
from unittest import mock

import suite
from suite import KERNELS, Cost, chosen, print_row

sys.path.append(str(Path(__file__).resolve().parent.parent))

from fuzz.four_state import under_icarus
from headrace.cli.request import read_request
from headrace.driver.log import Log
from headrace.driver.rebuild import build
from headrace.driver.request import Request
from headrace.scratch import scratch_folder


def _build_here(folder: Path, *words: str | Path) -> Cost:
    with chdir(folder), under_icarus(folder), mock.patch.dict("os.environ", HEADRACE_SHORT_RUN="1"):
        build(read_request(Request(tuple(map(str, words)))), Log(echo=False))
    return Cost(0, 0, 0)


def main() -> None:
    print("| Kernel | Cycles under Icarus |\n|---|--:|")
    for name, kernel in chosen(KERNELS, __doc__).items():
        with scratch_folder() as folder, mock.patch.object(suite, "headrace", _build_here):
            kernel.build(folder)
            print_row(name, f"{kernel.run(folder):,}")


if __name__ == "__main__":
    main()
