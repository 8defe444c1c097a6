"""Random kernels with barriers give on the interpreter, as loops, what they give in emulation."""

import json
from math import prod

from support.opencl import aoc, run_host

from fuzz import work_groups
from fuzz.work_groups import DATA, WORDS, random_kernel
from headrace.driver.designs import import_designs
from headrace.driver.log import Log
from headrace.driver.opencl import KernelOptions, compile_source
from headrace.frontend.opencl.program import link_program
from headrace.frontend.units import DeviceModule
from headrace.ir.interpreter import Interpreter
from headrace.ir.verifier import verify

SEEDS = range(24)


def import_kernels(path):
    options, log = KernelOptions(), Log(echo=False)
    program = link_program([compile_source(path, options, log).module], (), {}, False, "")
    units = [DeviceModule(kernels=tuple(program.sources)), *map(DeviceModule, program.modules)]
    return import_designs(units, options, log)[0]


def interpret(design, kernel):
    machine = Interpreter(design, seed=1)
    memory = machine.port(design.ports[0])
    memory.write(0x1000, DATA.tobytes())
    memory.write(0x2000, bytes(4 * WORDS))
    (built,) = (each for each in design.kernels if each.name == kernel.name)
    share, items = -(-kernel.groups[0] // built.ndrange.compute_units), prod(kernel.local_size)
    groups = share * kernel.groups[1]
    arguments = {"work_items": groups * items, "work_groups": groups, "group_items": items, "work_dim": 2}
    arguments |= {"unit_groups": share, "unit_items": share * kernel.local_size[0]}
    sizes = {"global_size": kernel.global_size, "local_size": kernel.local_size, "num_groups": kernel.groups}
    arguments |= {f"{name}_{d}": size for name, each in sizes.items() for d, size in enumerate((*each, 1))}
    arguments |= {f"global_offset_{d}": 0 for d in range(3)}
    for _ in range(2):  # A launch leaves nothing behind for the next.
        machine.call(built, **arguments, **{"in": 0x1000, "out": 0x2000, "n": kernel.n})
    return memory.read_array(0x2000, 4, WORDS)


def test_random_kernels(tmp_path):
    kernels = list(map(random_kernel, SEEDS))
    (tmp_path / "random.cl").write_text("".join(kernel.source for kernel in kernels))
    aoc(tmp_path, "-march=emulator", "random.cl")
    printed = run_host(tmp_path, "-m", work_groups.__name__, "random.aocx", *map(str, SEEDS)).stdout
    expected = dict(map(json.loads, printed.splitlines()))
    design = import_kernels(tmp_path / "random.cl")
    verify(design)
    for kernel in kernels:
        assert interpret(design, kernel) == expected[kernel.name], kernel.source
