"""Helpers for a matrix with a row per case and a column per metric."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
import scipy

ALPHA = 0.05
# Values differ by rounding error if they are no further apart than this share of their size, plus the floor.
# The share spans one unit in the tenth digit, which is the last that `fct_case_metrics` keeps.
ROUNDING_SHARE, ROUNDING_FLOOR = 2e-9, 1e-12


def as_matrix(values: pd.DataFrame) -> np.ndarray:
    matrix = values.to_numpy(dtype=float, na_value=np.nan)
    return np.where(np.isfinite(matrix), matrix, np.nan)


def tie_rounding_error(values: np.ndarray) -> np.ndarray:
    """Make the values of a column equal where only rounding error parts them. Do this before any ranking.

    Rounding to fewer digits would still part two values on either side of a rounding boundary. Instead, each
    run of close values becomes its lowest. A value near zero is judged by the size of the column's median.

    >>> tie_rounding_error(np.array([[26.0, 3e-14], [26.000000000000004, 1e-21], [25.0, 0.0]])).tolist()
    [[26.0, 0.0], [26.0, 0.0], [25.0, 0.0]]
    """
    order = np.argsort(values, axis=0)
    ordered = np.take_along_axis(np.where(np.abs(values) <= ROUNDING_FLOOR, 0, values), order, axis=0)
    size = np.maximum(np.abs(ordered), quantiles(np.abs(values), [0.5]))
    starts = np.ones(values.shape, bool)
    starts[1:] = ~(ordered[1:] - (ROUNDING_SHARE * size[1:] + ROUNDING_FLOOR) <= ordered[:-1])
    run_start = np.maximum.accumulate(starts * np.arange(len(values))[:, None], axis=0)
    tied = np.empty(values.shape)
    np.put_along_axis(tied, order, np.take_along_axis(ordered, run_start, axis=0), axis=0)
    return tied


def as_tied_matrix(values: pd.DataFrame) -> np.ndarray:
    return tie_rounding_error(as_matrix(values))


def encode(labels: Iterable[Any], first: Sequence[Any] = ()) -> tuple[np.ndarray, list[Any]]:
    """Number the labels, those in `first` first and the rest in sorted order. A missing one is -1."""
    codes, found = pd.factorize(
        labels if isinstance(labels, pd.Series) else pd.Series(list(labels), dtype=object)
    )
    present = found.tolist()
    names = list(dict.fromkeys([*(name for name in first if name in present), *sorted(present, key=str)]))
    places = {name: place for place, name in enumerate(names)}
    return np.array([*(places[name] for name in present), -1])[codes], names


def count_surgeons(defined: np.ndarray, surgeons: np.ndarray) -> np.ndarray:
    """How many known surgeons have a value in each column."""
    known = surgeons >= 0
    return (sum_by(surgeons[known], defined[known].astype(float)) > 0).sum(axis=0)


def sum_by(codes: np.ndarray, values: np.ndarray) -> np.ndarray:
    """A row of sums for each distinct code, in the codes' order."""
    order = np.argsort(codes, kind="stable")
    return np.add.reduceat(values[order], np.unique(codes[order], return_index=True)[1], axis=0)


def complete_blocks(defined: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Split the columns into sets that are defined in the same rows: a row mask and column numbers each.

    SciPy falls back to a loop over columns when it meets a NaN; a complete block takes one call.
    """
    blocks: dict[bytes, list[int]] = {}
    for column, pattern in enumerate(np.packbits(defined, axis=0).T):
        blocks.setdefault(pattern.tobytes(), []).append(column)
    for columns in blocks.values():
        yield defined[:, columns[0]], np.array(columns)


def varies(values: np.ndarray) -> np.ndarray:
    """Which complete columns hold two values, once `tie_rounding_error` has been through them."""
    return np.asarray((values != values[:1]).any(axis=0))


def ratio(numerator: Any, denominator: Any) -> np.ndarray:
    """NaN unless the denominator is positive."""
    return np.asarray(numerator / np.where(np.asarray(denominator) > 0, denominator, np.nan))


def moments(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each column's count, mean and sample SD, without its NaNs."""
    count = np.isfinite(values).sum(axis=0)
    mean = ratio(np.nansum(values, axis=0), count)
    return count, mean, np.sqrt(ratio(np.nansum((values - mean) ** 2, axis=0), count - 1))


def quantiles(values: np.ndarray, shares: Sequence[float]) -> np.ndarray:
    """`np.nanquantile(values, shares, axis=0)`, whose loop over columns adds a second to every build.

    SciPy's is as fast, but can miss a tied value by its last digit, which would put a tie outside its band.
    """
    ordered = np.sort(np.vstack([values, np.full(values.shape[1], np.nan)]), axis=0)
    position = np.outer(shares, np.maximum(np.isfinite(values).sum(axis=0) - 1, 0))
    below, above = (np.take_along_axis(ordered, end(position).astype(int), 0) for end in (np.floor, np.ceil))
    return np.asarray(below + (above - below) * (position % 1))


def t_margin(error: Any, degrees_of_freedom: Any) -> np.ndarray:
    """Half the width of a 95% interval."""
    return np.asarray(error * scipy.special.stdtrit(degrees_of_freedom, 1 - ALPHA / 2))


def with_q_values(rows: pd.DataFrame, family: Sequence[str] = ()) -> pd.DataFrame:
    """Give each `*p_value` column its Benjamini-Hochberg `*q_value`, over the tests made in each family."""
    families = rows.groupby(list(family), dropna=False).indices.values() if family else [np.arange(len(rows))]
    added = {}
    for name in [name for name in rows.columns if name.endswith("p_value")]:
        p_values, q_values = rows[name].to_numpy(float), np.full(len(rows), np.nan)
        for members in families:
            tested = members[np.isfinite(p_values[members])]
            if len(tested):
                q_values[tested] = scipy.stats.false_discovery_control(p_values[tested])
        added[name.removesuffix("p_value") + "q_value"] = q_values
    return rows.assign(**added)
