"""A workbook gives what the same typing gives in CSV, and no small file takes much memory to refuse."""

import datetime as dt
import io
import subprocess
import sys
import zipfile

import openpyxl
import polars as pl
import pytest

from opihouse.errors import BadFileError
from opihouse.readers import limits
from tests.readers.helpers import tables
from tests.readers.sample_tables import STEPS, rows

CASES = "case_id,surgeon_id\n007,s\n"
# The peak of its own memory in MB, which on Linux a child would otherwise inherit from pytest.
REFUSAL = """
import pathlib, re, sys
from opihouse.errors import BadFileError
from opihouse.readers.tabular.any_format import read_table
for path in sorted(pathlib.Path(sys.argv[1]).iterdir()):
    try:
        read_table(path)
    except BadFileError as error:
        print(error)
print(int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) // 1024)
"""


def book(header, *lines, stray=None):
    """A cell may be a pair of a value and its format."""
    made = openpyxl.Workbook()
    made.active.append(header.strip().split(","))
    for row, line in enumerate(lines, 2):
        for column, cell in enumerate(line, 1):
            value, number_format = cell if isinstance(cell, tuple) else (cell, "General")
            made.active.cell(row, column, value).number_format = number_format
    if stray:
        made.active[stray] = "x"
    made.save(content := io.BytesIO())
    return content.getvalue()


def ods(*lines):
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="a">{"".join(lines)}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    return content.getvalue()


def ods_row(*cells, repeated=1):
    written = "".join(
        f'<table:table-cell office:value-type="{kind}"{f" office:value={value!r}" * bool(value)}>'
        f"<text:p>{shown}</text:p></table:table-cell>"
        for kind, value, shown in (("string", "", cell) if isinstance(cell, str) else cell for cell in cells)
    )
    return f'<table:table-row table:number-rows-repeated="{repeated}">{written}</table:table-row>'


def typed(text, number_format):
    """As a spreadsheet stores it, which takes two parts for hours and minutes."""
    hours, minutes, seconds = map(int, [*text.split(":"), 0][:3])
    return dt.timedelta(hours=hours, minutes=minutes, seconds=seconds) / dt.timedelta(days=1), number_format


def times(root, cells, settings=""):
    lines = [["007", "knot", *cells[at : at + 2]] for at in range(0, len(cells), 2)]
    read = tables(root, {"cases.csv": CASES, "annotations.xlsx": book(STEPS, *lines), "study.yml": settings})
    return [time for row in rows(read.annotations) for time in row[2:4]]


@pytest.mark.parametrize("number_format", ["h:mm", "hh:mm:ss", r"hh:mm:ss\ AM/PM"])
def test_typed_minutes_and_seconds_are_never_hours_in_silence(tmp_path, number_format):
    cells = [typed("0:10", number_format), typed("0:50", number_format)]
    with pytest.raises(BadFileError, match=r"line 2: .*two_part_times"):
        times(tmp_path, cells)
    assert times(tmp_path, cells, "tables: {two_part_times: minutes_seconds}") == [10, 50]
    assert times(tmp_path, cells, "tables: {two_part_times: hours_minutes}") == [600, 3000]
    later = [typed("48:20", "[hh]:mm:ss"), typed("1:10:05", "h:mm:ss")]
    assert times(tmp_path, [*cells, *later]) == [10, 50, 2900, 4205]


def test_times_typed_in_full_are_as_they_are_shown(tmp_path):
    cells = [typed(text, "hh:mm:ss") for text in ("0:02:00", "0:02:35", "0:10:00", "1:00:00")]
    assert times(tmp_path, cells) == [120, 155, 600, 3600]
    assert times(tmp_path, [typed("0:02", "[m]"), typed("0:03", "[s]")]) == [120, 180]
    minutes = [typed("0:01:00", "mm:ss"), typed("0:03:00", "mm:ss")]
    assert times(tmp_path, minutes) == [60, 180]
    assert times(tmp_path, minutes, "tables: {two_part_times: minutes_seconds}") == [60, 180]


def test_cells_are_read_as_they_are_shown(tmp_path):
    line = [
        (7, "000"),
        (0.575, "0.0%"),
        typed("2:40", "[mm]"),
        typed("2:40:30", "[h]:mm:ss"),
        (0.5, '0.0"%"'),
    ]
    read = tables(tmp_path, {"cases.csv": CASES, "outcomes.xlsx": book("case_id,ef,a,b_min,c", line)})
    assert rows(read.outcomes) == [("007", 57.5, 160, 160.5, 0.5)]
    sheet = ods(ods_row("case_id", "ef"), ods_row(("float", "7", "007"), ("percentage", "0.575", "57.5%")))
    read = tables(tmp_path / "ods", {"cases.csv": CASES, "outcomes.ods": sheet})
    assert rows(read.outcomes) == [("007", 57.5)]


def test_a_formula_without_a_result_is_refused_where_it_would_be_read(tmp_path):
    steps = book(STEPS.strip() + ",length", ["007", "knot", 1, 5, "=D2-C2"])
    assert len(tables(tmp_path, {"cases.csv": CASES, "annotations.xlsx": steps}).annotations) == 1
    with pytest.raises(BadFileError, match=r"outcomes.xlsx, line 2: double holds a formula"):
        tables(tmp_path, {"outcomes.xlsx": book("case_id,loss,double", ["007", 4, "=2*B2"])})


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak of memory from /proc")
def test_limits_apply_before_a_table_is_in_memory(tmp_path):
    (tmp_path / "1.xlsx").write_bytes(book("a,b", [1, 2], stray="Z1048576"))
    (tmp_path / "2.xlsx").write_bytes(book("a,b", [1, 2], stray="W1000000"))
    (tmp_path / "3.ods").write_bytes(ods(ods_row(*"abcd" * 10, repeated=10**6)))
    (tmp_path / "4.csv").write_bytes(b"a,b\n" + b"\n" * limits.MAX_SAMPLES)
    (tmp_path / "5.csv").write_bytes(b"a," * 1999 + b"a" + b"\n" * 10**6)
    with (tmp_path / "6.csv").open("wb") as file:
        file.write(b"a," * 5000 + b"\n")
        file.truncate(limits.MAX_TABLE_BYTES)
    zeros = pl.zeros(10**6, pl.Int8, eager=True)
    pl.DataFrame({str(at): zeros for at in range(101)}).write_parquet(tmp_path / "7.parquet")
    run = subprocess.run(
        [sys.executable, "-c", REFUSAL, tmp_path], capture_output=True, text=True, timeout=120, check=True
    )
    *refusals, peak_mb = run.stdout.splitlines()
    causes = ["row 1,048,576", "row 1,000,000", "cells", "rows", "cells", "columns", "cells"]
    assert [cause in refusal for cause, refusal in zip(causes, refusals, strict=True)] == [True] * 7
    assert int(peak_mb) < 400
