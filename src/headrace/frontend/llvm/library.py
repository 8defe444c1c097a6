"""The functions of the C and C++ libraries that library.cpp defines for hardware."""

import re
from functools import cache
from pathlib import Path

from headrace.frontend.clang import HOST_TRIPLE, IMPORT_FLAGS, run_clang
from headrace.frontend.llvm.module import Module

_SOURCE = Path(__file__).with_name("library.cpp")


@cache
def library_names() -> frozenset[str]:
    return frozenset(re.findall(r"^PROVIDE .*?(\w+)(?:\(| =)", _SOURCE.read_text(), re.MULTILINE))


@cache
def library_module() -> Module:
    flags = [f"--target={HOST_TRIPLE}", "-std=c++17", "-ffreestanding", "-fno-exceptions", "-fno-strict-aliasing", "-w"]
    done = run_clang([*flags, *IMPORT_FLAGS, _SOURCE, "-o", "-"])
    if done.returncode:
        raise RuntimeError(f"the library does not compile:\n{done.stderr}")
    return Module(done.stdout)
