import pytest

from benchmarks.interval_coverage import TRIALS, coverage


@pytest.mark.slow
@pytest.mark.parametrize("has_effect", [False, True])
@pytest.mark.parametrize("name", TRIALS)
def test_each_interval_covers_the_truth_in_a_cohort_like_the_papers(name, has_effect):
    assert 0.92 <= coverage(name, 16, 1, has_effect, cohorts=2000)[0] <= 0.98
