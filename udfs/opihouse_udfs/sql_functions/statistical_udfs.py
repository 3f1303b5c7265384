"""The distributions and rules that the statistics' SQL needs."""

import numpy as np
import pyarrow as pa

from opihouse_udfs.sql_functions import SqlFunction
from opihouse_udfs.statistics.expertise import is_reference
from opihouse_udfs.statistics.rates import are_alike, group_rates


def t_quantile(share: pa.Array, degrees_of_freedom: pa.Array) -> pa.Array:
    """Student's t below which `share` lies; NULL without degrees of freedom."""
    from scipy.special import stdtrit

    columns = (column.to_numpy(zero_copy_only=False) for column in (degrees_of_freedom, share))
    return pa.array(stdtrit(*columns), from_pandas=True)


def lc_cusum_signal_chance(
    miss_rate: pa.Array,
    reference_cases: pa.Array,
    acceptable: pa.Array,
    unacceptable: pa.Array,
    limit: pa.Array,
) -> pa.Array:
    """As `signal_chance`. It loops in Python, so call it once for each size of reference."""
    from opihouse_udfs.statistics.lc_cusum import signal_chance

    columns = (miss_rate, reference_cases, acceptable, unacceptable, limit)
    return pa.array(map(signal_chance, *(column.to_pylist() for column in columns)), pa.float64())


def is_reference_level(expertise: pa.Array, reference_groups: pa.Array) -> pa.Array:
    """Whether cases at this level set the benchmarks. The groups are NULL where the study states none."""
    rows = zip(expertise.to_pylist(), reference_groups.to_pylist(), strict=True)
    return pa.array([level is not None and is_reference(level, groups) for level, groups in rows], pa.bool_())


def are_like_rates(a_hz: pa.Array, b_hz: pa.Array) -> pa.Array:
    """NULL unless both are known."""
    a, b = (column.to_numpy(zero_copy_only=False) for column in (a_hz, b_hz))
    return pa.array(are_alike(a, b), mask=np.isnan(a + b))


def like_rates(rates_hz: pa.Array) -> pa.Array:
    """As `group_rates`, for each list of one procedure's rates."""
    return pa.array([group_rates(np.array(rates)) for rates in rates_hz.to_pylist()], pa.list_(pa.float64()))


FUNCTIONS = [
    SqlFunction(are_like_rates, ["double", "double"], "boolean"),
    SqlFunction(like_rates, ["double[]"], "double[]"),
    SqlFunction(t_quantile, ["double", "double"], "double"),
    SqlFunction(lc_cusum_signal_chance, ["double", "bigint", "double", "double", "double"], "double"),
    SqlFunction(is_reference_level, ["varchar", "varchar[]"], "boolean"),
]
