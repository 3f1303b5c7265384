"""Simulate a surgeon's hands, instruments and camera as sums of minimum-jerk submovements."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

MOTION_SCALE = 1 / 3  # of the instruments against the hands
CLUTCH_S = 1.5
SENSOR_NOISE_MM = 0.004
NO_TIMES = np.empty(0)


@dataclass(frozen=True)
class Style:
    """How one surgeon moves on one day. The factors are 1 for a typical surgeon."""

    skill: float = 0.6
    """From 0 to 1. Skill brings a steadier rhythm, fewer pauses and corrections, and a compact field."""
    tempo: float = 1.0
    reach: float = 1.0
    fidget: float = 1.0
    hesitancy: float = 1.0
    coupling: float = 1.0
    tremor_mm: float = 0.06
    tremor_hz: float = 9.0
    separation_mm: float = 170.0
    dominant_hand: str = "right"


class Phase(NamedTuple):
    """From `start_s` on, reaches and wrist turns are scaled by these factors."""

    start_s: float
    reach: float
    twist: float


class Moves(NamedTuple):
    """Submovements that follow one another without overlap."""

    start_s: np.ndarray
    duration_s: np.ndarray

    def where(self, keep: np.ndarray) -> "Moves":
        return Moves(self.start_s[keep], self.duration_s[keep])

    def outside(self, holds: "Moves") -> "Moves":
        """Leave out those that touch any of `holds`, which may overlap each other."""
        begun = np.searchsorted(np.sort(holds.start_s), self.start_s + self.duration_s)
        ended = np.searchsorted(np.sort(holds.start_s + holds.duration_s), self.start_s)
        return self.where(begun == ended)


TYPICAL = Style()


def simulate_recording(
    rng: np.random.Generator,
    duration_s: float,
    rate_hz: float,
    style: Style = TYPICAL,
    *,
    instruments: bool = True,
    phases: Sequence[Phase] = (Phase(0, 1, 1),),
    events: Mapping[str, np.ndarray] | None = None,
) -> dict[str, np.ndarray]:
    """Return the columns of a recording: both hands and, by default, an instrument for each.

    With `events` (times by name) there is a camera too. The instruments rest during each `camera_clutch`
    while the camera moves, and during each `hand_clutch` while the hands are repositioned.
    """
    time = np.arange(round(duration_s * rate_hz) + 1) / rate_hz
    clutch = {
        name: _clutches((events or {}).get(name, NO_TIMES)) for name in ("camera_clutch", "hand_clutch")
    }
    pauses = _rhythm(rng, duration_s, (65 + 70 * style.skill) / style.hesitancy, 1.5, 9 - 3 * style.skill)
    holds = Moves(*map(np.concatenate, zip(pauses, *clutch.values(), strict=True)))
    dominant = _reaches(rng, duration_s, style)
    columns = {"time_s": time}
    for side, sign in (("left", -1), ("right", 1)):
        leads = side == style.dominant_hand
        reaches = (dominant if leads else _assist(rng, duration_s, style, dominant)).outside(holds)
        interval_s = 0.9 / style.fidget
        corrections = _rhythm(rng, duration_s, interval_s, 4, 0.8).outside(holds)
        # A novice's other hand does less of the work.
        share = 1 if leads else 0.6 + 0.3 * style.skill
        reach, twist = _phase_factors(phases, reaches) * share
        field_mm = 17 * style.reach * (1.5 - 0.8 * style.skill) * np.array([[1.2], [1.0], [0.8]])
        task = _travel(time, reaches, _targets(rng, 3, reaches) * field_mm * reach)
        task += _travel(time, corrections, _targets(rng, 3, corrections) * (3.6 - 1.1 * style.skill) * share)
        tremor = _tremor(rng, time, style)
        hand = task + tremor + [[sign * style.separation_mm / 2], [0], [420]]
        for moves in clutch.values():
            if len(moves.start_s):
                hand += _travel(time, moves, _targets(rng, 3, moves) * 14)
        columns |= _positions(rng, side, hand)
        if instruments:
            # The robot scales the hands' motion down and filters most of their tremor.
            tip = (task + 0.2 * tremor) * MOTION_SCALE + [[sign * 18], [0], [95]]
            columns |= _positions(rng, f"tool_{side}", tip)
            turn_rad = _travel(time, reaches, _targets(rng, 3, reaches) * [[0.25], [0.25], [0.6]] * twist)
            turn_rad += _travel(
                time, corrections, _targets(rng, 3, corrections) * (0.08 - 0.04 * style.skill)
            )
            columns |= _orientation(f"tool_{side}", turn_rad + np.array([[0.3], [sign * 0.5], [0]]))
            columns[f"tool_{side}_grip"] = _grip(rng, time, style, holds)
    if events is not None:
        moves = clutch["camera_clutch"]
        columns |= _positions(rng, "camera", _travel(time, moves, _targets(rng, 3, moves) * 6))
    return columns


def simulate_events(rng: np.random.Generator, duration_s: float, style: Style) -> dict[str, np.ndarray]:
    """Draw the times of pedal presses. Skilled surgeons move the camera more and clutch less."""
    per_min = {
        "camera_clutch": 0.8 + 1.6 * style.skill,
        "energy_use": 0.7,
        "hand_clutch": 2.2 - 1.6 * style.skill,
    }
    return {
        name: _rhythm(rng, duration_s - CLUTCH_S, 60 / rate, 2, CLUTCH_S).start_s
        for name, rate in per_min.items()
    }


def _rhythm(
    rng: np.random.Generator, duration_s: float, interval_s: float, regularity: float, move_s: float
) -> Moves:
    """Gamma-distributed intervals, which are steadier the higher the `regularity`."""
    count = int(1.5 * duration_s / interval_s) + 20
    intervals = rng.gamma(regularity, interval_s / regularity, count) + 0.15
    starts = np.cumsum(intervals) - intervals[0] * rng.random()
    durations = np.minimum(move_s * rng.lognormal(0, 0.25, count - 1), intervals[1:])
    return Moves(starts[:-1], durations).where(starts[:-1] < duration_s)


def _reaches(rng: np.random.Generator, duration_s: float, style: Style) -> Moves:
    interval_s = (9.4 - 1.7 * style.skill) / style.tempo
    return _rhythm(rng, duration_s, interval_s, 3 + 3 * style.skill, 2.2 / style.tempo)


def _assist(rng: np.random.Generator, duration_s: float, style: Style, dominant: Moves) -> Moves:
    """The other hand joins some of the dominant hand's reaches, and makes its own in between."""
    together = min((0.25 + 0.35 * style.skill) * style.coupling, 1)
    joined = dominant.where(rng.random(len(dominant.start_s)) < together)
    joined = joined._replace(start_s=joined.start_s + rng.uniform(0.05, 0.3))
    own = _reaches(rng, duration_s, style).outside(joined)
    own = own.where(rng.random(len(own.start_s)) < 1.2 - together)
    both = Moves(*map(np.concatenate, zip(joined, own, strict=True)))
    return both.where(np.argsort(both.start_s))


def _clutches(times_s: np.ndarray) -> Moves:
    return Moves(times_s, np.minimum(CLUTCH_S, np.diff(times_s, append=np.inf)))


def _phase_factors(phases: Sequence[Phase], moves: Moves) -> np.ndarray:
    """The reach and twist factors of each of `_targets`."""
    table = np.array(phases, dtype=float).T
    current = np.searchsorted(table[0], np.append(0, moves.start_s), side="right") - 1
    return table[1:, current.clip(0)]


def _targets(rng: np.random.Generator, axes: int, moves: Moves) -> np.ndarray:
    """A starting point, then where each submovement ends."""
    return rng.standard_normal((axes, len(moves.start_s) + 1))


def _travel(time: np.ndarray, moves: Moves, targets: np.ndarray) -> np.ndarray:
    """Go from target to target with minimum jerk, resting in between. Returns (axis, sample)."""
    samples = np.diff(np.searchsorted(time, moves.start_s), prepend=0, append=len(time))
    elapsed = time - np.append(0, moves.start_s).repeat(samples)
    u = np.minimum(elapsed / np.append(1, moves.duration_s).repeat(samples), 1)
    remaining = 1 - u * u * u * (10 + u * (6 * u - 15))
    path = np.diff(targets, prepend=targets[:, :1]).repeat(samples, axis=1)
    path *= -remaining
    path += targets.repeat(samples, axis=1)
    return path


def _tremor(rng: np.random.Generator, time: np.ndarray, style: Style) -> np.ndarray:
    """An oscillation whose strength and phase wander from second to second."""
    seconds = np.arange(time[-1] + 2)
    phase = np.interp(time, seconds, np.cumsum(rng.normal(2 * np.pi * style.tremor_hz, 2, len(seconds))))
    strength = np.interp(time, seconds, rng.rayleigh(style.tremor_mm, len(seconds)))
    return rng.normal(0, 0.6, (3, 2)) @ (strength * [np.sin(phase), np.cos(phase)])


def _grip(rng: np.random.Generator, time: np.ndarray, style: Style, holds: Moves) -> np.ndarray:
    """The jaws' opening in radians. Novices regrasp more often."""
    moves = _rhythm(rng, time[-1], 3 + 3 * style.skill, 3, 0.35).outside(holds)
    opening = rng.uniform(0.6, 0.9, (1, len(moves.start_s) + 1))
    opening[:, ::2] = 0.02
    return _travel(time, moves, opening)[0]


def _positions(rng: np.random.Generator, track: str, xyz_mm: np.ndarray) -> dict[str, np.ndarray]:
    measured = xyz_mm + rng.uniform(-SENSOR_NOISE_MM, SENSOR_NOISE_MM, xyz_mm.shape)
    return {f"{track}_{axis}_mm": values for axis, values in zip("xyz", measured, strict=True)}


def _orientation(track: str, rotation_vector: np.ndarray) -> dict[str, np.ndarray]:
    angle = np.sqrt(np.square(rotation_vector).sum(axis=0))
    parts = [np.cos(angle / 2), *(rotation_vector * (np.sin(angle / 2) / angle))]
    return {f"{track}_q{part}": values for part, values in zip("wxyz", parts, strict=True)}
