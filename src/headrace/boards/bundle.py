"""What an image carries for its board, in two sections: the bitstream, and a zip archive of the rest."""

import io
import zipfile
from dataclasses import dataclass
from pathlib import Path

import msgspec

from headrace.bounded import read_bounded
from headrace.diagnostics import CompileError, Location
from headrace.scratch import scratch_folder
from headrace.targets.board_model import Channel, GlobalMemory
from headrace.toolchain import linker
from headrace.toolchain.opencl import IMAGE_LIMIT_BYTES, check_image

BUNDLE_SECTION, BITSTREAM_SECTION = ".headrace.board", ".acl.fpga.bin"
_MANIFEST = "manifest.json"
_VERSION = 1


@dataclass(frozen=True)
class Manifest:
    board: str
    id: str
    loader: str
    """openFPGALoader's name for the board. Empty for a board of Intel's kind, which has the next three."""
    libraries: tuple[str, ...] = ()
    memories: tuple[GlobalMemory, ...] = ()
    channels: tuple[Channel, ...] = ()
    has_ethernet: bool = False
    version: int = _VERSION


@dataclass(frozen=True)
class Bundle:
    manifest: Manifest
    verilog: dict[str, str]
    """All that a simulation of the board needs."""
    bitstream: bytes = b""

    def archive(self) -> bytes:
        data = io.BytesIO()
        files = {name: text.encode(errors="surrogateescape") for name, text in self.verilog.items()}
        with zipfile.ZipFile(data, "w") as archive:
            for name, contents in {_MANIFEST: msgspec.json.encode(self.manifest), **files}.items():
                archive.writestr(zipfile.ZipInfo(name), contents, zipfile.ZIP_DEFLATED)
        return data.getvalue()


def read_bundle(path: Path) -> Bundle | None:
    """From an .aocx, a SYCL program or the archive itself. None if the image was built for no board."""
    data, bitstream = read_bounded(path, IMAGE_LIMIT_BYTES), b""
    if not data.startswith(b"PK"):
        with scratch_folder() as scratch:
            (scratch / "image").write_bytes(data if data.startswith(b"\x7fELF") else check_image(path))
            data, bitstream = (
                linker.take_section(scratch / "image", each) for each in (BUNDLE_SECTION, BITSTREAM_SECTION)
            )
    if not data:
        return None
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            names = archive.namelist()
            if sum(each.file_size for each in archive.infolist()) > IMAGE_LIMIT_BYTES or any("/" in n for n in names):
                raise ValueError
            manifest = msgspec.json.decode(archive.read(_MANIFEST), type=Manifest)
            verilog = {name: archive.read(name).decode(errors="surrogateescape") for name in names if name != _MANIFEST}
    except (zipfile.BadZipFile, KeyError, ValueError, msgspec.DecodeError):
        manifest = None
    if not manifest or manifest.version != _VERSION:
        message = "this image's board is damaged, or was not made by this version of Headrace"
        raise CompileError(Location(str(path), 0), message, "build it again from its sources")
    return Bundle(manifest, verilog, bitstream)
