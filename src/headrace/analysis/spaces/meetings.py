"""Whether two accesses of a nest touch the same data in different iterations, as isl decides it."""

from functools import lru_cache

import islpy

from headrace.analysis.polynomials import Monomial
from headrace.analysis.spaces.forms import Form
from headrace.analysis.spaces.space import Space
from headrace.ir.accesses import extent
from headrace.ir.design import Memory
from headrace.ir.nodes import Loop, Node


def carries(space: Space, loop: Loop, first: Node, second: Node) -> bool:
    """Whether they may meet in two iterations of one run of a loop. Guards are taken to hold."""
    addresses = space.address(first), space.address(second)
    slopes = (form.slope(atom) for form in addresses for atom in form.atoms if space.varies(atom, loop))
    if not all(space.is_affine(form, loop) for form in addresses) or any(each.constant is None for each in slopes):
        return True
    names: dict[tuple[Monomial[Node], int], str] = {}

    def text(form: Form, side: int) -> str:
        """A product that the loop does not change is a variable of its own, and the same for both."""
        terms = [str(form.offset)]
        for monomial, factor in form.terms.items():
            own = side if any(space.varies(atom, loop) for atom, _ in monomial) else -1
            terms += [f"{factor} * {names.setdefault((monomial, own), f'v{len(names)}')}"] if monomial else []
        return f"({' + '.join(terms)})"

    facts = [f"{text(Form.of(loop), 0)} != {text(Form.of(loop), 1)}"]
    for side, access in enumerate((first, second)):
        for each in space.around[access]:
            number, count = text(Form.of(each), side), space.count(each)
            facts.append(f"0 <= {number}" + (f" < {count.most}" if count.most else ""))
            if count.last and count.last.degree == 1 and all(isinstance(atom, Loop) for atom in count.last.atoms):
                facts.append(f"({number} = 0 or {number} <= {text(count.last, side)})")
    where = first.access.space
    turns = f" + {1 << where.address_bits} * turns" if isinstance(where, Memory) else ""
    facts.append(f"{-extent(second)} < {text(addresses[1], 1)} - {text(addresses[0], 0)}{turns} < {extent(first)}")
    return _has_points(f"{{ [{', '.join(['turns', *names.values()])}] : {' and '.join(facts)} }}")


@lru_cache(maxsize=1024)
def _has_points(text: str) -> bool:
    return not islpy.Set(text).is_empty()
