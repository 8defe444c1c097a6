"""Proves with an SMT solver that the simplifier and the narrower keep the meaning of small expressions.

The rules are code, so they are proved by their instances: every operation is applied to every pair of the forms of
operand that some rule looks for, the real pass rewrites that, and Z3 shows both equal for all inputs. A trace shows
which rules that leaves out.
"""

import ast
import random
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice, product
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any

from headrace.analysis import demand, facts
from headrace.analysis.ranges import Ranges
from headrace.ir.nodes import COMPARISONS, DIVISIONS, SHIFTS, Node, Op, mask
from headrace.ir.region import Region
from headrace.passes import simplify, wiring
from headrace.passes.logic import narrow
from headrace.passes.rewrite import Rewriter
from headrace.passes.tidy import tidy
from proofs.smt import Formulas

_BINARY = (Op.ADD, Op.SUB, Op.MUL, Op.AND, Op.OR, Op.XOR, *sorted(COMPARISONS | SHIFTS | DIVISIONS))
_BATCH = 100
_RULES = (simplify, wiring, narrow, facts, demand)


class Refuted(Exception):
    pass


def prove_simplifier(width: int, share: float = 1.0) -> int:
    """How many instances were proved. `share` takes a seeded sample of them."""
    return _prove(_sample(_expressions(width), share), lambda region: Rewriter().rewrite(region))


def prove_narrower(width: int, share: float = 1.0, only: Op | None = None) -> int:
    """Each expression is asked for a window of its bits. The facts about it are proved too."""
    rng = random.Random(width)

    def window(value: Node) -> Node:
        low = rng.choice([0, rng.randrange(value.width)])
        return _slice(value, low, rng.choice([value.width - low, rng.randint(1, value.width - low)]))

    expressions = (each for each in _expressions(width) if only in (None, each.op))
    return _prove(map(window, _sample(expressions, share)), tidy, with_facts=True)


def _prove(expressions: Iterator[Node], rewrite: Callable[[Region], Region], with_facts: bool = False) -> int:
    proved = 0
    while batch := list(islice(expressions, _BATCH)):
        formulas, rewritten = Formulas(), []
        for before in batch:
            body = _body(before)
            (after,) = rewrite(Region(body, [before])).outputs
            ranges = Ranges(body) if with_facts else None
            known = [formulas.within(node, ranges[node]) for node in body[-2:]] if ranges else []
            formulas.claim(body, f"(and (= {formulas.term(before)} {formulas.term(after)}) {' '.join(known)})")
            rewritten.append(after)
        if found := formulas.refuted():
            raise Refuted(f"{_text(batch[found[0]])} became {_text(rewritten[found[0]])}; see {found[1]}")
        proved += len(batch)
    return proved


def _sample(expressions: Iterable[Node], share: float) -> Iterator[Node]:
    rng = random.Random(0)
    return (each for each in expressions if rng.random() < share)


def _expressions(width: int) -> Iterator[Node]:
    operands, p = _operands(width), _param("p", 1)
    for a, b in product(operands, repeat=2):
        yield from (_node(op, a, b) for op in _BINARY)
        conditions = (p, _node(Op.NOT, p), _node(Op.ULT, a, b), _node(Op.SLT, b, a))
        yield from (_node(Op.SELECT, condition, a, b) for condition in conditions)
        yield from (_concat(a, b), Node(Op.SEXT, width + 2, (_node(Op.ADD, a, b),)))
    for a in operands:
        yield from (_node(Op.NOT, a), _node(Op.REGISTER, a))
        yield from (_node(Op.SELECT, _const(bit, 1), a, operands[0]) for bit in (0, 1))
        yield from (_node(op, a, _param("n", bits)) for op in sorted(SHIFTS) for bits in (1, width + 1))
        yield from (Node(op, width + 2, (a,)) for op in (Op.ZEXT, Op.SEXT))
        yield from (_slice(a, low, bits) for low in range(width) for bits in range(1, width - low + 1))


def _operands(width: int) -> list[Node]:
    """Up to three bits, these hold every constant; past that, those at which rules turn."""
    x, y, z, p = _param("x", width), _param("y", width), _param("z", width), _param("p", 1)
    top = 1 << width - 1
    numbers = (
        range(1 << width) if width <= 3 else sorted({0, 1, 2, 3, top - 1, top, top + 1, mask(width) - 1, mask(width)})
    )
    constants = [_const(value, width) for value in numbers]
    forms = [x, y, *constants, _node(Op.NOT, x), _node(Op.SELECT, p, x, y), _node(Op.ADD, x, y)]
    forms += (_node(op, x, each) for op in (Op.ADD, Op.MUL, Op.XOR) for each in constants[1:])
    forms += (_node(Op.SELECT, p, a, b) for a, b in zip(constants, [*constants[2:], *constants[:2]][::-1], strict=True))
    if width == 1:
        forms += (_node(op, a, b) for op in (Op.AND, Op.OR) for a in (x, _node(Op.NOT, x)) for b in (y, z))
    for low in sorted({1, width // 2, width - 1} - {0, width}):
        high = width - low
        forms += (Node(op, width, (_slice(each, 0, low),)) for op in (Op.ZEXT, Op.SEXT) for each in (x, y))
        forms += (_concat(_const(value, low), _slice(x, low, high)) for value in (0, 1))
        forms += (_concat(_slice(x, 0, low), _const(-1, high)), _concat(_slice(x, 0, low), _slice(y, low, high)))
        forms.append(_node(Op.ADD, Node(Op.ZEXT, width, (_slice(y, 0, low),)), _const(top - 1, width)))
    return forms


def _param(name: str, width: int) -> Node:
    return _PARAMS.setdefault((name, width), Node(Op.PARAM, width, attr=0, name=name))


_PARAMS: dict[tuple[str, int], Node] = {}


def _const(value: int, width: int) -> Node:
    return Node(Op.CONST, width, attr=value & mask(width))


def _node(op: Op, *args: Node) -> Node:
    """No builder makes these, since it would fold constants before the pass could."""
    return Node(op, 1 if op in COMPARISONS else args[op is Op.SELECT].width, args)


def _slice(value: Node, low: int, width: int) -> Node:
    return value if width == value.width else Node(Op.SLICE, width, (value,), low)


def _concat(low: Node, high: Node) -> Node:
    return Node(Op.CONCAT, low.width + high.width, (low, high))


def _body(node: Node) -> list[Node]:
    return list(dict.fromkeys([*(each for arg in node.args for each in _body(arg)), node])) if node.args else []


def _text(node: Node) -> str:
    if not node.args:
        return f"{node.constant}:{node.width}" if node.op is Op.CONST else f"{node.name}{node.width}"
    return f"{node.op}:{node.width}{f'[{node.low}]' if node.op is Op.SLICE else ''}({', '.join(map(_text, node.args))})"


def untried_rules() -> list[str]:
    """The `return` statements of the passes and their analyses that a sample of the instances never reaches."""
    with _tracing() as untried:
        prove_simplifier(1)
        prove_simplifier(3, share=0.08)
        prove_narrower(4, share=0.04)
    return sorted(untried)


@contextmanager
def _tracing() -> Iterator[set[str]]:
    waiting = {module.__file__: dict(_returns(module)) for module in _RULES}
    untried = {text for lines in waiting.values() for text in lines.values()}

    def on_line(frame: FrameType, event: str, _: Any) -> Any:
        untried.discard(waiting[frame.f_code.co_filename].get(frame.f_lineno))
        return on_line

    for cached in (facts._transfer, facts.exactly, facts.unknown):
        cached.cache_clear()
    before = sys.gettrace()
    sys.settrace(lambda frame, *_: on_line if frame.f_code.co_filename in waiting else None)
    try:
        yield untried
    finally:
        sys.settrace(before)


def _returns(module: ModuleType) -> Iterator[tuple[int, str]]:
    path = Path(module.__file__ or "")
    for function in ast.walk(ast.parse(path.read_text())):
        for node in ast.walk(function) if isinstance(function, ast.FunctionDef) else ():
            if isinstance(node, ast.Return) and node.value:
                yield node.lineno, f"{path.stem}.{function.name}: {ast.unparse(node)}"
