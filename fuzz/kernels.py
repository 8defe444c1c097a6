"""Checks C functions over arrays against `gcc`, in any dialect, on the Verilog or on the interpreter.

A generator of such functions needs only `kernel_generator(draw)`.
"""

import array
import ctypes
import json
import random
import re
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from math import prod
from typing import Any

from fuzz.statements import Statement, shrink, text_of
from fuzz.trial import Failure, Generator, Setting, Trial
from headrace.ir.design import Port
from headrace.ir.interpreter import Interpreter
from headrace.ir.ndrange import GEOMETRY
from headrace.plan.model import DesignPlan

_OPENCL_TYPES = "".join(
    f"typedef {name} int{bits}_t; typedef u{name} uint{bits}_t;\n"
    for name, bits in (("char", 8), ("short", 16), ("int", 32), ("long", 64))
)
_SYCL_DIRECTIVE = re.compile(r"#pragma (?!unroll)(\w+) ?(?:safelen\((\d+)\)|(\d+))?")


@dataclass(frozen=True)
class Pointer:
    name: str
    element: str
    """A type of <stdint.h> or `float`, perhaps after `const` or `volatile`."""
    array: int
    """Pointers with the same number get the same address."""
    restrict: bool = False


@dataclass
class Kernel:
    """Its results are what it leaves in its arrays. It says GLOBAL wherever OpenCL wants `__global`."""

    seed: int
    pointers: Sequence[Pointer]
    calls: Sequence[dict[str, int]]
    """The `int` arguments of each call. Every call starts with fresh random arrays."""
    statements: list[Statement]
    array_bytes: int = 4096
    """A multiple of 64."""
    helpers: str = ""
    """Functions that it calls. Their names must hold the seed."""
    ndranges: Sequence[tuple[tuple[int, int], tuple[int, int]]] = ()
    """If it asks for ids in OpenCL: the global and the local size of each call."""

    def sizes(self, call: int) -> tuple[tuple[int, ...], tuple[int, ...]]:
        return self.ndranges[call] if self.ndranges else ((1,), (1,))

    @property
    def name(self) -> str:
        return f"kernel{self.seed}"

    @property
    def arrays(self) -> int:
        return 1 + max(pointer.array for pointer in self.pointers)

    def parameters(self) -> str:
        pointers = (f"GLOBAL {each.element} *{'__restrict ' * each.restrict}{each.name}" for each in self.pointers)
        return ", ".join([*pointers, *(f"int {name}" for name in self.calls[0])])

    def function(self, prefix: str) -> str:
        return f"{self.helpers}{prefix} void {self.name}({self.parameters()}) {{\n{text_of(self.statements)}}}\n"

    def memory(self, call: int) -> bytes:
        """All its arrays, one after another. Floats are finite, since a NaN's bits are not defined."""
        rng, floats = random.Random(f"{self.seed} {call}"), {p.array for p in self.pointers if "float" in p.element}
        return b"".join(
            array.array("f", (rng.uniform(-2, 2) for _ in range(self.array_bytes // 4))).tobytes()
            if number in floats
            else rng.randbytes(self.array_bytes)
            for number in range(self.arrays)
        )


def kernel_generator(draw: Callable[[int], Kernel], **fields: Any) -> Generator[Kernel]:
    """`fields` are those of Generator."""
    usual = {"check": check, "dialects": ("hls", "hls", "opencl", "opencl", "sycl"), "simulated_batch": 2}
    return Generator(lambda seed, _: draw(seed), shrink=shrink, **(usual | fields))


def check(kernels: Sequence[Kernel], trial: Trial, flags: Sequence[str] = ()) -> None:
    calls = [(kernel, at) for kernel in kernels for at in range(len(kernel.calls))]
    expected = list(_native(kernels, trial))
    source, output, command = _WRITERS[trial.setting.dialect](kernels, trial)
    plans = trial.build("-w", *flags, *["-fno-strict-aliasing"] * (source != "kernels.cl"), source, "-o", output)
    if trial.setting.verilog:
        given = b"".join(kernel.memory(at) for kernel, at in calls)
        runs = (
            ("the Verilog", stalls, trial.run(*command, stalls=stalls, given=given)) for stalls in trial.stall_runs()
        )
    else:
        runs = iter([("the plan", False, b"".join(_interpreted(kernels, plans, trial.setting)))])
    for who, stalls, left in runs:
        start = 0
        for (kernel, at), memory in zip(calls, expected, strict=True):
            found, start = left[start : start + len(memory)], start + len(memory)
            if found != memory:
                first = next((i for i, (a, b) in enumerate(zip(found, memory, strict=False)) if a != b), len(found))
                place = "array {}, byte {}".format(*divmod(first, kernel.array_bytes))
                raise Failure(f"{who} is wrong", f"{kernel.name}({kernel.calls[at]}): {place}; stalls: {stalls}")


def _native(kernels: Sequence[Kernel], trial: Trial) -> Iterator[bytes]:
    text = "#include <stdint.h>\n#define GLOBAL\n" + "".join(kernel.function("") for kernel in kernels)
    library = trial.folder / "native.so"
    flags = ["-w", "-shared", "-fPIC", "-ffp-contract=off", "-xc", "-", "-o", library]
    if (done := subprocess.run(["gcc", *flags], input=text, text=True, capture_output=True)).returncode:
        raise Failure("gcc refuses the program", done.stderr[:2000])
    functions = ctypes.CDLL(str(library))
    for kernel in kernels:
        for at, numbers in enumerate(kernel.calls):
            memory = ctypes.create_string_buffer(kernel.memory(at), kernel.arrays * kernel.array_bytes)
            pointers = (ctypes.byref(memory, each.array * kernel.array_bytes) for each in kernel.pointers)
            functions[kernel.name](*pointers, *numbers.values())
            yield memory.raw


def _interpreted(kernels: Sequence[Kernel], plans: Sequence[DesignPlan], setting: Setting) -> Iterator[bytes]:
    base, machines = 0x10000, {}
    for plan in plans:
        machine = Interpreter(plan.design, setting.seed, step_limit=5_000_000)
        machines |= {re.findall(r"kernel\d+", each.name)[-1]: (machine, each) for each in plan.design.kernels}
    for kernel in kernels:
        machine, built = machines[kernel.name]
        for at, numbers in enumerate(kernel.calls):
            memory, ports = kernel.memory(at), {each.binds for each in built.arguments if isinstance(each.binds, Port)}
            for port in ports:
                machine.port(port).write(base, memory)
            values = numbers | {each.name: base + each.array * kernel.array_bytes for each in kernel.pointers}
            values |= _geometry(*kernel.sizes(at))
            machine.call(built, **{each.name: values[each.name.removeprefix("arg_")] for each in built.arguments})
            yield machine.port(ports.pop()).read(base, len(memory)) if ports else memory


def _geometry(whole: tuple[int, ...], group: tuple[int, ...]) -> dict[str, int]:
    counts = [a // b for a, b in zip(whole, group, strict=True)]
    values = dict.fromkeys(GEOMETRY, 0) | {"work_items": prod(whole), "work_groups": prod(counts)}
    for name, sizes in (("global_size", whole), ("local_size", group), ("num_groups", counts)):
        values |= {f"{name}_{at}": size for at, size in enumerate([*sizes, 1, 1][:3])}
    return values | {"group_items": prod(group), "work_dim": len(whole)}


def _main(kernels: Sequence[Kernel], start: str, call: Callable[[Kernel, str], str]) -> str:
    """It reads the arrays of each call from its input, and writes them to its output afterwards."""
    text = f"int main() {{\n  const int most = {max(each.arrays * each.array_bytes for each in kernels)};\n{start}"
    for kernel in kernels:
        size, rows = kernel.arrays * kernel.array_bytes, (", ".join(map(str, each.values())) for each in kernel.calls)
        text += f"  for (const std::array<int, {len(kernel.calls[0])}> &numbers : "
        text += f"std::initializer_list<std::array<int, {len(kernel.calls[0])}>>{{{{{'}, {'.join(rows)}}}}}) {{\n"
        for each in kernel.pointers:
            text += f"    auto *{each.name} = ({each.element} *)(memory + {each.array * kernel.array_bytes});\n"
        text += "".join(f"    int {name} = numbers[{at}];\n" for at, name in enumerate(kernel.calls[0]))
        names = ", ".join([*(each.name for each in kernel.pointers), *kernel.calls[0]])
        text += f"    fread(memory, 1, {size}, stdin);\n    {call(kernel, names)}\n"
        text += f"    fwrite(memory, 1, {size}, stdout);\n  }}\n"
    return text + "}\n"


_HOST_HEADERS = "#include <array>\n#include <stdint.h>\n#include <stdio.h>\n#define GLOBAL\n"


def _hls(kernels: Sequence[Kernel], trial: Trial) -> tuple[str, str, list[str]]:
    text = f'#include "HLS/hls.h"\n{_HOST_HEADERS}' + "".join(kernel.function("component") for kernel in kernels)
    text += _main(kernels, "  alignas(64) static char memory[most];\n", lambda each, names: f"{each.name}({names});")
    trial.write({"kernels.cpp": text})
    return "kernels.cpp", "kernels", ["./kernels"]


def _sycl(kernels: Sequence[Kernel], trial: Trial) -> tuple[str, str, list[str]]:
    def attribute(found: re.Match[str]) -> str:
        return f"[[intel::{found[1]}({number})]]" if (number := found[2] or found[3]) else f"[[intel::{found[1]}]]"

    def launch(kernel: Kernel, names: str) -> str:
        return f"queue.single_task<class of_{kernel.name}>([=] {{ {kernel.name}({names}); }}).wait();"

    functions = _SYCL_DIRECTIVE.sub(attribute, "".join(kernel.function("static") for kernel in kernels))
    start = "  sycl::queue queue;\n  char *memory = sycl::aligned_alloc_shared<char>(64, most, queue);\n"
    trial.write({"kernels.cpp": f"#include <sycl/sycl.hpp>\n{_HOST_HEADERS}{functions}{_main(kernels, start, launch)}"})
    return "kernels.cpp", "kernels", ["./kernels"]


def _opencl(kernels: Sequence[Kernel], trial: Trial) -> tuple[str, str, list[str]]:
    text = f"#define GLOBAL __global\n{_OPENCL_TYPES}" + "".join(kernel.function("__kernel") for kernel in kernels)
    launches = [
        [
            kernel.name,
            kernel.array_bytes,
            [each.array for each in kernel.pointers],
            list(numbers.values()),
            kernel.sizes(at),
        ]
        for kernel in kernels
        for at, numbers in enumerate(kernel.calls)
    ]
    trial.write({"kernels.cl": text, "launches.json": json.dumps(launches)})
    return "kernels.cl", "kernels.aocx", [sys.executable, "-m", "fuzz.kernel_host", "kernels.aocx", "launches.json"]


_WRITERS = {"hls": _hls, "opencl": _opencl, "sycl": _sycl}
