"""Each check of a plan, against a plan that breaks it and nothing else."""

from dataclasses import replace
from functools import cache

import pytest

from headrace.analysis.dependence import Dependences
from headrace.analysis.ranges import Ranges
from headrace.explore.build import build
from headrace.explore.search import explore
from headrace.ir.accesses import Apart
from headrace.ir.nodes import Op
from headrace.ir.parser import parse_design
from headrace.plan.check import check_body
from headrace.plan.check_order import InvalidPlan
from headrace.plan.choices import Choices, PipelineChoice, ProcessChoices, Sharing
from headrace.plan.printer import print_plan
from headrace.resources.clocking import Clocking
from headrace.resources.timing import TimingModel
from headrace.schedule import pipeline
from headrace.schedule.hazards import Order, order_effects
from headrace.targets.target import Target

TARGET = Target("CycloneV", "5CSEMA5F31C6", 120, clock_requested=True)
DECLARATIONS = """
pipe @in width=16 role=input
pipe @out width=16 role=output
port @ddr data_bits=64 address_bits=32 latency=4
memory @bins word_bits=16 depth=256
"""
BODIES = {
    "update": """
        %v = read @in
        %at:8 = slice %v low=0
        %old = load @bins, %at
        %square = mul %old, %old
        %new = mul %square, %v
        store @bins, %at, %new
    """,
    "products": """
        %v = read @in
        %w = not %v
        %first = mul %v, %v
        %second = mul %v, %w
        %both = xor %first, %second
        write @out, %both
    """,
    "store_then_load": """
        %v = read @in
        %low:8 = slice %v low=0
        %high:8 = slice %v low=8
        store @bins, %low, %v
        %word = load @bins, %high
        %third:8 = slice %v low=4
        %other = load @bins, %third
        %sum = add %word, %other
        write @out, %sum
    """,
    "off_chip": """
        %v = read @in
        %at:64 = zext %v
        store @ddr, %at, %v
        %word:16 = load @ddr, 64:64
        write @out, %word
    """,
    "handed_over": """
        %v = read @in
        %at:64 = zext %v
        store @ddr, %at, %v precedes=[out]
        write @out, %v
    """,
    "recurrence": """
        %sum:16 = carried 0, %next
        %v = read @in
        %next = add %sum, %v
        write @out, %next
    """,
    "exit_test": """
        loop {
          %v = read @in
          %square = mul %v, %v
          %more = eq %square, 49
        } while %more
    """,
    "nest": """
        %v = read @in
        %at:8 = slice %v low=0
        %word = load @bins, %at
        loop {
          %i:8 = carried 0, %j
          %mixed = xor %word, %v
          store @bins, %i, %mixed
          %j = add %i, 1
          %more = ult %j, %at
        } while %more
        %last = load @bins, %at
        write @out, %last
    """,
}


def design(name):
    return parse_design(f"{DECLARATIONS}process @p {{\nloop id=a {{{BODIES[name]}}} while 1\n}}")


def pinned(name, **choices):
    return build(design(name), TARGET, Choices(processes={"p": ProcessChoices(**choices)}))


@cache
def planned(name):
    match name:
        case "shared":
            return pinned("products", pipelines={"a": PipelineChoice(2, shared_operators=Sharing.ALL)})
        case "update":
            return pinned("update", pipelines={"a": PipelineChoice(1)})
        case "sequence":
            return pinned("store_then_load", sequences={"a": "tested"})
        case "nest":
            return pinned("nest", sequences={"a": "tested"}, pipelines={"a/i": PipelineChoice(1)})
        case "exit_test":
            return pinned("exit_test", sequences={"a": "tested"}, pipelines={"a/loop": PipelineChoice(2)})
    return explore(design(name), TARGET)


def nodes(body, op):
    return [node for node in body.nodes if node.op is op]


def rescheduled(body, **changes):
    """`changes` are entries for the schedule's tables."""
    tables = {name: {**getattr(body.schedule, name), **entries} for name, entries in changes.items()}
    return replace(body, schedule=replace(body.schedule, **tables))


def moved(body, node, cycle):
    done = body.schedule
    return rescheduled(body, start={node: cycle}, ready={node: cycle + done.ready[node] - done.start[node]})


def beside(body, node, other):
    return moved(body, node, body.schedule.start[other])


def first(body, op):
    return nodes(body, op)[0]


def last(body, op):
    return nodes(body, op)[-1]


def with_all_after(body, node, cycles):
    """Delays a node and all that stands after it."""
    for each in body.nodes[body.nodes.index(node) :]:
        body = moved(body, each, body.schedule.start[each] + cycles)
    return body


BREAKS = {
    "starts before an operand": ("update", lambda b: moved(b, first(b, Op.STORE), 0)),
    "has the wrong latency": ("update", lambda b: rescheduled(b, ready={first(b, Op.LOAD): 0})),
    "ends a path longer": ("update", lambda b: replace(b, schedule=replace(b.schedule, longest_path=0.1))),
    "has no load-store unit": ("off_chip", lambda b: replace(b, lsus={})),
    "has no port of its RAM": ("update", lambda b: rescheduled(b, binding={first(b, Op.STORE): 1})),
    "takes the port of": ("store_then_load", lambda b: rescheduled(b, binding=dict.fromkeys(nodes(b, Op.LOAD), 0))),
    "takes the operator of": ("shared", lambda b: beside(b, *sorted(nodes(b, Op.MUL), key=b.schedule.start.get))),
    "can meet a later iteration on its operator": ("shared", lambda b: replace(b, ii=1)),
    "<write:0 > does not follow": ("handed_over", lambda b: beside(b, first(b, Op.WRITE), first(b, Op.READ))),
    "comes round too late": ("recurrence", lambda b: with_all_after(b, first(b, Op.ADD), 3)),
    "is used before it is made": (
        "recurrence",
        lambda b: with_all_after(
            replace(b, schedule=replace(b.schedule, bypassed=frozenset(b.loop.carried))), first(b, Op.ADD), 1
        ),
    ),
    "learns too late whether to go on": ("exit_test", lambda b: with_all_after(b, first(b, Op.EQ), 2)),
    "has no reason to be safe from": ("update", lambda b: replace(b, orderings=b.orderings[1:])),
    r"is not kept apart \(proved\)": (
        "update",
        lambda b: replace(b, orderings=tuple(each._replace(how=Apart.PROVED) for each in b.orderings)),
    ),
    "can get ahead of an earlier iteration's": ("update", lambda b: replace(b, hazards=())),
    "can get ahead of": (
        "update",
        lambda b: replace(b, hazards=tuple(replace(each, compared=False, distance=2) for each in b.hazards)),
    ),
    "comes too soon after": ("store_then_load", lambda b: beside(b, first(b, Op.STORE), first(b, Op.LOAD))),
    "does not wait for the store unit": (
        "off_chip",
        lambda b: replace(b, hazards=tuple(replace(each, distance=1) for each in b.hazards)),
    ),
    "hands memory over, and does not wait": ("handed_over", lambda b: replace(b, handovers=())),
    "<load:16 word> does not follow <store": ("sequence", lambda b: beside(b, first(b, Op.STORE), first(b, Op.LOAD))),
    "<load:16 last> does not follow <loop": (
        "nest",
        lambda b: beside(rescheduled(b, binding={last(b, Op.LOAD): 1}), last(b, Op.LOAD), first(b, Op.LOAD)),
    ),
    "is under way across a loop": ("nest", lambda b: moved(b, first(b, Op.LOOP), b.schedule.ready[first(b, Op.LOAD)])),
}


@pytest.mark.parametrize("message", BREAKS)
def test_a_broken_plan_is_caught(message):
    name, break_it = BREAKS[message]
    plan = planned(name)
    (process,) = plan.processes
    _, body = process.loops()[-1 if name == "exit_test" else 0]
    rams = {memory: replace(ram, read_ports={0: 1, 1: 1}) for memory, ram in process.rams.items()}
    timing = TimingModel.for_body(Clocking.of(TARGET), plan.operators, []).timing
    dependences = Dependences(Ranges(process.process.body))
    check_body(body, rams, timing, dependences)
    with pytest.raises(InvalidPlan, match=message):
        check_body(break_it(body), rams, timing, dependences)


@pytest.mark.parametrize(
    "broken", [lambda *_: Order(), lambda *given: replace(order_effects(*given), hazards=[])], ids=["all", "interlocks"]
)
def test_a_scheduler_that_forgets_the_order_of_memory_fails_the_build(broken, monkeypatch):
    monkeypatch.setattr(pipeline, "order_effects", broken)
    with pytest.raises(InvalidPlan):
        pinned("update", pipelines={"a": PipelineChoice(1)})


def test_a_plan_prints():
    assert print_plan(planned("update")).splitlines() == [
        "plan design for CycloneV at 120 MHz",
        "process p",
        "  RAM bins 256x16 reads=1 writes=1",
        "  pipeline a ii=1 latency=3 limit=none",
        "    0: read in, p/bins.load@0",
        "    1: mul square",
        "    2: mul new, p/bins.store@0",
        "    p/bins.store after p/bins.load: compared",
        "    p/bins.load after p/bins.store: compared, by an interlock",
    ]
