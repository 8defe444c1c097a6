"""Gives damaged files to each parser of ours. It must take one, or refuse it with its place, within limits."""

import argparse
import contextlib
import io
import json
import re
import resource
import shutil
import signal
import struct
import sys
import tempfile
import traceback
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from random import Random

from fuzz.mutations import mutate, mutate_json
from headrace.cli import aoc
from headrace.diagnostics import CompileError
from headrace.driver.designs import import_designs
from headrace.driver.log import Log
from headrace.driver.opencl import read_units
from headrace.explore.build import build
from headrace.explore.search import explore
from headrace.frontend.llvm.module import Module
from headrace.frontend.manifest import read_manifest
from headrace.frontend.opencl.channels import rewrite_channels
from headrace.frontend.opencl.exact_widths import rewrite_exact_widths
from headrace.frontend.opencl.program import link_program
from headrace.frontend.opencl.translate import translate
from headrace.frontend.source.rewrite import rewrite
from headrace.frontend.source.task_calls import rewrite_task_calls
from headrace.frontend.units import DeviceModule
from headrace.ir.parser import parse_design
from headrace.ir.verifier import InvalidIR, verify
from headrace.plan.choices import encode_choices, read_choices
from headrace.report import print_report
from headrace.targets.boards import find_board
from headrace.toolchain.opencl import check_image

_SAMPLES, _TESTS = Path(__file__).with_name("samples"), Path(__file__).parents[1] / "tests"
_STORED = _TESTS / "stored" / "files"
_MOST_SECONDS, _MOST_BYTES = 5, 2 << 30
_UNIT_HEADER = struct.Struct("<8sIQ")


@dataclass(frozen=True)
class Parser:
    path: Path
    """Where `read` looks for its input."""
    samples: list[bytes]
    read: Callable[[], object]
    mutate: Callable[[bytes, Random], bytes] = mutate
    refusals: tuple[type[Exception], ...] = ()
    """Besides a located CompileError."""


class _TooSlow(BaseException):
    pass


def _text(path: Path) -> str:
    return path.read_text(errors="surrogateescape")


def _program_ir(folder: Path) -> Parser:
    path, cases = folder / "case.ir", sorted((_TESTS / "passes" / "cases").glob("*.ir"))
    samples = [part.encode() for case in cases for part in case.read_text().split("# becomes\n")]
    return Parser(path, samples, lambda: verify(parse_design(_text(path)), linked=False), refusals=(InvalidIR,))


def _llvm_ir(folder: Path) -> Parser:
    """It reads only what Clang wrote, so a failure is an internal error. It must still come at once."""

    def read() -> None:
        module = Module(_text(folder / "unit.ll"))
        for symbol in module.function_texts:
            for block in module.function(symbol).blocks:
                module.debug.location(block.debug)
        for symbol in module.global_texts:
            module.variable(symbol)

    text, _ = translate(_SAMPLES / "kernels.cl", [], "strict", False)
    failures = LookupError, ValueError, TypeError, AssertionError, AttributeError, ArithmeticError, RuntimeError
    return Parser(folder / "unit.ll", [text.encode()], read, refusals=(*failures, struct.error))


def _directives(folder: Path) -> Parser:
    def read() -> None:
        text = '# 1 "a.cpp"\n' + _text(folder / "a.cpp").replace("cl_intel_channels", "(1)")  # as if preprocessed
        rewrite(rewrite_task_calls(text), cplusplus=True)
        rewrite(rewrite_channels(rewrite_exact_widths(text), "strict"), cplusplus=False)

    return Parser(folder / "a.cpp", [(_SAMPLES / each).read_bytes() for each in ("kernels.cl", "loops.txt")], read)


def _board(folder: Path, name: str) -> Parser:
    shutil.copytree(_SAMPLES / "board", folder, dirs_exist_ok=True)
    return Parser(folder / name, [(folder / name).read_bytes()], lambda: find_board("", folder))


def _manifest(folder: Path) -> Parser:
    shutil.copy(_STORED / "flip.cl", folder)
    samples = [(_STORED / "flip.xml").read_bytes()]
    samples.append(samples[0].replace(b"<ATTRIBUTES>", b'<ATTRIBUTES><PARAMETER name="N" value="3"/>'))
    (folder / "flip.v").write_text((_STORED / "flip.v").read_text().replace("flip (", "flip #(parameter N = 1) ("))
    return Parser(folder / "flip.xml", samples, lambda: read_manifest(folder / "flip.xml"))


def _image(folder: Path) -> Parser:
    return Parser(folder / "a.aocx", [(_STORED / "fill.aocx").read_bytes()], lambda: check_image(folder / "a.aocx"))


def _object(folder: Path) -> Parser:
    def mutate_unit(data: bytes, random: Random) -> bytes:
        if random.random() < 0.3:
            return mutate(data, random)
        magic, version, size = _UNIT_HEADER.unpack_from(data)
        payload = zlib.compress(mutate_json(zlib.decompress(data[_UNIT_HEADER.size :][:size]), random))
        return _UNIT_HEADER.pack(magic, version, len(payload)) + payload

    samples = [(_STORED / name).read_bytes() for name in ("fill.aoco", "flip.aoclib", "scale.o")]
    samples[-1] = re.split(b"(?=HEADRACE\x01)", samples[-1])[1]
    samples[-1] = samples[-1][: _UNIT_HEADER.size + _UNIT_HEADER.unpack_from(samples[-1])[2]]
    return Parser(folder / "a.aoco", samples, lambda: read_units(folder / "a.aoco"), mutate_unit)


def _choices(folder: Path) -> Parser:
    options, path = aoc.read_options(["-rtl", "kernels.cl"]), folder / "choices.json"
    program = link_program([translate(_SAMPLES / "kernels.cl", [], "strict", False)[0]], (), {}, False, "")
    units = [DeviceModule(kernels=tuple(program.sources)), *map(DeviceModule, program.modules)]
    (design,) = import_designs(units, options, Log(echo=False))
    sample = encode_choices({design.name: explore(design, options.target).choices})

    def read() -> None:
        for choices in read_choices(path).values():
            build(design, options.target, choices)

    return Parser(path, [sample], read, mutate_json)


def _report(folder: Path, name: str) -> Parser:
    def read() -> None:
        with contextlib.redirect_stdout(io.StringIO()):
            print_report(folder, as_json=False)

    shutil.copytree(_TESTS / "report" / "stored", folder / "reports")
    (folder / "reports" / "report.html").touch()
    path = folder / "reports" / name
    return Parser(path, [json.dumps(json.loads(path.read_text())).encode()], read, mutate_json)


PARSERS: dict[str, Callable[[Path], Parser]] = {
    "ir": _program_ir,
    "llvm": _llvm_ir,
    "directives": _directives,
    "board_env": lambda folder: _board(folder, "board_env.xml"),
    "board_spec": lambda folder: _board(folder, "hardware/small/board_spec.xml"),
    "manifest": _manifest,
    "image": _image,
    "object": _object,
    "choices": _choices,
    "report": lambda folder: _report(folder, "report.json"),
    "profile": lambda folder: _report(folder, "profile.json"),
}


def failures(name: str, seeds: range) -> Iterator[tuple[int, str, bytes]]:
    """Each with its seed, its cause and its input."""
    with tempfile.TemporaryDirectory() as scratch:
        parser = PARSERS[name](Path(scratch))
        for sample in parser.samples:  # One that is refused would test little.
            parser.path.write_bytes(sample)
            parser.read()
        for seed in seeds:
            random = Random(seed)
            data = parser.mutate(random.choice(parser.samples), random)
            parser.path.write_bytes(data)
            if cause := _failure(parser):
                yield seed, cause, data


def _failure(parser: Parser) -> str:
    def stop(*_: object) -> None:
        raise _TooSlow

    before = signal.signal(signal.SIGVTALRM, stop)
    signal.setitimer(signal.ITIMER_VIRTUAL, _MOST_SECONDS)
    try:
        parser.read()
    except CompileError as error:
        return "" if error.diagnostic.location.file and str(error) else f"no place: {error}"
    except parser.refusals:
        pass
    except (Exception, _TooSlow) as error:
        ours = [
            frame for frame in traceback.extract_tb(error.__traceback__) if "headrace" in Path(frame.filename).parts
        ]
        return f"{type(error).__name__} at {Path(ours[-1].filename).name}:{ours[-1].lineno}: {str(error)[:100]!a}"
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)
    return ""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", default="0:1000", help="first:end")
    parser.add_argument("--only", choices=PARSERS, action="append", help="a parser to try; all by default")
    parser.add_argument("--keep", type=Path, default=Path("fuzz-results"), help="where failing inputs go")
    options = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_DATA, (_MOST_BYTES, _MOST_BYTES))
    seeds, places = range(*map(int, options.seeds.split(":"))), set()
    for name in options.only or PARSERS:
        failed = 0
        for seed, cause, data in failures(name, seeds):
            failed += 1
            if (place := cause.partition(": ")[0]) not in places:
                places.add(place)
                options.keep.mkdir(exist_ok=True)
                (options.keep / f"{name}{seed}").write_bytes(data)
                print(f"{name}, seed {seed}: {cause}", flush=True)
        print(f"{name}: {failed} of {len(seeds)} failed", flush=True)
    return int(bool(places))


if __name__ == "__main__":
    sys.exit(main())
