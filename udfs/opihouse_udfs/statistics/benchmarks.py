"""Bands and cut-offs from a study's reference group, without the surgeon whom they judge."""

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from opihouse_udfs.statistics.columns import as_matrix, count_surgeons, encode, moments, quantiles, ratio
from opihouse_udfs.statistics.expertise import is_reference
from opihouse_udfs.statistics.procedure_cohort import ProcedureCohort
from opihouse_udfs.statistics.variables import as_labels

# A group's size and statistics, each with a value for every column.
Description = dict[str, np.ndarray]

BANDS = {"p10": 0.1, "p25": 0.25, "median": 0.5, "p75": 0.75, "p90": 0.9}
SIGNS = {"higher": 1, "lower": -1, None: 0}
ANY_RATE = 0.0
# Averages of equal values can differ by this share.
ROUNDING = 1e-9
NO_REFERENCE = "No case of this procedure is by a reference surgeon. See statistics.reference_groups."
OTHER_RATE = (
    "This metric depends on the recording's rate, and the reference group has too few other surgeons or "
    "cases {}."
)
SMALL_REFERENCE = "The reference group has too few other surgeons or cases."
SMALL_CONTRAST = "Too few other surgeons or cases are outside the reference group for a cut-off."
NO_CROSSING = "The two groups overlap too much for a cut-off."
WRONG_SIDE = "The reference group does worse than the trainees on this metric, so it sets no standard."


def benchmarks(cohort: ProcedureCohort, min_surgeons: int, min_cases: int) -> Iterator[pd.DataFrame]:
    """A row per metric and surgeon who has a value of it, and one, with no surgeon, that leaves nobody out.

    The bands are the reference cases' percentiles, so a surgeon with many cases weighs more in them. The
    cut-off is that of the contrasting groups method, which takes both groups to be normal.

    An unknown surgeon's case is in neither group, since it may be one of the judged surgeon's own. The hands
    of those whose dominant hand is not the judged surgeon's are exchanged, so that a leading hand is never
    judged against assisting ones. A surgeon is judged at the rate of their latest value.
    """
    if cohort.metrics.empty:
        return
    matrix, (surgeon, names) = as_matrix(cohort.metrics), encode(cohort.cases["surgeon_id"])
    defined, expertise = np.isfinite(matrix), as_labels(cohort.cases["expertise"])
    levels = [level for level in expertise.dropna().unique() if is_reference(level, cohort.reference_groups)]
    references = (surgeon >= 0) & expertise.isin(levels).to_numpy()
    trainees = (surgeon >= 0) & expertise.notna().to_numpy() & ~references
    better = cohort.described("better", cohort.metrics.columns.get_level_values("metric"))
    signs = np.array([SIGNS[side] for side in better])
    rates_hz = np.outer(cohort.like_rates_hz.to_numpy(float, na_value=ANY_RATE), cohort.is_rate_dependent)
    recency = cohort.case_numbers.to_numpy(float, na_value=0)
    is_left = (cohort.cases["dominant_hand"] == "left").to_numpy(bool)
    opposite = as_matrix(cohort.mirrored_metrics())
    arranged = {side: np.where((is_left == side)[:, None], matrix, opposite) for side in (False, True)}
    columns_at = {hz: (defined & (rates_hz == hz)).any(axis=0) for hz in pd.unique(rates_hz[defined])}

    # Leaving a surgeon out changes only the group that they are in.
    @functools.cache
    def describe(of_reference: bool, without: int, left_handed: bool, rate_hz: float) -> Description:
        rows, columns = (references if of_reference else trainees) & (surgeon != without), columns_at[rate_hz]
        found, is_like = arranged[left_handed][rows][:, columns], rates_hz[rows][:, columns] == rate_hz
        like, with_bands = np.where(is_like, found, np.nan), of_reference or without < 0
        described = _describe(like, surgeon[rows], min_surgeons, min_cases, with_bands)
        return described | {"other_rate_cases": (np.isfinite(found) & ~is_like).sum(axis=0)}

    def judge(code: int, left_handed: bool, rate_hz: float) -> Description:
        reference, contrast = (
            describe(of_reference, code if members[surgeon == code].any() else -1, left_handed, rate_hz)
            for of_reference, members in ((True, references), (False, trainees))
        )
        # Whether a metric shows skill is a fact about the study, which leaving its weakest trainee out, or
        # one wild case, must not undo.
        everyone = [describe(of_reference, -1, left_handed, rate_hz) for of_reference in (True, False)]
        sides = signs[columns_at[rate_hz]]
        does_worse = _is_worse(reference["mean"], contrast["mean"], sides)
        for average in ("mean", "median"):
            does_worse |= _is_worse(everyone[0][average], everyone[1][average], sides)
        return _benchmark(reference, contrast, does_worse, rate_hz, has_reference=references.any())

    judged = []
    for code, name in [(-1, None), *enumerate(names)]:
        own = surgeon == code
        if name is None:
            # The reference's commonest rate, or everyone's where it has no value.
            cases = defined & (references[:, None] | ~defined[references].any(axis=0))
            judged_hz = _latest_rates(rates_hz, cases, np.zeros(len(matrix)))
        else:
            judged_hz = _latest_rates(rates_hz[own], defined[own], recency[own])
        for rate_hz in np.unique(judged_hz[np.isfinite(judged_hz)]):
            found = judge(code, name is not None and bool(is_left[own].any()), rate_hz)
            [columns] = np.nonzero(columns_at[rate_hz])
            rows = pd.DataFrame({"metric": columns, "surgeon_id": name, "better": better[columns], **found})
            judged.append(rows[judged_hz[columns] == rate_hz])
    yield cohort.named(pd.concat(judged, ignore_index=True))


def _latest_rates(rates_hz: np.ndarray, defined: np.ndarray, recency: np.ndarray) -> np.ndarray:
    """Each column's rate in its latest case, else its commonest rate; NaN for a column without values."""
    choices = np.sort(pd.unique(rates_hz.ravel()))
    has_rate = [defined & (rates_hz == rate_hz) for rate_hz in choices]
    # A count of cases breaks a tie in recency, and never outweighs it.
    standing = [(has * recency[:, None]).max(axis=0) + has.sum(axis=0) / (len(has) + 1) for has in has_rate]
    return np.where(defined.any(axis=0), choices[np.argmax(standing, axis=0)], np.nan)


def _describe(
    values: np.ndarray, surgeons: np.ndarray, min_surgeons: int, min_cases: int, with_bands: bool
) -> Description:
    """A group's size in each column, and its statistics, which are NaN where it is too small."""
    defined = np.isfinite(values)
    cases, people = defined.sum(axis=0), count_surgeons(defined, surgeons)
    values = np.where((cases >= min_cases) & (people >= min_surgeons), values, np.nan)
    _, mean, sd = moments(values)
    bands = zip(BANDS, quantiles(values, list(BANDS.values())), strict=True) if with_bands else ()
    return {"cases": cases, "surgeons": people, "mean": mean, "sd": sd, **dict(bands)}


def _is_worse(average: np.ndarray, other: np.ndarray, better: np.ndarray) -> np.ndarray:
    return np.asarray(better * (other - average) > ROUNDING * np.abs(other))


def _benchmark(
    reference: Description, contrast: Description, does_worse: np.ndarray, rate_hz: float, has_reference: bool
) -> Description:
    mean = reference["mean"]
    cutoff = contrasting_groups_cutoff(mean, reference["sd"], contrast["mean"], contrast["sd"])
    recorded = "without a robot log" if rate_hz == ANY_RATE else f"recorded at {rate_hz:g} Hz"
    reasons = {
        NO_REFERENCE: np.full(len(mean), not has_reference),
        OTHER_RATE.format(recorded): np.isnan(mean) & (reference["other_rate_cases"] > 0),
        SMALL_REFERENCE: np.isnan(mean),
        WRONG_SIDE: does_worse,
        SMALL_CONTRAST: np.isnan(contrast["mean"]),
        NO_CROSSING: np.isnan(cutoff),
    }
    return {
        "like_rate_hz": np.full(len(mean), np.nan if rate_hz == ANY_RATE else rate_hz),
        **{f"reference_{name}": reference[name] for name in ("cases", "surgeons", "mean", "sd")},
        **{name: reference[name] for name in BANDS},
        "contrast_mean": contrast["mean"],
        "reference_does_worse": does_worse,
        "cutoff": np.where(does_worse, np.nan, cutoff),
        "reason": np.array([*reasons, None])[np.select(list(reasons.values()), range(len(reasons)), -1)],
    }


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
