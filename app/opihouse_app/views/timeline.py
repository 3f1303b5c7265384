"""A case's steps, events and speeds against one clock."""

import numpy as np

from opihouse_app import charts, palette, thinning, wording
from opihouse_app.charts import Option
from opihouse_app.queries import case_traces
from opihouse_app.queries.catalogue import WHOLE
from opihouse_app.warehouse import Row, Warehouse, grouped
from opihouse_udfs.opis.spans import Span, merge, step_weights

# About one for every two pixels of a laptop's screen.
BUCKETS = 600
LANE_PX, SPEED_PX, GAP_PX, TOP_PX = 26, 130, 22, 36
LABELS_PX = 150
BAND_HEIGHT = 0.75

Window = tuple[float, float]


def draw(warehouse: Warehouse, segments: list[Row], chosen: Row, profile: Row | None, window: Window) -> None:
    """`chosen` is the segment whose peaks are marked, and `profile` the row of the speeds' profile."""
    steps = grouped([segment for segment in segments if segment["step"] != WHOLE], "step")
    events = grouped(warehouse.table("fct_events", case_id=chosen["case_id"]), "event")
    panels: list[tuple[int, Option, list[Option]]] = []
    if lanes := [*steps, *events]:
        series = [part for lane, own in enumerate(steps.values()) for part in _step(own, lane, window)]
        series += [_events(own, lane, window) for lane, own in enumerate(events.values(), len(steps))]
        panels.append((LANE_PX * len(lanes), _lane_axis(len(lanes)), series))
    if profile:
        speeds = case_traces.between(
            case_traces.speeds(warehouse, chosen["case_id"], profile["profile"]), *window
        )
        top_speed = 1.05 * float(np.nanmax(speeds[:, 1:], initial=1))
        for column, hand in enumerate(palette.HANDS, 1):
            key = (chosen["case_id"], chosen["step"], chosen["start_s"], profile["profile"], hand)
            peaks = case_traces.between(case_traces.peaks(warehouse, *key), *window)
            series = _speed(speeds[:, [0, column]], peaks, hand, profile, window)
            axis = charts.value_axis(
                f"{wording.words(hand)} hand (mm/s)", min=0, max=top_speed, splitNumber=3
            )
            axis |= {"nameGap": 44, "axisLabel": {"showMaxLabel": False}}
            panels.append((SPEED_PX, axis, series))

    grids, clocks, y_axes, all_series = [], [], [], []
    top = TOP_PX
    for at, (height, axis, series) in enumerate(panels):
        is_last = at == len(panels) - 1
        ticks = {"show": is_last, "showMinLabel": False, "showMaxLabel": False}
        clock = charts.value_axis("Time (s)" * is_last, min=window[0], max=window[1], axisLabel=ticks)
        grid = {"left": LABELS_PX if lanes else 70, "right": 12, "top": top, "height": height}
        grids.append(grid | {"outerBoundsMode": "none"})
        clocks.append(clock | {"gridIndex": at})
        y_axes.append(axis | {"gridIndex": at})
        all_series += [part | {"xAxisIndex": at, "yAxisIndex": at} for part in series]
        top += height + GAP_PX
    if lanes:
        names = charts.label_axis([wording.words(lane) for lane in lanes], inverse=True, position="left")
        names["axisLabel"]["width"] = LABELS_PX - 12
        y_axes.append(names)
    blocks = [
        {"name": name, "icon": "rect"} for name in ("Annotated step", "Probability of the step", "Dwell")
    ]
    legend = {"data": [*blocks, "Event", "Speed peak"]}
    charts.show("Timeline", all_series, clocks, y_axes, top + 34, grid=grids, legend=legend)


def _lane_axis(lanes: int) -> Option:
    """Lane n lies between -n - 1 and -n."""
    return charts.value_axis(min=-lanes, max=0, interval=1, axisLabel={"show": False})


def _step(instances: list[Row], lane: int, window: Window) -> list[Option]:
    spans = [Span(*(row[column] for column in Span._fields)) for row in instances]
    # The curve changes only near boundaries, however long the case.
    near = np.linspace(-3, 3, 13 if len(spans) < 100 else 3)
    times = np.concatenate(
        [at_s + near * max(sigma_s, 1e-3) for span in spans for at_s, sigma_s in span.boundaries]
    )
    times = np.unique(np.append(times, window).clip(*window))
    probability = np.zeros(len(times))
    inside, weights = step_weights(times, merge(spans))
    probability[inside] = weights
    floor = -lane - 0.9
    curve = charts.pairs(np.column_stack([times, floor + BAND_HEIGHT * probability]))
    area = {"origin": floor, "color": palette.SKY, "opacity": 0.45}
    shown = [(max(span.start_s, window[0]), min(span.stop_s, window[1])) for span in spans]
    edges = [
        ((at_s, floor), (at_s, floor + BAND_HEIGHT))
        for span in spans
        for at_s in span[:2]
        if window[0] <= at_s <= window[1]
    ]
    bars = [((start_s, floor), (stop_s, floor)) for start_s, stop_s in shown if start_s < stop_s]
    return [
        charts.line(curve, palette.SKY, "Probability of the step", width=0, areaStyle=area),
        charts.strokes(bars + edges, palette.BLUE, width=1.5, name="Annotated step"),
    ]


def _events(events: list[Row], lane: int, window: Window) -> Option:
    times = case_traces.between(np.array([[event["time_s"]] for event in events]), *window)[:, 0]
    shown = times[thinning.highest(times, times, (window[1] - window[0]) / BUCKETS)]
    marks = (
        charts.point(at_s, -lane - 0.5, f"{events[0]['event']}\n{at_s:.1f} s") for at_s in shown.tolist()
    )
    return charts.dots(marks, "Event", palette.INK, symbol="diamond", symbolSize=8)


def _speed(speeds: np.ndarray, peaks: np.ndarray, hand: str, profile: Row, window: Window) -> list[Option]:
    bucket_s = (window[1] - window[0]) / BUCKETS
    tallest = peaks[thinning.highest(peaks[:, 0], peaks[:, 1], 3 * bucket_s)].tolist()
    marks = (
        charts.point(at_s, speed, f"{wording.number(speed)} mm/s at {at_s:.1f} s") for at_s, speed in tallest
    )
    return [
        _dwell(speeds, profile, bucket_s),
        charts.line(
            charts.pairs(speeds[thinning.extremes(speeds[:, 1:], BUCKETS)]), palette.HANDS[hand], width=1
        ),
        charts.dots(marks, "Speed peak", palette.INK, symbolSize=4),
    ]


def _dwell(speeds: np.ndarray, profile: Row, bucket_s: float) -> Option:
    """A bar along the axis where the hand dwells for most of a bucket, or of a sample if that is longer."""
    size = max(1, round(bucket_s * profile["rate_hz"]))
    starts = np.arange(0, len(speeds), size)
    is_slow = speeds[:, 1] < profile["dwell_speed_mm_s"]
    mostly = np.add.reduceat(is_slow, starts, dtype=int) > size / 2 if len(starts) else np.array([], bool)
    changes = np.flatnonzero(np.diff(mostly, prepend=False, append=False)) * size
    first_s = speeds[0, 0] - 0.5 / profile["rate_hz"] if len(speeds) else 0
    runs = (first_s + changes.clip(max=len(speeds)) / profile["rate_hz"]).reshape(-1, 2).tolist()
    ends = [((start_s, 0), (stop_s, 0)) for start_s, stop_s in runs]
    return charts.strokes(ends, palette.ORANGE, width=7, name="Dwell", z=4)
