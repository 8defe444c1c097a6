"""Answers a build's questions at random, which exposes a back end that works only for the usual choices."""

import random
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

from msgspec.structs import replace

from headrace.analysis.cache_groups import cache_groups
from headrace.analysis.ranges import ranges_of
from headrace.explore.build import build_with
from headrace.explore.chooser import LoopShapes
from headrace.explore.nests import Nests
from headrace.explore.schedules import Schedules
from headrace.explore.styles import why_never_pipelined
from headrace.ir.accesses import memory_accesses
from headrace.ir.design import Design, Memory
from headrace.ir.identity import ArrayId, LoopId, array_id
from headrace.ir.nodes import Op, walk
from headrace.ir.region import Region, inner_loops
from headrace.passes.memory.registers import may_be_registers
from headrace.passes.memory.versions import testable_footprints
from headrace.plan.choices import (
    Claim,
    Detour,
    Fallback,
    FetchAhead,
    Flatten,
    Fuse,
    Interleave,
    LoopRewrites,
    Misfit,
    NestRewrite,
    Overlap,
    PipelineChoice,
    Sharing,
    Split,
    Stagger,
)
from headrace.plan.model import DesignPlan
from headrace.targets.target import Target

_MOST_UNROLLED_OPERATIONS, _MOST_REGISTER_WORDS, _MOST_BANKED_ACCESSES, _MOST_CACHED_ACCESSES = 80, 16, 24, 24
"""So that the hardware stays quick to simulate."""


def random_plan(design: Design, target: Target, seed: int) -> DesignPlan:
    rng = random.Random(seed)
    return build_with(design, target, lambda process, *_: _RandomChooser(process.name, rng))


class _RandomChooser:
    def __init__(self, owner: str, rng: random.Random) -> None:
        self.owner, self.rng = owner, rng

    def fallback(self, region: Region) -> Fallback | None:
        possible = [each for each in Fallback if testable_footprints(region, scouted=each is Fallback.SCOUTED)]
        return self.rng.choice([None, *possible]) if possible else None

    def caches(self, region: Region) -> Mapping[ArrayId, int]:
        groups = (
            each for each in cache_groups(region, ranges_of(region)) if len(each.accesses) <= _MOST_CACHED_ACCESSES
        )
        return {f"{self.owner}/{each.name}": self.rng.choice((2, 2, 4, 8, 64)) for each in groups if self._chance(0.7)}

    def unroll(self, region: Region) -> Mapping[LoopId, int]:
        free = (loop for loop in region.loops() if not (loop.hints.calls or loop.asked.unroll or loop.asked.ii))
        small = (loop for loop in free if sum(1 for _ in walk(loop.body)) <= _MOST_UNROLLED_OPERATIONS)
        return {loop.hints.id: self.rng.choice((2, 3)) for loop in small if self._chance(0.15)}

    def registers(self, region: Region, after_banking: bool) -> Sequence[ArrayId]:
        arrays = self._some_arrays(region, 0.3).items()
        return [name for name, memory in arrays if may_be_registers(memory) and memory.depth <= _MOST_REGISTER_WORDS]

    def rows(self, region: Region) -> Mapping[ArrayId, tuple[int, ...]]:
        words = {name: each.depth >> each.copy_bits for name, each in self._some_arrays(region, 0.15).items()}
        return {name: self._few(range(1, count)) for name, count in words.items() if count > 1}

    def banks(self, region: Region) -> Mapping[ArrayId, tuple[int, ...]]:
        return {name: self._few(range(each.address_bits)) for name, each in self._some_arrays(region, 0.3).items()}

    def columns(self, region: Region) -> Mapping[ArrayId, int]:
        arrays = self._some_arrays(region, 0.15).items()
        return {name: min(self.rng.choice((3, 5, 6)), each.depth) for name, each in arrays}

    def parities(self, region: Region) -> Mapping[ArrayId, tuple[int, ...]]:
        return {name: self._few(range(each.address_bits)) for name, each in self._some_arrays(region, 0.1).items()}

    def loops(self, nests: Nests) -> LoopShapes:
        self._reshape(nests, None)
        rewrites, sequences = {}, {}
        for loop in Region(nests.process.body).loops():
            if why_never_pipelined(loop):
                continue
            if inner_loops(loop) or self._chance(0.15):
                sequences[loop.hints.id] = "it was drawn at random"
            if not inner_loops(loop):
                drawn = self._rewrites(nests, nests.nest(loop.hints.id))
                rewrites[loop.hints.id] = replace(drawn, accumulate=False) if loop.hints.id in sequences else drawn
        return LoopShapes(rewrites, sequences)

    def pipeline(self, schedules: Schedules) -> PipelineChoice:
        least = schedules.fastest.ii
        ii = least if schedules.loop.asked.ii else least + self.rng.choice((0, 0, 0, 1, 2, 5))
        drawn = PipelineChoice(ii, self._chance(0.5), self.rng.choice(list(Sharing)), self._chance(0.5))
        return next(each for each in (drawn, PipelineChoice(ii), PipelineChoice(least)) if schedules.at(each))

    def pipeline_names(self) -> Iterable[LoopId]:
        return ()

    def _reshape(self, nests: Nests, outer: LoopId | None) -> None:
        for name in nests.within(outer):
            self._reshape(nests, name)
            if inner_loops(nests[name]):
                any(self._chance(0.6) and _commits(nests, each) for each in self._ways(name))
        names = nests.within(outer)
        for first, second in zip(names[::2], names[1::2], strict=False):
            _commits(nests, Fuse(first, second))

    def _ways(self, name: LoopId) -> list[NestRewrite]:
        """Those that few nests allow come first."""
        lanes, number = self.rng.randint(2, 5), self.rng.randint
        rare = [
            Interleave(name, lanes),
            Stagger(name, lanes, number(0, 3), self._chance(0.2)),
            Claim(name, lanes, number(0, 9)),
        ]
        rare += [Overlap(name), Overlap(name, polls=True), Split(name), Flatten(name, partial_sums=3)]
        common = [FetchAhead(name), Flatten(name), Flatten(name, True), Flatten(name, pause=number(1, 3)), Detour(name)]
        return [*self.rng.sample(rare, len(rare)), *self.rng.sample(common, len(common))]

    def _rewrites(self, nests: Nests, nest: Region) -> LoopRewrites:
        loads = [node.access.site for node in walk(nest.body) if node.op is Op.LOAD]
        changes = [
            {"detour": True},
            {"regroup": True},
            {"merge_stores": True},
            {"partial_sums": self.rng.randint(2, 5)},
            {"look_ahead": self.rng.randint(1, 2)},
            {"speculate": True},
            {"two_write_ports": tuple(each.name for each in memory_accesses(nest.body))[:1]},
            {
                "forward_to": tuple(self.rng.sample(loads, min(len(loads), 1))),
                "forward_iterations": self.rng.randint(1, 4),
            },
            {"check_late": True},
            {"accumulate": True},
            {"merge_operators": True},
            {"pack_products": True},
            {"small_adders": True},
            {"like_multipliers": True},
        ]
        chosen = LoopRewrites()
        for change in (each for each in changes if self._chance(0.5)):
            with suppress(Misfit):
                nests.with_rewrites(nest, replace(chosen, **change))
                chosen = replace(chosen, **change)
        return chosen

    def _some_arrays(self, region: Region, share: float) -> dict[ArrayId, Memory]:
        return {
            array_id(self.owner, memory): memory
            for memory, accesses in memory_accesses(region.body).items()
            if memory.depth > 1 and not memory.delay and len(accesses) <= _MOST_BANKED_ACCESSES and self._chance(share)
        }

    def _few(self, numbers: range) -> tuple[int, ...]:
        return tuple(sorted(self.rng.sample(numbers, min(len(numbers), self.rng.randint(1, 2)))))

    def _chance(self, share: float) -> bool:
        return self.rng.random() < share


def _commits(nests: Nests, rewrite: NestRewrite) -> bool:
    with suppress(Misfit):
        nests.commit(nests.rewritten(rewrite))
        return True
    return False
