"""Text and tables. Streamlit reads labels as Markdown, so anything from a study is shown through these."""

import io
import re
from collections.abc import Callable, Mapping, Sequence
from html import escape
from typing import Literal

import numpy as np
import pyarrow as pa
import streamlit as st

from opihouse.exports import write_csv
from opihouse_app.warehouse import Row
from opihouse_app.wording import MISSING, words

NoteKind = Literal["finding", "info", "warning"]

# Keys of the session's state.
GO_TO, SYNTHETIC = "go_to", "synthetic"
ROW_PX, MOST_ROWS_IN_SIGHT = 33, 14
INTERVAL = {"ci_low": "95% from", "ci_high": "95% to"}
EFFECT_INTERVAL = {f"effect_{column}": header for column, header in INTERVAL.items()}


class NothingMoreToShowError(Exception):
    """Ends a page whose last note says what it lacks."""


def is_synthetic() -> bool:
    return st.session_state.get(SYNTHETIC, False)


def page_header(title: str, study_name: str) -> None:
    badge = '<span class="synthetic">Synthetic data: it says nothing about real surgery</span>'
    st.html(
        f'<div class="page-header"><h1>{escape(title)}</h1>{badge * is_synthetic()}'
        f'<span class="study">{escape(study_name)}</span></div>'
    )


def heading(text: str, explanation: str = "") -> None:
    st.html(f'<h2 class="heading">{escape(text)}</h2><p class="caption">{escape(explanation)}</p>')


def titled(title: str, detail: str) -> None:
    st.html(f'<p class="caption"><strong class="heading">{escape(title)}</strong>&emsp;{escape(detail)}</p>')


def caption(text: str, width: Literal["stretch", "content"] = "stretch") -> None:
    st.html(f'<p class="caption">{escape(text)}</p>', width=width)


def note(text: str, kind: NoteKind = "info") -> None:
    """A boxed message. Text between backticks is set as code, except in a finding, which quotes labels."""
    body = escape(text) if kind == "finding" else re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(text))
    st.html(f'<p class="note {kind}">{body}</p>')


def require(needed: object, otherwise: str, kind: NoteKind = "info") -> None:
    """End the page with a note, unless what it needs is there."""
    if not needed:
        note(otherwise, kind)
        raise NothingMoreToShowError


def facts(pairs: Mapping[str, str]) -> None:
    """Short values in a row, each under its name."""
    _definition_list(pairs, "facts")


def glossary(pairs: Mapping[str, str]) -> None:
    _definition_list(pairs, "glossary")


def _definition_list(pairs: Mapping[str, str], style: str) -> None:
    items = (f"<div><dt>{escape(name)}</dt><dd>{escape(value)}</dd></div>" for name, value in pairs.items())
    st.html(f'<dl class="{style}">{"".join(items)}</dl>')


def go_to(page: str, **selection: str) -> None:
    """From a callback, open another page with these selections."""
    st.session_state[GO_TO] = (page, selection)


def table(rows: Sequence[Row], name: str, headers: Mapping[str, str] | None = None) -> None:
    """Show the filled columns that `headers` names, rounded, and offer every column in full as CSV."""
    if not rows:
        return
    headers = headers or {column: words(column) for column in rows[0]}
    columns = {header: _rounded([row[column] for row in rows]) for column, header in headers.items()}
    shown = pa.table({header: column for header, column in columns.items() if column.null_count < len(rows)})
    grid(shown, len(rows))
    download_csv(name, list(rows[0]), lambda: [list(row.values()) for row in rows])


def folded_table(rows: Sequence[Row], name: str, headers: Mapping[str, str] | None = None) -> None:
    """A table that costs nothing until opened. `name` is read as Markdown, so it must be a constant."""
    fold = st.expander(f"Table: {name}", key=f"fold_{name}", on_change="rerun")
    if fold.open:
        with fold:
            table(rows, name, headers)


def grid(shown: pa.Table, row_count: int) -> None:
    plain = st.column_config.NumberColumn(format="%g")
    st.dataframe(
        shown,
        hide_index=True,
        placeholder=MISSING,
        height=(min(row_count, MOST_ROWS_IN_SIGHT) + 1) * ROW_PX + 3,
        row_height=ROW_PX,
        column_config={field.name: plain for field in shown.schema if pa.types.is_floating(field.type)},
    )


def download_csv(name: str, header: Sequence[str], rows: Callable[[], Sequence[Sequence[object]]]) -> None:
    def contents() -> bytes:
        stream = io.StringIO()
        write_csv(stream, header, rows())
        return stream.getvalue().encode("utf-8-sig")  # Excel reads UTF-8 only behind this mark

    st.download_button(
        "Download CSV", contents, f"{file_stem(name)}.csv", "text/csv", key=f"csv_{name}", on_click="ignore"
    )


def file_stem(name: str) -> str:
    return "synthetic_" * is_synthetic() + re.sub(r"\W+", "_", name).strip("_").lower()


def _rounded(values: list[object]) -> pa.Array:
    """Three significant digits, and at least one decimal so that times stay distinct."""
    column = pa.array(values)
    if not pa.types.is_floating(column.type):
        return column
    numbers = column.to_numpy(zero_copy_only=False)
    magnitude = np.floor(np.log10(np.abs(numbers).clip(1e-18)))
    scale = 10 ** np.maximum(1, 2 - magnitude)
    return pa.array(np.round(numbers * scale) / scale, from_pandas=True)
