"""What a run read, value by value, so that a later build can tell whether the run is stale."""

from collections.abc import Iterable
from typing import NamedTuple

import pandas as pd
from duckdb import DuckDBPyConnection

from opihouse.model_runs import Row


class InputKey(NamedTuple):
    """Names one row of `fct_trainable_values`."""

    case_id: str
    source: str
    name: str
    step: str | None = None
    profile: str | None = None


def input_rows(warehouse: DuckDBPyConnection, keys: Iterable[InputKey]) -> list[Row]:
    """The run's `inputs` table. The values come from the view that `fct_model_runs` compares them with."""
    wanted = pd.DataFrame(dict.fromkeys(keys).keys(), columns=InputKey._fields, dtype=str)
    query = """
        select wanted.*, today.number, today.text
        from wanted left join fct_trainable_values as today
            on (wanted.case_id, wanted.source, wanted.name) = (today.case_id, today.source, today.name)
            and wanted.step is not distinct from today.step
            and wanted.profile is not distinct from today.profile
        order by all
    """
    return list(warehouse.register("wanted", wanted).sql(query).to_arrow_table().to_pylist())
