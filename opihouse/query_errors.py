"""Plain words for a query that fails because the warehouse has been parted from its store."""

import re

import duckdb

# Wherever the study lay when it was built.
STORE_FILE = re.compile(r"\.opihouse[\\/]store[\\/]")
SAMPLES_LOST = (
    "This case's samples are not where the last build left them. Run `opihouse build` on the study's folder."
)


def explain_query_error(error: Exception) -> str:
    """DuckDB's message, or the remedy where samples or speeds have lost their file."""
    is_lost = isinstance(error, duckdb.IOException) and STORE_FILE.search(str(error))
    return SAMPLES_LOST if is_lost else str(error)
