"""`headrace sweep`, on local processes and on a Dask cluster that the test starts on the loopback address."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import ExitStack

import pytest
from support.commands import HEADRACE, attempt, succeed

from headrace.driver.log import Log
from headrace.driver.workers import Lost, Workers, run_jobs
from headrace.report.sweep import mark_best

SOURCE = """#include "HLS/hls.h"
#include <stdio.h>
#include "factor.h"
int expected(int n);
component int powers(int n) {
  unsigned h = 1;
  for (int i = 0; i < n; i++) h = h * h * FACTOR + i;
  return h;
}
int main() {
  int n;
  FILE *data = fopen("../data/count.txt", "r");
  return !data || fscanf(data, "%d", &n) != 1 || powers(n) != expected(n);
}
"""
HELPER = "int expected(int n) { unsigned h = 1; for (int i = 0; i < n; i++) h = h * h * 3 + i; return h; }"
HOST = """import sys, numpy, pyopencl as cl
devices = next(each for each in cl.get_platforms() if each.name.startswith("Headrace")).get_devices()[:1]
queue = cl.CommandQueue(cl.Context(devices))
program = cl.Program(queue.context, devices, [open(sys.argv[1], "rb").read()]).build()
program.fill(queue, (1,), (1,), words := cl.Buffer(queue.context, 0, 256), numpy.int32(7)).wait()
"""
SIX = ["--budgets", "none,dsps=64+rams=40", "--clocks", "50MHz,100MHz,300MHz", "--send", "../data"]
FIGURES = ("budget", "clock", "cycles", "luts", "dsps", "rams", "mhz", "best")
QUICK = {"HEADRACE_SHORT_RUN": "1"}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    root = tmp_path_factory.mktemp("sweep") / "my é project"
    files = {"build/top.cpp": SOURCE, "include/factor.h": "#define FACTOR 3\n", "data/count.txt": "100\n"}
    for name, text in (files | {"lib/helper.cpp": HELPER}).items():
        (root / name).parent.mkdir(parents=True)
        (root / name).write_text(text)
    succeed(root / "lib", "g++", "-c", "helper.cpp")
    succeed(root / "lib", "ar", "rcs", "libhelper.a", "helper.o")
    flags = ["-march=ECP5", "--simulator", "none", "-I../include", "-L../lib", "-lhelper"]
    succeed(root / "build", "i++", "top.cpp", *flags, "-o", "top")
    return root


@pytest.fixture
def folder(original, tmp_path):
    return shutil.copytree(original, tmp_path / original.name) / "build"


def points(folder, project="top.prj"):
    path = folder / project / "reports/sweep.json"
    return json.loads(path.read_text())["points"] if path.exists() else []


def sweep(folder, *words):
    return succeed(folder, *HEADRACE, "sweep", *words, **QUICK)


def start(stack, folder, *command, **environment):
    process = subprocess.Popen(
        command, cwd=folder, env=os.environ | environment, stderr=subprocess.DEVNULL, start_new_session=True
    )
    stack.enter_context(process)
    stack.callback(process.kill)
    return process


def wait_for(condition):
    for _ in range(6000):
        if condition():
            return
        time.sleep(0.05)
    raise TimeoutError


def test_a_cluster_that_loses_a_worker_measures_what_an_interrupted_local_sweep_does(folder, tmp_path):
    with ExitStack() as stack:
        local = start(stack, folder, *HEADRACE, "sweep", "top", "-j1", *SIX, **QUICK)
        wait_for(lambda: len(points(folder)) >= 2)
        local.send_signal(signal.SIGINT)
        assert local.wait() == 130
    known = len(points(folder))
    assert f"{known} of 6 points are known" in sweep(folder, "top", *SIX).stderr
    here = [[point[name] for name in FIGURES] for point in points(folder)]
    assert len(here) == 6
    assert 100 <= points(folder)[0]["cycles"] < points(folder)[2]["cycles"]

    (folder / "top.prj/reports/sweep.json").unlink()
    dask, file = [sys.executable, "-m", "dask"], tmp_path / "scheduler.json"
    loopback = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0", f"--scheduler-file={file}"]
    disks = [tmp_path / "first", tmp_path / "second"]
    with ExitStack() as stack:
        start(stack, tmp_path, *dask, "scheduler", "--port=0", *loopback)
        wait_for(lambda: file.exists() and file.read_text().endswith("}"))
        for disk in disks:
            disk.mkdir()
        words = [*dask, "worker", "--no-nanny", "--nthreads=1", *loopback]
        workers = [start(stack, disk, *words, TMPDIR=str(disk)) for disk in disks]
        address = json.loads(file.read_text())["address"]
        remote = start(stack, folder, *HEADRACE, "sweep", "top", *SIX, "--scheduler", address, **QUICK)
        wait_for(lambda: points(folder))
        for name in ("include", "data", "lib"):  # The workers cannot be reading these.
            shutil.rmtree(folder.parent / name)
        wait_for(lambda: any(disks[0].glob(".headrace-*")))
        workers[0].kill()
        assert remote.wait() == 0
    assert [[point[name] for name in FIGURES] for point in points(folder)] == here


def test_a_point_is_measured_again_when_what_it_depends_on_changes(folder):
    def known():
        return "known" in sweep(folder, "top", "--clocks", "50MHz", "--send", "../data").stderr

    assert not known()
    before = points(folder)[0]["cycles"]
    (folder / "notes.txt").write_text("Nothing reads this.")
    assert known()
    (folder.parent / "data/count.txt").write_text("200\n")
    assert not known()
    assert points(folder)[0]["cycles"] >= before + 100
    (folder.parent / "include/factor.h").write_text("#define FACTOR 5\n")
    done = attempt(folder, *HEADRACE, "sweep", "top", "--clocks", "50MHz", "--send", "../data", **QUICK)
    assert done.returncode == 1
    assert points(folder)[0]["error"] == "the test bench fails with status 1"


def test_an_opencl_host_runs_on_each_point_and_the_page_plots_them(tmp_path):
    from playwright.sync_api import sync_playwright

    (tmp_path / "fill.cl").write_text(
        "kernel void fill(global int *a, int n) { for (int i = 0; i < 64; i++) a[i] = n; }"
    )
    (tmp_path / "host.py").write_text(HOST)
    succeed(tmp_path, *HEADRACE, "aoc", "-rtl", "fill.cl")
    assert "name the host with --run" in sweep(tmp_path, "fill", "--budgets", "5%,luts=1").stderr
    fits, too_small = points(tmp_path, "fill")
    assert fits["predicted"] and fits["cycles"] > 0 and "budget" in too_small["error"]
    run = f"'{sys.executable}' host.py '{tmp_path}/fill.aocx'"
    sweep(tmp_path, "fill", "--clocks", "100MHz,200MHz", "--run", run)
    assert all(point["cycles"] >= 64 for point in points(tmp_path, "fill"))
    with sync_playwright() as playwright:
        page, errors = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(), []
        page.on("pageerror", errors.append)
        page.goto((tmp_path / "fill/reports/report.html").as_uri())
        page.click("text=Sweep")
        page.select_option("#view select", "rams")
        assert page.locator("#sweep circle").count() == 2
        assert "200MHz" in page.locator("#sweep circle.best").all_text_contents()
        assert "NaN" not in page.inner_html("#sweep")
        assert not errors


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "there is nothing to sweep"),
        (["--budgets", "5%,,"], "'' is not a budget"),
        (["--clocks", "fast"], "'fast' is not a clock"),
        (["--seeds", "-1"], "'-1' is not a whole number"),
        (["--seeds", ",".join(map(str, range(1001)))], "that makes 1,001 points"),
        (["--clocks=1MHz", "--send", "absent"], "there is no file or folder 'absent' to send"),
        (["--clocks=1MHz", "--scheduler", "pigeon://"], "cannot reach a Dask scheduler"),
    ],
)
def test_bad_requests(original, words, message):
    done = attempt(original / "build", *HEADRACE, "sweep", "top", *words)
    assert (done.returncode, message in done.stderr, "Traceback" in done.stderr) == (1, True, False), done.stderr


def test_the_best_points_are_those_that_nothing_beats():
    figures = [(10.0, 100, 0), (5.0, 200, 0), (5.0, 300, 0), (5.0, 200, 0), (4.0, 150, 8), (None, 1, 0)]
    made = [{"microseconds": time, "luts": luts, "dsps": dsps, "rams": 0} for time, luts, dsps in figures]
    mark_best(made)
    assert [point["best"] for point in made] == [True, True, False, False, True, False]


def test_a_local_job_that_is_killed_runs_again(tmp_path):
    once = f"mkdir {tmp_path}/tried && kill -KILL $PPID; exit 3"
    answers = dict(run_jobs(os.system, [once, "kill -KILL $PPID"], Workers(), Log(echo=False)))
    assert os.waitstatus_to_exitcode(answers[once]) == 3
    assert answers["kill -KILL $PPID"] == Lost("its process was ended by 'Killed'")
