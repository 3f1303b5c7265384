"""Bands and cut-offs from a study's reference group, without the surgeon whom they judge."""

import functools
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from opihouse_udfs.statistics.cohort import Cohort
from opihouse_udfs.statistics.columns import as_matrix, count_surgeons, encode, moments, quantiles, ratio
from opihouse_udfs.statistics.expertise import is_reference
from opihouse_udfs.statistics.hands import other_side
from opihouse_udfs.statistics.variables import as_labels

BANDS = {"p10": 0.1, "p25": 0.25, "median": 0.5, "p75": 0.75, "p90": 0.9}
NO_REFERENCE = "No case of a known surgeon has an expertise that statistics.reference_groups names."
SMALL_REFERENCE = "The reference group has too few other surgeons or cases."
SMALL_CONTRAST = "Too few other surgeons or cases are outside the reference group for a cut-off."
NO_CROSSING = "The two groups overlap too much for a cut-off."
WRONG_SIDE = "The reference group does worse than the others, so there is no cut-off."


def benchmarks(
    cohort: Cohort, better: dict[str, int], min_surgeons: int, min_cases: int
) -> Iterator[pd.DataFrame]:
    if cohort.metrics.empty:
        return
    expertise = as_labels(cohort.cases["expertise"])
    levels = [level for level in expertise.dropna().unique() if is_reference(level, cohort.reference_groups)]
    in_reference = expertise.isin(levels).to_numpy()
    rows = leave_one_out_benchmarks(
        cohort.numbered_metrics,
        cohort.cases["surgeon_id"],
        in_reference,
        expertise.notna().to_numpy() & ~in_reference,
        np.array([better.get(name, 0) for name in cohort.metrics.columns.get_level_values("metric")]),
        min_surgeons=min_surgeons,
        min_cases=min_cases,
        is_left_handed=(cohort.cases["dominant_hand"] == "left").to_numpy(bool),
        mirrored=cohort.metrics.reindex(
            columns=[(step, profile, other_side(name)) for step, profile, name in cohort.metrics.columns]
        ),
    )
    yield cohort.named(rows)


def leave_one_out_benchmarks(
    values: pd.DataFrame,
    surgeons: Iterable[Any],
    in_reference: np.ndarray,
    in_contrast: np.ndarray,
    better: np.ndarray,
    *,
    min_surgeons: int,
    min_cases: int,
    is_left_handed: np.ndarray | None = None,
    mirrored: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """A row per metric and surgeon who has a value of it, and one, with no surgeon, that leaves nobody out.

    `better` is 1 for a column in which higher is better, -1 for lower and 0 for neither. An unknown
    surgeon's case is in neither group, since it may be one of the judged surgeon's own.

    `mirrored` is `values` with the hands exchanged. It stands for those whose dominant hand is not the judged
    surgeon's, so that a leading hand is never judged against assisting ones.
    """
    matrix, (surgeon, names) = as_matrix(values), encode(surgeons)
    known = surgeon >= 0
    is_left = np.zeros(len(matrix), bool) if is_left_handed is None else is_left_handed
    opposite = matrix if mirrored is None else as_matrix(mirrored)
    arranged = {side: np.where((is_left == side)[:, None], matrix, opposite) for side in (False, True)}

    # Leaving a surgeon out changes only the group that they are in.
    @functools.cache
    def describe(is_reference: bool, without: int, left_handed: bool) -> dict[str, np.ndarray]:
        rows = known & (surgeon != without) & (in_reference if is_reference else in_contrast)
        return _describe(arranged[left_handed][rows], surgeon[rows], min_surgeons, min_cases, is_reference)

    judged = []
    for code, name in [(-1, None), *enumerate(names)]:
        own = surgeon == code
        reference, contrast = (
            describe(is_reference, code if members[own].any() else -1, bool(is_left[own].any()))
            for is_reference, members in ((True, in_reference), (False, in_contrast))
        )
        mean, contrast_mean = reference["mean"], contrast["mean"]
        cutoff = contrasting_groups_cutoff(mean, reference["sd"], contrast_mean, contrast["sd"])
        wrong_side = better * (mean - contrast_mean) < 0
        reasons = {
            NO_REFERENCE: np.full(len(mean), not (known & in_reference).any()),
            SMALL_REFERENCE: np.isnan(mean),
            SMALL_CONTRAST: np.isnan(contrast_mean),
            WRONG_SIDE: wrong_side,
            NO_CROSSING: np.isnan(cutoff),
        }
        columns = {
            "metric": list(values.columns),
            "surgeon_id": name,
            **{key if key in BANDS else f"reference_{key}": value for key, value in reference.items()},
            "contrast_mean": contrast_mean,
            "cutoff": np.where(wrong_side, np.nan, cutoff),
            "reason": np.array([*reasons, None])[np.select(list(reasons.values()), range(len(reasons)), -1)],
        }
        has_values = np.isfinite(matrix if name is None else matrix[own]).any(axis=0)
        judged.append(pd.DataFrame(columns)[has_values])
    return pd.concat(judged, ignore_index=True)


def _describe(
    values: np.ndarray, surgeons: np.ndarray, min_surgeons: int, min_cases: int, with_bands: bool
) -> dict[str, np.ndarray]:
    """A group's size in each column, and its statistics, which are NaN where it is too small."""
    defined = np.isfinite(values)
    cases, people = defined.sum(axis=0), count_surgeons(defined, surgeons)
    values = np.where((cases >= min_cases) & (people >= min_surgeons), values, np.nan)
    _, mean, sd = moments(values)
    bands = zip(BANDS, quantiles(values, list(BANDS.values())), strict=True) if with_bands else ()
    return {"cases": cases, "surgeons": people, "mean": mean, "sd": sd, **dict(bands)}


def contrasting_groups_cutoff(mean_a: Any, sd_a: Any, mean_b: Any, sd_b: Any) -> np.ndarray:
    """Where two normal densities cross between their means; NaN if they do not.

    >>> float(contrasting_groups_cutoff(10, 2, 20, 2))
    15.0
    """
    # In units of the distance from a to b, the crossing t solves (p - q) t^2 + 2 q t - c = 0.
    p, q = (ratio(mean_b - mean_a, sd) ** 2 for sd in (sd_a, sd_b))
    c = q + np.log(ratio(np.where(p > 0, p, np.nan), q))
    t = ratio(c, q + np.sqrt(np.maximum(q**2 + (p - q) * c, 0)))
    return np.where((t > 0) & (t < 1), mean_a + t * (mean_b - mean_a), np.nan)
