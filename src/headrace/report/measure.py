"""Adds a simulation's profile to the model, and charges each loop's lost cycles to their causes.

A pipeline loses the cycles that it runs beyond what its II and latency account for. Several of its operations may
wait in one cycle, so they share the loss in proportion to their waits. A wait on a pipe is followed from process
to process, until it comes to one that is not waiting or comes round to a pipe that is full.
"""

from collections import Counter, defaultdict, deque
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

from headrace.diagnostics import Location
from headrace.report.bottleneck import bottleneck
from headrace.report.model import (
    Array,
    ArrayRun,
    Design,
    Kernel,
    KernelRun,
    Loop,
    LoopRun,
    Pipe,
    PipeRun,
    Place,
    PortRun,
    Stall,
    Unit,
    at,
    built_loops,
    counted,
    port_title,
)
from headrace.report.roofline import add_rooflines

_SATURATED = 0.8
"""A port that passes a word in this share of a loop's cycles is what the loop waits for."""
_CACHE_WORDS = {"cache_miss": "load", "cache_write": "store"}
_PIPE_WAITS = ("blocked_read", "blocked_write")
_TRY_PROMISES = "'headrace advise' measures whether any directive would end these waits"
_TRY_DEPTHS = "'headrace advise' measures which depth is enough"


@dataclass(frozen=True)
class _Wait:
    process: str
    loop: str
    kind: str
    subject: str
    file: str
    line: int


def add_measurements(design: Design, profile: dict[str, Any]) -> None:
    design["cycles"], design["timeline_step"] = profile["cycles"], profile.get("timeline_step")
    kernels, pipes, ports = ({each["name"]: each for each in profile[key]} for key in ("kernels", "pipes", "ports"))
    for kernel in design["kernels"]:
        if run := kernels.get(kernel["name"]):
            kernel["measured"] = KernelRun(
                calls=run["calls"], cycles=run["cycles"], latency=run["latency"], interval=run["interval"]
            )
    for pipe in design["pipes"]:
        if run := pipes.get(pipe["name"]):
            pipe["measured"] = PipeRun(
                words=run["words"], max_fill=run["max_fill"], mean_fill=run["mean_fill"], full_cycles=run["full_cycles"]
            )
    for port in design["ports"]:
        if run := ports.get(port["name"]):
            beats, bursts = run["read_beats"] + run["write_beats"], run["read_bursts"] + run["write_bursts"]
            port["measured"] = PortRun(beats=beats, bursts=bursts, busy=round(beats / max(1, profile["cycles"]), 3))
    ledger = _Ledger(design, profile)
    for kernel in design["kernels"]:
        for array in kernel["arrays"]:
            array["measured"] = ledger.traffic_of(kernel, array)
        for loop in built_loops(kernel):
            loop["measured"] = ledger.run_of(kernel, loop)
    add_rooflines(design)
    design["bottleneck"] = bottleneck(design)


class _Ledger:
    def __init__(self, design: Design, profile: dict[str, Any]) -> None:
        self.kernels = {kernel["name"]: kernel for kernel in design["kernels"]}
        self.loops = {loop["label"]: loop for kernel in design["kernels"] for loop in built_loops(kernel)}
        self.pipes = {pipe["name"]: pipe for pipe in design["pipes"]}
        self.ports = {port["name"]: port for port in design["ports"]}
        self.beats = _beats(design, profile)
        self.counts = Counter[tuple[str, str]]()
        self.by_subject = Counter[tuple[str, str, str]]()
        self.timelines = {probe["loop"]: probe["timeline"] for probe in profile["probes"] if probe.get("timeline")}
        self.waits: dict[str, Counter[_Wait]] = {label: Counter() for label in self.loops}
        for probe in profile["probes"]:
            kind, label = probe["kind"], probe["loop"]
            self.counts[label, kind] += probe["count"]
            self.by_subject[probe["process"], probe["subject"], kind] += probe["count"]
            if kind in _PIPE_WAITS and self._is_call(probe["subject"], kind):
                self.counts[label, "idle"] += probe["count"]
            elif (kind in _PIPE_WAITS or kind.endswith("_stall")) and probe["count"] and label in self.waits:
                wait = _Wait(probe["process"], label, kind, probe["subject"], probe["file"], probe["line"])
                self.waits[label][wait] += probe["count"]

    def _is_call(self, pipe: str, wait: str) -> bool:
        """Waiting to be called is no stall. The pipes of a kernel's calls and returns are not listed."""
        return pipe not in self.pipes or (self.pipes[pipe]["role"], wait) == ("launch", "blocked_read")

    def traffic_of(self, kernel: Kernel, array: Array) -> ArrayRun:
        words, port = Counter[str](), self.ports[array["port"]]["measured"]
        for beats, unit in self.beats[kernel["name"]]:
            words[unit["kind"]] += beats * ((unit["port"], unit["array"]) == (array["port"], array["name"]))
        accesses, misses = (self.by_subject[kernel["name"], array["name"], f"cache_{n}"] for n in ("access", "miss"))
        return ArrayRun(
            words_read=words["load"],
            words_written=words["store"],
            share=round(words.total() / max(1, port["beats"] if port else 0), 3),
            hits=max(0, accesses - misses) if array["cache_bytes"] else None,
            misses=misses if array["cache_bytes"] else None,
        )

    def run_of(self, kernel: Kernel, loop: Loop) -> LoopRun:
        label, waits = loop["label"], self.waits[loop["label"]]
        entries, iterations, cycles = (self.counts[label, f"loop_{kind}"] for kind in ("entry", "iteration", "active"))
        cycles = max(0, cycles - self.counts[label, "idle"])
        lost, steady = waits.total(), cycles
        if loop is kernel["calls"]:
            steady = cycles = kernel["measured"]["cycles"] if kernel["measured"] else cycles
            iterations = kernel["measured"]["calls"] if kernel["measured"] else iterations
            lost = min(lost, cycles)
        elif loop["ii"] and loop["latency"]:
            steady = cycles - (0 if loop["spans_calls"] else entries * (loop["latency"] - loop["ii"]))
            # A queue inside a pipeline lets it drain sooner than its latency says, if memory answers early.
            lost = max(0, steady - iterations * loop["ii"])
            steady = iterations * loop["ii"] + lost
        stalls: dict[str, Stall] = {}
        for wait, share in _shared(min(lost, waits.total()), waits).items():
            stall = self._cause(wait)
            stalls.setdefault(stall["summary"], stall)["cycles"] += share
        if rest := lost - min(lost, waits.total()):
            stalls[""] = _stall("drain", "", loop["place"], "the loop waits for its last iterations and stores to end")
            stalls[""]["cycles"] = rest
        return LoopRun(
            entries=entries,
            iterations=iterations,
            cycles=cycles,
            ii=round(steady / iterations, 2) if iterations else None,
            lost=lost,
            timeline=self.timelines.get(label, []),
            stalls=sorted(stalls.values(), key=lambda stall: -stall["cycles"]),
        )

    def _cause(self, first: _Wait) -> Stall:
        stall, chain = None, [first]
        while stall is None:
            stall = self._follow(chain)
        stall["waiting"] = self._place(first)
        return stall

    def _follow(self, chain: list[_Wait]) -> Stall | None:
        """The cause of the last wait; or None, having added the wait that it is owed to."""
        wait = chain[-1]
        if wait.kind == "memory_stall":
            return self._memory_stall(wait)
        if wait.kind == "hazard_stall":
            summary = f"the operation{at(self._place(wait))} waits for an earlier iteration"
            return _stall("dependence", "", self._place(wait), summary, _TRY_PROMISES)
        pipe, reads = self.pipes[wait.subject], wait.kind == "blocked_read"
        other = pipe["writer"] if reads else pipe["reader"]
        if other is None:
            summary = f"'{pipe['name']}'{at(self._place(wait))} waits for words to be {'sent' if reads else 'taken'}"
            return _stall("outside", pipe["name"], self._place(wait), f"{summary} outside the kernels")
        theirs = sum((self.waits[loop["label"]] for loop in built_loops(self.kernels[other])), Counter[_Wait]())
        # A pipe is never full and empty at once, so the partner's waits on others explain this one better.
        elsewhere = Counter({each: count for each, count in theirs.items() if each.subject != pipe["name"]})
        enough = (each for each in (elsewhere, theirs) if 2 * each.total() >= self.waits[chain[0].loop][chain[0]])
        if not (likely := next(enough, None)):
            return self._slow_partner(self.kernels[other], pipe, reads)
        onward = likely.most_common(1)[0][0]
        if onward not in chain:
            chain.append(onward)
            return None
        full = [self.pipes[each.subject] for each in chain[chain.index(onward) :] if each.kind == "blocked_write"]
        if not full:
            summary = f"'{wait.process}' and '{other}' take turns, each waiting for the other's answer"
            return _stall("round_trip", pipe["name"], self._place(wait), summary, "send more before waiting")
        pipe = min(full, key=lambda each: (each["depth"], each["name"]))
        summary = f"pipe '{pipe['name']}'{at(pipe['place'])} is too shallow: at depth {pipe['depth']} it fills up"
        return _stall("pipe_depth", pipe["name"], pipe["place"], f"{summary} while its reader waits", _TRY_DEPTHS)

    def _slow_partner(self, kernel: Kernel, pipe: Pipe, reads: bool) -> Stall:
        loops = built_loops(kernel)
        innermost = [loop for loop in loops if loop["latency"]] or loops
        loop = max(innermost, key=lambda each: self.counts[each["label"], "loop_active"])
        summary = f"'{kernel['name']}' {'fills' if reads else 'empties'} '{pipe['name']}' late or slowly"
        pace = f", at II {loop['ii']}" if (loop["ii"] or 1) > 1 else ""
        where = f" in the loop{at(loop['place'])}{pace}" if loop is not kernel["calls"] else pace
        return _stall("partner", pipe["name"], loop["place"], summary + where, loop["limit"]["advice"])

    def _memory_stall(self, wait: _Wait) -> Stall:
        units = [(beats, unit) for beats, unit in self.beats[wait.process] if unit["loop"] == wait.loop]
        here = [each for each in units if each[1]["place"] == self._place(wait)]
        if not units:
            return _stall("memory", "", self._place(wait), "the call waits for its caches to be written back")
        unit = max(here or units, key=itemgetter(0))[1]
        port, cycles = self.ports[unit["port"]], self.counts[wait.loop, "loop_active"]
        own, title = [each for each in units if each[1]["port"] == port["name"]], port_title(port["name"])
        filling = self.counts[wait.loop, "loop_entry"] * (self.loops[wait.loop]["latency"] or 0)
        busy = sum(beats for beats, _ in own) / max(1, cycles - filling)
        busy = max(busy, port["measured"]["busy"] if port["measured"] else 0)
        if busy >= _SATURATED and self.loops[wait.loop]["ii"]:
            heaviest = max(own, key=itemgetter(0))[1]
            summary = f"memory bandwidth: {title} is {min(busy, 1):.0%} busy, most of all with {_access(heaviest)}"
            advice = "use neighbouring addresses, keep reused data on chip, or give the pointers separate ports"
            return _stall("bandwidth", port["name"], heaviest["place"], summary, advice)
        steps = {step["what"] for step in self.loops[wait.loop]["limit"]["steps"]}
        if needed := [each for _, each in here if _verb(each) in steps and each["kind"] == "load"]:
            summary = f"each iteration waits for {title} to answer {_access(needed[0])}"
            advice = self.loops[wait.loop]["limit"]["advice"]
            return _stall("memory", port["name"], needed[0]["place"], summary, advice)
        names = " or ".join(dict.fromkeys(f"'{each['pointer']}'" for _, each in here))
        access = _access(unit) if len(here) < 2 else f"an access to {names}{at(unit['place'])}"
        summary = f"{access} waits for {title}"
        return _stall("memory", port["name"], unit["place"], f"{summary} (latency {counted(port['latency'], 'cycle')})")

    def _place(self, wait: _Wait) -> Place | None:
        is_users = Location(wait.file, wait.line).is_users
        return Place(file=wait.file, line=wait.line) if is_users else self.loops[wait.loop]["place"]


def _stall(kind: str, subject: str, place: Place | None, summary: str, advice: str = "") -> Stall:
    return Stall(kind=kind, subject=subject, cycles=0, place=place, waiting=place, summary=summary, advice=advice)


def _shared(cycles: int, waits: Counter[_Wait]) -> Counter[_Wait]:
    """Whole shares in proportion to the waits, which add up to `cycles`."""
    shares, total, before = Counter[_Wait](), waits.total(), 0
    for wait, count in waits.items():
        shares[wait] = (before + count) * cycles // total - before * cycles // total
        before += count
    return +shares


def _access(unit: Unit) -> str:
    return f"the {_verb(unit)}{at(unit['place'])}"


def _verb(unit: Unit) -> str:
    """As a step of a limit has it."""
    return f"{'load from' if unit['kind'] == 'load' else 'store to'} '{unit['pointer']}'"


def _beats(design: Design, profile: dict[str, Any]) -> dict[str, list[tuple[int, Unit]]]:
    """Each kernel's units, with the words that they moved. Those of one line come in the same order in both.

    A cache's words count for its first load and its first store.
    """
    moved: dict[tuple[str, str, str, int], deque[int]] = defaultdict(deque)
    for port in profile["ports"]:
        for link in (each for each in port["links"] if not each.get("is_cache")):
            moved[port["name"], link["kind"], link["file"], link["line"]].append(link["beats"])
    cached = Counter[tuple[str, str, str]]()
    for probe in (each for each in profile["probes"] if each["kind"] in _CACHE_WORDS):
        cached[probe["process"], probe["subject"], _CACHE_WORDS[probe["kind"]]] += probe["count"]

    def of(kernel: Kernel, unit: Unit) -> int:
        if unit["style"] == "cached":
            return cached.pop((kernel["name"], unit["array"], unit["kind"]), 0)
        place = unit["place"]
        left = moved[unit["port"], unit["kind"], place["file"], place["line"]] if place else None
        return left.popleft() if left else 0

    return {kernel["name"]: [(of(kernel, unit), unit) for unit in kernel["units"]] for kernel in design["kernels"]}
