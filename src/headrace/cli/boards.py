"""The commands of `aocl` that deal with a board: `program`, `diagnose` and `simulate`."""

import os
import shutil
import socket
import subprocess
import sys
import tty
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from headrace.boards.bundle import Bundle, read_bundle
from headrace.cli.flags import Flag, Form, parse
from headrace.diagnostics import NOWHERE, CompileError, Location
from headrace.scratch import scratch_folder
from headrace.targets.boards import find_board, find_package
from headrace.targets.open_boards import OPEN_BOARDS
from headrace.toolchain.opencl import platform_library
from headrace.toolchain.runtime import board_probe

_SIMULATED = "simulated"
_TEST_KERNEL = "__kernel void board_test(__global int *word) { ++*word; }\n"


def program(words: Sequence[str], to_flash: bool = False) -> None:
    if len(words) != 2:
        raise CompileError(NOWHERE, "aocl program takes a device and an image", "as in: aocl program acl0 kernels.aocx")
    device, path = words[0], Path(words[1])
    bundle = read_bundle(path)
    if not bundle or _link() == _SIMULATED or not (bundle.bitstream or bundle.manifest.loader):
        print("Program succeed. No board is driven: the host runs the image that it loads.")
        return
    if not bundle.bitstream:
        raise CompileError(Location(str(path), 0), "this image has no bitstream", "build it without -no-bitstream")
    if to_flash and not bundle.manifest.loader:
        raise CompileError(NOWHERE, "only the package's own tools write this board's flash", "use `aocl program`")
    with scratch_folder() as scratch:
        (scratch / "design.bit").write_bytes(bundle.bitstream)
        if bundle.manifest.loader:
            _load(bundle.manifest.loader, scratch / "design.bit", to_flash)
        else:
            _probe("program", _link() or device, scratch / "design.bit", *bundle.manifest.libraries)
    print(f"Program succeed. The board holds the design with id {bundle.manifest.id}.")


def _load(board: str, bitstream: Path, to_flash: bool) -> None:
    if not shutil.which("openFPGALoader"):
        raise CompileError(NOWHERE, "openFPGALoader is not on PATH", "install it: `sudo apt install openfpgaloader`")
    if subprocess.call(["openFPGALoader", "--board", board, *["--write-flash"] * to_flash, bitstream]):
        advice = "check its USB cable, that you may use the device, and that the image is for the part on this board"
        raise CompileError(NOWHERE, f"openFPGALoader could not load the {board} board", advice)


def diagnose(words: Sequence[str], tests: bool = True) -> None:
    """An image among the words says what kind of board to expect, and which to simulate."""
    image = next((Path(word) for word in words if Path(word).is_file()), None)
    named = (path for board in OPEN_BOARDS.values() for path in Path("/dev/serial/by-id").glob(board.usb_name or "-"))
    link, action = _link() or str(next(named, "")), "diagnose" if tests else "list"
    if link == _SIMULATED:
        with scratch_folder() as scratch, _simulation(image or _test_image(scratch)) as started:
            _probe(action, started, *_memory(_bundle_of(image) if image else None))
        return
    memory = _memory(_bundle_of(image) if image else None)
    if link or (memory[2:] and Path(memory[-1]).is_file()):
        _probe(action, _link() if memory else link, *memory)
    else:
        print(f"Device Name:\nacl0\n\nAn emulator and a simulator, in {platform_library()}")
        print("No board was found; HEADRACE_BOARD names one.\n\nDIAGNOSTIC_PASSED")


def _link() -> str:
    return os.environ.get("HEADRACE_BOARD", "")


def _memory(bundle: Bundle | None) -> list[str]:
    """For a board of Intel's kind, which does not say: where its memory is, and its libraries."""
    if bundle:
        memories, libraries = bundle.manifest.memories, bundle.manifest.libraries
    else:
        is_open = _link() == _SIMULATED or _link().startswith(("/dev/", "tcp:", "udp:"))
        board = find_board("", None if is_open else find_package("")[0])[0]
        memories, libraries = (board.memories, board.package.libraries) if board.package else ((), ())
    return [str(memories[0].address), str(memories[0].size), *libraries] if memories else []


def _probe(*words: str | Path) -> None:
    sys.stdout.flush()
    if subprocess.call([board_probe(), *words]):
        sys.exit(1)


def _test_image(scratch: Path) -> Path:
    from headrace.cli import aoc

    (scratch / "board_test.cl").write_text(_TEST_KERNEL)
    aoc.main(["-board=ulx3s", "-no-bitstream", str(scratch / "board_test.cl"), "-o", str(scratch / "board_test.aocx")])
    return scratch / "board_test.aocx"


@contextmanager
def _simulation(image: Path) -> Iterator[str]:
    command = [sys.executable, "-P", "-m", "headrace", "aocl", "simulate", "-attached", str(image)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as board:
        assert board.stdout
        if not (link := board.stdout.readline().strip()):
            sys.exit(1)
        yield link


def _bundle_of(image: Path) -> Bundle:
    if bundle := read_bundle(image):
        return bundle
    advice = "build it for hardware, with -board=ulx3s, -Xstarget=ulx3s or a board package"
    raise CompileError(Location(str(image), 0), "this image was built for no board", advice)


@dataclass
class _Simulation:
    image: Path | None = None
    udp: bool = False
    attached: bool = False
    gates: bool = False


def simulate(words: Sequence[str]) -> None:
    """Prints what to set HEADRACE_BOARD to. An open board then runs until it is stopped."""
    from headrace.boards.gates import with_netlist
    from headrace.boards.simulation import simulated_board
    from headrace.driver.log import Log

    flags: list[Flag[_Simulation]] = [
        Flag("-udp", Form.SWITCH, lambda r, *_: setattr(r, "udp", True), "use its Ethernet, on the loopback address"),
        Flag("-gates", Form.SWITCH, lambda r, *_: setattr(r, "gates", True), "run Yosys's netlist of the kernels"),
        Flag("-attached", Form.SWITCH, lambda r, *_: setattr(r, "attached", True), "end when the input does"),
    ]
    request = parse(
        "aocl simulate [flags] IMAGE", words, flags, _Simulation(), lambda r, w: setattr(r, "image", Path(w))
    )
    if not request.image:
        raise CompileError(NOWHERE, "aocl simulate takes an image", "as in: aocl simulate kernels.aocx")
    bundle = _bundle_of(request.image)
    if request.udp and not bundle.manifest.has_ethernet:
        raise CompileError(NOWHERE, f"{bundle.manifest.board} has no Ethernet", "leave out -udp")
    with Log().step("building the simulated board"):
        built = simulated_board(with_netlist(bundle) if request.gates else bundle)
    if not bundle.manifest.loader:
        print(built)
        return
    if request.udp:
        server = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        server.bind(("127.0.0.1", 0))
        link, kept = "udp:{}:{}".format(*server.getsockname()), [server.fileno()]
    else:
        kept = list(os.openpty())  # while its far end stays open, hosts may come and go
        tty.setraw(kept[1])
        link = os.ttyname(kept[1])
    for file in kept:
        os.set_inheritable(file, True)
    os.set_blocking(kept[0], False)
    print(link, flush=True)
    os.execv(built, [str(built), "udp" if request.udp else "serial", str(kept[0]), *["attached"] * request.attached])
