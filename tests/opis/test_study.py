import shutil

import duckdb
import numpy as np
import pandas as pd
import pytest

import opihouse
from opihouse.cli import main
from opihouse.study import Study
from opihouse.validation.boundary_draws import draw_study
from opihouse.validation.printed_results import print_outdated
from opihouse.validation.stored_runs import ValidationOptions
from tests.opis.cases import opis, simulate
from tests.studies import query, write_study

ENERGY_S = [15.0, 31.0, 50.0]
PANEL_CASES = 40
# Logs of cases with no annotations, whose recordings last 120 s and whose pedal is never pressed.
LOGS = {
    "shifted": {"energy_use": [50, 70, 90, 110, 130, 150]},
    "outlasting": {"energy_use": [-20, 10, 50, 90, 110, 150]},
    "two_clocks": {"energy_use": [15_000, 31_000], "camera_clutch": [10, 20, 30]},
}
# The energy presses of cases without a robot log, whose step sew lasts from 20 to 60 s.
VIDEOS = {
    "video": [30, 40, 59],
    "video_2": [25, 35, 45],
    "video_3": [22, 32, 42],
    "video_4": [23, 33, 43],
    "video_aside": [75],
    "video_ms": [30_000],
    "video_shifted": [130, 140, 159],
}
# A study's own columns may share their names with those of the models that join them.
OWN_COLUMNS = dict.fromkeys(["step", "start_s", "stop_s", "opi", "pedals"], "x")
OWN_MODEL = """
select
    case_id, step, start_s, stop_s,
    sum(step_probability(time_s, start_s, stop_s, start_sigma_s, stop_sigma_s)) as expected_events
from {{ ref('fct_segments') }}
join {{ ref('fct_events') }} using (case_id)
group by all
"""


def marks(case_id, step, *spans, annotator_id=None, sigma_s=None):
    row = {"case_id": case_id, "step": step, "annotator_id": annotator_id, "sigma_s": sigma_s}
    return [row | {"start_s": start_s, "stop_s": stop_s} for start_s, stop_s in spans]


def panel_marks():
    """Three simulated annotators. C marks every dissection's stop minutes late, and its start 3 s late."""
    rng, rows = np.random.default_rng(0), []
    for number in range(PANEL_CASES):
        for name in "ABC":
            span = rng.normal([100, 400], [1, 4])
            rows += marks(f"p{number}", "closure", span + 900, annotator_id=name)
            late_s = [3, rng.uniform(100, 300)] if name == "C" else 0
            rows += marks(f"p{number}", "dissection", rng.normal([100, 400], 2) + late_s, annotator_id=name)
    rows += marks("p0", "knot", (500, 520), (540, 560), (580, 600), annotator_id="A")
    rows += marks("p0", "knot", (502, 521), (582, 601), annotator_id="B")
    rows += marks("p0", "knot", (501, 525), (541, 561), (581, 602), (800, 820), annotator_id="C")
    rows += marks("p1", "knot", (500, 520), annotator_id="C")
    rows += marks("p1", "only_by_a", (10, 20), annotator_id="A")
    rows += marks("pair", "knot", (10, 20), annotator_id="A") + marks(
        "pair", "knot", (90, 99), annotator_id="B"
    )
    return rows


@pytest.fixture(scope="module")
def study(build_once):
    def make(root):
        recorded = ["logged", "unlogged", "in_ms", "pedal"]
        columns = simulate()
        columns["foot"] = (np.abs(columns["time_s"] - 30) < 1) * 1.0
        annotations = [row for case_id in recorded for row in marks(case_id, "sew", (20, 60))]
        annotations += marks("logged", "tie", (0, 10), (70, 80), (80, 90))
        annotations += marks("logged", "cut", (95, 99), sigma_s=0.5) + marks("logged", "lost", (900, 950))
        unlogged = {"lost": "solo", "never_logged": "solo", "stepless": "video"}
        unlogged |= dict.fromkeys([*VIDEOS, "video_minutes"], "video")
        for case_id in unlogged.keys() - {"stepless"}:
            annotations += marks(case_id, "sew", (0 if case_id == "video_minutes" else 20, 60))
        annotations += marks("video", "tie", (0, 10), (70, 80), (80, 90))
        events = [("logged", at_s, "energy_use") for at_s in ENERGY_S]
        events += [
            ("pedal", 29, "camera_clutch"),
            ("logged", 40, "tool_a_movements"),
            ("logged", 41, "'); drop table x; --"),
        ]
        events += [("in_ms", 1000 * at_s, "energy_use") for at_s in ENERGY_S]
        events += [
            (case_id, at_s, event) for case_id, log in LOGS.items() for event in log for at_s in log[event]
        ]
        presses = VIDEOS | {"video_minutes": [0.5, 0.7, 0.9], "stepless": [5], "never_logged": [30]}
        events += [(case_id, at_s, "energy_use") for case_id, times_s in presses.items() for at_s in times_s]
        ratio = {"numerator": "energy_use_count", "denominator": "tool_path_length_mm", "scale": 1000}
        write_study(
            root,
            dict.fromkeys(recorded, columns) | dict.fromkeys(LOGS, columns | {"foot": 0 * columns["foot"]}),
            {
                "opis": {"ratios": {"energy_ratio": ratio, "misspelt_ratio": ratio | {"numerator": "x"}}},
                "accept": [*recorded, "never_logged"],  # those that are recorded share one recording
                "kinematics": {"pedals": {"camera_clutch": {"column": "foot"}}},
            },
            cases=[
                {"case_id": name, "surgeon_id": "L", "procedure": "solo"} | OWN_COLUMNS
                for name in [*recorded, *LOGS]
            ]
            + [
                {"case_id": name, "surgeon_id": "L", "procedure": "panel"}
                for name in ["pair", *(f"p{number}" for number in range(PANEL_CASES))]
            ]
            + [{"case_id": name, "surgeon_id": "L", "procedure": task} for name, task in unlogged.items()],
            surgeons=[{"surgeon_id": "L", "dominant_hand": "left"} | OWN_COLUMNS],
            annotations=annotations + panel_marks(),
            events=[dict(zip(("case_id", "time_s", "event"), row, strict=True)) for row in events],
        )
        (root / "models").mkdir()
        (root / "models" / "my_events.sql").write_text(OWN_MODEL)
        opihouse.build(root, quiet=True)

    return build_once("opis", make)


def values(study, case_id, step, table="fct_step_opis"):
    return query(study, f"from {table} where case_id = ? and step = ?", case_id, step).set_index("opi")


def test_the_marts_hold_the_numerics_values(study):
    active_start_s = values(study, "logged", "active", "fct_opis").start_s.iloc[0]
    facts = {"events": {"energy_use": ENERGY_S}, "dominant_hand": "left", "active_start_s": active_start_s}
    wanted = opis(simulate(), (0, 10, 0, 2), (70, 90), **facts)
    found = values(study, "logged", "tie")
    assert set(found.instances) == {3}
    columns = ["hard_value", "expected_value", "boundary_sd", "observed_fraction"]
    for name, row in wanted.items():
        assert tuple(found.loc[name, columns]) == pytest.approx(row, nan_ok=True), name
    assert len(values(study, "logged", "tie", "fct_opis")) == 3 * len(found)


def test_a_case_without_a_log_has_the_durations_and_counts_that_a_log_would_give(study):
    events = {"energy_use": VIDEOS["video"]}
    for step, spans in {"sew": [(20, 60)], "tie": [(0, 10, 0, 2), (70, 90)]}.items():
        wanted, found = opis(simulate(), *spans, events=events), values(study, "video", step)
        for name in ("duration_s", "energy_use_count", "energy_use_per_min"):
            row = found.loc[name, ["hard_value", "expected_value", "boundary_sd", "observed_fraction"]]
            assert tuple(row) == pytest.approx(wanted[name], rel=1e-3, abs=1e-6), name
    verdicts = query(study, "from fct_case_metrics where procedure = 'video' and step = 'sew'")
    assert set(verdicts[verdicts.metric == "duration_s"].value) == {40, 60}
    assert not verdicts.metric.str.endswith(("_mm", "_ratio")).any()
    assert list(query(study, "from dim_steps where procedure = 'video' and is_default").step) == ["sew"]


def test_only_a_case_that_should_have_a_log_is_left_out_for_lacking_one(study):
    assert list(query(study, "from dim_cases where left_out_reason is not null").case_id) == ["lost"]
    assert values(study, "lost", "sew").empty
    accepted = values(study, "never_logged", "sew").hard_value
    assert (accepted["duration_s"], accepted["energy_use_count"]) == (40, 1)
    assert np.isnan(accepted["camera_clutch_count"])  # the procedure's logs hold it as a pedal


def test_events_on_another_clock_than_the_steps_are_held(study):
    holds = query(
        study, "from fct_holds where starts_with(case_id, 'video') and 'energy_use_count' in metrics"
    )
    assert sorted(holds.case_id) == ["video_minutes", "video_ms", "video_shifted"]
    assert "nothing to count" in query(study, "from fct_data_issues where case_id = 'stepless'").cause.item()


def test_rates_are_null_without_a_usable_log(study):
    logged = values(study, "logged", "sew").hard_value
    assert logged["energy_use_per_min"] == 3
    assert np.isnan(logged["hand_clutch_per_min"])
    for case_id in ("unlogged", "in_ms"):
        assert np.isnan(values(study, case_id, "sew").hard_value["energy_use_per_min"])


def test_a_pedal_press_that_is_also_tabled_counts_once(study):
    found = values(study, "pedal", "sew").hard_value
    assert (found["camera_clutch_count"], found["energy_use_count"]) == (1, 0)


@pytest.mark.parametrize(
    ("case_id", "energy_uses", "camera_clutches"),
    [("shifted", np.nan, 0), ("outlasting", 4, 0), ("two_clocks", np.nan, 3)],
)
def test_events_on_another_clock_and_a_silent_pedal_give_no_false_zero(
    study, case_id, energy_uses, camera_clutches
):
    found = values(study, case_id, "whole_recording").hard_value
    assert (found["energy_use_count"], found["camera_clutch_count"]) == pytest.approx(
        (energy_uses, camera_clutches), nan_ok=True
    )


def test_every_opi_is_catalogued_whatever_its_event_is_called(study):
    catalogue = query(study, "from dim_metrics where kind = 'opi'").set_index("name")
    assert set(query(study, "select opi from fct_opis").opi) <= set(catalogue.index)
    assert catalogue.label["tool_a_movements_count"] == "Tool a movements count"
    assert catalogue.label["tool_a_movements"] == "Movement count, instrument a"
    assert catalogue.hand["left_hand_idle_time_s"] == "left"
    assert values(study, "logged", "sew").hard_value.filter(like="drop_table").tolist() in (
        [1, 1.5],
        [1.5, 1],
    )


def test_analysts_add_opis(study):
    found = values(study, "logged", "sew").expected_value
    assert found["energy_ratio"] == pytest.approx(
        1000 * found["energy_use_count"] / found["tool_path_length_mm"]
    )
    own = query(study, "from my_events where case_id = 'logged' and step = 'sew'")
    assert own.expected_events.item() == pytest.approx(found.filter(regex="_count$").sum())


def test_sigmas_are_estimated_robustly_and_pooled_when_few(study):
    sigmas = query(study, "from fct_boundary_sigmas where procedure != 'video'").set_index(
        ["step", "boundary"]
    )
    for key, true_s in {("closure", "start"): 1, ("closure", "stop"): 4, ("dissection", "stop"): 2}.items():
        assert (sigmas.sigma_s[key], sigmas.source[key]) == (pytest.approx(true_s, rel=0.3), "estimated")
    assert (sigmas.source["knot", "start"], sigmas.source["sew", "start"]) == ("pooled", "default")


def test_bias_agreement_and_flags(study):
    bias = query(study, "from fct_annotator_bias where step = 'dissection' and boundary = 'start'")
    assert bias.set_index("annotator_id").mean_offset_s.idxmax() == "C"
    agreement = query(study, "from fct_annotator_agreement").set_index("step")
    assert agreement.median_overlap["closure"] > 0.95 > agreement.median_overlap["dissection"]
    flags = query(study, "select step, annotator_id, kind, count(*) from fct_annotation_flags group by all")
    assert set(flags.itertuples(index=False, name=None)) == {
        ("dissection", "C", "stop", PANEL_CASES),
        ("knot", "B", "missed", 2),
        ("knot", "B", "extra", 1),
        ("knot", "C", "extra", 2),
    }


@pytest.mark.parametrize(
    "words",
    [
        "Step lost runs from 900.0",
        "3 of the case's 3 events",
        "C put the stop",
        "misspelt_ratio has no",
        "no count or rate of energy_use",
        "camera_clutch, which is used",
        "camera_clutch shows no press",
    ],
)
def test_problems_are_reported(study, words):
    assert len(query(study, "from fct_data_issues where contains(message, ?)", words))


def test_validation_options(study):
    paper, sweep = (
        draw_study(Study.at(study), options).to_pandas()
        for options in (ValidationOptions(), ValidationOptions(sigmas_s=(1.0, 2.0), repeats=True))
    )
    assert (set(paper.step), set(sweep.step)) == ({"sew", "cut"}, {"sew", "cut", "tie"})
    assert len(sweep.groupby(["true_sigma_s", "assumed_sigma_s"])) == 4
    same = sweep.query("step != 'tie' and true_sigma_s == assumed_sigma_s == 2").reset_index(drop=True)
    pd.testing.assert_frame_equal(same, paper)
    reseeded = draw_study(Study.at(study), ValidationOptions(seed=1)).to_pandas()
    assert (reseeded.hard_sd != paper.hard_sd)[paper.hard_nominal > 0].all()


def work_keys(root):
    with duckdb.connect(Study.at(root).work_database, read_only=True) as connection:
        return dict(connection.execute("select distinct case_id, work_key from int_opi_values").fetchall())


@pytest.mark.slow
def test_validation_follows_edits_and_only_the_edited_case_is_recomputed(study, tmp_path, capsys):
    root = shutil.copytree(study, tmp_path / "study")
    assert main(["validate-opis", str(root)]) == 0
    printed = capsys.readouterr().out
    assert "tool_path_length_mm" in printed
    assert "results are left out" not in printed
    table = query(root, "from fct_opi_validation").set_index("opi")
    assert (table.steps["tool_path_length_mm"], table.steps["energy_use_per_min"]) == (5, 3)
    assert table.nonzero_steps["energy_use_per_min"] == 1
    assert table.bias_p_value["tool_path_length_mm"] > 0

    before = work_keys(root)
    (root / "kinematics" / "pedal.csv").unlink()
    annotations = root / "annotations.csv"
    annotations.write_text(annotations.read_text().replace("unlogged,sew,,,20", "unlogged,sew,,,21"))
    settings = root / "study.yml"
    settings.write_text(settings.read_text().replace("in_ms", "logged"))
    opihouse.build(root, quiet=True)
    changed = {case_id for case_id, key in work_keys(root).items() if key != before[case_id]}
    assert changed == {"unlogged", "pedal"}
    assert set(query(root, "from fct_opi_validation_steps").case_id) == {"logged", "in_ms"}
    # Now that in_ms is held as a copy, only the two steps of logged are summed up.
    assert query(root, "from fct_opi_validation").set_index("opi").steps["tool_path_length_mm"] == 2
    print_outdated(Study.at(root), table.run_id.iloc[0])
    assert "7 of 18 results are left out" in capsys.readouterr().out


@pytest.mark.slow
def test_three_real_annotators(real_data, tmp_path):
    assert main(["import", "anvil", str(real_data / "annotations" / "poem.tar.xz"), str(tmp_path)]) == 0
    opihouse.build(tmp_path, quiet=True)
    assert query(tmp_path, "select count(*), max(instances) from fct_segments").to_numpy().tolist() == [
        [68, 1]
    ]
    assert set(query(tmp_path, "from fct_boundary_sigmas").source) == {"estimated"}
    assert len(query(tmp_path, "from fct_annotation_flags where kind = 'extra'")) == 2
