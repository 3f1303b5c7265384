"""Looks through a study for what still names an erased case."""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path

import duckdb
import polars as pl

from opihouse.erasing.plan import Plan
from opihouse.erasing.warehouses import tables_that_mention
from opihouse.errors import OpihouseError
from opihouse.study import RECORDING_FOLDERS

MOST_BYTES = 64 * 2**20


def remaining_mentions(plan: Plan) -> Iterator[str]:
    """Other cases' recordings are searched by name only."""
    if plan.mention is None:
        yield f"Other files were not searched for the id {plan.case_id}, which many hold by chance."
        return
    study, pattern = plan.study, re.compile(plan.mention)
    for path in sorted(study.root.rglob("*")):
        name = study.relative(path)
        if path.is_relative_to(study.state):
            continue
        if path.name == ".git":
            yield f"{name}: the history of the study's files."
        elif pattern.search(path.name) and path.stem not in plan.other_cases:
            yield f"{name}: its name holds the id."
        elif path.is_file() and name.partition("/")[0].lower() not in (*RECORDING_FOLDERS, ".git"):
            try:
                if path.suffix == ".duckdb":
                    if tables := tables_that_mention(plan, path):
                        yield f"{name}: it names the case in {', '.join(tables)}."
                elif any(map(pattern.search, _texts(path))):
                    yield f"{name}: it names the case."
            except (OSError, OpihouseError, duckdb.Error, zipfile.BadZipFile, pl.exceptions.PolarsError):
                yield f"{name}: it could not be searched."


def _texts(path: Path) -> Iterator[str]:
    _check_size(path.stat().st_size)
    if path.suffix.lower() == ".parquet":
        for column in pl.read_parquet(path.read_bytes()).select(pl.col(pl.String)):
            yield from column.drop_nulls().unique()
    elif path.suffix.lower() in (".xlsx", ".xlsm", ".ods", ".docx"):
        with zipfile.ZipFile(path) as archive:
            _check_size(sum(member.file_size for member in archive.infolist()))
            for member in archive.namelist():
                # Without the tags, whose cell addresses look like ids.
                yield re.sub(r"<[^>]*>", " ", archive.read(member).decode(errors="replace"))
    else:
        # Without its NULs, UTF-16 reads like UTF-8 for most ids.
        yield path.read_bytes().replace(b"\0", b"").decode(errors="replace")


def _check_size(size_bytes: int) -> None:
    if size_bytes > MOST_BYTES:
        raise OpihouseError("It is too large to search.")
