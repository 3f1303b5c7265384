"""What `opihouse train multimodal` prints."""

import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from opihouse.model_runs import Row
from opihouse_ml.multimodal import budget
from opihouse_ml.multimodal.evaluation import CHOSEN
from opihouse_ml.multimodal.labelled_windows import SEGMENT_KEY, LabelledWindows
from opihouse_ml.multimodal.learners import NETWORK
from opihouse_ml.multimodal.search import SearchPlan
from opihouse_ml.splits import Fold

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


def introduction(cohort: LabelledWindows, fold: Fold, window_s: float) -> str:
    train, test = (len(set(cohort.surgeons[rows])) for rows in fold)
    segments = len(cohort.windows.drop_duplicates(SEGMENT_KEY))
    return (
        f"{cohort.label} from {cohort.step}: {len(cohort.windows):,} windows of {window_s:g} s in "
        f"{segments:,} segments; participants split {train} to {test}."
    )


def estimate(seconds: float, plan: SearchPlan | None, minutes: float, is_over: bool) -> str:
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
    return "\n".join(lines)


def name_of(model: str, feature_set: str) -> str:
    return model if model == CHOSEN else f"{model} on {feature_set}"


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
                f"COLLAPSED: {name_of(row['model'], row['feature_set'])} gave every window one class in "
                f"{row['value']:.0%} of {repeats} repeats."
            )


def printed_tables(run: Row, folder: Path) -> Iterator[str]:
    """Every model's scores, the headline's confusions, and the tests between the network's inputs."""
    scores, predictions, comparisons = (
        pd.read_parquet(folder / f"{table}.parquet") for table in ("scores", "predictions", "comparisons")
    )
    overall = scores[scores["class_name"].isna()]
    table = overall.pivot_table("value", ["model", "feature_set"], ["level", "metric"], sort=False)
    table = table.reindex(columns=list(COLUMNS)).set_axis(list(COLUMNS.values()), axis=1)
    table.index = pd.Index([name_of(*key) for key in table.index])
    yield table.to_string(float_format="{:.2f}".format, na_rep="-")

    chosen = predictions[(predictions["model"] == CHOSEN) & (predictions["level"] == "segment")]
    confusion = pd.crosstab(chosen["actual_class"], chosen["predicted_class"], normalize="index")
    confusion = confusion.reindex(index=run["classes"], columns=run["classes"], fill_value=0)
    shares = confusion.rename_axis(index=None, columns=None).to_string(float_format="{:.0%}".format)
    yield f"The headline's segments by actual class (rows) and predicted class:\n{shares}"

    rows = comparisons[(comparisons["model"] == NETWORK) & (comparisons["other_model"] == NETWORK)]
    rows = rows[(rows["level"] == "window") & (rows["metric"] == "weighted_f1")]
    pairs = rows.pivot_table(
        "adjusted_p_value", ["feature_set", "other_feature_set", "difference"], "test", sort=False
    )
    if tests := [
        f"  {one} - {other}: {difference:+.2f}, p {p['paired_t']:.3f} and {p['corrected_resampled_t']:.3f}"
        for (one, other, difference), p in pairs.iterrows()
    ]:
        title = (
            "The network's F1 between inputs, with Holm's p from the paired and the overlap-corrected t-test:"
        )
        yield "\n".join([title, *tests])
