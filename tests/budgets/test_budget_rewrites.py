"""What a budget makes of each kind of loop, and that the results stay those of `gcc`."""

import sys

import pytest

from fuzz import budgets, kernels
from fuzz.kernels import Kernel, Pointer
from fuzz.statements import Statement
from fuzz.trial import Setting, Trial
from headrace.plan.model import Pipeline
from headrace.report import load_report

EACH, ROWS = "for (int i = 0; i < n; i++)", "for (int y = 0; y < m; y++)"
SUMS = f"{ROWS} for (int x = 0; x < m; x++)"
CASES = {
    "shifted": ("int32_t", f"{EACH} c[i + m] = a[i] + b[i + 1];", "8 iterations at a time; a slower copy"),
    "peak": ("int16_t", f"int at = -1, top = 0; {EACH} if (a[i] > top) top = a[i], at = i; *c = at;", "32 iterations"),
    "lead": ("uint64_t", "for (int i = 0; i < 300; i++) c[i] = a[i + 2] + a[i + 14];", "a window on 'a'"),
    "backwards": ("uint32_t", "for (unsigned i = n + 9; i > 0; i--) c[i] = *(a + 400 - i) + b[i - 1];", "iterations"),
    "prefix": ("uint32_t", f"uint32_t sum = 0; {EACH} c[i] = sum += a[i];", "8 iterations"),
    "search": ("uint8_t", "int i = 0; while (i < n && a[i + m] != 7) i++; c[0] = i; c[1] = i >> 8;", "iterations"),
    "filter": ("int16_t", f"int at = m; {EACH} if (a[i] > b[i]) c[at++] = a[i];", "32 iterations"),
    "tally": ("uint32_t", f"{EACH} c[a[i] >> 27] += 2;", "with private counts for 'c'"),
    "stencil": (
        "uint8_t",
        f"{ROWS} {EACH} c[y * n + i] = a[y * n + i + 1] + a[(y + 1) * n + i] - a[(y + 2) * n + i + 2];",
        "with a window on 'a' and 2 of its rows",
    ),
    "product": (
        "float",
        f"{SUMS} {{ float s = c[y * m + x]; for (int k = 0; k < 19; k++) s += a[y * 19 + k] * b[k * m + x];"
        "c[y * m + x] = s; }",
        "the next fetched meanwhile",
    ),
    "triangle": (
        "uint32_t",
        "for (int y = 0; y < 20; y++) for (int k = 0; k < 30; k++) for (int x = 0; x <= y; x++)"
        "c[y * 20 + x] += a[y * 30 + k] * a[x * 30 + k];",
        "at a time",
    ),
    "twice": (
        "uint32_t",
        "uint32_t t[60]; for (int y = 0; y < 60; y++) { t[y] = 0; for (int x = 0; x < 64; x++) t[y] += a[y * 64 + x]; }"
        "for (int x = 0; x < 64; x++) { uint32_t s = 0; for (int y = 0; y < 60; y++) s ^= a[y * 64 + x] + t[y];"
        "c[x] = s; }",
        "fused with the 1 after it",
    ),
    "nearest": (
        "int16_t",
        f"{EACH} {{ int best = 1 << 30, at = 0; for (int j = 0; j < m; j++) {{ int d = 0;"
        "for (int t = 0; t < 2; t++) d += (a[i * 2 + t] >> 13) * b[j * 2 + t]; if (d < best) best = d, at = j; }"
        "c[i] = at; }",
        "the next fetched meanwhile",
    ),
    "ragged sums": (
        "uint8_t",
        f"{SUMS} {{ uint32_t s = 0; for (int k = 0; k < n / 4; k++) if (k != x) s += a[y * 90 + k] * b[x * 90 + k];"
        "c[y * 30 + x] = s >> 3; }",
        "the next fetched meanwhile",
    ),
    "median": (
        "uint8_t",
        f"{EACH} {{ uint8_t v[5]; for (int k = 0; k < 5; k++) v[k] = a[i + k];"
        "for (int k = 0; k < 3; k++) for (int j = k + 1; j < 5; j++)"
        "if (v[j] < v[k]) { uint8_t t = v[k]; v[k] = v[j]; v[j] = t; } c[i] = v[2]; }",
        "with a window on 'a'",
    ),
    "prefix match": (
        "uint8_t",
        f"{EACH} {{ int k = 0; while (k < 4 && a[i + k] > b[k] / 2) k++; c[i] = k; }}",
        "iterations at a time",
    ),
    "ordered": ("float", f"float sum = 0; {EACH} sum += a[i]; *c = sum;", "operations on 'sum' keep their order"),
    "chained": ("uint32_t", f"{EACH} c[i + 3] = c[i] * 3;", "may need what an earlier one stores in 'c'"),
    "gather": ("uint32_t", f"{EACH} c[i] = a[b[i] % (m + 9u)];", "the addresses in 'a' do not follow from its counter"),
    "table": ("uint8_t", f"{EACH} if (b[i] > 9) c[i] = a[b[i]];", "16 iterations at a time, with a copy of 'a'"),
    "clamped": (
        "uint8_t",
        f"{ROWS} {EACH} {{ int s = 0; for (int v = -1; v < 2; v++) for (int u = -2; u < 3; u++) {{"
        "int row = y + v < 0 ? 0 : y + v, at = i + u < 0 ? 0 : i + u;"
        "s = s * 3 + a[(row >= m ? m - 1 : row) * 320 + (at >= n ? n - 1 : at)]; } c[y * 320 + i] = s; }",
        "with a window on 'a' and 2 of its rows",
    ),
    "cross": (
        "uint32_t",
        f"{ROWS} {EACH} c[y * n + i] = a[y * n + (i > 0 ? i - 1 : 0)] + 3 * a[y * n + (i < n - 1 ? i + 1 : i)]"
        "+ 5 * a[(y == 0 ? y : y - 1) * n + i] + 7 * a[(y == m - 1 ? y : y + 1) * n + i];",
        "with a window on 'a' and 2 of its rows",
    ),
    "far clamp": ("uint32_t", f"{EACH} c[i] = a[i + 1 < m ? i + 1 : m] + a[i];", "with a window on 'a'"),
    "halt": ("uint32_t", f"if (m < 0) for (;;) {{}} {EACH} c[i] = a[i] + 1;", "iterations at a time"),
}


def kernel(name, shared=False):
    element, text, _ = CASES[name]
    arrays = {"a": 0, "b": 1, "c": 0 if shared else 2}
    pointers = [Pointer(each, "const " * (each != "c") + element, at) for each, at in arrays.items()]
    calls = [{"n": 300, "m": 0}, {"n": 77, "m": 21}, {"n": 1, "m": 1}, {"n": -5, "m": 3}]
    return Kernel(list(CASES).index(name), pointers, calls, [Statement(text)], 16384)


def outcomes(trial):
    return " ".join(f"{each.chosen} {each.limit}" for plan in trial.plans for each in plan.spending.outcomes)


@pytest.mark.parametrize("name", CASES)
def test_each_kind_of_loop_is_rewritten_or_refused(name, tmp_path):
    trial = Trial(Setting(0, "opencl", False, "Arria10", "100MHz", budget="dsps=16"), tmp_path)
    kernels.check([kernel(name)], trial)
    assert CASES[name][2] in outcomes(trial)
    if "meanwhile" in CASES[name][2]:
        loops = (each for _, each in trial.plans[0].processes[0].loops() if isinstance(each, Pipeline))
        assert {each.ii for each in loops if not each.loop.hints.is_fallback} == {1}


@pytest.mark.parametrize("name", ["shifted", "prefix", "filter", "tally", "stencil", "triangle"])
def test_pointers_into_one_array_give_the_same_results(name, tmp_path):
    kernels.check(
        [kernel(name, True)], Trial(Setting(0, "opencl", False, "Arria10", "100MHz", budget="dsps=16"), tmp_path)
    )


@pytest.mark.parametrize("dialect", ["hls", "sycl"])
def test_the_other_dialects_get_the_same_rewrites(dialect, tmp_path):
    trial = Trial(Setting(0, dialect, False, "Arria10", "100MHz", budget="dsps=16"), tmp_path)
    kernels.check([kernel("peak"), kernel("product")], trial)
    assert "iterations at a time" in outcomes(trial) and CASES["product"][2] in outcomes(trial)


def test_generated_programs_agree_with_native_code(tmp_path):
    budgets.check(
        [budgets.draw(seed) for seed in range(4)],
        Trial(Setting(1, "opencl", False, "Arria10", budget="dsps=24"), tmp_path),
    )


def test_rows_that_store_a_total_share_one_pipeline(tmp_path):
    rows = kernel("prefix")
    rows.statements = [Statement(f"{ROWS} {{ uint32_t s = b[y]; {EACH} c[y * n + i + 40] = s += a[y * n + i]; }}")]
    rows.calls = [{"n": 77, "m": 21}]
    trial = Trial(Setting(0, "opencl", False, "Arria10", budget="25%"), tmp_path)
    kernels.check([rows], trial)
    fast = [each for _, each in trial.plans[0].processes[0].loops() if each.loop and not each.loop.hints.is_fallback]
    assert [each.ii for each in fast[1:]] == [1] and "iterations at a time" in outcomes(trial)


def test_a_long_sum_passes_one_adder_of_its_tree(tmp_path):
    lags = kernel("ragged sums")
    text = "for (int y = 0; y < 64; y++) { int64_t s = 0; for (int k = 0; k < 8000 - y; k++) s += a[k] * a[k + y];"
    lags.statements, lags.calls = [Statement(f"{text} c[y] = s; }}")], lags.calls[:1]
    lags.pointers = [Pointer("a", "const int16_t", 0, True), Pointer("c", "int64_t", 1, True)]
    trial = Trial(Setting(0, "opencl", False, "Arria10", "240MHz", budget="dsps=128"), tmp_path)
    kernels.check([lags], trial)
    assert "the next fetched meanwhile" in outcomes(trial)
    assert {each.ii for _, each in trial.plans[0].processes[0].loops() if isinstance(each, Pipeline)} == {1}


def test_a_nest_whose_faster_form_is_too_large_says_so(tmp_path):
    rows = kernel("clamped")
    rows.statements = [Statement(CASES["clamped"][1].replace("320", "n"))]
    trial = Trial(Setting(0, "opencl", False, "Arria10", "100MHz", budget="dsps=12"), tmp_path)
    kernels.check([rows], trial)
    assert outcomes(trial) == "left as it is no form of it that fits the budget is much faster"


def test_the_verilog_runs_at_the_port_as_predicted_and_under_stalls(tmp_path):
    stream, tiled = kernel("shifted"), kernel("twice")
    stream.calls, tiled.calls = [{"n": 4000, "m": 0}], tiled.calls[:1]
    trial = Trial(Setting(0, "opencl", True, "Arria10", budget="dsps=16"), tmp_path)
    kernels.check([stream, tiled], trial)
    given = stream.memory(0) + tiled.memory(0)
    trial.run(sys.executable, "-m", "fuzz.kernel_host", "kernels.aocx", "launches.json", given=given)
    rooflines = [each["roofline"] for each in load_report(tmp_path / "kernels")["designs"][0]["budget"]["kernels"]]
    assert [each["port_cycles"] for each in rooflines] == [750, 244]
    assert all(each["measured"] <= each["port_cycles"] + 330 for each in rooflines)
    assert all(abs(each["predicted"] / each["measured"] - 1) < 0.15 for each in rooflines)
