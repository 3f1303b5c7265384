"""Replaces and deletes files that other programs may have open, which Windows does not always allow."""

import secrets
import time
from contextlib import suppress
from pathlib import Path

from opihouse.study import Study

PATIENCE_S, PAUSE_S = 5.0, 0.1


def swap_in(study: Study, fresh: Path, target: Path) -> None:
    """Give `fresh` the name `target`, or raise `PermissionError` and leave both as they were."""
    # A page of the explorer or a virus scanner soon lets go.
    deadline = time.monotonic() + PATIENCE_S
    while True:
        try:
            _replace(study, fresh, target)
            return
        except PermissionError:
            if time.monotonic() > deadline:
                raise
            time.sleep(PAUSE_S)


def _replace(study: Study, fresh: Path, target: Path) -> None:
    try:
        fresh.replace(target)
    except PermissionError:
        if not target.exists():
            raise
        # Windows renames nothing over an open file. It does rename the open file itself if that was
        # opened with FILE_SHARE_DELETE, as DuckDB's are.
        retired = target.replace(study.state / f"retired-{secrets.token_hex(4)}.duckdb")
        try:
            fresh.replace(target)
        except OSError:
            retired.replace(target)
            raise
    for retired in study.state.glob("retired-*.duckdb"):
        delete_if_free(retired)


def delete_if_free(path: Path) -> None:
    """A file that is in use is left to the next build."""
    with suppress(PermissionError):
        path.unlink(missing_ok=True)
