"""A stored run's main results, as text."""

import textwrap

import pyarrow.parquet as pq

import opihouse
from opihouse.model_runs import read_model_run
from opihouse.study import Study
from opihouse_ml.cautions import UNPROVEN, beats_chance, with_interval
from opihouse_ml.skill.protocol import DURATION_ONLY

WIDTH = 110
METRIC_NAMES = {"auc": "AUC", "spearman": "Spearman"}


def summarise(study: Study, run_id: str) -> str:
    run, folder = read_model_run(study, run_id)
    scores, comparisons = (
        pq.read_table(folder / f"{table}.parquet").to_pylist() for table in ("scores", "comparisons")
    )
    metric = "auc" if run["classes"] else "spearman"
    scores = [row for row in scores if row["metric"] == metric and row["class_name"] is None]
    (headline,) = [row for row in scores if row["is_headline"]]
    target = ", ".join(run["classes"] or ["a number"])
    where = ", ".join(f"{kind} {run[kind]}" for kind in ("procedure", "step", "profile") if run[kind])
    with opihouse.connect(study.root) as warehouse:
        synthetic = warehouse.execute("from dim_study where is_synthetic").fetchall()

    opening = [
        f"Run {run_id}{' (synthetic data)' if synthetic else ''}",
        f"{run['label']} ({target}): {run['case_count']} cases by {run['surgeon_count']} surgeons; {where}.",
        *run["notes"],
    ]
    findings = [
        f"{METRIC_NAMES[metric]} on unseen surgeons, with its 95% interval: {with_interval(headline)}"
    ]
    if not beats_chance(headline):
        findings.append(UNPROVEN)
    for row in comparisons:
        if row["other_model"] == DURATION_ONLY and row["difference"] is not None:
            findings.append(
                f"Gain over duration alone: {row['difference']:.2f}. It has no interval, and may be chance."
            )
    table = [["model", "features", "validation", METRIC_NAMES[metric]]]
    table += [[row["model"], row["feature_set"], row["validation"], with_interval(row)] for row in scores]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in table]
    return "\n\n".join(
        [wrapped(opening), wrapped(findings), "\n".join(lines), wrapped([run["headline_reason"]])]
    )


def wrapped(paragraphs: list[str]) -> str:
    return "\n".join(textwrap.fill(paragraph, WIDTH, break_on_hyphens=False) for paragraph in paragraphs)
