"""The report as LLVM's optimisation records, the YAML that `opt-viewer` and editors read."""

import json
from collections.abc import Iterator

from headrace.report.model import Kernel, Place, Report


def optimisation_records(report: Report) -> str:
    kernels = (kernel for design in report["designs"] for kernel in design["kernels"])
    return "".join(record for kernel in kernels for record in _records(kernel))


def _records(kernel: Kernel) -> Iterator[str]:
    def record(tag: str, stage: str, name: str, place: Place | None, text: str) -> str:
        where = (
            f"DebugLoc: {{ File: {json.dumps(place['file'])}, Line: {place['line']}, Column: 0 }}\n" if place else ""
        )
        function = f"Function: {json.dumps(kernel['name'])}\n"
        return f"--- !{tag}\nPass: {stage}\nName: {name}\n{where}{function}Args:\n  - String: {json.dumps(text)}\n...\n"

    for loop in kernel["loops"]:
        pace, limit = f"II {loop['ii']}" if loop["ii"] else "not pipelined", loop["limit"]
        tag = "Passed" if loop["ii"] == 1 else "Missed"
        yield record(tag, "pipeline", limit["kind"], loop["place"], f"{pace}: {limit['summary']}")
        yield from (record("Passed", "loops", "transformed", loop["place"], note) for note in loop["history"])
        for each in loop["aliasing"]:
            yield record("Analysis", "aliasing", each["method"], loop["place"], f"{each['space']}: {each['summary']}")
    for gone in kernel["unrolled"]:
        yield record("Passed", "loops", "unrolled", gone["place"], gone["summary"])
    for array in kernel["registers"]:
        yield record("Passed", "memory", "registers", array["place"], f"{array['name']}: no RAM, {array['summary']}")
    for memory in kernel["memories"]:
        yield record("Analysis", "memory", "shape", memory["place"], f"{memory['name']}: {memory['summary']}")
