"""The results of `opihouse validate-opis`."""

import streamlit as st

from opihouse_app import charts, choices, figures, palette, ui, wording
from opihouse_app.queries import catalogue
from opihouse_app.warehouse import Row, Warehouse, grouped

DESIGNS = {
    "paper": "Steps that occur once",
    "repeats": "Repeated steps too",
    "sweep": "Steps that occur once",
    "sweep_repeats": "Repeated steps too",
}
METHODS = {"hard": palette.ORANGE, "expected": palette.BLUE}
MEASURES = {
    "sd_pct": "SD of the draws (% of nominal)",
    "bias_pct": "Unsigned bias (% of nominal)",
    "biased_pct": "Steps with a significant bias (%)",
    "more_variable_pct": "Steps where it varies significantly more (%)",
}
TABLES = {
    "Table 1: nominal values": {"nominal_mean": "mean", "nominal_sd": "SD"},
    "Table 2: steps whose draws are biased (%)": {"biased_pct": ""},
    "Table 3: size of the bias (%)": {"bias_pct": ""},
    "Table 4: steps in which each varies more (%)": {"more_variable_pct": ""},
    "Table 5: size of the variation (%)": {"sd_pct": ""},
}
TESTS = {
    "biased_pct": {"different_pct": "The two differ"},
    "bias_pct": {"bias_p_value": "Wilcoxon p"},
    "sd_pct": {"sd_p_value": "Wilcoxon p"},
}


def _choose(warehouse: Warehouse, is_sweep: bool) -> tuple[list[Row], str]:
    """The rows of one design and procedure, and the measure to draw."""
    rows = [
        row for row in warehouse.table("fct_opi_validation") if row["design"].startswith("sweep") == is_sweep
    ]
    command = "opihouse validate-opis STUDY" + " --sweep" * is_sweep
    ui.require(
        rows, f"Run `{command}` to see how the OPIs change when the boundaries are drawn again at random."
    )
    first, second, third = st.columns(3)
    rows = choices.narrow(rows, "Procedure", "procedure", at=first)
    rows = choices.narrow(rows, "Design", "design", lambda row: DESIGNS[row["design"]], at=second)
    measure = choices.one("Measure", "measure", MEASURES, at=third)
    return catalogue.labelled(warehouse, rows, "opi"), measure


def tables(warehouse: Warehouse) -> None:
    rows, measure = _choose(warehouse, is_sweep=False)
    left, right = st.columns(2, gap="large")
    with left:
        ui.heading(
            "Hard against expected",
            f"Boundaries were drawn again with a sigma of {rows[0]['true_sigma_s']:g} s. Lower is better.",
        )
        estimates = [
            figures.ForestRow(f"{row['label']}, {method}", row[f"{method}_{measure}"], colour=colour)
            for row in rows
            for method, colour in METHODS.items()
            if row[f"{method}_{measure}"] is not None
        ]
        legend = {wording.words(method): colour for method, colour in METHODS.items()}
        figures.forest(estimates, "Validation", MEASURES[measure], legend=legend)
    with right:
        titles = {title: title for title in TABLES}
        title = choices.one("The tables of Li et al., for this study", "table", titles, list(TABLES)[-1])
        headers = {"label": "Indicator", "steps": "Steps"}
        for suffix, name in TABLES[title].items():
            headers |= {f"{method}_{suffix}": f"{wording.words(method)} {name}".strip() for method in METHODS}
            headers |= TESTS.get(suffix, {})
        ui.table(rows, "OPI validation", headers)


def sweep(warehouse: Warehouse) -> None:
    rows, measure = _choose(warehouse, is_sweep=True)
    left, right = st.columns([5, 2], gap="large")
    own = choices.narrow(
        rows, "Indicator", "opi", lambda row: row["label"], default="tool_path_length_mm", at=right
    )
    own.sort(key=lambda row: (row["assumed_sigma_s"], row["true_sigma_s"]))
    by_assumption = grouped(own, "assumed_sigma_s")
    first = next(iter(by_assumption.values()))
    series = [
        charts.columns_line(first, "true_sigma_s", f"hard_{measure}", palette.INK, "Hard", dash="dashed")
    ]
    for at, (sigma_s, points) in enumerate(by_assumption.items()):
        name, shape = f"Expected, assuming {sigma_s:g} s", palette.SHAPES[at % len(palette.SHAPES)]
        line = charts.columns_line(points, "true_sigma_s", f"expected_{measure}", palette.category(at), name)
        series.append(line | {"symbol": shape, "symbolSize": 7})
    with left:
        ui.heading(
            "Does the choice of sigma matter?",
            "Each line assumes one sigma, while the annotators' true one varies.",
        )
        x_axis, y_axis = (charts.value_axis(title, min=0) for title in ("True sigma (s)", MEASURES[measure]))
        charts.show("Sigma sweep", series, x_axis, y_axis)
    headers = {"label": "Indicator", "true_sigma_s": "True sigma (s)", "assumed_sigma_s": "Assumed sigma (s)"}
    ui.folded_table(
        rows, "Sigma sweep", headers | {f"{method}_{measure}": wording.words(method) for method in METHODS}
    )
