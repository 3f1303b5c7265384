"""The shape of the dbt project, from its parsed manifest."""

import json
import os
import subprocess
import sys

import pytest

from opihouse.building.project import PROJECT

# Seeds are reference tables, which any model may read.
MAY_READ = {
    "staging": {"source", "seed"},
    "intermediate": {"seed", "staging", "intermediate"},
    "marts": {"seed", "staging", "intermediate", "marts"},
}


@pytest.fixture(scope="module")
def nodes(build_once):
    def parse(folder):
        command = [sys.executable, "-c", "from dbt.cli.main import cli; cli()", "parse"]
        command += ["--target-path", folder, "--log-path", folder]
        subprocess.run(command, cwd=PROJECT, env=os.environ | {"OPIHOUSE_STUDY": str(folder)}, check=True)

    manifest = json.loads((build_once("manifest", parse) / "manifest.json").read_bytes())
    return manifest["nodes"] | manifest["sources"]


def layer(node):
    return node["fqn"][1] if node["resource_type"] == "model" else node["resource_type"]


@pytest.mark.parametrize("name", MAY_READ)
def test_the_layers_flow_one_way(nodes, name):
    reads = [
        (node["name"], nodes[parent])
        for node in nodes.values()
        if layer(node) == name
        for parent in node["depends_on"]["nodes"]
    ]
    assert reads
    assert [(model, parent["name"]) for model, parent in reads if layer(parent) not in MAY_READ[name]] == []


def test_every_intermediate_model_is_described(nodes):
    models = [node for node in nodes.values() if layer(node) == "intermediate"]
    assert [model["name"] for model in models if not model["description"]] == []
