"""Imports run one way, and a name means one thing."""

import ast
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

CHECKOUT = Path(__file__).parents[1]
# Each may import those before it.
PACKAGES = ("udfs/opihouse_udfs", "opihouse", "ml/opihouse_ml", "app/opihouse_app")
MODULES = {
    ".".join(path.relative_to((CHECKOUT / package).parent).with_suffix("").parts).removesuffix(".__init__"): (
        ast.parse(path.read_bytes())
    )
    for package in PACKAGES
    for path in (CHECKOUT / package).rglob("*.py")
}


def imported_by(module):
    """Also what a function imports when it is called."""
    for node in ast.walk(MODULES[module]):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names if alias.name in MODULES)
        elif isinstance(node, ast.ImportFrom) and node.module in MODULES:
            for alias in node.names:
                inner = f"{node.module}.{alias.name}"
                yield inner if inner in MODULES else node.module


def test_no_package_imports_one_above_it():
    rank = {Path(package).name: at for at, package in enumerate(PACKAGES)}
    upward = [
        (module, other)
        for module in MODULES
        for other in imported_by(module)
        if rank[other.partition(".")[0]] > rank[module.partition(".")[0]]
    ]
    assert upward == []


def test_no_modules_import_each_other_in_a_circle():
    order = TopologicalSorter({module: set(imported_by(module)) for module in MODULES}).static_order()
    assert set(order) == set(MODULES)


def test_no_two_public_classes_share_a_name():
    homes = defaultdict(list)
    for module, tree in MODULES.items():
        for node in tree.body:
            if isinstance(node, ast.ClassDef) and not node.name.startswith("_"):
                homes[node.name].append(module)
    assert {name: modules for name, modules in homes.items() if len(modules) > 1} == {}
