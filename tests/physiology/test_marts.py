"""What a build publishes of EEG and gaze."""

import numpy as np

from tests.physiology.simulated_study import LACKING, SCORES, rows


def test_bad_files_cost_only_themselves(study):
    found = rows(study, "select severity, file from fct_data_issues where file similar to '(eeg|gaze)/.*'")
    assert [(severity, file) for severity, file in found if file[5:-4] not in LACKING] == [
        ("error", "eeg/broken.edf"), ("error", "gaze/nobody.tsv"), ("warning", "gaze/apart.tsv")
    ]  # fmt: skip
    assert rows(study, "select case_id from dim_cases where left_out_reason is not null") == [("broken",)]


def test_gaze_that_cannot_be_aligned_has_features_for_the_whole_recording_only(study):
    assert rows(study, "select step from fct_gaze_features where case_id = 'apart'") == [("whole_recording",)]


def test_features_show_the_simulated_effort(study):
    def by_case(table, value, condition="true"):
        sql = (
            f"select {value} from {table} where step = 'whole_recording' and "
            f"case_id like 'P%' and {condition}"
        )
        return np.array(rows(study, f"{sql} order by case_id")).ravel()

    theta = by_case("fct_eeg_region_power", "power_uv2", "region = 'frontal' and band = 'theta'")
    assert np.corrcoef(theta, list(SCORES.values()))[0, 1] < -0.7
    assert (
        np.corrcoef(by_case("fct_gaze_features", "fixation_duration_mean_s"), list(SCORES.values()))[0, 1]
        > 0.8
    )
    places = rows(study, "select distinct channel, scalp_x, scalp_y from fct_eeg_channel_power order by 1")
    assert {("Cz", 0, 0), ("Fpz", 0, 0.8), ("T7", -0.8, 0)} < set(places)
