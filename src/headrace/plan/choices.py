"""Everything that the planner decides, as data. A design, a target and its choices determine the hardware.

The fields of `ProcessChoices` stand in the order in which a build applies them. docs/choices.md describes the file.
"""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Literal, TypeAlias

import msgspec
from msgspec import Meta

from headrace.bounded import read_bounded
from headrace.diagnostics import NOWHERE, CompileError, Location
from headrace.ir.identity import ArrayId, LoopId, SiteId

MOST_LANES = 64
MOST_BANK_BITS = 12
MOST_COLUMNS = 256
MOST_CACHE_LINES = 1 << 14
_MOST_FILE_BYTES = 16 << 20

_Count: TypeAlias = Annotated[int, Meta(ge=1, le=4096)]


class _Record(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    pass


class _NestRewrite(_Record, frozen=True, tag_field="do"):
    loop: LoopId


class FetchAhead(_NestRewrite, frozen=True, tag="fetch_ahead"):
    """A helper process works out the loop's loads and its inner loops' bounds."""


class Flatten(_NestRewrite, frozen=True, tag="flatten"):
    """The loop and those directly inside it become one. Those may have their sums regrouped first."""

    fetch_ahead: bool = False
    regroup: bool = False
    partial_sums: _Count = 1
    pause: Annotated[int, Meta(ge=0, le=64)] = 0
    """For how many cycles, beyond the first, each iteration works out its inner loop's bounds."""


class Claim(_NestRewrite, frozen=True, tag="claim"):
    """As Stagger, where each iteration writes one word, for which the later ones wait if they need it."""

    lanes: Annotated[int, Meta(ge=2, le=MOST_LANES)]
    patience: Annotated[int, Meta(ge=0, le=4096)] = 0


class Overlap(_NestRewrite, frozen=True, tag="overlap"):
    """The loops directly inside it become one, in which each is one of its iterations behind the one before."""

    polls: bool = False
    """The later ones stay together, and while they have work the first does not wait for its pipe."""


class Split(_NestRewrite, frozen=True, tag="split"):
    """The loop becomes two, after its first inner loop. The second has `+rest` after its name."""


class Detour(_NestRewrite, frozen=True, tag="detour"):
    """The loop is a pipeline for as long as it skips its inner loop."""


class Interleave(_NestRewrite, frozen=True, tag="interleave"):
    """Several of the loop's iterations take turns in its inner loop."""

    lanes: Annotated[int, Meta(ge=2, le=MOST_LANES)]


class Stagger(_NestRewrite, frozen=True, tag="stagger"):
    """As Interleave, but each lane takes the next iteration when its own ends, `skew` steps after the last began."""

    lanes: Annotated[int, Meta(ge=2, le=MOST_LANES)]
    skew: Annotated[int, Meta(ge=0, le=16)] = 0
    fetch_ahead: bool = False


class Fuse(_NestRewrite, frozen=True, tag="fuse"):
    """The loop and the next run side by side."""

    following: LoopId


NestRewrite: TypeAlias = FetchAhead | Flatten | Overlap | Split | Detour | Interleave | Stagger | Claim | Fuse


class LoopRewrites(_Record, frozen=True):
    """What is done to an innermost loop, in this order."""

    detour: bool = False
    """It leaves its pipeline to load a bound again. The rest is done to that pipeline."""
    regroup: bool = False
    merge_stores: bool = False
    partial_sums: _Count = 1
    look_ahead: Annotated[int, Meta(ge=0)] = 0
    """Which of the tests on its recurrences, counting from 1, has both its outcomes worked out."""
    speculate: bool = False
    two_write_ports: tuple[str, ...] = ()
    """The names of RAMs."""
    forward_to: tuple[SiteId, ...] = ()
    forward_iterations: _Count = 1
    check_late: bool = False
    accumulate: bool = False
    merge_operators: bool = False
    pack_products: bool = False
    small_adders: bool = False
    like_multipliers: bool = False


class Sharing(StrEnum):
    NONE = "none"
    OFF_RECURRENCES = "off_recurrences"
    ALL = "all"


class PipelineChoice(_Record, frozen=True):
    ii: Annotated[int, Meta(ge=1, le=1 << 16)]
    early_addresses: bool = False
    """Compared addresses leave time for the comparison and the stall."""
    shared_operators: Sharing = Sharing.NONE
    fewer_read_ports: bool = False


class Fallback(StrEnum):
    """What becomes of the loops that run where a call's pointers overlap."""

    PIPELINES = "pipelines"
    SEQUENCES = "sequences"
    SCOUTED = "scouted"
    """Pipelines, and the test has a scout for the indices that come from memory."""


class ProcessChoices(_Record, frozen=True):
    fallback: Fallback | None = None
    """With one, each call tests its pointers, and its other copy of the work takes them to be `restrict`."""
    unroll: dict[LoopId, _Count] = {}
    registers: tuple[ArrayId, ...] = ()
    rows: dict[ArrayId, tuple[int, ...]] = {}
    """The addresses at which a new RAM starts."""
    columns: dict[ArrayId, Annotated[int, Meta(ge=2, le=MOST_COLUMNS)]] = {}
    """How many banks the remainder of an address chooses among."""
    banks: dict[ArrayId, tuple[int, ...]] = {}
    """The address bits that choose the bank."""
    parities: dict[ArrayId, tuple[int, ...]] = {}
    """The address bits whose XOR chooses one of two banks."""
    registers_after_banking: tuple[ArrayId, ...] = ()
    caches: dict[ArrayId, Annotated[int, Meta(ge=2, le=MOST_CACHE_LINES)]] = {}
    """The lines of the cache of each pointer, or of several that may meet, as `kernel/a+b`."""
    nests: tuple[NestRewrite, ...] = ()
    rewrites: dict[LoopId, LoopRewrites] = {}
    sequences: dict[LoopId, str] = {}
    """Each with its reason, for the report."""
    pipelines: dict[LoopId, PipelineChoice] = {}


class Widen(_NestRewrite, frozen=True, tag="widen"):
    """Each iteration does the work of `lanes`, a power of two, once the loops inside it are unrolled."""

    lanes: Annotated[int, Meta(ge=1, le=256)]
    small_fallback: bool = False
    """Whether the copy that runs when a test at run time fails is a sequence."""


class Tile(_NestRewrite, frozen=True, tag="tile"):
    """The loop, and the `nests - 1` after it, work on blocks that are kept on the chip. See docs/budgets.md."""

    blocks: dict[LoopId, Annotated[int, Meta(ge=1, le=1 << 20)]]
    lanes: tuple[dict[LoopId, _Count], ...]
    spacings: tuple[_Count, ...]
    """These two have an entry for each statement."""
    nests: Annotated[int, Meta(ge=1, le=8)] = 1
    transfer_lanes: Annotated[int, Meta(ge=1, le=256)] = 64
    small_fallback: bool = False


Restructuring: TypeAlias = Widen | Tile


class Choices(_Record, frozen=True):
    shared_calls: tuple[str, ...] = ()
    restructured: dict[str, tuple[Restructuring, ...]] = {}
    """For each process, what a budget paid for."""
    processes: dict[str, ProcessChoices] = {}


class _File(_Record, frozen=True):
    version: Literal[1]
    designs: dict[str, Choices]


class Misfit(CompileError):
    """A choice that the source does not allow."""

    def __init__(self, location: Location, what: str) -> None:
        advice = "build without --choices, and keep the reports/choices.json of that build"
        super().__init__(location, f"the choices do not fit the source: {what}", advice)


def encode_choices(designs: dict[str, Choices]) -> bytes:
    return msgspec.json.format(msgspec.json.encode(_File(1, designs))) + b"\n"


def read_choices(path: Path) -> dict[str, Choices]:
    """By the name of the design."""
    if not path.is_file():
        raise CompileError(NOWHERE, f"no such file: '{path}'")
    try:
        return msgspec.json.decode(read_bounded(path, _MOST_FILE_BYTES).decode("utf-8-sig"), type=_File).designs
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        advice = "start from the reports/choices.json of a build"
        raise CompileError(Location(str(path), 0), f"this is no file of choices: {error}", advice) from error
