"""What each released format stored still opens."""

import io
import os
import re
import subprocess
import sys
from functools import partial
from pathlib import Path

import pandas as pd
import pytest

import opihouse
from opihouse.cli import main
from opihouse.study import FORMAT_VERSION
from tests.importers.exports import elan, write
from tests.studies import query

CHECKOUT = Path(__file__).parents[1]
RELEASES = {1: "6674147"}
SIMULATE = "import sys, pathlib, opihouse.demo; opihouse.demo.create_demo(pathlib.Path(sys.argv[1]))"
EEG_NETWORK = "--step needle_driving --inputs eeg32 --repeats 1 --plan 1 1 2 --save network"
# What users wrote or trained, which no release may change.
STORED = {
    "dim_cases": "* exclude (left_out_reason)",
    "fct_annotations": "case_id, step, annotator_id, start_s, stop_s",
    "fct_ratings": "case_id, rater_id, scale, domain, score",
    "fct_outcomes": "*",
    "fct_model_runs": "run_id, kind, label, case_count, trained_at",
    "fct_model_scores": "*",
    "fct_model_predictions": "*",
    "fct_model_importances": "*",
    "fct_opi_validation_steps": "case_id, step, opi, hard_mean, expected_mean",
}


def run_python(code, *arguments):
    paths = os.pathsep.join(str(code / folder) for folder in ("", "udfs", "ml", "app"))
    command = [sys.executable, *arguments]
    environment = os.environ | {"PYTHONPATH": paths}
    return subprocess.run(
        command, cwd=code, env=environment, check=True, stdout=subprocess.PIPE, text=True
    ).stdout


def scored(command, study, run_id):
    return pd.read_csv(io.StringIO(command("score", study, "--run", run_id, "--format", "csv")))


def stored(study):
    return {
        name: query(study, f"select {columns} from {name} order by all") for name, columns in STORED.items()
    }


def assert_whole(study, before):
    for name, rows in stored(study).items():
        assert len(before[name]), name
        pd.testing.assert_frame_equal(rows[before[name].columns], before[name], obj=name)


@pytest.mark.slow
@pytest.mark.parametrize("version", RELEASES)
def test_a_study_that_a_release_built_imported_into_and_trained_opens_whole(tmp_path, monkeypatch, version):
    monkeypatch.setenv("TF_ENABLE_ONEDNN_OPTS", "0")  # bfloat16 has only three digits
    archive = subprocess.run(["git", "archive", RELEASES[version]], cwd=CHECKOUT, capture_output=True)
    if archive.returncode:
        pytest.skip("This copy lacks the project's history")
    (code := tmp_path / "released").mkdir()
    subprocess.run(["tar", "-x"], cwd=code, input=archive.stdout, check=True)
    released, study = partial(run_python, code, "-m", "opihouse"), tmp_path / "study"
    run_python(code, "-c", SIMULATE, study)
    # One case of each procedure arrives after the training, so that the saved models must score it.
    cases = (study / "cases.csv").read_text()
    (study / "cases.csv").write_text(re.sub(r"(?m)^(P001|D12),.*\n", "", cases))
    released("demo", study)
    released("train", "multimodal", study, *EEG_NETWORK.split())
    (study / "cases.csv").write_text(cases)
    export = write(tmp_path / "marks.eaf", elan([("steps", "docking", 2, 15)]))
    importing = ["import", "elan", str(export), str(study), "--case", "D01", "--annotator", "sim_importer"]
    released(*importing)
    released("build", study)
    assert query(study, "from dim_study").format_version.item() == version
    before = stored(study)
    assert "sim_importer" in set(before["fct_annotations"].annotator_id)
    runs = before["fct_model_runs"]
    assert set(runs.kind) == {"skill", "multimodal"}
    scores = {run_id: scored(released, study, run_id) for run_id in runs.run_id}

    assert main(["report", str(study), "--surgeon", "S01"]) == 0

    assert query(study, "from dim_study").format_version.item() == FORMAT_VERSION
    assert_whole(study, before)
    assert not list(study.glob("warehouse_edited_*"))
    # Gaze is measured otherwise than it was then, and the demo's run that reads it says so.
    with_gaze = "from fct_model_runs where (options ->> '$.saved_inputs.name') like '%gaze%'"
    [(reads_gaze, reason)] = query(study, f"select run_id, stale_reason {with_gaze}").itertuples(index=False)
    assert reason.endswith("(gaze).")
    for run_id, earlier in scores.items():
        today = scored(partial(run_python, CHECKOUT, "-m", "opihouse"), study, run_id)
        same = earlier.loc[:, :"predicted_class"] if run_id == reads_gaze else earlier
        # A scored probability has no interval any more, as the changelog says.
        same = same.drop(columns=["ci_low", "ci_high"], errors="ignore")
        assert len(earlier)
        assert today.filter(like="probability").notna().all(axis=None)
        pd.testing.assert_frame_equal(today[same.columns], same, rtol=1e-4)

    assert main(importing) == 0
    opihouse.build(study, quiet=True)
    assert_whole(study, before)
