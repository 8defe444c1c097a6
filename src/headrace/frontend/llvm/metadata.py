"""Copies the metadata that kernels use into the linked module, less all types, which are most of it."""

import re

from headrace.frontend.llvm.debug import TAG
from headrace.frontend.llvm.module import Module

_REFERENCE = re.compile(r'"[^"]*"|!(\d+)')
_KEY_INSTRUCTION = re.compile(r", atom\w+: \d+")
_FIXED = (
    "distinct !DICompileUnit(language: DW_LANG_C_plus_plus_14, file: !1, isOptimized: true, emissionKind: FullDebug)",
    '!DIFile(filename: "headrace", directory: "")',
    '!DIBasicType(name: "any")',
    "!DISubroutineType(types: !{})",
    '!{i32 2, !"Debug Info Version", i32 3}',
    # LLVM keeps the names of elements and members only if they lie within the variable's type.
    '!DIBasicType(name: "array", size: 4294967296)',
)
SUBPROGRAM_FIELDS = "type: !3, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0"


class MetadataWriter:
    def __init__(self) -> None:
        self.tags: dict[tuple[Module, int], int] = {}
        """The number to join to each of these variables' names."""
        self.aggregates: set[tuple[Module, int]] = set()
        self._nodes = list(_FIXED)
        self._numbers: dict[tuple[Module, int], int] = {}
        self._pending: list[tuple[Module, int]] = []

    def add(self, text: str) -> str:
        """A new node, in which `!self` refers to the node itself."""
        reference = f"!{len(self._nodes)}"
        self._nodes.append(text.replace("!self", reference))
        return reference

    def substitute(self, module: Module, node: int, text: str) -> None:
        """Put a new node wherever a module refers to one of its own."""
        self._numbers[module, node] = int(self.add(text)[1:])

    def copy(self, module: Module, node: int) -> str:
        if (module, node) not in self._numbers:
            self._numbers[module, node] = len(self._nodes)
            self._nodes.append("")
            self._pending.append((module, node))
        return f"!{self._numbers[module, node]}"

    def text(self) -> str:
        while self._pending:
            module, node = self._pending.pop()
            self._nodes[self._numbers[module, node]] = self._renumbered(module, node)
        nodes = "\n".join(f"!{number} = {text}" for number, text in enumerate(self._nodes))
        return f"!llvm.dbg.cu = !{{!0}}\n!llvm.module.flags = !{{!4}}\n{nodes}\n"

    def _renumbered(self, module: Module, node: int) -> str:
        text = module.debug.text(node)
        kind = text.removeprefix("distinct ").partition("(")[0]
        extra = ""
        if kind == "!DILocation":
            text = _KEY_INSTRUCTION.sub("", text)
        elif kind == "!DISubprogram":
            text, extra = f"distinct {kind}({self._fields(module, node)}", f"{SUBPROGRAM_FIELDS})"
        elif kind == "!DILocalVariable":
            text = f"{kind}({self._fields(module, node, 'scope')}"
            extra = "type: !5)" if (module, node) in self.aggregates else "type: !2)"
        elif kind == "!DIGlobalVariable":
            text, extra = f"distinct {kind}({self._fields(module, node)}", "scope: !0, type: !2)"
        return _REFERENCE.sub(lambda found: self.copy(module, int(found[1])) if found[1] else found[0], text) + extra

    def _fields(self, module: Module, node: int, *more: str) -> str:
        fields = module.debug.fields(node)
        if (module, node) in self.tags:
            fields["name"] = fields.get("name", '""')[:-1] + f'{TAG}{self.tags[module, node]}"'
        return "".join(f"{name}: {fields[name]}, " for name in ("name", "file", "line", *more) if name in fields)
