"""Cohorts for the statistics' tables, without a build."""

import pandas as pd

from opihouse_udfs.statistics.procedure_cohort import METRIC_KEY, ProcedureCohort

RATINGS = ["kind", "scale", "domain", "step", "case_id", "item", "rater_id", "score"]


def cohort_of(surgeons, expertise, metrics, outcomes=None, rates_hz=30.0, ratings=(), **case_columns):
    """Metrics whose names end in `_mm` depend on the recording's rate. One may be named after a column."""
    ids = pd.Index([f"c{at}" for at in range(len(surgeons))], name="case_id")
    unstated = ["procedure", "performed_on", "case_order", "left_out_reason", "platform", "dominant_hand"]
    stated = {"surgeon_id": list(surgeons), "expertise": list(expertise)}
    cases = pd.DataFrame(dict.fromkeys(unstated) | stated, ids, dtype="str").assign(**case_columns)
    values = {("sew", "as_recorded", name): list(column) for name, column in metrics.items()}
    origins = {name: name if name in {*(outcomes or {}), *case_columns} else None for name in metrics}
    scores = pd.DataFrame(list(ratings), columns=RATINGS)
    for (scale, domain), rated in scores.groupby(["scale", "domain"]):
        values["whole_case", "ratings", f"{scale}.{domain}"] = rated.groupby("case_id").score.mean()
        origins[f"{scale}.{domain}"] = scale
    catalogue = pd.DataFrame(
        {
            "name": name,
            "better": "lower" if name in ("duration_s", "path_mm") else None,
            "rate_dependent_in": ["as_recorded"] * name.endswith("_mm"),
            "other_hand": None,
            "derived_from": origin,
        }
        for name, origin in origins.items()
    )
    return ProcedureCohort(
        procedure="main",
        cases=cases,
        surgeon_columns=pd.DataFrame(index=ids),
        outcomes=pd.DataFrame(outcomes or {}, ids).convert_dtypes(),
        metrics=pd.DataFrame(values, ids, dtype=float)
        .rename_axis(columns=METRIC_KEY)
        .dropna(axis=1, how="all"),
        catalogue=catalogue.set_index("name"),
        group_by=None,
        reference_groups=None,
        case_numbers=cases.groupby("surgeon_id").cumcount() + 1.0,
        like_rates_hz=pd.Series(rates_hz, ids, float),
    )
