"""Loops that a rewrite shows never to repeat."""

from fuzz import kernels
from fuzz.kernels import Kernel, Pointer
from fuzz.statements import Statement
from fuzz.trial import Setting, Trial

# Where the inner loop is skipped, the outer one has no second iteration.
NEST = """uint32_t s = a[n & 63];
for (int i = 1; i < m; i++) {
  if ((b[i * 16] & 15) == 3) break;
#pragma unroll 4
  for (int j = 0; j < m; j++) {
    s = s * 5u + a[j + 2];
    if (j > 0) s += b[j - 1];
    if (j > 0) s += a[j - 1];
  }
}
a[7] ^= s;"""


def test_a_detour_whose_fast_loop_vanishes_is_not_taken(tmp_path):
    pointers = [Pointer(name, "uint64_t", at) for at, name in enumerate("ab")]
    trial = Trial(Setting(0, "opencl", False, "Artix7", "400MHz"), tmp_path)
    kernels.check([Kernel(0, pointers, [{"n": 3, "m": 6}], [Statement(NEST)])], trial)
    assert '"detour"' not in trial.files["choices.json"]
