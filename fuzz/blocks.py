"""A block of seeds is the job of one worker: it checks their programs, and isolates and shrinks those that fail."""

import os
import random
import signal
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from fuzz.generators import GENERATORS
from fuzz.reach import reached
from fuzz.trial import Failure, Generator, LeftOut, Setting, Trial
from headrace.diagnostics import CompileError
from headrace.driver.collection import rare_collection
from headrace.scratch import scratch_folder

SIZE = 20
_COMPILER_SECONDS = 300
"""Of processor time, after which a build counts as hung."""
_MOST_SHRUNK = 2
"""In one block. More than that are likely to be one fault."""


@dataclass(frozen=True)
class Block:
    generator: str
    first: int
    end: int
    verilog: bool
    four_states: bool = False


@dataclass
class Finding:
    seeds: list[int]
    message: str
    files: dict[str, str]


@dataclass
class Outcome:
    block: Block
    passed: int = 0
    left_out: int = 0
    budgeted: int = 0
    """How many of those that passed were built within a budget."""
    findings: list[Finding] = field(default_factory=list)
    searched: set[str] = field(default_factory=set)
    drawn: set[str] = field(default_factory=set)
    """What the passing plans held that the search made, and that random choices did."""
    seconds: float = 0.0


def blocks(seeds: range, names: Sequence[str], verilog_share: float, four_states: bool) -> Iterator[Block]:
    for first in seeds[::SIZE]:
        rng = random.Random(f"block {first}")
        verilog = rng.random() < verilog_share
        able = [name for name in names if verilog or GENERATORS[name].interprets] or names
        (name,) = rng.choices(able, [GENERATORS[name].weight for name in able])
        yield Block(name, first, min(first + SIZE, seeds.stop), verilog or not GENERATORS[name].interprets, four_states)


def check_block(block: Block, shrinks: bool = True) -> Outcome:
    generator, outcome, started = GENERATORS[block.generator], Outcome(block), sum(os.times()[:4])
    for seeds, setting in _batches(block, generator):
        programs = {seed: generator.draw(seed, setting) for seed in seeds}
        trial, failure = _attempt(generator, list(programs.values()), setting)
        if not isinstance(failure, Failure):
            _count(outcome, trial, failure, len(seeds))
            continue
        alone = {
            seed: _attempt(generator, [each], setting) if seeds[1:] else (trial, failure)
            for seed, each in programs.items()
        }
        if all(own is None for _, own in alone.values()):
            outcome.findings.append(_finding(list(seeds), trial, failure))
            continue
        for seed, (trial, failure) in alone.items():
            if not isinstance(failure, Failure):
                _count(outcome, trial, failure, 1)
            elif shrinks and len(outcome.findings) < _MOST_SHRUNK:
                outcome.findings.append(_finding([seed], *_shrunk(generator, programs[seed], trial, failure)))
            else:
                outcome.findings.append(_finding([seed], trial, failure))
    outcome.seconds = round(sum(os.times()[:4]) - started, 1)
    return outcome


def _batches(block: Block, generator: Generator[Any]) -> Iterator[tuple[range, Setting]]:
    size = min(generator.batch, generator.simulated_batch if block.verilog else SIZE)
    for first in range(block.first, block.end, size):
        setting = replace(generator.setting(first, block.verilog), four_states=block.four_states)
        yield range(first, min(first + size, block.end)), setting


def _count(outcome: Outcome, trial: Trial, left_out: LeftOut | None, programs: int) -> None:
    if left_out:
        outcome.left_out += programs
        return
    outcome.passed += programs
    outcome.budgeted += programs if trial.setting.budget else 0
    (outcome.drawn if trial.setting.random_choices else outcome.searched).update(*map(reached, trial.plans))


def _finding(seeds: list[int], trial: Trial, failure: Failure) -> Finding:
    return Finding(seeds, str(failure), trial.files | {"failure.txt": f"{trial.setting}\n{failure}\n"})


def _shrunk(generator: Generator[Any], program: Any, trial: Trial, failure: Failure) -> tuple[Trial, Failure]:
    smallest = [(trial, failure)]

    def still_fails(smaller: Any) -> bool:
        again, found = _attempt(generator, [smaller], trial.setting)
        if same := isinstance(found, Failure) and found.kind == failure.kind:
            smallest.append((again, found))
        return same

    generator.shrink(program, still_fails)
    return smallest[-1]


def _attempt(
    generator: Generator[Any], programs: Sequence[Any], setting: Setting
) -> tuple[Trial, Failure | LeftOut | None]:
    with scratch_folder() as folder:
        trial = Trial(setting, folder)
        try:
            with _time_limit(), rare_collection():
                generator.check(programs, trial)
        except (Failure, LeftOut) as verdict:
            return trial, verdict
        except CompileError as error:
            words = (word for word in error.diagnostic.message.split()[:12] if word.isalpha())
            return trial, Failure(f"refused: {' '.join(words)}", str(error)[:3000])
        except (Exception, _Hang) as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            kind = f"{type(error).__name__} in {Path(place.filename).stem}.{place.name}"
            return trial, Failure("the compiler hangs" if isinstance(error, _Hang) else kind, traceback.format_exc(-8))
    return trial, None


class _Hang(BaseException):
    """No Exception, so that the compiler cannot outlive it."""


@contextmanager
def _time_limit() -> Iterator[None]:
    def stop(*_: object) -> None:
        raise _Hang

    before = signal.signal(signal.SIGVTALRM, stop)
    signal.setitimer(signal.ITIMER_VIRTUAL, _COMPILER_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)
