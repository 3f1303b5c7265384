import numpy as np
import pytest
from scipy import stats
from sklearn import metrics as oracle
from statsmodels.stats.multitest import multipletests

from benchmarks.multimodal_coverage import headline_auc
from opihouse_ml import held_out_scores as metrics
from opihouse_ml.examples import Examples
from opihouse_ml.experiments import Fit
from opihouse_ml.multimodal import budget, learners
from opihouse_ml.multimodal.batches import StoredSignal, Window, WindowSource
from opihouse_ml.multimodal.early_stopping import downsample_majority
from opihouse_ml.multimodal.evaluation import fold_scores
from opihouse_ml.multimodal.logistic import fit_logistic
from opihouse_ml.multimodal.printout import collapses
from opihouse_ml.multimodal.protocol import TEST_SHARE
from opihouse_ml.multimodal.search import PAPER_GRID, Hyperparameters, SearchPlan, draw_candidates, search
from opihouse_ml.splits import surgeon_holdouts

PEOPLE = np.arange(440) * 23 // 440
COHORT = Examples(PEOPLE, PEOPLE, PEOPLE % 3, list("abc"))


def scores(labels, probabilities):
    return fold_scores(
        Examples(PEOPLE, PEOPLE, labels, list("abc")), Fit(np.arange(440), probabilities, {}, {})
    )


def test_no_participant_crosses_a_split():
    splits = surgeon_holdouts(PEOPLE, PEOPLE % 3, TEST_SHARE, repeats=10, seed=0).folds
    assert len({frozenset(PEOPLE[split.test]) for split in splits}) == 10
    for number, split in enumerate(splits):
        train, test = set(PEOPLE[split.train]), set(PEOPLE[split.test])
        assert (len(train), len(test), len(train | test)) == (16, 7, 23)
        inner = learners.inner_folds(COHORT, split, 0, number)
        assert sorted(np.concatenate([fold.test for fold in inner])) == sorted(split.train)
        for fold in inner:
            assert set(PEOPLE[fold.train]).isdisjoint(PEOPLE[fold.test])
            assert (len(set(PEOPLE[fold.test])), set(PEOPLE[fold.train]) <= train) == (4, True)


def test_a_dataset_with_some_of_the_windows_keeps_the_same_people_apart():
    rows = np.flatnonzero(np.arange(440) % 3)
    (split,) = surgeon_holdouts(PEOPLE, PEOPLE % 3, TEST_SHARE, repeats=1, seed=0).folds
    for within, whole in zip(split.among(rows), split, strict=True):
        assert set(PEOPLE[rows][within]) == set(PEOPLE[whole])


def test_scaling_and_imputation_come_from_the_training_windows_alone(tmp_path):
    samples = np.random.default_rng(0).normal(5, 2, (300, 2)).astype(np.float32)
    samples[200:] += 1000
    samples[[10, 210], 1] = np.nan
    np.save(tmp_path / "a.npy", samples)
    streams = (StoredSignal(tmp_path / "a.npy", 7.0, 20.0, np.arange(2), is_smooth=False),)
    source = WindowSource([Window(streams, *span) for span in ((7, 12), (12, 17), (17, 19))], 5, 20)
    scaling = source.scaling(np.array([0, 1]))
    np.testing.assert_allclose(
        scaling[:2], [np.nanmean(samples[:200], 0), np.nanstd(samples[:200], 0)], rtol=1e-5
    )
    tensor, lengths = source.batch(np.array([2]), scaling)
    expected = np.nan_to_num((samples[200:240] - scaling.mean) / scaling.sd)
    np.testing.assert_allclose(tensor.reshape(100, 2), np.pad(expected, ((0, 60), (0, 0))), rtol=1e-5)
    assert lengths.tolist() == [40]


def test_a_faster_recording_is_read_at_the_cohorts_rate(tmp_path):
    np.save(tmp_path / "a.npy", np.sin(2 * np.pi * 6 * np.arange(5120) / 512, dtype=np.float32)[:, None])
    read = StoredSignal(tmp_path / "a.npy", 0, 512, np.arange(1), is_smooth=False).read(2, 2500, 500)
    np.testing.assert_allclose(read[:, 0], np.sin(2 * np.pi * 6 * np.arange(2500) / 500), atol=1e-3)


def test_only_the_majority_of_the_given_rows_is_downsampled():
    labels = np.repeat([0, 1, 2, 0], [50, 20, 10, 30])
    kept = downsample_majority(np.arange(80), labels, np.random.default_rng(0))
    assert (np.bincount(labels[kept]).tolist(), kept.max()) == ([20, 20, 10], 79)


def test_a_baseline_never_predicts_a_class_that_training_lacked():
    labels = np.repeat([0, 2], 20)
    values = np.column_stack([labels + np.random.default_rng(0).normal(0, 0.1, 40), np.full(40, np.nan)])
    assert fit_logistic(values, labels, 3)[-1].predict(values).argmax(axis=1).tolist() == labels.tolist()


def test_scores_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    labels, probabilities = rng.integers(3, size=440), rng.multinomial(8, [1 / 3] * 3, 440) / 8
    found = scores(labels, probabilities)
    given = {"y_true": labels, "y_pred": probabilities.argmax(axis=1)}
    expected = oracle.precision_recall_fscore_support(**given, average="weighted")[:3]
    assert [found[name, None] for name in ("precision", "recall", "weighted_f1")] == pytest.approx(expected)
    assert found["accuracy", None] == pytest.approx(oracle.accuracy_score(**given))
    auc = oracle.roc_auc_score(labels, probabilities, multi_class="ovr")
    assert found["auc", None] == pytest.approx(auc)
    assert found["collapsed", None] == 0


def test_a_model_that_gives_one_class_is_flagged():
    value = scores(PEOPLE % 3, np.tile([0.5, 0.3, 0.2], (440, 1)))["collapsed", None]
    row = {
        "model": "cnn_lstm",
        "feature_set": "eeg",
        "level": "window",
        "metric": "collapsed",
        "value": value,
    }
    assert "cnn_lstm on eeg gave every window one class" in next(collapses([row], 1))


def test_a_lucky_auc_of_twelve_people_is_no_finding():
    # Resampling the people, with the models fixed, puts this cohort above chance.
    lucky = headline_auc(12, 2, True, effect=0, seed=42)
    assert 0 < lucky["ci_low"] < 0.5 < 0.7 < lucky["value"] < lucky["ci_high"] < 1


def test_paired_tests_and_holm():
    differences = np.random.default_rng(0).normal(0.03, 0.03, 10)
    plain = stats.ttest_1samp(differences, 0)
    assert metrics.paired_t_test(differences) == pytest.approx(plain.pvalue)
    corrected = 2 * stats.t.sf(plain.statistic / np.sqrt(1 + 10 * 7 / 16), 9)
    assert metrics.paired_t_test(differences, 7 / 16) == pytest.approx(corrected)
    p_values = np.array([0.04, 0.001, 0.3, 0.03, 0.9])
    np.testing.assert_allclose(metrics.holm(p_values), multipletests(p_values, method="holm")[1])
    np.testing.assert_allclose(metrics.holm(np.array([np.nan, 0.02, 0.01])), [np.nan, 0.04, 0.03])


def test_halving_finds_the_best_for_a_fraction_of_the_epochs():
    assert len(set(PAPER_GRID)) == 1296
    candidates, spent = draw_candidates(27, seed=0), []

    def loss(candidate, rung):
        spent.append(rung.epochs)
        return abs(candidates.index(candidate) - 11) + 1 / rung.epochs

    assert search(candidates, SearchPlan(27, 4, 50), loss) == candidates[11]
    assert sum(spent) == 27 * 12 + 9 * 25 + 3 * 50
    assert candidates[0] == Hyperparameters()


def test_a_larger_budget_buys_a_larger_search_and_the_rest_is_named():
    workloads = [budget.Workload((10, 256, 136), 230, 76, window_s=0.005, setup_s=1)] * 4
    plans = [budget.richest_plan(workloads, 10, budget_s) for budget_s in (1800, 36_000)]
    assert (
        budget.estimate_s(plans[0], workloads, 10)
        < 1800
        < budget.estimate_s(plans[1], workloads, 10)
        < 36_000
    )
    assert "of the paper's 1,296 grid points" in budget.left_out(plans[0])
    assert budget.left_out(budget.FULL_GRID) is None
