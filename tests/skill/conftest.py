import pytest

from opihouse_ml import experiments
from opihouse_ml.skill import estimators, learners


@pytest.fixture(autouse=True, scope="module")
def small_and_sequential():
    """Few trees, in this process: starting workers would cost more than the fits."""
    with pytest.MonkeyPatch.context() as patch:
        for module in (experiments, learners):
            patch.setattr(module, "run_jobs", lambda work, jobs, **_: map(work, jobs))
        patch.setitem(estimators.FOREST, "n_estimators", 10)
        patch.setattr(estimators, "FOREST_GRID", {"max_depth": [None, 1]})
        yield
