import numpy as np
import pytest
from scipy import special, stats
from sklearn import metrics

from opihouse_ml.experiments import Fit, Outcome
from opihouse_ml.held_out_scores import Scorer
from opihouse_ml.intervals import PAIRS_FACTOR, effective_cases, score_interval
from opihouse_ml.skill.evaluation import fold_scores
from tests.skill.cohorts import simulated_cohort


@pytest.mark.parametrize("class_count", [2, 3])
def test_scores_equal_scikit_learns(class_count):
    cohort = simulated_cohort(0, class_count=class_count)
    rows, labels = np.arange(40), cohort.labels
    # Few distinct values, so that there are ties.
    probabilities = special.softmax(
        np.random.default_rng(0).integers(3, size=(40, class_count)), axis=1
    ).round(6)
    found = fold_scores(Outcome("", "", None, cohort, []), Fit(rows, probabilities, {}, {}))
    columns = slice(1, 2) if class_count == 2 else slice(None)
    indicators = np.eye(class_count)[labels][:, columns]

    auc = metrics.roc_auc_score(indicators, probabilities[:, columns])
    assert found["auc", None] == pytest.approx(auc)
    balanced = metrics.balanced_accuracy_score(labels, probabilities.argmax(axis=1))
    assert found["balanced_accuracy", None] == pytest.approx(balanced)
    precision = metrics.average_precision_score(indicators, probabilities[:, columns])
    assert found["average_precision", None] == pytest.approx(precision)


def test_spearman_equals_scipys():
    ratings, predictions = np.random.default_rng(1).integers(6, size=(2, 12)).astype(float)
    scorer = Scorer.pooled(ratings, np.repeat(list("abcd"), 3), predictions[:, None])
    assert scorer.lead() == pytest.approx(stats.spearmanr(ratings, predictions).statistic)


def test_a_shift_between_folds_does_not_change_a_paired_score():
    ratings, blocks = np.arange(6.0), np.arange(6)
    training_means = -10 * (ratings[:, None] + ratings)
    assert Scorer(
        ratings, blocks, (ratings[:, None] + training_means)[..., None], blocks
    ).lead() == pytest.approx(1)


def test_the_roc_curve_of_one_model_is_scikit_learns():
    random = np.random.default_rng(0)
    labels, scores = random.integers(2, size=60), random.integers(25, size=60) / 25
    x, y = Scorer.pooled(labels, np.arange(60), np.column_stack([1 - scores, scores])).roc(1)
    expected_x, expected_y, _ = metrics.roc_curve(labels, scores)
    between = np.linspace(0.001, 0.999, 211)
    assert np.interp(between, x, y) == pytest.approx(np.interp(between, expected_x, expected_y))


def test_the_area_under_a_paired_roc_curve_is_the_paired_auc():
    blocks = np.repeat(np.arange(6), [1, 5, 3, 4, 2, 5])
    scorer = Scorer(blocks % 3, blocks, np.random.default_rng(0).integers(6, size=(20, 6, 3)) / 6, blocks)
    for code in range(3):
        assert metrics.auc(*scorer.roc(code)) == pytest.approx(scorer.concordance(code))


def test_a_perfect_auc_from_few_surgeons_has_a_wide_interval():
    few, many = (score_interval(1.0, cases, PAIRS_FACTOR, np.arange(2)) for cases in (6, 100))
    assert few[0] < 0.55 < 0.9 < many[0] < few[1] == 1


@pytest.mark.parametrize("score", [-1, -0.3, 0, 0.999, 1])
@pytest.mark.parametrize("cases", [1, 5, 500])
def test_an_interval_holds_its_score_and_stays_in_range(score, cases):
    low, high = score_interval(score, cases, PAIRS_FACTOR)
    assert -1 <= low < high <= 1
    assert np.clip(score, low, high) == pytest.approx(score)


def test_a_surgeons_cases_count_as_one_only_if_both_ranks_are_the_surgeons():
    surgeons = np.repeat(np.arange(8), 20)
    by_surgeon, by_case = surgeons - 3.5, np.tile([-1.0, 1.0], 80)
    assert effective_cases(by_surgeon, by_surgeon, surgeons) == pytest.approx(8)
    assert effective_cases(by_surgeon, by_case, surgeons) == pytest.approx(160)
