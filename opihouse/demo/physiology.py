"""Simulated EEG and gaze for each surgeon's first dry-lab case, written as the devices would export them."""

from importlib.util import find_spec
from pathlib import Path

import numpy as np
import polars as pl
from scipy import fft

from opihouse_udfs.physiology.channels import site_positions
from opihouse_udfs.physiology.gaze import MEASURED_SIGNALS

EEG_RATE_HZ = 128
GAZE_RATE_HZ = 50
# The 32-channel montage and eight more.
CHANNELS = (
    *("Fp1", "Fpz", "Fp2", "AFz", "F3", "Fz", "F4", "FT7", "FT8", "FC5", "FC1", "FC2", "FC6"),
    *("T7", "C3", "Cz", "C4", "T8", "CP5", "CP1", "CP2", "CP6"),
    *("P7", "P3", "Pz", "P4", "P8", "PO3", "PO4", "O1", "O2", "Iz"),
    *("F1", "F2", "FCz", "C1", "C2", "P1", "P2", "Oz"),
)
RESOLUTION_UV = 0.1
BLINK_S = 0.25
PIXELS_PER_DEGREE = 20


def add_physiology(root: Path, seed: int) -> None:
    """Add to a demo whose tables and kinematics are written. Without MNE, which reads EEG, only gaze."""
    cases = pl.read_csv(root / "cases.csv").filter(platform="simulated_50hz")
    ratings = pl.read_csv(root / "ratings.csv").filter(scale="race")
    case_ids = cases.unique("surgeon_id", keep="first", maintain_order=True)["case_id"]
    for case_id, rng in zip(case_ids, np.random.default_rng(seed).spawn(len(case_ids)), strict=True):
        # How hard the task feels follows the skill that the simulated raters saw.
        skill = (ratings.filter(case_id=case_id)["score"].to_numpy().mean() - 1) / 4
        effort = float(np.clip(1 - skill + rng.normal(0, 0.03), 0, 1))
        duration_s = pl.read_csv(root / "kinematics" / f"{case_id}.csv", columns=["time_s"])["time_s"][-1]
        add_recordings(root, case_id, duration_s, effort, rng, with_eeg=find_spec("mne") is not None)


def add_recordings(
    root: Path,
    case_id: str,
    duration_s: float,
    effort: float,
    rng: np.random.Generator,
    *,
    with_eeg: bool = True,
) -> None:
    """Both devices see the same blinks and triggers, but the tracker was started some seconds earlier."""
    blinks_s = np.cumsum(1 + rng.exponential(3, int(duration_s)))
    triggers_s = np.sort(rng.uniform(0, duration_s - 1, 5))
    head_start_s = rng.uniform(2, 6) if with_eeg else 0.0
    gaze = simulate_gaze(rng, duration_s + head_start_s, effort, blinks_s + head_start_s)
    write_pro_lab(root / "gaze" / f"{case_id}.tsv", gaze, triggers_s + head_start_s)
    if with_eeg:
        eeg_uv = simulate_eeg(rng, duration_s, effort, blinks_s[blinks_s < duration_s - 1])
        write_brainvision(root / "eeg" / f"{case_id}.vhdr", eeg_uv, triggers_s)


def simulate_eeg(
    rng: np.random.Generator, duration_s: float, effort: float, blinks_s: np.ndarray
) -> np.ndarray:
    """(time, channels). Effort raises frontal theta and damps posterior alpha, over 1/f background."""
    count, sites = round(duration_s * EEG_RATE_HZ), site_positions()
    positions = np.array([sites[channel] for channel in CHANNELS])
    time_s, length = np.arange(count) / EEG_RATE_HZ, fft.next_fast_len(count, real=True)
    frequencies_hz = fft.rfftfreq(length, 1 / EEG_RATE_HZ)

    def noise(spectrum: np.ndarray) -> np.ndarray:
        wave = fft.irfft(fft.rfft(rng.standard_normal(length)) * spectrum, length)[:count]
        return np.asarray(wave / wave.std())

    def rhythm(centre_hz: float) -> np.ndarray:
        return noise(np.exp(-0.5 * np.square(frequencies_hz - centre_hz))) * rng.lognormal(0, 0.06)

    blinks = np.zeros(count)
    for first in (blinks_s * EEG_RATE_HZ).astype(int):
        blinks[first : first + round(BLINK_S * EEG_RATE_HZ)] = np.hanning(round(BLINK_S * EEG_RATE_HZ))
    clenches = noise((frequencies_hz > 20).astype(float)) * (noise((frequencies_hz < 0.3).astype(float)) > 1)
    # Each source's wave in microvolts, the site nearest to it, and how far it spreads.
    sources = [
        (3 * 8**effort * rhythm(6), "Fz", 0.5),
        (24 / 6**effort * rhythm(rng.uniform(9.5, 10.5)), "POz", 0.6),
        (120 * blinks, "NFpz", 0.5),
        (20 * clenches, rng.choice(["T7", "T8"]), 0.2),
    ]
    pink = 1 / np.maximum(frequencies_hz, 1) ** 0.8
    sources += [(rng.normal(5, 0.3) * noise(pink), site, 0.5) for site in CHANNELS[::2]]
    maps = [
        np.exp(-np.square(positions - sites[site]).sum(axis=1) / (2 * spread**2))
        for _, site, spread in sources
    ]
    mains = np.outer(np.sin(2 * np.pi * 50 * time_s), rng.uniform(2, 10, len(CHANNELS)))
    brain = np.column_stack([wave for wave, *_ in sources]) @ np.array(maps)
    return np.asarray(brain + mains + 0.5 * rng.standard_normal(mains.shape, np.float32))


def simulate_gaze(
    rng: np.random.Generator, duration_s: float, effort: float, blinks_s: np.ndarray
) -> pl.DataFrame:
    """Effort shortens and scatters the fixations, and widens the pupils."""
    count = round(duration_s * GAZE_RATE_HZ)
    time_s = np.arange(count) / GAZE_RATE_HZ
    lengths = 4 + np.round(rng.gamma(3, (0.55 - 0.3 * effort) / 3, count // 4) * GAZE_RATE_HZ).astype(int)
    targets_deg = rng.normal(0, 2 + 3 * effort, (len(lengths), 2))
    # Each fixation ends with two samples of saccade to the next target.
    knots = np.column_stack([np.cumsum(lengths) - lengths, np.cumsum(lengths) - 3]).ravel()
    angles_deg = np.column_stack(
        [np.interp(np.arange(count), knots, np.repeat(axis, 2)) for axis in targets_deg.T]
    )
    angles_deg += rng.normal(0, 0.1, angles_deg.shape)
    is_saccade = np.repeat(np.cumsum(lengths), lengths)[:count] - np.arange(count) <= 2
    point_mm = 600 * np.column_stack([np.tan(np.radians(angles_deg)), np.ones(count)])
    eyes_mm = [
        np.array([side * 31, -22, -27]) + rng.normal(0, 1, 3) + rng.normal(0, 0.05, (count, 3))
        for side in (1, -1)
    ]
    directions = [(point_mm - eye) / np.linalg.norm(point_mm - eye, axis=1, keepdims=True) for eye in eyes_mm]
    pupil_mm = rng.normal(3.2 + 0.8 * effort, 0.2) + 0.15 * np.sin(time_s / rng.uniform(1, 3))
    pupils_mm = pupil_mm[:, None] + rng.normal(0, 0.03, (count, 2))
    measured = np.hstack(
        [(960, 540) - PIXELS_PER_DEGREE * angles_deg, point_mm, *directions, *eyes_mm, pupils_mm]
    )
    is_shut = np.searchsorted(blinks_s, time_s) > np.searchsorted(blinks_s + BLINK_S, time_s)
    measured[is_shut] = np.nan
    movement = np.select([is_shut, is_saccade], ["EyesNotFound", "Saccade"], "Fixation")
    columns = {"Recording timestamp": np.round(time_s * 1e6).astype(int), "Eye movement type": movement}
    return pl.DataFrame(
        columns | dict(zip(MEASURED_SIGNALS, measured.T.round(4), strict=True)), nan_to_null=True
    )


def write_pro_lab(path: Path, gaze: pl.DataFrame, triggers_s: np.ndarray) -> None:
    events = pl.DataFrame({"Recording timestamp": (triggers_s * 1e6).astype(int), "Event": "TTL in"})
    rows = pl.concat([gaze.with_columns(Sensor=pl.lit("Eye Tracker")), events], how="diagonal")
    path.parent.mkdir(exist_ok=True)
    rows.sort("Recording timestamp").write_csv(path, separator="\t")


def write_brainvision(header: Path, eeg_uv: np.ndarray, triggers_s: np.ndarray) -> None:
    header.parent.mkdir(exist_ok=True)
    np.round(eeg_uv / RESOLUTION_UV).astype("<i2").tofile(header.with_suffix(".eeg"))
    common = ["[Common Infos]", "Codepage=UTF-8", f"DataFile={header.stem}.eeg"]
    markers = [
        f"Mk{n}=Stimulus,S  1,{round(at_s * EEG_RATE_HZ) + 1},1,0" for n, at_s in enumerate(triggers_s, 1)
    ]
    files = {
        ".vmrk": ["Brain Vision Data Exchange Marker File, Version 1.0", *common, "[Marker Infos]", *markers],
        ".vhdr": [
            *("Brain Vision Data Exchange Header File Version 1.0", "; Simulated", *common),
            *(f"MarkerFile={header.stem}.vmrk", "DataFormat=BINARY", "DataOrientation=MULTIPLEXED"),
            *(f"NumberOfChannels={len(CHANNELS)}", f"SamplingInterval={1e6 / EEG_RATE_HZ}"),
            *("[Binary Infos]", "BinaryFormat=INT_16", "[Channel Infos]"),
            *(f"Ch{n}={channel},,{RESOLUTION_UV},µV" for n, channel in enumerate(CHANNELS, 1)),
        ],
    }
    for suffix, lines in files.items():
        header.with_suffix(suffix).write_text("\n".join(lines) + "\n", encoding="utf-8")
