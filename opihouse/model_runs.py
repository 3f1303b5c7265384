"""The tables of a training run, which `ml/` writes and dbt loads as `fct_model_<table>`."""

import json
import math
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from opihouse.errors import OpihouseError
from opihouse.results import read_runs
from opihouse.study import Study

FORMAT_VERSION = 2

Row = dict[str, Any]

TEXT, NUMBER, COUNT = pa.string(), pa.float64(), pa.int32()
MODEL = {"model": TEXT, "feature_set": TEXT}
# `level` is what one prediction is about: case, segment or window.
EVALUATION = MODEL | {"validation": TEXT, "level": TEXT}
FOLD = {"repeat": COUNT, "fold": COUNT}
INTERVAL = {"ci_low": NUMBER, "ci_high": NUMBER}

COLUMNS: dict[str, dict[str, pa.DataType]] = {
    "runs": {
        "format_version": COUNT,
        "kind": TEXT,  # skill or multimodal
        "trained_at": pa.timestamp("us"),
        "label": TEXT,
        "task": TEXT,  # classification or regression
        "classes": pa.list_(TEXT),
        "positive_class": TEXT,
        "procedure": TEXT,
        "step": TEXT,
        "profile": TEXT,
        "case_count": COUNT,
        "surgeon_count": COUNT,
        "headline_reason": TEXT,
        "notes": pa.list_(TEXT),
        "seed": pa.int64(),
        "options": TEXT,  # JSON
        "versions": TEXT,  # JSON
    },
    # What the run read, value by value, so that a build can tell whether it still holds. `source` is a
    # mart and `name` its column. The value is in `number` or in `text`.
    "inputs": {"case_id": TEXT, "source": TEXT, "step": TEXT, "profile": TEXT}
    | {"name": TEXT, "number": NUMBER, "text": TEXT},
    # `class_name` is null for a score over all classes. `sd` is over repeats or folds.
    "scores": EVALUATION
    | {"class_name": TEXT, "metric": TEXT, "value": NUMBER, "sd": NUMBER}
    | INTERVAL
    | {"p_value": NUMBER, "is_headline": pa.bool_()},
    # `role` is train, validation or test.
    "folds": {"validation": TEXT} | FOLD | {"surgeon_id": TEXT, "role": TEXT, "case_count": COUNT},
    "fold_scores": EVALUATION | FOLD | {"metric": TEXT, "value": NUMBER, "parameters": TEXT},
    # Held-out predictions only. `probabilities` follows the run's `classes`.
    "predictions": EVALUATION
    | FOLD
    | {"case_id": TEXT, "surgeon_id": TEXT, "step": TEXT, "start_s": NUMBER, "stop_s": NUMBER}
    | {"actual_class": TEXT, "predicted_class": TEXT, "probabilities": pa.list_(NUMBER)}
    | {"actual_value": NUMBER, "predicted_value": NUMBER},
    # `method` is gini, coefficient or permutation; `feature` may be a channel.
    "importances": MODEL
    | {"method": TEXT, "class_name": TEXT, "feature": TEXT, "importance": NUMBER, "sd": NUMBER},
    # `curve` is roc, precision_recall, calibration or attention.
    "curves": EVALUATION | {"curve": TEXT, "class_name": TEXT, "point": COUNT, "x": NUMBER, "y": NUMBER},
    # `difference` is this model's score minus the other's.
    "comparisons": EVALUATION
    | {"other_model": TEXT, "other_feature_set": TEXT, "metric": TEXT, "test": TEXT, "difference": NUMBER}
    | INTERVAL
    | {"p_value": NUMBER, "adjusted_p_value": NUMBER},
}
SCHEMAS = {table: pa.schema(columns) for table, columns in COLUMNS.items()}
DEFAULTS = {"level": "case", "repeat": 0, "is_headline": False}
PACKAGES = ("opihouse", "numpy", "scipy", "scikit-learn", "keras", "mne")


def write_model_run(folder: Path, run: Row, tables: Mapping[str, Iterable[Row]]) -> None:
    """Fill a folder from `results.new_run` with the row of `runs` and the rows of any other tables.

    A column that a row lacks is null, as are NaN and infinity. `run["options"]` is a dictionary.
    """
    installed = {name: found.version for name in PACKAGES for found in metadata.distributions(name=name)}
    stamped = run | {
        "format_version": FORMAT_VERSION,
        "trained_at": datetime.now(UTC).replace(tzinfo=None),
        "options": json.dumps(run.get("options", {}), sort_keys=True),
        "versions": json.dumps(installed),
    }
    for table, rows in {**tables, "runs": [stamped]}.items():
        pq.write_table(as_table(table, rows), folder / f"{table}.parquet")


def as_table(table: str, rows: Iterable[Row]) -> pa.Table:
    filled = []
    for row in rows:
        if unknown := row.keys() - COLUMNS[table].keys():
            raise KeyError(f"{table} has no columns {sorted(unknown)}")
        defined = {key: v for key, v in row.items() if not isinstance(v, float) or math.isfinite(v)}
        filled.append(DEFAULTS | defined)
    return pa.Table.from_pylist(filled, SCHEMAS[table])


def read_model_run(study: Study, run_id: str) -> tuple[Row, Path]:
    """A run's row of `runs`, with `options` as a dictionary, and its folder."""
    known = sorted(path.parent.name for path in study.results.glob("[!.]*/runs.parquet"))
    if run_id not in known:
        choice = f"Its runs are: {', '.join(known)}." if known else "`opihouse train` makes one."
        raise OpihouseError(f"This study has no training run {run_id!r}. {choice}")
    folder = study.results / run_id
    (run,) = read_run_table(folder, "runs").to_pylist()
    check_format(run_id, run["format_version"])
    return run | {"run_id": run_id, "options": json.loads(run["options"])}, folder


def read_run_table(folder: Path, table: str, filters: list[tuple[str, str, str]] | None = None) -> pa.Table:
    try:
        return pq.read_table(folder / f"{table}.parquet", schema=SCHEMAS[table], filters=filters)
    except (pa.ArrowException, OSError) as error:
        raise OpihouseError(
            f"Run {folder.name} cannot be read ({error}). Restore it, or train again."
        ) from error


def read_model_runs(study: Study) -> dict[str, pa.Table]:
    """Each table, with the rows of every run."""
    for run in read_runs(study, "runs", pa.schema({"format_version": COUNT})).to_pylist():
        check_format(run["run_id"], run["format_version"])
    return {name: read_runs(study, name, schema) for name, schema in SCHEMAS.items()}


def check_format(run_id: str, format_version: int) -> None:
    if format_version > FORMAT_VERSION:
        raise OpihouseError(
            f"Run {run_id} was written by a newer opihouse (format {format_version}; this one reads up to "
            f"{FORMAT_VERSION}). Upgrade opihouse, or move the run out of results/."
        )
