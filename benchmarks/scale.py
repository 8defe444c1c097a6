"""Prints how the time and memory of a build to RTL grow with the design: each shape at one size, and ten times it."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

DESIGNS = Path(__file__).resolve().parent / "scale.cpp"
SIZES = {
    "wide": (400, 4000),
    "chain": (400, 4000),
    "branches": (100, 1000),
    "accesses": (50, 500),
    "loops": (20, 200),
    "dense": (1,),
}
"""The values of COUNT for each design of scale.cpp."""


class Cost(NamedTuple):
    seconds: float
    """Of CPU, in every process of the build, so that a busy machine gives the same figure."""
    megabytes: float
    """The peak of the largest process."""


def build(name: str, count: int) -> Cost:
    flags = ["-march=CycloneV", "--simulator", "none", f"-D{name.upper()}", f"-DCOUNT={count}"]
    with tempfile.TemporaryDirectory() as folder:
        process = subprocess.Popen([sys.executable, "-m", "headrace", "i++", *flags, DESIGNS], cwd=folder)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{name} does not build at size {count}")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"of {', '.join(SIZES)}; all by default")
    parser.add_argument("--times", type=int, default=1, help="multiplies every size")
    arguments = parser.parse_args()
    print("| Design | Size | CPU seconds | Peak MB | Growth in time | Growth in memory |\n|---|--:|--:|--:|--:|--:|")
    for name in arguments.names or SIZES:
        smaller = None
        for size in (each * arguments.times for each in SIZES[name]):
            cost = build(name, size)
            growth = [f"{new / old:.1f}" for new, old in zip(cost, smaller, strict=True)] if smaller else ["", ""]
            cells = name, f"{size:,}", f"{cost.seconds:.1f}", f"{cost.megabytes:.0f}", *growth
            print(f"| {' | '.join(cells)} |", flush=True)
            smaller = cost


if __name__ == "__main__":
    main()
