import numpy as np

from opihouse_udfs.opis.matching import match_marks


def match(**marks):
    """Each annotator's instance numbers, and the lead."""
    annotators = [name for name, intervals in marks.items() for _ in intervals]
    numbers, lead = match_marks(annotators, [mark for found in marks.values() for mark in found], slack_s=4)
    pairs = list(zip(annotators, numbers, strict=True))
    return {name: [number for who, number in pairs if who == name] for name in marks}, lead


def test_a_missed_instance_does_not_shift_the_rest():
    steps = [(0, 10), (10, 20), (20, 30)]
    assert match(a=steps[1:], b=steps, c=steps)[0] == {"a": [1, 2], "b": [0, 1, 2], "c": [0, 1, 2]}


def test_short_marks_match_without_overlapping():
    assert match(a=[(10, 11), (50, 51)], b=[(13, 14), (47, 48)])[0] == {"a": [0, 1], "b": [0, 1]}


def test_a_wild_annotator_never_leads():
    numbers, lead = match(a=[(500, 600), (700, 800)], b=[(10, 50)], c=[(12, 51)])
    assert (numbers, lead) == ({"a": [1, 2], "b": [0], "c": [0]}, "b")


def test_a_mark_that_lumps_two_instances_joins_neither():
    assert match(a=[(0, 100)], b=[(0, 50), (50, 100)]) == ({"a": [2], "b": [0, 1]}, "b")


def test_many_noisy_instances_are_matched_in_order():
    rng = np.random.default_rng(0)
    true_s = np.arange(100)[:, None] * 15.0 + [0, 14]
    numbers, _ = match(**{name: list(true_s + rng.normal(0, 2, true_s.shape)) for name in "abcd"})
    assert all(found == list(range(100)) for found in numbers.values())
