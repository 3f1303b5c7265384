"""A study of one case, which gains more while the explorer is open. Its names are awkward."""

import numpy as np
import pytest
import yaml

import opihouse
from opihouse.cli import main
from opihouse.study import Study
from opihouse_app.queries import catalogue, cohort_selection
from opihouse_app.warehouse import open_warehouse
from tests.app.driving import FIGURES, download_csv, look, tour
from tests.studies import hands, write_study

MARKUP = "<img src=planted> ![x](planted) **b** <b>b</b>"
FORMULA = "=1+1"
TIME_S = np.arange(0, 12, 1 / 30)
# Named like the columns that pages and marts keep beside their values, or like the keys in a link.
COLUMNS = ["step", "profile", "value", "rate (Hz)", "cohort", "cases", "outcome.leak", "pre.case", "a:b"]
OWN_METRICS = ["cohort", "value", "case", "x", "y", "label", "start_s", "left_reach", "right_reach"]
SCALE = {"domains": ["cohort", "a.b [c]"], "min_score": 1, "max_score": 5, "better": "higher"}
LABEL, UNIT = f"{MARKUP} `'\"[{{b}}]`", "$'0.1/s"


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
                **dict.fromkeys(COLUMNS, at % 2),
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
        ratings=[
            {"case_id": case_id, "scale": MARKUP, "domain": domain, "score": 1 + at % 5}
            for at, case_id in enumerate(ids)
            for domain in SCALE["domains"]
        ],
        events=[{"case_id": case_id, "time_s": 3, "event": MARKUP} for case_id in ids],
        outcomes=[
            {"case_id": case_id, MARKUP: at % 4, "leak": at // 5, "loss": at}
            for at, case_id in enumerate(ids)
        ],
    )
    (study / "models").mkdir()
    (study / "models" / "own_metrics.sql").write_text(f"""
        select case_id, step, metric, 100 + case_id[1]::int * len(metric) as value
        from {{{{ ref('fct_segments') }}}}, unnest({OWN_METRICS}) as names(metric)
        where case_id != 'only'
    """)
    stated = {
        "cohort": {"label": LABEL, "unit": UNIT, "better": "lower"},
        "x": {"label": "Duration"},
        "y": {"label": " "},
        "loss": {"label": "Blood loss", "unit": "mL"},
    }
    (study / "study.yml").write_text(yaml.safe_dump({"metrics": stated, "rating_scales": {MARKUP: SCALE}}))
    opihouse.build(study, quiet=True)
    return surgeons


def look_for_markup(explorer):
    assert explorer.page.get_by_test_id("stMain").locator("img, b, a[href*=planted]").count() == 0
    return look(explorer)


def check_own_names_are_kept_apart(study):
    with open_warehouse(Study.at(study)) as warehouse:
        labels = [catalogue.metric_label(warehouse, name) for name in ("duration_s", "x", "y")]
        assert labels == ["Duration", "Duration [x]", "Y"]
        assert catalogue.feature_label(warehouse, "nondominant_reach") == "nondominant_reach"
        cases = cohort_selection.attributes(warehouse)
        filters = [
            cohort_selection.CaseFilter(((column, level),))
            for column, level in [("outcome_leak", "1"), ("outcome.leak", "1"), ("pre_case", "0")]
        ]
        odd, late, even = (frozenset(cases.labels.index[each.holds(cases)]) for each in filters)
        assert [sorted(case_id[0] for case_id in ids) for ids in (odd, late)] == [[*"13579"], [*"56789"]]
        found = cohort_selection.compare(warehouse, "active", "as_recorded", odd, even, filters[2].columns)
    medians = {row["metric"]: (row["a_median"], row["b_median"]) for row in found.results}
    for name in OWN_METRICS:
        assert medians[name] == (100 + 5 * len(name), 100 + 4 * len(name))
    assert [row["y"] for row in found.cases_with(y="cohort") if row["case_id"][0] == "3"] == [118]


def check_pages_with_an_own_metric(explorer, surgeon):
    own = {"step": "active", "profile": "as_recorded", "metric": "cohort", "images": "SVG"}
    for page, more in [("", {}), ("surgeon", {"tab": "Learning curves"}), ("outcomes", {"target": "loss"})]:
        explorer.open(page, **own, **more)
        assert f"{LABEL} ({UNIT})" in look_for_markup(explorer).text
    assert "Blood loss (mL)" in look(explorer).text

    explorer.open("surgeon", surgeon=surgeon, **own)
    assert f"{LABEL}\t151 {UNIT}" in look_for_markup(explorer).text
    explorer.open(**own | {"metric": "left_reach"}, tab="Left and right hand")
    assert "Right reach" in look(explorer).text
    for page in ("", "surgeon"):
        explorer.open(page, step="whole_case", profile="ratings", images="SVG")
        assert " total" in look_for_markup(explorer).text
    explorer.open("case", tab="Motion features")
    assert "Start s" not in {row["metric"] for row in download_csv(explorer)[1]}

    explorer.open(**own)
    explorer.page.locator(FIGURES).last.locator('path[fill="#e69f00"]').first.hover(force=True)
    tip = explorer.page.locator(FIGURES).last.get_by_text(f"by {MARKUP}")
    assert tip.inner_text().endswith(f" {UNIT}")
    look_for_markup(explorer)


@pytest.mark.slow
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
        check_own_names_are_kept_apart(study)
        explorer.tab("Cases")
        _, cases = download_csv(explorer)
        assert len(cases) == 11
        assert {case["rate_hz"] for case in cases} == {"0", "1", ""}
        assert f"'{FORMULA}" in {case["surgeon_id"] for case in cases}

        views = tour(explorer, look_for_markup)
        for name in ("Cohort comparison", "Surgeon", "Case", "Case/Trajectories"):
            assert "<img src=planted>" in views[name].text

        check_pages_with_an_own_metric(explorer, surgeons[-1])
    assert not [url for url in explorer.requests if url.endswith("/planted")]

    assert main(["report", str(study), "--surgeon", surgeons[-1]]) == 0
    [report] = (study / "reports").iterdir()
    assert "&lt;img src=planted&gt;" in report.read_text()
    assert "Duration [x]" in report.read_text()
    assert "<img" not in report.read_text()
