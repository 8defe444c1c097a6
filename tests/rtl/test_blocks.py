"""Each bench checks its block against a model in every cycle, and prints figures for the test to judge."""

from importlib.resources import files
from pathlib import Path

import pytest
from support.verilog_tools import assert_lint_clean, run_icarus, run_yosys

BENCHES = Path(__file__).parent / "benches"
SHAPE = ("ADDRESS_BITS", "LINE_BYTES", "BYTES", "ALIGN")
SHAPES = [
    (64, 64, 4, 4),
    (48, 16, 4, 1),
    (12, 16, 12, 4),
    (12, 8, 8, 1),
    (32, 8, 8, 8),
    (12, 8, 3, 2),
    (12, 8, 3, 4),
    (12, 4, 2, 16),
    (10, 1, 1, 1),
    (4, 8, 2, 1),
    (3, 8, 2, 2),
    (33, 128, 2, 2),
]
# (BYTES, ALIGN, START, STRIDE) on lines of 16 bytes
STREAMS = [(4, 4, 0, 4), (4, 1, 1, 4), (3, 1, 0, 3), (12, 4, 0, 12), (16, 1, 5, 16), (4, 4, 8, 48), (4, 1, 3, 32)]
COUNT = 200
LOAD_UNITS = ("load_unit", "word_unit", "gather_unit")


def sources(block):
    return [
        files("headrace.rtl") / "blocks" / f"{name}.v"
        for name in sorted({block, "fifo", *["picker"] * (block in LOAD_UNITS)})
    ]


def simulate(folder, block, **parameters):
    options = [f"-Pbench.{name}={value}" for name, value in parameters.items()]
    bench = BENCHES / f"{'load_unit' if block in LOAD_UNITS else block}_bench.v"
    output = run_icarus(folder, [*sources(block), bench], f"-D{block.upper()}", "-g2012", f"-I{BENCHES}", *options)
    return {name: int(value) for name, value in (figure.split("=") for figure in output.splitlines()[0].split())}


def lint(block, **parameters):
    options = [f"-G{name}={value}" for name, value in parameters.items()]
    # Files take their modules' names when a design is printed.
    assert_lint_clean(sources(block), f"headrace_{block}", "-Wno-DECLFILENAME", *options)


def stream(size, align, start, stride):
    """The parameters of a bench without stalls, and how many lines its accesses touch."""
    lines = {(start + stride * index + byte) // 16 for index in range(COUNT) for byte in range(size)}
    shape = dict(zip(SHAPE, (16, 16, size, align), strict=True))
    return shape | {"START": start, "STRIDE": stride, "COUNT": COUNT}, len(lines)


@pytest.mark.parametrize("depth", [1, 2, 3, 4, 5, 16, 17, 32, 100])
def test_fifo(tmp_path, depth):
    parameters = {"WIDTH": 1 if depth == 4 else 20, "DEPTH": depth}
    lint("fifo", **parameters)
    figures = simulate(tmp_path, "fifo", **parameters)
    assert figures["fullest"] == depth
    assert figures["words"] > 1000


def test_a_deep_fifo_is_one_block_ram_and_little_else():
    script = "chparam -set WIDTH 32 -set DEPTH 200 headrace_fifo; synth_ecp5 -top headrace_fifo"
    cells = run_yosys(sources("fifo"), script)
    assert cells["DP16KD"] == 1
    assert cells["TRELLIS_FF"] < 32


@pytest.mark.parametrize("index", range(len(SHAPES)))
def test_load_unit_under_stalls(tmp_path, index):
    requests, lines = [(20, 18), (5, 3), (1, 1), (17, 2), (2, 17)][index % 5]
    parameters = dict(zip(SHAPE, SHAPES[index], strict=True)) | {"REQUESTS": requests, "LINES": lines}
    parameters["BUFFERED"] = (index + 1) % 2
    parameters["LATE"] = 2 * (parameters["BUFFERED"] and parameters["LINE_BYTES"] >= 8 * parameters["ALIGN"])
    lint("load_unit", **parameters)
    assert simulate(tmp_path, "load_unit", LATENCY=1 + index % 3, **parameters)["lines"] > 0


@pytest.mark.parametrize("accesses", [*STREAMS, (4, 1, 0, 1), (16, 16, 0, 16)])
@pytest.mark.parametrize("port_latency", [1, 10, 100])
def test_load_unit_answers_a_stream_at_full_rate(tmp_path, accesses, port_latency):
    parameters, lines = stream(*accesses)
    size, _, start, _ = accesses
    parameters["BUFFERED"] = int(size == 4)
    latency = port_latency + 2 + (start + size > 16) + (port_latency == 100) + parameters["BUFFERED"]
    figures = simulate(tmp_path, "load_unit", LATENCY=port_latency, REQUESTS=latency, LINES=latency, **parameters)
    assert figures == {"latency": latency, "bubbles": 0, "lines": lines}


@pytest.mark.parametrize("shape", SHAPES[1:6])
def test_load_unit_asks_only_for_lines_with_enabled_bytes(tmp_path, shape):
    parameters = dict(zip(SHAPE, shape, strict=True)) | {"PARTIAL": 1}
    lint("load_unit", **parameters)
    assert simulate(tmp_path, "load_unit", **parameters)["lines"] > 0


@pytest.mark.parametrize("shape", [(64, 64, 4, 4), (12, 8, 1, 1), (9, 16, 2, 2)])
@pytest.mark.parametrize("block", LOAD_UNITS[1:])
def test_units_of_single_words_under_stalls(tmp_path, block, shape):
    """The count of lines wraps many times."""
    sizes = {"REQUESTS": 20} | ({"LINES": 32, "LATE": 1, "NUMBER_BITS": 6} if block == "gather_unit" else {})
    lint(block, **dict(zip(SHAPE[:3], shape, strict=False)), **sizes)
    assert simulate(tmp_path, block, LATENCY=2, **dict(zip(SHAPE, shape, strict=True)), **sizes)["lines"] > 64


@pytest.mark.parametrize(("block", "latency", "lines"), [("word_unit", 105, COUNT), ("gather_unit", 106, 16)])
def test_units_of_single_words_take_one_a_cycle(tmp_path, block, latency, lines):
    """The addresses go round 16 lines."""
    parameters = stream(4, 4, 0, 48)[0] | {"ADDRESS_BITS": 8, "REQUESTS": 108, "LINES": 256}
    assert simulate(tmp_path, block, LATENCY=100, **parameters) == {"latency": latency, "bubbles": 0, "lines": lines}


def test_load_unit_can_be_told_to_reuse_nothing(tmp_path):
    parameters, _ = stream(*STREAMS[0])
    assert simulate(tmp_path, "load_unit", NEVER_REUSE=1, **parameters) == {"latency": 3, "bubbles": 0, "lines": COUNT}


@pytest.mark.parametrize("shape", SHAPES)
def test_store_unit_under_stalls(tmp_path, shape):
    parameters = dict(zip(SHAPE, shape, strict=True))
    lint("store_unit", **parameters)
    assert simulate(tmp_path, "store_unit", **parameters)["stalls"] > 0


@pytest.mark.parametrize("accesses", STREAMS)
def test_store_unit_takes_a_stream_at_full_rate(tmp_path, accesses):
    parameters, lines = stream(*accesses)
    assert simulate(tmp_path, "store_unit", **parameters) == {"stalls": 0, "writes": lines, "linger": 19}


@pytest.mark.parametrize("shape", SHAPES[:4])
def test_store_unit_counts_the_stores_that_the_port_takes(tmp_path, shape):
    parameters = dict(zip(SHAPE, shape, strict=True)) | {"AWAITED": 1}
    lint("store_unit", **parameters)
    assert simulate(tmp_path, "store_unit", **parameters)["writes"] > 0


def test_store_unit_can_be_told_to_merge_nothing(tmp_path):
    parameters, _ = stream(*STREAMS[0])
    assert simulate(tmp_path, "store_unit", NEVER_MERGE=1, **parameters) == {"stalls": 0, "writes": COUNT, "linger": 3}
