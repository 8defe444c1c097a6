"""What Vivado reads to find a design's interfaces: attributes on its ports, and an IP-XACT description."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from headrace.rtl.interfaces.axi.host import MOST_WRITES
from headrace.rtl.interfaces.control_word import BITS
from headrace.rtl.interfaces.description import Interface, InterfaceKind, Pin, Register, Top, clocking_names
from headrace.rtl.interfaces.templates import render
from headrace.targets.buses import Bus

_FIELD_NAMES = {role: f"ap_{role}" for role in ("start", "done", "idle", "ready")}
_REGISTER_NAMES = {"control": "CTRL", "global_interrupt_enable": "GIER", "interrupt_enable": "IP_IER"}
_REGISTER_NAMES |= {"interrupt_status": "IP_ISR", "return": "ap_return"}
"""Those by which notebooks reach them in PYNQ's `register_map`."""


@dataclass(frozen=True)
class _Bus:
    name: str
    library: str
    type: str
    is_manager: bool
    parameters: Mapping[str, str | int]
    pins: Mapping[str, Pin]
    """By their names in the bus's definition."""


def port_attributes(interfaces: Sequence[Interface]) -> dict[str, dict[str, str]]:
    found = {}
    for bus in _buses(interfaces):
        for role, pin in bus.pins.items():
            found[pin.name] = {"X_INTERFACE_INFO": f"xilinx.com:{bus.library}:{bus.type}:1.0 {bus.name} {role}"}
        settings = {"XIL_INTERFACENAME": bus.name, **bus.parameters}
        first = next(iter(bus.pins.values()))
        found[first.name]["X_INTERFACE_PARAMETER"] = ", ".join(f"{key} {value}" for key, value in settings.items())
    return found


def component_xml(top: Top, files: Mapping[str, tuple[str, str | None]]) -> str:
    words = [word for register in top.registers for word in _words(register)]
    fields = {_FIELD_NAMES.get(role, role).upper(): bit for role, bit in BITS.items()}
    buses = _buses(top.interfaces)
    return render("component.xml", name=top.module.name, buses=buses, registers=words, fields=fields, files=files)


def _words(register: Register) -> list[Register]:
    name = _REGISTER_NAMES.get(register.name, register.name.removeprefix("arg_"))
    if register.bits <= 32:
        return [Register(name, register.offset, register.bits)]
    return [Register(f"{name}_{at + 1}", register.offset + 4 * at, 32) for at in range(-(-register.bits // 32))]


def _buses(interfaces: Sequence[Interface]) -> list[_Bus]:
    buses = [_bus(each) for each in interfaces]
    clock, reset = (Pin(name, 1, is_input=True) for name in clocking_names(Bus.AXI))
    clocked = ":".join(bus.name for bus in buses if bus.library == "interface")
    associations = {"ASSOCIATED_RESET": reset.name} | ({"ASSOCIATED_BUSIF": clocked} if clocked else {})
    return [
        _Bus(clock.name, "signal", "clock", False, associations, {"CLK": clock}),
        _Bus(reset.name, "signal", "reset", False, {"POLARITY": "ACTIVE_LOW"}, {"RST": reset}),
        *buses,
    ]


def _bus(interface: Interface) -> _Bus:
    name, kind, pins = interface.name, interface.kind, {role.upper(): pin for role, pin in interface.pins.items()}
    if kind is InterfaceKind.INTERRUPT:
        return _Bus(name, "signal", "interrupt", True, {"SENSITIVITY": "LEVEL_HIGH"}, {"INTERRUPT": pins["IRQ"]})
    if kind in (InterfaceKind.AXI_SINK, InterfaceKind.AXI_SOURCE):
        size = {"TDATA_NUM_BYTES": pins["TDATA"].bits // 8}
        return _Bus(name, "interface", "axis", kind is InterfaceKind.AXI_SOURCE, size, pins)
    is_host = kind is InterfaceKind.AXI_HOST
    parameters: dict[str, str | int] = {"PROTOCOL": "AXI4" if is_host else "AXI4LITE"}
    parameters |= {"DATA_WIDTH": pins["WDATA"].bits, "ADDR_WIDTH": pins["AWADDR"].bits}
    if is_host:
        parameters |= {"MAX_BURST_LENGTH": 16, "SUPPORTS_NARROW_BURST": 0}
        parameters |= {"NUM_READ_OUTSTANDING": 32, "NUM_WRITE_OUTSTANDING": MOST_WRITES}
    return _Bus(name, "interface", "aximm", is_host, parameters, pins)
