"""The real trials: nothing is held, and still time around them changes no verdict."""

import shutil

import numpy as np
import polars as pl
import pytest

import opihouse
from opihouse_udfs.opis.movements import MovementRules
from opihouse_udfs.screening import screen
from tests.studies import query, write_recording

RATE_HZ = 30


def padded_trials(study, noise_mm):
    """Each trial with 5 to 60 s of stillness at each end, and the seconds added before it."""
    rng = np.random.default_rng(7)
    for path in sorted((study / "kinematics").iterdir()):
        before, after = rng.integers(5 * RATE_HZ, 60 * RATE_HZ, 2)
        columns = {each.name: np.pad(each, (before, after), "edge") for each in pl.read_csv(path)}
        is_added = np.pad(
            np.zeros(len(columns["time_s"]) - before - after), (before, after), constant_values=1
        )
        for name in [name for name in columns if name.endswith("_mm")]:
            columns[name] = columns[name] + is_added * rng.normal(0, noise_mm, len(is_added))
        yield path.stem, columns | {"time_s": np.arange(len(is_added)) / RATE_HZ}, before / RATE_HZ


def test_nothing_is_held_and_the_task_is_the_default_step(jigsaws_study):
    assert query(jigsaws_study, "from fct_holds").empty
    assert query(jigsaws_study, "from dim_steps where is_default").step.tolist() == ["task", "task"]


@pytest.mark.parametrize("noise_mm", [0, 0.2])
def test_active_is_the_task_in_padded_trials(jigsaws_study, noise_mm):
    sql = "select case_id, stop_s - start_s as task_s from fct_segments where step = 'task'"
    task_s = query(jigsaws_study, sql).set_index("case_id").task_s
    errors = []
    for case_id, columns, _ in padded_trials(jigsaws_study, noise_mm):
        found = screen(columns, 1 / RATE_HZ, MovementRules(10, 3, 3, 0.1))
        assert not found["stalls"]
        errors.append((found["active_stop_s"] - found["active_start_s"]) / task_s[case_id] - 1)
    assert len(errors) == 74
    assert np.mean(np.abs(errors) <= 0.07) >= 0.9


@pytest.mark.slow
def test_padded_trials_get_the_same_verdicts(jigsaws_study, tmp_path):
    (tmp_path / "kinematics").mkdir()
    for table in ("cases", "surgeons"):
        shutil.copy(jigsaws_study / "imported" / f"{table}.csv", tmp_path)
    for case_id, columns, _ in padded_trials(jigsaws_study, 0):
        write_recording(tmp_path, case_id, columns)
    opihouse.build(tmp_path, quiet=True)
    assert query(tmp_path, "from fct_holds").empty
    assert set(query(tmp_path, "from dim_steps where is_default").step) == {"active"}
    assert query(tmp_path, "from fct_benchmarks where step = 'whole_recording' and target is not null").empty
    sql = """
        select case_id, profile, metric, meets_target from fct_proficiency
        where step = 'active' and meets_target is not null
    """
    both = query(jigsaws_study, sql).merge(query(tmp_path, sql), on=["case_id", "profile", "metric"])
    assert len(both) > 1000
    assert (both.meets_target_x == both.meets_target_y).all()
