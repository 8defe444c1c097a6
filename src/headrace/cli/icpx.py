"""`icpx`, oneAPI's driver, which has also been called `dpcpp` and `ahls`."""

import shlex
from collections.abc import Sequence

from headrace.cli import compiler
from headrace.cli.compiler import choosing, nothing, produce, read_command, setting, storing, toggling, without_effect
from headrace.cli.flags import Flag, Form, choose, expand_response_files
from headrace.driver.dialects import SYCL
from headrace.driver.options import Mode, Options, Product
from headrace.targets.devices import family_named


def _set_link(options: Options, spelling: str, value: str) -> None:
    produce(
        options, Product.IMAGE if choose(spelling, value, ("", "early", "image")) == "image" else Product.EARLY_IMAGE
    )


def _set_split(options: Options, spelling: str, value: str) -> None:
    options.project_per_kernel = (
        choose(spelling, value, ("", "off", "auto", "per_source", "per_kernel")) == "per_kernel"
    )
    if value == "per_source":
        without_effect("a program is one design")(options, f"{spelling}={value}", value)


def _set_march(options: Options, spelling: str, value: str) -> None:
    if family_named(value):
        options.device = value
    else:
        options.compile_flags.append(f"{spelling}={value}")


def _set_float_model(options: Options, _: str, value: str) -> None:
    options.fast_floats = value.startswith("fast")
    options.reassociate &= options.fast_floats


def _forbid_fusion(options: Options, *_: str) -> None:
    """Whoever asks for that wants the emulator's bits, unless `-fp-model=fast` says otherwise."""
    options.fast_floats = bool(options.fast_floats)


_FLAGS: list[Flag[Options]] = [
    Flag("-fsycl -fintelfpga -qactypes -fsycl-unnamed-lambda -fsycl-enable-function-pointers", Form.SWITCH, nothing),
    Flag("-fsycl-targets -sycl-std", Form.VALUE, nothing),
    Flag("-Xsemulator", Form.SWITCH, choosing(Mode.EMULATION), "run kernels as native code (the default)"),
    Flag("-Xssimulation", Form.SWITCH, choosing(Mode.SIMULATION), "run kernels as Verilog"),
    Flag("-Xshardware", Form.SWITCH, choosing(Mode.HARDWARE), "run kernels on the board, or else as Verilog"),
    Flag("-Xstarget -Xsdevice -Xsboard", Form.VALUE, storing("device"), "an FPGA family, part or board"),
    Flag("-Xsboard-package", Form.VALUE, storing("board_package"), "the board's support package"),
    Flag("-Xsno-bitstream", Form.SWITCH, compiler.skip_bitstream, compiler.NO_BITSTREAM_HELP),
    Flag("-Xsno-interleaving", Form.OPTIONAL, compiler.stop_interleaving),
    Flag("-march", Form.VALUE, _set_march, "an FPGA family, or the host's processor"),
    Flag("-Xsclock", Form.VALUE, compiler.set_clock, "the clock to meet, such as 240MHz or 4ns"),
    Flag("-fsycl-link", Form.OPTIONAL, _set_link, "early: RTL and report; image: an archive for a host-only link"),
    Flag("-fsycl-device-code-split", Form.OPTIONAL, _set_split, "per_kernel: a project for each, with -fsycl-link"),
    Flag("-Xsghdl", Form.OPTIONAL, compiler.set_waveforms, "record waveforms in the project's verification folder"),
    Flag("-fp-model -ffp-model", Form.VALUE, _set_float_model, "fast (the default), or precise to keep the order"),
    Flag("-Xsffp-reassociate -Xsfp-relaxed", Form.TOGGLE, compiler.set_reassociation),
    Flag("-Xsffp-contract -Xsfpc", Form.OPTIONAL, compiler.set_contraction),
    Flag("-fma", Form.OPTIONAL, without_effect("each floating-point operation is rounded")),
    Flag("-Xsdsp-mode", Form.VALUE, compiler.set_dsp_mode, compiler.DSP_MODE_HELP),
    Flag("-no-fma", Form.OPTIONAL, _forbid_fusion),
    Flag("-Xsprofile", Form.OPTIONAL, compiler.set_counters, "count iterations and stalls in the hardware"),
    Flag("-Xsdaz", Form.TOGGLE, toggling("flush_subnormals"), "treat subnormal numbers as zero"),
    Flag("-Xsrounding", Form.VALUE, compiler.set_rounding, "ieee (the default) or faithful"),
    Flag("-Xsread-only-cache-size", Form.VALUE, compiler.cache_size("read_only"), "for each pointer that is only read"),
    Flag("-Xsopt-arg", Form.VALUE, compiler.set_optimiser_argument, "-nocaching: only the caches that are asked for"),
    Flag("-Xsseed", Form.VALUE, compiler.set_seed, "the seed of Quartus's fitter"),
    Flag("-Xsbus", Form.VALUE, compiler.set_bus),
    Flag("-Xsbudget", Form.VALUE, compiler.set_budget),
    Flag("-Xschoices", Form.VALUE, compiler.set_choices),
    Flag("-Xsv", Form.SWITCH, setting("verbose")),
    Flag("-reuse-exe", Form.VALUE, setting("reuse_hardware"), "keep the hardware if only host code has changed"),
    Flag(
        "-Xsparallel -Xshyper-optimized-handshaking -Xsoptimize -Xsbsp-flow "
        "-Xssfc-exit-fifo-type -Xsnum-reorder -Xsuse-2xclock "
        "-Xsglobal-ring -Xsforce-single-store-ring -Xsauto-pipeline -Xsfast-compile -Xshigh-effort "
        "-Xstiming-failure-mode "
        "-Xsno-accessor-aliasing -Xsdont-error-if-large-area-est -Xsno-hardware-kernel-invocation-queue",
        Form.OPTIONAL,
        without_effect(),
    ),
]


def read_options(words: Sequence[str]) -> Options:
    options = read_command("icpx", SYCL, _FLAGS, _unpack_device_flags(expand_response_files(words)))
    options.remarks += options.find_board()
    return options


def main(words: Sequence[str]) -> None:
    compiler.run_build(read_options(words), ["icpx", *words])


def _unpack_device_flags(words: Sequence[str]) -> list[str]:
    """`-Xs "-hardware -seed=2"` is another way to write `-Xshardware -Xsseed=2`."""
    unpacked: list[str] = []
    for word in words:
        if unpacked and unpacked[-1].partition("=")[0] in ("-Xs", "-Xsycl-target-backend"):
            unpacked[-1:] = [f"-Xs{flag.lstrip('-')}" if flag.startswith("-") else flag for flag in shlex.split(word)]
        else:
            unpacked.append(word)
    return unpacked
