"""The paper's models, as scikit-learn pipelines that learn everything from the training fold."""

import warnings
from functools import partial
from typing import Any

import numpy as np
from scipy import special
from sklearn import dummy, ensemble, linear_model, neural_network, svm
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.compose import TransformedTargetRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_selection import SelectFromModel
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from opihouse_ml.splits import Fold

FOREST: dict[str, Any] = {
    "n_estimators": 100,
    "max_depth": None,
    "min_samples_split": 5,
    "min_samples_leaf": 2,
}
# The paper prints the point that its search chose, but not its grid.
FOREST_GRID = {"max_depth": [None, 4], "min_samples_split": [2, 5], "min_samples_leaf": [1, 2]}
NETWORK: dict[str, Any] = {"hidden_layer_sizes": (32,), "solver": "lbfgs", "alpha": 1.0}


class DurationResiduals(TransformerMixin, BaseEstimator):
    """What a straight line on the last `count` columns leaves of the others."""

    def __init__(self, count: int) -> None:
        self.count = count

    def fit(self, values: np.ndarray, labels: np.ndarray | None = None) -> "DurationResiduals":
        self.line_ = linear_model.LinearRegression().fit(values[:, -self.count :], values[:, : -self.count])
        return self

    def transform(self, values: np.ndarray) -> np.ndarray:
        others = values[:, : -self.count]
        return others - self.line_.predict(values[:, -self.count :]).reshape(others.shape)


def classifier(model: str, seed: int) -> BaseEstimator:
    return {
        "no_features": dummy.DummyClassifier(),
        "random_forest": ensemble.RandomForestClassifier(
            **FOREST, class_weight="balanced", random_state=seed
        ),
        "logistic_regression": linear_model.LogisticRegression(class_weight="balanced", max_iter=1000),
        "svm": svm.SVC(class_weight="balanced"),
        "neural_network": neural_network.MLPClassifier(**NETWORK, random_state=seed),
        "gradient_boosting": ensemble.GradientBoostingClassifier(random_state=seed),
    }[model]


def regressor(model: str, seed: int) -> BaseEstimator:
    on_z_scores = partial(TransformedTargetRegressor, transformer=StandardScaler())
    return {
        "no_features": dummy.DummyRegressor(),
        "random_forest": ensemble.RandomForestRegressor(**FOREST, random_state=seed),
        "ridge": linear_model.Ridge(),
        "svm": on_z_scores(svm.SVR()),
        "neural_network": on_z_scores(neural_network.MLPRegressor(**NETWORK, random_state=seed)),
        "gradient_boosting": ensemble.GradientBoostingRegressor(random_state=seed),
    }[model]


def fit_pipeline(
    model: str,
    values: np.ndarray,
    labels: np.ndarray,
    class_count: int,
    seed: int,
    *,
    keep_strongest: int = 0,
    duration_columns: int = 0,
    tuning_folds: list[Fold] | None = None,
) -> tuple[Pipeline, dict[str, Any]]:
    """The fitted pipeline, and the forest's settings that `tuning_folds` chose."""
    make = classifier if class_count else regressor
    steps = [("impute", SimpleImputer(strategy="median", keep_empty_features=True))]
    if duration_columns:
        steps.append(("residuals", DurationResiduals(duration_columns)))
    steps.append(("scale", StandardScaler()))
    if keep_strongest:
        count = min(keep_strongest, values.shape[1])
        steps.append(
            ("select", SelectFromModel(make("random_forest", seed), threshold=-np.inf, max_features=count))
        )
    # Holding out two surgeons can leave one class, which most classifiers refuse.
    pipeline = Pipeline([*steps, ("model", make(model if np.ptp(labels) else "no_features", seed))])
    with warnings.catch_warnings():
        # The network's limit on iterations is its early stopping.
        warnings.simplefilter("ignore", ConvergenceWarning)
        if tuning_folds is None or not np.ptp(labels):
            return pipeline.fit(values, labels), {}
        grid = {f"model__{name}": choices for name, choices in FOREST_GRID.items()}
        scoring = partial(negative_squared_error, class_count=class_count)
        search = GridSearchCV(pipeline, grid, scoring=scoring, cv=tuning_folds).fit(values, labels)
    return search.best_estimator_, {k.removeprefix("model__"): v for k, v in search.best_params_.items()}


def predict(pipeline: Pipeline, values: np.ndarray, class_count: int) -> np.ndarray:
    """One column of ratings, or one of probabilities per class, including any that training lacked."""
    if not class_count:
        return pipeline.predict(values).reshape(-1, 1)
    if hasattr(pipeline, "predict_proba"):
        seen = pipeline.predict_proba(values)
    else:
        # An SVM's own probabilities come from folds that ignore surgeons. Its margins rank cases as well.
        margins = pipeline.decision_function(values)
        seen = special.softmax(np.column_stack([-margins, margins]) if margins.ndim == 1 else margins, axis=1)
    probabilities = np.zeros((len(values), class_count))
    probabilities[:, pipeline.classes_] = seen
    return probabilities


def negative_squared_error(
    pipeline: Pipeline, values: np.ndarray, labels: np.ndarray, class_count: int
) -> float:
    """Unlike AUC, this is defined on a fold whose surgeons share one class."""
    targets = np.eye(class_count)[labels] if class_count else labels[:, None]
    return -float(np.square(predict(pipeline, values, class_count) - targets).mean())
