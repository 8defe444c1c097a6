import subprocess
import sys
from pathlib import Path

import pytest
from support.commands import HEADRACE, attempt
from support.opencl import aoc, environment

HERE = Path(__file__).parent


@pytest.fixture(scope="session")
def image(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ulx3s")
    aoc(folder, "-board=ulx3s", "-no-bitstream", "-profile", HERE / "kernels.cl")
    return folder / "kernels.aocx"


@pytest.fixture(scope="session")
def terminal(image):
    """The serial device of a simulated board that stays on."""
    command = [*HEADRACE, "aocl", "simulate", "-attached", image]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as board:
        yield board.stdout.readline().strip()


@pytest.fixture
def run(tmp_path, image):
    def run(scenario, link, image=image, **variables):
        command = sys.executable, HERE / "host.py", image, scenario
        return attempt(tmp_path, *command, **environment(), HEADRACE_BOARD=link, **variables)

    return run
