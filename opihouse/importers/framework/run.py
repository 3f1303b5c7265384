"""One import, from the source to the study."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

from filelock import FileLock

from opihouse.errors import OpihouseError
from opihouse.importers.framework.contribution import Contribution, ImportOptions, ImportReport
from opihouse.importers.framework.imported_tables import stage_tables
from opihouse.importers.framework.source_files import SourceFile, find_files
from opihouse.privacy import bits_closed_by, restrict
from opihouse.study import IMPORTS_FOLDER, Study


def run_import(importer: ModuleType, source: Path, root: Path, options: ImportOptions) -> ImportReport:
    if not source.exists():
        raise OpihouseError(f"There is no file or folder at {source}.")
    if root.exists() and not root.is_dir():
        raise OpihouseError(f"{root} is a file, not a study folder. The order is FORMAT SOURCE STUDY.")
    options.refuse_all_but(getattr(importer, "OPTIONS", ()))
    study = Study(root)
    try:
        with _workspace(study) as staging:
            out = Contribution(study, staging, options)
            files = find_files(source, importer.wanted, staging, root)
            importer.read(files, out)
            if not any(out.rows.values()):
                reasons = "".join(f"\n  {name}: {why}" for name, why in out.report.skipped.items())
                hint = reasons or f" This format reads: {(importer.__doc__ or '').splitlines()[0]}"
                raise OpihouseError(f"Found nothing to import in {source}.{hint}")
            # The fingerprints go first, so that no kill leaves an imported recording looking like the user's.
            names = [out.recordings.write(staging), *out.files] if out.files else []
            names += stage_tables(out, importer.__name__.rpartition(".")[2])
            bits = bits_closed_by(study, _guards(files, root))
            for ready, target in [_prepare_move(staging / name, root / name, bits) for name in names]:
                ready.replace(target)
            if out.settings.synthetic and names:
                out.note("This study is marked as synthetic, and so will the imported data be.")
    except OSError as error:
        raise OpihouseError(
            f"The import stopped: {error}. Nothing is lost. Put that right and import again."
        ) from error
    return out.report


def _guards(files: list[SourceFile], root: Path) -> set[Path]:
    """The files, archives and folders whose modes say who can read the source, less those above the study."""
    # A name runs on through any archive, and the parts beyond it are on no disk.
    paths = {file.folder / file.name for file in files}
    paths |= {Path(os.path.realpath(path)) for path in paths}
    return {each for path in paths for each in (path, *path.parents)} - {root, *root.parents}


@contextmanager
def _workspace(study: Study) -> Iterator[Path]:
    """Wait for any other import, then yield a folder to unpack and stage in, on the study's own disk."""
    study.state.mkdir(parents=True, exist_ok=True)
    scratch = study.state / "import"
    with FileLock(study.state / "import.lock"):
        shutil.rmtree(scratch, ignore_errors=True)  # left by a killed import
        try:
            scratch.mkdir(mode=0o700)  # The source may be private.
            (scratch / IMPORTS_FOLDER).mkdir()
            yield scratch
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


def _prepare_move(staged: Path, target: Path, private_bits: int) -> tuple[Path, Path]:
    """Do all that a full disk could stop, so that only an atomic rename is left."""
    target = target.resolve()  # a folder of recordings may be a link, even to another disk
    target.parent.mkdir(exist_ok=True)
    if target.exists():
        if not os.access(target, os.W_OK):
            raise OpihouseError(f"{target} is read-only, so nothing was imported.")
        shutil.copymode(target, staged)
    restrict(staged, private_bits)
    if target.parent.stat().st_dev != staged.stat().st_dev:
        staged = Path(shutil.move(staged, target.with_name(f".{target.name}.importing")))
    with staged.open("rb+") as file:
        os.fsync(file.fileno())
    return staged, target
