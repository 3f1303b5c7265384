"""Idle time, movements and gripper actions, read off a 10 Hz grid so that no source's rate shows in them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from opihouse_udfs.gaps import runs
from opihouse_udfs.geometry import length, travel_mm
from opihouse_udfs.opis.tally import Tally, Ticks
from opihouse_udfs.opis.tracks import Track, find_tracks, groups
from opihouse_udfs.traces import Columns

GRID_HZ = 10.0
# A cell's speed is the net displacement over it and this many cells either side: half a second, in which
# tremor and sensor noise cancel.
MARGIN_CELLS = 2
# A movement must reach this multiple of the moving speed, so that a drift along the threshold is none.
PEAK_FACTOR = 2.0
# A gripper changes state beyond these shares of its range, and is unused if the range is mere noise.
GRIP_LOW, GRIP_HIGH, GRIP_RANGE_OVER_NOISE = 0.4, 0.6, 10.0


@dataclass(frozen=True)
class MovementRules:
    hand_speed_mm_s: float
    tool_speed_mm_s: float
    camera_speed_mm_s: float
    min_grip_range: float

    def speed_mm_s(self, group: str) -> float:
        return float(getattr(self, f"{group}_speed_mm_s"))


class Motion(NamedTuple):
    """By cell of the grid, and NaN where it was not observed."""

    moving: np.ndarray
    straight_mm: np.ndarray  # its movement's start-to-end distance, shared out by travel
    travelled_mm: np.ndarray  # within a movement
    onsets_s: np.ndarray


def onsets_name(subject: str) -> str:
    return "camera_moves" if subject == "camera" else f"{subject}_movements"


def tally_movements(
    tally: Tally, columns: Columns, time_s: np.ndarray, rules: MovementRules, anchor_s: float
) -> dict[str, np.ndarray]:
    """Add what accrues over time to the tally, and return the times of what is counted.

    A track moves while its net speed over half a second reaches its threshold. So slow, fine work counts as
    idle, and two movements with a briefer pause between them may count as one.
    """
    grid = _Grid(time_s, anchor_s)
    tracks = find_tracks(columns)
    motions = {track.subject: _motion(track, columns, grid, rules) for track in tracks}
    for group, members in groups(tracks).items():
        motions[group] = _together([motions[track.subject] for track in members])
    counted = {
        onsets_name(subject): (motion.onsets_s, np.isnan(motion.moving))
        for subject, motion in motions.items()
    }
    counted |= _gripper_actions([track for track in tracks if track.grip in columns], columns, grid, rules)
    motions.pop("camera", None)
    gains = {}
    for subject, motion in motions.items():
        gains[f"{subject}_moving_time_s"] = motion.moving * grid.ticks.elapsed_s
        gains[f"{subject}_idle_time_s"] = (1 - motion.moving) * grid.ticks.elapsed_s
        gains[f"{subject}_straight_mm"] = motion.straight_mm
        gains[f"{subject}_travelled_mm"] = motion.travelled_mm
    tally.add(gains, np.reshape([*gains.values()], (-1, len(grid.ticks.at_s))), grid.ticks)
    tally.add_unobserved({name: mask for name, (_, mask) in counted.items()}, grid.ticks)
    return {name: times_s for name, (times_s, _) in counted.items()}


class _Grid:
    """Cells with an edge at `anchor_s`. The first and the last take in what is left of the recording."""

    def __init__(self, time_s: np.ndarray, anchor_s: float) -> None:
        first, last = ((time_s[[0, -1]] - anchor_s) * GRID_HZ).round(6)
        edges_s = anchor_s + np.arange(np.ceil(first), np.floor(last) + 1) / GRID_HZ
        if len(edges_s) < 2:
            edges_s = time_s[[0, -1]]
        width_s = float(edges_s[1] - edges_s[0])
        at_s = edges_s[:-1] + width_s / 2
        edges_s[[0, -1]] = time_s[[0, -1]]
        self.anchor = int(at_s.searchsorted(anchor_s))
        self.edges_s, self.ticks = edges_s, Ticks(at_s, np.diff(edges_s), width_s, width_s)
        place = np.interp(edges_s, time_s, np.arange(len(time_s), dtype=float))
        self.before = place.astype(np.intp)
        self.share = place - self.before
        self.after = self.before + (self.share > 0)

    def sample(self, values: np.ndarray) -> np.ndarray:
        before = values.take(self.before)
        return before + (values.take(self.after) - before) * self.share


def _motion(track: Track, columns: Columns, grid: _Grid, rules: MovementRules) -> Motion:
    position_mm = [grid.sample(columns[name]) for name in track.position]
    moving_mm_s = rules.speed_mm_s(track.group)
    travel = travel_mm(position_mm)
    speed = _net_speed_mm_s(position_mm, grid.edges_s)
    unobserved = np.isnan(travel)
    if unobserved.any():
        # No displacement is taken across a gap.
        unobserved = np.convolve(unobserved, np.ones(2 * MARGIN_CELLS + 1))[MARGIN_CELLS:-MARGIN_CELLS] > 0
        speed[unobserved] = travel[unobserved] = 0
    moving = speed >= moving_mm_s
    first, stop = runs(moving).T
    is_movement = np.maximum.reduceat(speed, first) >= PEAK_FACTOR * moving_mm_s
    first, stop = first[is_movement], stop[is_movement]
    cuts = np.column_stack([first, stop]).ravel()
    path_mm = np.add.reduceat(np.append(travel, 0), cuts)[::2]
    distance_mm = length(*(axis[stop] - axis[first] for axis in position_mm))
    # Stretches between movements alternate with the movements themselves.
    lengths = np.diff(cuts, prepend=0, append=len(travel))
    shares = np.zeros((2, len(lengths)))
    shares[0, 1::2] = np.divide(distance_mm, path_mm, out=np.zeros(len(first)), where=path_mm > 0).clip(max=1)
    shares[1, 1::2] = 1
    state = moving.astype(float)
    state[unobserved] = travel[unobserved] = np.nan
    straight_mm, travelled_mm = np.repeat(shares, lengths, axis=1) * travel
    # A movement that emerges from a gap began unseen, perhaps before it.
    is_seen = ~unobserved[(first - 1).clip(0)]
    # The window shows a movement a little early, which must not put the first one before the work.
    onsets = np.where((first < grid.anchor) & (stop > grid.anchor), grid.anchor, first)
    return Motion(state, straight_mm, travelled_mm, grid.ticks.at_s[onsets[is_seen]])


def _net_speed_mm_s(position_mm: list[np.ndarray], edges_s: np.ndarray) -> np.ndarray:
    def change(values: np.ndarray) -> np.ndarray:
        """Over each cell's window, which is cut short at the recording's ends."""
        window, padded = 2 * MARGIN_CELLS + 1, np.pad(values, MARGIN_CELLS, "edge")
        return padded[window:] - padded[:-window]

    return length(*map(change, position_mm)) / change(edges_s)


def _together(motions: list[Motion]) -> Motion:
    """A group moves while any of its tracks does."""
    *by_cell, onsets_s = zip(*motions, strict=True)
    moving, straight_mm, travelled_mm = (np.sum(parts, axis=0) for parts in by_cell)
    return Motion(np.minimum(moving, 1), straight_mm, travelled_mm, np.concatenate(onsets_s))


def _gripper_actions(
    tracks: list[Track], columns: Columns, grid: _Grid, rules: MovementRules
) -> Mapping[str, tuple[np.ndarray, np.ndarray]]:
    """The times of each gripper's and group's actions, and the cells in which it was not observed."""
    found = {}
    for track in tracks:
        grip = grid.sample(columns[track.grip])
        changes = grip_changes(grip, rules.min_grip_range)
        found[track.subject] = grid.ticks.at_s[changes - 1], np.isnan(grip[1:] + grip[:-1])
    for group, members in groups(tracks).items():
        times_s, masks = zip(*(found[track.subject] for track in members), strict=True)
        found[group] = np.concatenate(times_s), np.any(masks, axis=0)
    return {f"{subject}_gripper_actions": actions for subject, actions in found.items()}


def grip_changes(grip: np.ndarray, min_range: float) -> np.ndarray:
    """Where a gripper has just opened or closed, in any unit and with either sign.

    A change must cross the middle fifth of the recording's own range, so a partial squeeze is missed.

    >>> grip_changes(np.repeat([0, 1, 0.45, 1, 0.0], 8), min_range=0.1).tolist()
    [8, 32]
    """
    seen = grip[~np.isnan(grip)]
    if len(seen) < 3:
        return np.zeros(0, int)
    # The median of three neighbours keeps one stray value from setting the range.
    steady = seen[2:].clip(np.minimum(seen[:-2], seen[1:-1]), np.maximum(seen[:-2], seen[1:-1]))
    lowest, extent = steady.min(), np.ptp(steady)
    if extent < min_range or np.mean(np.abs(np.diff(seen, 2)) * GRIP_RANGE_OVER_NOISE > extent) > 0.5:
        return np.zeros(0, int)
    # A gap is a third state, so that no change is inferred across it.
    state = (grip > lowest + GRIP_HIGH * extent).astype(np.int8) - (grip < lowest + GRIP_LOW * extent)
    state[np.isnan(grip)] = 2
    decided = np.flatnonzero(state)
    return decided[1:][state[decided[1:]] * state[decided[:-1]] == -1]
