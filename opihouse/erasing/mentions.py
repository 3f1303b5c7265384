"""Looks through a study for what still names an erased case."""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path

import duckdb
import polars as pl
import polars.selectors as cs

from opihouse.case_folders import RECORDING_FOLDERS
from opihouse.erasing.plan import ErasurePlan
from opihouse.erasing.warehouses import tables_that_mention
from opihouse.errors import OpihouseError

MOST_BYTES = 64 * 2**20
# Cell addresses in tags look like ids, and so do positions in a workbook's list of texts.
MARKUP = re.compile(r'<c [^<>]*t="s"[^<>]*><v>\d+|<[^<>]*>')


def remaining_mentions(plan: ErasurePlan) -> Iterator[str]:
    """Other cases' recordings are searched by name only."""
    study, search = plan.study, plan.search
    finding = "a cell holds the id, if only by chance" if search.is_short else "it names the case"
    for path in sorted(study.root.rglob("*")):
        name = study.relative(path)
        if path.is_relative_to(study.state) or ".git" in name.split("/")[:-1]:
            continue
        if path.name == ".git":
            yield f"{name}: the history of the study's files."
        elif search.is_word_of(path.name) or plan.may_be_named_by(path.stem):
            yield f"{name}: its name holds the id."
        elif path.is_file() and name.partition("/")[0].lower() not in RECORDING_FOLDERS:
            try:
                if path.suffix == ".duckdb":
                    if tables := tables_that_mention(plan, path):
                        yield f"{name}: {finding} ({', '.join(tables)})."
                elif any(map(search.is_in, _texts(path))):
                    yield f"{name}: {finding}."
            except (OSError, OpihouseError, duckdb.Error, zipfile.BadZipFile, pl.exceptions.PolarsError):
                yield f"{name}: it could not be searched."
    if search.is_short:
        yield f"Any sentence that names {plan.case_id}: so short an id is sought only in names and cells."


def _texts(path: Path) -> Iterator[str]:
    _check_size(path.stat().st_size)
    if path.suffix.lower() == ".parquet":
        ids = cs.integer() & cs.matches("(?i)case|id$")
        for column in pl.read_parquet(path.read_bytes()).select(
            cs.string() | cs.categorical() | cs.enum() | ids
        ):
            yield from column.drop_nulls().unique().cast(pl.String)
    elif path.suffix.lower() in (".xlsx", ".xlsm", ".ods", ".docx"):
        with zipfile.ZipFile(path) as archive:
            _check_size(sum(member.file_size for member in archive.infolist()))
            for member in archive.namelist():
                yield MARKUP.sub("\n", archive.read(member).decode(errors="replace"))
    else:
        # Without its NULs, UTF-16 reads like UTF-8 for most ids.
        yield path.read_bytes().replace(b"\0", b"").decode(errors="replace")


def _check_size(size_bytes: int) -> None:
    if size_bytes > MOST_BYTES:
        raise OpihouseError("It is too large to search.")
