"""An OpenCL host on a simulated ULX3S, through its serial line, and all that can go wrong there."""

import json
import os
import re
import select
import socket
import threading
import time
from contextlib import chdir, contextmanager, suppress
from pathlib import Path

import numpy as np
import pytest
from support.commands import HEADRACE, attempt, succeed
from support.verilog_tools import assert_lint_clean

from headrace.boards import bitstream
from headrace.cli import aoc
from headrace.diagnostics import CompileError
from headrace.toolchain import synthesis

PATIENT = {"HEADRACE_BOARD_TIMEOUT": "60"}
OTHER = "__kernel void other(__global int *a, int n) {\n  for (int i = 0; i < n; i++) a[i] = a[i] * a[i] + n;\n}\n"
FAILED = "OUT_OF_RESOURCES"


def test_a_host_runs_its_kernels_on_the_simulated_board(run, tmp_path):
    done = run("everything", "simulated", HEADRACE_PROFILE="profile.json")
    words = np.random.default_rng(1).integers(0, 1 << 32, 700, np.uint32)
    assert done.stdout.splitlines() == [*(f"word {word}" for word in words[:40]), "done"], done.stderr
    (design,) = json.loads((tmp_path / "profile.json").read_text())["designs"]
    assert {each["name"]: each["calls"] for each in design["kernels"]} == {
        "scale": 2,
        "produce": 1,
        "consume": 1,
        "spin": 1,
    }
    assert [each["count"] for each in design["counters"] if (each["kind"], each["subject"]) == ("words", "passed")] == [
        101
    ]


def test_a_deadlock_is_explained_as_in_a_simulation(run, terminal):
    done = run("starves", terminal, **PATIENT)
    assert done.returncode == 1
    assert all(word in done.stderr for word in ("deadlock", "kernels.cl:16", "passed")), done.stderr


def test_an_endless_kernel_is_named_and_reset(run, terminal):
    done = run("spins", terminal, HEADRACE_MAX_CYCLES="20000", **PATIENT)
    assert FAILED in done.stdout
    assert "'spin' has not returned" in done.stderr and "kernels.cl:23: note: 'spin' is in this loop" in done.stderr
    after = run("scales", terminal, **PATIENT)
    assert (after.stdout, after.stderr) == ("done\n", "")


def test_a_kernel_that_a_dead_host_left_is_named_and_reset(run, terminal, tmp_path):
    def aocl(command):
        return succeed(tmp_path, *HEADRACE, "aocl", command, HEADRACE_BOARD=terminal, **PATIENT).stdout

    run("dies_spinning", terminal, **PATIENT)
    assert "Running: 'spin'" in aocl("list-devices")
    said = aocl("diagnose")
    assert all(each in said for each in ("Running: 'spin'", "were reset", "Memory: 32 MiB", "DIAGNOSTIC_PASSED"))
    run("dies_spinning", terminal, **PATIENT)
    after = run("scales", terminal, **PATIENT)
    assert after.stdout == "done\n" and "an earlier host left 'spin' running" in after.stderr


def test_a_buffer_that_the_board_has_no_room_for_is_an_error(run, terminal):
    done = run("overflows", terminal, **PATIENT)
    assert FAILED in done.stdout and "34603008 bytes finds no room in the board's 32 MiB" in done.stderr


@contextmanager
def cable(terminal, spoil):
    """A line to the board, on the loopback address. `spoil` gets the data, its direction and the bytes so far."""

    def carry():
        connection, _ = server.accept()
        line, passed = os.open(terminal, os.O_RDWR | os.O_NOCTTY), 0
        with connection, os.fdopen(line, "r+b", buffering=0) as board, suppress(ConnectionError):
            while True:
                outward = connection in select.select([connection, board], [], [])[0]
                data = connection.recv(4096) if outward else board.read(4096)
                if not data or (carried := spoil(data, outward, passed)) is None:
                    return
                passed += len(data)
                (board.write if outward else connection.sendall)(carried)

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=carry, daemon=True).start()
        yield "tcp:{}:{}".format(*server.getsockname())


def flipped(data):
    return bytes([*data[: len(data) // 2], data[len(data) // 2] ^ 0x10, *data[len(data) // 2 + 1 :]])


def test_a_noisy_link_gives_the_right_results(run, terminal):
    """Replies are lost too, so reads that clear a register, and writes that start a kernel, are repeated."""
    requests = []

    def spoil(data, outward, _):
        requests.extend([data] * outward)
        is_first_try = requests.count(requests[-1]) == 1
        is_start = bytes.fromhex("f1000100 08000080") in requests[-1]
        is_poll = bytes.fromhex("f0000100 30000080") in requests[-1]
        if is_first_try and (len(data) > 1000 if outward else is_start or is_poll):
            return flipped(data) if outward else data[1:-1] * 2
        return data

    with cable(terminal, spoil) as link:
        done = run("scales", link, HEADRACE_BOARD_TIMEOUT="16", HEADRACE_PROFILE="profile.json")
    assert (done.stdout, done.stderr) == ("done\n", "")
    assert len(requests) - len(set(requests)) >= 3


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda data, outward: None, "was closed|reset by peer"),
        (lambda data, outward: b"", "gave no reply for 2 s"),
        (lambda data, outward: flipped(data) if outward else data, "gave no reply for 2 s"),
        (
            lambda data, outward: data if outward else bytes(byte ^ (byte < 0x80) for byte in data),
            "garbled replies for 2 s",
        ),
    ],
    ids=["drops", "stalls", "garbles_requests", "garbles_replies"],
)
def test_a_broken_link_ends_in_an_error_from_the_api(run, terminal, spoil, message):
    broken_at = []

    def from_halfway(data, outward, passed):
        broken_at.extend([time.monotonic()] * (passed > 4000))
        return spoil(data, outward) if broken_at else data

    with cable(terminal, from_halfway) as link:
        done = run("scales", link, HEADRACE_BOARD_TIMEOUT="2")
    assert FAILED in done.stdout and re.search(message, done.stderr), done.stderr
    assert time.monotonic() - broken_at[0] < 30


def test_what_is_no_serial_device_is_not_written_to(run, tmp_path):
    (tmp_path / "notes").write_text("mine")
    done = run("scales", "notes")
    assert FAILED in done.stdout and "it is not a serial device" in done.stderr
    assert (tmp_path / "notes").read_text() == "mine"


@pytest.fixture
def build(tmp_path, monkeypatch):
    """Runs `aoc -board=ulx3s`, with given results in place of those of the tools that take minutes."""

    def build(source, cells, megahertz=60):
        path = [{"type": "setup", "delay": 25.0, "to": {"cell": "late"}}]
        report = {"fmax": {"clk": {"achieved": megahertz, "constraint": 50}}}
        report["critical_paths"] = [{"from": "posedge clk", "to": "posedge clk", "path": path}]

        def map_to_cells(sources, _):
            (name,) = (each for each in sources.files if each.endswith("_process.v"))
            lines = (sources.folder / name).read_text().splitlines()
            line = next(number for number, text in enumerate(lines, 1) if " * " in text and "k.cl:2" in text)
            multiplier = {"type": "MULT18X18D", "attributes": {"src": f"rtl/{name}:{line}.1-{line}.2"}}
            path.insert(0, {"type": "logic", "delay": 4.0, "to": {"cell": "product"}})
            return {"netnames": {}, "cells": {"product": multiplier} | {str(n): {"type": "LUT4"} for n in range(cells)}}

        monkeypatch.setattr(synthesis, "map_to_cells", map_to_cells)
        monkeypatch.setattr(synthesis, "route", lambda *given: (given[-1].configuration.touch(), report)[1])
        monkeypatch.setattr(synthesis, "pack", lambda _, output: output.write_bytes(b"the bitstream"))
        monkeypatch.setattr(bitstream, "cached", cached_here)
        (tmp_path / "k.cl").write_text(source)
        with chdir(tmp_path):
            aoc.main(["-board=ulx3s_12f", "k.cl"])
        return tmp_path / "k.aocx"

    def cached_here(kind, key, make, cached=bitstream.cached):
        if kind != "bitstream":
            return cached(kind, key, make)
        (tmp_path / kind).mkdir()
        make(tmp_path / kind)
        return tmp_path / kind

    return build


@pytest.mark.parametrize(
    ("cells", "megahertz", "message"),
    [
        (13_000, 60, "does not fit: with the board's own logic it needs 13,000 LUT4s"),
        (9, 34.5, "reaches 34.5 MHz of 50.0"),
    ],
)
def test_a_design_that_misses_is_an_error_with_its_lines(build, tmp_path, cells, megahertz, message):
    with pytest.raises(CompileError, match=f"(?s){message}.*k.cl:2: note: .*a\\[i\\] \\* a\\[i\\]"):
        build(OTHER, cells, megahertz)
    assert (tmp_path / "k/reports").is_dir() and not (tmp_path / "k.aocx").exists()
    assert not list(tmp_path.glob("k/board/*.bit"))


def test_an_image_carries_its_bitstream_and_knows_its_own_design(build, run, terminal, tmp_path):
    other = build(OTHER.replace("other", "spin").replace(", int n", "").replace(" n", " 9"), 9)
    assert (tmp_path / "k/board/k_di.bit").read_bytes() == b"the bitstream"
    assert succeed(tmp_path, *HEADRACE, "aocl", "binedit", other, "print", ".acl.fpga.bin").stdout == "the bitstream"
    assert_lint_clean(
        [path for path in (tmp_path / "k/board/rtl").iterdir() if path.name.startswith("k")], "kernel_system"
    )

    loader = tmp_path / "openFPGALoader"
    loader.write_text('#!/bin/sh\necho "$1 $2 $(cat "$3")"\n')
    loader.chmod(0o755)
    loaded = succeed(tmp_path, *HEADRACE, "aocl", "program", "acl0", other, PATH=f"{tmp_path}:{os.environ['PATH']}")
    assert "--board ulx3s the bitstream" in loaded.stdout
    loader.write_text("#!/bin/sh\nexit 1\n")
    refused = attempt(tmp_path, *HEADRACE, "aocl", "program", "acl0", other, PATH=f"{tmp_path}:{os.environ['PATH']}")
    assert refused.returncode == 1 and "Program succeed" not in refused.stdout

    done = run("spins", terminal, image=other, **PATIENT)
    assert FAILED in done.stdout and "holds another design" in done.stderr and "'scale', 'produce'" in done.stderr
    assert "Running: none" in succeed(tmp_path, *HEADRACE, "aocl", "list-devices", HEADRACE_BOARD=terminal).stdout

    if not list(Path("/dev/serial/by-id").glob("*ULX3S*")):
        done = run("spins", "", image=other)
        assert FAILED in done.stdout and "no ulx3s_12f board was found" in done.stderr
        assert "HEADRACE_BOARD=/dev/ttyUSB0" in done.stderr and "HEADRACE_BOARD=simulated" in done.stderr
