"""From imported designs to their plans: by a search, or by the choices of an earlier build."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from msgspec import structs

from headrace.diagnostics import Location
from headrace.driver.designs import dump, import_again
from headrace.driver.log import Log
from headrace.driver.options import Options
from headrace.driver.parts import Planner
from headrace.explore.call_names import Calls, find_calls
from headrace.explore.moves.functions import much_of
from headrace.explore.shared_calls import share_functions
from headrace.frontend.units import DeviceModule
from headrace.ir.design import Design
from headrace.ir.printer import print_design
from headrace.ir.verifier import verify
from headrace.plan.choices import Choices, Misfit, read_choices
from headrace.plan.model import DesignPlan
from headrace.plan.printer import print_plan


def plan_designs(
    designs: Sequence[Design], options: Options, log: Log, units: Sequence[DeviceModule]
) -> Iterator[DesignPlan]:
    pinned = read_choices(options.choices) if options.choices else {}
    file = Location(str(options.choices), 0)
    if options.choices and (missing := [design.name for design in designs if design.name not in pinned]):
        raise Misfit(file, f"they are for {', '.join(map(repr, pinned)) or 'no design'}, and not for '{missing[0]}'")
    with Planner(options.target, pinned, options.executor) as planner:
        with log.step("planning the large kernels"):
            planner.work_ahead([each for each in designs if not _starts_shared(each, pinned.get(each.name))])
        for design in designs:
            source = partial(import_again, units, options, log, design)
            with log.step(f"planning {design.name}"):
                if options.choices:
                    plan = _as_pinned(design, source, planner, pinned[design.name], file)
                else:
                    plan = share_functions(design, source, planner.plan)
                    if options.target.budget:
                        from headrace.explore.budget.spend import meet_budget  # Only a budget waits for isl to load.

                        calls = find_calls(design, plan.choices.shared_calls, file)
                        plan = meet_budget(source(calls) if calls else design, plan, planner.plan)
                verify(plan.design)
                dump(f"{design.name}.planned.ir", partial(print_design, plan.design, locations=True))
                dump(f"{design.name}.plan", partial(print_plan, plan))
            yield plan


def _starts_shared(design: Design, choices: Choices | None) -> bool:
    """Whether the design as it was imported may need no plan."""
    return bool(choices.shared_calls or choices.restructured if choices else much_of(design))


def _as_pinned(
    design: Design, source: Callable[[Calls], Design], planner: Planner, choices: Choices, file: Location
) -> DesignPlan:
    calls = find_calls(design, choices.shared_calls, file)
    design = source(calls) if calls else design
    if choices.restructured:
        from headrace.explore.budget.spend import build_restructured

        plan = build_restructured(design, choices.restructured, planner.plan)
    else:
        plan = planner.plan(design)
    if unused := [name for name in choices.processes if name not in plan.choices.processes]:
        raise Misfit(file, f"'{design.name}' has no kernel or task '{unused[0]}'")
    return replace(plan, choices=structs.replace(plan.choices, shared_calls=choices.shared_calls))
