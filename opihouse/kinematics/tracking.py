"""Find positions that a tracker, not a surgeon, produced.

Real recordings hold lone steps of 1.6 m/s and instruments that rest exactly still for half a minute, so
neither speed nor stillness alone is a fault. Each rule here needs a break in the movement.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from opihouse.errors import DataIssue
from opihouse.kinematics.file_mappings import for_file
from opihouse.kinematics.track_columns import LoggedTrack, blanked
from opihouse.kinematics.units import refuse_if_metres, refuse_if_too_fast
from opihouse.readers import limits
from opihouse.settings.input_files import RecordingChecks
from opihouse_udfs.gaps import runs, usual_interval_s
from opihouse_udfs.geometry import travel_mm
from opihouse_udfs.traces import HANDS

# A jump is this many times the median of the steps around it.
JUMP_RATIO = 8
NEIGHBOURS = 5
# In a slow log a step counts as if it took this long, since no hand keeps up top speed for a second.
LONGEST_BURST_S = 0.125
# A step that is undone within a few samples is a glitch at this share of a jump's size.
SPIKE_SHARE = 0.15
SPIKE_SAMPLES = 3
MIN_BREAK_MM = 2
EXCURSION_S = 1
# Kept out on each side of a lasting jump: too much for the default rule on gaps to bridge.
MARGIN_S, MARGIN_SAMPLES = 0.2, 2
# The step that ends a freeze is this many times the track's 95th percentile.
CATCH_UP_RATIO = 3
SHIFT, AT_ORIGIN = "jumps by", "is logged as 0, 0, 0"
DEAD_HAND_S, DEAD_HAND_FROM_HZ = 10, 10


@dataclass(frozen=True)
class _Path:
    """A track's observed samples. Step i leads from sample i to sample i + 1."""

    rows: np.ndarray
    time: np.ndarray
    axes: list[np.ndarray]
    steps_mm: np.ndarray
    interval_s: float

    @classmethod
    def observed(cls, time: np.ndarray, axes: list[np.ndarray], interval_s: float) -> "_Path":
        rows = np.arange(len(time))
        if (missing := np.isnan(axes[0])).any():
            rows = rows[~missing]
            time, axes = time[rows], [axis[rows] for axis in axes]
        return cls(rows, time, axes, travel_mm(axes), interval_s)

    def distance_mm(self, first: int, second: int) -> float:
        return float(np.linalg.norm([axis[first] - axis[second] for axis in self.axes]))

    def breaks(self, limit_mm: float) -> np.ndarray:
        """Steps that cover more than the limit per interval, and dwarf the steps around them."""
        at = np.flatnonzero(self.steps_mm > max(limit_mm, MIN_BREAK_MM))
        if not len(at):
            return at
        intervals = np.maximum((self.time[at + 1] - self.time[at]) / self.interval_s, 1)
        # A log that is faster than its tracker repeats each position, so only moves are compared.
        moves = np.flatnonzero(self.steps_mm)
        own = np.searchsorted(moves, at)[:, None]
        beside = own + np.r_[-NEIGHBOURS:0, 1 : NEIGHBOURS + 1]
        beside = np.where((beside < 0) | (beside >= len(moves)), 2 * own - beside, beside)
        around = moves.take(beside, mode="clip")
        is_near = np.abs(around - at[:, None]) <= max(NEIGHBOURS, EXCURSION_S / self.interval_s)
        counts = is_near & (beside >= 0) & (beside < len(moves))
        # The lower median, which a burst of glitches does not lift.
        usual_mm = np.sort(np.where(counts, self.steps_mm[around], 0), axis=1)[:, NEIGHBOURS - 1]
        return at[self.steps_mm[at] / intervals > np.maximum(limit_mm, JUMP_RATIO * usual_mm)]


Fault = tuple[int, int, str]  # the first and last sample of a path, and what is wrong with them


def _zeros(path: _Path) -> Iterator[Fault]:
    """Lost tracking that was logged as 0, 0, 0. A path that passes through the origin gets there smoothly."""
    at_origin = (path.axes[0] == 0) & (path.axes[1] == 0) & (path.axes[2] == 0)
    if not at_origin.any():
        return
    leaves = at_origin[1:] != at_origin[:-1]
    usual = path.steps_mm[~leaves & (path.steps_mm > 0)]
    if len(usual):
        far_mm = max(CATCH_UP_RATIO * float(np.percentile(usual, 95)), 5 * MIN_BREAK_MM)
        for first, after in runs(at_origin):
            edges = [step for step in (first - 1, after - 1) if 0 <= step < len(path.steps_mm)]
            if (path.steps_mm[edges] > far_mm).all():
                yield first, after - 1, AT_ORIGIN


def _stops_dead(path: _Path, at: int, median_mm: float) -> bool:
    """A hand slows down before it rests. Only a drawn line stops dead from an even speed."""
    before = path.steps_mm[max(at - 4 * NEIGHBOURS, 0) : at]
    return bool(
        len(before) > 1
        and before[-NEIGHBOURS:].min() > median_mm / 5
        and before[:-1].std() > 0.01 * before.mean()
        and before[-2:].mean() > before.mean() / 2
    )


def _freezes(path: _Path, logged_time: np.ndarray, frozen_s: float, may_be_dead: bool) -> Iterator[Fault]:
    """A pause resumes from where it stopped. A frozen track turns up elsewhere, or never moves again.

    `logged_time` includes the samples that other rules took out, as a tracker often wobbles on its return.
    """
    still = path.steps_mm == 0
    if not still.any() or (~still).sum() < 4 * NEIGHBOURS:
        return
    pauses = runs(still)
    is_long = (np.diff(path.time[pauses]) >= frozen_s) & (np.diff(pauses) > SPIKE_SAMPLES)
    if not is_long.any():
        return
    median_mm, high_mm = np.percentile(path.steps_mm[~still], [50, 95])
    for first, last in pauses[is_long[:, 0]]:
        if last < len(still):
            following = path.steps_mm[last + 1 : last + 1 + NEIGHBOURS]
            next_s = logged_time[logged_time.searchsorted(path.time[last], "right")]
            is_adjacent = next_s - path.time[last] < 2.5 * path.interval_s
            usual_mm = max(high_mm, np.median(following)) if following.any() else np.inf
            leap_mm = path.steps_mm[last]
            is_sudden = is_adjacent and leap_mm > CATCH_UP_RATIO * usual_mm
            # A dropout or an unsteady return hides how sudden the leap is, so the stop must show the fault.
            is_far = leap_mm > CATCH_UP_RATIO * high_mm
            if leap_mm > MIN_BREAK_MM and (is_sudden or (is_far and _stops_dead(path, first, median_mm))):
                yield first + 1, last, "is frozen and then catches up"
        elif (
            may_be_dead
            and path.time[last] - path.time[first] >= DEAD_HAND_S
            and _stops_dead(path, first, median_mm)
        ):
            yield first + 1, last, "stops dead in mid-movement and stays frozen"


def _excursions(path: _Path, jump_mm: float, spike_mm: float) -> Iterator[Fault]:
    """Samples that a jump leads away to and another leads back from, or that an end of the log cuts off."""
    breaks = path.breaks(spike_mm)
    if not len(breaks):
        return
    jumps = set(path.breaks(jump_mm).tolist())
    done = -1
    for index, out in enumerate(breaks):
        if out <= done:
            continue
        for back in breaks[index + 1 : index + 1 + 2 * NEIGHBOURS]:
            is_brief = back - out <= SPIKE_SAMPLES
            is_stuck = not path.steps_mm[out + 1 : back].any() and back - out < len(path.time) / 2
            may_last = out in jumps and (path.time[back] - path.time[out + 1] <= EXCURSION_S or is_stuck)
            if (is_brief or may_last) and path.distance_mm(out, back + 1) < path.steps_mm[out] / 2:
                yield out + 1, back, "jumps away and back"
                done = back
                break
        else:
            last = len(path.time) - 1
            if (
                out in jumps
                and out < last / 2
                and (out < SPIKE_SAMPLES or not path.steps_mm[:out].any())
                and path.steps_mm[out + 1 :].any()
            ):
                yield 0, out, "starts with a stale position"
            elif out in jumps and (
                last - out <= SPIKE_SAMPLES
                or (path.steps_mm[:out].any() and not path.steps_mm[out + 1 :].any())
            ):
                yield out + 1, last, "ends with a jump"


def _shifts(path: _Path, jump_mm: float) -> Iterator[Fault]:
    margin = max(MARGIN_SAMPLES, round(MARGIN_S / path.interval_s))
    for step in path.breaks(jump_mm):
        yield (
            max(step + 1 - margin, 0),
            min(step + margin, len(path.time) - 1),
            f"{SHIFT} {path.steps_mm[step]:,.0f} mm",
        )


def _a_hand_moves_at_the_end(tracks: Mapping[str, LoggedTrack], interval_s: float) -> bool:
    samples = int(DEAD_HAND_S / interval_s)
    axes = [axis[-samples:] for hand in HANDS if hand in tracks for axis in tracks[hand].position_mm]
    return any((np.abs(np.diff(axis)) > 0).any() for axis in axes)


def _without_faults(
    time: np.ndarray, track: LoggedTrack, path: _Path, checks: RecordingChecks, may_be_dead: bool
) -> tuple[LoggedTrack, list[Fault]]:
    """Apply each rule to what the rules before it left. The faults come back as rows of `time`."""
    jump_mm = checks.max_speed_mm_s * min(path.interval_s, LONGEST_BURST_S)
    spike_mm = min(jump_mm, SPIKE_SHARE * checks.max_speed_mm_s * path.interval_s)
    rules: list[Callable[[_Path], Iterator[Fault]]] = [
        _zeros,
        partial(_excursions, jump_mm=jump_mm, spike_mm=spike_mm),
        partial(_freezes, logged_time=path.time, frozen_s=checks.frozen_s, may_be_dead=may_be_dead),
        partial(_shifts, jump_mm=jump_mm),
    ]
    found = []
    for rule in rules:
        if len(path.time) > NEIGHBOURS and (faults := list(rule(path))):
            distrusted = np.zeros(len(time), bool)
            for first, last, what in faults:
                distrusted[path.rows[first] : path.rows[last] + 1] = True
                found.append((path.rows[first], path.rows[last], what))
            track = LoggedTrack(
                blanked(track.position_mm, distrusted), blanked(track.quaternion, distrusted), track.grip
            )
            path = _Path.observed(time, track.position_mm, path.interval_s)
    return track, sorted(found)


def _remedy(file: str, what: str) -> str:
    if what == AT_ORIGIN:
        return "Export the log again if the tracking was not lost."
    # A freeze that is let through may still end in a jump.
    limit = "frozen_s: SECONDS, " * ("frozen" in what) + "max_speed_mm_s: SPEED"
    return f"If the movement is real, raise the limits: {for_file(file, f'checks: {{{limit}}}')}."


def trusted_tracks(
    file: str, lines: np.ndarray, time: np.ndarray, tracks: Mapping[str, LoggedTrack], checks: RecordingChecks
) -> tuple[dict[str, LoggedTrack], list[DataIssue], list[tuple[float, str]]]:
    """The tracks with NaN for what cannot be trusted, the issues, and when which track jumped for good.

    Positions in the wrong unit raise `BadFileError`.
    """
    interval_s = usual_interval_s(time)
    hands_should_move = interval_s <= 1 / DEAD_HAND_FROM_HZ and _a_hand_moves_at_the_end(tracks, interval_s)
    trusted, issues, shifts = {}, [], []
    for name, track in tracks.items():
        path = _Path.observed(time, track.position_mm, interval_s)
        if not len(path.time):
            continue
        refuse_if_too_fast(file, name, path.steps_mm, interval_s, checks)
        kept, faults = _without_faults(time, track, path, checks, name in HANDS and hands_should_move)
        if not faults or not np.isnan(kept.position_mm[0]).all():
            trusted[name] = kept
        shifts += [
            (float(time[first] + time[last]) / 2, name) for first, last, what in faults if SHIFT in what
        ]
        for count, (first, last, what) in enumerate(faults[: limits.MAX_ISSUES_OF_A_KIND], 1):
            cause = (
                f"The track {name} {what}: {last - first + 1:,} sample(s) from {time[first]:.2f} s count as "
                "missing."
            )
            if count == limits.MAX_ISSUES_OF_A_KIND < len(faults):
                cause += f" There are {len(faults) - count:,} more such faults."
            issues.append(DataIssue("warning", file, cause, _remedy(file, what), int(lines[first])))
    refuse_if_metres(file, trusted, checks)
    return trusted, issues, shifts
