"""How much do the OPIs depend on where someone said that a step starts and stops?"""

import streamlit as st

from opihouse_app import charts, choices, figures, metric_controls, palette, ui, wording
from opihouse_app.queries import catalogue
from opihouse_app.views import opi_validation
from opihouse_app.warehouse import Row, Warehouse, defined, distinct, grouped

# More dots than this hide each other and slow the page, so the rest are thinned.
MOST_DOTS = 1500
AGREEMENT_COLUMNS = {
    "procedure": "Procedure",
    "step": "Step",
    "instances": "Instances",
    "unanimous_fraction": "Share marked by all",
    "median_overlap": "Median overlap",
    "median_start_range_s": "Start range, median (s)",
    "p90_start_range_s": "Start range, p90 (s)",
    "median_stop_range_s": "Stop range, median (s)",
    "p90_stop_range_s": "Stop range, p90 (s)",
}
FLAGS = {
    "start": "Start far from the others'",
    "stop": "Stop far from the others'",
    "extra": "Outvoted, so left out",
    "missed": "Marked only by others",
}


def show(warehouse: Warehouse) -> None:
    ui.require(
        warehouse.rows("select 1 from fct_annotations limit 1"),
        "No step is annotated. Add `annotations.csv`, with `case_id, step, start_s, stop_s`, or use "
        "`opihouse import` on an ANVIL, BORIS or ELAN export. Then run `opihouse build`.",
    )
    steps = warehouse.rows(
        """
        select procedure, step from (from fct_segments where source = 'annotation')
        semi join (from fct_step_opis where opi = 'duration_s' and observed_fraction > 0)
            using (case_id, step)
        inner join (select case_id, procedure from dim_cases) using (case_id)
        group by procedure, step
        order by count(*) desc, procedure, step
        """,
    )
    sections = {
        "Hard and expected": lambda: _hard_and_expected(warehouse, steps),
        "Validation": lambda: opi_validation.tables(warehouse),
        "Sigma sweep": lambda: opi_validation.sweep(warehouse),
        "Annotators": lambda: _annotators(warehouse),
    }
    choices.tabs(sections, None if steps else "Annotators")


def _hard_and_expected(warehouse: Warehouse, steps: list[Row]) -> None:
    ui.require(steps, "No annotated step has OPIs. The Data page has the reasons.")
    columns = st.columns(3)
    steps = choices.narrow(steps, "Procedure", "procedure", at=columns[0])
    [chosen] = choices.narrow(steps, "Step", "step", at=columns[1])
    procedure, step = chosen["procedure"], chosen["step"]
    source = """
        fct_opis inner join (select case_id, surgeon_id, procedure from dim_cases) using (case_id)
        where procedure is not distinct from ? and step = ?
            and hard_value is not null and expected_value is not null
    """
    spreads = warehouse.rows(
        f"""
        select
            opi,
            quantile_cont(100 * boundary_sd / nullif(abs(hard_value), 0), [0.25, 0.5, 0.75]) as quartiles
        from {source} group by opi order by quartiles[2] desc nulls last, opi
        """,
        *(procedure, step),
    )
    ui.require(spreads, "No OPI is defined in this step.")
    metric = metric_controls.choose_metric(
        warehouse, spreads, "Indicator", "opi", default="hand_path_length_mm", at=columns[2]
    )
    opi = metric["name"]
    instances = warehouse.rows(
        f"from {source} and opi = ? order by abs(hard_value - expected_value) desc, case_id, start_s",
        procedure,
        step,
        opi,
    )
    left, right = st.columns(2, gap="large")
    with left:
        ui.heading(
            "How far the boundaries' doubt moves each OPI",
            "The median over this step's instances, with their middle half. Click one to see them.",
        )
        estimates = [
            figures.ForestRow(
                catalogue.metric_label(warehouse, row["opi"]), median, low, high, target=row["opi"]
            )
            for row in defined(spreads, "quartiles")[: figures.SHOWN_ROWS]
            for low, median, high in [row["quartiles"]]
        ]
        axis = "Boundary SD, in percent of the hard value"
        figures.forest(estimates, "Boundary SD", axis, sets="opi", highlight=opi)
    with right:
        half = MOST_DOTS // 2
        shown = instances[:half] + instances[half :: max(1, len(instances) // half)]
        thinned = f" Of {len(instances):,}, those that differ most are here with a sample of the rest."
        ui.heading(
            wording.with_unit(metric),
            "A dot is an instance: click it to open its case." + thinned * (len(shown) < len(instances)),
        )
        dots = figures.case_dots(warehouse, figures.placed(shown, "hard_value", "expected_value"))
        figures.scatter(dots, "Hard against expected", "Hard value", "Expected value", step, diagonal=True)
    ui.caption(
        "The hard value trusts the annotated boundaries. The expected one weights each moment by the "
        f"probability that it is in the step. {wording.explained(metric)}"
    )
    headers = {"case_id": "Case", "start_s": "Start (s)", "stop_s": "Stop (s)", "hard_value": "Hard"}
    headers |= {"expected_value": "Expected", "boundary_sd": "Boundary SD", "is_short": "Too short"}
    ui.folded_table(instances, "Hard and expected values", headers)


def _annotators(warehouse: Warehouse) -> None:
    if agreement := warehouse.table("fct_annotator_agreement"):
        left, right = st.columns(2, gap="large")
        with left:
            _bias(warehouse)
        with right:
            _flags(warehouse)
        ui.heading("Agreement by step", "A range is the latest annotator's mark less the earliest's.")
        ui.table(agreement, "Annotator agreement", AGREEMENT_COLUMNS)
    else:
        ui.note(
            "Agreement needs several annotators of a case, named in the `annotator_id` column of "
            "`annotations.csv`."
        )
    ui.heading(
        "Sigma", "The SD of one annotator's mark. It is used where an annotation states none of its own."
    )
    headers = {column: wording.words(column) for column in ("procedure", "step", "boundary", "source")}
    ui.table(warehouse.table("fct_boundary_sigmas"), "Sigmas", headers | {"sigma_s": "Sigma (s)"})


def _bias(warehouse: Warehouse) -> None:
    ui.heading(
        "Who marks early, and who late", "Each annotator's mean distance from the consensus, flags aside."
    )
    rows = warehouse.table("fct_annotator_bias", step=None)
    annotators = distinct(rows, "annotator_id")
    series = [charts.rule("x", 0)]
    for at, (boundary, own) in enumerate(grouped(rows, "boundary").items()):
        points = []
        for row in defined(own, "mean_offset_s"):
            tip = f"{wording.number(row['mean_offset_s'])} s over {wording.count(row['marks'], 'mark')}"
            points.append(charts.point(row["mean_offset_s"], annotators.index(row["annotator_id"]), tip))
        colour, shape = palette.category(at), palette.SHAPES[at]
        series.append(charts.dots(points, wording.words(boundary), colour, symbol=shape, symbolSize=12))
    names = charts.label_axis([name or "unnamed" for name in annotators], inverse=True)
    charts.show("Annotator bias", series, "Later than the consensus (s)", names, 130 + 30 * len(annotators))
    ui.folded_table(warehouse.table("fct_annotator_bias"), "Annotator bias by step")


def _flags(warehouse: Warehouse) -> None:
    flags = warehouse.rows(
        "from fct_annotation_flags order by abs(offset_s) desc nulls last, case_id, start_s"
    )
    ui.heading(
        f"{wording.count(len(flags), 'gross disagreement')} to review",
        "One wild mark among three or more does not move the consensus. Of two, it moves their midpoint.",
    )
    headers = {"case_id": "Case", "step": "Step", "annotator_id": "Annotator", "problem": "Problem"}
    headers |= {"offset_s": "By (s)", "source_line": "Line"}
    ui.table([row | {"problem": FLAGS[row["kind"]]} for row in flags], "Annotation flags", headers)
