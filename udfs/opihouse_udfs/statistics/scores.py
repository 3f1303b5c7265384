"""The measures of skill that metrics are correlated with: stated expertise and rating scores."""

from collections.abc import Sequence

import pandas as pd

from opihouse_udfs.statistics.expertise import is_reference
from opihouse_udfs.statistics.variables import group_order


def expertise_indicator(labels: pd.Series, reference_groups: Sequence[str] | None) -> pd.Series:
    """1 for the reference groups and 0 for the other levels. Without both, 1 is the most expert level.

    It is NaN for a case with no level, and for all where there is only one level.
    """
    levels = group_order(labels, reference_groups)
    experts = [level for level in levels if is_reference(level, reference_groups)]
    if not 0 < len(experts) < len(levels):
        experts = levels[:1]
    return labels.isin(experts).astype(float).where(labels.notna() & (len(levels) > 1)).rename("expertise")


def scores_by_label(labels: pd.DataFrame) -> pd.DataFrame:
    """A row per case and a column per name, from the ratings in `fct_case_labels`."""
    return labels.astype({"text": float}).pivot(index="case_id", columns="name", values="text")


def scores_of_step(scores: pd.DataFrame, step: str) -> pd.DataFrame:
    """Of `scores_by_label`, a column per `scale.domain` and per `scale`.

    The step's own ratings of a domain stand where it has any, else those of the whole case. One domain makes
    no total.
    """
    found: dict[str, str] = {}
    targets = {name: name.partition("@")[0] for name in scores.columns}
    for suffix in ("", f"@{step}"):
        rated = [target for name, target in targets.items() if name == target + suffix]
        for target in rated:
            if "." in target or sum(other.startswith(f"{target}.") for other in rated) > 1:
                found[target] = target + suffix
    return scores[list(found.values())].set_axis(list(found), axis=1)
