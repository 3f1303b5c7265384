"""The folders of a study that hold a recording for each case.

Every command imports this, so read functions are named here and imported only where a file is read.
"""

import math
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from opihouse.physiology import companions
from opihouse.readers.file_kinds import TABLE_SUFFIXES
from opihouse.settings import Settings
from opihouse.study import Study

# The case that a file is named after, and its part where a case's recording is several files.
Role = tuple[str, str | None]


def _whole_recording(path: Path, settings: Settings) -> Role:
    return unicodedata.normalize("NFC", path.name if path.is_dir() else path.stem).strip(), None


def _log_or_arm(path: Path, settings: Settings) -> Role:
    from opihouse.kinematics.file_mappings import arm_of, mapping_of

    return arm_of(path, mapping_of(path, settings.kinematics)) or _whole_recording(path, settings)


@dataclass(frozen=True)
class CaseFolder:
    name: str
    suffixes: tuple[str, ...]
    read: str
    """`module:function`, which takes the study, one case's paths and its options, and returns `Prepared`."""
    stored_suffixes: tuple[str, ...]
    """Of the files that it saves in the store."""
    libraries: tuple[str, ...] = ()
    """Those that it uses besides the table readers'. Another version of one has every file read again."""
    glance: str | None = None
    """Stands in for `read` in `opihouse check`, where that would take too long."""
    role: Callable[[Path, Settings], Role] = _whole_recording
    files: Callable[[Path], list[Path]] = lambda path: [path]
    """Every file that reading a recording may open."""
    companion_suffixes: tuple[str, ...] = ()
    """Of files that lie beside a recording, and are none themselves."""
    folder_mark: str | None = None
    """A folder that holds a file of this name is a recording."""
    at_once_bytes: float = math.inf
    """Files are read one by one if a file for each core could come to more than this."""

    @property
    def package(self) -> str:
        """That of the read function. A change to any of its code has every file read again."""
        return self.read.rpartition(".")[0]

    def contents(self, study: Study) -> list[Path]:
        folders = [path for path in study.root.iterdir() if path.name.lower() == self.name and path.is_dir()]
        return sorted(path for folder in folders for path in folder.iterdir())


KINEMATICS = CaseFolder(
    "kinematics",
    TABLE_SUFFIXES,
    read="opihouse.kinematics.log_preparation:prepare_log",
    stored_suffixes=(".parquet",),
    role=_log_or_arm,
)
EEG = CaseFolder(
    "eeg",
    (".edf", ".bdf", ".vhdr", ".cnt"),
    read="opihouse.physiology.eeg_preparation:prepare_eeg",
    stored_suffixes=(".signal.npy", ".power.npy"),
    libraries=("antio", "mne", "scikit-learn"),
    glance="opihouse.physiology.eeg_preparation:glance_at_eeg",
    files=companions.eeg_files,
    companion_suffixes=companions.EEG_COMPANION_SUFFIXES,
    at_once_bytes=2**30,
)
GAZE = CaseFolder(
    "gaze",
    (".tsv", ".csv", ".txt", ".xlsx", ".gz"),
    read="opihouse.physiology.gaze_preparation:prepare_gaze",
    stored_suffixes=(".signal.npy", ".gaze.npz"),
    glance="opihouse.physiology.gaze_preparation:glance_at_gaze",
    files=companions.gaze_files,
    folder_mark=companions.GAZE,
    at_once_bytes=2**29,  # less, since some are compressed
)
RECORDING_FOLDERS = {folder.name: folder for folder in (KINEMATICS, EEG, GAZE)}
