"""Small studies and recordings for the readers' tests."""

import numpy as np
import polars as pl

from opihouse.case_folders import KINEMATICS
from opihouse.case_folders.file_matching import find_recordings
from opihouse.kinematics.file_mappings import mapping_of
from opihouse.kinematics.robot_log import read_robot_log
from opihouse.readers.settings_file import read_settings
from opihouse.readers.study_tables import read_study_tables
from opihouse.study import Study

HAND_COLUMNS = [f"{hand}_{axis}_mm" for hand in ("left", "right") for axis in "xyz"]


def write(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return Study.at(root)


def tables(root, files):
    study = write(root, files)
    return read_study_tables(study, read_settings(study))


def motion(samples=500, rate_hz=50, seed=0):
    """Two hands that wander smoothly, with sensor noise, rounded as a log would be."""
    rng = np.random.default_rng(seed)
    time = np.arange(samples) / rate_hz
    columns = {"time_s": time}
    for name in HAND_COLUMNS:
        wave = 30 * np.sin(rng.uniform(0.5, 1.5) * time + rng.uniform(0, 6))
        columns[name] = (rng.uniform(100, 300) + wave + rng.normal(0, 0.02, samples)).round(3)
    return columns


def as_csv(columns, **options):
    return pl.DataFrame(columns).fill_nan(None).write_csv(**options)


def recording(root, content, settings=""):
    """Read case c1 from columns, the content of c1.csv, or the contents of several files by name."""
    if isinstance(content, dict) and not any("." in name for name in content):
        content = as_csv(content)
    files = content if isinstance(content, dict) else {"c1.csv": content}
    study = write(
        root, {"study.yml": settings} | {f"kinematics/{name}": each for name, each in files.items()}
    )
    return read_log(study, "c1", ["c1"])


def read_log(study, case_id, case_ids):
    settings = read_settings(study)
    found, issues = find_recordings(study, settings, KINEMATICS, case_ids)
    assert issues == []
    return read_robot_log(study, {path: mapping_of(path, settings.kinematics) for path in found[case_id]})


def assert_columns(found, expected, atol=0.0):
    assert list(found) == list(expected)
    for name in expected:
        np.testing.assert_allclose(found[name], expected[name], rtol=0, atol=atol, err_msg=name)


def without_rows(columns, rows):
    return {name: np.delete(each, rows) for name, each in columns.items()}
