"""The register of a carried value, which several loops may write in turn."""

from collections.abc import Callable

from headrace.ir.nodes import Node
from headrace.plan.model import Branch, Update
from headrace.rtl.lowering.ports import SharedPort, Use
from headrace.rtl.netlist import HIGH, LOW, Register, Signal, any_of, mux


class CarriedRegister:
    def __init__(self, register: Register) -> None:
        self.register = register
        self._first: tuple[Signal, Signal] | None = None
        self._writes: list[tuple[float, Use]] = []

    def load(self, enable: Signal, first: Signal) -> None:
        self._first = enable, first

    def write(self, chosen: Signal, enable: Signal, data: Signal | None, arrival: float) -> None:
        """`data` comes `arrival` into the cycle."""
        if data:
            self._writes.append((arrival, Use(chosen, enable, (data,))))

    def finish(self) -> None:
        """The latest data passes only one multiplexer. Those steered by stages serve all the words of an array."""
        uses = [use for _, use in sorted(self._writes, key=lambda each: each[0])]
        last = [use for use in uses if use.values[0] is uses[-1].values[0]]
        others = SharedPort([use for use in uses if use not in last])
        loads, data = self._first or (LOW, None)
        if others.uses:
            chosen = any_of(use.chosen for use in others.uses)
            data = mux(chosen, others.value(0), data) if data else others.value(0)
        if last:
            data = mux(any_of(use.chosen for use in last), last[0].values[0], data) if data else last[0].values[0]
        if data:
            self.register.write(data, loads | any_of(use.enable for use in uses))


def written(update: Update, value: Callable[[Node], Signal]) -> tuple[Signal, Signal | None]:
    """Whether an update changes its register, and to what."""
    if not isinstance(update, Branch):
        return (HIGH, value(update)) if update else (LOW, None)
    condition = value(update.condition)
    (if_true, first), (if_false, second) = written(update.if_true, value), written(update.if_false, value)
    data = mux(condition, first, second) if first and second else first or second
    return (condition & if_true) | (~condition & if_false), data
