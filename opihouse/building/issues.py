"""Data issues as Arrow, for Python models."""

from collections.abc import Iterable
from dataclasses import asdict

import pyarrow as pa

from opihouse.errors import DataIssue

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


def issues_table(issues: Iterable[DataIssue]) -> pa.Table:
    return pa.Table.from_pylist([asdict(issue) for issue in issues], pa.schema(ISSUE))
