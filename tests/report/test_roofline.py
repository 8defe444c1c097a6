"""A budget in the terminal's report and on the page."""

from support.commands import succeed

import headrace

SOURCE = """__kernel void twice(__global const int *restrict a, __global int *restrict b) {
  for (int i = 0; i < 4096; i++) b[i] = a[i] * a[i];
  for (int i = 1; i < 64; i++) b[i + 5000] = b[i + 4999] * 3 + a[i];
}
"""


def test_the_report_draws_the_roofline_and_says_what_was_chosen(tmp_path, browser_page):
    (tmp_path / "k.cl").write_text(SOURCE)
    result = headrace.synthesise([tmp_path / "k.cl"], tmp_path / "k.aocr", tool="aoc", budget="25%")
    text = succeed(tmp_path, "report", "k").stdout
    assert "times the 524 that the memory port needs" in text
    assert "loop at k.cl:2: 8 iterations at a time\n      limit: the memory port\n      as directives: #pragma" in text
    assert "loop at k.cl:3: left as it is" in text
    page, errors = browser_page(result.project / "reports" / "report.html")
    page.click("nav >> text=Budget")
    assert page.locator(".roofline circle.predicted").count() == 1 and "NaN" not in page.inner_html("#view")
    assert "8 iterations at a time" in page.inner_text("#view") and not errors
