"""The code that runs before `main` and gives the kernels' variables their values, which hardware must run too."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from headrace.frontend.llvm.module import Module
from headrace.frontend.llvm.parser import NAME, symbol_of
from headrace.frontend.llvm.program import Program, Symbol
from headrace.frontend.llvm.refusals import survey
from headrace.frontend.llvm.support import has_effect
from headrace.frontend.llvm.writes import first_write

_INITIALISER = "__cxx_global_var_init"
_CONSTRUCTED = re.compile(
    rf"(?:store (?:ptr @{NAME}|[^@\n]*), |(?:call|invoke) void @{NAME}\(|phi )ptr [^@\n]*(@{NAME})"
)


class Startup:
    """A variable's own constructor always runs. Other code that may change it runs if it can be hardware."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._writers: dict[Symbol, list[Symbol]] = {}

    def reach(self, roots: Iterable[Symbol]) -> list[Symbol]:
        """The roots, what they mention, and the code that sets up the variables among those."""
        return self._program.reach(roots, self._writers_of)

    def among(self, symbols: Iterable[Symbol]) -> list[Symbol]:
        """Those that are start-up functions, in the order in which they run."""
        wanted = set(symbols)
        return [each for each in self._functions if each in wanted]

    @cached_property
    def _functions(self) -> list[Symbol]:
        return [Symbol(module, name) for module in self._program.modules for name in _startup_functions(module)]

    @cached_property
    def _constructors(self) -> dict[Symbol, Symbol]:
        return {
            self._program.resolve(function.module, symbol_of(token)): function
            for function in reversed(self._functions)
            if function.name.startswith(_INITIALISER)
            for token in _CONSTRUCTED.findall(function.text)
        }

    @cached_property
    def _reaches(self) -> dict[Symbol, dict[Symbol, None]]:
        return {function: dict.fromkeys(self._program.reach([function])) for function in self._functions}

    def _writers_of(self, variable: Symbol) -> list[Symbol]:
        if variable.is_mutable and variable not in self._writers:
            own = self._constructors.get(variable)
            self._writers[variable] = [
                each for each in self._functions if each == own or (self._changes(each, variable) and self._fits(each))
            ]
        return self._writers.get(variable, [])

    def _changes(self, function: Symbol, variable: Symbol) -> bool:
        reached = self._reaches[function]
        return variable in reached and any(
            first_write(each.text, variable.name, or_escape=True)
            for each in reached
            if each.body and variable in self._program.references(each)
        )

    def _fits(self, function: Symbol) -> bool:
        acts = any(has_effect(each.name) for each in self._reaches[function])
        return not acts and not any(survey(self._program, function))


def _startup_functions(module: Module) -> Iterator[str]:
    """Those marked `constructor`, and then one for each variable that is not initialised by a constant."""
    listed = map(symbol_of, re.findall(f"@{NAME}", module.global_texts.get("llvm.global_ctors", "")))
    marked = (name for name in listed if not name.startswith(("_GLOBAL__", _INITIALISER)))
    yield from (name for name in marked if name in module.function_texts)
    yield from (name for name in module.function_texts if name.startswith(_INITIALISER))
