"""Reads the windows, their recordings and their labels from the warehouse."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from duckdb import DuckDBPyConnection

from opihouse.errors import OpihouseError
from opihouse.model_runs import Row
from opihouse.physiology.stored import StoredRecording
from opihouse.study import Study
from opihouse_ml.case_values import CaseValues, Feature, read_case_values, read_other_hands
from opihouse_ml.examples import Examples
from opihouse_ml.gate import choose_like_rates, held_note, read_holds
from opihouse_ml.labels import Label, read_label
from opihouse_ml.multimodal.inputs import Recordings
from opihouse_ml.run_inputs import InputKey, input_rows

RACE = "race"
RACE_CLASSES = ["inexperienced", "competent", "experienced"]
THIRDS = ["low", "middle", "high"]
SEGMENT_KEY = ["case_id", "step", "start_s", "stop_s"]
MOST_CLASSES = 6
FEWEST_PARTICIPANTS = 6

WINDOWS = """
select w.*, c.surgeon_id, c.procedure, c.dominant_hand
from fct_physiology_windows as w join dim_cases as c using (case_id)
where w.step = $step and w.window_s = $window_s and ($procedure::varchar is null or c.procedure = $procedure)
order by case_id, start_s, stop_s, window_number
"""
# A rating of one instance goes to the instance that starts nearest to it, if that is near at all. It comes
# before a rating of the step, then one of a step around it, then one of the case.
RACE_OF_SEGMENTS = """
with ratings as (
    select case_id, skill_class, start_s as rated_s,
        coalesce(step, case when start_s is not null then $step end, 'whole_recording') as rated_step
    from fct_skill_classes where subtask = $step
),
spans as (
    select r.*, s.start_s as from_s, s.stop_s as to_s, abs(s.start_s - rated_s) as off_s
    from ratings as r join fct_segments as s on s.case_id = r.case_id and s.step = rated_step
    where rated_s is null or off_s <= greatest(to_s - from_s, 2)
    qualify rated_s is null
        or row_number() over (partition by r.case_id, rated_step, rated_s order by off_s, from_s) = 1
)
select distinct on (case_id, start_s, stop_s) case_id, step, start_s, stop_s, skill_class
from fct_segments join spans using (case_id)
where step = $step and case rated_step
    when 'whole_recording' then true
    when $step then start_s = from_s and stop_s = to_s
    else (start_s + stop_s) / 2 between from_s and to_s
end
order by rated_step = 'whole_recording', rated_step != $step, rated_s is null, to_s - from_s, off_s
"""
COPIED_CASES = """
select case_id from fct_physiology_recordings join (select case_id, surgeon_id from dim_cases) using (case_id)
where list_contains(?, case_id)
qualify count(distinct surgeon_id) over (partition by content_key) > 1
"""


@dataclass(frozen=True)
class LabelledWindows(Examples):
    """One row for each of `recordings.windows`."""

    label: str
    step: str
    recordings: Recordings
    profile: str | None
    kinematics_rate_hz: float | None  # if a kinematic feature depends on it
    low_density_channels: frozenset[str]
    inputs: list[Row]
    notes: list[str]

    @property
    def windows(self) -> pd.DataFrame:
        return self.recordings.windows


def read_windows(
    warehouse: DuckDBPyConnection, step: str, window_s: float, procedure: str | None
) -> pd.DataFrame:
    windows = warehouse.execute(WINDOWS, {"step": step, "window_s": window_s, "procedure": procedure}).df()
    if len(windows):
        return windows
    [(steps, lengths_s, procedures)] = warehouse.execute(
        "select list(distinct step order by step), list(distinct window_s order by window_s), "
        "list(distinct procedure order by procedure) from "
        "fct_physiology_windows join (select case_id, procedure from dim_cases) using (case_id)"
    ).fetchall()
    if not steps:
        raise OpihouseError(
            "The warehouse has no EEG or gaze windows. Put recordings in eeg/ or gaze/, run `opihouse build` "
            "and read its data issues."
        )
    for wanted, known, what in ((window_s, lengths_s, "length (s)"), (procedure, procedures, "procedure")):
        if wanted is not None and wanted not in known:
            raise OpihouseError(
                f"No window has the {what} {wanted!r}. There are: {', '.join(map(str, known))}."
            )
    raise OpihouseError(f"The step {step!r} has no such windows. Steps with windows: {', '.join(steps)}.")


def with_recordings(
    study: Study,
    warehouse: DuckDBPyConnection,
    windows: pd.DataFrame,
    profile: str | None,
    by_hand: bool = True,
) -> Recordings:
    windows = windows.reset_index(drop=True)
    rows = warehouse.sql("from fct_physiology_recordings order by case_id").to_arrow_table().to_pylist()
    stored = StoredRecording.by_content_key(study)

    def of(signal: str) -> dict[str, Row]:
        cases = set(windows.loc[windows[f"has_{signal}"], "case_id"])
        found = {row["case_id"]: row for row in rows if row["signal"] == signal and row["case_id"] in cases}
        if not all(row["content_key"] in stored for row in found.values()):
            raise OpihouseError("The preprocessed recordings are missing. Run `opihouse build` on the study.")
        return found

    features = warehouse.execute("from fct_kinematic_features where profile = ?", [profile]).df()
    names = warehouse.execute("select name from dim_metrics where kind = 'feature' order by 1").df()["name"]
    kinematics = windows[SEGMENT_KEY].merge(features, how="left", on=SEGMENT_KEY)[names].astype(float)
    is_left_handed = (windows["dominant_hand"] == "left") & by_hand
    exchanged = kinematics.rename(columns=read_other_hands(warehouse))
    kinematics.loc[is_left_handed] = exchanged.loc[is_left_handed, names]
    return Recordings(stored, windows, of("eeg"), of("gaze"), kinematics.dropna(axis=1, how="all"))


def load_windows(
    study: Study, warehouse: DuckDBPyConnection, asked: str, step: str, window_s: float, procedure: str | None
) -> LabelledWindows:
    windows = read_windows(warehouse, step, window_s, procedure)
    if asked == RACE:
        label = Label(RACE, "fct_skill_classes", {})
        rated = warehouse.execute(RACE_OF_SEGMENTS, {"step": step}).df()
        windows["label"] = windows[SEGMENT_KEY].merge(rated, how="left", on=SEGMENT_KEY)["skill_class"]
    else:
        label = read_label(warehouse, asked)
        windows["label"] = windows["case_id"].map(label.text_of_case)
    notes: list[str] = []
    windows, classes = _in_classes(_sound_windows(warehouse, windows, label.name, step, notes), label, notes)
    if (procedures := windows["procedure"].nunique()) > 1:
        notes.append(f"{procedures} procedures are pooled, so a model may tell tasks apart; see --procedure.")

    case_ids = windows["case_id"].unique().tolist()
    profile = _commonest_profile(warehouse, step, case_ids)
    recordings = with_recordings(study, warehouse, windows, profile)
    recordings, measured = _with_sound_kinematics(warehouse, recordings, step, profile, notes)
    keys = [InputKey(case_id, "dim_cases", "surgeon_id") for case_id in case_ids]
    for case_id in case_ids:
        keys.append(
            label.input_key(case_id)._replace(step=step) if asked == RACE else label.input_key(case_id)
        )
        keys.append(InputKey(case_id, "fct_physiology_windows", "windows", step))
    for row in (*recordings.eeg.values(), *recordings.gaze.values()):
        keys.append(InputKey(row["case_id"], "fct_physiology_recordings", row["signal"]))
    sites = warehouse.execute("select channel from fct_eeg_channels where is_in_32_montage").df()["channel"]
    spans = {"step": "step", "start_s": "window_start_s", "stop_s": "window_stop_s"}
    return LabelledWindows(
        windows["case_id"].to_numpy(str),
        windows["surgeon_id"].to_numpy(str),
        windows["label"].map(classes.index).to_numpy(int),
        classes,
        label.name,
        step,
        recordings,
        profile,
        measured.rate_hz,
        frozenset(sites),
        input_rows(warehouse, [*keys, *measured.input_keys()]),
        notes,
        level="window",
        spans={name: windows[column].to_numpy() for name, column in spans.items()},
    )


def _sound_windows(
    warehouse: DuckDBPyConnection, windows: pd.DataFrame, label: str, step: str, notes: list[str]
) -> pd.DataFrame:
    """Those that have a label and a surgeon, and are not held."""
    is_known = windows["label"].notna() & windows["surgeon_id"].notna()
    if not is_known.any():
        raise OpihouseError(f"No case with {step} windows has both a surgeon and a value of {label!r}.")
    if unknown := windows.loc[~is_known, "case_id"].nunique():
        notes.append(f"Windows of {unknown} cases are left out: they have no {label} or no surgeon.")
    is_held = windows["case_id"].isin({hold.case_id for hold in read_holds(warehouse) if hold.covers(step)})
    notes += held_note(windows.loc[is_known & is_held, "case_id"])
    if (windows := windows[is_known & ~is_held]).empty:
        raise OpihouseError(f"No case is left to train on. {' '.join(notes)}")
    if copied := warehouse.execute(COPIED_CASES, [windows["case_id"].unique().tolist()]).fetchall():
        listed = ", ".join(sorted({case_id for (case_id,) in copied}))
        raise OpihouseError(
            f"Cases of different surgeons have the same EEG or gaze recording: {listed}. A model "
            "would be tested on what it learnt from. Remove the copies and run `opihouse build`."
        )
    return windows


def _in_classes(windows: pd.DataFrame, label: Label, notes: list[str]) -> tuple[pd.DataFrame, list[str]]:
    """The windows of the classes that can be learnt, and those classes in order."""
    if label.name == RACE:
        order = RACE_CLASSES
    elif windows["label"].nunique() <= MOST_CLASSES:
        order = label.classes_in_order(windows["label"])
    else:
        windows, order = windows.assign(label=_thirds(windows, label.name, notes)), THIRDS
    people = windows.groupby("label")["surgeon_id"].nunique()
    classes = [name for name in order if people.get(name, 0) > 1]
    if lone := ", ".join(name for name in order if people.get(name, 0) == 1):
        notes.append(
            f"Classes of one participant cannot be both learnt and tested, and are left out: {lone}."
        )
    kept = windows[windows["label"].isin(classes)]
    if len(classes) < 2 or kept["surgeon_id"].nunique() < FEWEST_PARTICIPANTS:
        counts = ", ".join(f"{name} {count}" for name, count in people.items())
        raise OpihouseError(
            f"Training on {windows['step'].iloc[0]} takes {FEWEST_PARTICIPANTS} participants, and two "
            f"classes of {label.name!r} with two participants each. Participants by class: {counts}. "
            f"{' '.join(notes)}".strip()
        )
    return kept, classes


def _thirds(windows: pd.DataFrame, label: str, notes: list[str]) -> np.ndarray:
    """A score with many values is cut into thirds of the cases."""
    numbers = pd.to_numeric(windows["label"], errors="coerce")
    if numbers.isna().any():
        count = windows["label"].nunique()
        raise OpihouseError(
            f"{label!r} has {count} values; a label has {MOST_CLASSES} at most, or is a number."
        )
    low, high = numbers[~windows["case_id"].duplicated()].quantile([1 / 3, 2 / 3])
    notes.append(f"{label} is cut into thirds of the cases: low up to {low:g}, and high above {high:g}.")
    return np.asarray(np.array(THIRDS)[np.searchsorted([low, high], numbers)])


def _with_sound_kinematics(
    warehouse: DuckDBPyConnection, recordings: Recordings, step: str, profile: str | None, notes: list[str]
) -> tuple[Recordings, CaseValues]:
    """Without the kinematics that are held or would show a recording's rate, and the cases that keep any."""
    kinematics, case_ids = recordings.kinematics, recordings.windows["case_id"]
    features = [Feature(str(profile), step, name) for name in kinematics]
    cases = read_case_values(warehouse, case_ids[kinematics.notna().any(axis=1)].unique(), features)
    notes += held_note(cases.case_ids[cases.is_held], "the kinematics of cases")
    cases = cases.take(~cases.is_held)
    alike = choose_like_rates(cases.rates_hz, cases.case_ids, list(kinematics))
    cases = cases.take(alike.rows, alike.columns)
    notes += [f"For kinematics: {note}" for note in (*alike.notes, *cases.hand_notes())]
    sound = kinematics.loc[:, alike.columns].where(case_ids.isin(cases.case_ids), axis=0)
    return replace(recordings, kinematics=sound.dropna(axis=1, how="all")), cases


def _commonest_profile(warehouse: DuckDBPyConnection, step: str, case_ids: list[str]) -> str | None:
    found = warehouse.execute(
        "select profile from fct_case_metrics semi join dim_profiles using (profile) "
        "where step = ? and list_contains(?, case_id) "
        "group by profile order by count(distinct case_id) desc, profile",
        [step, case_ids],
    ).fetchall()
    return found[0][0] if found else None


def shuffled_labels(cohort: LabelledWindows, seed: int) -> np.ndarray:
    """Dealt anew to whole participants, cases or segments: the largest unit that has one label."""
    labels = pd.Series(cohort.labels)
    for key in (["surgeon_id"], ["case_id"], SEGMENT_KEY):
        units = cohort.windows.groupby(key).ngroup()
        if labels.groupby(units).nunique().max() == 1:
            break
    return np.asarray(
        np.random.default_rng(seed).permutation(labels.groupby(units).first().to_numpy())[units]
    )


def segment_means(
    windows: pd.DataFrame, rows: np.ndarray, probabilities: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The numbers of the segments that these windows lie in, and each one's mean probabilities."""
    segments = windows.groupby(SEGMENT_KEY, sort=False).ngroup().to_numpy()
    means = pd.DataFrame(probabilities).groupby(segments[rows]).mean()
    return means.index.to_numpy(), means.to_numpy()
