"""Keeps what opihouse derives from a study as private as the files that it comes from."""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import get_args

from opihouse.case_folders import RECORDING_FOLDERS
from opihouse.settings.input_files import TableName
from opihouse.study import IMPORTS_FOLDER, Study

GROUP, OTHERS = stat.S_IRWXG, stat.S_IRWXO


def private_bits(study: Study) -> int:
    """The permissions that derived files must lack, as a umask: those of anyone who cannot read every input.

    The warehouse and the state folder count as inputs, so that what was once private stays so.
    """
    return bits_closed_by(study, _inputs(study))


def bits_closed_by(study: Study, paths: Iterable[Path]) -> int:
    """The umask for a file in the study that only those may read who can read or enter all these paths."""
    if os.name != "posix":
        return 0  # On Windows a new file takes its access rules from its folder.
    root = study.root.stat()
    group = root.st_gid if root.st_mode & stat.S_ISGID else os.getegid()
    bits = 0
    for path in paths:
        with suppress(OSError):  # The readers report a file that is gone or out of reach.
            status = path.stat()
            # Anyone who may enter a folder can open a file there whose name they know.
            needed = stat.S_IXOTH if stat.S_ISDIR(status.st_mode) else stat.S_IROTH
            is_open_to_others = status.st_mode & needed
            is_open_to_group = status.st_mode & needed << 3 if status.st_gid == group else is_open_to_others
            bits |= (0 if is_open_to_others else OTHERS) | (0 if is_open_to_group else GROUP)
    return bits


def _inputs(study: Study) -> Iterator[Path]:
    yield study.state
    names = {*get_args(TableName), *RECORDING_FOLDERS, IMPORTS_FOLDER, "seeds"}
    for top in study.root.iterdir():
        if top.stem.lower() in names or top in (study.warehouse, study.settings_file):
            for path in (top, *top.rglob("[!.]*")):
                yield path
                if path.is_symlink():  # Its target may be guarded by the folder that it lies in.
                    yield from set(Path(os.path.realpath(path)).parents) - set(study.root.parents)


def restrict(path: Path, bits: int) -> None:
    """Take the permissions from a file, or from a folder and all in it. A closed folder is not entered."""
    # Only its owner may change a file's mode, and some disks have no modes.
    with suppress(OSError):
        mode = stat.S_IMODE(path.lstat().st_mode)
        if mode & bits and not path.is_symlink():
            for child in path.iterdir() if path.is_dir() else ():
                restrict(child, bits)
            path.chmod(mode & ~bits)


def keep_private(study: Study, *paths: Path) -> None:
    bits = private_bits(study)
    for path in paths:
        restrict(path, bits)
