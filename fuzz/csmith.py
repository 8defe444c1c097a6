"""Csmith's programs do the same as native code on the Verilog, or on the interpreter as imported and as planned."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from fuzz import csmith_programs
from fuzz.csmith_programs import BLOCK_LIMIT, CSMITH_HEADERS, generate, key_of, native_answer
from fuzz.trial import Failure, Generator, LeftOut, Trial
from headrace.cli.ipp import read_options
from headrace.diagnostics import CompileError
from headrace.driver.compile import describe, run_front_end
from headrace.driver.designs import import_again, import_designs
from headrace.driver.log import Log
from headrace.explore.search import explore
from headrace.ir.design import Design
from headrace.ir.interpreter import Interpreter
from headrace.ir.nodes import walk
from headrace.ir.verifier import verify

Program: TypeAlias = tuple[int, str]
"""The seed, which gives the input, and the text."""
_FLAGS = ("-w", CSMITH_HEADERS, "--component", "top", "-x", "c")


def check(programs: Sequence[Program], trial: Trial) -> None:
    ((seed, text),) = programs
    trial.write({"program.c": text})
    if (expected := native_answer(trial.folder / "program.c")) is None:
        raise LeftOut
    try:
        (plan,) = trial.build(*_FLAGS, "program.c", "-o", "simulation")
    except CompileError as error:  # such as recursion, which Csmith may write
        raise LeftOut from error
    if trial.setting.verilog:
        answers = {"the Verilog": int(trial.run("./simulation", stalls=True))}
    else:
        shared = _with_shared_functions(trial)
        designs = {"the plan": plan.design, "the import of shared functions": shared}
        designs["the plan of shared functions"] = explore(shared, plan.target).design
        answers = {who: _interpret(design, seed) for who, design in designs.items()}
    for who, answer in answers.items():
        if answer != expected:
            raise Failure(f"{who} is wrong", f"{answer} for {expected}")


def _with_shared_functions(trial: Trial) -> Design:
    """With one copy of each, whether or not a build would find that smaller."""
    options, log = read_options([*_FLAGS, "-march=CycloneV", str(trial.folder / "program.c")]), Log(echo=False)
    unit = run_front_end(describe(options.sources[0], options), options, log).unit
    assert unit
    (inlined,) = import_designs([unit], options, log)
    calls = frozenset(call.alone for node in walk(inlined.processes[0].body) for call in node.location.calls())
    return import_again([unit], options, log, inlined, calls)


def _interpret(design: Design, seed: int) -> int:
    verify(design)
    return Interpreter(design, seed=seed, step_limit=20 * BLOCK_LIMIT).call("top", key=key_of(seed))


def _shrink(program: Program, still_fails: Callable[[Program], bool]) -> Program:
    seed, text = program
    return seed, csmith_programs.shrink(text, lambda smaller: still_fails((seed, smaller)))


CSMITH = Generator(lambda seed, _: (seed, generate(seed)), check, _shrink, weight=0.2, dialects=["hls"], batch=1)
