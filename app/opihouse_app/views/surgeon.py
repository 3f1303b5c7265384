"""Where does this surgeon stand, and are they improving?"""

import streamlit as st

from opihouse_app import charts, choices, figures, metric_controls, palette, report_html, ui, wording
from opihouse_app.queries import catalogue, holds, report_card
from opihouse_app.queries.report_card import Card
from opihouse_app.warehouse import Row, Warehouse, having, open_warehouse

MOVING, BAND = "Mean of the last 5", "Middle half of the reference"
TREND_COLUMNS = {
    "label": "Metric",
    "unit": "Unit",
    "cases": "Cases",
    "early_mean": "Early mean",
    "late_mean": "Late mean",
    "change_percent": "Change (%)",
    "slope_per_case": "Trend per case",
    "slope_ci_low": "95% from",
    "slope_ci_high": "95% to",
    "proficient_at_case": "Proficient at case",
    "pattern": "Pattern",
}


def show(warehouse: Warehouse) -> None:
    surgeons = report_card.surgeons(warehouse)
    ui.require(
        surgeons, f"A report card needs cases with a `surgeon_id` and metrics. {metric_controls.NO_METRICS}"
    )
    first, *others = st.columns(4)
    # A report card matters most to those still in training.
    trainee = max(surgeons, key=lambda row: (not row["is_reference"], row["cases"]))["surgeon_id"]
    labels = {row["surgeon_id"]: _described(row) for row in surgeons}
    surgeon_id = choices.one("Surgeon", "surgeon", labels, trainee, at=first)
    if held := having(holds.holds(warehouse), surgeon_id=surgeon_id):
        st.html(report_html.piece("holds", held))
    strata = catalogue.strata(warehouse, surgeon_id)
    ui.require(strata, "Every case of this surgeon is held, so there is nothing to judge yet.")
    chosen = metric_controls.choose_stratum(warehouse, strata, others)
    card = report_card.card(warehouse, surgeon_id, chosen.procedure, chosen.profile)
    with st.container(horizontal=True, vertical_alignment="center"):
        ui.facts(report_card.career(warehouse, surgeon_id, chosen.procedure))
        _export_button(warehouse, card)
    choices.tabs(
        {
            "Report card": lambda: _card(warehouse, card, chosen.step),
            "Learning curves": lambda: _learning(warehouse, card, chosen),
        }
    )


def _described(surgeon: Row) -> str:
    details = [surgeon["expertise"], wording.count(surgeon["cases"], "case")]
    return f"{surgeon['surgeon_id']} ({', '.join(filter(None, details))})"


def _export_button(warehouse: Warehouse, card: Card) -> None:
    def contents() -> str:
        with open_warehouse(warehouse.study) as latest:
            return report_html.render_report(latest, card.surgeon_id, card.profile)

    name = ui.file_stem(f"report {card.surgeon_id}")
    st.download_button(
        "Export report", contents, f"{name}.html", "text/html", on_click="ignore", type="primary"
    )


def _card(warehouse: Warehouse, card: Card, step: str) -> None:
    st.html(report_html.piece("highlights", card) + report_html.piece("overview", card))
    lines = card.steps.get(step, [])
    ui.heading(wording.words(step), "A metric is judged only if one direction is accepted as more skilled.")
    st.html(report_html.piece("step_table", lines) + report_html.piece("key"))
    st.html(f'<p class="caption">{report_html.piece("method", report_card.recent_cases(warehouse))}</p>')
    if card.lines:
        ui.download_csv(
            "Report card", list(card.lines[0]), lambda: [list(line.values()) for line in card.lines]
        )


def _learning(warehouse: Warehouse, card: Card, chosen: metric_controls.Stratum) -> None:
    key = {"surgeon_id": card.surgeon_id, **chosen._asdict()}
    summaries = warehouse.table("fct_learning_summaries", **key)
    ui.require(summaries, "No metric is defined in this step.")
    left, right = st.columns([1, 3], vertical_alignment="bottom")
    metric = metric_controls.choose_metric(warehouse, summaries, default="duration_s", at=left)
    points, summary, benchmark = report_card.learning_curve(warehouse, metric=metric["name"], **key)
    with right:
        ui.note(report_html.learning_in_words(summary), "finding")
    if points:
        left, right = st.columns([3, 2], gap="large")
        with left:
            ui.heading("Case by case", f"{wording.explained(metric)} Click a case to open it.")
            _curve(points, benchmark, metric, chosen.step)
        with right:
            _cusums(points, benchmark)
    rows = [
        row | {"pattern": wording.words(row["pattern"])} for row in catalogue.labelled(warehouse, summaries)
    ]
    ui.folded_table(rows, "Trends of every metric", TREND_COLUMNS)


def _case_axis(points: list[Row]) -> charts.Option:
    return charts.value_axis("Case number", minInterval=1, min=0, max=points[-1]["case_number"] + 1)


def _curve(points: list[Row], benchmark: Row, metric: Row, step: str) -> None:
    tips = [f"{row['case_id']}\n{wording.quantity(row['value'], metric)}" for row in points]
    cases = (
        charts.point(row["case_number"], row["value"], tip, target=row["case_id"])
        for row, tip in zip(points, tips, strict=True)
    )
    series = [
        charts.dots(cases, "Case", palette.SKY),
        charts.columns_line(points, "case_number", "moving_mean", palette.BLUE, MOVING),
    ]
    if benchmark["median"] is not None:
        band = charts.band((None, benchmark["p25"]), (None, benchmark["p75"]), palette.FAINT, 0.5)
        series.append(band | {"name": BAND})
    if benchmark["target"] is not None:
        series.append(charts.rule("y", benchmark["target"], "Target"))
    axes = _case_axis(points), wording.with_unit(metric)
    legend = {"data": ["Case", MOVING, {"name": BAND, "icon": "rect"}]}
    charts.show("Learning curve", series, *axes, 430, figures.case_opener(step), legend=legend)


def _cusums(points: list[Row], benchmark: Row) -> None:
    def draw(column: str, name: str, level: charts.Option) -> None:
        series = [charts.columns_line(points, "case_number", column, palette.BLUE), level]
        charts.show(name, series, _case_axis(points), charts.value_axis(splitNumber=3), 190)

    ui.heading("CUSUM", "The running sum about the surgeon's own mean. It turns where they changed.")
    draw("cusum", "CUSUM", charts.rule("y", 0))
    if benchmark["target"] is not None:
        ui.heading("LC-CUSUM", "It rises when a case meets the target, and falls when one misses.")
        draw("lc_cusum", "LC-CUSUM", charts.rule("y", benchmark["lc_cusum_limit"], "Proficient"))
