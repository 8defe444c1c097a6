"""Csmith's random C programs, with an input that arrives at run time, and their answers as native code."""

import re
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

from headrace.frontend.clang import host_flags, run_clang
from headrace.scratch import scratch_folder

CSMITH_HEADERS = "-I/usr/include/csmith"
BLOCK_LIMIT = 200_000
"""A program that runs more basic blocks than this is left out. Some of Csmith's never end."""

# In place of csmith.h, whose checksum would be most of the hardware.
_PRELUDE = """
#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdint.h>
#define STATIC static
#define FUNC_NAME(name) (safe_##name)
#define UNDEFINED(value) (value)
#define LOG_EXEC
#define LOG_INDEX
#define NO_FLOAT
#include "safe_math.h"
static uint64_t checksum;
#define transparent_crc(value, name, verbose) (checksum = (checksum << 7 | checksum >> 57) + (uint64_t)(value))
"""
_BENCH = """
int printf(const char *, ...);
int main(void) { printf("%lu\\n", top({key}u)); }
"""
_COUNTER = f"""
void _exit(int);
__attribute__((no_sanitize("coverage")))
void __sanitizer_cov_trace_pc(void) {{ static long blocks; if (++blocks > {BLOCK_LIMIT}) _exit(1); }}
"""
_INTEGER_GLOBAL = re.compile(r"^static (?:volatile )?u?int\d+_t +(g_\d+)((?:\[\d+\])*) =", re.MULTILINE)
_SCAFFOLDING = re.compile(r"^.*(?:platform_main_begin|crc32_gentab|platform_main_end|printf\().*\n", re.MULTILINE)


def key_of(seed: int) -> int:
    """The input. Every other program gets the values that Csmith chose."""
    return seed % 2 * (seed * 0x9E3779B1 % 2**32)


def generate(seed: int) -> str:
    """`uint64_t top(uint32_t key)` mixes its input into every integer global, runs, and returns a checksum."""
    command = ["csmith", "--seed", str(seed), "--no-argc", "--max-funcs", "4", "--quiet"]
    with scratch_folder() as folder:  # It leaves a file behind.
        text = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout
    text = re.sub(r"/\*.*?\*/", "", _SCAFFOLDING.sub("", text), flags=re.DOTALL)
    program, _, main = text.replace('#include "csmith.h"', _PRELUDE).partition("int main (void)\n{")
    inputs = "".join(
        f"\n    {name}{'[0]' * sizes.count('[')} ^= key;" for name, sizes in _INTEGER_GLOBAL.findall(program)
    )
    top = f"uint64_t top(uint32_t key)\n{{{inputs}{main.replace('return 0;', 'return checksum;')}"
    return program + top + _BENCH.replace("{key}", str(key_of(seed)))


def native_answer(path: Path) -> int | None:
    """None if the program runs too long, or does something undefined that can be caught."""
    checks = ["-Werror=return-type", "-Werror=uninitialized", "-Werror=sometimes-uninitialized"]
    checks += ["-fsanitize=array-bounds,null", "-fsanitize-trap=all", "-fsanitize-coverage=trace-pc"]
    program = path.with_name("native")
    flags = [*host_flags("c"), CSMITH_HEADERS, *checks, "-fPIC", "-c", "-x", "c", "-", "-o", f"{program}.o"]
    run_clang(flags, path.read_text() + _COUNTER).check_returncode()
    subprocess.run(["gcc", f"{program}.o", "-o", program], check=True)
    done = subprocess.run([program], capture_output=True, text=True)
    return None if done.returncode else int(done.stdout)


def shrink(text: str, still_fails: Callable[[str], bool]) -> str:
    """Delta debugging (Zeller and Hildebrandt), first over blocks, then statements, then declarations."""
    lines = [line for line in text.split("\n") if line.strip()]
    for find_spans in (_blocks, _statements, _blocks, _declarations):
        removed: set[int] = set()
        pending = [list(find_spans(lines))]
        while pending:
            spans = [span for span in pending.pop() if span.start not in removed]
            trial = removed.union(*spans)
            if spans and still_fails(_without(lines, trial)):
                removed = trial
            elif len(spans) > 1:
                pending += spans[len(spans) // 2 :], spans[: len(spans) // 2]
        lines = _without(lines, removed).split("\n")
    return "\n".join(lines) + "\n"


def _without(lines: list[str], removed: set[int]) -> str:
    return "\n".join(line for number, line in enumerate(lines) if number not in removed)


def _blocks(lines: list[str]) -> Iterator[range]:
    """What is between each pair of braces inside a function, outer ones first."""
    for number, line in enumerate(lines):
        if line.strip() == "{" and line[0] == " ":
            end = lines.index(line.rstrip().replace("{", "}"), number)
            if end > number + 1:
                yield range(number + 1, end)


def _statements(lines: list[str]) -> Iterator[range]:
    for number, line in enumerate(lines):
        if line.startswith("    ") and line.rstrip().endswith(";") and not _declares(line):
            yield range(number, number + 1)
        elif line.strip() == "{" and line[0] == " " and lines[number + 1].strip() == "}" and "for" in lines[number - 1]:
            yield range(number - 1, number + 2)


def _declarations(lines: list[str]) -> Iterator[range]:
    words = re.findall(r"\b[gl]_\d+", "\n".join(lines))
    for number, line in enumerate(lines):
        name = re.search(r"\b[gl]_\d+", line)
        if name and _declares(line) and line.rstrip().endswith(";") and words.count(name[0]) == line.count(name[0]):
            yield range(number, number + 1)


def _declares(line: str) -> bool:
    return bool(re.match(r"\s*(?:static|const|volatile|struct|union|u?int\w*) ", line))
