"""Random OpenCL kernels with barriers and no races. As a script, a host that prints what an image makes of them."""

import json
import random
import sys
from dataclasses import dataclass

import numpy as np
import pyopencl as cl

from fuzz.kernel_host import load

WORDS = 256
DATA = np.random.default_rng(0).integers(0, 1 << 32, WORDS, dtype=np.uint32)
BARRIER = "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);"
LOOPS = (
    "uint {i} = 0; {i} < n; {i}++",
    "uint {i} = n; {i} > 0; {i} /= 2",
    "uint {i} = group * n; {i} < group * n + 2; {i}++",
    "uint {i} = 0; {i} < group % 3; {i}++",
    "uint {i} = 1; {i} < size; {i} *= 2",
    "uint {i} = 0; {i} < in[group] % 3; {i}++",
)

_IN_LUTS = ' __attribute__((memory("MLAB")))'


@dataclass
class Kernel:
    name: str
    source: str
    local_size: tuple[int, int]
    groups: tuple[int, int]
    n: int

    @property
    def global_size(self):
        return self.local_size[0] * self.groups[0], self.local_size[1] * self.groups[1]


class _Writer:
    def __init__(self, rng, atomics):
        self.rng, self.atomics = rng, atomics

    def value(self, counters):
        return self.rng.choice(
            ["x", "y", "x + y", "x ^ item", "in[id]", "p[y % 2]", *(f"in[id + {i} % 8]" for i in counters)]
        )

    def stretch(self, written, counters):
        """Statements with no barrier. Each array is read by all, or has one writer for each word."""
        rng, lines = self.rng, []
        for array in rng.sample(["a", "b", "shared"], rng.choice([1, 1, 2])):
            value, other = self.value(counters), f"(item + {rng.choice(['1', 'x', *counters])}) % size"
            choices = [f"{array}[item] = {value};", f"{array}[size - 1 - item] = {value};"]
            if array in written:
                choices += [f"x += {array}[{other}];", f"y = y * 3 + {array}[{other}];"] * 2
                choices += [f"if (y & 2) {array}[item] += {value};", f"y ^= {array}[0];"]
                choices += [f"if (item < size / 2) {array}[item] += {array}[item + size / 2];"]
                choices += [f"atomic_add(&{array}[{other}], {value});"] * 3 * self.atomics
            lines.append(rng.choice(choices))
            written.add(array)
        extras = ["p[x % 2] += y;", "x += in[y % 64];", "for (uint k = 0; k < y % 3; k++) x += k + 1;"]
        return lines + [each for each in extras if rng.random() < 0.08]

    def block(self, written, counters, stretches, nesting):
        rng, lines, nested = self.rng, [], self.rng.randrange(stretches + 1)
        if counters and rng.random() < 0.4:  # a tile, whose iterations can overlap
            array = rng.choice("ab")
            return [f"{array}[item] = in[id + {counters[-1]} % 8];", BARRIER, f"x += {array}[y % size];", BARRIER]
        for at in range(stretches + 1):
            if at == nested and rng.random() < nesting:
                counter = f"i{len(counters)}"
                is_loop = rng.random() < 0.85
                head = f"for ({rng.choice(LOOPS).format(i=counter)})" if is_loop else "if (group != n)"
                body = self.block(set(written), [*counters, *[counter] * is_loop], rng.randint(1, 3), nesting / 5)
                lines += [head + " {", *body, "}"]
            if at < stretches:
                lines += [*self.stretch(written, counters), BARRIER]
        return lines


def random_kernel(seed):
    rng = random.Random(seed)
    width, height = rng.choice([(1, 1), (2, 1), (3, 1), (4, 2), (8, 1), (2, 3), (16, 1)])
    lines = []
    if rng.random() < 0.5:
        lines.append(f"__attribute__((reqd_work_group_size({width}, {height}, 1)))")
        lines += ["__attribute__((num_simd_work_items(2)))"] * (width % 2 == 0 and rng.random() < 0.2)
    else:
        lines.append("__attribute__((max_work_group_size(16, 1, 1)))")
    lines += ["__attribute__((num_compute_units(2)))"] * (rng.random() < 0.1)
    restrict = rng.choice(["restrict ", ""])
    lines += [
        f"__kernel void k{seed}(__global const uint *{restrict}in, __global uint *{restrict}out, uint n) {{",
        f"__local uint a[16], b[16]{_IN_LUTS * (seed % 5 == 0)};",
        "const uint size = get_local_size(0) * get_local_size(1);",
        "const uint item = get_local_id(1) * get_local_size(0) + get_local_id(0);",
        "const uint group = get_group_id(1) * get_num_groups(0) + get_group_id(0), id = group * size + item;",
        "__global uint *shared = out + 128 + group * size;" if rng.random() < 0.3 else "__local uint shared[16];",
        "uint x = id, y = in[id], p[2] = {1, 2};",
        *_Writer(rng, atomics=rng.random() < 0.15).block(written := set(), [], rng.randint(1, 3), 0.75),
        f"out[id] = {' + '.join(['x', 'y * 5', 'p[0]', *(f'{each}[size - 1 - item]' for each in sorted(written))])};",
        "}\n",
    ]
    return Kernel(f"k{seed}", "\n".join(lines), (width, height), rng.choice([(1, 1), (5, 1), (3, 2)]), rng.randrange(5))


def main(image, *seeds):
    program = load(image)
    queue = cl.CommandQueue(program.context)
    for kernel in map(random_kernel, map(int, seeds)):
        words = np.zeros_like(DATA)
        given, out = (cl.Buffer(program.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=each) for each in (DATA, words))
        cl.Kernel(program, kernel.name)(queue, kernel.global_size, kernel.local_size, given, out, np.uint32(kernel.n))
        cl.enqueue_copy(queue, words, out)
        print(json.dumps([kernel.name, words.tolist()]))


if __name__ == "__main__":
    main(*sys.argv[1:])
