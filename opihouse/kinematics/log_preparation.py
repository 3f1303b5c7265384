"""One case's robot log, from its files to its screened samples and the row that describes them."""

from collections.abc import Sequence
from pathlib import Path

from opihouse.files import written_whole
from opihouse.kinematics.dropouts import gap_issues
from opihouse.kinematics.robot_log import read_robot_log
from opihouse.readers.prepared import Prepared, Row
from opihouse.settings.features import Gaps
from opihouse.settings.input_files import FileMapping
from opihouse.study import Study
from opihouse_udfs.gaps import Clock, usual_interval_s
from opihouse_udfs.opis.movements import MovementRules
from opihouse_udfs.screening import screen
from opihouse_udfs.traces import write_columns


def prepare_log(
    study: Study, paths: Sequence[Path], mappings: list[FileMapping], movements: dict[str, float], gaps: Gaps
) -> Prepared:
    log = read_robot_log(study, dict(zip(paths, mappings, strict=True)))
    time_s = log.columns["time_s"]
    interval_s = usual_interval_s(time_s)
    issues = log.issues + gap_issues(study.relative(paths[0]), log.columns, interval_s, gaps)
    row = screen(log.columns, interval_s, MovementRules(**movements)) | {
        "first_s": time_s[0],
        "last_s": time_s[-1],
        "interval_s": interval_s,
        "is_broken_off": log.is_broken_off,
        "sample_count": len(time_s),
        "column_names": list(log.columns),
        "events": [{"time_s": at_s, "event": event} for at_s, event in log.events],
        "logged_events": log.logged_events,
        "shifts": [{"time_s": at_s, "track": track} for at_s, track in log.shifts],
    }

    def save(stem: Path) -> None:
        clock = Clock.of(time_s, interval_s, gaps.bridge_samples, gaps.bridge_s)
        with written_whole(stem.with_suffix(".parquet")) as draft:
            write_columns(draft, log.columns | {"duration_s": clock.sample_durations_s()})

    return Prepared(row, issues, _described(row), save)


def _described(row: Row) -> str:
    """The extents show whether a mapping's units are right."""
    parts = [f"{row['first_s']:.1f} to {row['last_s']:.1f} s at {1 / row['interval_s']:.4g} Hz"]
    parts += [f"{each['track']} spans {each['extent_mm']:.0f} mm" for each in row["tracks"]]
    presses = [press["event"] for press in row["events"]]
    parts += [f"{presses.count(event)} {event}" for event in row["logged_events"]]
    return ", ".join(parts)
