"""The one sentence at the top of a report."""

from itertools import takewhile

from headrace.report.model import Bottleneck, Design, Kernel, Loop, at, built_loops, counted
from headrace.report.roofline import standing

_NEAR_ROOFLINE = 1.5
_NOTABLE = 0.1
"""The share of a loop's cycles that stalls must take before they are called the bottleneck."""


def bottleneck(design: Design) -> Bottleneck:
    if summary := _at_roofline(design):
        return Bottleneck(summary=summary, loop=None)
    if design["cycles"]:
        return _measured(design, design["cycles"])
    kernel, loop = max((each for each in _loops(design) if not each[1].get("is_fallback")), key=lambda n: _pace(n[1]))
    if _pace(loop) > 1:
        return Bottleneck(summary=f"{_name(kernel, loop)} {_schedule(kernel, loop)}.", loop=loop["label"])
    rest = _slow_clock(design) or "; a simulation will show whether any of them stalls"
    but = " but the copies for failed tests" * any(_pace(each) > 1 for _, each in _loops(design))
    return Bottleneck(summary=f"Every pipeline{but} has II 1{rest}.", loop=None)


def _at_roofline(design: Design) -> str:
    """Under a budget, a kernel that waits for a busy port is doing all that it can."""
    kernels = design["budget"]["kernels"] if "budget" in design else []
    known = [(roof["measured"] or roof["predicted"], n["name"], roof) for n in kernels if (roof := n["roofline"])]
    if not known or _slow_clock(design) or (len(known) < len(kernels) and not design["cycles"]):
        return ""
    cycles, name, roof = max(known, key=lambda each: each[0])
    is_near = cycles <= _NEAR_ROOFLINE * max(roof["port_cycles"], roof["dsp_cycles"])
    return f"'{name}' is near its roofline: {counted(cycles, 'cycle')} a call, {standing(roof)}." if is_near else ""


def _measured(design: Design, cycles: int) -> Bottleneck:
    """A loop that polls, or that runs beside another, may be the busiest and yet wait for a slower one."""
    kernel, loop = busiest_loop(design)
    if fault := _measured_fault(kernel, loop):
        return Bottleneck(summary=f"{_name(kernel, loop)} {fault}.", loop=loop["label"])
    owner, slow = max(_loops(design), key=lambda each: wasted_cycles(each[1]))
    if wasted_cycles(slow) > _NOTABLE * cycles:
        return Bottleneck(summary=f"{_name(owner, slow)} {_schedule(owner, slow)}.", loop=slow["label"])
    pace = f"the busiest loop,{at(loop['place'])}, runs one iteration a cycle"
    pace = f"'{kernel['name']}' can take a call every cycle" if loop is kernel["calls"] else pace
    rest = _slow_clock(design)
    if slow["ii"] and wasted_cycles(slow):
        rest += f". {_name(owner, slow)} has II {slow['ii']}, which costs {counted(wasted_cycles(slow), 'cycle')}"
    summary = f"{pace[0].upper()}{pace[1:]}{rest}." if rest else f"Nothing holds it back: {pace}."
    return Bottleneck(summary=summary, loop=None)


def _slow_clock(design: Design) -> str:
    if design["estimated_mhz"] >= 0.95 * design["target_mhz"]:
        return ""
    return f", but the logic{at(design['critical'])} holds the clock to about {design['estimated_mhz']:.0f} MHz"


def wasted_cycles(loop: Loop) -> int:
    """Those that its schedule takes beyond one for each iteration that ran."""
    return loop["measured"]["iterations"] * max(0, _pace(loop) - 1) if loop["measured"] else 0


def busiest_loop(design: Design) -> tuple[Kernel, Loop]:
    return max(_loops(design), key=lambda each: _own_cycles(*each))


def _loops(design: Design) -> list[tuple[Kernel, Loop]]:
    return [(kernel, loop) for kernel in design["kernels"] for loop in built_loops(kernel)]


def _measured_fault(kernel: Kernel, loop: Loop) -> str:
    run, latency = loop["measured"], loop["latency"] or 0
    assert run
    spent_on_ii = run["iterations"] * ((loop["ii"] or 1) - 1) if loop["limit"]["kind"] != "request" else 0
    if run["stalls"] and run["lost"] > max(_NOTABLE * run["cycles"], spent_on_ii):
        return f"loses {run['lost'] / run['cycles']:.0%} of its cycles to stalls: {run['stalls'][0]['summary']}"
    if loop["ii"] != 1:
        return _schedule(kernel, loop)
    if loop is kernel["calls"] and run["cycles"] > 2 * run["iterations"] > 2 and not _were_queued(kernel):
        return "could take a call every cycle, but the test bench waits for each to end"
    if not loop["spans_calls"] and run["entries"] * latency > run["iterations"]:
        return f"mostly fills and drains its pipeline: its runs are short for a latency of {latency}"
    return ""


def _were_queued(kernel: Kernel) -> bool:
    return bool(kernel["measured"] and kernel["measured"]["interval"])


def _own_cycles(kernel: Kernel, loop: Loop) -> int:
    """Those not spent in an inner loop, or waiting for something that another loop is charged with."""
    run, (calls, *loops) = loop["measured"], built_loops(kernel)
    if not run or not (run["iterations"] and (loop is not calls or kernel["measured"])):
        return 0
    depth = -1 if loop is calls else loop["depth"]
    after = loops if loop is calls else loops[loops.index(loop) + 1 :]
    inner = [each["measured"] for each in takewhile(lambda e: e["depth"] > depth, after) if each["depth"] == depth + 1]
    always_runs = kernel["role"] != "kernel"
    waits = [s for s in run["stalls"] if s["kind"] == "partner" or (always_runs and s["kind"] == "outside")]
    return run["cycles"] - sum(each["cycles"] for each in [*inner, *waits] if each)


def _pace(loop: Loop) -> int:
    """The cycles between iterations, where they do not depend on inner loops."""
    return loop["ii"] or loop["latency"] or 0


def _name(kernel: Kernel, loop: Loop) -> str:
    return f"'{kernel['name']}'{at(loop['place'])}" if loop is kernel["calls"] else f"The loop{at(loop['place'])}"


def _schedule(kernel: Kernel, loop: Loop) -> str:
    if loop["style"] == "merged":
        return f"has its calls overlap: {loop['limit']['summary']}"
    turn = "call" if loop is kernel["calls"] else "iteration"
    return f"{f'has II {_pace(loop)}' if loop['ii'] else f'runs one {turn} at a time'}: {loop['limit']['summary']}"
