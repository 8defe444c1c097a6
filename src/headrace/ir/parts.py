"""The parts that an array is split into."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

from headrace.ir.design import Bank, Column, Memory, Row


def part_of(memory: Memory, suffix: str, addresses: Collection[int], cut: Row | Bank | Column | None = None) -> Memory:
    contents = memory.contents and tuple(memory.contents[each] for each in addresses)
    part = replace(memory, name=f"{memory.name}_{suffix}", depth=len(addresses), contents=contents, origin=memory.array)
    return (
        replace(part, whole=memory, cut=cut)
        if memory.exposed
        else replace(part, cut=cut)
        if isinstance(cut, Column)
        else part
    )


def whole_of(memory: Memory) -> Memory:
    return whole_of(memory.whole) if memory.whole else memory


def unreached_parts(reached: Iterable[Memory]) -> Iterator[Memory]:
    """The parts of exposed memories that only the outside uses."""
    cuts: dict[Memory, set[Row | Bank | Column | None]] = defaultdict(set)
    for part in reached:
        while part.whole:
            cuts[part.whole].add(part.cut)
            part = part.whole
    for whole, present in cuts.items():
        for number, cut in enumerate(_others(present, whole.depth)):
            if addresses := cut.addresses(whole.depth):
                yield part_of(whole, f"rest{number}", addresses, cut)


def _others(present: set[Row | Bank | Column | None], depth: int) -> list[Row | Bank | Column]:
    if masks := next((cut.masks for cut in present if isinstance(cut, Bank)), ()):
        return [bank for number in range(1 << len(masks)) if (bank := Bank(masks, number)) not in present]
    if modulus := next((cut.modulus for cut in present if isinstance(cut, Column)), 0):
        return [column for number in range(modulus) if (column := Column(modulus, number)) not in present]
    ends = [0, *sorted(end for cut in present if isinstance(cut, Row) for end in (cut.start, cut.end)), depth]
    return [Row(start, end) for start, end in zip(ends[::2], ends[1::2], strict=True) if start < end]
