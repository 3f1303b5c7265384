"""Paths in three dimensions, beside a reference case's."""

from functools import lru_cache

import numpy as np
import streamlit as st

from opihouse_app import choices, palette, thinning, ui, wording
from opihouse_app.queries import case_traces
from opihouse_app.views import projection
from opihouse_app.warehouse import Row, Warehouse

BUCKETS = 600


def show(
    warehouse: Warehouse, case: Row, segment: Row, tracks: list[str], window: tuple[float, float]
) -> None:
    kinds = {
        "Hands": [track for track in tracks if track in palette.HANDS],
        "Instruments": [track for track in tracks if track.startswith("tool_")],
        "Camera": [track for track in tracks if track == "camera"],
    }
    controls = st.columns(4, gap="medium")
    present = {kind: kind for kind, own in kinds.items() if own}
    shown = kinds[choices.one("Paths of", "tracks", present, at=controls[0])]
    turn_deg = choices.level("Turn (°)", "turn", range(-180, 181, 15), 30, controls[2])
    tilt_deg = choices.level("Tilt (°)", "tilt", range(0, 91, 5), 25, controls[3])
    left, right = st.columns(2, gap="large")
    views = [(left, case["case_id"], window, shown)]
    comparable = case_traces.comparable_segments(warehouse, case, segment)
    with controls[1]:
        if others := [row for row in comparable if set(shown) & set(row["tracks"])]:
            other = choices.narrow(others, "Beside", "beside", wording.case_name, ["case_id"])[0]
            own = [track for track in shown if track in other["tracks"]]
            views.append((right, other["case_id"], (other["start_s"], other["stop_s"]), own))
        else:
            ui.caption("No other recorded case of this procedure has this step, so none is beside it.")

    paths = [
        {track: _path(warehouse, case_id, track, times) for track in own} for _, case_id, times, own in views
    ]
    boxes = [_box(list(own.values())) for own in paths]
    # One scale for both cases and all axes, so that a larger movement looks larger.
    half_mm = 0.52 * np.max([high - low for low, high in boxes], axis=0)
    view = projection.View(half_mm.clip(max(1, half_mm.max() / 4)), turn_deg, tilt_deg)
    colours = {
        track: palette.HANDS.get(track.removeprefix("tool_"), palette.category(at))
        for at, track in enumerate(shown)
    }
    for (place, case_id, (start_s, stop_s), _), drawn, (low, high) in zip(views, paths, boxes, strict=True):
        with place:
            ui.titled(case_id, f"{wording.number(stop_s - start_s)} s, from {start_s:.1f} s")
            centred = {track: positions - (low + high) / 2 for track, positions in drawn.items()}
            projection.draw(view, centred, colours, f"Paths of {case_id}")


@lru_cache(maxsize=16)
def _path(warehouse: Warehouse, case_id: str, track: str, window: tuple[float, float]) -> np.ndarray:
    samples = case_traces.between(case_traces.path(warehouse, case_id, track), *window)
    return samples[thinning.extremes(samples[:, 1:], BUCKETS), 1:]


def _box(paths: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    positions = np.vstack(paths)
    positions = positions[np.isfinite(positions).all(axis=1)]
    return (positions.min(axis=0), positions.max(axis=0)) if len(positions) else (np.zeros(3), np.zeros(3))
