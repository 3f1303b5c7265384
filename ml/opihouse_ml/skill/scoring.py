"""Scores cases with a saved model, always one that has not seen their surgeon."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy import special

import opihouse
from opihouse.errors import OpihouseError
from opihouse.model_runs import Row
from opihouse.study import Study
from opihouse_ml.case_values import CaseValues, read_case_values
from opihouse_ml.linear import LinearModel
from opihouse_ml.phrases import first_few
from opihouse_ml.saved_runs import load_json_model
from opihouse_ml.skill.saved import SavedModel, fingerprint, profile_settings

DRIVERS = 3
FAR_BEYOND_RANGE_SD = 2.0


def score(study: Study, run: Row, folder: Path, case_ids: list[str] | None) -> pd.DataFrame:
    """One row per case: those named, or else the procedure's cases that the run did not train on."""
    saved = load_json_model(folder, SavedModel)
    with opihouse.connect(study.root) as warehouse:
        if (now := profile_settings(warehouse, saved.scope.profile)) != saved.profile_settings:
            raise OpihouseError(
                f"Profile {saved.scope.profile} has changed since training, and so have its features. "
                f"It was: {saved.profile_settings}. It is: {now or 'gone'}. Restore it, or train again."
            )
        cases = read_case_values(warehouse, saved.scope.case_ids(warehouse), saved.features)
        procedures = dict(warehouse.execute("select case_id, procedure from dim_cases").fetchall())
    row_of = {case_id: row for row, case_id in enumerate(cases.case_ids)}
    scorer = CaseScorer(saved, cases)
    for case_id in case_ids or ():
        if case_id not in procedures:
            raise OpihouseError(
                f"The warehouse has no case {case_id!r}. If it is new, run `opihouse build` first."
            )
        if case_id not in row_of:
            raise OpihouseError(
                f"Case {case_id} is of procedure {procedures[case_id]}; the model is for {saved.scope}."
            )
        if refusal := scorer.refusal(row_of[case_id]):
            raise OpihouseError(f"Case {case_id} cannot be scored. {refusal}")

    rows = []
    for case_id in case_ids or [case_id for case_id in row_of if case_id not in saved.surgeon_of_case]:
        row = row_of[case_id]
        refusal = scorer.refusal(row)
        result = {"warning": f"Not scored. {refusal}"} if refusal else scorer.score(row)
        rows.append({"case_id": case_id, "surgeon_id": cases.surgeons[row]} | result)
    predicted = (
        ["predicted_class", "probability_of", "probability", "is_calibrated"]
        if saved.classes
        else ["predicted_value"]
    )
    columns = ["case_id", "surgeon_id", *predicted, "ci_low", "ci_high", "basis", "drivers", "warning"]
    return pd.DataFrame(rows, columns=columns).astype({"warning": "str"})


def rating_reach(held_out_error: float, surgeon_count: int) -> float:
    """Half the width of a rating's 95% prediction interval."""
    return float(special.stdtrit(surgeon_count - 1, 0.975) * held_out_error)


class CaseScorer:
    def __init__(self, saved: SavedModel, cases: CaseValues) -> None:
        self.saved, self.cases = saved, cases
        self.everyone = saved.weights.linear()
        self.without = {surgeon: weights.linear() for surgeon, weights in saved.without_surgeon.items()}
        self.barred = cases.refusals(saved.like_rate_hz, saved.surgeon_of_case)

    def refusal(self, row: int) -> str | None:
        """Why a case gets no score, if it gets none."""
        if barred := self.barred.get(self.cases.case_ids[row]):
            return barred
        if not self.cases.take(slice(row, row + 1)).has_enough():
            return f"It lacks half or more of the features of {self.saved.scope}."
        surgeon = self.trained_as(row) or self.cases.surgeons[row]
        if surgeon in self.without and not self.saved.scores_known_surgeons:
            return "The model knows its surgeon, and the models that hold one out contradict the headline."
        return None

    def trained_as(self, row: int) -> str | None:
        """The surgeon under whom the model learnt from this case, if it did."""
        saved, values = self.saved, self.cases.values[row]
        if by_id := saved.surgeon_of_case.get(self.cases.case_ids[row]):
            return by_id
        # Unrelated cases often have the same ratings, counts or other round numbers.
        measured = values[[feature.profile != "ratings" for feature in saved.features]]
        is_telling = (np.abs(measured - measured.round(2)) > 0).any()
        return saved.surgeon_of_fingerprint.get(fingerprint(values)) if is_telling else None

    def score(self, row: int) -> Row:
        saved, cases = self.saved, self.cases
        values, trained_as = cases.values[row], self.trained_as(row)
        # A model that knows the surgeon would partly recall their label from their style.
        surgeon = trained_as or cases.surgeons[row]
        model = self.without.get(surgeon, self.everyone)
        if surgeon not in self.without:
            basis = "new surgeon"
        else:
            basis = f"{'training case' if trained_as else 'new case'}, surgeon held out"
        result, direction = self.classify(model, values) if saved.classes else self.rate(model, values)
        names = cases.names(saved.by_dominant_hand or cases.is_left_handed[row])
        z = model.scaling.apply(values)
        pulls = z * (model.coefficients @ direction)
        strongest = [column for column in np.argsort(-np.abs(pulls))[:DRIVERS] if pulls[column]]
        drivers = "; ".join(
            f"{'high' if z[c] > 0 else 'low'} {names[c]} ({pulls[c]:+.2g})" for c in strongest
        )
        warnings = self.warnings(values, names)
        if surgeon is None:
            warnings.append("Its surgeon is not stated, so the model may have seen them.")
        return result | {"basis": basis, "drivers": drivers, "warning": " ".join(warnings) or None}

    def rate(self, model: LinearModel, values: np.ndarray) -> tuple[Row, np.ndarray]:
        """The interval is for the case's rating, from the errors made on held-out surgeons."""
        value = model.predict(values[None]).item()
        reach = rating_reach(self.saved.held_out_error, len(self.without))
        return {"predicted_value": value, "ci_low": value - reach, "ci_high": value + reach}, np.ones(1)

    def classify(self, model: LinearModel, values: np.ndarray) -> tuple[Row, np.ndarray]:
        classes, probabilities = self.saved.classes, model.predict(values[None])[0]
        best = int(probabilities.argmax())
        shown = 1 if len(classes) == 2 else best
        result = {
            "predicted_class": classes[best],
            "probability_of": classes[shown],
            "probability": probabilities[shown],
            "is_calibrated": self.saved.is_calibrated,
        }
        return result, np.where(np.arange(len(classes)) == shown, 1, -1 / (len(classes) - 1))

    def warnings(self, values: np.ndarray, names: list[str]) -> list[str]:
        z = self.everyone.scaling.z_scores(values)
        beyond = np.maximum(z - self.saved.highest_z, self.saved.lowest_z - z)
        found = {
            "Far outside the training data, so do not rely on it": beyond > FAR_BEYOND_RANGE_SD,
            "Missing, and taken as average": np.isnan(values),
        }
        return [
            f"{what}: {first_few(np.array(names)[which].tolist())}."
            for what, which in found.items()
            if which.any()
        ]
