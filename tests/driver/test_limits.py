"""Input past each stated limit is refused, with its place, inside a cap on processor time and memory."""

import resource
import subprocess

import pytest
from support.commands import HEADRACE

from headrace.frontend.llvm.refusals import NESTING_LIMIT

CPU_SECONDS, BYTES = 60, 2 << 30
UNROLLED = '_Pragma("unroll") for (int {0} = 0; {0} < {1}; {0}++) '
DOUBLING = "int f0(int x) { return x * x + 1; }" + "".join(
    f"int f{i + 1}(int x) {{ return f{i}(f{i}(x)); }}" for i in range(40)
)


def nest(depth):
    return "".join(f"for (int i{level} = 0; i{level} < n; i{level}++) " for level in range(depth)) + "x = x * x + 1;"


# Definitions and a body, all on line 2; and the message.
SOURCES = {
    "unrolled": ("", UNROLLED.format("i", 10**7) + "x = x * x + i;", "cannot unroll this loop fully"),
    "triangular": ("", UNROLLED.format("i", 5000) + UNROLLED.format("j", "i") + "x = x * x + j;", "unroll"),
    "partly_unrolled": ("", '_Pragma("unroll 5000000") for (int i = 0; i < n; i++) x = x * x + i;', "unroll"),
    "inlined": (DOUBLING, "x = f40(x);", "with every call inlined"),
    "array": ("", "static int v[1 << 28]; v[x] = 1; x = v[n];", "the limit on the chip"),
    "nested_loops": ("", nest(NESTING_LIMIT + 1), "nested"),
    "recursion": ("int f(int x, int n) { return n ? x * f(x, n - 1) + 1 : 1; }", "x = f(x, 100000);", "recursion"),
}


def capped(folder, *words):
    def cap():
        resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
        resource.setrlimit(resource.RLIMIT_DATA, (BYTES, BYTES))

    return subprocess.run([*HEADRACE, *words], cwd=folder, preexec_fn=cap, capture_output=True, text=True)


def build(folder, definitions, body):
    source = f"#include <HLS/hls.h>\n{definitions} component int top(int x, int n) {{ {body} return x; }}\n"
    (folder / "big.cpp").write_text(source)
    return capped(folder, "i++", "-march=CycloneV", "--simulator", "none", "big.cpp")


@pytest.mark.parametrize("name", SOURCES)
def test_a_source_is_refused_at_its_line(name, tmp_path):
    *source, message = SOURCES[name]
    done = build(tmp_path, *source)
    assert done.returncode == 1 and done.stderr.startswith("big.cpp:2:"), done.stderr[-2000:]
    assert message in done.stderr.splitlines()[0] and "internal error" not in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["big.cpp"]


def test_the_deepest_nest_that_is_allowed_builds(tmp_path):
    done = build(tmp_path, "", nest(NESTING_LIMIT))
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("big.xml", "fpga_crossgen --target hls big.xml -o out.o"),
        ("board_env.xml", "aoc -board-package=. -list-boards"),
        ("big.aocx", "aocl program acl0 big.aocx"),
        ("big.aoco", "aoc big.aoco"),
    ],
)
def test_a_huge_file_is_refused_by_name(name, command, tmp_path):
    with (tmp_path / name).open("wb") as file:
        file.truncate(64 << 30)  # sparse
    done = capped(tmp_path, *command.split())
    assert done.returncode == 1 and name in done.stderr and "internal error" not in done.stderr, done.stderr
