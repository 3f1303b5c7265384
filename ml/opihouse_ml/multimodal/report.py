"""What `opihouse train multimodal` prints."""

import shutil
import sys
from collections.abc import Iterator

import numpy as np
import pandas as pd

from opihouse.model_runs import Row, read_model_run
from opihouse.readers.settings_file import read_settings
from opihouse.study import Study
from opihouse_ml.multimodal import budget
from opihouse_ml.multimodal.cohort import SEGMENT_KEY, Cohort
from opihouse_ml.multimodal.learners import NETWORK, Split
from opihouse_ml.multimodal.search import Plan
from opihouse_ml.multimodal.tables import CHOSEN, HEADLINE_LEVEL

GPU_ON_LINUX = (
    "This TensorFlow cannot use the GPU. In a checkout, run `uv sync --extra multimodal-gpu`, or install "
    "that extra with pip in a new environment."
)
GPU_ELSEWHERE = "TensorFlow uses an NVIDIA GPU only on Linux, which on Windows means within WSL 2."

COLUMNS = {
    ("window", "precision"): "precision",
    ("window", "recall"): "recall",
    ("window", "accuracy"): "accuracy",
    ("window", "weighted_f1"): "F1",
    ("window", "auc"): "AUC",
    ("segment", "weighted_f1"): "segment F1",
    ("segment", "auc"): "segment AUC",
}


def introduction(label: str, step: str, cohort: Cohort, split: Split, window_s: float) -> str:
    windows = cohort.windows
    train, test = (len(set(cohort.people[rows])) for rows in (split.train, split.test))
    return (
        f"{label} from {step}: {len(windows):,} windows of {window_s:g} s in "
        f"{len(windows.drop_duplicates(SEGMENT_KEY)):,} segments; participants split {train} to {test}."
    )


def estimate(seconds: float, plan: Plan | None, minutes: float, is_over: bool, resumed: int) -> str:
    """`plan` is None where no network is trained."""
    amount, unit = next(
        (seconds / size, unit)
        for size, unit in ((86400, "days"), (3600, "hours"), (60, "minutes"), (1, "seconds"))
        if seconds >= 2 * size or size == 1
    )
    lines = [f"Estimated time: up to about {max(amount, 2):.0f} {unit}."]
    if plan:
        from opihouse_ml.multimodal.network import best_precision, has_gpu

        rungs = ", then ".join(f"{rung.candidates:,} x {rung.folds} x {rung.epochs}" for rung in plan.rungs)
        device = "GPU" if has_gpu() else "CPU"
        lines.append(
            f"Networks in each repeat (candidates x folds x epochs): {rungs}; "
            f"{best_precision()} on the {device}."
        )
        if not has_gpu() and shutil.which("nvidia-smi"):
            lines.append(GPU_ON_LINUX if sys.platform == "linux" else GPU_ELSEWHERE)
        if cuts := budget.left_out(plan):
            lines.append(f"{cuts} --minutes buys more.")
        if is_over:
            lines.append(
                f"That is over the budget of {minutes:g} minutes. Fewer --repeats or --inputs cost less."
            )
    if resumed:
        lines.append(f"Resuming: {resumed:,} saved results will not be computed again.")
    return "\n".join(lines)


def _name(key: Row) -> str:
    return key["model"] if key["model"] == CHOSEN["model"] else f"{key['model']} on {key['feature_set']}"


def choice(tally: list[tuple[Row, int]], candidates: int) -> str:
    winners = ", ".join(f"{_name(key)} ({count})" for key, count in tally)
    return f"Each repeat chose among {candidates} models by AUC on its inner folds alone: {winners}."


def blind_choices(inner_aucs: list[np.ndarray]) -> Iterator[str]:
    """`inner_aucs` are the chosen model's, for each repeat.

    >>> [note[:17] for note in blind_choices([np.array([np.nan, 0.7]), np.array([np.nan, np.nan])])]
    ['In 1 of 2 repeats']
    """
    if blind := sum(np.isnan(aucs).all() for aucs in inner_aucs):
        yield (
            f"In {blind} of {len(inner_aucs)} repeats no inner fold held two classes, so the first baseline "
            "was taken untuned. Choosing a model takes more participants."
        )


def collapses(scores: list[Row], repeats: int) -> Iterator[str]:
    for row in scores:
        if (row["metric"], row["level"]) == ("collapsed", "window") and row["value"] > 0:
            yield (
                f"COLLAPSED: {_name(row)} gave every window one class in "
                f"{row['value']:.0%} of {repeats} repeats."
            )


def results(study: Study, run_id: str) -> str:
    run, folder = read_model_run(study, run_id)
    scores, predictions, comparisons = (
        pd.read_parquet(folder / f"{table}.parquet") for table in ("scores", "predictions", "comparisons")
    )
    overall = scores[scores["class_name"].isna()]
    table = overall.pivot_table("value", ["model", "feature_set"], ["level", "metric"], sort=False)
    table = table.reindex(columns=list(COLUMNS)).set_axis(list(COLUMNS.values()), axis=1)
    table.index = pd.Index([_name({"model": model, "feature_set": inputs}) for model, inputs in table.index])
    auc = overall[overall["is_headline"] & (overall["metric"] == "auc")].iloc[0]
    interval = (
        "" if pd.isna(auc["ci_low"]) else f" (95% interval {auc['ci_low']:.2f} to {auc['ci_high']:.2f})"
    )
    chosen = predictions[(predictions["model"] == CHOSEN["model"]) & (predictions["level"] == HEADLINE_LEVEL)]
    confusion = pd.crosstab(chosen["actual_class"], chosen["predicted_class"], normalize="index")
    confusion = confusion.reindex(index=run["classes"], columns=run["classes"], fill_value=0)
    synthetic = " of the SYNTHETIC study" if read_settings(study).synthetic else ""
    lines = [
        f"\nRun {run_id}{synthetic}: {run['label']} from {run['step']}, on held-out participants",
        table.to_string(float_format="{:.2f}".format, na_rep="-"),
        f"\nHeadline: AUC {auc['value']:.2f}{interval} by segment. {run['headline_reason']}",
        "Its segments by actual class (rows) and predicted class:",
        confusion.rename_axis(index=None, columns=None).to_string(float_format="{:.0%}".format),
        *_tests(comparisons),
        *run["notes"],
    ]
    return "\n".join(lines)


def _tests(comparisons: pd.DataFrame) -> Iterator[str]:
    rows = comparisons[(comparisons["model"] == NETWORK) & (comparisons["other_model"] == NETWORK)]
    rows = rows[(rows["level"] == "window") & (rows["metric"] == "weighted_f1")]
    pairs = rows.pivot_table(
        "adjusted_p_value", ["feature_set", "other_feature_set", "difference"], "test", sort=False
    )
    if len(pairs):
        yield (
            "The network's F1 between inputs, with Holm's p from the paired and the overlap-corrected t-test:"
        )
    for (one, other, difference), p in pairs.iterrows():
        yield (
            f"  {one} - {other}: {difference:+.2f}, p {p['paired_t']:.3f} "
            f"and {p['corrected_resampled_t']:.3f}"
        )
