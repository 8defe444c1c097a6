"""Builds a project again from its recipe, and runs its test bench, without touching the user's files."""

import os
import subprocess
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import chdir
from functools import cached_property
from itertools import islice
from pathlib import Path

from headrace.diagnostics import NOWHERE, CompileError
from headrace.driver import flow, opencl
from headrace.driver.log import Log
from headrace.driver.options import Options, Product
from headrace.driver.recipe import Command
from headrace.driver.request import Request

_MOST_NEARBY_BYTES, _MOST_NEARBY_FILES = 200 << 20, 5000

ReadOptions = Callable[[Request], Options]


class Rebuild:
    def __init__(self, commands: Sequence[Command], read_options: ReadOptions, scratch: Path) -> None:
        *self._compiles, self._link = commands
        self._read_options, self._scratch = read_options, scratch
        options, self.folder = self._options(self._link), self._link.folder
        self.interface, self.program = options.dialect.interface, (self.folder / options.program).resolve()
        if not options.sources and not self._compiles:
            raise CompileError(NOWHERE, "this project was linked from objects alone", "build it from its sources")

    def link_options(self, simulate: bool) -> Options:
        """To be built in `folder`, once they have another output."""
        options = self._options(self._link)
        kept = [path for path in options.objects if (self.folder / path).resolve() not in self._objects]
        options.objects = [*self._objects.values(), *kept]
        unsimulated = Product.EARLY_IMAGE if self.interface == "opencl" else Product.PROJECT
        options.product = Product.PROGRAM if simulate else unsimulated
        return options

    def nearby_files(self) -> Iterator[Path]:
        return nearby_files(self.folder, [self.program])

    @cached_property
    def _objects(self) -> dict[Path, Path]:
        """For each object that the project was linked from, one of its source as that is now."""
        objects: dict[Path, Path] = {}
        for command in self._compiles:
            options = self._options(command)
            named = options.output
            for source in list(options.sources):
                original = (command.folder / (named or f"{source.path.stem}.o")).resolve()
                options.sources, options.output = [source], self._scratch / f"{len(objects)}.o"
                objects[original] = options.output
                build_in(command.folder, options)
        return objects

    def _options(self, command: Command) -> Options:
        """Without those that write anywhere but to the output, or that fit only the source as it is."""
        with chdir(command.folder):
            options = self._read_options(command.request)
        options.request = options.choices = None
        options.dependency_flags = []
        options.drives_board = False
        options.run_quartus = options.waveforms = options.reuse_hardware = options.project_per_kernel = False
        if isinstance(options, opencl.KernelOptions):
            options.show_report = False
        return options


def nearby_files(folder: Path, left_out: Sequence[Path]) -> Iterator[Path]:
    """The files and folders that a test bench may read, nearest first and within limits."""
    room, pending = _MOST_NEARBY_BYTES, [folder]
    for path in islice((each for current in pending for each in sorted(current.iterdir())), _MOST_NEARBY_FILES):
        if path.name.startswith(".") or path in left_out or not os.access(path, os.R_OK):
            continue
        if path.is_file() and path.stat().st_size <= room:
            room -= path.stat().st_size
            yield path
        elif path.is_dir() and not (path.is_symlink() or (path / ".headrace.json").exists()):
            pending.append(path)
            yield path


def build(options: Options, log: Log) -> None:
    if isinstance(options, opencl.KernelOptions):
        opencl.run(options, log)
    else:
        flow.run(options, log)


def build_in(folder: Path, options: Options) -> None:
    with chdir(folder):
        build(options, Log(echo=False))


def run_test_bench(command: Sequence[str], folder: Path, defaults: Mapping[str, str]) -> bytes:
    """What it prints. `defaults` are for its environment."""
    environment = {**defaults, **os.environ, "HEADRACE_PROFILE": ""}
    done = subprocess.run(
        command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, capture_output=True, check=False
    )
    if done.returncode:
        said = (done.stderr or done.stdout).decode(errors="replace").strip().partition("\n")[0][:200]
        raise CompileError(NOWHERE, f"the test bench fails with status {done.returncode}{said and ': '}{said}")
    return done.stdout
