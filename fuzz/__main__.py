"""Checks generated programs against native code, each with a random dialect, part, clock, bus, budget and choices.

The same command goes on where it was stopped, and tries again what failed.
"""

import argparse
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

import msgspec

from fuzz.blocks import Block, Finding, Outcome, blocks, check_block
from fuzz.generators import GENERATORS
from fuzz.reach import everything
from headrace.diagnostics import CompileError
from headrace.driver.log import Log
from headrace.driver.outputs import write_files
from headrace.driver.workers import Lost, Workers, release_digest, run_jobs


class _Record(msgspec.Struct):
    """A line of the journal."""

    compiler: str
    outcome: Outcome


def main(words: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser("python -m fuzz", description=__doc__)
    parser.add_argument("--seeds", type=_seeds, default="0:100", help="first:end; a seed is a program")
    parser.add_argument("--only", choices=GENERATORS, action="append", help="a generator to use; all by default")
    parser.add_argument("--verilog", type=float, default=0.3, help="the share to simulate; the rest are interpreted")
    parser.add_argument("--four-states", action="store_true", help="simulate under Icarus, which has X and is slow")
    parser.add_argument("--no-shrink", action="store_true", help="keep failing programs as they are")
    parser.add_argument("--folder", type=Path, default=Path("fuzz-results"), help="for the journal and the failures")
    parser.add_argument("--jobs", "-j", type=int, default=0, help="local processes; one for each processor by default")
    parser.add_argument("--scheduler", default="", help="a Dask cluster, whose workers have this checkout")
    options = parser.parse_args(words)
    options.folder.mkdir(parents=True, exist_ok=True)
    journal = options.folder / "journal.jsonl"
    records = _read(journal)
    done = {b for b, each in records.items() if each.compiler == release_digest() and not each.outcome.findings}
    wanted = list(blocks(options.seeds, options.only or list(GENERATORS), options.verilog, options.four_states))
    pending = [block for block in wanted if block not in done]
    check, workers = partial(check_block, shrinks=not options.no_shrink), Workers(options.scheduler, options.jobs)
    with closing(run_jobs(check, pending, workers, Log())) as answers, journal.open("ab", buffering=0) as file:
        for number, (block, outcome) in enumerate(answers, 1):
            if isinstance(outcome, Lost):
                outcome = Outcome(block, findings=[Finding(list(range(block.first, block.end)), outcome.reason, {})])
            print(f"[{number}/{len(pending)}] {_title(block)}: {outcome.passed} passed", flush=True)
            _keep_findings(outcome, options.folder)
            records[block] = _Record(release_digest(), outcome)
            file.write(b"\n" + msgspec.json.encode(records[block]))
    print(*_summary(list(records.values())), sep="\n")
    return int(any(records[block].outcome.findings for block in wanted))


def _seeds(text: str) -> range:
    first, end = map(int, text.split(":"))
    return range(first, end)


def _read(journal: Path) -> dict[Block, _Record]:
    """The last record of each block."""
    records = {}
    for line in journal.read_bytes().splitlines() if journal.exists() else ():
        with suppress(msgspec.DecodeError):  # A kill may have cut it short.
            record = msgspec.json.decode(line, type=_Record)
            records[record.outcome.block] = record
    return records


def _title(block: Block) -> str:
    return f"{block.generator} {block.first}:{block.end} on the {'Verilog' if block.verilog else 'interpreter'}"


def _keep_findings(outcome: Outcome, folder: Path) -> None:
    for finding in outcome.findings:
        place = folder / f"{outcome.block.generator}{finding.seeds[0]}"
        write_files(place, finding.files or {"failure.txt": finding.message})
        print(f"  {place}: {finding.message.splitlines()[0]}", flush=True)
        finding.files = {}


def _summary(records: Sequence[_Record]) -> Iterator[str]:
    """Of the whole journal, with the runs of earlier compilers."""
    outcomes = [record.outcome for record in records]
    rows = {name: [each for each in outcomes if each.block.generator == name] for name in GENERATORS}
    rows |= {"all": outcomes, "this compiler": [each.outcome for each in records if each.compiler == release_digest()]}
    titles = ("Verilog", "interpreter", "with a budget", "left out", "failed", "CPU seconds")
    yield f"\n{'':<14}" + "".join(f"{title:>15}" for title in titles)
    for name, own in rows.items():
        figures = [sum(each.passed for each in own if each.block.verilog is verilog) for verilog in (True, False)]
        figures += [sum(each.budgeted for each in own), sum(each.left_out for each in own)]
        figures += [sum(len(found.seeds) for each in own for found in each.findings)]
        figures += [round(sum(each.seconds for each in own))]
        yield f"{name:<14}" + "".join(f"{figure:>15,}" for figure in figures)
    searched, drawn = (set().union(*(getattr(each, how) for each in outcomes)) for how in ("searched", "drawn"))
    simulated = set().union(*(each.searched | each.drawn for each in outcomes if each.block.verilog))
    gaps = {
        "Never reached": everything() - searched - drawn,
        "Reached by random choices, never by the search": drawn - searched,
        "Reached on the interpreter, never on the Verilog": (searched | drawn) - simulated,
    }
    yield from (f"\n{title}: {', '.join(sorted(names)) or 'nothing'}" for title, names in gaps.items())


if __name__ == "__main__":
    try:
        sys.exit(main())
    except CompileError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit("stopped; the same command goes on from here")
