"""The explorer in a real browser, on the demo and on real trials."""

from urllib.parse import parse_qs, urlparse

import pytest

from tests.app.driving import FIGURES, click_on, download, download_csv, look, tour
from tests.studies import query

TABLES_ONLY = (
    "Statistics",
    "Motion features",
    "Outcomes by group",
    "Recordings",
    "Coverage",
    "Cases",
    "Metrics",
    "SQL",
)


@pytest.fixture(scope="module")
def explorer(exploring, demo_study):
    with exploring(demo_study) as opened:
        yield opened


def selections(explorer):
    return parse_qs(urlparse(explorer.page.url).query)


def test_every_page_of_the_demo_draws_and_says_that_it_is_synthetic(explorer):
    views = tour(explorer)

    assert all("Synthetic data" in view.text for view in views.values())
    assert all(view.tables for name, view in views.items() if name.endswith(TABLES_ONLY))
    without_figures = {
        name for name, view in views.items() if not view.figures and not name.endswith(TABLES_ONLY)
    }
    assert without_figures - {"Annotations/Sigma sweep"} == {"Surgeon", "Case/OPIs", "Data"}
    assert "68 cases by 9 surgeons" in views["Cohort comparison"].text
    assert "Target met" in views["Surgeon"].text


def test_cohorts_live_in_the_url_and_overlap_is_left_out(explorer, demo_study):
    [own] = query(
        demo_study, "select count(*) as n from dim_cases where surgeon_id = 'S01' and case_id like 'P%'"
    ).n
    explorer.open(b="expertise:proctor")
    assert "Each cohort needs a case of its own" in look(explorer).text

    explorer.choose("Cohort B", "Surgeon: S01")
    assert selections(explorer) == {"b": ["expertise:proctor", "surgeon_id:S01"]}
    assert f"The cohorts overlap in {own} cases. Those make up cohort B" in look(explorer).text

    explorer.after(explorer.page.go_back)
    assert "The cohorts overlap in 68 cases" in look(explorer).text


def test_a_link_sets_dates_and_outcomes(explorer, demo_study):
    sql = """
        select count(*) filter (year(performed_on) = 2022) as a, count(*) filter (anastomotic_leak) as b
        from dim_cases inner join fct_outcomes using (case_id)
    """
    [(a, b)] = query(demo_study, sql).itertuples(index=False)
    dates = {"a": "", "a_range": "performed_on", "a.performed_on": "2022-01-01..2022-12-31"}
    explorer.open(b="outcome.anastomotic_leak:true", step="no such step", **dates)

    assert f"{a} cases by" in explorer.page.locator(".st-key-cohort_a").inner_text()
    assert f"{b} cases by" in explorer.page.locator(".st-key-cohort_b").inner_text()


def test_a_click_picks_a_metric_and_another_opens_a_case(explorer, demo_study):
    explorer.open(images="SVG")
    effects, cases = explorer.page.locator(FIGURES).all()
    explorer.after(lambda: click_on(explorer, effects.locator('path[fill="white"][stroke="#0072b2"]').first))
    [metric] = selections(explorer)["metric"]
    assert metric in set(query(demo_study, "from dim_metrics").name)

    click_on(explorer, cases.locator('path[fill="#e69f00"]').last)  # the sixteenth surgeon's colour
    explorer.page.get_by_role("tab", name="Timeline").wait_for()
    [case_id] = selections(explorer)["case"]
    assert list(query(demo_study, "from dim_cases where case_id = ?", case_id).surgeon_id) == ["S16"]
    assert selections(explorer)["step"] == ["anastomosis"]


def test_charts_tables_and_reports_download(explorer):
    explorer.open(images="SVG")
    arrow = explorer.page.locator(FIGURES).first.locator('path[fill="none"][stroke-opacity="0.7"]').last
    name, image = download(explorer, lambda: click_on(explorer, arrow))
    assert name == "synthetic_effect_sizes.svg"
    assert b"Synthetic data" in image

    explorer.tab("Statistics")
    name, rows = download_csv(explorer)
    assert name == "synthetic_cohort_statistics.csv"
    assert {row["a_cases"] for row in rows} == {"68"}

    explorer.open("surgeon", surgeon="S03")
    _, report = download(explorer, explorer.page.get_by_role("button", name="Export report").click)
    assert b"Report card: S03" in report


def test_the_sql_box_answers_and_explains_a_refusal(explorer):
    explorer.open(
        "data", tab="SQL", sql="select 1 as a, 'x' as a, 2::hugeint ** 100 as b, [1] as c, uuid() as d"
    )
    assert look(explorer).tables == 1

    explorer.page.get_by_role("textbox", name="Query").fill("drop table dim_cases")
    explorer.after(explorer.page.get_by_role("button", name="Run", exact=True).click)
    explorer.page.get_by_text("This box runs one query that reads").wait_for()


@pytest.mark.slow
def test_every_page_draws_on_real_trials(exploring, jigsaws_study):
    with exploring(jigsaws_study) as explorer:
        views = tour(explorer)

    assert not any("Synthetic" in view.text for view in views.values())
    assert "Expertise: expert" in views["Cohort comparison"].text
    for name in ("Cohort comparison", "Surgeon/Learning curves", "Case", "Case/Trajectories", "Annotations"):
        assert views[name].figures
    assert views["Outcomes and ratings"].figures == 2
    assert "outcomes.csv" in views["Outcomes and ratings/Outcomes"].text
    assert "opihouse train skill" in views["Models"].text
    assert "eeg/" in views["EEG and gaze"].text
