"""Cohorts for the statistics' tables, without a build."""

import pandas as pd

from opihouse_udfs.statistics.cohort import METRIC_KEY, Cohort

RATINGS = ["kind", "scale", "domain", "step", "case_id", "item", "rater_id", "score"]


def cohort_of(surgeons, expertise, metrics, outcomes=None, rates_hz=30.0, ratings=(), **case_columns):
    """Metrics whose names end in `_mm` depend on the recording's rate."""
    ids = pd.Index([f"c{at}" for at in range(len(surgeons))], name="case_id")
    unstated = ["procedure", "performed_on", "case_order", "left_out_reason", "platform", "dominant_hand"]
    stated = {"surgeon_id": list(surgeons), "expertise": list(expertise)}
    cases = pd.DataFrame(dict.fromkeys(unstated) | stated, ids, dtype="str").assign(**case_columns)
    columns = pd.MultiIndex.from_tuples([("sew", "as_recorded", name) for name in metrics], names=METRIC_KEY)
    scores = pd.DataFrame(list(ratings), columns=RATINGS)
    means = scores.groupby(["case_id", "scale", "domain"], as_index=False)["score"].mean()
    labels = means.assign(name=[f"{row.scale}.{row.domain}" for row in means.itertuples()])
    return Cohort(
        procedure="main",
        cases=cases,
        surgeon_columns=pd.DataFrame(index=ids),
        outcomes=pd.DataFrame(outcomes or {}, ids).convert_dtypes(),
        metrics=pd.DataFrame(metrics, ids, dtype=float).set_axis(columns, axis=1).dropna(axis=1, how="all"),
        ratings=scores,
        rating_labels=labels.assign(text=labels["score"].astype("str")),
        group_by=None,
        reference_groups=None,
        case_numbers=cases.groupby("surgeon_id").cumcount() + 1.0,
        like_rates_hz=pd.Series(rates_hz, ids, float),
        rate_dependent={("as_recorded", name) for name in metrics if name.endswith("_mm")},
    )
