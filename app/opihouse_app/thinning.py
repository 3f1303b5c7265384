"""Chooses which samples of a long trace to draw."""

import numpy as np


def extremes(values: np.ndarray, buckets: int) -> np.ndarray:
    """The rows to keep of an array of shape (samples, columns), in order.

    Of each run of consecutive rows, they are every column's lowest and highest, so a spike one sample wide
    survives; and the first that is NaN, so a line still breaks at a gap.
    """
    length = len(values)
    if length <= 2 * buckets:
        return np.arange(length)
    size = -(-length // buckets)
    kept = [np.array([0, length - 1])]
    for column in values.T:
        runs = np.pad(column, (0, -length % size), mode="edge").reshape(-1, size)
        starts, missing = np.arange(len(runs)) * size, np.isnan(runs)
        kept += [
            starts + np.where(missing, np.inf, runs).argmin(axis=1),
            starts + np.where(missing, -np.inf, runs).argmax(axis=1),
            (starts + missing.argmax(axis=1))[missing.any(axis=1)],
        ]
    return np.unique(np.concatenate(kept))


def highest(times: np.ndarray, heights: np.ndarray, resolution: float) -> np.ndarray:
    """The positions of the highest mark within each stretch of time that is `resolution` long."""
    tallest_first = np.argsort(-heights, kind="stable")
    _, first = np.unique(times[tallest_first] // resolution, return_index=True)
    return tallest_first[first]
