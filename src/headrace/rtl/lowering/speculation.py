"""Keeps a speculated load within the pages that its loop has read for certain.

A load to any other page waits until all older iterations have passed the exit test, and is dropped if one has not.
"""

from headrace.ir.accesses import extent
from headrace.ir.conditions import literals
from headrace.ir.design import HOST_ADDRESS_BITS, PAGE_BITS
from headrace.ir.nodes import Node, Op
from headrace.rtl.lowering.interlocks import Interlocks
from headrace.rtl.netlist import HIGH, LOW, Const, Module, Register, Signal, any_of, logic, mux

_MAPPED_BITS = 5
"""A scattered load knows of two runs of 32 pages, and so of all of any table of 128 KiB."""


def confine(load: Node, over: Register, interlocks: Interlocks, active: Signal) -> None:
    """`over` is to say that the load is known to be past the end of its loop."""
    path, plan, module = interlocks.path, interlocks.plan, interlocks.module
    stage = plan.schedule.start[load]
    past_the_end(over, stage, interlocks, active)
    wanted, address = path.value(load.guard, stage) & ~over, path.value(load.args[0], stage)
    within: Signal = HIGH
    if extent(load) > load.access.align:
        within = address.bits(0, PAGE_BITS).below((1 << PAGE_BITS) - extent(load) + 1)
    page_bits = min(load.access.port.address_bits, HOST_ADDRESS_BITS) - PAGE_BITS
    page = address.bits(PAGE_BITS, page_bits) if page_bits > 0 else LOW
    learns = path.stages[stage].fire & wanted & within
    if plan.lsus[load].is_scattered and page_bits > _MAPPED_BITS + 1:
        odd, run = page.bits(_MAPPED_BITS), page.bits(_MAPPED_BITS + 1, page_bits - _MAPPED_BITS - 1)
        bit = logic(Op.SHL, 1 << _MAPPED_BITS, (Const(1, 1 << _MAPPED_BITS), page.bits(0, _MAPPED_BITS)))
        known = mux(odd, *(_is_known(module, run, bit, learns & turn, active) for turn in (odd, ~odd)))
    else:
        known = _is_known(module, page, HIGH, learns, active)
    interlocks.stall(stage, wanted & ~(known & within) & is_undecided(stage, interlocks), load.location)


def past_the_end(over: Register, stage: int, interlocks: Interlocks, active: Signal) -> None:
    """Sets `over` once an iteration that is older than the one at a stage has failed the exit test."""
    path, tests = interlocks.path, _tests(stage, interlocks)
    fails = (path.stages[at].fire & (~path.value(t, at) if holds else path.value(t, at)) for t, holds, at in tests)
    over.write(HIGH, any_of(fails)).write(LOW, ~active)


def is_undecided(stage: int, interlocks: Interlocks) -> Signal:
    """Whether an older iteration has yet to take the exit test."""
    return interlocks.any_token(stage, max((at for _, _, at in _tests(stage, interlocks)), default=stage))


def _tests(stage: int, interlocks: Interlocks) -> list[tuple[Node, bool, int]]:
    plan = interlocks.plan
    assert plan.loop
    return [(test, holds, max(stage, plan.schedule.ready.get(test, 0))) for test, holds in literals(plan.loop.repeat)]


def _is_known(module: Module, run: Signal, bit: Signal, learns: Signal, active: Signal) -> Signal:
    """Remembers one run of pages, with a bit for each that has been read."""
    last_run = module.register("known_run", run.width).write(run, learns)
    pages, nothing = module.register("known_pages", bit.width, reset=0), Const(0, bit.width)
    kept = mux(~pages.equals(0) & last_run.equals(run), pages, nothing)
    pages.write(kept | bit, learns).write(nothing, ~active)
    return ~(kept & bit).equals(0)
