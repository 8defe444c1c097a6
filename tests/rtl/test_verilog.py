import random

import pytest
from support.verilog_tools import assert_lint_clean, run, run_icarus, run_yosys, write_files

from headrace.ir.arithmetic import evaluate
from headrace.ir.nodes import COMPARISONS, DIVISIONS, PURE_OPS, SHIFTS, Op, mask
from headrace.rtl.netlist import HIGH, Block, Const, Logic, Module, concat, logic, mux
from headrace.rtl.tidy import TidyModule
from headrace.rtl.verilog import print_modules

WIDTHS = (1, 2, 7, 16, 32, 33, 64, 65, 130)
OPS = sorted(PURE_OPS - DIVISIONS - {Op.REGISTER, Op.CALL})
VECTORS = 16


def awkward(rng, width):
    return rng.choice([0, -1, 1 << width - 1, rng.randrange(140), *[rng.getrandbits(width)] * 4]) & mask(width)


class RandomLogic:
    """A module of random expressions, and each signal's value under every input vector."""

    def __init__(self, seed, outputs):
        self.rng = random.Random(seed)
        self.module = Module("dut")
        self.values = {}
        for index, width in enumerate(WIDTHS * 2):
            net = self.module.input(f"in{index}", width)
            self.values[net] = [awkward(self.rng, width) for _ in range(VECTORS)]
        self.inputs = list(self.values)
        self.expected = {}
        for index in range(outputs):
            signal = self.expression(self.rng.choice(WIDTHS), 3)
            self.module.output(f"out{index}", signal.width).drive(signal)
            self.expected[f"out{index}"] = self.values[signal]

    def expression(self, width, depth):
        rng = self.rng
        if rng.random() < 0.1:
            constant = Const(awkward(rng, width), width)
            self.values[constant] = [constant.value] * VECTORS
            return constant
        earlier = [each for each in (self.values if rng.random() < 0.3 else self.inputs) if each.width == width]
        if depth == 0:
            return rng.choice(earlier) if earlier else self.apply(Op.SLICE, width, [self.inputs[-1]])
        op, low = rng.choice([op for op in OPS if width == 1 or op not in COMPARISONS]), 0
        narrower = rng.randint(1, width)
        widths = [width, width]
        if op is Op.MUL:
            operands = [self.expression(rng.randint(1, width), depth - 1) for _ in widths]
            return self.apply(op, width, [self.apply(rng.choice([Op.ZEXT, Op.SEXT]), width, [x]) for x in operands])
        if op in COMPARISONS:
            widths = [rng.choice(WIDTHS)] * 2
        elif op in SHIFTS:
            widths[1] = rng.choice(WIDTHS)
        elif op is Op.SLICE:
            widths = [rng.randint(width, WIDTHS[-1])]
            low = rng.randint(0, widths[0] - width)
        elif op is Op.CONCAT:
            widths = [each for each in (narrower, width - narrower) if each]
        else:
            widths = {Op.NOT: [width], Op.SELECT: [1, *widths], Op.ZEXT: [narrower], Op.SEXT: [narrower]}.get(
                op, widths
            )
        return self.apply(op, width, [self.expression(each, depth - 1) for each in widths], low)

    def apply(self, op, width, args, low=0):
        signal = logic(op, width, tuple(args), low)
        if self.rng.random() < 0.1:
            signal, driver = self.module.wire("named", width), signal
            signal.drive(driver)
        columns = zip(*(self.values[arg] for arg in args), strict=True)
        self.values[signal] = [evaluate(op, width, each, [arg.width for arg in args], low) for each in columns]
        return signal

    def steps(self):
        for vector in range(VECTORS):
            inputs = {net.name: self.values[net][vector] for net in self.inputs}
            yield inputs, {name: values[vector] for name, values in self.expected.items()}


def bench(module, steps):
    """A bench that, after reset, applies each step's inputs, checks its outputs and gives a clock edge."""
    ports = module.inputs | module.outputs
    lines = ["module bench;", "reg failed = 0;"]
    lines += [
        f"{'reg' if name in module.inputs else 'wire'} [{net.width - 1}:0] {name};" for name, net in ports.items()
    ]
    lines += [f"{module.name} under_test({', '.join(f'.{name}({name})' for name in ports)});"]
    lines += ["initial begin", "clock = 0; resetn = 1; #1 resetn = 0; #1 resetn = 1;"]
    for step, (inputs, outputs) in enumerate(steps):
        lines += [f"{name} = {ports[name].width}'h{value:x};" for name, value in inputs.items()]
        lines.append("#1;")
        for name, value in outputs.items():
            complain = f'begin failed = 1; $display("{name} in step {step}: %h", {name}); end'
            lines.append(f"if ({name} !== {ports[name].width}'h{value:x}) {complain}")
        lines.append("clock = 1; #1 clock = 0;")
    return "\n".join([*lines, 'if (!failed) $display("PASSED");', "$finish;", "end", "endmodule\n"])


def check(folder, module, steps):
    texts = print_modules(module, "p")
    assert texts == print_modules(module, "p")
    paths = write_files(folder, texts)
    assert_lint_clean(paths, module.name)
    everything = paths + write_files(folder, {"bench.v": bench(module, steps)})
    assert run_icarus(folder, everything).strip() == "PASSED"
    return everything


@pytest.mark.parametrize("seed", range(3))
def test_random_logic_means_what_the_ir_means(tmp_path, seed):
    design = RandomLogic(seed, 200)
    paths = check(tmp_path, design.module, design.steps())
    assert max(map(len, paths[0].read_text().splitlines())) <= 120
    assert run_yosys(paths[:1], "hierarchy -check; proc; check -assert")


def test_verilator_agrees(tmp_path):
    design = RandomLogic(3, 80)
    paths = check(tmp_path, design.module, design.steps())
    run(
        "verilator",
        "--binary",
        "-MAKEFLAGS",
        "OPT_FAST=-O0 OPT_GLOBAL=-O0",
        "--top-module",
        "bench",
        *paths,
        cwd=tmp_path,
    )
    assert run(tmp_path / "obj_dir/Vbench").startswith("PASSED")


def test_the_text_is_tidy():
    module = Module("counter", "Counts.")
    step, go = module.input("step", 8), module.input("go", 1)
    count, last = module.register("count", 4, reset=1), module.register("last", 4)
    total = count + step.bits(0, 4)
    total.hint, total.comment = "total", "a.cpp:3"
    count.write(total, go)
    last.write(count + step.bits(0, 4), go)
    module.register("dead", 4).write(~count)
    module.read(module.ram("dead_ram", 4, 4), count.bits(0, 2), HIGH)
    module.output("result", 4).drive(mux(go & ~step.bits(7), last, Const(3, 4)))
    module.probe("full", count.equals(15))
    assert (
        print_modules(module, "p")["counter.v"]
        == """\
// Counts.
module counter (
  input  wire clock,
  input  wire resetn,
  input  wire [7:0] step,
  input  wire go,
  output wire [3:0] result
);
  reg [3:0] count;
  reg [3:0] last;

  assign result = (go & ~step[7]) ? last : 4'd3;
  wire full = count == 4'd15;
  wire [3:0] total = count + step[3:0];  // a.cpp:3

  always @(posedge clock or negedge resetn)
    if (!resetn) begin
      count <= 4'd1;
    end else begin
      if (go) count <= total;
    end

  always @(posedge clock) begin
    if (go) last <= total;
  end

  wire unused = &{1'b0, step[6:4], full};
endmodule
"""
    )


def ram_module(depth, contents, style=""):
    module = Module("dut")
    ram = module.ram("words", 16, depth, contents, style)
    ram.writes.append((module.input("data", 16), module.input("to", 10), module.input("write", 1)))
    module.output("q", 16).drive(module.read(ram, module.input("source", 10), module.input("read", 1)))
    return module


def test_a_ram_reads_old_data_and_holds_it(tmp_path):
    rng = random.Random(0)
    words = [7, 7, 1, 7, 7, 2, 7]
    module, steps, held = ram_module(len(words), list(words), 'M10K" */'), [], {}
    for _ in range(100):
        step = {"data": rng.getrandbits(16), "to": rng.randrange(8), "source": rng.randrange(7)}
        step |= {"write": rng.getrandbits(1), "read": rng.getrandbits(1)}
        steps.append((step, held))
        held = {"q": words[step["source"]]} if step["read"] else held
        if step["write"] and step["to"] < len(words):
            words[step["to"]] = step["data"]
    check(tmp_path, module, steps)


def test_a_ram_starts_with_its_contents(tmp_path):
    words = [*range(256), *[9] * 300, 1, *[0] * 100]
    steps = [({"source": at, "read": 1, "write": 0}, {"q": words[at - 1]} if at else {}) for at in range(len(words))]
    assert check(tmp_path, ram_module(len(words), words), steps)[0].read_text().count("\n") < 350


@pytest.mark.parametrize(("flow", "cell"), [("synth_intel_alm", "MISTRAL_M10K"), ("synth_ecp5", "DP16KD")])
def test_block_ram_and_one_dsp_are_inferred(tmp_path, flow, cell):
    module = ram_module(1000, [5, *[0] * 999], "M10K")
    a, b = logic(Op.SEXT, 64, (module.input("a", 18),)), module.named("wide", module.input("b", 17).resized(64))
    module.output("product", 64).drive(logic(Op.MUL, 64, (a, b)))
    cells = run_yosys(write_files(tmp_path, print_modules(module, "p")), f"{flow} -top dut")
    assert cells[cell] <= 2
    assert [count for name, count in cells.items() if "MUL" in name] == [1]


def test_comments_stay_comments(tmp_path):
    texts = ["verilator lint_off", "Verilator x", "synopsys translate_off", "a\nb */ `c /* \\", "é\0\u2028", "x " * 99]
    module = Module("dut", "\n".join(texts))
    value = module.input("a", 8)
    for text in texts:
        value = value + 1
        value.comment = text
    module.output("b", 8).drive(value)
    paths = check(tmp_path, module, [({"a": 1}, {"b": 7})])
    assert run_yosys(paths[:1], "proc") == {"$add": 6}


def wide_module(width):
    module = Module("dut")
    a, pattern = module.input("a", 8), random.Random(0).getrandbits(width)
    wide = (logic(Op.SEXT, width, (a,)) ^ Const(pattern, width)) | a.resized(width)
    module.output("top", 16).drive(wide.bits(width - 16, 16))
    extended = logic(Op.SEXT, 600, (a,))
    module.output("square", 600).drive(logic(Op.MUL, 600, (extended, extended)))
    module.output("many", 2000).drive(concat([a.bits(index % 2) for index in range(2000)]))
    return module, [({"a": 0xFD}, {"top": pattern >> width - 16 ^ 0xFFFF, "square": 9, "many": mask(2000) // 3})]


def test_very_wide_values(tmp_path):
    check(tmp_path, *wide_module(8300))
    assert_lint_clean(write_files(tmp_path, print_modules(wide_module(70_000)[0], "p")), "dut")


def test_long_chains_need_no_recursion():
    module = Module("dut")
    value = a = module.input("a", 8)
    for index in range(30_000):
        value = module.named("link", value) if index % 7 == 0 else (value ^ a) + 1
    module.output("b", 8).drive(value)
    assert print_modules(module, "p")["dut.v"].count("+") == 30_000 - 4286


def test_wires_may_form_a_cycle_that_no_bit_follows(tmp_path):
    module = Module("dut")
    pair = module.wire("pair", 2)
    pair.drive(concat([module.input("a", 1), ~pair.bits(0)]))
    module.output("b", 2).drive(pair)
    paths = write_files(tmp_path, print_modules(module, "p") | {"bench.v": bench(module, [({"a": 1}, {"b": 1})])})
    assert run_icarus(tmp_path, paths).strip() == "PASSED"


def test_each_module_and_block_is_printed_once_under_the_prefix(tmp_path):
    inner = Module("inner")
    inputs = {**inner.clocking, "in_valid": HIGH, "in_data": inner.input("a", 4), "out_ready": HIGH}
    outputs = {"in_ready": 1, "out_valid": 1, "out_data": 4, "empty": 1}
    nets = inner.instance(Block("fifo"), "u_queue", inputs, outputs, {"WIDTH": 4, "DEPTH": 3})
    inner.output("b", 4).drive(nets["out_data"])
    top = Module("outer")
    value = top.input("a", 4)
    for _ in range(2):
        value = top.instance(inner, "u_inner", {**top.clocking, "a": value}, {"b": 4})["b"]
    top.output("b", 4).drive(value)
    paths = check(tmp_path, top, [({"a": 5}, {}), ({"a": 6}, {}), ({}, {"b": 5}), ({}, {"b": 6})])
    assert [path.name for path in paths] == ["outer.v", "inner.v", "p_fifo.v", "bench.v"]


def test_no_name_hides_an_outer_one(tmp_path):
    inner = Module("inner")
    inner.output("b", 4).drive(inner.register("stage", 4, reset=0).write(inner.input("a", 4)))
    top = Module("crc")
    value = top.named("crc", ~top.input("a", 4))
    top.output("b", 4).drive(top.instance(inner, "stage", {**top.clocking, "a": value}, {"b": 4})["b"])
    check(tmp_path, top, [({"a": 5}, {"b": 0}), ({}, {"b": 10})])


def test_mistakes_in_a_netlist_are_named():
    module = Module("dut")
    module.output("b", 1)
    with pytest.raises(ValueError, match="wire b is read but has no driver"):
        print_modules(module, "p")


@pytest.mark.parametrize("op", [Op.ULT, Op.SLT])
def test_a_comparison_with_a_constant_keeps_its_meaning_without_its_whole_carry_chain(op):
    def worked_out(signal, number):
        if not isinstance(signal, Logic):
            return signal.value if isinstance(signal, Const) else number
        values = [worked_out(arg, number) for arg in signal.args]
        return evaluate(signal.op, signal.width, values, [arg.width for arg in signal.args], signal.low)

    module = Module("m")
    x, tidy = module.input("x", 8), TidyModule(module)
    for limit in range(256):
        for operands in ((x, Const(limit, 8)), (Const(limit, 8), x)):
            plain = logic(op, 1, operands)
            numbers = {
                0,
                127,
                128,
                255,
                *((limit + step) % 256 for step in (-1, 0, 1)),
                *(limit ^ 1 << n for n in range(8)),
            }
            assert all(worked_out(tidy.value(plain), each) == worked_out(plain, each) for each in numbers)
    assert tidy.value(x.below(12)).op is Op.AND
