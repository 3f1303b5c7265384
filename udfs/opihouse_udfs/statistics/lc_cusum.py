"""How often LC-CUSUM signals proficiency, given that its target is itself estimated from a few cases."""

import functools

import numpy as np
import scipy

HORIZON_CASES = 50
TARGET_SHARE = 0.75
# Equally likely targets, over which a chance is averaged.
TARGETS = 200
MISS_RATES = np.linspace(0, 1, 1001)


def signal_chance(
    miss_rate: float, reference_cases: int | None, acceptable: float, unacceptable: float, limit: float
) -> float:
    """The chance of a signal within `HORIZON_CASES`, for a surgeon who misses the true target at `miss_rate`.

    The target is the worse quartile of `reference_cases`, or known where that is None. Cases are taken to be
    independent, and normal on some scale. Reference surgeons with styles of their own make a target less
    certain than this allows for.

    >>> [round(signal_chance(rate, None, 0.25, 0.5, 4), 2) for rate in (0.25, 0.5)]
    [0.94, 0.07]
    """
    miss_rates = np.array([miss_rate])
    if reference_cases is not None:
        # The share of any distribution that lies below its k-th of n values follows Beta(k, n + 1 - k).
        rank = 1 + TARGET_SHARE * (reference_cases - 1)
        shares = scipy.special.betaincinv(
            rank, reference_cases + 1 - rank, (np.arange(TARGETS) + 0.5) / TARGETS
        )
        leniency = scipy.special.ndtri(shares) - scipy.special.ndtri(TARGET_SHARE)
        miss_rates = scipy.special.ndtr(scipy.special.ndtri(miss_rate) - leniency)
    gain, loss = np.log((1 - acceptable) / (1 - unacceptable)), np.log(unacceptable / acceptable)
    return float(np.interp(miss_rates, MISS_RATES, _reach_limit(gain, loss, limit)).mean())


@functools.cache
def _reach_limit(gain: float, loss: float, limit: float) -> np.ndarray:
    """For each of `MISS_RATES`, by following the passes and misses since the score was last zero."""
    signalled, states = np.zeros(len(MISS_RATES)), {(0, 0): np.ones(len(MISS_RATES))}
    for _ in range(HORIZON_CASES):
        before, states = states, {}
        for (passes, misses), chance in before.items():
            for state, step in (((passes + 1, misses), 1 - MISS_RATES), ((passes, misses + 1), MISS_RATES)):
                score = state[0] * gain - state[1] * loss
                if score >= limit:
                    signalled += chance * step
                else:
                    reached = state if score > 0 else (0, 0)
                    states[reached] = states.get(reached, 0) + chance * step
    return signalled
