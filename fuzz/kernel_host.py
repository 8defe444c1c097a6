"""The OpenCL host of `kernels.py`. It reads the arrays of each launch from its input, and writes them back after it."""

import json
import sys
from pathlib import Path

import numpy as np
import pyopencl as cl


def load(image: str) -> cl.Program:
    devices = next(each for each in cl.get_platforms() if each.name.startswith("Headrace")).get_devices()[:1]
    return cl.Program(cl.Context(devices), devices, [Path(image).read_bytes()]).build()


def main(image: str, launches: str) -> None:
    program = load(image)
    queue = cl.CommandQueue(program.context)
    for name, size, pointers, numbers, sizes in json.loads(Path(launches).read_text()):
        arrays = [np.frombuffer(sys.stdin.buffer.read(size), np.uint8).copy() for _ in range(1 + max(pointers))]
        buffers = [cl.Buffer(program.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=each) for each in arrays]
        cl.Kernel(program, name)(queue, *map(tuple, sizes), *(buffers[at] for at in pointers), *map(np.int32, numbers))
        for words, buffer in zip(arrays, buffers, strict=True):
            cl.enqueue_copy(queue, words, buffer)
            sys.stdout.buffer.write(words.tobytes())


if __name__ == "__main__":
    main(*sys.argv[1:])
