"""How much of a part a design may take, as `--budget` spells it."""

import re
from dataclasses import dataclass

from headrace.diagnostics import NOWHERE, CompileError, Location
from headrace.targets.area import Area

NO_BUDGET = "none"
KINDS = {"luts": "luts", "registers": "registers", "dsps": "dsps", "rams": "block_rams"}
"""The field of an Area that each name on the command line stands for."""
_SHARE, _COUNT = re.compile(r"(\d{1,3}\.?\d{0,6}|\.\d{1,6})%", re.ASCII), re.compile(r"\d{1,9}", re.ASCII)
_FORMS = "give a share of the part, such as 25%, or counts, such as dsps=128,rams=40,luts=20000"


@dataclass(frozen=True)
class Budget:
    text: str
    """In the one spelling that `parse_budget` gives back as it is."""
    share: float = 1.0
    counts: tuple[tuple[str, int], ...] = ()
    """By the names in KINDS. A count takes the place of the share."""

    def of(self, part: Area) -> Area:
        """Never more than the part has."""
        counts = dict(self.counts)
        whole = {name: getattr(part, kind) for name, kind in KINDS.items()}
        return Area(**{KINDS[name]: int(min(n, counts.get(name, n * self.share))) for name, n in whole.items()})


def parse_budget(text: str, origin: str = "--budget") -> Budget | None:
    """None for `none`. A share and counts may stand together."""

    def refuse(why: str) -> CompileError:
        place = NOWHERE if origin.startswith("-") else Location(origin, 0)
        return CompileError(place, f"'{text}' is not a budget: {why}", _FORMS)

    items = re.sub(r"\s", "", text).lower().split(",")
    if items == [NO_BUDGET]:
        return None
    share, counts = None, dict[str, int]()
    for item in items:
        name, has_count, count = item.partition("=")
        if has_count:
            if name not in KINDS:
                raise refuse(f"'{name}' is not one of {', '.join(KINDS)}")
            if name in counts:
                raise refuse(f"it names {name} twice")
            if not _COUNT.fullmatch(count):
                raise refuse(f"{name} takes a whole number below a billion")
            counts[name] = int(count)
        elif not _SHARE.fullmatch(item):
            raise refuse(f"'{item}' is neither a share nor a count" if item else "a part of it is empty")
        elif share is not None:
            raise refuse("it has two shares")
        elif not 0 < (share := float(item[:-1]) / 100) <= 1:
            raise refuse("a share is above 0% and at most 100%")
    return Budget(",".join(items), share or 1.0, tuple(counts.items()))
