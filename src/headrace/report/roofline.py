"""What a budget bought, and where each kernel stands against the limits of its ports and its DSP blocks."""

from msgspec import convert

from headrace.plan.model import DesignPlan
from headrace.report import model
from headrace.report.area import rounded
from headrace.report.model import built_loops
from headrace.report.places import place


def describe_budget(plan: DesignPlan) -> model.Budget | None:
    if not (spending := plan.spending):
        return None
    kernels = []
    for name in (each.process.name for each in plan.processes):
        outcomes = [
            model.Outcome(place=place(each.location), chosen=each.chosen, limit=each.limit, directives=each.directives)
            for each in spending.outcomes
            if each.process == name
        ]
        loops = [convert(vars(each), model.Forecast) for each in spending.forecasts if each.process == name]
        kernels.append(model.KernelBudget(name=name, outcomes=outcomes, loops=loops, roofline=None))
    return model.Budget(
        text=spending.budget, limit=rounded(spending.limit) if spending.limit else None, kernels=kernels
    )


def add_rooflines(design: model.Design) -> None:
    """Trip counts that the source does not give come from the last simulation, if there was one."""
    if budget := design.get("budget"):
        dsps = (budget["limit"] or design["area"]["total"])["dsps"]
        for own, kernel in zip(budget["kernels"], design["kernels"], strict=True):
            own["roofline"] = _roofline(own, kernel, dsps, len(design["ports"]))


def _roofline(own: model.KernelBudget, kernel: model.Kernel, dsps: int, ports: int) -> model.Roofline | None:
    run, measured = kernel["measured"], {each["label"]: each["measured"] for each in built_loops(kernel)}
    calls, cycles, steps, products, beats = run["calls"] if run else 0, 0.0, 0.0, 0.0, 0.0
    for loop in own["loops"]:
        seen, runs, iterations = measured.get(loop["label"]) if calls else None, loop["runs"], loop["iterations"]
        counts: tuple[float, float]
        if seen and (iterations is None or runs is None or loop["is_fallback"] or not seen["iterations"]):
            counts = seen["entries"] / calls, seen["iterations"] / calls
        elif loop["is_fallback"]:
            continue
        elif iterations is None or runs is None:
            return None
        else:
            counts = runs, iterations
        cycles += counts[0] * loop["latency"] + counts[1] * loop["pace"]
        steps, products = steps + counts[1] * loop["steps"], products + counts[1] * loop["dsps"]
        beats += counts[1] * loop["beats"]
    if not cycles or kernel["role"] != "kernel":
        return None
    return model.Roofline(
        steps=round(steps),
        port_cycles=round(beats / max(1, ports)),
        dsp_cycles=round(products / max(1, dsps)),
        predicted=round(cycles),
        measured=round(run["cycles"] / calls) if run and calls else None,
    )


def standing(roofline: model.Roofline) -> str:
    """Empty if it has neither limit."""
    limits = (roofline["port_cycles"], "the memory port needs"), (roofline["dsp_cycles"], "the DSP blocks need")
    (least, what), cycles = max(limits), roofline["measured"] or roofline["predicted"]
    return f"{cycles / least:.2f} times the {least:,} that {what}" if least else ""
