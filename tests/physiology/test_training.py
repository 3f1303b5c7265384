"""A model trained on one small study of EEG and gaze, then refreshed and scored."""

import shutil
from dataclasses import replace

import duckdb
import numpy as np
import pandas as pd
import pytest

import opihouse
from opihouse.cli import main
from opihouse.demo.physiology import add_recordings
from opihouse.errors import OpihouseError
from opihouse.jobs import SCHEDULER_VARIABLE
from opihouse.model_runs import read_model_run
from opihouse.study import Study
from opihouse_ml.multimodal import learners, network_search, training
from opihouse_ml.multimodal.inputs import Dataset, Inputs
from opihouse_ml.multimodal.labelled_windows import (
    RACE_OF_SEGMENTS,
    load_windows,
    read_windows,
    with_recordings,
)
from opihouse_ml.multimodal.logistic import fit_logistic
from opihouse_ml.multimodal.missing import find_shortfalls
from opihouse_ml.multimodal.options import MultimodalOptions
from opihouse_ml.multimodal.protocol import candidate_inputs
from opihouse_ml.multimodal.scoring import score
from opihouse_ml.multimodal.search import Hyperparameters, SearchPlan
from opihouse_ml.multimodal.training import train
from tests.physiology.simulated_study import LACKING, SCORES, rows

TINY = SearchPlan(candidates=1, folds=1, epochs=2, first=Hyperparameters(lstm_units=4, filters=4))
OPTIONS = MultimodalOptions(inputs=("eeg+gaze",), repeats=2, plan=TINY, save="network")


class InterruptionError(Exception):
    pass


def warnings_of(scores, case):
    """Of the case's three segments, which have a score unless their warning says that they have none."""
    found = scores[scores["case_id"] == case]
    warnings = found["warning"].fillna("")
    for column in ("predicted_class", "probability_competent"):
        assert found[column].isna().equals(warnings.str.startswith("Not scored"))
    return warnings.tolist()


@pytest.fixture(scope="module")
def trained(study, tmp_path_factory):
    """A run that was interrupted and resumed, then a build after one case's files and steps changed."""
    copy = Study(shutil.copytree(study, tmp_path_factory.mktemp("trained") / "study"))
    fits, real = [], network_search.fit_network

    def counted(*arguments, **named):
        fits.append(arguments[5])
        if len(fits) == 2:
            raise InterruptionError
        return real(*arguments, **named)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(network_search, "fit_network", counted)
        with pytest.raises(InterruptionError):
            train(copy, OPTIONS)
        assert not list(copy.results.glob("[!.]*"))
        (run_id,) = train(copy, OPTIONS)
    (copy.root / "study.yml").write_text("gaze: {fixations: exported, offsets_s: {apart: 0}}")
    add_recordings(copy.root, "P0", 30, 1, np.random.default_rng(99))
    opihouse.build(copy.root, quiet=True)
    return copy, run_id, fits


@pytest.mark.slow
def test_an_interrupted_run_repeats_no_finished_fit(trained):
    copy, _, seeds = trained
    assert seeds == [0, 4, 4, 8]
    assert not list(copy.results.glob(".*"))


@pytest.mark.slow
def test_results_reach_the_shared_tables(trained):
    root = trained[0].root
    [(label, classes, reason)] = rows(root, "select label, classes, stale_reason from fct_model_runs")
    assert (label, list(classes)) == ("race", ["inexperienced", "competent", "experienced"])
    assert reason == "Training cases changed: 1 (eeg, gaze)."
    assert rows(root, "select model, level from fct_model_scores where is_headline and metric = 'auc'") == [
        ("inner_choice", "segment")
    ]
    aucs = dict(
        rows(
            root,
            "select feature_set, value from fct_model_scores where model = "
            "'feature_logistic' and metric = 'auc'",
        )
    )
    assert aucs.keys() == {"eeg+gaze", "eeg+gaze+kinematics"}
    assert min(aucs.values()) > 0.8
    leaks = "from fct_model_predictions join fct_model_folds using (run_id, repeat, surgeon_id)"
    assert rows(root, f"select distinct role {leaks}") == [("test",)]
    assert rows(root, "select count(*), round(sum(y), 4) from fct_model_curves where class_name is null") == [
        (10, 1)
    ]
    assert rows(root, "select count(*) from fct_model_importances where model = 'cnn_lstm'") == [(60,)]
    assert len(rows(root, "select distinct test from fct_model_comparisons")) == 2


@pytest.mark.slow
def test_a_search_on_a_cluster_equals_a_local_one(study, trained, cluster, tmp_path, monkeypatch):
    local, run_id, _ = trained
    remote = Study(shutil.copytree(study, tmp_path / "study"))
    monkeypatch.setenv(SCHEDULER_VARIABLE, cluster.scheduler_address)
    (remote_id,) = train(remote, OPTIONS)
    assert cluster.scheduler.n_tasks >= 3 * OPTIONS.repeats
    expected, found = (
        pd.read_parquet(folder / "predictions.parquet")
        for folder in (local.results / run_id, remote.results / remote_id)
    )
    assert "cnn_lstm" in set(found["model"])
    np.testing.assert_allclose(
        np.stack(found["probabilities"]), np.stack(expected["probabilities"]), atol=1e-5
    )


def test_no_model_learns_from_gaze_columns_that_only_some_cases_have(study):
    with opihouse.connect(study) as warehouse:
        cohort = load_windows(Study(study), warehouse, "race", "needle_entry", 5, None)
        windows = read_windows(warehouse, "needle_entry", 5, None).query("case_id in ['P0', 'no_pupils']")
        mixed = replace(cohort, recordings=with_recordings(Study(study), warehouse, windows, None))
    assert {inputs.ignored for inputs in candidate_inputs(cohort, 5)} == {()}
    for inputs in (inputs for inputs in candidate_inputs(mixed, 5) if inputs.gaze):
        dataset = Dataset(mixed.recordings, inputs)
        rows = np.arange(len(dataset.rows))
        silenced = np.array(inputs.channels)[np.isinf(dataset.source.scaling(rows).sd)]
        # The simulated screen is flat, so its depth never varies.
        assert silenced.tolist() == ["Gaze point 3D Z", "Pupil diameter left", "Pupil diameter right"]
        learner = learners.WindowModel(learners.FEATURES, dataset)
        used = learner.uses(fit_logistic(learner.features.values, rows % 2, 2)[0].pack())
        assert ("fixation_share" in used, "pupil_diameter_mean_mm" in used) == (True, False)
    assert "Pupil diameter left" in mixed.notes[-1]


@pytest.mark.slow
def test_the_saved_network_scores_new_cases(trained, capsys):
    copy, run_id, _ = trained
    scores = score(copy, *read_model_run(copy, run_id), None)
    scores = scores[~scores["case_id"].isin(LACKING)]
    assert scores["case_id"].tolist() == ["apart"] * 3 + ["new"] * 3
    np.testing.assert_allclose(scores.filter(like="probability_").sum(axis=1), 1, rtol=1e-5)
    assert main(["score", str(copy.root), "--run", run_id, "--case", "broken"]) == 1
    assert "40 EEG channels" in capsys.readouterr().err


@pytest.mark.slow
def test_a_segment_without_an_input_of_the_model_gets_no_score(trained):
    copy, run_id, _ = trained
    scores = score(copy, *read_model_run(copy, run_id), None)
    for case, cause in {
        "no_pupils": "uses Pupil diameter left, Pupil diameter right, missing",
        "one_eye": "uses Gaze direction left X",
        "no_types": "uses Eye movement type, missing",
        "no_cz": "lacks the channels Cz.",
        "no_gaze": "no tracked gaze",
    }.items():
        assert [text.startswith("Not scored") and cause in text for text in warnings_of(scores, case)] == [
            True
        ] * 3
    first, _, last = warnings_of(scores, "late_gaze")
    assert ("no tracked gaze" in first, last) == (True, "")
    with pytest.raises(OpihouseError, match="no_pupils: The model uses Pupil diameter left"):
        score(copy, *read_model_run(copy, run_id), ["new", "no_pupils"])


def test_a_model_needs_nothing_that_its_training_lacked_but_half_of_its_kinematics(study):
    with opihouse.connect(study) as warehouse:
        windows = read_windows(warehouse, "needle_entry", 5, None).query("case_id == 'no_pupils'")
        recordings = with_recordings(Study(study), warehouse, windows, None)
    kinematics = pd.DataFrame(
        {"a": 1.0, "b": recordings.windows["start_s"].where(lambda s: s > 1), "c": np.nan}
    )
    inputs = Inputs("gaze", 5, 128, gaze=True, kinematics=("a", "b", "c"))
    learner = learners.WindowModel(
        learners.FEATURES, Dataset(replace(recordings, kinematics=kinematics), inputs)
    )
    values = learner.features.values
    used = learner.uses(fit_logistic(values, np.arange(len(values)) % 2, 2)[0].pack())
    assert ("fixation_share" in used, "pupil_diameter_mean_mm" in used) == (True, False)
    assert list(find_shortfalls(learner.dataset, list({*used} - {"b"}))) == [(None, "")] * 3
    assert list(find_shortfalls(learner.dataset, ["a", "b", "c"]))[:2] == [
        ("It lacks half or more of the model's kinematic features: b, c.", ""),
        (None, "Missing, and taken as average: c."),
    ]


def test_the_saved_baseline_scores_without_tensorflow(study, tmp_path, monkeypatch):
    copy = Study(shutil.copytree(study, tmp_path / "study"))
    monkeypatch.setattr(learners, "find_spec", lambda name: None)
    with pytest.raises(OpihouseError, match=r"pip install .*\[multimodal\]"):
        train(copy, MultimodalOptions())
    (run_id,) = train(copy, MultimodalOptions(inputs=("gaze",), network=False, repeats=2))
    scores = score(copy, *read_model_run(copy, run_id), None)
    assert set(scores.query("case_id == 'new'")["predicted_class"]) == {"inexperienced"}
    for case, cause in {"apart": "aligned", "no_pupils": "Pupil diameter", "no_types": "movement"}.items():
        assert all(text.startswith("Not scored") and cause in text for text in warnings_of(scores, case))
    # Its measures of gaze take either eye.
    assert warnings_of(scores, "one_eye") == warnings_of(scores, "no_cz") == [""] * 3

    run, folder = read_model_run(copy, run_id)
    held_out = duckdb.sql(
        f"select case_id, start_s, avg(probabilities[1]) as mean from '{folder}/predictions.parquet' "
        f"where level = 'segment' and feature_set = '{run['options']['saved_inputs']['name']}' group by all"
    ).df()
    own = score(copy, run, folder, list(SCORES)).merge(held_out, how="left")
    np.testing.assert_allclose(own["probability_inexperienced"], own["mean"], rtol=1e-5)
    assert own["predicted_class"].isna().equals(own["mean"].isna())
    assert 0 < own["mean"].isna().sum() < len(own)

    with duckdb.connect(copy.root / "warehouse.duckdb") as warehouse:
        warehouse.execute(
            "update fct_physiology_recordings as mine set content_key = theirs.content_key from "
            "fct_physiology_recordings as theirs "
            "where mine.case_id = 'new' and theirs.case_id = 'P1' and mine.signal = theirs.signal"
        )
    with pytest.raises(OpihouseError, match="new: Its recording is that of the training case P1"):
        score(copy, run, folder, ["new"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (MultimodalOptions(label="nonsense"), "nonsense"),
        (MultimodalOptions(window_s=4), "3.0, 5.0, 10.0"),
        (MultimodalOptions(label="race", step="knot_tying"), "needs RACE ratings"),
        (MultimodalOptions(label="surgeon_id", step="needle_entry"), "6 at most"),
    ],
)
def test_requests_that_cannot_be_met(study, options, message):
    with pytest.raises(OpihouseError, match=message):
        train(Study(study), options)


def test_a_run_records_its_kinematics_and_takes_no_slower_eeg(study):
    with opihouse.connect(study) as warehouse:
        cohort = load_windows(Study(study), warehouse, "race", "needle_entry", 5, None)
    assert {row["case_id"] for row in cohort.inputs if row["source"] == "fct_case_metrics"} == set(SCORES)
    eeg = candidate_inputs(cohort, 5)[0]
    assert len(cohort.recordings.rows_with(eeg))
    assert not len(cohort.recordings.rows_with(replace(eeg, rate_hz=512)))


def test_a_left_handers_kinematics_change_sides(study):
    with opihouse.connect(study) as warehouse:
        cohort = load_windows(Study(study), warehouse, "race", "needle_entry", 5, None)
        unexchanged = with_recordings(Study(study), warehouse, cohort.windows, cohort.profile, by_hand=False)
    stored = unexchanged.kinematics
    expected = stored["right_path_length_mm"].mask(cohort.case_ids == "P3", stored["left_path_length_mm"])
    assert cohort.recordings.kinematics["right_path_length_mm"].equals(expected)
    assert not expected.equals(stored["right_path_length_mm"])


def test_a_study_without_kinematics_is_trained_on_its_signals(study, tmp_path):
    with duckdb.connect(shutil.copy(study / "warehouse.duckdb", tmp_path)) as warehouse:
        warehouse.execute("delete from fct_case_metrics_wide")
        cohort = load_windows(Study(study), warehouse, "race", "needle_entry", 5, None)
    assert (cohort.profile, cohort.recordings.kinematics.shape) == (None, (len(cohort.labels), 0))
    assert {row["name"] for row in cohort.inputs} == {"surgeon_id", "race", "windows", "eeg", "gaze"}


def test_held_cases_and_unlike_rates_are_not_learnt_from(study, tmp_path):
    with duckdb.connect(shutil.copy(study / "warehouse.duckdb", tmp_path)) as warehouse:
        warehouse.execute("""
            insert into fct_holds (case_id, step, reason) values
                ('P0', null, 'A copy.'), ('P1', 'needle_entry', 'In minutes.'), ('P2', 'knot', 'In minutes.');
            update fct_recordings set like_rate_hz = 500 where case_id = 'P8'
        """)
        cohort = load_windows(Study(study), warehouse, "race", "needle_entry", 5, None)
    assert set(cohort.windows["case_id"]) == set(SCORES) - {"P0", "P1"}
    assert "Left out cases that are held (fct_holds says why): P0, P1." in cohort.notes
    has_kinematics = cohort.recordings.kinematics.notna().any(axis=1)
    assert set(cohort.windows.loc[~has_kinematics, "case_id"]) == {"P8"}
    assert cohort.kinematics_rate_hz == 50


def test_a_held_case_or_one_of_another_rate_is_not_scored(study, tmp_path, monkeypatch):
    copy = Study(shutil.copytree(study, tmp_path / "study"))
    # The last baseline is the one with kinematics.
    monkeypatch.setattr(training, "choose", lambda learners, _: len(learners) - 1)
    (run_id,) = train(copy, MultimodalOptions(inputs=("gaze",), network=False, repeats=2))
    with duckdb.connect(copy.warehouse) as warehouse:
        warehouse.execute("""
            insert into fct_holds (case_id, step, reason) values ('P1', 'needle_entry', 'In minutes.');
            update fct_recordings set like_rate_hz = 500 where case_id = 'P8'
        """)
    with pytest.raises(OpihouseError, match=r"P1: It is held.*In minutes.\nP8: It was recorded at 500 Hz"):
        score(copy, *read_model_run(copy, run_id), ["P1", "P2", "P8"])


def test_expertise_opens_on_the_default_step_unless_half_of_the_cases_lack_it(study):
    with opihouse.connect(study) as warehouse:
        warehouse.execute("create temp table dim_steps as from dim_steps limit 0")
        found = []
        for step in ("needle_entry", "unrecorded"):
            warehouse.execute("delete from dim_steps")
            warehouse.execute("insert into dim_steps (step, is_default) values (?, true)", [step])
            found += training._label_and_steps(warehouse, MultimodalOptions(label="expertise"))[1]
    assert found == ["needle_entry", "whole_recording"]


def test_one_recording_under_two_surgeons_is_refused(study, tmp_path):
    with duckdb.connect(shutil.copy(study / "warehouse.duckdb", tmp_path)) as warehouse:
        warehouse.execute(
            "update fct_physiology_recordings set content_key = 'x' where case_id in ('P1', 'P2')"
        )
        with pytest.raises(OpihouseError, match="same EEG or gaze recording: P1, P2"):
            load_windows(Study(study), warehouse, "race", "needle_entry", 5, None)


def test_a_race_rating_reaches_only_the_instances_that_it_is_about():
    sql = """
    create table fct_segments as select 'a' as case_id, * from (values
        ('whole_recording', 0, 500), ('suturing', 0, 100),
        ('needle_entry', 10, 15), ('needle_entry', 50, 55), ('needle_entry', 200, 205)
    ) as t(step, start_s, stop_s);
    create table fct_skill_classes as select 'a' as case_id, 'needle_entry' as subtask, * from (values
        ('needle_entry', 11, 'instance'), ('needle_entry', 400, 'stray'), ('suturing', null, 'around'),
        (null, null, 'case')
    ) as t(step, start_s, skill_class)
    """
    found = duckdb.connect().execute(sql).execute(RACE_OF_SEGMENTS, {"step": "needle_entry"}).fetchall()
    assert {row[2]: row[4] for row in found} == {10: "instance", 50: "around", 200: "case"}
