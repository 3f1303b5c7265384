"""Pauses, mixed rates and limits, in files laid out as their makers describe them."""

import gzip
import struct
import subprocess
import sys
from datetime import datetime

import edfio
import numpy as np
import pytest
from antio.libeep import pyeep

from opihouse.demo.physiology import write_brainvision
from opihouse.errors import BadFileError
from opihouse.physiology.companions import eeg_files
from opihouse.physiology.eeg_file import open_eeg
from tests.physiology.preparing import causes, prepared_eeg

RATE_HZ = 128
NAMES = ["Fp1", "Fp2", "C3", "C4", "O1", "O2", "Fz", "Cz"]
SAMPLES_UV = np.random.default_rng(0).normal(0, 10, (len(NAMES), 10 * RATE_HZ))
EXCEL_DAYS = 45352 + 10 / 24  # 2024-03-01 10:00


def opened(path, keep_after_pause=False):
    return open_eeg(path, path.name, keep_after_pause)


def assert_resumes(file, at_s):
    """Paused at 4 s, with 6 s to follow."""
    expected = np.insert(SAMPLES_UV, [4 * RATE_HZ] * round((at_s - 4) * RATE_HZ), np.nan, axis=1)
    np.testing.assert_allclose(file.samples_uv, expected, atol=0.1)
    assert f"paused at 4.0 s, and went on at {at_s:.1f} s" in file.issues[0].cause


def assert_ends_at_the_pause(file):
    assert file.duration_s == pytest.approx(4, abs=0.02)
    assert "interrupted at 4.0 s for an unknown time, so 6.0 s" in file.issues[0].cause


def signals(samples_uv=SAMPLES_UV, kind=edfio.EdfSignal):
    return [
        kind(row, RATE_HZ, label=name, physical_dimension="uV", physical_range=(-500, 500))
        for name, row in zip(NAMES, samples_uv, strict=True)
    ]


def write_cnt(path, triggers=(), has_info=True):
    """antio writes neither the start time nor triggers, so their RF64 chunks are appended."""
    channels = pyeep.create_channel_info()
    for name in NAMES:
        pyeep.add_channel(channels, name, "ref", "uV")
    handle = pyeep.write_cnt(str(path), RATE_HZ, channels, 1)
    pyeep.add_samples(handle, SAMPLES_UV.T.ravel().tolist(), len(NAMES))
    pyeep.close(handle)
    chunks = {b"info": f"[StartDate]\n{EXCEL_DAYS:.20e}\n[StartFraction]\n0.0\n".encode()} if has_info else {}
    if triggers:
        chunks[b"evt "] = b"".join(struct.pack("<Q8s", at, code.encode()) for at, code in triggers)
    data = path.read_bytes()
    for kind, body in chunks.items():
        data += kind + struct.pack("<Q", len(body)) + body + b"\0" * (len(body) % 2)
    path.write_bytes(data[:4] + struct.pack("<Q", len(data) - 12) + data[12:])
    return path


def write_paused_brainvision(path, resumed, more=()):
    write_brainvision(path, np.tile(SAMPLES_UV.T, 5), np.empty(0))
    markers = ["New Segment,,1,1,0,20240301100000250000", "Stimulus,S  1,257,1,0"]
    markers += [f"New Segment,,513,1,0{resumed}", "Stimulus,S  1,641,1,0", *more]
    with path.with_suffix(".vmrk").open("a") as file:
        file.writelines(f"Mk{n}={marker}\n" for n, marker in enumerate(markers, 1))
    return path


def test_ant_segments_are_put_at_their_times(tmp_path, monkeypatch):
    monkeypatch.setattr("opihouse.physiology.eeg_file.BLOCK_VALUES", 8 * 300)
    path = write_cnt(tmp_path / "a.cnt", [(256, "1"), (512, "__"), (640, "1")])
    path.with_suffix(".seg").write_text(
        f"NumberSegments=      2\n{EXCEL_DAYS + 1 / 1440:.20e} 5.0e-001 768\n"
    )
    assert_resumes(opened(path), 60.5)
    assert opened(path).triggers_s == [2, 61.5]
    assert path.with_suffix(".seg") in eeg_files(path)

    stored = prepared_eeg(path, tmp_path)
    frames_s = np.flatnonzero(np.isfinite(stored.band_power()[:, 0, 0])) / 4
    assert frames_s.tolist() == [*np.arange(0, 3.1, 0.25), *np.arange(60.5, 65.6, 0.25)]
    assert stored.summary()["observed_share"] == pytest.approx(10 / 66.5)
    assert "flat" not in causes(stored)
    assert opened(path, keep_after_pause=True).triggers_s == [2, 5]

    path.with_suffix(".seg").write_text("NumberSegments= 2\n45352.5 0 5000\n")
    with pytest.raises(BadFileError, match="more samples than there are"):
        opened(path)


@pytest.mark.parametrize("triggers", [[(512, "__")], [(510, "9001"), (512, "9002")]])
def test_an_ant_pause_without_a_time_ends_the_recording(tmp_path, triggers):
    file = opened(write_cnt(tmp_path / "a.cnt", triggers))
    assert_ends_at_the_pause(file)
    assert (file.triggers_s, "a.seg" in file.issues[0].remedy) == ([], True)


@pytest.mark.parametrize("text", ["boundary", "EDGE boundary", "BAD boundary", "Impedance", "0/Impedance"])
def test_a_marked_pause_ends_the_recording_but_not_at_its_ends(tmp_path, text):
    def marked(*times_s):
        annotations = [edfio.EdfAnnotation(at_s, None, text) for at_s in times_s]
        edfio.Edf(signals(), annotations=annotations).write(tmp_path / "a.edf")
        return opened(tmp_path / "a.edf")

    assert_ends_at_the_pause(marked(0, 4))
    whole = marked(0.004, 9.995)
    assert (whole.duration_s, whole.triggers_s, whole.issues) == (10, [], [])


def test_bit_16_of_biosemis_status_is_a_pause_and_its_other_bits_are_not(tmp_path):
    def with_epochs(*firsts):
        status = np.full(10 * RATE_HZ, -(2**23) + 2**20)  # a Mk2 amplifier, with CMS in range
        status[256:260] += 3
        status[700:] += 2**22  # the battery runs low
        for first in firsts:
            status[first : first + RATE_HZ] += 2**16
        whole = (-(2**23), 2**23 - 1)
        channel = edfio.BdfSignal(status.astype(float), RATE_HZ, label="Status", physical_range=whole)
        edfio.Bdf([*signals(kind=edfio.BdfSignal), channel]).write(tmp_path / "a.bdf")
        return opened(tmp_path / "a.bdf")

    assert_ends_at_the_pause(with_epochs(0, 512))
    whole = with_epochs(0)
    assert (whole.duration_s, whole.triggers_s, whole.labels, whole.issues) == (10, [2], NAMES, [])


def test_brainvision_segments_are_put_at_their_times(tmp_path):
    file = opened(write_paused_brainvision(tmp_path / "a.vhdr", ",20240301100030750000"))
    assert (file.duration_s, file.recorded_s, file.triggers_s) == (36.5, 10, [2, 31.5])
    assert file.started_at == datetime(2024, 3, 1, 10, 0, 0, 250_000)
    # No date, the date of no day, a time before the pause, and one too late to hold.
    for resumed in ("", f",{0:020}", ",20240301100001000000", ",20250301100000000000"):
        assert_ends_at_the_pause(opened(write_paused_brainvision(tmp_path / "a.vhdr", resumed)))


def test_a_timed_segment_is_kept_after_an_untimed_one(tmp_path):
    path = write_paused_brainvision(tmp_path / "a.vhdr", "", ["New Segment,,897,1,0,20240301100020250000"])
    file = opened(path)
    assert (file.duration_s, file.recorded_s, file.triggers_s) == (23, 7, [2])
    np.testing.assert_allclose(file.samples_uv[:8, 20 * RATE_HZ :], SAMPLES_UV[:, 7 * RATE_HZ :], atol=0.1)


def test_the_records_of_a_discontinuous_edf_are_put_at_their_times(tmp_path):
    annotations = [edfio.EdfAnnotation(2, None, "a long enough trigger"), edfio.EdfAnnotation(8.5, None, "b")]
    data = edfio.Edf(signals(), annotations=annotations).to_bytes().replace(b"EDF+C", b"EDF+D")
    (path := tmp_path / "a.edf").write_bytes(data)
    assert (opened(path).duration_s, opened(path).issues) == (10, [])
    data = data.replace(b"+8\x14\x14\0+8.5\x14b\x14\0\0\0", b"+28\x14\x14\0+28.5\x14b\x14\0")
    for second in (4, 5, 6, 7, 9):
        data = data.replace(b"+%d\x14\x14\0\0" % second, b"+2%d\x14\x14\0" % second)
    path.write_bytes(data)
    assert_resumes(opened(path), 24)
    assert opened(path).triggers_s == [2, 28.5]


@pytest.mark.parametrize(
    ("label", "rate_hz", "severity"), [("ECG", 512, "info"), ("EOG", 64, "info"), ("Pz", 64, "warning")]
)
def test_a_channel_at_another_rate_hides_no_dropout(tmp_path, label, rate_hz, severity):
    samples_uv = np.tile(SAMPLES_UV, 4)
    samples_uv[:, 10 * RATE_HZ : 20 * RATE_HZ] = 0
    other = edfio.EdfSignal(np.sin(np.arange(40 * rate_hz)), rate_hz, label=label, physical_dimension="mV")
    edfio.Edf([other, *signals(samples_uv)]).write(tmp_path / "a.edf")
    summary = prepared_eeg(tmp_path / "a.edf", tmp_path).summary()
    assert (summary["rate_hz"], summary["observed_share"], summary["channels"]) == (RATE_HZ, 0.75, NAMES)
    assert (summary["issues"][0]["severity"], label in summary["issues"][0]["cause"]) == (severity, True)


CAPPED = """
import resource, sys
from pathlib import Path
import mne.io.edf, mne.io.brainvision, psutil
from opihouse.errors import BadFileError
from opihouse.physiology.eeg_file import open_eeg
from opihouse.physiology.gaze_file import read_gaze
from opihouse.settings.physiology import GazeSettings
resource.setrlimit(resource.RLIMIT_DATA, [psutil.Process().memory_info().data + 500 * 2**20] * 2)
resource.setrlimit(resource.RLIMIT_CPU, [30] * 2)
for path in map(Path, sys.argv[1:]):
    try:
        read_gaze(path, "", GazeSettings()) if path.suffix == ".gz" else open_eeg(path, "", False)
    except BadFileError as error:
        print(error.issue.cause)
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces the cap")
def test_limits_apply_under_a_cap_on_memory_and_time(tmp_path):
    edfio.Edf(signals(), annotations=[]).write(tmp_path / "long.edf")
    for name in ("long", "marked", "wide"):
        write_brainvision(tmp_path / f"{name}.vhdr", np.tile(SAMPLES_UV.T, 5), np.empty(0))
    for name in ("long.edf", "long.eeg", "marked.vmrk"):
        with (tmp_path / name).open("ab") as sparse:
            sparse.truncate(20 * 2**30)
    wide = tmp_path / "wide.vhdr"
    wide.write_bytes(wide.read_bytes().replace(b"Channels=40", b"Channels=2000000000"))
    (tmp_path / "line.gz").write_bytes(gzip.compress(b" " * 2**24) * 400)
    (tmp_path / "lines.gz").write_bytes(gzip.compress(b"{}\n" * 2**22) * 400)
    expected = dict.fromkeys(("long.edf", "long.vhdr"), "It holds over") | {
        "marked.vhdr": "bytes in its .vmrk"
    }
    expected |= {"wide.vhdr": "2,000,000,000 channels"} | dict.fromkeys(
        ("line.gz", "lines.gz"), "unpacks to more"
    )
    command = [sys.executable, "-c", CAPPED, *(tmp_path / name for name in expected)]
    found = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    assert [cause for part, cause in zip(expected.values(), found, strict=True) if part not in cause] == []
