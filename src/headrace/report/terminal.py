"""The report as text: wrapped and coloured on a terminal, and one plain line for each fact in a pipe."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import TextIO

from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from headrace.report.model import (
    ArrayRun,
    Budget,
    Design,
    Directive,
    Kernel,
    Loop,
    Pipe,
    Port,
    Report,
    Spread,
    at,
    brief,
    counted,
    port_title,
)
from headrace.report.roofline import standing
from headrace.targets.parts import FAMILIES

_MOST_LINES = 3
_MOST_STEPS = 12
_MOST_STALLS = 5
_UNWRAPPED = 10_000


def show(parts: Iterable[RenderableType], stream: TextIO | None = None) -> None:
    stream = stream or sys.stdout
    console = Console(file=stream, width=None if stream.isatty() else _UNWRAPPED, highlight=False)
    with console.capture() as captured:
        for part in parts:
            console.print(part)
    text = "".join(f"{line.rstrip()}\n" for line in captured.get().splitlines())
    stream.write(text.encode(console.encoding, "replace").decode(console.encoding))


def line(indent: int, *pieces: str | tuple[str, str]) -> RenderableType:
    """A piece is text, or text and its style. Neither is read as markup."""
    return Padding(Text.assemble(*pieces), (0, 0, 0, indent), expand=False)


def table(indent: int, rows: Iterable[Sequence[str]], heading: Sequence[str] = ()) -> RenderableType:
    grid = Table(box=None, show_header=bool(heading), padding=(0, 2, 0, 0), header_style="dim")
    for title in heading:
        grid.add_column(title, overflow="fold")
    for row in rows:
        grid.add_row(*map(Text, row))
    return Padding(grid, (0, 0, 0, indent), expand=False)


def render(report: Report) -> Iterator[RenderableType]:
    for index, design in enumerate(report["designs"]):
        yield from [""] * bool(index)
        yield from _design(design)


def _design(design: Design) -> Iterator[RenderableType]:
    facts = [
        FAMILIES[design["family"]].title,
        f"{design['estimated_mhz']:.0f} MHz estimated for a target of {design['target_mhz']:g}",
    ]
    if design["estimated_mhz"] < design["target_mhz"] - 0.5 and design["critical"]:
        facts[-1] += f" (longest path{at(design['critical'])})"
    if design["cycles"] is not None:
        facts.append(f"{counted(design['cycles'], 'cycle')} simulated")
    yield line(0, (design["name"], "bold"), ": ", ", ".join(facts))
    yield line(0, (design["bottleneck"]["summary"], "bold"))
    for kernel in design["kernels"]:
        yield ""
        yield from _kernel(kernel)
    measured = "" if design["cycles"] is None else "measured"
    if pipes := [pipe for pipe in design["pipes"] if pipe["role"] not in ("launch", "collect")]:
        yield ""
        yield table(0, map(_pipe, pipes), ("pipe", "line", "bits", "depth", "from", "to", measured))
    if design["ports"]:
        yield ""
        yield table(0, map(_port, design["ports"]), ("port", "bits", "latency", measured))
    if design["directives"]:
        yield ""
        yield table(0, _directives(design["directives"]), ("directive", "line", "on", "outcome"))
    yield ""
    yield from _area(design)
    if budget := design.get("budget"):
        yield from _budget(budget, design["area"]["lut_name"], design["area"]["block_ram_name"])


def _budget(budget: Budget, lut: str, block_ram: str) -> Iterator[RenderableType]:
    yield ""
    if limit := budget["limit"]:
        counts = (limit["luts"], limit["registers"], limit["dsps"], limit["block_rams"])
        yield line(
            0, f"budget {budget['text']}: ", ", ".join(map(counted, counts, (lut, "register", "DSP", block_ram)))
        )
    for kernel in (each for each in budget["kernels"] if each["outcomes"] or each["roofline"]):
        figures = "a simulation will give the trip counts that a prediction needs"
        if roof := kernel["roofline"]:
            measured = f", {roof['measured']:,} measured" if roof["measured"] else ""
            figures = f"{counted(roof['predicted'], 'cycle')} a call predicted{measured}"
            figures += standing(roof) and f"; {standing(roof)}"
        yield line(0, "roofline of ", (kernel["name"], "bold"), f": {figures}")
        for each in kernel["outcomes"]:
            yield line(2, "loop", (at(each["place"]), "cyan"), f": {each['chosen']}")
            yield line(6, ("limit: ", "dim"), each["limit"])
            yield from [line(6, ("as directives: ", "dim"), each["directives"])] * bool(each["directives"])


def _directives(directives: list[Directive]) -> Iterable[tuple[str, ...]]:
    """Those that are met take one row in all, since a design may have hundreds."""
    declined = [each for each in directives if not each["met"]]
    rows = [(each["text"], brief(each["place"]), each["subject"] or each["on"], each["summary"]) for each in declined]
    met = ", ".join(dict.fromkeys(each["name"] for each in directives if each["met"]))
    if met:
        rows.append((f"{len(directives) - len(declined)} of {len(directives)}", "", "", f"met: {met}"))
    return dict.fromkeys(rows)


def _area(design: Design) -> Iterator[RenderableType]:
    area, by_line, kinds = design["area"], Counter[str](), dict[str, str]()
    total, lut = area["total"], area["lut_name"]
    names = (lut, "register", "DSP", area["block_ram_name"])
    counts = (total["luts"], total["registers"], total["dsps"], total["block_rams"])
    yield line(0, "estimated area: ", ", ".join(map(counted, counts, names)))
    for part in area["parts"]:
        by_line[brief(part["place"])] += part["uses"]["luts"] if part["place"] else 0
        kinds.setdefault(brief(part["place"]), part["kind"].replace("load_store", "loads and stores"))  # the largest
    if largest := (+by_line).most_common(_MOST_LINES):
        lines = (f"{luts:,} at {where} ({kinds[where]})" for where, luts in largest)
        yield line(2, (f"most {lut}s: ", "dim"), ", ".join(lines))
    if advice := area.get("advice"):
        yield line(2, ("help: ", "dim"), advice)
    for family, figures in design["synthesis"].items():
        shown = (f"{name} {value if isinstance(value, str) else f'{value:,}'}" for name, value in figures.items())
        yield line(0, f"synthesised for {family}: ", ", ".join(shown))


def _kernel(kernel: Kernel) -> Iterator[RenderableType]:
    calls, run = kernel["calls"], kernel["measured"]
    if kernel["role"] == "autorun" and not calls["ii"]:
        pace = "always runs"
    elif calls["style"] == "merged":
        pace = calls["limit"]["summary"]
    elif calls["ii"]:
        pace = f"call II {calls['ii']}, latency {calls['latency']}"
    else:
        pace = "one call at a time" + (f", latency about {calls['latency']}" if calls["latency"] else "")
    yield line(0, f"{kernel['role']} ", (kernel["name"], "bold"), (at(kernel["place"]), "cyan"), f": {pace}")
    if (calls["ii"] or 0) > 1 or (calls["latency"] and not calls["ii"]):
        yield line(2, calls["limit"]["summary"])
    yield from _reasons(calls, 2)
    if run and run["latency"]:
        interval = f", II {_spread(run['interval'])}" if run["interval"] else ""
        yield line(
            2, ("measured: ", "dim"), f"{counted(run['calls'], 'call')}, latency {_spread(run['latency'])}{interval}"
        )
    yield from _stalls(calls, 2)
    yield from _loops(kernel)
    for array in kernel["registers"]:
        size = f": {array['bits']:,} bits in registers or wires, "
        yield line(2, f"array '{array['name']}'", (at(array["place"]), "cyan"), size, array["summary"])
    for memory in kernel["memories"]:
        shape = f"{memory['words']:,} x {memory['word_bits']} bits in {counted(memory['banks'], 'bank')}"
        ports = f"{memory['read_ports']} read and {counted(memory['write_ports'], 'write port')}"
        yield line(
            2, f"memory '{memory['name']}'", (at(memory["place"]), "cyan"), f": {shape}, {ports}; ", memory["summary"]
        )
    for outside in kernel["arrays"]:
        path = f" on {port_title(outside['port'])}: {outside['summary']}"
        yield line(2, f"pointer '{outside['name']}'", path, *_traffic(outside["measured"]))
    for unit, same in groupby(kernel["units"]):
        copies = len(list(same))
        name = f"{unit['kind']} unit of '{unit['pointer']}'"
        facts = f": {f'{copies} x ' * (copies > 1)}{unit['bits']} bits on {port_title(unit['port'])}, {unit['style']}; "
        yield line(2, name, (at(unit["place"]), "cyan"), facts, unit["summary"])


def _traffic(run: ArrayRun | None) -> list[str | tuple[str, str]]:
    if not run:
        return []
    looked_up = f"{run['hits']:,} hits, {run['misses']:,} misses, " if run["hits"] is not None else ""
    words = f"{counted(run['words_read'], 'word')} read and {run['words_written']:,} written"
    return [("; measured: ", "dim"), f"{looked_up}{words}, {run['share']:.0%} of the port's"]


def _loops(kernel: Kernel) -> Iterator[RenderableType]:
    for listed, loop in enumerate([None, *kernel["loops"]]):
        yield from _loop(loop, _indent(loop["depth"])) if loop else ()
        for gone in (each for each in kernel["unrolled"] if each["after"] == listed):
            yield line(_indent(gone["depth"]), "loop", (at(gone["place"]), "cyan"), ": ", gone["summary"])


def _indent(depth: int) -> int:
    return 2 + 2 * min(depth, 8)


def _loop(loop: Loop, indent: int) -> Iterator[RenderableType]:
    if loop["ii"]:
        pace, rest = (f"II {loop['ii']}", "green" if loop["ii"] == 1 else "bold red"), f", latency {loop['latency']}"
    else:
        pace = ("not pipelined", "yellow")
        rest = f", about {counted(loop['latency'], 'cycle')} an iteration" if loop["latency"] else ""
    reason = f"; {loop['limit']['summary']}" if loop["ii"] != 1 or loop["style"] == "merged" else ""
    yield line(indent, "loop", (at(loop["place"]), "cyan"), ": ", pace, rest, reason)
    yield from _reasons(loop, indent + 4)
    if run := loop["measured"]:
        figures = "never ran"
        if run["ii"] is not None:
            runs = f" over {run['entries']:,} runs" if run["entries"] > 1 else ""
            figures = f"{run['ii']:.2f} cycles an iteration; {counted(run['iterations'], 'iteration')}{runs}"
            figures += f" in {counted(run['cycles'], 'cycle')}"
        yield line(indent + 4, ("measured: ", "dim"), figures)
    yield from _stalls(loop, indent + 4)


def _reasons(loop: Loop, indent: int) -> Iterator[RenderableType]:
    rows = []
    for step, same in groupby(loop["limit"]["steps"]):
        copies = len(list(same))
        costs = {counted(step["cycles"], "cycle"): step["cycles"], f"{step['nanoseconds']:.1f} ns": step["nanoseconds"]}
        cost = " + ".join(text for text, amount in costs.items() if amount)
        rows.append((brief(step["place"]), step["what"] + f" (x {copies})" * (copies > 1), cost))
    if len(rows) > _MOST_STEPS:
        rows[_MOST_STEPS - 2 : -1] = [("...", f"{len(rows) - _MOST_STEPS + 1} more", "")]
    if rows:
        yield table(indent, rows)
    if loop["limit"]["advice"]:
        yield line(indent, ("help: ", "bold"), loop["limit"]["advice"])
    for note in loop["history"]:
        yield line(indent, ("note: ", "dim"), note)
    for each in loop["aliasing"]:
        yield line(indent, (f"aliasing of {each['space']}: ", "dim"), each["summary"])


def _stalls(loop: Loop, indent: int) -> Iterator[RenderableType]:
    run = loop["measured"]
    if not run or 50 * run["lost"] <= run["cycles"]:
        return
    for stall in run["stalls"][:_MOST_STALLS]:
        yield line(indent, (f"lost {counted(stall['cycles'], 'cycle')}: ", "red"), stall["summary"])
    if rest := run["stalls"][_MOST_STALLS:]:
        cycles = sum(stall["cycles"] for stall in rest)
        yield line(indent, (f"lost {counted(cycles, 'cycle')}: ", "red"), counted(len(rest), "other cause"))
    if 10 * run["lost"] > run["cycles"] and run["stalls"][0]["advice"]:
        yield line(indent, ("help: ", "bold"), run["stalls"][0]["advice"])


def _pipe(pipe: Pipe) -> Sequence[str]:
    figures = ""
    if run := pipe["measured"]:
        figures = counted(run["words"], "word")
        if pipe["role"] == "internal":
            figures += f", at most {run['max_fill']} held, full for {counted(run['full_cycles'], 'cycle')}"
    ends = (pipe["writer"] or "outside", pipe["reader"] or "outside")
    return pipe["name"], brief(pipe["place"]), str(pipe["bits"]), str(pipe["depth"]), *ends, figures


def _port(port: Port) -> Sequence[str]:
    figures = ""
    if run := port["measured"]:
        figures = f"{counted(run['beats'], 'word')}, {run['busy']:.0%} busy"
        if port["max_burst"] > 1 and run["bursts"] == run["beats"] > 0:
            figures += ", one at a time"
        elif port["max_burst"] > 1 and run["bursts"]:
            figures += f", bursts of {run['beats'] / run['bursts']:.1f} words out of {port['max_burst']}"
    return port["name"], str(port["bits"]), str(port["latency"]), figures


def _spread(values: Spread) -> str:
    if values["min"] == values["max"]:
        return f"{values['min']:,}"
    return f"{values['min']:,} to {values['max']:,} (mean {values['mean']:,.1f})"
