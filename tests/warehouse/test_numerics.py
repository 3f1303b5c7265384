from decimal import Decimal

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opihouse_udfs.gaps import Clock, usual_interval_s
from opihouse_udfs.resampling import resample_hands
from opihouse_udfs.smoothness import ldlj, smoothness, sparc
from opihouse_udfs.traces import position_columns, read_columns, write_columns
from tests.studies import hands


def test_published_smoothness_values():
    bell, t = np.exp(-5 * np.arange(-1, 1, 0.01) ** 2), np.arange(100) / 100
    assert sparc(bell, 100) == pytest.approx(-1.41403, abs=5e-6)
    assert ldlj(bell, 100) == pytest.approx(-5.81636, abs=5e-6)
    assert sparc(30 * t**2 * (1 - t) ** 2, 100) == pytest.approx(-1.4058293244, abs=1e-9)


@pytest.mark.parametrize("rate_hz", [30, 60, 90, 120])
def test_times_rounded_to_milliseconds_are_not_taken_for_jerk(rate_hz):
    def mean_jerk(samples):
        interval_s = usual_interval_s(samples["time_s"])
        grid = resample_hands(samples, Clock.of(samples["time_s"], interval_s, 3, 0.25), interval_s, 30, 6)
        return smoothness(np.stack([grid[name] for name in position_columns("left")]), 30)["jerk_mean_mm_s3"]

    exact = hands(np.arange(120 * rate_hz) / rate_hz)
    assert mean_jerk(exact | {"time_s": exact["time_s"].round(3)}) == pytest.approx(
        mean_jerk(exact), rel=0.01
    )


def sparc_by_definition(speed, rate_hz):
    size = 2 ** (int(np.ceil(np.log2(len(speed)))) + 4)
    spectrum = np.abs(np.fft.rfft(speed, size))[np.fft.rfftfreq(size, 1 / rate_hz) <= 10]
    spectrum /= spectrum.max()
    band = spectrum[: np.flatnonzero(spectrum >= 0.05).max() + 1]
    return -np.sqrt((1 / (len(band) - 1)) ** 2 + np.diff(band) ** 2).sum()


@pytest.mark.parametrize("seed", range(60))
def test_sparc_equals_its_definition_with_tones_near_the_threshold(seed):
    rng = np.random.default_rng(seed)
    time_s = np.arange(int(np.exp(rng.uniform(np.log(30), np.log(40_000))))) / 30
    tone = rng.uniform(0.095, 0.105) * np.sin(2 * np.pi * np.exp(rng.uniform(-4, 2.5)) * time_s)
    speed = tone + rng.gamma(shape := rng.choice([0.3, 5, 1e4]), 1 / shape, len(time_s)) + 0.01 * (seed % 3)
    speed = np.abs(speed)
    assert sparc(speed, 30) == pytest.approx(sparc_by_definition(speed, 30), rel=1e-9)


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.floats(-1e12, 1e12) | st.just(np.nan), min_size=2, max_size=40))
def test_stored_columns_come_back_unchanged(tmp_path_factory, values):
    path = tmp_path_factory.getbasetemp() / "columns.parquet"
    columns = {"raw": np.array(values), "rounded": np.round(values, 2)}
    write_columns(path, columns)
    np.testing.assert_equal(read_columns(path), columns)


def test_files_share_one_type_and_sql_sees_a_missing_value_as_null(tmp_path):
    write_columns(tmp_path / "a.parquet", {"x": np.array([1, 2])})
    write_columns(tmp_path / "b.parquet", {"x": np.array([np.pi, np.nan])})
    rows = duckdb.connect().read_parquet(f"{tmp_path}/*.parquet").fetchall()
    assert rows == [(1,), (2,), (np.pi,), (None,)]


def test_an_earlier_stores_decimals_are_read_as_doubles(tmp_path):
    values = pa.array([Decimal("-12.3456"), None], pa.decimal32(9, 4))
    pq.write_table(pa.table({"x": values}), tmp_path / "old.parquet", store_decimal_as_integer=True)
    np.testing.assert_allclose(read_columns(tmp_path / "old.parquet")["x"], [-12.3456, np.nan], rtol=1e-15)
