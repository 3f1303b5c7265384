"""Tells, without starting dbt, whether a build would change anything."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from opihouse.building.project import PROJECT
from opihouse.building.versions import product_version
from opihouse.files import digest, write_whole
from opihouse.study import Study

# SQL that may read files, other databases, the clock or the environment.
REACHES_OUT = re.compile(
    rb"\b(read_\w+|\w+_scan|glob|source|getenv|env_var|now|today|age|random|uuid\w*)\s*\("
    rb"|\b(from|join)\s*['\"]|\.(csv|tsv|txt|parquet|\w*json\w?|xlsx|gz|zst|\w*db|sqlite)['\"]"
    rb"|\b(attach|localtime\w*|run_started_at|modules|transaction_timestamp)\b|current_(date|\w*time)",
    re.IGNORECASE,
)


def input_fingerprint(study: Study) -> str:
    """Changes with any file of the study or of the product. Take it before the files are read."""
    outputs = {study.warehouse, study.reports, *study.edited_warehouses}
    project = [PROJECT / name for name in ("dbt_project.yml", "profiles.yml", "models", "macros", "seeds")]
    inputs = [path for path in sorted(study.root.iterdir()) if path not in outputs]
    return digest(study.root, product_version(), [*_states([*inputs, *project], set())])


def is_up_to_date(study: Study, inputs: str) -> bool:
    record = study.state / "last_build"
    return record.exists() and record.read_text() == _with_outputs(study, inputs)


def note_up_to_date(study: Study, inputs: str) -> None:
    if study.published_marker.exists() and not _own_models_reach_out(study):
        write_whole(study.state / "last_build", _with_outputs(study, inputs))


def _with_outputs(study: Study, inputs: str) -> str:
    """A build also restores what was deleted or written into."""
    outputs = [study.warehouse, study.warehouse_copy, study.published_marker, study.store]
    return digest(inputs, [*_states(outputs, set())])


def _states(paths: list[Path], entered: set[str]) -> Iterator[object]:
    """Of each path and all under it, through links. Copying tools restore an mtime, but not a ctime."""
    for path in paths:
        if path.name.startswith("."):
            continue
        try:
            status = path.stat()
            if not path.is_dir():
                yield str(path), status.st_size, status.st_mtime_ns, status.st_ctime_ns
            elif (real := os.path.realpath(path)) not in entered:
                yield real, status.st_mode, status.st_gid
                yield from _states(sorted(path.iterdir()), entered | {real})
        except OSError as error:  # The readers say what is wrong with it.
            yield str(path), error.errno


def _own_models_reach_out(study: Study) -> bool:
    """Whether a model of the user's own could give other rows though nothing in the study has changed."""
    built_in = {PROJECT / "models" / layer for layer in ("staging", "intermediate", "marts")}
    folders = [*(study.root / name for name in ("models", "macros", "tests")), PROJECT / "models"]
    files = [file for folder in folders for file in folder.rglob("*") if built_in.isdisjoint(file.parents)]
    return any(
        file.suffix == ".py" or (file.suffix == ".sql" and REACHES_OUT.search(file.read_bytes()))
        for file in files
        if file.is_file()
    )
