"""Builds kernels for ECP5 at 100 MHz, and prints the report's estimates beside what `headrace synth` measures."""

import tempfile
from pathlib import Path

from suite import KERNELS, chosen, headrace, print_row

from headrace.report import load_report

FOR_ECP5 = {
    "i++": ["-march=ECP5", "--clock", "100MHz"],
    "icpx": ["-Xstarget=ECP5", "-Xsclock=100MHz"],
    "aoc": ["-march=ECP5", "-clock=100MHz"],
}


def beside(measured: float | None, estimated: float) -> tuple[str, str]:
    return (f"{measured:,.0f}", f"{estimated / measured - 1:+.0%}") if measured else ("", "")


def main() -> None:
    kernels = chosen(KERNELS, __doc__)
    print_row("Kernel", "Cycles", "LUT4s", "Estimate", "Registers", "DSPs", "Block RAMs", "Routed MHz", "Estimate")
    print("|---|" + "--:|" * 8)
    for name, kernel in kernels.items():
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            kernel.build(folder, *FOR_ECP5[kernel.tool])
            cycles = kernel.run(folder)
            headrace(folder, "synth", "--only", "ecp5", kernel.project(folder))
            design = load_report(kernel.project(folder))["designs"][0]
        found = design["synthesis"]["ECP5"]
        print_row(
            name,
            f"{cycles:,}",
            *beside(found["lut4s"], design["area"]["total"]["luts"]),
            *(f"{found[figure]:,}" for figure in ("registers", "dsps", "block_rams")),
            *beside(found.get("fmax_mhz"), design["estimated_mhz"]),
        )


if __name__ == "__main__":
    main()
