"""Registers the UDFs in DuckDB. Each module here lists its own in `FUNCTIONS`.

They are imported at every build, so they say `import scipy`, which loads each part of it on first use.
"""

import importlib
import pkgutil
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NamedTuple

import pyarrow as pa
from duckdb import DuckDBPyConnection

# Like `map`, but free to run the calls in other processes.
MapJobs = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]


class SqlFunction(NamedTuple):
    """A vectorised UDF, named after `function`, which maps Arrow columns to one Arrow column."""

    function: Callable[..., pa.Array]
    parameters: list[str]
    returns: str
    maps_jobs: bool = False  # whether `function` takes a `MapJobs` before its columns


def register(connection: DuckDBPyConnection, map_jobs: MapJobs = map) -> None:
    for found in pkgutil.iter_modules(__path__):
        module = importlib.import_module(f"{__name__}.{found.name}")
        for function, parameters, returns, maps_jobs in module.FUNCTIONS:
            connection.create_function(  # type: ignore[call-overload]
                function.__name__,
                partial(function, map_jobs) if maps_jobs else function,
                [connection.type(parameter) for parameter in parameters],
                connection.type(returns),
                type="arrow",
                null_handling="special",
                # Keeps the optimiser from copying a call into each place that uses its result.
                side_effects=True,
            )
