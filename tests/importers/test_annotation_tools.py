import pytest

from opihouse import OpihouseError
from opihouse.importers import import_source
from tests.importers.exports import BORIS_HEADER, anvil, elan, rows, write

STEP = ("case_id", "annotator_id", "step", "start_s", "stop_s")


def test_the_real_three_annotator_set(real_data, study):
    assert not import_source("anvil", real_data / "annotations" / "poem.tar.xz", study).skipped
    steps = rows(study, "annotations", *STEP)
    assert len(steps) == 204
    assert len({(case_id, annotator_id) for case_id, annotator_id, *_ in steps}) == 14 * 3
    assert rows(study, "cases", "surgeon_id") == [(None,)] * 14


def test_a_real_boris_export(real_data, study):
    import_source("boris", real_data / "annotations" / "boris_aggregated.tsv", study)
    steps, events = rows(study, "annotations", "start_s", "stop_s"), rows(study, "events", "time_s")
    assert (len(steps), len(events)) == (10, 8)
    assert (steps[0], events[0]) == ((1.8, 8.125), (32.825,))


def test_a_real_elan_file(real_data, study):
    import_source("elan", real_data / "annotations" / "elan_two_raters.eaf", study)
    steps = rows(study, "annotations", "step", "annotator_id", "start_s", "stop_s")
    assert steps[4:] == [("Task", "Rater #1", 9.794, 11.196), ("Task", "Rater #2", 9.723, 11.163)]


def test_a_case_of_the_study_is_preferred_to_the_videos_name(tmp_path, study):
    write(study / "cases.csv", "case_id,surgeon_id\nP1,S1\n")
    write(tmp_path / "in/p1.anvil", anvil(video=r"C:\clips\capture.mp4"))
    write(tmp_path / "in/other.anvil", anvil(video="file:///clips/P%202.mp4"))
    import_source("anvil", tmp_path / "in", study)
    assert rows(study, "cases", "case_id", "surgeon_id") == [("P 2", None), ("P1", "S1")]


def test_a_copy_does_not_double_the_steps(tmp_path, study):
    for name in ("a.anvil", "b.anvil"):
        write(tmp_path / "in" / name, anvil())
    assert list(import_source("anvil", tmp_path / "in", study).skipped) == ["in/b.anvil"]
    assert len(rows(study, "annotations", *STEP)) == 2


def test_options_replace_ids_but_merge_none(tmp_path, study):
    write(tmp_path / "in/a.anvil", anvil([("cut", 1, 2)]))
    import_source("anvil", tmp_path / "in", study, case_id="P9", annotator_id="a9")
    assert rows(study, "annotations", *STEP) == [("P9", "a9", "cut", 1, 2)]
    write(tmp_path / "in/b.anvil", anvil(coder="a2"))
    with pytest.raises(OpihouseError, match="would merge 2"):
        import_source("anvil", tmp_path / "in", study, annotator_id="a9")


def test_a_formula_stays_text(tmp_path, study):
    import_source("anvil", write(tmp_path / "a.anvil", anvil([("=1+1", 1, 2), ("-1", 3, 4)])), study)
    assert rows(study, "annotations", "step") == [("'=1+1",), ("-1",)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('<!DOCTYPE annotation [<!ENTITY x "tunnel">]>' + anvil([("&x;", 1, 2)]), "entities"),
        (anvil()[:-20], "not readable XML"),
        ('<?xml version="1.0" encoding="unheard-of"?><annotation/>', "not readable XML"),
        (elan([]), "not an ANVIL"),
        (anvil([("cut", "NaN", 2)]), "not a time"),
        (anvil([("cut", 5, 2)]), "does not stop after it starts"),
    ],
)
def test_bad_xml_is_explained(tmp_path, study, content, cause):
    with pytest.raises(OpihouseError, match=cause):
        import_source("anvil", write(tmp_path / "a.anvil", content), study)


def test_elan_raters_offsets_and_blank_labels(tmp_path, study):
    video = '<MEDIA_DESCRIPTOR MEDIA_URL="file:///v/P1.mp4" TIME_ORIGIN="1500"/>'
    tiers = [("steps_coderA", "cut", 1, 5), ("knot (Rater 2)", "", 2, 6), ("words", "unaligned", 1, 99)]
    report = import_source("elan", write(tmp_path / "a.eaf", elan(tiers, video)), study)
    assert rows(study, "annotations", *STEP) == [
        ("P1", "Rater 2", "knot", 3.5, 7.5),
        ("P1", "coderA", "cut", 2.5, 6.5),
    ]
    assert list(report.skipped) == ["a.eaf, tier 'words'"]


def test_one_label_in_unexplained_tiers_does_not_add_up(tmp_path, study):
    import_source("elan", write(tmp_path / "a.eaf", elan([("AB", "cut", 1, 5), ("CD", "cut", 2, 6)])), study)
    assert rows(study, "annotations", "step") == [("AB: cut",), ("CD: cut",)]


def test_boris_events_count_once_and_on_the_videos_clock(tmp_path, study):
    write(study / "study.yml", "clock_offsets: {annotations_s: 100, events_s: 7}")
    lines = [f"P1\t{who}\t\tcut\tSTATE\t1\t5\nP1\t{who}\t\tbleed\tPOINT\t3\t3\n" for who in ("a1", "a2")]
    report = import_source("boris", write(tmp_path / "a.tsv", BORIS_HEADER + "".join(lines)), study)
    assert rows(study, "annotations", "annotator_id", "start_s") == [("a1", 101), ("a2", 101)]
    assert rows(study, "events", "event", "time_s") == [("bleed", 103)]
    assert "count each event twice" in str(report)
