"""Knows the logs that `opihouse import` wrote, to which the study's own mapping does not apply."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

PARQUET_MARK = "opihouse_imported"
# CSV has no place for a mark, but no robot writes this very header.
JIGSAWS_HEADER = ",".join(
    ["time_s"]
    + [
        f"{track}_{part}"
        for track in ("left", "right", "tool_right", "tool_left")
        for part in ("x_mm", "y_mm", "z_mm", "qw", "qx", "qy", "qz", "grip")
    ]
).encode()


def is_imported(path: Path) -> bool:
    try:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            if path.suffix == ".parquet":
                return PARQUET_MARK.encode() in (pq.read_metadata(file).metadata or ())
            return file.readline(len(JIGSAWS_HEADER) + 2).rstrip() == JIGSAWS_HEADER
    except (OSError, pa.ArrowException):
        return False  # Reading the log reports it.
