"""What the printer and the parser of the IR's text form agree on.

Records are written field by field from their dataclasses, so a new field needs no new syntax.
"""

import re

from headrace.diagnostics import Diagnostic, Location
from headrace.ir.design import (
    Argument,
    Bank,
    Cache,
    Column,
    Demand,
    Kernel,
    LibraryCall,
    Memory,
    Pipe,
    Pointer,
    Port,
    Process,
    Row,
    StreamOptions,
)
from headrace.ir.ndrange import NDRange
from headrace.ir.nodes import Ivdep, SharedCallee
from headrace.ir.outline import Outline, SourceArray, SourceLoop

HEADER = "headrace-ir 1"
WORD = r"[A-Za-z_][A-Za-z0-9_]*"
NAMED_VALUES = {"true": True, "false": False, "none": None}

DECLARATIONS: dict[str, type] = {
    "location": Location,
    "port": Port,
    "pipe": Pipe,
    "memory": Memory,
    "kernel": Kernel,
    "library": LibraryCall,
    "remark": Diagnostic,
    "process": Process,
}
RECORDS: dict[str, type] = {
    record.__name__: record
    for records in (
        (Argument, Bank, Cache, Column, Demand, Diagnostic, Ivdep, NDRange, Pointer, Row, SharedCallee, StreamOptions),
        (Outline, SourceArray, SourceLoop),
    )
    for record in records
}


def name_of(label: str) -> str:
    """The name that a label stands for: `%sum` and `%sum.2` are both named sum, and `%7` has no name."""
    stem = re.match(WORD, label[1:])
    return stem[0] if stem else ""
