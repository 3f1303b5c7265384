"""Add public data sets, ROS bags and annotation tools' exports to a study.

Each module here is one format, named as on the command line with `_` for `-`. It defines:

- `wanted(name: PurePosixPath) -> bool`: whether it reads a file of that name. No other is unpacked.
- `read(files: list[SourceFile], out: Contribution) -> None`: gives `out` the rows and recordings.
- `OPTIONS`, if it takes any: their names in `framework.contribution.ImportOptions`.

`framework` does the rest: archives, locking, replacing what was imported before, and safe writing.
"""

import importlib
import os
import pkgutil
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from opihouse.errors import OpihouseError

if TYPE_CHECKING:
    from opihouse.importers.framework.contribution import ImportReport


def format_names() -> list[str]:
    return sorted(found.name.replace("_", "-") for found in pkgutil.iter_modules(__path__) if not found.ispkg)


def import_source(
    format_name: str,
    source: str | os.PathLike[str],
    study_path: str | os.PathLike[str],
    *,
    case_id: str | None = None,
    annotator_id: str | None = None,
    restore: bool = False,
    replace: bool = False,
    topics: Iterable[str] = (),
    clock: Literal["stamps", "arrival"] | None = None,
) -> "ImportReport":
    """Add a file, folder or archive to a study, creating the study if it is absent.

    `case_id` and `annotator_id` replace those in an annotation tool's export. `restore` brings back erased
    cases, and what was deleted after an import that left `imported.json`. `replace` lets a file take
    the place of what another gave. For ROS bags, `topics` are given as NAME=TOPIC, and `clock` says which
    times to trust where they disagree.
    """
    from opihouse.importers.framework.contribution import ImportOptions
    from opihouse.importers.framework.run import run_import

    name = format_name.lower().replace("_", "-")
    if name not in format_names():
        raise OpihouseError(f"There is no format {format_name!r}. Choose from {', '.join(format_names())}.")
    return run_import(
        importlib.import_module(f"{__name__}.{name.replace('-', '_')}"),
        Path(source).expanduser(),
        Path(study_path).expanduser().resolve(),
        ImportOptions(case_id, annotator_id, restore, replace, tuple(topics), clock),
    )
