"""The per-case pandas and SciPy script that the warehouse replaces, as a careful analyst would write it.

It shares no code with opihouse, handles only clean files, and computes the features and the original OPIs.

    python -m benchmarks.baseline STUDY OUT
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import fft, interpolate, signal, special
from scipy.spatial.transform import Rotation

Row = dict[str, Any]

# Rate, filter cut-off, fewest samples and peak distance.
PROFILES = {"paper": (1, None, 100, 5), "fine": (30, 6, 30, 6)}
SIGMA_S, TOLERANCE_S = 2.0, 1e-6


def xyz(trace: pd.DataFrame, track: str) -> np.ndarray:
    return trace[[f"{track}_x_mm", f"{track}_y_mm", f"{track}_z_mm"]].to_numpy()


def differences(position: np.ndarray, order: int = 1, rate_hz: float = 1) -> np.ndarray:
    return np.linalg.norm(np.diff(position, order, axis=0), axis=1) * rate_hz**order


def spectral_arc_length(speed: np.ndarray, rate_hz: float) -> float:
    size = 16 * 2 ** int(np.ceil(np.log2(len(speed))))
    spectrum = np.abs(fft.rfft(speed, size))[fft.rfftfreq(size, 1 / rate_hz) <= 10]
    spectrum /= spectrum.max()
    band = spectrum[: np.flatnonzero(spectrum >= 0.05)[-1] + 1]
    return -np.hypot(np.diff(band), 1 / (len(band) - 1)).sum()


def one_hand(position: np.ndarray, speed: np.ndarray, rate_hz: float, peak_distance: int) -> Row:
    seconds, path, mean, sd = len(speed) / rate_hz, speed.sum() / rate_hz, speed.mean(), speed.std()
    jerk, box = differences(position, 3, rate_hz), np.ptp(position, axis=0)
    peaks = signal.find_peaks(speed, height=mean + sd / 2, distance=peak_distance, prominence=sd / 2)[0]
    row = {
        "speed_mean_mm_s": mean,
        "speed_cv": sd / mean,
        "speed_p25_mm_s": np.quantile(speed, 0.25),
        "dwell_fraction": np.mean(speed < 2),
        "path_length_mm": path,
        "path_efficiency": np.linalg.norm(position[-1] - position[0]) / path,
        "workspace_volume_mm3": box.prod(),
        "range_of_motion_mm": np.linalg.norm(box),
        "peak_density_per_s": len(peaks) / seconds,
        "sharpness_per_s": differences(position, 2, rate_hz).mean() / mean,
        "jerk_mean_mm_s3": jerk.mean(),
        "dimensionless_jerk": np.sqrt(np.mean(jerk**2) * seconds**5 / 2) / path,
    }
    if rate_hz >= 20:
        row["ldlj"] = -np.log((seconds * rate_hz) ** 3 * np.sum(np.diff(speed, 2) ** 2) / speed.max() ** 2)
        row["sparc"] = spectral_arc_length(speed, rate_hz)
    return row


def both_hands(positions: list[np.ndarray], rate_hz: float, peak_distance: int) -> Row:
    left, right = speeds = [differences(position, 1, rate_hz) for position in positions]
    windows = np.stack(speeds)[:, : len(left) // 50 * 50].reshape(2, -1, 50)
    windows = windows[:, windows.std(axis=2).min(axis=0) > 1e-3]
    scores = (windows - windows.mean(axis=2, keepdims=True)) / windows.std(axis=2, keepdims=True)
    row = {
        "speed_correlation": np.corrcoef(left, right)[0, 1],
        "motion_synchrony": np.mean(scores[0] * scores[1]) if scores.size else np.nan,
        "bimanual_distance_mm": np.linalg.norm(positions[0] - positions[1], axis=1).mean(),
        "bilateral_dwell_fraction": np.mean(
            (left < np.quantile(left, 0.1)) & (right < np.quantile(right, 0.1))
        ),
    }
    for hand, position, speed in zip(["left", "right"], positions, speeds, strict=True):
        row |= {
            f"{hand}_{name}": value
            for name, value in one_hand(position, speed, rate_hz, peak_distance).items()
        }
    return row


def features(trace: pd.DataFrame, segments: list[Row]) -> Iterator[Row]:
    time = trace.time_s.to_numpy()
    source_hz = 1 / np.median(np.diff(time))
    for profile, (rate_hz, lowpass_hz, fewest, peak_distance) in PROFILES.items():
        if source_hz < 0.98 * rate_hz:
            continue
        grid = time[0] + np.arange(int((time[-1] - time[0] + TOLERANCE_S) * rate_hz) + 1) / rate_hz
        hands = [xyz(trace, "left"), xyz(trace, "right")]
        if lowpass_hz:
            sections = signal.butter(2, lowpass_hz, fs=source_hz, output="sos")
            hands = [
                interpolate.CubicSpline(time, signal.sosfiltfilt(sections, h, axis=0))(grid) for h in hands
            ]
        else:
            hands = [np.column_stack([np.interp(grid, time, axis) for axis in hand.T]) for hand in hands]
        for segment in segments:
            first, stop = np.searchsorted(
                grid, [segment["start_s"] - TOLERANCE_S, segment["stop_s"] + TOLERANCE_S]
            )
            if stop - first >= fewest:
                measured = both_hands([hand[first:stop] for hand in hands], rate_hz, peak_distance)
                yield (
                    segment
                    | {"profile": profile, "duration_s": segment["stop_s"] - segment["start_s"]}
                    | measured
                )


def active(trace: pd.DataFrame) -> tuple[float, float]:
    time = trace.time_s.to_numpy()
    interval_s = np.median(np.diff(time))
    lag, reach = (max(1, int(seconds / interval_s + 0.51)) for seconds in (0.5, 1))
    hands = [np.pad(xyz(trace, hand), [(lag, lag), (0, 0)], "edge") for hand in ("left", "right")]
    speed = np.max([np.linalg.norm(hand[lag:] - hand[:-lag], axis=1) for hand in hands], axis=0)
    speed /= lag * interval_s
    limit = next(
        each for each in (10, 5, 2.5) if speed[speed >= each].sum() >= 2 / 3 * speed[speed >= 2.5].sum()
    )
    moving = pd.Series(speed >= limit)
    moments = np.flatnonzero(moving & (moving.rolling(2 * reach + 1, 1, center=True).sum() > reach))
    return time[max(moments[0] - 1, 0)], time[min(moments[-1] - lag + 1, len(time) - 1)]


def probability(at: np.ndarray, segment: Row, time: np.ndarray) -> np.ndarray:
    start, stop = segment["start_s"], segment["stop_s"]
    if segment["step"] == "active":
        return ((start <= at) & (at < stop)).astype(float)
    started = special.ndtr((at - start) / SIGMA_S) if start > time[0] + TOLERANCE_S else at >= start
    running = special.ndtr((stop - at) / SIGMA_S) if stop < time[-1] - TOLERANCE_S else at < stop
    return np.multiply(started, running, dtype=float)


def opis(trace: pd.DataFrame, segments: list[Row], events: dict[str, np.ndarray]) -> Iterator[Row]:
    time = trace.time_s.to_numpy()
    middle, elapsed = (time[:-1] + time[1:]) / 2, np.diff(time)
    gains = {"hand_path_length_mm": differences(xyz(trace, "left")) + differences(xyz(trace, "right"))}
    for tool in [
        name.removesuffix("_qw") for name in trace if name.startswith("tool_") and name.endswith("_qw")
    ]:
        pose = Rotation.from_quat(trace[[f"{tool}_q{part}" for part in "xyzw"]].to_numpy())
        turn = (pose[:-1].inv() * pose[1:]).magnitude()
        gains["angular_path_length_rad"] = gains.get("angular_path_length_rad", 0) + turn
        gains["tool_path_length_mm"] = gains.get("tool_path_length_mm", 0) + differences(xyz(trace, tool))
    for segment in segments:
        start, stop = segment["start_s"], segment["stop_s"]
        weights, inside = probability(middle, segment, time), (start <= middle) & (middle < stop)
        expected_s = weights @ elapsed
        pairs = {name: (gain[inside].sum(), weights @ gain) for name, gain in gains.items()}
        pairs["duration_s"] = stop - start, expected_s
        for name, at in events.items():
            hard = np.sum((start <= at) & (at < stop)) / (stop - start)
            pairs[f"{name}_per_min"] = 60 * hard, 60 * probability(at, segment, time).sum() / expected_s
        yield from (segment | {"opi": n, "hard_value": h, "expected_value": e} for n, (h, e) in pairs.items())


def main(study: Path, out: Path) -> None:
    key = ["case_id", "step", "start_s", "stop_s"]
    tables = study / "imported" if (study / "imported").exists() else study
    annotations = pd.read_csv(tables / "annotations.csv", dtype={"case_id": str})[key]
    has_log = (study / "events.csv").exists()
    log = (
        pd.read_csv(study / "events.csv") if has_log else pd.DataFrame(columns=["case_id", "time_s", "event"])
    )
    names = log.event.unique()
    feature_rows: list[Row] = []
    opi_rows: list[Row] = []
    for path in sorted((study / "kinematics").iterdir()):
        trace = pd.read_csv(path) if path.suffix == ".csv" else pd.read_parquet(path)
        whole = dict(zip(key, [path.stem, "whole_recording", *trace.time_s.iloc[[0, -1]]], strict=True))
        work = dict(zip(key, [path.stem, "active", *active(trace)], strict=True))
        segments = [whole, work, *annotations[annotations.case_id == path.stem].to_dict("records")]
        own = log[log.case_id == path.stem]
        feature_rows += features(trace, segments)
        opi_rows += opis(trace, segments, {name: own.time_s[own.event == name].to_numpy() for name in names})
    out.mkdir(parents=True, exist_ok=True)
    pd.DataFrame(feature_rows).to_csv(out / "features.csv", index=False)
    pd.DataFrame(opi_rows).to_csv(out / "opis.csv", index=False)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
