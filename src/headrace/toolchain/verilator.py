"""Turns emitted Verilog files into objects that simulate them behind the runtime's Device interface.

Verilator's own library, a precompiled header and each finished model are cached. g++ optimises a model best, but
without optimisation Clang takes a third of its time.
"""

import os
import re
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path

from headrace.diagnostics import NOWHERE, CompileError, Location
from headrace.frontend.clang import host_flags, zig
from headrace.rtl.interfaces import Top
from headrace.targets.target import Target
from headrace.toolchain.cache import cached
from headrace.toolchain.runtime import RUNTIME_DIR, simulation_library
from headrace.toolchain.simulation_sources import BankShape, Settings, harness_cpp, wrapper_verilog

_INSTALL = (
    "install Verilator 5 with `sudo apt install verilator` or `conda install -c conda-forge verilator`; "
    "RTL and reports need none"
)
_HARNESS_DIR = RUNTIME_DIR / "simulation" / "verilated"
_HARNESS_FILES = (_HARNESS_DIR / "harness.hpp", _HARNESS_DIR / "harness.cpp", _HARNESS_DIR.parent / "tables.hpp")
_VERILATOR_FLAGS = (
    *("--cc", "-O3", "--no-timing", "-Wno-fatal", "-Wno-lint", "-Wno-style", "--no-decoration"),
    *("--x-assign", "unique", "--x-initial", "unique", "--timescale-override", "1ps/1ps"),
    # g++ takes more than linear time over a function.
    *("--output-split", "20000", "--output-split-cfuncs", "500"),
)
_TRACE_FLAGS = ("--trace", "--trace-max-width", "4096", "--output-split-ctrace", "500")
_COMPILE_FLAGS = ("-std=gnu++17", "-w", "-fPIC", "-fcf-protection=none", "-pthread")
_CONSTRUCT_FIRST = "--rename-section=.init_array=.init_array.00102"
"""Gives Verilator's statics a priority, since a user's global constructor may already run a kernel."""
_UNIT_BYTES = 400_000
_MOST_OPTIMISED_BYTES = 3_000_000
"""Beyond this much C++, optimising takes longer than most simulations gain."""


@dataclass(frozen=True)
class Model:
    top: Top
    sources: Sequence[Path]
    libraries: Sequence[Path] = ()
    """The files of RTL libraries, with any that they include."""
    banks: BankShape = field(default_factory=BankShape)


def build_simulation(
    models: Sequence[Model],
    project_dir: Path,
    target: Target,
    *,
    waveforms: bool = False,
    hardware_notice: bool = False,
    export: str = "",
) -> list[str]:
    """Linker arguments, which go before the runtime library.

    The devices attach themselves at start-up. For a shared object with one design, give `export` instead: it names
    a C function that returns the `headrace::Device *`.
    """
    verilator, project = _Verilator(waveforms), project_dir.absolute()

    def settings(top: Top, banks: BankShape) -> Settings:
        return Settings(
            name=top.name,
            any_memory=top.style == "hls",
            period_ps=round(1000 * target.period_ns),
            profile_copy=project / "reports" / "profile.json",
            waveform=project / "verification" / f"{top.name}.vcd",
            for_hardware=hardware_notice,
            banks=banks,
        )

    with _pool() as pool:
        libraries = [pool.submit(verilator.library), pool.submit(simulation_library)]
        built = [
            pool.submit(verilator.build, model, f"headrace_bench_{index}", settings(model.top, model.banks), export)
            for index, model in enumerate(models)
        ]
    objects = [path for future in built for path in future.result()] + [future.result() for future in libraries]
    return [*map(str, objects), "-pthread", "-latomic"]


def verilated_objects(top: str, texts: Mapping[str, str], sources: Sequence[Path]) -> list[Path]:
    """Those of a whole system, of the C++ in `texts` that drives it, and of Verilator's library."""
    verilator = _Verilator(traces=False)
    return [*verilator.objects(top, texts, sources, (), optimise=True), verilator.library()]


class _Verilator:
    def __init__(self, traces: bool) -> None:
        for tool, advice in (("verilator", _INSTALL), ("g++", "install it, as with `sudo apt install g++`")):
            if shutil.which(tool) is None:
                raise CompileError(NOWHERE, f"simulation needs {tool}, which is not on PATH", advice)
        self._traces = traces
        about = _run(["verilator", "-V"], Path()).stdout
        found = re.search(r"^Verilator (\d+)\.\d+", about)
        roots = re.findall(r"VERILATOR_ROOT += (.+)", about)  # as built, and then any from the environment
        if not found or int(found[1]) < 5 or not roots:
            raise CompileError(NOWHERE, "the verilator on PATH is not version 5 or later", _INSTALL)
        self._include = Path(roots[-1].strip()) / "include"
        includes = (self._include, self._include / "vltstd", _HARNESS_DIR, _HARNESS_DIR.parent)
        switches = {"COVERAGE": 0, "SC": 0, "TIMING": 0, "TRACE_FST": 0, "TRACE": traces, "TRACE_VCD": traces}
        self._flags = [*_COMPILE_FLAGS, *(f"-DVM_{name}={value:d}" for name, value in switches.items())]
        self._key: list[str | Path] = [found.string, _run(["g++", "--version"], Path()).stdout, *self._flags]
        self._key += _HARNESS_FILES
        self._flags += [f"-I{folder}" for folder in includes]

    def library(self) -> Path:
        sources = ["verilated.cpp", "verilated_threads.cpp", *["verilated_vcd_c.cpp"] * self._traces, "harness.cpp"]

        def build(into: Path) -> None:
            self._compile("-O1", ["-c", "-xc++", "-", "-o", "verilated.o"], into, sources)
            _run(["objcopy", _CONSTRUCT_FIRST, "verilated.o"], into).check_returncode()

        return cached("verilated", [*self._key, _CONSTRUCT_FIRST], build) / "verilated.o"

    def build(self, model: Model, wrapper: str, settings: Settings, export: str) -> list[Path]:
        texts = {
            "wrapper.v": wrapper_verilog(model.top, wrapper),
            "tables.cpp": harness_cpp(model.top, f"V{wrapper}", settings, export),
        }
        return self.objects(wrapper, texts, model.sources, model.libraries, not os.environ.get("HEADRACE_SHORT_RUN"))

    def objects(
        self, top: str, texts: Mapping[str, str], sources: Sequence[Path], libraries: Sequence[Path], optimise: bool
    ) -> list[Path]:
        """`texts` has generated files by name: Verilog, and the C++ that drives the model."""

        def build(into: Path) -> None:
            scratch = into / "scratch"
            scratch.mkdir()
            for name, text in texts.items():
                (scratch / name).write_text(text)
            self._verilate(top, [name for name in texts if name.endswith(".v")], sources, libraries, scratch)
            units = _units(sorted(scratch.glob("*.cpp")), optimise)

            def compile_unit(index: int) -> None:
                level, sources = units[index]
                flags = [*self._precompiled(level), "-c", "-xc++", "-", "-o", f"../model_{index}.o"]
                self._compile(level, flags, scratch, [source.name for source in sources])

            with _pool() as pool:
                list(pool.map(compile_unit, range(len(units))))
            shutil.rmtree(scratch)

        key = [*self._key, Path(__file__), str(optimise), *texts.values(), *sources, *libraries]
        return sorted(cached("model", key, build).glob("*.o"))

    def _verilate(
        self, top: str, generated: list[str], sources: Sequence[Path], libraries: Sequence[Path], scratch: Path
    ) -> None:
        # Copies, since Verilator expands `$` in a path and makes much of spaces.
        originals = {path.name: path for path in (*sources, *libraries)}
        for name, path in originals.items():
            (scratch / "rtl").mkdir(exist_ok=True)
            shutil.copyfile(path, scratch / "rtl" / name)
        files = [f"rtl/{name}" for name, path in originals.items() if path.suffix.lower() in (".v", ".sv")]
        flags = [*_VERILATOR_FLAGS, *_TRACE_FLAGS * self._traces, "-Irtl", "--Mdir", "."]
        done = _run(["verilator", *flags, "--top-module", top, *generated, *files], scratch)
        if done.returncode:
            where = re.search(r"^%Error[^:]*: rtl/(.+?):(\d+):\d+: (.*)", done.stderr, re.MULTILINE)
            if where and originals.get(where[1]) in libraries:
                raise CompileError(
                    Location(where[1], int(where[2])),
                    f"Verilator cannot simulate this RTL library: {where[3]}",
                    "add every file that it needs to the manifest's REQUIREMENTS",
                )
            raise RuntimeError(f"Verilator rejected the design:\n{done.stderr}")

    def _precompiled(self, level: str) -> list[str]:
        """The flags that include the precompiled header."""
        header, clang = _HARNESS_DIR / "harness.hpp", level == "-O0"

        def build(into: Path) -> None:
            if clang:
                flags = ["-fpch-instantiate-templates", "-Xclang", "-fno-pch-timestamp", "-xc++-header", str(header)]
            else:
                (into / "common.hpp").write_text(f'#include "{header.name}"\n')
                flags = ["-xc++-header", "common.hpp"]
            self._compile(level, [*flags, "-o", "common.hpp.gch"], into, [])

        # Clang's names the files that it was made from by their paths.
        paths = [version("ziglang"), str(zig()), *self._flags] if clang else []
        folder = cached("verilated-header", [*self._key, level, *paths], build)
        return ["-include-pch", str(folder / "common.hpp.gch")] if clang else ["-include", str(folder / "common.hpp")]

    def _compile(self, level: str, flags: list[str], folder: Path, sources: Sequence[str]) -> None:
        compiler = [str(zig()), "clang", *host_flags()] if level == "-O0" else ["g++"]
        done = _run([*compiler, *self._flags, level, *flags], folder, "".join(f'#include "{n}"\n' for n in sources))
        if done.returncode:
            raise RuntimeError(f"The C++ compiler rejected the simulation:\n{done.stderr}")


def _units(sources: list[Path], optimise: bool) -> list[tuple[str, list[Path]]]:
    """Translation units, each with its optimisation level. Code that runs once is not worth optimising."""
    once = [path for path in sources if re.search(r"__Slow|__Syms|__ConstPool|^tables", path.name)]
    hot = [path for path in sources if path not in once]
    if not optimise or sum(path.stat().st_size for path in hot) > _MOST_OPTIMISED_BYTES:
        hot, once = [], sources
    units: list[tuple[str, list[Path]]] = []
    for level, group in (("-O1", hot), ("-O0", once)):
        room = 0
        for path in group:
            if room <= 0:
                units.append((level, []))
                room = _UNIT_BYTES if level == "-O1" else 4 * _UNIT_BYTES
            units[-1][1].append(path)
            room -= path.stat().st_size
    return units


def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(len(os.sched_getaffinity(0)))


def _run(command: list[str], folder: Path, text: str = "") -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command, cwd=folder, input=text, capture_output=True, text=True, errors="replace", check=False
    )
