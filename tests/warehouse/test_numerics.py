import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.interpolate import CubicSpline

from opihouse_udfs.gaps import Clock, usual_interval_s
from opihouse_udfs.resampling import resample_hands
from opihouse_udfs.smoothness import ldlj, smoothness, sparc
from opihouse_udfs.spline import cubic_spline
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


@pytest.mark.parametrize(("samples", "rate_hz"), [(159, 50), (160, 30), (161, 250), (20_000, 50)])
def test_the_spline_equals_scipys(samples, rate_hz):
    time_s = 7.3 + np.arange(samples) / rate_hz
    values = np.random.default_rng(samples).normal(size=(3, samples))
    at_s = 7.3 + np.arange(int((samples - 1) / rate_hz * 30) + 1) / 30
    expected = CubicSpline(time_s, values, axis=1)(at_s)
    np.testing.assert_allclose(cubic_spline(time_s, values, at_s), expected, rtol=0, atol=1e-10)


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
@given(
    st.lists(st.floats(-1e12, 1e12) | st.just(np.nan), min_size=2, max_size=40),
    st.integers(0, 12),
    st.sampled_from([1, 40]),
)
def test_stored_columns_come_back_unchanged(tmp_path_factory, values, places, repeats):
    path = tmp_path_factory.getbasetemp() / "columns.parquet"
    raw = np.tile(values, repeats)
    nearly_rounded = np.round(raw % 1000, places)
    nearly_rounded[1] = np.pi
    columns = {"raw": raw, "rounded": np.round(raw, places), "nearly_rounded": nearly_rounded}
    write_columns(path, columns, as_decimals=True)
    np.testing.assert_equal(read_columns(path), columns)
