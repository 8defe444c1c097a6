"""Prints the IR in the text form of docs/ir.md. Invalid IR prints too, so that the verifier can point into it."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import MISSING, fields
from typing import Any

from headrace.diagnostics import NOWHERE, Location
from headrace.ir.design import Access, Design, Function, Memory, Operator, Pipe, Port, Process
from headrace.ir.directives import Attributes
from headrace.ir.nodes import Loop, LoopHints, Node, Op, signed
from headrace.ir.syntax import DECLARATIONS, HEADER, NAMED_VALUES, WORD, name_of
from headrace.ir.widths import literal_width

_KEYWORDS = {kind: keyword for keyword, kind in DECLARATIONS.items()}
_DECIMAL_LIMIT = 1 << 16


def print_design(design: Design, locations: bool = False) -> str:
    return Listing(locations).of_design(design).text


def print_function(function: Function, locations: bool = False) -> str:
    """A function, after the memories that it reads."""
    return Listing(locations).of_function(function).text


class Listing:
    """Printed IR that knows the line of each node."""

    def __init__(self, locations: bool = False) -> None:
        self._with_locations = locations
        self._head = [HEADER]
        self._lines: list[str] = []
        self._node_lines: dict[Node, int] = {}
        self._labels: dict[Any, str] = {}
        self._label_counts: Counter[str] = Counter()
        self._value_labels: dict[Node, str] = {}
        self._value_counts: Counter[str] = Counter()
        self._undeclared: list[Any] = []

    @property
    def lines(self) -> list[str]:
        return self._head + self._lines

    @property
    def text(self) -> str:
        return "\n".join(self.lines) + "\n"

    def index_of(self, node: Node) -> int:
        return len(self._head) + self._node_lines[node]

    def of_design(self, design: Design) -> "Listing":
        self._head.append(f"design {self._literal(design.name)} interface={self._literal(design.interface)}")
        parts: list[Process | Port | Pipe] = [*design.processes, *design.ports, *design.pipes]
        for each in parts:
            self._reference(each)
        for kernel in design.kernels:
            self._lines.append(self._declaration(kernel, _label("@", kernel.name, Counter())))
        self._lines += [self._declaration(each, "") for each in (*design.library_calls, *design.remarks)]
        for function in design.functions.values():
            self._function(function)
        for process in design.processes:
            self._begin_unit()
            self._lines.append(self._declaration(process, self._reference(process), "body", "work_item") + " {")
            self._body(process.body)
            self._lines.append("}")
        return self._finish()

    def of_function(self, function: Function) -> "Listing":
        self._function(function)
        return self._finish()

    def _finish(self) -> "Listing":
        # A declaration may refer to more things, which lengthens the list.
        for each in self._undeclared:
            self._head.append(self._declaration(each, self._labels[each]))
        return self

    def _begin_unit(self) -> None:
        self._lines.append("")
        self._value_labels.clear()
        self._value_counts.clear()

    def _function(self, function: Function) -> None:
        self._begin_unit()
        params = (" ".join([f"{self._value(p)}:{p.width}", *self._origin(p)]) for p in function.params)
        self._node_lines.update(dict.fromkeys(function.params, len(self._lines)))
        self._lines.append(f"function {self._literal(function.name)}({', '.join(params)}) {{")
        self._body(function.body)
        self._lines += [f"  return {self._operand(function.result, None)}", "}"]

    def _body(self, body: Iterable[Node]) -> None:
        pending: list[tuple[Iterator[Node], Loop | None]] = [(iter(body), None)]
        while pending:
            nodes, loop = pending[-1]
            indent = "  " * len(pending)
            for node in nodes:
                self._node_lines[node] = len(self._lines)
                self._lines.append(indent + self._statement(node))
                if isinstance(node, Loop):
                    pending.append((iter(node.carried + node.body), node))
                    break
            else:
                pending.pop()
                if loop:
                    self._lines.append(f"{indent[2:]}}} while {', '.join(self._operand(a, 1) for a in loop.args)}")

    def _statement(self, node: Node) -> str:
        if isinstance(node, Loop):
            words, operands = [node.op, self._value(node)], []
        else:
            words = [f"{self._value(node)}:{node.width} =", node.op] if node.width else [node.op]
            operands = self._operands(node)
        options: list[str] = []
        match node.attr:
            case Access(space=space):
                operands.insert(0, self._reference(space))
                options = self._options(node.attr, "space")
            case Operator(name=name):
                operands.insert(0, self._literal(name))
                options = self._options(node.attr, "name")
            case Pipe():
                operands.insert(0, self._reference(node.attr))
            case Loop():
                operands.insert(0, self._value(node.attr))
            case LoopHints(asked=asked):
                options = [*self._options(asked), *self._options(node.attr, "asked")]
            case True:
                options = ["unset=true"]
            case int(low) if low:
                options = [f"low={low}"]
        words += [", ".join(operands), *options, *self._origin(node)]
        if node.guard:
            words.append(f"if {self._operand(node.guard, 1)}")
        return " ".join(filter(None, words)) + (" {" if isinstance(node, Loop) else "")

    def _origin(self, node: Node) -> list[str]:
        options = []
        if node.name and (node not in self._value_labels or name_of(self._value(node)) != node.name):
            options.append(f"name={self._literal(node.name)}")
        if self._with_locations and node.location != NOWHERE:
            options.append(f"at={self._reference(node.location)}")
        return options

    def _operands(self, node: Node) -> list[str]:
        known = [None if arg.op is Op.CONST else arg.width for arg in node.args]
        return [
            self._operand(arg, None if known[i] else literal_width(node.op, node.attr, node.width, known, i))
            for i, arg in enumerate(node.args)
        ]

    def _operand(self, node: Node, implied_width: int | None) -> str:
        if node.op is not Op.CONST:
            return self._value(node)
        value = node.constant
        if node.width >= 8 and -16 <= signed(value, node.width) < 0:
            value = signed(value, node.width)
        return self._literal(value) + ("" if node.width == implied_width else f":{node.width}")

    def _value(self, node: Node) -> str:
        if node not in self._value_labels:
            self._value_labels[node] = _label("%", node.name, self._value_counts)
        return self._value_labels[node]

    def _reference(self, thing: Memory | Pipe | Port | Process | Location) -> str:
        if thing not in self._labels:
            if isinstance(thing, Location):
                # Callers come first, since a Location cannot be made before its caller.
                for frame in reversed([frame for frame in thing.frames() if frame not in self._labels]):
                    self._labels[frame] = _label("!", "", self._label_counts)
                    self._undeclared.append(frame)
            else:
                self._labels[thing] = _label("@", thing.name, self._label_counts)
                if not isinstance(thing, Process):
                    self._undeclared.append(thing)
        return self._labels[thing]

    def _declaration(self, record: Any, label: str, *left_out: str) -> str:
        if name_of(label) == getattr(record, "name", None):
            left_out += ("name",)
        return " ".join(filter(None, [_KEYWORDS[type(record)], label, *self._options(record, *left_out)]))

    def _options(self, record: Any, *left_out: str) -> list[str]:
        options = []
        for field in fields(record):
            value = getattr(record, field.name)
            default = field.default if field.default_factory is MISSING else field.default_factory()
            if field.name in left_out or value == default or (value is None and default is MISSING):
                continue
            if self._with_locations or field.name not in ("location", "merged", "flattened", "fused", "declared_in"):
                options.append(f"{field.name}={self._literal(value)}")
        return options

    def _literal(self, value: Any) -> str:
        match value:
            case bool() | None:
                return str(value).lower()
            case int():
                return str(int(value)) if abs(value) < _DECIMAL_LIMIT else hex(value)
            case str():
                return str(value) if re.fullmatch(WORD, value) and value not in NAMED_VALUES else json.dumps(value)
            case tuple() | list():
                return f"[{', '.join(map(self._literal, value))}]"
            case Attributes(stated=stated):
                return "{" + ", ".join(f"{each.name}={self._literal(each.values)}" for each in stated) + "}"
            case Memory() | Pipe() | Port() | Process() | Location():
                return self._reference(value)
        return f"{type(value).__name__}({' '.join(self._options(value))})"


def _label(sigil: str, name: str, counts: Counter[str]) -> str:
    stem = re.sub(r"\W", "_", name, flags=re.ASCII).lstrip("0123456789")
    counts[sigil + stem] += 1
    count = counts[sigil + stem]
    if not stem:
        return f"{sigil}{count}"
    return f"{sigil}{stem}.{count}" if count > 1 else sigil + stem
