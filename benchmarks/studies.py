"""Simulated studies of any size, for timing."""

import os
import shutil
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

from opihouse.demo.motion import TYPICAL, simulate_events, simulate_recording

SURGEONS = 20
# Further cases link to these recordings, which spares disk and no work: each case is read for itself.
DISTINCT_RECORDINGS = 200


@dataclass(frozen=True)
class Shape:
    cases: int = 200
    duration_s: float = 3600
    rate_hz: float = 50
    steps: int = 8
    suffix: str = ".csv"


def generate(root: Path, shape: Shape) -> Path:
    """Write the study afresh, keeping any recordings that an earlier call left in this folder."""
    shutil.rmtree(root / ".opihouse", ignore_errors=True)
    shutil.rmtree(root / "results", ignore_errors=True)
    for name in ("warehouse.duckdb", "outcomes.csv"):
        (root / name).unlink(missing_ok=True)
    (root / "kinematics").mkdir(parents=True, exist_ok=True)
    # Linked recordings would be held as copies.
    accepted = [f"C{number:04d}" for number in range(shape.cases)] * (shape.cases > DISTINCT_RECORDINGS)
    (root / "study.yml").write_text(f"synthetic: true\naccept: {accepted}\n")
    for path in (root / "kinematics").iterdir():
        if int(path.stem[1:]) >= shape.cases:
            path.unlink()
    tables = [_case(root, shape, number) for number in range(shape.cases)]
    for name in tables[0]:
        pd.concat([case[name] for case in tables]).to_csv(root / f"{name}.csv", index=False)
    return root


def add_case(root: Path, shape: Shape, number: int) -> None:
    # A new link would change its original's change time, and have that case read again too.
    for name, rows in _case(root, shape, number, may_link=False).items():
        rows.to_csv(root / f"{name}.csv", mode="a", header=False, index=False)


def add_outcomes_and_a_long_case(root: Path, shape: Shape, number: int) -> None:
    """What the explorer's benchmark needs besides many cases."""
    columns = simulate_recording(np.random.default_rng(number), 4 * 3600, shape.rate_hz)
    _write_recording(root / "kinematics" / f"C{number:04d}{shape.suffix}", columns)
    add_case(root, replace(shape, duration_s=4 * 3600), number)
    outcomes, rng = pd.read_csv(root / "cases.csv")[["case_id"]], np.random.default_rng(0)
    outcomes["blood_loss_ml"] = rng.lognormal(5, 0.7, len(outcomes)).round()
    outcomes["leak"] = rng.random(len(outcomes)) < 0.05
    outcomes.to_csv(root / "outcomes.csv", index=False)


def _case(root: Path, shape: Shape, number: int, *, may_link: bool = True) -> dict[str, pd.DataFrame]:
    rng = np.random.default_rng(number)
    case_id, surgeon = f"C{number:04d}", number % SURGEONS
    events = simulate_events(rng, shape.duration_s, TYPICAL)
    cuts_s = (np.arange(shape.steps + 1) + rng.uniform(0.1, 0.9, shape.steps + 1)) / (shape.steps + 1)
    cuts_s = (cuts_s * shape.duration_s).round(1)
    path = root / "kinematics" / f"{case_id}{shape.suffix}"
    if not path.exists():
        if may_link and number >= DISTINCT_RECORDINGS:
            os.link(path.with_stem(f"C{number % DISTINCT_RECORDINGS:04d}"), path)
        else:
            columns = simulate_recording(rng, shape.duration_s, shape.rate_hz)
            _write_recording(
                path, {n: v for n, v in columns.items() if "camera" not in n and "grip" not in n}
            )
    about = {"surgeon_id": f"S{surgeon:02d}", "procedure": "simulated", "case_order": number}
    return {
        "cases": pd.DataFrame(
            [{"case_id": case_id, **about, "expertise": "expert" if surgeon % 3 else "novice"}]
        ),
        "annotations": pd.DataFrame(
            {"case_id": case_id, "step": [f"step{n}" for n in range(shape.steps)]}
            | {"start_s": cuts_s[:-1], "stop_s": cuts_s[1:]}
        ),
        "events": pd.concat(
            pd.DataFrame({"case_id": case_id, "time_s": at_s.round(2), "event": name})
            for name, at_s in events.items()
        ),
    }


def _write_recording(path: Path, columns: dict[str, np.ndarray]) -> None:
    """Positions to a tenth of a micron, and quaternions to six places."""
    rounded = {name: values.round(6 if "_q" in name else 4) for name, values in columns.items()}
    if path.suffix == ".csv":
        pl.DataFrame(rounded).write_csv(path)
    else:
        pd.DataFrame(rounded).to_parquet(path)
