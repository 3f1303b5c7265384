"""Data issues and holds as Arrow, for the sources and Python models."""

from collections.abc import Iterable
from dataclasses import asdict

import pyarrow as pa

from opihouse.errors import DataIssue
from opihouse.readers.study_tables.table_holds import TableHold

ISSUE = pa.struct(
    {
        "severity": pa.string(),
        "file": pa.string(),
        "line": pa.int64(),
        "case_id": pa.string(),
        "cause": pa.string(),
        "remedy": pa.string(),
    }
)
HOLD = pa.schema(
    dict.fromkeys(("case_id", "table_name", "name", "reason", "remedy"), pa.string())
    | {"is_suspicion": pa.bool_()}
)


def holds_table(holds: Iterable[TableHold]) -> pa.Table:
    return pa.Table.from_pylist([asdict(hold) for hold in holds], HOLD)


def issues_table(issues: Iterable[DataIssue]) -> pa.Table:
    return pa.Table.from_pylist([asdict(issue) for issue in issues], pa.schema(ISSUE))
