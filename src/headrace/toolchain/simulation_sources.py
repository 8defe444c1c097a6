"""The two small texts that join a design's Verilog to the simulator: a wrapper module and its tables in C++."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path

from headrace.rtl.interfaces import Top
from headrace.rtl.interfaces.description import Pin, clocking_names
from headrace.rtl.interfaces.templates import c_string

_FIRST_PIN = 2
"""The reset and the watches come before the design's own pins."""


@dataclass(frozen=True)
class BankShape:
    """As in runtime/simulation/tables.hpp. Ports that it does not name have an ideal memory."""

    ports: tuple[str, ...] = ()
    count: int = 1
    word_bytes: int = 1
    page_bytes: int = 1


@dataclass(frozen=True)
class Settings:
    """The fields of `Design` in runtime/simulation/tables.hpp that come before its model."""

    name: str
    any_memory: bool
    period_ps: int
    profile_copy: Path
    waveform: Path
    for_hardware: bool
    banks: BankShape


def wrapper_verilog(top: Top, wrapper: str) -> str:
    """A module around the design with numbered ports, one of which gathers the watches.

    A register on each input lets Verilator evaluate the design once a cycle, not at each change of an input too.
    """
    watches = top.description.watches
    watch_bits = 32 * (len(watches) // 32 + 3)  # wide enough for Verilator to keep it in words
    ports = ["input wire clock", "input wire p0", f"output wire [{watch_bits - 1}:0] p1"]
    # The reset falls before the first clock edge, at which random state could otherwise write to a RAM.
    body = ["reg q0 = 1;", "always @(posedge clock) q0 <= p0;"]
    clock, reset = clocking_names(top.bus)
    connections = [f".{clock}(clock)", f".{reset}(p0 & q0)"]
    for pin, index in numbered_pins(top).items():
        ports.append(f"{'input' if pin.is_input else 'output'} wire [{pin.bits - 1}:0] p{index}")
        connections.append(f".{pin.name}({'q' if pin.is_input else 'p'}{index})")
        if pin.is_input:
            body += [f"reg [{pin.bits - 1}:0] q{index} = 0;", f"always @(posedge clock) q{index} <= p{index};"]
    bits = [f"{watch_bits - len(watches)}'d0", *(f"dut.{path}" for path in reversed(watches))]
    separator = ",\n  "
    return "\n".join(
        [
            "// verilator tracing_off",
            f"module {wrapper} (\n  {separator.join(ports)});",
            *body,
            f"assign p1 = {{\n  {separator.join(bits)}}};",
            "// verilator tracing_on",
            f"{top.simulated.name} dut (\n  {separator.join(connections)});",
            "endmodule\n",
        ]
    )


def harness_cpp(top: Top, model: str, settings: Settings, export: str) -> str:
    """Attaches the device at start-up; or, if `export` is not empty, defines a function of that name that makes it."""
    pins = numbered_pins(top)
    cases = "".join(f"    case {index}: return &top.p{index};\n" for index in range(_FIRST_PIN + len(pins)))
    description = top.description
    tables = [len(description.watches), *(getattr(description, field.name) for field in fields(description)[1:])]
    if export:
        entry = f'extern "C" headrace::Device *{export}() {{ return simulate(design); }}'
    else:
        entry = "__attribute__((constructor(101))) static void attach() { hr_attach_device(simulate(design)); }"
    return f"""#include "{model}__Syms.h"
#include "harness.hpp"

namespace headrace::simulation {{

static void *locate({model} &top, int index) {{
  switch (index) {{
{cases}    default: return nullptr;
  }}
}}

static Model *create(const Design &design) {{ return new Harness<{model}>(design, locate); }}

static constexpr Design design = {{{initialiser(settings, pins)[1:-1]}, create, {initialiser(tables, pins)}}};

{entry}

}}
"""


def numbered_pins(top: Top) -> dict[Pin, int]:
    module = top.simulated
    pins = [Pin(name, net.width, True) for name, net in module.inputs.items() if name not in clocking_names(top.bus)]
    pins += [Pin(name, wire.width, False) for name, wire in module.outputs.items()]
    return {pin: index for index, pin in enumerate(pins, _FIRST_PIN)}


def initialiser(value: object, pins: Mapping[Pin, int] = {}) -> str:
    """Plain data as C++."""
    match value:
        case None:
            return "{}"
        case Pin():
            return f"{{{pins[value]}, {value.bits}}}"
        case int():
            return str(int(value))
        case str() | Path():
            return c_string(value)
        case list() | tuple():
            return "{" + ",\n".join(initialiser(item, pins) for item in value) + "}"
    assert is_dataclass(value)
    return "{" + ", ".join(initialiser(getattr(value, field.name), pins) for field in fields(value)) + "}"
