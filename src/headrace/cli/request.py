"""Turns a request into the options of its tool."""

from pathlib import Path

from headrace.cli import aoc, icpx, ipp
from headrace.diagnostics import NOWHERE, CompileError
from headrace.driver.options import Mode, Options, Product
from headrace.driver.request import Request

_READERS = {"i++": ipp.read_options, "icpx": icpx.read_options, "aoc": aoc.read_options}


def read_request(request: Request) -> Options:
    tool, *words = request.words
    if tool not in _READERS:
        raise CompileError(NOWHERE, f"there is no tool '{tool}'", f"name one of {', '.join(_READERS)}")
    options = _READERS[tool](words)
    options.request = request
    if settings := request.settings:
        unsimulated = Product.EARLY_IMAGE if tool == "aoc" else Product.PROJECT
        options.output, options.mode, options.mode_chosen = Path(settings.output), Mode.SIMULATION, True
        options.product = Product.PROGRAM if settings.simulation else unsimulated
        options.device, options.clock = settings.device or options.device, settings.clock or options.clock
        options.budget = settings.budget or options.budget
    return options
