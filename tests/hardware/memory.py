"""The host of memory.cl. It prints each kernel's results as a digest, with its pointers apart and with them alike."""

import sys
import zlib
from pathlib import Path

import numpy
import pyopencl as cl

WORDS, ITEMS = 16384, 1024
context = cl.Context(cl.get_platforms()[0].get_devices())
program = cl.Program(context, context.devices, [Path(sys.argv[1]).read_bytes()]).build()
queues = [cl.CommandQueue(context) for _ in range(2)]
flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR


def run(names, n, order="abc"):
    rng = numpy.random.default_rng(n)
    arrays = {name: rng.integers(0, 1 << 32, WORDS, numpy.uint32) for name in "abc"}
    buffers = {name: cl.Buffer(context, flags, hostbuf=array) for name, array in arrays.items()}
    for queue, name in zip(queues, names, strict=False):
        size = ITEMS if name.startswith("count") else 1
        cl.Kernel(program, name)(queue, (size,), None, *(buffers[each] for each in order), numpy.int32(n))
        queue.flush()
    for queue in queues:
        queue.finish()
    for name, array in arrays.items():
        cl.enqueue_copy(queues[0], array, buffers[name])
    print(*names, n, order, [zlib.crc32(array) for array in arrays.values()])


for order in ("abc", "aac", "aba"):
    run(["product"], 12 if order == "abc" else 4, order)
for size in (4, 20):
    run(["scatter"], size)
run(["look_up"], 20)
run(["count", "count_too"], 3)
