"""Kernels of float sums, tables and large helpers, built with the flags that allow reordering and DSP blocks.

Every float is a small whole number, so each sum is exact in any order, and the bits must still be those of `gcc`.
"""

import random
from collections.abc import Sequence

from fuzz.kernels import Kernel, Pointer, check, kernel_generator
from fuzz.statements import Statement
from fuzz.trial import LeftOut, Trial
from headrace.diagnostics import CompileError

_FLAGS = {
    "hls": (["-ffp-reassociate"], ["--fpc"], ["-ffp-reassociate", "--fpc"]),
    "opencl": (["-ffp-reassociate"], ["-fpc"], ["-ffp-reassociate", "-fpc"]),
    "sycl": (["-fp-model=fast"], ["-fp-model=fast"], ["-fp-model=fast", "-Xsffp-reassociate"]),
}


def draw(seed: int) -> Kernel:
    rng = random.Random(seed)
    choose = rng.choice

    def term(index: str) -> str:
        first, second = (f"(float)({name}[{index}] & 63)" for name in "ab")
        return choose([first, f"{first} * {second}", f"{first} * {second}", f"(float)table[a[{index}] & 15]"])

    def step(index: str) -> Statement:
        one, other = term(index), term(f"{index} + 1")
        forms = [f"sum += {one};"] * 3 + [f"sum = sum + {one} + {other};", f"sum = {one} + sum + {other} + 1.0f;"]
        forms += [f"if (b[{index}] & 3) sum += {one};", f"if (a[{index}] & 1) sum += {one}; else rest += {other};"]
        forms += [f"sum = {one} > sum ? {one} : sum;", f"{{ sum += {one}; o[64 + ({index})] = {other} + {one}; }}"]
        return Statement(choose(forms))

    def loop(counter: str, bound: str, body: list[Statement]) -> Statement:
        pragma = choose([""] * 5 + ["#pragma unroll 2\n", "#pragma ii 3\n"]) if body[0].body is None else ""
        return Statement(f"{pragma}for (int {counter} = 0; {counter} < {bound}; {counter}++)", body)

    inner = loop("j", choose(["m", "m", "8", "i + 1"]), [step("i * 12 + j")])
    hashes = (f"h = mix{seed}(h + {choose('ab')}[{at}], {at + 1});" for at in range(5))
    work = choose(
        [
            [loop("i", "n * m", [step("i")])],
            [loop("i", "n", [Statement("sum = 0;"), inner, Statement("o[i + 2] = (uint32_t)sum;")])],
            [loop("i", "n", [Statement("sum = 0;"), inner, Statement("rest += sum;")])],
            [Statement("uint32_t h = n;"), *map(Statement, hashes), Statement("rest = h >> 9;")],
        ]
    )
    table = f"const uint16_t table[16] = {{{', '.join(str(rng.randrange(999)) for _ in range(16))}}};"
    helper = f"static uint32_t mix{seed}(uint32_t h, int rounds) {{\n"
    helper += (
        f"  while (rounds--) h = (h * h + {rng.getrandbits(20)}) / (h >> 20 | 3) ^ h * (h >> 7);\n  return h;\n}}\n"
    )
    statements = [Statement(f"{table}\nfloat sum = 0, rest = 0;"), *work, Statement("o[0] = sum; o[1] = rest;")]
    restrict = rng.random() < 0.8
    pointers = [Pointer("a", "const uint32_t", 0, restrict), Pointer("b", "const uint32_t", 1, restrict)]
    calls = [{"n": n, "m": m} for n, m in ((12, 11), (rng.randrange(4), rng.randrange(4)), (7, 1))]
    return Kernel(seed, [*pointers, Pointer("o", "uint32_t", 2, restrict)], calls, statements, 1024, helper)


def _check(drawn: Sequence[Kernel], trial: Trial) -> None:
    try:
        check(drawn, trial, random.Random(trial.setting.seed).choice(_FLAGS[trial.setting.dialect]))
    except CompileError as error:
        # A sum in written order can be slower than its `ii` at any clock. The others of its batch then run alone.
        if len(drawn) == 1 and "asks for II" in error.diagnostic.message:
            raise LeftOut from None
        raise


SUMS = kernel_generator(draw, check=_check)
