"""The text in which a design describes itself to a runtime: format 23, as Intel's open runtime for OpenCL reads it.

It is words with spaces between. Each part starts with the number of words that follow in it.
"""

import re
from collections.abc import Iterable, Iterator, Mapping

from headrace.frontend.opencl.kernels import Kernel as Signature
from headrace.frontend.opencl.kernels import Parameter, Space
from headrace.ir.design import Design
from headrace.ir.ndrange import MOST_GROUP_ITEMS
from headrace.rtl.interfaces import Top
from headrace.rtl.interfaces.description import KernelTable
from headrace.targets.board_model import Board, GlobalMemory

_FORMAT = 23
_START_REGISTER, _WINDOW_BYTES = 0x8, 0x100
_DEVICE_MEMORY, _ALIGNMENT = 2, 1024
_SPACES = {Space.PRIVATE: 0, Space.LOCAL: 1, Space.GLOBAL: 2, Space.CONSTANT: 3, Space.PIPE: 2}
_PIPE = 8
_FIELDS_OF_A_BANK, _OF_A_HOST_PIPE, _OF_A_GLOBAL, _OF_A_FORMAT, _OF_A_LOCAL_SPACE = 2, 5, 7, 2, 2


def argument_offsets(design: Design, signatures: Mapping[str, Signature]) -> dict[tuple[str, str], int]:
    """That runtime writes the arguments with no padding between them."""
    offsets = {}
    for kernel in (each for each in design.kernels if each.symbol in signatures):
        end = 0
        for parameter in signatures[kernel.symbol].parameters:
            offsets[kernel.name, parameter.name] = end
            end += _bytes(parameter)
    return offsets


def autodiscovery(design_id: str, board: Board, top: Top, signatures: Mapping[str, Signature]) -> str:
    is_big_endian, has_argument_names, has_registers = 0, 0, 1
    device = [design_id, _word(board.name), is_big_endian, len(board.memories)]
    device += (word for memory in board.memories for word in _part(_memory(memory)))
    device += [0, _OF_A_HOST_PIPE, has_argument_names, 0, _OF_A_GLOBAL, has_registers]
    kernels = [_part(_kernel(each, signatures.get(each.symbol))) for each in top.description.kernels]
    return " ".join(map(str, [_FORMAT, *_part(device), len(kernels), *(word for each in kernels for word in each)]))


def _part(words: Iterable[object]) -> list[object]:
    listed = list(words)
    return [len(listed), *listed]


def _word(name: str) -> str:
    return re.sub(r"[^!-~]", "_", name) or "-"


def _memory(memory: GlobalMemory) -> Iterator[object]:
    yield from (_word(memory.name), _DEVICE_MEMORY, len(memory.banks))
    if len(memory.banks) > 1:
        yield from (memory.config_address, int(bool(memory.interleaved_bytes)))
    yield _FIELDS_OF_A_BANK
    for bank in memory.banks:
        yield from (bank.address, bank.address + bank.size)


def _kernel(table: KernelTable, signature: Signature | None) -> Iterator[object]:
    """A SYCL kernel has no signature, and is listed only so that it can be named."""
    yield from (_word(signature.name if signature else table.name), table.start_register - _START_REGISTER)
    queued_launches, monitor, invariances, profile_words = 0, (0, 0), (0, 0), 0
    yield from (_WINDOW_BYTES, queued_launches, *monitor, *invariances, signature.lanes if signature else 1)
    parameters = signature.parameters if signature else ()
    yield from (profile_words, len(parameters))
    for number, parameter in enumerate(parameters):
        yield from _part(_parameter(parameter, number))
    local = [number for number, parameter in enumerate(parameters) if parameter.space is Space.LOCAL]
    yield from (0, _OF_A_FORMAT, len(local), _OF_A_LOCAL_SPACE, *(word for number in local for word in (number, 0)))
    if signature and signature.geometry is not None:
        yield from signature.required_size or (0, 0, 0)
        yield from (1, signature.most_items or MOST_GROUP_ITEMS, 3, int(not signature.without_offset))
    else:
        yield from (0, 0, 0, 1, 1, 0, 0)  # one work-item, in no dimension


def _parameter(parameter: Parameter, number: int) -> Iterator[object]:
    is_buffer, locations = parameter.space not in (Space.PRIVATE, Space.LOCAL), 0
    size = 8 if parameter.space is Space.LOCAL else _bytes(parameter)
    yield from (_SPACES[parameter.space], int(is_buffer), size, _ALIGNMENT, locations)
    if parameter.space is Space.LOCAL:
        yield from (number, parameter.bytes)
    yield from (_PIPE, 0) if parameter.space is Space.PIPE else (0,)


def _bytes(parameter: Parameter) -> int:
    return {Space.PRIVATE: parameter.type.size, Space.LOCAL: 4}.get(parameter.space, 8)
