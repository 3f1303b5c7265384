"""One study in which each case has one fault, or is odd but sound."""

import numpy as np
import pytest

import opihouse
from opihouse.cli import main
from opihouse.study import Study
from opihouse_app.report_html import render_report
from opihouse_app.warehouse import open_warehouse
from tests.studies import query, recording, wander, write_study

RATE_HZ = 30
TRACKS = {"left": [-150, 20, 300], "right": [150, 20, 300], "tool_a": [-30, 90, 40], "tool_b": [30, 90, 40]}
SEW = [("sew", 12, 50), ("sew", 60, 105)]
CUTS = [(at, "energy_use") for at in (20, 35, 70, 90)]
CASE, ENDS, COUNTS = {None}, {"active", "whole_recording"}, {"energy_use_count"}

# What is held, and words of the reason or remedy.
FAULTS = {
    "inches": (CASE, "as if inches"),
    "tools_in_cm": (CASE, "as if centimetres"),
    "right_in_m": (CASE, "as if metres"),
    "right_at_zero": (CASE, "track right stands still"),
    "hands_freeze": (CASE, "track left stands still from 56"),
    "tool_freezes": (CASE, "track tool_b stands still"),
    "dead_in_tie": (ENDS | {"tie"}, "track left stands still"),
    "no_depth": (CASE, "A coordinate of right"),
    "one_tool": ({"tool_path_length_mm"}, "tracks one instrument"),
    "stuck_grip": ({"tool_a_gripper_actions"}, "grip of tool_a never changes"),
    "mirrored": (CASE, "left and right make exactly the same"),
    "original": (CASE, "it and copy each"),
    "copy": (CASE, "it and original each"),
    "frames": (CASE, "counted frames"),
    "hurried": (CASE, "rate of 90 Hz seems wrong"),
    "spliced": (ENDS, "leaps as if rows were lost"),
    "motionless": (CASE, "no sustained movement"),
    "cut_line": (ENDS, "breaks off"),
    "nul_bytes": (ENDS, "breaks off"),
    "cut_cleanly": (ENDS, "ends in mid-movement"),
    "cut_under_step": (ENDS | {"sew"}, "of it lies within the recording"),
    "all_freeze": (ENDS | {"sew"}, "No position changes"),
    "late_tracking": (ENDS, "Tracking is lost"),
    "step_minutes": ({"sew"}, "minutes"),
    "step_lost": ({"sew"}, "could not be used"),
    "step_misspelt": ({"sew", "sews"}, "misspelling of sew"),
    "shared_out": ({"sew"}, "far apart"),
    "far_apart": ({"sew"}, "far apart"),
    "event_minutes": (COUNTS, "minutes"),
    "event_lost": (COUNTS, "could not be used"),
    "event_plural": (COUNTS, "misspelling of energy_use"),
    "second_id": (CASE, "If 'E1' is that person"),
    "accepted_but_lost": ({"sew"}, "could not be used"),
}


def make_study(root):
    recordings, cases, annotations, events = {}, [], [], []

    def add(name, change=None, steps=SEW, presses=CUTS, surgeon="trainee", work_s=(8, 110), like=None):
        time_s = np.arange((work_s[1] + 10) * RATE_HZ) / RATE_HZ
        seed = 10 * list(recordings).index(like) if like else 10 * len(recordings)
        noise = np.random.default_rng(seed).normal(0, 0.02, (len(TRACKS), len(time_s), 3))
        tracks = {
            track: 2 * wander(time_s.clip(*work_s), seed + at) + place + noise[at]
            for at, (track, place) in enumerate(TRACKS.items())
        }
        tracks = {"time_s": time_s} | tracks
        tracks |= change(tracks) if change else {}
        tracks = {key: values for key, values in tracks.items() if values is not None}
        recordings[name] = recording(**tracks)
        recordings[name]["tool_a_grip"] = np.sin(tracks["time_s"]) * (name != "stuck_grip")
        level = "expert" if surgeon.startswith("E") else "novice"
        cases.append({"case_id": name, "surgeon_id": surgeon, "procedure": "sewing", "expertise": level})
        for step, start_s, stop_s, *annotator in steps:
            marks = {"step": step, "start_s": start_s, "stop_s": stop_s, "annotator_id": (*annotator, "A")[0]}
            annotations.append({"case_id": name} | marks)
        events.extend({"case_id": name, "time_s": at, "event": event} for at, event in presses)

    def each(names, change):
        return lambda tracks: {name: change(tracks[name]) for name in names}

    def frozen_from(at_s):
        return lambda xyz: xyz[np.arange(len(xyz)).clip(max=at_s * RATE_HZ)]

    def until(at_s):
        return each(["time_s", *TRACKS], lambda values: values[: at_s * RATE_HZ])

    def compact(xyz):
        return xyz.mean(axis=0) + (xyz - xyz.mean(axis=0)) / 3

    for at in range(9):
        add(f"reference_{at}", steps=[("sew", 12, 40 + at), SEW[1]], surgeon=f"E{at % 3}")
    add("plain")
    add("quick", steps=[("sew", 9, 20), ("sew", 22, 35)], presses=CUTS[:1], work_s=(8, 36))
    add("slow", steps=[("sew", 12, 440)], work_s=(8, 450))
    add("compact", each(TRACKS, compact))
    add("parked", lambda tracks: {"tool_c": np.full_like(tracks["left"], 55)})
    add("one_wild_annotator", steps=[("sew", 12, 100, "A"), ("sew", 13, 102, "B"), ("sew", 12, 40, "C")])
    add("sides", steps=[*SEW, ("colon_lt", 12, 50), ("colon_rt", 60, 100)])
    add("own_active", steps=[*SEW, ("active", 10, 100)])
    add("signs", presses=[*CUTS, (30, "bleed <5 mL"), (40, "bleed >5 mL"), (50, "bleed >5 mL")])
    add(
        "gap",
        each(
            ["left"],
            lambda xyz: np.where((abs(np.arange(len(xyz)) - 80 * RATE_HZ) < 50)[:, None], np.nan, xyz),
        ),
    )
    add("accepted", each(TRACKS, lambda xyz: xyz / 10))

    add("inches", each(TRACKS, lambda xyz: xyz / 25.4))
    add("tools_in_cm", each(["tool_a", "tool_b"], lambda xyz: xyz / 10))
    add("right_in_m", each(["right"], lambda xyz: xyz / 1000))
    add("right_at_zero", each(["right"], np.zeros_like))
    add("hands_freeze", each(["left", "right"], frozen_from(56)))
    add("tool_freezes", each(["tool_b"], frozen_from(40)))
    add(
        "dead_in_tie",
        each(["left"], lambda xyz: xyz[np.arange(len(xyz)).clip(30 * RATE_HZ)]),
        [("tie", 9, 28), SEW[1]],
    )
    add("no_depth", each(["right"], lambda xyz: xyz * [1, 1, 0] + 300))
    add("one_tool", lambda _: {"tool_b": None})
    add("stuck_grip")
    add("mirrored", lambda tracks: {"left": tracks["right"] * [-1, 1, 1]})
    add("original")
    add("copy", lambda tracks: {"time_s": tracks["time_s"] + 1}, like="original")
    add("frames", lambda tracks: {"time_s": np.arange(len(tracks["time_s"]))})
    add("hurried", lambda tracks: {"time_s": tracks["time_s"] / 3}, [], [])
    add(
        "spliced",
        lambda tracks: (
            each(TRACKS, lambda xyz: xyz[np.r_[:900, 2700:3600]])(tracks)
            | {"time_s": tracks["time_s"][:1800]}
        ),
        [],
        [],
    )
    add("motionless", each(TRACKS, frozen_from(0)), [], [])
    add("cut_line", until(100), [], [])
    add("nul_bytes", until(100), [], [])
    add("cut_cleanly", until(45), [], [])
    add("cut_under_step", until(80), presses=CUTS[:3])
    add("all_freeze", each(TRACKS, frozen_from(80)))
    add("late_tracking", each(TRACKS, lambda xyz: np.r_[np.nan * xyz[:1200], xyz[1200:]]), [], [])
    add("step_minutes", steps=[(step, start_s / 60, stop_s / 60) for step, start_s, stop_s in SEW])
    add("step_lost", steps=[SEW[0], ("sew", 60, "1O5")])
    add("step_misspelt", steps=[SEW[0], ("sews", 60, 105)])
    add("shared_out", steps=[(*SEW[0], "A"), (*SEW[1], "B")])
    add("far_apart", steps=[("sew", 12, 70, "A"), ("sew", 12, 105, "B")])
    add("event_minutes", presses=[(at / 60, event) for at, event in CUTS])
    add("event_lost", presses=[*CUTS[:2], ("", "energy_use")])
    add("event_plural", presses=[(at, "Energy uses") for at, _ in CUTS])
    add("second_id", surgeon="E01")
    add("accepted_but_lost", steps=[SEW[0], ("sew", 60, "")])
    add("only_case", each(["left"], np.zeros_like), surgeon="unlucky")

    settings = {
        "accept": ["accepted", "accepted_but_lost"],
        "opis": {"ratios": {"cut_ratio": {"numerator": "energy_use_count", "denominator": "duration_s"}}},
    }
    write_study(root, recordings, settings, cases=cases, annotations=annotations, events=events)
    logs = root / "kinematics"
    (logs / "cut_line.csv").write_bytes((logs / "cut_line.csv").read_bytes()[:-90])
    (logs / "nul_bytes.csv").write_bytes((logs / "nul_bytes.csv").read_bytes() + bytes(4096))
    opihouse.build(root, quiet=True)


@pytest.fixture(scope="module")
def study(build_once):
    return build_once("holds", make_study)


@pytest.fixture(scope="module")
def holds(study):
    with opihouse.connect(study) as connection:
        return connection.sql("from fct_holds").to_arrow_table().to_pylist()


def judged(study, case_id, step="sew", profile="as_recorded"):
    sql = "select metric, value from fct_case_metrics where case_id = ? and step = ? and profile = ?"
    return query(study, sql, case_id, step, profile).set_index("metric").value


@pytest.mark.parametrize("case_id", FAULTS)
def test_a_fault_is_held_with_its_cause(holds, case_id):
    expected, cause = FAULTS[case_id]
    own = [hold for hold in holds if hold["case_id"] == case_id]
    found = {hold["metrics"][0] if hold["metrics"] else hold["step"] for hold in own}
    found = {name.replace("uses", "use") if name else name for name in found}
    assert None in found if expected == CASE else found == expected
    assert any(cause in hold["reason"] + hold["remedy"] for hold in own), own


def test_nothing_else_is_held(holds):
    assert {hold["case_id"] for hold in holds} == {*FAULTS, "only_case"}


@pytest.mark.parametrize("verdicts", ["fct_case_metrics", "fct_proficiency", "fct_learning_curves"])
def test_no_held_value_is_in_a_verdict(study, verdicts):
    sql = f"""
        from {verdicts} as verdicts inner join fct_holds as holds using (case_id)
        where coalesce(holds.step = verdicts.step, true) and coalesce(list_contains(metrics, metric), true)
    """
    assert query(study, sql).empty


def test_a_held_value_stays_a_measurement(study):
    sql = "from fct_step_opis where case_id = 'step_lost' and step = 'sew' and opi = 'duration_s'"
    assert query(study, sql).hard_value.tolist() == [38]


def test_a_hold_takes_only_what_it_names(study):
    values = judged(study, "event_lost")
    assert values["duration_s"] == pytest.approx(83, abs=0.01)
    assert not {"energy_use_count", "energy_use_per_min", "cut_ratio"} & set(values.index)
    assert judged(study, "plain")["energy_use_count"] == pytest.approx(4, abs=1e-3)
    assert judged(study, "dead_in_tie")["duration_s"] == pytest.approx(45, abs=0.01)
    assert judged(study, "step_lost", "active")["duration_s"] == pytest.approx(102, abs=0.5)


def test_accept_lifts_a_suspicion_only(study):
    assert judged(study, "accepted")["duration_s"] == pytest.approx(83, abs=0.01)
    assert judged(study, "accepted_but_lost").empty


def test_events_that_differ_by_a_sign_are_two(study):
    counts = judged(study, "signs", "active")[["bleed_under_5_ml_count", "bleed_over_5_ml_count"]]
    assert counts.tolist() == [1, 2]


def test_a_mean_over_instances_does_not_skip_the_one_with_a_gap(study):
    values = judged(study, "gap", profile="fine")
    assert "left_path_length_mm" not in values
    assert {"right_path_length_mm", "left_speed_cv"} <= set(values.index)


def test_active_is_the_movement_unless_the_user_has_a_step_of_that_name(study):
    rows = query(study, "from fct_segments where step = 'active'").set_index("case_id")
    columns = ["source", "start_s", "stop_s"]
    assert rows.loc["plain", columns].tolist() == [
        "movement",
        pytest.approx(8, abs=0.3),
        pytest.approx(110, abs=0.3),
    ]
    assert rows.loc["plain", ["start_sigma_s", "stop_sigma_s"]].tolist() == [0, 0]
    assert rows.loc["own_active", columns].tolist() == ["annotation", 10, 100]
    assert "motionless" not in rows.index


def test_the_card_says_what_is_held_and_leaves_out_the_whole_recording(study):
    with open_warehouse(Study.at(study)) as warehouse:
        card, empty_card, second_card = (
            render_report(warehouse, each) for each in ("trainee", "unlucky", "E01")
        )
    assert "<strong>inches</strong>, every measured value: The movement of" in card
    assert "<h3>Active</h3>" in card
    assert "Whole recording" not in card
    assert "E1" not in second_card
    assert "<strong>only_case</strong>" in empty_card
    assert "reference case" not in empty_card


@pytest.mark.slow
def test_check_lists_the_holds_of_a_build(study, holds, capsys):
    main(["check", str(study)])
    printed = capsys.readouterr().out
    assert all(f"{hold['reason']} {hold['remedy']}" in printed for hold in holds)
    assert f"held out of every verdict: {len(FAULTS) + 1} " in printed
    issues = query(study, "from fct_data_issues where file != 'study.yml'")
    assert len(issues)
    assert [message for message in issues.message if message not in printed] == []
