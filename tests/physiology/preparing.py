"""Preprocesses one file without a build."""

import json
from dataclasses import asdict

from opihouse.building.loading.physiology_rows import read_montages
from opihouse.physiology.eeg_preparation import prepare_eeg
from opihouse.physiology.gaze_preparation import prepare_gaze
from opihouse.physiology.stored import StoredRecording
from opihouse.settings.physiology import EegSettings, GazeSettings
from opihouse.study import Study

MONTAGES = read_montages()


def prepared_eeg(path, folder, **settings):
    return _stored(prepare_eeg(Study(path.parent), [path], EegSettings(**settings), MONTAGES), folder / "eeg")


def prepared_gaze(path, folder, eeg=None, source=None, **settings):
    prepared = prepare_gaze(Study(path.parent), [path], GazeSettings(**settings), eeg, 512, source)
    return _stored(prepared, folder / "gaze")


def _stored(prepared, stem):
    prepared.save(stem)
    row = prepared.row | {"issues": list(map(asdict, prepared.issues))}
    stem.with_suffix(".json").write_text(json.dumps(row))
    return StoredRecording(stem)


def causes(stored):
    return " ".join(issue["cause"] for issue in stored.summary()["issues"])


def statuses(stored):
    return {channel["channel"]: channel["status"] for channel in stored.summary()["channel_details"]}
