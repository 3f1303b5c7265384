from dataclasses import replace

import numpy as np
import pytest

from opihouse_ml import splits
from opihouse_ml.skill import estimators, learners, protocol, ridge
from tests.skill.cohorts import simulated_cohort


def grouped_experiments(cohort):
    experiments = protocol.plan(cohort, "all", "all", full=True, repeats=2, seed=0)
    return [experiment for experiment in experiments if not experiment.validation.name.startswith("casewise")]


@pytest.mark.parametrize("surgeons", [5, 16, 41])
def test_no_surgeon_is_on_both_sides_of_an_outer_fold(surgeons):
    cohort = simulated_cohort(0, surgeons=surgeons)
    folds = [fold for experiment in grouped_experiments(cohort) for fold in experiment.validation.folds]
    for train, test in folds + splits.surgeon_holdouts(cohort.surgeons, cohort.labels, 0.3, 5, 0).folds:
        assert not set(cohort.surgeons[train]) & set(cohort.surgeons[test])
        assert sorted([*train, *test]) == list(range(4 * surgeons))


def test_every_two_surgeons_are_held_out_together_even_in_blocks():
    cohort = simulated_cohort(0, surgeons=41)
    tests = [
        set(cohort.surgeons[fold.test])
        for fold in splits.surgeon_pairs(cohort.surgeons, cohort.labels, 0).folds
    ]
    assert len({(a, b) for test in tests for a in test for b in test}) == 41 * 41


def test_the_headlines_inner_folds_learn_nothing_from_the_surgeons_that_they_predict(monkeypatch):
    cohort, calls = simulated_cohort(0, class_count=0), []
    fit, predict = ridge.Candidates.fit, ridge.Candidates.predict
    monkeypatch.setattr(ridge.Candidates, "fit", lambda *given: calls.append(given) or fit(*given))
    monkeypatch.setattr(ridge.Candidates, "predict", lambda *given: calls.append(given) or predict(*given))
    learners.fit_headline(cohort, np.arange(12), np.arange(40), 0)
    (values, targets, weights, preferred), (candidates, fold_of_case) = calls
    assert len(set(fold_of_case)) == 8
    for case, surgeon in list(enumerate(cohort.surgeons))[::4]:
        is_own = cohort.surgeons == surgeon
        others = np.where((is_own & (np.arange(40) != case))[:, None], -50 * values, values)
        tampered = fit(others, targets + 9 * is_own[:, None], weights, preferred)
        assert predict(tampered, fold_of_case)[:, case] == pytest.approx(
            predict(candidates, fold_of_case)[:, case]
        )


def test_no_surgeon_is_on_both_sides_of_a_tuning_fold(monkeypatch):
    cohort = simulated_cohort(0)
    cohort.values[:, -1] = np.repeat(np.arange(10), 4)  # Tells the spies whose rows they are given.
    trained_on, sides = {}, []

    def spy(owner, name, record):
        original = getattr(owner, name)

        def wrapper(*arguments, **keywords):
            result = original(*arguments, **keywords)
            record(result, *arguments)
            return result

        monkeypatch.setattr(owner, name, wrapper)

    def fitted(model, values):
        trained_on[id(model)] = set(values[:, -1])

    def tested(_, model, values, *labels):
        sides.append((trained_on[id(model)], set(values[:, -1])))

    spy(estimators.Pipeline, "fit", lambda _, model, values, *labels: fitted(model, values))
    spy(estimators, "negative_squared_error", tested)
    for experiment in [
        experiment for experiment in grouped_experiments(cohort) if experiment.learner.tuned_by
    ]:
        sides.clear()
        experiment.learner(experiment.validation.folds[0], 0)
        assert len(sides) >= 8
        assert not any(train & test for train, test in sides)


@pytest.mark.parametrize("class_count", [0, 3])
def test_a_prediction_ignores_the_held_out_labels_and_the_other_held_out_cases(class_count):
    cohort = simulated_cohort(1, effect=1, class_count=class_count)
    cohort.values[::4, 1] = np.nan
    for experiment in {(t.model, t.feature_set): t for t in grouped_experiments(cohort)}.values():
        fold = experiment.validation.folds[0]
        test = fold.test
        values, labels = cohort.values.copy(), cohort.labels.copy()
        values[test[1:]] *= -50
        labels[test] = (labels[test] + 1) % 3
        tampered = replace(cohort, values=values, labels=labels)
        before, after = (
            replace(experiment.learner, cohort=each)(fold, 0).predictions for each in (cohort, tampered)
        )
        assert after[0] == pytest.approx(before[0]), experiment[:2]
