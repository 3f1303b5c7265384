"""Preprocesses one file without a build."""

from pathlib import Path

import polars as pl

from opihouse.physiology.eeg_preparation import prepare_eeg
from opihouse.physiology.gaze_preparation import prepare_gaze
from opihouse.physiology.stored import StoredRecording
from opihouse.settings.physiology import EegSettings, GazeSettings

SEED = pl.read_csv(Path(__file__).parents[2] / "seeds" / "eeg_montages.csv")
MONTAGES = dict(SEED.group_by("montage").agg("channel").iter_rows())


def prepared_eeg(path, folder, **settings):
    stored = StoredRecording(folder / "eeg")
    prepare_eeg(path, path.name, EegSettings(**settings), MONTAGES, stored)
    return stored


def prepared_gaze(path, folder, eeg=None, source=None, **settings):
    stored = StoredRecording(folder / "gaze")
    prepare_gaze(path, path.name, GazeSettings(**settings), eeg, 512, source, stored)
    return stored


def causes(stored):
    return " ".join(issue["cause"] for issue in stored.summary()["issues"])


def statuses(stored):
    return {channel["channel"]: channel["status"] for channel in stored.summary()["channel_details"]}
