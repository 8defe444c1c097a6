"""The list of a design's directives, each with the thing that it stands on. `plan/verdicts.py` judges them."""

from dataclasses import dataclass
from enum import StrEnum

from headrace.diagnostics import Location
from headrace.ir.directive_kinds import Directive, Place


class Cause(StrEnum):
    """Why a directive is declined."""

    UNSUPPORTED = "unsupported"
    MISPLACED = "misplaced"
    OTHER_DIALECT = "other_dialect"
    OVERRULED = "overruled"
    NO_LOOP = "no_loop"
    OUTER_LOOP = "outer_loop"
    SEQUENTIAL = "sequential"
    OTHER_II = "other_ii"
    LONG_CALL = "long_call"
    UNBOUNDED_CALL = "unbounded_call"
    UNKNOWN_TRIPS = "unknown_trips"
    SLOWER_UNROLLED = "slower_unrolled"
    NOT_MERGED = "not_merged"
    NO_NEIGHBOUR = "no_neighbour"
    NOT_FUSED = "not_fused"
    KEPT_APART = "kept_apart"
    FREE_SPECULATION = "free_speculation"
    NOT_ACCESSED = "not_accessed"
    PART_OF_MEMORY = "part_of_memory"
    NAME_ONLY = "name_only"
    ONE_CLOCK = "one_clock"
    SINGLE_WORK_ITEM = "single_work_item"
    WORK_GROUPS = "work_groups"
    SERIAL_OPERATIONS = "serial_operations"
    NO_SUCH_MEMORY = "no_such_memory"
    NO_RAM = "no_ram"
    MEMBER = "member"
    AGENT_MEMORY = "agent_memory"
    OTHER_BANKS = "other_banks"
    OTHER_PORTS = "other_ports"
    NOT_STATIC = "not_static"
    RESET_REGISTERS = "reset_registers"
    NO_FLOAT_BLOCKS = "no_float_blocks"
    KEEPS_SUBNORMALS = "keeps_subnormals"
    LINE_BUFFER = "line_buffer"


@dataclass(frozen=True)
class Request:
    directive: Directive
    place: Place
    subject: str = ""
    """The name of the kernel, task, function, argument or variable."""
    process: str = ""
    """For a kernel, a task or an argument."""
    loops: tuple[Location, ...] = ()
    """The loop that it stands on, or those that it asks to fuse."""
    declined: Cause | None = None
    """Set if that is settled before planning."""
