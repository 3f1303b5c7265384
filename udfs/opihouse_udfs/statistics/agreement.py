"""Agreement between raters. An array of scores has a row per item and a column per rater, NaN if unrated."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy

from opihouse_udfs.statistics.columns import ALPHA, jackknife_error, ratio, t_margin

MIN_ITEMS = 3


class Estimate(NamedTuple):
    value: float = np.nan
    ci_low: float = np.nan
    ci_high: float = np.nan


def agreement_by_domain(ratings: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """From a row per score: its kind, scale, domain, step, item and rater_id. Unnamed raters are left out."""
    key, rows = ["kind", "scale", "domain", "step"], []
    for values, scores in ratings.groupby(key, dropna=False):
        named = scores.dropna(subset="rater_id")
        (item, items), (rater, raters) = pd.factorize(named["item"]), pd.factorize(named["rater_id"])
        table = np.full((len(items), len(raters)), np.nan)
        table[item, rater] = named["score"]
        rows.append(dict(zip(key, values, strict=True)) | rater_agreement(table))
    yield pd.DataFrame(rows)


def rater_agreement(scores: np.ndarray) -> dict[str, Any]:
    """The columns of `fct_rater_agreement`, from the items that two raters or more have scored."""
    scores = scores[np.isfinite(scores).sum(axis=1) >= 2]
    scores = scores[:, np.isfinite(scores).any(axis=0)]
    given = scores[np.isfinite(scores)]
    found: dict[str, Any] = {"items": scores.shape[0], "raters": scores.shape[1], "reason": None}
    if len(scores) < MIN_ITEMS:
        return found | {"reason": f"Fewer than {MIN_ITEMS} items have scores from two named raters."}
    if not np.ptp(given):
        return found | {"reason": "The scores are all the same."}
    single, average = intraclass_correlation(scores)
    kappa = Estimate() if (given % 1).any() else fleiss_kappa(scores)
    if np.isnan(single.value):
        found["reason"] = "The raters share too few items for an ICC."
    elif np.isnan(kappa.value):
        found["reason"] = "Kappa needs whole-number scores."
    for name, estimate in {"icc": single, "icc_average": average, "kappa": kappa}.items():
        found |= dict(zip((name, f"{name}_ci_low", f"{name}_ci_high"), estimate, strict=True))
    return found


def intraclass_correlation(scores: np.ndarray) -> tuple[Estimate, Estimate]:
    """ICC(2,1) and ICC(2,k): two-way random effects, absolute agreement, with McGraw and Wong's intervals.

    Mean squares come from fitting constants (Henderson's method 3). On a complete table that is the usual
    analysis of variance; on another, no item is lost because one rater skipped it.
    """
    (items, raters), rated = scores.shape, np.isfinite(scores)
    item, rater = np.nonzero(rated)
    within_item = (scores - np.nanmean(scores, axis=1, keepdims=True))[rated]
    within_rater = (scores - np.nanmean(scores, axis=0))[rated]
    design = np.eye(raters)[rater] - (rated / rated.sum(axis=1, keepdims=True))[item]
    leniency, _, rater_df, _ = np.linalg.lstsq(design, within_item, rcond=1e-9)
    item_df, error_df = items + rater_df - raters, len(item) - items - rater_df
    if min(item_df, error_df) < 1:
        return Estimate(), Estimate()
    error_ss = np.sum((within_item - design @ leniency) ** 2)
    error_ms = error_ss / error_df
    item_ms = max(np.sum(within_rater**2) - error_ss, 0) / item_df
    rater_ms = max(np.sum(within_item**2) - error_ss, 0) / rater_df
    # The numbers of raters and of items, where the table is complete.
    k, n = (len(item) - raters) / item_df, (len(item) - items) / rater_df

    def icc_at(f: float) -> float:
        disagreement = k * rater_ms + (k * n - k - n) * error_ms
        return float(ratio(n * (item_ms - f * error_ms), f * disagreement + n * item_ms))

    icc = icc_at(1)
    if icc > 1 - 1e-12:
        return Estimate(1.0), Estimate(1.0)
    of_raters, of_error = k * icc * rater_ms, (n * (1 + (k - 1) * icc) - k * icc) * error_ms
    freedom = ratio((of_raters + of_error) ** 2, of_raters**2 / rater_df + of_error**2 / error_df)
    bounds = (icc_at(scipy.special.fdtri(item_df, freedom, share)) for share in (1 - ALPHA / 2, ALPHA / 2))
    single, panel = Estimate(icc, *bounds), len(item) / items
    return single, Estimate(*(float(ratio(panel * r, 1 + (panel - 1) * r)) for r in single))


def fleiss_kappa(classes: np.ndarray) -> Estimate:
    """Fleiss' kappa, with a jackknife interval over items. Items may have different numbers of raters."""
    counts = (classes[:, :, None] == np.unique(classes[np.isfinite(classes)])).sum(axis=1)
    votes = counts.sum(axis=1, keepdims=True)
    agreeing, shares = (counts * (counts - 1) / (votes * (votes - 1))).sum(axis=1), counts / votes

    def kappa(observed: np.ndarray, prevalence: np.ndarray) -> np.ndarray:
        chance = (prevalence**2).sum(axis=-1)
        return ratio(observed - chance, np.where(chance < 1 - 1e-12, 1 - chance, 0))

    value, others = float(kappa(agreeing.mean(), shares.mean(axis=0))), len(classes) - 1
    replicates = kappa((agreeing.sum() - agreeing) / others, (shares.sum(axis=0) - shares) / others)
    error = jackknife_error(replicates)
    # Where every item tells the same story, the jackknife would claim certainty.
    margin = t_margin(error, others) if error > 1e-9 else np.nan
    return Estimate(value, *np.clip([value - margin, value + margin], -1, 1))
