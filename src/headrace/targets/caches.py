"""What the command line asks of caches."""

from dataclasses import dataclass


@dataclass
class CacheSizes:
    """In bytes. With 0 there is no such cache."""

    constant: int = 16 << 10
    """For each `__constant` pointer. The default is that of Intel's compiler."""
    read_only: int | None = None
    """For each `restrict` pointer that a kernel only reads."""
    are_allowed: bool = True
    """Whether the compiler may add any that the source does not ask for."""
