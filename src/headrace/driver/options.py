"""What a command line asks for."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from pathlib import Path

from headrace.diagnostics import NOWHERE, Diagnostic, remark
from headrace.driver.dialects import Dialect
from headrace.driver.request import Request
from headrace.frontend.operators import Flush
from headrace.frontend.units import DeviceModule
from headrace.ir.design import Design
from headrace.targets.area import Area
from headrace.targets.board_model import Board
from headrace.targets.boards import find_sycl_board
from headrace.targets.budget import Budget, parse_budget
from headrace.targets.buses import Bus
from headrace.targets.caches import CacheSizes
from headrace.targets.devices import family_named, find_target
from headrace.targets.dsp import DspMode
from headrace.targets.target import Target


class Mode(Enum):
    EMULATION = auto()
    SIMULATION = auto()
    HARDWARE = auto()  # a simulation that says on each run that it is one


class Product(Enum):
    PREPROCESSED = auto()
    SYNTAX_CHECK = auto()
    ASSEMBLY = auto()
    OBJECT = auto()
    PROJECT = auto()  # RTL and report alone
    EARLY_IMAGE = auto()  # the project, and the objects in an archive
    IMAGE = auto()  # the project, and an archive with the simulated design too, for a host-only link
    PROGRAM = auto()


@dataclass(frozen=True)
class SourceFile:
    path: Path
    language: str


@dataclass
class Options:
    dialect: Dialect
    sources: list[SourceFile] = field(default_factory=list)
    objects: list[Path] = field(default_factory=list)
    output: Path | None = None
    mode: Mode = Mode.EMULATION
    mode_chosen: bool = False
    """Whether a flag chose the mode. If none did, the link takes it from the objects."""
    product: Product = Product.PROGRAM
    language: str = ""
    """From `-x`, for the files that follow it."""

    compile_flags: list[str] = field(default_factory=list)
    dependency_flags: list[str] = field(default_factory=list)
    link_flags: list[str] = field(default_factory=list)
    """With the archives and shared libraries, in their order."""
    standard: str = ""
    optimisation: str = "-O2"
    debug_information: bool = False

    tops: list[str] = field(default_factory=list)
    device: str = ""
    reserved: Area = field(default_factory=Area)
    """What the board takes of the device."""
    board_package: str = ""
    not_interleaved: list[str] = field(default_factory=list)
    """Memories of the board, by name."""
    makes_bitstream: bool = True
    drives_board: bool = True
    """Whether a build for a board's hardware is more than a simulation."""
    clock: str | None = None
    budget: str = ""
    """As a flag spelt it. If none did, HEADRACE_BUDGET counts."""
    caches: CacheSizes = field(default_factory=CacheSizes)
    reassociate: bool = False
    fast_floats: bool | None = None
    """`-fp-model=fast`. None if no flag says, which leaves it to the dialect."""
    flush_subnormals: bool = False
    contraction: bool = False
    dsp_mode: DspMode = DspMode.DEFAULT
    faithful_rounding: bool = False
    project_per_kernel: bool = False
    hardware_only: bool = False
    """Whether even an emulation build makes no program."""
    reuse_hardware: bool = False
    waveforms: bool = False
    counters: bool = False
    bus: Bus = Bus.AVALON
    run_quartus: bool = False
    seed: int = 1
    choices: Path | None = None
    executor: Executor | None = None
    """For planning large kernels. None starts local processes where that pays."""
    supposing: Callable[[Design], None] | None = None
    """With this, `headrace advise` changes each design as it is imported."""

    request: Request | None = None
    """If it is all that these options came from."""
    verbose: bool = False
    debug_log: bool = False
    timing_file: str | None = None
    """Where to write the time that each step took; empty for the terminal."""
    remarks: list[Diagnostic] = field(default_factory=list)

    @property
    def command(self) -> tuple[str, ...]:
        return self.request.words if self.request else ()

    @property
    def is_on_board(self) -> bool:
        """Whether the dialect has a board, and no flag names another family."""
        return self.dialect.board is not None and not family_named(self.device)

    def find_board(self) -> list[Diagnostic]:
        """Takes the one that `device` names, if it does."""
        if self.dialect.components or self.dialect.board:
            return []
        board, remarks = find_sycl_board(self.device, self.board_package)
        return remarks + self.adopt_board(board) if self.mode is not Mode.EMULATION else []

    def adopt_board(self, board: Board | None) -> list[Diagnostic]:
        remarks = []
        for name in self.not_interleaved:
            before, board = board, board and board.without_interleaving(name)
            if (
                not board
                or not before
                or [m.interleaved_bytes for m in board.memories] == [m.interleaved_bytes for m in before.memories]
            ):
                remarks.append(
                    remark(NOWHERE, f"no-interleaving has no effect: no memory '{name}' has interleaved banks")
                )
        self.dialect = replace(self.dialect, board=board)
        if board and self.is_on_board:
            self.reserved = board.reserved
        return remarks

    @property
    def target(self) -> Target:
        board = self.dialect.board if self.is_on_board else None
        clock = self.clock or (f"{board.open.clock_mhz}" if board and board.open else None)
        target = find_target(board.device if board else self.device or self.dialect.default_device, clock)
        return replace(target, reserved=self.reserved, dsp_mode=self.dsp_mode, budget=self._budget)

    @property
    def _budget(self) -> Budget | None:
        if self.budget:
            return parse_budget(self.budget)
        text = os.environ.get("HEADRACE_BUDGET", "").strip()
        return parse_budget(text, "HEADRACE_BUDGET") if text and self.mode is not Mode.EMULATION else None

    @property
    def flush(self) -> Flush:
        """What these flags allow, on any device, so that emulation need not know which."""
        allows_blocks = self.contraction or self.fast_floats or self.dsp_mode is DspMode.DSP
        return Flush.ALL if self.flush_subnormals else Flush.SINGLE if allows_blocks else Flush.NONE

    def flush_with(self, units: Iterable[DeviceModule]) -> Flush:
        return max([self.flush, *(unit.flush for unit in units)])

    @property
    def program(self) -> Path:
        return self.output or Path("a.out")

    @property
    def project(self) -> Path:
        stem = self.program.stem if self.program.suffix in (".out", ".exe", ".a") else self.program.name
        return self.program.with_name(f"{stem}.prj")
