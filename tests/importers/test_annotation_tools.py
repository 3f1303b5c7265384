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


def boris(*events):
    """Each event is (type of observation, offset, annotator, subject, start, stop), in a video of 300 s."""
    header = "Observation type\tTime offset (s)\tMedia duration (s)\tCase\t" + BORIS_HEADER
    return header + "".join(
        f"{kind}\t{offset}\t300.000\tP1\tby {who}\t{who}\t{subject}\tcut\tSTATE\t{start}\t{stop}\n"
        for kind, offset, who, subject, start, stop in events
    )


def test_boris_offsets_are_taken_off_a_videos_times(tmp_path, study):
    export = boris(
        ("Media file", 45.5, "a", "", 65.5, 95.5),
        ("Media file", -8, "b", "", 12, 42),
        ("Media file", 0, "c", "", 20, 50),
        ("Live observation", 15, "d", "", 20, 50),
        ("Media file", 1700000000.25, "e", "", 1700000020.25, 1700000050.25),
    )
    import_source("boris", write(tmp_path / "a.tsv", export), study)
    assert rows(study, "annotations", "start_s", "stop_s") == [(20, 50)] * 5


@pytest.mark.parametrize(
    ("event", "cause"),
    [
        (("From pictures", 0, "a", "", 3, 9), "observes pictures"),
        (("Media file", "", "a", "", 20, 90), "offset is empty"),
        (("Media file", 0, "a", "", 20, "NA"), "lacks an observation id, a behavior, a start or a stop"),
        (("Media file", 60, "a", "", 20, 90), "outside the video"),
        (("Media file", 0, "a", "", 1700000020, 1700000050), "outside the video"),
        (("Media file", 60, "a", "", 250, 300), "cut this event short"),
        (("Media file", -60, "a", "", 0, 30), "cut this event short"),
    ],
)
def test_boris_times_that_are_not_the_videos_are_refused(tmp_path, study, event, cause):
    export = boris(("Media file", 0, "b", "", 0, 300), event)
    with pytest.raises(OpihouseError, match=f"a.tsv: Line 3: .*{cause}"):
        import_source("boris", write(tmp_path / "a.tsv", export), study)


def test_a_boris_export_without_rows_is_explained(tmp_path, study):
    with pytest.raises(OpihouseError, match="holds no annotations"):
        import_source("boris", write(tmp_path / "a.tsv", boris()), study)


def test_an_elan_step_is_not_imported_without_its_unaligned_instance(tmp_path, study):
    export = elan([("steps", "cut", 1, 5), ("", "tie", 5, 7), ("", "cut", 7, 99)])
    report = import_source(
        "elan", write(tmp_path / "a.eaf", export.replace('</TIER><TIER TIER_ID="">', "")), study
    )
    assert (rows(study, "annotations", "step"), len(report.skipped)) == ([("tie",)], 1)


def test_boris_subjects_are_kept_apart(tmp_path, study):
    subjects = ("surgeon", "assistant", "No focal subject")
    export = boris(*(("Media file", 0, "a", subject, at, 9) for at, subject in enumerate(subjects)))
    import_source("boris", write(tmp_path / "a.tsv", export), study)
    assert rows(study, "annotations", "start_s", "step") == [
        (0, "surgeon: cut"),
        (1, "assistant: cut"),
        (2, "cut"),
    ]


@pytest.mark.parametrize(
    ("tiers", "annotators"),
    [
        ({"knot Rater R1": "R1", "knot Rater R2": "R2"}, ["R1", "R2"]),
        ({"knot_coderA1": "A1", "knot_coderA2": "A1"}, ["A1", "A2"]),  # a copied tier
        ({"knot (rater Ito)": "Ito", "Lévy_knot": "Lévy"}, ["Ito", "Lévy"]),
        ({"knot": "no", "knot@Rater 12": ""}, ["Rater 12", "no"]),
    ],
)
def test_elan_raters_stay_apart_and_share_their_steps(tmp_path, study, tiers, annotators):
    export = elan([(f'{name}" ANNOTATOR="{stated}', "", 1, 5) for name, stated in tiers.items()])
    import_source("elan", write(tmp_path / "a.eaf", export), study)
    assert rows(study, "annotations", "annotator_id", "step") == [(each, "knot") for each in annotators]


def test_elan_associations_name_their_parents(tmp_path, study):
    def tier(name, tag, *annotations):
        body = "".join(
            f'<ANNOTATION><{tag} ANNOTATION_ID="{key}" {link}>'
            f"<ANNOTATION_VALUE>{label}</ANNOTATION_VALUE></{tag}></ANNOTATION>"
            for key, link, label in annotations
        )
        return f'<TIER TIER_ID="{name}">{body}</TIER>'

    def associated(name, *annotations):
        links = [(key, f'ANNOTATION_REF="{parent}"', label) for key, parent, label in annotations]
        return tier(name, "REF_ANNOTATION", *links)

    spans = [(f"s{at}", f'TIME_SLOT_REF1="t{at}" TIME_SLOT_REF2="t{at + 2}"', "") for at in (1, 5, 9)]
    tiers = [
        associated("hand", ("h", "b", "left-handed")),
        associated("step", ("a", "s1", "cut"), ("b", "s5", "tie"), ("c", "s9", "")),
        associated("parts", ("p", "s1", "grasp"), ("q", "s1", "pull"), ("r", "s5", "grasp")),
        associated("loop", ("x", "y", "never"), ("y", "x", "never")),
        tier("spans Rater 1", "ALIGNABLE_ANNOTATION", *spans),
    ]
    export = elan([]).replace("</TIME_ORDER>", "</TIME_ORDER>" + "".join(tiers))
    report = import_source("elan", write(tmp_path / "a.eaf", export), study)
    assert rows(study, "annotations", *STEP[1:]) == [
        ("Rater 1", "cut", 1, 3),
        ("Rater 1", "left-handed", 5, 7),
        ("Rater 1", "tie", 5, 7),
    ]
    assert [name.removeprefix("a.eaf, tier ") for name in report.skipped] == [
        "'parts'",
        "'loop'",
        "'spans Rater 1' at 9 s",
    ]
