"""Plain Monte Carlo over a step's boundaries."""

import numpy as np

from opihouse_udfs.opis.spans import Span, merge

DRAWS = 100_000


def draw_totals(at_s, gains, spans, rng):
    """Plain Monte Carlo: what the union of the drawn instances gains, for each draw."""
    starts, stops = (
        np.column_stack([rng.normal(span[end], span[end + 2], DRAWS) for span in spans]) for end in (0, 1)
    )
    order = starts.argsort(axis=1)
    starts, stops = np.take_along_axis(starts, order, 1), np.take_along_axis(stops, order, 1)
    running, total, covered_to = np.append(0, gains.cumsum()), np.zeros(DRAWS), np.full(DRAWS, -np.inf)
    for start, stop in zip(starts.T, stops.T, strict=True):
        start = np.maximum(start, covered_to)
        covered_to = np.maximum(start, stop)
        total += running[at_s.searchsorted(covered_to)] - running[at_s.searchsorted(start)]
    return total


def drawn(tally, name, spans):
    """Every quantity sees the same draws."""
    if name == "duration_s":
        at_s = np.arange(tally.first_s + 0.0005, tally.last_s, 0.001)
        gains = np.full(len(at_s), 0.001)
    else:
        [series] = [each for each in tally.series if each.rows.start <= tally.rows[name] < each.rows.stop]
        at_s, gains = series.at_s, series.gains[tally.rows[name] - series.rows.start]
    return draw_totals(at_s, gains, merge(Span(*span) for span in spans), np.random.default_rng(1))


def sd_error(values):
    """The standard error of the values' SD, whatever their distribution."""
    return np.square(values - values.mean()).std() / len(values) ** 0.5 / (2 * values.std())
