"""The JIGSAWS data set, with each task's meta file, kinematics and transcriptions."""

import re
import warnings
from functools import partial
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.spatial.transform import Rotation

from opihouse.errors import OpihouseError
from opihouse.importers.framework.contribution import Contribution
from opihouse.importers.framework.source_files import SourceFile

RATE_HZ = 30
# The data set's readme has the instruments' sides crossed: the left hand drives the last block.
TRACKS = ("left", "right", "tool_right", "tool_left")
COLUMNS_PER_TRACK = 19
EXPERTISE = {"N": "novice", "I": "intermediate", "E": "expert"}
DOMAINS = (
    "respect_for_tissue",
    "suture_needle_handling",
    "time_and_motion",
    "flow_of_operation",
    "overall_performance",
    "quality_of_final_product",
)
TRIAL = re.compile(r"(?P<task>Suturing|Knot_Tying|Needle_Passing)_(?P<surgeon>[A-Z])(?P<number>\d{3})")
META_LINE = re.compile(
    rf"(?P<trial>{TRIAL.pattern}) (?P<level>[NIE]) (?P<total>\d+)(?P<scores>( [1-5]){{6}})"
)
GESTURE_LINE = re.compile(r"(\d+) (\d+) (G\d+)")
DOWNLOAD_AGAIN = "Restore the file from the original download."


class Rated(NamedTuple):
    expertise: str
    total: int
    scores: list[int]


def wanted(name: PurePosixPath) -> bool:
    return name.suffix == ".txt" and (_is_meta(name) or _role(name) is not None)


def _is_meta(name: PurePosixPath) -> bool:
    return name.name.startswith("meta_file")


def _role(name: PurePosixPath) -> str | None:
    roles = [part for part in name.parts[-3:-1] if part in ("kinematics", "transcriptions")]
    return roles[-1] if roles and TRIAL.fullmatch(name.stem) else None


def read(files: list[SourceFile], out: Contribution) -> None:
    if out.settings.clock_offsets.annotations_s:
        raise OpihouseError(
            "This study's study.yml offsets all annotations, which does not fit JIGSAWS. "
            "Import it into a study of its own."
        )
    rated: dict[str, Rated] = {}
    for file in files:
        if _is_meta(file.name):
            rated |= _read_meta(file)
    kinematics = {file.name.stem: file for file in files if _role(file.name) == "kinematics"}
    transcriptions = {file.name.stem: file for file in files if _role(file.name) == "transcriptions"}
    for trial in sorted({*rated, *kinematics, *transcriptions}):
        if trial not in rated:
            out.skip(trial, "It is not in its task's meta file.")
        elif trial not in kinematics:
            out.skip(trial, "It has no kinematics file.")
        else:
            with out.skipping_bad_file():
                frames = _read_frames(kinematics[trial])
                _add_gestures(trial, transcriptions.get(trial), len(frames), out)
                _add_case(trial, rated[trial], out)
                out.add_file(f"kinematics/{trial}.csv", partial(_write_recording, frames))


def _match_lines(file: SourceFile, pattern: re.Pattern[str], expected: str) -> list[re.Match[str]]:
    matches = []
    for number, line in enumerate(file.path.read_text("utf-8-sig", "replace").splitlines(), 1):
        if match := pattern.fullmatch(re.sub(r'[\s,;"]+', " ", line).strip()):
            matches.append(match)
        elif line.strip():
            raise file.error(f"The line is not {expected}.", DOWNLOAD_AGAIN, number)
    return matches


def _read_meta(file: SourceFile) -> dict[str, Rated]:
    return {
        line["trial"]: Rated(
            EXPERTISE[line["level"]], int(line["total"]), [*map(int, line["scores"].split())]
        )
        for line in _match_lines(file, META_LINE, "a trial, N, I or E, a total and six scores")
    }


def _read_frames(file: SourceFile) -> np.ndarray:
    """Return an array of (frame, track, column)."""
    width = len(TRACKS) * COLUMNS_PER_TRACK
    try:
        with warnings.catch_warnings(action="ignore"):  # of an empty file, which is refused below
            values = np.loadtxt(file.path, ndmin=2, encoding="utf-8-sig")
    except ValueError as error:
        cause = f"It is not {width} numbers on every line ({str(error).split(';')[0].rstrip('.')})."
        raise file.error(cause, DOWNLOAD_AGAIN) from error
    if len(values) < 2 or values.shape[1] != width or not np.isfinite(values).all():
        raise file.error(f"It is empty, or is not {width} numbers on every line.", DOWNLOAD_AGAIN)
    return values.reshape(len(values), len(TRACKS), COLUMNS_PER_TRACK)


def _add_gestures(trial: str, file: SourceFile | None, frame_count: int, out: Contribution) -> None:
    lines = _match_lines(file, GESTURE_LINE, "a first frame, a last frame and a gesture") if file else []
    if file is None or not lines:
        out.note(f"{trial} has no transcription, or an empty one, so it has no steps.")
        return
    steps = [(line[3], int(line[1]), int(line[2])) for line in lines]
    steps.append(("task", min(first for _, first, _ in steps), max(last for *_, last in steps)))
    for step, first, last in steps:
        if not 1 <= first <= min(last, frame_count - 1):
            cause = f"{step} has frames {first} to {last}, but the kinematics have 1 to {frame_count}."
            raise file.error(cause, "Restore the trial's files from the original download.")
        if last > frame_count:
            out.note(f"{trial}'s last gesture runs past its kinematics, and is cut at their end.")
        # Frames are 1-based and inclusive, and the recording ends at its last frame's own time.
        start_s, stop_s = (first - 1) / RATE_HZ, min(last, frame_count - 1) / RATE_HZ
        out.add_row("annotations", case_id=trial, step=step, start_s=start_s, stop_s=stop_s)


def _add_case(trial: str, rated: Rated, out: Contribution) -> None:
    name = TRIAL.fullmatch(trial)
    assert name is not None
    out.add_row("surgeons", surgeon_id=name["surgeon"], expertise=rated.expertise)
    out.add_row(
        "cases",
        case_id=trial,
        surgeon_id=name["surgeon"],
        procedure=name["task"],
        platform="da Vinci",
        case_order=int(name["number"]),
        global_rating=rated.total,
    )
    for domain, score in zip(DOMAINS, rated.scores, strict=True):
        out.add_row("ratings", case_id=trial, scale="osats_jigsaws", domain=domain, score=score)


def _quaternions(matrices: np.ndarray) -> np.ndarray:
    """Convert to w, x, y, z. A matrix that is no rotation leaves that frame's orientation empty."""
    valid = np.abs(np.linalg.det(matrices) - 1) < 0.1
    quaternions = np.full((len(matrices), 4), np.nan)
    rotations = matrices[valid]
    # The logged matrices are slightly skewed. Newton-Schulz steps reach the nearest rotation, as SciPy's
    # SVD of each would, several times faster.
    for _ in range(3):
        rotations = 1.5 * rotations - 0.5 * rotations @ rotations.mT @ rotations
    if valid.any():
        quaternions[valid] = Rotation.from_matrix(rotations).as_quat(scalar_first=True)
    return quaternions


def _write_recording(frames: np.ndarray, path: Path) -> None:
    columns = {"time_s": np.arange(len(frames)) / RATE_HZ}
    for track, values in zip(TRACKS, frames.transpose(1, 0, 2), strict=True):
        position_mm = (values[:, :3] * 1000).round(9)
        quaternions = _quaternions(values[:, 3:12].reshape(-1, 3, 3)).round(10)
        columns |= {f"{track}_{axis}_mm": position_mm[:, i] for i, axis in enumerate("xyz")}
        columns |= {f"{track}_q{part}": quaternions[:, i] for i, part in enumerate("wxyz")}
        columns[f"{track}_grip"] = values[:, 18]
    pl.DataFrame(columns, nan_to_null=True).write_csv(path)
