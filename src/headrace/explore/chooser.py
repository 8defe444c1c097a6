"""The questions that a build asks about each process, and the answers of a build whose choices are given."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from headrace.explore.nests import Nests
from headrace.explore.schedules import Schedules
from headrace.ir.identity import ArrayId, LoopId
from headrace.ir.region import Region
from headrace.plan.choices import Fallback, LoopRewrites, Misfit, PipelineChoice, ProcessChoices


class LoopShapes(NamedTuple):
    rewrites: Mapping[LoopId, LoopRewrites]
    sequences: Mapping[LoopId, str]


class ArrayChooser(Protocol):
    """What is asked while a process or an operator is optimised. Directives are honoured without asking."""

    def fallback(self, region: Region) -> Fallback | None: ...

    def caches(self, region: Region) -> Mapping[ArrayId, int]: ...

    def unroll(self, region: Region) -> Mapping[LoopId, int]: ...

    def registers(self, region: Region, after_banking: bool) -> Sequence[ArrayId]: ...

    def rows(self, region: Region) -> Mapping[ArrayId, tuple[int, ...]]: ...

    def columns(self, region: Region) -> Mapping[ArrayId, int]: ...

    def banks(self, region: Region) -> Mapping[ArrayId, tuple[int, ...]]: ...

    def parities(self, region: Region) -> Mapping[ArrayId, tuple[int, ...]]: ...


class Chooser(ArrayChooser, Protocol):
    def loops(self, nests: Nests) -> LoopShapes:
        """Commits the rewrites of nests, and says what is to become of the loops that are left."""
        ...

    def pipeline(self, schedules: Schedules) -> PipelineChoice: ...

    def pipeline_names(self) -> Iterable[LoopId]:
        """The loops that it expects to be asked about."""
        ...


@dataclass(frozen=True)
class Pinned:
    choices: ProcessChoices

    def fallback(self, region: Region) -> Fallback | None:
        return self.choices.fallback

    def caches(self, region: Region) -> Mapping[ArrayId, int]:
        return self.choices.caches

    def unroll(self, region: Region) -> Mapping[LoopId, int]:
        return self.choices.unroll

    def registers(self, region: Region, after_banking: bool) -> Sequence[ArrayId]:
        return self.choices.registers_after_banking if after_banking else self.choices.registers

    def rows(self, region: Region) -> Mapping[ArrayId, tuple[int, ...]]:
        return self.choices.rows

    def banks(self, region: Region) -> Mapping[ArrayId, tuple[int, ...]]:
        return self.choices.banks

    def columns(self, region: Region) -> Mapping[ArrayId, int]:
        return self.choices.columns

    def parities(self, region: Region) -> Mapping[ArrayId, tuple[int, ...]]:
        return self.choices.parities

    def loops(self, nests: Nests) -> LoopShapes:
        for rewrite in self.choices.nests:
            nests.commit(nests.rewritten(rewrite))
        return LoopShapes(self.choices.rewrites, self.choices.sequences)

    def pipeline(self, schedules: Schedules) -> PipelineChoice:
        loop = schedules.loop
        if loop.hints.id not in self.choices.pipelines:
            raise Misfit(loop.location, f"they say nothing of the loop '{loop.hints.id}'")
        return self.choices.pipelines[loop.hints.id]

    def pipeline_names(self) -> Iterable[LoopId]:
        return self.choices.pipelines
