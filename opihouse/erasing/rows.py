"""Takes a case's rows out of the study's tables, and leaves every other row as it was."""

import csv
import io
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
import pyarrow.parquet as pq

from opihouse.erasing.plan import ErasurePlan
from opihouse.erasing.workbook_rows import workbook_without
from opihouse.errors import BadFileError
from opihouse.readers.names import quoted
from opihouse.readers.study_tables.standard_headers import open_file
from opihouse.readers.study_tables.table_files import open_tables
from opihouse.readers.study_tables.table_specs import TABLES
from opihouse.readers.tabular.any_format import Table
from opihouse.settings.input_files import TableName, TableSettings


def case_ids(table: Table) -> list[str | None]:
    return table.text("case_id", missing=()).to_list()


def plan_rows(plan: ErasurePlan, settings: TableSettings) -> None:
    # Cases go last, so that an erasure which is cut short leaves no rows without their case.
    for kind in reversed(TABLES):
        if "case_id" in TABLES[kind].columns:
            for table in open_tables(plan.study, kind, settings).tables:
                _plan_table(plan, kind, table, settings)


def _plan_table(plan: ErasurePlan, kind: TableName, table: Table, settings: TableSettings) -> None:
    ids = case_ids(table)
    rows = [row for row, case_id in enumerate(ids) if plan.is_named_by(case_id)]
    _name_similar_rows(plan, table, ids)
    if not rows:
        return
    lines = [int(table.lines[row]) for row in rows]
    if kind == "cases" and "surgeon_id" in table:
        plan.surgeons |= set(table.text("surgeon_id", missing=()).gather(rows).drop_nulls())
    if not TABLES[kind].has_row_per_id:
        for row in rows:
            if ids[row + 1 : row + 2] == [None]:
                cause = "This row has no case_id and follows one of the case, so it may be the case's too."
                raise BadFileError(table.name, cause, "Fill in its case_id.", int(table.lines[row + 1]))
    path = plan.study.root / table.name
    try:
        content = _without(path, table, lines)
        _verify(content, table, set(rows), kind, settings)
    except (ValueError, csv.Error, pa.ArrowException, BadFileError) as error:
        cause = f"The case's rows cannot be taken out without harm ({error})."
        remedy = f"Delete them yourself ({_listed(lines)}), and run the command again."
        raise BadFileError(table.name, cause, remedy) from error
    plan.rewrite({path: content}, f"{table.name}: {_listed(lines)}")


def _name_similar_rows(plan: ErasurePlan, table: Table, ids: list[str | None]) -> None:
    """A build gives them to no case, so only the user can say whose they are."""
    for case_id in dict.fromkeys(ids):
        if plan.may_be_named_by(case_id) and not plan.is_named_by(case_id):
            plan.left.append(
                f"{table.name}: the rows with case_id {quoted(case_id)} ({ids.count(case_id):,}), which may "
                f"be a changed {plan.case_id}. If they are the case's, delete them and build again."
            )


def _listed(lines: list[int]) -> str:
    starts = [line for line in lines if line - 1 not in lines]
    stops = [line for line in lines if line + 1 not in lines]
    spans = [str(a) if a == b else f"{a} to {b}" for a, b in zip(starts, stops, strict=True)]
    return f"line{'s' * (len(lines) > 1)} {', '.join(spans)}"


def _without(path: Path, table: Table, lines: list[int]) -> bytes:
    if table.layout.delimiter is not None:
        return _text_without(path, table, lines)
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        return workbook_without(path, table.layout.sheet, set(lines))
    if path.suffix.lower() == ".parquet":
        rows = pq.read_table(path)
        return parquet_bytes(rows.filter([line not in lines for line in range(1, len(rows) + 1)]))
    raise ValueError(f"{path.suffix} files cannot be written")


def parquet_bytes(rows: pa.Table) -> bytes:
    """Without the values that only a category's list of levels, or pandas' index, still holds."""
    columns = [
        column.cast(column.type.value_type) if pa.types.is_dictionary(column.type) else column
        for column in rows.columns
    ]
    stream = io.BytesIO()
    pq.write_table(pa.table(columns, rows.column_names), stream)
    return stream.getvalue()


def _text_without(path: Path, table: Table, numbers: list[int]) -> bytes:
    encoding = table.layout.encoding
    lines = io.StringIO(path.read_bytes().decode(encoding), newline="").readlines()
    for number in numbers:
        # A quoted cell may run over several lines.
        rest = (lines[index] for index in range(number - 1, len(lines)))
        reader = csv.reader(rest, delimiter=table.layout.delimiter or ",", skipinitialspace=True)
        next(reader)
        lines[number - 1 : number - 1 + reader.line_num] = [""] * reader.line_num
    return "".join(lines).encode(encoding)


def _verify(content: bytes, before: Table, gone: set[int], kind: TableName, settings: TableSettings) -> None:
    with TemporaryDirectory() as folder:
        path = Path(folder, Path(before.name).name)
        path.write_bytes(content)
        after = open_file(path, before.name, kind, settings)
    expected = [row for index, row in enumerate(_cells(before)) if index not in gone]
    if _cells(after) != expected:
        raise ValueError("other rows would be read differently")


def _cells(table: Table) -> list[list[tuple[int, str]]]:
    columns = [table.written(at) for at in range(1, len(table.headers) + 1)]
    rows = zip(*columns, strict=True)
    return [[(at, cell) for at, cell in enumerate(row) if cell is not None] for row in rows]
