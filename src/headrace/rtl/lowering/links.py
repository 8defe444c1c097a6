"""A process's ends of its links to memory ports."""

from dataclasses import dataclass

from headrace.ir.design import Port
from headrace.rtl.netlist import Module, Net, Wire


@dataclass
class Link:
    """The ports of one MemoryLink, by the names of the load and store units."""

    prefix: str
    outputs: dict[str, Wire]
    inputs: dict[str, Net]


def add_link(module: Module, prefix: str, port: Port, writes: bool) -> Link:
    size = max(1, port.data_bits // 8)
    outputs, inputs = {"valid": 1, "address": port.address_bits}, {"ready": 1}
    if writes:
        outputs |= {"writedata": 8 * size, "byteenable": size}
    else:
        inputs |= {"readdatavalid": 1, "readdata": 8 * size}
    return Link(
        prefix,
        {name: module.output(f"{prefix}_{name}", width) for name, width in outputs.items()},
        {name: module.input(f"{prefix}_{name}", width) for name, width in inputs.items()},
    )
