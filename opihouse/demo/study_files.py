"""Collect simulated cases and write them as a user would keep them."""

from collections import defaultdict
from pathlib import Path

import numpy as np
import polars as pl


class StudyFiles:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.rows: dict[str, list[dict[str, object]]] = defaultdict(list)

    def add_row(self, table: str, /, **cells: object) -> None:
        self.rows[table].append(cells)

    def write_recording(self, case_id: str, columns: dict[str, np.ndarray]) -> None:
        """NaN is written as an empty cell."""
        rounded = {name: values.round(3 if name.endswith("_mm") else 5) for name, values in columns.items()}
        (self.root / "kinematics").mkdir(exist_ok=True)
        pl.DataFrame(rounded, nan_to_null=True).write_csv(self.root / "kinematics" / f"{case_id}.csv")

    def write_tables(self) -> None:
        for table, rows in self.rows.items():
            pl.from_dicts(rows, infer_schema_length=None).write_csv(self.root / f"{table}.csv")


def drop_out(rng: np.random.Generator, columns: dict[str, np.ndarray], track: str, samples: int) -> None:
    """Lose a track for some samples, somewhere in the middle of the recording."""
    first = int(len(columns["time_s"]) * rng.uniform(0.2, 0.8))
    for name, values in columns.items():
        if name.startswith(f"{track}_"):
            values[first : first + samples] = np.nan
