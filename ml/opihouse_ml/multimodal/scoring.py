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
from opihouse_ml.multimodal.learners import NEEDS_EXTRA, NETWORK, Learner, has_tensorflow
from opihouse_ml.multimodal.tables import by_segment

MODEL_FILE = "model.npz"


def score(study: Study, run: Row, folder: Path, case_ids: list[str] | None) -> pd.DataFrame:
    """One row per segment of the given cases, or of every case that the run did not train on."""
    model, described = run["options"]["saved_model"], run["options"]["saved_inputs"]
    inputs = Inputs(**described | {name: tuple(described[name]) for name in ("eeg_channels", "kinematics")})
    if model == NETWORK and not has_tensorflow():
        raise OpihouseError(NEEDS_EXTRA)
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
    is_trained = segments["case_id"].isin(trained["case_id"]).to_numpy()
    if is_trained.any():
        held_out = _held_out(folder, model, inputs.name, segments, len(run["classes"]))
        probabilities = np.where(is_trained[:, None], held_out, probabilities)
    is_scored = np.isfinite(probabilities).all(axis=1)
    predicted = pd.Series(np.array(run["classes"])[probabilities.argmax(axis=1)], segments.index)
    scored = segments[["case_id", "surgeon_id", *SEGMENT_KEY[1:]]].assign(
        predicted_class=predicted.where(is_scored),
        **{f"probability_{name}": probabilities[:, code] for code, name in enumerate(run["classes"])},
        warning=np.select(
            [~is_scored, is_trained, segments["surgeon_id"].isin(trained["text"])],
            [
                "Not scored. A training case, and no repeat held out this segment.",
                "A training case: this is its mean prediction in the repeats that held it out.",
                "The model was trained on this surgeon.",
            ],
            None,  # type: ignore[call-overload]
        ),
    )
    unscored = pd.DataFrame({"case_id": lacking, "warning": f"Not scored. {_needs(run, inputs)}"})
    return pd.concat([scored, unscored], ignore_index=True) if lacking else scored.reset_index(drop=True)


def _held_out(folder: Path, model: str, feature_set: str, segments: pd.DataFrame, classes: int) -> np.ndarray:
    """What the saved model says of its own training cases would only repeat their labels."""
    filters = [("model", "==", model), ("feature_set", "==", feature_set), ("level", "==", "segment")]
    found = pd.read_parquet(folder / "predictions.parquet", filters=filters)
    means = {key: np.stack(rows).mean(axis=0) for key, rows in found.groupby(SEGMENT_KEY)["probabilities"]}
    keys = segments[SEGMENT_KEY].itertuples(index=False, name=None)
    return np.array([means.get(key, np.full(classes, np.nan)) for key in keys])


def _needs(run: Row, inputs: Inputs) -> str:
    eeg = f"its {len(inputs.eeg_channels)} EEG channels in {inputs.eeg_unit} at {inputs.rate_hz:g} Hz or more"
    parts = [eeg] * bool(inputs.eeg_channels)
    parts += ["aligned gaze" if parts else "gaze"] * inputs.gaze + ["kinematics"] * bool(inputs.kinematics)
    procedure = f" in {run['procedure']}" if run["procedure"] else ""
    return f"The model needs {run['step']} windows{procedure} with {' and '.join(parts)}."
