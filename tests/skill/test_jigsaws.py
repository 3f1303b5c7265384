import pytest

import opihouse
from opihouse_ml.experiments import cross_validate
from opihouse_ml.skill import protocol
from opihouse_ml.skill.assembly import assemble
from opihouse_ml.skill.options import SkillOptions


@pytest.mark.parametrize(
    ("procedure", "paired", "pooled"), [("Knot_Tying", 0.64, 0.61), ("Suturing", 0.40, 0.26)]
)
def test_the_default_recipe_gives_the_documented_correlations(jigsaws_study, procedure, paired, pooled):
    with opihouse.connect(jigsaws_study) as warehouse:
        data = assemble(warehouse, SkillOptions("global_rating", procedure))
    assert data.scope == (procedure, ("task",), "fine")
    planned = protocol.plan(data.cohort, data.linear_set, data.forest_set, full=False, repeats=1, seed=0)[:2]
    scores = [outcome.scorer.lead() for outcome in cross_validate(data.cohort, planned)]
    assert scores == pytest.approx([paired, pooled], abs=0.005)
