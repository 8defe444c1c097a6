"""Usage: host.py IMAGE SCENARIO. Prints the API's error, if there is one."""

import os
import sys

import numpy as np
from support.opencl import Host

host = Host()
cl, program = host.cl, host.load(sys.argv[1])
words = np.random.default_rng(1).integers(0, 1 << 32, 700, np.uint32)
words[100:300] = 0xC0DBC0DB  # a run of equal words, and bytes that the line escapes


def scale(source, target):
    return cl.Kernel(program, "scale")(host.queue, words.shape, None, np.int8(-3), source, np.int16(2), target)


def scales():
    source, target = host.buffer(words), host.buffer(np.zeros_like(words))
    scale(source, target)
    assert (host.read(target) == (words << 2) - 3).all()


def everything():
    source, middle, target = host.buffer(words), host.buffer(words), host.buffer(np.zeros_like(words))
    event = scale(source, middle)
    # The bytes that the host last saw there, over the kernel's, which it has not read.
    cl.enqueue_copy(host.queue, middle, words[:3].view(np.uint8)[1:10].copy(), dst_offset=1)
    scale(middle, target)
    expected = (words << 2) - 3
    expected.view(np.uint8)[1:10] = words.view(np.uint8)[1:10]
    assert (host.read(target) == (expected << 2) - 3).all()
    assert 2 * len(words) < (event.profile.end - event.profile.start) / 20 < 10 * len(words)

    bytes_ = host.buffer(np.full(103, 7, np.uint8))
    cl.Kernel(program, "produce")(host.new_queue(), (1,), None, source, np.int32(101))
    cl.Kernel(program, "consume")(host.queue, (1,), None, bytes_, np.int32(101))
    assert host.read(bytes_, np.uint8).tolist() == [*words[:101].astype(np.uint8), 7, 7]

    flag = host.buffer(np.zeros(1, np.uint32))
    spinning = cl.Kernel(program, "spin")(host.queue, (1,), None, flag)
    cl.enqueue_copy(host.new_queue(), flag, np.ones(1, np.uint32))
    spinning.wait()


def spins():
    cl.Kernel(program, "spin")(host.queue, (1,), None, host.buffer(np.zeros(1, np.uint32)))
    host.queue.finish()


def dies_spinning():
    cl.Kernel(program, "spin")(host.queue, (1,), None, host.buffer(np.zeros(1, np.uint32)))
    os._exit(0)


def starves():
    cl.Kernel(program, "consume")(host.queue, (1,), None, host.buffer(words), np.int32(1))
    host.queue.finish()


def overflows():
    scale(host.buffer(words), cl.Buffer(host.context, 0, 33 << 20)).wait()


try:
    globals()[sys.argv[2]]()
except cl.RuntimeError as error:
    print(error)
except cl.MemoryError as error:
    print(error)
else:
    print("done")
