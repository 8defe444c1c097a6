"""Builds that are killed, that meet a full disk, or that run side by side lose nothing and leave nothing behind."""

import errno
import os
import shutil
import signal
import subprocess
import sys
import time
from itertools import count

import pytest
from support.commands import HEADRACE, attempt, succeed

from headrace.driver.outputs import install, workspace, write_files
from headrace.scratch import scratch_folder
from headrace.toolchain.cache import cached

SOURCE = "#include <HLS/hls.h>\ncomponent int scale(int x) { return x * FACTOR; }\n"
RTL = ["i++", "-march=CycloneV", "--simulator", "none", "q.cpp", "-o", "q"]
PIN = "set_location_assignment PIN_A1 -to clock"
WRITES = ("os.mkdir", "os.rename", "os.remove", "os.rmdir", "shutil.copyfile")


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def build(folder, release):
    """The steps of a build that write, with a cache entry, a program and a project that changes in every way."""
    cached("kind", [str(release)], lambda into: (into / "data").write_text("made"))
    files = {"same.v": "same", "top.v": f"top {release}", f"only{release}/part.v": "part", "q.qsf": "FAMILY\nSEED\n"}
    with workspace(folder / "q") as scratch:
        write_files(scratch, {"program": str(release)} | {f"q.prj/{name}": text for name, text in files.items()})
        return install({scratch / "q.prj": folder / "q.prj", scratch / "program": folder / "q"})


def is_stopped_at(step, fault, work):
    """Runs `work` in a child, whose `step`th change to the disk is its last, or is the first that finds no room."""
    if child := os.fork():
        return os.waitpid(child, 0)[1] != 0
    steps = count()

    def hook(event, arguments):
        creates = event == "os.mkdir" or (event == "open" and arguments[2] & os.O_CREAT)
        if fault == "kill" and (creates or event in WRITES) and next(steps) == step:
            os.kill(os.getpid(), signal.SIGKILL)
        if fault == "full disk" and creates and next(steps) >= step:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    try:
        sys.addaudithook(hook)
        work()
        os._exit(0)
    finally:
        os._exit(1)


@pytest.mark.parametrize("fault", ["kill", "full disk"])
@pytest.mark.parametrize("is_first", [True, False], ids=["first build", "rebuild"])
def test_the_next_build_makes_good_a_fault_at_any_step(tmp_path, monkeypatch, fault, is_first):
    def start(name):
        monkeypatch.setenv("HEADRACE_CACHE", str(tmp_path / f"{name}.cache"))
        (folder := tmp_path / name).mkdir()
        if not is_first:
            build(folder, 1)
            write_files(folder, {"q.prj/q.qsf": f"FAMILY\nSEED\n{PIN}\n", "q.prj/notes.txt": "mine"})
        return folder

    build(undisturbed := start("undisturbed"), 3)
    for step in count():
        folder = start(f"step{step}")
        if not is_stopped_at(step, fault, lambda: build(folder, 2)):  # noqa: B023
            break
        assert is_first or PIN in (folder / "q.prj/q.qsf").read_text(), step
        assert build(folder, 3) == [], step
        assert contents(folder) == contents(undisturbed), step
        assert sorted(path.name for path in folder.iterdir()) == ["q", "q.prj"], step
        cache = tmp_path / f"step{step}.cache"
        assert [*cache.glob("*/locks/*"), *cache.glob("*/entries/*.partial")] == [], step
    assert step > 10


def test_a_scratch_folder_that_is_in_use_stays(tmp_path):
    with scratch_folder(tmp_path) as first, scratch_folder(tmp_path) as second:
        assert first.is_dir() and second.is_dir()
    assert not any(tmp_path.iterdir())


def test_a_killed_compiler_leaves_nothing_once_another_has_run(tmp_path):
    (tmp_path / "q.cpp").write_text(SOURCE)
    with subprocess.Popen([*HEADRACE, *RTL, "-DFACTOR=3"], cwd=tmp_path, start_new_session=True) as compiler:
        while compiler.poll() is None and not any(tmp_path.glob(".headrace-*[!k]")):
            time.sleep(0.002)
        os.killpg(compiler.pid, signal.SIGKILL)
    assert any(tmp_path.glob(".headrace-*"))
    succeed(tmp_path, *RTL, "-DFACTOR=3")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["q.cpp", "q.prj"]


def test_two_builds_at_once_share_an_empty_cache_and_leave_one_whole_project(tmp_path, monkeypatch):
    monkeypatch.setenv("HEADRACE_CACHE", str(tmp_path / "cache"))
    (tmp_path / "q.cpp").write_text(SOURCE.replace("int", "float"))  # The operator is built in the cache.
    builds = [subprocess.Popen([*HEADRACE, *RTL, f"-DFACTOR={factor}"], cwd=tmp_path) for factor in (3, 5)]
    assert [each.wait() for each in builds] == [0, 0]
    together = contents(tmp_path / "q.prj")
    factor = 3 if b"FACTOR=3" in (tmp_path / "q.prj/reports/commands.json").read_bytes() else 5
    shutil.rmtree(tmp_path / "q.prj")
    succeed(tmp_path, *RTL, f"-DFACTOR={factor}")
    assert contents(tmp_path / "q.prj") == together
    assert not any(tmp_path.glob("cache/*/locks/*"))


def test_a_full_disk_is_explained(tmp_path):
    (tmp_path / "q.cpp").write_text(SOURCE)
    done = attempt(tmp_path, "i++", "-DFACTOR=3", "-c", "q.cpp", "-o", "/dev/full")
    assert (done.returncode, done.stderr.splitlines()[0]) == (1, "headrace: error: a disk is full")
