"""Agreement between raters. An array of scores has a row per item and a column per rater, NaN if unrated.

The items of one unit resemble each other, so intervals count units. A unit is a surgeon, by number.
"""

import functools
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy

from opihouse_udfs.statistics.columns import ALPHA, ROUNDING_SHARE, encode, ratio, sum_by, tie_rounding_error
from opihouse_udfs.statistics.jackknife import Jackknife
from opihouse_udfs.statistics.permutation import SEED

MIN_ITEMS = 3
# With fewer, kappa's interval misses too often.
MIN_KAPPA_INTERVAL_ITEMS = 20
PIVOT_DRAWS = 10_000
# The share of the items' variance that is taken to lie between units when degrees of freedom are worked out.
WORKING_UNIT_SHARE = 0.3
TOO_FEW_ITEMS = f"Fewer than {MIN_ITEMS} items have scores from two named raters."
SAME_SCORES = "The scores are all the same."
NO_OVERLAP = "The raters share too few items for an ICC."
BELOW_CHANCE = "The raters agree so much less than by chance that an ICC would be below -1."
NOT_WHOLE = "Kappa needs whole-number scores."
NO_INTERVAL = "The surgeons are unknown or too few, or their items all agree alike, so there is no interval."
NO_KAPPA_INTERVAL = f"Kappa's interval needs {MIN_KAPPA_INTERVAL_ITEMS} items that do not all agree alike."


class Coefficient(NamedTuple):
    value: float = np.nan
    ci_low: float = np.nan
    ci_high: float = np.nan


def agreement_by_domain(ratings: pd.DataFrame) -> pd.DataFrame:
    """The rows of `fct_rater_agreement`, from those of `int_scores`.

    Unnamed raters are left out. Where one surgeon did every item, the cases are the units.
    """
    key, rows = ["procedure", "kind", "scale", "domain", "step"], []
    for values, scores in ratings.groupby(key, dropna=False):
        named = scores.dropna(subset="rater_id")
        (item, items), (rater, raters) = pd.factorize(named["item"]), pd.factorize(named["rater_id"])
        table = np.full((len(items), len(raters)), np.nan)
        table[item, rater] = named["score"]
        rated = named.drop_duplicates("item")
        units = encode(rated["surgeon_id"])[0]
        if not units.any():
            units = encode(rated["case_id"])[0]
        rows.append(dict(zip(key, values, strict=True)) | rater_agreement(table, units))
    return pd.DataFrame(rows)


def rater_agreement(scores: np.ndarray, units: np.ndarray) -> dict[str, Any]:
    """The columns of `fct_rater_agreement`, from the items that two raters or more have scored."""
    is_shared = np.isfinite(scores).sum(axis=1) >= 2
    scores, units = scores[is_shared], units[is_shared]
    scores = scores[:, np.isfinite(scores).any(axis=0)]
    scores = tie_rounding_error(scores.reshape(-1, 1)).reshape(scores.shape)
    given = scores[np.isfinite(scores)]
    found: dict[str, Any] = dict(zip(("items", "raters"), scores.shape, strict=True))
    if len(scores) < MIN_ITEMS:
        return found | {"reason": TOO_FEW_ITEMS}
    if given.min() == given.max():
        return found | {"reason": SAME_SCORES}
    is_whole = np.allclose(given, given.round(), rtol=0, atol=ROUNDING_SHARE)
    iccs = intraclass_correlation(scores, units)
    single, average = (Coefficient(), Coefficient()) if iccs is None else iccs
    kappa = fleiss_kappa(scores, units) if is_whole else Coefficient()
    for name, estimate in {"icc": single, "icc_average": average, "kappa": kappa}.items():
        found |= dict(zip((name, f"{name}_ci_low", f"{name}_ci_high"), estimate, strict=True))
    reasons = {
        NO_OVERLAP: iccs is None,
        BELOW_CHANCE: np.isnan(average.value),
        NOT_WHOLE: not is_whole,
        NO_INTERVAL: np.isnan(single.ci_low),
        NO_KAPPA_INTERVAL: np.isnan(kappa.ci_low),
    }
    return found | {"reason": next((reason for reason, applies in reasons.items() if applies), None)}


def intraclass_correlation(scores: np.ndarray, units: np.ndarray) -> tuple[Coefficient, Coefficient] | None:
    """ICC(2,1) and ICC(2,k): two-way random effects, absolute agreement. None if the raters barely overlap.

    Mean squares come from fitting constants (Henderson's method 3). On a complete table that is the usual
    analysis of variance; on another, no item is lost because one rater skipped it. Both formulas run off to
    minus infinity as agreement falls below chance, so an estimate below -1 is NaN and a bound stops at -1.

    The interval is the generalised one of Tian and Cappelleri (2004), with the items' variance split into
    that between units and that within them. McGraw and Wong's is too narrow for two or three raters who
    differ in leniency.
    """
    (items, raters), rated = scores.shape, np.isfinite(scores)
    scores = scores / np.nanmax(np.abs(scores))
    item, rater = np.nonzero(rated)
    within_item = (scores - np.nanmean(scores, axis=1, keepdims=True))[rated]
    within_rater = (scores - np.nanmean(scores, axis=0))[rated]
    design = np.eye(raters)[rater] - (rated / rated.sum(axis=1, keepdims=True))[item]
    leniency, _, rater_df, _ = np.linalg.lstsq(design, within_item, rcond=1e-9)
    item_df, error_df = items + rater_df - raters, len(item) - items - rater_df
    if min(item_df, error_df) < 1:
        return None
    error_ss = np.sum((within_item - design @ leniency) ** 2)
    item_ss, rater_ss = (max(np.sum(part**2) - error_ss, 0) for part in (within_rater, within_item))
    if rater_ss + error_ss <= ROUNDING_SHARE * item_ss:
        return Coefficient(1.0), Coefficient(1.0)
    # The numbers of raters and of items, where the table is complete.
    k, n, panel = (len(item) - raters) / item_df, (len(item) - items) / rater_df, len(item) / items

    def iccs(of_items: Any, rater_ms: Any, error_ms: Any) -> np.ndarray:
        """From the variance between items. Minus infinity where nothing is left of a denominator."""
        disagreement = (rater_ms - error_ms) / n + error_ms
        totals = np.array([of_items + disagreement, of_items + disagreement / panel])
        return np.where(totals > ROUNDING_SHARE * disagreement, ratio(of_items, totals), -np.inf)

    values = iccs((item_ss / item_df - error_ss / error_df) / k, rater_ss / rater_df, error_ss / error_df)
    values = np.where(values >= -1 - ROUNDING_SHARE, values.round(12).clip(-1), np.nan)

    unit = np.unique(units, return_inverse=True)[1]
    sizes = np.bincount(unit)
    if len(sizes) < 2:
        return Coefficient(values[0]), Coefficient(values[1])

    means = np.nanmean(scores - leniency, axis=1)
    unit_means, error_ms = sum_by(unit, means) / sizes, error_ss * _pivots(error_df, "error")
    # The means of units with few items vary most, which leaves fewer degrees of freedom (Satterthwaite).
    spreads = WORKING_UNIT_SHARE + (1 - WORKING_UNIT_SHARE) / sizes
    unit_df = (len(sizes) - 1) * spreads.mean() ** 2 / np.mean(spreads**2)
    between = unit_means.var(ddof=1) * unit_df * _pivots(unit_df, "between")
    within = np.sum((means - unit_means[unit]) ** 2) * _pivots(items - len(sizes), "within")
    # The units' means already hold a part of the variance within units, and both hold some of the error.
    of_items = between + within * (1 - np.mean(1 / sizes)) - error_ms * np.mean(1 / rated.sum(axis=1))
    draws = iccs(of_items, rater_ss * _pivots(rater_df, "raters"), error_ms).clip(-1)
    low, high = np.quantile(draws, [ALPHA / 2, 1 - ALPHA / 2], axis=1)
    single, average = np.column_stack([values, np.minimum(low, values), np.maximum(high, values)]).tolist()
    return Coefficient(*single), Coefficient(*average)


@functools.lru_cache(maxsize=64)
def _pivots(freedom: float, source: str) -> np.ndarray:
    """Draws of the variance that could have given a sum of squares of 1, independent between sources."""
    rng = np.random.default_rng([SEED, *source.encode()])
    return 1 / rng.chisquare(freedom, PIVOT_DRAWS) if freedom else np.zeros(PIVOT_DRAWS)


def fleiss_kappa(classes: np.ndarray, units: np.ndarray) -> Coefficient:
    """Fleiss' kappa of these raters, with a jackknife interval over units.

    Items may have different numbers of raters. With few units kappa is a little low, since their items use
    fewer of the classes than everyone's would.
    """
    counts = (classes[:, :, None] == np.unique(classes[np.isfinite(classes)])).sum(axis=1)
    votes = counts.sum(axis=1, keepdims=True)
    agreeing = (counts * (counts - 1) / (votes * (votes - 1))).sum(axis=1)
    by_unit = sum_by(units, np.column_stack([np.ones(len(classes)), agreeing, counts / votes]))

    def kappa(sums: np.ndarray) -> np.ndarray:
        means = ratio(sums[..., 1:], sums[..., :1])
        chance = (means[..., 1:] ** 2).sum(axis=-1)
        return ratio(means[..., 0] - chance, np.where(chance < 1 - ROUNDING_SHARE, 1 - chance, 0))

    total, jackknife = by_unit.sum(axis=0), Jackknife.of(units)
    value = float(kappa(total))
    error = jackknife.error(value, kappa(total - by_unit))
    others = votes.mean() - 1
    below, above = 1 + others * value, 1 - value
    # Where every unit tells the same story, the jackknife would claim certainty.
    if len(classes) < MIN_KAPPA_INTERVAL_ITEMS or not min(error, below, above) > ROUNDING_SHARE:
        return Coefficient(value)
    # Kappa is an intraclass correlation, and is nearer to normal on Fisher's scale for those.
    margin = jackknife.margin(error) * (others / below + 1 / above)
    shares = scipy.special.expit(np.log(below / (others * above)) + np.array([-margin, margin]))
    return Coefficient(value, *((shares * (1 + others) - 1) / others).tolist())
