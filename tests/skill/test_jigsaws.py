import pytest

import opihouse
from opihouse_ml.skill import fitting, protocol
from opihouse_ml.skill.assembly import assemble
from opihouse_ml.skill.options import Options


@pytest.mark.parametrize(
    ("procedure", "paired", "pooled"), [("Knot_Tying", 0.64, 0.61), ("Suturing", 0.40, 0.26)]
)
def test_the_default_recipe_gives_the_documented_correlations(jigsaws_study, procedure, paired, pooled):
    with opihouse.connect(jigsaws_study) as warehouse:
        data = assemble(warehouse, Options("global_rating", procedure))
    assert data.scope == (procedure, ("task",), "fine")
    trials = protocol.plan(data.cohort, data.linear_set, data.forest_set, full=False, repeats=1, seed=0)[:2]
    scores = [outcome.scorer(data.cohort).lead() for outcome in fitting.fit_trials(data.cohort, trials, 0)]
    assert scores == pytest.approx([paired, pooled], abs=0.005)
