"""The LLVM passes that run before import.

They are chosen by hand. `-O2` would make library calls of loops, widen counters, vectorise, and merge
look-alike calls: all good for a processor, and all a loss of what the hardware compiler needs to see.
"""

import subprocess

from headrace.frontend.clang import HOST_TRIPLE, run_clang, run_lld
from headrace.scratch import scratch_folder

UNROLL_LIMIT = 400_000
"""The most LLVM instructions that a full unroll may make of one loop."""

_COMBINE = "instcombine<no-verify-fixpoint>"
_TIDY = f"sroa<modify-cfg>,early-cse<memssa>,sccp,{_COMBINE},simplifycfg"
_LOOPS = "loop-mssa(licm<no-allowspeculation>,loop-rotate),loop(indvars,loop-deletion,loop-unroll-full)"
_UNROLL = f"function({_LOOPS},{_TIDY})"
_GLOBALS = "globalopt,globaldce"
_INLINING = ",".join(
    [
        "function(lower-invoke,lower-expect,sroa<modify-cfg>,simplifycfg)",
        "cgscc(inline<only-mandatory>,function(sroa<modify-cfg>,early-cse,simplifycfg))",
        f"globaldce,function({_TIDY})",
        # A call through a pointer that has just become constant is inlined here.
        f"{_GLOBALS},function({_COMBINE},memcpyopt,gvn<no-pre;no-load-pre>),always-inline,function({_TIDY})",
    ]
)
_UNROLLING = ",".join(
    [
        *(_UNROLL, _GLOBALS, _UNROLL, _GLOBALS, _UNROLL, "require<globals-aa>"),
        f"function(lower-constant-intrinsics,{_COMBINE})",
        f"function(gvn<no-pre;no-load-pre>,loop-mssa(licm),memcpyopt,dse,adce,{_TIDY})",
        f"{_GLOBALS},function(infer-alignment)",
    ]
)
_OPTIONS = (
    "-unroll-threshold=300",  # for the loops of libraries, which no pragma can reach
    "-unroll-allow-peeling=false",
    f"-pragma-unroll-threshold={UNROLL_LIMIT}",
    "-unroll-max-upperbound=64",
    "-indvars-widen-indvars=false",
    "-disable-lftr",  # keep the user's exit tests
    "-indvars-predicate-loops=false",
    "-instcombine-code-sinking=false",  # No use in hardware, and it takes minutes over a long unrolled sum.
)


def optimise(text: str, as_drawn: bool = False) -> str:
    """`as_drawn` is for circuits written by hand, which `instcombine` would redraw for a processor."""
    pipeline = f"{_INLINING},{_UNROLLING}"
    return _run(text, pipeline.replace(_COMBINE, "instsimplify") if as_drawn else pipeline)


def inline(text: str) -> str:
    """The first half of `optimise`."""
    return _run(text, _INLINING)


def unroll(text: str) -> str:
    """The second half."""
    return _run(text, _UNROLLING)


def demote(text: str) -> str:
    """Puts each value that outlives its block in memory, so that branches can be changed freely."""
    return _run(text, "function(reg2mem)")


def _run(text: str, pipeline: str) -> str:
    with scratch_folder() as folder:
        bitcode = folder / "linked.bc"
        assemble = ["-c", "-emit-llvm", "-Xclang", "-disable-llvm-passes", "-Werror", "-x", "ir", "-"]
        _check(run_clang([f"--target={HOST_TRIPLE}", *assemble, "-o", bitcode], text))
        link = ["-r", "--threads=1", "--lto-emit-llvm", f"--lto-newpm-passes={pipeline},print", f"-o{folder}/unused"]
        return _check(run_lld([*link, *(f"-mllvm={option}" for option in _OPTIONS), bitcode])).stderr


def _check(run: subprocess.CompletedProcess[str]) -> subprocess.CompletedProcess[str]:
    if run.returncode:
        raise RuntimeError(f"LLVM refused the linked kernels:\n{run.stderr[:2000]}")
    return run
