"""What the hardware does for a directive that is met, and the cause that is given for one that is not."""

import re

import pytest
from support.commands import succeed
from support.directives import build, causes_by_line, kernels_of, try_build

LOOP = "for (int i = 0; i < {}; i++) s = s * 3 + (n >> i);"
PICK = "t[n & 63] = n; return t[n >> 6 & 63] + t[n >> 12 & 63] + t[n >> 18 & 63];"
AGENT = "hls_avalon_agent_memory_argument(256)"
SLOW = "for (int j = 0; j < n; j++) u = u / (j | 1) + n;"
COMPONENTS = {
    f"hls_component_ii(16) component int paced(int n) {{ int s = 0; {LOOP.format(16)} return s; }}": "",
    f"hls_component_ii(4) component int long_(int n) {{ int s = 0; {LOOP.format(16)} return s; }}": "long_call",
    f"hls_component_ii(4) component int open(int n) {{ int s = 0; {LOOP.format('n')} return s; }}": "unbounded_call",
    f"component int bits({AGENT} hls_register int *t, int n) {{ {PICK} }}": "agent_memory",
    f"component int banks({AGENT} hls_numbanks(2) int *t, int n) {{ {PICK} }}": "",
    f"component int odd(int n) {{ hls_numbanks(3) int t[64]; {PICK} }}": "other_banks",
    f"component int reads(int n) {{ __attribute__((numreadports(1))) int t[64]; {PICK} }}": "",
    f"component int writes(int n) {{ __attribute__((numwriteports(3))) int t[64]; {PICK} }}": "other_ports",
    "component int none(int n) { hls_numbanks(2) int t[2] = {n, n}; return t[1]; }": "no_ram",
    "component int variable(int n) { hls_component_ii(2) int t = n; return t; }": "misplaced",
    "hls_numbanks(2) component int kernel(int n) { return n; }": "misplaced",
    "hls_component_ii(2) int helper(int n) { return n; } component int call(int n) { return helper(n); }": "misplaced",
    "struct S { hls_memory int a[9], b; }; component int in(int n) { static S s[4]; return s[n].a[n]++; }": "member",
    f'component int up(int n) {{ int s = 0; _Pragma("ii 1") while (--n) {LOOP.format("n")} return s; }}': "outer_loop",
    'component void burst(ihc::stream_out<int> &out, int n) { _Pragma("ii 1") while (--n) '
    "for (int i = 0; i < 8; i++) out.write(n + i); }": "outer_loop",
    'component int chain(int n) { int s = 1; _Pragma("ii 1") while (--n) for (int i = 0; i < 6; i++) s = s * s + n; '
    "return s; }": "other_ii",
    f'component int rolled(int n) {{ int s = 0; _Pragma("unroll") {LOOP.format("n")} return s; }}': "unknown_trips",
    'component void add(int *a, int *c, int n) { _Pragma("unroll 8") for (int i = 0; i < n; i++) '
    "c[i] = a[i] + 1; }": "",
    'component void gather(int *a, int *c, int n) { _Pragma("unroll 8") for (int i = 0; i < n; i++) '
    "c[i] = a[a[i]]; }": "slower_unrolled",
    f'component int kept(int n) {{ int s = 0; _Pragma("unroll 1") {LOOP.format(2)} return s; }}': "",
    f'component int fused(int n) {{ int s = 0, u = 1; _Pragma("loop_fuse") {{ {LOOP.format("n")} {SLOW} }} '
    "return s + u; }": "",
    f'component int chained(int n) {{ int s = 0; _Pragma("loop_fuse") {{ {LOOP.format("n")} {LOOP.format("n + 1")} }} '
    "return s; }": "not_fused",
    "hls_disable_component_pipelining int job(int n) { return n * n; } "
    "component int launcher(int n) { ihc::launch<job>(n); return ihc::collect<job>(); }": "",
}
HEAD = '#include "HLS/hls.h"\n'


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("verdicts")
    return *build(folder, "hls", HEAD + "\n".join(COMPONENTS)), folder


def test_each_cause_is_named_at_its_line(built):
    designs, messages, _ = built
    causes = causes_by_line(designs)
    # `_Pragma` ends a line of the preprocessed text, but the line's number stays.
    assert [max(causes[line].values()) for line in range(2, 2 + len(COMPONENTS))] == list(COMPONENTS.values())
    told = {int(line) for line in re.findall(r"kernels.cpp:(\d+):[\d:]* \w+: '.*' is not honoured", messages)}
    assert told == {line for line, cause in enumerate(COMPONENTS.values(), 2) if cause}


def test_what_is_met_shows_in_the_hardware(built):
    kernels = kernels_of(built[0])
    assert [(loop["ii"], loop["spans_calls"]) for loop in kernels["paced"]["loops"]] == [(1, True)]
    assert [each["read_ports"] for each in kernels["reads"]["memories"]] == [1]
    assert len(kernels["kept"]["loops"]) == 1
    assert [loop["style"] for loop in kernels["fused"]["loops"]][1] == "merged"
    assert kernels["job"]["calls"]["style"] == "sequential"


def test_the_terminal_lists_directives(built):
    text = succeed(built[2], "report", "out.prj").stdout
    assert re.search(r"numbanks\(3\) +kernels.cpp:7 +t +the number of banks of 't' is 4", text)
    assert re.search(r"1 of 1 +met: ii", text)


def test_a_sycl_kernel_s_calls_are_paced(tmp_path):
    source = """#include <sycl/ext/intel/fpga_extensions.hpp>
    using namespace sycl::ext::intel::experimental;
    using sycl::ext::oneapi::experimental::properties;
    template <int N> void put(int n) { sycl::ext::intel::experimental::pipe<char[N], int>::write(n * n); }
    void run(sycl::queue &q, int n) {
      q.single_task<class A>([=]() [[intel::initiation_interval(4)]] { put<1>(n); });
      q.single_task<class B>([=]() [[intel::disable_loop_pipelining]] { put<2>(n); });
      q.single_task<class C>(properties(streaming_interface<>, pipelined<3>), [=] { put<3>(n); });
      q.single_task<class D>(properties(streaming_interface_remove_downstream_stall, pipelined<0>), [=] { put<4>(n); });
    }"""
    kernels = kernels_of(build(tmp_path, "sycl", source)[0])
    assert [kernels[name]["calls"]["ii"] for name in "ABCD"] == [4, None, 3, None]
    verilog = "".join(each.read_text() for each in tmp_path.rglob("*.v"))
    assert set(re.findall(r"\w_streaming_ready_in", verilog)) == {"C_streaming_ready_in"}


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ('hls_numbanks("two") int t[64];', "'numbanks' takes one integer"),
        ("hls_bankwidth(1.5) int t[64];", "'bankwidth' takes one integer"),
        ('hls_memory_impl("DRAM") int t[64];', "'memory_impl' takes no value, \"MLAB\" or"),
        ('int t[64]; _Pragma("ii -1") while (n & 64) n++;', "'ii' takes one integer that is not negative"),
    ],
)
def test_a_value_of_the_wrong_type_is_an_error(statement, message, tmp_path):
    done = try_build(tmp_path, "hls", f"{HEAD}component int f(int n) {{\n{statement}\n{PICK} }}")
    assert done.returncode == 1
    assert f"kernels.cpp:3: error: {message}" in done.stderr
