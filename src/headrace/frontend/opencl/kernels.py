"""Describes an OpenCL kernel: its parameters, its attributes, and the block of arguments that the host fills."""

import re
from collections import defaultdict
from collections.abc import Iterator, Set
from dataclasses import dataclass, replace
from enum import IntEnum
from itertools import product
from math import prod

from headrace.diagnostics import CompileError, Location
from headrace.frontend.kernels import ArgumentKind, ArgumentSource, KernelSource
from headrace.frontend.llvm.layout import Type
from headrace.frontend.llvm.parser import parse_signature
from headrace.frontend.opencl.channels import HOST_PIPE_PREFIX, PIPE_PREFIX
from headrace.frontend.source.debug_types import distinct, identifier, location_of
from headrace.frontend.source.missing_features import OPENCL_IMAGES
from headrace.frontend.source.module_text import ModuleText
from headrace.ir.design import Sort
from headrace.ir.directives import NO_ATTRIBUTES, Attributes
from headrace.ir.ndrange import GEOMETRY, GEOMETRY_BYTES, MOST_GROUP_ITEMS, NDRange

BODY_PREFIX = "__clang_ocl_kern_imp_"
"""Clang gives each kernel a twin that other functions can call."""
_LOCAL_ARGUMENT_BYTES = 16 * 1024
_MOST_COMPUTE_UNITS = 4096
_MOST_LANES = 64


class Space(IntEnum):
    PRIVATE = 0
    GLOBAL = 1
    CONSTANT = 2
    LOCAL = 3
    PIPE = 4


@dataclass(frozen=True)
class Parameter:
    name: str
    type_name: str
    qualifiers: str
    space: Space
    spelling: str
    """Its LLVM type, with the attributes that a call repeats."""
    type: Type
    offset: int
    attributes: Attributes
    pipe: str = ""
    """The variable of the channel that it stands for."""

    @property
    def is_in_block(self) -> bool:
        return self.space not in (Space.LOCAL, Space.PIPE)

    @property
    def bytes(self) -> int:
        """Of its value, or of the memory behind a __local pointer."""
        if self.space is Space.LOCAL:
            return self.attributes.local_mem_size or _LOCAL_ARGUMENT_BYTES
        return self.type.size


@dataclass(frozen=True)
class Kernel:
    name: str
    location: Location
    parameters: tuple[Parameter, ...]
    attributes: Attributes
    geometry: int | None
    """Where the sizes of a launch are in its block; None if it is compiled as a single work-item."""
    argument_bytes: int
    barriers: bool
    atomics: bool
    streams: bool
    """Whether it uses a channel, printf or an RTL library."""
    local_bytes: int

    @property
    def required_size(self) -> tuple[int, ...]:
        """Of a work-group in three dimensions; empty if any will do."""
        sizes = self.attributes.reqd_work_group_size
        return (*sizes, 1, 1)[:3] if sizes else ()

    @property
    def single(self) -> bool:
        """Whether the source says that a launch is one work-item."""
        return _is_single(self.attributes)

    @property
    def most_items(self) -> int:
        """In a work-group; 0 if there is no limit."""
        if self.single:
            return 1
        stated = self.required_size or self.attributes.max_work_group_size
        return prod(stated) if stated else MOST_GROUP_ITEMS * self.barriers

    @property
    def lanes(self) -> int:
        return 1 if self.geometry is None else self.attributes.num_simd_work_items or 1

    @property
    def compute_units(self) -> int:
        """Among which the groups of a launch are shared."""
        return 1 if self.geometry is None or self.streams else prod(self.attributes.num_compute_units)

    @property
    def without_offset(self) -> bool:
        return self.attributes.uses_global_work_offset == 0

    @property
    def ndrange(self) -> NDRange | None:
        if self.geometry is None:
            return None
        sizes = self.most_items, self.compute_units, self.required_size
        return NDRange(self.geometry, *sizes, not self.without_offset, self.barriers, self.atomics)

    def units(self) -> Iterator[tuple[str, tuple[int, ...]]]:
        """The name and the id of each copy of its hardware."""
        counts = self.attributes.num_compute_units if self.attributes.autorun else ()
        for unit in product(*map(range, counts)):
            yield "_".join([self.name, *map(str, unit)]), (*unit, 0, 0, 0)[:3]

    def sources(self, suffix: str) -> Iterator[KernelSource]:
        """`suffix` sets this program's symbols apart from others that the host loads."""
        names: set[str] = set()
        arguments = [_argument(each) for each in self.parameters if each.is_in_block]
        if self.geometry is not None:
            fields = GEOMETRY.items()
            arguments += [ArgumentSource(n, ArgumentKind.VALUE, self.geometry + at, bits) for n, (at, bits) in fields]
        distinctly = tuple(replace(each, name=distinct(identifier(each.name), names)) for each in arguments)
        for name, _ in self.units():
            symbol = name + suffix
            yield KernelSource(
                identifier(name),
                symbol,
                f"{symbol}.entry",
                self.location,
                distinctly,
                self.argument_bytes,
                attributes=self.attributes,
                ndrange=self.ndrange,
                local_statics=True,
            )


def kernel_names(module: ModuleText) -> list[str]:
    return [name.removeprefix(BODY_PREFIX) for name in module.function_texts if name.startswith(BODY_PREFIX)]


def read_kernel(module: ModuleText, name: str, calls: Set[str], streams: bool) -> Kernel:
    """`calls` are the names of the built-in functions that it reaches."""
    body = module.definition(BODY_PREFIX + name)
    attributes = module.annotations.get(body.symbol, NO_ATTRIBUTES)
    parameters = tuple(_parameters(module, name))
    end = max((each.offset + each.type.size for each in parameters if each.is_in_block), default=0)
    atomics = any(call.startswith("atom") for call in calls)
    asks = any(call.startswith("get_") and call != "get_compute_id" for call in calls)
    geometry = -(-end // 8) * 8 if (asks or atomics or "barrier" in calls) and not _is_single(attributes) else None
    local = [
        symbol for symbol, text in module.global_texts.items() if symbol.startswith(f"{name}.") and " global " in text
    ]
    kernel = Kernel(
        name,
        location_of(module, module.fields(body.subprogram)),
        parameters,
        attributes,
        geometry,
        end if geometry is None else geometry + GEOMETRY_BYTES,
        "barrier" in calls,
        atomics,
        streams,
        sum(module.variable(symbol).type.size for symbol in local),
    )
    _check(kernel)
    return kernel


def _is_single(attributes: Attributes) -> bool:
    return attributes.max_global_work_dim == 0 or attributes.task or attributes.autorun


def _parameters(module: ModuleText, name: str) -> Iterator[Parameter]:
    function = module.definition(name)

    def column(what: str) -> list[str]:
        node = re.search(rf"!kernel_arg_{what} !(\d+)", function.suffix)
        return (
            [text or number for text, number in re.findall(r'!"([^"]*)"|i32 (\d+)', module.debug.text(int(node[1])))]
            if node
            else []
        )

    annotated: dict[str, Attributes] = defaultdict(Attributes)
    for value, _, attributes in module.annotations_in(function, "var"):
        annotated[value.removesuffix(".addr")] |= attributes
    values = parse_signature(module.function_texts[name].partition("\n")[0], module.type)[2]
    columns = map(column, ("name", "type", "type_qual", "addr_space"))
    offset = 0
    for value, text, label, type_name, qualifiers, space in zip(values, function.parameters, *columns, strict=True):
        if re.match(r"image\d|sampler_t", type_name):
            location = location_of(module, module.fields(function.subprogram))
            raise OPENCL_IMAGES.refusal(location)
        kind, spelling = value.copied or value.type, text.rpartition(" %")[0]
        if access := re.search(r"hr_pipe_(\w+)", type_name):
            own, _, rest = label.partition(PIPE_PREFIX)
            variable = PIPE_PREFIX + rest
            host = " host_accessible" if variable.startswith(HOST_PIPE_PREFIX) else ""
            yield Parameter(own, "", f"pipe {access[1]}{host}", Space.PIPE, spelling, kind, 0, NO_ATTRIBUTES, variable)
            continue
        align = value.align if value.copied else kind.align
        offset = -(-offset // align) * align
        yield Parameter(label, type_name, qualifiers, Space(int(space)), spelling, kind, offset, annotated[label])
        offset += kind.size * (int(space) != Space.LOCAL)


def _argument(parameter: Parameter) -> ArgumentSource:
    if parameter.space is Space.PRIVATE:
        bits, sort = 8 * parameter.type.size, _sort(parameter)
        return ArgumentSource(parameter.name, ArgumentKind.VALUE, parameter.offset, bits, sort=sort)
    is_constant = parameter.space is Space.CONSTANT
    unaliased = "restrict" in parameter.qualifiers or is_constant
    return ArgumentSource(
        parameter.name,
        ArgumentKind.POINTER,
        parameter.offset,
        64,
        parameter.attributes,
        restrict=unaliased,
        is_constant=is_constant,
    )


def _sort(parameter: Parameter) -> Sort:
    kind = parameter.spelling.split()[0]
    if re.fullmatch(r"i\d+", kind):
        return Sort.UNSIGNED if parameter.type_name.startswith("u") else Sort.SIGNED
    return Sort.FLOAT if kind in ("half", "float", "double") else Sort.BYTES


def _check(kernel: Kernel) -> None:
    place, required = kernel.location, kernel.required_size
    for each in kernel.parameters:
        if each.attributes.local_mem_size == 0:
            raise CompileError(place, f"'local_mem_size' of '{each.name}' takes a positive number of bytes")
    if kernel.attributes.autorun and kernel.parameters:
        advice = "pass its data through channels, or remove 'autorun'"
        raise CompileError(place, f"autorun kernel '{kernel.name}' has arguments, which no host sets", advice)
    if prod(kernel.attributes.num_compute_units) > _MOST_COMPUTE_UNITS:
        raise CompileError(place, f"a kernel may have at most {_MOST_COMPUTE_UNITS} compute units")
    if kernel.attributes.num_simd_work_items == 0 or kernel.lanes.bit_count() != 1 or kernel.lanes > _MOST_LANES:
        raise CompileError(place, f"'num_simd_work_items' must be a power of two, at most {_MOST_LANES}")
    if kernel.lanes > 1 and (not required or required[0] % kernel.lanes):
        advice = f"add 'reqd_work_group_size' with a first size that is a multiple of {kernel.lanes}"
        raise CompileError(place, "'num_simd_work_items' must divide the size of every work-group", advice)
