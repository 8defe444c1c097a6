"""The host of a batch of OpenCL systems. It takes the image and the list of launches, and runs all systems at once."""

import json
import sys
import zlib
from pathlib import Path

import numpy as np
import pyopencl as cl

from fuzz.kernel_host import load
from fuzz.system_programs import BOARD_WORDS, MOST_ITEMS, MOST_PARTIES, TABLE_WORDS


def main(image: str, launches: str) -> None:
    program = load(image)
    context = program.context
    own, queues = cl.CommandQueue(context), []

    def buffer(words: list[int]) -> cl.Buffer:
        return cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.array(words, np.uint32))

    def launch(name: str, size: int, arguments: list[cl.Buffer | np.int32]) -> None:
        queues.append(cl.CommandQueue(context))
        cl.Kernel(program, name)(queues[-1], (size,), (size,), *arguments)
        queues[-1].flush()

    def digest(memory: cl.Buffer) -> int:
        words = np.empty(memory.size, np.uint8)
        cl.enqueue_copy(own, words, memory)
        return zlib.crc32(words.tobytes())

    half = TABLE_WORDS // 2
    table = buffer([i * 7 % half if i < half else i << 24 for i in range(TABLE_WORDS)])
    filling = [i * 2654435761 % 2**32 for i in range(BOARD_WORDS)]
    results, waiting = [], []
    for seed, items, width, filled_late, sizes in json.loads(Path(launches).read_text()):
        board, sums = buffer([0] * BOARD_WORDS if filled_late else filling), buffer([0] * MOST_PARTIES * MOST_ITEMS)
        results.append((seed, board, sums))
        arguments = [board, table, sums, *map(np.int32, (items, width, seed))]
        for at, size in enumerate(sizes):
            if filled_late and at == 0:
                waiting.append((board, f"party{seed}_{at}", size, arguments))
            else:
                launch(f"party{seed}_{at}", size, arguments)
    launch("pause", 1, [buffer([0, 0])])
    queues[-1].finish()
    for board, name, size, arguments in waiting:
        cl.enqueue_copy(own, board, np.array(filling, np.uint32))
        launch(name, size, arguments)
    for queue in queues:
        queue.finish()
    for seed, board, sums in results:
        print(f"{seed}: {digest(board):08x} {digest(sums):08x}")


if __name__ == "__main__":
    main(*sys.argv[1:])
