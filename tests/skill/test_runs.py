"""Training, scoring and staleness, through the command line and one built study."""

import io
import json
import shutil

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import opihouse
from opihouse.cli import main
from opihouse.errors import OpihouseError
from opihouse.model_runs import FORMAT_VERSION, read_model_runs
from opihouse.study import Study
from opihouse_ml.skill.assembly import assemble
from opihouse_ml.skill.options import SkillOptions
from opihouse_ml.skill.training import train
from tests.studies import query, recording, wander, write_recording, write_study

pytestmark = pytest.mark.slow

TIME_S = np.arange(250.0)


def movement(seed, size):
    return recording(
        TIME_S, left=size * wander(TIME_S / 4, seed), right=2 * size * wander(TIME_S / 4, 500 + seed)
    )


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Ten surgeons of two cases each, in which novices travel twice as far, and some cases to score."""
    recordings, cases = {}, []
    for number in range(20):
        is_expert, case_id = number // 2 % 2, f"c{number:02}"
        recordings[case_id] = movement(number, 2 - is_expert)
        labels = {
            "expertise": "expert" if is_expert else "novice",
            "rating": 10 + 10 * is_expert + number % 3,
        }
        cases.append({"case_id": case_id, "surgeon_id": f"S{number // 2}", "site": "north"} | labels)
    others = {
        "smooth": movement(30, 1),
        "clumsy": movement(31, 2),
        "wild": movement(32, 200),
        "copy": recordings["c00"],
    }
    others |= {"again": movement(33, 2), "elsewhere": movement(34, 1)}
    others["one_hand"] = recording(TIME_S, left=wander(TIME_S / 4, 35), right=wander(TIME_S / 4, 35))
    others["brief"] = {name: column[:50] for name, column in others["smooth"].items()}
    cases += [{"case_id": case_id, "surgeon_id": "S0" if case_id == "again" else "N"} for case_id in others]
    root = write_study(
        tmp_path_factory.mktemp("skill"),
        recordings | others,
        {"accept": ["c00", "copy", "wild"]},
        cases=[case | {"procedure": "pegs" if case["case_id"] == "elsewhere" else "knots"} for case in cases],
        surgeons=[{"surgeon_id": surgeon, "dominant_hand": "right", "years": 1} for surgeon in ["N"]]
        + [
            {"surgeon_id": f"S{n}", "dominant_hand": "left" if n == 9 else "right", "years": n}
            for n in range(10)
        ],
        outcomes=[{"case_id": case_id, "Blood loss (mL)": 10 * n} for n, case_id in enumerate(recordings)],
        ratings=[
            {"case_id": case_id, "step": "pull", "scale": "gears", "domain": domain, "rater_id": rater}
            | {"score": 1 + n % 4 + rater}
            for n, case_id in enumerate(recordings)
            for domain in ("efficiency", "autonomy")[: 2 if n else 1]
            for rater in (0, 1)
        ]
        + [{"case_id": "elsewhere", "step": "pull", "scale": "gears", "domain": "efficiency", "score": 4}]
        + [
            {"case_id": case_id, "step": "loop", "scale": "gears", "domain": domain, "score": 3}
            for case_id, domain in (("c00", "efficiency"), ("c01", "autonomy"))
        ],
        annotations=[
            {"case_id": case_id, "step": step, "start_s": start_s, "stop_s": start_s + 110}
            for case_id in recordings
            for step, start_s in (("loop", 10), ("pull", 130))
        ],
    )
    opihouse.build(root, quiet=True)
    return root


@pytest.fixture(scope="module")
def runs(study):
    (rating,) = train(Study(study), SkillOptions(label="rating", repeats=2))
    (steps,) = train(
        Study(study),
        SkillOptions(
            label="years",
            steps=["loop", "pull"],
            features=["paper29", "hand_path_length_mm"],
            opis=True,
            repeats=2,
        ),
    )
    assert main(["train", "skill", str(study), "--repeats", "2"]) == 0
    (expertise,) = query(study, "from fct_model_runs where label = 'expertise'").run_id
    return {"expertise": expertise, "rating": rating, "steps": steps}


def score(capsys, study, run_id, *options):
    assert main(["score", str(study), "--run", run_id, "--format", "csv", *options]) == 0
    return pd.read_csv(io.StringIO(capsys.readouterr().out), index_col="case_id")


def test_results_are_in_the_warehouse_when_training_ends(study, runs):
    headlines = query(study, "from fct_model_scores where is_headline").set_index(["run_id", "metric"])
    assert set(zip(headlines.model, headlines.validation, strict=True)) == {
        ("linear", "leave_two_surgeons_out")
    }
    auc = headlines.loc[runs["expertise"], "auc"]
    assert 0.5 < auc.ci_low < 0.95 < auc.value
    assert headlines.loc[runs["rating"], "spearman"].value > 0.6
    assert not query(study, "from fct_model_runs").is_stale.any()
    for table in ("folds", "fold_scores", "predictions", "importances", "curves", "comparisons"):
        assert len(query(study, f"from fct_model_{table} where run_id = ?", runs["expertise"]))
    features = set(query(study, "from fct_model_importances where run_id = ?", runs["steps"]).feature)
    assert len(features) == 2 * 30
    assert "pull: nondominant_speed_cv" in features


def test_a_seed_repeats_a_run(study, runs, tmp_path):
    copy = shutil.copytree(study, tmp_path / "copy")
    (again,) = train(Study(copy), SkillOptions(label="rating", repeats=2))
    first, second = (
        pq.read_table(copy / "results" / run / "scores.parquet") for run in (runs["rating"], again)
    )
    assert first.equals(second)


def test_outcomes_and_ratings_are_labels_too(study):
    with opihouse.connect(study) as warehouse:
        outcome, rating = (
            assemble(warehouse, SkillOptions(label)) for label in ("Blood loss (mL)", "gears@pull")
        )
    assert list(outcome.cohort.labels[:2]) == [0, 10]
    assert rating.scope.steps == ("pull",)
    assert (rating.cohort.case_ids[0], rating.cohort.labels[0]) == ("c01", 2.5 + 2.5)


def test_a_column_of_cases_may_share_a_name_with_one_of_the_features(study, tmp_path):
    with duckdb.connect(shutil.copy(study / "warehouse.duckdb", tmp_path)) as warehouse:
        before = assemble(warehouse, SkillOptions()).scope
        for name in ("step", "profile", "rate_hz"):
            warehouse.execute(f"alter table dim_cases add column {name} varchar")
        assert assemble(warehouse, SkillOptions()).scope == before


def test_a_total_needs_only_the_domains_that_its_own_procedure_uses(study):
    totals = query(study, "from fct_case_labels where name = 'gears@pull'").set_index("case_id").text
    assert float(totals["elsewhere"]) == 4
    assert "c00" not in totals
    # Equally many domains, but not the same ones.
    assert query(study, "from fct_case_labels where name = 'gears@loop'").empty


def test_training_on_an_outdated_warehouse_says_so(capsys, study, tmp_path):
    copy = shutil.copytree(study, tmp_path / "copy")
    cases = pd.read_csv(copy / "cases.csv")
    cases.loc[cases.case_id == "c01", "rating"] += 1
    cases.to_csv(copy / "cases.csv", index=False)
    assert main(["train", "skill", str(copy), "--label", "rating", "--repeats", "2"]) == 0
    assert "This run is stale" in capsys.readouterr().err


def test_a_left_handers_features_change_sides(study):
    with opihouse.connect(study) as warehouse:
        cohort = assemble(warehouse, SkillOptions()).cohort
    column = [feature.metric for feature in cohort.features].index("right_path_length_mm")
    raw = query(study, "from fct_kinematic_features where step = 'active'").set_index("case_id")
    assert cohort.values[[0, 19], column] == pytest.approx(
        [raw.right_path_length_mm.c00, raw.left_path_length_mm.c19]
    )


def test_new_cases_get_a_probability_and_drivers(capsys, study, runs):
    scores = score(capsys, study, runs["expertise"])
    assert set(scores.index) == {"smooth", "clumsy", "wild", "copy", "again", "brief", "one_hand"}
    assert list(scores.predicted_class[["smooth", "clumsy"]]) == ["expert", "novice"]
    smooth = scores.loc["smooth"]
    assert 0.5 < smooth.probability < 1
    assert scores.ci_low.isna().all()
    assert smooth.drivers.startswith("low ")
    assert pd.isna(smooth.warning)
    assert "Far outside the training data" in scores.warning.wild
    assert scores.warning.brief.startswith("Not scored")
    assert scores.warning.one_hand.startswith("Not scored. It is held")
    assert pd.isna(scores.probability.one_hand)
    assert list(scores.basis[["smooth", "again"]]) == ["new surgeon", "new case, surgeon held out"]
    rated = score(capsys, study, runs["rating"]).loc["smooth"]
    assert rated.ci_low < 21 < rated.ci_high < rated.ci_low + 15


def test_a_training_case_gets_its_held_out_prediction_under_any_id(capsys, study, runs):
    scores = score(capsys, study, runs["expertise"], "--case", "c00", "--case", "copy")
    held_out = query(
        study,
        "from fct_model_predictions where (run_id, case_id, model, validation) = (?, 'c00', 'linear', ?)",
        runs["expertise"],
        "leave_one_surgeon_out",
    ).positive_probability.item()
    assert list(scores.probability) == pytest.approx([held_out, held_out])
    assert set(scores.basis) == {"training case, surgeon held out"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train skill STUDY --label expertize", "Did you mean expertise?"),
        ("train skill STUDY --label site", "single class, 'north'"),
        ("train skill STUDY --label surgeon_id", "Too few surgeons in a class"),
        ("train skill STUDY --class expert --class master", "no class 'master'"),
        ("train skill STUDY --step lop", "Did you mean loop?"),
        ("train skill STUDY --profile fine", "no profile 'fine'"),
        ("train skill STUDY --features left_ldlj", "no feature set or metric 'left_ldlj'"),
        ("train skill STUDY --repeats 0", "--repeats must be"),
        ("score STUDY --run latest", "no training run 'latest'"),
        ("score STUDY --run RUN --profile fine", "cannot score profile fine"),
        ("score STUDY --run RUN --step loop", "cannot score step loop"),
        ("score STUDY --run RUN --case elsewhere", "of procedure pegs"),
        ("score STUDY --run RUN --case brief", "lacks half or more of the features"),
        ("score STUDY --run RUN --case one_hand", "It is held"),
        ("score STUDY --run RUN --case c99", "no case 'c99'"),
    ],
)
def test_a_mistake_gets_a_message(capsys, study, runs, arguments, message):
    words = {"STUDY": str(study), "RUN": runs["expertise"]}
    assert main([words.get(word, word) for word in arguments.split()]) == 1
    assert message in capsys.readouterr().err


def test_a_damaged_newer_or_redefined_model_is_refused(capsys, study, runs, tmp_path):
    copy = shutil.copytree(study, tmp_path / "copy")
    folder, command = copy / "results" / runs["rating"], ["score", str(copy), "--run", runs["rating"]]
    saved = json.loads((folder / "model.json").read_text())
    for content, message in (
        (json.dumps(saved | {"profile_settings": "rate_hz 2"}), "has changed"),
        ("{", "damaged"),
    ):
        (folder / "model.json").write_text(content)
        assert main(command) == 1
        assert message in capsys.readouterr().err
    pq.write_table(pa.table({"format_version": [FORMAT_VERSION + 1]}), folder / "runs.parquet")
    with pytest.raises(OpihouseError, match="newer opihouse"):
        read_model_runs(Study.at(copy))


def test_runs_survive_a_full_refresh_and_go_stale_with_their_own_inputs(study, runs, tmp_path):
    copy = shutil.copytree(study, tmp_path / "copy")
    cases = pd.read_csv(copy / "cases.csv")
    cases.loc[cases.case_id == "c01", "rating"] += 1
    cases.to_csv(copy / "cases.csv", index=False)
    annotations = pd.read_csv(copy / "annotations.csv")
    annotations.loc[0, "start_s"] += 5
    annotations.to_csv(copy / "annotations.csv", index=False)
    write_recording(copy, "smooth", movement(40, 1))
    write_recording(copy, "again", movement(7, 1))  # A copy of c07, so that both are held.
    (copy / "kinematics" / "c05.csv").unlink()
    opihouse.build(copy, full_refresh=True, quiet=True)
    reasons = query(copy, "from fct_model_runs").set_index("run_id").stale_reason
    deleted = "Training cases deleted: 1. Training cases now held: 1."
    assert reasons[runs["expertise"]] == deleted
    assert reasons[runs["rating"]] == f"{deleted} Training cases changed: 1 (rating)."
    assert reasons[runs["steps"]].startswith(f"{deleted} Training cases changed: 1 (")
    assert query(copy, "from fct_model_scores").equals(query(study, "from fct_model_scores"))
    assert set(query(copy, "from fct_model_predictions").case_id) == {f"c{n:02}" for n in range(20)} - {"c05"}
