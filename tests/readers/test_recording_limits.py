"""A log that is too large is refused before it is in memory."""

import os
import subprocess
import sys

import numpy as np
import polars as pl
import pytest

from opihouse.kinematics.dropouts import gap_issues
from opihouse.readers import limits
from opihouse.settings.features import Gaps
from tests.readers.helpers import HAND_COLUMNS, as_csv, motion, recording, without_rows
from tests.readers.test_recording_checks import CLEAN, LEFT, changed
from tests.readers.test_recording_remedies import followed

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's file names and limits")
READ_UNDER_A_CAP = """
import resource, sys
from pathlib import Path
from opihouse.errors import BadFileError
from opihouse.kinematics.robot_log import read_robot_log
from opihouse.settings.input_files import FileMapping
from opihouse.study import Study

resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
for path in sorted(Path(sys.argv[1]).iterdir()):
    try:
        read_robot_log(Study(path.parent), {path: FileMapping()})
    except BadFileError as error:
        print(error)
print(next(line for line in open("/proc/self/status") if line.startswith("VmHWM")).split()[1])
"""


@on_linux
def test_each_limit_applies_before_the_file_is_in_memory(tmp_path):
    wide = as_csv(motion(5000) | {f"other_{at}": np.arange(5000) / 7 for at in range(40)}).encode()
    for name, start, size in [
        ("a_bytes.csv", wide, limits.MAX_RECORDING_BYTES + 1),
        ("b_memory.csv", wide, 7 * 2**30),
        ("c_no_lines.csv", b"", 7 * 2**30),
        ("d_lines.csv", b"0,1\n" * (limits.MAX_SAMPLES + 1), 400 * 2**20),
    ]:
        (tmp_path / name).write_bytes(start)
        os.truncate(tmp_path / name, size)  # sparse, so it takes no disk
    for name, rows, columns in [("e", limits.MAX_SAMPLES + 1, 1), ("f", 2, 2001), ("g", 20_000_000, 7)]:
        zeros = pl.repeat(False, rows, eager=True)
        pl.DataFrame({str(at): zeros for at in range(columns)}).write_parquet(tmp_path / f"{name}.parquet")
    command = [sys.executable, "-c", READ_UNDER_A_CAP, tmp_path]
    *refusals, peak_kib = subprocess.check_output(command, text=True, timeout=60).splitlines()
    causes = [
        "bytes, and",
        "of memory",
        "no line end",
        "more lines",
        "rows, and",
        "columns, and",
        "of memory",
    ]
    assert all(cause in refusal for cause, refusal in zip(causes, refusals, strict=True))
    assert int(peak_kib) < 300 * 1024


TOOL = {"time_s": CLEAN["time_s"], "tool_a_grip": CLEAN["time_s"]} | {
    name.replace("left", "tool_a"): CLEAN[name] for name in LEFT
}


def emptied(names, rows, columns=CLEAN):
    return changed(names, rows, lambda _: np.nan, columns)


@pytest.mark.parametrize(
    ("columns", "subjects"),
    [
        (CLEAN, []),
        (emptied(LEFT, slice(100, 112)), []),
        (emptied(LEFT, slice(100, 113)), ["in left: 0.3 s"]),
        (
            without_rows({name: CLEAN[name] for name in ["time_s", *LEFT]}, range(100, 400)),
            ["in left: 6.0 s"],
        ),
        (
            without_rows(CLEAN, range(100, 400)),
            ["in left, right: 6.0 s in all, the longest from 2.0 to 8.0 s"],
        ),
        (
            emptied(HAND_COLUMNS[3:], slice(0, 50), emptied(LEFT, slice(1400, None))),
            ["in left:", "in right:"],
        ),
        (without_rows(TOOL, range(100, 400)), ["in tool_a:"]),
        (emptied(["tool_a_grip"], slice(100, 400), TOOL), ["in the grip of tool_a:"]),
    ],
)
def test_every_gap_that_is_not_bridged_is_an_issue(columns, subjects):
    issues = gap_issues("c1.csv", columns, 0.02, Gaps())
    assert all(subject in issue.cause for subject, issue in zip(subjects, issues, strict=True))


def test_the_remedy_for_a_parked_robot_closes_its_gaps(tmp_path):
    log = CLEAN | {"time_s": CLEAN["time_s"] + 3 * (CLEAN["time_s"] >= 10)}
    [issue] = gap_issues("kinematics/c1.csv", log, 0.02, Gaps())
    assert gap_issues("c1.csv", recording(tmp_path, log, followed(issue)).columns, 0.02, Gaps()) == []
