"""Stores a run with its model, and reads that back. A model is plain numbers, so loading it runs no code."""

import zipfile
from pathlib import Path
from typing import TypeVar

import numpy as np
from pydantic import BaseModel

from opihouse.errors import OpihouseError
from opihouse.model_runs import Row, write_model_run
from opihouse.results import new_run
from opihouse.study import Study
from opihouse_ml.examples import Examples
from opihouse_ml.experiments import Arrays
from opihouse_ml.run_tables import Tables

Described = TypeVar("Described", bound=BaseModel)

JSON_FILE, ARRAYS_FILE = "model.json", "model.npz"
UNREADABLE = (OSError, ValueError, EOFError, zipfile.BadZipFile)


def store_run(
    study: Study, examples: Examples, run: Row, tables: Tables, model: BaseModel | Arrays | None
) -> str:
    """Return the run's id. `run` holds the columns of `runs` that do not follow from the examples."""
    classes = examples.classes
    cohort = {
        "task": "classification" if classes else "regression",
        "classes": classes or None,
        "positive_class": classes[1] if len(classes) == 2 else None,
        "case_count": len(np.unique(examples.case_ids)),
        "surgeon_count": examples.surgeon_count,
    }
    with new_run(study, run["kind"]) as (run_id, folder):
        write_model_run(folder, cohort | run, tables)
        if isinstance(model, BaseModel):
            (folder / JSON_FILE).write_text(model.model_dump_json(), encoding="utf-8")
        elif model:
            np.savez(folder / ARRAYS_FILE, **model)
    return run_id


def load_json_model(folder: Path, kind: type[Described]) -> Described:
    try:
        return kind.model_validate_json((folder / JSON_FILE).read_bytes())
    except UNREADABLE as error:
        raise _damaged(folder / JSON_FILE) from error


def load_arrays(path: Path) -> Arrays:
    try:
        with np.load(path) as file:
            return dict(file)
    except UNREADABLE as error:
        raise _damaged(path) from error


def _damaged(path: Path) -> OpihouseError:
    return OpihouseError(f"{path} is missing or damaged. Restore it, or train again.")
