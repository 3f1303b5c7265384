"""Turns a tally's moments into OPIs, leaving out those that a gap would distort."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np

from opihouse_udfs.conventions import EDGE_MARGIN_SAMPLES, MOTIONLESS_MM, TIME_TOLERANCE_S
from opihouse_udfs.opis.formulas import Formula
from opihouse_udfs.opis.moments import Moments, chain_moments
from opihouse_udfs.opis.ratio_sd import Ratios, ratio_sds
from opihouse_udfs.opis.spans import Span, chains, merge
from opihouse_udfs.opis.tally import DURATION, Tally

VALUES = ("hard_value", "expected_value", "boundary_sd", "observed_fraction")
# In a step shorter than this many sigmas the two boundaries blur into each other.
SHORT_SIGMAS = 5.0
# A smaller total or variance is zero: it is rounding error, or a boundary's chance of erring by seven sigmas.
LEAST_TOTAL = 1e-12


@dataclass(frozen=True)
class GapRules:
    bridge_samples: int
    bridge_s: float
    min_observed_for_totals: float
    min_observed_for_means: float


def is_short(spans: Sequence[Span]) -> bool:
    """Whether merged instances last, on average, under five of their larger sigmas."""
    blur_s = SHORT_SIGMAS * sum(max(span.start_sigma_s, span.stop_sigma_s) for span in spans)
    return _duration_s(spans) < blur_s - TIME_TOLERANCE_S


class Evaluator:
    """Evaluates one case's formulas over any of its steps."""

    def __init__(self, tally: Tally, formulas: Sequence[Formula], rules: GapRules) -> None:
        self.tally, self.rules = tally, rules
        self.moments: dict[tuple[Span, ...], Moments] = {}
        # Each formula's numerator, denominator and their unobserved time, as weights on the tally's rows.
        self.terms = np.zeros((4, len(formulas), tally.row_count))
        self.is_known, self.is_ratio, self.is_mean = np.zeros((3, len(formulas)), bool)
        self.least_denominator = np.zeros(len(formulas))
        for index, (_, numerator, denominator, scale) in enumerate(formulas):
            if numerator not in tally.rows or (denominator and denominator not in tally.rows):
                continue
            above, below, *unobserved = self.terms[:, index]
            self.is_known[index] = True
            above[tally.rows[numerator]] = scale
            for weights, name in zip(unobserved, (numerator, denominator), strict=True):
                if name in tally.unobserved_rows:
                    weights[tally.unobserved_rows[name]] = 1
            if denominator:
                self.is_ratio[index], below[tally.rows[denominator]] = True, 1
                self.least_denominator[index] = MOTIONLESS_MM if denominator.endswith("_mm") else LEAST_TOTAL
                if denominator == DURATION:
                    below -= unobserved[0]
                # A ratio survives a gap if both of its parts cover the same moments.
                self.is_mean[index] = denominator == DURATION or (unobserved[0] == unobserved[1]).all()
        self.numerator_rows = (self.terms[0] != 0) * 1.0
        self.least_observed = np.where(
            self.is_mean, rules.min_observed_for_means, rules.min_observed_for_totals
        )

    def step(self, instances: Sequence[Span]) -> list[np.ndarray]:
        """The `VALUES` by formula of each instance and then, if there are several, of their union."""
        self.moments.clear()
        parts = [[span] for span in instances] + [merge(instances)] * (len(instances) > 1)
        return [self._evaluate(spans) for spans in parts]

    def _evaluate(self, spans: list[Span]) -> np.ndarray:
        margin_s = EDGE_MARGIN_SAMPLES * self.tally.series[0].spacing_s + TIME_TOLERANCE_S
        recorded = _duration_s(self._clip(spans, margin_s)) / _duration_s(spans)
        if recorded < self.rules.min_observed_for_totals:
            spans = self._clip(spans, 0)
        values = np.full((len(VALUES), len(self.is_known)), np.nan)
        if not spans:
            values[3] = 0
            return values
        moments = self._moments(spans)
        with np.errstate(divide="ignore", invalid="ignore"):
            values[0], observed = self._divide(moments.hard, recorded)
            values[1], _ = self._divide(moments.expected, recorded)
            values[1, np.isnan(values[0])] = np.nan
            values[2] = self._sds(spans, moments, has_value=~np.isnan(values[1]))
        values[3] = np.where(self.is_known, observed, 0)
        return values

    def _sds(self, spans: list[Span], moments: Moments, has_value: np.ndarray) -> np.ndarray:
        above, below = self.terms[:2]
        # The SD arises at the boundaries alone, so a gap there distorts it however long the step.
        unseen_variance = (self.terms[2:] @ moments.covariance[0]).max(axis=0)
        most_unseen = (1 - self.rules.min_observed_for_totals) * moments.covariance[0, 0]
        has_sd = has_value & (unseen_variance <= most_unseen)
        variance = np.vecdot(above @ moments.covariance, above)
        sds = np.where(
            has_sd & ~self.is_ratio, np.sqrt(np.where(variance < LEAST_TOTAL, 0, variance)), np.nan
        )
        wanted = has_sd & self.is_ratio
        if wanted.any() and not is_short(spans):
            ratios = Ratios(above[wanted], below[wanted], self.least_denominator[wanted])
            sds[wanted] = ratio_sds(self.tally, spans, moments, ratios)
        return sds

    def _divide(self, sums: np.ndarray, recorded: float) -> tuple[np.ndarray, np.ndarray]:
        """Each formula's value and observed share."""
        numerator, denominator, *unobserved_s = self.terms @ sums
        denominator[~self.is_ratio] = 1
        unobserved = np.maximum(*unobserved_s)
        observed = recorded * np.where(unobserved > 0, 1 - unobserved / sums[0], 1).clip(0).round(9)
        is_sound = self.is_known & (observed >= self.least_observed) & (denominator > self.least_denominator)
        value = numerator / denominator
        # The scale is left out of the total, so that no choice of a ratio's unit can make it vanish.
        value[np.maximum(self.numerator_rows @ sums, np.abs(value)) < LEAST_TOTAL] = 0
        return np.where(is_sound, value, np.nan), observed

    def _moments(self, spans: list[Span]) -> Moments:
        parts = chains(spans)
        for chain in parts:
            if chain not in self.moments:
                self.moments[chain] = chain_moments(self.tally, chain)
        by_moment = zip(*(self.moments[chain] for chain in parts), strict=True)
        return Moments(*(reduce(add, terms) for terms in by_moment))

    def _clip(self, spans: list[Span], margin_s: float) -> list[Span]:
        first_s, last_s = self.tally.first_s - margin_s, self.tally.last_s + margin_s
        return [
            span._replace(start_s=max(span.start_s, first_s), stop_s=min(span.stop_s, last_s))
            for span in spans
            if span.start_s < last_s and span.stop_s > first_s
        ]


def _duration_s(spans: Sequence[Span]) -> float:
    return sum(span.stop_s - span.start_s for span in spans)
