"""What do the brain and the eyes add?"""

from collections.abc import Sequence

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from opihouse_app import charts, choices, figures, palette, ui, wording
from opihouse_app.queries.catalogue import default_step
from opihouse_app.views import run_details
from opihouse_app.views.run_details import model_name, name
from opihouse_app.views.scalp import scalp_map
from opihouse_app.warehouse import Row, Warehouse, distinct, grouped, having

NO_RUN = "No model has been trained on these signals. Run `opihouse train multimodal STUDY`."
BANDS = ("delta", "theta", "alpha", "beta", "gamma")
POWERS = {"relative_power": "Share of the channel's power", "power_uv2": "Power (µV²)"}
GAZE = {
    "fixation_duration_mean_s": "Fixation duration (s)",
    "fixation_rate_per_s": "Fixation rate (1/s)",
    "fixation_share": "Share of time fixating",
    "saccade_rate_per_s": "Saccade rate (1/s)",
    "saccade_duration_mean_s": "Saccade duration (s)",
    "saccade_amplitude_mean_deg": "Saccade amplitude (°)",
    "pupil_diameter_mean_mm": "Pupil diameter (mm)",
    "pupil_diameter_sd_mm": "Pupil diameter's SD (mm)",
    "stationary_entropy_bits": "Stationary entropy (bits)",
    "transition_entropy_bits": "Transition entropy (bits)",
}


def show(warehouse: Warehouse) -> None:
    recordings = warehouse.table("fct_physiology_recordings")
    ui.require(
        recordings,
        "There is no EEG or gaze yet. Put the devices' exports in `eeg/` and `gaze/`, each named after "
        "its case, then run `opihouse build`.",
    )
    sections = {
        "Scalp maps": lambda: _scalp(warehouse),
        "Gaze": lambda: _gaze(warehouse),
        "Modalities": lambda: _modalities(warehouse),
        "Attention": lambda: _attention(warehouse),
        "Recordings": lambda: _recordings(warehouse, recordings),
    }
    choices.tabs(sections, None if having(recordings, signal="eeg") else "Gaze")


def _choose_segments(warehouse: Warehouse, mart: str, columns: Sequence[DeltaGenerator]) -> list[Row]:
    """The cases that have one procedure's one step in a mart."""
    cases = warehouse.rows(
        f"select distinct procedure, step, expertise, case_id from {mart} inner join "
        "(select case_id, procedure, expertise from dim_cases) using (case_id) order by all"
    )
    cases = choices.narrow(cases, "Procedure", "procedure", at=columns[0])
    default = default_step(warehouse, cases[0]["procedure"], distinct(cases, "step"))
    return choices.narrow(cases, "Step", "step", default=default, at=columns[1])


def _scalp(warehouse: Warehouse) -> None:
    ui.require(
        warehouse.rows("select 1 from fct_eeg_channel_power where scalp_x is not null limit 1"),
        "A map needs recordings in `eeg/` whose channels have their names in the 10-05 system.",
    )
    columns = st.columns(4)
    cases = _choose_segments(warehouse, "fct_eeg_channel_power", columns)
    groups = {"all": ("Every case", cases)}
    groups |= {
        f"expertise:{level}": (f"Expertise: {level}", own)
        for level, own in grouped(cases, "expertise").items()
        if level
    }
    groups |= {f"case:{row['case_id']}": (f"Case {row['case_id']}", [row]) for row in cases}
    labels = {key: label for key, (label, _) in groups.items()}
    _, chosen = groups[choices.one("Cases", "cases", labels, at=columns[2])]
    power = choices.one("Measure", "power", POWERS, at=columns[3])
    electrodes = warehouse.rows(
        f"""
        select band, channel, scalp_x, scalp_y, count(*) as cases, avg(value) as value
        from (
            select case_id, band, channel, scalp_x, scalp_y, avg({power}) as value from fct_eeg_channel_power
            where step = ? and case_id in ? and scalp_x is not null and {power} is not null
            group by all
        )
        group by all
        order by all
        """,
        chosen[0]["step"],
        tuple(distinct(chosen, "case_id")),
    )
    ui.heading(
        f"{POWERS[power]} in each band",
        f"The mean of {wording.count(len(chosen), 'case')}, seen from above with the nose up. Each map has "
        "its own scale.",
    )
    for place, band in zip(st.columns(len(BANDS)), BANDS, strict=True):
        if own := having(electrodes, band=band):
            with place:
                scalp_map(own, wording.words(band))
    headers = {"band": "Band", "channel": "Channel", "cases": "Cases", "value": POWERS[power]}
    ui.folded_table(electrodes, "Band power", headers)


def _gaze(warehouse: Warehouse) -> None:
    ui.require(
        warehouse.rows("select 1 from fct_gaze_features limit 1"),
        "There is no gaze yet. Put the tracker's exports in `gaze/`, then run `opihouse build`.",
    )
    columns = st.columns(3)
    chosen = _choose_segments(warehouse, "fct_gaze_features", columns)
    measure = choices.one("Measure", "measure", GAZE, at=columns[2])
    cases = warehouse.rows(
        f"""
        select case_id, surgeon_id, expertise, avg(columns({[*GAZE]}))
        from fct_gaze_features
        inner join (select case_id, surgeon_id, expertise from dim_cases) using (case_id)
        where step = ? and case_id in ?
        group by case_id, surgeon_id, expertise
        order by expertise, surgeon_id, case_id
        """,
        chosen[0]["step"],
        tuple(distinct(chosen, "case_id")),
    )
    [meaning] = warehouse.column(
        "select comment from duckdb_columns() where table_name = 'fct_gaze_features' and column_name = ?",
        measure,
    )
    ui.heading(GAZE[measure], f"{meaning} A dot is a case, coloured by surgeon: click it to open it.")
    levels = {wording.words(level): own for level, own in grouped(cases, "expertise").items()}
    with st.columns([3, 2])[0]:
        figures.dot_columns(warehouse, levels, measure, ("Expertise", GAZE[measure]), chosen[0]["step"])
    ui.folded_table(
        cases, "Gaze measures", {"case_id": "Case", "surgeon_id": "Surgeon", "expertise": "Expertise"} | GAZE
    )


def _modalities(warehouse: Warehouse) -> None:
    _, scores = run_details.choose_run(warehouse, ("multimodal",), NO_RUN)
    left, right = st.columns([5, 2], gap="large")
    with right:
        chosen = run_details.choose_score(scores)
    with left:
        ui.heading(
            "Which signals tell the classes apart?", "The Models page has each one's confusion matrix."
        )
        run_details.score_forest(chosen, "Modalities")
    key = {column: chosen[0][column] for column in ("run_id", "metric", "level")}
    if tests := warehouse.table("fct_model_comparisons", **key):
        ui.heading(
            "Differences between them",
            "The repeats overlap, so trust the corrected test over the paired one.",
        )
        rows = [
            row
            | {
                "one": model_name(row),
                "other": model_name({key: row[f"other_{key}"] for key in ("model", "feature_set")}),
            }
            for row in tests
        ]
        headers = {"one": "Model", "other": "Compared with", "test": "Test", "difference": "Difference"}
        ui.table(rows, "Modality tests", headers | {"p_value": "p", "adjusted_p_value": "Holm's p"})


def _attention(warehouse: Warehouse) -> None:
    run, _ = run_details.choose_run(warehouse, ("multimodal",), NO_RUN)
    points = warehouse.table("fct_model_curves", run_id=run["run_id"], curve="attention")
    ui.require(points, "This run trained no network, so it has no attention weights.")
    labels = {key: wording.words(name(key)) for key in distinct(points, "feature_set")}
    signals = choices.one("Signals", "signals", labels, at=st.columns(3)[0])
    points = sorted(having(points, feature_set=signals), key=lambda row: row["point"])
    left, right = st.columns([3, 1], gap="large")
    with left:
        ui.heading("Attention over a window", "A level line means that every moment counts alike.")
        series = []
        for label, own in grouped(points, "class_name").items():
            colour = palette.category(run["classes"].index(label)) if label else palette.INK
            dash = "solid" if label else "dashed"
            series.append(charts.columns_line(own, "x", "y", colour, label or "All classes", dash=dash))
        charts.show(
            "Attention", series, "Time in the window (s)", charts.value_axis("Mean weight", min=0), 320
        )
    electrodes = warehouse.rows(
        """
        select channel, scalp_x, scalp_y, importance as value
        from fct_model_importances
        inner join (select distinct channel, scalp_x, scalp_y from fct_eeg_channels) on feature = channel
        where run_id = ? and model = ? and feature_set = ? and scalp_x is not null and importance is not null
        """,
        *(run["run_id"], points[0]["model"], signals),
    )
    if electrodes:
        with right:
            ui.heading("Importance by channel", "Each one's share of input times gradient.")
            scalp_map(electrodes, "Importance")


def _recordings(warehouse: Warehouse, recordings: list[Row]) -> None:
    headers = {"case_id": "Case", "signal": "Signal", "source_file": "File", "rate_hz": "Rate (Hz)"}
    headers |= {
        "start_s": "Start (s)",
        "stop_s": "Stop (s)",
        "alignment": "Aligned by",
        "observed_fraction": "Share observed",
    }
    ui.table(recordings, "Physiology recordings", headers)
    faulty = """
        select case_id, channel, status from fct_eeg_channels
        where status in ('flat', 'railed', 'noisy')
        order by all
    """
    if channels := warehouse.rows(faulty):
        ui.heading("Faulty channels", "These are left out of the maps.")
        ui.table(channels, "Faulty channels")
