"""The distributions that the statistics' SQL needs."""

import pyarrow as pa

from opihouse_udfs.sql_functions import SqlFunction


def t_quantile(share: pa.Array, degrees_of_freedom: pa.Array) -> pa.Array:
    """Student's t below which `share` lies; NULL without degrees of freedom."""
    from scipy.special import stdtrit

    freedom, shares = (column.to_numpy(zero_copy_only=False) for column in (degrees_of_freedom, share))
    return pa.array(stdtrit(freedom, shares), from_pandas=True)


FUNCTIONS = [SqlFunction(t_quantile, ["double", "double"], "double")]
