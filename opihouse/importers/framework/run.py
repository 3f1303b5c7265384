"""One import, from the source to the study."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import ModuleType

from filelock import FileLock

from opihouse.errors import OpihouseError
from opihouse.importers.framework import ledger
from opihouse.importers.framework.contribution import Contribution, ImportReport, Options
from opihouse.importers.framework.merge import GROUP_COLUMNS, merge_table
from opihouse.importers.framework.sources import find_files
from opihouse.study import Study


def run_import(importer: ModuleType, source: Path, root: Path, options: Options) -> ImportReport:
    if not source.exists():
        raise OpihouseError(f"There is no file or folder at {source}.")
    if root.exists() and not root.is_dir():
        raise OpihouseError(f"{root} is a file, not a study folder. The order is FORMAT SOURCE STUDY.")
    study = Study(root)
    try:
        with _workspace(study) as (unpacked, staging):
            out = Contribution(root, staging, options)
            importer.read(find_files(source, importer.wanted, unpacked, root), out)
            if not any(out.rows.values()):
                reasons = "".join(f"\n  {name}: {why}" for name, why in out.report.skipped.items())
                hint = reasons or f" This format reads: {(importer.__doc__ or '').splitlines()[0]}"
                raise OpihouseError(f"Found nothing to import in {source}.{hint}")
            tables = [name for table in GROUP_COLUMNS for name in merge_table(study, table, out)]
            if out.ledger.new:
                out.ledger.write(staging / ledger.FILE_NAME)
            # The ledger goes last: were it ahead of the tables, their missing rows would look deleted.
            _publish([*out.files, *tables, *[ledger.FILE_NAME] * bool(out.ledger.new)], staging, root)
    except OSError as error:
        raise OpihouseError(
            f"The import stopped: {error}. Nothing is lost. Put that right and import again."
        ) from error
    return out.report


@contextmanager
def _workspace(study: Study) -> Iterator[tuple[Path, Path]]:
    """Wait for any other import, then yield two empty folders on the study's own disk."""
    study.state.mkdir(parents=True, exist_ok=True)
    scratch = study.state / "import"
    with FileLock(study.state / "import.lock"):
        shutil.rmtree(scratch, ignore_errors=True)  # left by a killed import
        folders = scratch / "unpacked", scratch / "staging"
        try:
            for folder in folders:
                folder.mkdir(parents=True)
            yield folders
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


def _publish(names: list[str], staging: Path, root: Path) -> None:
    """Move finished files into the study. A full disk shows before the first one moves."""
    for name in names:
        with (staging / name).open("rb+") as file:
            os.fsync(file.fileno())
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileNotFoundError):
            shutil.copymode(root / name, staging / name)
    for name in names:
        (staging / name).replace(root / name)
