"""Guards as conjunctions of literals."""

from typing import TypeAlias

from headrace.ir.nodes import Node, Op
from headrace.ir.spans import Field, Spans, common, fields_of, united

Literal: TypeAlias = tuple[Node, bool]
"""A one-bit node and the value that it must have."""

_MOST_LITERALS = 64
_MOST_NESTED_CASES = 2


def literals(condition: Node | None, holds: bool = True) -> list[Literal]:
    """Literals that all hold exactly when the condition has the given value, outermost first."""
    found: dict[Literal, None] = {}
    pending = [(condition, holds)] if condition else []
    for _ in range(4 * _MOST_LITERALS):
        if not pending:
            break
        node, wanted = pending.pop()
        if node.op is Op.NOT:
            pending.append((node.args[0], not wanted))
        elif node.op is (Op.AND if wanted else Op.OR):
            pending += [(arg, wanted) for arg in reversed(node.args)]
        elif node.op is not Op.CONST or node.constant != wanted:
            found[node, wanted] = None
    return [*found, *reversed(pending)]


class Conditions:
    """Answers questions about guards, remembering the work."""

    def __init__(self) -> None:
        self._implied: dict[tuple[Node | None, bool, int], dict[Field, Spans]] = {}
        self._cases: dict[tuple[Node, bool, int], dict[Field, Spans]] = {}

    def exclusive(self, a: Node | None, b: Node | None) -> bool:
        """Whether two guards never hold together."""
        first, second = self.implied(a), self.implied(b)
        return any(not common(first[field], second[field]) for field in first.keys() & second.keys())

    def implies(self, a: Node | None, b: Node | None) -> bool:
        implied, wanted = self.implied(a), (next(fields_of(*literal)) for literal in literals(b))
        return all(field in implied and common(implied[field], spans) == implied[field] for field, spans in wanted)

    def implied(self, guard: Node | None, holds: bool = True, depth: int = 0) -> dict[Field, Spans]:
        """The values that are left to some fields, wherever a guard has the given value."""
        if (guard, holds, depth) not in self._implied:
            found: dict[Field, Spans] = {}
            seen: set[Node] = set()
            pending = [(guard, holds)] if guard else []
            while pending and len(seen) < 4 * _MOST_LITERALS:
                node, value = pending.pop()
                if node in seen:
                    continue
                seen.add(node)
                facts = list(fields_of(node, value))
                if node.op in (Op.NOT, Op.REGISTER) or node.op is (Op.AND if value else Op.OR):
                    pending += [(arg, value != (node.op is Op.NOT)) for arg in node.args]
                elif node.op in (Op.AND, Op.OR) and depth < _MOST_NESTED_CASES:
                    facts += self._in_every_case(node, value, depth).items()
                for field, spans in facts:
                    found[field] = common(found[field], spans) if field in found else spans
            self._implied[guard, holds, depth] = found
        return self._implied[guard, holds, depth]

    def _in_every_case(self, node: Node, holds: bool, depth: int) -> dict[Field, Spans]:
        if (node, holds, depth) not in self._cases:
            first, *others = [self.implied(n, not value, depth + 1) for n, value in literals(node, not holds)] or [{}]
            self._cases[node, holds, depth] = {
                field: united(span for case in (first, *others) for span in case[field])
                for field in first
                if all(field in case for case in others)
            }
        return self._cases[node, holds, depth]
