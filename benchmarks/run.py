"""Prints each kernel's cycles against its ideal, with the time and memory that its build takes."""

import tempfile
from pathlib import Path
from statistics import geometric_mean

from suite import KERNELS, Kernel, chosen, print_row

EXAMPLE = Kernel(Path(__file__).resolve().parent.parent / "examples" / "histogram" / "histogram.cpp", "i++")


def main() -> None:
    kernels, ratios = chosen(KERNELS | {"example": EXAMPLE}, __doc__), []
    print("| Kernel | Ideal | Cycles | Ratio | To RTL, s | To simulation, s | Peak MB |\n|---|--:|--:|--:|--:|--:|--:|")
    for name, kernel in kernels.items():
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            to_rtl, to_simulation = kernel.build(folder, simulation=False), kernel.build(folder)
            cycles = kernel.run(folder)
        against = "", f"{cycles:,}", ""
        if kernel.ideal:
            ratios.append(cycles / kernel.ideal)
            against = f"{kernel.ideal:,}", f"{cycles:,}", f"{ratios[-1]:.3f}"
        print_row(
            name, *against, f"{to_rtl.seconds:.1f}", f"{to_simulation.seconds:.1f}", f"{to_simulation.megabytes:.0f}"
        )
    if ratios:
        print_row("**geometric mean**", "", "", f"**{geometric_mean(ratios):.3f}**", "", "", "")


if __name__ == "__main__":
    main()
