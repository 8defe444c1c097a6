"""`headrace report`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from headrace.cli.flags import Flag, Form, parse
from headrace.diagnostics import NOWHERE, CompileError


@dataclass
class _Request:
    projects: list[str] = field(default_factory=list)
    as_json: bool = False


_FLAGS: list[Flag[_Request]] = [
    Flag("--json", Form.SWITCH, lambda request, *_: setattr(request, "as_json", True), "print data for other tools"),
]


def main(words: Sequence[str]) -> None:
    request = parse("report [--json] PROJECT", words, _FLAGS, _Request(), lambda r, word: r.projects.append(word))
    project = find_project(request.projects)
    from headrace.report import print_report

    print_report(project, request.as_json)


def find_project(words: Sequence[str]) -> Path:
    """The folder that the one word names, or the one beside the program that it names."""
    if len(words) != 1:
        raise CompileError(NOWHERE, "name one project folder", "a build with `-o NAME` makes NAME.prj")
    stem = words[0].rpartition(".")[0]
    of_image = [stem] if stem and words[0].endswith((".aocx", ".aocr")) else []
    for candidate in map(Path, (f"{words[0]}.prj", words[0], *of_image, f"{stem}.prj")):
        if candidate.is_dir():
            return candidate
    raise CompileError(NOWHERE, f"there is no project '{words[0]}'", "an emulation build makes none; build for an FPGA")
