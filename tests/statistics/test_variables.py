import pandas as pd
import pytest

from opihouse_udfs.statistics.variables import group_order, numbers_and_indicators


@pytest.mark.parametrize(
    "order",
    [["proctor", "non-proctor"], ["expert", "intermediate", "novice"], ["1", "0"], ["0", "1", "2", "10"]],
)
def test_groups_are_ordered_so_that_effects_keep_their_sign(order):
    assert group_order(pd.Series([None, *order[::-1]]), ["proctor", "expert"]) == order


def test_columns_become_measurements_or_indicators():
    columns = {
        "blood_ml": [10, 0, 1, 5],
        "leak": [0, 1, None, 0],
        "margin": ["clear", "clear", "positive", None],
        "note": list("wxyz"),
        "day": pd.date_range("2024-01-01", periods=4),
    }
    numbers, indicators = numbers_and_indicators(pd.DataFrame(columns))
    assert list(numbers) == ["blood_ml"]
    assert indicators.fillna(-1).to_dict("list") == {"leak": [0, 1, -1, 0], "margin=positive": [0, 0, 1, -1]}


@pytest.mark.parametrize(
    "order",
    [
        ["Attending", "Fellow", "Resident", "Medical student"],
        ["Faculty", "fellows", "PGY-10", "PGY 5", "pgy2", "Intern"],
        ["Staff", "Chief resident", "Senior residents", "Resident", "Junior resident"],
        ["Senior consultant", "Junior consultant", "ST7", "ST3", "FY1"],
        ["proctor", "expert", "experienced", "competent", "intermediate", "inexperienced", "novice"],
        ["Experts", "Fellow", "Experienced resident", "Nonexperts"],
        ["senior", "junior"],
        ["R4", "Second-year resident", "1st year resident"],
    ],
)
def test_levels_of_expertise_are_ordered_without_any_setting(order):
    for given in (order, order[::-1]):
        assert group_order(pd.Series(given), []) == order


def test_the_stated_reference_comes_first_whatever_it_is_called():
    assert group_order(pd.Series(["Fellow", "Oberarzt", "Other"]), ["oberarzt"]) == [
        "Oberarzt",
        "Fellow",
        "Other",
    ]
