"""What one recording shows by itself, without a build."""

import numpy as np
import pytest

from opihouse_udfs.opis.movements import MovementRules
from opihouse_udfs.screening import screen
from tests.studies import recording, wander

RULES = MovementRules(hand_speed_mm_s=10, tool_speed_mm_s=3, camera_speed_mm_s=3, min_grip_range=0.1)
TIME_S = np.arange(120 * 25) / 25
ARMS = ("left", "right", "tool_left", "tool_right")


def arms(time_s=TIME_S, names=ARMS):
    return {name: 2 * wander(time_s, seed) for seed, name in enumerate(names)}


def screened(tracks, time_s=TIME_S):
    return screen(recording(time_s, **tracks), time_s[1] - time_s[0], RULES)


def paused(xyz, start_s, stop_s, time_s=TIME_S):
    """It rests for a while and resumes from where it stopped."""
    first, after = np.searchsorted(time_s, [start_s, stop_s])
    return np.concatenate(
        [xyz[:first], xyz[[first] * (after - first)], xyz[first : len(xyz) - (after - first)]]
    )


def active_s(found):
    return found["active_start_s"], found["active_stop_s"]


def stalled(found):
    return [
        (each["track"], each["start_s"], round(each["stop_s"]), each["could_be_rest"])
        for each in found["stalls"]
    ]


@pytest.mark.parametrize("rate_hz", [1, 7, 30, 200])
@pytest.mark.parametrize("names", [ARMS, ("right",), ("tool_a", "tool_b")])
@pytest.mark.parametrize("pace", [1, 0.25])
def test_active_is_the_work_between_still_ends(rate_hz, names, pace):
    time_s = np.arange(150 * rate_hz) / rate_hz
    rng = np.random.default_rng(0)
    tracks = {
        name: pace * xyz + rng.normal(0, 0.03, xyz.shape)
        for name, xyz in arms(time_s.clip(40, 95), names).items()
    }
    assert active_s(screened(tracks, time_s)) == pytest.approx((40, 95), abs=max(1, 3 / rate_hz))


def test_still_time_at_the_ends_moves_active_by_exactly_that_time():
    plain = screened(arms())
    time_s = np.arange(-433, len(TIME_S) + 871) / 25
    padded = screened(arms(time_s.clip(0, TIME_S[-1])), time_s)
    assert active_s(padded) == active_s(plain)
    assert not padded["stalls"]
    assert (padded["live_start_s"], padded["live_stop_s"]) == (0, TIME_S[-1])


def test_a_knock_is_no_sustained_movement_and_a_pause_does_not_split_the_work():
    tracks = {name: paused(xyz, 50, 70) for name, xyz in arms(TIME_S.clip(20, 90)).items()}
    tracks["left"][100:105] += 15
    found = screened(tracks)
    assert active_s(found) == pytest.approx((20, 110), abs=0.3)
    assert not found["stalls"]


def test_sensor_noise_is_no_movement():
    rng = np.random.default_rng(1)
    assert active_s(screened({name: rng.normal(0, 0.05, (len(TIME_S), 3)) for name in ARMS})) == (None, None)


@pytest.mark.parametrize("name", ARMS)
@pytest.mark.parametrize("span_s", [(0, 30), (40, 64), (90, 120)])
def test_a_limb_that_freezes_while_both_hands_should_move_it_is_dead(name, span_s):
    tracks = arms()
    tracks[name] = paused(tracks[name], *span_s)
    assert stalled(screened(tracks)) == [(name, span_s[0], span_s[1], False)]


def test_a_hand_that_is_still_but_for_noise_could_be_resting():
    tracks = arms()
    tracks["left"] = paused(tracks["left"], 20, 80) + np.random.default_rng(2).normal(
        0, 0.03, (len(TIME_S), 3)
    )
    assert stalled(screened(tracks)) == [("left", 20, 80, True)]


def test_a_parked_third_arm_could_be_resting_and_a_clutch_is_no_stall():
    tracks = arms() | {"tool_third": np.full((len(TIME_S), 3), 80.0)}
    tracks |= {name: paused(tracks[name], 30, 36) for name in ARMS[2:]}
    assert stalled(screened(tracks)) == [("tool_third", 0, 120, True)]


def test_an_instrument_that_retracts_for_a_while_is_no_stall():
    tracks = arms()
    noise = np.random.default_rng(3).normal(0, 0.02, (len(TIME_S), 3))
    tracks["tool_left"] = paused(tracks["tool_left"], 40, 56) + noise
    assert not screened(tracks)["stalls"]


def test_a_freeze_of_everything_is_suspect_where_no_catch_up_would_show():
    time_s = np.arange(600.0)
    tracks = {name: paused(xyz, 150, 300, time_s) for name, xyz in arms(time_s, ARMS[:2]).items()}
    assert stalled(screened(tracks, time_s)) == [("left", 150, 300, True), ("right", 150, 300, True)]


def test_a_mirrored_hand_is_a_twin_but_an_arm_that_stands_for_its_hand_is_not():
    tracks = arms()
    assert screened(tracks | {"left": tracks["right"] * [-1, 1, 1] + 50})["twins"] == [["left", "right"]]
    resting = paused(tracks["left"], 30, 55)
    found = screened(tracks | {"left": resting, "tool_left": resting, "tool_right": tracks["right"]})
    assert not found["twins"]
    assert not found["stalls"]


def test_landmarks_survive_a_cut_but_a_shared_home_position_is_none():
    whole = set(screened(arms())["landmarks"])
    cut = screened({name: xyz[:1800] for name, xyz in arms().items()}, TIME_S[:1800] + 7)
    assert len(whole & set(cut["landmarks"])) >= 3

    def from_home(seed):
        xyz = np.abs(wander(TIME_S.clip(5), seed) - wander([5], seed))
        return set(screened({"left": xyz, "right": -xyz})["landmarks"])

    assert not from_home(1) & from_home(2)


def test_time_in_which_work_could_have_gone_unseen_is_counted():
    tracks = arms()
    for xyz in tracks.values():
        xyz[: 30 * 25] = np.nan
    assert screened(tracks)["unseen_ends_s"] == 30
