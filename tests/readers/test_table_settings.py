"""Units of time, stated formats and encodings."""

import datetime as dt

import polars as pl
import pytest

from opihouse.errors import BadFileError
from tests.readers.helpers import tables
from tests.readers.sample_tables import rows, workbook

CASES = "case_id,surgeon_id\na,s\nb,s\n"
MAPPED = "columns: {annotations: {start_s: %s, stop_s: %s}}"


def steps(root, headers, cells, settings=""):
    text = f"case_id,step,{headers}\na,knot,{cells}\n"
    files = {"cases.csv": CASES, "annotations.csv": text, "study.yml": f"tables: {{{settings}}}"}
    return rows(tables(root, files).annotations)[0][2:4]


@pytest.mark.parametrize(
    ("headers", "cells", "settings"),
    [
        ("start_ms,stop_ms", "90000,270000", ""),
        ("Start time (ms),End time [msec]", "90000,270000", "time_unit: s"),
        ("Start (min),End (min)", "1.5,4.5", ""),
        ("begin_hours,stop_s", "0.025,270", ""),
        ("Start,End", "0:01:30,4.5 min", ""),
        ("Start,start_us,End,stop_us", "1,9e7,2,27e7", ""),
        ("Start,End\n,,ms,(min)", "90000,4.5", ""),
        ("StartFrame,endframe", "2250,6750", "frame_rate_hz: 25"),
        ("start_frame,stop_frame,FPS", "2700,8100,30", "frame_rate_hz: 25"),
        ("From (min),To (min)", "1.5,4.5", MAPPED % ("From (min)", "To (min)")),
        ("In - ss.msec,Out (s.ms)", "90.0,270.0", MAPPED % ("In - ss.msec", "Out (s.ms)")),
        ("FrameNo,last", "900,2700", MAPPED % ("FrameNo", "last") + ", time_unit: frames, frame_rate_hz: 10"),
    ],
)
def test_times_in_any_unit_become_seconds(tmp_path, headers, cells, settings):
    assert steps(tmp_path, headers, cells, settings) == (90, 270)


@pytest.mark.parametrize(
    ("headers", "mapping", "remedy", "value", "expected"),
    [
        ("start,end", "", "time_unit", "ms", (0, 3)),
        ("In,Out", MAPPED % ("In", "Out") + ",", "time_unit", "s", (0, 3000)),
        ("t0 (10 ms),t1 (10 ms)", MAPPED % ("t0 (10 ms)", "t1 (10 ms)") + ",", "time_unit", "ms", (0, 3)),
        ("In (h.min),Out (h.min)", MAPPED % ("In (h.min)", "Out (h.min)") + ",", "time_unit", "s", (0, 3000)),
        ("FrameNo,endframe", MAPPED % ("FrameNo", "endframe") + ",", "frame_rate_hz", 50, (0, 60)),
    ],
)
def test_times_without_a_unit_are_refused_until_it_is_stated(
    tmp_path, headers, mapping, remedy, value, expected
):
    with pytest.raises(BadFileError, match=rf"line 2: .*tables\.formats\.annotations\.{remedy}"):
        steps(tmp_path, headers, "0,3000", mapping)
    stated = f"{mapping} formats: {{annotations: {{{remedy}: {value}}}}}"
    assert steps(tmp_path, headers, "0,3000", stated) == expected


@pytest.mark.parametrize(
    ("headers", "cells", "settings", "cause"),
    [
        ("Start (hours),stop_s", "3,40", "", "starts in hours and stops in s"),
        ("start_s,stop_s", "3,40", "formats: {annotations: {time_unit: ms}}", "'start_s' says s"),
        ("start_s,stop_s\n,,ms,ms", "3,40", "", "name different units"),
        ("start_s,stop_s", "1:01.5,2:00", "two_part_times: hours_minutes", "says two_part_times"),
    ],
)
def test_units_that_contradict_each_other_are_refused(tmp_path, headers, cells, settings, cause):
    with pytest.raises(BadFileError, match=cause):
        steps(tmp_path, headers, cells, settings)


def test_events_count_frames_at_each_videos_rate_before_their_offset(tmp_path):
    files = {
        "cases.csv": CASES,
        "events.csv": "case_id,frame,event,fps\nx,1,bleed,1\na,100,bleed,25\nb,100,bleed,50\n",
        "study.yml": "clock_offsets: {events_s: 1}",
    }
    assert tables(tmp_path, files).events["time_s"].to_pylist() == [5, 3]


def days(root, header, cells, order=None):
    lines = "".join(f"{at},s,{cell}\n" for at, cell in enumerate(cells.split()))
    files = {"cases.csv": f"case_id,surgeon_id,{header}\n{lines}"}
    read = tables(root, files | {"study.yml": f"tables: {{date_order: {order}}}" if order else ""})
    return " ".join(map(dt.date.isoformat, read.cases[header].to_pylist()))


@pytest.mark.parametrize(
    ("header", "cells", "order", "expected"),
    [
        ("performed_on", "23/5/17 22/11/2", "year_first", "2023-05-17 2022-11-02"),
        ("performed_on", "23-May-17", "year_first", "2023-05-17"),
        ("performed_on", "23/5/17 2020-01-02", "day_first", "2017-05-23 2020-01-02"),
        (
            "dob",
            "17.05.52 30.11.75 28.02.01 3-Mar-70",
            "day_first",
            "1952-05-17 1975-11-30 2001-02-28 1970-03-03",
        ),
    ],
)
def test_dates_follow_the_stated_order(tmp_path, header, cells, order, expected):
    assert days(tmp_path, header, cells, order) == expected


@pytest.mark.parametrize(
    ("header", "cells", "order", "cause"),
    [
        ("performed_on", "23/5/17 22/11/20", None, "line 2: .*date_order"),
        ("performed_on", "01/02/2023 02/27/2023", "day_first", "line 3: .*says date_order: day_first"),
        ("seen", "27/02/2023", "month_first", "line 2: .*says date_order: month_first"),
        ("diagnosed", "17.05.64", None, "century"),
    ],
)
def test_dates_that_are_open_or_contrary_are_refused(tmp_path, header, cells, order, cause):
    with pytest.raises(BadFileError, match=cause):
        days(tmp_path, header, cells, order)


def test_the_stated_decimal_mark_is_obeyed_in_each_table(tmp_path):
    files = {
        "cases.csv": "case_id,surgeon_id,bmi\na,s,27.5\nb,s,30\n",
        "outcomes.csv": "case_id,loss\na,2.400\nb,1.125\n",
        "surgeons.xlsx": workbook([["surgeon_id", "years"], ["s", 2.125]]),
        "study.yml": "tables: {decimal: comma}",
    }
    with pytest.raises(BadFileError, match=r"cases.csv, line 2: .*'27.5'.*tables\.formats\.cases\.decimal"):
        tables(tmp_path, files)
    read = tables(tmp_path, {"study.yml": "tables: {decimal: comma, formats: {cases: {decimal: point}}}"})
    assert read.outcomes["loss"].to_pylist() == [2400, 1125]
    assert (read.cases["bmi"].to_pylist(), read.surgeons["years"].to_pylist()) == ([27.5, 30], [2.125])


@pytest.mark.parametrize(
    ("encoding", "procedure"),
    [
        ("cp1251", "Резекция почки"),
        ("cp1253", "Προστατεκτομή"),
        ("cp949", "전립선 절제술"),
        ("gbk", "前列腺切除术"),
    ],
)
def test_legacy_encodings_are_recognised(tmp_path, encoding, procedure):
    read = tables(
        tmp_path, {"cases.csv": f"case_id,surgeon_id,procedure\na,s,{procedure}\n".encode(encoding)}
    )
    assert read.cases["procedure"].to_pylist() == [procedure]


@pytest.mark.parametrize("settings", ["", "tables: {encoding: cp1252}"])
@pytest.mark.parametrize(
    ("encodings", "line"),
    [("utf-8 utf-8 cp1252", 4), ("cp1252 cp1252 utf-8", 2), ("utf-8-sig cp1252 utf-8", 3)],
)
def test_a_file_that_mixes_encodings_is_refused_by_line(tmp_path, encodings, line, settings):
    lines = ["case_id,surgeon_id\na,Hélène\n", "b,Hélène\n", "c,Hélène\n"]
    content = b"".join(map(str.encode, lines, encodings.split()))
    with pytest.raises(BadFileError, match=f"cases.csv, line {line}: "):
        tables(tmp_path, {"cases.csv": content, "study.yml": settings})


@pytest.mark.parametrize("headers", [("start", "end"), ("start_ms", "end_ms")])
def test_parquet_durations_carry_their_own_unit(tmp_path, headers):
    times = {header: [dt.timedelta(seconds=at)] for header, at in zip(headers, (5, 65), strict=True)}
    pl.DataFrame({"case_id": ["a"], "step": ["knot"]} | times).write_parquet(tmp_path / "annotations.parquet")
    assert rows(tables(tmp_path, {"cases.csv": CASES}).annotations)[0][2:4] == (5, 65)


@pytest.mark.parametrize(
    ("header", "cell", "start_s"),
    [("Start time", "10:00:00", None), ("Start time", "2024-03-14 10:00", None), ("start_ms", "1500", 1.5)],
)
def test_when_a_rater_opened_the_form_is_not_the_start_of_a_step(tmp_path, header, cell, start_s):
    ratings = f"{header},case_id,scale,domain,score\n{cell},a,gears,efficiency,3\n"
    read = tables(tmp_path, {"cases.csv": CASES, "ratings.csv": ratings})
    assert read.ratings["start_s"].to_pylist() == [start_s]


@pytest.mark.parametrize(("encoding", "name"), [("cp932", "山本"), ("gbk", "王伟"), ("cp1252", "Lefèvre")])
def test_one_name_among_english_words_shows_the_encoding(tmp_path, encoding, name):
    text = f"case_id,surgeon_id,procedure\na,{name},prostatectomy\nb,Smith,prostatectomy\n"
    assert tables(tmp_path, {"cases.csv": text.encode(encoding)}).cases["surgeon_id"][0].as_py() == name
