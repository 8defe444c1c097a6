"""Prints netlists as Verilog-2005 that is silent under lint. The same netlist gives the same bytes."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from importlib.resources import files

from headrace.ir.nodes import mask
from headrace.rtl.expressions import Expressions
from headrace.rtl.netlist import Block, Instance, Module, Net, Ram, Register, Signal, identifier, is_const
from headrace.rtl.spelling import joined, number, paragraph, parameter, span, statement
from headrace.rtl.tidy import TidyModule

_BLOCK_NAME = re.compile(r"\bheadrace_(\w+)")
_REGISTERS_PER_BLOCK = 256
"""Tools take more than linear time over one always block."""
_WORDS_PER_BLOCK = 256
"""Yosys takes quadratic time over one initial block, and Quartus limits the length of a loop."""


def print_modules(top: Module, prefix: str, known: Mapping[str, str] | None = None) -> dict[str, str]:
    """The text of each file that `top` needs, by file name. Library blocks are renamed to `<prefix>_<name>`.

    `known` has the files of another top level with the same modules inside.
    """
    modules = [top]
    seen = {top}
    instance_names = defaultdict(list, {top.name: [top.name]})
    blocks: list[Block] = []
    for instance in (instance for module in modules for instance in module.instances):
        if isinstance(instance.module, Block):
            blocks.append(instance.module)
        elif isinstance(instance.module, Module):
            instance_names[instance.module.name].append(instance.name)
            if instance.module not in seen:
                seen.add(instance.module)
                modules.append(instance.module)

    texts: dict[str, str] = {}
    for module in modules:
        text = known.get(f"{module.name}.v") if known else None
        _add_file(texts, module.name, text or _ModulePrinter(module, prefix, instance_names[module.name]).text())
    for name, source in _block_sources(blocks).items():
        text = _BLOCK_NAME.sub(lambda match: _module_name(Block(match[1]), prefix), source)
        _add_file(texts, _module_name(Block(name), prefix), text)
    return texts


def _add_file(texts: dict[str, str], module_name: str, text: str) -> None:
    if texts.setdefault(f"{module_name}.v", text) != text:
        raise ValueError(f"two different modules are named {module_name}")


def _block_sources(blocks: list[Block]) -> dict[str, str]:
    """These blocks, and those that they use."""
    sources: dict[str, str] = {}
    pending = blocks[::-1]
    while pending:
        block = pending.pop()
        if (name := block.name) not in sources:
            sources[name] = block.source or (files("headrace.rtl") / "blocks" / f"{name}.v").read_text(encoding="utf-8")
            pending += map(Block, _BLOCK_NAME.findall(sources[name]))
    return sources


def _module_name(module: Module | Block | str, prefix: str) -> str:
    if isinstance(module, Block):
        return identifier(f"{prefix}_{module.name}")
    return module if isinstance(module, str) else module.name


def _by_name(net: Net) -> str:
    """A loop's stages stand together and in order, as do the copies of a value."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(9), net.name)


class _ModulePrinter:
    def __init__(self, module: Module, prefix: str, outer_names: Sequence[str]) -> None:
        self._module = module
        self._prefix = prefix
        self._tidy = TidyModule(module)
        self._expressions = Expressions(module, self._tidy, outer_names)
        self._text = self._expressions.text
        self._name = self._expressions.name

    def text(self) -> str:
        sections = [
            list(self._declarations()),
            self._expressions.lines,
            *self._register_blocks(),
            *(list(self._ram(ram)) for ram in self._tidy.rams.values()),
            *(list(self._instance(each)) for each in self._module.instances),
            self._sink(),
        ]
        body = "\n\n".join("\n".join(section) for section in sections if section)
        return "\n".join([*self._header(), body, "endmodule\n"])

    def _header(self) -> list[str]:
        module = self._module
        ports = [self._port("input ", net) for net in module.inputs.values()]
        ports += [self._port("output", net) for net in module.outputs.values()]
        return [*paragraph(module.comment), f"module {module.name} (", ",\n".join(ports), ");"]

    def _port(self, direction: str, net: Net) -> str:
        attributes = self._module.port_attributes.get(net.name, {})
        text = f"  {direction} wire {span(net.width)}{net.name}"
        if net.name == "interrupt":  # a word of some C++ compilers, and the name that systems expect
            text = f"  /* verilator lint_off SYMRSVDWORD */\n{text} /* verilator lint_on SYMRSVDWORD */"
        return "".join(f"  (* {name} = {parameter(value)} *)\n" for name, value in attributes.items()) + text

    def _declarations(self) -> Iterator[str]:
        read_data = (data for ram in self._tidy.rams.values() for data, _, _ in ram.reads)
        for net in sorted((*self._tidy.registers, *read_data), key=_by_name):
            yield f"  reg {span(net.width)}{self._name(net)};"
        yield from (
            f"  initial {self._name(n)} = {number(0, n.width)};" for n in self._tidy.registers if n.outlasts_reset
        )
        for instance in self._module.instances:
            for net in instance.outputs.values():
                yield f"  wire {span(net.width)}{self._name(net)};"

    def _register_blocks(self) -> Iterator[list[str]]:
        resets = dict.fromkeys(each.resetn for each in self._tidy.registers if each.reset is not None)
        for reset in (*resets, None):
            groups: dict[Signal, list[Register]] = {}
            for register, (_, enable) in self._tidy.registers.items():
                if (None if register.reset is None else register.resetn) is reset:
                    groups.setdefault(enable, []).append(register)
            registers = [register for group in groups.values() for register in group]
            for start in range(0, len(registers), _REGISTERS_PER_BLOCK):
                yield list(self._register_block(registers[start : start + _REGISTERS_PER_BLOCK], reset))

    def _register_block(self, registers: Sequence[Register], reset: Signal | None) -> Iterator[str]:
        clock = self._text(self._module.clock)
        if reset:
            resetn = self._text(reset)
            yield f"  always @(posedge {clock} or negedge {resetn})"
            yield f"    if (!{resetn}) begin"
            for each in registers:
                value = number((each.reset or 0) & mask(each.width), each.width)
                yield from statement(3, f"{self._name(each)} <= {value};")
            yield "    end else begin"
        else:
            yield f"  always @(posedge {clock}) begin"
        updates: dict[Signal, list[str]] = {}
        for register in registers:
            data, enable = self._tidy.registers[register]
            updates.setdefault(enable, []).append(f"{self._name(register)} <= {self._text(data)};")
        for enable, assignments in updates.items():
            yield from self._when(3 if reset else 2, enable, assignments)
        yield "    end" if reset else "  end"

    def _when(self, indent: int, enable: Signal, assignments: Sequence[str]) -> list[str]:
        if is_const(enable, 1):
            return [line for each in assignments for line in statement(indent, each)]
        condition = f"if ({self._text(enable)})"
        if len(assignments) == 1:
            return statement(indent, f"{condition} {assignments[0]}")
        inner = (line for each in assignments for line in statement(indent + 1, each))
        return [*statement(indent, f"{condition} begin"), *inner, *statement(indent, "end")]

    def _ram(self, ram: Ram) -> Iterator[str]:
        name = self._name(ram)
        # As an attribute, a style that the device lacks would stop Yosys. As a comment it reaches only Quartus.
        style = re.sub(r"[^\w, -]", "_", ram.style, flags=re.ASCII)
        directive = f' /* synthesis {"ram" if ram.writes else "rom"}style = "{style}" */' if style else ""
        is_unchecked = "no_rw_check" in style and bool(ram.writes)
        yield f"  {'(* no_rw_check *) ' * is_unchecked}reg {span(ram.width)}{name} [0:{ram.depth - 1}]{directive};"
        if ram.contents is not None or not ram.writes:
            yield from self._contents(ram, name)
        else:
            yield from self._zeros(ram, name)
        yield f"  always @(posedge {self._text(self._module.clock)}) begin"
        for word, address, enable in ram.writes:
            yield from self._when(2, enable, [f"{name}[{self._text(address)}] <= {self._text(word)};"])
        for data, address, enable in ram.reads:
            yield from self._when(2, enable, [f"{self._name(data)} <= {name}[{self._text(address)}];"])
        if is_unchecked:
            yield from self._spoilt_reads(ram, name)
        yield "  end"

    def _spoilt_reads(self, ram: Ram, name: str) -> Iterator[str]:
        """So that no simulation counts on a word that the block would not give."""
        yield from ("`ifndef SYNTHESIS", "    // synthesis translate_off")
        for data, address, enable in ram.reads:
            for _, target, writing in ram.writes:
                read, at, written, to = (f"({self._text(each)})" for each in (enable, address, writing, target))
                spoilt = f"{self._name(data)} <= ~{name}[{self._text(address)}];"
                yield from statement(2, f"if ({read} & {written} & ({at} == {to})) {spoilt}")
        yield from ("    // synthesis translate_on", "`endif")

    def _zeros(self, ram: Ram, name: str) -> Iterator[str]:
        """Block RAM powers up as zeros, and some programs count on it. Only simulators need to be told."""
        index = self._expressions.fresh_name(f"{name}_index")
        yield from ("`ifndef SYNTHESIS", "  // synthesis translate_off", f"  integer {index};")
        yield from statement(1, f"initial for ({index} = 0; {index} < {ram.depth}; {index} = {index} + 1)")
        yield from statement(2, f"{name}[{index}] = {number(0, ram.width)};")
        yield from ("  // synthesis translate_on", "`endif")

    def _contents(self, ram: Ram, name: str) -> Iterator[str]:
        words = [word & mask(ram.width) for word in ram.contents or ()]
        words += [0] * (ram.depth - len(words))
        index = self._expressions.fresh_name(f"{name}_index")
        declared = False
        for start in range(0, ram.depth, _WORDS_PER_BLOCK):
            block = words[start : start + _WORDS_PER_BLOCK]
            commonest, count = Counter(block).most_common(1)[0]
            filled = count > max(3, len(block) // 8)
            if filled and not declared:
                declared = True
                yield f"  integer {index};"
            yield "  initial begin"
            if filled:
                yield from statement(
                    2, f"for ({index} = {start}; {index} < {start + len(block)}; {index} = {index} + 1)"
                )
                yield from statement(3, f"{name}[{index}] = {number(commonest, ram.width)};")
            for address, word in enumerate(block, start):
                if not filled or word != commonest:
                    yield from statement(2, f"{name}[{address}] = {number(word, ram.width)};")
            yield "  end"

    def _instance(self, instance: Instance) -> Iterator[str]:
        name = _module_name(instance.module, self._prefix)
        if instance.parameters:
            yield f"  {name} #("
            yield ",\n".join(f"    .{key}({parameter(value)})" for key, value in instance.parameters.items())
            name = ")"
        yield f"  {name} {instance.name} ("
        connections = [f".{port}({self._text(self._tidy.value(each))})" for port, each in instance.inputs.items()]
        connections += [f".{port}({self._name(net)})" for port, net in instance.outputs.items()]
        yield ",\n".join("\n".join(statement(2, each)) for each in connections)
        yield "  );"

    def _sink(self) -> list[str]:
        """Lint takes a wire named `unused` to read its inputs on purpose."""
        unread = list(self._expressions.unread())
        if not unread:
            return []
        return statement(1, f"wire {self._expressions.fresh_name('unused')} = &{joined([number(0, 1), *unread])};")
