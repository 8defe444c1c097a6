"""Loops over global memory: updates in place, tables, scatters, atomics and loaded bounds, on pointers that overlap.

Random choices give them caches of two lines and up, so that lines are evicted all the time.
"""

import random
from collections.abc import Callable

from fuzz.kernels import Kernel, Pointer, kernel_generator
from fuzz.statements import Statement

_ELEMENTS = ("uint8_t", "uint16_t", "uint32_t", "uint32_t", "uint32_t", "uint64_t")
_LARGEST_BOUND = 13
_ARRAY_BYTES = 4096
"""Room for 512 of any element: an index is below 256, and so is the offset of a pointer."""


class _Writer:
    def __init__(self, rng: random.Random, elements: dict[str, str], marks: bool) -> None:
        self.rng, self.elements, self.marks = rng, elements, marks

    def pointer(self) -> str:
        return self.rng.choice(list(self.elements))

    def index(self, counters: list[str], may_load: bool = True) -> str:
        rng, inner = self.rng, counters[-1]
        outer = counters[-2] if len(counters) > 1 else "1"
        plain = [inner, inner, f"{inner} + {rng.randint(1, 9)}", f"{outer} * m + {inner}", f"{inner} * n + {outer}"]
        plain += [f"({outer} + 1) * m + {inner} + {rng.randint(0, 2)}", f"{inner} * 16", outer, f"40 - {inner}", "3"]
        if may_load and rng.random() < 0.25:
            return f"({rng.choice(['s', self.load(counters, False)])}) & {rng.choice((3, 15, 63, 255))}"
        return rng.choice(plain)

    def load(self, counters: list[str], may_load: bool = True) -> str:
        return f"{self.pointer()}[{self.index(counters, may_load)}]"

    def value(self, counters: list[str]) -> str:
        terms = [self.load(counters) for _ in range(self.rng.randint(1, 3))]
        return self.rng.choice((" + ", " ^ ", " * 3u + ")).join([*terms, self.rng.choice(["s", "1u", *counters])])

    def step(self, counters: list[str]) -> Statement:
        rng, target = self.rng, self.load(counters)
        words = [name for name, element in self.elements.items() if element == "uint32_t"]
        kinds: list[Callable[[], str]] = [
            lambda: f"{target} += {self.value(counters)};",
            lambda: f"{target} += {self.load(counters)};",
            lambda: f"{target}++;",
            lambda: f"{target} = {self.value(counters)};",
            lambda: f"s = s * 5u + {self.load(counters)};",
            lambda: f"s = {self.pointer()}[(s + {counters[-1]}) & 63];",
            lambda: f"if ({self.load(counters)} & 1) {target} = {self.value(counters)};",
            lambda: f"if ({counters[-1]} > 0) s += {self.pointer()}[{counters[-1]} - 1];",
        ]
        if words:
            word = f"&{rng.choice(words)}[{self.index(counters)}]"
            kinds.append(lambda: f"{rng.choice(('', 's ^= '))}__sync_fetch_and_add({word}, {counters[-1]} + 1u);")
        if rng.random() < 0.05:
            return Statement(f"if (({self.load(counters)} & 15) == 3) break;")
        return Statement(rng.choice(kinds)())

    def mark(self, counters: list[str], others: list[Statement]) -> Statement:
        """As a search of a graph has: a store that its word's old value must allow, and what comes with it."""
        word = f"{self.pointer()}[{self.load(counters, False)} & {self.rng.choice((7, 63))}]"
        count = Statement(f"{self.pointer()}[({self.load(counters)} + s++) & 15]++;")
        body = [Statement(f"{word} = ({self.value(counters)}) | 1;"), count, *others]
        return Statement(f"if (({word} & {self.rng.choice((1, 3))}) == 0)", body)

    def loop(self, counters: list[str], depth: int) -> Statement:
        rng, counter = self.rng, "ijk"[len(counters)]
        loaded = f"(int)({self.pointer()}[{counters[-1] if counters else 5}] & 7)"
        bound = rng.choice(["n", "n", "m", "m", "9", loaded, *counters[-1:]])
        head = f"for (int {counter} = {rng.choice(['0', '0', '1', *counters[-1:]])}; {counter} < {bound}; {counter}++)"
        if bound in "nm" and rng.random() < 0.15:
            head = f"for (int {counter} = {bound} - 1; {counter} >= 0; {counter}--)"
        counters = [*counters, counter]
        if depth == 1:
            body = [self.step(counters) for _ in range(rng.choice((1, 1, 2, 3)))]
            body = [self.mark(counters, body[1:])] if self.marks else body
            return Statement(f"#pragma unroll {rng.choice((2, 4))}\n" * (rng.random() < 0.1) + head, body)
        body = [self.loop(counters, depth - 1) for _ in range(rng.choice((1, 1, 1, 2)))]
        before, after = ([self.step(counters)] * (rng.random() < 0.3) for _ in range(2))
        return Statement(head, [*before, *body, *after])

    def sparse(self) -> Statement:
        """Rows that gather through indices with no bounds but those of their values, as a scout must find."""
        rng = self.rng
        bounds, indices, table, written = (name if rng.random() < 0.9 else self.pointer() for name in self.elements)

        def loaded(word: str, bound: str) -> str:
            return f"(int)((uint32_t){word} * 0x9e3779b1u % (uint32_t)({bound} + 1))"

        start = rng.choice(["0", "i * m", loaded(f"{bounds}[i]", "m")])
        end = f"{start} + {rng.choice(['m', '5', loaded(f'{bounds}[i + 1]', 'n')])}"
        gathered = f"{table}[at{rng.choice(['', '', ' + 1', ' + i'])}]"
        when = rng.choice(["", "", "if (at & 1) ", "if (at > 0) "])
        index = loaded(f"{indices}[j]", rng.choice(["n", "n * m"]))
        row = [Statement(f"int at = {index};"), Statement(f"{when}t += {gathered};")]
        first = Statement(f"uint32_t t = {rng.choice(['0', 's', f'{written}[i]'])};")
        body = [first, Statement(f"for (int j = {start}, end = {end}; j < end; j++)", row)]
        return Statement("for (int i = 0; i < n; i++)", [*body, Statement(f"{written}[i] = t;")])


def draw(seed: int) -> Kernel:
    rng = random.Random(f"memory {seed}")
    is_sparse = seed % 8 == 7
    names = "abcd"[: 4 if is_sparse else rng.randint(1, 4)]
    same = rng.choice(_ELEMENTS)
    elements = {name: rng.choice((same, same, rng.choice(_ELEMENTS))) for name in names}
    arrays = [rng.choice((0, at)) for at in range(len(names))]
    pointers = [
        Pointer(f"{name}0", elements[name], array, arrays.count(array) == 1 and rng.random() < 0.5)
        for name, array in zip(names, arrays, strict=True)
    ]
    calls = []
    for spread in (80, 80, 0, 1, 5):  # The first two leave most pointers apart.
        offsets = dict(zip(names, rng.sample([spread * at + rng.randrange(3) for at in range(4)], 4), strict=False))
        bounds = {name: rng.choice((0, 1, 4, 7, 8, rng.randint(2, _LARGEST_BOUND), _LARGEST_BOUND)) for name in "nm"}
        calls.append({f"at_{name}": offset for name, offset in offsets.items()} | bounds | {"key": rng.getrandbits(31)})
    writer = _Writer(rng, elements, marks=seed % 8 == 3)
    head = " ".join(f"GLOBAL {elements[name]} *{name} = {name}0 + at_{name};" for name in names)
    statements = [Statement(f"uint32_t s = key; {head}")]
    for _ in range(rng.choice((1, 1, 2))):
        statements += [writer.step(["2"])] * (rng.random() < 0.2)
        statements.append(writer.sparse() if is_sparse else writer.loop([], rng.choice((1, 1, 2, 2, 2, 3))))
    statements = [each for each in statements if each.body or "break" not in each.head]
    statements.append(Statement(f"{writer.pointer()}[7] ^= s;"))
    return Kernel(seed, pointers, calls, statements, _ARRAY_BYTES)


MEMORY = kernel_generator(draw, weight=3, batch=4)
