"""Reads a board support package of Intel's kind: its board_env.xml, and the board_spec.xml of one of its boards."""

import re
from collections.abc import Iterator
from pathlib import Path

from headrace.diagnostics import CompileError
from headrace.located_xml import Element, read_xml
from headrace.targets.area import Area
from headrace.targets.board_model import Bank, Channel, GlobalMemory, Package

_SYSTEM = "kernel_system"
_MOST_BANKS = 64


def variants(package: Path) -> dict[str, Path]:
    """The default comes first."""
    root = _environment(package)
    hardware = next(iter(root.all("hardware")), None)
    if not hardware:
        raise CompileError(root.location, "<board_env> has no <hardware>", 'add <hardware dir="..." default="..."/>')
    files = sorted((package / hardware.attributes.get("dir", "hardware")).glob("*/board_spec.xml"))
    if not files:
        raise CompileError(hardware.location, "no folder in this one has a board_spec.xml")
    return {
        each.parent.name: each
        for each in sorted(files, key=lambda f: f.parent.name != hardware.attributes.get("default"))
    }


def _environment(package: Path) -> Element:
    return read_xml(package / "board_env.xml", {"": ["board_env"]})


def part_of(root: Element) -> str:
    models = (each.attributes.get("device_model", "") for each in root.all("device"))
    return re.sub(r"(?i)_dm\.xml$", "", next(models, "")).upper()


def used_resources(root: Element) -> Area:
    alms, registers, dsps, rams = (
        sum(each.number("num", default=0) for each in root.all("device", "used_resources", tag))
        for tag in ("alms", "ffs", "dsps", "rams")
    )
    return Area(2 * alms, registers, dsps, rams)


def memories(root: Element) -> tuple[GlobalMemory, ...]:
    """The default comes first."""
    elements = sorted(root.all("global_mem"), key=lambda each: each.attributes.get("default") != "1")
    if not elements:
        raise CompileError(root.location, "<board> has no <global_mem>")
    numbers = {id(each): number for number, each in enumerate(root.all("global_mem", "interface"))}
    return tuple(_memory(each, numbers) for each in elements)


def _memory(element: Element, numbers: dict[int, int]) -> GlobalMemory:
    interfaces = element.all("interface")
    if not 0 < len(interfaces) <= _MOST_BANKS:
        advice = f"give it one for each bank, and at most {_MOST_BANKS}"
        raise CompileError(element.location, f"<global_mem> has {len(interfaces) or 'no'} <interface>", advice)
    first, banks = interfaces[0], list[Bank]()
    width = first.number("width", 1, 4096)
    if width < 8 or width & (width - 1):
        raise CompileError(first.location, f"the width of a bank must be a power of two from 8, not {width}")
    for each in interfaces:
        port = each.identifier("port") if "port" in each.attributes else f"kernel_mem{numbers[id(each)]}"
        address = _address(each, "address", banks[-1].address + banks[-1].size if banks else 0)
        has_write_ack = each.number("bsp_avmm_write_ack", 0, 1, 0) == 1
        banks.append(Bank(port, address, _address(each, "size", Bank.size), _allowance(each), has_write_ack))
    return GlobalMemory(
        name=element.attributes.get("name", GlobalMemory.name),
        banks=tuple(sorted(banks, key=lambda bank: bank.address)),
        data_bits=width,
        max_burst=first.number("maxburst", 1, 1024, 1),
        latency=first.number("latency", 1, 4000, GlobalMemory.latency),
        page_bytes=_address(element, "interleaved_bytes", 0),
        config_address=_address(element, "config_addr", 0),
    )


def _address(element: Element, name: str, default: int) -> int:
    text = element.attributes.get(name, str(default)).strip()
    if not re.fullmatch(r"0[xX][\da-fA-F]{1,16}|\d{1,19}", text, re.ASCII):
        raise CompileError(element.location, f"{name} of <{element.tag}> must be a whole number, not '{text}'")
    return int(text, 16 if "x" in text.lower() else 10)


def _allowance(interface: Element) -> int:
    return interface.number("waitrequest_allowance", 0, 1024, 0)


def channels(root: Element) -> tuple[Channel, ...]:
    """The file gives each direction as the board sees it."""
    return tuple(
        Channel(name, each.attributes.get("port", name), each.number("width", 1, 4096, 32), "source" in kind)
        for each in root.all("channels", "interface")
        for name, kind in [(each.attributes.get("chan_id", ""), each.attributes.get("type", ""))]
    )


def package_of(folder: Path, spec: Path, root: Element) -> Package:
    platforms = (each for each in _environment(folder).all("platform") if each.attributes.get("name") == "linux64")
    listed = (
        name.strip() for platform in platforms for each in platform.all("mmdlib") for name in each.body.split(",")
    )
    libraries = tuple(name.replace("%b", str(folder.absolute())) for name in listed if name)
    flow = next(iter(root.all("compile")), Element("compile", {}, root.location))
    commands = (each.attributes.get("cmd", "") for step in ("generate", "synthesize") for each in flow.all(step))
    qsys_file = flow.attributes.get("qsys_file", "none")
    windows = (
        each for each in root.all("interfaces", "interface") if each.attributes.get("type") in ("host", "master")
    )
    return Package(
        spec=spec,
        libraries=libraries,
        commands=tuple(filter(None, commands)),
        qsys_file="" if qsys_file == "none" else qsys_file,
        connections=tuple(_connections(root)),
        allowance=max(map(_allowance, windows), default=0),
    )


def _connections(root: Element) -> Iterator[tuple[str, str]]:
    """From start to end, as Platform Designer has them."""
    ours = {"clk": "clock_reset", "clk2x": "clock_reset2x", "reset": "clock_reset_reset"}
    for clocks in root.all("interfaces", "kernel_clk_reset"):
        yield from ((clocks.attributes[key], f"{_SYSTEM}.{ours[key]}") for key in ours if key in clocks.attributes)
    for each in (each for group in ("global_mem", "interfaces", "channels") for each in root.all(group, "interface")):
        port, kind = each.attributes.get("port", ""), each.attributes.get("type", "")
        own = {"host": "kernel_cra", "master": "kernel_cra", "irq": "kernel_irq"}.get(kind, port)
        ends = f"{each.attributes.get('name', '')}.{port}", f"{_SYSTEM}.{own}"
        yield ends if kind in ("host", "master", "irq", "streamsource") else (ends[1], ends[0])
