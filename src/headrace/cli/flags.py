"""One parser for every tool's table of flags. Flags and files come in any order, as they do for a C compiler."""

import shlex
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import Generic, TypeVar

from headrace.diagnostics import NOWHERE, CompileError

T = TypeVar("T")
Action = Callable[[T, str, str], None]
"""Takes the options, the flag's spelling and its value."""
_ON, _OFF = ("true", "on", "yes", "1"), ("false", "off", "no", "0")


class Form(Enum):
    SWITCH = auto()  # -c
    VALUE = auto()  # --clock=4ns, or --clock 4ns
    OPTIONAL = auto()  # -Xsghdl, or -Xsghdl=2
    TOGGLE = auto()  # -fp-relaxed, or -fp-relaxed=false
    JOINED = auto()  # -Ifolder, or -I folder
    PREFIX = auto()  # -Wall; the value is the rest of the word


@dataclass(frozen=True)
class Flag(Generic[T]):
    spellings: str
    """With spaces between them."""
    form: Form
    action: Action[T]
    help: str = ""
    """Empty keeps it out of --help."""


class Finished(Exception):
    """A flag such as --version has done all that was asked."""


def parse(
    synopsis: str, words: Iterable[str], flags: Sequence[Flag[T]], options: T, add_file: Callable[[T, str], None]
) -> T:
    """Applies each word to `options`. Every tool has --help, which starts with its synopsis."""

    def show_help(*_: object) -> None:
        print(_usage(f"headrace {synopsis}", flags))
        raise Finished

    flags = [*flags, Flag("-h --help -help", Form.SWITCH, show_help)]
    table = {spelling: flag for flag in flags for spelling in flag.spellings.split()}
    pending = deque(words)
    while pending:
        word = pending.popleft()
        if word == "-" or not word.startswith("-"):
            add_file(options, word)
            continue
        spelling, value = _split(word, table)
        flag = table[spelling]
        if flag.form in (Form.VALUE, Form.JOINED) and word == spelling:
            if not pending:
                raise CompileError(NOWHERE, f"{spelling} needs a value", flag.help)
            value = pending.popleft()
        if flag.form is Form.TOGGLE and word != spelling:
            choose(spelling, value, (*_ON, *_OFF))
        flag.action(options, spelling, value)
    return options


def expand_response_files(words: Iterable[str]) -> list[str]:
    """Build systems put long command lines in a file, and pass `@file`."""
    expanded = []
    for word in words:
        try:
            expanded += shlex.split(Path(word[1:]).read_text(encoding="utf-8-sig")) if word.startswith("@") else [word]
        except ValueError as error:
            raise CompileError(NOWHERE, f"cannot read the arguments in {word[1:]}: {error}") from error
    return expanded


def split_command(spelling: str, value: str) -> list[str]:
    try:
        return shlex.split(value)
    except ValueError as error:
        raise CompileError(NOWHERE, f"cannot read the command after {spelling}: {error}") from error


def refuse_file(_: object, word: str) -> None:
    raise CompileError(NOWHERE, f"unexpected argument '{word}'")


def _usage(synopsis: str, flags: Sequence[Flag[T]]) -> str:
    marks = {
        Form.SWITCH: "",
        Form.VALUE: " VALUE",
        Form.OPTIONAL: "[=VALUE]",
        Form.TOGGLE: "",
        Form.JOINED: " VALUE",
        Form.PREFIX: "...",
    }
    rows = [(", ".join(flag.spellings.split()) + marks[flag.form], flag.help) for flag in flags if flag.help]
    lines = [f"  {left:<32} {right}" if len(left) <= 32 else f"  {left}\n{'':35}{right}" for left, right in rows]
    return "\n".join([f"usage: {synopsis}", "", *lines])


def choose(spelling: str, value: str, choices: Iterable[str]) -> str:
    """The value in lower case, if it is one of the choices."""
    if value.lower() not in choices:
        raise CompileError(
            NOWHERE, f"{spelling} does not take '{value}'", f"it takes {', '.join(filter(None, choices))}"
        )
    return value.lower()


def is_off(value: str) -> bool:
    return value.lower() in _OFF


def suggestion(word: str, known: Iterable[str], cutoff: float = 0.6) -> str:
    from difflib import get_close_matches

    return "".join(f"did you mean {nearest}?" for nearest in get_close_matches(word, known, n=1, cutoff=cutoff))


def _split(word: str, table: dict[str, Flag[T]]) -> tuple[str, str]:
    name, equals, value = word.partition("=")
    if name in table and (not equals or table[name].form in (Form.VALUE, Form.OPTIONAL, Form.TOGGLE)):
        return name, value
    prefixes = [key for key, flag in table.items() if flag.form in (Form.JOINED, Form.PREFIX) and word.startswith(key)]
    # A slip in one of our own flags must not pass as one of Clang's, or as a value.
    if prefixes and not suggestion(name, [key for key in table if len(key) > 8], cutoff=0.9):
        longest = max(prefixes, key=len)
        return longest, word.removeprefix(longest)
    raise CompileError(NOWHERE, f"unknown flag '{word}'", suggestion(name, table) or "--help lists the flags")
