import numpy as np
import pytest
from scipy import stats
from scipy.special import ndtr

from opihouse.errors import OpihouseError
from opihouse.study import Study
from opihouse.validation.boundary_draws import draw_study
from opihouse.validation.stored_runs import STEPS, ValidationOptions, latest_steps, write_run
from opihouse_udfs.opis.boundary_study import PAPER_OPIS, DrawEvaluator, Draws
from opihouse_udfs.opis.significance import COMPARISON, compare_methods, wilcoxon_p_value
from tests.opis.cases import opis, simulate, tally

EVENTS = {"energy_use": np.random.default_rng(0).uniform(0, 120, 40)}
FORMULAS = [PAPER_OPIS[0], PAPER_OPIS[1], PAPER_OPIS[3]]


@pytest.mark.parametrize(
    ("annotated_s", "true_s", "assumed_s"),
    [
        ((20, 90), (2, 2), (2, 2)),
        ((50, 53), (2, 2), (2, 2)),
        ((0, 9), (0, 2), (0, 2)),
        ((110, 120), (2, 0), (2, 0)),
        ((40, 55), (4, 4), (0.5, 0.5)),
        ((40, 55), (0.5, 0.5), (4, 4)),
    ],
)
def test_each_draw_equals_the_warehouses_value_for_its_boundaries(annotated_s, true_s, assumed_s):
    columns = simulate()
    errors_s = np.random.default_rng(1).standard_normal((2, 500)) * np.array(true_s)[:, None]
    draws = Draws.around(annotated_s, errors_s)
    values = DrawEvaluator(tally(columns, EVENTS)).values(FORMULAS, draws, assumed_s)
    for draw in np.flatnonzero(~draws.reversed)[::70]:
        wanted = opis(columns, (draws.starts_s[draw], draws.stops_s[draw], *assumed_s), events=EVENTS)
        for found, formula in zip(values[..., draw].T, FORMULAS, strict=True):
            assert found == pytest.approx(wanted[formula.name][:2], rel=1e-9, abs=1e-9)


def test_a_reversed_draw_is_an_empty_step():
    draws = Draws.around((50, 52), np.random.default_rng(1).normal(0, 2, (2, 2000)))
    values = DrawEvaluator(tally(simulate(), EVENTS)).values(FORMULAS, draws, (2, 2))
    assert draws.reversed.mean() == pytest.approx(ndtr(-2 / 8**0.5), abs=0.03)
    assert (values[:, :2, draws.reversed] == 0).all()
    assert (np.isnan(values[:, 2]) == draws.reversed).all()


def test_the_tests_equal_scipys():
    draws = np.random.default_rng(2).normal([[[5.0]], [[5.1]]], [[[1.0]], [[0.9]]], (2, 1, 500))
    draws[..., :40] = np.nan
    hard, expected = draws[:, 0, 40:]
    found = dict(zip(COMPARISON, compare_methods(np.array([[5.05], [5.0]]), draws)[:, 0], strict=True))
    assert found["hard_p_value"] == pytest.approx(stats.ttest_1samp(hard, 5.05).pvalue)
    assert found["expected_p_value"] == pytest.approx(stats.ttest_1samp(expected, 5).pvalue)
    assert found["difference_p_value"] == pytest.approx(stats.ttest_ind(hard, expected).pvalue)
    assert found["levene_p_value"] == pytest.approx(stats.levene(hard, expected, center="mean").pvalue)
    assert found["expected_sd"] == pytest.approx(expected.std(ddof=1))


@pytest.mark.parametrize("largest", [1e-13, 1e-7])
def test_rounding_error_and_far_tails_are_never_significant(largest):
    draws = np.random.default_rng(2).uniform(0, largest, (2, 1, 500))
    assert np.isnan(compare_methods(np.zeros((2, 1)), draws)[6:]).all()


@pytest.mark.parametrize(("count", "decimals"), [(9, 0), (40, 9), (300, 1)])
def test_wilcoxon_equals_scipys(count, decimals):
    differences = np.random.default_rng(3).normal(0.5, 2, count).round(decimals)
    assert wilcoxon_p_value(differences) == pytest.approx(stats.wilcoxon(differences).pvalue)


def test_wilcoxon_ranks_no_rounding_error():
    rng = np.random.default_rng(3)
    assert wilcoxon_p_value(rng.uniform(0, 1e-9, 20)) is None
    differences = np.array([0, 0, 0, 2, 2, 2, -2, -2, 5, 5, -5, 7.0])
    blurred = differences + rng.uniform(0, 1e-9, len(differences))
    assert wilcoxon_p_value(blurred) == pytest.approx(stats.wilcoxon(differences).pvalue)


def test_an_event_far_from_the_step_leaves_every_draw_at_zero():
    evaluator = DrawEvaluator(tally(simulate(), {"energy_use": [1, 2, 3, 118]}))
    draws = Draws.around((40, 80), np.random.default_rng(1).normal(0, 2, (2, 500)))
    assert not evaluator.values(FORMULAS[2:], draws, (2, 2)).any()


@pytest.mark.parametrize(
    "options",
    [{"resamples": 1}, {"sigmas_s": (0,)}, {"sigmas_s": (np.nan,)}, {"sigmas_s": (0.1, 20)}, {"seed": -1}],
)
def test_bad_options_are_refused(options):
    with pytest.raises(OpihouseError, match="should be"):
        ValidationOptions(**options)


def test_only_the_latest_run_of_a_design_is_loaded_and_a_newer_format_refused(tmp_path, monkeypatch):
    study, rows = Study.at(tmp_path), STEPS.empty_table().from_pylist([{"case_id": "a"}], STEPS)
    run_ids = [write_run(study, ValidationOptions(repeats=repeats), rows) for repeats in (False, True, False)]
    assert set(latest_steps(study)["run_id"].to_pylist()) == set(run_ids[1:])
    monkeypatch.setattr("opihouse.validation.stored_runs.FORMAT_VERSION", 0)
    with pytest.raises(OpihouseError, match="newer format"):
        latest_steps(study)


def test_expected_paths_are_biased_less_often_on_jigsaws(jigsaws_study):
    steps = draw_study(
        Study.at(jigsaws_study), ValidationOptions(repeats=True, min_duration_s=10)
    ).to_pandas()
    gestures = steps[steps.case_id.str.startswith("Suturing") & (steps.step != "task")]
    biased = (gestures[["hard_p_value", "expected_p_value"]] < 0.05).groupby(gestures.opi).mean()
    assert len(biased) == 2
    assert (biased.hard_p_value > biased.expected_p_value).all()


def test_a_pedals_nominal_rate_is_over_the_observed_time():
    columns = {name: np.delete(values, np.s_[2000:2025]) for name, values in simulate().items()}
    evaluator = DrawEvaluator(tally(columns, EVENTS, ["energy_use"]))
    values = evaluator.values(FORMULAS[2:], Draws.around((10, 110), np.ones((2, 3))), (2, 2))
    wanted = opis(columns, (10, 110), events=EVENTS, pedals=["energy_use"])["energy_use_per_min"]
    assert values[:, 0, 0] == pytest.approx(wanted[:2])
