"""Every per-case folder's files are matched to cases by the same rules."""

import os
import sys

import pytest

from opihouse.case_folders import EEG, GAZE, RECORDING_FOLDERS
from opihouse.case_folders.file_matching import find_recordings
from opihouse.settings import Settings
from tests.readers.helpers import write

every_folder = pytest.mark.parametrize("folder", RECORDING_FOLDERS.values(), ids=RECORDING_FOLDERS)


def matched(root, folder, names, case_ids, spelt=None):
    study = write(root, {f"{spelt or folder.name}/{name}": "" for name in names})
    found, issues = find_recordings(study, Settings(), folder, case_ids)
    by_case = {case_id: path.name for case_id, (path,) in found.items()}
    return by_case, {(issue.file.partition("/")[2], issue.severity) for issue in issues}


@every_folder
def test_files_are_matched_to_cases(tmp_path, folder):
    one, other = folder.suffixes[:2]
    names = [f"{stem}{one}" for stem in ("a", "c", "7", "old/a", "._a", "~$c")]
    names += [f"B{other.upper()}", f"c{other}", "notes.pdf", ".DS_Store"]
    found, issues = matched(tmp_path, folder, names, ["a", "b", "c", "007"])
    assert found == {"a": f"a{one}", "b": f"B{other.upper()}"}
    rival = f"c{min(one, other)}"
    assert issues == {(f"7{one}", "error"), (rival, "error"), ("notes.pdf", "warning"), ("old", "warning")}


@every_folder
def test_capitals_matter_neither_in_the_folder_nor_in_the_id(tmp_path, folder):
    name = f"p01{folder.suffixes[0]}"
    assert matched(tmp_path, folder, [name], ["P01"], folder.name.upper()) == ({"P01": name}, set())


@every_folder
def test_a_name_that_fits_two_cases_is_given_to_neither(tmp_path, folder):
    name = f"ab{folder.suffixes[0]}"
    assert matched(tmp_path, folder, [name], ["Ab", "aB"]) == ({}, {(name, "error")})


@every_folder
@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's file names")
def test_a_name_that_is_not_utf8_and_a_pipe_are_issues(tmp_path, folder):
    suffix = folder.suffixes[0]
    (tmp_path / folder.name).mkdir()
    os.mkfifo(tmp_path / folder.name / f"b{suffix}")
    names = [os.fsdecode(b"caf\xe9") + suffix, f"a{suffix}"]
    found, issues = matched(tmp_path, folder, names, ["a", "b", "café"])
    assert list(found) == ["a"]
    assert issues == {(f"b{suffix}", "warning"), (rf"caf\xe9{suffix}", "error")}


def test_companions_pass_in_silence_and_a_devices_folder_is_a_recording(tmp_path):
    assert matched(tmp_path, EEG, ["a.vhdr", "a.eeg", "a.vmrk"], ["a"]) == ({"a": "a.vhdr"}, set())
    assert matched(tmp_path, GAZE, ["g.3/gazedata.gz"], ["g.3"]) == ({"g.3": "g.3"}, set())
