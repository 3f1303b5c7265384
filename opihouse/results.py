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
from opihouse.privacy import keep_private
from opihouse.study import Study

# Starts the id that stands for an erased case among a run's inputs, so that the run stays stale.
ERASED = "(erased) "


@contextmanager
def new_run(study: Study, kind: str) -> Iterator[tuple[str, Path]]:
    """Yield a run's id and a folder to fill, which appears under `results/` whole or not at all."""
    run_id = f"{kind}-{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"
    draft = study.results / f".{run_id}"
    draft.mkdir(parents=True)
    try:
        keep_private(study, study.results)
        yield run_id, draft
        keep_private(study, draft, *draft.iterdir())
        draft.rename(study.results / run_id)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def cases_in_runs(study: Study) -> set[str]:
    """The ids of the cases that any run was trained or validated on."""
    schema = pa.schema({"case_id": pa.string()})
    tables = (read_runs(study, name, schema) for name in ("inputs", "validation_steps"))
    named = {case_id for table in tables for case_id in table["case_id"].unique().drop_null().to_pylist()}
    return {case_id for case_id in named if not case_id.startswith(ERASED)}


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
