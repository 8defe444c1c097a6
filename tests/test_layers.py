"""Imports follow the order of the packages in docs/architecture.md, and no module imports itself by way of others."""

import ast
from pathlib import Path

import pytest
import rustworkx

import headrace

LAYERS = [
    *("diagnostics", "faults", "bounded", "located_xml", "scratch", "targets", "ir", "frontend", "analysis", "passes"),
    *("plan", "resources", "schedule", "explore", "rtl", "report", "toolchain", "boards", "driver", "cli"),
    *("__init__", "__main__"),
]
READERS = {"rtl", "report"}
HIDDEN_FROM_READERS = {"frontend", "analysis", "passes", "resources", "schedule", "explore"}


def modules_under(root):
    """The text of each module, by a name such as `ir.nodes` or `ir.__init__`."""
    return {".".join(path.relative_to(root).with_suffix("").parts): path.read_text() for path in root.rglob("*.py")}


def imports_of(text, modules):
    """Late ones too, but not those that only a type checker follows."""
    pending = [ast.parse(text)]
    for node in pending:
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for package, _, name in (f"{prefix}{alias.name}".partition(".") for alias in node.names):
                holder = name.rpartition(".")[0]
                candidates = (name, f"{name}.__init__", holder, f"{holder}.__init__".lstrip("."))
                if package == "headrace":
                    yield next(each for each in candidates if each in modules)
        elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
            pending += ast.iter_child_nodes(node)


def faults(modules):
    layers = {name: name.partition(".")[0] for name in modules}
    if unknown := sorted(set(layers.values()) - set(LAYERS)):
        return [f"{layer} has no place among the layers" for layer in unknown]
    graph, found = rustworkx.PyDiGraph(), []
    index = {name: graph.add_node(name) for name in modules}
    for name, text in modules.items():
        for imported in imports_of(text, modules):
            graph.add_edge(index[name], index[imported], None)
            own, other = layers[name], layers[imported]
            if LAYERS.index(other) > LAYERS.index(own) or (own in READERS and other in HIDDEN_FROM_READERS):
                found.append(f"{name} imports {imported}")
    cycles = (group for group in rustworkx.strongly_connected_components(graph) if len(group) > 1)
    return found + [f"a cycle: {', '.join(sorted(graph[at] for at in group))}" for group in cycles]


def test_the_packages_keep_to_their_layers():
    assert faults(modules_under(Path(headrace.__file__).parent)) == []


@pytest.mark.parametrize(
    ("modules", "fault"),
    [
        ({"extra.a": ""}, "extra has no place among the layers"),
        ({"ir.a": "from headrace.plan import b", "plan.b": ""}, "ir.a imports plan.b"),
        ({"rtl.a": "import headrace.schedule.b", "schedule.b": ""}, "rtl.a imports schedule.b"),
        ({"ir.a": "from headrace.ir.b import x", "ir.b": "def f():\n import headrace.ir.a"}, "a cycle: ir.a, ir.b"),
    ],
)
def test_a_fault_in_the_layers_is_found(modules, fault):
    assert faults(modules) == [fault]
