"""How do two cohorts differ?"""

import streamlit as st

from opihouse_app import charts, choices, figures, metric_controls, palette, ui, wording
from opihouse_app.queries import catalogue, cohort_selection
from opihouse_app.queries.cohort_selection import Comparison
from opihouse_app.views import cohort_editor
from opihouse_app.warehouse import Row, Warehouse, defined, grouped, having
from opihouse_udfs.statistics.columns import ALPHA
from opihouse_udfs.statistics.rates import only_at

COLOURS = {"A": palette.BLUE, "B": palette.VERMILLION}
COLUMNS = {
    "label": "Metric",
    "unit": "Unit",
    "a_median": "Median A",
    "b_median": "Median B",
    "effect_size": "Effect (d)",
    **ui.EFFECT_INTERVAL,
    "higher_group": "Higher by surgeon",
    "p_value": "p",
    "q_value": "q",
    "casewise_p_value": "Case-wise p",
    "a_mean": "Mean A",
    "a_sd": "SD A",
    "b_mean": "Mean B",
    "b_sd": "SD B",
    "a_cases": "Cases A",
    "b_cases": "Cases B",
    "cases_at_other_rates": "Cases at other rates",
    "power": "Power",
    "reason": "Note",
}


def show(warehouse: Warehouse) -> None:
    strata = catalogue.strata(warehouse)
    ui.require(strata, metric_controls.NO_METRICS)
    chosen = metric_controls.choose_stratum(warehouse, strata, st.columns(3), any_procedure=True)
    has_profile = cohort_selection.cases_of_step(warehouse, *chosen)
    case_ids = [case_id for case_id, is_measured in has_profile.items() if is_measured]
    dropped = len(has_profile) - len(case_ids)
    if dropped and chosen.profile not in catalogue.OTHER_PROFILES:
        ui.note(
            f"These measures leave out {wording.count(dropped, 'case')} with this step, as too short or "
            "sampled too slowly. The short ones may be the skilled ones.",
            "warning",
        )
    everyone = cohort_selection.attributes(warehouse)
    cases = everyone._replace(labels=everyone.labels.loc[case_ids])
    column, *sides = cohort_selection.opening_split(warehouse, cases.labels) or ("", [], [])
    sides_chosen = []
    for letter, place, levels in zip(COLOURS, st.columns(2), sides, strict=True):
        with place:
            sides_chosen.append(cohort_editor.edit(letter, cases, [(column, level) for level in levels]))
    ui.require(
        len(case_ids) >= 2,
        "A comparison needs two cases with this step. Add more to `cases.csv` and `kinematics/`.",
    )

    (a, columns_a), (b, columns_b) = sides_chosen
    comparison = cohort_selection.compare(warehouse, chosen.step, chosen.profile, a, b, columns_a | columns_b)
    _cautions(comparison, a, b)
    has_both = comparison.cases["cohort"].nunique() == 2
    ui.require(has_both, "Each cohort needs a case of its own. Change the conditions above.")
    ui.require(
        comparison.results,
        "These cohorts are defined by the only metrics here, so there is nothing to compare.",
    )
    ui.note(_finding(comparison.results), "finding")
    if limited := [row for row in comparison.results if row["cases_at_other_rates"]]:
        untested = len(limited) - len(defined(limited, "p_value"))
        ui.note(
            f"The recordings differ in rate, so for {wording.count(len(limited), 'metric')} only those of "
            "like rate are compared." + f" That leaves too few to test {untested} of them." * bool(untested)
        )
    choices.tabs(
        {
            "Differences": lambda: _differences(warehouse, comparison, chosen.step),
            "Left and right hand": lambda: _hands(warehouse, comparison, chosen.step),
            "Statistics": lambda: _statistics(comparison.results),
        }
    )


def _cautions(comparison: Comparison, a: frozenset[str], b: frozenset[str]) -> None:
    if a & b:
        fate = "are left out of both"
        if a < b or b < a:
            fate = f"make up cohort {'A' if a < b else 'B'}, so they are left out of the other"
        ui.note(f"The cohorts overlap in {wording.count(len(a & b), 'case')}. Those {fate}.", "warning")
    cases = comparison.cases
    if (cases.groupby("cohort")["procedure"].nunique(dropna=False) > 1).any():
        ui.note("A cohort mixes procedures, so a difference may only reflect that mix.", "warning")
    if shared_surgeons := int((cases.groupby("surgeon_id")["cohort"].nunique() > 1).sum()):
        ui.caption(
            f"Both cohorts have cases of {wording.count(shared_surgeons, 'surgeon')}. The test allows for "
            "that."
        )


def _finding(results: list[Row]) -> str:
    tested = defined(results, "q_value")
    if not tested:
        return f"Nothing could be tested. {results[0]['reason']}"
    clear = [row for row in tested if wording.is_significant(row)]
    share = wording.some_of(len(clear), len(tested), "metric").capitalize()
    if not clear:
        return (
            f"{share} differs clearly once surgeons' own styles and the number of tests are "
            "allowed for. That does not show that the cohorts are alike."
        )
    top = clear[0]
    a, b = (wording.quantity(top[side], top) for side in ("a_median", "b_median"))
    # A surgeon with many cases can turn the medians against what holds for most surgeons.
    higher = top["higher_group"]
    medians_agree = (top["a_median"] - top["b_median"]) * (1 if higher == "A" else -1) > 0
    direction = (
        f"a median of {a} in A and {b} in B" if medians_agree else f"by surgeon, it is higher in {higher}"
    )
    return (
        f"{share} {'differs' if len(clear) == 1 else 'differ'} clearly (q < {ALPHA}). "
        f"The largest of these is in {wording.in_sentence(top['label'])}: {direction}."
    )


def _effects(results: list[Row], name: str, highlight: str) -> None:
    estimates = []
    for row in results:
        higher = row["higher_group"] or ("A" if row["effect_size"] > 0 else "B")
        estimates.append(figures.with_interval(row, "effect_size", ui.EFFECT_INTERVAL, COLOURS[higher]))
    legend = {f"Higher in {letter}": colour for letter, colour in COLOURS.items()}
    axis = "Cohen's d with its 95% interval"
    figures.forest(estimates, name, axis, legend=legend, sets="metric", highlight=highlight)


def _differences(warehouse: Warehouse, comparison: Comparison, step: str) -> None:
    ranked = defined(comparison.results, "effect_size")
    left, right = st.columns(2, gap="large")
    with right:
        clear = [row for row in comparison.results if wording.is_significant(row)]
        first = (clear or comparison.results)[0]["metric"]
        metric = metric_controls.choose_metric(warehouse, comparison.results, default=first)
        _distribution(warehouse, comparison.cases_with(y=metric["name"]), metric, step)
        ui.caption(
            "A dot is a case: click it to open it. The line is the cohort's median and the band its middle "
            "half. " + wording.explained(metric)
        )
    with left:
        ui.heading("Largest differences", "A filled dot is a clear difference. Click one to see its cases.")
        everything = st.query_params.get("effects") == "True"
        _effects(ranked if everything else ranked[: figures.SHOWN_ROWS], "Effect sizes", metric["name"])
        if len(ranked) > figures.SHOWN_ROWS:
            choices.switch("Show every metric", "effects")


def _distribution(warehouse: Warehouse, cases: list[Row], metric: Row, step: str) -> None:
    """Each surgeon has a column of dots within their cohort, so that colour is not the only clue."""
    placed: list[Row] = []
    series: list[charts.Option] = []
    labels: list[str] = []
    for letter, cohort in grouped(cases, "cohort").items():
        start, side = len(labels), letter.lower()
        for surgeon, own in grouped(cohort, "surgeon_id").items():
            for order, row in enumerate(own):
                x = len(labels) + figures.spread(order)
                placed.append(row | {"x": x, "tip": wording.quantity(row["y"], metric)})
            labels.append(surgeon or "?")
        first, last, colour = start - 0.45, len(labels) - 0.55, COLOURS[letter]
        median = metric[f"{side}_median"]
        series += [
            charts.band((first, metric[f"{side}_p25"]), (last, metric[f"{side}_p75"]), colour),
            charts.line([(first, median), (last, median)], colour, f"Cohort {letter}"),
        ]
    series += figures.case_dots(warehouse, placed)
    axes = charts.column_axes(labels, "Surgeon"), wording.with_unit(metric)
    legend = {"data": [f"Cohort {letter}" for letter in COLOURS], "selectedMode": False, "icon": "roundRect"}
    charts.show("Distribution", series, *axes, 370, figures.case_opener(step), legend=legend)
    if metric["cases_at_other_rates"]:
        ui.caption(only_at(metric["like_rate_hz"]))


def _hands(warehouse: Warehouse, comparison: Comparison, step: str) -> None:
    metrics, results = catalogue.metrics(warehouse), {row["metric"]: row for row in comparison.results}
    lefts = [name for name in results if name.startswith("left_")]
    pairs = {name: metrics[name]["other_hand"] for name in lefts if metrics[name]["other_hand"] in results}
    ui.require(pairs, "None of these measures is taken for each hand.")
    left, right = st.columns(2, gap="large")
    with right:
        asked = next((name for name in pairs if pairs[name] == st.query_params.get("metric")), None)
        labels = {name: metrics[name]["label"].removesuffix(", left hand") for name in pairs}
        metric = metrics[choices.one("Metric", "metric", labels, asked)]
        names = [metric["name"], pairs[metric["name"]]]
        cases = comparison.cases_with(x=names[0], y=names[1])
        x_title, y_title = (wording.with_unit(metrics[name]) for name in names)
        series = []
        for (letter, colour), shape in zip(COLOURS.items(), palette.SHAPES, strict=False):
            own = having(cases, cohort=letter)
            points = (charts.point(row["x"], row["y"], row["case_id"], target=row["case_id"]) for row in own)
            series.append(charts.dots(points, f"Cohort {letter}", colour, symbol=shape))
        figures.scatter(series, "Left against right", x_title, y_title, step, diagonal=True)
        ui.caption("On the dashed line, both hands are alike. Click a case to open it.")
    with left:
        ui.heading("Each hand's difference", "Cohort A minus cohort B. A filled dot is a clear difference.")
        ordered = [results[name] for pair in pairs.items() for name in pair]
        _effects(defined(ordered, "effect_size"), "Effect sizes by hand", metric["name"])


def _statistics(results: list[Row]) -> None:
    ui.caption(
        "p comes from exchanging whole surgeons between the cohorts, and q corrects it for testing every "
        "metric. The case-wise p (Mann-Whitney) treats one surgeon's cases as independent, so it is usually "
        "too small."
    )
    ui.table(results, "Cohort statistics", COLUMNS)
