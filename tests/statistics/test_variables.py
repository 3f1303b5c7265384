import pandas as pd
import pytest

from opihouse_udfs.statistics.expertise import is_reference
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
        assert group_order(pd.Series(given), None) == order


def test_the_stated_reference_comes_first_whatever_it_is_called():
    assert group_order(pd.Series(["Fellow", "Oberarzt", "Other"]), ["oberarzt"]) == [
        "Oberarzt",
        "Fellow",
        "Other",
    ]


@pytest.mark.parametrize(
    "level",
    [
        *("Faculty", "Attendings", "Attending physician", "Consultant Urologist", "Junior consultant"),
        *("Staff surgeons", "Assistant Professor", "EXPERT", "very experienced", "Expert / proctor"),
    ],
)
def test_senior_levels_are_the_reference_unless_others_are_stated(level):
    assert is_reference(level)
    assert not is_reference(level, ["fellow"])
    assert not is_reference(level, [])


@pytest.mark.parametrize(
    "level",
    [
        *(
            "non-proctor",
            "Nonexpert",
            "inexperienced",
            "Less experienced",
            "moderately experienced",
            "Fellow",
        ),
        *(
            "Experienced resident",
            "House staff",
            "Staff grade",
            "Master's student",
            "Senior",
            "Surgeon",
            "3",
            "",
        ),
    ],
)
def test_a_level_that_is_not_plainly_senior_is_the_reference_only_when_stated(level):
    assert not is_reference(level)
    assert is_reference(level, [level.lower()])


def test_a_stated_reference_outranks_the_event():
    assert group_order(pd.Series(["1", "0"]), ["0"]) == ["0", "1"]
