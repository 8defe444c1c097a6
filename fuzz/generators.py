"""Every generator of programs, by the name that `python -m fuzz --only` takes."""

from fuzz.budgets import BUDGETED
from fuzz.csmith import CSMITH
from fuzz.loops import NESTS, STREAMS
from fuzz.memory import MEMORY
from fuzz.sums import SUMS
from fuzz.systems import SYSTEMS, WORK_GROUPS

GENERATORS = {
    "nests": NESTS,
    "streams": STREAMS,
    "memory": MEMORY,
    "systems": SYSTEMS,
    "work-groups": WORK_GROUPS,
    "sums": SUMS,
    "budgets": BUDGETED,
    "csmith": CSMITH,
}
