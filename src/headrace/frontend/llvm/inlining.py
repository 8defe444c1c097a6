"""Inlines the calls that one run of LLVM's passes leaves behind.

A pointer may turn constant only after the inliner has run. And LLVM inlines no recursive function, though
constants often fix the depth, as in `log2(kSize)` or `sum(values, 8)`.
"""

import re
from collections.abc import Iterator

from headrace.frontend.llvm.module import Module
from headrace.frontend.llvm.parser import NAME, symbol_of
from headrace.frontend.llvm.passes import UNROLL_LIMIT, optimise

DEEPEST_RECURSION = 64
_MOST_CALLS = 512
_CALL = re.compile(rf" (@{NAME})\((.*)\)")
_CONSTANT = re.compile(r"(?:i\d+|float|double) [a-z ]*(?:[-+\d][-+.\w]*|true|false)")
_LATER = re.compile(r"@headrace\.later\.(\d+)")
_SCAFFOLDING = re.compile(r"^@headrace\.(?:later\.\d+|kept) = .*", re.MULTILINE)


def roots(module: Module) -> Iterator[tuple[str, str]]:
    """The symbol and the text of each kernel and task."""
    return (
        each for each in module.function_texts.items() if each[0].startswith(("headrace.kernel.", "headrace.task."))
    )


def are_constants(arguments: str) -> bool:
    return all(map(_CONSTANT.fullmatch, arguments.split(", ")))


def remaining_calls(module: Module) -> list[re.Match[str]]:
    return [call for _, text in roots(module) for call in _CALL.finditer(text) if is_inlinable(module, call[1])]


def inline_remaining(module: Module) -> Module:
    """Goes one level deeper for as long as the calls get new constants."""
    deeper, seen = module, set[frozenset[tuple[str, ...]]]()
    while calls := remaining_calls(deeper):
        constants = frozenset((call[1], *_CONSTANT.findall(call[2])) for call in calls)
        is_large = len(calls) > _MOST_CALLS or deeper.text.count("\n") > module.text.count("\n") + UNROLL_LIMIT
        if constants in seen or len(seen) > DEEPEST_RECURSION or is_large:
            break
        seen.add(constants)
        deeper = _one_level_deeper(deeper, sorted({call[1] for call in calls}))
    return deeper


def is_inlinable(module: Module, token: str) -> bool:
    return module.function_texts.get(symbol_of(token), "").startswith("define internal")


def _one_level_deeper(module: Module, callees: list[str]) -> Module:
    """While LLVM runs, only the roots call these functions by their own names, and so none is recursive."""
    stand_ins = {callee: f"@headrace.later.{index}" for index, callee in enumerate(callees)}
    text = module.text
    for function in module.function_texts.values():
        if function.startswith("define internal"):
            header, _, body = function.partition("\n")
            cut = _CALL.sub(lambda call: f" {stand_ins.get(call[1], call[1])}({call[2]})", body)
            text = text.replace(function, f"{header}\n{cut}") if cut != body else text
    kept = f"@headrace.kept = global [{len(callees)} x ptr] [{', '.join(f'ptr {each}' for each in callees)}]"
    text = optimise("\n".join([text, kept, *(f"{each} = external global i8" for each in stand_ins.values())]))
    return Module(_LATER.sub(lambda found: callees[int(found[1])], _SCAFFOLDING.sub("", text)))
