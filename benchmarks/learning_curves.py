"""Error rates of LC-CUSUM and coverage of a curve's trend: `python -m benchmarks.learning_curves`.

Each simulated study is one metric, so that all go through the marts at once.
"""

from argparse import ArgumentParser
from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy import stats

from benchmarks.verdict_marts import judge
from opihouse_udfs.statistics.lc_cusum import HORIZON_CASES, TARGET_SHARE

# Surgeons, and the cases of each.
REFERENCES = [(5, 1), (2, 5), (4, 5), (10, 5), (20, 10)]
# The SD between the reference's surgeons, against 1 between a surgeon's cases.
STYLE_SD = 0.5
CURVE_CASES = (8, 20, 50)
# The true mean along a curve that runs from 0 to 1.
SHAPES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "Level": lambda along: np.full(len(along), 100.0),
    "Falling steadily by a third": lambda along: 150 - 50 * along,
    "Falling by a third, then level": lambda along: 100 + 50 * np.exp(-4 * along),
}
NOISE_SD = 0.25


def careers(**values_by_surgeon: np.ndarray) -> pd.DataFrame:
    """Each surgeon's values have a row per case and a column per study. Those named `e*` are experts."""
    frames = [
        pd.DataFrame(values)
        .add_prefix("study_")
        .assign(surgeon_id=name, expertise="expert" if name[0] == "e" else None)
        .assign(case_number=np.arange(len(values)) + 1)
        for name, values in values_by_surgeon.items()
    ]
    return pd.concat(frames, ignore_index=True).assign(case_id=lambda rows: rows.index.astype(str))


def signal_rates(
    rng: np.random.Generator, surgeons: int, each: int, style_sd: float, studies: int
) -> pd.DataFrame:
    """The `measured` and `stated` chance of a signal, for a surgeon who is `proficient` or still `learning`.

    They miss the true worse quartile of all reference cases a quarter and a half of the time.
    """
    experts = {
        f"e{at}": rng.normal(0, style_sd, studies) + rng.normal(size=(each, studies))
        for at in range(surgeons)
    }
    quartile = np.hypot(1, style_sd) * stats.norm.ppf(TARGET_SHARE)
    judged = {
        name: rng.normal(quartile + stats.norm.ppf(miss_rate), 1, (HORIZON_CASES, studies))
        for name, miss_rate in (("proficient", 0.25), ("learning", 0.5))
    }
    query = """
        select
            surgeon_id,
            count(proficient_at_case) / count(*) as measured,
            max(if(surgeon_id = 'proficient', lc_cusum_power, lc_cusum_false_signal_rate)) as stated
        from fct_learning_summaries where surgeon_id in ('proficient', 'learning') group by all
    """
    return judge(careers(**experts, **judged)).execute(query).df().set_index("surgeon_id")


def trend_coverage(rng: np.random.Generator, shape: str, noise: str, studies: int) -> list[float]:
    """How often the interval holds the least-squares slope of the true means, for each of `CURVE_CASES`."""
    curves, slopes = {}, {}
    for cases in CURVE_CASES:
        means = SHAPES[shape](np.linspace(0, 1, cases))
        draws = rng.normal(0, NOISE_SD, (cases, studies))
        if noise == "in spells":
            for at in range(1, cases):
                draws[at] = 0.3 * draws[at - 1] + np.sqrt(1 - 0.3**2) * draws[at]
        curves[f"n{cases}"] = (
            means[:, None] * np.exp(draws - NOISE_SD**2 / 2)
            if noise == "skewed"
            else means[:, None] + 100 * draws
        )
        slopes[f"n{cases}"] = np.polyfit(np.arange(cases), means, 1)[0]
    rows = judge(careers(**curves)).table("fct_learning_summaries").df()
    covered = rows["surgeon_id"].map(slopes).between(rows["slope_ci_low"], rows["slope_ci_high"])
    return covered.groupby(rows["cases"]).mean().tolist()


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=2000, help="simulated studies for each figure")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    rng, studies = np.random.default_rng(arguments.seed), arguments.studies
    print("Signalled: stated | measured | measured with styles; the proficient first, then the learning")
    for surgeons, each in REFERENCES:
        alike, styled = (signal_rates(rng, surgeons, each, sd, studies) for sd in (0, STYLE_SD))
        shares = [
            share for name in ("proficient", "learning")
            for share in (alike["stated"][name], alike["measured"][name], styled["measured"][name])
        ]  # fmt: skip
        print(f"| {surgeons * each} by {surgeons} |", " | ".join(f"{share:.0%}" for share in shares), "|")
    print(f"Coverage of the trend's interval at {CURVE_CASES} cases")
    for shape in SHAPES:
        for noise in ("normal", "skewed", "in spells"):
            shares = trend_coverage(rng, shape, noise, studies)
            print(f"| {shape} | {noise} |", " | ".join(f"{share:.1%}" for share in shares), "|")


if __name__ == "__main__":
    main()
