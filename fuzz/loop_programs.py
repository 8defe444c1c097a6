"""Random loop nests with what Csmith leaves out: aliasing pointers, indirect addresses, early exits, streams, pragmas.

Every program is free of undefined behaviour: arithmetic is unsigned, and each index is masked or is a small
affine form of counters that stay below LARGEST_BOUND.
"""

from __future__ import annotations

import random
from dataclasses import dataclass, field

from fuzz.loop_shapes import draw_shape
from fuzz.statements import Statement, text_of

LARGEST_BOUND = 12
ELEMENTS = 512
"""How far each pointer may be indexed."""
DIGEST = "s0 ^ s1 * 3 ^ s2 * 5 ^ s3 * 7"
_SCALARS = ("s0", "s1", "s2", "s3")
_ARRAYS = {"t0": ("uint32_t", 64), "t1": ("uint16_t", 32), "t2": ("uint32_t", 4)}
_SIZES = {name: size for name, (_, size) in _ARRAYS.items()} | {"w": 64}
_LINE = 36
_PRAGMAS = (
    "unroll 2",
    "unroll 3",
    "unroll 4",
    "disable_loop_pipelining",
    "loop_coalesce",
    "speculated_iterations 0",
    "max_concurrency 3",
    "max_interleaving 2",
)


@dataclass
class Program:
    seed: int
    types: tuple[str, ...]
    """What the three pointers, which may overlap in any way, point to."""
    bases: tuple[int, ...]
    """Which argument each of them comes from. All the arguments are one address, but the compiler cannot tell."""
    statements: list[Statement] = field(default_factory=list)

    def function(self) -> str:
        """`p`, `q` and `r` may alias each other. `k` is read only, `o` aliases nothing, and `w` is on the chip."""
        return (
            f"template <class In, class Out>\nstatic uint32_t program{self.seed}(uint8_t *base0, uint8_t *base1, "
            "uint8_t *base2, const uint32_t *k, uint32_t *o, uint32_t *w, Offsets at, int n, int m, "
            "uint32_t x, In &in, Out &out) {\n"
            f"{text_of([Statement(self.declarations('', 'at.')), *self.statements])}  return {DIGEST};\n}}\n"
        )

    def declarations(self, space: str, offsets: str) -> str:
        body = text_of(self.statements)
        pointers = "".join(
            f"{space}{kind} *{name} = ({space}{kind} *)(base{base} + {offsets}{name});\n"
            for name, kind, base in zip("pqr", self.types, self.bases, strict=True)
        )
        arrays = "".join(
            f"{kind} {name}[{size}];\nfor (int i = 0; i < {size}; i++) {name}[i] = x ^ i * 0x10101;\n"
            for name, (kind, size) in _ARRAYS.items()
            if name in body
        )
        arrays += f"uint32_t line[{_LINE}] = {{}};\n" * ("line[" in body)
        return f"{pointers}{arrays}uint32_t s0 = x, s1 = x >> 7, s2 = 3, s3 = n;"


def generate(seed: int) -> Program:
    return _Generator(seed).program()


class _Generator:
    def __init__(self, seed: int) -> None:
        self.seed, self.random = seed, random.Random(seed)
        pick = self.random.sample
        # A program that uses only a few things has loops simple enough to pipeline, merge and interleave.
        self.memories = pick(["p", "q", "r", "t0", "t0", "t1", "t2", "o", "w"], self.random.randint(1, 3))
        self.features = set(
            pick(["streams", "exits", "branches", "pragmas", "indirect", "divide"], self.random.randint(0, 4))
        )
        self.counters: list[str] = []
        self.shifts = self.random.choice([0, 0, 0, 1, 1, 2])
        """How many more statements may move the shift register."""

    def program(self) -> Program:
        choose = self.random.choice
        types = tuple(choose(["uint32_t", "uint32_t", "uint32_t", "uint16_t", "uint8_t"]) for _ in "pqr")
        nests = [
            choose([self.loop] * 6 + [self.row_sums, self.independent] + [self.steered] * 2 + [self.shaped] * 6)()
            for _ in range(self.random.randint(1, 2))
        ]
        digests = [
            Statement(f"for (int i = 0; i < {size}; i++) s2 = s2 * 33 + {name}[i];")
            for name, (_, size) in _ARRAYS.items()
            if name in self.memories
        ]
        return Program(
            self.seed,
            types,
            choose([(0, 0, 0), (0, 1, 2), (0, 1, 2)]),
            [*self.block(0, 1), *nests, *self.block(0, 1), *digests],
        )

    def chance(self, probability: float, feature: str = "") -> bool:
        return (not feature or feature in self.features) and self.random.random() < probability

    def block(self, least: int, most: int) -> list[Statement]:
        return [self.statement() for _ in range(self.random.randint(least, most))]

    def statement(self) -> Statement:
        if self.counters and len(self.counters) < 3 and self.chance(0.35 / len(self.counters)):
            return self.loop()
        if self.chance(0.22, "branches"):
            branch = Statement(f"if ({self.condition()})", self.block(1, 2))
            return Statement("", [branch, Statement("else", self.block(1, 2))]) if self.chance(0.4) else branch
        if self.counters and self.chance(0.2, "exits"):
            return Statement(
                f"if ({self.condition()} && ({self.expression(1)} & 1)) {self.random.choice(['break', 'continue'])};"
            )
        if self.counters and self.shifts and self.chance(0.5):
            return self.shift()
        if self.chance(0.25, "streams"):
            return Statement(
                f"out.write({self.expression(2)});"
                if self.chance(0.5)
                else f"{self.random.choice(_SCALARS)} ^= in.read();"
            )
        target = self.element(self.random.choice(self.memories)) if self.chance(0.55) else self.random.choice(_SCALARS)
        return Statement(f"{target} {self.random.choice(['=', '+=', '+=', '^='])} {self.expression(2)};")

    def loop(self) -> Statement:
        choose, counter = self.random.choice, "ijl"[len(self.counters)]
        bounds = ["n", "m", "n", str(self.random.randint(1, LARGEST_BOUND)), *self.counters]
        bound = f"(int)({self.expression(1)} & 7)" if self.chance(0.25, "indirect") else choose(bounds)
        head = choose(
            ["for (int @ = 0, @_end = #; @ < @_end; @++)"] * 4
            + [
                "for (int @ = #; @ > 0; @--)",
                "for (int @ = 1, @_end = #; @ <= @_end; @ += 2)",
                "for (unsigned @ = 0, @_end = #; @ != @_end; @++)",
                f"for (int @ = #; @; @ = @ >> 1 & ({self.expression(0)} | 1))",
            ]
        )
        pragma = f"#pragma {choose(_PRAGMAS)}\n" if self.chance(0.4, "pragmas") else ""
        self.counters.append(counter)
        body = self.block(1, 4)
        self.counters.pop()
        return Statement(pragma + head.replace("@", counter).replace("#", bound), body)

    def shift(self) -> Statement:
        """A shift register with so few taps that most of it can lie in a RAM."""
        self.shifts -= 1
        choose = self.random.choice
        tap = f"{choose(_SCALARS)} += line[{choose([0, 2, 17, 19, _LINE - 1])}] ^ line[{choose([18, _LINE - 1])}];"
        move = f"#pragma unroll\nfor (int at = {_LINE - 1}; at > 0; at--) line[at] = line[at - 1];"
        steps = [Statement(move), Statement(f"line[0] = {self.expression(1)};")]
        steps.insert(choose([0, 2]), Statement(tap))
        return Statement("for (int turn = 0; turn < 3 * m; turn++)" if self.chance(0.4) else "", steps)

    def row_sums(self) -> Statement:
        """A nest whose inner recurrence is slow and whose rows are independent."""
        step = self.random.choice(["f += (float)(@ & 0xfff) * 0.37f;", "h = h * h * 5 + @;", "h = h % 1021 + @;"])
        inner = Statement("for (int j = 0; j < m; j++)", [Statement(step.replace("@", "(k[i * m + j] + row)"))])
        start, end = Statement("float f = i; uint32_t h = x, row = k[i];"), Statement("o[i] += h ^ row ^ (uint32_t)f;")
        return Statement("for (int i = 0; i < n; i++)", [start, inner, end])

    def shaped(self) -> Statement:
        arrays = self.random.sample(["t0", "t0", "w", "w", "o", "p"], 2)
        self.memories += arrays
        return Statement(draw_shape(self.random, arrays))

    def steered(self) -> Statement:
        """A loop whose data decides where it goes next: a scatter, a filter, a merge, a walk or a lookup."""
        choose = self.random.choice
        a, b, c = (choose([*self.memories, *self.memories, *"pqr"]) for _ in "abc")

        def at(memory: str, index: str) -> str:
            return f"{memory}[({index}) & {_SIZES[memory] - 1}]" if memory in _SIZES else f"{memory}[{index}]"

        steps = choose(
            [
                [f"{at(c, at(a, 'i') + ' & 31')} = {at(b, 'i')} + s0;"],
                [f"if ({at(a, 'i')} & 1) {at(c, 'u++')} = {at(b, 'i')};"],
                [f"if ({at(a, 'u')} < {at(b, 'v')}) s0 += {at(a, 'u++')}; else {at(c, 'i')} = {at(b, 'v++')};"],
                [f"u = ({at(a, 'u')} ^ {choose(['i', '5', 'k[i]'])}) & 63;", "s0 = s0 * 3 + u;"],
                [f"for (int j = {at(a, 'i')} & 7, e = {at(b, 'i + 1')} & 7; j < e; j++) s1 += {at(c, 'j')} ^ i;"],
                [f"for (v = k[i] & 255; v > u; v >>= 1) s1 ^= {at(a, 'v')};", "u = s1 & 15;"],
                [f"{at(a, 'i + ' + choose('123'))} += {at(a, 'i')};"],
                ["if (i & 2) out.write(x);", "out.write(i);", f"out.write({at(a, 'in.read() & 63')});"],
            ]
        )
        loop = Statement("for (int i = 0, u = 0, v = 0; i < 5 * n; i++)", list(map(Statement, steps)))
        assert loop.body
        if self.chance(0.3):
            loop.body.append(Statement(f"if (({self.expression(0)} + u & 15) == 3) break;"))
        return loop

    def independent(self) -> Statement:
        """A loop whose ivdep is true."""
        gap = self.random.choice([0, 1, 3, 10, 20])
        array = self.random.choice(["o", "o", "t0"])
        pragma = f"#pragma ivdep safelen({gap})" if gap else "#pragma ivdep"
        update = Statement(f"{array}[(i + m + {gap}) & 63] = {array}[(i + m) & 63] * k[i] + s1;")
        return Statement(f"{pragma}\nfor (int i = 0; i < 3 * n; i++)", [update])

    def condition(self) -> str:
        if self.chance(0.5):
            return f"({self.expression(1)} & {self.random.choice([1, 3, 4])})"
        cast = self.random.choice(["uint32_t", "int32_t", "int8_t"])
        return f"({cast})({self.expression(1)}) < ({cast})({self.expression(1)})"

    def expression(self, depth: int) -> str:
        choose = self.random.choice
        if depth == 0 or self.chance(0.25):
            if self.chance(0.5):
                return f"(uint32_t){self.element(choose([*self.memories, *self.memories, 'k']))}"
            return choose(
                [
                    *_SCALARS,
                    "x",
                    f"{self.random.getrandbits(choose([2, 8, 32]))}u",
                    *(f"(uint32_t){c}" for c in self.counters),
                ]
            )
        a, b = self.expression(depth - 1), self.expression(depth - 1)
        if self.chance(0.15, "divide"):
            return choose(
                [f"({a} / ({b} | 1))", f"({a} % 10)", f"(uint32_t)((int32_t){a} / 7)", f"({a} % (({b} & 255) + 1))"]
            )
        if self.chance(0.1):
            return f"({self.condition()} ? {a} : {b})"
        return choose(
            [f"({a} {op} {b})" for op in "++-^&|*"] + [f"({a} >> ({b} & 7))", f"({a} << 3)", f"(uint32_t)(int8_t){a}"]
        )

    def element(self, memory: str) -> str:
        choose = self.random.choice
        size = _SIZES.get(memory, ELEMENTS)
        if self.chance(0.3, "indirect"):
            return f"{memory}[{self.expression(0)} & {min(size, choose([4, 16, 64])) - 1}]"
        forms = [f"{self.random.randint(0, 3)}"]
        for counter in self.counters[-2:]:
            forms += [
                counter,
                counter,
                f"{counter} + {self.random.randint(1, 4)}",
                f"2 * {counter} + {choose('01')}",
                f"16 - {counter}",
            ]
        if len(self.counters) > 1:
            outer, inner = self.counters[-2:]
            forms += [f"{outer} * m + {inner}"] * 3 + [f"{inner} * 13 + {outer}", f"{outer} + {inner}"]
        index = choose(forms)
        is_small = size == ELEMENTS or (size >= 32 and "* m" not in index and "* 13" not in index)
        return f"{memory}[{index}]" if is_small else f"{memory}[({index}) & {size - 1}]"
