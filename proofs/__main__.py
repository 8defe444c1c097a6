"""Proves the simplifier's and the narrower's rules with Z3, and the hardware blocks with Yosys."""

import argparse
import os
import sys
from collections.abc import Callable
from functools import partial

from proofs import blocks, rules
from proofs.model_checker import Proof, Violated, prove


def _block(make: Callable[[], Proof]) -> str:
    prove(proof := make())
    return f"holds for {proof.depth} cycles from reset" if proof.depth else "holds for ever"


def _rules(prover: Callable[[int], int], width: int) -> str:
    return f"holds in all {prover(width):,} instances"


_PROOFS = {
    **{f"simplifier at width {width}": partial(_rules, rules.prove_simplifier, width) for width in (1, 2, 3)},
    **{f"narrower at width {width}": partial(_rules, rules.prove_narrower, width) for width in (2, 4)},
    "rules that are not proved": lambda: "".join(f"\n  {rule}" for rule in rules.untried_rules()),
    **{name: partial(_block, make) for name, make in (blocks.QUICK | blocks.SLOW).items()},
}


def main() -> int:
    parser = argparse.ArgumentParser("python -m proofs", description=__doc__)
    parser.add_argument("words", nargs="*", help="only the proofs whose names hold one of these")
    words, failed = parser.parse_args().words or [""], 0
    chosen = {name: proof for name, proof in _PROOFS.items() if any(word.lower() in name.lower() for word in words)}
    if not chosen:
        parser.error(f"the proofs are: {', '.join(_PROOFS)}")
    for name, proof in chosen.items():
        started = sum(os.times()[:4])
        try:
            verdict = proof()
        except (rules.Refuted, Violated) as error:
            verdict, failed = f"FAILS: {error}", failed + 1
        print(f"{name}: {verdict} ({sum(os.times()[:4]) - started:.0f} s)", flush=True)
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
