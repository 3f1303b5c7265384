"""How often the statistics' 95% intervals cover the truth: `python -m benchmarks.interval_coverage`."""

import functools
from argparse import ArgumentParser
from collections.abc import Callable
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special, stats

from benchmarks.cohort_statistics import paper_like_cases
from opihouse_udfs.statistics.agreement import fleiss_kappa, intraclass_correlation
from opihouse_udfs.statistics.columns import ratio
from opihouse_udfs.statistics.comparison import compare_groups
from opihouse_udfs.statistics.correlation import correlate

# The methods were chosen on seeds from 100 to 199.
SEED = 2024
ONE_CASE_EACH = (12, 20)
# The number of surgeons, and the SD of their styles.
DESIGNS = [*product(ONE_CASE_EACH, [0]), *product((8, 16, 30), (0, 1))]
DRAWS_PER_ALLOCATION = 20
POPULATION_CASES = 200_000
EFFECT_D, CORRELATION, LOG_SD = 0.8, 0.5, 0.5
MEAN_COUNT = 2
EVENT_SHARES = {"event": 0.3, "rare event": 0.1}
RATER_SD, RATING_NOISE_SD = 0.3, 0.7


class Cases(NamedTuple):
    """Each case's surgeon and group, and a source of values for them."""

    surgeons: np.ndarray
    is_expert: np.ndarray
    style_sd: float
    rng: np.random.Generator

    @classmethod
    def allocate(cls, surgeon_count: int, style_sd: float, rng: np.random.Generator) -> "Cases":
        """Sixteen surgeons are as in the paper. Of others a third are experts, with log-normal caseloads."""
        if surgeon_count == 16:
            surgeons, groups = paper_like_cases(rng)
            return cls(surgeons, groups == "a_proctor", style_sd, rng)
        caseloads = np.ceil(rng.lognormal(1.4, 0.8, surgeon_count)).astype(int)
        surgeons = np.repeat(range(surgeon_count), 1 if surgeon_count in ONE_CASE_EACH else caseloads)
        return cls(surgeons, surgeons < round(surgeon_count / 3), style_sd, rng)

    def draw(self, columns: int = DRAWS_PER_ALLOCATION) -> np.ndarray:
        """Values of SD 1: the surgeon's style plus the case's own noise, whose SDs are as `style_sd` to 1."""
        styles = self.rng.normal(0, self.style_sd, (self.surgeons.max() + 1, columns))[self.surgeons]
        return np.asarray((styles + self.rng.normal(size=styles.shape)) / np.hypot(1, self.style_sd))


def population(expert_share: float = 0.5, cases: int = POPULATION_CASES) -> Cases:
    surgeons = np.arange(cases)
    return Cases(surgeons, surgeons < expert_share * cases, 0, np.random.default_rng(0))


# Gives a row for each draw: the interval's lower end, the truth, and the upper end.
Trial = Callable[[Cases, bool], np.ndarray]


def _rows(low: pd.Series, truth: float, high: pd.Series) -> np.ndarray:
    return np.column_stack([low, np.full(len(low), truth), high])


def effect_size(cases: Cases, has_effect: bool, kind: str) -> np.ndarray:
    groups = cases.rng.random(len(cases.surgeons)) < 0.3 if kind == "outcome" else cases.is_expert
    if kind == "casewise":
        cases = cases._replace(surgeons=np.arange(len(groups)))
    values = cases.draw() + has_effect * EFFECT_D * groups[:, None]
    rows = compare_groups(pd.DataFrame(values), groups, cases.surgeons, first=[True])
    prefix = "casewise_" * (kind == "casewise")
    return _rows(rows[f"{prefix}effect_ci_low"], has_effect * EFFECT_D, rows[f"{prefix}effect_ci_high"])


def spread_effect_size(cases: Cases, has_effect: bool) -> np.ndarray:
    """The others' SD is twice the experts'."""
    sd = np.where(cases.is_expert, 1, 2)
    shift = has_effect * EFFECT_D * np.sqrt(np.mean(sd**2))
    values = cases.draw() * sd[:, None] + shift * cases.is_expert[:, None]
    rows = compare_groups(pd.DataFrame(values), cases.is_expert, cases.surgeons, first=[True])
    return _rows(rows["effect_ci_low"], has_effect * EFFECT_D, rows["effect_ci_high"])


def skewed_effect_size(cases: Cases, has_effect: bool) -> np.ndarray:
    """Log-normal, as durations and paths are, with the effect on the log scale."""
    means = np.exp(LOG_SD * has_effect * EFFECT_D * ~cases.is_expert)
    values = means[:, None] * np.exp(LOG_SD * cases.draw() - LOG_SD**2 / 2)
    rows = compare_groups(pd.DataFrame(values), cases.is_expert, cases.surgeons, first=[True])
    truth = -np.ptp(means) / np.sqrt(np.mean(means**2) * np.expm1(LOG_SD**2))
    return _rows(rows["effect_ci_low"], truth, rows["effect_ci_high"])


def count_effect_size(cases: Cases, has_effect: bool) -> np.ndarray:
    """The experts' counts are Poisson, and the effect raises the normal values behind the others'."""
    cuts, shift = special.ndtri(stats.poisson.cdf(range(12), MEAN_COUNT)), has_effect * EFFECT_D
    counts = np.searchsorted(cuts, cases.draw() + shift * ~cases.is_expert[:, None])
    rows = compare_groups(pd.DataFrame(counts), cases.is_expert, cases.surgeons, first=[True])
    normal = special.ndtri(np.arange(0.5, 10_000) / 10_000)
    of_experts, of_others = np.searchsorted(cuts, [normal, normal + shift])
    pooled_sd = np.sqrt(np.where(cases.is_expert, of_experts.var(), of_others.var()).mean())
    return _rows(
        rows["effect_ci_low"], (of_experts.mean() - of_others.mean()) / pooled_sd, rows["effect_ci_high"]
    )


def _related(cases: Cases, has_effect: bool, target: str, is_partial: bool, columns: int) -> list[np.ndarray]:
    """Metrics, a target, and a duration that goes with both where the correlation is partial."""
    y, duration = cases.draw(2).T
    if target == "expertise":
        y = cases.is_expert.astype(float)
        x, duration = cases.draw(columns) + has_effect * EFFECT_D * y[:, None], duration - EFFECT_D * y
    else:
        slope = has_effect * CORRELATION
        x = np.sqrt(1 - slope**2) * cases.draw(columns) + slope * y[:, None]
        y = y + is_partial * 0.5 * duration
    if target in EVENT_SHARES:
        y = (y > -special.ndtri(EVENT_SHARES[target])).astype(float)
    return [x + is_partial * 0.5 * duration[:, None], y, duration]


@functools.cache
def _true_correlation(has_effect: bool, target: str, is_partial: bool, expert_share: float) -> float:
    related = np.column_stack(_related(population(expert_share), has_effect, target, is_partial, 1))
    used = 2 + is_partial
    precision = np.linalg.inv(np.corrcoef(stats.rankdata(related[:, :used], axis=0).T))
    return float(-precision[0, 1] / np.sqrt(precision[0, 0] * precision[1, 1]))


def correlation(cases: Cases, has_effect: bool, target: str, is_partial: bool = False) -> np.ndarray:
    x, y, duration = _related(cases, has_effect, target, is_partial, DRAWS_PER_ALLOCATION)
    is_grouping, control = target == "expertise", pd.Series(duration) if is_partial else None
    rows = correlate(pd.DataFrame(x), pd.DataFrame(y), cases.surgeons, control, is_grouping=is_grouping)
    share = np.clip(round(cases.is_expert.mean() * 20), 1, 19) / 20 if is_grouping else 0.5
    return _rows(rows["ci_low"], _true_correlation(has_effect, target, is_partial, share), rows["ci_high"])


def _scores(cases: Cases, has_effect: bool, leniency: np.ndarray) -> np.ndarray:
    noise = cases.rng.normal(0, RATING_NOISE_SD, (len(cases.surgeons), len(leniency)))
    return np.asarray(has_effect * cases.draw(1) + leniency + noise)


def icc(cases: Cases, has_effect: bool, raters: int, of_mean: bool) -> np.ndarray:
    """Each study draws raters of its own."""
    truth = has_effect / (has_effect + (RATER_SD**2 + RATING_NOISE_SD**2) / (raters if of_mean else 1))
    tables = (
        _scores(cases, has_effect, cases.rng.normal(0, RATER_SD, raters)) for _ in range(DRAWS_PER_ALLOCATION)
    )
    found = pd.DataFrame(both[of_mean] for t in tables if (both := intraclass_correlation(t, cases.surgeons)))
    return _rows(found["ci_low"], truth, found["ci_high"])


def _five_points(cases: Cases, has_effect: bool, raters: int) -> np.ndarray:
    return np.asarray(
        (3 + _scores(cases, has_effect, np.linspace(-RATER_SD, RATER_SD, raters))).round().clip(1, 5)
    )


@functools.cache
def _true_kappa(has_effect: bool, raters: int) -> float:
    everyone = population()
    return fleiss_kappa(_five_points(everyone, has_effect, raters), everyone.surgeons % 2).value


def kappa(cases: Cases, has_effect: bool, raters: int) -> np.ndarray:
    """Every study has the same raters."""
    tables = (_five_points(cases, has_effect, raters) for _ in range(DRAWS_PER_ALLOCATION))
    found = pd.DataFrame(fleiss_kappa(table, cases.surgeons) for table in tables)
    return _rows(found["ci_low"], _true_kappa(has_effect, raters), found["ci_high"])


TRIALS: dict[str, Trial] = {
    "d, by expertise": functools.partial(effect_size, kind="expertise"),
    "d, unequal spreads": spread_effect_size,
    "d, skewed": skewed_effect_size,
    "d, by an outcome": functools.partial(effect_size, kind="outcome"),
    "d, case-wise (one case a surgeon)": functools.partial(effect_size, kind="casewise"),
    "d, counts": count_effect_size,
    "rho": functools.partial(correlation, target="number"),
    "rho, partial": functools.partial(correlation, target="number", is_partial=True),
    "rho with an event in 30%": functools.partial(correlation, target="event"),
    "rho with an event in 10%": functools.partial(correlation, target="rare event"),
    "rho with expertise": functools.partial(correlation, target="expertise"),
    "rho with expertise, partial": functools.partial(correlation, target="expertise", is_partial=True),
    "ICC, 2 raters": functools.partial(icc, raters=2, of_mean=False),
    "ICC, 3 raters": functools.partial(icc, raters=3, of_mean=False),
    "ICC of the mean, 3 raters": functools.partial(icc, raters=3, of_mean=True),
    "Kappa, 2 raters": functools.partial(kappa, raters=2),
    "Kappa, 3 raters": functools.partial(kappa, raters=3),
}


def coverage(
    name: str, surgeon_count: int, style_sd: float, has_effect: bool, cohorts: int, seed: int = SEED
) -> tuple[float, float]:
    """The share of the intervals given that cover the truth, and the share of cohorts that are given one."""
    rng = np.random.default_rng(
        [seed, list(TRIALS).index(name), surgeon_count, int(10 * style_sd), has_effect]
    )
    allocations = (
        Cases.allocate(surgeon_count, style_sd, rng) for _ in range(cohorts // DRAWS_PER_ALLOCATION)
    )
    low, truth, high = np.vstack([TRIALS[name](cases, has_effect) for cases in allocations]).T
    is_given = np.isfinite(low)
    return float(ratio(np.sum((low <= truth) & (truth <= high)), is_given.sum())), float(is_given.mean())


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--cohorts", type=int, default=2000, help="simulated cohorts for each figure")
    parser.add_argument("--seed", type=int, default=SEED)
    parser.add_argument("--only", nargs="+", default=[""], help="the rows whose names begin so")
    arguments = parser.parse_args()
    headers = [
        f"{count}{', styles' * style_sd}{', one case each' * (count in ONE_CASE_EACH)}"
        for count, style_sd in DESIGNS
    ]
    print(
        "| Interval | " + " | ".join(headers) + " | Least share given |\n" + "|---" * (len(DESIGNS) + 2) + "|"
    )
    for name in (name for name in TRIALS if name.startswith(tuple(arguments.only))):
        found = 100 * np.array(
            [
                [
                    coverage(name, *design, has_effect, arguments.cohorts, arguments.seed)
                    for has_effect in (False, True)
                ]
                for design in DESIGNS
            ]
        )
        cells = [
            "{:.1f} / {:.1f}".format(*pair) if pair.any() else "Not given"
            for pair in np.nan_to_num(found[:, :, 0])
        ]
        print(
            f"| {name} | " + " | ".join(cells) + f" | {found[:, :, 1][found[:, :, 1] > 0].min():.0f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
