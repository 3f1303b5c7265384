from dataclasses import dataclass

import polars as pl
import pyarrow as pa

from opihouse.errors import DataIssue
from opihouse.settings import Settings
from opihouse.study import Study

S, F = pl.String, pl.Float64
SCHEMAS = {
    "cases": {
        "case_id": S,
        "surgeon_id": S,
        "procedure": S,
        "platform": S,
        "performed_on": pl.Date,
        "expertise": S,
        "case_order": F,
    },
    "surgeons": {"surgeon_id": S, "expertise": S, "dominant_hand": S},
    "annotations": {"case_id": S, "step": S, "start_s": F, "stop_s": F, "annotator_id": S, "sigma_s": F},
    "events": {"case_id": S, "time_s": F, "event": S},
    "ratings": {"case_id": S, "scale": S, "domain": S, "score": F, "rater_id": S, "step": S, "start_s": F},
    "outcomes": {"case_id": S},
}


@dataclass(frozen=True)
class StudyTables:
    cases: pa.Table
    surgeons: pa.Table
    annotations: pa.Table
    events: pa.Table
    ratings: pa.Table
    outcomes: pa.Table
    issues: list[DataIssue]


def read_study_tables(study: Study, settings: Settings) -> StudyTables:
    tables = {}
    for name, schema in SCHEMAS.items():
        path = study.root / f"{name}.csv"
        rows = pl.DataFrame(schema=schema)
        if path.exists():
            found = pl.read_csv(path, n_rows=0).columns
            known = {column: kind for column, kind in schema.items() if column in found}
            rows = pl.concat(
                [rows, pl.read_csv(path, schema_overrides=known, infer_schema_length=None)], how="diagonal"
            )
        table = rows.with_columns(
            source_file=pl.lit(path.name), source_line=pl.int_range(pl.len()) + 2
        ).to_arrow()
        tables[name] = table.cast(
            pa.schema([f.with_type(pa.string()) if f.type == pa.large_string() else f for f in table.schema])
        )
    return StudyTables(**tables, issues=[])
