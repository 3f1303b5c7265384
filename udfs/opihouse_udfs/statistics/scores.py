"""The measures of skill that metrics are correlated with: stated expertise and rating scores."""

from collections.abc import Sequence

import pandas as pd

from opihouse_udfs.conventions import WHOLE_CASE
from opihouse_udfs.statistics.expertise import is_reference
from opihouse_udfs.statistics.variables import group_order

RATINGS_PROFILE = "ratings"


def expertise_indicator(labels: pd.Series, reference_groups: Sequence[str] | None) -> pd.Series:
    """1 for the reference groups and 0 for the other levels. Without both, 1 is the most expert level.

    It is NaN for a case with no level, and for all where there is only one level.
    """
    levels = group_order(labels, reference_groups)
    experts = [level for level in levels if is_reference(level, reference_groups)]
    if not 0 < len(experts) < len(levels):
        experts = levels[:1]
    return labels.isin(experts).astype(float).where(labels.notna() & (len(levels) > 1)).rename("expertise")


def scores_of_step(metrics: pd.DataFrame, step: str) -> pd.DataFrame:
    """From a column per step, profile and metric to a column per rated domain and total.

    The step's own ratings of one stand where it has any, else those of the whole case.
    """
    found = {
        name: (rated, profile, name)
        for wanted in (WHOLE_CASE, step)
        for rated, profile, name in metrics.columns
        if (rated, profile) == (wanted, RATINGS_PROFILE)
    }
    return metrics[list(found.values())].set_axis(list(found), axis=1)
