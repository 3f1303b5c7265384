"""One small study with simulated EEG and gaze, which the tests of its marts and of training share."""

import numpy as np
import polars as pl

import opihouse
from opihouse.demo.physiology import add_recordings
from tests.studies import query, recording, wander, write_study

SCORES = {f"P{number}": (1, 3, 5)[number % 3] for number in range(9)}
DOMAINS = ("needle_positioning", "needle_entry")
STEPS = [(1, 12), (14, 16.5), (18, 29)]
# A user's columns may be named like those of the marts that they are joined to.
OWN_COLUMNS = dict.fromkeys(("step", "window_s", "content_key"), "x")
# Unrated cases, each of which lacks something.
LOST_COLUMNS = {
    "no_pupils": "^Pupil diameter.*$",
    "one_eye": "^.* left.*$",
    "no_types": "Eye movement type",
}
LACKING = [*LOST_COLUMNS, "no_cz", "no_gaze", "late_gaze"]


def rows(study, sql):
    return [tuple(row) for row in query(study, sql).to_numpy()]


def rewrite_gaze(root, case, change):
    path = root / "gaze" / f"{case}.tsv"
    change(pl.read_csv(path, separator="\t", infer_schema_length=None)).write_csv(path, separator="\t")


def build_study(root):
    """Nine rated people; `new`, unrated and without kinematics; `apart`, whose gaze has no triggers."""
    time_s, cases = np.arange(0, 30.01, 0.02), [*SCORES, "new", "apart", *LACKING, "broken"]
    tracks = {
        case: recording(time_s, left=wander(time_s, n), right=wander(time_s, n + 50))
        for n, case in enumerate(SCORES)
    }
    write_study(
        root,
        tracks,
        cases=[{"case_id": case, "surgeon_id": f"S{case}"} | OWN_COLUMNS for case in cases],
        surgeons=[{"surgeon_id": "SP3", "dominant_hand": "left"}],
        annotations=[
            {"case_id": case, "step": "needle_entry", "start_s": start_s, "stop_s": stop_s}
            for case in cases[:-1]
            for start_s, stop_s in STEPS
        ],
        ratings=[
            {"case_id": case, "scale": "race", "domain": domain, "score": value}
            for case, value in SCORES.items()
            for domain in DOMAINS
        ],
    )
    for seed, case in enumerate(cases[:-1]):
        add_recordings(root, case, 30, (5 - SCORES.get(case, 1)) / 4, np.random.default_rng(seed))
    for case, columns in LOST_COLUMNS.items():
        rewrite_gaze(root, case, lambda gaze, columns=columns: gaze.drop(columns))
    is_kept = pl.col("Sensor").is_null() | (pl.col("Recording timestamp") > 19e6)
    rewrite_gaze(root, "late_gaze", lambda gaze: gaze.filter(is_kept))
    (root / "gaze" / "no_gaze.tsv").unlink()
    header = root / "eeg" / "no_cz.vhdr"
    header.write_bytes(header.read_bytes().replace(b"=Cz,", b"=CPz,"))
    (root / "eeg" / "apart.vmrk").unlink()
    (root / "eeg" / "broken.edf").write_text("0 but not an EDF")
    (root / "gaze" / "nobody.tsv").write_text("x")
    # I-VT would give `no_types` what it is meant to lack.
    (root / "study.yml").write_text("gaze: {fixations: exported}")
    opihouse.build(root, quiet=True)
