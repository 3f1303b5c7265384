"""A study table as the user keeps it."""

import csv
from pathlib import Path

from opihouse.errors import OpihouseError
from opihouse.importers.framework.contribution import Cell, Row
from opihouse.study import Study


class TableFile:
    def __init__(self, study: Study, table: str) -> None:
        self.name = f"{table}.csv"
        self.rows: list[Row] = []
        self.new_rows: list[Row] = []
        self.new_cells: dict[tuple[int, str], Cell] = {}
        if {path.name for path in study.root.glob(f"{table}.*")} - {self.name}:
            raise OpihouseError(f"Save the study's {table} table as {self.name} first.")
        if (study.root / self.name).exists():
            with (study.root / self.name).open(encoding="utf-8-sig", newline="") as file:
                self.rows = [{k: v or None for k, v in row.items()} for row in csv.DictReader(file)]

    def holds(self, indexes: list[int], rows: list[Row]) -> bool:
        return len(indexes) == len(rows)

    def stage(self, staging: Path) -> list[str]:
        if not self.new_rows and not self.new_cells:
            return []
        for (index, name), cell in self.new_cells.items():
            self.rows[index][name] = cell
        rows = self.rows + self.new_rows
        with (staging / self.name).open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, list({name: None for row in rows for name in row}))
            writer.writeheader()
            writer.writerows(rows)
        return [self.name]
