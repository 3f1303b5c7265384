"""Takes a case's values and predictions out of the stored runs, which no build could make again."""

import json
import re
import secrets
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from opihouse.erasing.plan import ErasurePlan
from opihouse.erasing.rows import parquet_bytes
from opihouse.errors import BadFileError
from opihouse.results import ERASED

# The draft of a run, or the checkpoints of an interrupted training.
UNFINISHED = re.compile(r"\.[a-z]+-(\d{8}-\d{6}-[0-9a-f]{4}|[0-9a-f]{20})")


def plan_runs(plan: ErasurePlan) -> None:
    for folder in sorted(plan.study.results.glob("[!.]*/")):
        contents = {}
        for path in sorted([*folder.glob("*.parquet"), *folder.glob("model.json")]):
            try:
                content = (
                    _table_without(plan, path) if path.suffix == ".parquet" else _model_without(plan, path)
                )
            except (pa.ArrowException, ValueError, KeyError) as error:
                remedy = "Restore the file, or delete this run's folder."
                raise BadFileError(
                    plan.study.relative(path), f"It cannot be read ({error}).", remedy
                ) from error
            if content:
                contents[path] = content
        if contents:
            name = plan.study.relative(folder)
            plan.rewrite(
                contents, f"{name}: the case's entries in {', '.join(path.name for path in contents)}"
            )
            if (folder / "runs.parquet").exists():
                plan.left.append(
                    f"{name}: its weights, scores and curves were fitted with the case, so it is marked as "
                    "stale. To be rid of those too, delete the folder and train again."
                )


def plan_unfinished_runs(plan: ErasurePlan) -> None:
    for folder in sorted(plan.study.results.glob(".*/")):
        if UNFINISHED.fullmatch(folder.name):
            plan.delete(folder, "an unfinished run, which may hold the case")


def _table_without(plan: ErasurePlan, path: Path) -> bytes | None:
    if "case_id" not in pq.read_schema(path).names:
        return None
    rows = pq.read_table(path)
    is_own = pc.equal(rows["case_id"], plan.case_id).fill_null(False)
    if not len(own := rows.filter(is_own)):
        return None
    if "surgeon_id" in rows.column_names:
        plan.surgeons |= set(own["surgeon_id"].drop_null().to_pylist())
    rows = rows.filter(pc.invert(is_own))
    if path.stem == "inputs":
        stand_in = pa.Table.from_pylist([{"case_id": ERASED + secrets.token_hex(4)}], rows.schema)
        rows = pa.concat_tables([rows, stand_in])
    return parquet_bytes(rows)


def _model_without(plan: ErasurePlan, path: Path) -> bytes | None:
    model = json.loads(path.read_bytes())
    cases, fingerprints = model["surgeon_of_case"], model["surgeon_of_fingerprint"]
    if plan.case_id not in cases:
        return None
    # They are in the same order, unless two cases had the same values and share a fingerprint.
    if len(cases) == len(fingerprints):
        del fingerprints[list(fingerprints)[list(cases).index(plan.case_id)]]
    plan.surgeons.add(cases.pop(plan.case_id))
    return json.dumps(model).encode()
