"""Rewrites Intel's channels, in preprocessed text, into the macros of opencl/channels.h. Lines keep their numbers."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass

from headrace.diagnostics import NOWHERE, CompileError, Diagnostic, Location, remark
from headrace.frontend.source.rewrite import split_arguments

_TOKEN = re.compile(r"""^#.*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])+'|\w+|[{}();]""", re.MULTILINE)
_LINE_MARKER = re.compile(r'^# (\d+) "(.*)".*\n', re.MULTILINE)
# The preprocessor has put its macro's value for the name of each extension that we have. See opencl/language.h.
_KNOWN_EXTENSION = re.compile(r"^#pragma\s+OPENCL\s+EXTENSION\s+(1|\(\s*1\s*\)|all)\s*:\s*(\w+).*", re.MULTILINE)
_OPERATION = re.compile(r"(read|write)_channel(_nb)?_(?:intel|altera)")
_ATTRIBUTE = re.compile(r"\b__attribute(?:__)?\s*\(\s*(?=\()")
_DECLARATOR = re.compile(r"(.*?)(\w+)\s*(\[.*\])?")
_PLAIN_LOCAL = re.compile(r"(?:__)?local\b[^*;=()]*[;=(]")
_ROLES = {"read": 1, "write": 2}
"""HR_PIPE_INPUT and HR_PIPE_OUTPUT."""
_DEEP = "1 << 18"


@dataclass
class _Edit:
    start: int
    end: int
    text: str


def rewrite_channels(text: str, depth_model: str) -> tuple[str, list[Diagnostic]]:
    """`depth_model` is `strict` for the depths of hardware, or else `default` or `ignore-depth`."""
    rewriter = _Channels(text, depth_model)
    pieces, position = [], 0
    for edit in sorted(rewriter.edits(), key=lambda each: each.start):
        skipped = text[edit.start : edit.end]
        lines = "".join(f"\n{line if line.startswith('#') else ''}" for line in skipped.split("\n")[1:])
        pieces += [text[position : edit.start], edit.text.ljust(0 if lines else len(skipped)), lines]
        position = edit.end
    return "".join([*pieces, text[position:]]), rewriter.diagnostics


class _Channels:
    def __init__(self, text: str, depth_model: str) -> None:
        self.text, self.depth_model = text, depth_model
        self.diagnostics: list[Diagnostic] = []
        self.enabled = False
        self.declarations: list[tuple[int, int]] = []
        self.names: set[str] = set()
        self.uses: dict[str, str] = {}
        """Whether each channel is read or written, which is the direction of one that leads outside."""

    def edits(self) -> Iterator[_Edit]:
        nesting, autorun, start = 0, False, 0
        for token in _TOKEN.finditer(self.text):
            word = token[0]
            if token.start() < start:
                continue
            nesting += (word in "({") - (word in ")}")
            autorun = (autorun or word == "autorun") and (nesting > 0 or word not in ";}")
            if known := _KNOWN_EXTENSION.match(word):
                self.enabled |= known[1] != "1" and known[2] == "enable"
                yield _Edit(token.start(), token.end(), "")
            elif word == "channel" and self._declares(token, nesting):
                start = self.text.find(";", token.end()) + 1 or len(self.text)
                extern = re.search(r"\b(?:extern|static)\s*$", self.text[max(0, token.start() - 20) : token.start()])
                self.declarations.append((token.start() - len(extern[0] if extern else ""), start))
                self.names |= {name for _, name, *_ in self._declarators(*self.declarations[-1])}
            elif operation := _OPERATION.fullmatch(word):
                yield self._operation(token, operation)
            elif autorun and _PLAIN_LOCAL.match(self.text, token.start()):
                yield _Edit(token.start(), token.end(), "")  # so that each compute unit has its own
            elif word == "__fpga_reg" and not self.diagnostics:
                message = "'__fpga_reg' is accepted, but has no effect: the scheduler places the registers"
                self.diagnostics.append(remark(self._location(token.start()), message))
        for span in self.declarations:
            yield _Edit(*span, " ".join(self._definition(*each) for each in self._declarators(*span)))

    def _declares(self, token: re.Match[str], nesting: int) -> bool:
        if not re.compile(r"\s+(?!__attribute)\w+\s+\w").match(self.text, token.end()) and nesting:
            return False
        if not re.compile(r"\s+[A-Za-z_#]").match(self.text, token.end()):
            return False
        if not self.enabled and re.search(r"\bchannel\s*[;{]", self.text[: token.start()]):
            return False  # the name of a type
        location = self._location(token.start())
        if not self.enabled:
            advice = "put '#pragma OPENCL EXTENSION cl_intel_channels : enable' before it"
            raise CompileError(location, "a channel needs the extension cl_intel_channels", advice)
        if nesting:
            advice = "declare it at file scope, and name it where it is used; a macro can take it as an argument"
            raise CompileError(location, "a channel cannot be a parameter or a local variable", advice)
        return True

    def _declarators(self, start: int, end: int) -> Iterator[tuple[str, str, str, dict[str, str]]]:
        """The type, name, dimensions and attributes of each channel in a declaration."""
        kind = ""
        for part in split_arguments(f"({self.text[start : end - 1].partition('channel')[2]})", 0)[0]:
            attributes: dict[str, str] = {}
            while found := _ATTRIBUTE.search(part):
                listed, after = split_arguments(part, found.end())
                attributes |= {name.strip("_ "): value[:-1] for name, _, value in (a.partition("(") for a in listed)}
                part = f"{part[: found.start()]} {part[after:].partition(')')[2]}"
            declarator = _DECLARATOR.fullmatch(part.strip())
            if not declarator or not (kind := declarator[1] or kind):
                raise CompileError(self._location(start), "cannot read this channel", "write 'channel TYPE NAME;'")
            yield kind, declarator[2], declarator[3] or "", attributes

    def _definition(self, kind: str, name: str, dimensions: str, attributes: dict[str, str]) -> str:
        depth = attributes.get("depth", "0")
        if self.depth_model == "ignore-depth" or (self.depth_model == "default" and "depth" not in attributes):
            depth = _DEEP
        role = _ROLES[self.uses.get(name, "read")] if "io" in attributes else 0
        return f"__headrace_channel({name}, {dimensions}, {attributes.get('io', 0)}, {role}, ({depth}), {kind})"

    def _operation(self, token: re.Match[str], operation: re.Match[str]) -> _Edit:
        opening = re.compile(r"\s*\(").match(self.text, token.end())
        subject = opening and re.compile(r"(?:[\s(]|^#.*)*(\w*)", re.MULTILINE).match(self.text, opening.end())
        if not opening or not subject or subject[1] not in self.names:
            message = f"the first argument of '{token[0]}' must be a channel, or an element of an array of them"
            advice = "declare it before this line, after '#pragma OPENCL EXTENSION cl_intel_channels : enable'"
            raise CompileError(self._location(token.start()), message, advice)
        self.uses[subject[1]] = operation[1]
        return _Edit(token.start(), opening.end(), f"__headrace_{operation[1]}{operation[2] or ''}({subject[1]},")

    def _location(self, position: int) -> Location:
        markers = list(_LINE_MARKER.finditer(self.text, 0, position))
        if not markers:
            return NOWHERE
        file = os.fsdecode(os.fsencode(markers[-1][2]).decode("unicode_escape").encode("latin-1"))
        line = int(markers[-1][1]) + self.text.count("\n", markers[-1].end(), position)
        return Location(file, line, position - self.text.rfind("\n", 0, position))
