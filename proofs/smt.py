"""The meaning of the IR's pure operations in SMT-LIB, written from docs/ir.md and not from the compiler's own code."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import z3

from headrace.analysis.facts import Facts
from headrace.ir.nodes import DIVISIONS, Node, Op, mask

_PLAIN = {Op.ADD, Op.SUB, Op.MUL, Op.AND, Op.OR, Op.XOR, Op.NOT, *DIVISIONS}
_COMPARISONS = {Op.EQ: "=", Op.ULT: "bvult", Op.SLT: "bvslt"}


@dataclass
class Formulas:
    """Claims about expressions, which the solver is asked to refute all at once."""

    claims: list[str] = field(default_factory=list)
    _variables: dict[str, int] = field(default_factory=dict)

    def claim(self, source: Sequence[Node], statement: str) -> None:
        """It need not hold where the source divides by zero."""
        divisors = (node.args[1] for node in source if node.op in DIVISIONS)
        defined = " ".join(f"(distinct {self.term(each)} {_number(0, each.width)})" for each in divisors)
        self.claims.append(f"(=> (and true {defined}) {statement})")

    def within(self, node: Node, facts: Facts) -> str:
        value, width = self.term(node), node.width
        bits = f"(= (bvand {value} {_number(facts.known, width)}) {_number(facts.ones, width)})"
        span = _number(min(facts.high - facts.low, mask(width)), width)
        return f"(and {bits} (bvule (bvsub {value} {_number(facts.low, width)}) {span}))"

    def refuted(self) -> tuple[int, str] | None:
        """The number of a false claim, and the values that show it."""
        declarations = "".join(f"(declare-const {name} (_ BitVec {bits}))" for name, bits in self._variables.items())
        claims = z3.parse_smt2_string(declarations + "".join(f"(assert {each})" for each in self.claims))
        solver = z3.SolverFor("QF_BV")
        solver.add(z3.Not(z3.And(claims)))
        if solver.check() == z3.unsat:
            return None
        model = solver.model()
        return next(at for at, each in enumerate(claims) if z3.is_false(model.eval(each, True))), str(model)

    def term(self, node: Node) -> str:
        op, width, args = node.op, node.width, [self.term(arg) for arg in node.args]
        match op:
            case Op.CONST:
                return _number(node.constant, width)
            case Op.PARAM:
                return self._variable(f"{node.name}{width}", width)
            case Op.REGISTER:
                return args[0]
            case Op.SHL | Op.LSHR | Op.ASHR:
                wide = max(width, node.args[1].width)
                value = _extended(args[0], wide - width, op is Op.ASHR)
                return f"((_ extract {width - 1} 0) (bv{op} {value} {_extended(args[1], wide - node.args[1].width)}))"
            case Op.EQ | Op.ULT | Op.SLT:
                return f"(ite ({_COMPARISONS[op]} {args[0]} {args[1]}) #b1 #b0)"
            case Op.SELECT:
                return f"(ite (= {args[0]} #b1) {args[1]} {args[2]})"
            case Op.SLICE:
                return f"((_ extract {node.low + width - 1} {node.low}) {args[0]})"
            case Op.CONCAT:
                return f"(concat {' '.join(reversed(args))})"
            case Op.ZEXT | Op.SEXT:
                return _extended(args[0], width - node.args[0].width, op is Op.SEXT)
        assert op in _PLAIN, op
        plain = f"(bv{op} {' '.join(args)})"
        if op not in DIVISIONS:
            return plain
        return f"(ite (= {args[1]} {_number(0, width)}) {self._variable(f'arbitrary{width}', width)} {plain})"

    def _variable(self, name: str, width: int) -> str:
        self._variables[name] = width
        return name


def _number(value: int, width: int) -> str:
    return f"(_ bv{value & mask(width)} {width})"


def _extended(term: str, more: int, signed: bool = False) -> str:
    return f"((_ {'sign' if signed else 'zero'}_extend {more}) {term})" if more else term
