"""Turn a bag into a robot log in the standard long layout.

Each arm keeps its own samples. A build must see them to find jumps and freezes, which interpolation blurs.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from opihouse.importers.framework.contribution import Contribution
from opihouse.importers.ros.bags import Bag
from opihouse.importers.ros.clocks import MOST_AGE_S, Samples, on_bag_clock
from opihouse.importers.ros.messages import GRIPS, PEDALS, POSES, Messages, message_counts, read_messages
from opihouse.importers.ros.topics import LOCAL_POSE, Topics, choose_topics
from opihouse.kinematics.pedals import STANDARD_SUFFIX
from opihouse.kinematics.robot_log import PEDAL_ROWS, TRACK_COLUMN
from opihouse.kinematics.streams import MAX_INTERPOLATED_INTERVALS
from opihouse.kinematics.track_columns import MM_PER_UNIT
from opihouse.readers.limits import MAX_RECORDING_S
from opihouse_udfs.gaps import usual_interval_s

RELEASED, PRESSED, TAPPED = 0, 1, 2
# Without a head sensor, a dVRK moves only while the coag pedal is held.
PRESENCE_SHARE = 0.8
STILL_CAMERA_M = 0.001
PEDAL_RATE_HZ = 100


def read_recording(bag: Bag, named: Mapping[str, str], out: Contribution) -> pl.DataFrame:
    with bag.open() as readers:
        topics = choose_topics(bag.file, message_counts(readers), named)
        wanted = dict.fromkeys(topics.poses.values(), POSES) | dict.fromkeys(topics.grips.values(), GRIPS)
        messages = read_messages(bag.file, readers, wanted | {topic: PEDALS for _, topic in topics.pedals})

    def sampled(topics_by_track: dict[str, str], width: int) -> dict[str, Samples]:
        found = {}
        for track, topic in topics_by_track.items():
            values = messages[topic].values[:, :width]
            # A position of 0, 0, 0 is that of an arm that is not ready, or of a lost marker.
            is_usable = np.isfinite(values).all(axis=1) & (values.any(axis=1) | (width == 1))
            samples = on_bag_clock(bag.file, topic, messages[topic], is_usable, out.options.clock)
            if len(samples.time_s) < 2:
                out.skip(f"{bag.file.name}, {topic}", "It has fewer than two usable samples.")
            else:
                found[track] = samples
        return found

    poses, grips = sampled(topics.poses, 3), sampled(topics.grips, 1)
    if not (limbs := [track for track in poses if track != "camera"]):
        raise bag.file.error("No hand or instrument has positions.", "Record the arms once they are homed.")
    parts = [_track_rows(track, samples, grips.get(track)) for track, samples in poses.items()]
    if pedals := _pedal_presses(bag, topics, messages, {track: poses[track] for track in limbs}, out):
        first_s = min(poses[track].time_s[0] for track in limbs)
        last_s = min(max(poses[track].time_s[-1] for track in limbs), MAX_RECORDING_S)
        time_s = np.arange(np.floor(first_s * PEDAL_RATE_HZ), last_s * PEDAL_RATE_HZ + 1) / PEDAL_RATE_HZ
        columns = {event + STANDARD_SUFFIX: _press_column(time_s, at_s) for event, at_s in pedals.items()}
        parts.append(pl.DataFrame({"time_s": time_s, TRACK_COLUMN: PEDAL_ROWS} | columns))
    _note_choices(topics, poses, out)
    return pl.concat(parts, how="diagonal")


def _track_rows(track: str, pose: Samples, grip: Samples | None) -> pl.DataFrame:
    """ROS gives lengths in metres."""
    position_mm, quaternion = pose.values[:, :3].T * MM_PER_UNIT["m"], pose.values[:, 3:].T
    columns = dict(
        zip(("x_mm", "y_mm", "z_mm", "qw", "qx", "qy", "qz"), (*position_mm, *quaternion), strict=True)
    )
    if grip:
        columns["grip"] = _grip_at(pose.time_s, grip)
    return pl.DataFrame({"time_s": pose.time_s, TRACK_COLUMN: track} | columns, nan_to_null=True)


def _pedal_presses(
    bag: Bag,
    topics: Topics,
    messages: Mapping[str, Messages],
    limbs: Mapping[str, Samples],
    out: Contribution,
) -> dict[str, list[float]]:
    """The times of each event whose pedal the bag holds."""
    tools = [samples for track, samples in limbs.items() if track.startswith("tool_")] or [*limbs.values()]
    presses_s: dict[str, list[float]] = defaultdict(list)
    for event, topic in topics.pedals:
        at_s, states = _pedal_states(messages[topic], tools[0])
        is_named = any(option.startswith(f"{event}=") for option in out.options.topics)
        if topic.endswith("/coag") and not is_named and _is_held_to_move(at_s, states, tools):
            reason = "It is held down while the arms move, so it shows presence and not energy."
            out.skip(f"{bag.file.name}, {topic}", f"{reason} To count it, add --topic {event}={topic}.")
        elif len(states):
            presses_s[event] += _presses_s(at_s, states).tolist()
    return presses_s


def _is_held_to_move(at_s: np.ndarray, states: np.ndarray, arms: Sequence[Samples]) -> bool:
    steps = np.concatenate([np.linalg.norm(np.diff(arm.values[:, :3], axis=0), axis=1) for arm in arms])
    # A pedal whose first message is a release was down until then, unless that is the latched one.
    was_down = len(states) and states[0] == RELEASED and at_s[0] > MOST_AGE_S
    latest = at_s.searchsorted(np.concatenate([arm.time_s[1:] for arm in arms]))
    is_down = np.r_[bool(was_down), states == PRESSED][latest]
    return bool(steps[is_down].sum() > PRESENCE_SHARE * steps.sum())


def _grip_at(time_s: np.ndarray, grip: Samples) -> np.ndarray:
    padded_s = np.r_[-np.inf, grip.time_s, np.inf]
    between_s = padded_s[padded_s.searchsorted(time_s)] - padded_s[padded_s.searchsorted(time_s, "right") - 1]
    is_seen = between_s <= MAX_INTERPOLATED_INTERVALS * usual_interval_s(grip.time_s)
    return np.where(is_seen, np.interp(time_s, grip.time_s, grip.values[:, 0]), np.nan)


def _pedal_states(pedal: Messages, arm: Samples) -> tuple[np.ndarray, np.ndarray]:
    """A pedal's messages are too few to check its clock, so each is timed as the arm's beside it."""
    known = ~np.isnan(pedal.values[:, 0])
    arrival_s, order = pedal.arrival_s[known], arm.arrival_s.argsort(kind="stable")
    lag_s = np.interp(arrival_s, arm.arrival_s[order], (arm.arrival_s - arm.time_s)[order])
    return np.maximum.accumulate(arrival_s - lag_s), pedal.values[known, 0]


def _presses_s(at_s: np.ndarray, states: np.ndarray) -> np.ndarray:
    """The dVRK sends a quick tap in place of a press and a release."""
    is_press = (states == TAPPED) | ((states == PRESSED) & (np.r_[0, states[:-1]] != PRESSED))
    # A latched topic opens by repeating the last message from before the bag.
    is_press[0] &= at_s[0] > MOST_AGE_S
    return at_s[is_press]


def _press_column(time_s: np.ndarray, all_presses_s: Sequence[float]) -> np.ndarray:
    """1 at the first sample of each press. Presses within a sample of each other are moved apart."""
    presses_s = np.array([at_s for at_s in sorted(all_presses_s) if at_s > time_s[0]])
    spacing = 2 * np.arange(len(presses_s))
    rows = np.maximum.accumulate(time_s.searchsorted(presses_s) - spacing) + spacing
    column = np.zeros(len(time_s), np.int8)
    column[rows[rows < len(time_s)]] = 1
    return column


def _note_choices(topics: Topics, poses: Mapping[str, Samples], out: Contribution) -> None:
    used = [f"{track} from {topics.poses[track]}" for track in poses]
    used += [f"{track}_grip from {topic}" for track, topic in topics.grips.items()]
    used += [f"{event} from {topic}" for event, topic in topics.pedals]
    out.note(f"Topics: {', '.join(used)}.")
    if "camera" in poses and np.ptp(poses["camera"].values[:, :3], axis=0).max() > STILL_CAMERA_M:
        for track, topic in topics.poses.items():
            if "/PSM" in topic and not topic.endswith(tuple(LOCAL_POSE.split("|"))):
                out.note(
                    f"The camera moves, and the dVRK gives {topic} relative to it, so the path of {track} "
                    "may include the camera's. Record local/measured_cp to avoid that."
                )
