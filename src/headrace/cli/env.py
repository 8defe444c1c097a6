"""`headrace env`: the install tree that users' Makefiles expect, and the shell code that puts it in reach."""

import hashlib
import os
import shlex
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from headrace.cli.flags import parse, refuse_file
from headrace.cli.main import TOOLS
from headrace.diagnostics import CompileError
from headrace.scratch import scratch_folder
from headrace.toolchain.cache import cache_root
from headrace.toolchain.opencl import HOST_INCLUDE_DIR, SONAME, platform_library
from headrace.toolchain.runtime import INCLUDE_DIR, runtime_library


def main(words: Sequence[str]) -> None:
    parse('env, as in: eval "$(headrace env)"', words, [], None, refuse_file)
    print(_shell_code(install_tree()), end="")


def install_tree() -> Path:
    """Brings the tree up to date. It stays at one path for each installation, since CMake remembers compilers."""
    installation = hashlib.sha256(os.fsencode(f"{sys.executable}\0{INCLUDE_DIR}")).hexdigest()[:12]
    root = cache_root() / "install" / installation
    files = {"host/linux64/lib/libhls_emul.a": runtime_library().read_bytes()}
    files["init_hls.sh"] = files["init_opencl.sh"] = os.fsencode(_shell_code(root))
    links = {"include": INCLUDE_DIR, "host/include": HOST_INCLUDE_DIR}
    with suppress(CompileError):  # without Khronos's headers there is no platform, and aocl says why
        library = root / "host/linux64/lib" / SONAME
        files |= {str(library): platform_library().read_bytes(), "icd/headrace.icd": os.fsencode(f"{library}\n")}
        links |= {f"host/linux64/lib/lib{name}.so": library for name in ("OpenCL", "alteracl")}
    links |= {f"icd/other-{path.name}": path for path in Path("/etc/OpenCL/vendors").glob("*.icd")}
    for tool in TOOLS:
        command = shlex.join([sys.executable, "-P", "-m", "headrace", tool])
        files[f"bin/{tool}"] = os.fsencode(f'#!/bin/sh\nexec {command} "$@"\n')

    root.mkdir(parents=True, exist_ok=True)
    with scratch_folder(root) as scratch:
        fresh = scratch / "fresh"
        for name, contents in files.items():
            if not (root / name).is_file() or (root / name).read_bytes() != contents:
                fresh.write_bytes(contents)
                fresh.chmod(0o755)
                (root / name).parent.mkdir(parents=True, exist_ok=True)
                fresh.replace(root / name)
        (root / "icd").mkdir(exist_ok=True)
        for name, target in links.items():
            fresh.symlink_to(target)
            fresh.replace(root / name)
    return root


def _shell_code(root: Path) -> str:
    tools = shlex.quote(str(root / "bin"))
    variables = {"FPGA_VARS_DIR": root, "INTELFPGAOCLSDKROOT": root, "ALTERAOCLSDKROOT": root}
    variables["OCL_ICD_VENDORS"] = root / "icd"
    lines = [f'case "$PATH" in {tools}:*) ;; *) export PATH={tools}:"$PATH" ;; esac']
    libraries = shlex.quote(str(root / "host/linux64/lib"))
    more = f'export LD_LIBRARY_PATH={libraries}"${{LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}}"'
    lines.append(f'case "${{LD_LIBRARY_PATH-}}" in {libraries}*) ;; *) {more} ;; esac')
    lines += [f"export {name}={shlex.quote(str(value))}" for name, value in variables.items()]
    return "\n".join(lines) + "\n"
