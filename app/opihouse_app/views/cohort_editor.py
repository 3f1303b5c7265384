"""The card in which a cohort is defined."""

from collections.abc import Sequence
from datetime import date
from typing import Any

import pandas as pd
import streamlit as st

from opihouse_app import choices, ui, wording
from opihouse_app.queries.cohort_selection import NOT_STATED, Attributes, CaseFilter


def column_label(column: str) -> str:
    named = {"surgeon_id": "Surgeon", "performed_on": "Date"}
    return named.get(
        column, wording.words(column.replace("surgeon.", "surgeon's ").replace("outcome.", "outcome, "))
    )


def edit(
    letter: str, cases: Attributes, default: Sequence[tuple[str, str]]
) -> tuple[frozenset[str], frozenset[str]]:
    """Draw cohort A's or B's card, and return its cases and the columns that chose them."""
    name = letter.lower()
    with st.container(border=True, key=f"cohort_{name}", gap="xsmall"):
        title = st.empty()
        with st.container(horizontal=True, vertical_alignment="center"):
            levels = _levels(f"Cohort {letter}", name, cases.labels, default)
            with st.popover("Dates and ranges", width="content"):
                ranges = _ranges(f"Ranges of cohort {letter}", name, cases.measures)
        conditions = CaseFilter(levels, ranges)
        members = cases.labels[conditions.holds(cases)]
        surgeons = len(set(members["surgeon_id"].unique()) - {NOT_STATED})
        size = f"{wording.count(len(members), 'case')} by {wording.count(surgeons, 'surgeon')}"
        limits = [f"{column_label(column)} from {low} to {high}" for column, low, high in ranges]
        with title:
            ui.titled(f"Cohort {letter}", " · ".join([size, *limits]))
    return frozenset(members.index.tolist()), conditions.columns


def _levels(
    label: str, name: str, labels: pd.DataFrame, default: Sequence[tuple[str, str]]
) -> tuple[tuple[str, str], ...]:
    # Surgeons come last, since they are many.
    columns = sorted(labels, key=lambda column: (column != "expertise", column == "surgeon_id"))
    pairs = {
        f"{column}:{level}": (column, level)
        for column in columns
        for level in sorted(labels[column].unique())
    }
    # A condition that no case here meets still narrows the cohort: dropping it would widen it unseen.
    for text in st.query_params.get_all(name):
        column, _, level = text.partition(":")
        if column in labels:
            pairs.setdefault(text, (column, level))
    useful = {column for column in columns if labels[column].nunique() > 1}
    options = {
        text: f"{column_label(column)}: {level}"
        for text, (column, level) in pairs.items()
        if column in useful or text in st.query_params.get_all(name)
    }
    defaults = [f"{column}:{level}" for column, level in default]
    return tuple(pairs[text] for text in choices.several(label, name, options, defaults, "Every case"))


def _ranges(label: str, name: str, measures: pd.DataFrame) -> tuple[tuple[str, Any, Any], ...]:
    options = {column: column_label(column) for column in measures.dropna(axis=1, how="all")}
    ui.caption("Keep the cases whose value lies in a range. One without the value is left out.")
    ranges = []
    for column in choices.several(label, f"{name}_range", options, [], "Choose a date or a number"):
        values = measures[column].dropna()
        ui.caption(options[column])
        if isinstance(values.iloc[0], date):
            limits: tuple[Any, ...] = (values.min(), values.max(), date.fromisoformat)
        else:
            limits = (float(values.min()), float(values.max()), float)
        ranges.append(
            (column, *choices.span("Range", f"{name}.{column}", *limits, label_visibility="collapsed"))
        )
    return tuple(ranges)
