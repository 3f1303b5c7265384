"""Scores recordings with the model that a run saved."""

from pathlib import Path

import numpy as np
import pandas as pd
from duckdb import DuckDBPyConnection

from opihouse.api import connect
from opihouse.errors import OpihouseError
from opihouse.model_runs import Row, read_run_table
from opihouse.study import Study
from opihouse_ml.case_values import Feature, read_case_values
from opihouse_ml.gate import held_refusal, read_holds
from opihouse_ml.multimodal.inputs import Dataset, Inputs, Recordings
from opihouse_ml.multimodal.labelled_windows import SEGMENT_KEY, read_windows, segment_means, with_recordings
from opihouse_ml.multimodal.learners import NEEDS_EXTRA, NETWORK, WindowModel, has_tensorflow
from opihouse_ml.multimodal.missing import Shortfall, find_shortfalls
from opihouse_ml.saved_runs import ARRAYS_FILE, load_arrays


def score(study: Study, run: Row, folder: Path, case_ids: list[str] | None) -> pd.DataFrame:
    """One row per segment of the given cases, or of every case that the run did not train on."""
    model, described = run["options"]["saved_model"], run["options"]["saved_inputs"]
    inputs = Inputs(**described | {name: tuple(v) for name, v in described.items() if isinstance(v, list)})
    if model == NETWORK and not has_tensorflow():
        raise OpihouseError(NEEDS_EXTRA)
    if run["options"]["shuffle_labels"]:
        raise OpihouseError(f"Run {run['run_id']} is a control on shuffled labels, which saves no model.")
    saved, read = load_arrays(folder / ARRAYS_FILE), read_run_table(folder, "inputs").to_pandas()
    trained = read.query("name == 'surgeon_id'")
    with connect(study.root) as warehouse:
        windows = read_windows(warehouse, run["step"], inputs.window_s, run["procedure"])
        is_wanted = (
            windows["case_id"].isin(case_ids) if case_ids else ~windows["case_id"].isin(trained["case_id"])
        )
        recordings = with_recordings(
            study, warehouse, windows[is_wanted], inputs.profile, inputs.by_dominant_hand
        )
        barred = _barred(warehouse, run["step"], inputs, windows["case_id"], trained["case_id"])
    dataset = Dataset(recordings, inputs)
    applied = WindowModel(model, dataset)
    segments = recordings.windows.drop_duplicates(SEGMENT_KEY, ignore_index=True)
    used = applied.uses(saved) if len(dataset.rows) else []
    gaps = pd.DataFrame(find_shortfalls(dataset, used), columns=Shortfall._fields, dtype=object)
    by_case = _copies(recordings, read) | barred
    gaps["refusal"] = segments["case_id"].map(by_case).astype(object).fillna(gaps["refusal"])
    is_refused = gaps["refusal"].notna().to_numpy()
    lacking = sorted(set(case_ids or segments["case_id"]) - set(segments.loc[~is_refused, "case_id"]))
    if lacking and (case_ids or is_refused.all()):
        causes = gaps["refusal"].groupby(segments["case_id"]).first()
        lines = [f"{case_id}: {causes.get(case_id, 'It has no such windows.')}" for case_id in lacking]
        raise OpihouseError("\n".join([f"These cases cannot be scored. {_needs(run, inputs)}", *lines]))
    if segments.empty:
        return pd.DataFrame(columns=SEGMENT_KEY)

    probabilities = np.full((len(segments), len(run["classes"])), np.nan)
    numbers, means = segment_means(recordings.windows, dataset.rows, applied.predict(saved))
    probabilities[numbers] = means
    is_trained = segments["case_id"].isin(trained["case_id"]).to_numpy()
    if is_trained.any():
        held_out = _held_out(folder, model, inputs.name, segments, len(run["classes"]))
        probabilities[is_trained] = held_out[is_trained]
    probabilities[is_refused] = np.nan
    is_scored = np.isfinite(probabilities).all(axis=1)
    basis = np.select(
        [is_refused, ~is_scored, is_trained, segments["surgeon_id"].isin(trained["text"])],
        [
            "Not scored.",
            "Not scored. A training case, and no repeat held out this segment.",
            "A training case: this is its mean prediction in the repeats that held it out.",
            "The model was trained on this surgeon.",
        ],
        "",
    )
    details = gaps["refusal"].fillna(gaps["caution"])
    return segments[["case_id", "surgeon_id", *SEGMENT_KEY[1:]]].assign(
        predicted_class=pd.Series(np.array(run["classes"])[probabilities.argmax(axis=1)]).where(is_scored),
        **{f"probability_{name}": probabilities[:, code] for code, name in enumerate(run["classes"])},
        warning=[f"{one} {other}".strip() or None for one, other in zip(basis, details, strict=True)],
    )


def _barred(
    warehouse: DuckDBPyConnection, step: str, inputs: Inputs, case_ids: pd.Series, trained: pd.Series
) -> dict[str, str]:
    """Why not to score a case that is held, or whose kinematics are unlike the model's in rate."""
    features = [Feature(str(inputs.profile), step, name) for name in inputs.kinematics]
    cases = read_case_values(warehouse, case_ids.unique(), features, inputs.by_dominant_hand)
    held = {hold.case_id: held_refusal(hold.reason) for hold in read_holds(warehouse) if hold.covers(step)}
    return cases.refusals(inputs.kinematics_rate_hz, trained) | held


def _copies(recordings: Recordings, read: pd.DataFrame) -> dict[str, str]:
    """Why not to score a new case whose recording the model learnt from: it would recall that one's label."""
    learnt = read.query("source == 'fct_physiology_recordings'")
    case_of, trained = dict(zip(learnt["text"], learnt["case_id"], strict=True)), set(read["case_id"])
    return {
        case_id: f"Its recording is that of the training case {case_of[row['content_key']]}."
        for case_id, row in (*recordings.eeg.items(), *recordings.gaze.items())
        if row["content_key"] in case_of and case_id not in trained
    }


def _held_out(folder: Path, model: str, feature_set: str, segments: pd.DataFrame, classes: int) -> np.ndarray:
    """What the saved model says of its own training cases would only repeat their labels."""
    filters = [("model", "==", model), ("feature_set", "==", feature_set), ("level", "==", "segment")]
    found = read_run_table(folder, "predictions", filters).to_pandas()
    means = {key: np.stack(rows).mean(axis=0) for key, rows in found.groupby(SEGMENT_KEY)["probabilities"]}
    keys = segments[SEGMENT_KEY].itertuples(index=False, name=None)
    return np.array([means.get(key, np.full(classes, np.nan)) for key in keys])


def _needs(run: Row, inputs: Inputs) -> str:
    eeg = f"its {len(inputs.eeg_channels)} EEG channels in {inputs.eeg_unit} at {inputs.rate_hz:g} Hz or more"
    parts = [eeg] * bool(inputs.eeg_channels)
    parts += ["aligned gaze" if parts else "gaze"] * inputs.gaze + ["kinematics"] * bool(inputs.kinematics)
    procedure = f" in {run['procedure']}" if run["procedure"] else ""
    return f"The model needs {run['step']} windows{procedure} with {' and '.join(parts)}."
