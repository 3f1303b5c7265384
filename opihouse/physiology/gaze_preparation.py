"""The paper's gaze preprocessing, from a tracker's export to the store."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

import numpy as np

from opihouse.errors import DataIssue
from opihouse.physiology.fixation_filters import Source, own_source, possible_sources, with_movements
from opihouse.physiology.gaze_clock import UNALIGNED, find_clock
from opihouse.physiology.gaze_file import read_gaze
from opihouse.physiology.gaze_samples import GazeFile
from opihouse.physiology.stored import content_key, save_arrays
from opihouse.readers.prepared import Prepared, Row
from opihouse.settings.physiology import GazeSettings
from opihouse.study import Study
from opihouse_udfs.physiology.gaze import DIRECTIONS, SIGNALS, moving_average, resample


def glance_at_gaze(study: Study, paths: Sequence[Path], settings: GazeSettings, *_: object) -> Prepared:
    """Read it whole, but neither align nor classify it."""
    file = read_gaze(paths[0], study.relative(paths[0]), settings)
    return Prepared(possible_sources(file), file.issues, _described(file))


def prepare_gaze(
    study: Study,
    paths: Sequence[Path],
    settings: GazeSettings,
    eeg: Row | None,
    highest_rate_hz: int,
    source: Source | None = None,
) -> Prepared:
    """`source` is that of the fixations, where the study needs another than the file's own."""
    file = read_gaze(paths[0], study.relative(paths[0]), settings)
    clock = find_clock(file, settings, eeg)
    possible = possible_sources(file)
    raw, fixation_filter = with_movements(file, source or own_source(possible, settings), settings)
    measured = moving_average(raw.time_s, raw.measured, settings.smoothing_samples, settings.max_gap_s)
    gaze = replace(raw, time_s=clock.slope * raw.time_s + clock.offset_s, measured=measured)
    for_features = measured.copy()
    for_features[:, DIRECTIONS] = raw.measured[:, DIRECTIONS]
    samples = asdict(replace(gaze, measured=for_features))
    samples["entropy_bin_px"] = np.array(settings.entropy_bin_px, float)

    start_s, stop_s = float(gaze.time_s[0]), float(gaze.time_s[-1] + gaze.interval_s)
    origin_s, rate_hz = start_s, float(min(max(1, round(1 / raw.interval_s)), highest_rate_hz))
    if eeg and clock.alignment != UNALIGNED:
        origin_s, rate_hz = eeg["start_s"], eeg["model_rate_hz"]
        if start_s >= eeg["stop_s"] or stop_s <= eeg["start_s"]:
            cause = f"It runs from {start_s:.0f} s to {stop_s:.0f} s, wholly outside the case's EEG."
            file.issues.append(DataIssue("warning", file.name, cause, "Check the offsets in study.yml."))
    first, last = np.ceil((np.array([start_s, stop_s]) - origin_s) * rate_hz - 1e-6)
    model_time_s = origin_s + np.arange(first, max(last, first + 1)) / rate_hz
    tracked_share = min(1.0, gaze.is_tracked.sum() * gaze.interval_s / (stop_s - start_s))
    signal = resample(gaze, model_time_s, settings.max_gap_s)
    row = {
        "content_key": content_key(signal, *samples.values()),
        "start_s": start_s,
        "stop_s": stop_s,
        # Without timestamps, nothing shows how many rows are missing.
        "observed_share": tracked_share if file.has_timestamps else None,
        "rate_hz": round(1 / raw.interval_s, 3),
        "model_rate_hz": rate_hz,
        "model_start_s": float(model_time_s[0]),
        "channels": SIGNALS,
        "fixation_filter": fixation_filter,
        "alignment": clock.alignment,
        "offset_s": None if clock.alignment == UNALIGNED else clock.offset_s,
    }
    return Prepared(
        row | possible, file.issues, _described(file), partial(save_arrays, signal=signal, gaze=samples)
    )


def _described(file: GazeFile) -> str:
    first_s, last_s = file.gaze.time_s[[0, -1]]
    rate_hz = 1 / file.gaze.interval_s
    return f"{first_s:.1f} to {last_s:.1f} s at {rate_hz:.4g} Hz, {len(file.triggers_s)} triggers"
