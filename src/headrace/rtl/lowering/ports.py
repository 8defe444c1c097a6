"""A port of a RAM, a pipe or an operator, and the multiplexers through which several sites take turns on it."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field

from headrace.rtl.netlist import Const, Signal, any_of, mux, one_hot

_MOST_NESTED = 3
"""More values than this take fewer LUTs, and fewer levels, when each is gated and all are ORed."""


@dataclass
class Use:
    """One site's turn. `chosen` steers the multiplexers, is known earlier than `enable`, and excludes all others."""

    chosen: Signal
    enable: Signal
    values: tuple[Signal, ...] = ()


@dataclass(eq=False)
class SharedPort:
    uses: list[Use] = field(default_factory=list)

    @property
    def enable(self) -> Signal:
        return any_of(use.enable for use in self.uses)

    def value(self, index: int, groups: Mapping[Signal, Hashable] | None = None) -> Signal:
        """Values of one of the `groups` are gathered first."""
        choosers: dict[Signal, list[Signal]] = defaultdict(list)
        for use in self.uses:
            choosers[use.values[index]].append(use.chosen)
        if len(choosers) <= _MOST_NESTED:
            return one_hot([(any_of(chosen), value) for value, chosen in choosers.items()])
        gated: dict[Hashable, list[Signal]] = defaultdict(list)
        for value, chosen in choosers.items():
            gated[groups[value] if groups else None].append(mux(any_of(chosen), value, Const(0, value.width)))
        return any_of(map(any_of, gated.values()))


def by_destination(ports: Iterable[SharedPort]) -> dict[Signal, Hashable]:
    """Groups values by the ports that they go to, so that the banks of an array have one multiplexer between them."""
    reached: dict[Signal, dict[int, None]] = defaultdict(dict)
    for number, port in enumerate(ports):
        for value in (value for use in port.uses for value in use.values):
            reached[value][number] = None
    return {value: tuple(numbers) for value, numbers in reached.items()}
