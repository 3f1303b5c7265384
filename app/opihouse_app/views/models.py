"""Does a skill model hold up on surgeons that it has not seen?"""

from collections import Counter
from statistics import fmean

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from opihouse_app import charts, choices, figures, palette, ui, wording
from opihouse_app.queries import catalogue
from opihouse_app.views import run_details
from opihouse_app.views.run_details import model_name, name
from opihouse_app.warehouse import Row, Warehouse, defined, distinct, grouped, having
from opihouse_ml.cautions import NO_PREDICTIONS

CURVES = {
    "roc": ("ROC", "False positive rate", "True positive rate"),
    "precision_recall": ("Precision and recall", "Recall", "Precision"),
    "calibration": ("Calibration", "Predicted probability", "Observed share"),
}
IMPORTANCES = {
    "coefficient": "Coefficient per SD of the feature",
    "gini": "Gini importance",
    "permutation": "Loss of score when shuffled",
    "input_times_gradient": "Share of input times gradient",
}


def show(warehouse: Warehouse) -> None:
    run, scores = run_details.choose_run(
        warehouse,
        ("skill", "multimodal"),
        "No model has been trained. Run `opihouse train skill STUDY`, or `opihouse train multimodal STUDY`.",
    )
    sections = {
        "Scores": lambda: _scores(warehouse, run, scores),
        "Curves": lambda: _curves(warehouse, run, scores),
        "Predictions": lambda: _predictions(warehouse, run, scores),
        "Importances": lambda: _importances(warehouse, run, scores),
    }
    choices.tabs(sections)


def _scores(warehouse: Warehouse, run: Row, scores: list[Row]) -> None:
    left, right = st.columns([5, 2], gap="large")
    with right:
        chosen = run_details.choose_score(scores)
        for text in (run["headline_reason"], *run["notes"]):
            ui.caption(text)
    with left:
        ui.heading(
            "Every model and baseline",
            "The headline is in bold. A model must beat the hollow baselines of its own validation, since "
            "scores pooled over held-out surgeons are biased down.",
        )
        models = distinct(chosen, "model")
        chosen.sort(key=lambda row: row["validation"], reverse=True)  # held out before case-wise
        chosen.sort(
            key=lambda row: (
                row["model"] in run_details.BASELINES,
                models.index(row["model"]),
                row["feature_set"],
            )
        )
        run_details.score_forest(chosen, "Model scores")
    columns = ("model", "feature_set", "validation", "level", "class_name", "metric", "value", "sd")
    headers = (
        {column: wording.words(column) for column in columns} | {"sd": "SD"} | ui.INTERVAL | {"p_value": "p"}
    )
    ui.folded_table(warehouse.table("fct_model_scores", run_id=run["run_id"]), "All scores", headers)


def _choose_model(rows: list[Row], scores: list[Row]) -> tuple[list[Row], DeltaGenerator]:
    """The rows of one model, at first the headline's, and a place for another control beside it."""
    first, second, _ = st.columns(3)
    headline = f"{scores[0]['model']}.{scores[0]['feature_set']}"
    rows = choices.narrow(
        rows, "Model", "model", model_name, ["model", "feature_set"], default=headline, at=first
    )
    return rows, second


def _curves(warehouse: Warehouse, run: Row, scores: list[Row]) -> None:
    points = [
        row for row in warehouse.table("fct_model_curves", run_id=run["run_id"]) if row["curve"] in CURVES
    ]
    ui.require(points, "This run stored no curves. Those come from `opihouse train skill` on classes.")
    points, beside = _choose_model(points, scores)
    points = choices.narrow(points, "Class set against the rest", "class", by=["class_name"], at=beside)
    points.sort(key=lambda row: row["point"])
    validations = sorted(distinct(points, "validation"), key=lambda key: (key.startswith("casewise"), key))
    for place, (curve, (title, *axis_titles)) in zip(st.columns(3), CURVES.items(), strict=True):
        series = [charts.line([(0, 0), (1, 1)], palette.FAINT, width=1)] * (curve != "precision_recall")
        families: Counter[str] = Counter()
        for validation in validations:
            family = run_details.family(validation)
            pairs = [(row["x"], row["y"]) for row in having(points, curve=curve, validation=validation)]
            if not pairs:
                continue
            dash = ("solid", "dashed", "dotted")[families[family] % 3]
            symbol = "circle" if curve == "calibration" else "none"
            label = wording.words(name(validation))
            series.append(charts.line(pairs, run_details.COLOURS[family], label, dash=dash, symbol=symbol))
            families[family] += 1
        x_axis, y_axis = (charts.value_axis(text, min=0, max=1) for text in axis_titles)
        with place:
            ui.heading(title)
            charts.show(title, series, x_axis, y_axis)


def _predictions(warehouse: Warehouse, run: Row, scores: list[Row]) -> None:
    stored = warehouse.rows(
        "select distinct model, feature_set, validation, level from fct_model_predictions where run_id = ? "
        "order by validation like 'casewise%', level = 'window', validation, model, feature_set",
        run["run_id"],
    )
    # Case-wise predictions alone would flatter the model.
    ui.require(NO_PREDICTIONS not in run["notes"], NO_PREDICTIONS)
    ui.require(stored, "The cases of this run are no longer in the study.")
    stored, beside = _choose_model(stored, scores)
    [test] = choices.narrow(
        stored, "Validation", "validation", _test_name, ["validation", "level"], at=beside
    )
    predictions = warehouse.table("fct_model_predictions", run_id=run["run_id"], **test)
    left, right = st.columns([2, 3], gap="large")
    with left:
        if run["classes"]:
            _confusion(predictions, run["classes"])
        else:
            ui.heading("Predicted against actual", "Click a case to open it.")
            dots = figures.case_dots(
                warehouse, figures.placed(predictions, "actual_value", "predicted_value")
            )
            figures.scatter(
                dots, "Predictions", wording.words(run["label"]), "Predicted", None, diagonal=True
            )
    with right:
        ui.heading("Surgeon by surgeon", "Repeated splits predict a case more than once.")
        rows = [_surgeon_result(run, own) for own in grouped(predictions, "surgeon_id").values()]
        ui.table(sorted(rows, key=lambda row: row["surgeon"] or ""), "Results by surgeon")


def _test_name(row: Row) -> str:
    return f"{wording.words(name(row['validation']))}, by {row['level']}"


def _surgeon_result(run: Row, own: list[Row]) -> Row:
    result = {
        "surgeon": own[0]["surgeon_id"],
        "cases": len(distinct(own, "case_id")),
        "predictions": len(own),
    }
    if not run["classes"]:
        return result | {
            f"mean_{side}": fmean([row[f"{side}_value"] for row in own]) for side in ("actual", "predicted")
        }
    return result | {
        "actual": ", ".join(sorted(distinct(own, "actual_class"))),
        "right (%)": 100 * fmean([row["actual_class"] == row["predicted_class"] for row in own]),
        "mean probability of the actual": fmean(
            [row["probabilities"][run["classes"].index(row["actual_class"])] for row in own]
        ),
    }


def _confusion(predictions: list[Row], classes: list[str]) -> None:
    ui.heading("Confusion matrix", "Shares of each actual class.")
    counts = Counter((row["actual_class"], row["predicted_class"]) for row in predictions)
    totals = Counter(row["actual_class"] for row in predictions)
    cells = []
    for y, actual in enumerate(classes):
        for x, predicted in enumerate(classes if totals[actual] else []):
            share = counts[actual, predicted] / totals[actual]
            label = {"show": True, "formatter": "{b}", "fontSize": 14, "lineHeight": 18, "textBorderWidth": 0}
            label["color"] = "white" if share > 0.65 else palette.INK
            text = f"{share:.0%}\n({counts[actual, predicted]})"
            cells.append({"value": [x, y, share], "name": text, "label": label})
    heatmap = {"type": "heatmap", "data": cells, "itemStyle": {"borderColor": "white", "borderWidth": 2}}
    axes = (
        charts.label_axis(classes, name="Predicted"),
        charts.label_axis(classes, name="Actual", inverse=True),
    )
    shading = {"show": False, "min": 0, "max": 1, "inRange": {"color": [palette.PAPER, palette.BLUE]}}
    charts.show("Confusion matrix", [heatmap], *axes, visualMap=shading)


def _importances(warehouse: Warehouse, run: Row, scores: list[Row]) -> None:
    rows = defined(warehouse.table("fct_model_importances", run_id=run["run_id"]), "importance")
    ui.require(rows, "This run stored no importances.")
    rows, beside = _choose_model(rows, scores)
    rows = choices.narrow(rows, "Measure", "measure", _measure, ["method", "class_name"], at=beside)
    rows = [{"label": catalogue.feature_label(warehouse, row["feature"])} | row for row in rows]
    rows.sort(key=lambda row: -abs(row["importance"]))
    estimates = [
        figures.give_or_take(row["label"], row["importance"], row["sd"] or 0)
        for row in rows[: figures.SHOWN_ROWS]
    ]
    left, right = st.columns([3, 2], gap="large")
    with left:
        ui.heading(
            "What the model leans on", "Correlated features share their importance. It is no proof of cause."
        )
        figures.forest(estimates, "Importances", f"{_measure(rows[0])} (mean and SD over folds)")
    with right:
        ui.table(rows, "Importances", {"label": "Feature", "importance": "Importance", "sd": "SD"})


def _measure(row: Row) -> str:
    towards = f", towards {row['class_name']}" if row["class_name"] else ""
    return IMPORTANCES.get(row["method"], wording.words(row["method"])) + towards
