"""Every generator of programs, by the name that `python -m fuzz --only` takes."""

from fuzz.csmith import CSMITH
from fuzz.loops import NESTS, STREAMS
from fuzz.systems import SYSTEMS

GENERATORS = {
    "nests": NESTS,
    "streams": STREAMS,
    "systems": SYSTEMS,
    "csmith": CSMITH,
}
