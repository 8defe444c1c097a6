"""The compile step: a source file becomes an ordinary object that also carries its device code."""

import codecs
import os
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from subprocess import CompletedProcess

from headrace.driver.log import Log
from headrace.driver.options import Mode, Options, Product, SourceFile
from headrace.frontend.clang import HOST_TRIPLE, INCLUDE_DIR, host_flags, run_clang
from headrace.frontend.conversions import wrap_narrow_conversions
from headrace.frontend.restrict import keep_native_order
from headrace.frontend.source.lenience import is_repairable, run_leniently
from headrace.frontend.source.preprocess import PREPROCESSED_LANGUAGES, Source, checked, preprocess
from headrace.frontend.units import SECTION, DeviceModule, encode_unit
from headrace.frontend.unset import tolerate_unset
from headrace.toolchain.linker import SIMULATION_ONLY

_DEFAULT_STANDARDS = {"c": "gnu17", "c++": "gnu++17"}
_LENIENCE = {
    "c": (
        *("-Wno-error=implicit-int", "-Wno-error=implicit-function-declaration", "-Wno-error=int-conversion"),
        *("-Wno-error=incompatible-pointer-types", "-Wno-error=return-mismatch"),
    ),
    "c++": (
        *("-Wno-register", "-Wno-dynamic-exception-spec", "-Wno-reserved-user-defined-literal"),
        *("-Wno-missing-template-arg-list-after-template-kw", "-Wno-invalid-constexpr", "-Wno-elaborated-enum-class"),
        *("-Wno-error=c++11-narrowing", "-Wno-vla-cxx-extension", "-fconstexpr-steps=100000000"),
    ),
}
"""The compilers that users come from accepted these."""
_LONG_MODULE = 16 << 20
"""Such a one has blocks that templates have unrolled, over which LLVM's vectoriser takes quadratic time."""


@dataclass(frozen=True)
class Compiled:
    """A file after the front end. Its native code is made by `write_object`, which other work can overlap."""

    source: Source
    host: str | None = None
    """LLVM IR. None for a file with nothing for the device, which Clang compiles as it stands."""
    unit: DeviceModule | None = None


def describe(file: SourceFile, options: Options, output: Path | None = None) -> Source:
    """How Clang is to read the file. `output` is what a list of dependencies names by default."""
    dialect = options.dialect
    fits = options.standard and ("++" in options.standard) == (file.language == "c++")
    macros = ["__HEADRACE__", *dialect.macros]
    if dialect.components:
        macros.append(f"__INTELFPGA_TYPE__={'NONE' if options.mode is Mode.EMULATION else 'VERILOG'}")
    flags = [
        f"-std={options.standard if fits else _DEFAULT_STANDARDS[file.language]}",
        *("-Qunused-arguments", "-ffp-contract=off", *_LENIENCE[file.language]),
        *(f"-D{macro}" for macro in macros),
        *options.compile_flags,
        f"-isystem{INCLUDE_DIR}",
        *host_flags(file.language),
    ]
    host = [*(f"-D{macro}" for macro in dialect.host_macros), *_dependency_flags(options, output)]
    device = (f"-D{dialect.device_macro}",)
    is_fast = dialect.fast_floats if options.fast_floats is None else options.fast_floats
    floats = options.reassociate, is_fast, replace(options, fast_floats=is_fast).flush
    return Source(file.path, file.language, tuple(flags), tuple(host), device, tuple(options.tops), *floats)


def run_front_end(source: Source, options: Options, log: Log) -> Compiled:
    with log.step(f"preprocessing {source.path}"), ThreadPoolExecutor() as pool:
        device = pool.submit(preprocess, source, source.device_flags)
        host = preprocess(source, source.host_flags)
        if not options.dialect.components and "hr_pipe" not in host.stdout and "intel::" not in host.stdout:
            return Compiled(source)
        log.say([host.stderr.rstrip()])
        texts = host.stdout, device.result().stdout
    from headrace.frontend.source.translate import translate

    with log.step(f"compiling {source.path}"):
        translation = translate(source, *texts)
    log.say(translation.messages)
    return Compiled(source, translation.host, translation.unit)


def included_files(source: Source) -> set[Path]:
    """What the host's or the device's preprocessor reads, as far as it gets."""
    found: set[str] = set()
    for flags in (source.host_flags, source.device_flags):
        listing = run_clang(["-E", *source.flags, *flags, "-x", source.language, source.path])
        found.update(re.findall(r'(?m)^# \d+ "(.*)"[ \d]*$', listing.stdout))
    return {Path(os.fsdecode(codecs.escape_decode(os.fsencode(name))[0])) for name in found}


def write_object(compiled: Compiled, options: Options, output: Path, log: Log) -> None:
    """`output` is in a scratch folder."""
    source = compiled.source
    flags = ["-S" if options.product is Product.ASSEMBLY else "-c", options.optimisation, "-fPIC", "-o", str(output)]
    with log.step(f"generating native code for {source.path}"):
        if compiled.host is None:
            flags += ["-g"] if options.debug_information else []
            done = _compile_as_it_stands(source, flags)
        else:
            text = keep_native_order(tolerate_unset(wrap_narrow_conversions(compiled.host)))
            flags += ["-fno-slp-vectorize"] if len(text) > _LONG_MODULE else []
            if not options.debug_information:
                text = text.replace("emissionKind: FullDebug", "emissionKind: NoDebug")
            if compiled.unit and options.product is not Product.ASSEMBLY:
                unit = compiled.unit
                if options.mode is not Mode.EMULATION:
                    budget = [options.budget] * bool(options.budget)
                    unit = replace(unit, target=(options.mode.name, options.device, options.clock or "", *budget))
                    text += f"@{SIMULATION_ONLY} = weak constant i8 1\n" if unit.kernels else ""
                text += _section(unit, output.with_suffix(".unit"))
            done = run_clang([f"--target={HOST_TRIPLE}", "-ffp-contract=off", *flags, "-x", "ir", "-"], text)
        log.say([checked(done).stderr.rstrip()])


def inspect(source: Source, options: Options, log: Log) -> None:
    """-E, -M and -fsyntax-only, which see the file as the host does."""
    flags = ["-E"] if options.product is Product.PREPROCESSED else ["-fsyntax-only", "-Wno-unknown-attributes"]
    flags += ["-o", str(options.output)] if options.output else []
    text = sys.stdin.read() if source.path == Path("-") else None
    done = checked(_compile_as_it_stands(source, flags, text))
    log.say([done.stderr.rstrip()])
    sys.stdout.buffer.write(done.stdout.encode(errors="surrogateescape"))


def _compile_as_it_stands(source: Source, flags: list[str], stdin: str | None = None) -> CompletedProcess[str]:
    file = [*source.flags, *source.host_flags, "-x", source.language, str(source.path)]
    done = run_clang([*flags, *file], stdin)
    if done.returncode and is_repairable(done.stderr):
        text = checked(run_clang(["-E", *file], stdin)).stdout
        language = PREPROCESSED_LANGUAGES[source.language]
        done, _ = run_leniently([*source.flags, *flags, "-fno-caret-diagnostics", "-w", "-x", language, "-"], text)
    return done


def _dependency_flags(options: Options, output: Path | None) -> list[str]:
    flags = list(options.dependency_flags)
    if output and {"-MD", "-MMD"} & set(flags):
        flags += [] if "-MF" in flags else ["-MF", str(output.with_suffix(".d"))]
        flags += [] if {"-MT", "-MQ"} & set(flags) else ["-MQ", str(output)]
    return flags


def _section(unit: DeviceModule, scratch: Path) -> str:
    """Assembly that embeds the unit in a section which a final link leaves out."""
    from headrace.frontend.source.module_text import quoted

    scratch.write_bytes(encode_unit(unit))
    path = str(scratch).replace("\\", "\\\\").replace('"', '\\"')
    lines = (f'.pushsection {SECTION},"e",@progbits', f'.incbin "{path}"', ".popsection")
    return "".join(f"module asm {quoted(line)}\n" for line in lines)
