"""Generated loop nests: as kernels of any dialect, and in one `i++` component with streams and an agent memory."""

import random
from collections.abc import Sequence
from pathlib import Path

from fuzz.kernels import Kernel, Pointer, kernel_generator
from fuzz.loop_programs import DIGEST, ELEMENTS, LARGEST_BOUND, Program, generate
from fuzz.statements import Statement, shrink, text_of
from fuzz.trial import Generator, Trial

_BENCH = (Path(__file__).parent / "loop_bench.cpp").read_text()
_PORTS = (
    "dwidth<64>, latency<1>",
    "dwidth<32>, latency<3>",
    "dwidth<128>, latency<20>",
    "dwidth<64>, latency<0>, waitrequest<true>",
)


def source(programs: Sequence[Program], setting: int) -> str:
    cases = " ".join(f"case {at}: return program{each.seed}(__VA_ARGS__);" for at, each in enumerate(programs))
    settings = (
        f"#define PORT {random.Random(setting).choice(_PORTS)}\n#define RUN(which, ...) switch (which) {{ {cases} }}\n"
        f"constexpr int kElements = {ELEMENTS}, kLargestBound = {LARGEST_BOUND};\n"
        f"constexpr int kSeeds[] = {{{', '.join(str(each.seed) for each in programs)}}};\n"
    )
    return _BENCH.replace("// PROGRAMS\n", settings + "\n".join(each.function() for each in programs))


def check(programs: Sequence[Program], trial: Trial) -> None:
    """The test bench compares the component with native code."""
    trial.write({"loops.cpp": source(programs, trial.setting.seed)})
    trial.build("-O0", "-fno-strict-aliasing", "-w", "loops.cpp", "-o", "loops")
    trial.run("./loops")
    trial.run("./loops", stalls=True)


def as_kernel(seed: int) -> Kernel:
    """The nest works on scalars in place of streams, and `w` is one more array of its own."""
    program, rng = generate(seed), random.Random(seed)
    blocks = [program.statements]
    for statement in (each for block in blocks for each in block):
        statement.head = statement.head.replace("out.write(", "s3 = s3 * 9 + (").replace("in.read()", "(s2 * 77 + x)")
        blocks.append(statement.body or [])
    pointers = [Pointer(f"base{at}", "uint8_t", 0) for at in range(3)]
    apart = (("k", "const uint32_t"), ("o", "uint32_t"))
    pointers += (Pointer(name, kind, at, rng.random() < 0.7) for at, (name, kind) in enumerate(apart, 1))
    calls = []
    for spread, n, m in (
        (4 * ELEMENTS, 7, 3),
        (0, 4, rng.choice([0, 1, 6])),
        (4 * rng.randint(1, 3), 5, 2),
    ):
        start = 4 * rng.randrange(16)
        places = dict(zip(("at_p", "at_q", "at_r"), rng.sample([start + spread * i for i in range(3)], 3), strict=True))
        calls.append(places | {"n": n, "m": m, "key": rng.getrandbits(31)})
    calls.pop(rng.choice([1, 2]))
    head = Statement(f"uint32_t x = key * 3u;\n{program.declarations('GLOBAL ', 'at_')}".rstrip())
    tail = Statement(f"o[{ELEMENTS}] = {DIGEST};")
    if "w[" in text_of(program.statements):
        head.head += "\nuint32_t w[72];\nfor (int i = 0; i < 72; i++) w[i] = x * i >> 3;"
        tail.head = "for (int i = 0; i < 72; i++) s2 = s2 * 33 + w[i];\n" + tail.head
    return Kernel(seed, pointers, calls, [head, *program.statements, tail], 13 * ELEMENTS)


NESTS = kernel_generator(as_kernel, weight=5)
STREAMS = Generator(lambda seed, _: generate(seed), check, shrink, dialects=["hls"], interprets=False, batch=5)
