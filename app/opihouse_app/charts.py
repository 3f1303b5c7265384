"""The parts that every ECharts figure is made of.

A study's text goes only where ECharts takes plain text: names and axis labels. Formatters, which it reads
as HTML, are constants.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import streamlit as st

from opihouse_app import palette, ui
from opihouse_app.warehouse import Row

Option = dict[str, Any]
# One axis, several, or only the title of an axis of values.
Axes = Option | list[Option] | str

IMAGE_FORMAT = "images"
RENDERERS: dict[str, Any] = {"PNG": "canvas", "SVG": "svg"}
LABEL_PX = 320


def show(
    name: str,
    series: list[Option],
    x_axis: Axes,
    y_axis: Axes,
    height: int = 380,
    on_click: Callable[[Any], None] | None = None,
    **option: Any,
) -> None:
    """Draw a figure, whose legend has the series with a name. `on_click` gets a clicked point's `target`."""
    save = {"name": ui.file_stem(name), "title": "Save image", "pixelRatio": 3, "backgroundColor": "white"}
    mark = {
        "type": "text",
        "right": 4,
        "bottom": 4,
        "style": {"text": "Synthetic data", "fill": palette.GREY, "fontSize": 10},
    }
    legend = {"top": 0, "left": 0, "width": "88%", "type": "scroll", "itemWidth": 16, "itemHeight": 10}
    full: Option = {
        "animation": False,
        "tooltip": {"formatter": "{b}", "confine": True, "extraCssText": "white-space: pre-line"},
        "toolbox": {"right": 0, "top": 0, "padding": 4, "itemSize": 14, "feature": {"saveAsImage": save}},
        "graphic": [mark] * ui.is_synthetic(),
        "grid": {"left": 8, "right": 24, "top": 36, "bottom": 20, "outerBoundsMode": "same"},
        "xAxis": value_axis(x_axis) if isinstance(x_axis, str) else x_axis,
        "yAxis": value_axis(y_axis) if isinstance(y_axis, str) else y_axis,
        "series": series,
        **option,
        "legend": legend | option.get("legend", {}),
    }
    # The switch is drawn after the charts, so on a first visit only the URL has its value.
    renderer = RENDERERS.get(st.session_state.get(IMAGE_FORMAT, st.query_params.get(IMAGE_FORMAT)), "canvas")
    if on_click is None:
        st.echarts_chart(full, height=height, renderer=renderer, alt=name)
        return

    # A chart remembers what was clicked. A new key after each click makes it forget.
    clicks = f"clicks_{name}"
    key = f"chart_{ui.file_stem(name)}_{st.session_state.get(clicks, 0)}"

    def clicked() -> None:
        for group in st.session_state[key].selection.selected:
            for position in group["data_indices"][:1]:
                st.session_state[clicks] = st.session_state.get(clicks, 0) + 1
                on_click(series[group["series_index"]]["data"][position]["target"])

    st.echarts_chart(full, height=height, renderer=renderer, alt=name, key=key, on_select=clicked)


def value_axis(title: str = "", **more: Any) -> Option:
    style = {"color": palette.INK, "fontSize": 12}
    base = {"type": "value", "scale": True, "name": title, "nameLocation": "middle", "nameGap": 28}
    return base | {"nameTextStyle": style, "axisLine": {"onZero": False}} | more


def label_axis(labels: Sequence[str], **more: Any) -> Option:
    text = {"interval": 0, "color": palette.INK, "width": LABEL_PX, "overflow": "truncate"}
    return value_axis(type="category", data=list(labels), axisLabel=text, axisTick={"show": False}) | more


def column_axes(labels: Sequence[str], title: str) -> list[Option]:
    """A labelled column at each whole x from 0, within which dots may be spread."""
    shown = label_axis(labels, name=title, position="bottom", axisLabel={"hideOverlap": True, "fontSize": 11})
    return [value_axis(show=False, min=-0.5, max=len(labels) - 0.5), shown]


def fixed_grid(top_px: int, width_px: int, height_px: int) -> Option:
    """A centred plot that keeps its shape at any width of the page."""
    return {
        "left": "center",
        "top": top_px,
        "width": width_px,
        "height": height_px,
        "outerBoundsMode": "none",
    }


def point(
    x: Any, y: Any, tip: str, colour: str | None = None, *, hollow: bool = False, **more: Any
) -> Option:
    style = {"color": "white", "borderColor": colour, "borderWidth": 1.5} if hollow else {"color": colour}
    name = tip.replace("$", "$$")  # ECharts fills its formatters by JavaScript's `replace`
    return {"value": [x, y], "name": name} | ({"itemStyle": style} if colour else {}) | more


def dots(points: Iterable[Option], name: str = "", colour: str = palette.BLUE, **more: Any) -> Option:
    data = list(points)
    clickable = {"selectedMode": "single", "cursor": "pointer"} if data and "target" in data[0] else {}
    style = {"color": colour, "opacity": 0.9}
    base = {"type": "scatter", "name": name, "data": data, "symbolSize": 9, "itemStyle": style, "z": 5}
    return base | {"progressive": 0} | clickable | more


def columns_line(rows: list[Row], x: str, y: str, colour: str, name: str = "", **more: Any) -> Option:
    return line(((row[x], row[y]) for row in rows), colour, name, **more)


def pairs(points: np.ndarray) -> list[tuple[float | None, ...]]:
    """Rows of x and y for `line`, which breaks at a row that has a NaN."""
    is_gap = np.isnan(points).any(axis=1).tolist()
    return [
        (None, None) if gap else tuple(row) for row, gap in zip(points.round(4).tolist(), is_gap, strict=True)
    ]


def line(points: Iterable[Any], colour: str, name: str = "", width: float = 2, **more: Any) -> Option:
    """A line through `(x, y)` pairs, broken wherever y is None."""
    style = {"color": colour, "width": width, "cap": "butt", "type": more.pop("dash", "solid")}
    base = {"type": "line", "name": name, "data": list(points), "symbol": "none", "silent": True}
    return base | {"color": colour, "lineStyle": style, "emphasis": {"disabled": True}} | more


def strokes(ends: Iterable[Sequence[Any]], colour: str, width: float = 2, **more: Any) -> Option:
    """Separate straight lines, each between two `(x, y)` pairs."""
    return line((pair for a, b in ends for pair in (a, b, (None, None))), colour, width=width, **more)


def rule(axis: str, value: float, label: str = "") -> Option:
    """A dashed line across the plot where `axis`, which is x or y, has this value."""
    text = {"formatter": "{b}", "color": palette.GREY, "position": "insideEndTop" if axis == "y" else "start"}
    mark = {"symbol": "none", "silent": True, "label": text, "precision": 12}
    mark |= {"lineStyle": {"color": palette.GREY}, "data": [{f"{axis}Axis": value, "name": label}]}
    # An unseen point keeps the value within the axis.
    return line([(value, None) if axis == "x" else (None, value)], palette.GREY, markLine=mark)


def band(first: tuple[Any, Any], last: tuple[Any, Any], colour: str, opacity: float = 0.12) -> Option:
    """A shaded box between two corners. None stands for the plot's edge."""
    corners = [
        {axis: value for axis, value in zip(("xAxis", "yAxis"), corner, strict=True) if value is not None}
        for corner in (first, last)
    ]
    area = {"silent": True, "itemStyle": {"color": colour, "opacity": opacity}, "data": [corners]}
    return line([first, (None, None), last], colour, width=0, markArea=area)
