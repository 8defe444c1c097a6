"""Whether a design fits its part, and how sure we are of which part that is."""

from collections import Counter
from collections.abc import Iterator

from headrace.diagnostics import NOWHERE, Diagnostic, Location, note
from headrace.plan.model import DesignPlan
from headrace.targets.area import RESOURCES
from headrace.targets.parts import FAMILIES, available, capacity
from headrace.targets.target import Target

_COSTLIEST_LINES = 3
ADVICE = {
    "luts": "unroll less, raise a loop's II so that its operators are shared, or name a larger part",
    "registers": "unroll less, keep large arrays in RAM, lower the clock, or name a larger part",
    "dsps": "unroll less, raise a loop's II so that its multipliers are shared, or name a larger part",
    "block_rams": "make arrays and pipes smaller, read each array at fewer places in a cycle, or name a larger part",
}


def part_warnings(target: Target) -> Iterator[Diagnostic]:
    family, messages = FAMILIES[target.family], []
    if target.stands_in_for:
        messages.append(f"the part on '{target.stands_in_for}' is not known, so the design is built for {target.part}")
    if not family.die_of(target.part):
        messages.append(f"the size of {target.part} is not known, so it is taken as that of {family.default_part}")
    if not family.grade_of(target.part):
        messages.append(f"the speed grade of {target.part} is not known, so it is taken as the slowest")
    return (Diagnostic("warning", NOWHERE, each, "give the part's whole ordering code") for each in messages)


def fit_warnings(plan: DesignPlan) -> Iterator[Diagnostic]:
    resources, used, free = RESOURCES[plan.target.family], plan.total_area, available(plan.target)
    names = (f"{resources.lut_name}s", "registers", "DSP blocks", f"{resources.block_ram_name} blocks")
    for (kind, advice), name in zip(ADVICE.items(), names, strict=True):
        needed, left = round(getattr(used, kind)), round(getattr(free, kind))
        if needed > left:
            has = "has" if left == getattr(capacity(plan.target), kind) else "on this board leaves"
            message = f"'{plan.design.name}' will not fit: it needs about {needed:,} {name}"
            message += f", and {plan.target.part} {has} {left:,}"
            yield Diagnostic("warning", NOWHERE, message, advice, costliest_lines(plan, kind, name))


def costliest_lines(plan: DesignPlan, kind: str, name: str) -> tuple[Diagnostic, ...]:
    """`kind` is a field of Area, and `name` what users call it."""
    lines = Counter[Location]()
    for item in plan.area:
        if item.location.user.line:
            lines[Location(item.location.user.file, item.location.user.line)] += getattr(item.area, kind)
    costliest = [(line, round(cost)) for line, cost in lines.most_common(_COSTLIEST_LINES) if cost >= 1]
    return tuple(note(line, f"{cost:,} {name} are here") for line, cost in costliest)
