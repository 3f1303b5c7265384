import csv
import io
import os
import shutil
import subprocess
import sys

import duckdb
import pytest

import opihouse
from opihouse.cli import main
from opihouse.exports import write_csv


@pytest.fixture(scope="module")
def study(small_study):
    return str(small_study)


def test_csv_keeps_text_from_becoming_a_formula_and_leaves_numbers_alone(study, capsys):
    assert (
        main(
            [
                "sql",
                study,
                "select case_id, -1.5 as value, null as empty from dim_cases limit 1",
                "--format",
                "csv",
            ]
        )
        == 0
    )
    assert capsys.readouterr().out == "case_id,value,empty\n'=it's~1,-1.5,\n"


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize(
    "value",
    ["a;=1+15", "a\t@SUM(1)", "a\n+1", "a\r-1", 'a;"=1"', "a; =1", " =1", "\uff1d1", ["a;=1"], {"k": ";=1"}],
)
def test_no_cell_is_a_formula_however_a_spreadsheet_splits_the_csv(value, delimiter):
    stream = io.StringIO()
    write_csv(stream, ["first", "b;=2"], [["x", value], [value, "x"]])
    rows = csv.reader(io.StringIO(stream.getvalue(), newline=""), delimiter=delimiter)
    assert not [cell for row in rows for cell in row if cell.lstrip(' "').startswith(tuple("=+-@\uff1d"))]


def test_csv_leaves_harmless_text_alone():
    stream = io.StringIO()
    write_csv(stream, ["a-b"], [["x=1; y=2"], [-3], [[-1, 2]]])
    assert stream.getvalue() == 'a-b\nx=1; y=2\n-3\n"[-1, 2]"\n'


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["select 'Łukasz 手術'"], 0),
        (["select 'Łukasz 手術'", "--format", "csv"], 0),
        (['from "Łukasz 手術"'], 1),
    ],
)
def test_redirected_output_keeps_every_letter_under_a_windows_code_page(study, arguments, status):
    command = [sys.executable, "-m", "opihouse", "sql", study, *arguments]
    done = subprocess.run(command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert done.returncode == status
    assert "Łukasz 手術" in (done.stdout + done.stderr).decode()
    assert b"Traceback" not in done.stderr


def test_a_warehouse_opens_by_itself_under_any_name(study, tmp_path):
    sent = shutil.copy(f"{study}/warehouse.duckdb", tmp_path / "sent.duckdb")
    with duckdb.connect(sent, read_only=True) as connection:
        for (name,) in connection.execute("show tables").fetchall():
            connection.execute(f"from {name}").fetchall()
        assert connection.execute("select count(*) from samples('=it''s~1')").fetchall() == [(120,)]


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("delete from dim_cases", "read-only"),
        ("selec 1", "syntax error"),
        ("from samples('nobody')", "no recording of case nobody"),
        ("from speeds('=it''s~1', 'fine')", "has no profile fine"),
    ],
)
def test_a_mistake_gets_a_message(study, capsys, sql, message):
    assert main(["sql", study, sql]) == 1
    assert message in capsys.readouterr().err


def test_extensions_are_never_downloaded(study):
    with opihouse.connect(study) as connection:
        assert connection.execute("select current_setting('autoinstall_known_extensions')").fetchall() == [
            (False,)
        ]


def test_a_study_that_is_absent_or_unbuilt_says_what_to_do(tmp_path, capsys):
    assert main(["build", str(tmp_path / "absent")]) == main(["sql", str(tmp_path), "select 1"]) == 1
    errors = capsys.readouterr().err
    assert "opihouse init" in errors
    assert "opihouse build" in errors


@pytest.mark.slow
def test_a_new_empty_study_builds(tmp_path, capsys):
    assert main(["init", str(tmp_path)]) == 0
    opihouse.build(tmp_path)
    assert "Cases built: 0 of 0." in capsys.readouterr().out


def test_no_command_lists_the_commands(capsys):
    with pytest.raises(SystemExit):
        main([])
    assert "validate-opis" in capsys.readouterr().out
