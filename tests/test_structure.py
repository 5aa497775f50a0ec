"""Rules for the source that import-linter's contracts cannot state."""

import ast
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def modules():
    """From each module's name to all the nodes of its syntax tree."""
    found = {}
    for path in (*ROOT.glob("model/**/*.py"), *ROOT.glob("service/**/*.py")):
        name = ".".join(("hotroute", *path.relative_to(ROOT).with_suffix("").parts))
        found[name.removesuffix(".__init__")] = list(ast.walk(ast.parse(path.read_bytes())))
    return found


def imported(nodes, modules):
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (each.name for each in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, "A relative import would escape this check."
            names = (f"{node.module}.{each.name}" for each in node.names)
            yield from (name if name in modules else node.module for name in names)


def test_no_files_import_each_other_even_for_types_or_inside_a_function(modules):
    graph = {name: set(imported(nodes, modules)) for name, nodes in modules.items()}
    order = list(TopologicalSorter(graph).static_order())  # Its error lists a circle.
    assert order.index("hotroute.model.errors") < order.index("hotroute.model.library.router")


def test_no_two_classes_share_a_name_except_the_clients_replies(modules):
    places = defaultdict(list)
    for module, nodes in modules.items():
        for node in nodes:
            if isinstance(node, ast.ClassDef) and module != "hotroute.service.client.replies":
                places[node.name].append(module)
    assert places["Router"] == ["hotroute.model.library.router"]
    assert {name: found for name, found in places.items() if len(found) > 1} == {}
