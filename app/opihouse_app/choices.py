"""Controls whose values live in the URL, so that a link, a reload and the back button restore a view.

The URL is the only state: a control shows what it says, or the default where that is not on offer.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from opihouse_app import wording
from opihouse_app.warehouse import Row

RANGE = ".."


def one(
    label: str,
    name: str,
    options: Mapping[str, str],
    default: object = None,
    *,
    at: DeltaGenerator | None = None,
    resets: Sequence[str] = (),
    hint: str | None = None,
) -> str:
    """A key of `options`, whose values are their labels. A change forgets the selections in `resets`."""
    asked = st.query_params.get(name, str(default))
    chosen = next(text for text in (asked, str(default), *options) if text in options)
    (at or st).selectbox(
        label,
        list(options),
        format_func=_told_apart(options).__getitem__,
        help=hint,
        filter_mode="contains",
        **_bound(name, chosen, resets=resets),
    )
    return chosen


def narrow(
    rows: list[Row],
    label: str,
    name: str,
    describe: Callable[[Row], str] | None = None,
    by: Sequence[str] = (),
    **control: Any,
) -> list[Row]:
    """The rows with the chosen value of the column `name`, or of the columns `by`.

    An option is labelled by `describe` of its first row, or else with its value in words.
    """
    by = by or [name]
    groups: dict[tuple[Any, ...], list[Row]] = {}
    for row in rows:
        groups.setdefault(tuple(row[column] for column in by), []).append(row)
    by_text = {".".join(map(str, values)): own for values, own in groups.items()}
    options = {
        text: describe(own[0]) if describe else wording.words(own[0][by[0]]) for text, own in by_text.items()
    }
    return by_text[one(label, name, options, **control)]


def several(
    label: str, name: str, options: Mapping[str, str], default: Sequence[str], empty: str
) -> list[str]:
    """Any of the keys of `options`, whose values are their labels."""
    asked = st.query_params.get_all(name) if name in st.query_params else default
    chosen = [text for text in dict.fromkeys(asked) if text in options]
    st.multiselect(
        label,
        list(options),
        format_func=_told_apart(options).__getitem__,
        placeholder=empty,
        label_visibility="collapsed",
        filter_mode="contains",
        select_all=False,
        # An empty value keeps "nothing chosen" apart from "the default".
        **_bound(name, chosen, lambda texts: texts or ""),
    )
    return chosen


def span(
    label: str,
    name: str,
    low: Any,
    high: Any,
    parse: Callable[[str], Any],
    default: tuple[Any, Any] | None = None,
    **slider: Any,
) -> tuple[Any, Any]:
    """A part of the range from `low` to `high`, which are numbers or dates."""
    try:
        first, last = sorted(min(max(low, parse(text)), high) for text in st.query_params[name].split(RANGE))
    except (KeyError, ValueError):
        first, last = default or (low, high)
    if low < high:
        bound = _bound(name, (first, last), lambda ends: RANGE.join(map(str, ends)))
        st.slider(label, low, high, **slider, **bound)
    return first, last


def level(label: str, name: str, levels: range, default: int, at: DeltaGenerator) -> int:
    chosen = {str(value): value for value in levels}.get(st.query_params.get(name, ""), default)
    at.slider(label, levels[0], levels[-1], step=levels.step, **_bound(name, chosen))
    return chosen


def switch(label: str, name: str) -> bool:
    is_on = st.query_params.get(name) == str(True)
    st.toggle(label, **_bound(name, is_on))
    return is_on


def text(label: str, name: str, default: str, height: int) -> str:
    written = st.query_params.get(name, default)
    st.text_area(label, height=height, **_bound(name, written))
    return written


def tabs(sections: Mapping[str, Callable[[], None]], default: str | None = None) -> None:
    """Draw only the open tab's section."""
    titles = list(sections)
    chosen = st.query_params.get("tab", "")
    bound = _bound("tab", chosen if chosen in sections else default or titles[0])
    for tab, draw in zip(st.tabs(titles, **bound), sections.values(), strict=True):
        if tab.open:
            with tab:
                draw()


def setter(name: str) -> Callable[[str], None]:
    """A callback by which a chart changes a control."""
    return lambda value: st.query_params.update({name: value})


def _bound(
    name: str, value: object, to_url: Callable[[Any], Any] = str, resets: Sequence[str] = ()
) -> dict[str, Any]:
    key = f"choice_{name}"
    st.session_state[key] = value

    def remember() -> None:
        for other in resets:
            st.query_params.pop(other, None)
        st.query_params[name] = to_url(st.session_state[key])

    return {"key": key, "on_change": remember}


def _told_apart(labels: Mapping[str, str]) -> Mapping[str, str]:
    """Streamlit identifies an option by its label, so labels that clash give way to the options' own text."""
    return labels if len(set(labels.values())) == len(labels) else {text: text for text in labels}
