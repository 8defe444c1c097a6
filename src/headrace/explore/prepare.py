"""The passes that every process and operator goes through before its loops are shaped, in order."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import TypeVar

from msgspec.structs import replace

from headrace.analysis.cache_groups import cache_groups
from headrace.analysis.ranges import ranges_of
from headrace.diagnostics import Diagnostic, Location
from headrace.explore.chooser import ArrayChooser
from headrace.faults import is_strict, optional
from headrace.ir.accesses import is_off_chip, memory_accesses
from headrace.ir.design import Function, Memory
from headrace.ir.identity import ArrayId, array_id
from headrace.ir.nodes import walk
from headrace.ir.region import Region
from headrace.ir.verifier import verify_region
from headrace.passes.logic.arithmetic import expand_division, expand_multiplication
from headrace.passes.logic.balance import balance
from headrace.passes.logic.constant_calls import fold_constant_calls
from headrace.passes.logic.slow_logic import split_slow_logic
from headrace.passes.loops.countdown import count_down
from headrace.passes.loops.fields import split_fields
from headrace.passes.loops.unroll import unroll
from headrace.passes.memory.banks import split_by_parity, split_into_banks
from headrace.passes.memory.caches import add_caches
from headrace.passes.memory.columns import split_by_remainder
from headrace.passes.memory.delay_lines import delay_lines_to_ram
from headrace.passes.memory.demands import note_demands
from headrace.passes.memory.hoist_loads import hoist_loads
from headrace.passes.memory.join_words import join_words
from headrace.passes.memory.merge_accesses import merge_accesses, split_to_lines
from headrace.passes.memory.merge_arrays import merge_arrays
from headrace.passes.memory.narrow_memories import narrow_memories
from headrace.passes.memory.registers import may_be_registers, promote_to_registers
from headrace.passes.memory.reset import restore_on_reset
from headrace.passes.memory.rows import split_into_rows
from headrace.passes.memory.same_word import merge_same_word
from headrace.passes.memory.sink_stores import sink_stores
from headrace.passes.memory.steady_loads import hoist_steady_loads, watch_bounds
from headrace.passes.memory.versions import add_version, testable_footprints
from headrace.passes.memory.words import widen_words
from headrace.passes.rewrite import simplified
from headrace.passes.tidy import tidy
from headrace.plan.choices import MOST_BANK_BITS, Fallback, Misfit, ProcessChoices
from headrace.resources.clocking import Clocking

_Pass = Callable[[Region], Region]
_T = TypeVar("_T")
_WORDS_TO_REGISTERS = (sink_stores, hoist_loads, hoist_steady_loads, watch_bounds, merge_same_word)


class Preparation:
    """`choices` gathers the answers that took effect."""

    def __init__(self, owner: str, location: Location, chooser: ArrayChooser, remarks: list[Diagnostic]) -> None:
        self.owner, self.location, self.chooser, self.remarks = owner, location, chooser, remarks
        self.choices = ProcessChoices()

    def run(self, region: Region, functions: dict[str, Function], clocking: Clocking) -> Region:
        """Adds the dividers and multipliers that the region needs to `functions`."""
        delays, budget, if_it_works = clocking.delays, clocking.budget, self._if_it_works
        balanced = if_it_works("balancing", balance)
        rounds: list[list[_Pass]] = [
            [if_it_works("testing pointers", self._versions)],
            [if_it_works("splitting structs", split_fields), balanced, if_it_works("counting down", count_down)],
            [self._unroll],
            [widen_words, if_it_works("joining words", join_words)],
            [partial(self._registers, after_banking=False)],
            [if_it_works("keeping words in registers", each) for each in _WORDS_TO_REGISTERS],
            [if_it_works("banking", each) for each in (self._rows, self._columns, self._banks, self._parities)],
            [partial(self._registers, after_banking=True)],
            [if_it_works("moving shift registers to RAM", delay_lines_to_ram)],
            [
                if_it_works("folding operators", partial(fold_constant_calls, functions=functions)),
                if_it_works("merging arrays", merge_arrays),
                restore_on_reset,
                if_it_works("narrowing arrays", narrow_memories),
                if_it_works("caching", self._caches),
                if_it_works("merging accesses", partial(merge_accesses, remarks=self.remarks)),
                split_to_lines,
                note_demands,
                partial(expand_division, functions=functions),
            ],
            [
                balanced,
                partial(
                    expand_multiplication,
                    functions=functions,
                    delays=delays,
                    budget=budget - 2 * delays.lut - delays.dsp_wire,
                    mode=clocking.target.dsp_mode,
                ),
                partial(split_slow_logic, delays=delays, budget=budget),
            ],
        ]
        for passes in rounds:
            before = region
            for each in passes:
                region = _checked(each, region)
            if region is not before:
                region = _checked(tidy, region)
        return region

    def _if_it_works(self, what: str, step: _Pass) -> _Pass:
        def attempt(region: Region) -> Region:
            with optional(what, self.remarks):
                region = step(region)
            return region

        return attempt

    def _versions(self, region: Region) -> Region:
        plain = simplified(region) if any(map(is_off_chip, walk(region.body))) else region
        if not (fallback := self.chooser.fallback(plain)):
            return region
        if not (footprints := testable_footprints(plain, scouted=fallback is Fallback.SCOUTED)):
            raise Misfit(self.location, f"the calls of '{self.owner}' have no test for their pointers")
        region = add_version(plain, footprints, fallback is not Fallback.SEQUENCES)
        self.choices = replace(self.choices, fallback=fallback)
        return region

    def _caches(self, region: Region) -> Region:
        if not (chosen := self.chooser.caches(region)):
            return region
        groups = {f"{self.owner}/{each.name}": each for each in cache_groups(region, ranges_of(region))}
        for name, lines in chosen.items():
            if name not in groups or lines & (lines - 1):
                raise Misfit(self.location, f"'{name}' cannot have a cache of {lines} lines")
        region = add_caches(region, [(groups[name], lines) for name, lines in chosen.items()])
        self.choices = replace(self.choices, caches=dict(chosen))
        return region

    def _unroll(self, region: Region) -> Region:
        chosen = self.chooser.unroll(region)
        loops = {loop.hints.id: loop for loop in region.loops()}
        for name in chosen:
            if name not in loops:
                raise Misfit(self.location, f"there is no loop '{name}'")
            if loops[name].hints.calls or loops[name].asked.unroll:
                raise Misfit(loops[name].location, f"the unrolling of '{name}' is not theirs to choose")
        self.choices = replace(self.choices, unroll=dict(chosen))
        return unroll(region, {loops[name]: factor for name, factor in chosen.items()})

    def _registers(self, region: Region, after_banking: bool) -> Region:
        chosen = tuple(self.chooser.registers(region, after_banking))
        memories = self._memories(region, dict.fromkeys(chosen, ()))
        self._require(memories, lambda memory, _: may_be_registers(memory), "cannot be kept in registers")
        field = "registers_after_banking" if after_banking else "registers"
        self.choices = replace(self.choices, **{field: chosen})
        return promote_to_registers(region, memories)

    def _rows(self, region: Region) -> Region:
        chosen = self.chooser.rows(region)
        memories = self._memories(region, chosen)
        self._require(
            memories, lambda memory, starts: _ascend(starts, 1, memory.depth >> memory.copy_bits), "has no such rows"
        )
        region = split_into_rows(region, memories)
        self.choices = replace(self.choices, rows=dict(chosen))
        return region

    def _columns(self, region: Region) -> Region:
        chosen = self.chooser.columns(region)
        memories = self._memories(region, chosen)
        self._require(memories, lambda memory, n: n <= memory.depth, "has no such columns")
        region = split_by_remainder(region, memories)
        self.choices = replace(self.choices, columns=dict(chosen))
        return region

    def _banks(self, region: Region) -> Region:
        chosen = self.chooser.banks(region)
        memories = self._memories(region, chosen)
        self._require(memories, lambda m, bits: len(bits) <= MOST_BANK_BITS and _has(m, bits), "has no such bank bits")
        region = split_into_banks(region, memories)
        self.choices = replace(self.choices, banks=dict(chosen))
        return region

    def _parities(self, region: Region) -> Region:
        chosen = self.chooser.parities(region)
        memories = self._memories(region, chosen)
        self._require(memories, lambda memory, bits: bool(bits) and _has(memory, bits), "has no such bank bits")
        region = split_by_parity(region, memories)
        self.choices = replace(self.choices, parities=dict(chosen))
        return region

    def _memories(self, region: Region, chosen: Mapping[ArrayId, _T]) -> dict[Memory, _T]:
        if not chosen:
            return {}
        memories = {array_id(self.owner, memory): memory for memory in memory_accesses(region.body)}
        for name in chosen:
            if name not in memories:
                raise Misfit(self.location, f"there is no array '{name}' to shape")
        return {memories[name]: shape for name, shape in chosen.items()}

    def _require(self, chosen: Mapping[Memory, _T], fits: Callable[[Memory, _T], bool], what: str) -> None:
        for memory, shape in chosen.items():
            if memory.delay or not fits(memory, shape):
                location = memory.location if memory.location.line else self.location
                raise Misfit(location, f"the array '{array_id(self.owner, memory)}' {what}")


def _has(memory: Memory, bits: tuple[int, ...]) -> bool:
    return _ascend(bits, 0, (memory.depth - 1).bit_length())


def _ascend(numbers: tuple[int, ...], first: int, end: int) -> bool:
    return list(numbers) == sorted(set(numbers)) and all(first <= number < end for number in numbers)


def _checked(step: _Pass, region: Region) -> Region:
    made = step(region)
    if made is not region and is_strict():
        verify_region(made)
    return made
