"""What the commands print about a stored run of any family."""

import sys
import textwrap
from collections.abc import Iterable, Iterator
from pathlib import Path

import opihouse
from opihouse.model_runs import Row, read_run_table
from opihouse.study import Study
from opihouse_ml.cautions import CHANCE, OUTDATED, UNPROVEN, beats_chance, is_outdated

WIDTH = 110
METRIC_NAMES = {"auc": "AUC", "spearman": "Spearman"}


def describe_run(study: Study, run: Row, folder: Path, details: Iterable[str]) -> str:
    """What was learnt from what, the headline, and then the family's own paragraphs and tables."""
    target = ", ".join(run["classes"] or ["a number"])
    where = ", ".join(f"{kind} {run[kind]}" for kind in ("procedure", "step", "profile") if run[kind])
    opening = [
        f"Run {run['run_id']}",
        f"{run['label']} ({target}): {run['case_count']} cases by {run['surgeon_count']} surgeons; {where}.",
        *run["notes"],
    ]
    findings = _wrapped(_headline(study, folder))
    return "\n\n".join([_wrapped(opening), findings, *details, _wrapped([run["headline_reason"]])])


def scoring_preface(study: Study, run: Row, folder: Path) -> list[str]:
    """What to read before the scores that a run gives to cases."""
    return [*_headline(study, folder), *[OUTDATED] * is_outdated(run), *_staleness(study, [run["run_id"]])]


def load_into_warehouse(study: Study, run_ids: list[str]) -> None:
    """The build also loads files that were edited since the last one, which training did not see."""
    opihouse.build(study.root, quiet=True)
    for warning in _staleness(study, run_ids):
        print(warning, file=sys.stderr)


def lead_scores(folder: Path) -> list[Row]:
    """Each model's AUC over all classes, or its Spearman correlation."""
    scores = read_run_table(folder, "scores").to_pylist()
    return [row for row in scores if row["metric"] in CHANCE and row["class_name"] is None]


def with_interval(score: Row) -> str:
    if score["value"] is None:
        return "undefined (all predictions tie)"
    text = f"{score['value']:.2f}"
    if score["ci_low"] is not None:
        text += f" (95% interval {score['ci_low']:.2f} to {score['ci_high']:.2f})"
    elif score["sd"] is not None:
        text += f" (SD {score['sd']:.2f})"
    return text if score["p_value"] is None else f"{text}, permutation p = {score['p_value']:.3f}"


def _headline(study: Study, folder: Path) -> Iterator[str]:
    with opihouse.connect(study.root) as warehouse:
        if warehouse.execute("from dim_study where is_synthetic").fetchall():
            yield "This study is synthetic."
    for score in lead_scores(folder):
        if score["is_headline"]:
            metric = f"{METRIC_NAMES[score['metric']]} by {score['level']}"
            yield f"On unseen surgeons, the run's {metric} is {with_interval(score)}."
            if not beats_chance(score):
                yield UNPROVEN


def _staleness(study: Study, run_ids: list[str]) -> list[str]:
    with opihouse.connect(study.root) as warehouse:
        query = "select distinct stale_reason from fct_model_runs where run_id in ? and is_stale"
        stale = warehouse.execute(query, [run_ids]).fetchall()
    return [f"This run is stale, so train again. {reason}" for (reason,) in stale]


def _wrapped(paragraphs: Iterable[str]) -> str:
    return "\n".join(textwrap.fill(paragraph, WIDTH, break_on_hyphens=False) for paragraph in paragraphs)
