"""Reads the windows, their recordings and their labels from the warehouse."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd
from duckdb import DuckDBPyConnection

from opihouse.errors import OpihouseError
from opihouse.model_runs import Row
from opihouse.physiology.stored import StoredRecording
from opihouse.study import Study
from opihouse_ml.gate import held_note, like_rates, read_holds
from opihouse_ml.multimodal.inputs import Recordings
from opihouse_ml.skill.labels import encode, read_label
from opihouse_ml.skill.options import Options as LabelOptions

RACE = "race"
RACE_CLASSES = ["inexperienced", "competent", "experienced"]
THIRDS = ["low", "middle", "high"]
SEGMENT_KEY = ["case_id", "step", "start_s", "stop_s"]
MOST_CLASSES = 6
FEWEST_PARTICIPANTS = 6

WINDOWS = """
select w.*, c.surgeon_id, c.procedure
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
# int_model_inputs gives the same rows at each build.
STEP_INPUTS = """
select case_id, 'fct_physiology_windows' as source, step, 'windows' as name,
    sum(window_start_s + window_stop_s) as number
from fct_physiology_windows where step = $step and list_contains($cases, case_id) group by all
"""
KINEMATIC_INPUTS = """
select case_id, 'fct_case_metrics' as source, step, profile, metric as name, value as number
from fct_case_metrics
where step = $step and list_contains($cases, case_id) and profile = $profile and list_contains($names, metric)
"""
RACE_INPUTS = """
select case_id, 'fct_skill_classes' as source, subtask as step, 'race' as name,
    string_agg(skill_class order by fct_skill_classes.step, start_s) as text
from fct_skill_classes where subtask = $step and list_contains($cases, case_id) group by case_id, subtask
"""


@dataclass(frozen=True)
class Cohort:
    recordings: Recordings  # its windows have `label`, as text
    classes: list[str]
    label: str
    read: list[Row]  # the rows of the run's `inputs` table
    profile: str | None
    low_density_channels: frozenset[str]
    notes: list[str] = field(default_factory=list)
    labels: np.ndarray = field(default_factory=lambda: np.empty(0, int))
    kinematics_rate_hz: float | None = None  # if a kinematic feature depends on it

    @property
    def windows(self) -> pd.DataFrame:
        return self.recordings.windows

    @cached_property
    def people(self) -> np.ndarray:
        return np.asarray(pd.factorize(self.windows["surgeon_id"], sort=True)[0])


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
    study: Study, warehouse: DuckDBPyConnection, windows: pd.DataFrame, profile: str | None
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
    names = [
        name
        for (name,) in warehouse.execute(
            "select name from dim_metrics where kind = 'feature' order by 1"
        ).fetchall()
    ]
    kinematics = (
        windows[SEGMENT_KEY].merge(features, how="left", on=SEGMENT_KEY)[names]
        if len(features)
        else windows[[]]
    )
    return Recordings(stored, windows, of("eeg"), of("gaze"), kinematics.dropna(axis=1, how="all"))


def kinematic_rates_hz(warehouse: DuckDBPyConnection, step: str, profile: str | None) -> pd.DataFrame:
    """By case (row) and feature: the recording's rate where the value depends on it, and otherwise NaN."""
    query = "select case_id, metric, like_rate_hz from fct_case_metrics where step = ? and profile = ?"
    found = warehouse.execute(query, [step, profile]).df()
    return found.pivot(index="case_id", columns="metric", values="like_rate_hz").astype(float)


def _with_sound_kinematics(
    warehouse: DuckDBPyConnection, recordings: Recordings, step: str, profile: str | None, notes: list[str]
) -> tuple[Recordings, float | None]:
    """Without the kinematics that are held or would show a recording's rate, and the rate of the rest."""
    kinematics, case_ids = recordings.kinematics, recordings.windows["case_id"]
    measured = set(case_ids[kinematics.notna().any(axis=1)])
    held = measured & {
        hold.case_id for hold in read_holds(warehouse) if hold.covers(step, kinematics.columns)
    }
    rates_hz = kinematic_rates_hz(warehouse, step, profile).reindex(
        index=sorted(measured - held), columns=kinematics.columns
    )
    alike = like_rates(rates_hz.to_numpy(float), rates_hz.index.to_numpy(), rates_hz.columns.tolist())
    notes += held_note(held, "the kinematics of cases") + [f"For kinematics: {note}" for note in alike.notes]
    kept = rates_hz.loc[alike.rows, alike.columns]
    sound = kinematics[kept.columns].where(case_ids.isin(kept.index), axis=0).dropna(axis=1, how="all")
    rate_hz = kept.max(axis=None)
    return replace(recordings, kinematics=sound), None if pd.isna(rate_hz) else float(rate_hz)


def load_cohort(
    study: Study, warehouse: DuckDBPyConnection, label: str, step: str, window_s: float, procedure: str | None
) -> Cohort:
    windows = read_windows(warehouse, step, window_s, procedure)
    label, source, values, reference_groups = _read_labels(warehouse, label, windows)
    windows["label"], notes = values, []
    is_known = windows["label"].notna() & windows["surgeon_id"].notna()
    if not is_known.any():
        raise OpihouseError(f"No case with {step} windows has both a surgeon and a value of {label!r}.")
    if unknown := windows.loc[~is_known, "case_id"].nunique():
        notes.append(f"Windows of {unknown} cases are left out: they have no {label} or no surgeon.")
    is_held = windows["case_id"].isin({hold.case_id for hold in read_holds(warehouse) if hold.covers(step)})
    notes += held_note(windows.loc[is_known & is_held, "case_id"])
    if not (is_known := is_known & ~is_held).any():
        raise OpihouseError(f"No case is left to train on. {' '.join(notes)}")
    case_ids = windows.loc[is_known, "case_id"].unique().tolist()
    if copied := sorted({case_id for (case_id,) in warehouse.execute(COPIED_CASES, [case_ids]).fetchall()}):
        raise OpihouseError(
            f"Cases of different surgeons have the same EEG or gaze recording: {', '.join(copied)}. A model "
            "would be tested on what it learnt from. Remove the copies and run `opihouse build`."
        )
    windows = windows[is_known].reset_index(drop=True)
    names, order = _class_names(windows, label, reference_groups, notes)

    people = windows.groupby(names)["surgeon_id"].nunique()
    classes = [name for name in order if people.get(name, 0) > 1]
    if lone := [name for name in order if people.get(name, 0) == 1]:
        notes.append(
            "Classes of one participant cannot be both learnt and tested, "
            f"and are left out: {', '.join(lone)}."
        )
    windows, names = windows[names.isin(classes)], names[names.isin(classes)]
    if len(classes) < 2 or windows["surgeon_id"].nunique() < FEWEST_PARTICIPANTS:
        counts = ", ".join(f"{name} {count}" for name, count in people.items())
        raise OpihouseError(
            f"Training on {step} takes {FEWEST_PARTICIPANTS} participants, and "
            f"two classes of {label!r} with two "
            f"participants each. Participants by class: {counts}. {' '.join(notes)}".strip()
        )
    if (procedures := windows["procedure"].nunique()) > 1:
        notes.append(f"{procedures} procedures are pooled, so a model may tell tasks apart; see --procedure.")

    profile = _commonest_profile(warehouse, step, windows["case_id"].unique().tolist())
    sites = warehouse.execute(
        "select distinct channel from fct_eeg_channels where is_in_32_montage"
    ).fetchall()
    recordings, rate_hz = _with_sound_kinematics(
        warehouse, with_recordings(study, warehouse, windows, profile), step, profile, notes
    )
    labels = names.map(classes.index).to_numpy(int)
    read = _inputs(warehouse, recordings, label, source, profile)
    return Cohort(
        recordings,
        classes,
        label,
        read,
        profile,
        frozenset(site for (site,) in sites),
        notes,
        labels,
        rate_hz,
    )


def _commonest_profile(warehouse: DuckDBPyConnection, step: str, case_ids: list[str]) -> str | None:
    found = warehouse.execute(
        "select profile from fct_case_metrics semi join dim_profiles using (profile) "
        "where step = ? and list_contains(?, case_id) "
        "group by profile order by count(distinct case_id) desc, profile",
        [step, case_ids],
    ).fetchone()
    return found[0] if found else None


def _read_labels(
    warehouse: DuckDBPyConnection, label: str, windows: pd.DataFrame
) -> tuple[str, str, pd.Series, Collection[str] | None]:
    """The label as spelt there, its mart, each window's value as text and its reference groups."""
    if label == RACE:
        return RACE, "fct_skill_classes", _race_classes(warehouse, windows), None
    found = read_label(warehouse, LabelOptions(label=label))
    return found.name, found.source, windows["case_id"].map(found.text_of_case), found.reference_groups


def _race_classes(warehouse: DuckDBPyConnection, windows: pd.DataFrame) -> pd.Series:
    rated = warehouse.execute(RACE_OF_SEGMENTS, {"step": windows["step"].iloc[0]}).df()
    return windows[SEGMENT_KEY].merge(rated, how="left", on=SEGMENT_KEY)["skill_class"]


def _class_names(
    windows: pd.DataFrame, label: str, reference_groups: Collection[str] | None, notes: list[str]
) -> tuple[pd.Series, list[str]]:
    """Each window's class, and the classes in order. A score with many values is cut into thirds."""
    values = windows["label"]
    numbers = pd.to_numeric(values, errors="coerce")
    if label == RACE:
        return values, RACE_CLASSES
    if values.nunique() <= MOST_CLASSES:
        options = LabelOptions(task="classification")
        return values, encode(values.unique().tolist(), label, options, reference_groups)[1]
    if numbers.isna().any():
        raise OpihouseError(
            f"{label!r} has {values.nunique()} values; a label has {MOST_CLASSES} at most, or is a number."
        )
    cuts = numbers[windows.drop_duplicates("case_id").index].quantile([1 / 3, 2 / 3]).to_numpy()
    notes.append(
        f"{label} is cut into thirds of the cases: low up to {cuts[0]:g}, and high above {cuts[1]:g}."
    )
    return pd.Series(np.array(THIRDS)[np.searchsorted(cuts, numbers)]), THIRDS


def shuffled_labels(cohort: Cohort, seed: int) -> np.ndarray:
    """Dealt anew to whole participants, cases or segments: the largest unit that has one label."""
    labels = pd.Series(cohort.labels)
    for key in (["surgeon_id"], ["case_id"], SEGMENT_KEY):
        units = cohort.windows.groupby(key).ngroup()
        if labels.groupby(units).nunique().max() == 1:
            break
    return np.asarray(
        np.random.default_rng(seed).permutation(labels.groupby(units).first().to_numpy())[units]
    )


def _inputs(
    warehouse: DuckDBPyConnection, recordings: Recordings, label: str, source: str, profile: str | None
) -> list[Row]:
    """What the run read of each case, so that a later build can tell whether it still holds."""
    cases = recordings.windows.drop_duplicates("case_id")
    rows = [
        {"case_id": case["case_id"], "source": mart, "name": name, "text": case[column]}
        for case in cases.to_dict("records")
        for mart, name, column in {("dim_cases", "surgeon_id", "surgeon_id"), (source, label, "label")}
        if name != RACE
    ]
    rows += [
        {
            "case_id": case_id,
            "source": "fct_physiology_recordings",
            "name": row["signal"],
            "text": row["content_key"],
        }
        for case_id, row in (*recordings.eeg.items(), *recordings.gaze.items())
    ]
    wanted = {"cases": cases["case_id"].tolist(), "step": cases["step"].iloc[0]}
    for query in (STEP_INPUTS, RACE_INPUTS) if label == RACE else (STEP_INPUTS,):
        rows += warehouse.sql(query, params=wanted).to_arrow_table().to_pylist()
    if names := recordings.kinematics.columns.tolist():
        used = recordings.windows.loc[recordings.kinematics.notna().any(axis=1), "case_id"]
        wanted |= {"cases": used.unique().tolist(), "profile": profile, "names": names}
        rows += warehouse.sql(KINEMATIC_INPUTS, params=wanted).to_arrow_table().to_pylist()
    return rows
