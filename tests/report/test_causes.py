"""For each way in which a loop is slow, the report names the line and the cause, and advice is tried."""

import json
import re
import shutil
from pathlib import Path

import pytest
from support.commands import attempt, succeed

SOURCE = Path(__file__).with_name("slow.cpp")


def place(comment):
    (line,) = (n for n, text in enumerate(SOURCE.read_text().splitlines(), 1) if text.endswith(f"// {comment}"))
    return {"file": "slow.cpp", "line": line}


def loops(design):
    return [loop for kernel in design["kernels"] for loop in kernel["loops"]]


def worst(design):
    return next(loop for loop in loops(design) if loop["label"] == design["bottleneck"]["loop"])


def sections(text):
    return {part.partition(":")[0]: part for part in re.split(r"\n\n(?=\S)", text)}


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("name", "loop", "kind", "steps"),
    [
        ("float_sum", "sum loop", "recurrence", {"float add": "sum step"}),
        (
            "dependence",
            "dependence loop",
            "memory_dependence",
            {"load from 'chain'": "dependence load", "store to 'chain'": "dependence store"},
        ),
        ("ports", "ports loop", "port", {"load from 'table'": "ports loads"}),
        ("exit_test", "exit loop", "exit_test", {"float divide": "exit loop"}),
    ],
)
def test_a_schedule_names_its_limit_and_the_simulation_bears_it_out(designs, name, loop, kind, steps):
    found = worst(designs[name])
    assert (found["place"], found["limit"]["kind"]) == (place(loop), kind)
    named = {step["what"]: step["place"] for step in found["limit"]["steps"]}
    assert {what: named.get(what) for what in steps} == {what: place(comment) for what, comment in steps.items()}
    assert found["ii"] > 1
    assert (found["measured"]["ii"], found["measured"]["stalls"]) == (found["ii"], [])
    assert f"slow.cpp:{place(loop)['line']} has II {found['ii']}: " in designs[name]["bottleneck"]["summary"]


@pytest.mark.parametrize(
    ("name", "kind", "cause"),
    [("bandwidth", "bandwidth", "bandwidth loads"), ("shallow", "pipe_depth", "shallow pipe")],
)
def test_stalls_are_charged_to_their_cause(designs, name, kind, cause):
    found = worst(designs[name])
    run, stall = found["measured"], found["measured"]["stalls"][0]
    assert (stall["kind"], stall["place"]) == (kind, place(cause))
    assert stall["summary"] in designs[name]["bottleneck"]["summary"]
    assert stall["cycles"] > 0.95 * run["lost"] > 0.25 * run["cycles"]
    assert sum(each["cycles"] for each in run["stalls"]) == run["lost"]
    assert run["cycles"] == (run["iterations"] - 1) * found["ii"] + found["latency"] + run["lost"]


def test_the_timeline_holds_every_iteration(designs):
    for run in (loop["measured"] for design in designs.values() for loop in loops(design)):
        assert sum(run["timeline"]) == run["iterations"] > 0


def test_piped_text_is_plain_and_stays_in_the_users_terms(slow):
    text = succeed(slow, "report", "slow.prj").stdout
    assert f"loop at slow.cpp:{place('ports loop')['line']}: II 3, latency " in text
    assert "memory 'table'" in text and "load unit of 'data'" in text and "estimated area: " in text
    assert not re.search(r"\x1b|None|\.h:| $", text, re.MULTILINE)


def test_hls4mls_verification_script_is_filled_in_by_the_run(slow, designs):
    script = (slow / "slow.prj/reports/lib/verification_data.js").read_text()
    first = json.loads(script.removeprefix("var verifJSON=").removesuffix(";\n"))["functions"][0]
    latency = designs[first["name"]]["kernels"][0]["measured"]["latency"]["min"]
    assert first["data"] == ["1", f"{latency},{latency},{latency}", "n/a,n/a,n/a"]


def test_advice_from_schedules_leaves_the_folder_as_it_was(slow):
    before = snapshot(slow)
    text = succeed(slow, "advise", "--no-simulation", "slow").stdout
    advice = sections(text)
    assert re.search(r"1\. allow reassociation.*\n +II \d+ -> 1\b.*\n +add the flag -ffp-reassociate", text)
    assert "changes their rounding" in advice["float_sum"]
    assert "II 3 -> 1" in advice["ports"]
    assert "add `hls_max_replicates(4)` in place of the limit on 'table' at slow.cpp:" in advice["ports"]
    assert "ivdep" not in advice["dependence"]
    for name in ("dependence", "exit_test"):
        assert re.search(r"1\. lower the clock|No change was found that helps", advice[name])
    assert "Nothing was simulated" in text
    assert snapshot(slow) == before


def test_advice_on_stalls_is_simulated_even_for_a_build_in_steps(tmp_path):
    shutil.copy(SOURCE, tmp_path)
    flags = ["-march=Arria10", "--clock", "240MHz"]
    succeed(tmp_path, "i++", *flags, "-DONLY_STALLS", "-MD", "-c", "slow.cpp")
    succeed(tmp_path, "i++", *flags, "--simulator", "none", "slow.o", "-o", "stalls")
    before = snapshot(tmp_path)
    text = succeed(tmp_path, "advise", "stalls").stdout
    advice = sections(text)
    assert "memory bandwidth" in advice["bandwidth"] and "No change was found that helps" in advice["bandwidth"]
    assert re.search(r"add `ihc::buffer<\d\d+>` as the depth of 'bursts' at slow.cpp:", advice["shallow"])
    old, new = (int(n.replace(",", "")) for n in re.search(r"cycles (\S+) -> ([\d,]+)", advice["shallow"]).groups())
    assert new < 0.8 * old
    assert "Cycles are simulated" in text
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("report.json", None, "this file is missing"),
        ("report.json", lambda text: text[: len(text) // 2], "this file is cut short or damaged"),
        ("report.json", lambda text: text.replace('"version": 1', '"version": 2'), "a newer Headrace wrote this"),
        ("report.json", lambda text: "[]", "this file is damaged"),
        ("report.json", lambda text: text.replace('"kernels"', '"other"'), "this file is damaged"),
        ("profile.json", lambda text: "", "this file is cut short or damaged"),
        ("profile.json", lambda text: text.replace("float_sum", "other"), "belongs to another build"),
    ],
)
def test_a_bad_file_is_named(slow, tmp_path, name, damage, message):
    path = shutil.copytree(slow / "slow.prj/reports", tmp_path / "bad.prj/reports") / name
    path.write_text(damage(path.read_text())) if damage else path.unlink()
    done = attempt(tmp_path, "report", "bad")
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith(f"bad.prj/reports/{name}: error: ") and message in done.stderr
    assert "help: " in done.stderr


def test_the_page_shows_what_the_report_holds(slow, designs, browser_page):
    page, errors = browser_page(slow / "slow.prj/reports/report.html")
    page.select_option("select", "ports")
    first, second = (loop["place"]["line"] for loop in loops(designs["ports"]))
    assert "load from 'table'" in page.inner_text("#schedule") and page.locator("#schedule .bar.ii").count() == 3
    assert page.inner_text("#source .chosen").endswith("// ports loop")
    page.click(f"#loops tr:has-text('slow.cpp:{first}')")
    assert "table[i] = i * i" in page.inner_text("#source .chosen")
    assert "store to 'table'" in page.inner_text("#schedule") and f":{second}" not in page.inner_text("#detail h2")
    for name in designs:
        page.select_option("select", name)
        for view in page.locator("nav button").all_inner_texts():
            page.click(f"nav >> text={view}")
            assert not re.search("undefined|NaN|null|object Object", page.inner_text("#view"))
    assert errors == []
