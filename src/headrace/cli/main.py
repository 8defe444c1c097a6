"""The `headrace` command. Build systems call it often, so each tool is imported only when it is asked for."""

import gc
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module

from headrace.cli.flags import Finished, suggestion
from headrace.diagnostics import NOWHERE, CompileError
from headrace.driver.collection import rare_collection

# The function that runs each command, as module:function within this package. It takes the remaining words.
TOOLS = {
    "i++": ("ipp:main", "compile C++ components"),
    "icpx": ("icpx:main", "compile SYCL"),
    "dpcpp": ("icpx:main", "the same"),
    "ahls": ("icpx:main", "the same"),
    "aoc": ("aoc:main", "compile OpenCL kernels"),
    "aocl": ("aocl:main", "flags for OpenCL hosts, and RTL libraries for kernels"),
    "fpga_crossgen": ("libraries:crossgen", "make an object from an RTL library's manifest"),
    "fpga_libtool": ("libraries:libtool", "make a library from such objects"),
}
"""The vendor's commands, which `headrace env` puts on PATH."""
_COMMANDS = TOOLS | {
    "env": ("env:main", 'put the commands above on PATH: eval "$(headrace env)"'),
    "report": ("report:main", "show a project's loops, area and measured stalls"),
    "reduce": ("reduce:main", "shrink the folder that an internal error saved"),
    "synth": ("synth:main", "measure a project's area and clock rate with Yosys and nextpnr"),
    "advise": ("advise:main", "try changes to a project on a copy, and rank those that help"),
    "sweep": ("sweep:main", "build and measure a project at many budgets, clocks and seeds"),
    "doctor": ("doctor:main", "check the programs that Headrace needs"),
}


def run() -> int:
    """As a process of its own, which need not look for garbage among its modules, nor before it ends."""
    with rare_collection():
        status = main()
        if "pyslang" not in sys.modules:  # It would print each of its objects that is left as a leak.
            gc.freeze()
    return status


def main(words: Sequence[str] | None = None) -> int:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that scratch folders are removed
    try:
        _dispatch(sys.argv[1:] if words is None else words)
        sys.stdout.flush()
    except Finished:
        pass
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except Exception as error:
        if os.environ.get("HEADRACE_DEBUG"):
            raise
        print(_explain(error), file=sys.stderr)
        return 1
    return 0


def _dispatch(words: Sequence[str]) -> None:
    command, *rest = words or ["--help"]
    if command in ("-h", "--help"):
        rows = (f"  {name:<16}{summary}" for name, (_, summary) in _COMMANDS.items())
        print("usage: headrace COMMAND [ARGUMENT...]", "", *rows, "", "Each command has a --help.", sep="\n")
    elif command == "--version":
        _dispatch(["i++", command])
    elif command in _COMMANDS:
        module, _, function = _COMMANDS[command][0].partition(":")
        getattr(import_module(f"headrace.cli.{module}"), function)(rest)
    else:
        advice = suggestion(command, _COMMANDS) or "`headrace --help` lists the commands"
        raise CompileError(NOWHERE, f"unknown command '{command}'", advice)


def _explain(error: Exception) -> str:
    if isinstance(error, CompileError):
        return str(error)
    if isinstance(error, OSError):
        return f"headrace: error: {error.filename}: {error.strerror}" if error.filename else f"headrace: error: {error}"
    return f"headrace: internal error: {error!r}\n  help: HEADRACE_DEBUG=1 shows the traceback"
