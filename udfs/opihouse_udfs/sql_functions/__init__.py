"""Registers the UDFs in DuckDB. Each module here lists its own in `FUNCTIONS`.

They are imported at every build, so they leave SciPy and its like to be imported on first use.
"""

import importlib
import pkgutil
from collections.abc import Callable
from typing import NamedTuple

import pyarrow as pa
from duckdb import DuckDBPyConnection


class SqlFunction(NamedTuple):
    """A vectorised UDF, named after `function`, which maps Arrow columns to one Arrow column."""

    function: Callable[..., pa.Array]
    parameters: list[str]
    returns: str


def register(connection: DuckDBPyConnection) -> None:
    for found in pkgutil.iter_modules(__path__):
        for function, parameters, returns in importlib.import_module(f"{__name__}.{found.name}").FUNCTIONS:
            connection.create_function(  # type: ignore[call-overload]
                function.__name__,
                function,
                [connection.type(parameter) for parameter in parameters],
                connection.type(returns),
                type="arrow",
                null_handling="special",
                # Keeps the optimiser from copying a call into each place that uses its result.
                side_effects=True,
            )
