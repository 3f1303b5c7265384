"""The warehouse against an independent script's values for the real trials."""

import numpy as np
import pandas as pd
import pytest

from tests.studies import query

KEY = ["case_id", "step", "start_s", "stop_s"]


def paired(real_data, study, task, kind, table, key):
    expected = pd.read_csv(real_data / "jigsaws" / "expected" / f"{task}_{kind}.csv.gz")
    found = query(study, f"from {table} where starts_with(case_id, ?) and step != 'active'", task)
    return (
        frame.round({"start_s": 4, "stop_s": 4}).set_index(key).sort_index() for frame in (expected, found)
    )


@pytest.mark.parametrize("task", ["Suturing", "Knot_Tying"])
def test_every_feature_matches(real_data, jigsaws_study, task):
    expected, found = paired(
        real_data, jigsaws_study, task, "features", "fct_kinematic_features", [*KEY, "profile"]
    )
    assert found.index.equals(expected.index)
    for feature in expected:
        np.testing.assert_allclose(found[feature], expected[feature], rtol=1e-6, err_msg=feature)


@pytest.mark.parametrize("task", ["Suturing", "Knot_Tying"])
def test_every_opi_matches(real_data, jigsaws_study, task):
    expected, found = paired(real_data, jigsaws_study, task, "opis", "fct_opis", [*KEY, "opi"])
    np.testing.assert_allclose(found.loc[expected.index, expected.columns], expected, rtol=1e-6)
