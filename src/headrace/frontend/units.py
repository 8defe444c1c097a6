"""What a source file gives to the hardware, and the form in which object files carry it.

A record is a header and then compressed JSON. The linker joins the sections of several objects end to end.
"""

import json
import struct
import zlib
from dataclasses import asdict, dataclass

import msgspec

from headrace.diagnostics import NOWHERE, CompileError
from headrace.frontend.kernels import KernelSource
from headrace.frontend.operators import Flush
from headrace.frontend.unit_migration import from_version_1
from headrace.ir.library import LibraryFunction

SECTION = ".headrace"
_MAGIC = b"HEADRACE"
_VERSION = 2
_MOST_BYTES = 1 << 30
"""Of one record, unpacked."""
_WRONG_SHAPE = ValueError, LookupError, TypeError, AttributeError, RecursionError, msgspec.ValidationError
_HEADER = struct.Struct("<8sIQ")


@dataclass(frozen=True)
class DeviceModule:
    module: str = ""
    """LLVM IR that holds the kernels' entries and all that they call in this file."""
    kernels: tuple[KernelSource, ...] = ()
    library: tuple[LibraryFunction, ...] = ()
    native_maths: tuple[str, ...] = ()
    """The functions that the native code needs in order to give the same bits as the hardware."""
    command: tuple[str, ...] = ()
    """In an object file, the folder in which it was compiled, and then the command."""
    target: tuple[str, ...] = ()
    """If it was compiled for an FPGA: the mode's name, the device and the clock, which may be empty, and any budget."""
    host: str = ""
    """The file as the host sees it, if that is not `module`. It shows what the test bench does with variables."""
    flush: Flush = Flush.NONE
    """What its emulation flushes, and so the hardware too."""


def encode_unit(unit: DeviceModule) -> bytes:
    payload = zlib.compress(json.dumps(asdict(unit)).encode(), level=1)
    return _HEADER.pack(_MAGIC, _VERSION, len(payload)) + payload


def _unpacked(payload: bytes) -> bytes:
    unpacker = zlib.decompressobj()
    data = unpacker.decompress(payload, _MOST_BYTES)
    if not unpacker.eof:
        raise zlib.error("the record is cut short, or too large")
    return data


def decode_units(section: bytes) -> list[DeviceModule]:
    units, position = [], 0
    advice = "compile the objects and libraries again"
    try:
        while position < len(section):
            magic, version, size = _HEADER.unpack_from(section, position)
            if magic != _MAGIC or version not in (1, _VERSION):
                raise CompileError(NOWHERE, "an object file was made by another version of Headrace", advice)
            position += _HEADER.size + size
            # msgspec's own decoder would refuse the surrogates that stand for a path's stray bytes.
            data = json.loads(_unpacked(section[position - size : position]))
            units.append(msgspec.convert(from_version_1(data) if version == 1 else data, DeviceModule))
    except (struct.error, zlib.error, *_WRONG_SHAPE) as error:
        raise CompileError(NOWHERE, "the device code in an object file is damaged", advice) from error
    return units
