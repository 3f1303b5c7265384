"""The distributions and rules that the statistics' SQL needs."""

import pyarrow as pa

from opihouse_udfs.sql_functions import SqlFunction
from opihouse_udfs.statistics.expertise import is_reference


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


FUNCTIONS = [
    SqlFunction(t_quantile, ["double", "double"], "double"),
    SqlFunction(lc_cusum_signal_chance, ["double", "bigint", "double", "double", "double"], "double"),
    SqlFunction(is_reference_level, ["varchar", "varchar[]"], "boolean"),
]
