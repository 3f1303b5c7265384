"""Rows of another length than the header, whose values cannot have shifted."""

import pytest

from tests.readers.helpers import as_csv, assert_columns, motion, recording, tables


def test_the_unused_columns_of_the_template_may_be_left_off(tmp_path):
    header = "case_id,surgeon_id,procedure,platform,performed_on,expertise,case_order\n"
    cases = tables(tmp_path, {"cases.csv": header + "C1,S1,RARP\nC2,S1,RARP,Xi,2024-03-14\n"}).cases
    assert cases.select(["procedure", "platform"]).to_pylist() == [
        {"procedure": "RARP", "platform": None},
        {"procedure": "RARP", "platform": "Xi"},
    ]


@pytest.mark.parametrize(
    ("header_end", "row_ends"), [("", [",", "", "", ""]), (",mode", ["", ",follow", ",follow"])]
)
def test_a_log_loses_no_row_to_a_spare_comma_or_an_absent_note(tmp_path, header_end, row_ends):
    header, *rows = as_csv(motion()).splitlines()
    lines = [header + header_end, *(row + row_ends[at % len(row_ends)] for at, row in enumerate(rows))]
    assert_columns(recording(tmp_path, "\n".join(lines) + "\n").columns, motion())
