"""Builds each operator that a design calls, once. Its hardware follows from the target, and is not chosen."""

from collections.abc import Iterable
from dataclasses import replace

from headrace.diagnostics import NOWHERE, Diagnostic
from headrace.explore.array_search import ArraySearch
from headrace.explore.prepare import Preparation
from headrace.ir.design import Function
from headrace.ir.float_blocks import BLOCK_OPERATORS
from headrace.ir.nodes import Node, Op, walk
from headrace.ir.operands import SMALL_ADDERS
from headrace.ir.region import Region
from headrace.plan.model import OperatorPlan
from headrace.resources.area import operator_area
from headrace.resources.clocking import Clocking
from headrace.resources.float_blocks import plan_block
from headrace.resources.operators import call_timing, clocking_within, is_large
from headrace.resources.rams import plan_rams
from headrace.resources.timing import TimingModel
from headrace.schedule.pipeline import plan_operator
from headrace.targets.dsp import FLOAT_BLOCKS


def _called(body: list[Node]) -> dict[str, None]:
    return dict.fromkeys(node.operator.name for node in walk(body) if node.op is Op.CALL)


class Operators:
    def __init__(self, functions: dict[str, Function], clocking: Clocking, remarks: list[Diagnostic]) -> None:
        """Each of `functions` that is built is replaced by its optimised form."""
        self.functions, self.clocking, self.remarks = functions, clocking, remarks
        self.plans: dict[str, OperatorPlan] = {}
        """One comes after those that it calls."""
        self.block = FLOAT_BLOCKS.get(clocking.target.family)

    def timing_for(self, body: list[Node]) -> TimingModel:
        """Builds the operators that a body calls."""
        names = _called(body)
        if self.block and not names.keys().isdisjoint(BLOCK_OPERATORS):  # A rewrite may join two of them.
            names |= dict.fromkeys(BLOCK_OPERATORS)
        names |= {small: None for name, small in SMALL_ADDERS.items() if name in names and small in self.functions}
        for name in names:
            if name not in self.plans:
                self.plans[name] = self._build(self.functions[name])
        return TimingModel.for_body(self.clocking, dict(self.plans), body)

    def plans_for(self, nodes: Iterable[Node]) -> dict[str, OperatorPlan]:
        """Less those that were built only in case they were chosen."""
        called = _called([node for node in nodes if node.op is Op.CALL])
        for name in reversed(self.plans):
            if name in called and not self.plans[name].block:
                called |= _called(self.plans[name].function.body)
        return {name: plan for name, plan in self.plans.items() if name in called}

    def _build(self, function: Function) -> OperatorPlan:
        if self.block and function.name in BLOCK_OPERATORS:
            return plan_block(function, self.block, self.clocking)
        preparation = Preparation(
            function.name, NOWHERE, ArraySearch(function.name, self.clocking.target), self.remarks
        )
        within = clocking_within(function, self.clocking)
        cut_to = replace(within, budget=within.operator_budget)
        region = preparation.run(Region(function.body, [function.result]), self.functions, cut_to)
        function = self.functions[function.name] = replace(function, body=region.body, result=region.outputs[0])
        model = clocking_within(function, self.timing_for(region.body))
        pipeline, graph = plan_operator(function, model)
        rams, timing = plan_rams([pipeline]), call_timing(function, pipeline.schedule, graph.timing, model)
        area = operator_area(function, pipeline, rams, model)
        return OperatorPlan(function, pipeline, rams, timing, area, is_large(function))
