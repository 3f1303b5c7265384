"""What the Models page and the EEG page both say of a training run."""

from opihouse_app import choices, figures, palette, ui, wording
from opihouse_app.warehouse import Row, Warehouse, defined, distinct, having
from opihouse_ml.cautions import CHANCE, OUTDATED, UNPROVEN, beats_chance, is_outdated

NAMES = {
    "auc": "AUC",
    "spearman": "Spearman's correlation",
    "weighted_f1": "Weighted F1",
    "f1": "F1",
    "brier": "Brier score",
    "svm": "SVM",
    "cnn_lstm": "CNN-LSTM",
    "linear": "Linear model",
    "inner_choice": "Best by inner validation",
    "feature_logistic": "Feature baseline",
    "covariance_logistic": "Covariance baseline",
    "eeg": "EEG",
    "eeg32": "32-channel EEG",
    "eeg+gaze": "EEG and gaze",
    "eeg+gaze+kinematics": "EEG, gaze and kinematics",
    "gaze": "gaze",
    "all": "all features",
    "leave_two_surgeons_out": "two surgeons held out",
    "leave_one_surgeon_out": "one surgeon held out",
    "surgeon_5_fold": "surgeons in 5 folds",
    "repeated_surgeon_holdout": "surgeons held out",
    "casewise_splits": "cases split at random",
    "casewise_5_fold": "cases in 5 folds",
}
BASELINES = ("duration_only", "no_features")
HELD_OUT, CASEWISE = "Unseen surgeons", "Case-wise (too hopeful)"
COLOURS = {HELD_OUT: palette.BLUE, CASEWISE: palette.ORANGE}


def name(key: str) -> str:
    return NAMES.get(key) or wording.words(key)


def model_name(row: Row) -> str:
    if row["model"] in (*BASELINES, row["feature_set"]):
        return name(row["model"])
    return f"{name(row['model'])} on {NAMES.get(row['feature_set'], row['feature_set'])}"


def family(validation: str) -> str:
    return CASEWISE if validation.startswith("casewise") else HELD_OUT


def choose_run(warehouse: Warehouse, kinds: tuple[str, ...], without_any: str) -> tuple[Row, list[Row]]:
    """A run and its scores over all classes, the headline's first. It says how far they can be trusted."""
    runs = warehouse.rows("from fct_model_runs where kind in ? order by kind desc, trained_at desc", kinds)
    ui.require(runs, without_any)
    [run] = choices.narrow(runs, "Training run", "run", _run_name, ["run_id"])
    scores = warehouse.table("fct_model_scores", run_id=run["run_id"], class_name=None)
    scores = sorted(scores, key=lambda row: (not row["is_headline"], row["metric"] not in CHANCE))
    _verdict(run, scores)
    return run, scores


def _run_name(run: Row) -> str:
    source = "kinematics" if run["kind"] == "skill" else "EEG and gaze"
    is_race = (run["kind"], run["label"]) == ("multimodal", "race")
    label = "RACE class" if is_race else wording.words(run["label"])
    when = f"{run['trained_at']:%Y-%m-%d %H:%M:%S} UTC"
    return f"{'STALE: ' * run['is_stale']}{label} from {source}, {run['step']}, {when}"


def _verdict(run: Row, scores: list[Row]) -> None:
    if run["is_stale"]:
        ui.note(f"This run is stale, so train again. {run['stale_reason']}", "warning")
    if is_outdated(run):
        ui.note(OUTDATED, "warning")
    headline = scores[0]
    value = wording.estimate(headline["value"], headline["ci_low"], headline["ci_high"])
    size = f"{wording.count(run['case_count'], 'case')} by {wording.count(run['surgeon_count'], 'surgeon')}"
    text = (
        f"On surgeons that it had not seen, the model's {wording.in_sentence(name(headline['metric']))} is "
        f"{value}, where chance is {CHANCE[headline['metric']]:g}. That rests on {size}."
    )
    if beats_chance(headline):
        ui.note(text, "finding")
    else:
        ui.note(f"{text} {UNPROVEN}", "warning")
    if collapsed := [row for row in having(scores, metric="collapsed") if row["value"]]:
        models = "; ".join(dict.fromkeys(map(model_name, collapsed)))
        ui.note(f"In some repeats these gave everything one class: {models}.", "warning")


def choose_score(scores: list[Row]) -> list[Row]:
    """The rows of one metric at one level."""
    scores = [row for row in scores if row["metric"] != "collapsed"]
    return choices.narrow(
        scores, "Score", "score", lambda row: f"{name(row['metric'])} by {row['level']}", ["metric", "level"]
    )


def score_forest(scores: list[Row], title: str) -> None:
    """Scores of one metric. Baselines are hollow."""
    is_mixed = len(distinct(scores, "validation")) > 1
    estimates = [
        figures.ForestRow(
            f"{model_name(row)}, {wording.in_sentence(name(row['validation']))}"
            if is_mixed
            else model_name(row),
            row["value"],
            row["ci_low"],
            row["ci_high"],
            COLOURS[family(row["validation"])],
            row["model"] in BASELINES,
            "" if row["sd"] is None else f"SD {row['sd']:.2f} over splits",
            "headline" if row["is_headline"] else None,
        )
        for row in defined(scores, "value")
    ]
    metric = scores[0]["metric"]
    chance = (CHANCE[metric], "Chance") if metric in CHANCE else None
    axis = name(metric) + " (bars are 95% intervals)" * bool(defined(scores, "ci_low"))
    figures.forest(estimates, title, axis, chance, COLOURS, highlight="headline")
