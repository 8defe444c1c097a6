"""What operations and units will take, before there is a schedule."""

from collections.abc import Callable, Iterable
from dataclasses import astuple, dataclass, field, replace
from math import ceil

from headrace.analysis.spaces.space import Space
from headrace.ir.accesses import line_bytes
from headrace.ir.float_blocks import ADD, BLOCK_OPERATORS, calls
from headrace.ir.nodes import COMPARISONS, DIVISIONS, PURE_OPS, WIRING_OPS, Loop, Node, Op, signed, walk
from headrace.ir.operands import SMALL_ADDERS
from headrace.passes.logic.arithmetic import signed_digits
from headrace.plan.choices import Restructuring
from headrace.plan.model import DesignPlan, LsuPlan, LsuStyle
from headrace.resources.lsus import gathering_unit, load_latency, load_unit, lsu_area
from headrace.resources.operators import logic_area
from headrace.targets.area import RESOURCES, Area
from headrace.targets.timing import LOGIC_FACTOR_BITS

_BLOCK_CYCLES = 4


@dataclass(frozen=True)
class Option:
    """A way to build a nest, for one call. Its area is what it adds to the plain design."""

    choices: tuple[Restructuring, ...]
    cycles: float
    area: Area = field(default_factory=Area)
    operators: Area = field(default_factory=Area)
    """Those that it can share with the other nests of its process."""

    @property
    def total(self) -> Area:
        return self.area + self.operators


def shares_of(area: Area, limit: Area) -> list[float]:
    pairs = zip(vars(area).values(), vars(limit).values(), strict=True)
    return [used / max(most, 0.25) for used, most in pairs]


def share_of(area: Area, limit: Area) -> float:
    """Of the resource of which it takes most."""
    return max(shares_of(area, limit))


def each_of(pick: Callable[[tuple[float, ...]], float], *areas: Area) -> Area:
    return Area(*map(pick, zip(*map(astuple, areas), strict=True)))


class Prices:
    """The plain design's plan has the operators."""

    def __init__(self, plain: DesignPlan) -> None:
        self.plain, self.resources = plain, RESOURCES[plain.target.family]

    def operation(self, node: Node, space: Space) -> Area:
        """With a register for its value."""
        if node.op not in PURE_OPS or node.op in WIRING_OPS or (node.op is Op.SHL and node.args[1].op is Op.CONST):
            return Area()
        bits = max(space.ranges[each].fit[0] for each in (node.args if node.op in COMPARISONS else [node]))
        if node.op is Op.CALL:
            return self._call(node) + Area(registers=node.width)
        if node.op is Op.MUL:
            return self._product(node, space) + Area(registers=bits)
        if node.op in DIVISIONS:
            size = space.ranges[node.args[0]].fit[0]
            is_constant = node.args[1].op is Op.CONST
            return self.resources.multiplier(size, size) if is_constant else Area(size * size * 1.5, size * size)
        whole = max(node.width, node.args[0].width)
        return (logic_area(node, self.resources) + Area(registers=node.width / 2)) * (bits / whole)

    def cycles(self, node: Node) -> float:
        if node.op is not Op.CALL:
            return 3 if node.op is Op.MUL else 34 if node.op in DIVISIONS else 0.5 * (node.op not in WIRING_OPS)
        plans, name = self.plain.operators, node.operator.name
        plan = plans.get(name) or plans.get(SMALL_ADDERS.get(name, ""))
        return _BLOCK_CYCLES + 1 if not plan or plan.block else plan.timing.latency + 1

    def unit(self, like: Node, size: int) -> Area:
        """For accesses of so many bytes."""
        line, total = line_bytes(like), Area()
        for part in (min(line, size - at) for at in range(0, size, line)):
            data = Node(Op.PARAM, 8 * part)
            if like.op is Op.STORE:
                total += lsu_area(
                    Node(Op.STORE, 0, (data, data), like.attr), LsuPlan(LsuStyle.COALESCING), self.resources
                )
            else:
                load, waiting = Node(Op.LOAD, 8 * part, (data,), like.attr), ceil(1.2 * load_latency(like.access.port))
                total += lsu_area(load, load_unit(load, LsuStyle.COALESCING, waiting, waiting), self.resources)
            total += Area(100 + 2 * part, 100 + 8 * part)
        return total

    def gathering_unit(self, load: Node) -> Area:
        waiting = load_latency(load.access.port)
        unit = gathering_unit(load, load_unit(load, LsuStyle.COALESCING, waiting, waiting))
        return lsu_area(load, unit, self.resources)

    def of_plain(self, process: str, roots: Iterable[Loop]) -> Area:
        """What the plain design spends on some nests."""
        places = {node.location for node in walk(roots)}
        return sum(
            (each.area for each in self.plain.area if each.process == process and each.location in places), Area()
        )

    def _call(self, node: Node) -> Area:
        plans, name = self.plain.operators, node.operator.name
        if name in BLOCK_OPERATORS:
            is_fused = calls(node, ADD) and any(
                arg.op in (Op.CALL, Op.XOR) and not calls(arg, ADD) for arg in node.args
            )
            return Area(dsps=0 if is_fused else 1)
        plan = plans.get(name) or plans.get(SMALL_ADDERS.get(name, ""))
        return plan.area if plan else Area()

    def _product(self, node: Node, space: Space) -> Area:
        resources, width = self.resources, space.ranges[node].fit[0]
        if constant := next((each for each in node.args if each.op is Op.CONST), None):
            digits = len(signed_digits(abs(signed(constant.constant, node.width)), node.width))
            if digits <= 2:
                return Area(resources.rates.adder * width * max(0, digits - 1))
        first, second = (space.ranges[each].fit[0] for each in node.args)
        if min(first, second) <= LOGIC_FACTOR_BITS:
            return Area(resources.rates.adder * width * min(first, second))
        whole, limb = resources.multiplier(first, second), resources.delays.dsp_bits
        if resources.delays.dsp_blocks(first, second) == 1:
            return whole
        parts = [
            resources.multiplier(min(limb, first - i, node.width - i - j), min(limb, second - j, node.width - i - j))
            for i in range(0, first, limb)
            for j in range(0, second, limb)
            if i + j < node.width
        ]
        return replace(whole, dsps=sum(each.dsps for each in parts), registers=2 * width)
