"""What was loaded, what was wrong with it, and a box for any other question."""

from functools import lru_cache
from typing import Any

import pyarrow as pa
import streamlit as st

from opihouse_app import choices, sql_box, ui, wording
from opihouse_app.queries import holds, inventory
from opihouse_app.warehouse import Row, Warehouse, distinct, grouped

ISSUE_COLUMNS = {name: wording.words(name) for name in ("severity", "file", "line", "cause", "remedy")}
HOLD_COLUMNS = {
    "case_id": "Case",
    "surgeon_id": "Surgeon",
    "held": "Held",
    "reason": "Reason",
    "remedy": "Remedy",
}
SPELT_OUT_ISSUES = 10


def show(warehouse: Warehouse) -> None:
    ui.facts({name: f"{amount:,}" for name, amount in inventory.totals(warehouse).items()})
    choices.tabs(
        {
            "Issues": lambda: _issues(warehouse),
            "Coverage": lambda: _coverage(warehouse),
            "Cases": lambda: _cases(warehouse),
            "Metrics": lambda: ui.table(warehouse.rows(inventory.METRICS), "Metric catalogue"),
            "SQL": lambda: _sql(warehouse),
        }
    )


def _issues(warehouse: Warehouse) -> None:
    held, issues = holds.holds(warehouse), warehouse.rows(inventory.ISSUES)
    if held:
        _holds(held)
    if issues:
        _data_issues(issues)
    if not held and not issues:
        ui.note("The last build found nothing wrong with the study's files, and holds nothing.", "finding")


def _holds(held: list[Row]) -> None:
    ui.heading(
        f"{wording.count(len(distinct(held, 'case_id')), 'case')} held",
        "A held value is incomplete or implausible. It stays on the Case page, and is in no statistic, "
        "benchmark, curve, card or training set until it is mended or accepted.",
    )
    for hold in held[:SPELT_OUT_ISSUES]:
        ui.note(holds.in_words(hold), "warning")
    table = ui.table if len(held) > SPELT_OUT_ISSUES else ui.folded_table
    table(held, "Every hold", HOLD_COLUMNS)


def _data_issues(issues: list[Row]) -> None:
    tally = ", ".join(
        wording.count(len(rows), "note" if severity == "info" else severity)
        for severity, rows in grouped(issues, "severity").items()
    )
    ui.heading(
        tally,
        "An error kept a case or a row out of the results. A warning kept some values out, or needs a look. "
        "A note was put right. Fix the file, then build again.",
    )
    for issue in issues[:SPELT_OUT_ISSUES]:
        line = "" if issue["line"] is None else f", line {issue['line']}"
        place = f"{wording.words(issue['severity'])} in {issue['file']}{line}"
        text = f"{place}: {issue['cause']}\n{issue['remedy']}"
        ui.note(text, "info" if issue["severity"] == "info" else "warning")
    table = ui.table if len(issues) > SPELT_OUT_ISSUES else ui.folded_table
    table(issues, "Every issue", ISSUE_COLUMNS | {"case_id": "Case"})


def _coverage(warehouse: Warehouse) -> None:
    ui.heading("Cases that have each kind of data")
    ui.table(warehouse.rows(inventory.COVERAGE), "Coverage")
    if steps := warehouse.rows(inventory.STEPS):
        ui.heading(
            "Steps", "A step too short or too coarsely logged for a profile has no motion features in it."
        )
        ui.table(steps, "Steps")
    if exclusions := warehouse.rows(inventory.EXCLUSIONS):
        ui.heading("Why instances of a step were left out of a profile")
        ui.table(exclusions, "Exclusions")


def _cases(warehouse: Warehouse) -> None:
    cases = warehouse.rows(inventory.CASES)
    ui.require(cases, "There are no cases. List them in `cases.csv`, then run `opihouse build`.")
    ui.table(cases, "Cases")


def _sql(warehouse: Warehouse) -> None:
    left, right = st.columns([3, 2], gap="large")
    with right:
        _dictionary(warehouse)
    with left:
        examples = inventory.examples(warehouse)
        example = choices.one(
            "Start from an example", "example", {title: title for title in examples}, resets=["sql"]
        )
        query = choices.text("Query", "sql", examples[example], height=210)
        with st.container(horizontal=True, vertical_alignment="center"):
            st.button("Run", type="primary")  # leaving the box is what sends its text
            ui.caption(f"Read-only, up to {sql_box.MOST_ROWS:,} rows and {sql_box.SECONDS:g} s.")
    result = _run(warehouse, query)
    if result.is_cut:
        ui.note(
            f"Only the first {sql_box.MOST_ROWS:,} rows are here. `opihouse sql` gives them all.", "warning"
        )
    else:
        ui.caption(wording.count(len(result.rows), "row"))
    if result.rows:
        names = [
            name if result.header.index(name) == at else f"{name} ({at + 1})"
            for at, name in enumerate(result.header)
        ]
        ui.grid(
            pa.table([_shown(values) for values in zip(*result.rows, strict=True)], names), len(result.rows)
        )
        ui.download_csv("Query result", result.header, lambda: result.rows)


@lru_cache(maxsize=4)
def _run(warehouse: Warehouse, query: str) -> sql_box.Result:
    return sql_box.run_query(warehouse.study, query)


def _shown(values: tuple[Any, ...]) -> pa.Array:
    """Numbers stay numbers where the browser can hold them exactly. All else is shown as text."""
    kinds = {type(value) for value in values if value is not None}
    if kinds == {float} or (kinds == {int} and all(abs(value or 0) < 2**53 for value in values)):
        return pa.array(values)
    return pa.array([None if value is None else str(value) for value in values], pa.string())


def _dictionary(warehouse: Warehouse) -> None:
    columns = warehouse.rows(inventory.DICTIONARY)
    own = choices.narrow(
        columns,
        "Look up a table",
        "table",
        lambda row: row["table_name"],
        ["table_name"],
        default="fct_case_metrics",
    )
    with st.container(height=290, gap="xsmall"):
        ui.caption(own[0]["grain"] or "")
        ui.glossary(
            {f"{row['column_name']} ({row['data_type'].lower()})": row["description"] or "" for row in own}
        )
