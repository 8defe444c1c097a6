"""Prints what a budget buys: cycles against the roofline and the prediction, or with --ecp5, area and routed clock."""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path
from statistics import geometric_mean

from suite import BUDGETED, Kernel, headrace, print_row
from synthesis import FOR_ECP5

from headrace.report import load_report

_ROUTED = ("vector_add", "blur_3x3", "matrix_product")


def cycles(kernels: dict[str, Kernel]) -> None:
    print_row("Kernel", "Budget", "Plain", "Roofline", "Cycles", "Ratio", "Predicted", "To RTL, CPU s", "MB")
    print("|---|---|" + "--:|" * 7)
    ratios = []
    for name, kernel in kernels.items():
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            replace(kernel, flags=()).build(folder)
            plain, to_rtl = kernel.run(folder), kernel.build(folder, simulation=False)
            kernel.build(folder)
            taken = kernel.run(folder)
            roofline = load_report(kernel.project(folder))["designs"][0]["budget"]["kernels"][0]["roofline"]
        assert kernel.ideal and roofline
        ratios.append(taken / kernel.ideal)
        print_row(
            *(f"`{name}`", kernel.flags[0].partition("=")[2], f"{plain:,}", f"{kernel.ideal:,}", f"{taken:,}"),
            *(f"{ratios[-1]:.2f}", f"{roofline['predicted'] / taken - 1:+.1%}"),
            *(f"{to_rtl.cpu_seconds:.1f}", f"{to_rtl.megabytes:.0f}"),
        )
    print_row("**geometric mean**", "", "", "", "", f"**{geometric_mean(ratios):.2f}**", "", "", "")


def routed(kernels: dict[str, Kernel], budgets: list[str]) -> None:
    print_row("Kernel", "Budget", "Cycles", "LUT4s", "Registers", "DSPs", "Block RAMs", "Routed MHz")
    print("|---|---|" + "--:|" * 6)
    for name, kernel in kernels.items():
        for budget in budgets:
            with tempfile.TemporaryDirectory() as scratch:
                folder = Path(scratch)
                replace(kernel, flags=[f"--budget={budget}"]).build(folder, *FOR_ECP5[kernel.tool])
                taken = kernel.run(folder)
                headrace(folder, "synth", "--only", "ecp5", kernel.project(folder))
                found = load_report(kernel.project(folder))["designs"][0]["synthesis"]["ECP5"]
            figures = (found.get(each, 0) for each in ("lut4s", "registers", "dsps", "block_rams", "fmax_mhz"))
            print_row(f"`{name}`", budget, f"{taken:,}", *(f"{each:,.0f}" for each in figures))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"of {', '.join(BUDGETED)}")
    parser.add_argument("--ecp5", nargs="?", const="none,60%", metavar="BUDGETS", help="synthesise and route these")
    options = parser.parse_args()
    kernels = {name: BUDGETED[name] for name in options.names or (_ROUTED if options.ecp5 else BUDGETED)}
    if options.ecp5:
        routed(kernels, options.ecp5.split(","))
    else:
        cycles(kernels)


if __name__ == "__main__":
    main()
