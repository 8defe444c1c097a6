"""What a budget would buy in speed, and what one below the design's own size would save in area."""

from collections.abc import Iterator
from dataclasses import dataclass

from headrace.diagnostics import CompileError
from headrace.driver.advice.workshop import Outcome, Workshop
from headrace.report.model import Design, Resources

_SHARE = "25%"


@dataclass(frozen=True)
class Offer:
    budget: str
    changes: list[str]
    cycles: tuple[int, int] | None
    """Before and after, if they were simulated or can be predicted."""
    area: tuple[Resources, Resources]


def offers(workshop: Workshop, start: Outcome, design: Design) -> Iterator[Offer]:
    """A design that has a budget is offered a larger one."""
    used, own = design["area"]["total"], design.get("budget")
    has_room = (
        own and own["limit"] and any("budget's" in each["limit"] for k in own["kernels"] for each in k["outcomes"])
    )
    texts = [_SHARE] if not own else ["100%"] * bool(has_room)
    if used["dsps"] > 1:
        texts.append(f"dsps={used['dsps'] // 2},luts={used['luts']}")
    elif used["block_rams"] > 1:
        texts.append(f"rams={used['block_rams'] // 2},luts={used['luts']}")
    for text in texts:
        try:
            changed = _named(workshop.within(text, simulate=False), design)
            kernels = changed["budget"]["kernels"] if "budget" in changed else []
            outcomes = (each for kernel in kernels for each in kernel["outcomes"])
            changes = [each["chosen"] for each in outcomes if each["chosen"] != "left as it is"]
            if changes and start.output is not None:
                changed = _named(workshop.within(text, simulate=True), design)
        except CompileError:
            continue
        if changes:
            cycles = (design["cycles"], changed["cycles"]) if design["cycles"] and changed["cycles"] else None
            yield Offer(text, changes, cycles, (used, changed["area"]["total"]))


def _named(outcome: Outcome, design: Design) -> Design:
    return next(each for each in outcome.report["designs"] if each["name"] == design["name"])
