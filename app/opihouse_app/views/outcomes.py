"""Do the metrics go with what happened to the patient, with what raters saw, and with expertise?"""

import streamlit as st

from opihouse_app import choices, figures, metric_controls, ui, wording
from opihouse_app.queries import catalogue, targets
from opihouse_app.warehouse import Row, Warehouse, defined, distinct, having
from opihouse_udfs.statistics.analyses import ENOUGH_EVENTS
from opihouse_udfs.statistics.columns import ALPHA
from opihouse_udfs.statistics.rates import only_at

EMPTY = {
    "outcome": "No measured case has an outcome. Add `outcomes.csv`, with `case_id` and a column for each "
    "outcome, then run `opihouse build`.",
    "rating": "No measured case has a rating. Add `ratings.csv`, with `case_id, scale, domain, score`, then "
    "run `opihouse build`.",
    "expertise": "This needs measured cases at two levels of `expertise`. Fill in that column of "
    "`surgeons.csv`, then run `opihouse build`.",
}
METHODS = {"spearman": "Spearman's", "partial": "Holding duration constant"}
TESTS = {"p_value": "p", "q_value": "q", "casewise_p_value": "Case-wise p", "reason": "Note"}


def show(warehouse: Warehouse) -> None:
    kinds = warehouse.column("select distinct target_kind from fct_correlations")
    sections = {
        "Outcomes": lambda: _associations(warehouse, "outcome"),
        "Ratings": lambda: _associations(warehouse, "rating"),
        "Expertise": lambda: _associations(warehouse, "expertise"),
        "Outcomes by group": lambda: _by_group(warehouse),
        "Rater agreement": lambda: _agreement(warehouse),
    }
    tabs = {"outcome": "Outcomes", "rating": "Ratings", "expertise": "Expertise"}
    choices.tabs(sections, next((tab for kind, tab in tabs.items() if kind in kinds), None))


def _associations(warehouse: Warehouse, kind: str) -> None:
    query = "select distinct procedure, step, profile from fct_correlations where target_kind = ?"
    present = {tuple(row.values()) for row in warehouse.rows(query, kind)}
    strata = [
        row
        for row in catalogue.strata(warehouse)
        if (row["procedure"], row["step"], row["profile"]) in present
    ]
    ui.require(strata, EMPTY[kind])
    columns = st.columns([4, 4, 5, 4, 4])
    chosen = metric_controls.choose_stratum(warehouse, strata, columns)
    rows = warehouse.table("fct_correlations", target_kind=kind, **chosen._asdict())
    labels = {name: _target_label(warehouse, kind, name) for name in sorted(distinct(rows, "target"))}
    sturdy = min((row["target"] for row in rows if not row["few_events"]), default=None)
    target = choices.one(wording.words(kind), "target", labels, sturdy, at=columns[3])
    methods = {method: name for method, name in METHODS.items() if having(rows, target=target, method=method)}
    method = choices.one("Correlation", "method", methods, at=columns[4])
    rows = sorted(having(rows, target=target, method=method), key=lambda row: -abs(row["rho"] or 0))
    rows = catalogue.labelled(warehouse, rows)
    _finding(rows, labels[target])

    left, right = st.columns(2, gap="large")
    with right:
        metric = metric_controls.choose_metric(warehouse, rows, default=rows[0]["metric"])
        _cases(warehouse, metric, labels[target])
        ui.caption(f"A dot is a case, coloured by surgeon: click it to open it. {wording.explained(metric)}")
    with left:
        ui.heading(
            "Strongest associations", "A filled dot is a clear association. Click one to see its cases."
        )
        strongest = defined(rows, "rho")[: figures.SHOWN_ROWS]
        estimates = [figures.with_interval(row, "rho", ui.INTERVAL) for row in strongest]
        axis = "Rank correlation with its 95% interval"
        figures.forest(estimates, "Associations", axis, sets="metric", highlight=metric["name"])
    headers = {"label": "Metric", "cases": "Cases", "surgeons": "Surgeons", "rho": "Correlation"}
    ui.folded_table(rows, "Associations", headers | ui.INTERVAL | TESTS)
    key = {"is_outcome": True, "grouping_column": target, **chosen._asdict()}
    if kind == "outcome" and (tests := warehouse.table("fct_group_comparisons", **key)):
        headers = {"label": "Metric", "cases": "Cases", "effect_size": "Effect (d)"} | ui.EFFECT_INTERVAL
        ui.folded_table(catalogue.labelled(warehouse, tests), "Cases with and without it", headers | TESTS)


def _cases(warehouse: Warehouse, correlation: Row, target_label: str) -> None:
    cases, step = targets.used_cases(warehouse, correlation), correlation["step"]
    title = wording.with_unit(correlation)
    if correlation["target_kind"] == "expertise":
        levels = targets.expertise_levels(warehouse, correlation["procedure"]).groupby("expertise")["level"]
        groups = {
            ", ".join(sorted(names)): having(cases, target=side) for side, names in levels.unique().items()
        }
        figures.dot_columns(warehouse, groups, "value", (target_label, title), step)
    elif correlation["few_events"] is None:
        dots = figures.case_dots(warehouse, figures.placed(cases, "value", "target"))
        figures.scatter(dots, "Scatter", title, target_label, step)
    else:
        groups = {"No": having(cases, target=0), "Yes": having(cases, target=1)}
        figures.dot_columns(warehouse, groups, "value", (target_label, title), step)
    if correlation["cases_at_other_rates"]:
        ui.caption(only_at(correlation["like_rate_hz"]))


def _target_label(warehouse: Warehouse, kind: str, target: str) -> str:
    """A rating is a metric too, and so is an outcome that the study has given a label."""
    metric = catalogue.metrics(warehouse).get(target)
    if metric and metric["kind"] == kind:
        return wording.with_unit(metric)
    return wording.words(target.replace("=", " is "))


def _finding(rows: list[Row], target: str) -> None:
    tested = defined(rows, "q_value")
    if not tested:
        ui.note(f"Nothing could be tested. {rows[0]['reason']}", "warning")
        return
    clear = sum(map(wording.is_significant, tested))
    ui.note(
        f"{target}: {wording.some_of(clear, len(tested), 'metric')} "
        f"{'go' if clear > 1 else 'goes'} with it clearly (q < {ALPHA}, allowing for surgeons and "
        f"for the number of tests).{' An association is not a cause.' if clear else ''}",
        "finding",
    )
    if any(row["few_events"] for row in rows):
        ui.note(
            f"Under {ENOUGH_EVENTS} cases had this outcome, or lacked it, so these estimates are fragile.",
            "warning",
        )


def _by_group(warehouse: Warehouse) -> None:
    rows = warehouse.table("fct_case_comparisons")
    ui.require(
        rows,
        "This compares the columns of `outcomes.csv` and your own columns of `cases.csv`. There are none.",
    )
    first, second, _ = st.columns(3)
    default = (having(rows, role="outcome") or rows)[0]["procedure"]
    rows = choices.narrow(rows, "Procedure", "procedure", default=default, at=first)
    rows = choices.narrow(rows, "Groups", "groups", by=["grouping_column"], default="expertise", at=second)
    headers = {"variable": "Variable", "group_label": "Group", "cases": "Cases", "events": "Events"}
    headers |= {"mean": "Mean or share", "sd": "SD", "median": "Median", "few_events": "Few events"}
    for role, title in {"outcome": "Outcomes", "baseline": "Baseline characteristics"}.items():
        if own := having(rows, role=role):
            ui.heading(title, "Each variable has one test, which is repeated on its groups' rows.")
            ui.table(own, f"{title} by group", headers | TESTS)


def _agreement(warehouse: Warehouse) -> None:
    rows = warehouse.table("fct_rater_agreement")
    ui.require(
        defined(rows, "icc"),
        "Agreement needs two raters of the same cases, named in the `rater_id` column of `ratings.csv`.",
    )
    rated = distinct(defined(rows, "icc"), "procedure")
    rows = [row for row in rows if row["procedure"] in rated]
    rows = choices.narrow(rows, "Procedure", "procedure", at=st.columns(3)[0])
    statistics = {
        "icc": ("ICC", "How far one rater's score can stand for any other's: 1 is perfect."),
        "kappa": ("Fleiss' kappa", "How often raters give the very same score, beyond chance."),
    }
    for place, (column, (title, explanation)) in zip(
        st.columns(2, gap="large"), statistics.items(), strict=True
    ):
        estimates = [
            figures.ForestRow(_rated(row), row[column], row[f"{column}_ci_low"], row[f"{column}_ci_high"])
            for row in defined(rows, column)
        ]
        with place:
            ui.heading(title, explanation)
            figures.forest(estimates, title, f"{title} with its 95% interval", (1, ""))
    headers = {
        column: wording.words(column) for column in ("step", "kind", "scale", "domain", "items", "raters")
    }
    headers |= {
        "icc": "ICC of one rater",
        "icc_average": "ICC of the mean",
        "kappa": "Kappa",
        "reason": "Note",
    }
    ui.folded_table(rows, "Rater agreement", headers)


def _rated(row: Row) -> str:
    domain = row["domain"] + " class" * (row["kind"] == "skill_class")
    step = f" in {row['step']}" if row["step"] else ""
    return f"{row['scale'].upper()} {domain}{step}".replace("_", " ")
