"""A product with a factor of up to three bits takes adders, and no DSP block."""

import pytest

from fuzz import kernels
from fuzz.kernels import Kernel, Pointer
from fuzz.statements import Statement
from fuzz.trial import Setting, Trial


@pytest.mark.parametrize(
    ("product", "has_blocks"),
    [("a[i] * (a[i + 1] & 3)", False), ("((int32_t)a[i + 1] >> 29) * a[i]", False), ("a[i] * (a[i + 1] & 15)", True)],
)
def test_only_a_wider_factor_takes_blocks(tmp_path, product, has_blocks):
    loop = Statement(f"for (int i = 0; i < n; i++) a[i] = {product};")
    trial = Trial(Setting(0, verilog=False), tmp_path)
    kernels.check([Kernel(0, [Pointer("a", "uint32_t", 0)], [{"n": 200}], [loop])], trial)
    assert bool(trial.plans[0].total_area.dsps) == has_blocks
