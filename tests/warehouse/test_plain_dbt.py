"""dbt's own commands, in the checkout and through `opihouse dbt`."""

import json
import os
import re
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import yaml

import opihouse
from tests.studies import hands, query, write_study

CHECKOUT = Path(__file__).parents[2]


def run_dbt(study, *arguments):
    outputs = {"DBT_TARGET_PATH": str(study.parent / "target"), "DBT_LOG_PATH": str(study.parent / "logs")}
    environment = os.environ | outputs | {"OPIHOUSE_STUDY": str(study)}
    command = [Path(sys.executable).with_name("dbt"), *arguments, "--no-use-colors"]
    return subprocess.run(command, cwd=CHECKOUT, env=environment, capture_output=True, text=True).stdout


def test_dbt_build_publishes_and_passes_every_unit_test_whatever_the_settings(tmp_path):
    settings = {"gaps": {"bridge_s": 3}, "accept": ["a"], "statistics": {"min_reference_surgeons": 9}}
    study = write_study(tmp_path / "study", {"a": hands(np.arange(200.0))}, settings)
    documents = [yaml.safe_load(path.read_bytes()) for path in CHECKOUT.glob("models/**/*.yml")]
    unit_tests = {test["name"] for document in documents for test in document.get("unit_tests", [])}

    output = run_dbt(study, "build")

    assert set(re.findall(r"PASS \w+::(\w+)", output)) == unit_tests != set(), output
    assert "Cases built: 1 of 1." in output
    assert len(query(study, "from dim_cases")) == 1


@pytest.mark.slow
def test_only_a_whole_build_or_an_analysts_models_are_published(tmp_path):
    study = write_study(tmp_path / "study", {"a": hands(np.arange(200.0))})
    build = partial(run_dbt, study, "build", "--exclude-resource-type", "unit_test")

    (study / "models").mkdir()
    (study / "models" / "mine.sql").write_text("select count(*) as cases from {{ ref('dim_cases') }}")
    (study / "models" / "own_metrics.sql").write_text(
        "select 'a' case_id, 'active' step, 'm' metric, 1 as value"
    )
    assert "Run the command again" in build()
    assert "Cases built: 1 of 1." in build()

    write_study(study, cases=[{"case_id": name, "surgeon_id": "S1"} for name in "ab"])
    assert "Published" in build("--select", "mine")
    for arguments in (
        ["--select", "own_metrics"],
        ["--select", "+dim_cases"],
        ["--select", "mine"],
        ["--empty"],
    ):
        assert "The warehouse is unchanged" in build(*arguments)
    published = query(study, "select cases, (select count(*) from dim_cases) from mine")
    assert published.to_numpy().tolist() == [[1, 1]]

    (study / "cases.csv").write_text("operation\n1\n")
    assert re.search(r"cases\.csv.*case_id", build())


@pytest.mark.slow
def test_the_documentation_needs_no_build(tmp_path):
    output = run_dbt(write_study(tmp_path / "study", {"a": hands(np.arange(200.0))}), "docs", "generate")
    assert (tmp_path / "target" / "catalog.json").exists(), output


@pytest.mark.slow
def test_a_repeated_key_a_null_key_and_a_nan_each_stop_the_publishing(built):
    rows = {
        "repeated": "(1, 1), (1, 2)",
        "keyless": "(null, 1)",
        "undefined": "(1, 'nan')",
        "sound": "(1, null)",
    }
    test = {"unique_and_finite": {"arguments": {"grain": ["id"]}}}
    (models := built.root / "models").mkdir()
    for name, values in rows.items():
        (models / f"{name}.sql").write_text(
            f"select id::int as id, x::double as x from (values {values}) t(id, x)"
        )
    (models / "tests.yml").write_text(
        json.dumps({"models": [{"name": n, "data_tests": [test]} for n in rows]})
    )
    before = built.warehouse.read_bytes()

    with pytest.raises(opihouse.OpihouseError) as raised:
        opihouse.build(built.root, quiet=True)

    assert set(re.findall(r"unique_and_finite_([a-z]+)", str(raised.value))) == set(rows) - {"sound"}
    assert built.warehouse.read_bytes() == before
