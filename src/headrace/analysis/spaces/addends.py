"""The terms of a state that is an integer sum, which may then be added in any order."""

from typing import NamedTuple

from headrace.analysis.spaces.contractions import Contraction
from headrace.analysis.spaces.statements import State, Statement
from headrace.ir.conditions import Literal
from headrace.ir.nodes import Node, Op


class Addend(NamedTuple):
    op: Op
    """ADD or SUB."""
    term: Node
    conditions: tuple[Literal, ...]


def addends(contraction: Contraction, statement: Statement, state: State) -> list[Addend] | None:
    """None unless a step only adds to the state, and what it adds depends on no state."""
    presents = {each.present for each in statement.states}

    def resolved(node: Node) -> Node:
        while node in contraction.same:
            node = contraction.same[node]
        return node

    def is_free(node: Node) -> bool:
        return presents.isdisjoint(contraction.reached([node]))

    node, found, conditions = resolved(state.following), list[Addend](), tuple[Literal, ...]()
    while node is not state.present:
        args = [resolved(each) for each in node.args]
        if node.op is Op.SELECT and is_free(args[0]) and state.present in args[1:]:
            holds = args[2] is state.present
            node, conditions = args[1 if holds else 2], (*conditions, (args[0], holds))
        elif node.op in (Op.ADD, Op.SUB) and is_free(args[1]):
            found.append(Addend(node.op, args[1], conditions))
            node = args[0]
        elif node.op is Op.ADD and is_free(args[0]):
            found.append(Addend(node.op, args[0], conditions))
            node = args[1]
        else:
            return None
    return found
