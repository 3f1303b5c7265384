import sys

import edfio
import numpy as np
import pytest
from scipy import signal

from opihouse.demo.physiology import simulate_eeg, write_brainvision
from opihouse.errors import BadFileError
from opihouse_udfs.physiology import filters, spatial
from opihouse_udfs.physiology.band_power import frame_band_power, mean_power
from opihouse_udfs.physiology.channels import site_positions, tidy_labels
from tests.physiology.preparing import MONTAGES, causes, prepared_eeg, statuses

RATE_HZ = 256
NAMES = MONTAGES["paper32"]
TIME_S = np.arange(40 * RATE_HZ) / RATE_HZ
POSITIONS = np.array([site_positions()[name] for name in NAMES])


def around(site, spread):
    return np.exp(-np.square(POSITIONS - site_positions()[site]).sum(axis=1) / (2 * spread**2))


def brain_uv():
    """A 10 Hz rhythm at the back of the head over 1/f background."""
    rng = np.random.default_rng(0)
    sources = signal.lfilter([1], [1, -0.95], rng.normal(0, 1.5, (16, len(TIME_S))))
    maps = np.array([around(site, 0.5) for site in rng.permutation(NAMES)[:16]])
    rhythm = np.outer(around("Oz", 0.5), 20 * np.sin(2 * np.pi * 10 * TIME_S))
    return rhythm + maps.T @ sources + rng.normal(0, 0.3, rhythm.shape)


def write_edf(path, samples_uv, unit="uV", annotations=()):
    signals = [
        edfio.EdfSignal(
            row, RATE_HZ, label=f"EEG {name}", physical_dimension=unit, physical_range=(-3000, 3000)
        )
        for name, row in zip(NAMES, samples_uv, strict=True)
    ]
    edfio.Edf(signals, annotations=annotations).write(path)
    return path


def cleaned_uv(folder, samples_uv, **settings):
    stored = prepared_eeg(write_edf(folder / "a.edf", samples_uv), folder, laplacian=False, **settings)
    return np.load(stored.signal_file).T, stored.summary()


def amplitude(row, frequency_hz):
    return 2 * abs(np.mean(row * np.exp(-2j * np.pi * frequency_hz * TIME_S)))


@pytest.mark.parametrize("mains_hz", [50, 60])
def test_mains_and_blinks_go_and_the_rhythm_stays(tmp_path, mains_hz):
    blinks = sum(150 * np.exp(-0.5 * np.square((TIME_S - at_s) / 0.06)) for at_s in np.arange(2, 39, 3.3))
    mains = np.outer(np.linspace(10, 60, len(NAMES)), np.sin(2 * np.pi * mains_hz * TIME_S))
    dirty = brain_uv() + mains + np.outer(around("NFpz", 0.5), blinks)
    clean, summary = cleaned_uv(tmp_path, dirty)
    front, back = NAMES.index("Fp1"), NAMES.index("O1")

    assert (summary["mains_hz"], summary["ocular_components"], summary["muscle_components"]) == (
        mains_hz,
        1,
        0,
    )
    assert amplitude(clean[front], mains_hz) < 0.02 * amplitude(dirty[front] - dirty.mean(axis=0), mains_hz)
    assert abs(np.polyfit(blinks, clean[front], 1)[0]) < 0.05 * np.polyfit(blinks, dirty[front], 1)[0]
    planted = brain_uv() - brain_uv().mean(axis=0)
    assert amplitude(clean[back], 10) == pytest.approx(amplitude(planted[back], 10), rel=0.05)

    kept, _ = cleaned_uv(tmp_path, dirty, remove_ocular=False, mains_hz=False)
    assert np.polyfit(blinks, kept[front], 1)[0] > 0.4
    assert amplitude(kept[front], mains_hz) > 10


def test_muscle_goes_and_a_clean_recording_loses_nothing(tmp_path):
    rng, side = np.random.default_rng(1), NAMES.index("T7")
    muscle = 30 * np.diff(rng.normal(size=len(TIME_S) + 1)) * (TIME_S % 8 < 2)
    clean, summary = cleaned_uv(tmp_path, brain_uv() + np.outer(around("T7", 0.2), muscle))
    assert summary["muscle_components"] == 1
    assert abs(np.polyfit(muscle, clean[side], 1)[0]) < 0.02
    _, summary = cleaned_uv(tmp_path, brain_uv())
    assert (summary["ocular_components"], summary["muscle_components"], summary["issues"]) == (0, 0, [])


def test_faulty_channels_are_named_and_interpolated(tmp_path):
    samples = brain_uv()
    samples[NAMES.index("O1")] = 12
    samples[NAMES.index("C3")] = np.clip(samples[NAMES.index("C3")] + 2998, None, 3000)
    samples[NAMES.index("F4")] = np.random.default_rng(2).normal(0, 500, len(TIME_S))
    stored = prepared_eeg(
        write_edf(tmp_path / "a.edf", samples), tmp_path, laplacian=False, exclude_channels=["iz"]
    )
    faults = {name: status for name, status in statuses(stored).items() if status != "good"}
    assert faults == {"O1": "flat", "C3": "railed", "F4": "noisy", "Iz": "excluded"}
    truth = (brain_uv() - brain_uv().mean(axis=0))[NAMES.index("O1")]
    assert np.corrcoef(np.load(stored.signal_file)[:, NAMES.index("O1")], truth)[0, 1] > 0.9


def test_a_wrong_unit_is_put_right_and_reported(tmp_path):
    right = prepared_eeg(write_edf(tmp_path / "a.edf", brain_uv()), tmp_path).band_power().copy()
    wrong = prepared_eeg(write_edf(tmp_path / "b.edf", brain_uv(), "mV"), tmp_path)
    assert "multiplied by 0.001" in causes(wrong)
    np.testing.assert_allclose(wrong.band_power(), right, rtol=1e-3)


def test_dropouts_have_no_power_and_do_not_ring(tmp_path):
    samples = brain_uv() + 2000 * np.linspace(-1, 1, len(NAMES))[:, None]
    samples[:, 10 * RATE_HZ : 13 * RATE_HZ] = 0
    stored = prepared_eeg(write_edf(tmp_path / "a.edf", samples), tmp_path)
    is_lost = np.isnan(stored.band_power()[:, 0, 0])
    assert np.flatnonzero(is_lost)[[0, -1]].tolist() == [37, 51]
    assert np.nanmax(stored.band_power()[:, :, 0]) < 200
    assert stored.summary()["observed_share"] == pytest.approx(37 / 40)


def test_band_power_is_half_the_squared_amplitude_and_undefined_past_nyquist():
    time_s = np.arange(640) / 64
    power = mean_power(frame_band_power(6 * np.sin(2 * np.pi * 10 * time_s)[None], 64, np.zeros(640, bool)))
    np.testing.assert_allclose(power[0], [0, 0, 18, 0, np.nan], atol=1e-3)


def test_resampling_keeps_a_rhythm_in_place_and_folds_nothing_down():
    time_s = np.arange(10_240) / 2048
    wave = np.sin(2 * np.pi * 10 * time_s) + np.sin(2 * np.pi * 500 * time_s)
    sections = filters.design_filter(2048, None, None)
    (slow,) = filters.filter_and_resample([wave], 2048, sections, 512, np.zeros(len(wave), bool))
    np.testing.assert_allclose(slow[50:-50], np.sin(2 * np.pi * 10 * time_s[::4])[50:-50], atol=0.01)


def test_the_laplacian_of_a_spherical_harmonic():
    positions = np.array([site_positions()[name] for name in MONTAGES["paper116"]])
    density = spatial.surface_laplacian(positions) @ positions[:, 0]
    # A first-order harmonic has the eigenvalue 2 / radius squared, with the radius 9.5 cm.
    assert np.polyfit(positions[:, 0], density, 1)[0] == pytest.approx(2 / 9.5**2, rel=0.05)


@pytest.mark.parametrize(
    ("labels", "names"),
    [
        (["EEG FP1-REF", "EEG T3-LE", "Fc5.", "Cz.."], ["Fp1", "T7", "FC5", "Cz"]),
        (["EEGFp1CPz", "EEGPOzCPz", "EEGCP1CPz", "EEGHEOGLCPz"], ["Fp1", "POz", "CP1", "HEOGL"]),
        (["Fp1-F7", "F7-T7", "T7-P7", "P7-O1"], ["Fp1-F7", "F7-T7", "T7-P7", "P7-O1"]),
        (["FCz", "CPz", "Cz"], ["FCz", "CPz", "Cz"]),
    ],
)
def test_labels(labels, names):
    assert tidy_labels(labels) == names


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.edf", b"", "empty"),
        ("a.edf", b"0       " + b"x" * 900, "cannot be read as .edf"),
        ("a.bdf", b"0       " + b" " * 900, "not BDF"),
        ("a.cnt", b"Version 3.0", "Neuroscan"),
        ("a.cnt", b"RIFF\xff\xff\0\0CNT ", "cut short"),
        (
            "a.vhdr",
            b"Brain Vision Data Exchange Header File Version 1.0\nDataFile=b.eeg",
            "data file is missing",
        ),
    ],
)
def test_bad_files(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(BadFileError, match=cause):
        prepared_eeg(tmp_path / name, tmp_path)


def test_a_cut_edf_is_reported(tmp_path):
    path = write_edf(tmp_path / "a.edf", brain_uv())
    path.write_bytes(path.read_bytes()[:300_000])
    assert "not what its header says" in causes(prepared_eeg(path, tmp_path))


def test_without_the_extra_the_issue_says_what_to_install(tmp_path, monkeypatch):
    path = write_edf(tmp_path / "a.edf", brain_uv())
    monkeypatch.setitem(sys.modules, "mne", None)
    with pytest.raises(BadFileError, match=r"pip install .*\[multimodal\]"):
        prepared_eeg(path, tmp_path)


def test_what_follows_a_pause_is_not_put_on_the_clock(tmp_path):
    path = tmp_path / "a.vhdr"
    write_brainvision(path, simulate_eeg(np.random.default_rng(0), 8, 0.5, np.empty(0)), np.array([2.0, 7]))
    with path.with_suffix(".vmrk").open("a") as markers:
        markers.write("Mk3=New Segment,,641,1,0,20240304101500000000\n")
    stored = prepared_eeg(path, tmp_path)
    assert (stored.summary()["duration_s"], stored.summary()["triggers_s"]) == (5, [2])
    assert "interrupted at 5.0 s" in causes(stored)
    assert prepared_eeg(path, tmp_path, keep_after_pause=True).summary()["duration_s"] == 8
