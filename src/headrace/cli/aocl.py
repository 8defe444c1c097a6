"""`aocl`, the utility of Intel's FPGA SDK for OpenCL."""

import shlex
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path

from headrace.cli.env import install_tree
from headrace.cli.flags import Flag, Form, parse, suggestion
from headrace.diagnostics import NOWHERE, CompileError
from headrace.toolchain.opencl import khronos_flags, platform_library


def _compile_config(_: Sequence[str]) -> None:
    print(shlex.join([f"-I{install_tree() / 'host' / 'include'}", *khronos_flags()]))


def _library_flags() -> list[str]:
    platform_library()  # or else the reason why there is none
    folder = install_tree() / "host" / "linux64" / "lib"
    # Makefiles put these before the sources as often as after them.
    return [f"-L{folder}", f"-Wl,-rpath,{folder}", "-Wl,--no-as-needed", "-lOpenCL"]


def _on_board(command: str, **settings: bool) -> Callable[[Sequence[str]], None]:
    return lambda words: getattr(import_module("headrace.cli.boards"), command)(words, **settings)


def _profile(words: Sequence[str]) -> None:
    from headrace.cli import profile

    profile.main(words)


def _binedit(words: Sequence[str]) -> None:
    from headrace.cli import binedit

    binedit.main(words)


def _report(words: Sequence[str]) -> None:
    """Intel's opens profile.mon. What a simulation measures is in the project, and its counters in profile.json."""
    from headrace.cli.report import find_project
    from headrace.report import print_report
    from headrace.report.counters import describe_counters
    from headrace.report.terminal import show

    if not words:
        raise CompileError(NOWHERE, "aocl report takes an .aocx", "as in: aocl report kernels.aocx profile.json")
    print_report(find_project(words[:1]), False)
    for profile in (Path(word).with_suffix(".json") for word in words[1:] if word.endswith((".mon", ".json"))):
        if profile.exists() or str(profile) in words:
            show(describe_counters(profile), sys.stdout)


def _version(_: Sequence[str]) -> None:
    from headrace.cli.aoc import SDK_VERSION

    print(f"aocl {SDK_VERSION} (Headrace)")


@dataclass
class _Library:
    inputs: list[Path] = field(default_factory=list)
    output: Path | None = None


def _library(words: Sequence[str]) -> None:
    from headrace.driver.opencl import build_library

    flags: list[Flag[_Library]] = [
        Flag("-o", Form.VALUE, lambda request, _, value: setattr(request, "output", Path(value)), "the output's name"),
        Flag("-name -vendor -version", Form.VALUE, lambda *_: None),
    ]
    synopsis = "aocl library hdl-comp-pkg MANIFEST.xml -o FILE.aoco | create -o FILE.aoclib FILE.aoco..."
    request = parse(synopsis, words, flags, _Library(), lambda request, word: request.inputs.append(Path(word)))
    action, *inputs = request.inputs or [Path()]
    if action.name not in ("hdl-comp-pkg", "create") or not inputs:
        raise CompileError(NOWHERE, "aocl library needs an action and its files", f"write: {synopsis}")
    build_library(inputs, request.output or Path(inputs[0].stem + (".aoclib" if action.name == "create" else ".aoco")))


_COMMANDS: dict[str, tuple[Callable[[Sequence[str]], None], str]] = {
    "compile-config": (_compile_config, "print the flags that compile a host"),
    "link-config": (lambda _: print(shlex.join(_library_flags())), "print the flags that link it"),
    "ldflags": (lambda _: print(shlex.join(_library_flags()[:-1])), "only the folders"),
    "ldlibs": (lambda _: print(_library_flags()[-1]), "only the library"),
    "program": (_on_board("program"), "load an image's bitstream into the board"),
    "flash": (_on_board("program", to_flash=True), "write it to the board's flash, to be loaded at power-up"),
    "simulate": (_on_board("simulate"), "simulate an image's board, and print its link"),
    "library": (_library, "package RTL for kernels to call"),
    "profile": (_profile, "run a host, write profile.json and show the hardware's counters"),
    "report": (_report, "show an image's report, with what its last simulation measured"),
    "binedit": (_binedit, "list, read and write the sections of an .aocx"),
    "diagnose": (_on_board("diagnose"), "reset the board's kernels, and test its link and its memory"),
    "list-devices": (_on_board("diagnose", tests=False), "show the board's design, and which kernels are running"),
    "version": (_version, "show the version"),
}
_SYNONYMS = {"cflags": "compile-config", "linkflags": "link-config"}


def main(words: Sequence[str]) -> None:
    command, *rest = words or ["help"]
    command = _SYNONYMS.get(command, command.lstrip("-"))
    if command in _COMMANDS:
        _COMMANDS[command][0](rest)
    elif command in ("help", "h"):
        print(
            "usage: headrace aocl COMMAND",
            "",
            *(f"  {name:<16}{text}" for name, (_, text) in _COMMANDS.items()),
            sep="\n",
        )
    elif command in ("install", "uninstall", "initialize"):
        print(f"There is no board to {command}.")
    else:
        advice = suggestion(command, _COMMANDS) or "`aocl help` lists the commands"
        raise CompileError(NOWHERE, f"unknown command 'aocl {command}'", advice)
