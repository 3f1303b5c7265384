"""Figures that several pages share."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from opihouse_app import charts, choices, palette, ui, wording
from opihouse_app.charts import Option
from opihouse_app.queries import catalogue
from opihouse_app.warehouse import Row, Warehouse, defined, grouped

FOREST_ROW_PX, SHOWN_ROWS = 22, 15


class ForestRow(NamedTuple):
    label: str
    value: float
    low: float | None = None
    high: float | None = None
    colour: str = palette.BLUE
    hollow: bool = False
    detail: str = ""
    target: str | None = None


def with_interval(row: Row, value: str, interval: Iterable[str], colour: str = palette.BLUE) -> ForestRow:
    """A labelled row of a statistics mart, given its columns for the estimate and the interval's ends."""
    low, high = (row[column] for column in interval)
    detail = f"{wording.probability('q', row['q_value'])}\n{row['reason'] or ''}"
    is_hollow = not wording.is_significant(row)
    return ForestRow(row["label"], row[value], low, high, colour, is_hollow, detail, row["metric"])


def give_or_take(label: str, value: float, sd: float) -> ForestRow:
    return ForestRow(label, value, value - sd, value + sd)


def forest(
    estimates: Sequence[ForestRow],
    name: str,
    axis_title: str,
    reference: tuple[float, str] | None = (0, ""),
    legend: Mapping[str, str] | None = None,
    sets: str | None = None,
    highlight: str | None = None,
) -> None:
    """A row per estimate, with its interval. `legend` names the colours, and a click `sets` that control."""
    if not estimates:
        ui.note("There is no estimate to draw.")
        return
    names = {colour: text for text, colour in (legend or {}).items()}
    series = [charts.rule("x", *reference)] if reference else []
    for colour in dict.fromkeys(estimate.colour for estimate in estimates):
        rows = [(row, found) for row, found in enumerate(estimates) if found.colour == colour]
        ends = [((e.low, row), (e.high, row)) for row, e in rows if e.low is not None and e.high is not None]
        points = [
            charts.point(
                e.value, row, _tip(e), colour, hollow=e.hollow, **{"target": e.target} if sets else {}
            )
            for row, e in rows
        ]
        series += [
            charts.strokes(ends, colour),
            charts.dots(points, names.get(colour, ""), colour, symbolSize=11),
        ]
    labels: list[Any] = [
        {"value": e.label, "textStyle": {"fontWeight": "bold"}}
        if highlight and e.target == highlight
        else e.label
        for e in estimates
    ]
    on_click = choices.setter(sets) if sets else None
    height = 110 + FOREST_ROW_PX * len(estimates)
    charts.show(name, series, axis_title, charts.label_axis(labels, inverse=True), height, on_click)


def _tip(found: ForestRow) -> str:
    interval = "" if found.low is None else f" ({wording.number(found.low)} to {wording.number(found.high)})"
    return f"{found.label}\n{wording.number(found.value)}{interval}\n{found.detail}".strip()


def case_dots(warehouse: Warehouse, cases: list[Row]) -> list[Option]:
    """A series per surgeon, in their own colour and shape, from rows of `case_id, surgeon_id, x, y, tip`."""
    positions = catalogue.surgeon_positions(warehouse)
    by_surgeon = grouped(cases, "surgeon_id")
    series = []
    for surgeon in sorted(by_surgeon, key=lambda surgeon: positions.get(surgeon, len(positions))):
        colour, shape = (
            palette.marker(positions[surgeon]) if surgeon in positions else (palette.FAINT, "circle")
        )
        name = surgeon or wording.UNKNOWN_SURGEON
        points = [
            charts.point(
                row["x"], row["y"], f"{row['case_id']} by {name}\n{row['tip']}", target=row["case_id"]
            )
            for row in by_surgeon[surgeon]
        ]
        series.append(
            charts.dots(points, name, colour, symbol=shape, symbolSize=9 if len(cases) < 300 else 6)
        )
    return series


def scatter(
    series: list[Option], name: str, x_title: str, y_title: str, step: str | None, *, diagonal: bool = False
) -> None:
    """Cases as dots, which a click opens at `step`. The diagonal is where x equals y."""
    values = [value for dots in series for point in dots["data"] for value in point["value"]]
    if not values:
        ui.note("No case has both values.")
        return
    if diagonal:
        ends = [(min(values),) * 2, (max(values),) * 2]
        series = [*series, charts.line(ends, palette.GREY, width=1, dash="dashed")]
    charts.show(name, series, x_title, y_title, 400, case_opener(step))


def spread(order: int) -> float:
    """An offset within a column. Golden-ratio steps spread dots evenly, and the same way every time."""
    return 0.6 * ((0.5 + order * 0.618) % 1 - 0.5)


def dot_columns(
    warehouse: Warehouse, groups: Mapping[str, list[Row]], column: str, titles: tuple[str, str], step: str
) -> None:
    """One column of the cases' values for each group."""
    cases = [
        row | {"x": at + spread(order), "y": row[column], "tip": wording.number(row[column])}
        for at, own in enumerate(groups.values())
        for order, row in enumerate(defined(own, column))
    ]
    columns = charts.column_axes(list(groups), titles[0])
    charts.show("Cases by group", case_dots(warehouse, cases), columns, titles[1], 400, case_opener(step))


def placed(cases: list[Row], x: str, y: str) -> list[Row]:
    """The cases that have both columns, as `case_dots` takes them."""
    return [
        row | {"x": row[x], "y": row[y], "tip": f"{wording.number(row[x])}, {wording.number(row[y])}"}
        for row in defined(cases, x, y)
    ]


def case_opener(step: str | None) -> Callable[[str], None]:
    return lambda case_id: ui.go_to("case", case=case_id, **{"step": step} if step else {})
