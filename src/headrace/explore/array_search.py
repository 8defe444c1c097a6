"""Chooses the shapes of a process's arrays, and the unrolling that they depend on."""

from collections.abc import Mapping, Sequence

from headrace.analysis.short_loops import unroll_factors
from headrace.explore.moves.banks import bank_bits, parity_bits
from headrace.explore.moves.caches import cache_lines, chosen_fallback
from headrace.explore.moves.registers import small_arrays
from headrace.explore.moves.rows import column_counts, row_starts
from headrace.explore.objective import Cost, Guess, Objective
from headrace.ir.identity import ArrayId, LoopId, array_id
from headrace.ir.region import Region
from headrace.plan.choices import Fallback
from headrace.targets.area import RESOURCES, Area
from headrace.targets.parts import available
from headrace.targets.target import Target


class ArraySearch:
    def __init__(self, owner: str, target: Target) -> None:
        self.owner, self.objective, self.resources = owner, Objective(target.period_ns), RESOURCES[target.family]
        self.block_rams = (target.budget.of(available(target)) if target.budget else available(target)).block_rams

    def fallback(self, region: Region) -> Fallback | None:
        return chosen_fallback(region)

    def caches(self, region: Region) -> Mapping[ArrayId, int]:
        chosen = cache_lines(region, self.resources, self.block_rams / 4)
        return {f"{self.owner}/{name}": lines for name, lines in chosen.items()}

    def unroll(self, region: Region) -> Mapping[LoopId, int]:
        return {loop.hints.id: factor for loop, factor in unroll_factors(region).items()}

    def registers(self, region: Region, after_banking: bool) -> Sequence[ArrayId]:
        return [array_id(self.owner, memory) for memory in small_arrays(region)]

    def rows(self, region: Region) -> Mapping[ArrayId, tuple[int, ...]]:
        return {array_id(self.owner, memory): starts for memory, starts in row_starts(region).items()}

    def banks(self, region: Region) -> Mapping[ArrayId, tuple[int, ...]]:
        chosen = bank_bits(region, self.resources, self._smaller)
        return {array_id(self.owner, memory): bits for memory, bits in chosen.items()}

    def columns(self, region: Region) -> Mapping[ArrayId, int]:
        return {array_id(self.owner, memory): count for memory, count in column_counts(region).items()}

    def parities(self, region: Region) -> Mapping[ArrayId, tuple[int, ...]]:
        return {array_id(self.owner, memory): bits for memory, bits in parity_bits(region).items()}

    def _smaller(self, new: Area, old: Area) -> bool:
        """For two shapes that give the same II."""
        return self.objective.prefers(Cost(Guess.known(1), area=new), Cost(Guess.known(1), area=old))
