"""Training and validation runs in `STUDY/results/<run_id>/`, which dbt reads as a source."""

import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from opihouse.errors import BadFileError
from opihouse.study import Study


@contextmanager
def new_run(study: Study, kind: str) -> Iterator[tuple[str, Path]]:
    """Yield a run's id and a folder to fill, which appears under `results/` whole or not at all."""
    run_id = f"{kind}-{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"
    draft = study.results / f".{run_id}"
    draft.mkdir(parents=True)
    try:
        yield run_id, draft
        draft.rename(study.results / run_id)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def read_runs(study: Study, table: str, schema: pa.Schema) -> pa.Table:
    """Stack every run's `<table>.parquet` behind a `run_id` column. A column that a run lacks is null."""
    parts = [schema.empty_table().add_column(0, "run_id", pa.array([], pa.string()))]
    for path in sorted(study.results.glob(f"[!.]*/{table}.parquet")):
        try:
            rows = pq.read_table(path, schema=schema)
        except (pa.ArrowException, OSError) as error:
            remedy = "Restore the file, or delete this run's folder."
            raise BadFileError(study.relative(path), f"It cannot be read ({error}).", remedy) from error
        parts.append(rows.add_column(0, "run_id", pa.repeat(path.parent.name, len(rows))))
    return pa.concat_tables(parts)
