"""The files that make up one EEG or gaze recording, in the formats that have several."""

import re
from pathlib import Path

ANT_SUFFIXES = (".evt", ".seg", ".trg")
EEG_COMPANION_SUFFIXES = (".eeg", ".dat", ".vmrk", ".sen", ".json", *ANT_SUFFIXES)
# In the folder of a recording by Tobii Pro Glasses 3.
GAZE, EVENTS, DESCRIPTION = "gazedata.gz", "eventdata.gz", "recording.g3"


def eeg_files(path: Path) -> list[Path]:
    """Every file that reading this one may open."""
    if path.suffix.lower() == ".cnt":
        return [path, *filter(Path.is_file, map(path.with_suffix, ANT_SUFFIXES))]
    if path.suffix.lower() != ".vhdr":
        return [path]
    return [path, *filter(None, brainvision_companions(path))]


def brainvision_companions(header: Path) -> tuple[Path | None, Path | None]:
    """The files of the data and of the markers."""
    return _companion(header, "Data", ".eeg"), _companion(header, "Marker", ".vmrk")


def _companion(header: Path, kind: str, suffix: str) -> Path | None:
    """A renamed header still names its old companions, which may by now be another case's."""
    with header.open(encoding="utf-8", errors="replace") as file:
        named = re.search(rf"(?m)^{kind}File=(?:.*[/\\])?([^/\\\0\n]{{1,200}}?)\s*$", file.read(2**16))
    stated = [header.with_suffix(Path(named[1]).suffix), header.parent / named[1]] if named else []
    return next((path for path in (header.with_suffix(suffix), *stated) if path.is_file()), None)


def gaze_files(path: Path) -> list[Path]:
    """Every file that reading this folder or file may open."""
    inside = [path / name for name in (GAZE, EVENTS, DESCRIPTION)]
    return list(filter(Path.is_file, inside)) if path.is_dir() else [path]
