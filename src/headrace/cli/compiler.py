"""What `i++` and `icpx` share: the flags of any C++ compiler, and the running of a build."""

import errno
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from headrace.cli.flags import Action, Finished, Flag, Form, choose, is_off, parse
from headrace.diagnostics import NOWHERE, CompileError, remark
from headrace.driver.dialects import Dialect
from headrace.driver.log import Log
from headrace.driver.options import Mode, Options, Product, SourceFile
from headrace.driver.request import Request
from headrace.targets.budget import parse_budget
from headrace.targets.buses import Bus
from headrace.targets.devices import parse_clock
from headrace.targets.dsp import DspMode

_SOURCE_SUFFIXES = {".c", ".cc", ".cp", ".cpp", ".cxx", ".c++", ".C", ".CPP", ".i", ".ii", ".h", ".hpp"}
_OBJECT_SUFFIXES = {".o", ".obj"}
_STOPS = {
    "-c": Product.OBJECT,
    "-S": Product.ASSEMBLY,
    "-fsyntax-only": Product.SYNTAX_CHECK,
    **dict.fromkeys(("-E", "-M", "-MM"), Product.PREPROCESSED),
}


def read_command(name: str, dialect: Dialect, flags: Sequence[Flag[Options]], words: Sequence[str]) -> Options:
    return parse(f"{name} [flags] FILE...", words, [*flags, *_COMMON_FLAGS], Options(dialect), _add_file)


def run_build(options: Options, words: Sequence[str]) -> None:
    from headrace.driver import flow

    if options.verbose and not (options.sources or options.objects or options.link_flags):
        show_version()
    log, options.request = Log(options.verbose), Request(tuple(words))
    with saving_faults(options):
        flow.run(options, log)
    if options.timing_file:
        Path(options.timing_file).write_text(log.timings())
    elif options.timing_file is not None:
        sys.stdout.write(log.timings())
    if options.debug_log and options.project.is_dir():
        (options.project / "debug.log").write_text("\n".join([*log.messages, log.timings()]))


@contextmanager
def saving_faults(options: Options) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if any(os.strerror(number) in str(error) for number in (errno.ENOSPC, errno.EDQUOT)):  # ours, or a tool's
            raise _full_disk(options) from error
        if isinstance(error, CompileError | OSError):
            raise
        from headrace.driver.reproducer import InternalError, save_reproducer

        raise InternalError(error, save_reproducer(error, options, options.command)) from error


def _full_disk(options: Options) -> CompileError:
    from tempfile import gettempdir

    from headrace.toolchain.cache import cache_root

    places = f"{options.program.absolute().parent}, in {gettempdir()} (TMPDIR) and in {cache_root()} (HEADRACE_CACHE)"
    return CompileError(NOWHERE, "a disk is full", f"a build needs room in {places}")


def is_input(word: str) -> bool:
    return Path(word).suffix in _SOURCE_SUFFIXES | _OBJECT_SUFFIXES | {".a", ".so"}


def setting(name: str, value: object = True) -> Action[Options]:
    return lambda options, *_: setattr(options, name, value)


def toggling(name: str) -> Action[Options]:
    return lambda options, _, value: setattr(options, name, not is_off(value))


def choosing(mode: Mode) -> Action[Options]:
    def action(options: Options, *_: str) -> None:
        options.mode, options.mode_chosen = mode, True

    return action


def set_reassociation(options: Options, spelling: str, value: str) -> None:
    """To forbid it is to forbid what `-fp-model=fast` allows too."""
    options.reassociate = not (is_off(value) or spelling.startswith("-fno-"))
    options.fast_floats = options.fast_floats if options.reassociate else False


def set_waveforms(options: Options, _: str, value: str) -> None:
    """A number is a depth in the hierarchy, and 0 stands for all of it."""
    options.waveforms = value == "0" or not is_off(value)


def storing(name: str) -> Action[Options]:
    return lambda options, _, value: setattr(options, name, value)


def nothing(*_: object) -> None:
    """For a flag that asks for what Headrace always does."""


def without_effect(reason: str = "") -> Action[Options]:
    def action(options: Options, spelling: str, _: str) -> None:
        options.remarks.append(remark(NOWHERE, f"{spelling} is accepted, but has no effect{reason and ': '}{reason}"))

    return action


def produce(options: Options, product: Product) -> None:
    """Of several flags that stop a build early, the earliest stop wins."""
    options.product = min(options.product, product, key=lambda each: each.value)


def set_clock(options: Options, _: str, value: str) -> None:
    parse_clock(value)
    options.clock = value


def set_budget(options: Options, _: str, value: str) -> None:
    parse_budget(value)
    options.budget = value


def set_choices(options: Options, _: str, value: str) -> None:
    options.choices = Path(value)


def set_bus(options: Options, spelling: str, value: str) -> None:
    options.bus = Bus(choose(spelling, value, list(Bus)))


def cache_size(kind: str) -> Action[Options]:
    def action(options: Options, spelling: str, value: str) -> None:
        if not value.isdecimal() or len(value) > 9:
            raise CompileError(NOWHERE, f"{spelling} takes a number of bytes below a billion, not '{value}'")
        setattr(options.caches, kind, int(value))

    return action


def set_optimiser_argument(options: Options, spelling: str, value: str) -> None:
    if value.strip() == "-nocaching":
        options.caches.are_allowed = False
    else:
        without_effect()(options, spelling, value)


def set_seed(options: Options, spelling: str, value: str) -> None:
    if not value.isdecimal():
        raise CompileError(NOWHERE, f"{spelling} takes a whole number, not '{value}'")
    options.seed = int(value)


def set_rounding(options: Options, spelling: str, value: str) -> None:
    options.faithful_rounding = choose(spelling, value, ("ieee", "faithful")) == "faithful"


def set_counters(options: Options, spelling: str, value: str) -> None:
    options.counters = not is_off(value)
    if options.counters and value not in ("", "all"):
        options.remarks.append(remark(NOWHERE, f"{spelling}={value} gives counters to every kernel"))


def show_version(*_: object) -> None:
    from importlib.metadata import version

    print(f"Headrace {version('headrace')}, an open compiler for i++, OpenCL and SYCL FPGA sources")
    raise Finished


def set_contraction(options: Options, spelling: str, value: str) -> None:
    """Each operation is still rounded, as it is in a DSP block."""
    spelt = choose(spelling, value, ("", "fast", "fast-honor-pragmas", "on", "off", "true", "false"))
    options.contraction = spelt not in ("on", "off", "false")


def set_dsp_mode(options: Options, spelling: str, value: str) -> None:
    options.dsp_mode = DspMode(choose(spelling, value, tuple(DspMode)))


def skip_bitstream(options: Options, *_: str) -> None:
    options.makes_bitstream = False


def stop_interleaving(options: Options, _: str, memory: str) -> None:
    options.not_interleaved.append(memory or "default")


NO_BITSTREAM_HELP = "build all for the board but its bitstream, so that the host simulates it"
BUDGET_HELP = "the fastest design within a share of the part (25%) or counts (dsps=128,rams=40,luts=20000)"
DSP_MODE_HELP = "default, prefer-dsp (which flushes subnormal floats) or prefer-softlogic"


def _add_file(options: Options, word: str) -> None:
    path = Path(word)
    if path.suffix in _OBJECT_SUFFIXES:
        options.objects.append(path)
    elif path.suffix in (".a", ".lib") or ".so" in path.suffixes:
        options.link_flags.append(word)
    elif options.language or path.suffix in _SOURCE_SUFFIXES:
        options.sources.append(SourceFile(path, options.language or "c++"))
    else:
        advice = "sources end in .cpp or .c, and objects in .o, .a or .so; or give -x c++ before it"
        raise CompileError(NOWHERE, f"cannot tell what kind of file '{word}' is", advice)


def _stop(options: Options, spelling: str, _: str) -> None:
    produce(options, _STOPS[spelling])
    if spelling.startswith("-M"):
        options.dependency_flags.append(spelling)


def _set_language(options: Options, spelling: str, value: str) -> None:
    options.language = choose(spelling, value, ("c", "c++", "none")).replace("none", "")


def _set_optimisation(options: Options, spelling: str, value: str) -> None:
    options.optimisation = spelling + value.replace("fast", "3")


def _set_debug(options: Options, _: str, value: str) -> None:
    options.debug_information = value != "0"


def _passing(*lists: str, apart: bool = False) -> Action[Options]:
    """Hands the flag on to Clang or to the linker, with its value in the same word or in the next."""

    def action(options: Options, spelling: str, value: str) -> None:
        for name in lists:
            getattr(options, name).extend([spelling, value] if apart else [spelling + value])

    return action


_COMMON_FLAGS: list[Flag[Options]] = [
    Flag("-o", Form.JOINED, lambda options, _, value: setattr(options, "output", Path(value)), "the output's name"),
    Flag("-c -S -E -M -MM -fsyntax-only", Form.SWITCH, _stop, "stop early, as a C++ compiler does"),
    Flag("-x", Form.JOINED, _set_language, "read the files that follow as c or c++"),
    Flag("-std --std", Form.VALUE, storing("standard"), "the language standard; C++17 by default"),
    Flag("-I -D -U", Form.JOINED, _passing("compile_flags"), "as for a C++ compiler"),
    Flag("-L -l", Form.JOINED, _passing("link_flags"), "as for a C++ compiler"),
    Flag("-O", Form.PREFIX, _set_optimisation, "optimise the native code; the hardware is the same"),
    Flag("-g", Form.PREFIX, _set_debug, "debug information in the native code; -g0 for none"),
    Flag("-W -f -m -R -pedantic", Form.PREFIX, _passing("compile_flags"), "passed to Clang"),
    Flag("-w -P -C -H -dM -dD -undef -ansi", Form.SWITCH, _passing("compile_flags")),
    Flag("-isystem -iquote -idirafter -include -imacros", Form.JOINED, _passing("compile_flags", apart=True)),
    Flag("-Xclang -mllvm -Xpreprocessor", Form.VALUE, _passing("compile_flags", apart=True)),
    Flag("-MD -MMD -MP -MG", Form.SWITCH, _passing("dependency_flags")),
    Flag("-MF -MT -MQ", Form.JOINED, _passing("dependency_flags", apart=True)),
    Flag("-shared", Form.SWITCH, _passing("link_flags"), "make a shared library"),
    Flag("-rdynamic -s -pie -no-pie -static -static-libstdc++ -static-libgcc", Form.SWITCH, _passing("link_flags")),
    Flag("-Wl, -fuse-ld=", Form.PREFIX, _passing("link_flags")),
    Flag("-Xlinker -z", Form.VALUE, _passing("link_flags", apart=True)),
    Flag("-pthread -pipe -fPIC -fpic -fPIE -fpie", Form.SWITCH, nothing),
    Flag("-flto -fsanitize -fopenmp --coverage", Form.OPTIONAL, without_effect()),
    Flag("-ffp-reassociate -ffast-math", Form.TOGGLE, set_reassociation, "let hardware reorder float arithmetic"),
    Flag("-fno-fast-math", Form.SWITCH, set_reassociation),
    Flag("-ffp-contract", Form.VALUE, set_contraction, "fast lets DSP blocks take floats, and flushes subnormal ones"),
    Flag("--gcc-toolchain", Form.VALUE, without_effect("the g++ on PATH supplies the headers and libraries")),
    Flag("--bus", Form.VALUE, set_bus, "the top level's bus: avalon (the default), axi or wishbone"),
    Flag("--budget", Form.VALUE, set_budget, BUDGET_HELP),
    Flag("--choices", Form.VALUE, set_choices, "build as this reports/choices.json says, with no search"),
    Flag("-v --verbose", Form.SWITCH, setting("verbose"), "name the target and each step"),
    Flag("--version", Form.SWITCH, show_version, "show the version"),
]
