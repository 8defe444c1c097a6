"""Shows what a change to the compiler does to the Verilog of the benchmarks, the examples and fixed fuzz seeds.

`record` builds them all with one commit's compiler. `compare` lists the programs whose Verilog differs between two
records, with their estimated area and cycles; `diff -r` on the records shows the text.
"""

import argparse
import filecmp
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path
from statistics import geometric_mean

from suite import KERNELS, Kernel, headrace, print_row

ROOT = Path(__file__).resolve().parent.parent
_LOOP_SEEDS, _CSMITH_SEEDS, _LOOPS_IN_A_BUILD = range(24), range(8), 3
_FIGURES = "figures.json"
_MEASURES = ("cycles", "luts", "registers", "dsps", "block_rams")


def programs(scratch: Path) -> Iterator[tuple[str, Kernel]]:
    sys.path.insert(0, str(ROOT))
    from fuzz import csmith_programs, loop_programs, loops

    examples = ROOT / "examples"
    yield from KERNELS.items()
    yield "example_blur", Kernel(examples / "blur" / "blur.cl", "aoc")
    yield "example_histogram", Kernel(examples / "histogram" / "histogram.cpp", "i++")
    yield "example_peak_finder", Kernel(examples / "peak_finder" / "peak_finder.cpp", "icpx")
    yield "example_run_length", Kernel(examples / "run_length" / "codec.cpp", "i++")
    library = examples / "rtl_library"
    model = ["--emulation_model", library / "model.cpp"]
    headrace(scratch, "fpga_crossgen", "--target", "hls", library / "count_ones.xml", *model, "-o", "count_ones.o")
    yield "example_rtl_library", Kernel(library / "hamming.cpp", "i++", [str(scratch / "count_ones.o")])
    for first in _LOOP_SEEDS[::_LOOPS_IN_A_BUILD]:
        batch = [loop_programs.generate(seed) for seed in range(first, first + _LOOPS_IN_A_BUILD)]
        (source := scratch / f"loops{first}.cpp").write_text(loops.source(batch, first))
        yield f"fuzz_{source.stem}", Kernel(source, "i++", ["-w"])
    for seed in _CSMITH_SEEDS:
        (source := scratch / f"csmith{seed}.c").write_text(csmith_programs.generate(seed))
        flags = ["-w", csmith_programs.CSMITH_HEADERS, "--component", "top", "-x", "c"]
        yield f"fuzz_{source.stem}", Kernel(source, "i++", flags)


def record(folder: Path, commit: str | None, only: str, simulates: bool) -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        if commit:
            subprocess.run(["git", "archive", "-o", scratch / "src.tar", commit, "src"], cwd=ROOT, check=True)
            shutil.unpack_archive(scratch / "src.tar", scratch)
        os.environ["PYTHONPATH"] = str((scratch if commit else ROOT) / "src")
        for label, kernel in programs(scratch):
            if fnmatch(label, only):
                (work := scratch / label).mkdir()
                _record_program(kernel, work, folder / label, simulates and label in KERNELS)


def _record_program(kernel: Kernel, work: Path, kept: Path, simulates: bool) -> None:
    kernel.build(work, simulation=simulates)
    project = kernel.project(work)
    shutil.rmtree(kept, ignore_errors=True)
    kept.mkdir(parents=True)
    for file in project.rglob("*.v"):
        shutil.copy(file, kept / "__".join(file.relative_to(project).parts))
    designs = json.loads((project / "reports" / "report.json").read_text())["designs"]
    figures = {name: sum(design["area"]["total"][name] for design in designs) for name in _MEASURES[1:]}
    if simulates:
        figures["cycles"] = kernel.run(work)
    (kept / _FIGURES).write_text(json.dumps(figures))


def compare(old: Path, new: Path) -> bool:
    """Whether all the Verilog is the same."""
    labels = sorted({each.name for each in old.iterdir()} & {each.name for each in new.iterdir()})
    differing = [label for label in labels if not _same_verilog(old / label, new / label)]
    ratios: dict[str, list[float]] = {name: [] for name in _MEASURES}
    print_row("Program", *_MEASURES)
    for label in labels:
        before, after = (json.loads((each / label / _FIGURES).read_text()) for each in (old, new))
        for name in _MEASURES:
            if label in KERNELS and before.get(name) and after.get(name):
                ratios[name].append(after[name] / before[name])
        if label in differing:
            print_row(label, *(f"{before.get(name, '')} -> {after.get(name, '')}" for name in _MEASURES))
    print_row("benchmarks, new to old", *(f"{geometric_mean(each):.3f}" if each else "" for each in ratios.values()))
    print(f"{len(labels) - len(differing)} of {len(labels)} programs have the same Verilog")
    return not differing


def _same_verilog(old: Path, new: Path) -> bool:
    names = {file.name for folder in (old, new) for file in folder.glob("*.v")}
    return len(filecmp.cmpfiles(old, new, names, shallow=False)[0]) == len(names)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    recording, comparing = commands.add_parser("record"), commands.add_parser("compare")
    recording.add_argument("folder", type=Path)
    recording.add_argument("--commit", help="the working tree by default")
    recording.add_argument("--only", default="*", help="a pattern for the programs' names")
    recording.add_argument("--cycles", action="store_true", help="simulate the benchmarks too")
    comparing.add_argument("folders", type=Path, nargs=2)
    options = parser.parse_args()
    if options.command == "record":
        record(options.folder, options.commit, options.only, options.cycles)
        return 0
    return int(not compare(*options.folders))


if __name__ == "__main__":
    sys.exit(main())
