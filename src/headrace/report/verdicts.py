"""Puts into words why a directive is declined, for the compiler's messages and for the report."""

from collections.abc import Iterator

from headrace.diagnostics import Diagnostic
from headrace.ir.directive_kinds import DIALECTS
from headrace.ir.directives import KINDS
from headrace.ir.requests import Cause, Request
from headrace.plan.model import DesignPlan
from headrace.plan.verdicts import Reason, judge
from headrace.report import model
from headrace.report.places import place

_WHY = {
    Cause.UNSUPPORTED: "{never}",
    Cause.MISPLACED: "it does not apply to this {place}",
    Cause.OTHER_DIALECT: "it belongs to another dialect",
    Cause.OVERRULED: "another directive asks otherwise",
    Cause.NO_LOOP: "the loop is unrolled or removed",
    Cause.OUTER_LOOP: "on an outer loop, the loops inside it set the pace",
    Cause.SEQUENTIAL: "it runs one iteration at a time",
    Cause.OTHER_II: "the II is {found}",
    Cause.LONG_CALL: "a call takes up to {found} cycles before the next can start",
    Cause.UNBOUNDED_CALL: "a call holds the next back until its loops end, and their trip counts have no bound",
    Cause.UNKNOWN_TRIPS: "this loop is not unrolled, since its trip count is not a constant",
    Cause.SLOWER_UNROLLED: "this loop's pointers may overlap, so it is faster as it stands",
    Cause.NOT_MERGED: "the nest stays apart",
    Cause.NO_NEIGHBOUR: "fewer than two loops are left here",
    Cause.NOT_FUSED: "{found} of its loops cannot be fused",
    Cause.FREE_SPECULATION: "the exit test gets as many iterations as it needs",
    Cause.NOT_ACCESSED: "the loop makes no access to memory through '{subject}'",
    Cause.PART_OF_MEMORY: "the loop also reaches the memory of '{subject}' in other ways, so it stays guarded",
    Cause.NAME_ONLY: "this object file holds only the last name of the array",
    Cause.ONE_CLOCK: "it is scheduled for that, but the design has one clock, which reaches about {found} MHz",
    Cause.SINGLE_WORK_ITEM: "this kernel has no work-groups",
    Cause.WORK_GROUPS: "this kernel runs work-groups",
    Cause.SERIAL_OPERATIONS: "its channels, atomics, printf or RTL library serve one work-item at a time",
    Cause.NO_SUCH_MEMORY: "the board has no such memory, so '{subject}' is in the default one",
    Cause.NO_RAM: "'{subject}' has no RAM of its own",
    Cause.KEPT_APART: "'{subject}' keeps its own RAM",
    Cause.MEMBER: "this member has no memory of its own",
    Cause.AGENT_MEMORY: "the host's port needs '{subject}' in a RAM",
    Cause.OTHER_BANKS: "the number of banks of '{subject}' is {found}",
    Cause.OTHER_PORTS: "the number of such ports on each bank of '{subject}' is {found}",
    Cause.NOT_STATIC: "'{subject}' has no initial value that outlasts a call",
    Cause.RESET_REGISTERS: "'{subject}' is in registers, which every reset restores",
    Cause.NO_FLOAT_BLOCKS: "this family's DSP blocks cannot add floats",
    Cause.KEEPS_SUBNORMALS: "DSP blocks would flush subnormal floats, which the flags do not allow",
    Cause.LINE_BUFFER: "another party may change or wait for this memory while a call runs, so it is not cached",
}
_ADVICE = {
    Cause.MISPLACED: "it may stand on: {places}",
    Cause.LONG_CALL: "unroll its loops, or ask for II {found}",
    Cause.UNBOUNDED_CALL: "give its loops constant bounds and unroll them, or remove the request",
    Cause.UNKNOWN_TRIPS: "give the pragma a factor, or the loop a constant bound",
    Cause.SLOWER_UNROLLED: "mark the pointers restrict if they never overlap",
    Cause.NOT_MERGED: "'headrace report' says why",
    Cause.SEQUENTIAL: "'headrace report' says why",
    Cause.NOT_FUSED: "only innermost neighbours are fused that share no data and have no directive of their own",
    Cause.PART_OF_MEMORY: "make it an array or an argument of its own",
    Cause.NAME_ONLY: "compile it again",
    Cause.KEEPS_SUBNORMALS: "add -ffp-contract=fast",
    Cause.KEPT_APART: "merged arrays have no banks and no ivdep; in depth, an iteration stores to only one of them, "
    "and in width, to the same place of each",
    Cause.MEMBER: "make the member a variable of its own",
}
_WARNINGS = frozenset({Cause.MISPLACED, Cause.LONG_CALL, Cause.UNBOUNDED_CALL, Cause.UNKNOWN_TRIPS})
"""Mistakes in the source, and misses that change the design's throughput."""


def declined_messages(plan: DesignPlan) -> list[Diagnostic]:
    declined = ((each.request, each.declined) for each in judge(plan) if each.declined)
    return list(dict.fromkeys(_message(request, reason) for request, reason in declined))


def describe_directives(plan: DesignPlan) -> Iterator[model.Directive]:
    for verdict in judge(plan):
        request, reason = verdict.request, verdict.declined
        yield model.Directive(
            name=request.directive.name,
            text=str(request.directive),
            place=place(request.directive.location),
            on=request.place.value,
            subject=request.subject,
            met=not reason,
            cause=reason.cause.value if reason else "",
            summary=_worded(_WHY[reason.cause], request, reason) if reason else "",
        )


def _message(request: Request, reason: Reason) -> Diagnostic:
    return Diagnostic(
        "warning" if reason.cause in _WARNINGS else "remark",
        request.directive.location,
        f"'{request.directive}' is not honoured: {_worded(_WHY[reason.cause], request, reason)}",
        _worded(_ADVICE.get(reason.cause, ""), request, reason),
    )


def _worded(template: str, request: Request, reason: Reason) -> str:
    kind = KINDS[request.directive.name]
    return template.format(
        never=kind.declined or "nothing acts on it here",
        place=request.place,
        places=", ".join(kind.places),
        subject=request.subject,
        found=reason.found,
    )


def table_of_directives() -> str:
    """The table in docs/hardware.md."""
    rows = [("`i++`", "OpenCL", "SYCL", "On", "What it does"), ("---",) * 5]
    for kind in dict.fromkeys(each for each in KINDS.values() if each.spellings):
        ipp, opencl, sycl = (", ".join(f"`{each}`" for each in kind.spellings_in(one)) for one in DIALECTS)
        rows.append((ipp, opencl, sycl, ", ".join(kind.places), kind.does or f"Declined: {kind.declined}"))
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


if __name__ == "__main__":
    print(table_of_directives(), end="")
