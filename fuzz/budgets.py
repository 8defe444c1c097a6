"""Loops to widen and nests to tile, with the near misses that must be left alone, each under a random budget.

Half of the builds rank tilings at random, so that layouts which the search would never choose are checked too.
"""

import random
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from unittest import mock

from fuzz import kernels
from fuzz.kernels import Kernel, Pointer
from fuzz.statements import Statement, shrink
from fuzz.trial import Generator, Trial
from headrace.explore.budget.tile_costs import TileCosts

_BYTES, _MARGIN = 16384, 48
"""Each pointer starts `_MARGIN` elements into its array, and up to as many further."""
_INTEGERS = ("uint8_t", "int8_t", "int16_t", "uint16_t", "int32_t", "uint32_t", "uint32_t", "uint64_t")
_BUDGETS = ("3%", "10%", "25%", "60%", "dsps=6", "dsps=24", "dsps=60,luts=60000", "rams=150", "luts=40000,dsps=40")
_ITEMS = """#ifndef EACH_ITEM
#ifdef __OPENCL_VERSION__
#define EACH_ITEM for (int x = get_global_id(0), y = get_global_id(1), once = 1; once; once = 0)
#define EACH_GROUPED for (int x = get_group_id(0) * get_local_size(0) + get_local_id(0), y = get_global_id(1), once = 1; once; once = 0)
#else
#define EACH_ITEM for (int y = 0; y <= m; y++) for (int x = 0; x < n / 4 * 4 + 4; x++)
#define EACH_GROUPED EACH_ITEM
#endif
#endif
"""


class _Writer:
    """`a` and `b` are read, and `c` and `d` written. Any of them may lie in the array of another."""

    def __init__(self, seed: int) -> None:
        self.seed, self.rng = seed, random.Random(f"budget {seed}")
        self.is_float = self.rng.random() < 0.3
        self.element = "float" if self.is_float else self.rng.choice(_INTEGERS)
        self.word = "float" if self.is_float else "uint64_t" if "64" in self.element else "uint32_t"
        self.may_alias, self.has_items = self.chance(0.5), False

    def chance(self, share: float) -> bool:
        return self.rng.random() < share

    def pick(self, *ways: str) -> str:
        return self.rng.choice(ways)

    def value(self, leaves: Sequence[str], depth: int = 2) -> str:
        if not depth or self.chance(0.2):
            return f"({self.word}){self.rng.choice(leaves)}"
        left, right = self.value(leaves, depth - 1), self.value(leaves, depth - 1)
        if self.chance(0.15):
            return f"({left} < {right} ? {left} : {self.value(leaves, 0)})"
        if self.is_float:
            return f"({left} {self.pick('+', '-', '*')} {right}) * 0.25f"
        return f"({left} {self.pick('+', '+', '-', '*', '^', '|')} {right if self.chance(0.8) else 5})"

    def test(self, leaves: Sequence[str], counter: str) -> str:
        own = f"{self.rng.choice(leaves)} > {self.pick('0', '1', self.rng.choice(leaves))}"
        return self.pick(own, own, f"{counter} % 4 != 1", f"{counter} > 2", f"{counter} < n - 2")

    def size(self, name: str, least: int, most: int) -> str:
        return name if self.chance(0.4) else str(self.rng.randint(least, most))

    def kernel(self, statements: list[Statement], sizes: Callable[[], dict[str, int]]) -> Kernel:
        rng, shares = self.rng, self.may_alias and not self.has_items and self.chance(0.5)
        arrays = [rng.randrange(4) if shares and not self.is_float and self.chance(0.5) else at for at in range(4)]
        pointers = [
            Pointer(f"{name}0", "const " * (name in "ab") + self.element, array, not self.may_alias)
            for name, array in zip("abcd", arrays, strict=True)
        ]
        starts = [
            f"GLOBAL {each.element} *{each.name[0]} = {each.name} + {_MARGIN} + at_{each.name[0]};" for each in pointers
        ]
        calls = []
        for _ in range(3):
            choices = rng.choice([(0,), (0, 0, 16, 1), range(_MARGIN)])
            calls.append(sizes() | {f"at_{name}": rng.choice(choices) for name in "abcd"})
        launches = [((each["n"] // 4 * 4 + 4, each["m"] + 1), (4, 1)) for each in calls] if self.has_items else []
        return Kernel(self.seed, pointers, calls, [Statement("\n".join(starts)), *statements], _BYTES, _ITEMS, launches)

    def stream(self) -> Kernel:
        rng, word = self.rng, self.word
        n, stride = self.size("n", 150, 400), rng.choice([1, 1, 1, 2, 3])
        head = self.pick(
            *[f"for (int i = 0; i < {n}; i++)"] * 3,
            f"for (int i = 3; i <= {n}; i += {rng.choice([1, 2, 3])})",
            f"for (int i = {n}; i > 0; i--)",
            f"for (unsigned i = 0; i != {n}; i++)",
            f"for (int16_t i = 1; i < (int16_t){n}; i++)",
            f"for (int64_t i = 0; i < {n}; i++)",
        )
        places = [f"{stride} * (int)i + {rng.randint(-3, 6)}" for _ in range(3)]
        leaves = [f"a[{each}]" for each in places[: rng.randint(1, 3)]]
        leaves += rng.sample(["b[i]", "b[i]", "b[400 - i]", "b[7]", "c[i]", "c[i + 2]", "before", "i", "m"], 2)
        leaves += ["c[(int)i - 1]"] * self.chance(0.04)
        stores = [
            lambda: f"c[i] = {self.value(leaves)};",
            lambda: f"c[i] = {self.value(leaves)};",
            lambda: f"if ({self.test(leaves, 'i')}) d[i] = {self.value(leaves)};",
            lambda: f"d[2 * i] = {self.value(leaves)}; d[2 * i + 1] = {self.value(leaves, 1)};",
            lambda: f"d[410 - i] = {self.value(leaves)};",
            lambda: "if (a[i] > top) { top = a[i]; where = i; }",
            lambda: f"if ({self.test(leaves, 'i')} && b[i] < top) top = b[i];",
            lambda: f"if ({self.test(leaves, 'i')}) where = i;",
            lambda: f"if ({self.test(leaves, 'i')}) count++;",
            lambda: (
                f"if (a[i] {self.pick('== b[i]', '> 1.97f' if self.is_float else '% 128 == 3')}) {{ where = i; break; }}"
            ),
            lambda: f"for (int k = 0; k < {rng.randint(2, 5)}; k++) c[i] = {self.value(['a[i + k]', 'b[k]'], 1)};",
        ]
        stores += [] if self.is_float else [
            lambda: f"sum {self.pick('+', '^', '-', '|')}= {self.value(leaves)};",
            lambda: f"if ({self.test(leaves, 'i')}) sum += {self.value(leaves)};",
            lambda: f"sum += {self.value(leaves, 1)}; c[i] = sum;",
            lambda: f"bins[a[i] & 15] += {self.pick('1', 'b[i]')};",
            lambda: f"if ({self.test(leaves, 'i')}) d[(b[i] & 31) + 900] += 3u;",
            lambda: f"d[950] += ({word})a[i];",
            lambda: "c[i] = bins[b[i] & 15];",
        ]  # fmt: skip
        body = [Statement(each()) for each in rng.sample(stores, rng.choice([1, 1, 2, 2, 3]))]
        start = f"{word} sum = m, before = 1; {self.element} top = 1; int where = -1, count = 0; uint32_t bins[16];"
        statements = [
            Statement(f"{start}\nfor (int k = 0; k < 16; k++) bins[k] = k;"),
            Statement(head, [*body, Statement("before = b[i];")]),
            Statement("d[-1] = sum; d[-2] = top; d[-3] = where; d[-4] = count; d[-5] = before;"),
            *[Statement("for (int k = 0; k < 16; k++) d[k - 30] = bins[k];")] * (not self.is_float),
        ]
        return self.kernel(
            statements, lambda: {"n": rng.choice([0, 1, 64, rng.randint(2, 400)]), "m": rng.randint(0, 9)}
        )

    def stencil(self) -> Kernel:
        rng, self.has_items = self.rng, self.chance(0.3)
        width, height = ("n", "m") if self.has_items else (self.size("n", 20, 70), self.size("m", 6, 18))
        pitch = self.pick(width, width, "72", f"({width} + 3)")
        taps = [(rng.randint(-1, 2), rng.randint(-2, 2)) for _ in range(rng.randint(1, 5))]
        leaves = [f"a[(y + {dy + 1}) * {pitch} + x + {dx}]" for dy, dx in taps]
        leaves += rng.sample([f"b[y * {pitch} + x]", "b[x]", "b[y]", f"c[y * {pitch} + x]", "y"], 1)
        value = " + ".join(self.value(leaves, 1) for _ in range(3))
        out, inside = f"c[y * {pitch} + x]", f"x > 0 && y > 0 && x < {width} - 1"
        body = [Statement(self.pick(f"{out} = {value};", f"{out} = {value};", f"{out} = {inside} ? {value} : 0;"))]
        if self.has_items:
            statements = [Statement(self.pick("EACH_ITEM", "EACH_GROUPED"), [Statement("if (x < n && y < m)", body)])]
        else:
            adds = not self.is_float and self.chance(0.4)
            inner = Statement(f"for (int x = {rng.randint(0, 2)}; x < {width}; x++)", body)
            body += [Statement(f"sum += {self.value(leaves, 1)};")] * adds
            after = [Statement("d[y] = sum;")] * (adds and self.chance(0.5))
            statements = [
                Statement(f"{self.word} sum = 0;"),
                Statement(f"for (int y = 0; y < {height}; y++)", [inner, *after]),
            ]
            statements += [Statement("d[-1] = sum;")]
        return self.kernel(statements, lambda: {"n": rng.randint(0, 70), "m": rng.randint(0, 18)})

    def product(self) -> Kernel:
        rng, word, self.has_items = self.rng, self.word, self.chance(0.15)
        rows, columns = ("m", "n") if self.has_items else (self.size("m", 5, 24), self.size("n", 5, 24))
        depth, pitch = self.size("p", 3, 24), self.pick(columns, columns, "26")
        first = self.pick(f"a[y * {depth} + k]", f"a[y * {depth} + k]", f"a[k * {rows} + y]", "a[y + k]", "a[k]")
        second = self.pick(
            f"b[k * {columns} + x]",
            f"b[x * {depth} + k]",
            "b[2 * x + k]",
            "b[x - k + 24]",
            f"a[x * {depth} + k]",
            "b[y * 50 + x + k]",
            "(x + k > 1 ? b[x + k - 2] : 0)",
        )
        term, out = f"({word}){first} * ({word}){second}", f"c[y * {pitch} + x]"
        start = self.pick("0", "0", out, f"({word}){out} * 3", "b[x]", "a[y]", "p")
        step = self.pick(
            *["{0} += {1};"] * 4,
            "if ({1} > {0}) {0} = {1};",
            "{0} = {0} * 0.5f - {1};" if self.is_float else "{0} = {0} * 3u ^ {1};",
        )
        end = self.pick("sum", "sum", "sum > 1 ? sum : 0", f"sum + {out}", "sum - b[x]")
        is_slanted = not self.has_items and self.chance(0.25)
        bounds = (
            self.pick("x = 0; x <= y", "x = 0; x < y", f"x = y; x < {columns}")
            if is_slanted
            else f"x = 0; x < {columns}"
        )
        over_y, over_x = f"for (int y = 0; y < {rows}; y++)", f"for (int {bounds}; x++)"
        over_k = f"for (int k = 0; k < {self.pick(*[depth] * 5, 'y')}; k++)"
        total = [Statement(f"{word} sum = {start};"), Statement(over_k, [Statement(step.format("sum", term))])]
        if self.chance(0.25):
            window = f"({word})a[(y + q) * 30 + x + k] * b[q * 3 + k]"
            total[1] = Statement(
                "for (int q = 0; q < 4; q++)",
                [Statement("for (int k = 0; k < 3; k++)", [Statement(step.format("sum", window))])],
            )
        total.append(
            Statement(self.pick(*[f"{out} = {end};"] * 4, f"if (sum > 2) {out} = {end};", "c[x * 26 + y] = sum;"))
        )
        if self.has_items:
            statements = [Statement("EACH_ITEM", [Statement("if (x < n && y < m)", total)])]
        elif self.chance(0.6):
            statements = [Statement(over_y, [Statement(over_x, total)])]
        else:
            update = Statement(over_k, [Statement(over_x, [Statement(step.format(out, term))])])
            statements = [Statement(over_y, [Statement(over_x, [Statement(f"{out} = {start};")]), update])]
        if not self.has_items and self.chance(0.3):
            chained = Statement(
                f"for (int x = 0; x < {columns}; x++)", [Statement(f"sum += ({word}){out} * b[x * 7 + z];")]
            )
            inner = [Statement(f"{word} sum = 0;"), chained, Statement("d[y * 7 + z] = sum;")]
            statements.append(Statement(over_y, [Statement("for (int z = 0; z < 7; z++)", inner)]))
        return self.kernel(statements, lambda: {name: rng.choice([0, *range(1, 25)]) for name in "nmp"})

    def twice_used(self) -> Kernel:
        """A matrix by rows and by columns, or the nearest of several centres."""
        rng, word = self.rng, self.word
        rows, columns = self.size("m", 10, 40), self.size("n", 10, 40)
        over_y, over_x, cell = (
            f"for (int y = 0; y < {rows}; y++)",
            f"for (int x = 0; x < {columns}; x++)",
            f"({word})a[y * {columns} + x]",
        )
        by_rows = [Statement(f"{word} sum = 0;"), Statement(over_x, [Statement(f"sum += {cell} * b[x];")])]
        by_columns = Statement(over_y, [Statement(f"sum += {cell} * kept[y];")])
        distance = Statement(over_x, [Statement(f"sum += ({cell} - b[z * 40 + x]) * ({cell} - b[z * 40 + x]);")])
        nearest = [
            Statement(f"{word} sum = 0;"),
            distance,
            Statement("if (z == 0 || sum < best) { best = sum; which = z; }"),
        ]
        statements = rng.choice([
            [Statement(over_y, [*by_rows, Statement("d[y] = sum;"), Statement(over_x, [Statement(f"c[x] += {cell} * sum;")])])],
            [Statement(over_y, [Statement("d[y] = 0;"), Statement(over_x, [Statement(f"c[x] += {cell} * b[y]; d[y] += {cell} * b[x + 50];")])])],
            [Statement(over_y, [*by_rows, Statement(over_x, [Statement(f"c[y * {columns} + x] = {cell} - sum;")])])],
            [Statement(over_y, [Statement(over_x, [Statement(f"c[x * {rows} + y] = {cell};")])])],
            [Statement(over_y, [Statement(f"{word} best = 0; int which = 0;"), Statement("for (int z = 0; z < 5; z++)", nearest), Statement("c[y] = which; d[y] = best;")])],
            [
                Statement(f"{word} kept[40];"),
                Statement(over_y, [*by_rows, Statement("kept[y] = sum;")]),
                Statement(over_x, [Statement(f"{word} sum = 0;"), by_columns, Statement("c[x] = sum;")]),
            ],
        ])  # fmt: skip
        return self.kernel(statements, lambda: {name: rng.choice([0, *range(1, 41)]) for name in "nm"})


def draw(seed: int) -> Kernel:
    writer = _Writer(seed)
    return writer.rng.choices([writer.stream, writer.stencil, writer.product, writer.twice_used], [4, 2, 3, 1])[0]()


def check(programs: Sequence[Kernel], trial: Trial) -> None:
    rng = random.Random(trial.setting.seed)
    at_random = mock.patch.object(TileCosts, "cycles", lambda *_: rng.uniform(1, 50))
    with at_random if rng.random() < 0.5 else nullcontext():
        kernels.check(programs, trial)


BUDGETED = Generator(
    lambda seed, _: draw(seed), check, shrink, dialects=("hls", *["opencl"] * 4, "sycl"), batch=2, budgets=_BUDGETS
)
