"""How many cycles and nanoseconds each operation of one process takes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace

from headrace.ir.accesses import is_off_chip
from headrace.ir.nodes import MEMORY_OPS, Loop, Node, Op, walk
from headrace.ir.operands import operator_kind
from headrace.ir.region import inner_loops
from headrace.plan.model import OperatorPlan, RamKind, Timing
from headrace.resources import caches, lsus, operators, rams
from headrace.resources.clocking import Clocking


@dataclass(frozen=True)
class TimingModel(Clocking):
    operators: Mapping[str, OperatorPlan] = field(default_factory=dict)
    sites: Counter[Hashable] = field(default_factory=Counter)
    """How many operations of the process may take turns on each kind of operator, and on each RAM's ports."""

    @staticmethod
    def for_body(clocking: Clocking, built: Mapping[str, OperatorPlan], body: list[Node]) -> TimingModel:
        budgets = clocking.budget, clocking.operator_budget
        return TimingModel(clocking.target, clocking.delays, *budgets, built, _count_sites(body))

    def within_operator(self) -> TimingModel:
        return replace(self, budget=self.operator_budget, sites=Counter())

    def timing(self, node: Node) -> Timing:
        match node.op:
            case Op.CALL:
                return self.operators[node.operator.name].timing
            case Op.LOAD | Op.STORE if node.access.cache:
                return caches.access_timing(node, self)
            case Op.LOAD | Op.STORE if is_off_chip(node):
                return lsus.access_timing(node, self)
            case Op.LOAD | Op.STORE:
                memory = node.access.memory
                kind = RamKind.RAM if memory.exposed or self.sites[memory, Op.STORE] else RamKind.ROM
                return rams.access_timing(node, self.sites[memory, node.op], kind, self)
            case Op.READ | Op.TRY_READ | Op.TRY_WRITE | Op.WRITE:
                return Timing(0, self.delays.gate, self.delays.lut)
            case Op.REGISTER:
                return Timing(1)
            case Op.CARRIED | Op.RESULT | Op.LOOP | Op.FENCE | Op.PARAM:
                return Timing()
        return Timing(delay=operators.logic_delay(node, self), chained=True)


def _count_sites(body: list[Node]) -> Counter[Hashable]:
    sites = Counter[Hashable]()
    for node in walk(body):
        if operators.is_operator(node):
            sites[operator_kind(node)] += 1
        elif isinstance(node, Loop):
            ports = Counter((each.access.space, each.op) for each in node.body if each.op in MEMORY_OPS)
            for (space, op), count in ports.items():  # In a pipeline each load has a port of its own.
                sites[space, op] += count if op is Op.STORE or inner_loops(node) else 1
    return sites
