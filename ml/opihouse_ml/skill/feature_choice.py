"""Chooses a run's features among all the metrics of the warehouse, none of which may predict itself."""

from typing import NamedTuple

from duckdb import DuckDBPyConnection

from opihouse.errors import OpihouseError
from opihouse_ml.case_values import Feature
from opihouse_ml.labels import Label
from opihouse_ml.phrases import first_few, unknown
from opihouse_ml.skill.feature_table import MIN_CASES
from opihouse_ml.skill.options import SkillOptions
from opihouse_ml.skill.protocol import feature_sets_used
from opihouse_ml.skill.training_scope import TrainingScope
from opihouse_udfs.conventions import WHOLE_CASE

# Duration is a kinematic feature, so it is not repeated as an OPI. A rating of the case stands in for
# one of its steps only where no step was rated.
AVAILABLE = """
select distinct profile, step, metric, kind, derived_from
from fct_case_metrics join dim_metrics on metric = name
where procedure is not distinct from $procedure and (step in $steps or step = $whole_case) and case
    when kind = 'feature' then profile = $profile
    else profile not in (select profile from dim_profiles) and metric != 'duration_s'
end
qualify step in $steps or not bool_or(step in $steps) over (partition by metric)
order by all
"""
# The scales and columns with a value that is the label under another name, in any unit: JIGSAWS's
# global_rating is its scale's total. A few cases, or two classes, could agree by chance.
COPIES = """
with labels as (select unnest($case_ids) as case_id, try_cast(unnest($texts) as double) as number)
select derived_from
from fct_case_metrics join dim_metrics on metric = name join labels using (case_id)
where derived_from is not null and abs(number) < 1e100 -- corr fails on a class called Inf
group by derived_from, metric, step
having count(*) >= $min_cases and count(distinct number) > 2
    and abs(corr(value, number)) between 0.999 and 1.001
"""


class FeatureChoice(NamedTuple):
    features: list[Feature]  # All that any of the run's models reads.
    feature_sets: dict[str, list[str]]
    linear_set: str
    forest_set: str
    notes: list[str]


def choose_features(
    warehouse: DuckDBPyConnection, scope: TrainingScope, label: Label, options: SkillOptions
) -> FeatureChoice:
    """A set is `all`, one of `dim_feature_sets` or a kind of metric. A mixture is named `custom`."""
    found = warehouse.execute(AVAILABLE, scope._asdict() | {"whole_case": WHOLE_CASE}).df()
    of_kind = found.groupby("kind")["metric"].agg(list).to_dict()
    if options.opis and "opi" not in of_kind:
        raise OpihouseError(f"No case has OPIs in {scope}. Leave out --opis.")
    # Ratings, outcomes and the rest are features only when they are asked for.
    sets = {"all": of_kind.pop("feature", []) + of_kind.get("opi", []) * options.opis}
    sets |= warehouse.execute("select feature_set, list(metric) from dim_feature_sets group by 1").fetchall()
    metrics = set(found["metric"])
    sets |= {kind: names for kind, names in of_kind.items() if kind not in metrics}

    origins, copies = found.dropna(subset="derived_from"), _copies(warehouse, label)
    barred = {
        row.metric
        for row in origins.itertuples()
        if label.comes_from(row.derived_from) or row.derived_from in copies
    }
    asked = list(dict.fromkeys(options.features)) or ["all"]
    for name in asked:
        if name in barred:
            raise OpihouseError(
                f"{name} cannot predict {label.name}: they come from one scale or column, or a copy of it."
            )
        if name not in sets and name not in metrics:
            raise unknown("feature set or metric", name, [*sets, *metrics], " in these cases")
    wanted = {metric for name in asked for metric in sets.get(name, [name])}
    chosen = next((name for name in asked if name in sets and set(sets[name]) == wanted), "custom")
    sets[chosen] = sorted(wanted - barred)
    notes = []
    if left_out := sorted(wanted & barred):
        notes.append(
            f"Left out features of the label's own scale or column, or of a copy: {first_few(left_out)}."
        )

    forest_set = chosen if options.features or options.opis else "paper25"
    # A hold on a feature that no model reads is no reason to lose a case.
    used = {
        m for name in feature_sets_used(chosen, forest_set, full=options.full) for m in sets.get(name, ())
    }
    features = [Feature(*row[:3]) for row in found.itertuples(index=False) if row.metric in used]
    return FeatureChoice(features, sets, chosen, forest_set, notes)


def _copies(warehouse: DuckDBPyConnection, label: Label) -> set[str]:
    labels = {"case_ids": list(label.text_of_case), "texts": list(label.text_of_case.values())}
    return {origin for (origin,) in warehouse.execute(COPIES, labels | {"min_cases": MIN_CASES}).fetchall()}
