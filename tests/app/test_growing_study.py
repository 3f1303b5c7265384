"""A study of one case, which gains more while the explorer is open. Its names look like markup."""

import numpy as np

import opihouse
from opihouse.cli import main
from tests.app.driving import FIGURES, download_csv, look, tour
from tests.studies import hands, write_study

MARKUP = "<img src=planted> ![x](planted) **b** <b>b</b>"
FORMULA = "=1+1"
TIME_S = np.arange(0, 12, 1 / 30)


def grow(study):
    ids = [f"{number} {MARKUP}".replace("/", "") for number in range(10)]
    levels = ["expert"] * 8 + [MARKUP] * 2
    surgeons = [FORMULA, *(f"{MARKUP} {number // 2}" for number in range(1, 10))]
    write_study(
        study,
        {case_id: hands(TIME_S, seed) for seed, case_id in enumerate(ids)},
        cases=[
            {
                "case_id": case_id,
                "surgeon_id": surgeon,
                "expertise": level,
                "procedure": MARKUP,
                "case_order": at,
                **dict.fromkeys(["step", "profile", "value", "rate_hz"], at % 2),  # named like marts' columns
            }
            for at, (case_id, surgeon, level) in enumerate(zip(ids, surgeons, levels, strict=True))
        ]
        + [{"case_id": f"{MARKUP} without a recording"}],
        annotations=[
            {
                "case_id": case_id,
                "step": MARKUP,
                "start_s": 2 + late,
                "stop_s": 9,
                "annotator_id": f"{MARKUP} {late}",
            }
            for case_id in ids
            for late in (0, 1)
        ],
        events=[{"case_id": case_id, "time_s": 3, "event": MARKUP} for case_id in ids],
        outcomes=[{"case_id": case_id, MARKUP: at % 4} for at, case_id in enumerate(ids)],
    )
    opihouse.build(study, quiet=True)
    return surgeons


def look_for_markup(explorer):
    assert explorer.page.get_by_test_id("stMain").locator("img, b, a[href*=planted]").count() == 0
    return look(explorer)


def test_one_case_then_a_rebuild_with_awkward_names(exploring, tmp_path):
    study = write_study(tmp_path / "study", {"only": hands(TIME_S)})
    opihouse.build(study, quiet=True)

    with exploring(study) as explorer:
        views = tour(explorer)
        assert "A comparison needs two cases" in views["Cohort comparison"].text
        assert "no reference to judge against" in views["Surgeon"].text
        assert views["Case"].figures == views["Case/Trajectories"].figures == 1
        assert "annotations.csv" in views["Annotations"].text
        assert "ratings.csv" in views["Outcomes and ratings/Ratings"].text

        surgeons = grow(study)
        explorer.tab("Cases")
        _, cases = download_csv(explorer)
        assert len(cases) == 11
        assert f"'{FORMULA}" in {case["surgeon_id"] for case in cases}

        views = tour(explorer, look_for_markup)
        for name in ("Cohort comparison", "Surgeon", "Case", "Case/Trajectories"):
            assert "<img src=planted>" in views[name].text

        explorer.open(images="SVG")
        explorer.page.locator(FIGURES).last.locator('path[fill="#e69f00"]').first.hover(force=True)
        explorer.page.locator(FIGURES).last.get_by_text(f"by {MARKUP}").wait_for()
        look_for_markup(explorer)
    assert not [url for url in explorer.requests if url.endswith("/planted")]

    assert main(["report", str(study), "--surgeon", surgeons[-1]]) == 0
    [report] = (study / "reports").iterdir()
    assert "&lt;img src=planted&gt;" in report.read_text()
    assert "<img" not in report.read_text()
