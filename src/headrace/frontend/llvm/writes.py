"""Finds where the text of an unoptimised function changes a global variable."""

import re

from headrace.frontend.llvm.parser import NAME, symbol_of

_NAME = re.compile(f"[%@]{NAME}")
_STORE = re.compile(r"  (?:store [^,]*, ptr |call void @llvm\.mem[\w.]*\(ptr )")
_DERIVES = re.compile(r"  \S+ = (?:getelementptr|phi|select) ")
_ONLY_READS = re.compile(r"  (?:\S+ = (?:load|icmp) |call void @llvm\.mem|  #)")


def first_write(function: str, variable: str, or_escape: bool = False) -> str:
    """The first line that stores to it; with `or_escape`, also one that hands its address to other code."""
    addresses: set[str] = set()

    def mentions(names: list[str]) -> bool:
        return any(name in addresses or (name[0] == "@" and symbol_of(name) == variable) for name in names)

    for line in function.split("\n"):
        if not mentions(names := _NAME.findall(line)):
            continue
        if _DERIVES.match(line):
            addresses.add(names[0])
            continue
        if store := _STORE.match(line):
            target = [name for name in _NAME.findall(line, store.end()) if not name.startswith(("%struct.", "%class."))]
            if mentions(target if line.startswith("  store") else target[:1]):
                return line
        if or_escape and not _ONLY_READS.match(line):
            return line
    return ""
