"""A matrix of any width gets a RAM for each column, even where nothing bounds the row's index."""

import pytest

from fuzz import kernels
from fuzz.kernels import Kernel, Pointer
from fuzz.statements import Statement
from fuzz.trial import Setting, Trial

UNROLL = '_Pragma("unroll")'
ROWS = 20


def columns_chosen(folder, width, element, indices):
    """`indices` has an expression for `row`, and one for the element in column `j` of that row."""
    row, cell = indices
    code = f"""
        {element} cells[{ROWS}][{width}];
        for (int i = 0; i < {ROWS}; i++) {{ {UNROLL} for (int j = 0; j < {width}; j++) cells[i][j] = keys[i] + j; }}
        for (int i = 0; i < 60; i++) {{
          const int row = {row};
          {UNROLL} for (int j = 0; j < {width}; j++) {cell} += keys[i] >> j;
        }}
        for (int i = 0; i < {ROWS}; i++) {{
          uint32_t sum = 0;
          {UNROLL} for (int j = 0; j < {width}; j++) sum = sum * 3 + cells[i][j];
          keys[i] = sum;
        }}
    """
    kernel = Kernel(0, [Pointer("keys", "uint32_t", 0)], [{"rows": ROWS, "shift": 50}], [Statement(code)])
    trial = Trial(Setting(0, verilog=False), folder)
    kernels.check([kernel], trial)
    return [count for each in trial.plans[0].choices.processes.values() for count in each.columns.values()]


@pytest.mark.parametrize(
    ("width", "element", "indices"),
    [
        (3, "uint32_t", ("keys[i] % rows", "cells[row][j]")),
        (12, "uint16_t", ("keys[i] % rows - shift", "cells[row + 50][j]")),
        (5, "uint8_t", ("keys[i] % rows + shift", "cells[row - 50][j]")),
        (6, "uint64_t", ("keys[i] % rows", "cells[19 - row][5 - j]")),
    ],
)
def test_subscripts_give_the_column(tmp_path, width, element, indices):
    assert columns_chosen(tmp_path, width, element, indices) == [width]


def test_an_index_that_wraps_on_purpose_still_finds_its_column(tmp_path):
    indices = "keys[i] % (rows - 2) + shift + 36", "(&cells[0][0])[(uint8_t)(3 * row + j)]"
    assert columns_chosen(tmp_path, 3, "uint32_t", indices) == [3]
