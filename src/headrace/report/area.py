"""The planner's estimate of area, gathered by source line."""

from headrace.ir.float_blocks import IN_LOGIC
from headrace.plan.model import AreaKind, DesignPlan
from headrace.report import model
from headrace.report.places import place
from headrace.rtl.interfaces.counters import COUNTER_BITS
from headrace.targets.area import RESOURCES, Area
from headrace.targets.dsp import FLOAT_BLOCKS, DspMode, dsp_mode_at


def describe_area(plan: DesignPlan, counters: int = 0) -> model.Area:
    items, resources = plan.area, RESOURCES[plan.target.family]
    groups: dict[tuple[str, str, str, int], tuple[model.Place | None, Area]] = {}
    for item in items:
        where = place(item.location)
        key = (item.process, item.kind.value, *((where["file"], where["line"]) if where else ("", 0)))
        groups[key] = where, groups[key][1] + item.area if key in groups else item.area
    if counters:
        each = Area(COUNTER_BITS * resources.rates.adder, COUNTER_BITS + 1) * counters
        groups["", "counters", "", 0] = None, each + resources.one_hot(COUNTER_BITS, counters)
    described = model.Area(
        lut_name=resources.lut_name,
        block_ram_name=resources.block_ram_name,
        total=rounded(sum((area for _, area in groups.values()), Area())),
        parts=[
            model.AreaPart(kernel=process, kind=kind, place=where, uses=rounded(area))
            for (process, kind, *_), (where, area) in sorted(groups.items(), key=lambda group: -group[1][1].luts)
        ],
    )
    if advice := _float_advice(plan):
        described["advice"] = advice
    return described


def _float_advice(plan: DesignPlan) -> str:
    soft = [item for item in plan.area if item.kind is AreaKind.OPERATOR and item.name in IN_LOGIC]
    soft = [item for item in soft if dsp_mode_at(item.location, plan.target.dsp_mode) is not DspMode.LOGIC]
    if not soft or plan.target.family not in FLOAT_BLOCKS:
        return ""
    flag = {"hls": "--", "opencl": "-", "sycl": "-Xs"}[plan.design.interface] + "dsp-mode=prefer-dsp"
    saved = f"{sum(item.area.luts for item in soft):,.0f} {RESOURCES[plan.target.family].lut_name}s"
    return f"{flag} would put float sums and products in DSP blocks, which flush subnormals, and save about {saved}"


def rounded(area: Area) -> model.Resources:
    return model.Resources(
        luts=round(area.luts), registers=round(area.registers), dsps=round(area.dsps), block_rams=round(area.block_rams)
    )
