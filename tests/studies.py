"""Writes small studies and reads their warehouses."""

import numpy as np
import pandas as pd
import polars as pl
import yaml

import opihouse


def write_study(root, recordings=None, settings=None, **tables):
    """`recordings` maps case ids to columns. Each other keyword is a table, as a list of rows."""
    recordings = recordings or {}
    tables.setdefault("cases", [{"case_id": case_id, "surgeon_id": "S1"} for case_id in recordings])
    (root / "kinematics").mkdir(parents=True, exist_ok=True)
    for case_id, columns in recordings.items():
        write_recording(root, case_id, columns)
    for name, rows in tables.items():
        pd.DataFrame(rows).to_csv(root / f"{name}.csv", index=False)
    if settings:
        (root / "study.yml").write_text(yaml.safe_dump(settings))
    return root


def write_recording(root, case_id, columns):
    pl.DataFrame(columns).fill_nan(None).write_csv(root / "kinematics" / f"{case_id}.csv")


def recording(time_s, **tracks):
    """Columns from each track's positions in mm, of shape (samples, 3)."""
    columns = {"time_s": np.asarray(time_s, float)}
    for track, xyz in tracks.items():
        columns |= {f"{track}_{axis}_mm": np.array(xyz[:, i], float) for i, axis in enumerate("xyz")}
    return columns


def wander(time_s, seed):
    """A smooth, seeded path, the same at any sampling rate."""
    rng = np.random.default_rng(seed)
    frequency_hz, phase = rng.uniform(0.03, 0.9, (12, 3)), rng.uniform(0, 2 * np.pi, (12, 3))
    waves = np.sin(2 * np.pi * frequency_hz * np.asarray(time_s)[:, None, None] + phase)
    return (waves / (frequency_hz + 0.1)).sum(axis=1)


def hands(time_s, seed=0):
    return recording(time_s, left=wander(time_s, seed), right=wander(time_s, seed + 100))


def steps(*rows):
    return [dict(zip(["case_id", "step", "start_s", "stop_s"], row, strict=True)) for row in rows]


def query(study, sql, *parameters):
    with opihouse.connect(study) as connection:
        return connection.execute(sql, parameters).df()


def all_marts(study):
    """Every published table, sorted, for comparing two builds."""
    names = query(study, "select table_name from duckdb_tables()").table_name
    with opihouse.connect(study) as connection:
        return {name: connection.execute(f'from "{name}" order by all').fetchall() for name in names}


def holding(folder, secret):
    """The files whose bytes include the secret."""
    return [path for path in folder.rglob("*") if path.is_file() and secret in path.read_bytes()]
