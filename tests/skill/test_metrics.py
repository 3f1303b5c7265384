import numpy as np
import pytest
from scipy import special, stats
from sklearn import metrics

from opihouse_ml.intervals import expanded_percentiles, surgeon_draws, surgeon_interval
from opihouse_ml.skill.metrics import Scorer, auc_score_interval
from opihouse_ml.skill.tables import average_precision
from tests.skill.cohorts import simulated_cohort


@pytest.mark.parametrize("class_count", [2, 3])
def test_resampled_scores_equal_scikit_learns_on_repeated_rows(class_count):
    cohort = simulated_cohort(0, class_count=class_count)
    rows, labels = np.arange(40), cohort.labels
    # Few distinct values, so that there are ties.
    probabilities = special.softmax(
        np.random.default_rng(0).integers(3, size=(40, class_count)), axis=1
    ).round(6)
    draws = np.array([[2.0, 1, 3, 0, 1, 1, 0, 1, 0, 1]])
    scorer, drawn = (
        Scorer.pooled(labels, cohort.surgeons, probabilities),
        np.repeat(rows, np.repeat(draws, 4).astype(int)),
    )
    columns = slice(1, 2) if class_count == 2 else slice(None)
    indicators = np.eye(class_count)[labels][:, columns]

    auc = metrics.roc_auc_score(indicators[drawn], probabilities[drawn, columns])
    assert scorer.leads(draws)[0] == pytest.approx(auc)
    balanced = metrics.balanced_accuracy_score(labels[drawn], probabilities[drawn].argmax(axis=1))
    assert scorer.errors(draws)["balanced_accuracy"][0] == pytest.approx(balanced)
    precision = metrics.average_precision_score(indicators, probabilities[:, columns])
    assert average_precision(cohort, rows, probabilities) == pytest.approx(precision)


def test_resampled_spearman_equals_scipys_on_repeated_rows():
    ratings, predictions = np.random.default_rng(1).integers(6, size=(2, 12)).astype(float)
    scorer = Scorer.pooled(ratings, np.repeat(list("abcd"), 3), predictions[:, None])
    drawn = np.repeat(np.arange(12), np.repeat([2, 0, 1, 1], 3))
    expected = stats.spearmanr(ratings[drawn], predictions[drawn]).statistic
    assert scorer.leads(np.array([[2.0, 0, 1, 1]]))[0] == pytest.approx(expected)


def test_a_shift_between_folds_does_not_change_a_paired_score():
    ratings, blocks = np.arange(6.0), np.arange(6)
    training_means = -10 * (ratings[:, None] + ratings)
    assert Scorer(
        ratings, blocks, (ratings[:, None] + training_means)[..., None], blocks
    ).lead() == pytest.approx(1)


def test_a_perfect_auc_from_few_surgeons_has_a_wide_interval():
    few, many = auc_score_interval(1.0, 3, 3), auc_score_interval(1.0, 50, 50)
    assert few[0] < 0.55 < 0.9 < many[0] < few[1] == 1


def test_intervals_cover_the_truth_with_eight_surgeons():
    surgeon_means = np.random.default_rng(0).normal(size=(400, 8))
    limits = np.array([expanded_percentiles(surgeon_draws(8, 0) @ means / 8, 8) for means in surgeon_means])
    assert np.mean((limits[:, 0] < 0) & (limits[:, 1] > 0)) > 0.91


def test_more_cases_by_the_same_surgeons_do_not_narrow_an_interval():
    def interval(cases):
        values = np.repeat(np.arange(8.0), cases)
        return surgeon_interval(lambda rows: values[rows].mean(), values, seed=0, resamples=200)

    assert interval(20) == pytest.approx(interval(1))
