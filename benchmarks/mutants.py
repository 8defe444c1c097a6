"""Breaks a copy of the compiler in each way that `mutants.toml` lists, and checks that the tests named there notice."""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tomllib
from functools import cache
from pathlib import Path

from headrace.scratch import scratch_folder

_ROOT = Path(__file__).resolve().parent.parent
_TESTS_FAILED = 1


@cache
def _first_failure(copy: Path, tests: tuple[str, ...], mutant: str = "") -> str:
    command = [sys.executable, "-m", "pytest", "-x", "-q", "--tb=no", *(f"tests/{each}" for each in tests)]
    settings = {"PYTHONPATH": str(copy), "PYTHONDONTWRITEBYTECODE": "1", "HEADRACE_MAX_CYCLES": "3000000"}
    done = subprocess.run(command, cwd=_ROOT, env=os.environ | settings, capture_output=True, text=True)
    if done.returncode not in (0, _TESTS_FAILED):
        sys.exit(done.stdout + done.stderr)
    failed = re.search(r"^(?:FAILED|ERROR) tests/(.*?)(?: - .*)?$", done.stdout, re.MULTILINE)
    return failed[1] if failed else ""


def _verdict(copy: Path, file: str, right: str, wrong: str, tests: list[str]) -> str:
    path = copy / "headrace" / file
    text = path.read_text()
    if right not in text:
        return "OUT OF DATE"
    path.write_text(text.replace(right, wrong, 1))
    failure = _first_failure(copy, tuple(tests), f"{file} {right} {wrong}")
    path.write_text(text)
    if failure and _first_failure(copy, (failure,)):
        return f"{failure} FAILS WITHOUT IT TOO"
    return f"caught by {failure}" if failure else "MISSED"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("numbers", nargs="*", type=int, help="of the mutants to try, from 1; all by default")
    numbers, missed = parser.parse_args().numbers, 0
    groups = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())["group"]
    mutants = [(group["file"], *change, group["tests"]) for group in groups for change in group["changes"]]
    with scratch_folder() as copy:
        shutil.copytree(_ROOT / "src" / "headrace", copy / "headrace")
        for number in numbers or range(1, len(mutants) + 1):
            file, right, wrong, tests = mutants[number - 1]
            verdict = _verdict(copy, file, right, wrong, tests)
            missed += not verdict.startswith("caught")
            print(f"{number}. {file}: {right!r} -> {wrong!r}: {verdict}", flush=True)
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main())
