"""Which choices and which forms of resources a plan holds, among all that there are.

The list comes from the classes in `plan/`, so a new choice is on it from the start: every kind of rewrite, every
member of an enumeration, and every field that differs from its default.
"""

import dataclasses
from collections.abc import Iterator, Mapping
from enum import Enum
from functools import cache
from inspect import getmembers, isclass

import msgspec

from headrace.ir.accesses import Apart
from headrace.plan import choices, model
from headrace.plan.model import DesignPlan

_FOR_THE_REPORT = (model.Step, model.Limit, model.AreaKind)
_CLASSES = {Apart} | {
    each
    for module in (choices, model)
    for name, each in getmembers(module, isclass)
    if each.__module__ == module.__name__ and not name.startswith("_") and each not in _FOR_THE_REPORT
}


def everything() -> set[str]:
    found = set()
    for kind in _CLASSES:
        if issubclass(kind, Enum):
            found |= {f"{kind.__name__}.{member.name}" for member in kind}
        found |= {kind.__name__} if _is_rewrite(kind) else set()
        found |= {f"{kind.__name__}.{name}" for name, default in _defaults(kind).items() if default is not _REQUIRED}
    return found - {"LimitKind.SEQUENTIAL"}  # Only a report has that.


def reached(plan: DesignPlan) -> set[str]:
    return set(_features(plan)) & everything()


_REQUIRED = object()


def _features(plan: DesignPlan) -> Iterator[str]:
    pending: list[object] = [plan]
    for value in pending:
        kind = type(value)
        if isinstance(value, Enum):
            yield f"{kind.__name__}.{value.name}"
        elif isinstance(value, Mapping):
            pending += value.values()
        elif isinstance(value, tuple):
            pending += value
        elif isinstance(value, model.Limit):
            pending.append(value.kind)
        elif kind in _CLASSES and kind is not model.Schedule:
            yield kind.__name__
            for name, default in _defaults(kind).items():
                pending.append(getattr(value, name))
                if pending[-1] != default:
                    yield f"{kind.__name__}.{name}"


def _is_rewrite(kind: type) -> bool:
    return issubclass(kind, msgspec.Struct) and kind.__struct_config__.tag is not None


@cache
def _defaults(kind: type) -> dict[str, object]:
    if issubclass(kind, msgspec.Struct):
        fields = msgspec.structs.fields(kind)
    else:
        fields = dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ()
    absent = (dataclasses.MISSING, msgspec.NODEFAULT)
    made = {each.name: each.default_factory() for each in fields if each.default_factory not in absent}
    return {each.name: _REQUIRED if each.default in absent else each.default for each in fields} | made
