"""What anyone who reads a run's predictions should know first."""

import opihouse
from opihouse.model_runs import Row
from opihouse.study import Study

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


def with_interval(score: Row) -> str:
    """A row of `scores`, as it is printed."""
    if score["value"] is None:
        return "undefined (all predictions tie)"
    text = f"{score['value']:.2f}"
    if score["ci_low"] is not None:
        text += f" ({score['ci_low']:.2f} to {score['ci_high']:.2f})"
    elif score.get("sd") is not None:
        text += f" (SD {score['sd']:.2f})"
    return text if score.get("p_value") is None else f"{text}, permutation p = {score['p_value']:.3f}"


def cautions(study: Study, run: Row) -> list[str]:
    run_id = run["run_id"]
    with opihouse.connect(study.root) as warehouse:
        found = ["This study is synthetic."] * len(
            warehouse.execute("from dim_study where is_synthetic").fetchall()
        )
        query = (
            "from fct_model_scores where run_id = ? and is_headline and metric in ? and class_name is null"
        )
        for score in warehouse.sql(query, params=[run_id, list(CHANCE)]).to_arrow_table().to_pylist():
            text = f"On unseen surgeons, its {score['metric']} by {score['level']} is {with_interval(score)}."
            found.append(text if beats_chance(score) else f"{text} {UNPROVEN}")
    return found + [OUTDATED] * is_outdated(run) + staleness(study, run_id)


def staleness(study: Study, run_id: str) -> list[str]:
    with opihouse.connect(study.root) as warehouse:
        query = "select stale_reason from fct_model_runs where run_id = ? and is_stale"
        stale = warehouse.execute(query, [run_id]).fetchall()
    return [f"This run is stale, so train again. {reason}" for (reason,) in stale]
