"""`aoc`, the compiler of Intel's FPGA SDK for OpenCL. Each long flag takes one dash or two, and `=` or a space."""

from collections.abc import Sequence
from pathlib import Path

from headrace.cli import compiler
from headrace.cli.compiler import nothing, produce, setting, storing, toggling, without_effect
from headrace.cli.flags import Finished, Flag, Form, choose, expand_response_files, parse
from headrace.diagnostics import NOWHERE, CompileError
from headrace.driver import opencl
from headrace.driver.log import Log
from headrace.driver.opencl import KernelOptions
from headrace.driver.options import Mode, Product, SourceFile
from headrace.driver.request import Request
from headrace.targets.boards import board_names, find_board, find_package
from headrace.targets.devices import family_named

SDK_VERSION = "24.1.0"
"""The release of Intel's tools whose flags scripts should choose."""


def show_version(*_: object) -> None:
    """Scripts take characters 9 and 10 of the line with `Build` for the major version."""
    from importlib.metadata import version

    print(f"Headrace, an open compiler for OpenCL FPGA kernels\nVersion {SDK_VERSION} Build {version('headrace')}")
    raise Finished


def _set_march(options: KernelOptions, spelling: str, value: str) -> None:
    if family_named(value):
        options.device = value
    else:
        emulates = choose(spelling, value, ("emulator", "simulator")) == "emulator"
        options.mode = Mode.EMULATION if emulates else Mode.SIMULATION


def _pass_to_clang(options: KernelOptions, spelling: str, value: str) -> None:
    options.compile_flags.append(spelling + value)


def _relax_maths(options: KernelOptions, spelling: str, _: str) -> None:
    options.reassociate = True
    options.compile_flags += ["-D__FAST_RELAXED_MATH__"] * (spelling == "-cl-fast-relaxed-math")


def _set_standard(options: KernelOptions, spelling: str, value: str) -> None:
    if choose(spelling, value, ("cl1.0", "cl1.1", "cl1.2", "cl2.0", "cl3.0")) > "cl1.2":
        without_effect("kernels are OpenCL C 1.2")(options, f"{spelling}={value}", value)
    else:
        options.compile_flags.append(f"-cl-std={value.upper()}")


def _add_file(options: KernelOptions, word: str) -> None:
    path = Path(word)
    if path.suffix.lower() in (".aoco", ".aocr", ".aoclib"):
        options.objects.append(path)
    elif path.suffix.lower() == ".cl":
        options.sources.append(SourceFile(path, "cl"))
    else:
        raise CompileError(
            NOWHERE, f"cannot tell what kind of file '{word}' is", "kernels end in .cl, objects in .aoco"
        )


_FLAGS: list[Flag[KernelOptions]] = [
    Flag("-o", Form.VALUE, lambda options, _, value: setattr(options, "output", Path(value)), "the output's name"),
    Flag("-march", Form.VALUE, _set_march, "emulator, simulator, or an FPGA family in place of the board's"),
    Flag("-c", Form.SWITCH, lambda options, *_: produce(options, Product.OBJECT), "stop at an .aoco"),
    Flag("-create-library", Form.SWITCH, lambda options, *_: produce(options, Product.OBJECT)),
    Flag("-rtl", Form.SWITCH, lambda options, *_: produce(options, Product.EARLY_IMAGE), "stop at RTL and the report"),
    Flag("-report", Form.SWITCH, setting("show_report"), "print the report"),
    Flag("-board", Form.VALUE, storing("board"), "the board to build for"),
    Flag("-board-package", Form.VALUE, storing("board_package"), "its package"),
    Flag("-no-bitstream", Form.SWITCH, compiler.skip_bitstream, compiler.NO_BITSTREAM_HELP),
    Flag("-no-interleaving", Form.VALUE, compiler.stop_interleaving, "give each bank of this memory its own addresses"),
    Flag("-list-boards", Form.SWITCH, setting("list_boards"), "list the boards"),
    Flag("-I -D -U", Form.JOINED, _pass_to_clang, "as for a C compiler"),
    Flag("-L -l", Form.JOINED, lambda o, flag, value: o.link_flags.append(flag + value), "an .aoclib and its folder"),
    Flag("-W", Form.PREFIX, lambda o, flag, value: _pass_to_clang(o, "-w" if not value else flag, value)),
    Flag("-w -cl-single-precision-constant", Form.SWITCH, _pass_to_clang),
    Flag("-cl-std", Form.VALUE, _set_standard),
    Flag("-clock -fmax", Form.VALUE, compiler.set_clock, "the clock to meet, such as 240MHz"),
    Flag("-bus", Form.VALUE, compiler.set_bus, "the top level's bus: avalon (the default), axi or wishbone"),
    Flag("-budget", Form.VALUE, compiler.set_budget, compiler.BUDGET_HELP),
    Flag("-choices", Form.VALUE, compiler.set_choices, "build as this reports/choices.json says, with no search"),
    Flag("-const-cache-bytes", Form.VALUE, compiler.cache_size("constant"), "the cache of each __constant pointer"),
    Flag("-opt-arg", Form.VALUE, compiler.set_optimiser_argument, "-nocaching: only the caches that are asked for"),
    Flag("-seed", Form.VALUE, compiler.set_seed, "the seed of Quartus's fitter"),
    Flag("-ffp-reassociate -fp-relaxed", Form.TOGGLE, toggling("reassociate"), "let hardware reorder float arithmetic"),
    Flag("-cl-fast-relaxed-math -cl-unsafe-math-optimizations", Form.SWITCH, _relax_maths),
    Flag("-ffp-contract -fpc", Form.OPTIONAL, compiler.set_contraction, "let DSP blocks take floats, and flush"),
    Flag("-dsp-mode", Form.VALUE, compiler.set_dsp_mode, compiler.DSP_MODE_HELP),
    Flag("-daz -cl-denorms-are-zero", Form.TOGGLE, toggling("flush_subnormals"), "treat subnormals as zero"),
    Flag("-rounding", Form.VALUE, compiler.set_rounding, "ieee (the default) or faithful"),
    Flag("-ghdl", Form.OPTIONAL, compiler.set_waveforms, "record waveforms in the project's verification folder"),
    Flag(
        "-emulator-channel-depth-model",
        Form.VALUE,
        lambda o, flag, value: setattr(o, "depth_model", choose(flag, value, ("default", "strict", "ignore-depth"))),
        "default: only stated depths count; strict: as in hardware; ignore-depth",
    ),
    Flag("-v", Form.SWITCH, setting("verbose"), "name the target and each step"),
    Flag("-version", Form.SWITCH, show_version, "show the version"),
    Flag("-profile", Form.OPTIONAL, compiler.set_counters, "count iterations and stalls in the hardware"),
    # Debug information is always there, and the rest only permit what need not be done.
    Flag(
        "-g -g0 -q -save-temps -fast-emulator -legacy-emulator -cl-kernel-arg-info -cl-mad-enable "
        "-cl-no-signed-zeros -cl-finite-math-only -cl-strict-aliasing -cl-opt-disable "
        "-cl-fp32-correctly-rounded-divide-sqrt -dont-error-if-large-area-est -enable-link-options",
        Form.OPTIONAL,
        nothing,
    ),
    Flag(
        "-num-reorder -bsp-flow -parallel -util",
        Form.VALUE,
        without_effect(),
    ),
    Flag(
        "-global-ring -duplicate-ring -force-single-store-ring -incremental -fast-compile -high-effort -time "
        "-hyper-optimized-handshaking -ecc -auto-pipeline -sw-dimm-partition -timing-failure-mode "
        "-no-hardware-kernel-invocation-queue -O3",
        Form.OPTIONAL,
        without_effect(),
    ),
]


def read_options(words: Sequence[str]) -> KernelOptions:
    words = [word[1:] if word.startswith("--") else word for word in expand_response_files(words)]
    options = parse("aoc [flags] FILE.cl...", words, _FLAGS, KernelOptions(), _add_file)
    package, absence = find_package(options.board_package)
    if options.list_boards:
        print("Board list:", *(f"  {name}\n" for name in board_names(package)), sep="\n")
        raise Finished
    board, remarks = find_board(options.board, package)
    remarks += options.adopt_board(board)
    options.remarks += absence + remarks if options.mode is not Mode.EMULATION else []
    return options


def main(words: Sequence[str]) -> None:
    options = read_options(words)
    options.request = Request(("aoc", *words))
    with compiler.saving_faults(options):
        opencl.run(options, Log(options.verbose))
