"""Prints what share of an open board's DRAM streaming kernels reach in its simulation, beside LiteDRAM's own DMA
reader in the same system. It needs the `board` and `test` extras."""

import argparse
import json
import logging
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from suite import headrace, print_row

from headrace.cli.env import install_tree
from headrace.targets.open_boards import OPEN_BOARDS, OpenBoard

KERNELS = Path(__file__).resolve().with_suffix(".cl")
WORDS = 16384
STREAMS = {"sum": 1, "copy": 2, "add": 3}
CLOCK = """#include "Vsystem.h"
int main() {
  Vsystem top;
  while (!Verilated::gotFinish()) top.sys_clk ^= 1, top.eval();
}
"""


def dma_cycles(board: OpenBoard, folder: Path) -> int:
    from litedram.frontend.dma import LiteDRAMDMAReader
    from migen import Display, Finish, If, Signal

    from headrace.boards import soc as systems
    from headrace.boards.bitstream import BLOCKS
    from headrace.toolchain import linker
    from headrace.toolchain.verilator import verilated_objects

    logging.disable(logging.WARNING)
    soc = systems.simulated_system(board, systems.real_system(board, board.clock_mhz * 1e6))
    soc.reader = reader = LiteDRAMDMAReader(soc.sdram.crossbar.get_port(), fifo_depth=64)
    cycles, words = Signal(32, name="cycles"), Signal(32, name="words")
    soc.comb += [reader.sink.valid.eq(1), reader.source.ready.eq(1)]
    soc.sync += [
        cycles.eq(cycles + 1),
        If(reader.sink.ready, reader.sink.address.eq(reader.sink.address + 1)),
        If(reader.source.valid, words.eq(words + 1), If(words == WORDS - 1, Display("%0d", cycles), Finish())),
    ]
    soc.finalize()
    (folder / "system.v").write_text(systems.simulated_verilog(soc).main_source)
    linker.link(
        [*verilated_objects("system", {"clock.cpp": CLOCK}, [folder / "system.v", *BLOCKS]), "-pthread"], folder / "dma"
    )
    return int(subprocess.check_output([folder / "dma"]).split()[0])


def host(image: str, name: str, lanes: int) -> None:
    import pyopencl as cl

    context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
    program = cl.Program(context, context.devices, [Path(image).read_bytes()]).build()
    a = np.repeat(np.arange(WORDS * lanes // 256, dtype=np.uint32), 256)  # runs, which cross the link quickly
    buffers = [cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=a) for _ in range(3)]
    queue, start = cl.CommandQueue(context), np.empty(512, np.uint32)
    getattr(program, name)(queue, (1,), None, *buffers, np.int32(WORDS))
    cl.enqueue_copy(queue, start, buffers[2])
    expected = a.reshape(-1, lanes).sum(0) if name == "sum" else a[:512] * (STREAMS[name] - 1)
    assert (start[: len(expected)] == expected).all()


def kernel_cycles(board: OpenBoard, name: str, folder: Path) -> int:
    lanes = board.memory.data_bits // 32
    flags = f"-board={board.name}", "-no-bitstream", f"-DWORD=uint{lanes if lanes > 1 else ''}", f"-D{name.upper()}"
    headrace(folder, "aoc", *flags, KERNELS, "-o", "k.aocx")
    settings = {
        "OCL_ICD_VENDORS": str(install_tree() / "icd"),
        "HEADRACE_BOARD": "simulated",
        "HEADRACE_PROFILE": str(folder / "k.json"),
    }
    script = f"import boards; boards.host({str(folder / 'k.aocx')!r}, {name!r}, {lanes})"
    subprocess.run([sys.executable, "-c", script], cwd=KERNELS.parent, env=os.environ | settings, check=True)
    return json.loads((folder / "k.json").read_text())["cycles"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("board", nargs="?", default="ulx3s", choices=OPEN_BOARDS)
    parser.add_argument("kernels", nargs="*", default=list(STREAMS))
    arguments = parser.parse_args()
    board = OPEN_BOARDS[arguments.board]
    with tempfile.TemporaryDirectory() as folder:
        reference = dma_cycles(board, Path(folder))
        print_row("Stream", "Cycles", "Words a cycle", "Of the DMA reader's")
        print_row("LiteDRAM's DMA reader", f"{reference:,}", f"{WORDS / reference:.2f}", "")
        for name in arguments.kernels:
            cycles = kernel_cycles(board, name, Path(folder))
            rate = STREAMS[name] * WORDS / cycles
            print_row(name, f"{cycles:,}", f"{rate:.2f}", f"{rate * reference / WORDS:.0%}")


if __name__ == "__main__":
    main()
