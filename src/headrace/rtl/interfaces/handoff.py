"""Descriptions of a design for the tools that build systems from it: Platform Designer, Vivado and FuseSoC."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import PurePosixPath

from headrace.rtl.interfaces.axi.packaging import component_xml
from headrace.rtl.interfaces.description import Interface, InterfaceKind, Pin, Top, reset_name
from headrace.rtl.interfaces.kernel_system import CLOCKING, NAME
from headrace.rtl.interfaces.templates import render
from headrace.targets.board_model import Package
from headrace.targets.buses import Bus

_LANGUAGES = {
    ".v": ("VERILOG", "verilogSource"),
    ".sv": ("SYSTEM_VERILOG", "systemVerilogSource"),
    ".vhd": ("VHDL", "vhdlSource"),
    ".vhdl": ("VHDL", "vhdlSource"),
}
_INCLUDED = ("VERILOG_INCLUDE", "")


def handoff_files(top: Top, sources: Iterable[str], portable: Iterable[str]) -> dict[str, str]:
    """The files by name. They go in one folder with `sources`, the design's Verilog and its RTL libraries.

    `portable` is the same for open tools, with Verilog in place of any VHDL.
    """
    name = top.module.name
    # Systems built with i++ know a component by this name, down to the macros of a Nios system.h.
    component = f"{name}_internal" if top.style == "hls" else name
    files, core = _with_languages(sources), {f"{name}.core": render("core", name=name, files=_with_languages(portable))}
    if top.bus is not Bus.AVALON:
        return core | ({"component.xml": component_xml(top, files)} if top.bus is Bus.AXI else {})
    values = {"name": name, "component": component, "files": files, "interfaces": _clocked_interfaces(top)}
    texts = {
        f"{component}_hw.tcl": render("hw.tcl", group="HLS" if top.style == "hls" else "oneAPI", **values),
        **core,
    }
    if top.style == "hls":
        texts |= {f"{name}.ip": render("ip.xml", **values), f"{name}.qsys": render("qsys.xml", **values)}
    return texts


def package_files(sources: Iterable[str], interfaces: list[Interface], package: Package) -> dict[str, str]:
    """What a board support package needs in order to take `kernel_system`, which has these sources and interfaces."""
    files = _with_languages(sources)
    texts = {f"{NAME}.qip": render("kernel_system.qip", files=files)}
    if package.qsys_file:
        clock, reset = (Pin(name, 1, is_input=True) for name in CLOCKING)
        clocked = _under_clock(interfaces, ("clock_reset", clock), ("clock_reset_reset", reset))
        texts[f"{NAME}_hw.tcl"] = render(
            "hw.tcl", group="OpenCL", name=NAME, component=NAME, files=files, interfaces=clocked
        )
        texts["system.tcl"] = render("kernel_system.tcl", connections=package.connections)
    return texts


def _with_languages(sources: Iterable[str]) -> dict[str, tuple[str, str]]:
    return {source: _LANGUAGES.get(PurePosixPath(source).suffix.lower(), _INCLUDED) for source in sorted(sources)}


def _clocked_interfaces(top: Top) -> list[Interface]:
    clock, reset = (Pin(name, 1, is_input=True) for name in ("clock", "resetn"))
    return _under_clock(top.interfaces, ("clock", clock), (reset_name(top.style), reset))


def _under_clock(interfaces: list[Interface], clock: tuple[str, Pin], reset: tuple[str, Pin]) -> list[Interface]:
    """The clock and the reset, and then the others with those as theirs."""
    clocked: dict[str, int | str] = {"associatedClock": clock[0]}
    released = clocked | {"synchronousEdges": "DEASSERT"}
    return [
        Interface(clock[0], InterfaceKind.CLOCK, {}, {"clk": clock[1]}),
        Interface(reset[0], InterfaceKind.RESET, released, {"reset_n": reset[1]}),
        *(
            each
            if each.kind is InterfaceKind.CLOCK
            else replace(each, properties=clocked | {"associatedReset": reset[0]} | each.properties)
            for each in interfaces
        ),
    ]
