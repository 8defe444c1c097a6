"""Plans each large process by itself, so that it can have a worker of its own and be kept until it changes."""

import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor, Future
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from headrace.diagnostics import CompileError
from headrace.driver.clocks import with_own_operators
from headrace.driver.collection import rare_collection
from headrace.driver.frozen import freeze, thaw
from headrace.explore.build import build
from headrace.explore.requests import process_targets
from headrace.explore.search import explore
from headrace.ir.design import Design, Pipe, Port, Process
from headrace.ir.float_blocks import BLOCK_OPERATORS
from headrace.ir.nodes import PIPE_OPS, Op, walk
from headrace.ir.operands import SMALL_ADDERS
from headrace.plan.choices import Choices
from headrace.plan.model import DesignPlan
from headrace.resources.interfaces import surrounding_area
from headrace.resources.pipes import needed_depths
from headrace.targets.area import RESOURCES
from headrace.targets.target import Target
from headrace.toolchain.cache import cached, is_cached

LARGE = 2000
"""So many operations take longer to plan than another Python takes to start."""
_KIND = "plan"


@dataclass(frozen=True)
class _Part:
    design: Design
    target: Target
    choices: Choices | None
    """None asks for a search."""

    @property
    def connections(self) -> list[Pipe | Port]:
        """What it may have in common with other parts."""
        return [*self.design.pipes, *self.design.ports]

    def plan(self) -> DesignPlan:
        if self.choices is None:
            return explore(self.design, self.target)
        return build(self.design, self.target, self.choices)


@dataclass
class _Job:
    part: _Part
    frozen: bytes | None
    """None if the part is too small to hand out or to keep."""
    future: Future[bytes] | None = None

    @property
    def key(self) -> list[str | bytes | Path]:
        assert self.frozen
        return [self.frozen, sys.version, *_compiler_files()]

    def plan(self) -> DesignPlan:
        if not self.frozen:
            return self.part.plan()
        made = []

        def fill(folder: Path) -> None:
            if not (data := self._from_worker()):
                made.append(self.part.plan())
                data = freeze(made[0], self.part.connections)
            (folder / _KIND).write_bytes(data)

        entry = cached(_KIND, self.key, fill) / _KIND
        return made[0] if made else thaw(entry.read_bytes(), self.part.connections)

    def _from_worker(self) -> bytes | None:
        """A crash is met again in this process, whose frames can say which line of the source it is about."""
        if self.future and isinstance(self.future.exception(), CompileError | None):
            return self.future.result()
        return None


class Planner(ExitStack):
    """Without an executor, it starts local processes when it has several large parts to plan."""

    def __init__(self, target: Target, choices: Mapping[str, Choices], executor: Executor | None = None) -> None:
        super().__init__()
        self._target, self._choices, self._executor = target, choices, executor
        self._jobs: dict[Design, list[_Job]] = {}

    def work_ahead(self, designs: Sequence[Design]) -> None:
        fresh = {design: self._split(design) for design in designs if design not in self._jobs}
        self._jobs |= fresh
        jobs = [job for each in fresh.values() for job in each if job.frozen and not is_cached(_KIND, job.key)]
        workers = min(len(jobs), len(os.sched_getaffinity(0)))
        if not self._executor and workers > 1:
            self._executor = self.enter_context(_local_processes(workers))
        if self._executor:
            for job in sorted(jobs, key=lambda each: -len(each.frozen or b"")):
                job.future = self._executor.submit(_work, job.frozen or b"")

    def plan(self, design: Design, choices: Choices | None = None) -> DesignPlan:
        """`choices` take the place of a search, or of those in the file."""
        if choices:
            return _join(design, [job.plan() for job in self._split(design, choices)])
        self.work_ahead([design])
        return _join(design, [job.plan() for job in self._jobs.pop(design)])

    def _split(self, design: Design, choices: Choices | None = None) -> list[_Job]:
        """A part for each large process, and one for the small ones of each clock, which then share operators."""
        targets = process_targets(design, self._target)
        sizes = {process: sum(1 for _ in walk(process.body)) for process in design.processes}
        groups = [[process] for process, size in sizes.items() if size >= LARGE]
        small: dict[Target, list[Process]] = {}
        for process in (each for each, size in sizes.items() if size < LARGE):
            small.setdefault(targets[process], []).append(process)
        designs = [with_only(group, design) for group in (*groups, *small.values())]
        jobs = []
        for each in designs:
            part = _Part(each, targets[each.processes[0]], choices or self._choices.get(design.name))
            is_large = sum(sizes[process] for process in each.processes) >= LARGE
            jobs.append(_Job(part, freeze(part) if is_large else None))
        return jobs


def with_only(processes: list[Process], design: Design) -> Design:
    """Holds nothing that the processes do not use, since a change to that would cost them their place in the cache."""
    nodes = [node for process in processes for node in walk(process.body)]
    kernels = [kernel for kernel in design.kernels if kernel.process in processes]
    pipes = {node.pipe for node in nodes if node.op in PIPE_OPS}
    pipes |= {each.binds for kernel in kernels for each in kernel.arguments if isinstance(each.binds, Pipe)}
    stand_ins = (*BLOCK_OPERATORS, *SMALL_ADDERS.values())
    functions = {name: design.functions[name] for name in stand_ins if name in design.functions}
    for node in nodes:
        if node.op is Op.CALL and node.operator.name not in functions:
            functions[node.operator.name] = design.functions[node.operator.name]
            nodes += walk(functions[node.operator.name].body)
    own = [pipe for pipe in design.pipes if pipe in pipes]
    return Design(design.name, design.interface, kernels, list(processes), own, design.ports, functions=functions)


def _join(design: Design, plans: list[DesignPlan]) -> DesignPlan:
    """The parts' processes in the design's own order, and whatever planning added."""
    plans = with_own_operators(plans)
    order = {process.name: place for place, process in enumerate(design.processes)}
    processes = sorted(
        (each for plan in plans for each in plan.processes), key=lambda each: order.get(each.process.name, len(order))
    )
    kernels = sorted(
        (each for plan in plans for each in plan.design.kernels), key=lambda each: order[each.process.name]
    )
    pipes = {pipe.name: pipe for each in (design, *(plan.design for plan in plans)) for pipe in each.pipes}
    operators = {name: each for plan in plans for name, each in plan.operators.items()}
    functions = {name: each for plan in plans for name, each in plan.design.functions.items()}
    choices = {name: each for plan in plans for name, each in plan.choices.processes.items()}
    depths = needed_depths(processes)
    whole = replace(
        design,
        processes=[each.process for each in processes],
        kernels=kernels,
        pipes=list(pipes.values()),
        functions=design.functions | functions | {name: each.function for name, each in operators.items()},
    )
    return replace(
        min(plans, key=lambda plan: plan.clock_mhz),
        design=whole,
        target=max((plan.target for plan in plans), key=lambda each: each.clock_mhz),
        processes=tuple(processes),
        operators=operators,
        depths=depths,
        surroundings=tuple(surrounding_area(whole, processes, depths, RESOURCES[plans[0].target.family])),
        estimated_mhz=min(plan.estimated_mhz for plan in plans),
        remarks=tuple(dict.fromkeys(each for plan in plans for each in plan.remarks)),
        choices=Choices(processes={each.process.name: choices[each.process.name] for each in processes}),
    )


@contextmanager
def _local_processes(workers: int) -> Iterator[Executor]:
    from loky import ProcessPoolExecutor  # The standard one would run the caller's script again in each worker.

    pool = ProcessPoolExecutor(workers)
    try:
        yield pool
    finally:
        pool.shutdown(kill_workers=True)


@cache
def _compiler_files() -> list[Path]:
    return sorted(Path(__file__).parent.parent.rglob("*.py"))


def _work(job: bytes) -> bytes:
    with rare_collection():
        part: _Part = thaw(job)
        return freeze(part.plan(), part.connections)
