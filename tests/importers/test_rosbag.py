import shutil
from functools import partial
from unittest.mock import Mock

import numpy as np
import pytest

from opihouse import OpihouseError
from opihouse.cli import main
from opihouse.importers import import_source
from opihouse.importers.ros.messages import POSES
from opihouse.study import Study
from tests.importers.bags import LATENCY_S, START_S, circle_m, jaw, pedal, poses, write_bag
from tests.importers.exports import anvil, rows, snapshot, write, write_jigsaws
from tests.opis.cases import whole
from tests.readers.helpers import read_log

TIME_S = np.arange(401) / 50
PATH_MM = 2 * 2 * np.pi * 20
HANDS = {"/MTML/measured_cp": poses(TIME_S), "/MTMR/measured_cp": poses(TIME_S + 0.007)}
CRTK = ("", "measured_cp", "gripper/measured_js", "jaw/measured_js")
DVRK_1 = ("/dvrk", "position_cartesian_current", "state_gripper_current", "state_jaw_current")


def recording(root, case_id="trial"):
    """As a build reads it."""
    return read_log(Study(root), case_id, [path.stem for path in root.glob("kinematics/*")])


@pytest.fixture
def imported(tmp_path, study):
    def run(topics, *named, **options):
        import_source("rosbag", write_bag(tmp_path / "trial.bag", topics), study, topics=named, **options)
        return recording(study)

    return run


def presses(found):
    return [(round(at_s, 1), event) for at_s, event in found.events]


def dvrk(names, kind):
    root, pose, gripper, jaws = names
    arms = {"MTML": 20, "MTMR": 30, "PSM1": 4, "PSM2": 6, "ECM": 10}
    topics = {}
    for order, (arm, radius_mm) in enumerate(arms.items()):
        time_s = (np.arange(801) / 100 if arm == "PSM2" else TIME_S) + order / 1000
        topics[f"{root}/{arm}/{pose}"] = poses(time_s, circle_m(time_s, radius_mm), kind)
    return topics | {
        f"{root}/SUJ/PSM1/{pose}": poses(TIME_S[::50], kind=kind),
        f"{root}/MTML/{gripper}": jaw(TIME_S[::2]),
        f"{root}/PSM1/{jaws}": jaw(TIME_S),
        f"{root}/PSM1/status": [(1, None, "String", "ready")],
        f"{root}/footpedals/clutch": pedal((0, 0), (2, 1), (3, 0), (5, 1), (5.001, 0)),
        f"{root}/console/clutch": pedal((0, 0), (2, 1), (3, 0), (5, 1), (5.001, 0)),
        f"{root}/footpedals/camera": pedal((0, 0)),
        f"{root}/footpedals/coag": pedal((4, 1), (4.5, 0)),
        f"{root}/footpedals/bicoag": pedal((6, 1), (6.5, 0)),
    }


@pytest.mark.parametrize(
    ("name", "names", "kind", "form"),
    [
        ("trial.bag", DVRK_1, "PoseStamped", {"compression": "BZ2"}),
        ("trial.bag", DVRK_1, "Pose", {}),
        ("trial.bag", CRTK, "TransformStamped", {"compression": "LZ4"}),
        ("trial", CRTK, "PoseStamped", {"compression": "FILE"}),
        ("trial", CRTK, "PoseStamped", {"storage": "MCAP"}),
    ],
)
def test_a_dvrk_needs_no_mapping(tmp_path, study, name, names, kind, form):
    write_bag(tmp_path / "in" / name, dvrk(names, kind), **form)
    assert main(["import", "rosbag", str(tmp_path / "in"), str(study)]) == 0
    found = recording(study)
    assert {issue.severity for issue in found.issues} == {"info"}
    values = whole(found.columns)
    radii_mm = {"left_hand": 20, "right_hand": 30, "tool_psm1": 4, "tool_psm2": 6, "camera": 10}
    for subject, radius_mm in radii_mm.items():
        assert values[f"{subject}_path_length_mm"] == pytest.approx(4 * np.pi * radius_mm, rel=0.005)
    time_s = found.columns["time_s"][1:-1]
    assert found.columns["right_x_mm"][1:-1] == pytest.approx(circle_m(time_s, 30)[:, 0] * 1000, abs=0.1)
    for grip in ("left_grip", "tool_psm1_grip"):
        assert found.columns[grip][1:-1] == pytest.approx(np.sin(time_s), abs=0.005)
    assert [found.columns[f"tool_psm2_q{part}"][9] for part in "wxyz"] == pytest.approx([0.8, 0, 0, 0.6])
    assert found.logged_events == ["camera_clutch", "energy_use", "hand_clutch"]
    assert presses(found) == [(2, "hand_clutch"), (4, "energy_use"), (5, "hand_clutch"), (6, "energy_use")]


def test_other_topics_can_be_named_and_the_dvrks_renamed(imported):
    topics = HANDS | {
        "tracker/needle": poses(TIME_S, kind="PointStamped"),
        "/tracker/opening": [(at, None, "Float32", at) for at in TIME_S],
        "/PSM1/measured_cp": poses(TIME_S),
        "/PSM1/local/measured_cp": poses(TIME_S),
        "/PSM1/jaw/measured_js": jaw(TIME_S),
        "/foot": pedal((3, True), (4, False), kind="Bool"),
    }
    named = ["tool_needle=/tracker/needle", "tool_needle_grip=tracker/opening", "suction=/foot"]
    found = imported(topics, *named, "tool_right=/PSM1/measured_cp", "left=")
    assert {name[:-5] for name in found.columns if name.endswith("_x_mm")} == {
        "right", "tool_needle", "tool_right"
    }  # fmt: skip
    assert {name for name in found.columns if "grip" in name} == {"tool_needle_grip", "tool_right_grip"}
    assert "tool_needle_qw" not in found.columns
    assert (presses(found), found.logged_events) == ([(3, "suction")], ["suction"])


def test_an_instruments_own_frame_is_preferred_to_the_cameras(imported):
    topics = {
        "/PSM1/measured_cp": poses(TIME_S, 3 * circle_m(TIME_S)),
        "/PSM1/local/measured_cp": poses(TIME_S),
    }
    assert whole(imported(topics).columns)["tool_path_length_mm"] == pytest.approx(PATH_MM, rel=0.001)


@pytest.mark.parametrize("arm", HANDS)
@pytest.mark.parametrize("loss", ["no messages", "no stamps", "zeros", "frozen"])
def test_an_arms_gap_stays_a_gap(imported, arm, loss):
    messages, lost = list(HANDS[arm]), slice(100, 200)
    messages[lost] = {
        "no messages": [],
        "no stamps": [(at, None, *rest) for at, _, *rest in messages[lost]],
        "zeros": [(*rest, np.zeros(3)) for *rest, _ in messages[lost]],
        "frozen": [(*rest, messages[99][-1]) for *rest, _ in messages[lost]],
    }[loss]
    columns = imported(HANDS | {arm: messages}).columns
    own, other = ("left", "right") if "MTML" in arm else ("right", "left")
    assert np.isnan(columns[f"{own}_x_mm"][np.abs(columns["time_s"] - 3) < 0.8]).all()
    values = whole(columns)
    assert np.isnan(values[f"{own}_hand_path_length_mm"])
    assert values[f"{other}_hand_path_length_mm"] == pytest.approx(PATH_MM, rel=0.005)


@pytest.mark.parametrize("arm", HANDS)
@pytest.mark.parametrize("wrong", [slice(200, 201), slice(200, None)])
def test_a_tracking_jump_is_not_travel(imported, arm, wrong):
    messages = list(HANDS[arm])
    messages[wrong] = [(*rest, xyz + 0.1) for *rest, xyz in messages[wrong]]
    found = imported(HANDS | {arm: messages})
    path_mm = whole(found.columns)["hand_path_length_mm"]
    assert np.isnan(path_mm) or path_mm == pytest.approx(2 * PATH_MM, rel=0.005)
    assert len(found.shifts) == (wrong.stop is None)
    assert "warning" in {issue.severity for issue in found.issues}


def test_presses_count_while_an_arm_is_lost(imported):
    left = poses(TIME_S[np.abs(TIME_S - 3) > 1])
    clutch = pedal((2.5, 1), (2.7, 0), (3, 1), (3.2, 0))
    found = imported(HANDS | {"/MTML/measured_cp": left, "/footpedals/clutch": clutch})
    assert presses(found) == [(2.5, "hand_clutch"), (3, "hand_clutch")]


def test_a_pause_of_the_recorder_and_a_gap_of_a_gripper_stay_gaps(imported):
    seen_s = TIME_S[np.abs(TIME_S - 3) > 1]
    topics = dict.fromkeys(HANDS, poses(seen_s)) | {"/MTML/gripper/measured_js": jaw(seen_s[seen_s % 6 > 1])}
    columns = imported(topics).columns
    assert columns["time_s"] == pytest.approx(seen_s - LATENCY_S)
    assert (np.isnan(columns["left_grip"]) == (seen_s % 6 <= 1)).all()


@pytest.mark.parametrize("offset_s", [0, 3.5, 12 - START_S])
def test_stamps_space_the_samples_whatever_their_clock(imported, offset_s):
    bursts_s = np.ceil(TIME_S * 5 - 1e-6) / 5 + LATENCY_S
    right = poses(TIME_S, stamp_s=TIME_S + offset_s, arrival_s=bursts_s)
    latched = (LATENCY_S, offset_s - 9, "PoseStamped", np.ones(3))
    columns = imported(HANDS | {"/MTMR/measured_cp": [latched, *right, right[-1]]}).columns
    assert columns["right_x_mm"][1:-1] == pytest.approx(columns["left_x_mm"][1:-1], abs=0.1)


@pytest.mark.parametrize(("clock", "duration_s"), [("stamps", 4), ("arrival", 8)])
def test_clocks_that_disagree_are_the_users_to_settle(tmp_path, study, clock, duration_s):
    topics = {"/PSM1/measured_cp": poses(TIME_S, stamp_s=TIME_S / 2), "/console/clutch": pedal((4, 1))}
    bag = write_bag(tmp_path / "trial.bag", topics)
    with pytest.raises(OpihouseError, match=rf"trial.bag: The stamps .* drift .*--clock {clock}"):
        import_source("rosbag", bag, study)
    assert main(["import", "rosbag", str(bag), str(study), "--clock", clock]) == 0
    found = recording(study)
    assert np.ptp(found.columns["time_s"]) == pytest.approx(duration_s)
    assert presses(found) == [(duration_s / 2, "hand_clutch")]


def test_each_press_counts_once_and_an_unrecorded_pedal_is_not_zero(imported):
    latched = [(0.3, -50, "Joy", 1)]
    clutch = latched + pedal((1, 0), (2, 1), (2.1, 1), (2.2, 0), (4, 2), (5.001, 2), (5.002, 2), (9, 1))
    found = imported(HANDS | {"/console1/clutch": clutch})
    assert [at_s for at_s, _ in found.events] == pytest.approx([2, 4, 5, 5], abs=0.07)
    assert found.logged_events == ["hand_clutch"]


@pytest.mark.parametrize("named", [(), ("energy_use=/footpedals/coag",)])
@pytest.mark.parametrize("states", [[(0, 0), (5, 1), (7, 0)], [(7, 0)]])
def test_coag_as_a_dead_mans_switch_is_not_energy(imported, states, named):
    held = {"/footpedals/coag": pedal(*states)}
    found = imported(HANDS | held | {"/PSM1/measured_cp": poses(TIME_S, circle_m(TIME_S.clip(5, 7)))}, *named)
    assert found.logged_events == ["energy_use"] * len(named)


def pieces(folder, names, starts_s):
    return [
        write_bag(folder / name, {"/PSM1/measured_cp": poses(TIME_S[:100] + start_s)})
        for name, start_s in zip(names, starts_s, strict=True)
    ]


def test_the_pieces_of_a_split_bag_are_one_case_and_numbered_trials_are_not(tmp_path, study):
    pieces(tmp_path / "in", ["trial_0.bag", "trial_1.bag", "trial_2.bag"], [0, 2, 4])
    pieces(tmp_path / "in", ["peg_0.bag", "peg_1.bag"], [100, 160])
    import_source("rosbag", tmp_path / "in", study)
    assert rows(study, "cases", "case_id") == [("peg_0",), ("peg_1",), ("trial",)]
    assert np.diff(recording(study).columns["time_s"]) == pytest.approx([0.02] * 299)


def test_a_bag_is_not_imported_without_its_broken_piece(tmp_path, study):
    *_, last = pieces(tmp_path / "in", ["trial_0.bag", "trial_1.bag"], [0, 2])
    write(last.with_name("trial_1.bag.active"), last.read_bytes()[:6000])
    last.unlink()
    with pytest.raises(OpihouseError, match=r"trial_0.bag: The unreadable trial_1.bag.active"):
        import_source("rosbag", tmp_path / "in", study)


@pytest.mark.parametrize("form", ["archive", "flat archive", "one file", "no metadata"])
def test_a_ros_2_bag_in_any_form(tmp_path, study, form):
    bag = source = write_bag(tmp_path / "in" / "trial", HANDS)
    if form == "archive":
        source = shutil.make_archive(tmp_path / "bags", "zip", bag.parent)
    elif form == "flat archive":
        source = shutil.make_archive(tmp_path / "trial", "gztar", bag)
    elif form == "one file":
        source = bag / "trial.db3"
    else:
        (bag / "metadata.yaml").unlink()
    import_source("rosbag", source, study)
    assert whole(recording(study).columns)["hand_path_length_mm"] == pytest.approx(2 * PATH_MM, rel=0.005)


@pytest.mark.parametrize("kept_share", [0, 0.5, 0.9])
@pytest.mark.parametrize(("name", "storage"), [("cut.bag", None), ("cut", "SQLITE3"), ("cut", "MCAP")])
def test_a_cut_bag_costs_one_case_until_it_is_copied_again(tmp_path, study, name, storage, kept_share):
    pieces(tmp_path / "in", ["whole.bag"], [0])
    bag = write_bag(tmp_path / "in" / name, HANDS, storage)
    file = next(bag.glob("cut*")) if storage else bag
    content = file.read_bytes()
    file.write_bytes(content[: int(kept_share * len(content))])
    report = import_source("rosbag", tmp_path / "in", study)
    assert "Copy the whole bag again" in report.skipped[f"in/{name}"]
    assert rows(study, "cases", "case_id") == [("whole",)]
    file.write_bytes(content)
    assert import_source("rosbag", tmp_path / "in", study).added == {"cases": 1, "kinematics": 1}


@pytest.mark.parametrize(
    ("topics", "named", "message"),
    [
        ({"/hand": poses(TIME_S[:3])}, [], "Its topics are /hand. Name them"),
        (HANDS, ["left=/absent"], "no messages on /absent"),
        (HANDS, ["Left hand"], "should give a name once"),
        (HANDS, ["lft=/MTML/measured_cp"], "holds geometry_msgs/msg/PoseStamped, and not one of Joy, Bool"),
        (HANDS | {"/jaw": jaw([1])}, ["tool_a_grip=/jaw"], "tool_a has a gripper but no position"),
        (HANDS | {"/sim/MTML/measured_cp": poses(TIME_S[:3])}, [], "--topic left=/MTML/measured_cp"),
        ({"/PSM1/measured_cp": poses(TIME_S, 0 * circle_m(TIME_S))}, [], "No hand or instrument has"),
    ],
)
def test_what_is_unclear_is_refused(imported, topics, named, message):
    with pytest.raises(OpihouseError, match=message):
        imported(topics, *named)


def test_the_studys_own_mapping_changes_no_imported_log(tmp_path, imported, study):
    time_s = np.r_[TIME_S[:100], TIME_S[299:]]  # The hand resumes where it was lost.
    imported({"/MTML/measured_cp": poses(time_s + 0.5), "/footpedals/clutch": pedal((0, 0), (1, 1))})
    import_source("jigsaws", write_jigsaws(tmp_path / "jigsaws"), study)

    def read(mapping):
        write(study / "study.yml", f"kinematics: {{{mapping}}}")
        return [
            (log.columns, log.events)
            for log in map(partial(recording, study), ("trial", "Needle_Passing_B001"))
        ]

    plain = read("")
    for mapping in (
        "gaps_are_rest: true",
        "time: {zero: first_sample}",
        "time: {column: 2}",
        "pedals: {energy_use: {column: 3}}",
        "length_unit: m, tracks: {left: {position: [left_x_mm, left_y_mm, left_z_mm]}}",
        "length_unit: m, track_column: track, tracks: {left: {position: [x_mm, y_mm, z_mm]}}",
        "length_unit: m, tracks: {left: {file: '{case_id}.csv', position: [1, 2, 3]}}",
    ):
        np.testing.assert_equal(read(mapping), plain, mapping)
    [(rested, _), _] = read("files: {trial: {gaps_are_rest: true}}")
    assert np.diff(rested["time_s"]).max() < 1 < np.diff(plain[0][0]["time_s"]).max()


def test_a_bag_that_fills_the_memory_is_not_called_damaged(imported, monkeypatch):
    monkeypatch.setattr("rosbags.rosbag1.Reader.read_index_data", Mock(side_effect=MemoryError))
    with pytest.raises(OpihouseError, match="too many messages for this computer's memory"):
        imported(HANDS)


def test_a_bag_that_holds_more_than_it_lists_is_not_read_to_its_end(tmp_path, study, monkeypatch):
    metadata = write_bag(tmp_path / "trial", {"/MTML/measured_cp": poses(TIME_S)}) / "metadata.yaml"
    metadata.write_text(metadata.read_text().replace("message_count: 401", "message_count: 10"))
    decoded = []
    monkeypatch.setitem(POSES, "geometry_msgs/msg/PoseStamped", lambda each: decoded.append(each) or [1] * 7)
    with pytest.raises(OpihouseError, match="lists 10 messages"):
        import_source("rosbag", metadata.parent, study)
    assert len(decoded) == 11


@pytest.mark.parametrize(
    "mapping",
    [
        "{length_unit: cm, time: {column: t, unit: ms}, tracks: {left: {position: [a, b, c]}}}",
        "{length_unit: m, track_column: 2, tracks: {left: {label: 1, position: [3, 4, 5]}}}",
        "{length_unit: m, time: {rate_hz: 30}, pedals: {hand_clutch: {column: foot}}}",
    ],
)
def test_bags_join_a_study_with_another_robot_once(tmp_path, study, mapping):
    write(study / "cases.csv", "case_id,surgeon_id\nTrial,S1\n")
    write(study / "study.yml", f"kinematics: {mapping}")
    write_bag(tmp_path / "in/trial.bag", HANDS | {"/footpedals/clutch": pedal((3, 1))})
    pieces(tmp_path / "in", unusable := ["=1.bag", "a/twin.bag", "b/twin.bag"], [0, 0, 0])
    assert list(import_source("rosbag", tmp_path / "in", study).skipped) == [
        f"in/{name}" for name in unusable
    ]
    found, before = recording(study, "Trial"), snapshot(study)
    assert whole(found.columns)["left_hand_path_length_mm"] == pytest.approx(PATH_MM, rel=0.005)
    assert presses(found) == [(3, "hand_clutch")]
    import_source("rosbag", tmp_path / "in", study)
    assert snapshot(study) == before


def test_only_the_same_bag_replaces_its_log_unasked(tmp_path, study):
    first = write_bag(tmp_path / "trial.bag", HANDS)
    import_source("rosbag", first, study)
    assert import_source("rosbag", first, study, topics=["right="]).replaced == {"kinematics": 1}
    before = snapshot(study)
    second = write_bag(tmp_path / "day2/trial.bag", HANDS)
    assert "add --replace" in str(import_source("rosbag", second, study))
    assert snapshot(study) == before
    assert import_source("rosbag", second, study, replace=True).replaced == {"kinematics": 1}


def test_a_path_that_sqlite_misreads_is_explained(tmp_path, study):
    bag = write_bag(tmp_path / "trial", HANDS).rename(tmp_path / "trial #2")
    with pytest.raises(OpihouseError, match="its path holds"):
        import_source("rosbag", bag, study)


def test_an_option_of_another_format_is_refused(tmp_path, study):
    with pytest.raises(OpihouseError, match="--topic does not apply"):
        import_source("anvil", write(tmp_path / "a.anvil", anvil()), study, topics=["left=/a"])
