"""A host that launches the kernels of ndrange.cl, checks them against NumPy, and prints each one's nanoseconds."""

import json
import sys
from itertools import product

import numpy as np
from support.opencl import Host

DATA = np.random.default_rng(1).integers(0, 1 << 20, 512, dtype=np.uint32)


def ids():
    codes = []
    for z, y, x in product(range(4), range(6), range(9)):
        code = 3
        for place, offset, size in zip((x, y, z), (5, 0, 2), (3, 2, 4), strict=True):
            code = code << 9 | (place + offset) << 4 | place // size << 2 | place % size
        codes.append(code)
    return codes


def overlap(size):
    groups = DATA[:480].reshape(-1, size)
    before = groups[:, np.maximum(np.arange(size) - 1, 0)] + np.arange(len(groups), dtype=np.uint32)[:, None]
    return before[:, ::-1] ^ groups


def rotations():
    for number, values in enumerate(DATA[:64].reshape(-1, 8)):
        seen = np.zeros((8, 4), np.uint32)
        for _ in range(values[0] % 5 if number != 1 else 0):
            values = np.roll(values, -1)
            seen[range(8), values % 4] += values
        yield values + seen[range(8), np.arange(8) % 4]


def between():
    odd = DATA[:32].reshape(-1, 8) & 1
    return np.where(odd, np.where(odd, DATA[:8], 1)[:, ::-1], 0)


def lanes():
    values = DATA[:64].reshape(-1, 16)[:, ::-1].ravel() % 64
    return [max(0, int(value).bit_length() + int(value).bit_count() - 2) for value in values]


def tallies():
    values = DATA[:64]
    return [*np.where(values % 64 == values // 64 % 64, 7, values), *[0] * 447, np.sum(values % 8 == 0)]


def tiles(rounds):
    left, right = DATA.reshape(2, 16, 16)
    pairs = left[:, : 4 * rounds, None] ^ right[None, : 4 * rounds]
    return pairs.sum(axis=1) + rounds * DATA[:16] + np.arange(16)[:, None]


def gradual():
    cells = [[DATA[item if item <= turn else 0] for item in (3, 2, 1, 0)] for turn in range(5)]
    return np.tile(np.sum(cells, axis=0), 5)


def tree():
    for number, sums in enumerate(DATA.reshape(-1, 32).copy()):
        for step in (4, 2) if number % 2 else (2,):
            sums[:step] += sums[step : 2 * step]
        sums[:2] += np.arange(32, dtype=np.uint32).reshape(-1, 2).sum(axis=0, dtype=np.uint32)
        yield sums


def main():
    host = Host()
    program = host.load(sys.argv[1])
    launches = [
        ("ids", (9, 6, 4), (3, 2, 4), ids()),
        *(("overlap", (480,), (size,), overlap(size)) for size in (1, 3, 40)),
        ("scan", (36,), (12,), DATA[:36].reshape(-1, 12).cumsum(axis=1), host.cl.LocalMemory(48)),
        ("rotations", (64,), None, list(rotations())),
        ("between", (32,), (8,), between()),
        ("lanes", (64,), (16,), lanes()),
        ("wide", (512,), (16,), [*DATA[:509] + 1, 0, 0, 0]),
        ("tallies", (64,), None, tallies()),
        ("copies", (16,), (8,), [DATA[group + 3 * (19 - item)] for group in range(2) for item in range(8)]),
        *(("product", (16, 16), (4, 4), tiles(rounds), np.int32(rounds)) for rounds in (0, 1, 4)),
        ("gradual", (20,), (4,), gradual()),
        ("tree", (512,), (32,), list(tree())),
        ("units", (250, 2), (10, 1), [*(DATA[:500] + np.arange(500) % 250 // 10), *[0] * 12]),
    ]
    times = {}
    for name, size, group, expected, *extra in launches:
        out = host.buffer(np.zeros_like(DATA))
        kernel, offset = host.cl.Kernel(program, name), (5, 0, 2) if name == "ids" else None
        event = kernel(host.queue, size, group, host.buffer(DATA), out, *extra, global_offset=offset)
        np.testing.assert_array_equal(host.read(out)[: np.size(expected)], np.ravel(expected), name)
        times[name] = event.profile.end - event.profile.start
    print(json.dumps(times))


if __name__ == "__main__":
    main()
