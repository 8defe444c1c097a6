"""All that it takes to build and run a project on another machine.

Sources are compiled once, here, so a worker needs no headers. It links the objects, and runs the test bench among
copies of the files near the project, which keep their places relative to each other.
"""

import hashlib
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from headrace.bounded import read_bounded
from headrace.diagnostics import NOWHERE, CompileError
from headrace.driver.options import Mode, Options, Product
from headrace.driver.rebuild import Rebuild, build_in, nearby_files
from headrace.driver.workers import release_digest

_MOST_FILE_BYTES = 1 << 30
_VARIABLES = ("HEADRACE_STALL_SEED", "HEADRACE_MAX_CYCLES", "HEADRACE_SHORT_RUN")
_LINKED, _MIRROR = "linked", "files"


@dataclass(frozen=True)
class Parcel:
    options: Options
    """Of the link. Its files are named as in `linked`, and its output is relative to `folder`."""
    linked: dict[str, bytes]
    folder: Path
    files: dict[str, tuple[bytes | None, int]]
    """By their paths from `folder`, with their modes. A folder has no bytes."""
    command: tuple[str, ...]
    """Runs the test bench in `folder`. Empty if nothing is to be simulated."""
    environment: dict[str, str]

    @cached_property
    def digest(self) -> str:
        """Of everything but `files`, most of which no test bench reads."""
        linked = [(name, hashlib.sha256(data).hexdigest()) for name, data in self.linked.items()]
        facts = release_digest(), self.options, linked, self.command, self.environment
        return hashlib.sha256(ascii(facts).encode()).hexdigest()

    def digest_of(self, name: str) -> str:
        return hashlib.sha256(self.files[name][0] or b"").hexdigest() if name in self.files else ""

    def unpack(self, root: Path) -> tuple[Path, Options]:
        """The folder to build in, and the options for that."""
        folder, linked = root / _MIRROR / self.folder.relative_to("/"), root / _LINKED
        for each in (linked, folder, (folder / self.options.program).parent):
            each.mkdir(parents=True, exist_ok=True)
        for name, data in self.linked.items():
            (linked / name).write_bytes(data)
        for name, (contents, mode) in self.files.items():
            (folder / name if contents is None else (folder / name).parent).mkdir(parents=True, exist_ok=True)
            if contents is not None:
                (folder / name).write_bytes(contents)
                (folder / name).chmod(mode | 0o600)
        flags = [str(linked / flag) if flag in self.linked else flag for flag in self.options.link_flags]
        if self.options.dialect.interface != "opencl":
            flags += [f"-L{linked}", f"-Wl,-rpath,{linked}"]
        return folder, replace(self.options, objects=[linked / each for each in self.options.objects], link_flags=flags)


def pack(rebuild: Rebuild, scratch: Path, simulate: bool, run: Sequence[str], send: Sequence[Path]) -> Parcel:
    """`run` is the test bench's command if that is more than the program's name, and `send` has more files for it."""
    options, folder = rebuild.link_options(True), rebuild.folder
    objects, link_flags = _objects(options, folder, scratch), list(options.link_flags)
    linked = {f"{at}{path.suffix}": _read(path) for at, path in enumerate(objects)}
    names = list(map(Path, linked))
    if rebuild.interface == "opencl":
        link_flags, simulate = [], simulate and bool(run)
    else:
        linked |= {path.name: _read(path) for path in _libraries(link_flags, folder)}
        link_flags = [flag if flag[0] == "-" else Path(flag).name for flag in link_flags if not flag.startswith("-L")]
        simulate = simulate and any(b"main\0" in data for data in linked.values())
    program = os.path.relpath(rebuild.program, folder)
    options = rebuild.link_options(simulate)
    if options.sources:  # Their code has these on each operation, where a pragma may have overruled them.
        options.reassociate, options.fast_floats = False, None if options.fast_floats else options.fast_floats
    options = replace(options, sources=[], objects=names, link_flags=link_flags, output=Path(program), remarks=[])
    options.mode = Mode.SIMULATION  # A board would be one more thing to share.
    command = [_portable(word, folder) for word in run] or [f"./{program}"]
    named = filter(os.path.isfile, (folder / word for word in command if not word.startswith("/")))
    paths = [*rebuild.nearby_files(), *named, *_within(send)] if simulate else []
    files = {
        os.path.relpath(path, folder): (None if path.is_dir() else _read(path), path.stat().st_mode)
        for path in paths
        if path.resolve() != rebuild.program
    }
    environment = {name: os.environ.get(name, "") for name in _VARIABLES} | {"HEADRACE_BUDGET": ""}
    return Parcel(options, linked, folder, files, tuple(command) if simulate else (), environment)


def _read(path: Path) -> bytes:
    return read_bounded(path, _MOST_FILE_BYTES)


def _objects(options: Options, folder: Path, scratch: Path) -> list[Path]:
    if options.dialect.interface == "opencl":  # One object takes in the others, and the libraries.
        build_in(folder, replace(options, product=Product.OBJECT, output=scratch / "kernels.aoco"))
        return [scratch / "kernels.aoco"]
    objects = [scratch / f"source{at}.o" for at in range(len(options.sources))]
    for source, output in zip(options.sources, objects, strict=True):
        build_in(folder, replace(options, sources=[source], objects=[], product=Product.OBJECT, output=output))
    return [*objects, *(folder / path for path in options.objects)]


def _libraries(link_flags: Sequence[str], folder: Path) -> Iterator[Path]:
    """The user's own. Where two have one name, the one that the linker takes comes last."""
    folders = [folder / flag[2:] for flag in reversed(link_flags) if flag.startswith("-L")]
    for flag in link_flags:
        if not flag.startswith("-"):
            yield folder / flag
        elif flag.startswith("-l"):
            pattern = flag[3:] if flag.startswith("-l:") else f"lib{flag[2:]}.*"
            found = (path for each in folders for path in sorted(each.glob(pattern)))
            yield from (path for path in found if {".a", ".so"} & set(path.suffixes) and path.is_file())


def _portable(word: str, folder: Path) -> str:
    """A path within the folder has to lead to the copy."""
    return f"./{Path(word).relative_to(folder)}" if Path(word).is_relative_to(folder) else word


def _within(paths: Sequence[Path]) -> Iterator[Path]:
    for path in paths:
        if not path.exists():
            raise CompileError(NOWHERE, f"there is no file or folder '{path}' to send")
        yield path.absolute()
        yield from nearby_files(path.absolute(), ()) if path.is_dir() else ()
