"""Describes each group of cases on every metric at once."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
import scipy

from opihouse_udfs.statistics.columns import (
    as_tied_matrix,
    complete_blocks,
    count_surgeons,
    encode,
    moments,
    quantiles,
    ratio,
    varies,
)

# Royston's approximation holds for these sample sizes.
SHAPIRO_SIZES = range(3, 5001)


def describe_groups(values: pd.DataFrame, groups: Iterable[Any], surgeons: Iterable[Any]) -> pd.DataFrame:
    """A row per group and metric, with the columns of `fct_group_summaries`. See `compare_groups`.

    Cases without a group are described too, under a missing `group_label`.
    """
    matrix = as_tied_matrix(values)
    (group_codes, names), (surgeon_codes, _) = encode(groups), encode(surgeons)
    described = []
    for code in np.unique(group_codes).tolist() or [-1]:
        sample = matrix[group_codes == code]
        p25, median, p75 = quantiles(sample, [0.25, 0.5, 0.75])
        # About the median, so that equal values have an SD of exactly zero.
        count, offset, sd = moments(sample - median)
        shapiro_w, shapiro_p = _shapiro(sample)
        columns = {
            "metric": list(values.columns),
            "group_label": names[code] if code >= 0 else None,
            "cases": count,
            "surgeons": count_surgeons(np.isfinite(sample), surgeon_codes[group_codes == code]),
            "mean": median + offset,
            "sd": sd,
            "sem": ratio(sd, np.sqrt(count)),
            "median": median,
            "p25": p25,
            "p75": p75,
            "iqr": p75 - p25,
            "shapiro_w": shapiro_w,
            "shapiro_p": shapiro_p,
        }
        described.append(pd.DataFrame(columns)[count > 0])
    return pd.concat(described, ignore_index=True)


def _shapiro(sample: np.ndarray) -> np.ndarray:
    found = np.full((2, sample.shape[1]), np.nan)
    for rows, columns in complete_blocks(np.isfinite(sample)):
        block = sample[np.ix_(rows, columns)]
        varying = varies(block)
        if len(block) in SHAPIRO_SIZES and varying.any():
            # The test ignores scale, but SciPy takes a tiny range for none.
            scaled = block[:, varying] / np.ptp(block[:, varying], axis=0)
            found[:, columns[varying]] = scipy.stats.shapiro(scaled, axis=0)
    return found
