"""What anyone who reads a run's predictions should know first."""

from opihouse.model_runs import Row

CHANCE = {"auc": 0.5, "spearman": 0.0}
UNPROVEN = "These data do not show that the model beats chance on new surgeons."
NO_PREDICTIONS = (
    "No predictions are given for the surgeons of this run. Those of the models that each hold one surgeon "
    "out do not agree with the headline, as is common with few surgeons or little to learn."
)
OUTDATED = (
    "An earlier opihouse trained this run, so train again. Its intervals are too narrow, and its curves and "
    "predictions may contradict its headline."
)


def is_outdated(run: Row) -> bool:
    return run["format_version"] < 2


def beats_chance(headline: Row) -> bool:
    return headline["ci_low"] is not None and headline["ci_low"] > CHANCE[headline["metric"]]
