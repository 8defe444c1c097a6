"""Random systems: a chain of parties that hand the slots of one shared array along, with a word for each.

Only the party that holds a slot touches it, so every system is free of races, and has one result under any timing.
In a ring the last party hands slots back to the first. What varies is how each party writes its loop.
"""

from __future__ import annotations

import random
from dataclasses import dataclass, replace

MOST_ITEMS, WIDEST_SLOT, MOST_PARTIES = 24, 20, 4
BOARD_WORDS = MOST_ITEMS * WIDEST_SLOT
TABLE_WORDS = 64
"""A constant table. Its first half holds indices into that half, and the rest would lead far outside."""
_SHAPES = ("plain", "plain", "lagging", "leading", "flat", "polling")
_OUTER_DIRECTIVES = ("unroll 2", "disable_loop_pipelining", "loop_coalesce", "max_concurrency 4", "ivdep")
_INNER_DIRECTIVES = ("unroll 2", "unroll 4", "ivdep", "speculated_iterations 0")


@dataclass(frozen=True)
class Party:
    """Its code sees `board`, `table`, `n`, `w` and `x`, and leaves its result in `sum`.

    It passes words with RECEIVE, SEND, TRY_RECEIVE and TRY_SEND. A line that starts with `@` is a loop's directive.
    """

    code: str
    has_result: bool
    qualifier: str
    is_host: bool = False
    is_ndrange: bool = False


@dataclass(frozen=True)
class System:
    seed: int
    element: str
    items: int
    width: int
    parties: tuple[Party, ...]
    depths: dict[str, int]
    """Of each pipe."""
    filled_late: bool
    """Whether the host fills the array while all parties but the first are running."""


def generate(seed: int, dialect: str) -> System:
    return _Generator(seed, dialect).system()


class _Generator:
    def __init__(self, seed: int, dialect: str) -> None:
        self.seed, self.dialect, self.random = seed, dialect, random.Random(seed)
        choose = self.random.choice
        self.count = choose([2] * 7 + [3, 3, MOST_PARTIES])
        self.ring = choose([0, 0, 0, 1, 2, 4, 8])
        self.width = choose([1, 1, 1, 2, 3, 16, WIDEST_SLOT])
        self.bound = choose(["w", str(self.width)]) if self.width > 1 else "1"
        self.slot = choose(["i", "i", "i", "(n - 1 - i)", f"(i * 5 % {MOST_ITEMS})"])
        self.slot = f"(i & {self.ring - 1})" if self.ring else self.slot

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def system(self) -> System:
        choose = self.random.choice
        ends = choose([("store", "load")] * 4 + [("load", "store"), ("store", "store"), ("update", "update")])
        middle = [choose(["relay", "relay", "load", "update"]) for _ in range(self.count - 2)]
        host = choose([0, self.count - 1]) if self.dialect == "sycl" and self.chance(0.5) else None
        filled_late = self.dialect != "hls" and host is None and self.chance(0.3)
        qualifiers = ["", "", "", "", "volatile"]
        if self.count == 2 and not filled_late:
            qualifiers.append("restrict")
        works = enumerate([ends[0], *middle, ends[1]])
        parties = tuple(self.party(at, work, choose(qualifiers), at == host) for at, work in works)
        depths = {self.pipe(at): choose([0, 1, 4, 32]) for at in range(self.count - 1)}
        if self.ring:
            depths[self.pipe(self.count - 1)] = self.ring
        element = choose(["unsigned", "unsigned", "unsigned short", "unsigned char"])
        items, (first, *others, last) = self.random.randint(9, MOST_ITEMS), parties
        if self.chance(0.15) and not any(each.is_host or each.is_ndrange for each in (first, last)):
            pipes = {role: f"{role}{self.seed}" for role in ("early", "late")}
            first, last = (
                replace(n, code=n.code + text.format(**pipes)) for n, text in zip((first, last), _TWO_WAYS, strict=True)
            )
            parties, depths = (first, *others, last), depths | dict.fromkeys(pipes.values(), 0)
        return System(self.seed, element, items, self.width, parties, depths, filled_late)

    def pipe(self, writer: int) -> str:
        return f"pipe{self.seed}_{writer % self.count}"

    def party(self, at: int, work: str, qualifier: str, is_host: bool) -> Party:
        steps = self.steps(at, work)
        if self.dialect == "opencl" and not self.ring and self.chance(0.2):
            code = f"const int i = get_global_id(0);\n{steps.receive()}{steps.work()}{steps.send()}"
            return Party(code, work != "relay", qualifier, is_ndrange=True)
        code = getattr(self, self.random.choice(_SHAPES))(steps)
        if work != "relay" and not is_host and self.chance(0.12):
            code += self.random.choice([_OWN_ARRAY, _NAMESAKES, _SEARCH])
        return Party(code, work != "relay", qualifier, is_host)

    def steps(self, at: int, work: str) -> _Steps:
        choose, never = self.random.choice, "false"
        receives = "true" if at else f"i >= {self.ring}" if self.ring else never
        sends = "true" if at < self.count - 1 else f"i + {self.ring} < n" if self.ring else never
        if self.dialect == "hls" and not self.ring and self.chance(0.4):  # The test bench is at the chain's ends.
            receives = sends = "true"
        source = self.pipe(at - 1) if at or self.ring else "from_host"
        target = self.pipe(at) if at < self.count - 1 or self.ring else "to_host"
        element = f"board[{self.slot} * {self.bound} + j]"
        value = choose(["x + 7 * i + j", "word + 3 * j + i", "(x + i) * (x + j) * (w + 2)"])
        step = {
            "relay": "",
            "load": choose([f"sum = sum * 3 + {element};", f"sum += {element} ^ (i + j);"]),
            "store": f"{element} = {value};",
            "update": f"{element} += {value};",
        }[work]
        if step and self.chance(0.15):
            step = f"if ((i + j) % 3) {step}"
        directive = self.directive(_INNER_DIRECTIVES) if self.bound != "1" else ""
        return _Steps(source, receives, target, sends, choose(["i", "i", "word + sum"]), self.bound, step, directive)

    def directive(self, choices: tuple[str, ...]) -> str:
        chosen = self.random.choice(choices)
        is_false = chosen == "ivdep" and choices is _OUTER_DIRECTIVES and self.ring
        return f"@{chosen}\n" if self.chance(0.3) and not is_false else ""

    def loop(self, head: str, body: str) -> str:
        return f"{self.directive(_OUTER_DIRECTIVES)}for ({head}) {{\n{body}}}\n"

    def plain(self, steps: _Steps) -> str:
        return self.loop("int i = 0; i < n; i++", steps.receive() + steps.work() + steps.send())

    def lagging(self, steps: _Steps) -> str:
        """Each word is sent by the next iteration."""
        body = f"if (k > 0) {{\nconst int i = k - 1;\n{steps.send()}}}\n"
        body += f"if (k < n) {{\nconst int i = k;\n{steps.receive()}{steps.work()}}}\n"
        return self.loop("int k = 0; k <= n; k++", body)

    def leading(self, steps: _Steps) -> str:
        """Each word is received by the iteration before."""
        body = f"if (k >= 0) {{\nconst int i = k;\n{steps.work()}{steps.send()}}}\n"
        body += f"if (k + 1 < n) {{\nconst int i = k + 1;\n{steps.receive()}}}\n"
        return self.loop("int k = -1; k < n; k++", body)

    def flat(self, steps: _Steps) -> str:
        body = f"if (j == 0) {{\n{steps.receive()}}}\n{steps.step}\n"
        body += f"if (++j == {self.bound}) {{\n{steps.send()}j = 0;\ni++;\n}}\n"
        return self.loop("int i = 0, j = 0; i < n;", body)

    def polling(self, steps: _Steps) -> str:
        body = f"bool ok = true;\nif (!holds) {{\n{steps.receive(waits=False)}if (ok) {{\n{steps.work()}}}\n}}\n"
        body += f"holds = ok;\nif (holds) {{\n{steps.send(waits=False)}i += ok;\nholds = !ok;\n}}\n"
        return f"for (int i = 0, holds = 0; i < n;) {{\n{body}}}\n"


@dataclass(frozen=True)
class _Steps:
    """What a party does for item `i`."""

    source: str
    receives: str
    target: str
    sends: str
    word: str
    bound: str
    step: str
    directive: str

    def receive(self, waits: bool = True) -> str:
        blocking = f"word = RECEIVE({self.source});"
        polling = f"unsigned got = TRY_RECEIVE({self.source}, ok); if (ok) word = got;"
        return _only_if(self.receives, blocking if waits else polling)

    def send(self, waits: bool = True) -> str:
        operands = f"{self.target}, (unsigned)({self.word})"
        return _only_if(self.sends, f"SEND({operands});" if waits else f"TRY_SEND({operands}, ok);")

    def work(self) -> str:
        return f"{self.directive}for (int j = 0; j < {self.bound}; j++) {{ {self.step} }}\n" if self.step else ""


def _only_if(condition: str, statements: str) -> str:
    return "" if condition == "false" else f"if ({condition}) {{ {statements} }}\n"


# Loops whose promises are true, though a careless compiler could apply them to the wrong array.
_OWN_ARRAY = """unsigned kept[32];
@ivdep
for (int i = 0;; i++) {
  unsigned own[32];
  const unsigned key = (i * 2654435761u + x) << 5 | (i & 1);
  own[key & 31] = key;
  if (i == n) break;
  own[(key + 1) & 31] = ~key;
  kept[i] = own[(key + (key / (w + 6) & 1)) & 31];
}
for (int i = 0; i < n; i++) sum = sum * 5 + kept[i];
"""
_NAMESAKES = """struct { unsigned count[32]; } trace;
unsigned count[32];
for (int i = 0; i < 32; i++) count[i] = trace.count[i] = 0;
@ivdep trace.count
for (int i = 0; i < n; i++) trace.count[i] += ++count[(i / 4 + x) % 3];
for (int i = 0; i < 32; i++) sum = sum * 7 + trace.count[i];
"""
_SEARCH = f"""for (int i = x % 8; table[table[i]] != table[table[{TABLE_WORDS // 2 - 1}]]; i++) sum += i;
"""
# One pipe must be deepened to hold its words while those of the other are worked out.
_TWO_WAYS = (
    "for (int i = 0; i < n; i++) {{ SEND({early}, (unsigned)i); SEND({late}, (x + i) * 77777u / (i + 3u)); }}\n",
    "for (int i = 0; i < n; i++) {{ unsigned tag = RECEIVE({early}); sum = sum * 3 + (tag ^ RECEIVE({late})); }}\n",
)
