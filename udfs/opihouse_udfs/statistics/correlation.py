"""Spearman correlations, with intervals and tests that take the surgeon as their unit."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
import scipy

from opihouse_udfs.statistics.columns import (
    as_tied_matrix,
    complete_blocks,
    encode,
    ratio,
    varies,
)
from opihouse_udfs.statistics.comparison import CONSTANT, TOO_FEW_SURGEONS
from opihouse_udfs.statistics.jackknife import Jackknife
from opihouse_udfs.statistics.permutation import Cells

MIN_CASES, MIN_SURGEONS = 4, 5
TOO_FEW_CASES = "Too few cases have both values."
SAME_AS_CONTROL = "One of the two ranks the cases just as duration does."
ONE_SURGEON_VARIES = "The correlation rests on one surgeon's cases."
PERFECT = "The ranks agree perfectly, so there is no interval."
NUMBERS = ("rho", "ci_low", "ci_high", "p_value", "casewise_p_value")
ALMOST_ONE = 1 - 1e-12


def correlate(
    values: pd.DataFrame,
    targets: pd.DataFrame,
    surgeons: Iterable[Any],
    control: pd.Series | None = None,
    *,
    is_grouping: bool = False,
) -> pd.DataFrame:
    """Spearman's rho of each column of `values` with each of `targets`, over the cases that have both.

    With `control`, it is the partial correlation of the ranks. The interval and `p_value` come from a
    jackknife over surgeons on Fisher's z; `casewise_p_value` is the usual t test.

    `is_grouping` says that the one target is 1 or 0 for two groups whose sizes the study chose, such as
    experts and the rest. The jackknife then keeps those sizes, and the surgeons must be enough to compare.
    """
    x, y, surgeon = as_tied_matrix(values), as_tied_matrix(targets), encode(surgeons)[0]
    held = np.empty((len(x), 0)) if control is None else as_tied_matrix(control.to_frame())
    shape = (x.shape[1], y.shape[1])
    result: dict[str, np.ndarray] = {name: np.zeros(shape, int) for name in ("cases", "surgeons")}
    result |= {name: np.full(shape, np.nan) for name in NUMBERS} | {"reason": np.full(shape, None, object)}
    target_blocks = list(complete_blocks(np.isfinite(y + held.sum(axis=1, keepdims=True))))
    for x_rows, x_columns in complete_blocks(np.isfinite(x)):
        for y_rows, y_columns in target_blocks:
            rows = x_rows & y_rows
            found = _correlate_block(
                x[rows][:, x_columns], y[rows][:, y_columns], held[rows], surgeon[rows], is_grouping
            )
            for name, value in found.items():
                result[name][np.ix_(x_columns, y_columns)] = value
    pairs = {
        "metric": values.columns.repeat(shape[1]),
        "target": targets.columns.take(np.tile(np.arange(shape[1]), shape[0])),
    }
    return pd.DataFrame(pairs | {name: value.ravel() for name, value in result.items()})


def _correlate_block(
    x: np.ndarray, y: np.ndarray, held: np.ndarray, surgeons: np.ndarray, is_grouping: bool
) -> dict[str, Any]:
    known = len(set(surgeons) - {-1})
    found: dict[str, Any] = {"cases": len(x), "surgeons": known}
    if len(x) < MIN_CASES + held.shape[1]:
        return found | {"reason": TOO_FEW_CASES}
    held = held[:, varies(held)]
    table = np.hstack([x, y, held])
    ranks = (scipy.stats.rankdata(table, axis=0) - (len(x) + 1) / 2) * varies(table)
    ranks = np.column_stack([np.ones(len(x)), ranks])
    rho = _correlations((ranks.T @ ranks)[None], x.shape[1], y.shape[1])[0]
    bounded, freedom = rho.clip(-ALMOST_ONE, ALMOST_ONE), len(x) - 2 - held.shape[1]
    found |= {
        "rho": rho,
        "casewise_p_value": _two_sided(bounded * np.sqrt(freedom / (1 - bounded**2)), freedom),
    }

    reason = np.full(rho.shape, TOO_FEW_SURGEONS, object)
    groups = (y[:, 0] > 0).astype(int) if is_grouping else np.zeros(len(x), int)
    cells = Cells.of(y, groups, surgeons) if is_grouping else None
    if known >= MIN_SURGEONS and (cells is None or cells.are_enough):
        replicates = _correlations(_products_without_each(ranks, surgeons, groups), x.shape[1], y.shape[1])
        jackknife, z = Jackknife.of(surgeons, groups > 0 if is_grouping else None), np.arctanh(bounded)
        error = jackknife.error(
            z, np.arctanh(replicates.clip(-ALMOST_ONE, ALMOST_ONE)), (freedom - 1) ** -0.5
        )
        margin = np.where(np.abs(rho) < ALMOST_ONE, jackknife.margin(error), np.nan)
        found |= {"ci_low": np.tanh(z - margin), "ci_high": np.tanh(z + margin)}
        # A few surgeons can agree by chance, which must not make them surer than independent cases.
        smallest_p = _smallest_p(x, y) if cells is None else cells.smallest_p
        found["p_value"] = _two_sided(z / error, jackknife.freedom).clip(
            np.maximum(smallest_p, found["casewise_p_value"])
        )
        reason[:] = None
        reason[np.isnan(margin)] = PERFECT
        reason[np.isnan(error)] = ONE_SURGEON_VARIES
    reason[np.isnan(rho)] = SAME_AS_CONTROL
    reason[~np.outer(varies(x), varies(y))] = CONSTANT
    return found | {"reason": reason}


def _products_without_each(ranks: np.ndarray, surgeons: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The ranks' cross-products without each surgeon, weighted so that every group keeps its size.

    Any of the unknown surgeons' cases may belong together, so they are left out together.
    """
    codes, parts = np.unique(surgeons), []
    for group in np.unique(groups):
        products = np.array(
            [(own := ranks[(surgeons == code) & (groups == group)]).T @ own for code in codes]
        )
        rest = products.sum(axis=0) - products
        parts.append(rest * ratio((groups == group).sum(), rest[:, :1, :1]))
    return np.asarray(sum(parts))


def _correlations(products: np.ndarray, x_width: int, y_width: int) -> np.ndarray:
    """From stacked cross-products of a constant, x, y and any control. NaN where either has no spread."""
    squares = np.einsum("sii->si", products)
    for held in [0, *range(1 + x_width + y_width, products.shape[1])]:
        column = products[:, held]
        pivot = np.where(column[:, held] > 1e-9 * squares[:, held], column[:, held], np.inf)
        products = products - column[:, :, None] * (column / pivot[:, None])[:, None, :]
    left = np.einsum("sii->si", products)
    spread = np.sqrt(np.where(left > 1e-9 * squares, left, np.nan))
    x, y = slice(1, 1 + x_width), slice(1 + x_width, 1 + x_width + y_width)
    return np.asarray((products[:, x, y] / (spread[:, x, None] * spread[:, None, y])).clip(-1, 1))


def _smallest_p(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The share of the cases' orders that only exchange tied values, or that reverse untied ones."""

    def log_orders(values: np.ndarray) -> np.ndarray:
        ordered, place = np.sort(values, axis=0), np.arange(len(values))[:, None]
        run_start = np.maximum.accumulate((np.diff(ordered, axis=0, prepend=np.nan) != 0) * place, axis=0)
        return np.asarray(np.log1p(place - run_start).sum(axis=0).clip(np.log(2)))

    return np.exp(np.maximum.outer(log_orders(x), log_orders(y)) - scipy.special.gammaln(len(x) + 1))


def _two_sided(t: np.ndarray, degrees_of_freedom: float) -> np.ndarray:
    return np.asarray(2 * scipy.special.stdtr(degrees_of_freedom, -np.abs(t)))
