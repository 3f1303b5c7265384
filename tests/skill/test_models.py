from dataclasses import replace

import numpy as np
import pytest
from sklearn import metrics
from sklearn.linear_model import Ridge

from opihouse.errors import OpihouseError
from opihouse.model_runs import as_table
from opihouse_ml.experiments import cross_validate
from opihouse_ml.labels import Label
from opihouse_ml.skill import learners, protocol, ridge
from opihouse_ml.skill.evaluation import result_tables
from opihouse_ml.skill.feature_table import check_trainable
from opihouse_ml.skill.training_scope import Coverage, with_best_step
from tests.skill.cohorts import simulated_cohort


def outcome(cohort, model, validation):
    experiments = protocol.plan(cohort, "all", "all", full=False, repeats=3, seed=0)
    (experiment,) = [
        experiment
        for experiment in experiments
        if (experiment.model, experiment.validation.name) == (model, validation)
    ]
    return cross_validate(cohort, [experiment])[0]


def encode(texts, task=None, **label):
    return Label("level", "dim_cases", dict(enumerate(texts)), **label).encode(range(len(texts)), task)


def headline(cohort):
    return outcome(cohort, "linear", "leave_two_surgeons_out").scorer.lead()


def test_style_alone_gives_a_chance_headline_and_a_high_casewise_score():
    cohorts = [simulated_cohort(seed, surgeons=8) for seed in range(40)]
    # One cohort's AUC has an SD near 0.27, so this allows 2.3 standard errors.
    assert np.mean([headline(cohort) for cohort in cohorts]) == pytest.approx(0.5, abs=0.1)
    casewise = [outcome(cohort, "random_forest", "casewise_splits").scorer.lead() for cohort in cohorts[:5]]
    assert np.mean(casewise) > 0.9


@pytest.mark.parametrize(("class_count", "least"), [(2, 0.9), (3, 0.85), (0, 0.8)])
def test_a_true_effect_is_found(class_count, least):
    assert headline(simulated_cohort(0, effect=4, class_count=class_count, surgeons=15)) > least


def test_the_training_mean_is_biased_when_pooled_but_not_in_pairs():
    cohort = simulated_cohort(0, class_count=0, surgeons=8)
    assert outcome(cohort, "no_features", "leave_one_surgeon_out").scorer.lead() < -0.8
    paired = outcome(cohort, "no_features", "leave_two_surgeons_out").scorer
    assert paired.concordance() == 0.5


def test_candidates_are_scikit_learns_ridge():
    cohort, weights = simulated_cohort(0, effect=1, class_count=0), np.linspace(1, 2, 40) / 60
    candidates = ridge.Candidates.fit(cohort.values, cohort.labels[:, None], weights[None], np.array([0]))
    (z,) = candidates.z
    for penalty, predictions in zip(ridge.PENALTIES, candidates.predict(np.zeros(40, int)), strict=False):
        assert predictions[:, 0] == pytest.approx(Ridge(penalty).fit(z, cohort.labels, weights).predict(z))


def test_probabilities_are_calibrated_on_new_surgeons():
    confidence, accuracy = [], []
    for seed in range(20):
        cohort = simulated_cohort(seed, effect=2, surgeons=80)
        probabilities = learners.fit_headline(cohort, np.arange(12), np.arange(64), 0).predict(
            cohort.values[64:]
        )
        confidence.append(probabilities.max(axis=1).mean())
        accuracy.append(np.mean(probabilities.argmax(axis=1) == cohort.labels[64:]))
    assert np.mean(confidence) == pytest.approx(np.mean(accuracy), abs=0.05)


def test_the_permutation_test_tells_an_effect_from_none():
    def p_value(effect):
        cohort = simulated_cohort(2, effect=effect, class_count=0, surgeons=8)
        return learners.permutation_p_value(cohort, outcome(cohort, "linear", "leave_one_surgeon_out"), 19, 0)

    assert p_value(6) == 0.05 < p_value(0)


@pytest.mark.parametrize(("novices", "experts", "labellings"), [(4, 2, 15), (3, 3, 10)])
def test_a_permutation_p_is_no_smaller_than_the_design_allows(novices, experts, labellings):
    labels = np.repeat([0, 1], [4 * novices, 4 * experts])
    cohort = replace(simulated_cohort(0, surgeons=6), labels=labels)
    cohort.values[:, :4] *= 1 + 20 * labels[:, None]
    assert {len(learners.other_labellings(cohort, 199, seed)) for seed in range(3)} == {labellings - 1}
    one_out = outcome(cohort, "linear", "leave_one_surgeon_out")
    assert learners.permutation_p_value(cohort, one_out, 199, 0) == 1 / labellings


def test_a_rare_class_does_not_make_every_prediction_the_common_one():
    for seed in range(5):
        cohort = replace(simulated_cohort(seed, surgeons=8), labels=np.repeat([0, 1], [24, 8]))
        model = learners.fit_headline(cohort, np.arange(12), np.arange(32), 0)
        assert set(model.predict(cohort.values).argmax(axis=1)) == {0, 1}


def test_curves_and_predictions_agree_with_the_headline_or_are_not_stored():
    offered = set()
    for seed in range(8):
        cohort = simulated_cohort(seed, effect=seed, surgeons=6)
        experiments = protocol.plan(cohort, "all", "all", full=False, repeats=1, seed=0)[:2]
        tables = result_tables(cohort, cross_validate(cohort, experiments))
        (auc,) = [row for row in tables["scores"] if row.get("ci_low") is not None]
        assert auc["is_headline"]
        roc = np.array([(row["x"], row["y"]) for row in tables["curves"] if row["curve"] == "roc"])
        assert metrics.auc(*roc.T) == pytest.approx(auc["value"])
        if rows := tables["predictions"]:
            is_positive = [row["actual_class"] == cohort.classes[1] for row in rows]
            pooled = metrics.roc_auc_score(is_positive, [row["probabilities"][1] for row in rows])
            assert pooled == pytest.approx(auc["value"], abs=0.1)
        offered.add(bool(rows))
    assert offered == {False, True}


@pytest.mark.parametrize("class_count", [pytest.param(0, marks=pytest.mark.slow), 2])
def test_the_full_protocol_runs_on_the_smallest_cohort(class_count):
    cohort = simulated_cohort(0, effect=3, class_count=class_count, surgeons=5, cases=2)
    experiments = protocol.plan(cohort, "all", "all", full=True, repeats=2, seed=0)
    tables = result_tables(cohort, cross_validate(cohort, experiments))
    empty = [name for name, rows in tables.items() if not len(as_table(name, rows))]
    assert empty == ([] if class_count else ["curves"])
    scored = {(row["model"], row["feature_set"]) for row in tables["scores"]}
    assert {"svm", "neural_network", "gradient_boosting", "tuned_random_forest"} < {
        model for model, _ in scored
    }
    assert {"paper3", "all_top3_in_fold", "all_without_jerk", "peak_density_beyond_duration"} < {
        s for _, s in scored
    }
    assert {row["model"] for row in tables["scores"] if row.get("is_headline")} == {"linear"}


@pytest.mark.parametrize(
    ("cohort", "message"),
    [
        (simulated_cohort(0, surgeons=4), "Too few surgeons: 4"),
        (simulated_cohort(0, surgeons=6, cases=1), "Too few cases: 6"),
        (simulated_cohort(0, class_count=1), "single class, 'novice'"),
        (replace(simulated_cohort(0, class_count=0), labels=np.full(40, 3.0)), "single value, 3"),
        (simulated_cohort(0, class_count=3, surgeons=5), "'expert' would vanish"),
    ],
)
def test_a_cohort_that_cannot_be_scored_is_refused(cohort, message):
    with pytest.raises(OpihouseError, match=message):
        check_trainable(cohort, "expertise", "step suturing")


@pytest.mark.parametrize(
    ("texts", "options", "classes"),
    [
        (["expert", "novice", "intermediate"], {}, ["novice", "intermediate", "expert"]),
        (["Attending", "resident"], {}, ["resident", "Attending"]),
        (["Faculty", "PGY-10", "PGY-2", "fellow"], {}, ["PGY-2", "PGY-10", "fellow", "Faculty"]),
        (["yes", "no"], {}, ["no", "yes"]),
        (["proctor", "trainee"], {}, ["trainee", "proctor"]),
        (["expert", "novice"], {"chosen_classes": ["Expert", "novice"]}, ["expert", "novice"]),
        (["1", "0"], {}, ["0", "1"]),
        (["10", "9", "11"], {"task": "classification"}, ["9", "10", "11"]),
        (["10", "9", "11"], {}, []),
    ],
)
def test_labels_become_ordered_classes_or_numbers(texts, options, classes):
    encoded, found = encode(texts, **options)
    assert found == classes
    assert [classes[code] if classes else f"{code:g}" for code in encoded] == texts


def test_a_word_among_ratings_is_named():
    with pytest.raises(OpihouseError, match="'absent', which is not a number"):
        encode(["10", "9", "11", "absent"])


def test_the_studys_reference_group_is_the_positive_class():
    assert encode(["a", "b"], reference_groups=["a"])[1] == ["b", "a"]


@pytest.mark.parametrize(
    ("default", "chosen"), [("task", "task"), ("active", "active"), ("absent", "active")]
)
def test_training_opens_on_the_default_step_even_if_another_has_more_cases(default, chosen):
    found = [
        Coverage("suturing", step, profile, cases, rate_hz, step == default)
        for step, cases in (("active", 29), ("task", 28), ("whole_recording", 30))
        for profile, rate_hz in (("fine", 30), ("paper", 1))
    ]
    assert with_best_step(found) == ("suturing", (chosen,), "fine")
