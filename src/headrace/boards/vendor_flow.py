"""What a board support package of Intel's kind needs of a design, and the package's own Quartus flow."""

import shlex
import shutil
import subprocess
from pathlib import Path

from headrace.boards.system import System
from headrace.diagnostics import NOWHERE, CompileError, Location
from headrace.rtl.interfaces.handoff import package_files
from headrace.rtl.interfaces.kernel_system import NAME
from headrace.scratch import scratch_folder
from headrace.targets.board_model import Package
from headrace.toolchain import linker

_MARK = ".headrace-quartus"
_OWN_ROM_BYTES = 4096
_NO_BITSTREAM = b"none"
"""Intel's runtime wants a section, though it loads none into a board that already holds the design."""


def has_quartus() -> bool:
    return shutil.which("quartus_sh") is not None


def handoff_files(system: System) -> dict[str, str]:
    """Those that go beside `rtl/`, by name."""
    package = system.board.package
    assert package
    files = package_files((f"rtl/{name}" for name in system.files), system.interfaces, package)
    files["autodiscovery.txt"] = system.autodiscovery + "\n"
    if package.qsys_file:
        files["sys_description.hex"] = _intel_hex(system.autodiscovery.encode().ljust(_OWN_ROM_BYTES, b"\0"))
    return files


def _intel_hex(data: bytes) -> str:
    """For the ROM that older packages keep outside `kernel_system`. Addresses count words of eight bytes."""
    records = [bytes([8, *(at // 8).to_bytes(2), 0]) + data[at : at + 8][::-1] for at in range(0, len(data) - 7, 8)]
    return "".join(f":{each.hex().upper()}{-sum(each) & 0xFF:02X}\n" for each in [*records, bytes([0, 0, 0, 1])])


def compile_package(system: System, folder: Path, work: Path) -> bytes:
    """Runs the flow in `work`, a copy of the package's hardware that stays for its reports. Returns fpga.bin."""
    package = system.board.package
    assert package
    if not package.commands:
        raise CompileError(Location(str(package.spec), 0), "the board has no <compile> with a <synthesize> command")
    if work.exists() and not (work / _MARK).exists():
        raise CompileError(NOWHERE, f"Quartus needs the folder '{work}', which Headrace did not make", "move it away")
    shutil.rmtree(work, ignore_errors=True)
    work.mkdir()
    (work / _MARK).touch()
    shutil.copytree(package.spec.parent, work, dirs_exist_ok=True, copy_function=_copy_writable)
    shutil.copytree(folder, work, dirs_exist_ok=True)
    if not package.qsys_file:
        for settings in work.glob("*.qsf"):
            with settings.open("a") as file:
                file.write(f"\nset_global_assignment -name QIP_FILE {NAME}.qip\n")
    for command in _commands(package):
        # The package gives lines for a shell, as its vendor's compiler runs them.
        with (work / "quartus_sh_compile.log").open("a") as log:
            status = subprocess.call(command, shell=True, cwd=work, stdout=log, stderr=subprocess.STDOUT)
        if status:
            raise CompileError(NOWHERE, f"the board package's command `{command}` failed", f"see {log.name}")
    if not (work / "fpga.bin").is_file():
        raise CompileError(NOWHERE, "the board package's flow made no fpga.bin", f"see {log.name}")
    return (work / "fpga.bin").read_bytes()


def _copy_writable(source: str, destination: str) -> None:
    shutil.copyfile(source, destination)
    Path(destination).chmod(Path(source).stat().st_mode | 0o200)


def _commands(package: Package) -> list[str]:
    insertion = f"qsys-script --script=system.tcl --system-file={shlex.quote(package.qsys_file)}"
    return [*[insertion] * bool(package.qsys_file), *package.commands]


def write_package(system: System, bitstream: bytes, path: Path) -> None:
    """An .aocx of Intel's kind, for Intel's own runtime."""
    sections = {
        **{".acl.board": system.board.name.encode(), ".acl.autodiscovery": system.autodiscovery.encode()},
        **{".acl.rand_hash": system.id.encode(), ".acl.fpga.bin": bitstream or _NO_BITSTREAM},
        ".acl.compileoptions": b"",
    }
    with scratch_folder() as scratch:
        linker.package(sections, scratch / "package")
        shutil.copyfile(scratch / "package", path)
