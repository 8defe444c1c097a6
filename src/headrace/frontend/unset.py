"""Makes a variable that was never set hold some value, as a register does.

To LLVM, a branch on such a value is never reached, so it may delete the whole kernel. Hardware designs do that on
purpose, as in `tag == wanted && valid`.
"""

import re
from itertools import count

# A loop's own test is left alone: it must have a meaning, and LLVM needs it plain to count the trips.
_BRANCH = re.compile(r"^  (?:br i1 %\S+(?=, label %(?!for\.|while\.|do\.|array))|switch i\d+ %\S+(?=, label))", re.M)
_PROMISE = re.compile(r", !noundef !\d+(?=, !|$)", re.M)


def tolerate_unset(text: str) -> str:
    """Takes and gives LLVM IR that has not been optimised."""
    numbers = count()

    def settled(found: re.Match[str]) -> str:
        opcode, kind, value = found[0].split()
        name = f"%headrace.settled.{next(numbers)}"
        return f"  {name} = freeze {kind} {value}\n  {opcode} {kind} {name}"

    return _BRANCH.sub(settled, _PROMISE.sub("", text))
