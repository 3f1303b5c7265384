"""Scores recordings with the model that a run saved."""

import zipfile
from pathlib import Path

import numpy as np
import pandas as pd

from opihouse.api import connect
from opihouse.errors import OpihouseError
from opihouse.model_runs import Row
from opihouse.study import Study
from opihouse_ml.multimodal.cohort import SEGMENT_KEY, read_windows, with_recordings
from opihouse_ml.multimodal.inputs import Dataset, Inputs
from opihouse_ml.multimodal.learners import INSTALL, NETWORK, Learner, has_tensorflow
from opihouse_ml.multimodal.tables import by_segment

MODEL_FILE = "model.npz"


def score(study: Study, run: Row, folder: Path, case_ids: list[str] | None) -> pd.DataFrame:
    """One row per segment of the given cases, or of every case that the run did not train on."""
    model, described = run["options"]["saved_model"], run["options"]["saved_inputs"]
    inputs = Inputs(**described | {name: tuple(described[name]) for name in ("eeg_channels", "kinematics")})
    if model == NETWORK and not has_tensorflow():
        raise OpihouseError(INSTALL)
    try:
        with np.load(folder / MODEL_FILE) as file:
            saved = dict(file)
        trained = pd.read_parquet(folder / "inputs.parquet").query("name == 'surgeon_id'")
    except (OSError, ValueError, EOFError, zipfile.BadZipFile) as error:
        raise OpihouseError(
            f"Run {run['run_id']} has no readable model; a run on shuffled labels saves none. Train again."
        ) from error

    with connect(study.root) as warehouse:
        windows = read_windows(warehouse, run["step"], inputs.window_s, run["procedure"])
        is_wanted = (
            windows["case_id"].isin(case_ids) if case_ids else ~windows["case_id"].isin(trained["case_id"])
        )
        dataset = Dataset(with_recordings(study, warehouse, windows[is_wanted], inputs.profile), inputs)
    lacking = sorted(set(case_ids or windows.loc[is_wanted, "case_id"]) - set(dataset.windows["case_id"]))
    if lacking and (case_ids or not len(dataset.rows)):
        raise OpihouseError(f"These cases cannot be scored: {', '.join(lacking)}. {_needs(run, inputs)}")
    if not len(dataset.rows):
        return pd.DataFrame(columns=SEGMENT_KEY)

    segments, probabilities = by_segment(dataset.windows, Learner(model, dataset).predict(saved))
    scored = segments[["case_id", "surgeon_id", *SEGMENT_KEY[1:]]].assign(
        predicted_class=np.array(run["classes"])[probabilities.argmax(axis=1)],
        **{f"probability_{name}": probabilities[:, code] for code, name in enumerate(run["classes"])},
        warning=np.select(
            [segments["case_id"].isin(trained["case_id"]), segments["surgeon_id"].isin(trained["text"])],
            ["The model was trained on this case.", "The model was trained on this surgeon."],
            None,  # type: ignore[call-overload]
        ),
    )
    unscored = pd.DataFrame({"case_id": lacking, "warning": f"Not scored. {_needs(run, inputs)}"})
    return pd.concat([scored, unscored], ignore_index=True) if lacking else scored.reset_index(drop=True)


def _needs(run: Row, inputs: Inputs) -> str:
    parts = [f"its {len(inputs.eeg_channels)} EEG channels in {inputs.eeg_unit}"] * bool(inputs.eeg_channels)
    parts += ["aligned gaze" if parts else "gaze"] * inputs.gaze + ["kinematics"] * bool(inputs.kinematics)
    procedure = f" in {run['procedure']}" if run["procedure"] else ""
    return f"The model needs {run['step']} windows{procedure} with {' and '.join(parts)}."
