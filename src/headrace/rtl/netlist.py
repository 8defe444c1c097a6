"""Synchronous netlists: one clock, an asynchronous active-low reset, and no Verilog syntax.

Signals are bit vectors. Logic is made with operators and the functions here, which fold constants. Equal
logic is shared, and logic that nothing observes is dropped, when a module is printed.
"""

from __future__ import annotations

import re
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from headrace.ir.arithmetic import evaluate
from headrace.ir.nodes import COMPARISONS, Op, mask
from headrace.rtl.keywords import KEYWORDS

_LONGEST_MODULE_NAME = 240
"""File systems allow 255 bytes, and some suffixes are long."""


class Signal:
    __slots__ = ("width",)

    def __init__(self, width: int) -> None:
        assert width > 0
        self.width = width

    def __and__(self, other: Signal) -> Signal:
        return binary(Op.AND, self, other)

    def __or__(self, other: Signal) -> Signal:
        return binary(Op.OR, self, other)

    def __xor__(self, other: Signal) -> Signal:
        return binary(Op.XOR, self, other)

    def __add__(self, other: Signal | int) -> Signal:
        return binary(Op.ADD, self, other)

    def __sub__(self, other: Signal | int) -> Signal:
        return binary(Op.SUB, self, other)

    def __invert__(self) -> Signal:
        return self.args[0] if isinstance(self, Logic) and self.op is Op.NOT else logic(Op.NOT, self.width, (self,))

    def equals(self, other: Signal | int) -> Signal:
        return binary(Op.EQ, self, other)

    def below(self, other: Signal | int) -> Signal:
        return binary(Op.ULT, self, other)

    def bits(self, low: int, width: int = 1) -> Signal:
        assert low >= 0 and low + width <= self.width
        if width == self.width:
            return self
        if isinstance(self, Logic) and self.op is Op.SLICE:
            return self.args[0].bits(self.low + low, width)
        return logic(Op.SLICE, width, (self,), low)

    def resized(self, width: int) -> Signal:
        """The low bits, or the value with zeros on top."""
        return self.bits(0, width) if width <= self.width else logic(Op.ZEXT, width, (self,))


class Const(Signal):
    __slots__ = ("value",)

    def __init__(self, value: int, width: int) -> None:
        super().__init__(width)
        self.value = value & mask(width)


HIGH, LOW = Const(1, 1), Const(0, 1)


class Logic(Signal):
    """A pure operation of the program IR, other than a division or a call. `hint` suggests its name."""

    __slots__ = ("args", "comment", "hint", "low", "op")

    def __init__(self, op: Op, width: int, args: tuple[Signal, ...], low: int) -> None:
        super().__init__(width)
        self.op, self.args, self.low = op, args, low
        self.hint = self.comment = ""


class Net(Signal):
    """A signal with a name. A plain one is an input, or is driven by an instance or a RAM."""

    __slots__ = ("name",)

    def __init__(self, name: str, width: int) -> None:
        super().__init__(width)
        self.name = name


class Wire(Net):
    """A named signal that can be used before its driver is known."""

    __slots__ = ("comment", "driver")

    def __init__(self, name: str, width: int, comment: str = "") -> None:
        super().__init__(name, width)
        self.comment = comment

    def drive(self, driver: Signal) -> None:
        assert driver.width == self.width, f"{self.name} has {self.width} bits, not {driver.width}"
        self.driver = driver


class Register(Net):
    """Takes `data` at a clock edge where `enable` is high. Only control state has a `reset` value."""

    __slots__ = ("data", "enable", "outlasts_reset", "reset", "resetn")

    def __init__(self, name: str, width: int, reset: int | None, resetn: Signal) -> None:
        super().__init__(name, width)
        self.reset, self.resetn = reset, resetn
        self.data: Signal = self
        self.enable: Signal = LOW
        self.outlasts_reset = False
        """Whether it describes a RAM, and like that is zero at power-up and keeps its value through a reset."""

    def write(self, data: Signal, enable: Signal = HIGH) -> Register:
        """Add a way to load the register, which wins over the earlier ones."""
        assert data.width == self.width, f"{self.name} has {self.width} bits, not {data.width}"
        self.data = data if is_const(self.enable, 0) else mux(enable, data, self.data)
        self.enable |= enable
        return self


@dataclass(eq=False)
class Ram:
    """Synchronous RAM. A read of a word that is being written gives the old word; a later write port wins."""

    name: str
    width: int
    depth: int
    contents: Sequence[int] | None = None
    style: str = ""
    """The kind of block asked for, as Quartus's `ramstyle`. With `no_rw_check`, such a read gives any word."""
    reads: list[tuple[Net, Signal, Signal]] = field(default_factory=list)
    """(data, address, enable). The data holds until the next enabled read."""
    writes: list[tuple[Signal, Signal, Signal]] = field(default_factory=list)
    """(data, address, enable)"""


@dataclass(eq=False)
class Instance:
    """A copy of a generated Module, or of a module known only by name. `clock` and `resetn` are not implied."""

    module: Module | Block | str
    name: str
    parameters: Mapping[str, int | str]
    inputs: Mapping[str, Signal]
    outputs: Mapping[str, Net]


@dataclass(frozen=True)
class Block:
    """A library module, in `blocks/<name>.v`. Each design gets its own copy under its own prefix."""

    name: str
    source: str = ""
    """In place of that file."""


class Module:
    def __init__(self, name: str, comment: str = "", clocking: tuple[str, str] = ("clock", "resetn")) -> None:
        self.name = name
        self.comment = comment
        self.inputs: dict[str, Net] = {}
        self.outputs: dict[str, Wire] = {}
        self.rams: list[Ram] = []
        self.instances: list[Instance] = []
        self.probes: list[Wire] = []
        self._taken: set[str] = set()
        self._suffixes: dict[str, int] = {}
        self.port_attributes: dict[str, dict[str, str]] = {}
        self.clock = self.input(clocking[0], 1)
        self.resetn: Signal = self.input(clocking[1], 1)
        """What the registers and instances that are made from now on get."""

    def unique(self, hint: str) -> str:
        """A legal name, as near to `hint` as the names already given allow."""
        stem = name = identifier(hint)
        while name in self._taken:
            self._suffixes[stem] = self._suffixes.get(stem, 1) + 1
            name = f"{stem}_{self._suffixes[stem]}"
        self._taken.add(name)
        return name

    def input(self, name: str, width: int) -> Net:
        net = Net(self.unique(name), width)
        self.inputs[net.name] = net
        return net

    def output(self, name: str, width: int) -> Wire:
        wire = self.wire(name, width)
        self.outputs[wire.name] = wire
        return wire

    def wire(self, name: str, width: int, comment: str = "") -> Wire:
        return Wire(self.unique(name), width, comment)

    def named(self, name: str, driver: Signal) -> Signal:
        """`driver` under a name of its own, unless it is a constant."""
        if isinstance(driver, Const):
            return driver
        wire = self.wire(name, driver.width)
        wire.drive(driver)
        return wire

    def probe(self, name: str, driver: Signal) -> Wire:
        """A wire that is kept though nothing reads it, for a simulation to watch."""
        self.probes.append(self.wire(name, driver.width))
        self.probes[-1].drive(driver)
        return self.probes[-1]

    def register(self, name: str, width: int, reset: int | None = None) -> Register:
        return Register(self.unique(name), width, reset, self.resetn)

    def ram(self, name: str, width: int, depth: int, contents: Sequence[int] | None = None, style: str = "") -> Ram:
        self.rams.append(Ram(self.unique(name), width, depth, contents, style))
        return self.rams[-1]

    def read(self, ram: Ram, address: Signal, enable: Signal) -> Net:
        ram.reads.append((Net(self.unique(f"{ram.name}_q"), ram.width), address, enable))
        return ram.reads[-1][0]

    def instance(
        self,
        module: Module | Block | str,
        name: str,
        inputs: Mapping[str, Signal],
        outputs: Mapping[str, int],
        parameters: Mapping[str, int | str] | None = None,
    ) -> dict[str, Net]:
        """Place a module, given its inputs and the widths of its outputs. Returns the outputs."""
        name = self.unique(name)
        nets = {port: Net(self.unique(f"{name}_{port}"), width) for port, width in outputs.items()}
        self.instances.append(Instance(module, name, parameters or {}, inputs, nets))
        return nets

    @property
    def clocking(self) -> dict[str, Signal]:
        return {"clock": self.clock, "resetn": self.resetn}


def identifier(text: str) -> str:
    """`text` as a name that Verilog and SystemVerilog tools accept."""
    name = re.sub(r"[^A-Za-z0-9_]+", "_", text) or "v"
    name = f"v{name}" if name[0].isdigit() else name
    return f"{name}_" if name in KEYWORDS else name


def file_stem(name: str, most: int = _LONGEST_MODULE_NAME) -> str:
    """A module's name is also its file's, so a long one ends in a hash of the whole."""
    return name if len(name) <= most else f"{name[: most - 9]}_{zlib.crc32(name.encode()):08x}"


def is_const(signal: Signal, value: int) -> bool:
    return isinstance(signal, Const) and signal.value == value & mask(signal.width)


def logic(op: Op, width: int, args: tuple[Signal, ...], low: int = 0) -> Signal:
    values = [arg.value for arg in args if isinstance(arg, Const)]
    if len(values) == len(args):
        return Const(evaluate(op, width, values, [arg.width for arg in args], low), width)
    return Logic(op, width, args, low)


def binary(op: Op, a: Signal, other: Signal | int) -> Signal:
    b = Const(other, a.width) if isinstance(other, int) else other
    assert a.width == b.width, f"{op} of {a.width} and {b.width} bits"
    if op in (Op.AND, Op.OR):
        neutral = -1 if op is Op.AND else 0
        if is_const(a, neutral) or is_const(b, ~neutral) or a is b:
            return b
        if is_const(b, neutral) or is_const(a, ~neutral):
            return a
    if op in (Op.ADD, Op.SUB, Op.XOR) and is_const(b, 0):
        return a
    return logic(op, 1 if op in COMPARISONS else a.width, (a, b))


def mux(condition: Signal, if_high: Signal, if_low: Signal) -> Signal:
    assert if_high.width == if_low.width
    if isinstance(condition, Const) or if_high is if_low:
        return if_high if is_const(condition, 1) else if_low
    return logic(Op.SELECT, if_high.width, (condition, if_high, if_low))


def concat(parts: Sequence[Signal]) -> Signal:
    """Join signals, least significant first."""
    return parts[0] if len(parts) == 1 else logic(Op.CONCAT, sum(part.width for part in parts), tuple(parts))


def all_of(conditions: Iterable[Signal]) -> Signal:
    return _tree(Op.AND, list(conditions) or [HIGH])


def any_of(conditions: Iterable[Signal]) -> Signal:
    return _tree(Op.OR, list(conditions) or [LOW])


def one_hot(choices: Sequence[tuple[Signal, Signal]]) -> Signal:
    """The value of the (condition, value) pair whose condition holds. At most one may; if none, any value."""
    if len(choices) == 1:
        return choices[0][1]
    half = len(choices) // 2
    return mux(any_of(condition for condition, _ in choices[:half]), one_hot(choices[:half]), one_hot(choices[half:]))


def late_one_hot(choices: Sequence[tuple[Signal, Signal]]) -> Signal:
    """For conditions that come late in the cycle, where synthesis would copy much of a deep tree to speed it up."""
    if len(choices) <= 4:
        return one_hot(choices)
    return _tree(Op.OR, [mux(condition, value, Const(0, value.width)) for condition, value in choices])


def _tree(op: Op, leaves: Sequence[Signal]) -> Signal:
    half = len(leaves) // 2
    return binary(op, _tree(op, leaves[:half]), _tree(op, leaves[half:])) if half else leaves[0]
