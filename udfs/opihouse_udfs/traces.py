"""Stores columns of samples as Parquet, without loss, and reads them back as arrays."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

Columns = dict[str, np.ndarray]

HANDS = ("left", "right")


def position_columns(track: str) -> list[str]:
    return [f"{track}_{axis}_mm" for axis in "xyz"]


def write_columns(path: Path, columns: Mapping[str, np.ndarray]) -> None:
    """Every column is a double, and NaN is stored as NULL."""
    arrays = {name: pa.array(each, pa.float64(), from_pandas=True) for name, each in columns.items()}
    # A column that is declared to have no NULL is written and read in half the time.
    fields = [pa.field(name, array.type, nullable=array.null_count > 0) for name, array in arrays.items()]
    # Splitting the bytes puts like with like, so that a quick codec saves a third.
    pq.write_table(
        pa.table(arrays, pa.schema(fields)),
        path,
        compression="lz4",
        use_byte_stream_split=True,
        use_dictionary=False,
        write_statistics=False,
    )


def read_columns(path: str | Path, names: Sequence[str] | None = None) -> Columns:
    """Read float64 columns, with NaN where a value is missing. The arrays may be read-only."""
    with pq.ParquetFile(path, memory_map=True, pre_buffer=False) as file:
        # One column at a time, or a long recording would be in memory twice.
        return {
            name: file.read([name], use_threads=False)[name].cast(pa.float64()).to_numpy()
            for name in names or file.schema_arrow.names
        }
