import shutil
import tarfile

import numpy as np
import polars as pl
import pytest
from scipy import ndimage

from opihouse.importers import import_source
from opihouse.physiology.gaze_file import read_gaze
from opihouse.settings.physiology import GazeSettings
from opihouse_udfs.physiology.fixations import classify_movements
from opihouse_udfs.physiology.gaze import FIXATION
from tests.physiology.preparing import MONTAGES, causes, prepared_eeg, prepared_gaze, statuses


def unpacked(archive, factory):
    folder = factory.mktemp("unpacked")
    with tarfile.open(archive) as tar:
        tar.extractall(folder, filter="data")
    return folder


@pytest.fixture(scope="module")
def formats(real_data, tmp_path_factory):
    return unpacked(real_data / "eeg" / "formats.tar.xz", tmp_path_factory)


@pytest.fixture(scope="module")
def physionet(real_data, tmp_path_factory):
    return unpacked(real_data / "physionet-ras.tar.xz", tmp_path_factory) / "physionet-ras"


def median_uv(stored):
    return np.median([channel["amplitude_uv"] for channel in stored.summary()["channel_details"]])


def test_the_physionet_montage_has_116_channels_in_microvolts(physionet, tmp_path):
    stored = prepared_eeg(physionet / "EEG" / "1_1_3.edf", tmp_path)
    summary = stored.summary()
    assert sorted(summary["channels"]) == sorted(MONTAGES["paper116"])
    assert np.load(stored.signal_file).shape == (10_500, 116)
    assert "not brain activity" in causes(stored)
    assert (summary["scale"], summary["mains_hz"], list(statuses(stored).values()).count("eog")) == (
        0.001,
        60,
        4,
    )
    assert (
        statuses(prepared_eeg(physionet / "EEG" / "1_1_3.edf", tmp_path, exclude_channels=[]))["AF4"]
        == "flat"
    )


def test_physionet_gaze_is_never_paired(physionet, tmp_path):
    for path in (physionet / "EYE").iterdir():
        stored = prepared_gaze(path, tmp_path, eeg={"start_s": 0})
        gaze, _ = stored.gaze()
        assert stored.summary()["alignment"] == "none"
        assert len(gaze.time_s) == len(path.read_text().splitlines())
        assert set(gaze.movement) == {1, 2, 3}
        assert 2 < np.nanmedian(gaze.measured[:, 17]) < 7


@pytest.mark.parametrize(("saccade_deg_s", "agreement", "count_ratio"), [(30, 0.86, 1.32), (100, 0.95, 1.06)])
def test_ivt_against_the_exported_fixations(physionet, saccade_deg_s, agreement, count_ratio):
    recordings = [read_gaze(path, "a", GazeSettings()).gaze for path in (physionet / "EYE").iterdir()]
    theirs = [gaze.movement == FIXATION for gaze in recordings]
    ours = [classify_movements(gaze, saccade_deg_s, 0.075) == FIXATION for gaze in recordings]
    counts = [sum(ndimage.label(each)[1] for each in found) for found in (ours, theirs)]
    assert np.mean(np.concatenate(ours) == np.concatenate(theirs)) == pytest.approx(agreement, abs=0.005)
    assert counts[0] / counts[1] == pytest.approx(count_ratio, abs=0.005)


def test_one_clip_as_cnt_and_as_renamed_brainvision(formats, tmp_path):
    clip = formats / "antneuro" / "NA_271" / "test-na-271"
    for suffix in (".vhdr", ".eeg", ".vmrk"):
        shutil.copy(clip.with_suffix(suffix), tmp_path / f"case{suffix}")
    power = prepared_eeg(clip.with_suffix(".cnt"), tmp_path).band_power().copy()
    stored = prepared_eeg(tmp_path / "case.vhdr", tmp_path)
    np.testing.assert_allclose(stored.band_power(), power, rtol=0.05, atol=1e-3)
    assert "not 10-05 sites" in causes(stored)
    assert (statuses(stored)["R12"], stored.summary()["mains_hz"]) == ("flat", 50)
    assert 5 < median_uv(stored) < 20


@pytest.mark.parametrize(("name", "rate_hz"), [("biosemi/test.bdf", 512), ("eegmmidb/S001R01.edf", 160)])
def test_64_standard_sites(formats, tmp_path, name, rate_hz):
    stored = prepared_eeg(formats / name, tmp_path)
    summary = stored.summary()
    assert (len(summary["channels"]), summary["model_rate_hz"], summary["model_unit"]) == (
        64,
        rate_hz,
        "uV/cm2",
    )
    assert {"FC5", "Iz"} < set(summary["channels"])
    assert 5 < median_uv(stored) < 50


def test_the_pro_lab_excerpt(real_data, tmp_path):
    stored = prepared_gaze(real_data / "gaze" / "prolab_glasses_excerpt.tsv", tmp_path)
    gaze, _ = stored.gaze()
    assert (len(gaze.time_s), set(gaze.movement), gaze.time_s[0]) == (27, {1}, pytest.approx(1051.996474))
    assert stored.summary()["rate_hz"] == pytest.approx(50, abs=0.2)
    assert "Pupil diameter" in causes(stored)


def test_import_survives_the_score_table(physionet, tmp_path):
    source = shutil.copytree(physionet, tmp_path / "source")
    for name in (
        "EEG/15_9_1.edf",
        "EEG/15_9_ 2.edf",
        "EEG/3_11_ 1.edf",
        "EEG/2_14_1-1.edf",
        "EEG/16_14_6.edf",
    ):
        (source / name).write_bytes(b"0")
    report = import_source("physionet-ras", source, tmp_path / "study")
    cases = pl.read_csv(tmp_path / "study/imported/cases.csv", schema_overrides={"case_id": pl.String})
    scores = dict(cases.select("case_id", "performance_score").iter_rows())
    assert len(scores) == 15
    assert (scores["3_11_1"], scores["2_14_1"], scores["16_14_6"]) == (64, 39, None)
    assert cases.filter(case_id="1_1_3")["procedure"].item() == "Pick and place"
    assert sorted(report.skipped) == ["source/EEG/15_9_ 2.edf", "source/EEG/15_9_1.edf"]
    assert (tmp_path / "study" / "eeg" / "3_11_1.edf").exists()
