"""Loops to widen and nests to tile, with the near misses that must be left alone, each under a random budget.

Half of the builds rank tilings at random, so that layouts which the search would never choose are checked too.
"""

import random
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from unittest import mock

from fuzz import kernels
from fuzz.kernels import Kernel, Pointer
from fuzz.statements import Statement, shrink
from fuzz.trial import Generator, Trial
from headrace.explore.budget.tile_costs import TileCosts

_BYTES, _MARGIN = 16384, 48
"""Each pointer starts `_MARGIN` elements into its array, and up to as many further."""
_INTEGERS = ("uint8_t", "int8_t", "int16_t", "uint16_t", "int32_t", "uint32_t", "uint32_t", "uint64_t")
_BUDGETS = ("5%", "15%", "30%", "60%", "dsps=6", "dsps=24", "dsps=60,luts=60000", "rams=150", "luts=40000,dsps=40")
_ITEMS = """#ifndef EACH_ITEM
#ifdef __OPENCL_VERSION__
#define ONCE(id) for (int x = id, y = get_global_id(1), once = 1; once; once = 0)
#define EACH_ITEM ONCE(get_global_id(0))
#define EACH_GROUPED ONCE(get_group_id(0) * get_local_size(0) + get_local_id(0))
#else
#define EACH_ITEM for (int y = 0; y <= m; y++) for (int x = 0; x < n / 4 * 4 + 4; x++)
#define EACH_GROUPED EACH_ITEM
#endif
#endif
"""


def _block(head: str, *body: str | Statement) -> Statement:
    return Statement(head, [Statement(each) if isinstance(each, str) else each for each in body])


def _over(counter: str, end: object, *body: str | Statement, start: object = 0) -> Statement:
    return _block(f"for (int {counter} = {start}; {counter} < {end}; {counter}++)", *body)


class _Writer:
    """`a` and `b` are read, and `c` and `d` written. Any of them may lie in the array of another."""

    def __init__(self, seed: int) -> None:
        self.seed, self.rng = seed, random.Random(f"budget {seed}")
        self.is_float = self.chance(0.25)
        self.element = "float" if self.is_float else self.rng.choice(_INTEGERS)
        self.word = "float" if self.is_float else "uint64_t" if "64" in self.element else "uint32_t"
        self.may_alias, self.has_items = self.chance(0.4), False

    def chance(self, share: float) -> bool:
        return self.rng.random() < share

    def pick(self, *ways: str) -> str:
        return self.rng.choice(ways)

    def value(self, leaves: Sequence[str], depth: int = 2) -> str:
        if not depth or self.chance(0.25):
            return f"({self.word}){self.rng.choice(leaves)}"
        left, right = self.value(leaves, depth - 1), self.value(leaves, depth - 1)
        if self.chance(0.15):
            return f"({left} < {right} ? {left} : {self.value(leaves, 0)})"
        if self.is_float:
            return f"({left} {self.pick('+', '-', '*')} {right})"
        return f"({left} {self.pick('+', '+', '-', '*', '^', '|')} {right if self.chance(0.8) else 5})"

    def test(self, leaves: Sequence[str]) -> str:
        own = f"{self.rng.choice(leaves)} > {self.pick('0', '1', self.rng.choice(leaves))}"
        return self.pick(own, own, "i % 4 != 1", "i > 2", "i < n - 2")

    def size(self, name: str, least: int, most: int) -> str:
        return name if self.chance(0.4) else str(self.rng.randint(least, most))

    def clamped(self, counter: str, size: str) -> str:
        """In one of the ways that people write. It may go further out than its step shows."""
        step = self.rng.randint(-2, 2)
        moved, last = f"({counter} + {step})", f"{size} - {self.pick('1', '1', '1', '1', '2', '0')}"
        first = self.pick("0", "0", "0", "1", "m / 4")
        raised = f"({moved} < {first} ? {first} : {moved})"
        return self.pick(
            *[f"({raised} > {last} ? {last} : {raised})"] * 3,
            f"({moved} <= {first} ? {first} : {moved} >= {last} ? {last} : {moved})",
            raised if step < 0 else f"({moved} < {last} ? {moved} : {last})",
            f"({counter} {self.pick('>', '!=')} {first} ? {counter} - 1 : {self.pick(counter, first)})",
            f"({counter} {self.pick('<', '!=')} {last} ? {counter} + 1 : {self.pick(counter, last)})",
            f"(int)((uint32_t){moved} < (uint32_t)({size}) ? {moved} : {last})",
        )

    def kernel(self, body: Sequence[str | Statement], **sizes: int) -> Kernel:
        """Each of `sizes` is the most that an argument may be."""
        rng = self.rng
        shares = self.may_alias and not (self.has_items or self.is_float) and self.chance(0.6)
        arrays = [rng.randrange(4) if shares and self.chance(0.5) else at for at in range(4)]
        pointers = [
            Pointer(f"{name}0", "const " * (name in "ab") + self.element, array, not self.may_alias)
            for name, array in zip("abcd", arrays, strict=True)
        ]
        starts = (f"GLOBAL {n.element} *{n.name[0]} = {n.name} + {_MARGIN} + at_{n.name[0]};" for n in pointers)
        calls = []
        for _ in range(3):
            offsets = rng.choice([(0,), (0, 0, 16, 1), range(_MARGIN)])
            numbers = {name: rng.randint(0, most if self.chance(0.85) else 1) for name, most in sizes.items()}
            calls.append(numbers | {f"at_{name}": rng.choice(offsets) for name in "abcd"})
        launches = [((each["n"] // 4 * 4 + 4, each["m"] + 1), (4, 1)) for each in calls] if self.has_items else []
        statements = _block("", "\n".join(starts), *body).body or []
        return Kernel(self.seed, pointers, calls, statements, _BYTES, _ITEMS, launches)

    def stream(self) -> Kernel:
        rng, n, stride = self.rng, self.size("n", 150, 400), self.rng.choice([1, 1, 1, 2, 3])
        head = self.pick(
            *[f"for (int i = 0; i < {n}; i++)"] * 3,
            f"for (int i = 3; i <= {n}; i += {rng.choice([1, 2, 3])})",
            f"for (int i = {n}; i > 0; i--)",
            f"for (unsigned i = 0; i != {n}; i++)",
            f"for (int16_t i = 1; i < (int16_t){n}; i++)",
            f"for (int64_t i = 0; i < {n}; i++)",
        )
        leaves = [f"a[{stride} * (int)i + {rng.randint(-3, 6)}]" for _ in range(rng.randint(1, 3))]
        leaves += rng.sample(["b[i]", "b[i]", "b[400 - i]", "b[7]", "c[i]", "c[i + 2]", "before", "i", "m"], 2)
        leaves += ["c[(int)i - 1]"] * self.chance(0.04)
        leaves += [f"a[{self.clamped('(int)i', self.pick(n, n, 'n'))}]"] * self.chance(0.15)
        leaves += [self.pick("b[a[i] & 255]", "a[(int8_t)b[i] + 90]")] * (not self.is_float and self.chance(0.15))
        work = [self._step(leaves) for _ in range(rng.choice([1, 1, 2, 2, 3]))]
        work += ["before = b[i];"] * ("before" in leaves)
        has_bins = any("bins" in each for each in work)
        body = [
            f"{self.word} sum = m, before = 1; {self.element} top = 1; int where = -1, count = 0; uint32_t bins[16];",
            *[_over("k", 16, "bins[k] = k;")] * has_bins,
            _block(head, *work),
            "d[-1] = sum; d[-2] = top; d[-3] = where; d[-4] = count; d[-5] = before;",
            *[_over("k", 16, "d[k - 30] = bins[k];")] * has_bins,
        ]
        return self.kernel(body, n=400, m=9)

    def _step(self, leaves: Sequence[str]) -> str:
        value, small, test = self.value(leaves), self.value(leaves, 1), self.test(leaves)
        found = self.pick("== b[i]", "> 1.97f" if self.is_float else "% 128 == 3")
        ways = [
            *[f"c[i] = {value};"] * 2,
            f"if ({test}) d[i] = {value};",
            f"d[2 * i] = {value}; d[2 * i + 1] = {small};",
            f"d[410 - i] = {value};",
            "if (a[i] > top) { top = a[i]; where = i; }",
            f"if ({test} && b[i] < top) top = b[i];",
            f"if ({test}) where = i;",
            f"if ({test}) count++;",
            f"if ({test}) {self.pick('c', 'd')}[500 + count++] = {small};",
            f"if (a[i] {found}) {{ where = i; break; }}",
            f"{{ {self.word} own = 0; for (int k = 0; k < 5; k++) own += ({self.word})a[i + k] * b[k]; c[i] = own; }}",
            "{ int k = 0; while (k < 3 && a[i + k] > b[k]) k++; c[i] = k; }",
            f"{{ {self.element} v[3]; for (int k = 0; k < 3; k++) v[k] = a[i + k]; for (int k = 0; k < 2; k++)"
            f" for (int j = k + 1; j < 3; j++) if (v[j] < v[k]) v[k] = v[j], v[j] = {small}; c[i] = v[1]; }}",
        ]
        exact = [
            f"sum {self.pick('+', '^', '-', '|')}= {value};",
            f"if ({test}) sum += {value};",
            f"sum += {small}; c[i] = sum;",
            f"bins[a[i] & 15] += {self.pick('1', 'b[i]')};",
            f"if ({test}) d[(b[i] & 31) + 900] += 3u;",
            f"d[950] += ({self.word})a[i];",
            "c[i] = bins[b[i] & 15];",
        ]
        return self.pick(*ways, *(() if self.is_float else exact))

    def stencil(self) -> Kernel:
        rng, self.has_items = self.rng, self.chance(0.3)
        width, height = ("n", "m") if self.has_items else (self.size("n", 20, 70), self.size("m", 6, 18))
        pitch = self.pick(width, width, "72", f"({width} + 3)")
        leaves = [
            f"a[(y + {rng.randint(0, 3)}) * {pitch} + x + {rng.randint(-2, 2)}]" for _ in range(rng.randint(1, 5))
        ]
        if self.chance(0.4):
            rows = [self.pick("y", self.clamped("y", height)) for _ in leaves]
            leaves = [f"a[(1 + {row}) * {pitch} + {self.pick('x', self.clamped('x', width))}]" for row in rows]
        leaves += [self.pick(f"b[y * {pitch} + x]", "b[x]", "b[y]", f"c[y * {pitch} + x]", "y")]
        value = " + ".join(self.value(leaves, 1) for _ in range(3))
        value = f"x > 0 && y > 0 && x < {width} - 1 ? {value} : 0" if self.chance(0.3) else value
        work = [f"c[y * {pitch} + x] = {value};"]
        if self.has_items:
            body = [_block(self.pick("EACH_ITEM", "EACH_GROUPED"), _block("if (x < n && y < m)", *work))]
            return self.kernel(body, n=70, m=18)
        adds = not self.is_float and self.chance(0.4)
        row = _over("x", width, *work, *[f"sum += {self.value(leaves, 1)};"] * adds, start=rng.randint(0, 2))
        rows = _over("y", height, row, *["d[y] = sum;"] * (adds and self.chance(0.5)))
        return self.kernel([f"{self.word} sum = 0;", rows, "d[-1] = sum;"], n=70, m=18)

    def product(self) -> Kernel:
        word, self.has_items = self.word, self.chance(0.15)
        rows, columns = ("m", "n") if self.has_items else (self.size("m", 5, 24), self.size("n", 5, 24))
        depth, out = self.size("p", 3, 24), f"c[y * {self.pick(columns, columns, '26')} + x]"
        first = self.pick(*[f"a[y * {depth} + k]"] * 2, f"a[k * {rows} + y]", "a[y + k]", "a[k]")
        second = self.pick(
            *(f"b[k * {columns} + x]", f"b[x * {depth} + k]", f"a[x * {depth} + k]", "b[2 * x + k]", "b[x - k + 24]"),
            *("b[y * 50 + x + k]", "(x + k > 1 ? b[x + k - 2] : 0)"),
        )
        term = f"({word}){first} * ({word}){second}"
        start = self.pick("0", "0", out, f"({word}){out} * 3", "b[x]", "a[y]", "p")
        unordered = "{0} = {0} * 0.5f - {1};" if self.is_float else "{0} = {0} * 3u ^ {1};"
        step = self.pick(*["{0} += {1};"] * 4, "if (k != 2) {0} -= {1};", "if ({1} > {0}) {0} = {1};", unordered)
        end = self.pick("sum", "sum", "sum > 1 ? sum : 0", f"sum + {out}", "sum - b[x]")
        shapes = [(0, columns)] * 9 + [(0, "y + 1"), (0, "y"), ("y", columns)]
        (left, right), depth = self.rng.choice(shapes), self.pick(*[depth] * 5, "y")
        summed = _over("k", depth, step.format("sum", term))
        if self.chance(0.25):
            summed = _over("q", 4, _over("k", 3, step.format("sum", f"({word})a[(y + q) * 30 + x + k] * b[q * 3 + k]")))
        store = self.pick(*[f"{out} = {end};"] * 4, f"if (sum > 2) {out} = {end};", "c[x * 26 + y] = sum;")
        total = [f"{word} sum = {start};", summed, store]
        if self.has_items:
            body = [_block("EACH_ITEM", _block("if (x < n && y < m)", *total))]
        elif self.chance(0.6):
            body = [_over("y", rows, _over("x", right, *total, start=left))]
        else:
            update = _over("k", depth, _over("x", right, step.format(out, term), start=left))
            body = [_over("y", rows, _over("x", right, f"{out} = {start};", start=left), update)]
        if not self.has_items and self.chance(0.2):
            chained = _over("x", columns, f"sum += ({word}){out} * b[x * 7 + z];")
            body.append(_over("y", rows, _over("z", 7, f"{word} sum = 0;", chained, "d[y * 7 + z] = sum;")))
        return self.kernel(body, n=24, m=24, p=24)

    def twice_used(self) -> Kernel:
        """A matrix by rows and by columns, transposed, or against several centres."""
        word, rows, columns = self.word, self.size("m", 10, 40), self.size("n", 10, 40)
        cell, zero = f"({word})a[y * {columns} + x]", f"{word} sum = 0;"
        by_rows = [zero, _over("x", columns, f"sum += {cell} * b[x];")]
        by_columns = [zero, _over("y", rows, f"sum += {cell} * kept[y];")]
        distance = _over("x", columns, f"sum += ({cell} - b[z * 40 + x]) * ({cell} - b[z * 40 + x]);")
        nearest = _over("z", 5, zero, distance, "if (z == 0 || sum < best) { best = sum; which = z; }")
        both = _over("x", columns, f"c[x] += {cell} * b[y]; d[y] += {cell} * b[x + 50];")
        bodies = [
            [_over("y", rows, *by_rows, "d[y] = sum;", _over("x", columns, f"c[x] += {cell} * sum;"))],
            [_over("y", rows, "d[y] = 0;", both)],
            [_over("y", rows, *by_rows, _over("x", columns, f"c[y * {columns} + x] = {cell} - sum;"))],
            [_over("y", rows, _over("x", columns, f"c[x * {rows} + y] = {cell};"))],
            [_over("y", rows, f"{word} best = 0; int which = 0;", nearest, "c[y] = which; d[y] = best;")],
            [
                f"{word} kept[40];",
                _over("y", rows, *by_rows, "kept[y] = sum;"),
                _over("x", columns, *by_columns, "c[x] = sum;"),
            ],
        ]
        return self.kernel(self.rng.choice(bodies), n=40, m=40)


def draw(seed: int) -> Kernel:
    writer = _Writer(seed)
    return writer.rng.choices([writer.stream, writer.stencil, writer.product, writer.twice_used], [5, 2, 2.2, 0.8])[0]()


def check(programs: Sequence[Kernel], trial: Trial) -> None:
    """Most get a slow clock, at which the planner has little to search for."""
    rng = random.Random(trial.setting.seed)
    trial.setting = replace(trial.setting, clock="50MHz") if rng.random() < 0.8 else trial.setting
    with mock.patch.object(TileCosts, "cycles", lambda *_: rng.uniform(1, 50)) if rng.random() < 0.5 else nullcontext():
        kernels.check(programs, trial)


BUDGETED = Generator(
    lambda seed, _: draw(seed), check, shrink, dialects=("hls", *["opencl"] * 8, "sycl"), batch=2, budgets=_BUDGETS
)
