"""Each segment's band power, gaze measures and windows, from the stored recordings."""

from dataclasses import asdict

import numpy as np

from opihouse.errors import DataIssue
from opihouse.physiology.gaze_clock import UNALIGNED
from opihouse.physiology.stored import StoredRecording
from opihouse.readers.prepared import Row
from opihouse.study import Study
from opihouse_udfs.physiology.band_power import BANDS_HZ, frames_within, mean_power
from opihouse_udfs.physiology.gaze_features import gaze_features
from opihouse_udfs.physiology.windows import window_spans

WHOLE = "whole_recording"
TRACKED_SHARE = 0.5  # of a window, for it to count as having gaze
LONGEST_BLINK_S = 0.5

Span = tuple[float, float]


class Signal:
    def __init__(self, study: Study, row: Row) -> None:
        self.row = row
        self.stored = StoredRecording(study.store / row["store_name"])

    def wanted(self, segment: Row) -> Span | None:
        """The segment on this recording's clock, or None if the two cannot be related."""
        if segment["step"] == WHOLE:
            return self.row["start_s"], self.row["stop_s"]
        return None if self.row["alignment"] == UNALIGNED else (segment["start_s"], segment["stop_s"])

    def recorded(self, span: Span) -> Span:
        start_s = max(span[0], self.row["start_s"])
        return start_s, max(start_s, min(span[1], self.row["stop_s"]))


class Eeg(Signal):
    def __init__(self, study: Study, row: Row) -> None:
        super().__init__(study, row)
        self.frames = self.stored.band_power()
        good = {channel["channel"] for channel in row["channel_details"] if channel["status"] == "good"}
        self.columns = [column for column, channel in enumerate(row["channels"]) if channel in good]
        self.is_observed = np.isfinite(self.frames[:, self.columns[0], 0])

    def _frames(self, span: Span) -> slice:
        return frames_within(span[0] - self.row["start_s"], span[1] - self.row["start_s"])

    def has(self, window: Span) -> bool:
        observed = self.is_observed[self._frames(window)]
        return bool(observed.size and observed.all())

    def measures(self, span: Span) -> Row:
        frames = self._frames(span)
        if not self.is_observed[frames].any():
            return {}
        start_s, stop_s = self.recorded(span)
        power = mean_power(self.frames[frames][:, self.columns])
        return {
            "eeg_observed_fraction": self.is_observed[frames].mean()
            * (stop_s - start_s)
            / (span[1] - span[0]),
            "band_power": [
                {"channel": self.row["channels"][column], "band": band, "power_uv2": value}
                for column, values in zip(self.columns, power.tolist(), strict=True)
                for band, value in zip(BANDS_HZ, values, strict=True)
                if np.isfinite(value)
            ],
        }


class Eyes(Signal):
    def __init__(self, study: Study, row: Row) -> None:
        super().__init__(study, row)
        self.gaze, self.entropy_bin_px = self.stored.gaze()

    def has(self, window: Span) -> bool:
        length_s, interval_s = window[1] - window[0], self.gaze.interval_s
        start_s, stop_s = self.recorded(window)
        tracked_s = self.gaze.between(*window).is_tracked.sum() * interval_s
        return bool(stop_s - start_s >= length_s - 2 * interval_s and tracked_s >= TRACKED_SHARE * length_s)

    def measures(self, span: Span) -> Row:
        gaze, interval_s = self.gaze.between(*span), self.gaze.interval_s
        found = gaze_features(gaze, interval_s, self.entropy_bin_px)
        if not found["tracked_s"]:
            return {}
        (start_s, stop_s), length_s = self.recorded(span), span[1] - span[0]
        # No fixation is missed during a blink, so only longer losses count against a total.
        losses_s = np.diff([start_s - interval_s, *gaze.time_s[gaze.is_tracked], stop_s]) - interval_s
        lost_s = losses_s[losses_s > LONGEST_BLINK_S].sum()
        return {
            "gaze_covered_fraction": (stop_s - start_s - lost_s) / length_s,
            "gaze_observed_fraction": self.row["observed_share"] and min(1.0, found["tracked_s"] / length_s),
            "gaze": {name: float(value) for name, value in found.items() if np.isfinite(value)},
        }


def measure_segments(
    study: Study, recordings: list[Row], segments: list[Row], lengths_s: list[float]
) -> list[Row]:
    """One row for each of one case's segments."""
    signals = {row["signal"]: (Eeg if row["signal"] == "eeg" else Eyes)(study, row) for row in recordings}
    rows = [dict(segment, issues=[]) for segment in segments]
    for signal in signals.values():
        outside = []
        for row in rows:
            if span := signal.wanted(row):
                row |= signal.measures(span)
                start_s, stop_s = signal.recorded(span)
                outside += [row] * (stop_s - start_s < (span[1] - span[0]) / 2)
        if outside:
            outside[0]["issues"].append(asdict(_outside_issue(signal.row, outside)))
    for row in rows:
        row["windows"] = [window for length_s in lengths_s for window in _windows(row, signals, length_s)]
    return rows


def _windows(segment: Row, signals: dict[str, Eeg | Eyes], length_s: float) -> list[Row]:
    """Laid along the EEG, with gaze where that is aligned and tracked; otherwise gaze has its own."""
    spans = {
        name: [window for window in window_spans(*signal.recorded(span), length_s) if signal.has(window)]
        for name, signal in signals.items()
        if (span := signal.wanted(segment))
    }
    eyes = signals.get("gaze")
    is_aligned = eyes is not None and eyes.row["alignment"] != UNALIGNED
    found = [(span, True, bool(is_aligned and eyes and eyes.has(span))) for span in spans.get("eeg", [])]
    if not any(has_gaze for *_, has_gaze in found):
        found += [(span, False, True) for span in spans.get("gaze", [])]
    return [
        {"window_s": length_s, "window_number": number, "window_start_s": start_s, "window_stop_s": stop_s}
        | {"has_eeg": has_eeg, "has_gaze": has_gaze}
        for number, ((start_s, stop_s), has_eeg, has_gaze) in enumerate(found, 1)
    ]


def _outside_issue(recording: Row, segments: list[Row]) -> DataIssue:
    first = segments[0]
    cause = (
        f"It covers {recording['start_s']:.1f} s to {recording['stop_s']:.1f} "
        f"s, and {len(segments)} of the case's "
        f"steps lie mostly outside that, such as {first['step']} from {first['start_s']:.1f} s."
    )
    remedy = f"If it started at another time, state that in {recording['signal']}.offsets_s in study.yml."
    return DataIssue("warning", recording["source_file"], cause, remedy, case_id=recording["case_id"])
